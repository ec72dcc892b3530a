//! Keeping links true through structural changes, and what a target's despawn does to its sources.

use super::all::AllLinks;
use crate::base::entity::Entity;
use crate::base::error::Error;
use crate::base::unwind::{FirstPanic, Panic, catch};
use crate::store::{Bundle, ComponentId, Store};
use crate::world::World;
use crate::world::resources::ResourceId;

/// A cascade meets each link once, unless handlers make new ones as it goes. It counts as endless once it has this
/// many turns, done or waiting, for each link that the world had, and the spare turns.
const TURNS_PER_LINK: usize = 4;
const SPARE_TURNS: usize = 100_000;

impl World {
    /// Makes room for the resource, which must hear of despawns whether it is made or loaded.
    pub(crate) fn register_links(&mut self) -> ResourceId {
        let id = (self.catalogue.keepers).register::<AllLinks>(&mut self.resources);
        *self.catalogue.links.insert(id)
    }

    #[inline]
    pub(in crate::world) fn all_links(&self) -> Option<&AllLinks> {
        AllLinks::among(&self.resources, self.catalogue.links)
    }

    #[inline]
    pub(super) fn links_and_store(&mut self) -> (&mut AllLinks, &Store) {
        let id = (self.catalogue.links).unwrap_or_else(|| self.register_links());
        (self.resources.get_or_default(id), &self.store)
    }

    /// After a registered bundle was spawned, inserted or removed.
    #[inline]
    pub(in crate::world) fn link_bundle<B: Bundle>(&mut self, entity: Entity) {
        let (links, store) = self.links_and_store();
        let components = store.components_of_bundle::<B>().iter();
        links.update_each(
            store,
            entity,
            components.map(|&id| store.components().info(id)),
        );
    }

    /// After an entity has gained components of unknown types.
    pub(in crate::world) fn link_entity(&mut self, entity: Entity) {
        if self.store.components_of(entity).any(|it| it.link.is_some()) {
            let (links, store) = self.links_and_store();
            links.update_each(store, entity, store.components_of(entity));
        }
    }

    /// As [`remove_and_announce`](Self::remove_and_announce), for a relation.
    pub(in crate::world) fn remove_link<T>(
        &mut self,
        source: Entity,
        component: ComponentId,
        take: impl FnOnce(&mut Store) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        if !self.store.has(source, component) {
            return Ok(None);
        }
        let world = self.id;
        let removed = catch(|| self.remove_and_announce(source, component, take));
        // A handler may have swapped the world for another, in which the id means nothing.
        if self.id == world {
            let (links, store) = self.links_and_store();
            links.update(store, source, component);
        }
        removed.unwrap_or_else(|panic| panic.resume())
    }

    /// Makes a change, and then deals with the sources that it has left with a dead target. That is completed even if
    /// a destructor panics or a handler fails.
    #[inline]
    pub(in crate::world) fn with_cascade<T>(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        // The earlier orphans are those of an enclosing change, whose handler this is.
        let first = self.orphan_count();
        let changed = catch(|| change(self));
        if self.orphan_count() <= first {
            return changed.unwrap_or_else(|panic| panic.resume());
        }
        match changed {
            Ok(Ok(value)) => self.cascade(first).map(|()| value),
            Ok(Err(error)) => {
                let later = self.cascade(first);
                Err((self.first_failure(Err(error), later)).expect_err("the earlier failure"))
            }
            Err(panic) => {
                catch(|| _ = self.cascade(first)).unwrap_or_else(Panic::discard);
                panic.resume()
            }
        }
    }

    #[inline]
    fn orphan_count(&self) -> usize {
        self.all_links().map_or(0, |links| links.orphans.len())
    }

    /// Unlinks or despawns the orphans from `first` on. Theirs join the same list, so depth takes no stack.
    pub(super) fn cascade(&mut self, first: usize) -> Result<(), Error> {
        let (mut result, mut panics) = (Ok(()), FirstPanic::default());
        let links = self.all_links().map_or(0, AllLinks::len);
        let (mut next, most_turns) = (first, TURNS_PER_LINK * links + SPARE_TURNS);
        while let Some(&(source, component)) = self.all_links().and_then(|it| it.orphans.get(next))
        {
            let mut settled = Ok(());
            panics.catch(|| {
                settled = if self.orphan_count() - first <= most_turns {
                    self.settle_orphan(source, component)
                } else {
                    Err(self.end_endless_cascade(next, component, most_turns))
                }
            });
            next += 1;
            result = self.first_failure(result, settled);
        }
        if next > first {
            self.links_and_store().0.orphans.truncate(first);
        }
        panics.resume();
        result
    }

    /// Deals with all the orphans from `next` on while no handler can make more. The first is one of `relation`.
    #[cold]
    fn end_endless_cascade(&mut self, next: usize, relation: ComponentId, turns: usize) -> Error {
        let relation = self.store.components().info(relation).name.clone();
        // Only a handler could fail.
        self.without_handlers(&|world| _ = world.cascade(next));
        Error::InvalidArgument {
            argument: "a cascade",
            reason: format!(
                "had not ended after {turns} links, and was finished without handlers; a `removing` handler \
                 probably makes a new `{relation}` to each entity that is going, so end that chain"
            ),
        }
    }

    #[inline]
    fn settle_orphan(&mut self, source: Entity, component: ComponentId) -> Result<(), Error> {
        // Meanwhile it may have been despawned or unlinked, or a handler may have given it a new target.
        let index = self.all_links().and_then(|links| links.of(component));
        if !self.store.has(source, component) || index.is_some_and(|it| it.target(source).is_some())
        {
            return Ok(());
        }
        if (self.store.components().info(component).link).is_some_and(|link| link.cascades) {
            return self.despawn_alone(source).map(drop);
        }
        let discard = |store: &mut Store| store.discard(source, component).then_some(());
        self.remove_link(source, component, discard).map(drop)
    }
}
