//! A schedule's side of saving and loading.

use super::roster::{KnownRoster, ListedSystem, Roster};
use super::systems::Schedule;
use super::transient::TRANSIENT_SUFFIX;
use crate::base::error::{Error, UNNAMED_CRATE_ADVICE};
use crate::base::type_name::is_spelling_of;
use crate::plan::{Graph, Ordered};
use crate::system::{Runner, SystemId};
use std::sync::Arc;

impl Schedule {
    pub(crate) fn roster(&mut self) -> Arc<Roster> {
        self.known_roster().roster.clone()
    }

    /// The system at this position in the [`roster`](Self::roster).
    pub(crate) fn listed_runner(&mut self, position: usize) -> &mut Runner {
        let id = self.known_roster().ids[position];
        let position = self.positions[&id];
        self.runners_mut()[position].get_mut()
    }

    fn known_roster(&mut self) -> &KnownRoster {
        let known = self.roster.take().unwrap_or_else(|| self.list_systems());
        self.roster.insert(known)
    }

    fn list_systems(&self) -> KnownRoster {
        let mut order = self.graph.order();
        // They come last, so the others keep their positions.
        order.retain(|system| {
            !self.runners[self.positions[&system.id]]
                .borrow()
                .is_transient()
        });
        order.extend(self.conditional_sets.values().map(|&id| Ordered {
            id,
            after: Vec::new(),
            repeat_end: None,
        }));
        let ids: Vec<SystemId> = order.iter().map(|system| system.id).collect();
        let systems = order.into_iter().map(|system| {
            let runner = self.runners[self.positions[&system.id]].borrow();
            let (after, mut also_after): (Vec<usize>, Vec<usize>) = (system.after.iter())
                .partition(|&&earlier| self.graph.is_inherited(ids[earlier], system.id));
            let is_replacement = self.graph.is_replacement(system.id);
            if !is_replacement {
                also_after.retain(|&earlier| self.graph.is_replacement(ids[earlier]));
            }
            ListedSystem {
                handle: runner.handle.0.clone(),
                path: runner
                    .path
                    .and_then(|path| self.namesakes.telling_path(path)),
                after,
                also_after,
                is_replacement,
            }
        });
        let roster = Arc::new(Roster {
            systems: systems.collect(),
            name_numbers: (self.name_numbers.clone().into_iter())
                .filter(|(name, _)| !name.ends_with(TRANSIENT_SUFFIX))
                .collect(),
        });
        KnownRoster { roster, ids }
    }

    /// Fails unless these are the saved systems, in the saved order.
    pub(crate) fn check_roster(&mut self, saved: &Roster) -> Result<(), Error> {
        let present = self.roster();
        let difference = handle_difference(&saved.systems, &present.systems).or_else(|| {
            let mut systems = saved.systems.iter().enumerate();
            systems.find_map(|(position, system)| {
                path_difference(system, self.listed_runner(position).path?)
            })
        });
        difference.map_or(Ok(()), |reason| Err(Error::CheckpointMismatch { reason }))
    }

    /// Takes on what adding and removing systems had left behind. The roster has been checked.
    pub(crate) fn restore_roster(&mut self, saved: &Roster) {
        if *self.roster() == *saved {
            return;
        }
        let mut ids = self.roster.take().expect("just listed").ids;
        ids.truncate(ids.len() - self.conditional_sets.len());
        let with_links = |forgets: bool| -> Graph {
            let mut graph = self.graph.clone();
            for (&id, system) in ids.iter().zip(&saved.systems) {
                let [after, also_after] = [&system.after, &system.also_after]
                    .map(|list| Vec::from_iter(list.iter().map(|&position| ids[position])));
                graph.inherit(id, &after, forgets);
                graph.inherit_missing(id, also_after);
                graph.set_is_replacement(id, system.is_replacement);
            }
            graph
        };
        // Links that agree with the order cannot change it, but forgetting one can.
        let keeps_order = |graph: &Graph| {
            graph
                .order()
                .iter()
                .take(ids.len())
                .map(|system| &system.id)
                .eq(&ids)
        };
        self.graph = Some(with_links(true))
            .filter(keeps_order)
            .unwrap_or_else(|| with_links(false));
        self.name_numbers
            .retain(|name, _| name.ends_with(TRANSIENT_SUFFIX));
        self.name_numbers.extend(saved.name_numbers.clone());
        self.forget_plan();
    }
}

fn handle_difference(saved: &[ListedSystem], present: &[ListedSystem]) -> Option<String> {
    let handle = |systems: &[ListedSystem], position: usize| {
        systems.get(position).map(|it| it.handle.clone())
    };
    let first = (0..saved.len().max(present.len()))
        .find(|&position| handle(saved, position) != handle(present, position))?;
    let lacking = |ours: &[ListedSystem], theirs: &[ListedSystem]| {
        let is_lacking =
            |system: &&ListedSystem| theirs.iter().all(|other| other.handle != system.handle);
        ours.iter()
            .find(is_lacking)
            .map(|system| system.handle.clone())
    };
    Some(match (lacking(saved, present), lacking(present, saved)) {
        (Some(system), _) => format!(
            "it has system `{system}`, which the container lacks; add that first, or call `init` if another system's `init` adds it; {UNNAMED_CRATE_ADVICE}"
        ),
        (_, Some(system)) => format!(
            "the container has system `{system}`, which it lacks; add new systems after loading, or mark them `transient`"
        ),
        _ => format!(
            "system `{}` has another place in the order",
            handle(saved, first).unwrap_or_default()
        ),
    })
}

fn path_difference(saved: &ListedSystem, present: &str) -> Option<String> {
    let (handle, path) = (&saved.handle, saved.path.as_ref()?);
    (!is_spelling_of(path, present)).then(|| format!(
        "system `{handle}` was `{path}` and is now `{present}`; add like-named systems in the saved order, or give one that has moved its saved handle with `named`"
    ))
}
