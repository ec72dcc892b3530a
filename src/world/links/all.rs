//! The links of every relation of one world.

use super::descent::Forest;
use super::index::LinkIndex;
use crate::base::entity::Entity;
use crate::store::{ComponentId, ComponentInfo, Store};
use crate::world::keepers::Keeper;
use crate::world::resources::{ResourceId, Resources};
use fixedbitset::FixedBitSet;

/// A resource that users cannot name. A world has it from its first link on.
#[derive(Default)]
pub(crate) struct AllLinks {
    /// Sorted by name, so that a cascade does not depend on which relation the world met first.
    pub(super) relations: Vec<KnownRelation>,
    /// By index, the living entities that have been a target. Despawning one may change others.
    pub(in crate::world) targets: FixedBitSet,
    /// The sources whose target is dead, until the change that killed it has dealt with them.
    pub(super) orphans: Vec<(Entity, ComponentId)>,
    /// Between a load and the rebuilding that follows, the sources of each relation in their saved order.
    pub(super) loaded: Vec<(String, Vec<Entity>)>,
}

pub(super) struct KnownRelation {
    pub(super) component: ComponentId,
    /// The component's name, and then the compiler's, which tells like-named types apart.
    pub(super) names: (String, &'static str),
    pub(super) index: LinkIndex,
}

impl AllLinks {
    #[inline]
    pub(in crate::world) fn among(resources: &Resources, id: Option<ResourceId>) -> Option<&Self> {
        // SAFETY: no parameter can name this resource, so only `&mut Resources` can write it.
        unsafe { resources.read(id?) }
    }

    #[inline]
    pub(crate) fn of(&self, component: ComponentId) -> Option<&LinkIndex> {
        Some(&self.relations[self.position(component)?].index)
    }

    #[inline]
    fn position(&self, component: ComponentId) -> Option<usize> {
        (self.relations.iter()).position(|relation| relation.component == component)
    }

    /// The number of links, with those whose target has just died.
    pub(super) fn len(&self) -> usize {
        let filed = self.relations.iter().map(|relation| relation.index.len());
        filed.sum::<usize>() + self.orphans.len()
    }

    /// How many of the leading `entities` can be despawned without changing another.
    pub(in crate::world) fn count_non_targets(&self, entities: &[Entity]) -> usize {
        let is_plain = |entity: &&Entity| !self.targets.contains(entity.index() as usize);
        entities.iter().take_while(is_plain).count()
    }

    /// Makes one entity's link agree with its component, or with the lack of one.
    pub(super) fn update(&mut self, store: &Store, source: Entity, component: ComponentId) {
        let position = (self.position(component)).unwrap_or_else(|| self.add(store, component));
        let index = &mut self.relations[position].index;
        let target = store.link_target(source, component);
        if index.target(source) == target {
            return;
        }
        index.unlink(source);
        match target {
            Some(target) if store.contains(target) => {
                index.link(source, target);
                self.targets.grow_and_insert(target.index() as usize);
            }
            Some(_) => self.orphans.push((source, component)),
            None => {}
        }
    }

    /// As [`update`](Self::update), for each relation among `components`. Their order does not count, since it can
    /// be the one in which the world met the types.
    #[inline]
    pub(super) fn update_each<'s>(
        &mut self,
        store: &Store,
        source: Entity,
        components: impl Iterator<Item = &'s ComponentInfo>,
    ) {
        let first = self.orphans.len();
        for info in components.filter(|info| info.link.is_some()) {
            self.update(store, source, info.id);
        }
        if self.orphans.len() > first + 1 {
            self.sort_orphans_from(first);
        }
    }

    #[cold]
    fn sort_orphans_from(&mut self, first: usize) {
        let mut orphans = std::mem::take(&mut self.orphans);
        orphans[first..].sort_unstable_by_key(|&(_, component)| self.position(component));
        self.orphans = orphans;
    }

    #[cold]
    fn add(&mut self, store: &Store, component: ComponentId) -> usize {
        let info = store.components().info(component);
        let names = (info.name.to_string(), info.path);
        let position = self.relations.partition_point(|it| it.names < names);
        let relation = KnownRelation {
            component,
            names,
            index: LinkIndex::default(),
        };
        self.relations.insert(position, relation);
        position
    }
}

impl Keeper for AllLinks {
    fn tie(&self, entity: Entity) -> Option<String> {
        self.relations.iter().find_map(|relation| {
            let (index, name) = (&relation.index, &relation.names.0);
            match (index.target(entity), index.sources(entity)) {
                (Some(_), _) => Some(format!("has the relation `{name}`")),
                (None, [source, ..]) => Some(format!(
                    "is the target of the relation `{name}` of entity {source}"
                )),
                (None, []) => None,
            }
        })
    }

    fn forget(&mut self, despawned: &[Entity]) {
        for &entity in despawned {
            let is_target = self.targets.contains(entity.index() as usize);
            if is_target {
                self.targets.remove(entity.index() as usize);
            }
            for relation in &mut self.relations {
                relation.index.unlink(entity);
                if is_target {
                    let orphan = |source: Entity| self.orphans.push((source, relation.component));
                    relation.index.unlink_all(entity, orphan);
                }
            }
        }
    }
}
