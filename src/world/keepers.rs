//! The engine's resources that hold something for entities, such as their edges or their cells.

use super::resources::{ResourceId, Resources};
use crate::base::entity::Entity;
use std::any::Any;

/// A resource that lets go of what it holds for an entity when that is despawned.
pub(crate) trait Keeper: Any + Send + Sync {
    /// The entities are dead already, and come in the order that they were despawned. The result must be the same
    /// however they are divided among calls. It runs no user code and does not panic, since it is also called in
    /// the middle of commands that are applied in parallel.
    fn forget(&mut self, despawned: &[Entity]);

    /// What it holds for a living entity, if anything, as the rest of a sentence about that entity.
    fn tie(&self, entity: Entity) -> Option<String>;

    /// Checks a value that is being loaded against the entities that come with it, before either is put in place.
    /// An error says what is wrong, and refuses the load.
    fn admit(&mut self, _is_alive: &dyn Fn(Entity) -> bool) -> Result<(), String> {
        Ok(())
    }
}

/// The resources that are keepers, whose types the world does not know.
#[derive(Default)]
pub(crate) struct Keepers(Vec<(ResourceId, fn(&mut dyn Any) -> &mut dyn Keeper)>);

impl Keepers {
    /// From now on the resource of type `K`, whenever there is one, is told of every despawn.
    pub(crate) fn register<K: Keeper>(&mut self, resources: &mut Resources) -> ResourceId {
        let id = resources.register::<K>();
        if !self.0.iter().any(|&(known, _)| known == id) {
            self.0.push((id, |keeper| {
                keeper.downcast_mut::<K>().expect("its own type")
            }));
        }
        id
    }

    /// `value` as a keeper, if it is one. It is of the type that `id` was registered for.
    pub(crate) fn view<'v>(
        &self,
        id: ResourceId,
        value: &'v mut dyn Any,
    ) -> Option<&'v mut dyn Keeper> {
        let (_, as_keeper) = self.0.iter().find(|&&(known, _)| known == id)?;
        Some(as_keeper(value))
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The first of `entities` that has a [tie](Keeper::tie), by its position.
    pub(super) fn first_tie(
        &self,
        resources: &mut Resources,
        entities: &[Entity],
    ) -> Option<(usize, String)> {
        let first_of_keeper = |&(id, as_keeper): &(_, fn(&mut dyn Any) -> &mut dyn Keeper)| {
            let keeper = as_keeper(resources.erased_mut(id)?);
            (entities.iter().enumerate()).find_map(|(at, &entity)| Some((at, keeper.tie(entity)?)))
        };
        // The order of the keepers is no part of the state.
        self.0.iter().filter_map(first_of_keeper).min()
    }

    #[inline]
    pub(super) fn tell(&self, resources: &mut Resources, despawned: &[Entity]) {
        for &(id, as_keeper) in &self.0 {
            if let Some(keeper) = resources.erased_mut(id) {
                as_keeper(keeper).forget(despawned);
            }
        }
    }
}
