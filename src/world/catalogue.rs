//! The types of a world beyond its components: which of them checkpoints hold, which have an event queue, and
//! which are told of despawns.

use super::World;
use super::keepers::Keepers;
use super::resources::ResourceId;
use crate::base::codec::{AnySlice, Batch, Codec};
use crate::store::ComponentInfo;
use rustc_hash::FxHashMap;
use std::any::{Any, TypeId};

#[derive(Default)]
pub(crate) struct Catalogue {
    pub(crate) saved: SavedTypes,
    pub(crate) queues: Vec<QueueKind>,
    /// Those of `queues` that have had a scheduled event, in the order of their names.
    pub(crate) queues_with_calendars: Vec<QueueKind>,
    /// Those that have had a fresh reader, in the same order.
    pub(crate) queues_with_fresh_readers: Vec<QueueKind>,
    pub(crate) keepers: Keepers,
    /// The cell of the links of relations, once there has been one.
    pub(super) links: Option<ResourceId>,
}

/// A type that checkpoints hold.
#[derive(Clone)]
pub(crate) struct SavedType {
    pub(crate) name: String,
    pub(crate) type_id: TypeId,
    pub(crate) type_name: fn() -> String,
    pub(crate) codec: Codec,
    /// For a checkpoint that has it as a component, which this world has not met.
    pub(crate) assume_component: fn() -> ComponentInfo,
    pub(crate) register_resource: fn(&mut World) -> ResourceId,
    pub(crate) register_queue: fn(&mut World) -> ResourceId,
}

/// What the user has said of each type; `None` is transient.
#[derive(Default)]
pub(crate) struct SavedTypes(pub(crate) FxHashMap<TypeId, Option<SavedType>>);

/// An event queue, whose type this module does not know.
///
/// Events that wait only for transient systems are no part of the state, and do not show here.
pub(crate) trait AnyQueue: Send + Sync {
    fn len(&self) -> usize;

    fn event(&self, index: usize) -> &dyn Any;

    /// Puts the events side by side, as [`events`](Self::events) needs them.
    fn make_contiguous(&mut self);

    fn events(&self) -> AnySlice<'_>;

    /// The number of the next event to arrive.
    fn end(&self) -> u64;

    /// Takes the values of `batches`, numbers them from 0, and returns the old events, if any. The readers of
    /// transient systems go to the first, or the end if they are fresh. The others must then be given new positions.
    fn replace(&mut self, batches: &mut [Box<dyn Batch>]) -> Option<Box<dyn Any + Send>>;

    /// The scheduled events, soonest first.
    fn arrivals(&self) -> Vec<Arrival<'_>>;

    /// Brings the scheduled events one pass nearer, and lets those that are due join the queue.
    fn begin_pass(&mut self);

    /// Discards what waits for the fresh readers that have not run in this pass.
    fn end_pass(&mut self);

    /// Takes the values of each batch as events that arrive after so many passes, and returns the old scheduled
    /// events, if any. Unless there is no batch, the queue must be listed as having a calendar.
    fn replace_scheduled(
        &mut self,
        batches: &mut [(u64, Box<dyn Batch>)],
    ) -> Option<Box<dyn Any + Send>>;

    fn shrink_to_fit(&mut self);
}

/// The scheduled events that join a queue in one pass, in order. There is at least one.
pub(crate) struct Arrival<'a> {
    /// 1 is the next pass.
    pub(crate) passes: u64,
    pub(crate) events: AnySlice<'a>,
    /// The same events.
    pub(crate) one_by_one: &'a dyn Batch,
}

/// The way to one event type's queue.
#[derive(Clone, Copy)]
pub(crate) struct QueueKind {
    pub(crate) event: TypeId,
    pub(crate) event_name: fn() -> String,
    pub(crate) get: fn(&World) -> &dyn AnyQueue,
    pub(crate) get_mut: fn(&mut World) -> &mut dyn AnyQueue,
}

/// What checkpoints leave out. See [`Container::save`](crate::Container::save).
impl World {
    /// Panics if nothing has registered the event type.
    pub(crate) fn queue(&self, event: TypeId) -> &dyn AnyQueue {
        (self
            .catalogue
            .queues
            .iter()
            .find(|kind| kind.event == event)
            .expect("a declared queue")
            .get)(self)
    }

    pub(crate) fn is_transient_resource(&self, id: ResourceId) -> bool {
        (self.catalogue.saved.0.iter())
            .any(|(&type_id, saved)| saved.is_none() && self.resources.id_of(type_id) == Some(id))
    }

    /// Has checkpoints leave out the values of `T`, because they are settings or can be worked out again.
    /// Loading keeps such resources and `Local`s as they are, and drops such events.
    ///
    /// For a component, use `#[component(transient)]`.
    pub fn register_transient<T: 'static>(&mut self) {
        self.catalogue.saved.0.insert(TypeId::of::<T>(), None);
    }

    /// Inserts a resource that checkpoints leave out, and returns the one it replaces. Like
    /// [`register_transient`](Self::register_transient), it leaves out *every* value of the type, `Local`s and
    /// events too, so use a type of its own rather than a number.
    pub fn insert_transient<T: Send + Sync + 'static>(&mut self, resource: T) -> Option<T> {
        self.register_transient::<T>();
        self.insert_resource(resource)
    }
}
