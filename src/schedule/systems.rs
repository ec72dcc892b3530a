//! A container's systems: adding, finding and removing them.

use super::pass::SystemCell;
use super::roster::{KnownRoster, Namesakes};
use super::steps::Steps;
use crate::base::error::Error;
use crate::base::sort::sort_by_key;
use crate::plan::{Graph, Kind, Node, Plan};
use crate::system::{Dependency, Runner, SystemGroup, SystemHandle, SystemId, SystemSet, Target};
use crate::world::{World, WorldId};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use std::collections::{BTreeMap, VecDeque};

/// Tells a runner from any that replaces it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Serial {
    id: SystemId,
    replacements: u64,
}

/// The names in a group of systems that is being added.
#[derive(Default)]
struct GroupNames {
    /// The explicit ones, of all its members.
    given: FxHashSet<String>,
    /// The handles of its members so far.
    chosen: FxHashSet<String>,
    /// The changes to the schedule's `name_numbers`, which wait in case the group is refused.
    numbers: FxHashMap<String, usize>,
}

/// The systems of one world, in order, with their plan.
pub(crate) struct Schedule {
    /// The world that every runner was built for.
    world: WorldId,
    /// By stage and then in system order, followed by those of sets and those added since the plan was made. When
    /// one is taken out, the last fills its place.
    pub(super) runners: Vec<SystemCell>,
    /// For each of `runners`, a number that rises in the order that they had before any was taken out.
    ranks: Vec<usize>,
    next_rank: usize,
    /// The position of each removed runner, by its rank.
    removed: BTreeMap<usize, usize>,
    /// The position in `runners` of each system that is not removed.
    pub(super) positions: FxHashMap<SystemId, usize>,
    /// How often each system was replaced, if ever.
    replacements: FxHashMap<SystemId, u64>,
    /// The steps are ranges of `runners` that a verified plan lets run together.
    pub(super) steps: Steps,
    pub(super) plan: Plan,
    pub(super) is_plan_current: bool,
    pub(super) graph: Graph,
    /// The runner of each set that has conditions.
    pub(super) conditional_sets: BTreeMap<SystemSet, SystemId>,
    /// Those of them that have been found without a member, and warned of.
    pub(super) empty_sets: Vec<SystemId>,
    pub(super) next_id: u64,
    /// Keys the random numbers of the next unnamed system. Unlike `next_id`, a checkpoint restores it.
    pub(crate) systems_added: u64,
    /// The last number given to each name that was taken.
    pub(super) name_numbers: FxHashMap<String, usize>,
    pub(super) namesakes: Namesakes,
    /// Made when first asked for after a change to the systems.
    pub(super) roster: Option<KnownRoster>,
    pub(crate) strict_commands: bool,
    pub(crate) tiling: bool,
    is_for_one_run: bool,
}

impl Schedule {
    pub(crate) fn new(world: &World, tiling: bool) -> Self {
        Self {
            world: world.id,
            runners: Vec::new(),
            ranks: Vec::new(),
            next_rank: 0,
            removed: BTreeMap::new(),
            positions: FxHashMap::default(),
            replacements: FxHashMap::default(),
            steps: Steps::default(),
            plan: Plan::default(),
            is_plan_current: true,
            graph: Graph::default(),
            conditional_sets: BTreeMap::new(),
            empty_sets: Vec::new(),
            next_id: 0,
            systems_added: 0,
            name_numbers: FxHashMap::default(),
            namesakes: Namesakes::default(),
            roster: None,
            strict_commands: world.ambient.strict_commands,
            tiling,
            is_for_one_run: false,
        }
    }

