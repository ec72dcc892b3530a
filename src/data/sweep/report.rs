//! What a sweep tells the program.

use crate::base::error::Error;
use std::fmt;

/// How far a [`Sweep`](super::Sweep) has come. It prints as `7 of 20 runs finished, 1 failed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SweepProgress {
    /// With those that had finished before the sweep was started again.
    pub finished: usize,
    /// Those that failed or panicked.
    pub failed: usize,
    /// The sets of parameters times the seeds.
    pub total: usize,
}

impl fmt::Display for SweepProgress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} runs finished", self.finished, self.total)?;
        match self.failed {
            0 => Ok(()),
            failed => write!(f, ", {failed} failed"),
        }
    }
}

/// What became of a [`Sweep`](super::Sweep)'s runs.
#[derive(Debug)]
#[non_exhaustive]
#[must_use = "look at `failures`"]
pub struct SweepReport {
    /// How many runs the tables hold.
    pub finished: usize,
    /// How many of those had finished before, and were not run again.
    pub kept: usize,
    /// The others, in order.
    pub failures: Vec<FailedRun>,
}

/// A run that failed or panicked. It prints as its error, which names the parameters and the seed.
#[derive(Debug)]
#[non_exhaustive]
pub struct FailedRun {
    /// The position of its parameters in the grid.
    pub point: usize,
    /// Its seed.
    pub seed: u64,
    /// [`Error::Failed`] or [`Error::Panicked`]. Over ranks it is an [`Error::RankFailed`] with the same text.
    pub error: Error,
}

impl fmt::Display for FailedRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}
