//! One field of a row, and the types that it can be read as.

use super::flaw::{Flaw, listed, quoted};
use super::numbers::{float_from_text, out_of_range, whole, whole_from_text};
use std::borrow::Cow;
use std::str::FromStr;

/// A CSV file has only text.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "parquet"), allow(dead_code))]
pub(super) enum Value<'a> {
    Empty,
    Text(&'a str),
    Integer(i128),
    Float(f64),
    Bool(bool),
    /// Of a Parquet type with this name.
    Unsupported(&'a str),
}

/// How R, pandas, spreadsheets and databases write a missing value.
const USUAL_GAPS: [&str; 7] = ["NaN", "", "NA", "N/A", "#N/A", "NULL", "<NA>"];

impl<'a> Value<'a> {
    /// Which of the usual ways to write a missing value it is, as one bit, or 0 for none.
    #[inline]
    pub(super) fn gap_bit(self) -> u8 {
        let position = match self {
            Self::Text(text) => (USUAL_GAPS.iter()).position(|gap| text.eq_ignore_ascii_case(gap)),
            Self::Float(number) if number.is_nan() => Some(0),
            _ => None,
        };
        position.map_or(0, |position| 1 << position)
    }

    #[inline]
    pub(super) fn integer<T: FromStr + TryFrom<i128>>(
        self,
        has_decimal_comma: bool,
    ) -> Result<T, Flaw> {
        let wide = match self {
            Self::Text(text) => match text.parse() {
                Ok(number) => return Ok(number),
                Err(_) => whole_from_text(text, has_decimal_comma)?,
            },
            Self::Integer(number) => number,
            Self::Float(number) => whole(number)?,
            _ => return Err(self.is_not("a whole number")),
        };
        T::try_from(wide).map_err(|_| out_of_range::<T>(&wide.to_string()))
    }

    #[inline]
    pub(super) fn double(self, has_decimal_comma: bool) -> Result<f64, Flaw> {
        match self {
            Self::Text(text) => float_from_text(text, has_decimal_comma),
            Self::Integer(number) => Ok(number as f64),
            Self::Float(number) => Ok(number),
            _ => Err(self.is_not("a number")),
        }
    }

    #[inline]
    pub(super) fn single(self, has_decimal_comma: bool) -> Result<f32, Flaw> {
        // By way of a double, text would be rounded twice.
        if let Self::Text(text) = self {
            return float_from_text(text, has_decimal_comma);
        }
        let double = self.double(has_decimal_comma)?;
        match double as f32 {
            single if single.is_finite() == double.is_finite() => Ok(single),
            _ => Err(out_of_range::<f32>(&format!("{double:e}"))),
        }
    }

    pub(super) fn bool(self) -> Result<bool, Flaw> {
        let is_among =
            |text: &str, words: [&str; 6]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        match self {
            Self::Bool(value) => Ok(value),
            Self::Integer(1) | Self::Float(1.0) => Ok(true),
            Self::Integer(0) | Self::Float(0.0) => Ok(false),
            Self::Text(text) if is_among(text, ["true", "1", "t", "yes", "y", "1.0"]) => Ok(true),
            Self::Text(text) if is_among(text, ["false", "0", "f", "no", "n", "0.0"]) => Ok(false),
            _ => Err(self.is_not("`true` or `false`")),
        }
    }

    #[inline]
    pub(super) fn text(self) -> Result<Cow<'a, str>, Flaw> {
        match self {
            Self::Empty => Ok("".into()),
            Self::Text(text) => Ok(text.into()),
            Self::Integer(number) => Ok(number.to_string().into()),
            Self::Float(number) => Ok(number.to_string().into()),
            Self::Bool(value) => Ok(value.to_string().into()),
            Self::Unsupported(_) => Err(self.is_not("text")),
        }
    }

    /// The name as the enum spells it.
    pub(super) fn variant(self, names: &'static [&'static str]) -> Result<&'static str, Flaw> {
        let text = self.text()?;
        if let Some(name) = names.iter().find(|&&name| name == text) {
            return Ok(name);
        }
        let mut alike = names.iter().filter(|name| name.eq_ignore_ascii_case(&text));
        match (alike.next(), alike.next()) {
            (Some(&name), None) => Ok(name),
            _ => Err(self.is_not(&format!("one of {}", listed(names)))),
        }
    }

    #[cold]
    pub(super) fn is_not(self, expected: &str) -> Flaw {
        Flaw::new(match self {
            Self::Empty => format!("it is empty, but must be {expected}"),
            Self::Unsupported(kind) => format!(
                "its Parquet type, {kind}, cannot be read; store it as numbers, booleans or strings"
            ),
            _ => format!(
                "{} is not {expected}",
                quoted(&self.text().unwrap_or_default())
            ),
        })
    }
}
