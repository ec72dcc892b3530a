//! A container's recording: what it does at each moment of the run.

use super::claim::{Claim, Layout};
use super::columns::Constants;
use super::folder::Folder;
use super::journal::Mark;
use super::ledger::Ledger;
use super::tables::{Content, Tables};
use super::writer::{SharedWriter, Turn};
use crate::base::error::Error;
use crate::container::{Container, Moment, RecordingHook};
use crate::system::IntoSystems;
use crate::world::BuiltIn;
use std::time::{Duration, Instant};

/// How far the files may lag behind a slow run, for those who watch it.
const LONGEST_LAG: Duration = Duration::from_secs(10);

/// Recording.
impl Container {
    /// From now on, writes `tables` into `folder`. It changes no result, digest or checkpoint. End with
    /// [`finish_recording`](Self::finish_recording).
    ///
    /// Every save puts the rows on disk, and after a load, before or after this call, the tables go on from that
    /// checkpoint. So across a kill each row is there exactly once. `docs/recording.md` has the rules.
    ///
    /// ```
    /// # use weft_ecs::prelude::*;
    /// use weft_ecs::data::{Folder, Format, Tables};
    /// # let folder = tempfile::tempdir()?;
    /// # let out = folder.path();
    /// # let mut sim = Container::builder().build()?;
    ///
    /// let tables = Tables::new().series("population", |all: Query<Entity>| all.len());
    /// sim.record(Folder::new(out, Format::Csv), tables)?;
    /// sim.run(1)?;
    /// sim.finish_recording()?;
    /// assert_eq!(std::fs::read_to_string(out.join("population.csv"))?, "pass,value\n0,0\n1,0\n");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] for a table that cannot be recorded, or if the container is recording already;
    /// [`Error::InvalidSystem`] for a system that writes; [`Error::Recording`] if the folder is in use or has other
    /// files; or [`Error::Io`]. If the folder holds another run of the same tables, the next pass fails before its stages.
    pub fn record(&mut self, folder: Folder, tables: Tables) -> Result<(), Error> {
        begin(self, &folder, &Constants::none(), tables, false)
    }

    /// Writes the last rows, removes the tables' systems, and frees the folder. [`stop`](Self::stop) ends a recording
    /// too, and so does dropping the container, which can only log a failure. With no recording it does nothing.
    ///
    /// # Errors
    /// If any row could not be written, now or earlier. The recording has ended all the same.
    pub fn finish_recording(&mut self) -> Result<(), Error> {
        // If no pass has run, the starting state is what the start-up systems leave.
        let is_live = self.recording.as_ref().is_some_and(|it| it.is_live());
        let started = if is_live && self.passes() == 0 {
            self.init()
        } else {
            Ok(())
        };
        started.and(self.tell_recording(Moment::Finish))
    }
}

/// A member of a group leaves the lock and the note of the end to the group.
pub(super) fn begin(
    container: &mut Container,
    folder: &Folder,
    constants: &Constants,
    tables: Tables,
    is_member: bool,
) -> Result<(), Error> {
    container.check_can_load()?;
    if container.recording.as_ref().is_some_and(|it| it.is_live()) {
        return Err(Error::InvalidArgument {
            argument: "a recording",
            reason:
                "is under way already; give it all the tables, or call `finish_recording` first"
                    .into(),
        });
    }
    let specs = tables.specs(constants)?;
    let claim = Claim::take(folder, Layout::new(folder, &specs, None), !is_member)?;
    let (mut writers, mut systems, mut carriers) = (Vec::new(), Vec::new(), Vec::new());
    for (table, spec) in tables.list.into_iter().zip(specs) {
        let carrier = Carrier {
            handle: spec.handle(),
            content: table.content,
            period: spec.period,
        };
        let writer = SharedWriter::new(&claim.folder, spec, table.shape, constants);
        let system = (table.system)(writer.clone())
            .named(&carrier.handle)
            .transient();
        writers.push(writer.clone());
        systems.push(system.run_if(move || writer.lock().turn != Turn::Rest));
        carriers.push(carrier);
    }
    container.add_systems(systems)?;
    refuse_thinned_backlogs(container, &carriers)?;
    let recording = Recording {
        ledger: Ledger::new(claim, writers),
        carriers,
        is_member,
        phase: Phase::Adrift,
        last_sync: Instant::now(),
    };
    if container.passes() > 0 || container.source().is_some() {
        recording.skip_the_past(container);
    }
    container.recording = Some(Box::new(recording));
    Ok(())
}

