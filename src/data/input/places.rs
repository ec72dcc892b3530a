//! Where in its files each row of a table was, for the faults that show only when all is read.

use super::flaw::Flaw;
use crate::base::error::Error;
use std::path::PathBuf;

/// One file of a table.
///
/// A *mark* is a byte offset in a CSV file, and the number of rows before in a Parquet file. Lines are counted only
/// for an error.
pub(super) struct Origin {
    pub(super) path: PathBuf,
    /// A CSV file's content.
    pub(super) text: Option<String>,
}

impl Origin {
    fn describe(&self, mark: Option<usize>) -> String {
        let file = self.path.display();
        match (mark, &self.text) {
            (None, _) => file.to_string(),
            (Some(mark), Some(text)) => format!("{file}, line {}", line_at(text.as_bytes(), mark)),
            (Some(mark), None) => format!("{file}, row {}", mark + 1),
        }
    }

    #[cold]
    pub(super) fn error(&self, mark: Option<usize>, flaw: Flaw) -> Error {
        let mut place = self.describe(mark);
        if let Some(column) = &flaw.0.column {
            place += &format!(", column {}", super::flaw::quoted(column));
        }
        Error::BadTable {
            place,
            reason: flaw.0.reason,
        }
    }
}

/// Lines may end with CR, LF or both.
pub(super) fn line_at(bytes: &[u8], offset: usize) -> usize {
    let ends_line = |&at: &usize| match bytes[at] {
        b'\r' => bytes.get(at + 1) != Some(&b'\n'),
        other => other == b'\n',
    };
    1 + (0..offset).filter(ends_line).count()
}

#[derive(Default)]
pub(super) struct Places {
    /// Each with the number of the table's rows up to its end.
    pub(super) origins: Vec<(Origin, usize)>,
    pub(super) marks: Vec<usize>,
}

impl Places {
    fn origin(&self, row: usize) -> &Origin {
        &self.origins[self.origins.partition_point(|&(_, end)| end <= row)].0
    }

    pub(super) fn describe(&self, row: usize) -> String {
        self.origin(row).describe(Some(self.marks[row]))
    }

    #[cold]
    pub(super) fn error(&self, row: usize, column: &str, reason: String) -> Error {
        (self.origin(row)).error(Some(self.marks[row]), Flaw::new(reason).at(column))
    }
}
