//! When something that follows a pass is due.

use crate::base::error::Error;
use crate::container::Every;
use std::path::PathBuf;
use std::time::Instant;

/// One rank's view. The ranks' clocks differ, so it is due for all when it is for any.
pub(super) struct Rhythm {
    every: Every,
    since: Instant,
    /// Whether it was due after an earlier pass, and had to wait.
    pub(super) is_owed: bool,
}

impl Rhythm {
    pub(super) fn new(every: Every, argument: &'static str) -> Result<Self, Error> {
        every.check(argument)?;
        Ok(Self {
            every,
            since: Instant::now(),
            is_owed: false,
        })
    }

    pub(super) fn is_due(&self, passes: u64) -> bool {
        self.is_owed || self.every.is_due(passes, || self.since.elapsed())
    }

    pub(super) fn restart(&mut self) {
        (self.since, self.is_owed) = (Instant::now(), false);
    }
}

/// Where and when the patches save by themselves.
pub(super) struct Autosave {
    pub(super) folder: PathBuf,
    pub(super) rhythm: Rhythm,
    /// Whether it has looked for types that cannot be saved.
    pub(super) is_tried: bool,
    pub(super) has_warned_of_waiting: bool,
}
