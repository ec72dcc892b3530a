//! When the patches save by themselves.
//!
//! Unlike a container, they save only at the end of a pass, since that is where the ranks agree on whether one is due.

use super::folder::Folder;
use super::model::{Autosave, Patches};
use super::resident::Resident;
use super::rounds::Flags;
use crate::base::error::Error;
use crate::container::{Countdown, Every};
use crate::state::check_for_file;
use std::path::Path;

/// Long runs.
impl Patches {
    /// From now on, [saves](Self::save) in `folder` every so many passes, or so much real time. It changes no result,
    /// and replaces an earlier call.
    ///
    /// It saves when a pass has ended, or after a later one if a new system or a deferred function is waiting. If a
    /// save fails, the pass is whole and returns the error, and you may go on.
    ///
    /// # Errors
    /// [`Error::Io`] if the folder cannot be written, or [`Error::InvalidArgument`] for zero passes.
    pub fn autosave(
        &mut self,
        folder: impl AsRef<Path>,
        every: impl Into<Every>,
    ) -> Result<(), Error> {
        let countdown = Countdown::new(every.into(), "the number of passes between autosaves");
        let countdown = self.driver.ranks.all_succeed("`autosave`", countdown)?;
        let folder = std::path::absolute(&folder).unwrap_or_else(|_| folder.as_ref().to_owned());
        self.driver
            .ranks
            .on_first_rank("an autosave's folder", || {
                Folder(&folder).begin_save()?;
                Folder(&folder).remove_unlisted();
                Ok(Vec::new())
            })?;
        self.autosave = Some(Autosave {
            folder,
            countdown,
            is_tried: false,
            has_warned_of_waiting: false,
        });
        Ok(())
    }

    pub(super) fn autosave_after_pass(&mut self, flags: Flags) -> Result<(), Error> {
        let Some(mut autosave) = self.autosave.take() else {
            return Ok(());
        };
        let mut saved = Ok(());
        if flags.is_restless {
            if autosave.countdown.is_owed
                && !std::mem::replace(&mut autosave.has_warned_of_waiting, true)
            {
                self.driver.warn_once(
                    "an autosave waits for a pass that ends with no new system and no deferred function",
                );
            }
            autosave.countdown.is_owed = flags.is_save_due;
        } else if flags.is_save_due {
            saved = self.save(&autosave.folder);
            autosave.countdown.restart();
        } else if !std::mem::replace(&mut autosave.is_tried, true) {
            let check = |resident: &mut Resident| check_for_file(&mut resident.container);
            // Only a warning, since what is in the way may be gone when a save is due.
            if let Err(error) = self.driver.everywhere("a trial of the autosave", &check) {
                (self.driver).warn_once(&format!("an autosave would fail now: {error}"));
            }
        }
        self.autosave = Some(autosave);
        saved
    }
}
