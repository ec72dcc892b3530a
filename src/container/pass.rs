//! Running passes.

use super::Container;
use crate::error::Error;
use crate::parallel::{Dispatch, WAKE_NANOS, nanos_since};
use std::time::Instant;

/// A pass shorter than this has no stage worth spreading, and stays on the calling thread.
const LIGHT_PASS_NANOS: u64 = 2 * WAKE_NANOS;

impl Container {
    /// Runs one pass.
    ///
    /// # Errors
    /// If a system returns an error or panics, its stage finishes, that stage's commands are applied,
    /// and later stages are skipped. Every failure is logged, and the first in system order is
    /// returned. The next pass is a normal one.
    pub fn update(&mut self) -> Result<(), Error> {
        if self.is_light() {
            self.pass()
        } else {
            self.in_pool(Self::pass)
        }
    }

    /// Runs `passes` passes, or up to the first that fails. See [`update`](Self::update).
    pub fn run(&mut self, passes: u64) -> Result<(), Error> {
        // A shared pool is entered once per pass: a worker that waits for one container may pick up
        // another's job, and must not be kept for the whole run.
        let mut left = passes;
        while left > 0 && (self.is_light() || !self.has_private_pool) {
            self.update()?;
            left -= 1;
        }
        if left == 0 {
            return Ok(());
        }
        self.in_pool(|container| (0..left).try_for_each(|_| container.pass()))
    }

    fn is_light(&self) -> bool {
        match self.world.pool.dispatch {
            Dispatch::Auto => self.pass_cost.nanos() < LIGHT_PASS_NANOS,
            Dispatch::Pooled => false,
            Dispatch::Inline => true,
        }
    }

    fn in_pool<R: Send>(&mut self, work: impl FnOnce(&mut Self) -> R + Send) -> R {
        self.world.pool.clone().enter(|| work(self))
    }

    fn pass(&mut self) -> Result<(), Error> {
        self.registry.replan(&self.world)?;
        self.passes += 1;
        let start = Instant::now();
        let first_tick = self.world.ticks.now;
        let stages = self.registry.stage_count();
        let is_timed = !self.is_light();
        // Each stage has two ticks: one for its systems, and one for their commands.
        let result = (0..stages).try_for_each(|stage| {
            self.world.ticks.now = first_tick + 2 * stage as u64 + 1;
            self.registry.run_stage(
                stage,
                &mut self.executor,
                &mut self.world,
                is_timed,
                &self.logger,
            )
        });
        self.world.ticks.now = first_tick + 2 * stages as u64 + 1;
        self.pass_cost.record(nanos_since(start));
        result
    }
}
