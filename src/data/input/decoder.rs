//! Reading a row as the user's type, through serde.

use super::flaw::Flaw;
use super::header::Header;
use super::parts::Part;
use super::row::Row;
use super::value::Value;
use serde::de::value::StrDeserializer;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};
use std::cell::Cell;

/// For one row type and one header.
///
/// Two things show only when serde has failed: that a field can do without a column, and that an `NA` was in a
/// field that is no text. The decoder then notes it, and tries the row again. No note is made twice.
pub(super) struct Decoder {
    root: Part,
    /// For each column, those of `NA` and the like that are no value of its field, and so must be gaps. Each has a
    /// bit of its own, since a float can be `NaN` but not `NA`.
    gaps: Vec<Cell<u8>>,
    has_learned: Cell<bool>,
}

impl Decoder {
    pub(super) fn new(header: &Header) -> Self {
        Self {
            root: Part::root(header),
            gaps: vec![Cell::new(0); header.0.len()],
            has_learned: Cell::new(false),
        }
    }

    #[inline]
    pub(super) fn decode<T: DeserializeOwned>(&self, row: &Row<'_>) -> Result<T, Flaw> {
        loop {
            self.has_learned.set(false);
            let reader = PartReader {
                decoder: self,
                part: &self.root,
                row,
            };
            let result = T::deserialize(reader);
            if !self.has_learned.get() {
                return result;
            }
        }
    }
}

#[derive(Clone, Copy)]
struct PartReader<'a> {
    decoder: &'a Decoder,
    part: &'a Part,
    row: &'a Row<'a>,
}

impl<'a> PartReader<'a> {
    #[inline]
    fn column(self) -> Result<usize, Flaw> {
        match self.part.own[..] {
            [column] => Ok(column),
            _ if self.part.path.is_empty() => Err(Flaw::in_header(
                "the row type must be a struct, whose fields name the columns".into(),
            )),
            _ => self.row.header.only(&self.part.path, &self.part.own),
        }
    }

    /// Reads this part's column as anything but text.
    #[inline]
    fn plain<T>(self, convert: impl FnOnce(Value<'a>, bool) -> Result<T, Flaw>) -> Result<T, Flaw> {
        let column = self.column()?;
        convert(self.row.value(column), self.row.file.has_decimal_comma)
            .inspect_err(|_| self.note_gap(column))
    }

    #[inline]
    fn float<T>(self, convert: impl FnOnce(Value<'a>, bool) -> Result<T, Flaw>) -> Result<T, Flaw> {
        let (number, row) = (self.plain(convert)?, self.row);
        if row.points.is_open() {
            let column = self.column()?;
            (row.points).note(row.value(column), row.mark, row.column_name(column));
        }
        Ok(number)
    }

    #[cold]
    fn note_gap(self, column: usize) {
        let (gaps, bit) = (&self.decoder.gaps[column], self.row.value(column).gap_bit());
        if self.row.file.missing.is_none() && bit & !gaps.get() != 0 {
            gaps.set(gaps.get() | bit);
            self.decoder.has_learned.set(true);
        }
    }

    #[inline]
    fn is_gap(self, column: usize) -> bool {
        match self.row.value(column) {
            Value::Empty => true,
            value => {
                let gaps = self.decoder.gaps[column].get();
                gaps != 0 && gaps & value.gap_bit() != 0
            }
        }
    }

    /// serde stops at the first `NA` that it cannot read, so that one speaks for the other columns too.
    fn are_all_gaps(self) -> bool {
        let mut filled = (self.part.below.iter().map(|&(column, _)| column))
            .filter(|&column| !matches!(self.row.value(column), Value::Empty));
        filled.clone().next().is_none()
            || (filled
                .clone()
                .all(|column| self.row.value(column).gap_bit() != 0)
                && filled.any(|column| self.is_gap(column)))
    }

    #[inline]
    fn is_empty(self) -> bool {
        match self.part.own[..] {
            [column] => self.is_gap(column),
            [] => self.are_all_gaps(),
            // Reading it says what is wrong.
            _ => false,
        }
    }

    #[inline]
    fn read<'de, S: DeserializeSeed<'de>>(self, part: &'a Part, seed: S) -> Result<S::Value, Flaw> {
        let reader = Self { part, ..self };
        seed.deserialize(reader).map_err(|flaw| reader.blame(flaw))
    }

    #[cold]
    fn blame(self, flaw: Flaw) -> Flaw {
        match self.part.own[..] {
            [column] => flaw.at(self.row.column_name(column)),
            _ => flaw.at(&self.part.path),
        }
    }

    /// Undoes the note that an absent field is to be left out.
    #[inline]
    fn keep_offering(self) {
        if self.part.is_left_out.replace(false) {
            self.decoder.has_learned.set(false);
        }
    }

    /// A Parquet list has the name that its elements would share.
    fn refuse_unsupported(self) -> Result<(), Flaw> {
        match self.part.own.first().map(|&column| self.row.value(column)) {
            Some(value @ Value::Unsupported(_)) => Err(value.is_not("")),
            _ => Ok(()),
        }
    }

    #[inline]
    fn children(self, parts: &'a [Part]) -> Children<'a> {
        Children {
            parent: self,
            parts: parts.iter(),
            current: self.part,
        }
    }

    #[cold]
    fn name_missing_column(self, flaw: Flaw, fields: &[Part]) -> Flaw {
        let missing = (fields.iter()).find(|field| Some(&*field.name) == flaw.0.missing_field);
        missing.map_or(flaw, |field| self.row.header.lacks(&field.path))
    }
}

macro_rules! integers {
    ($($method:ident $visit:ident),*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
            visitor.$visit(self.plain(Value::integer)?)
        }
    )*};
}

macro_rules! as_text {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
            visitor.visit_str(&self.row.value(self.column()?).text()?)
        }
    )*};
}

