//! When a container saves by itself. `state/` supplies the saving.
//!
//! Saving starts new systems and collects outside mail, and fails while a system's deferred function waits.
//! An autosave must change no result, so it waits for a point with none of that to do. That is usually the
//! end of the pass, and otherwise the moment before the next pass's stages.

use super::Container;
use crate::base::error::{Error, Fault};
use crate::base::log::Level;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How often to [autosave](Container::autosave). A `Duration` converts to it, as real time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Every(Period);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Period {
    Passes(u64),
    RealTime(Duration),
}

impl Every {
    /// Whenever [`Container::passes`] reaches a multiple of `passes`, so a resumed run keeps the rhythm.
    pub const fn passes(passes: u64) -> Self {
        Self(Period::Passes(passes))
    }

    /// After the first pass that ends this long after the last save did, or after the call. It is real time,
    /// whatever the container's clock.
    pub const fn seconds(seconds: u64) -> Self {
        Self(Period::RealTime(Duration::from_secs(seconds)))
    }

    pub(crate) fn check(self, argument: &'static str) -> Result<(), Error> {
        if self == Self::passes(0) {
            let reason = "must be at least 1".into();
            return Err(Error::InvalidArgument { argument, reason });
        }
        Ok(())
    }

    pub(crate) fn is_due(self, passes: u64, since_last_save: impl FnOnce() -> Duration) -> bool {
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

/// Saves to the path, or with none only finds out whether the state can be saved.
type Save = fn(&mut Container, Option<&Path>) -> Result<(), Error>;

pub(crate) struct Autosave {
    path: PathBuf,
    every: Every,
    save: Save,
    last_save: Instant,
    /// It stays set until there is a point to save at.
    is_due: bool,
    is_tried: bool,
}

impl Autosave {
    pub(crate) fn new(path: PathBuf, every: Every, save: Save) -> Result<Self, Error> {
        every.check("the number of passes between autosaves")?;
        Ok(Self {
            path,
            every,
            save,
            last_save: Instant::now(),
            is_due: false,
            is_tried: false,
        })
    }
}

impl Container {
    /// Follows a pass that has run all its stages without a failure.
    #[cold]
    pub(super) fn autosave_after_pass(&mut self) -> Result<(), Error> {
        let passes = self.passes();
        if let Some(autosave) = &mut self.autosave {
            autosave.is_due |= (autosave.every).is_due(passes, || autosave.last_save.elapsed());
        }
        if self.host.has_outside_mail() {
            return Ok(());
        }
        self.autosave_if_possible()
    }

    /// Outside mail must have been collected. What other threads send meanwhile has no fixed time anyway.
    #[cold]
    pub(super) fn autosave_if_possible(&mut self) -> Result<(), Error> {
        let Some(mut autosave) = self.autosave.take() else {
            return Ok(());
        };
        let mut result = Ok(());
        if (autosave.is_due || !autosave.is_tried) && self.is_at_rest() {
            let path = autosave.is_due.then_some(&*autosave.path);
            result = Fault::catch(|| Ok((autosave.save)(self, path)))
                .unwrap_or_else(|fault| Err(fault.in_part("an autosave")));
            autosave.is_tried = true;
            if std::mem::take(&mut autosave.is_due) {
                autosave.last_save = Instant::now();
            } else if let Err(error) = std::mem::replace(&mut result, Ok(())) {
                // Only a warning, since what is in the way may be gone when a save is due.
                let warning = format!("an autosave would fail now: {error}");
                self.hub.logger.write(Level::Warning, None, &warning);
            }
        }
        self.autosave = Some(autosave);
        match result.map_err(|error| error.logged(&self.hub.logger)) {
            // On its own thread an error ends the container, and all since the last save would be lost.
            Err(_) if self.hub.is_threaded() => Ok(()),
            result => result,
        }
    }

    pub(crate) fn is_at_rest(&self) -> bool {
        !self.needs_start_up && !self.hub.has_deferred_by_systems()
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
