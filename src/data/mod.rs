//! Results out and populations in, as tables.

mod input;

pub use input::{InputFile, InputTable, Population, Rejection, Spawned};