    /// One that refuses systems which need later passes.
    pub(crate) fn for_one_run(world: &World, tiling: bool) -> Self {
        Self {
            is_for_one_run: true,
            ..Self::new(world, tiling)
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.runners.is_empty()
    }

    #[inline]
    pub(crate) fn check_world(&self, world: &World) -> Result<(), Error> {
        if world.id == self.world {
            Ok(())
        } else {
            Err(Error::WrongWorld {})
        }
    }

    /// The way to a runner that is in the plan, since the caller may change when it is due.
    pub(super) fn runners_mut(&mut self) -> &mut [SystemCell] {
        self.steps.note_timing_change();
        &mut self.runners
    }

    /// Adds all of the group or none of it. Gives each new runner, and whether it replaces one.
    pub(crate) fn add(
        &mut self,
        mut group: SystemGroup,
        world: &mut World,
    ) -> Result<impl Iterator<Item = (&mut Runner, bool)> + use<'_>, Error> {
        self.check_world(world)?;
        group.flatten();
        self.keep_handles_apart(&mut group)?;
        let mut systems_added = self.systems_added;
        let mut runners: Vec<Runner> = Vec::new();
        let mut default_names = Vec::new();
        let (mut nodes, mut names) = (Vec::new(), GroupNames::default());
        (names.given).extend(
            group
                .specs
                .iter()
                .filter_map(|spec| spec.given_name.clone()),
        );
        for mut spec in group.specs {
            // A default handle comes from a type's name, which no result may depend on.
            let stream = spec
                .given_name
                .as_ref()
                .map(|name| xxhash_rust::xxh3::xxh3_64(name.as_bytes()));
            let is_repeat = spec.code.rounds.is_some();
            let path = (spec.given_name.is_none() && !spec.code.is_transient && !is_repeat)
                .then_some(spec.path);
            default_names.extend(path.map(|path| (spec.type_name.clone(), path)));
            let handle = self.choose_handle(spec.given_name, spec.type_name, &mut names)?;
            let replaced = self.find_replaced(&handle, is_repeat || spec.repeat.is_some())?;
            let id = replaced.unwrap_or(SystemId(self.next_id + runners.len() as u64));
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
                    is_transient: spec.code.is_transient,
                    is_replacement: false,
                    kind: if is_repeat {
                        Kind::Repeat
                    } else {
                        Kind::System
                    },
                    repeat: spec.repeat.map(|repeat| runners[repeat].id),
                },
            ));
            let known = (spec.code.is_transient).then(|| world.store.acquaintances());
            let runner = Runner::new(id, handle, spec.code, world);
            if let Some(known) = known {
                world.store.note_only_observed(&known);
            }
            let mut runner = runner?;
            if self.is_for_one_run {
                runner.check_can_run_once()?;
            }
            if runner.is_transient() || is_repeat {
                runner.key_stream_by_handle();
            } else {
                runner.stream = stream.unwrap_or(systems_added);
                systems_added += 1;
                runner.path = path;
            }
            runners.push(runner);
        }
        self.graph.add(nodes)?;
        self.name_numbers.extend(names.numbers);
        self.roster = None;
        for (name, path) in default_names {
            self.namesakes.note(name, path);
        }

        let (first_id, first_position) = (SystemId(self.next_id), self.runners.len());
        self.next_id += runners.len() as u64;
        self.systems_added = systems_added;
        self.is_plan_current = false;
        runners.into_iter().for_each(|runner| self.push(runner));
        let added = self.runners[first_position..]
            .iter_mut()
            .map(SystemCell::get_mut);
        Ok(added.map(move |runner| {
            let is_replacement = runner.id < first_id;
            (runner, is_replacement)
        }))
    }

    pub(super) fn push(&mut self, runner: Runner) {
        if let Some(old) = self.positions.insert(runner.id, self.runners.len()) {
            self.mark_removed(old);
            *self.replacements.entry(runner.id).or_default() += 1;
        }
        self.runners.push(SystemCell::new(runner));
        self.ranks.push(self.next_rank);
        self.next_rank += 1;
    }

    /// A replacement takes the old system's place, so it cannot bring members or a place in a repeat with it.
    fn find_replaced(&self, handle: &str, is_of_repeat: bool) -> Result<Option<SystemId>, Error> {
        match self.graph.find(handle) {
            Some(old) if is_of_repeat || self.graph.node(old).kind == Kind::Repeat => {
                Err(Error::InvalidSystem {
                    system: handle.to_owned(),
                    reason: "exists already; a repeat cannot be replaced, and neither it nor its members can \
                             replace a system, so remove the old one first"
                        .into(),
                })
            }
            old => Ok(old),
        }
    }

    fn choose_handle(
        &self,
        given_name: Option<String>,
        type_name: String,
        group: &mut GroupNames,
    ) -> Result<SystemHandle, Error> {
        let name = match given_name {
            Some(name) if name.is_empty() => {
                let reason = "was given an empty handle; name it, or leave out `named`".into();
                return Err(Error::InvalidSystem {
                    system: type_name,
                    reason,
                });
            }
            Some(name) if group.chosen.contains(&name) => {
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
                    || group.given.contains(&name)
                    || group.chosen.contains(&name)
                {
                    let last = self.name_numbers.get(&type_name).copied().unwrap_or(1);
                    let number = group.numbers.entry(type_name.clone()).or_insert(last);
                    *number += 1;
                    name = format!("{type_name}#{number}");
                }
                name
            }
        };
        group.chosen.insert(name.clone());
        Ok(SystemHandle(name.into()))
    }

    /// The handles of a system and of all that is inside it, each repeat after its members. None if it is unknown.
    pub(crate) fn with_members(&self, handle: &str) -> Vec<SystemHandle> {
        let all = (self.graph.find(handle)).map_or(Vec::new(), |id| self.graph.with_members(id));
        (all.into_iter()
            .rev()
            .map(|id| self.graph.node(id).handle.clone()))
        .collect()
    }

    /// It must have no members. The runner stays in its stage, never due, until [`take_removed`](Self::take_removed).
    pub(crate) fn remove(&mut self, handle: &str) -> Option<SystemId> {
        let id = self.graph.find(handle)?;
        let position = self.positions.remove(&id)?;
        self.mark_removed(position);
        self.roster = None;
        self.graph.remove(id);
        self.replacements.remove(&id);
        self.is_plan_current = false;
        Some(id)
    }

    fn mark_removed(&mut self, position: usize) {
        self.runners_mut()[position].get_mut().is_removed = true;
        self.removed.insert(self.ranks[position], position);
    }

    #[inline]
    pub(crate) fn has_removed(&self) -> bool {
        !self.removed.is_empty()
    }

    /// Takes out the removed runner of the highest rank. No stage can run again until the next plan.
    pub(crate) fn take_removed(&mut self) -> Option<Runner> {
        let (_, position) = self.removed.pop_last()?;
        self.steps.clear();
        self.is_plan_current = false;
        let taken = self.runners.swap_remove(position).into_inner();
        self.ranks.swap_remove(position);
        match self.runners.get_mut(position).map(SystemCell::get_mut) {
            Some(moved) if moved.is_removed => self.removed.insert(self.ranks[position], position),
            Some(moved) => self.positions.insert(moved.id, position),
            None => None,
        };
        Some(taken)
    }

    /// After `runners` was sorted. None of them is removed.
    pub(super) fn note_new_order(&mut self) {
        let ids = self.runners.iter_mut().map(|runner| runner.get_mut().id);
        self.positions = ids.zip(0..).collect();
        self.next_rank = self.runners.len();
        self.ranks = (0..self.next_rank).collect();
    }

    /// What each system needs before it may start, by rank.
    pub(crate) fn dependencies(&self) -> Vec<(SystemHandle, Dependency)> {
        let mut wanted = Vec::new();
        for &position in self.positions.values() {
            let runner = self.runners[position].borrow();
            for dependency in runner.dependencies() {
                wanted.push((
                    self.ranks[position],
                    (runner.handle.clone(), dependency.clone()),
                ));
            }
        }
        sort_by_key(&mut wanted, |&(rank, _)| rank);
        wanted.into_iter().map(|(_, wanted)| wanted).collect()
    }

    pub(crate) fn knows(&self, target: &Target) -> bool {
        self.graph.knows(&target.label)
    }

    pub(crate) fn find(&mut self, handle: &str) -> Option<&mut Runner> {
        let position = self.positions[&self.graph.find(handle)?];
        Some(self.runners_mut()[position].get_mut())
    }

    /// `None` if it was removed or replaced.
    pub(crate) fn runner(&mut self, serial: Serial) -> Option<&mut Runner> {
        let position = *self
            .positions
            .get(&serial.id)
            .filter(|_| self.serial(serial.id) == serial)?;
        Some(self.runners_mut()[position].get_mut())
    }

    fn serial(&self, id: SystemId) -> Serial {
        Serial {
            id,
            replacements: self.replacements.get(&id).copied().unwrap_or(0),
        }
    }

    /// Those that are not removed, in no particular order.
    pub(crate) fn runners(&mut self) -> impl Iterator<Item = &mut Runner> {
        self.runners_mut()
            .iter_mut()
            .map(SystemCell::get_mut)
            .filter(|runner| !runner.is_removed)
    }

    /// The handle and the unread messages of each system that takes any: in one step, or else in all.
    pub(crate) fn inboxes(
        &mut self,
        step: Option<usize>,
    ) -> impl Iterator<Item = (&str, &mut VecDeque<Value>)> {
        let systems = step.map_or(0..self.runners.len(), |step| self.steps.systems_in(step));
        (self.runners[systems].iter_mut()).filter_map(|runner| runner.get_mut().inbox())
    }

    /// As [`inboxes`](Self::inboxes), for one system.
    pub(crate) fn inbox(&mut self, handle: &str) -> Option<(&str, &mut VecDeque<Value>)> {
        let position = self.positions[&self.graph.find(handle)?];
        self.runners[position].get_mut().inbox()
    }

    pub(crate) fn order(&self) -> Vec<Serial> {
        self.graph
            .order()
            .iter()
            .map(|system| self.serial(system.id))
            .collect()
    }

    /// Those that are not started, in order.
    pub(crate) fn newcomers(&mut self) -> Vec<Serial> {
        let mut order = self.order();
        order.retain(|&serial| self.runner(serial).is_some_and(|runner| !runner.is_started));
        order
    }

    /// `None` unless it is a repeat.
    pub(crate) fn cap_breaches(&self, handle: &str) -> Option<u64> {
        let runner = self.runners[self.positions[&self.graph.find(handle)?]].borrow();
        runner.rounds.map(|_| runner.cap_breaches)
    }

    pub(crate) fn skipped_commands(&self, handle: &str) -> Option<u64> {
        let position = self.positions[&self.graph.find(handle)?];
        Some(self.runners[position].borrow().report.skipped_commands)
    }
}
