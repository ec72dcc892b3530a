//! Recording from every patch into one set of tables.
//!
//! Each patch is a member of a group, with files of its own. The first rank holds the group, and gathers those files.

use super::model::Patches;
use super::resident::Resident;
use crate::base::error::Error;
use crate::data::record::{Constants, Group, Member, fingerprint};
use crate::data::{Folder, Tables};

pub(super) struct Recording {
    folder: Folder,
    tables: Box<dyn Fn() -> Tables + Send + Sync>,
    /// The claim waits until it is needed, since it depends on whether a load comes first.
    is_claimed: bool,
    /// Only the first rank has it.
    group: Option<Group>,
    /// The number of passes when the tables were last gathered.
    gathered_at: u64,
}

fn constants(patch: usize) -> Result<Constants, Error> {
    Constants::none().with(Some("patch"), [patch as u32].iter())
}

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
        let checked = match self.recording {
            Some(_) => Err(Error::InvalidArgument {
                argument: "a recording",
                reason: "is under way already; call `finish_recording` first".into(),
            }),
            None => (self.check_can_run()).and_then(|()| tables().check(&constants(0)?)),
        };
        let call = format!("a recording in {folder:?}");
        self.driver.ranks.all_succeed(&call, checked)?;
        self.recording = Some(Recording {
            folder,
            tables: Box::new(tables),
            is_claimed: false,
            group: None,
            gathered_at: 0,
        });
        self.driver.has_newcomers = true;
        Ok(())
    }

    /// Writes the last rows, makes the tables whole, and frees the folder. With no recording it does nothing.
    ///
    /// # Errors
    /// If any row could not be written, now or earlier. The recording has ended all the same.
    pub fn finish_recording(&mut self) -> Result<(), Error> {
        let joined = self.join_recording();
        let finished = (self.driver).everywhere("`finish_recording`", |resident| {
            resident.is_recording = false;
            resident.container.finish_recording()
        });
        self.close_recording(joined.and(finished))
    }

    /// Follows the end of every member's recording, which has given `ended`.
    pub(super) fn close_recording(&mut self, ended: Result<(), Error>) -> Result<(), Error> {
        let Some(recording) = self.recording.take().filter(|it| it.is_claimed) else {
            return ended;
        };
        // After a failure the members' files may be another run's, or be behind the tables.
        ended?;
        let patches = 0..self.driver.placement.len();
        self.driver.on_first_rank("the end of a recording", || {
            let group = recording.group.expect("the first rank has it");
            group.gather(patches)?;
            group.end().map(|()| Vec::new())
        })?;
        Ok(())
    }

    /// Makes every patch a member of the recording, if there is one. It must come before a pass, a save or a move.
    pub(super) fn join_recording(&mut self) -> Result<(), Error> {
        let is_loaded = self.loaded_at == Some(self.passes);
        let (Some(recording), driver) = (&mut self.recording, &mut self.driver) else {
            return Ok(());
        };
        if !recording.is_claimed {
            let start = |it: &mut Resident| Ok(fingerprint(&mut it.container));
            let start = match is_loaded {
                true => None,
                false => Some(driver.collect("the patches' starts", start)?.concat()),
            };
            let identity = driver.blueprint.cut.outline().to_string();
            driver.on_first_rank("a recording's folder", || {
                let (folder, tables) = (&recording.folder, (recording.tables)());
                let group = Group::claim(folder, &tables, &constants(0)?, &identity, is_loaded)?;
                start.map_or(Ok(()), |start| group.check_start(&start))?;
                recording.group = Some(group);
                Ok(Vec::new())
            })?;
            recording.is_claimed = true;
        }
        if driver.has_newcomers {
            let (folder, tables) = (&recording.folder, &recording.tables);
            driver.everywhere("the members of a recording", |resident| {
                let index = resident.patch.index;
                if !resident.is_recording {
                    let member = Member::new(folder, index);
                    member.record(&mut resident.container, &constants(index)?, tables())?;
                }
                resident.is_recording = true;
                Ok(())
            })?;
            driver.has_newcomers = false;
        }
        Ok(())
    }

    /// Follows a save. Gathering CSV copies all of it, so that is done only when the run's length has doubled.
    pub(super) fn gather_recording(&mut self) -> Result<(), Error> {
        let Some(recording) = &mut self.recording else {
            return Ok(());
        };
        let is_recent = (recording.gathered_at..2 * recording.gathered_at).contains(&self.passes);
        if is_recent && recording.folder.is_csv() {
            return Ok(());
        }
        recording.gathered_at = self.passes;
        let patches = 0..self.driver.placement.len();
        let gather = || {
            let group = recording.group.as_ref().expect("the first rank has it");
            group.gather(patches).map(|()| Vec::new())
        };
        self.driver.on_first_rank("the tables", gather).map(drop)
    }
}

impl Drop for Patches {
    fn drop(&mut self) {
        if !self.recording.as_ref().is_some_and(|it| it.is_claimed) {
            return;
        }
        // Several ranks cannot meet here, since the others may not be dropping theirs.
        let is_alone = self.driver.ranks.count() == 1 && !std::thread::panicking();
        match is_alone.then(|| self.stop()) {
            Some(Ok(())) => {}
            Some(Err(error)) => self.driver.warn(&format!("the recording failed: {error}")),
            None => self.driver.warn_once(
                "the recorded tables may lack their last rows; call `finish_recording` before the patches are dropped",
            ),
        }
    }
}
