//! When something that follows a pass, such as an autosave, is due.

use crate::base::error::Error;
use std::time::{Duration, Instant};

/// How often to [autosave](super::Container::autosave). A `Duration` converts to it, as real time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Every(Period);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Period {
    Passes(u64),
    RealTime(Duration),
}

impl Every {
    /// Whenever [`Container::passes`](super::Container::passes) reaches a multiple of `passes`, so a resumed run keeps the rhythm.
    pub const fn passes(passes: u64) -> Self {
        Self(Period::Passes(passes))
    }

    /// After the first pass that ends this long after the last save did, or after the call. It is real time,
    /// whatever the container's clock.
    pub const fn seconds(seconds: u64) -> Self {
        Self(Period::RealTime(Duration::from_secs(seconds)))
    }

    fn is_due(self, passes: u64, since_last_save: impl FnOnce() -> Duration) -> bool {
        match self.0 {
            Period::Passes(period) => passes.is_multiple_of(period),
            Period::RealTime(period) => since_last_save() >= period,
        }
    }
}

impl From<Duration> for Every {
    fn from(real_time: Duration) -> Self {
        Self(Period::RealTime(real_time))
    }
}

/// Counts towards the next time that an [`Every`] is due.
pub(crate) struct Countdown {
    every: Every,
    since: Instant,
    /// Whether it was due after an earlier pass, and had to wait.
    pub(crate) is_owed: bool,
}

impl Countdown {
    pub(crate) fn new(every: Every, argument: &'static str) -> Result<Self, Error> {
        if every == Every::passes(0) {
            let reason = "must be at least 1".into();
            return Err(Error::InvalidArgument { argument, reason });
        }
        Ok(Self {
            every,
            since: Instant::now(),
            is_owed: false,
        })
    }

    pub(crate) fn is_due(&self, passes: u64) -> bool {
        self.is_owed || self.every.is_due(passes, || self.since.elapsed())
    }

    pub(crate) fn restart(&mut self) {
        (self.since, self.is_owed) = (Instant::now(), false);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn real_time_is_due_once_the_period_has_passed() {
        let is_due = |millis: u64| Every::seconds(2).is_due(1, || Duration::from_millis(millis));
        assert_eq!([1_999, 2_000, 9_000].map(is_due), [false, true, true]);
    }
}
