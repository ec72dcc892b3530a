//! Results out and populations in, as tables.

pub(crate) mod record;
pub(crate) mod sweep;

pub use record::{Folder, Format, Recorded, Tables};
pub use sweep::{FailedRun, Grid, Progress, Sweep, SweepReport};
