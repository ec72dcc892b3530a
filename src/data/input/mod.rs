//! Spawning entities from CSV and Parquet tables.
//!
//! A population is loaded in three steps, and only the last touches the world:
//!
//! 1. `reading` takes each file's rows to its *sinks*, which keep bundles, edge values and keys as text.
//! 2. `references` turns each foreign key into a row of its table, and looks for cycles.
//! 3. `loading` spawns the bundles, and then inserts the links and the edges.

mod csv_file;
mod decoder;
mod field_names;
mod file;
mod flaw;
mod header;
mod keys;
mod loading;
mod numbers;
#[cfg(feature = "parquet")]
mod parquet_column;
#[cfg(feature = "parquet")]
mod parquet_file;
mod parts;
mod places;
mod points;
mod population;
mod reading;
mod references;
mod row;
mod sinks;
mod spawned;
mod table;
mod value;

pub use file::InputFile;
pub use flaw::Rejection;
pub use population::Population;
pub use spawned::Spawned;
pub use table::InputTable;
