//! Many containers that record into one set of tables, from any processes that share the file system.
//!
//! Each *member* has an ordinary recording in a folder of its own, among the group's notes, so members share no file that
//! changes. One process holds the [`Group`], and gathers the members' rows into the tables.

use super::claim::{Claim, Layout};
use super::columns::Constants;
use super::files::{Spec, disk, sink_for, table_path};
use super::folder::Folder;
use super::recording;
use super::tables::Tables;
use crate::base::error::Error;
use crate::container::Container;
use crate::parallel::{Dispatch, Pool};
use std::path::PathBuf;

/// The claim on a group's folder, which lasts until it is dropped.
pub(crate) struct Group {
    claim: Claim,
    specs: Vec<Spec>,
}

impl Group {
    /// Takes the folder, before any member records. `identity` tells this group from another, and only the columns of
    /// `constants` count.
    ///
    /// What the same group has left is kept if it `resumes`. If not, it is cleared where the folder may be overwritten,
    /// and refused if the group had [ended](Self::end). Each member then checks its own part, as any recording does.
    pub(crate) fn claim(
        folder: &Folder,
        tables: &Tables,
        constants: &Constants,
        identity: &str,
        resumes: bool,
    ) -> Result<Self, Error> {
        let specs = tables.specs(constants)?;
        let claim = Claim::take(folder, Layout::new(folder, &specs, Some(identity)), true)?;
        let mut group = Self { claim, specs };
        let end = end_note(&group.claim.folder);
        if !group.claim.is_known || (folder.overwrites && !resumes) {
            group.claim.clear()?;
            group.gather([])?;
        } else if !resumes && end.exists() {
            return Err(folder
                .refusal("it holds a run that has ended, which only its own checkpoints resume"));
        }
        disk::remove(&end).map(|()| group)
    }

    /// Its path does not depend on the working folder.
    pub(crate) fn folder(&self) -> &Folder {
        &self.claim.folder
    }

    /// Makes the tables of these members' rows, in this order. Each member must have just saved, or have finished
    /// recording. It can be done again and again, but copies all of a CSV table each time.
    pub(crate) fn gather(&self, members: impl IntoIterator<Item = usize>) -> Result<(), Error> {
        let (folder, members) = (self.folder(), Vec::from_iter(members));
        let pool = Pool {
            dispatch: Dispatch::Inline,
            ..Pool::default()
        };
        for spec in &self.specs {
            let mut sources = Vec::new();
            for &number in &members {
                let path = table_path(
                    &Member::new(folder, number).own.path,
                    &spec.name,
                    folder.format.is_csv(),
                );
                path.metadata().map_err(disk::failed_to("read", &path))?;
                sources.push((number, path));
            }
            sink_for(folder, spec).gather(&sources, &pool)?;
        }
        Ok(())
    }

    /// Notes that the run is over, so that a fresh start does not take it for a killed one.
    #[allow(dead_code, reason = "a sweep notes the end of each member instead")]
    pub(crate) fn end(self) -> Result<(), Error> {
        write_end_note(self.folder())
    }
}

/// One container's place in a group that some process has claimed.
pub(crate) struct Member {
    group: Folder,
    own: Folder,
}

impl Member {
    pub(crate) fn new(group: &Folder, number: usize) -> Self {
        let path = group.notes().join("members").join(number.to_string());
        Self {
            own: Folder {
                path,
                ..group.clone()
            },
            group: group.clone(),
        }
    }

    /// As [`Container::record`], with the one row of `constants` before each row. One container at a time may do so,
    /// and the next resumes by loading a checkpoint that the last one saved.
    pub(crate) fn record(
        &self,
        container: &mut Container,
        constants: &Constants,
        tables: Tables,
    ) -> Result<(), Error> {
        let ours = Layout::new(&self.group, &tables.specs(constants)?, None);
        if Layout::read(&self.group)?.is_none_or(|group| group.tables != ours.tables) {
            return Err(self
                .group
                .error("it was not set up for these tables; give every run the same ones"));
        }
        recording::begin(container, &self.own, constants, tables, true)
    }

    /// Forgets all that it has recorded.
    pub(crate) fn clear(&self) -> Result<(), Error> {
        disk::remove(&self.own.path)
    }

    /// Notes that its rows are complete.
    pub(crate) fn end(&self) -> Result<(), Error> {
        write_end_note(&self.own)
    }

    pub(crate) fn has_ended(&self) -> bool {
        end_note(&self.own).exists()
    }
}

fn end_note(folder: &Folder) -> PathBuf {
    folder.notes().join("ended")
}

fn write_end_note(folder: &Folder) -> Result<(), Error> {
    disk::replace(&end_note(folder), &folder.notes().join("draft"), |_| Ok(()))
}
