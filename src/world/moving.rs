//! Entities that leave for another world, and those that come from one.

use super::World;
use crate::base::entity::Entity;
use crate::base::error::Error;
use crate::base::unwind::FirstPanic;
use crate::store::Newcomers;

impl World {
    /// The first of `entities` that a keeper holds something for, and what, as the rest of a sentence about it.
    pub(crate) fn first_tie(&mut self, entities: &[Entity]) -> Option<(Entity, String)> {
        let (position, tie) = (self.catalogue.keepers).first_tie(&mut self.resources, entities)?;
        Some((entities[position], tie))
    }

    /// Despawns some entities and then spawns others, which have no relation. Both go in order, and in bulk where
    /// nobody would hear of it. All is completed even if a destructor panics or a handler fails.
    ///
    /// Returns the first leaver that a handler had despawned before its turn.
    pub(crate) fn swap_entities(
        &mut self,
        mut leavers: &[Entity],
        arrivals: Vec<Newcomers>,
    ) -> Result<Option<Entity>, Error> {
        let (mut result, mut panics, mut gone_early) = (Ok(()), FirstPanic::default(), None);
        let mut step =
            |world: &mut Self, change: &mut dyn FnMut(&mut Self) -> Result<(), Error>| {
                let mut changed = Ok(());
                panics.catch(|| changed = change(world));
                result = world.first_failure(std::mem::replace(&mut result, Ok(())), changed);
            };
        while let Some(&next) = leavers.first() {
            let unheard = self.despawn_unheard(|ahead| leavers.get(ahead).copied());
            if unheard == 0 {
                gone_early = gone_early.or((!self.contains(next)).then_some(next));
                step(self, &mut |world| world.try_despawn(next).map(drop));
            }
            leavers = &leavers[unheard.max(1)..];
        }
        for mut newcomers in arrivals {
            while let left @ 1.. = newcomers.len() {
                if self.is_arrival_heard(&newcomers) {
                    let entity = self.store.spawn_newcomers(&mut newcomers, 1)[0];
                    step(self, &mut |world| world.announce_spawn(entity));
                } else {
                    self.store.spawn_newcomers(&mut newcomers, left);
                }
            }
        }
        panics.resume();
        result.map(|()| gone_early)
    }

    fn is_arrival_heard(&self, newcomers: &Newcomers) -> bool {
        let (of_interest, is_every_entity_of_interest) = self.listeners.interests();
        is_every_entity_of_interest
            || (newcomers.components()).any(|component| of_interest.contains(component.index()))
    }
}
