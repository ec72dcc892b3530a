//! Entities, components and resources.

mod ambient;
mod aspect;
mod by_name;
mod catalogue;
mod change_count;
mod change_position;
mod changes;
mod cloning;
mod keepers;
mod links;
#[cfg(feature = "patches")]
mod moving;
mod names;
mod notify;
mod prefab;
mod resources;
mod sorting;
mod spares;
mod stage_view;
mod together;

pub use aspect::Aspect;
pub use names::uuid;
#[cfg(feature = "topics")]
pub use notify::Topic;
pub use notify::{
    Audience, BroadcastFn, DirectedFn, Handler, LifecycleFn, Subscription, Transition,
};
pub use prefab::Prefab;

pub(crate) use ambient::Ambient;
pub(crate) use catalogue::{AnyQueue, Arrival, Catalogue, QueueKind, SavedType, SavedTypes};
pub(crate) use change_position::ChangePosition;
pub(crate) use keepers::Keeper;
pub(crate) use links::{AllLinks, LinkIndex, Step};
pub(crate) use names::{Handles, NameBook, SharedValue};
pub(crate) use notify::{BuiltIn, Held, SavedHandler, WatchLog};
pub(crate) use resources::{ResourceId, ResourceUse};
pub(crate) use spares::Spare;
pub(crate) use stage_view::StageView;

use crate::base::clock::Time;
use crate::base::entity::Entity;
use crate::parallel::slices::Parallel;
use crate::store::{Component, Store, Table};
use notify::Listeners;
use resources::Resources;
use spares::Spares;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

/// Tells worlds apart, so that state cached for one is never used with another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct WorldId(u64);

/// Entities, their components, and resources: the data of a simulation.
///
/// ```
/// # use weft_ecs::prelude::*;
/// #[derive(Component, Debug, PartialEq)]
/// struct Health(u32);
///
/// let mut world = World::new();
/// let wolf = world.spawn((Health(10), "wolf"));
/// for health in world.query_mut::<&mut Health>() {
///     health.0 -= 1;
/// }
/// assert_eq!(world.remove::<Health>(wolf), Some(Health(9)));
/// assert!(world.despawn(wolf));
/// ```
///
/// If a component's destructor panics, the change that dropped it is completed first, and then the
/// panic goes on. No value is dropped twice.
pub struct World {
    pub(crate) id: WorldId,
    pub(crate) store: Store,
    pub(crate) resources: Resources,
    pub(crate) ambient: Ambient,
    pub(crate) listeners: Listeners,
    pub(crate) catalogue: Catalogue,
    pub(crate) names: NameBook,
    /// The command buffers of its systems, while they are empty.
    pub(crate) spares: Spares,
}

impl World {
    /// An empty world. Outside a container, its parallel loops use rayon's current pool.
    pub fn new() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            id: WorldId(NEXT_ID.fetch_add(1, Ordering::Relaxed)),
            store: Store::default(),
            resources: Resources::default(),
            ambient: Ambient::default(),
            listeners: Listeners::default(),
            catalogue: Catalogue::default(),
            names: NameBook::default(),
            spares: Spares::default(),
        }
    }

    /// Parallel loops over slices, on the pool of this world's container.
    pub fn parallel(&self) -> Parallel<'_> {
        Parallel {
            pool: &self.ambient.pool,
            cost: None,
        }
    }

    /// Makes a component type known ahead of its first use, which would also register it.
    pub fn register<T: Component>(&mut self) {
        self.store.register::<T>();
    }

    /// The time of the current or latest pass, as an exclusive system sees it.
    pub fn time(&self) -> Time {
        self.ambient.time
    }

    /// The step of the current pass or round. Between passes it is that of the latest, in whole nanoseconds.
    #[must_use = "it only reads the length of a pass; `Container::update` runs one"]
    pub fn step(&self) -> crate::base::clock::Step {
        self.ambient.step
    }

    /// The number of living entities.
    pub fn len(&self) -> usize {
        self.store.tables().iter().map(Table::len).sum()
    }

    /// Whether no entity is alive.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether `entity` is alive.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.store.contains(entity)
    }

    /// Gives back spare memory, that of its systems' command buffers too. It changes no id and no order, so
    /// 20 bytes stay for each entity index ever used. A steady simulation never needs it.
    pub fn shrink_to_fit(&mut self) {
        self.listeners.shrink_to_fit();
        for kind in self.catalogue.queues.clone() {
            (kind.get_mut)(self).shrink_to_fit();
        }
        self.spares.free();
        self.store.shrink_to_fit();
    }
}

/// Look-ups. None of them allocates or creates anything.
impl World {
    /// The entity's `T`; `None` if it has none or is dead.
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        self.store.get(entity)
    }

    /// The entity's `T` for writing; `None` if it has none or is dead.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        self.store.get_mut(entity)
    }

    /// Whether the entity is alive and has a `T`.
    #[inline]
    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.get::<T>(entity).is_some()
    }
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World")
            .field("entities", &self.len())
            .finish_non_exhaustive()
    }
}
