//! One stage: decide who is due and where to run, run, then apply the commands.

use super::guard::check_columns;
use super::jobs::Jobs;
use crate::error::Error;
use crate::log::Logger;
use crate::parallel::{Cost, Dispatch, WAKE_NANOS, nanos_since};
use crate::sync::AtomicRefCell;
use crate::system::Runner;
use crate::world::World;
use std::time::Instant;

/// What handing a system to the pool costs. A system that takes less gains nothing from it.
const HANDOVER_NANOS: u64 = 300;

/// A system that workers can share. A job borrows it, so one that ran twice would panic.
pub(crate) type SystemCell = AtomicRefCell<Runner>;

/// What the executor remembers about one stage of a plan.
#[derive(Default)]
pub(crate) struct StageState {
    tables_checked: usize,
    /// When run on the calling thread.
    cost: Cost,
}

impl StageState {
    /// Gives each recorder its share of the ids.
    pub(crate) fn new(systems: &mut [SystemCell]) -> Self {
        let count = recorders(systems).count();
        for (rank, system) in recorders(systems).enumerate() {
            let commands = system.commands();
            (commands.rank, commands.recorders) = (rank, count);
        }
        Self::default()
    }
}

/// Runs stages.
#[derive(Default)]
pub(crate) struct Executor {
    jobs: Jobs,
    ids_taken: Vec<usize>,
}

impl Executor {
    /// Runs one stage at the world's current tick, and applies its commands at the next. Every failure
    /// is logged, and the first in system order is returned. `is_timed` is false in a pass so light
    /// that reading the clock for each stage would show.
    ///
    /// # Safety
    /// The systems were built for `world`, and are one stage of a verified plan.
    #[inline]
    pub(crate) unsafe fn run_stage(
        &mut self,
        systems: &mut [SystemCell],
        state: &mut StageState,
        world: &mut World,
        is_timed: bool,
        logger: &Logger,
    ) -> Result<(), Error> {
        if state.tables_checked != world.tables.ids().len() {
            check_columns(systems, world, state.tables_checked);
            state.tables_checked = world.tables.ids().len();
        }
        let mut load = Load::default();
        for index in 0..systems.len() {
            let system = systems[index].get_mut();
            // SAFETY: the caller's promise.
            if let Err(missing) = unsafe { system.check_due(world) } {
                let missing = missing.logged(logger);
                return report_faults(&mut systems[..index], logger).and(Err(missing));
            }
            load.add(system);
        }

        if load.has_timers {
            // SAFETY: the caller's promise.
            due(systems).for_each(|system| unsafe { system.fire_timers(world) });
        }

        let (world_id, tick) = (world.id, world.ticks.now);
        if load.can_spread && world.pool.should_spread(load.total, load.longest) {
            // SAFETY: the caller's promise; an exclusive system is alone, and so cannot spread.
            unsafe { self.jobs.run(systems, world) };
        } else {
            let is_timed = is_timed && load.can_spread && world.pool.dispatch == Dispatch::Auto;
            // SAFETY: the caller's promise.
            unsafe { run_inline(systems, world, is_timed.then_some((&load, &state.cost))) };
        }

        world.ticks.now = tick + 1;
        if load.has_recorder {
            self.ids_taken.clear();
            self.ids_taken.extend(
                recorders(systems).map(|system| std::mem::take(&mut system.commands().ids_taken)),
            );
            world.slots.reserve_taken(&self.ids_taken);
        }
        let mut has_failed = false;
        for system in systems.iter_mut().map(SystemCell::get_mut) {
            if system.is_due {
                system.finish(world, world_id, tick);
            }
            has_failed |= !system.report.faults.is_empty();
        }
        if has_failed {
            report_faults(systems, logger)
        } else {
            Ok(())
        }
    }
}

/// The work that a stage expects in this pass.
#[derive(Default)]
struct Load {
    due: u64,
    /// Nanoseconds that other threads could take over.
    total: u64,
    /// Of the longest system that cannot be split.
    longest: u64,
    can_spread: bool,
    has_recorder: bool,
    has_timers: bool,
}

impl Load {
    #[inline]
    fn add(&mut self, system: &mut Runner) {
        if !system.is_due {
            return;
        }
        let nanos = system.cost.nanos().saturating_sub(HANDOVER_NANOS);
        self.due += 1;
        self.total += nanos;
        if !system.is_row_system() {
            self.longest = self.longest.max(nanos);
        }
        self.can_spread |= self.due > 1 || system.is_row_system();
        self.has_timers |= system.has_timers();
        self.has_recorder |= system.access().is_recorder;
    }
}

/// Runs the due systems on this thread, and keeps their costs current if given the stage's.
///
/// # Safety
/// The systems were built for `world`. One that can replace the world is alone.
#[inline]
unsafe fn run_inline(
    systems: &mut [SystemCell],
    world: &mut World,
    timing: Option<(&Load, &Cost)>,
) {
    // A clock reading per system is affordable only if systems are long.
    let is_each_timed =
        timing.is_some_and(|(load, _)| load.total > WAKE_NANOS.max(load.due * 2_000));
    let stage_start = timing
        .filter(|_| !is_each_timed)
        .map(|timing| (timing, Instant::now()));
    for system in due(systems) {
        let start = is_each_timed.then(Instant::now);
        // SAFETY: the caller's promise.
        if let Err(fault) = unsafe { system.run_alone(world) } {
            system.report.faults.push(fault);
        }
        if let Some(start) = start {
            system.cost.record(nanos_since(start));
        }
    }
    if let Some(((load, usual), start)) = stage_start {
        let nanos = nanos_since(start);
        if nanos > WAKE_NANOS.max(2 * load.total) && usual.is_surprised_by(nanos) {
            // Some system turned heavy. Suspect them all, and the pool's next run will tell which.
            let share = nanos / load.due + HANDOVER_NANOS;
            due(systems).for_each(|system| system.cost.record(share));
        }
        usual.record(nanos);
    }
}

fn due(systems: &mut [SystemCell]) -> impl Iterator<Item = &mut Runner> {
    systems
        .iter_mut()
        .map(SystemCell::get_mut)
        .filter(|system| system.is_due)
}

fn recorders(systems: &mut [SystemCell]) -> impl Iterator<Item = &mut Runner> {
    systems
        .iter_mut()
        .map(SystemCell::get_mut)
        .filter(|system| system.access().is_recorder)
}

#[cold]
fn report_faults(systems: &mut [SystemCell], logger: &Logger) -> Result<(), Error> {
    let mut first = None;
    for system in systems.iter_mut().map(SystemCell::get_mut) {
        for fault in system.report.faults.drain(..) {
            first.get_or_insert(fault.in_system(&system.handle).logged(logger));
        }
    }
    first.map_or(Ok(()), Err)
}
