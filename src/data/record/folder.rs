//! Where tables go, and in what form.

use crate::base::error::Error;
use crate::data::disk::failed_to;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// The form of a recording's tables. It prints as `csv`, `spreadsheet-csv` or `parquet`, and parses from those in any
/// letter case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// The file `NAME.csv`, with text exactly as it is.
    Csv,
    /// The same, but text that a spreadsheet would take for a formula has a `'` before it.
    SpreadsheetCsv,
    /// The folder `NAME`, whose Parquet files are read as one table.
    #[cfg(feature = "parquet")]
    Parquet,
}

impl Format {
    /// Folders store it, so it never changes.
    fn name(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::SpreadsheetCsv => "spreadsheet-csv",
            #[cfg(feature = "parquet")]
            Self::Parquet => "parquet",
        }
    }

    pub(super) fn is_csv(self) -> bool {
        matches!(self, Self::Csv | Self::SpreadsheetCsv)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let built = [
            Self::Csv,
            Self::SpreadsheetCsv,
            #[cfg(feature = "parquet")]
            Self::Parquet,
        ];
        let name = text.to_lowercase();
        (built.into_iter().find(|it| it.name() == name)).ok_or_else(|| Error::InvalidArgument {
            argument: "the format",
            reason: match &*name {
                "parquet" => "`parquet` needs a build with the cargo feature `parquet`".into(),
                _ => format!("is {text:?}, but must be `csv`, `spreadsheet-csv` or `parquet`"),
            },
        })
    }
}

/// Where a [recording](crate::Container::record) or a [sweep](crate::data::Sweep) puts its tables.
#[derive(Clone, Debug)]
pub struct Folder {
    pub(super) path: PathBuf,
    pub(super) format: Format,
    pub(super) overwrites: bool,
}

impl Folder {
    /// The folder is made if there is none.
    pub fn new(path: impl AsRef<Path>, format: Format) -> Self {
        Self {
            path: path.as_ref().to_owned(),
            format,
            overwrites: false,
        }
    }

    /// Whether to replace the tables of a folder that holds another run, or other files. Otherwise that is an error.
    /// A recording whose checkpoint the folder knows resumes all the same, but a sweep begins again.
    #[must_use]
    pub fn overwrite(self, overwrites: bool) -> Self {
        Self { overwrites, ..self }
    }

    /// The same, with a path that does not depend on the working folder.
    pub(crate) fn absolute(&self) -> Result<Self, Error> {
        let path = std::path::absolute(&self.path).map_err(failed_to("record into", &self.path))?;
        Ok(Self { path, ..*self })
    }

    pub(crate) fn overwrites(&self) -> bool {
        self.overwrites
    }

    /// The place for all that is no table. Readers of tables pass over a name with a leading dot.
    pub(super) fn notes(&self) -> PathBuf {
        self.path.join(".recording")
    }

    /// Where each member of a group has a folder of its own.
    pub(super) fn members(&self) -> PathBuf {
        self.notes().join("members")
    }

    pub(crate) fn error(&self, reason: impl Into<String>) -> Error {
        Error::Recording {
            folder: self.path.clone(),
            reason: reason.into(),
        }
    }

    /// For a folder that is not this run's.
    pub(super) fn refusal(&self, cause: &str) -> Error {
        self.error(format!(
            "{cause}; choose a new folder, or ask to replace its tables with `Folder::overwrite(true)`"
        ))
    }
}
