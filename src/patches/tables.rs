//! The calls of a model that begin and end its recording.

use super::model::Patches;
use super::recording::Recording;
use crate::base::error::Error;
use crate::data::{Folder, Tables};

/// Recording.
impl Patches {
    /// As [`Container::record`](crate::Container::record), from every patch into one set of tables, in a folder that all
    /// ranks share. Each table begins with a column `patch`, and its rows are by patch. `tables` is called for each.
    /// End with [`finish_recording`](Self::finish_recording) or [`stop`](Self::stop).
    ///
    /// # Errors
    /// If a table cannot be recorded, or a recording is under way. What is wrong with the folder is found by the next
    /// pass or save.
    pub fn record(
        &mut self,
        folder: Folder,
        tables: impl Fn() -> Tables + Send + Sync + 'static,
    ) -> Result<(), Error> {
        let call = format!("a recording in {folder:?}");
        let recording = match self.recording {
            Some(_) => Err(Error::InvalidArgument {
                argument: "a recording",
                reason: "is under way already; call `finish_recording` first".into(),
            }),
            None => (self.check_can_run()).and_then(|()| Recording::new(folder, Box::new(tables))),
        };
        self.recording = Some(self.driver.ranks.all_succeed(&call, recording)?);
        Ok(())
    }

    /// Writes the last rows, makes the tables whole, and frees the folder. With no recording it does nothing.
    ///
    /// # Errors
    /// If any row could not be written, now or earlier. The recording has ended all the same.
    pub fn finish_recording(&mut self) -> Result<(), Error> {
        let joined = self.join_recording();
        let finished = (self.driver).everywhere("`finish_recording`", &|resident| {
            resident.is_recording = false;
            resident.container.finish_recording()
        });
        self.close_recording(joined.and(finished))
    }

    /// Follows the end of every member's recording, which has given `ended`.
    pub(super) fn close_recording(&mut self, ended: Result<(), Error>) -> Result<(), Error> {
        let recording = self.recording.take();
        ended.and_then(|()| recording.map_or(Ok(()), |it| it.close(&self.driver)))
    }
}
