//! Keeping the plan current, and running its stages.

use super::systems::Schedule;
use super::{DivergenceHook, HookPoint, Pass, SystemCell};
use crate::base::access::Conflict;
use crate::base::error::Error;
use crate::base::sort::sort_by_cached_key;
use crate::plan::{
    Entry, Ordered, OrderedSystem, Placed, Plan, PlanInput, PlannedRepeat, name_first_conflicts,
    place, verify,
};
use crate::store::Tick;
use crate::system::{Ending, SystemId};
use crate::world::{ResourceId, World};
use rustc_hash::FxHashMap;

impl Schedule {
    pub(crate) fn plan_input(&self) -> PlanInput {
        let runners = Vec::from_iter(self.runners.iter().map(SystemCell::borrow));
        let runner = |id: SystemId| &*runners[self.positions[&id]];
        let systems = self.graph.order().into_iter().map(|system| OrderedSystem {
            handle: runner(system.id).handle.clone(),
            access: (self.planned_access(system.id, |id| runner(id).access())).into_owned(),
            after: system.after,
            repeat_end: system.repeat_end,
        });
        PlanInput::new(systems.collect(), self.strict_commands)
    }

    /// It turns tiling off, under which a stage has no moment of its own.
    pub(crate) fn set_divergence_hook(&mut self, divergence_hook: DivergenceHook) {
        (*self.steps.divergence_hook(), self.tiling) = (divergence_hook, false);
        self.forget_plan();
    }

    pub(crate) fn show_divergence_hook(&mut self, world: &World) {
        self.steps
            .divergence_hook()
            .tell(HookPoint::Idle, &mut self.runners, world);
    }

    pub(crate) fn forget_plan(&mut self) {
        self.is_plan_current = false;
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Rebuilds the plan if the systems have changed. Removed runners must have been taken out.
    #[inline]
    pub(crate) fn replan(&mut self, world: &World) -> Result<(), Error> {
        self.check_world(world)?;
        if self.is_plan_current {
            Ok(())
        } else {
            self.rebuild_plan(world)
        }
    }

    #[cold]
    fn rebuild_plan(&mut self, world: &World) -> Result<(), Error> {
        self.graph.check_targets()?;
        self.warn_of_empty_sets(world);
        self.steps.clear();
        let order = self.graph.order();
        let placed;
        (self.plan, placed) = self.make_plan(&order, world);

        let position: FxHashMap<SystemId, usize> =
            order.iter().map(|system| system.id).zip(0..).collect();
        sort_by_cached_key(&mut self.runners, |runner| {
            let id = runner.borrow().id;
            // A set is in no stage.
            (position.get(&id)).map_or((usize::MAX, id.0 as usize), |&at| (placed[at].stage, at))
        });
        self.note_new_order();
        let set_gates = self.set_gates(&order, &position, &placed);
        (self.steps).compile(&mut self.runners, &self.plan, set_gates, self.tiling);
        self.is_plan_current = true;
        Ok(())
    }

    /// The plan is verified.
    fn make_plan(&self, order: &[Ordered], world: &World) -> (Plan, Vec<Placed>) {
        let runners = Vec::from_iter(self.runners.iter().map(SystemCell::borrow));
        let runner = |id: SystemId| &*runners[self.positions[&id]];
        let planned = |system: &Ordered| self.planned_access(system.id, |id| runner(id).access());
        let accesses = Vec::from_iter(order.iter().map(planned));
        let entries: Vec<Entry<'_>> = (accesses.iter().zip(order))
            .map(|(access, system)| Entry {
                access,
                after: &system.after,
                repeat_end: system.repeat_end,
            })
            .collect();
        let name = |conflict: Conflict| contested_name(conflict, world);
        let mut placed = place(&entries, self.strict_commands);
        name_first_conflicts(&entries, &mut placed, name);
        verify(&entries, &placed);

        let repeats = order.iter().enumerate().filter_map(|(position, system)| {
            let (runner, end) = (runner(system.id), system.repeat_end?);
            let last_stage = placed[position..end].iter().map(|it| it.stage).max()?;
            Some(PlannedRepeat {
                handle: runner.handle.clone(),
                stages: placed[position].stage + 1..last_stage + 1,
                rounds: runner.rounds?.most,
                is_conditional: runner.rounds?.ending != Ending::Count,
            })
        });
        let systems: Vec<_> = (order.iter().map(|system| runner(system.id)))
            .map(|runner| (runner.handle.clone(), runner.access().is_recorder))
            .collect();
        (
            Plan::new(&systems, &placed, repeats.collect(), name),
            placed,
        )
    }

    /// As [`Steps::end_pass`](super::steps::Steps::end_pass).
    #[inline]
    pub(crate) fn end_pass(&mut self, world: &mut World, first_tick: Tick) {
        self.steps.end_pass(world, first_tick);
    }

    #[inline]
    pub(crate) fn step_count(&self) -> usize {
        self.steps.len()
    }

    /// As [`Steps::run`](super::steps::Steps::run).
    #[inline]
    pub(crate) fn run_step(
        &mut self,
        step: usize,
        world: &mut World,
        pass: &mut Pass<'_>,
    ) -> Result<usize, Error> {
        self.check_world(world)
            .map_err(|error| error.logged(pass.logger))?;
        // SAFETY: this is the runners' world, and the steps are cleared whenever they move.
        unsafe { self.steps.run(step, &mut self.runners, world, pass) }
    }
}

pub(crate) fn contested_name(conflict: Conflict, world: &World) -> String {
    match conflict {
        Conflict::Component(index) => world.store.components().infos()[index].name.to_string(),
        Conflict::Resource(index) => world.resources.name(ResourceId(index)).to_owned(),
        Conflict::Exclusive => "the world".to_owned(),
    }
}
