//! Noticing that a model lacks an exchange, which would otherwise give wrong results without a word.
//!
//! A world knows the types that no exchange has met only by their names, so these checks go by name.

use super::exchange::Station;
use crate::base::error::Error;
use crate::container::Container;
use crate::system::Kept;
use crate::world::World;
use rustc_hash::FxHashMap;
use std::any::TypeId;

/// Refuses a neighbour grid that no halo fills, in a world that is one of several patches.
pub(super) fn check_grids(world: &World) -> Result<(), Error> {
    let filled = (world.resource::<Station>()).map_or(&[][..], |station| &station.grids);
    let unfilled = (world.resource_values()).filter_map(|(name, value)| {
        (name.starts_with("NeighbourGrid<") && !filled.contains(&(*value).type_id()))
            .then_some(name)
    });
    unfilled.min().map_or(Ok(()), |name| {
        Err(Error::InvalidArgument {
            argument: "a patch",
            reason: format!(
                "has the resource `{name}`, but no `halo` fills it, so a search would miss the points of other \
                 patches; add one in place of `rebuild`, or wrap the grid in a struct of your own if it needs none"
            ),
        })
    })
}

/// The name of each event that needs an exchange, and that exchange.
const CARRIERS: [(&str, &str); 2] = [("Mail", "deliver"), ("Bid", "settle")];

/// Looks at each type of mail or bid once, when the first has been sent. It only warns, since a program may have a type
/// of such a name for its own ends.
#[derive(Default)]
pub(super) struct MailCheck {
    /// For each event type that has been met, its warning, while that may still be needed.
    warnings: FxHashMap<TypeId, Option<String>>,
}

impl MailCheck {
    pub(super) fn new_warnings(&mut self, container: &mut Container) -> Vec<String> {
        let (world, mut due) = (container.world(), Vec::new());
        for kind in &world.catalogue.queues {
            let warning = (self.warnings.entry(kind.event))
                .or_insert_with(|| warning_for(&(kind.event_name)()));
            let taken = warning.take_if(|_| (kind.get)(world).end() > 0);
            due.extend(taken.map(|warning| (kind.event, warning)));
        }
        due.retain(|&(event, _)| !has_reader(container, event));
        due.into_iter().map(|(_, warning)| warning).collect()
    }
}

fn warning_for(event: &str) -> Option<String> {
    let (name, arguments) = event.split_once('<')?;
    let (_, exchange) = CARRIERS.iter().find(|(it, _)| *it == name)?;
    Some(format!(
        "`{event}` events are dropped, since no system takes them; add `{exchange}::<{arguments}()`"
    ))
}

fn has_reader(container: &mut Container, event: TypeId) -> bool {
    let (schedule, _) = container.schedule_and_world();
    let is_reader = |kept: &Kept<'_>| matches!(kept, Kept::Reader(it, _) if *it == event);
    (0..schedule.roster().systems.len()).any(|position| {
        schedule
            .listed_runner(position)
            .kept()
            .iter()
            .any(is_reader)
    })
}
