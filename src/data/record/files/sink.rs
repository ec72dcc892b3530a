//! What every format does for a table.

use crate::base::error::Error;
use crate::data::record::columns::{Batch, Column};
use crate::parallel::Pool;
use serde::Serialize;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// What a table's files depend on.
#[derive(Clone, Serialize)]
pub(crate) struct Spec {
    pub(crate) name: String,
    pub(crate) columns: Vec<Column>,
    /// The passes from one set of rows to the next.
    pub(crate) period: u64,
    /// The most rows that are encoded at a time, which is also how many a Parquet file has.
    pub(crate) part_rows: usize,
}

impl Spec {
    /// Of the table's system.
    pub(crate) fn handle(&self) -> String {
        format!("{}#table", self.name)
    }
}

/// The rows of one table, on their way to its files. It keeps no file open, since a process may have thousands.
///
/// A *position* is a point between two rows, in the format's own unit, and 0 is before all. After a failure the files
/// can be read, and it can still be rewound to an earlier position.
pub(crate) trait Sink: Send {
    fn append(&mut self, batches: &[Batch], pool: &Pool) -> Result<(), Error>;

    fn position(&self) -> u64;

    /// Drops all after `position`. It comes before any other change.
    fn rewind(&mut self, position: u64, pool: &Pool) -> Result<(), Error>;

    /// Puts every row on disk.
    fn sync(&mut self, pool: &Pool) -> Result<(), Error>;

    /// Looks at the files, and gives `None` if they end before `position`.
    fn survey(&self, position: u64) -> Result<Option<Survey>, Error>;

    /// Copies rows that are on disk into `folder`. Each call's rows end where the previous one's began.
    fn set_aside(&self, rows: Range<u64>, folder: &Path) -> Result<(), Error>;

    /// Puts the rows that were set aside in `folder` back in their places.
    fn put_back(&self, folder: &Path) -> Result<(), Error>;

    /// Makes the table of the rows of the members' tables, which have its columns. Each comes with its number.
    fn gather(&mut self, members: &[(usize, PathBuf)], pool: &Pool) -> Result<(), Error>;
}

/// What a table's files have around a position.
pub(crate) struct Survey {
    /// Changes if another program rewrites what comes before.
    pub(crate) seal: u64,
    pub(crate) has_later_rows: bool,
}
