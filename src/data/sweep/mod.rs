//! Runs over a grid of parameters and seeds, which record into one set of tables.

mod grid;
mod report;
pub(crate) mod runs;
mod settings;
mod team;

pub use grid::ParameterGrid;
pub use report::{FailedRun, SweepProgress, SweepReport};
pub use settings::Sweep;

pub(crate) use team::{DoRun, HearRun, Team};
