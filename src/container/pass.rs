//! Running passes.

use super::protocol::Inside;
use super::{Container, Phase};
use crate::clock::Time;
use crate::error::{Error, Fault};
use crate::executor::Pass;
use crate::parallel::{Dispatch, WAKE_NANOS, nanos_since};
use crate::spans::trace_span;
use crate::unwind::catch;
use crate::world::BuiltIn;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// A pass shorter than this has no stage worth spreading, and stays on the calling thread.
const LIGHT_PASS_NANOS: u64 = 2 * WAKE_NANOS;

/// Passes.
impl Container {
    /// Runs one pass: deferred functions, the `init` of new systems, and then the stages. If a stop was
    /// requested, before or during it, the container then shuts down.
    ///
    /// # Errors
    /// If a system returns an error or panics, its stage finishes, that stage's commands are applied,
    /// and later stages are skipped. Every failure is logged, and the first in system order is
    /// returned. The next pass is a normal one. A container that [is stopped](Self::is_stopped) returns
    /// [`Error::Stopped`].
    pub fn update(&mut self) -> Result<(), Error> {
        self.pass_where_best(None)
    }

    /// Runs one pass that takes `step`, whatever the clock says. See [`update`](Self::update).
    pub fn update_by(&mut self, step: Duration) -> Result<(), Error> {
        self.pass_where_best(Some(step))
    }

    /// Runs `passes` passes, or until one fails or the container stops. See [`update`](Self::update).
    pub fn run(&mut self, passes: u64) -> Result<(), Error> {
        let mut left = passes;
        let mut run_while = |container: &mut Self, should_go_on: fn(&Self) -> bool| {
            while left > 0 && should_go_on(container) {
                container.update()?;
                left = if container.is_stopped() { 0 } else { left - 1 };
            }
            Ok::<u64, Error>(left)
        };
        // A shared pool is entered once per pass: a worker that waits for one container may pick up
        // another's job, and must not be kept for the whole run.
        if run_while(self, |container| {
            container.is_light() || !container.has_private_pool
        })? > 0
        {
            self.in_pool(|container| run_while(container, |_| true))?;
        }
        Ok(())
    }

    fn pass_where_best(&mut self, step: Option<Duration>) -> Result<(), Error> {
        if self.is_light() {
            self.pass(step)
        } else {
            self.in_pool(|container| container.pass(step))
        }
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

    fn pass(&mut self, step: Option<Duration>) -> Result<(), Error> {
        match self.phase {
            Phase::Idle => self.phase = Phase::InPass,
            Phase::InPass => return Err(Error::NestedPass {}),
            Phase::Stopped => return Err(self.hub.stopped()),
        }
        let _inside = Inside::enter();
        trace_span!("pass", container = self.name(), number = self.passes());
        let began = self.begin_observing();
        let start = Instant::now();
        // User code is caught closer to where it runs; this is for the destructor of an error.
        let result = catch(|| self.run_pass(step));
        self.pass_cost.record(nanos_since(start));
        self.end_observing(began);
        if self.phase == Phase::InPass {
            self.phase = Phase::Idle;
        }
        let result = result.unwrap_or_else(|panic| panic.resume());
        if self.hub.signal.is_stop_requested() {
            result.and(self.stop())
        } else {
            result
        }
    }

    fn run_pass(&mut self, step: Option<Duration>) -> Result<(), Error> {
        self.is_cut_short = self.hub.signal.is_stop_requested();
        let mut result = self.prepare();
        if result.is_ok() && !self.is_cut_short {
            self.advance_time(step);
            result = self.run_stages();
        }
        result = result.and(self.settle());
        if self.has_unread_mail {
            // Tells senders how much room the systems have made.
            self.collect_mail(false);
        }
        result
    }

    /// Everything that comes before the stages, unless the pass is cut short first.
    fn prepare(&mut self) -> Result<(), Error> {
        self.settle()?;
        if self.hub.post.has_deferred() && !self.is_cut_short {
            self.run_deferred().and(self.settle())?;
        }
        if self.needs_start_up && !self.is_cut_short {
            self.start_up()?;
        }
        if self.is_cut_short {
            return Ok(());
        }
        if std::mem::take(&mut self.world.is_before_first_pass) {
            self.release_topics().and(self.settle())?;
        }
        if self.hub.post.has_outside_mail() {
            self.collect_mail(true);
        }
        self.registry
            .replan(&self.world)
            .map_err(|error| error.logged(&self.hub.logger))
    }

    #[cold]
    fn run_deferred(&mut self) -> Result<(), Error> {
        let (hub, mut result) = (self.hub.clone(), Ok(()));
        hub.post.run_deferred(|function| {
            if let Err(fault) = Fault::catch(|| function(self)) {
                let error = fault.in_part("a deferred function").logged(&hub.logger);
                result = std::mem::replace(&mut result, Ok(())).and(Err(error));
            }
        });
        result
    }

    /// It fails only if a payload's destructor panics.
    #[cold]
    fn release_topics(&mut self) -> Result<(), Error> {
        let released = catch(|| self.world.release_topics());
        released.map_err(|panic| {
            Fault::from(panic)
                .in_part("a topic's payload")
                .logged(&self.hub.logger)
        })
    }

    pub(super) fn collect_mail(&mut self, from_outside: bool) {
        let inboxes = self.registry.runners().filter_map(|runner| runner.inbox());
        self.has_unread_mail = self.hub.post.collect(inboxes, from_outside);
    }

    /// Lets later stages send into the room that this one's systems have made.
    fn free_room_read_in(&mut self, stage: usize) {
        let runners = self.registry.runners_in(stage);
        let mut inboxes = runners.filter_map(|runner| runner.inbox()).peekable();
        if inboxes.peek().is_some() {
            self.hub.post.collect(inboxes, false);
        }
    }

    fn advance_time(&mut self, step: Option<Duration>) {
        let delta = step.unwrap_or(self.stopwatch.lap());
        let pass = self.passes();
        let time = Time {
            pass,
            elapsed: self.world.time.elapsed.saturating_add(delta),
            delta,
        };
        self.world.time = time;
        self.hub.passes.store(pass + 1, Relaxed);
        self.world.publish_built_in(BuiltIn::Timing, || time);
    }

    fn run_stages(&mut self) -> Result<(), Error> {
        let (first_tick, stages, is_timed) = (
            self.world.ticks.now,
            self.registry.stage_count(),
            !self.is_light(),
        );
        self.world.ticks.since = first_tick;
        let (mut stage, mut result) = (0, Ok(()));
        while stage < stages && result.is_ok() && !self.is_cut_short {
            let pass = Pass {
                first_tick,
                is_timed,
                logger: &self.hub.logger,
            };
            let first = stage;
            result = self
                .registry
                .run_from(first, &mut self.world, &pass)
                .map(|count| stage += count);
            if self.world.has_requests {
                result = result.and(self.serve_requests());
            } else if self.has_unread_mail {
                self.free_room_read_in(first);
            }
        }
        self.world.ticks.now = Pass {
            first_tick,
            is_timed,
            logger: &self.hub.logger,
        }
        .tick_of(stages);
        result
    }
}
