//! One row of either format, and what takes rows.

use super::file::InputFile;
use super::flaw::Flaw;
use super::header::Header;
#[cfg(feature = "parquet")]
use super::parquet_column::Column;
use super::points::Points;
use super::value::Value;

#[derive(Clone, Copy)]
pub(super) enum Fields<'a> {
    Csv(&'a csv::StringRecord),
    #[cfg(feature = "parquet")]
    Parquet(&'a [Column<'a>], usize),
}

/// It has a field for each column of its header.
pub(super) struct Row<'a> {
    pub(super) fields: Fields<'a>,
    pub(super) header: &'a Header,
    pub(super) file: &'a InputFile,
    pub(super) points: &'a Points,
    /// Its place in the file.
    pub(super) mark: usize,
}

impl<'a> Row<'a> {
    #[inline]
    pub(super) fn value(&self, column: usize) -> Value<'a> {
        let value = match self.fields {
            Fields::Csv(record) => match trimmed(&record[column]) {
                "" => Value::Empty,
                text => Value::Text(text),
            },
            #[cfg(feature = "parquet")]
            Fields::Parquet(columns, row) => columns[column].value(row),
        };
        match &self.file.missing {
            Some(missing) if is_among(value, missing) => Value::Empty,
            _ => value,
        }
    }

    pub(super) fn column_name(&self, column: usize) -> &'a str {
        &self.header.0[column]
    }
}

fn is_among(value: Value<'_>, texts: &[String]) -> bool {
    (value.text()).is_ok_and(|text| texts.iter().any(|other| *other == text))
}

/// As `str::trim`, but quick where there is nothing to trim.
#[inline]
pub(super) fn trimmed(text: &str) -> &str {
    let is_plain = |end: Option<&u8>| end.is_some_and(u8::is_ascii_graphic);
    if is_plain(text.as_bytes().first()) && is_plain(text.as_bytes().last()) {
        text
    } else {
        text.trim()
    }
}

/// The columns that are needed from a file. They show which line is its header, and which columns can stay unread.
#[derive(Default)]
pub(super) struct Wanted {
    pub(super) names: Vec<String>,
    /// A map, for one, takes columns that it cannot name beforehand.
    pub(super) takes_others: bool,
}

/// Takes something from each row of a file.
pub(super) trait Sink {
    fn want(&self, wanted: &mut Wanted);

    /// Comes before the rows of each file in a folder, whose columns may be in any order.
    fn begin(&mut self, header: &Header) -> Result<(), Flaw>;

    fn take(&mut self, row: &Row<'_>) -> Result<(), Flaw>;
}
