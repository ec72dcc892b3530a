//! Saving now and then, and resuming if there is something to resume.

use super::file;
use crate::base::error::Error;
use crate::base::unwind::catch;
use crate::container::{Autosave, Container, Every};
use std::path::Path;

/// Long runs.
impl Container {
    /// From now on, [saves](Self::save) to `path` every so many passes, or so much real time. It changes no
    /// result, is itself no part of a checkpoint, and replaces an earlier call.
    ///
    /// It saves when a pass has ended, unless that pass failed or was cut short. If something waits for the
    /// next pass, such as a new system or a function that a system deferred, it saves when that is done, just
    /// before the stages.
    ///
    /// A save that fails leaves the previous file whole, is logged, and is tried again when the next is due.
    /// The pass is whole too, and returns the error, except on the container's own thread, which goes on.
    ///
    /// ```
    /// # use weft_ecs::prelude::*;
    /// use weft_ecs::checkpoints::Every;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("run.weft");
    /// # let mut sim = Container::builder().build()?;
    ///
    /// sim.load_if_exists(&path)?;
    /// sim.autosave(&path, Every::seconds(600))?;
    /// sim.run(1_000 - sim.passes())?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Io`] if no file can be written there, or [`Error::InvalidArgument`] for zero passes.
    pub fn autosave(
        &mut self,
        path: impl AsRef<Path>,
        every: impl Into<Every>,
    ) -> Result<(), Error> {
        let path = file::check_writable(path.as_ref())?;
        self.autosave = Some(Autosave::new(
            path,
            every.into(),
            |container, path| match path {
                Some(path) => container.save(path),
                None => {
                    // Nobody can load this one, so a recording has nothing to note.
                    let recording = container.recording.take();
                    let tried = catch(|| container.save_to(std::io::sink()));
                    container.recording = recording;
                    tried.unwrap_or_else(|panic| panic.resume())
                }
            },
        )?);
        Ok(())
    }

    /// [Loads](Self::load) the checkpoint at `path` if there is a file, and returns whether there was.
    ///
    /// # Errors
    /// As for `load`. A file that is damaged or cannot be read is an error, so that a fresh run does not
    /// overwrite it.
    pub fn load_if_exists(&mut self, path: impl AsRef<Path>) -> Result<bool, Error> {
        // If nobody can tell, loading says why.
        if matches!(path.as_ref().try_exists(), Ok(false)) {
            return Ok(false);
        }
        self.load(path).map(|()| true)
    }
}
