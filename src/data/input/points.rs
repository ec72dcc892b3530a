//! Whether a file's points are decimal points.
//!
//! Where spreadsheets separate fields with semicolons, they often write a thousand as `1.000`. So in such a file a
//! float of that form is in doubt, unless another one, such as `0.5`, shows what the point means.

use super::flaw::{Flaw, quoted};
use super::numbers::may_group_thousands;
use super::value::Value;
use std::cell::{Cell, OnceCell};

#[derive(Default)]
pub(super) struct Points {
    is_open: Cell<bool>,
    /// With its row's mark.
    first_doubt: OnceCell<(usize, Flaw)>,
}

impl Points {
    pub(super) fn new(is_open: bool) -> Self {
        Self {
            is_open: Cell::new(is_open),
            first_doubt: OnceCell::new(),
        }
    }

    #[inline]
    pub(super) fn is_open(&self) -> bool {
        self.is_open.get()
    }

    /// For a value that was read as a float.
    pub(super) fn note(&self, value: Value<'_>, mark: usize, column: &str) {
        let Value::Text(text) = value else { return };
        match text.split_once('.') {
            None => {}
            Some(_) if may_group_thousands(text) => {
                self.first_doubt
                    .get_or_init(|| (mark, doubt(text).at(column)));
            }
            Some(_) => self.is_open.set(false),
        }
    }

    /// After the last row.
    pub(super) fn into_doubt(self) -> Option<(usize, Flaw)> {
        (self.first_doubt.into_inner()).filter(|_| self.is_open.get())
    }
}

fn doubt(text: &str) -> Flaw {
    Flaw::new(format!(
        "{} could have a decimal point or, in a file with semicolons, a thousands separator; remove \
         such separators, or read the file with `decimal_point`",
        quoted(text)
    ))
}
