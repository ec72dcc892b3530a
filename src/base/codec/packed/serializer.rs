//! The serializer that packs values. It is compiled for each type, so the rest is in `write.rs`.

use super::learn::Links;
use super::shape::{COMPOUND, STACK, Token, WRAPPER};
use super::write::Writer;
use crate::base::codec::entity_mark::ENTITY_MARK;
use crate::base::codec::refusal::{DEEPEST_VALUE, Refusal, too_deep};
use serde::ser::{self, Error as _, Serialize};

/// A longer tuple is written as a list, so that it does not have slots for each element.
const LONGEST_TUPLE: usize = 32;

#[derive(Clone, Copy)]
struct Depth {
    /// As a digest counts them, so that whatever can be saved can be hashed.
    levels: u32,
    /// As the reader counts it.
    stack: u32,
}

impl Depth {
    #[inline(always)]
    fn deeper(self, levels: u32, stack: u32) -> Result<Self, Refusal> {
        let (levels, stack) = (self.levels + levels, self.stack + stack);
        if levels as usize > DEEPEST_VALUE || stack > STACK {
            return Err(too_deep());
        }
        Ok(Self { levels, stack })
    }
}

/// Writes one value in one slot.
pub(super) struct Packer<'w, 'o> {
    writer: &'w mut Writer<'o>,
    slot: u32,
    depth: Depth,
}

impl<'w, 'o> Packer<'w, 'o> {
    #[inline(always)]
    pub(super) fn row(writer: &'w mut Writer<'o>) -> Self {
        let depth = Depth {
            levels: writer.outer_levels,
            stack: 0,
        };
        Self {
            writer,
            slot: 0,
            depth,
        }
    }

    #[inline(always)]
    fn leaf(self, token: Token, data: &[u8]) -> Result<(), Refusal> {
        self.writer.form(self.slot, token, "", "");
        self.writer.bytes.extend_from_slice(data);
        Ok(())
    }

    /// Moves to the contents of a variant.
    #[inline]
    fn variant(
        self,
        owner: &'static str,
        name: &'static str,
        levels: u32,
    ) -> Result<Self, Refusal> {
        let depth = self.depth.deeper(levels, COMPOUND)?;
        let [slot, _] = self.writer.form(self.slot, Token::Variant, name, owner);
        Ok(Self {
            slot,
            depth,
            ..self
        })
    }

    #[inline(always)]
    fn parts(self, token: Token, owner: &'static str) -> Result<Parts<'w, 'o>, Refusal> {
        let depth = self.depth.deeper(1, COMPOUND)?;
        let [slot, _] = self.writer.form(self.slot, token, "", owner);
        Ok(Parts(Self {
            slot,
            depth,
            ..self
        }))
    }

    #[inline]
    fn items(
        self,
        token: Token,
        len: Option<usize>,
        is_tuple: bool,
    ) -> Result<Items<'w, 'o>, Refusal> {
        let depth = self.depth.deeper(1, COMPOUND)?;
        let slots = self.writer.form(self.slot, token, "", "");
        self.writer.begin_items(slots[0], len, is_tuple);
        Ok(Items {
            writer: self.writer,
            slots,
            depth,
            len,
            given: 0,
            is_value_due: false,
        })
    }

    #[inline(always)]
    fn tuple(self, owner: &'static str, len: usize) -> Result<Tuple<'w, 'o>, Refusal> {
        Ok(if len > LONGEST_TUPLE {
            Tuple::Long(self.items(Token::List, Some(len), true)?)
        } else {
            Tuple::Short(self.parts(Token::Tuple, owner)?)
        })
    }
}

/// Defines methods of a serializer, all of which return a `Result`.
macro_rules! methods {
    ($this:ident; $($method:ident$(<$T:ident>)?($($argument:tt: $ty:ty),*) -> $Output:ty $body:block)*) => {$(
        #[inline]
        fn $method$(<$T: Serialize + ?Sized>)?($this, $($argument: $ty),*) -> Result<$Output, Refusal> $body
    )*};
}

