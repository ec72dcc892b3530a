//! Structural changes: spawning, inserting, removing and despawning.
//!
//! Each change is made by the store. If anyone listens, `notify/lifecycle.rs` tells them before and after it.
//! Every spawn goes through [`World::spawn_and_announce`], unless nobody would hear of it or `cloning.rs` has it,
//! and every despawn ends in [`World::erase`], unless `together.rs` has it.

use super::World;
use super::prefab::Prefab;
use crate::base::entity::Entity;
use crate::base::error::Error;
use crate::base::unwind::{FirstPanic, Panic, catch};
use crate::store::{Bundle, Component, NewId, ROWS_AT_ONCE, Table};

/// For methods whose signature has no room for an error.
#[inline]
#[track_caller]
fn or_panic<T>(result: Result<T, Error>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

/// Structural changes.
///
/// If a [lifecycle handler](crate::Handler::added) fails, the change is completed and the other handlers
/// run. Then [`insert`](Self::insert) returns the error, and the other methods panic with it.
impl World {
    /// Creates an entity with the components of `bundle`; `()` gives it none.
    ///
    /// # Panics
    /// If the bundle holds one type twice. Nothing has changed then.
    #[inline]
    #[track_caller]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        or_panic(self.try_spawn((), bundle))
    }

    /// Creates one entity per bundle, faster than a loop of [`spawn`](Self::spawn) but with the same
    /// result, and returns their ids. If the iterator panics, those before it stay spawned.
    ///
    /// # Panics
    /// If the bundle holds one type twice. Nothing has changed then.
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> &[Entity] {
        or_panic(self.try_spawn_batch(bundles.into_iter()))
    }

    /// Creates `count` entities in parallel, with the same ids and order as
    /// [`spawn_batch`](Self::spawn_batch) of `(0..count).map(make)`. Each worker is the first to touch the
    /// memory that it fills.
    ///
    /// It stays on the calling thread if a listener would hear of the entities, or if the bundle has a sparse
    /// component, a relation or more than 16 components.
    ///
    /// ```
    /// # use weft_ecs::prelude::*;
    /// let mut world = World::new();
    /// let cells = world.par_spawn_batch(10_000, |index| [index % 100, index / 100]).to_vec();
    /// assert_eq!(world.get(cells[205]), Some(&[5_usize, 2]));
    /// ```
    ///
    /// # Panics
    /// If the bundle holds one type twice; nothing has changed then. If `make` panics, the entities before
    /// the lowest such index stay spawned, and any later bundles are dropped.
    #[track_caller]
    pub fn par_spawn_batch<B: Bundle>(
        &mut self,
        count: usize,
        make: impl Fn(usize) -> B + Sync,
    ) -> &[Entity] {
        or_panic(self.try_par_spawn_batch(count, make))
    }

    /// Creates an instance of a prefab, in which the components of `overrides` are added or take the
    /// place of the prefab's. It is complete before any handler hears of it.
    ///
    /// # Panics
    /// If `overrides` holds one type twice, or a clone panics. No entity is left then.
    #[track_caller]
    pub fn spawn_prefab<B: Bundle>(&mut self, prefab: &Prefab, overrides: B) -> Entity {
        or_panic(self.try_spawn_prefab((), prefab, overrides))
    }

    /// Adds the components of `bundle` to an entity. Any that it has already are replaced, and the old
    /// values dropped.
    ///
    /// # Errors
    /// [`Error::DeadEntity`] or [`Error::DuplicateComponent`], and then nothing has changed; or a
    /// handler's failure.
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Error> {
        if B::HAS_RELATION {
            self.with_cascade(|world| world.insert_and_announce(entity, bundle))
        } else if self.listeners.hear_changes() {
            self.insert_and_announce(entity, bundle)
        } else {
            self.store.insert(entity, bundle)
        }
    }

    /// Takes a component off an entity. `None` means that the entity is dead or has no `T`, and that
    /// nothing changed.
    ///
    /// # Panics
    /// If a lifecycle handler fails, once the change is complete.
    #[inline]
    #[track_caller]
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Option<T> {
        or_panic(self.try_remove(entity))
    }

    /// Removes and drops those components of the bundle type `B` that the entity has, with one move between tables.
    /// Returns whether it had any. Handlers hear of each before any goes, and watchers see one change.
    ///
    /// # Panics
    /// If the bundle holds one type twice; nothing has changed then. If a lifecycle handler fails, once the change
    /// is complete.
    #[inline]
    #[track_caller]
    pub fn remove_bundle<B: Bundle>(&mut self, entity: Entity) -> bool {
        or_panic(self.try_remove_bundle::<B>(entity))
    }

    /// Destroys an entity and drops its components. Returns `false`, and changes nothing, if it is not
    /// alive. Those whose [relations](crate::relations::Relation) point at it are then unlinked or despawned.
    ///
    /// # Panics
    /// If a lifecycle handler fails, once the change is complete. Also if handlers keep making new links to the
    /// entities that are going: after 100,000 links, and four more for each that the world had, the rest go without
    /// handlers.
    #[inline]
    #[track_caller]
    pub fn despawn(&mut self, entity: Entity) -> bool {
        or_panic(self.try_despawn(entity))
    }

    /// Despawns every entity that is alive now. Resources stay.
    ///
    /// # Panics
    /// If a lifecycle handler fails, once the change is complete.
    #[track_caller]
    pub fn clear(&mut self) {
        let tables = self.store.tables().iter();
        let living: Vec<Entity> = tables.flat_map(Table::entities).copied().collect();
        // From the back no row has to move, and the lowest ids tend to come back first.
        let mut result = Ok(());
        for entity in living.into_iter().rev() {
            let despawned = self.try_despawn(entity).map(drop);
            result = self.first_failure(result, despawned);
        }
        or_panic(result);
    }
}

