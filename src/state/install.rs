//! The end of a load or a restore: the new state, which is whole and checked, takes the place of the old.

use super::frames::corrupt;
use super::kept::LoadedKept;
use super::records::{SystemRecord, mismatch};
use super::values::{Garbage, LoadedValues};
use crate::base::error::Error;
use crate::base::log::Level;
use crate::base::unwind::FirstPanic;
use crate::container::{Container, Moment, Source, Timeline};
use crate::schedule::Roster;
use crate::store::Population;
use crate::world::{Handles, SavedHandler};
use std::borrow::Cow;

/// Borrowed where a snapshot holds it, so that restoring allocates nothing for it.
pub(super) struct Incoming<'a> {
    pub(super) timeline: Timeline,
    pub(super) roster: &'a Roster,
    pub(super) population: Population,
    pub(super) handles: Cow<'a, Handles>,
    pub(super) values: LoadedValues,
    pub(super) systems: &'a [SystemRecord],
    /// By the system's position. Those that keep nothing are left out.
    pub(super) kept: Vec<(usize, LoadedKept)>,
    /// `None` for format 1, which holds neither these nor more of the roster than its handles.
    pub(super) handlers: Option<&'a [SavedHandler]>,
}

pub(super) fn check_timeline(container: &Container, timeline: &Timeline) -> Result<(), Error> {
    if !timeline.is_plausible() {
        return Err(corrupt("its pass or tick counter is out of range"));
    }
    let is_strict = timeline.strict_commands;
    if is_strict != container.timeline().strict_commands {
        return Err(mismatch(format!(
            "it was saved with `strict_commands({is_strict})`, which changes results; build the container with that too"
        )));
    }
    Ok(())
}

/// Runs a load or a restore. `replace` reads the new state and installs it, or fails before it changes any.
pub(super) fn replace_state(
    container: &mut Container,
    replace: impl FnOnce(&mut Container, &mut FirstPanic) -> Result<Source, Error>,
) -> Result<(), Error> {
    container.check_can_load()?;
    let (world, mut panics) = (container.world().id, FirstPanic::default());
    let known_types = container.world().store.components().infos().len();
    let result = replace(container, &mut panics);
    if result.is_err() && container.world().id == world {
        container.world_mut().store.disown_since(known_types);
    }
    let result = result.and_then(|source| {
        let announced = container.announce_load(source);
        announced.and(container.tell_recording(Moment::Loaded))
    });
    panics.resume();
    result
}

impl Incoming<'_> {
    /// Starts the systems that have not started, and checks that the state still fits.
    pub(super) fn prepare(&mut self, container: &mut Container) -> Result<(), Error> {
        container.start_everything()?;
        // An `init` could have changed any of these, and the new tables are for this world's component ids.
        container.check_can_load()?;
        let (schedule, world) = container.schedule_and_world();
        schedule.check_roster(self.roster)?;
        self.values.admit(world, &self.population)?;
        let (mut kept, nothing) = (self.kept.iter().peekable(), LoadedKept::default());
        for (position, record) in self.systems.iter().enumerate() {
            let kept = kept
                .next_if(|(owner, _)| *owner == position)
                .map_or(&nothing, |(_, kept)| kept);
            kept.check_fits(schedule.listed_runner(position), record)?;
        }
        Ok(())
    }

    /// It cannot fail, though the load hooks that follow can. Returns the old entities, with their values.
    pub(super) fn install(
        mut self,
        container: &mut Container,
        panics: &mut FirstPanic,
    ) -> Population {
        container.collect_all_mail();
        let (schedule, world) = container.schedule_and_world();
        if world.store.swap_population(&mut self.population) {
            // The steps have checked the old tables, not these.
            schedule.forget_plan();
        }
        match self.handles {
            Cow::Owned(handles) => world.names.handles = handles,
            Cow::Borrowed(handles) => world.names.handles.copy_from(handles),
        }
        world.listeners.note_new_population(&world.store);
        let mut garbage = Garbage::new();
        self.values.swap_in(world, &mut garbage);
        world.rebuild_links();
        for (position, record) in self.systems.iter().enumerate() {
            schedule
                .listed_runner(position)
                .restore_progress(record.progress.clone());
        }
        let mut warnings = Vec::new();
        if let Some(handlers) = self.handlers {
            schedule.restore_roster(self.roster);
            warnings = world.listeners.restore_handlers(handlers);
        }
        container.restore_timeline(self.timeline);

        // What follows runs user code, so the rest of the container is whole by now.
        let startup_systems = container.startup_systems.take();
        panics.catch(|| drop(startup_systems));
        let (schedule, world) = container.schedule_and_world();
        for (position, kept) in self.kept {
            panics.catch(|| kept.swap_in(schedule.listed_runner(position), world, &mut garbage));
        }
        garbage
            .into_iter()
            .for_each(|old| panics.catch(|| drop(old)));
        panics
            .catch(|| warnings.extend(world.settle_loaded_links().err().map(|it| it.to_string())));
        for warning in warnings {
            world.ambient.logger.write(Level::Warning, None, &warning);
        }
        self.population
    }
}