/// What waits for a table's next row is in no checkpoint, so a resume would lose it. A refusal removes the systems.
fn refuse_thinned_backlogs(container: &mut Container, carriers: &[Carrier]) -> Result<(), Error> {
    let (schedule, _) = container.schedule_and_world();
    let is_at_risk = |it: &&Carrier| {
        it.period > 1 && (schedule.find(&it.handle)).is_some_and(|system| system.has_backlog())
    };
    let Some(carrier) = carriers.iter().find(is_at_risk) else {
        return Ok(());
    };
    (carriers.iter()).try_for_each(|it| container.remove_system(&it.handle).map(drop))?;
    Err(Error::InvalidArgument {
        argument: "the tables",
        reason: format!(
            "have an `every` after `{}`, whose system reads events, removals or the like, which a resume between two \
             rows would lose; remove the `every`, or count in an ordinary system and record its resource",
            carrier.handle.trim_end_matches("#table")
        ),
    })
}

/// The system of one table.
struct Carrier {
    handle: String,
    content: Content,
    period: u64,
}

enum Phase {
    /// The tables have yet to catch up with the state. That waits until they are needed, since a load may follow.
    Adrift,
    InStep,
    /// Until the state changes, a checkpoint can still be noted with this mark.
    Ended(Option<Mark>),
    /// It has ended with this failure.
    Failed(String),
}

struct Recording {
    ledger: Ledger,
    carriers: Vec<Carrier>,
    is_member: bool,
    phase: Phase,
    last_sync: Instant,
}

impl RecordingHook for Recording {
    fn hear(&mut self, moment: Moment<'_>, container: &mut Container) -> Result<(), Error> {
        if !self.is_live() {
            return self.hear_after_end(moment);
        }
        match moment {
            Moment::BeforeStages => self.before_stages(container),
            Moment::StagesSkipped => self.run_waiting(container),
            Moment::Checkpoint { checksum, is_file } => {
                self.come_to_rest(container)?;
                let mark = self.ledger.seal(container)?;
                self.ledger.note_checkpoint(Mark {
                    checksum,
                    is_file,
                    ..mark
                })
            }
            Moment::Snapshot(token) => {
                self.come_to_rest(container)?;
                self.ledger.note_snapshot(token, container)
            }
            Moment::Loaded => {
                self.phase = Phase::Adrift;
                self.skip_the_past(container);
                Ok(())
            }
            // A program that gives up before its first pass leaves the folder as it was.
            Moment::Shutdown if !self.ledger.is_attached => self.end(Ok(None)),
            Moment::Shutdown => {
                let last = self.write_last_rows(container);
                self.end(last.map(Some))
            }
            Moment::Finish => {
                let last = self
                    .start(container)
                    .and_then(|()| self.write_last_rows(container));
                let ended = self.end(last.map(Some));
                let handles = self.carriers.iter().map(|it| &it.handle);
                handles.fold(ended, |result, it| {
                    result.and(container.remove_system(it).map(drop))
                })
            }
        }
    }

    fn is_live(&self) -> bool {
        matches!(self.phase, Phase::Adrift | Phase::InStep)
    }
}

impl Recording {
    fn tables(&self) -> impl Iterator<Item = (&Carrier, &SharedWriter)> {
        self.carriers.iter().zip(&self.ledger.writers)
    }

    /// Runs a table's system outside the stages.
    fn run(
        container: &mut Container,
        (carrier, writer): (&Carrier, &SharedWriter),
        turn: Turn,
    ) -> Result<(), Error> {
        writer.lock().turn = turn;
        let (schedule, world) = container.schedule_and_world();
        let ran = schedule.run_transient(&carrier.handle, world);
        writer.lock().turn = Turn::Rest;
        ran
    }

    /// The events and changes that a loaded state holds had their rows before it was saved.
    fn skip_the_past(&self, container: &mut Container) {
        for table in self.tables() {
            let (schedule, world) = container.schedule_and_world();
            match schedule.find(&table.0.handle) {
                // A failure loses no row here, and will come again in a pass.
                Some(system) if system.needs.has_output => {
                    drop(Self::run(container, table, Turn::Discard))
                }
                Some(system) => system.skip_changes(world),
                None => {}
            }
        }
    }

    fn catch_up(&mut self, container: &mut Container) -> Result<(), Error> {
        if let Phase::Adrift = self.phase {
            self.ledger.catch_up(container)?;
            self.phase = Phase::InStep;
        }
        Ok(())
    }

