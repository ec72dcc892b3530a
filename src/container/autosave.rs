//! When a container saves by itself. `state/` supplies the saving.
//!
//! Saving starts new systems and collects outside mail, and fails while a system's deferred function waits.
//! An autosave must change no result, so it waits for a point with none of that to do. That is usually the
//! end of the pass, and otherwise the moment before the next pass's stages.

use super::Container;
use super::every::{Countdown, Every};
use crate::base::error::{Error, Fault};
use crate::base::log::Level;
use std::path::{Path, PathBuf};

/// Saves to the path, or with none only finds out whether the state can be saved.
type Save = fn(&mut Container, Option<&Path>) -> Result<(), Error>;

pub(crate) struct Autosave {
    path: PathBuf,
    countdown: Countdown,
    save: Save,
    is_tried: bool,
}

impl Autosave {
    pub(crate) fn new(path: PathBuf, every: Every, save: Save) -> Result<Self, Error> {
        Ok(Self {
            path,
            countdown: Countdown::new(every, "the number of passes between autosaves")?,
            save,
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
            autosave.countdown.is_owed = autosave.countdown.is_due(passes);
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
        let is_due = autosave.countdown.is_owed;
        if (is_due || !autosave.is_tried) && self.is_at_rest() {
            let path = is_due.then_some(&*autosave.path);
            result = Fault::catch(|| Ok((autosave.save)(self, path)))
                .unwrap_or_else(|fault| Err(fault.in_part("an autosave")));
            autosave.is_tried = true;
            if is_due {
                autosave.countdown.restart();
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
