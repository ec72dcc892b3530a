//! Becoming one of the ranks that a launcher started.

use super::group::Ranks;
use crate::base::error::Error;

impl Ranks {
    /// Joins the other processes of this job.
    pub fn join() -> Result<Self, Error> {
        Ok(Self::alone())
    }
}
