//! Many containers that record into one set of tables, from any processes that share the file system.
//!
//! Each *member* has an ordinary recording in a folder of its own, among the group's notes, so members share no file that
//! changes. One process holds the [`Group`], and gathers the members' rows into the tables.

use super::claim::{Claim, Layout};
use super::columns::Constants;
use super::files::{Spec, sink_for, table_path};
use super::folder::Folder;
use super::ledger::Ledger;
use super::recording;
use super::tables::Tables;
use super::writer::SharedWriter;
use crate::base::error::Error;
use crate::container::Container;
use crate::data::disk;
use crate::parallel::{Dispatch, Pool};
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
    /// What the same group has left is kept, and another's is refused unless the folder may be overwritten.
    pub(crate) fn claim(
        folder: &Folder,
        tables: &Tables,
        constants: &Constants,
        identity: &str,
    ) -> Result<Self, Error> {
        let specs = tables.specs(constants)?;
        let claim = Claim::take(folder, Layout::new(folder, &specs, Some(identity)), true)?;
        let mut group = Self { claim, specs };
        if !group.claim.is_known {
            group.clear()?;
        }
        Ok(group)
    }

    /// Forgets all that the members have recorded, and leaves empty tables.
    pub(crate) fn clear(&mut self) -> Result<(), Error> {
        self.claim.clear()?;
        self.gather([])
    }

    /// For members that are one run, unless each [can resume](Member::can_resume). `start` tells their state from another.
    /// It decides for all, since members that are alike in two runs would otherwise drop the other run's rows.
    pub(crate) fn start(&mut self, start: &[u8]) -> Result<(), Error> {
        if self.folder().overwrites {
            self.clear()?;
        }
        let (folder, hash) = (self.folder(), xxh3_128(start).to_le_bytes());
        let path = folder.notes().join("start");
        match disk::read_note(&path)? {
            Some(noted) if noted != hash => Err(folder.refusal(
                "it holds a run with another seed, model or start, which has no note of this state",
            )),
            _ if end_note(folder).exists() => Err(folder.refusal(
                "it holds a run that has ended or saved a checkpoint, which only its own checkpoints resume",
            )),
            Some(_) => Ok(()),
            None => disk::write_note(&path, &hash),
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

    /// Notes that the run has ended or saved a checkpoint, so that no fresh start takes its place.
    pub(crate) fn protect(&self) -> Result<(), Error> {
        disk::write_note(&end_note(self.folder()), &[])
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

    /// Whether its rows lead to the checkpoint that `container` has just loaded.
    pub(crate) fn can_resume(
        &self,
        container: &Container,
        constants: &Constants,
        tables: Tables,
    ) -> Result<bool, Error> {
        let specs = tables.specs(constants)?;
        let claim = Claim::take(&self.own, Layout::new(&self.own, &specs, None), false)?;
        let writers = (specs.into_iter().zip(tables.list))
            .map(|(spec, table)| SharedWriter::new(&claim.folder, spec, table.shape, constants))
            .collect();
        Ok(Ledger::new(claim, writers)
            .loaded_mark(container)?
            .is_some())
    }

    /// Forgets all that it has recorded.
    pub(crate) fn clear(&self) -> Result<(), Error> {
        disk::remove(&self.own.path)
    }

    /// Notes that its rows are complete.
    pub(crate) fn end(&self) -> Result<(), Error> {
        disk::write_note(&end_note(&self.own), &[])
    }

    pub(crate) fn has_ended(&self) -> bool {
        end_note(&self.own).exists()
    }
}

fn end_note(folder: &Folder) -> PathBuf {
    folder.notes().join("ended")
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
        let claim = || Group::claim(&folder, &tables(), &constants, "two");
        // A new container runs one pass, and is saved and dropped.
        let step = |number: usize, from: Option<&Vec<u8>>| {
            let (mut sim, mut bytes) = (Container::builder().build()?, Vec::new());
            Member::new(&folder, number).record(&mut sim, &constants.row(number), tables())?;
            from.map_or(Ok(()), |from| sim.load_from(&**from))?;
            sim.update()?;
            sim.save_to(&mut bytes).map(|()| bytes)
        };
        let text = || std::fs::read_to_string(out.path().join("series.csv")).unwrap();

        let mut group = claim()?;
        group.start(b"start")?;
        let saved = [step(0, None)?, step(1, None)?];
        step(1, Some(&step(1, Some(&saved[1]))?))?;
        group.gather(0..2)?;
        assert!(text().ends_with("1,2,10\n1,3,20\n"));
        group.protect()?;
        drop(group);

        let mut group = claim()?;
        assert!((group.start(b"start")).is_err_and(|it| it.to_string().contains("has ended")));
        (0..2).try_for_each(|number| step(number, Some(&saved[number])).map(drop))?;
        group.gather(0..2)?;
        assert_eq!(
            text(),
            "patch,pass,value\n0,0,0\n0,1,0\n0,2,10\n1,0,0\n1,1,0\n1,2,10\n"
        );
        Ok(())
    }
}
