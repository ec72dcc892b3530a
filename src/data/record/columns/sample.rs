//! Making up values of a type, until every `Option` has been `Some` and every enum each of its variants.

use super::walk::Misfit;
use crate::base::type_name::short_name;
use rustc_hash::FxHashMap;
use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Visitor};
use std::fmt;

/// Only a type that contains itself is nested deeper.
const DEEPEST: usize = 64;
/// A type that contains itself twice doubles at each level, and would never get that deep.
const MOST_PARTS: usize = 1 << 16;

impl de::Error for Misfit {
    fn custom<T: fmt::Display>(reason: T) -> Self {
        Self::new(reason)
    }
}

pub(super) fn for_each_sample<T: Deserialize<'static>>(
    mut visit: impl FnMut(T) -> Result<(), Misfit>,
) -> Result<(), Misfit> {
    let mut sampler = Sampler::default();
    loop {
        (sampler.enums_with_more, sampler.parts) = (0, 0);
        visit(T::deserialize(&mut sampler).map_err(|reason| {
            Misfit::new(format_args!(
                "`{}` does not show its columns ({reason}); record a plain struct of the values that you need, or use `Tables::series_like`",
                short_name::<T>()
            ))
        })?)?;
        if sampler.enums_with_more == 0 {
            return Ok(());
        }
    }
}

#[derive(Default)]
struct Sampler {
    /// The positions of the fields and variants that lead to the part that is being made.
    path: Vec<usize>,
    /// The variant that the enum at each path takes next.
    variants: FxHashMap<Vec<usize>, usize>,
    /// How many enums of this sample have something left to show.
    enums_with_more: usize,
    /// How many parts of this sample have been made.
    parts: usize,
}

impl Sampler {
    fn inside<R>(
        &mut self,
        position: usize,
        make: impl FnOnce(&mut Self) -> Result<R, Misfit>,
    ) -> Result<R, Misfit> {
        self.parts += 1;
        if self.path.len() == DEEPEST || self.parts > MOST_PARTS {
            return Err(Misfit::new(format_args!(
                "it contains itself, or has over {MOST_PARTS} parts"
            )));
        }
        self.path.push(position);
        let made = make(self);
        self.path.pop();
        made
    }
}

macro_rules! fixed {
    ($($method:ident $visit:ident($($value:expr)?),)*) => {$(
        fn $method<V: Visitor<'static>>(self, visitor: V) -> Result<V::Value, Misfit> {
            visitor.$visit($($value)?)
        }
    )*};
}

impl Deserializer<'static> for &mut Sampler {
    type Error = Misfit;

    // No number is zero, which a `NonZero` would refuse. Nor is either half of the `u64`, for an `Entity`.
    fixed! {
        deserialize_bool visit_bool(true),
        deserialize_i8 visit_i8(1),
        deserialize_i16 visit_i16(1),
        deserialize_i32 visit_i32(1),
        deserialize_i64 visit_i64(1),
        deserialize_i128 visit_i128(1),
        deserialize_u8 visit_u8(1),
        deserialize_u16 visit_u16(1),
        deserialize_u32 visit_u32(1),
        deserialize_u64 visit_u64(1 << 32 | 1),
        deserialize_u128 visit_u128(1),
        deserialize_f32 visit_f32(1.0),
        deserialize_f64 visit_f64(1.0),
        deserialize_char visit_char('1'),
        deserialize_str visit_borrowed_str("1"),
        deserialize_string visit_borrowed_str("1"),
        deserialize_bytes visit_borrowed_bytes(&[]),
        deserialize_byte_buf visit_borrowed_bytes(&[]),
        deserialize_unit visit_unit(),
        deserialize_seq visit_seq(de::value::SeqDeserializer::new(std::iter::empty::<()>())),
        deserialize_map visit_map(de::value::MapDeserializer::new(std::iter::empty::<((), ())>())),
    }

    serde::forward_to_deserialize_any! { <V: Visitor<'static>> identifier ignored_any }

    fn deserialize_any<V: Visitor<'static>>(self, _: V) -> Result<V::Value, Misfit> {
        Err(Misfit::new(
            "a part of it can have any form, as an untagged enum does",
        ))
    }

    fn deserialize_option<V: Visitor<'static>>(self, visitor: V) -> Result<V::Value, Misfit> {
        self.inside(0, |sampler| visitor.visit_some(sampler))
    }

    fn deserialize_unit_struct<V: Visitor<'static>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'static>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.inside(0, |sampler| visitor.visit_newtype_struct(sampler))
    }

    fn deserialize_tuple<V: Visitor<'static>>(
        self,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        visitor.visit_seq(Fields(self, 0..len))
    }

    fn deserialize_tuple_struct<V: Visitor<'static>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'static>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.deserialize_tuple(fields.len(), visitor)
    }

    /// It stays at a variant until the enums inside that have shown all theirs.
    fn deserialize_enum<V: Visitor<'static>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        let index = self.variants.get(&self.path).copied().unwrap_or(0);
        let name = (variants.get(index)).ok_or_else(|| Misfit::new("an enum has no variants"))?;
        let before = self.enums_with_more;
        let value = self.inside(index, |sampler| visitor.visit_enum(Variant(sampler, name)))?;
        if self.enums_with_more == before && index + 1 < variants.len() {
            self.variants.insert(self.path.clone(), index + 1);
            self.enums_with_more += 1;
        }
        Ok(value)
    }
}

struct Fields<'a>(&'a mut Sampler, std::ops::Range<usize>);

impl de::SeqAccess<'static> for Fields<'_> {
    type Error = Misfit;

    fn next_element_seed<T: DeserializeSeed<'static>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Misfit> {
        let make = |position: usize| self.0.inside(position, |sampler| seed.deserialize(sampler));
        self.1.next().map(make).transpose()
    }
}

struct Variant<'a>(&'a mut Sampler, &'static str);

impl de::EnumAccess<'static> for Variant<'_> {
    type Error = Misfit;
    type Variant = Self;

    fn variant_seed<T: DeserializeSeed<'static>>(
        self,
        seed: T,
    ) -> Result<(T::Value, Self), Misfit> {
        Ok((
            seed.deserialize(BorrowedStrDeserializer::<Misfit>::new(self.1))?,
            self,
        ))
    }
}

impl de::VariantAccess<'static> for Variant<'_> {
    type Error = Misfit;

    fn unit_variant(self) -> Result<(), Misfit> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'static>>(
        self,
        seed: T,
    ) -> Result<T::Value, Misfit> {
        seed.deserialize(self.0)
    }

    fn tuple_variant<V: Visitor<'static>>(
        self,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.0.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'static>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.tuple_variant(fields.len(), visitor)
    }
}
