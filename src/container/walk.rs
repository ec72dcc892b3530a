//! The walk of one pass through the steps of its plan.

use super::Container;
use super::recording_hook::Moment;
use crate::base::clock::{Step, Time};
use crate::host::FirstError;
use crate::schedule::Pass;
use crate::store::Tick;
use crate::world::{BuiltIn, World};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// How far a pass has come.
pub(super) struct Walk {
    /// The step that was taken last.
    latest: usize,
    next: usize,
    steps: usize,
    pub(super) first_tick: Tick,
    times_stages: bool,
}

impl Container {
    /// `None` if the recording cannot go on, and so the stages must not run.
    #[inline(always)]
    pub(super) fn begin_stages(
        &mut self,
        step: Option<Duration>,
        failure: &mut FirstError,
    ) -> Option<Walk> {
        if let Err(error) = self.tell_recording(Moment::BeforeStages) {
            failure.note(Err(error));
            return None;
        }
        if !self.world.catalogue.queues_with_calendars.is_empty() {
            let part = "a scheduled event's destructor";
            failure.note(self.catch_destructor(part, World::deliver_scheduled_events));
        }
        self.advance_time(step);
        self.world.store.review_occupancy();
        let first_tick = self.world.store.ticks.now;
        self.world.store.ticks.since = first_tick;
        Some(Walk {
            latest: 0,
            next: 0,
            steps: self.schedule.step_count(),
            first_tick,
            times_stages: (self.world.ambient.pool.policy()).times_stages(self.pass_cost.nanos()),
        })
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

    #[inline(always)]
    pub(super) fn has_step(&self, walk: &Walk, failure: &FirstError) -> bool {
        walk.next < walk.steps && !failure.exists() && !self.host.is_cut_short()
    }

    #[inline(always)]
    pub(super) fn take_step(&mut self, walk: &mut Walk, failure: &mut FirstError) {
        let mut pass = Pass {
            first_tick: walk.first_tick,
            times_stages: walk.times_stages,
            logger: &self.hub.logger,
        };
        walk.latest = walk.next;
        match (self.schedule).run_step(walk.latest, &mut self.world, &mut pass) {
            Ok(next) => walk.next = next,
            Err(error) => failure.note(Err(error)),
        }
        walk.first_tick = pass.first_tick;
    }

    /// Does what the latest step has asked of the container.
    #[inline(always)]
    pub(super) fn answer_step(&mut self, walk: &mut Walk, failure: &mut FirstError) {
        if self.host.has_unread_mail() {
            // Later stages may send into the room that this step's systems have made.
            (self.host).collect_local_mail(self.schedule.inboxes(Some(walk.latest)));
        }
        if self.world.ambient.has_requests {
            let tick = self.world.store.ticks.now;
            failure.note(self.serve_requests());
            // A handler may have called `run_system_once`, which takes ticks.
            walk.first_tick += self.world.store.ticks.now.saturating_sub(tick);
        }
    }

    #[inline(always)]
    pub(super) fn end_stages(&mut self, walk: &Walk, failure: &mut FirstError) {
        self.schedule.end_pass(&mut self.world, walk.first_tick);
        self.world.ambient.rest_at(self.world.ambient.time);
        if failure.exists() || self.host.is_cut_short() {
            failure.note(self.tell_recording(Moment::StagesSkipped));
        }
        if !self.world.catalogue.queues_with_fresh_readers.is_empty() {
            let part = "a missed event's destructor";
            failure.note(self.catch_destructor(part, World::discard_missed_events));
        }
    }
}
