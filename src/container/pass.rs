//! Running passes.

use super::Container;
use super::recording_hook::Moment;
use crate::base::clock::{Step, Time};
use crate::base::error::{Error, Fault};
use crate::base::unwind::catch;
use crate::host::{self, FirstError, OpenPass};
use crate::parallel::Leaning;
use crate::parallel::spans::trace_span;
use crate::schedule::Pass;
use crate::world::{BuiltIn, World};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// Passes.
impl Container {
    /// Runs one pass: deferred functions, the `init` of new systems, and then the stages. If a stop was
    /// requested, before or during it, the container then shuts down.
    ///
    /// # Errors
    /// If a system returns an error or panics, its stage finishes, that stage's commands are applied,
    /// and later stages are skipped. Every failure is logged, and the first in system order is
    /// returned. The next pass is a normal one. A container that [is stopped](Self::is_stopped) returns
    /// [`Error::Stopped`], and one whose default pool cannot be started returns [`Error::ThreadStart`].
    pub fn update(&mut self) -> Result<(), Error> {
        self.pass_where_best(None, &mut None)
    }

    /// Runs one pass that takes `step`, whatever the clock says. See [`update`](Self::update).
    pub fn update_by(&mut self, step: Duration) -> Result<(), Error> {
        self.pass_where_best(Some(step), &mut None)
    }

