//! A table's path, and what the user has said about how it is written.

use std::path::{Path, PathBuf};

/// A CSV file, a Parquet file or a folder of Parquet files, with options. A plain path converts to one.
///
/// ```
/// # use weft_ecs::data::InputFile;
/// let file = InputFile::new("people.csv").only_where("pass", 100).decimal_comma().missing(["-99"]);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct InputFile {
    pub(super) path: PathBuf,
    /// Pairs of a column and the value that a row must have in it.
    pub(super) conditions: Vec<(String, String)>,
    pub(super) has_decimal_comma: bool,
    /// Whether the user has said what the decimal mark is.
    pub(super) is_decimal_mark_known: bool,
    /// `None` until the user says.
    pub(super) missing: Option<Vec<String>>,
}

impl InputFile {
    /// Nothing is opened yet.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self {
            path: path.as_ref().to_owned(),
            conditions: Vec::new(),
            has_decimal_comma: false,
            is_decimal_mark_known: false,
            missing: None,
        }
    }

    /// Reads only the rows that have `value` in `column`, compared as text. After several calls a row must meet
    /// them all. It is an error if no row does.
    pub fn only_where(mut self, column: &str, value: impl ToString) -> Self {
        self.conditions.push((column.to_owned(), value.to_string()));
        self
    }

    /// Numbers are written `1,5`. One with a point is then refused, since that may separate thousands.
    pub fn decimal_comma(mut self) -> Self {
        (self.has_decimal_comma, self.is_decimal_mark_known) = (true, true);
        self
    }

    /// Numbers are written `1.5`. Only a file with semicolons needs this, and only if each of its floats with a
    /// point could as well be thousands, as `1.250` could.
    pub fn decimal_point(mut self) -> Self {
        (self.has_decimal_comma, self.is_decimal_mark_known) = (false, true);
        self
    }

    /// These values count as empty in every column, and no others do. So after `missing([])`, `NA` is a key like
    /// any other.
    pub fn missing<'m>(mut self, values: impl IntoIterator<Item = &'m str>) -> Self {
        (self.missing.get_or_insert_default()).extend(values.into_iter().map(str::to_owned));
        self
    }
}

impl<P: AsRef<Path>> From<P> for InputFile {
    fn from(path: P) -> Self {
        Self::new(path)
    }
}
