//! Runs over a grid of parameters and seeds, which record into one set of tables.

mod grid;
mod report;
pub(crate) mod runs;
mod settings;
mod team;

pub use grid::Grid;
pub use report::{FailedRun, Progress, SweepReport};
pub use settings::Sweep;

pub(crate) use team::{DoRun, HearRun, Team};
