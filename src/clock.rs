//! Clocks, the time that systems see, and the rule for things that repeat.

use crate::error::Error;
use crate::sync::{Arc, Mutex};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::time::{Duration, Instant};

const LONGEST_INTERVAL_DAYS: u64 = 36_525;

/// 1/60 s, rounded up so that 60 steps reach a second.
pub(crate) const DEFAULT_STEP: Duration = Duration::from_nanos(16_666_667);

/// Where a container's time comes from. It is read once per pass.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Clock {
    /// The machine's monotonic clock. Results that depend on it are not reproducible.
    Real,
    /// Each pass takes this long.
    Fixed(Duration),
    /// Time passes only when the clock is advanced.
    Manual(ManualClock),
}

/// A clock that is moved by hand, from any thread. Clones share one time.
#[derive(Clone, Default)]
pub struct ManualClock(Arc<Mutex<Duration>>);

impl ManualClock {
    /// A clock at zero.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves the clock forwards.
    pub fn advance(&self, by: Duration) {
        let mut now = self.0.lock();
        *now = now.saturating_add(by);
    }

    /// How far it has been moved.
    pub fn now(&self) -> Duration {
        *self.0.lock()
    }
}

impl From<ManualClock> for Clock {
    fn from(clock: ManualClock) -> Self {
        Self::Manual(clock)
    }
}

impl fmt::Debug for ManualClock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ManualClock").field(&self.now()).finish()
    }
}

/// A clock and its previous reading.
pub(crate) struct Stopwatch {
    pub(crate) clock: Clock,
    origin: Instant,
    previous: Duration,
}

impl Stopwatch {
    pub(crate) fn start(clock: Clock) -> Self {
        let mut stopwatch = Self {
            clock,
            origin: Instant::now(),
            previous: Duration::ZERO,
        };
        stopwatch.lap();
        stopwatch
    }

    /// The time since the previous lap.
    #[inline]
    pub(crate) fn lap(&mut self) -> Duration {
        let reading = match &self.clock {
            Clock::Fixed(step) => return *step,
            Clock::Real => self.origin.elapsed(),
            Clock::Manual(clock) => clock.now(),
        };
        reading.saturating_sub(std::mem::replace(&mut self.previous, reading))
    }
}

/// The time of the current pass. It is a parameter of systems and row systems.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Time {
    pub(crate) pass: u64,
    pub(crate) elapsed: Duration,
    pub(crate) delta: Duration,
}

impl Time {
    /// The number of the pass, from 0.
    #[inline]
    pub fn pass(&self) -> u64 {
        self.pass
    }

    /// The time since the container's clock was set.
    #[inline]
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// The time since this system's last update, however long; outside a system, the pass's step.
    #[inline]
    pub fn delta(&self) -> Duration {
        self.delta
    }

    /// This time as seen by a system that was last updated at `last_update`.
    #[inline]
    pub(crate) fn since(self, last_update: Duration) -> Self {
        Self {
            delta: self.elapsed.saturating_sub(last_update),
            ..self
        }
    }
}

/// Refuses an interval of more than a century, which is surely a mistake in units.
pub(crate) fn check_interval(argument: &'static str, interval: Duration) -> Result<(), Error> {
    if interval <= Duration::from_secs(LONGEST_INTERVAL_DAYS * 86_400) {
        return Ok(());
    }
    let reason = format!("is {interval:?}, but the longest is {LONGEST_INTERVAL_DAYS} days");
    Err(Error::InvalidArgument { argument, reason })
}

/// When something that repeats is next due.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Rhythm {
    pub(crate) interval: Duration,
    pub(crate) due: Duration,
}

impl Rhythm {
    /// First due one interval after `now`.
    pub(crate) fn new(interval: Duration, now: Duration) -> Self {
        Self {
            interval,
            due: now.saturating_add(interval),
        }
    }

    pub(crate) fn restart(&mut self, now: Duration) {
        *self = Self::new(self.interval, now);
    }

    /// Whether it is due, and if so moves on. Missed beats are never replayed: up to two intervals late
    /// it keeps its rhythm, and later than that it counts from `now`.
    pub(crate) fn beat(&mut self, now: Duration) -> bool {
        let Some(late) = now.checked_sub(self.due) else {
            return false;
        };
        if late > self.interval.saturating_mul(2) {
            self.restart(now);
        } else {
            let beats = 1 + late
                .as_nanos()
                .checked_div(self.interval.as_nanos())
                .unwrap_or(0);
            self.due = self
                .due
                .saturating_add(self.interval.saturating_mul(beats as u32));
        }
        true
    }
}
