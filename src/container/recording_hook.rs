//! The container's side of recording. `data/` supplies the rest.

use super::Container;
use crate::base::error::{Error, Fault};
use std::sync::Arc;

/// A point at which a recording has something to do.
#[derive(Clone, Copy)]
pub(crate) enum Moment<'a> {
    /// All is ready for a pass's stages, which do not run if this fails.
    BeforeStages,
    /// The pass has failed or was cut short, so its transient systems may not have run.
    StagesSkipped,
    /// A checkpoint is written but for its end.
    Checkpoint {
        checksum: u64,
        is_file: bool,
    },
    /// A snapshot that keeps this token is about to be taken.
    Snapshot(&'a Arc<()>),
    /// A load or a restore has replaced the state.
    Loaded,
    /// The program has asked for the recording's end.
    Finish,
    Shutdown,
}

pub(crate) trait RecordingHook: Send + Sync {
    fn hear(&mut self, moment: Moment<'_>, container: &mut Container) -> Result<(), Error>;

    /// Whether it still takes rows.
    fn is_live(&self) -> bool;
}

impl Container {
    #[inline]
    pub(crate) fn tell_recording(&mut self, moment: Moment<'_>) -> Result<(), Error> {
        match self.recording {
            Some(_) => self.tell_present_recording(moment),
            None => Ok(()),
        }
    }

    #[cold]
    fn tell_present_recording(&mut self, moment: Moment<'_>) -> Result<(), Error> {
        let Some(mut recording) = self.recording.take() else {
            return Ok(());
        };
        let result = Fault::catch(|| Ok(recording.hear(moment, self)))
            .unwrap_or_else(|fault| Err(fault.in_part("the recording")));
        self.recording = Some(recording);
        match moment {
            // Every failure of a pass or of a shutdown is logged.
            Moment::BeforeStages | Moment::StagesSkipped | Moment::Shutdown => {
                result.map_err(|error| error.logged(&self.hub.logger))
            }
            _ => result,
        }
    }
}
