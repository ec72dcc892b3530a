//! Keeping the tables at the point that the container's state is at, through saves, loads and kills.
//!
//! A checkpoint holds nothing about a recording, so the folder knows the checkpoints instead, by their checksums.

use super::claim::Claim;
use super::journal::{Entry, History, Journal, Mark, Point};
use super::undone::Undone;
use super::writer::SharedWriter;
use crate::base::error::Error;
use crate::container::{Container, Source};
use crate::parallel::Pool;
use std::sync::{Arc, Weak};
use xxhash_rust::xxh3::xxh3_128;

/// Tells the state that a run starts from, and its systems, from those of another.
pub(crate) fn fingerprint(container: &mut Container) -> String {
    let passes = container.passes();
    let (schedule, world) = container.schedule_and_world();
    let roster = schedule.roster();
    let systems = Vec::from_iter(roster.systems.iter().map(|system| &*system.handle));
    // A whole digest would cost a run more than all the rows of a series.
    let digest = world.rough_digest().to_string();
    let facts = serde_json::json!([passes, world.ambient.seed, systems, world.len(), digest]);
    format!("{:032x}", xxh3_128(facts.to_string().as_bytes()))
}

/// Tells one origin of many runs from another. A fingerprint looks at only a part of the state, and a snapshot whose
/// values are merely `Clone` has no digest, so it takes both.
pub(crate) fn identify(origin: &mut Container) -> String {
    let digest = origin.digest().map(|digest| digest.to_string());
    fingerprint(origin) + &digest.unwrap_or_default()
}

/// A point, and the journal's length then.
type Place = (Point, u64);

pub(super) struct Ledger {
    pub(super) claim: Claim,
    pub(super) writers: Vec<SharedWriter>,
    journal: Journal,
    /// Whether the folder has been found to be this run's, or been made so.
    pub(super) is_attached: bool,
    pub(super) has_started: bool,
    /// The last that the journal knows of.
    seed: u64,
    /// The snapshots whose rows the tables have, by their tokens.
    bookmarks: Vec<(Weak<()>, Place)>,
    /// The last mark that was made or loaded, which saves reading the journal.
    latest: Option<(Mark, u64)>,
    /// The mark that a new process would ask for.
    protected: Option<(Mark, u64)>,
    has_file: bool,
    undone: Option<Undone>,
}

impl Ledger {
    pub(super) fn new(claim: Claim, writers: Vec<SharedWriter>) -> Self {
        Self {
            journal: Journal::of(&claim.folder),
            claim,
            writers,
            is_attached: false,
            has_started: false,
            seed: 0,
            bookmarks: Vec::new(),
            latest: None,
            protected: None,
            has_file: false,
            undone: None,
        }
    }

    /// Takes the tables back to where the container's state came from, or starts them.
    pub(super) fn catch_up(&mut self, container: &mut Container) -> Result<(), Error> {
        if let Some(Source::Snapshot(Some(token))) = container.source() {
            let is_its = |(it, _): &&(Weak<()>, Place)| it.as_ptr() == Arc::as_ptr(token);
            if let Some((_, place)) = self.bookmarks.iter().rev().find(is_its) {
                return self.go_back(place.clone(), container);
            }
        }
        if let Some((mark, len)) = self.loaded_mark(container)? {
            self.go_back((mark.point.clone(), len), container)?;
            self.remember(mark);
            return Ok(());
        }
        let fingerprint = fingerprint(container);
        if self.claim.is_known && !self.may_replace() {
            self.check_may_start(&fingerprint, container.source().is_some())?;
        }
        let ambient = &container.world().ambient;
        self.start(fingerprint, ambient.seed, &ambient.pool)
    }

    fn may_replace(&self) -> bool {
        self.claim.folder.overwrites && !self.is_attached
    }

    /// The mark of the checkpoint that the container has just loaded, if the tables can go on from it.
    pub(super) fn loaded_mark(
        &mut self,
        container: &Container,
    ) -> Result<Option<(Mark, u64)>, Error> {
        match container.source() {
            Some(&Source::Checkpoint(checksum)) if self.claim.is_known => {
                match self.find(checksum, container.world().ambient.seed) {
                    Err(Error::Recording { .. }) if self.may_replace() => Ok(None),
                    found => found,
                }
            }
            _ => Ok(None),
        }
    }

