//! The serializer that takes a value apart into cells.

use super::batch::{Cell, Kind};
use serde::ser::{self, Impossible, Serialize, Serializer};
use std::fmt;

/// Why a value has no columns, or does not fit those of its table.
#[derive(Debug)]
pub struct Misfit(Box<str>);

impl Misfit {
    #[cold]
    pub(crate) fn new(reason: impl fmt::Display) -> Self {
        Self(reason.to_string().into())
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Misfit {}

impl ser::Error for Misfit {
    fn custom<T: fmt::Display>(reason: T) -> Self {
        Self::new(reason)
    }
}

/// Hears of a value's parts, each as the number of a node of the table's shape.
pub(super) trait Walker {
    fn cell(&mut self, node: usize, cell: Cell<'_>) -> Result<(), Misfit>;

    /// The node of a struct's field, or with no name of a tuple's.
    fn field(
        &mut self,
        node: usize,
        position: usize,
        name: Option<&'static str>,
    ) -> Result<usize, Misfit>;

    /// The node of a variant's data.
    fn variant(&mut self, node: usize, name: &'static str) -> Result<usize, Misfit>;

    fn name(&self, node: usize) -> &str;

    /// The value may be absent.
    fn option(&mut self, _node: usize) {}

    /// The value is there, even if it has no cell.
    fn compound(&mut self, _node: usize) {}

    /// The value's type has this name.
    fn named_type(&mut self, _node: usize, _name: &'static str) {}
}

pub(super) struct Walk<'a, W> {
    walker: &'a mut W,
    node: usize,
    /// Of the next field.
    position: usize,
}

impl<'a, W: Walker> Walk<'a, W> {
    #[inline]
    pub(super) fn new(walker: &'a mut W, node: usize) -> Self {
        Self {
            walker,
            node,
            position: 0,
        }
    }

    #[inline]
    fn next_node(&mut self, name: Option<&'static str>) -> Result<usize, Misfit> {
        self.position += 1;
        self.walker.field(self.node, self.position - 1, name)
    }

    #[inline]
    fn next<T: Serialize + ?Sized>(
        &mut self,
        name: Option<&'static str>,
        value: &T,
    ) -> Result<(), Misfit> {
        let node = self.next_node(name)?;
        value.serialize(Walk::new(self.walker, node))
    }

    #[inline]
    fn open(self) -> Result<Self, Misfit> {
        self.walker.compound(self.node);
        Ok(self)
    }

    fn enter(self, name: &'static str, variant: &'static str) -> Result<Self, Misfit> {
        self.walker.named_type(self.node, name);
        self.walker.cell(self.node, Cell::Text(variant))?;
        let node = self.walker.variant(self.node, variant)?;
        Ok(Self::new(self.walker, node))
    }

    fn refuse<T>(self, what: &str) -> Result<T, Misfit> {
        Err(Misfit::new(format_args!(
            "`{}` is {what}, which has no fixed columns; use an array or a struct, or `Tables::rows` with a row for each element",
            self.walker.name(self.node)
        )))
    }
}

macro_rules! words {
    ($($method:ident $ty:ident $Kind:ident $($bits:ident)?,)*) => {$(
        #[inline]
        fn $method(self, value: $ty) -> Result<(), Misfit> {
            (self.walker).cell(self.node, Cell::Word(Kind::$Kind, value$(.$bits())? as u64))
        }
    )*};
}

impl<W: Walker> Serializer for Walk<'_, W> {
    type Ok = ();
    type Error = Misfit;
    type SerializeSeq = Impossible<(), Misfit>;
    type SerializeMap = Impossible<(), Misfit>;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    words! {
        serialize_bool bool Bool,
        serialize_i8 i8 I8,
        serialize_i16 i16 I16,
        serialize_i32 i32 I32,
        serialize_i64 i64 I64,
        serialize_u8 u8 U8,
        serialize_u16 u16 U16,
        serialize_u32 u32 U32,
        serialize_u64 u64 U64,
        serialize_f32 f32 F32 to_bits,
        serialize_f64 f64 F64 to_bits,
    }

    fn serialize_i128(self, value: i128) -> Result<(), Misfit> {
        self.collect_str(&value)
    }

    fn serialize_u128(self, value: u128) -> Result<(), Misfit> {
        self.collect_str(&value)
    }

    fn serialize_char(self, value: char) -> Result<(), Misfit> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result<(), Misfit> {
        self.walker.cell(self.node, Cell::Text(value))
    }

    fn serialize_bytes(self, _: &[u8]) -> Result<(), Misfit> {
        self.refuse("a string of bytes")
    }

    #[inline]
    fn serialize_none(self) -> Result<(), Misfit> {
        self.walker.option(self.node);
        Ok(())
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Misfit> {
        self.walker.option(self.node);
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<(), Misfit> {
        self.open().map(drop)
    }

    fn serialize_unit_struct(self, name: &'static str) -> Result<(), Misfit> {
        if name == "PhantomData" {
            return self.serialize_unit();
        }
        self.walker.named_type(self.node, name);
        self.serialize_bool(true)
    }

    #[inline]
    fn serialize_unit_variant(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
    ) -> Result<(), Misfit> {
        self.walker.named_type(self.node, name);
        self.serialize_str(variant)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Result<(), Misfit> {
        self.walker.named_type(self.node, name);
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<(), Misfit> {
        value.serialize(self.enter(name, variant)?)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self::SerializeSeq, Misfit> {
        self.refuse("a list or a set")
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self::SerializeMap, Misfit> {
        self.refuse("a map or has a flattened field")
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Self, Misfit> {
        self.open()
    }

    #[inline]
    fn serialize_tuple_struct(self, name: &'static str, _: usize) -> Result<Self, Misfit> {
        self.walker.named_type(self.node, name);
        self.open()
    }

    fn serialize_tuple_variant(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self, Misfit> {
        self.enter(name, variant)?.open()
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self, Misfit> {
        self.open()
    }

    fn serialize_struct_variant(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self, Misfit> {
        self.enter(name, variant)?.open()
    }
}

macro_rules! compounds {
    ($($Trait:ident { $($methods:tt)* })*) => {$(
        impl<W: Walker> ser::$Trait for Walk<'_, W> {
            type Ok = ();
            type Error = Misfit;

            compounds!(@ $($methods)*);

            #[inline]
            fn end(self) -> Result<(), Misfit> {
                Ok(())
            }
        }
    )*};
    (@ by position $method:ident) => {
        #[inline]
        fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Misfit> {
            self.next(None, value)
        }
    };
    (@ by name) => {
        #[inline]
        fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Misfit> {
            self.next(Some(name), value)
        }

        fn skip_field(&mut self, name: &'static str) -> Result<(), Misfit> {
            let node = self.next_node(Some(name))?;
            self.walker.option(node);
            Ok(())
        }
    };
}

compounds! {
    SerializeTuple { by position serialize_element }
    SerializeTupleStruct { by position serialize_field }
    SerializeTupleVariant { by position serialize_field }
    SerializeStruct { by name }
    SerializeStructVariant { by name }
}