macro_rules! numbers {
    ($($method:ident($ty:ty) $token:ident),*) => {$(
        methods!(self; $method(value: $ty) -> () { self.leaf(Token::$token, &value.to_le_bytes()) });
    )*};
}

type Name = &'static str;

impl<'w, 'o> ser::Serializer for Packer<'w, 'o> {
    type Ok = ();
    type Error = Refusal;
    type SerializeSeq = Items<'w, 'o>;
    type SerializeMap = Items<'w, 'o>;
    type SerializeTuple = Tuple<'w, 'o>;
    type SerializeTupleStruct = Tuple<'w, 'o>;
    type SerializeTupleVariant = Tuple<'w, 'o>;
    type SerializeStruct = Parts<'w, 'o>;
    type SerializeStructVariant = Parts<'w, 'o>;

    numbers! {
        serialize_u8(u8) U8, serialize_u16(u16) U16, serialize_u32(u32) U32, serialize_u64(u64) U64,
        serialize_i8(i8) I8, serialize_i16(i16) I16, serialize_i32(i32) I32, serialize_i64(i64) I64,
        serialize_u128(u128) U128, serialize_i128(i128) I128, serialize_f32(f32) F32, serialize_f64(f64) F64
    }

    methods! { self;
        serialize_bool(value: bool) -> () { self.leaf(Token::Bool, &[value.into()]) }
        serialize_char(value: char) -> () { self.leaf(Token::Char, &u32::from(value).to_le_bytes()) }
        serialize_none() -> () { self.leaf(Token::None, &[]) }
        serialize_unit() -> () { self.leaf(Token::Unit, &[]) }
        serialize_unit_struct(_: Name) -> () { self.leaf(Token::Unit, &[]) }
        serialize_str(text: &str) -> () {
            self.writer.form(self.slot, Token::Text, "", "");
            self.writer.put_text(text);
            Ok(())
        }
        serialize_bytes(bytes: &[u8]) -> () {
            self.writer.form(self.slot, Token::Bytes, "", "");
            self.writer.put_bytes(bytes);
            Ok(())
        }
        serialize_some<T>(value: &T) -> () {
            let depth = self.depth.deeper(0, WRAPPER)?;
            let [slot, _] = self.writer.form(self.slot, Token::Some, "", "");
            value.serialize(Self { slot, depth, ..self })
        }
        serialize_newtype_struct<T>(name: Name, value: &T) -> () {
            let is_entity = name == ENTITY_MARK;
            self.writer.has_entity |= is_entity;
            // To the reader an entity is a plain number.
            let depth = self.depth.deeper(0, if is_entity { 0 } else { WRAPPER })?;
            value.serialize(Self { depth, ..self })
        }
        serialize_unit_variant(_: Name, _: u32, name: Name) -> () {
            self.writer.form(self.slot, Token::UnitVariant, name, "");
            Ok(())
        }
        serialize_newtype_variant<T>(owner: Name, _: u32, name: Name, value: &T) -> () {
            value.serialize(self.variant(owner, name, 1)?)
        }
        serialize_tuple_variant(owner: Name, _: u32, name: Name, len: usize) -> Tuple<'w, 'o> {
            self.variant(owner, name, 0)?.tuple("", len)
        }
        serialize_struct_variant(owner: Name, _: u32, name: Name, _: usize) -> Parts<'w, 'o> {
            self.variant(owner, name, 0)?.parts(Token::Struct, "")
        }
        serialize_seq(len: Option<usize>) -> Items<'w, 'o> {
            self.items(if len.is_some() { Token::List } else { Token::OpenList }, len, false)
        }
        serialize_map(len: Option<usize>) -> Items<'w, 'o> {
            self.items(if len.is_some() { Token::Map } else { Token::OpenMap }, len, false)
        }
        serialize_tuple(len: usize) -> Tuple<'w, 'o> { self.tuple("", len) }
        serialize_tuple_struct(owner: Name, len: usize) -> Tuple<'w, 'o> { self.tuple(owner, len) }
        serialize_struct(owner: Name, _: usize) -> Parts<'w, 'o> { self.parts(Token::Struct, owner) }
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The rest of a struct or a short tuple. Its slot is that of the next part.
pub(super) struct Parts<'w, 'o>(Packer<'w, 'o>);

impl<'o> Parts<'_, 'o> {
    #[inline(always)]
    fn part(&mut self, token: Token, name: Name) -> Packer<'_, 'o> {
        let [slot, rest] = self.0.writer.form(self.0.slot, token, name, "");
        self.0.slot = rest;
        Packer {
            writer: self.0.writer,
            slot,
            depth: self.0.depth,
        }
    }

    #[inline(always)]
    fn close(self) -> Result<(), Refusal> {
        self.0.leaf(Token::End, &[])
    }
}

/// The rest of a list or a map.
pub(super) struct Items<'w, 'o> {
    writer: &'w mut Writer<'o>,
    /// Of an item, or of a key and a value.
    slots: Links,
    depth: Depth,
    len: Option<usize>,
    given: usize,
    is_value_due: bool,
}

impl<'o> Items<'_, 'o> {
    #[inline(always)]
    fn item(&mut self) -> Packer<'_, 'o> {
        if self.len.is_none() {
            self.writer.begin_open_item(self.slots[0]);
        }
        self.given += 1;
        Packer {
            writer: self.writer,
            slot: self.slots[0],
            depth: self.depth,
        }
    }