    /// The checkpoint's mark, if the folder has it. It is an error if the tables do not fit it.
    fn find(&mut self, checksum: u64, seed: u64) -> Result<Option<(Mark, u64)>, Error> {
        let folder = &self.claim.folder;
        let mut history = match self
            .latest
            .clone()
            .filter(|(it, _)| it.checksum == checksum)
        {
            None => self.journal.read(folder, Some(checksum))?,
            mark => History {
                mark,
                ..History::default()
            },
        };
        if history.mark.is_none()
            && Undone::put_back(folder, checksum, &self.writers, &mut self.journal)?
        {
            self.bookmarks.clear();
            (self.protected, self.undone) = (None, None);
            history = self.journal.read(folder, Some(checksum))?;
        }
        let Some((mark, len)) = history.mark else {
            return Ok(None);
        };
        let (point, count) = (&mark.point, self.writers.len());
        if [
            point.positions.len(),
            point.last_runs.len(),
            mark.seals.len(),
        ] != [count; 3]
        {
            return Err(folder.refusal("its note of the checkpoint is damaged"));
        }
        let mut has_later_rows = false;
        for (table, writer) in self.writers.iter().enumerate() {
            let mut writer = writer.lock();
            let survey = writer.sink().survey(point.positions[table])?;
            let Some(survey) = survey.filter(|survey| survey.seal == mark.seals[table]) else {
                let name = &writer.spec.name;
                return Err(folder.refusal(&format!(
                    "table `{name}` was changed or removed after the checkpoint was saved"
                )));
            };
            has_later_rows |= survey.has_later_rows;
        }
        if has_later_rows
            && !self.is_attached
            && seed != point.seed
            && Some(seed) != history.next_seed
        {
            return Err(folder
                .refusal("it holds a run that went on from this checkpoint with another seed"));
        }
        Ok(Some((mark, len)))
    }

    fn check_may_start(&self, fingerprint: &str, is_loaded: bool) -> Result<(), Error> {
        let folder = &self.claim.folder;
        let history = self.journal.read(folder, None)?;
        let is_same = history.fingerprint.is_none_or(|it| it == fingerprint);
        let cause = match (is_same, self.is_attached) {
            (true, true) => return Ok(()),
            (false, true) => {
                return Err(folder.error(
                    "its tables do not lead to the state that was loaded, which is from another run or was undone by an \
                     earlier load; call `finish_recording` before the load, and record into a new folder",
                ));
            }
            (false, false) if is_loaded => {
                "it holds a run that has no note of the loaded state (each branch needs a folder of its own, unless a `Sweep` records them)"
            }
            (false, false) => "it holds a run with another seed, model or start",
            _ if history.has_ended => {
                "it holds a run that has ended, which only its own checkpoints resume"
            }
            // The kill may have come between the last note and the renaming of its file.
            _ if history.saved_files > 1 => {
                "it holds a run that has saved checkpoints, and goes on only if one is loaded"
            }
            _ => return Ok(()),
        };
        Err(folder.refusal(cause))
    }

    fn start(&mut self, fingerprint: String, seed: u64, pool: &Pool) -> Result<(), Error> {
        self.bookmarks.clear();
        (self.latest, self.protected, self.undone) = (None, None, None);
        self.claim.clear()?;
        for writer in &self.writers {
            let mut writer = writer.lock();
            writer.forget_files();
            writer.rewind(0, pool)?;
        }
        self.journal.start(fingerprint)?;
        (self.is_attached, self.has_started, self.seed) = (true, false, seed);
        Ok(())
    }

    /// The journal is cut before the tables, so that it never counts rows that are gone.
    fn go_back(&mut self, (point, len): Place, container: &mut Container) -> Result<(), Error> {
        let folder = &self.claim.folder;
        if !self.is_attached {
            Undone::discard(folder)?;
        }
        if let Some((mark, end)) = self.protected.take_if(|(_, end)| len < *end) {
            self.undone = Some(Undone::new(folder, mark, end)?);
        }
        if let Some(undone) = &mut self.undone {
            undone.extend(folder, &self.writers, &point.positions, len)?;
        }
        self.latest.take_if(|(_, end)| len < *end);
        self.bookmarks.retain_mut(|(token, (other, end))| {
            *end = len.min(*end);
            let is_earlier = (other.positions.iter().zip(&point.positions)).all(|(a, b)| a <= b);
            token.strong_count() > 0 && is_earlier && other.passes <= point.passes
        });
        self.journal.cut(len)?;
        self.rewind(&point, &container.world().ambient.pool)?;
        let (schedule, _) = container.schedule_and_world();
        for (writer, &last_run) in self.writers.iter().zip(&point.last_runs) {
            if let Some(system) = schedule.find(&writer.lock().spec.handle()) {
                system.set_last_run(last_run);
            }
        }
        (self.is_attached, self.seed) = (true, point.seed);
        Ok(())
    }