/// Spawning.
impl World {
    /// Creates an entity, lets `complete` add to it unheard, and then tells the listeners.
    #[inline]
    pub(super) fn spawn_and_announce<B: Bundle>(
        &mut self,
        id: impl NewId,
        bundle: B,
        complete: impl FnOnce(&mut Self, Entity),
    ) -> Result<Entity, Error> {
        let spawn = |world: &mut Self| {
            let entity = world.store.spawn(id, bundle)?;
            complete(world, entity);
            if B::HAS_RELATION {
                world.link_bundle::<B>(entity);
            }
            if world.listeners.hear_changes() {
                world.announce_spawn(entity)?;
            }
            Ok(entity)
        };
        if B::HAS_RELATION {
            self.with_cascade(spawn)
        } else {
            spawn(self)
        }
    }

    #[inline]
    pub(crate) fn try_spawn<B: Bundle>(
        &mut self,
        id: impl NewId,
        bundle: B,
    ) -> Result<Entity, Error> {
        self.spawn_and_announce(id, bundle, |_, _| {})
    }

    pub(crate) fn try_spawn_prefab<B: Bundle>(
        &mut self,
        id: impl NewId,
        prefab: &Prefab,
        overrides: B,
    ) -> Result<Entity, Error> {
        let complete = |world: &mut Self, entity: Entity| {
            if let Err(panic) = catch(|| prefab.complete(&mut world.store, entity)) {
                // A clone panicked, and nobody has heard of the entity.
                catch(|| _ = world.erase(&[entity])).unwrap_or_else(Panic::discard);
                panic.resume();
            }
            if prefab.has_relation() {
                world.link_entity(entity);
            }
        };
        self.with_cascade(|world| world.spawn_and_announce(id, overrides, complete))
    }

    pub(crate) fn try_spawn_batch<B: Bundle>(
        &mut self,
        bundles: impl Iterator<Item = B>,
    ) -> Result<&[Entity], Error> {
        if !self.is_spawn_heard::<B>()? {
            return self.store.append(bundles.map(|bundle| ((), bundle)));
        }
        // Handlers can move rows, so the ids need a list of their own.
        let (mut spawned, mut result) = (std::mem::take(&mut self.listeners.last_batch), Ok(()));
        spawned.clear();
        for bundle in bundles {
            let announced = self.spawn_and_announce((), bundle, |_, entity| spawned.push(entity));
            result = self.first_failure(result, announced.map(drop));
        }
        self.listeners.last_batch = spawned;
        result.map(|()| self.listeners.last_batch.as_slice())
    }

    pub(crate) fn try_par_spawn_batch<B: Bundle>(
        &mut self,
        count: usize,
        make: impl Fn(usize) -> B + Sync,
    ) -> Result<&[Entity], Error> {
        if self.is_spawn_heard::<B>()? {
            return self.try_spawn_batch((0..count).map(make));
        }
        self.store.generate(&self.ambient.pool, count, make)
    }

    /// Spawns all of `rows` in one go if nobody would hear of them, and otherwise takes none.
    #[inline]
    pub(crate) fn spawn_unheard<I: NewId, B: Bundle>(
        &mut self,
        rows: impl Iterator<Item = (I, B)>,
    ) -> Result<(), Error> {
        match self.is_spawn_heard::<B>() {
            Ok(false) => self.store.append(rows).map(drop),
            // A bundle that is refused is left too, so that each of its spawns fails on its own.
            Ok(true) | Err(_) => Ok(()),
        }
    }
}

/// Removing and despawning.
impl World {
    #[inline]
    pub(crate) fn try_remove<T: Component>(&mut self, entity: Entity) -> Result<Option<T>, Error> {
        if T::LINK.is_some() {
            let component = self.store.components().id::<T>();
            return self.remove_link(entity, component, |store| store.take(entity));
        }
        if self.listeners.hear_changes() {
            let component = self.store.components().id::<T>();
            return self.remove_and_announce(entity, component, |store| store.take(entity));
        }
        Ok(self.store.take(entity))
    }

