//! Configuring sets, and what their conditions add to the plan.
//!
//! A set with conditions has a runner to keep them, so that checkpoints hold their state as a system's. That runner is
//! in no stage.

use super::set_gates::SetGates;
use super::systems::Schedule;
use crate::base::access::Access;
use crate::base::error::Error;
use crate::base::log::Level;
use crate::plan::{Kind, Node, Ordered, Placed};
use crate::system::{Runner, SetConfig, SystemHandle, SystemId};
use crate::world::World;
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;

impl Schedule {
    pub(crate) fn configure_set(
        &mut self,
        config: SetConfig,
        world: &mut World,
    ) -> Result<(), Error> {
        self.check_world(world)?;
        let (set, spec) = config.into_parts();
        if self.graph.is_configured(&set) {
            let (kind, name) = ("a configuration of set", set.to_string());
            return Err(Error::NameTaken { kind, name });
        }
        let (id, handle) = (
            SystemId(self.next_id),
            SystemHandle(format!("set {set}").into()),
        );
        let has_condition = spec.code.has_conditions();
        let runner = has_condition.then(|| Runner::new(id, handle.clone(), spec.code, world));
        let runner = runner.transpose()?;
        runner.iter().try_for_each(Runner::check_can_be_set)?;
        let node = Node {
            handle,
            type_id: spec.type_id,
            placement: spec.placement,
            is_replacement: false,
            is_transient: false,
            kind: Kind::Set {
                set: set.clone(),
                has_condition,
            },
            repeat: None,
        };
        self.graph.add(vec![(id, node)])?;
        (self.next_id, self.roster, self.is_plan_current) = (self.next_id + 1, None, false);
        if let Some(mut runner) = runner {
            runner.key_stream_by_handle();
            runner.restart_time(world.ambient.time.elapsed);
            self.conditional_sets.insert(set, id);
            self.push(runner);
        }
        Ok(())
    }

    /// A condition that governs no system is probably on a misspelt name, whose systems then run without it.
    pub(super) fn warn_of_empty_sets(&mut self, world: &World) {
        for (set, id) in &self.conditional_sets {
            if self.graph.members_of_set(set).next().is_none() && !self.empty_sets.contains(id) {
                self.empty_sets.push(*id);
                let warning = format!(
                    "set `{set}` has a condition but no system; check the name that `in_set` is given"
                );
                (world.ambient.logger).write(Level::Warning, None, &warning);
            }
        }
    }

    /// As [`runners`](Self::runners), without those of sets.
    pub(crate) fn systems(&mut self) -> impl Iterator<Item = &mut Runner> {
        let sets = FxHashSet::from_iter(self.conditional_sets.values().copied());
        (self.runners()).filter(move |runner| !sets.contains(&runner.id))
    }

    /// What a system is planned by: its own access, and that of the conditions of its sets.
    pub(super) fn planned_access<'a>(
        &self,
        id: SystemId,
        access_of: impl Fn(SystemId) -> &'a Access,
    ) -> Cow<'a, Access> {
        let mut access = Cow::Borrowed(access_of(id));
        for set in &self.graph.node(id).placement.sets {
            if let Some(&set) = self.conditional_sets.get(set) {
                access.to_mut().merge(access_of(set).clone());
            }
        }
        access
    }

    /// For runners that are sorted by stage. `position` is by the `order`.
    pub(super) fn set_gates(
        &mut self,
        order: &[Ordered],
        position: &FxHashMap<SystemId, usize>,
        placed: &[Placed],
    ) -> SetGates {
        let mut gates = SetGates::default();
        for (set, id) in &self.conditional_sets {
            let members = Vec::from_iter(self.graph.members_of_set(set));
            let positions = || members.iter().map(|member| position[member]);
            let (Some(first), Some(last)) = (positions().min(), positions().max()) else {
                continue;
            };
            let around = self.graph.with_repeats(order[first].id).skip(1);
            let repeat = (around.map(|repeat| position[&repeat]))
                .find(|&repeat| order[repeat].repeat_end > Some(last));
            for member in &members {
                self.runners[self.positions[member]].get_mut().do_sets_hold = Some(false);
            }
            let place =
                |member: &SystemId| (placed[position[member]].stage, self.positions[member]);
            let stage = repeat.map(|repeat| placed[repeat].stage);
            gates.add(self.positions[id], members.iter().map(place), stage);
        }
        gates
    }
}