    pub(super) fn rewind(&mut self, point: &Point, pool: &Pool) -> Result<(), Error> {
        self.has_started = point.has_started;
        (self.writers.iter().zip(&point.positions))
            .try_for_each(|(writer, &position)| writer.lock().rewind(position, pool))
    }

    pub(super) fn point(&self, container: &mut Container) -> Result<Point, Error> {
        let (schedule, _) = container.schedule_and_world();
        let last_runs = Vec::from_iter(self.writers.iter().map(|writer| {
            let system = schedule.find(&writer.lock().spec.handle());
            system.map(|it| it.last_run()).unwrap_or_default()
        }));
        let ambient = &container.world().ambient;
        let positions = self
            .writers
            .iter()
            .map(|it| it.lock().position(&ambient.pool));
        Ok(Point {
            passes: container.passes(),
            seed: ambient.seed,
            has_started: self.has_started,
            positions: positions.collect::<Result<_, _>>()?,
            last_runs,
        })
    }

    /// Every table is tried, whatever becomes of the others.
    pub(super) fn sync(&self, pool: &Pool) -> Result<(), Error> {
        let results = Vec::from_iter(self.writers.iter().map(|it| it.lock().sync(pool)));
        results.into_iter().collect()
    }

    /// Puts the rows on disk, and gives a mark that lacks only what a checkpoint knows.
    pub(super) fn seal(&self, container: &mut Container) -> Result<Mark, Error> {
        self.sync(&container.world().ambient.pool)?;
        let point = self.point(container)?;
        let mut seals = Vec::new();
        for (writer, &position) in self.writers.iter().zip(&point.positions) {
            let mut writer = writer.lock();
            let survey = writer.sink().survey(position)?.ok_or_else(|| {
                let reason = format!(
                    "another program has removed rows of table `{}`",
                    writer.spec.name
                );
                self.claim.folder.error(reason)
            })?;
            seals.push(survey.seal);
        }
        Ok(Mark {
            checksum: 0,
            is_file: false,
            point,
            seals,
        })
    }

    pub(super) fn note_checkpoint(&mut self, mark: Mark) -> Result<(), Error> {
        self.journal.add(&Entry::Checkpoint(mark.clone()))?;
        self.remember(mark);
        Ok(())
    }

    /// For a checkpoint of the last state, after the end. By then another recording may have the folder.
    pub(super) fn note_late_checkpoint(&mut self, mark: Mark) -> Result<(), Error> {
        let is_ours = self.claim.lock().is_ok() && self.journal.is_unchanged();
        let noted = if is_ours {
            self.note_checkpoint(mark)
        } else {
            Ok(())
        };
        self.claim.unlock();
        noted
    }

    /// The journal ends with this mark.
    fn remember(&mut self, mark: Mark) {
        let entry = (mark, self.journal.len());
        if entry.0.is_file || !self.has_file {
            (self.has_file, self.protected) = (entry.0.is_file, Some(entry.clone()));
        }
        self.latest = Some(entry);
    }

    pub(super) fn note_snapshot(
        &mut self,
        token: &Arc<()>,
        container: &mut Container,
    ) -> Result<(), Error> {
        if self.bookmarks.len() == self.bookmarks.capacity() {
            self.bookmarks.retain(|(token, _)| token.strong_count() > 0);
            self.bookmarks.reserve(self.bookmarks.len());
        }
        let place = (self.point(container)?, self.journal.len());
        self.bookmarks.push((Arc::downgrade(token), place));
        Ok(())
    }

    pub(super) fn note_seed(&mut self, passes: u64, seed: u64) -> Result<(), Error> {
        if seed != self.seed {
            self.journal.add(&Entry::Seed { passes, seed })?;
            self.seed = seed;
        }
        Ok(())
    }

    pub(super) fn note_end(&mut self) -> Result<(), Error> {
        self.journal.add(&Entry::End)
    }
}
