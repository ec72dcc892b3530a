//! A container as a patch, whose passes pause between two steps.
//!
//! None of this is public, since editing or saving a paused container would break its plan.

use super::Container;
use super::walk::Walk;
use crate::base::clock::Clock;
use crate::base::error::Error;
use crate::host::{FirstError, OpenPass};
use crate::parallel::nanos_since;
use crate::store::Tick;
use crate::world::World;
use std::time::Instant;

/// A pass that has begun. [`Container::end_paused_pass`] must follow.
pub(crate) struct PausedPass {
    failure: FirstError,
    /// `None` if the pass does not reach its stages.
    walk: Option<Walk>,
    /// The world's tick when the latest step ended, unless that step has been answered.
    paused_at: Option<Tick>,
    profiled_from: Option<Instant>,
    /// The time that its steps have taken.
    nanos: u64,
}

impl Container {
    /// Before any system is added. From now on `Control::stop` only asks, and the pass goes on.
    pub(crate) fn become_patch(&mut self, index: usize, seed: u64) {
        self.world.store.set_patch(index as u32);
        self.world.ambient.seed = seed;
        self.postponed_stop = Some(false);
    }

    /// The settings of the builder that a result depends on, but for the seed.
    pub(crate) fn settings(&self) -> String {
        let (clock, is_strict) = (&self.stopwatch.clock, self.schedule.strict_commands);
        format!("the clock {clock:?}, `strict_commands({is_strict})`")
    }

    pub(crate) fn asks_to_stop(&self) -> bool {
        self.postponed_stop == Some(true) || self.hub.signal.is_stop_requested()
    }

    /// Refuses what would make a result depend on where the patch is, and runs all that comes before the stages.
    pub(crate) fn begin_paused_pass(&mut self) -> Result<PausedPass, Error> {
        self.check_can_be_patch()?;
        let (pass, mut failure) = (OpenPass::begin(self)?, FirstError::default());
        let profiled_from = self.begin_profiled_pass();
        let has_stages = pass.prepare(self, &mut failure);
        let walk = (has_stages.then(|| self.begin_stages(None, &mut failure))).flatten();
        Ok(PausedPass {
            failure,
            walk,
            paused_at: None,
            profiled_from,
            nanos: 0,
        })
    }

    pub(crate) fn check_can_be_patch(&self) -> Result<(), Error> {
        let reason = match self.stopwatch.clock {
            Clock::Real | Clock::Manual(_) => {
                "needs a fixed-step clock, so that all have the same time; give it `Clock::Fixed`"
            }
            _ if self.autosave.is_some() => "cannot autosave by itself; call `Patches::autosave`",
            _ => return Ok(()),
        };
        Err(Error::InvalidArgument {
            argument: "a patch",
            reason: reason.into(),
        })
    }

    /// Takes steps until one leaves the world so that it `pauses`, and returns whether one did.
    pub(crate) fn go_on(&mut self, pass: &mut PausedPass, pauses: fn(&World) -> bool) -> bool {
        let (Some(walk), failure) = (&mut pass.walk, &mut pass.failure) else {
            return false;
        };
        let start = Instant::now();
        if let Some(tick) = pass.paused_at.take() {
            // A handler that heard of the exchange may have called `run_system_once`, which takes ticks.
            walk.first_tick += self.world.store.ticks.now.saturating_sub(tick);
            self.answer_step(walk, failure);
        }
        while self.has_step(walk, failure) {
            self.take_step(walk, failure);
            if !failure.exists() && pauses(&self.world) {
                pass.paused_at = Some(self.world.store.ticks.now);
                break;
            }
            self.answer_step(walk, failure);
        }
        pass.nanos += nanos_since(start);
        pass.paused_at.is_some()
    }

    /// Skips any steps that are left.
    pub(crate) fn end_paused_pass(&mut self, mut pass: PausedPass) -> Result<(), Error> {
        if let Some(walk) = &pass.walk {
            self.end_stages(walk, &mut pass.failure);
        }
        let ending = OpenPass::conclude(self, pass.failure);
        self.world.ambient.is_just_after_first_pass = self.passes() == 1;
        self.pass_cost.record(pass.nanos);
        self.end_profiled_pass(pass.profiled_from);
        ending.end(self)
    }
}
