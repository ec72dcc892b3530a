//! Asking a row type for the names of its fields, before there is a row.

use super::flaw::Flaw;
use super::row::Wanted;
use serde::de::{DeserializeOwned, Deserializer, Visitor};

/// Adds the names of the fields of `T`.
pub(super) fn want_fields<T: DeserializeOwned>(wanted: &mut Wanted) {
    drop(T::deserialize(FieldNames(wanted)));
}

/// It has no value to give, so it ends with an error that nobody reads.
struct FieldNames<'a>(&'a mut Wanted);

impl<'de> Deserializer<'de> for FieldNames<'_> {
    type Error = Flaw;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Flaw> {
        self.0.takes_others = true;
        Err(Flaw::new(""))
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Flaw> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &[&str],
        _: V,
    ) -> Result<V::Value, Flaw> {
        (self.0.names).extend(fields.iter().map(|&field| field.to_owned()));
        Err(Flaw::new(""))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit_struct seq
        tuple tuple_struct map enum identifier ignored_any
    }
}
