//! Results out and populations in, as tables.

mod input;

pub use input::{InputFile, InputTable, Population, Rejection, Spawned};
pub(crate) mod record;
pub(crate) mod sweep;

pub use record::{Folder, Format, Recorded, Tables};
pub use sweep::{FailedRun, Grid, Progress, Sweep, SweepReport};
