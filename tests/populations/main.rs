//! Spawning from tables, as docs/populations.md describes it.

mod csv_forms;
mod failures;
#[cfg(feature = "parquet")]
mod parquet_files;
mod recorded;
mod references;
mod row_types;
mod town;
