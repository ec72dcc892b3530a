//! A table's files, in each format.

#[cfg(feature = "parquet")]
mod arrays;
mod csv_file;
mod formats;
#[cfg(feature = "parquet")]
mod parquet_parts;
mod sink;

pub(super) use formats::{remove_table, sink_for, table_path};
pub(super) use sink::{Sink, Spec};
