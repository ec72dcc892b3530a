//! Running passes.

use super::Container;
use crate::base::error::{Error, Fault};
use crate::base::unwind::catch;
use crate::host::{self, OpenPass};
use crate::parallel::Leaning;
use crate::parallel::spans::trace_span;
use crate::world::World;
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
            let Some(mut walk) = container.begin_stages(step, failure) else {
                return;
            };
            while container.has_step(&walk, failure) {
                container.take_step(&mut walk, failure);
                container.answer_step(&mut walk, failure);
            }
            container.end_stages(&walk, failure);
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
    pub(super) fn catch_destructor(
        &mut self,
        part: &str,
        work: fn(&mut World),
    ) -> Result<(), Error> {
        catch(|| work(&mut self.world))
            .map_err(|panic| Fault::from(panic).in_part(part).logged(&self.hub.logger))
    }

    pub(super) fn collect_mail(&mut self, from_outside: bool) {
        host::collect_mail(self, from_outside);
    }
}
