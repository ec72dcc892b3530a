//! A container's systems: adding and removing them, and keeping the plan that runs them.

use crate::access::Conflict;
use crate::error::Error;
use crate::executor::{Executor, StageState, SystemCell};
use crate::log::Logger;
use crate::schedule::{Entry, Graph, Node, Plan, place, verify};
use crate::system::{Runner, SystemGroup, SystemHandle, SystemId, Target};
use crate::world::{ResourceId, World, WorldId};
use rustc_hash::FxHashMap;
use std::ops::Range;

pub(super) struct Registry {
    /// The world that every runner was built for.
    world: WorldId,
    /// By stage and then in system order, followed by those added since the plan was made.
    runners: Vec<SystemCell>,
    /// Each is a range of `runners` that a verified plan lets run together.
    stages: Vec<(Range<usize>, StageState)>,
    plan: Plan,
    is_plan_current: bool,
    graph: Graph,
    next_id: u64,
    /// The last number given to each name that was taken.
    name_numbers: FxHashMap<String, usize>,
    strict_commands: bool,
}

impl Registry {
    pub(super) fn new(world: &World, strict_commands: bool) -> Self {
        Self {
            world: world.id,
            runners: Vec::new(),
            stages: Vec::new(),
            plan: Plan::default(),
            is_plan_current: true,
            graph: Graph::default(),
            next_id: 0,
            name_numbers: FxHashMap::default(),
            strict_commands,
        }
    }

    #[inline]
    fn check_world(&self, world: &World) -> Result<(), Error> {
        if world.id == self.world {
            Ok(())
        } else {
            Err(Error::WrongWorld {})
        }
    }

    /// Adds all of the group or none of it.
    pub(super) fn add(
        &mut self,
        group: SystemGroup,
        world: &mut World,
    ) -> Result<Vec<SystemHandle>, Error> {
        self.check_world(world)?;
        let mut runners: Vec<Runner> = Vec::new();
        let mut nodes = Vec::new();
        let given: Vec<String> = group
            .specs
            .iter()
            .filter_map(|spec| spec.given_name.clone())
            .collect();
        for mut spec in group.specs {
            let handle = self.choose_handle(spec.given_name, spec.type_name, &given, &runners)?;
            let id = self
                .graph
                .find(&handle)
                .unwrap_or(SystemId(self.next_id + runners.len() as u64));
            spec.placement.after.extend(
                spec.chained_after
                    .iter()
                    .map(|&member| Target::id(runners[member].id)),
            );
            nodes.push((
                id,
                Node {
                    handle: handle.clone(),
                    type_id: spec.type_id,
                    placement: spec.placement,
                },
            ));
            runners.push(Runner::new(id, handle, spec.code, world)?);
        }
        self.graph.add(nodes)?;

        let handles = runners.iter().map(|runner| runner.handle.clone()).collect();
        let first_new = SystemId(self.next_id);
        self.next_id += runners.len() as u64;
        self.is_plan_current = false;
        for runner in runners {
            if runner.id < first_new {
                self.retire(runner.id);
            }
            self.runners.push(SystemCell::new(runner));
        }
        Ok(handles)
    }

    /// `given` has the explicit names in the system's group, and `earlier` the members before it.
    fn choose_handle(
        &mut self,
        given_name: Option<String>,
        type_name: String,
        given: &[String],
        earlier: &[Runner],
    ) -> Result<SystemHandle, Error> {
        let is_in_group = |name: &str| earlier.iter().any(|runner| runner.handle == name);
        let name = match given_name {
            Some(name) if name.is_empty() => {
                let reason = "was given an empty handle; name it, or leave out `named`".into();
                return Err(Error::InvalidSystem {
                    system: type_name,
                    reason,
                });
            }
            Some(name) if is_in_group(&name) => {
                let reason = "is in one group twice; give each member its own handle".into();
                return Err(Error::InvalidSystem {
                    system: name,
                    reason,
                });
            }
            Some(name) => name,
            None => {
                let mut name = type_name.clone();
                while self.graph.find(&name).is_some()
                    || given.contains(&name)
                    || is_in_group(&name)
                {
                    let number = self.name_numbers.entry(type_name.clone()).or_insert(1);
                    *number += 1;
                    name = format!("{type_name}#{number}");
                }
                name
            }
        };
        Ok(SystemHandle(name.into()))
    }

    pub(super) fn remove(&mut self, handle: &str) -> bool {
        let Some(id) = self.graph.find(handle) else {
            return false;
        };
        self.graph.remove(id);
        self.retire(id);
        true
    }

    fn retire(&mut self, id: SystemId) {
        self.stages.clear();
        self.is_plan_current = false;
        self.runners.retain_mut(|runner| runner.get_mut().id != id);
    }

    pub(super) fn skipped_commands(&self, handle: &str) -> Option<u64> {
        let runner = self
            .runners
            .iter()
            .map(SystemCell::borrow)
            .find(|runner| runner.handle == handle)?;
        Some(runner.report.skipped_commands)
    }

    pub(super) fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Rebuilds the plan if the systems have changed.
    #[inline]
    pub(super) fn replan(&mut self, world: &World) -> Result<(), Error> {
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
        self.stages.clear();
        let order = self.graph.order();
        let position: FxHashMap<SystemId, usize> = order
            .iter()
            .zip(0..)
            .map(|(system, index)| (system.id, index))
            .collect();
        self.runners
            .sort_by_cached_key(|runner| position[&runner.borrow().id]);

        let runners: Vec<&Runner> = self
            .runners
            .iter_mut()
            .map(|runner| &*runner.get_mut())
            .collect();
        let entries: Vec<Entry<'_>> = (runners.iter().zip(&order))
            .map(|(runner, system)| Entry {
                access: &runner.access,
                after: &system.after,
            })
            .collect();
        let placed = place(&entries, self.strict_commands);
        verify(&entries, &placed);
        let systems: Vec<_> = runners
            .iter()
            .map(|runner| (runner.handle.clone(), runner.access.is_recorder))
            .collect();
        self.plan = Plan::new(&systems, &placed, |conflict| {
            contested_name(conflict, world)
        });

        self.runners
            .sort_by_cached_key(|runner| placed[position[&runner.borrow().id]].stage);
        let mut start = 0;
        for stage in self.plan.stages() {
            let range = start..start + stage.systems().len();
            start = range.end;
            self.stages
                .push((range.clone(), StageState::new(&mut self.runners[range])));
        }
        self.is_plan_current = true;
        Ok(())
    }

    #[inline]
    pub(super) fn stage_count(&self) -> usize {
        self.stages.len()
    }

    #[inline]
    pub(super) fn run_stage(
        &mut self,
        stage: usize,
        executor: &mut Executor,
        world: &mut World,
        is_timed: bool,
        logger: &Logger,
    ) -> Result<(), Error> {
        self.check_world(world)?;
        let (range, state) = &mut self.stages[stage];
        // SAFETY: this is the runners' world, and the range is a stage of a verified plan.
        unsafe {
            executor.run_stage(
                &mut self.runners[range.clone()],
                state,
                world,
                is_timed,
                logger,
            )
        }
    }
}

fn contested_name(conflict: Conflict, world: &World) -> String {
    match conflict {
        Conflict::Component(index) => world.components.infos()[index].name.to_string(),
        Conflict::Resource(index) => world.resources.name(ResourceId(index)).to_owned(),
        Conflict::Exclusive => "the world".to_owned(),
    }
}
