//! Rows in memory, column by column.

use serde::{Serialize, Serializer};
use std::ops::Range;

/// The type of a column.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize)]
pub(crate) enum Kind {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
    Text,
}

#[derive(Clone, Serialize)]
pub(crate) struct Column {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) is_optional: bool,
}

/// One value of one row.
#[derive(Clone, Copy)]
pub(crate) enum Cell<'a> {
    Empty,
    /// A float's bits, or a whole number that was widened to 64.
    Word(Kind, u64),
    Text(&'a str),
}

impl Serialize for Cell<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Empty => serializer.serialize_none(),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Word(Kind::Bool, word) => serializer.serialize_bool(word != 0),
            Self::Word(Kind::F32, word) => serializer.serialize_f32(f32::from_bits(word as u32)),
            Self::Word(Kind::F64, word) => serializer.serialize_f64(f64::from_bits(word)),
            Self::Word(Kind::I8 | Kind::I16 | Kind::I32 | Kind::I64, word) => {
                serializer.serialize_i64(word as i64)
            }
            Self::Word(_, word) => serializer.serialize_u64(word),
        }
    }
}

/// The values of one column.
#[derive(Clone)]
pub(crate) struct Values {
    pub(crate) kind: Kind,
    /// One for each row. For text it is where the row's ends.
    pub(crate) words: Vec<u64>,
    pub(crate) text: String,
    /// Which rows have no value. It ends with the last such row, so most columns keep nothing here.
    pub(crate) gaps: Vec<bool>,
}

impl Values {
    #[inline]
    pub(crate) fn push(&mut self, cell: Cell<'_>) {
        match cell {
            Cell::Word(_, word) => self.words.push(word),
            Cell::Text(text) => {
                self.text.push_str(text);
                self.words.push(self.text.len() as u64);
            }
            Cell::Empty => {
                self.gaps.resize(self.words.len(), false);
                self.gaps.push(true);
                self.words.push(self.text.len() as u64);
            }
        }
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> Cell<'_> {
        match self.kind {
            _ if self.gaps.get(row) == Some(&true) => Cell::Empty,
            Kind::Text => Cell::Text(&self.text[self.text_before(row)..self.words[row] as usize]),
            kind => Cell::Word(kind, self.words[row]),
        }
    }

    fn text_before(&self, row: usize) -> usize {
        match row.checked_sub(1) {
            Some(previous) if self.kind == Kind::Text => self.words[previous] as usize,
            _ => 0,
        }
    }
}

/// Some rows of a table.
#[derive(Clone)]
pub(crate) struct Batch {
    pub(crate) columns: Vec<Values>,
}

impl Batch {
    pub(crate) fn new(columns: &[Column]) -> Self {
        let values = |column: &Column| Values {
            kind: column.kind,
            words: Vec::new(),
            text: String::new(),
            gaps: Vec::new(),
        };
        Self {
            columns: columns.iter().map(values).collect(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.columns.first().map_or(0, |values| values.words.len())
    }

    pub(crate) fn truncate(&mut self, rows: usize) {
        for values in &mut self.columns {
            values.text.truncate(values.text_before(rows));
            values.words.truncate(rows);
            values.gaps.truncate(rows);
        }
    }

    pub(crate) fn append(&mut self, other: &Self, rows: Range<usize>) {
        for (ours, theirs) in self.columns.iter_mut().zip(&other.columns) {
            if theirs.kind != Kind::Text && theirs.gaps.is_empty() {
                ours.words.extend_from_slice(&theirs.words[rows.clone()]);
            } else {
                rows.clone().for_each(|row| ours.push(theirs.get(row)));
            }
        }
    }
}