impl<'de> Deserializer<'de> for PartReader<'_> {
    type Error = Flaw;

    integers!(
        deserialize_i8 visit_i8, deserialize_i16 visit_i16, deserialize_i32 visit_i32,
        deserialize_i64 visit_i64, deserialize_i128 visit_i128, deserialize_u8 visit_u8,
        deserialize_u16 visit_u16, deserialize_u32 visit_u32, deserialize_u64 visit_u64,
        deserialize_u128 visit_u128
    );
    as_text!(deserialize_char deserialize_str deserialize_string deserialize_identifier);
    serde::forward_to_deserialize_any!(bytes byte_buf);

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Flaw> {
        Err(Flaw::new(
            "the row type does not say what type this is; use plain fields in place of \
             `#[serde(flatten)]`, tagged or untagged enums, and bytes",
        ))
    }

    #[inline]
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
        visitor.visit_bool(self.plain(|value, _| value.bool())?)
    }

    #[inline]
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
        visitor.visit_f32(self.float(Value::single)?)
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
        visitor.visit_f64(self.float(Value::double)?)
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
        if self.part.is_absent() {
            // Left out, it would be `None` in every row, and a misspelt column would go unnoticed.
            self.keep_offering();
            return Err(self.row.header.lacks(&self.part.path));
        }
        if self.is_empty() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
        self.keep_offering();
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Flaw> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
        self.deserialize_unit(visitor)
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Flaw> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
        self.refuse_unsupported()?;
        visitor.visit_seq(self.children(self.part.elements(None)))
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        count: usize,
        visitor: V,
    ) -> Result<V::Value, Flaw> {
        self.refuse_unsupported()?;
        visitor.visit_seq(self.children(self.part.elements(Some(count))))
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        count: usize,
        visitor: V,
    ) -> Result<V::Value, Flaw> {
        self.deserialize_tuple(count, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
        self.refuse_unsupported()?;
        match self.part.entries() {
            [] => Err(self.row.header.lacks(&format!("{}.*", self.part.path))),
            entries => visitor.visit_map(self.children(entries)),
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &[&str],
        visitor: V,
    ) -> Result<V::Value, Flaw> {
        if names.is_empty() {
            self.keep_offering();
        } else if self.part.is_absent() {
            return Err(self.row.header.lacks(&self.part.path));
        }
        let fields = self.part.fields(names);
        (visitor.visit_map(self.children(fields)))
            .map_err(|flaw| self.name_missing_column(flaw, fields))
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Flaw> {
        let name = self.plain(|value, _| value.variant(names))?;
        visitor.visit_enum(Variant {
            name,
            names,
            parent: self,
        })
    }
}

/// The fields, entries or elements of a part.
struct Children<'a> {
    parent: PartReader<'a>,
    parts: std::slice::Iter<'a, Part>,
    current: &'a Part,
}

impl<'de> MapAccess<'de> for Children<'_> {
    type Error = Flaw;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Flaw> {
        let Some(part) = self.parts.find(|part| !part.is_left_out.get()) else {
            return Ok(None);
        };
        if part.is_absent() {
            // It is offered this once, and the types that are not to be left out undo this.
            part.is_left_out.set(true);
            self.parent.decoder.has_learned.set(true);
        }
        self.current = part;
        seed.deserialize(StrDeserializer::new(&part.name)).map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Flaw> {
        self.parent.read(self.current, seed)
    }
}

impl<'de> SeqAccess<'de> for Children<'_> {
    type Error = Flaw;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Flaw> {
        (self.parts.next().map(|part| self.parent.read(part, seed))).transpose()
    }
}

/// An enum's column has the variant's name. Its data is in further columns, such as `health.Ill.days`.
struct Variant<'a> {
    name: &'static str,
    names: &'static [&'static str],
    parent: PartReader<'a>,
}

impl<'a> Variant<'a> {
    fn read_data<T>(self, read: impl FnOnce(PartReader<'a>) -> Result<T, Flaw>) -> Result<T, Flaw> {
        let mut variants = self.parent.part.fields(self.names).iter();
        let part = (variants.find(|part| part.name == self.name)).expect("it is among the names");
        let reader = PartReader {
            part,
            ..self.parent
        };
        read(reader).map_err(|flaw| reader.blame(flaw))
    }
}

impl<'de> EnumAccess<'de> for Variant<'_> {
    type Error = Flaw;
    type Variant = Self;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Flaw> {
        Ok((
            seed.deserialize(StrDeserializer::<Flaw>::new(self.name))?,
            self,
        ))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_> {
    type Error = Flaw;

    #[inline]
    fn unit_variant(self) -> Result<(), Flaw> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Flaw> {
        self.read_data(|data| seed.deserialize(data))
    }

    fn tuple_variant<V: Visitor<'de>>(self, count: usize, visitor: V) -> Result<V::Value, Flaw> {
        self.read_data(|data| data.deserialize_tuple(count, visitor))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Flaw> {
        self.read_data(|data| data.deserialize_struct("", names, visitor))
    }
}
