//! Results out and populations in, as CSV or Parquet tables.
//!
//! [`Container::record`](crate::Container::record) writes [`Tables`] into a [`Folder`], and a [`Sweep`] does so for many
//! runs. A [`Population`] spawns entities from tables. The manual's pages are `docs/recording.md`, `docs/sweeps.md` and
//! `docs/populations.md`.

pub(crate) mod disk;
mod input;
pub(crate) mod record;
pub(crate) mod sweep;

pub use input::{InputFile, InputTable, Population, Rejection, Spawned};
pub use record::{Folder, Format, Recorded, Tables};
pub use sweep::{FailedRun, ParameterGrid, Sweep, SweepProgress, SweepReport};