    #[inline]
    fn turn(&mut self, is_value: bool) -> Result<(), Refusal> {
        if std::mem::replace(&mut self.is_value_due, !is_value) == is_value {
            Ok(())
        } else {
            Err(miscounted())
        }
    }

    #[inline]
    fn close(self) -> Result<(), Refusal> {
        if self.is_value_due || self.len.is_some_and(|len| len != self.given) {
            return Err(miscounted());
        }
        self.writer.end_items(self.len.is_none());
        Ok(())
    }
}

#[cold]
fn miscounted() -> Refusal {
    Refusal::custom("a list or a map does not have the items that it announces")
}

pub(super) enum Tuple<'w, 'o> {
    Short(Parts<'w, 'o>),
    Long(Items<'w, 'o>),
}

impl<'o> Tuple<'_, 'o> {
    #[inline(always)]
    fn element(&mut self) -> Packer<'_, 'o> {
        match self {
            Self::Short(parts) => parts.part(Token::Element, ""),
            Self::Long(items) => items.item(),
        }
    }

    #[inline(always)]
    fn end_element(&mut self) {
        if let Self::Long(items) = self {
            items.writer.end_item();
        }
    }

    #[inline(always)]
    fn close(self) -> Result<(), Refusal> {
        match self {
            Self::Short(parts) => parts.close(),
            Self::Long(items) => items.close(),
        }
    }
}

macro_rules! structs {
    ($($Trait:ident),*) => {$(
        impl ser::$Trait for Parts<'_, '_> {
            type Ok = ();
            type Error = Refusal;

            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Result<(), Refusal> {
                value.serialize(self.part(Token::Field, name))
            }

            methods!(self; end() -> () { self.close() });
        }
    )*};
}

structs!(SerializeStruct, SerializeStructVariant);

macro_rules! tuples {
    ($($Trait:ident::$method:ident),*) => {$(
        impl ser::$Trait for Tuple<'_, '_> {
            type Ok = ();
            type Error = Refusal;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Refusal> {
                value.serialize(self.element())?;
                self.end_element();
                Ok(())
            }

            methods!(self; end() -> () { self.close() });
        }
    )*};
}

tuples!(
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
);

impl ser::SerializeSeq for Items<'_, '_> {
    type Ok = ();
    type Error = Refusal;

    #[inline(always)]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Refusal> {
        value.serialize(self.item())?;
        self.writer.end_item();
        Ok(())
    }

    methods!(self; end() -> () { self.close() });
}

impl ser::SerializeMap for Items<'_, '_> {
    type Ok = ();
    type Error = Refusal;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Refusal> {
        self.turn(false)?;
        key.serialize(self.item())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Refusal> {
        self.turn(true)?;
        value.serialize(Packer {
            writer: self.writer,
            slot: self.slots[1],
            depth: self.depth,
        })?;
        self.writer.end_item();
        Ok(())
    }

    methods!(self; end() -> () { self.close() });
}