    /// Catches up, and gives the starting state its rows if it has none. Either every table gets them or none does.
    fn start(&mut self, container: &mut Container) -> Result<(), Error> {
        self.catch_up(container)?;
        if self.ledger.has_started {
            return Ok(());
        }
        let before = self.ledger.point(container)?;
        let written = (self
            .tables()
            .filter(|(it, _)| it.content != Content::Events))
        .try_for_each(|table| {
            let (schedule, world) = container.schedule_and_world();
            if let Some(system) = schedule.find(&table.0.handle) {
                system.start_afresh(world.ambient.time.elapsed);
            }
            Self::run(container, table, Turn::Write(before.passes))
        });
        if written.is_err() {
            return written.and(self.ledger.rewind(&before, &container.world().ambient.pool));
        }
        self.log_waiting_events(container)?;
        self.ledger.has_started = true;
        Ok(())
    }

    /// They get the pass that they would have had by waiting.
    fn log_waiting_events(&self, container: &mut Container) -> Result<(), Error> {
        let turn = Turn::Write(container.passes() + u64::from(self.ledger.has_started));
        (self
            .tables()
            .filter(|(it, _)| it.content == Content::Events))
        .try_for_each(|table| Self::run(container, table, turn))
    }

    /// Makes the tables hold all that a saved state will not give them again.
    fn come_to_rest(&mut self, container: &mut Container) -> Result<(), Error> {
        self.catch_up(container)?;
        self.log_waiting_events(container)
    }

    fn before_stages(&mut self, container: &mut Container) -> Result<(), Error> {
        self.catch_up(container)?;
        let is_first_pass = !self.ledger.has_started;
        self.start(container)?;
        let (passes, ambient) = (container.passes(), &container.world().ambient);
        self.ledger.note_seed(passes, ambient.seed)?;
        // Nobody watches a member's own files.
        if !self.is_member && self.last_sync.elapsed() >= LONGEST_LAG {
            self.ledger.sync(&ambient.pool)?;
            self.last_sync = Instant::now();
        }
        self.tables().try_for_each(|(carrier, writer)| {
            let (mut writer, pass) = (writer.lock(), passes + 1);
            let is_due = pass.is_multiple_of(carrier.period);
            writer.turn = if is_due {
                Turn::Write(pass)
            } else {
                Turn::Rest
            };
            writer.check()
        })?;
        if is_first_pass {
            self.skip_the_start(container);
        }
        Ok(())
    }

    /// What changed just before the starting state must not get a second row. It has the present tick, which is over
    /// when the stages begin. Only a handler of `timing` could still use that tick, and then no change may be skipped.
    fn skip_the_start(&self, container: &mut Container) {
        let (schedule, world) = container.schedule_and_world();
        if world.is_awaited(BuiltIn::Timing) {
            return;
        }
        for carrier in &self.carriers {
            if let Some(system) = schedule.find(&carrier.handle) {
                system.note_run(world.ambient.time, world.store.ticks.now);
            }
        }
    }

    /// Runs the tables whose turn has not been taken.
    fn run_waiting(&self, container: &mut Container) -> Result<(), Error> {
        let mut result = Ok(());
        for table in self.tables() {
            let turn = table.1.lock().turn;
            if turn != Turn::Rest {
                result = result.and(Self::run(container, table, turn));
            }
        }
        result
    }

    fn write_last_rows(&mut self, container: &mut Container) -> Result<Mark, Error> {
        self.catch_up(container)?;
        let logged = self.log_waiting_events(container);
        let mark = logged.and(self.ledger.seal(container))?;
        // A run that panics has not come to its end, and may be started again as a killed one may.
        if !self.is_member && !std::thread::panicking() {
            self.ledger.note_end()?;
        }
        Ok(mark)
    }

    fn end(&mut self, last: Result<Option<Mark>, Error>) -> Result<(), Error> {
        self.ledger.claim.unlock();
        self.ledger.writers.clear();
        self.phase = match &last {
            Ok(mark) => Phase::Ended(mark.clone()),
            Err(Error::Recording { reason, .. }) => Phase::Failed(reason.clone()),
            Err(error) => Phase::Failed(error.to_string()),
        };
        last.map(drop)
    }

    fn hear_after_end(&mut self, moment: Moment<'_>) -> Result<(), Error> {
        match (&mut self.phase, moment) {
            (Phase::Ended(Some(mark)), Moment::Checkpoint { checksum, is_file }) => {
                return (self.ledger).note_late_checkpoint(Mark {
                    checksum,
                    is_file,
                    ..mark.clone()
                });
            }
            (Phase::Ended(mark), Moment::BeforeStages | Moment::Loaded) => *mark = None,
            (Phase::Failed(reason), Moment::Finish) => {
                return Err(self.ledger.claim.folder.error(&*reason));
            }
            _ => {}
        }
        Ok(())
    }
}
