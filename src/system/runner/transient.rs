//! Systems that are no part of the state: what they may do, and what a load does to them.

use super::Runner;
use super::conditions::require;
use crate::base::codec::Saving;
use crate::base::error::Error;
use crate::store::Tick;
use crate::system::state::Kept;
use crate::world::{ResourceId, World};
use std::time::Duration;

impl Runner {
    #[inline]
    pub(crate) fn is_transient(&self) -> bool {
        self.needs.access.is_transient
    }

    pub(super) fn check_leaves_state_alone(&self, world: &World) -> Result<(), Error> {
        self.way_to_change_state(world).map_or(Ok(()), |way| {
            Err(self.refuse(&format!("is transient, so it may not {way}")))
        })
    }

    /// The first that its parameters give it, with advice.
    fn way_to_change_state(&self, world: &World) -> Option<String> {
        let access = self.access();
        if access.is_exclusive {
            return Some("take `&mut World`; use `Query` and `Res`".into());
        }
        if access.is_recorder {
            return Some(
                "take `Commands`, `RowCommands` or `Control`; leave that to a normal system".into(),
            );
        }
        if let Some(queue) = access.appends.minimum() {
            let queue = world.resources.name(ResourceId(queue));
            return Some(format!("write to `{queue}`; leave that to a normal system"));
        }
        let mut resources = access.resources.writes.ones().map(ResourceId);
        if let Some(resource) = resources.find(|&id| !world.is_transient_resource(id)) {
            let name = world.resources.name(resource);
            return Some(format!(
                "write resource `{name}`; use `Res`, or call `insert_transient` or `register_transient` for it first"
            ));
        }
        // Checkpoints hold the change ticks of a tracked component, even of a transient one.
        let component = (access.queries.iter())
            .flat_map(|query| query.components.writes.ones())
            .map(|id| &world.store.components().infos()[id])
            .find(|info| info.tracked || !matches!(info.saving, Saving::Transient(_)))?;
        Some(format!(
            "write component `{}`; only read it, or make it `#[component(transient)]` and not `tracked`",
            component.name
        ))
    }

    /// Runs its body outside the stages, whatever its conditions say.
    ///
    /// # Safety
    /// It is transient, and was built for `world`.
    pub(crate) unsafe fn run_between_stages(&mut self, world: &mut World) -> Result<(), Error> {
        require(&self.needs.required, world, &self.handle)?;
        // A profile knows only the stages of the pass.
        let span_log = world.ambient.pool.span_log.take();
        // SAFETY: the caller's promise.
        let ran = unsafe { self.run_alone(world) };
        world.ambient.pool.span_log = span_log;
        self.flush(world, world.id);
        self.skip_changes(world);
        let fault = ran
            .err()
            .into_iter()
            .chain(self.report.faults.drain(..))
            .next();
        fault.map_or(Ok(()), |fault| Err(fault.in_system(&self.handle)))
    }

    /// Between passes, makes it as if it had run in the last. The present tick is also the next stage's.
    pub(crate) fn skip_changes(&mut self, world: &World) {
        self.note_run(world.ambient.time, world.store.ticks.now.saturating_sub(1));
    }

    /// The tick and the elapsed time of its last run, which no checkpoint holds.
    pub(crate) fn last_run(&self) -> (Tick, Duration) {
        (self.last_run, self.last_update)
    }

    pub(crate) fn set_last_run(&mut self, last_run: (Tick, Duration)) {
        (self.last_run, self.last_update) = last_run;
    }

    /// Whether things such as events wait for it from one run to the next. A load drops those.
    pub(crate) fn has_backlog(&self) -> bool {
        self.needs.has_output || self.needs.reads_transitions || self.needs.has_inbox
    }

    /// After a load, makes it as if newly added, but for its own values. The event queues move their readers.
    pub(crate) fn start_afresh(&mut self, now: Duration) {
        self.last_run = 0;
        self.restart_time(now);
        let own = self.own.get_mut();
        own.inbox.get_mut().clear();
        own.streams_taken.take();
        for kept in self.kept() {
            if let Kept::Transitions(log) = kept {
                log.borrow_mut().clear();
            }
        }
    }
}
