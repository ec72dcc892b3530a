//! The rounds of a migration, in which no entity is despawned before it is known that it can arrive.
//!
//! The sender tries every value, so one round is enough for a type that every patch is sure to know. Another type
//! gets a round of trial when it first goes from one patch to another. No result depends on whether there was one.

use super::arrival::decode;
use super::departure::{Departure, Obstacle};
use super::labels::Labels;
use super::search::Leaver;
use crate::base::entity::Entity;
use crate::base::error::SystemResult;
use crate::patches::exchange::{Arrival, Outgoing};
use crate::patches::parcel::USE_KEYS;
use crate::store::ComponentId;
use crate::world::World;
use rustc_hash::FxHashSet;

#[derive(Default)]
pub(super) struct Transfer {
    labels: Labels,
    departure: Departure,
    /// The entities that have been sent, and are yet to be despawned.
    sent: Vec<Entity>,
    /// Each destination with a component that it has taken before, and with one that is on trial.
    accepted: FxHashSet<(usize, ComponentId)>,
    on_trial: Vec<(usize, ComponentId)>,
    /// The bodies that have passed their trial here, by source.
    held: Vec<(usize, Vec<u8>)>,
}

impl Transfer {
    pub(super) fn send(
        &mut self,
        world: &mut World,
        leavers: &[Leaver],
        out: &mut Outgoing,
    ) -> SystemResult {
        // An earlier migration may have failed half-way.
        self.held.clear();
        self.sent.clear();
        self.sent.extend(leavers.iter().map(|leaver| leaver.entity));
        let encoded = check_untied(world, &self.sent)
            .and_then(|()| self.departure.encode(world, &mut self.labels, leavers))
            .map_err(|obstacle| refusal(obstacle, leavers))?;
        self.on_trial = encoded.doubts;
        self.on_trial.retain(|doubt| !self.accepted.contains(doubt));
        out.further_rounds = (!self.on_trial.is_empty()).into();
        out.bodies = encoded.bodies;
        Ok(())
    }

    pub(super) fn receive(
        &mut self,
        world: &mut World,
        arrivals: &[Arrival<'_>],
        rounds_left: u8,
    ) -> SystemResult {
        if rounds_left > 0 {
            decode(world, &mut self.labels, arrivals)?;
            (self.held).extend(arrivals.iter().map(|it| (it.source, it.body.to_vec())));
            return Ok(());
        }
        self.accepted.extend(self.on_trial.drain(..));
        let held = std::mem::take(&mut self.held);
        let held = Vec::from_iter(
            held.iter()
                .map(|&(source, ref body)| Arrival { source, body }),
        );
        let arrivals = if held.is_empty() { arrivals } else { &held };
        let newcomers = decode(world, &mut self.labels, arrivals)?;
        let gone_early = world.swap_entities(&self.sent, newcomers)?;
        gone_early.map_or(Ok(()), |entity| {
            Err(format!(
                "a handler despawned entity {entity} after it had been sent, so it lives on in its new patch; \
                 handlers hear of a migrant as of a despawn, so despawn others from a system instead"
            )
            .into())
        })
    }
}

/// Fails if the world keeps anything for one of `entities` that cannot go with it.
fn check_untied(world: &mut World, entities: &[Entity]) -> Result<(), Obstacle> {
    let tie = world.first_tie(entities).or_else(|| {
        let handle_of = |&entity: &Entity| Some((entity, world.handle_of(entity)?));
        let (entity, handle) = entities.iter().find_map(handle_of)?;
        Some((entity, format!("has the handle {handle:?}")))
    });
    tie.map_or(Ok(()), |(entity, tie)| {
        Err(Obstacle {
            entity: Some(entity),
            reason: format!(
                "it {tie}, which cannot go with it; {USE_KEYS}, or keep it here with a filter"
            ),
        })
    })
}

#[cold]
fn refusal(Obstacle { entity, reason }: Obstacle, leavers: &[Leaver]) -> String {
    match leavers.iter().find(|leaver| Some(leaver.entity) == entity) {
        Some(Leaver {
            entity,
            destination,
        }) => format!("entity {entity} cannot move to patch {destination}, since {reason}"),
        None => format!("an entity cannot move to another patch, since {reason}"),
    }
}