    /// Runs `passes` passes, or until one fails or the container stops. See [`update`](Self::update).
    pub fn run(&mut self, passes: u64) -> Result<(), Error> {
        let mut left = passes;
        let mut run_while = |container: &mut Self, should_go_on: fn(&Self) -> bool| {
            let mut now = None;
            while left > 0 && should_go_on(container) {
                container.pass_where_best(None, &mut now)?;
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

    /// `now` saves reading the clock when one light pass follows another at once.
    #[inline]
    fn pass_where_best(
        &mut self,
        step: Option<Duration>,
        now: &mut Option<Instant>,
    ) -> Result<(), Error> {
        if self.is_light() {
            self.pass(step, now)
        } else {
            *now = None;
            self.in_pool(|container| container.pass(step, &mut None))
        }
    }

    pub(super) fn is_light(&self) -> bool {
        (self.world.ambient.pool.policy()).is_light_pass(self.pass_cost.nanos())
    }

    pub(super) fn in_pool<R: Send>(
        &mut self,
        passes: impl FnOnce(&mut Self) -> Result<R, Error> + Send,
    ) -> Result<R, Error> {
        let pool = self.world.ambient.pool.clone();
        match pool.start() {
            Ok(()) => pool.enter(|| passes(self)),
            // No stage will run, and the shutdown needs no pool.
            Err(_) if self.hub.signal.is_stop_requested() => passes(self),
            Err(error) => Err(error.logged(&self.hub.logger)),
        }
    }

    fn pass(&mut self, step: Option<Duration>, now: &mut Option<Instant>) -> Result<(), Error> {
        let pass = OpenPass::begin(self)?;
        trace_span!("pass", container = self.name(), number = self.passes());
        let began = self.begin_profiled_pass();
        let start = now.unwrap_or_else(Instant::now);
        let pool = &self.world.ambient.pool;
        let is_on_trial =
            (pool.policy()).is_in_doubt(self.pass_cost.nanos(), || pool.current_worker().is_some());
        if is_on_trial {
            self.world.ambient.pool.leaning = self.trial.leaning();
        }
        let mut autosaved = None;
        let ending = pass.run(self, |container, failure| {
            if container.autosave.is_some() {
                autosaved = Some(container.autosave_if_possible().map_err(Box::new));
            }
            if let Err(error) = container.tell_recording(Moment::BeforeStages) {
                return failure.note(Err(error));
            }
            if !container.world.catalogue.queues_with_calendars.is_empty() {
                let part = "a scheduled event's destructor";
                failure.note(container.catch_destructor(part, World::deliver_scheduled_events));
            }
            container.advance_time(step);
            container.run_stages(failure);
            if failure.exists() || container.host.is_cut_short() {
                failure.note(container.tell_recording(Moment::StagesSkipped));
            }
            if !container
                .world
                .catalogue
                .queues_with_fresh_readers
                .is_empty()
            {
                let part = "a missed event's destructor";
                failure.note(container.catch_destructor(part, World::discard_missed_events));
            }
        });
        self.world.ambient.is_just_after_first_pass = self.passes() == 1;
        let end = Instant::now();
        // A profiler takes time between passes.
        *now = began.is_none().then_some(end);
        let nanos = (end - start).as_nanos() as u64;
        self.pass_cost.record(nanos);
        if is_on_trial {
            self.world.ambient.pool.leaning = Leaning::Neither;
            self.trial.record(nanos);
        }
        self.end_profiled_pass(began);
        let Some(mut autosaved) = autosaved else {
            return ending.end(self);
        };
        if !ending.has_failed() && !self.host.is_cut_short() {
            autosaved = autosaved.and(self.autosave_after_pass().map_err(Box::new));
            *now = None;
        }
        ending.end(self).and(autosaved.map_err(|error| *error))
    }

    /// It fails only if a payload's destructor panics.
    #[cold]
    pub(super) fn release_topics(&mut self) -> Result<(), Error> {
        self.catch_destructor("a topic's payload", World::release_topics)
    }

    /// Does `work`, which can panic only in a user's destructor, and reports that as a failure of `part`.
    #[inline(never)]
    fn catch_destructor(&mut self, part: &str, work: fn(&mut World)) -> Result<(), Error> {
        catch(|| work(&mut self.world))
            .map_err(|panic| Fault::from(panic).in_part(part).logged(&self.hub.logger))
    }

    pub(super) fn collect_mail(&mut self, from_outside: bool) {
        host::collect_mail(self, from_outside);
    }

    /// Lets later stages send into the room that this step's systems have made.
    fn free_room_read_in(&mut self, step: usize) {
        self.host
            .collect_local_mail(self.schedule.inboxes(Some(step)));
    }

    fn advance_time(&mut self, step: Option<Duration>) {
        let lap = self.stopwatch.lap();
        let (delta, step) = step.map_or(lap, |step| (step, Step::of_pass(step, 1)));
        let pass = self.passes();
        let time = Time {
            pass,
            elapsed: self.world.ambient.time.elapsed.saturating_add(delta),
            delta,
        };
        (self.world.ambient.time, self.world.ambient.step) = (time, step);
        self.world.ambient.is_just_after_first_pass = false;
        self.hub.facts.passes.store(pass + 1, Relaxed);
        self.world.publish_built_in(BuiltIn::Timing, || time);
    }

    fn run_stages(&mut self, failure: &mut FirstError) {
        self.world.store.review_occupancy();
        let mut first_tick = self.world.store.ticks.now;
        let times_stages = (self.world.ambient.pool.policy()).times_stages(self.pass_cost.nanos());
        self.world.store.ticks.since = first_tick;
        let (mut step, steps) = (0, self.schedule.step_count());
        while step < steps && !failure.exists() && !self.host.is_cut_short() {
            let mut pass = Pass {
                first_tick,
                times_stages,
                logger: &self.hub.logger,
            };
            let current = step;
            match self.schedule.run_step(current, &mut self.world, &mut pass) {
                Ok(next) => step = next,
                Err(error) => failure.note(Err(error)),
            }
            first_tick = pass.first_tick;
            if self.host.has_unread_mail() {
                self.free_room_read_in(current);
            }
            if self.world.ambient.has_requests {
                let tick = self.world.store.ticks.now;
                failure.note(self.serve_requests());
                // A handler may have called `run_system_once`, which takes ticks.
                first_tick += self.world.store.ticks.now.saturating_sub(tick);
            }
        }
        self.schedule.end_pass(&mut self.world, first_tick);
        self.world.ambient.rest_at(self.world.ambient.time);
    }
}