    #[inline]
    pub(crate) fn try_remove_bundle<B: Bundle>(&mut self, entity: Entity) -> Result<bool, Error> {
        if B::HAS_RELATION || self.listeners.hear_changes() {
            self.remove_bundle_and_announce::<B>(entity)
        } else {
            self.store.discard_bundle::<B>(entity)
        }
    }

    #[inline]
    pub(crate) fn try_despawn(&mut self, entity: Entity) -> Result<bool, Error> {
        // A handler may make the world's first link, to this entity.
        if self.catalogue.links.is_some() || self.listeners.hear_changes() {
            self.despawn_among_links(entity)
        } else {
            Ok(self.erase(&[entity]) > 0)
        }
    }

    #[inline(never)]
    fn despawn_among_links(&mut self, entity: Entity) -> Result<bool, Error> {
        self.with_cascade(|world| world.despawn_alone(entity))
    }

    /// It leaves the entity's sources to the caller.
    #[inline]
    pub(super) fn despawn_alone(&mut self, entity: Entity) -> Result<bool, Error> {
        if self.listeners.hear_changes() {
            self.despawn_and_announce(entity)
        } else {
            Ok(self.erase(&[entity]) > 0)
        }
    }

    /// Despawns some of the next entities in one go, if they share a table and nobody would hear of them.
    /// Returns how many. `coming(n)` is the entity to despawn after `n` others.
    #[inline]
    pub(crate) fn despawn_unheard(&mut self, coming: impl Fn(usize) -> Option<Entity>) -> usize {
        self.store.prefetch_removals(&coming);
        let slots = self.store.slots();
        let Some(table) = coming(0).and_then(|first| Some(slots.locate(first)?.table)) else {
            return 0;
        };
        let is_neighbour = |&entity: &Entity| {
            slots
                .claimed_location(entity)
                .is_some_and(|at| at.table == table)
        };
        let count_silent = |entities: &[Entity]| {
            let unheard = self.listeners.count_unheard(&self.store, table, entities);
            let plain = (self.all_links()).map_or(unheard, |links| {
                links.count_non_targets(&entities[..unheard])
            });
            self.store
                .count_without_destructor(table, &entities[..plain])
        };
        // Without this, a run that cannot go in bulk would be listed anew for each of its entities.
        if coming(1).filter(is_neighbour).is_none() || count_silent(coming(0).as_slice()) == 0 {
            return 0;
        }
        let (mut entities, mut count) = ([Entity::PLACEHOLDER; ROWS_AT_ONCE], 0);
        while count < ROWS_AT_ONCE
            && let Some(entity) = coming(count).filter(is_neighbour)
        {
            entities[count] = entity;
            count += 1;
        }
        let silent = count_silent(&entities[..count]);
        self.erase(&entities[..silent])
    }

    /// Takes entities out of the world, and tells nobody. Whatever else the world keeps for an entity is
    /// dropped here. It takes the same entities as [`Store::remove`](crate::store::Store::remove), and returns
    /// their number.
    #[inline(always)]
    pub(super) fn erase(&mut self, entities: &[Entity]) -> usize {
        let mut panics = FirstPanic::default();
        let count = self.store.remove(entities, &mut panics);
        for &entity in &entities[..count] {
            self.names.handles.release(entity);
        }
        (self.catalogue.keepers).tell(&mut self.resources, &entities[..count]);
        panics.resume();
        count
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::world::Handler;

    struct Rare;

    impl Component for Rare {
        const SPARSE: bool = true;
    }

    fn world_that_hears_of_u8_and_rare() -> World {
        let mut world = World::new();
        world.subscribe(Handler::added::<u8>(|_, _| {})).unwrap();
        world
            .subscribe(Handler::removing::<Rare>(|_, _| {}))
            .unwrap();
        world
    }

    #[test]
    fn a_handler_keeps_only_its_own_type_from_being_spawned_in_bulk() {
        let mut world = world_that_hears_of_u8_and_rare();
        world
            .spawn_unheard((0..10_u32).map(|value| ((), value)))
            .unwrap();
        assert_eq!(world.len(), 10);
        world
            .spawn_unheard((0..10_u8).map(|value| ((), value)))
            .unwrap();
        assert_eq!(world.len(), 10);
    }

    #[test]
    fn a_bulk_despawn_frees_handles_and_stops_at_the_first_entity_that_is_heard() {
        let mut world = world_that_hears_of_u8_and_rare();
        let heard = world.spawn_batch(0..10_u8).to_vec();
        assert_eq!(world.despawn_unheard(|ahead| heard.get(ahead).copied()), 0);

        let others = world.spawn_batch(0..10_u32).to_vec();
        world.set_handle(others[2], "third").unwrap();
        world.insert(others[6], Rare).unwrap();
        assert_eq!(world.despawn_unheard(|ahead| others.get(ahead).copied()), 6);
        assert_eq!(world.entity_by_handle("third"), None);
        assert!(world.contains(others[6]) && !world.contains(others[5]));
    }
}
