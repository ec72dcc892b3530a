//! A value that the user has said to stand for a missing one.

use super::numbers::with_point;
use super::value::Value;

#[derive(Clone, Debug)]
pub(super) struct Marker {
    text: String,
    number: Option<f64>,
}

impl Marker {
    pub(super) fn new(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            number: (text.replace(',', ".").parse().ok()).filter(|it: &f64| it.is_finite()),
        }
    }

    /// A column of floats spells `-99` as `-99.0`. Where neither has a decimal mark, `007` is not `7`, since it may be a key.
    pub(super) fn stands_for(&self, value: Value<'_>, has_decimal_comma: bool) -> bool {
        let has_mark = |text: &str| text.contains(['.', ',']);
        match (value, self.number) {
            // A Parquet column of singles has been widened.
            (Value::Float(found), Some(number)) => {
                found == number || found == f64::from(number as f32)
            }
            (Value::Integer(found), Some(number)) if has_mark(&self.text) => found as f64 == number,
            (Value::Text(text), Some(number))
                if text != self.text && (has_mark(text) || has_mark(&self.text)) =>
            {
                with_point(text, has_decimal_comma).is_some_and(|plain| plain.parse() == Ok(number))
            }
            _ => value.text().is_ok_and(|text| text == self.text),
        }
    }
}
