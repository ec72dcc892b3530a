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
use std::io::Write;
use std::path::PathBuf;
use xxhash_rust::xxh3::xxh3_128;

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

    /// For members that are one run, and do not resume. It refuses a folder whose run had another `start`, since the
    /// members that do not differ would otherwise clear their rows.
    pub(crate) fn check_start(&self, start: &str) -> Result<(), Error> {
        let (notes, hash) = (
            self.folder().notes(),
            xxh3_128(start.as_bytes()).to_le_bytes(),
        );
        let path = notes.join("start");
        match disk::if_present(std::fs::read(&path), &path)? {
            None => disk::replace(&path, &notes.join("draft"), |file| file.write_all(&hash)),
            Some(noted) if noted == hash => Ok(()),
            Some(_) => {
                Err((self.folder()).refusal("it holds a run with another seed, model or start"))
            }
        }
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
        let path = group.members().join(number.to_string());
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::clock::Time;
    use crate::data::record::Format;

    fn tables() -> Tables {
        Tables::new().series("series", |time: Time| time.pass() * 10)
    }

    #[test]
    fn members_move_between_containers_and_resume_from_an_earlier_save() -> Result<(), Error> {
        let out = tempfile::tempdir().unwrap();
        let folder = Folder::new(&out, Format::Csv);
        let constants = Constants::none().with(Some("patch"), [0_u32, 1].iter())?;
        let claim = |resumes: bool| Group::claim(&folder, &tables(), &constants, "two", resumes);
        // A new container runs one pass, and is saved and dropped.
        let step = |number: usize, from: Option<&Vec<u8>>| {
            let (mut sim, mut bytes) = (Container::builder().build()?, Vec::new());
            Member::new(&folder, number).record(&mut sim, &constants.row(number), tables())?;
            from.map_or(Ok(()), |from| sim.load_from(&**from))?;
            sim.update()?;
            sim.save_to(&mut bytes).map(|()| bytes)
        };
        let text = || std::fs::read_to_string(out.path().join("series.csv")).unwrap();

        let group = claim(false)?;
        let saved = [step(0, None)?, step(1, None)?];
        step(1, Some(&step(1, Some(&saved[1]))?))?;
        group.gather(0..2)?;
        assert!(text().ends_with("1,2,10\n1,3,20\n"));
        group.end()?;

        assert!(claim(false).is_err_and(|it| it.to_string().contains("has ended")));
        let group = claim(true)?;
        (0..2).try_for_each(|number| step(number, Some(&saved[number])).map(drop))?;
        group.gather(0..2)?;
        assert_eq!(
            text(),
            "patch,pass,value\n0,0,0\n0,1,0\n0,2,10\n1,0,0\n1,1,0\n1,2,10\n"
        );
        Ok(())
    }
}
