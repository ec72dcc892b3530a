//! The events of one type that some reader has yet to read.

use crate::type_name::short_name;
use crate::world::{ResourceId, World};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// The number of the next event that one reader gets. Only the reader moves it, during its stage; the
/// queue looks at it between stages.
pub(crate) type ReadPosition = Arc<AtomicU64>;

/// A resource that users cannot name. Events are numbered from 0 in the order that they arrive.
pub(crate) struct EventQueue<E> {
    pub(crate) events: VecDeque<E>,
    /// The number of the first of `events`.
    pub(crate) first: u64,
    readers: Vec<Weak<AtomicU64>>,
}

impl<E: Send + Sync + 'static> EventQueue<E> {
    pub(crate) fn register(world: &mut World) -> ResourceId {
        let id = world
            .resources
            .register_as::<Self>(|| format!("Events<{}>", short_name::<E>()));
        if !world.resources.is_present(id) {
            world.insert_resource(Self {
                events: VecDeque::new(),
                first: 0,
                readers: Vec::new(),
            });
            world
                .shrinkers
                .push(|world| Self::of(world).events.shrink_to_fit());
        }
        id
    }

    pub(crate) fn of(world: &mut World) -> &mut Self {
        if world.resource::<Self>().is_err() {
            Self::register(world);
        }
        world.resource_mut().expect("just registered")
    }

    /// A new reader begins with the oldest event that is still held.
    pub(crate) fn add_reader(&mut self) -> ReadPosition {
        let position = Arc::new(AtomicU64::new(self.first));
        self.readers.push(Arc::downgrade(&position));
        position
    }

    /// Drops the events that every reader has read.
    pub(crate) fn trim(&mut self) {
        let mut slowest = self.first + self.events.len() as u64;
        self.readers.retain(|reader| {
            reader
                .upgrade()
                .inspect(|next| slowest = slowest.min(next.load(Relaxed)))
                .is_some()
        });
        let read = (slowest - self.first) as usize;
        self.first = slowest;
        self.events.drain(..read);
    }
}

impl World {
    /// Adds an event to its type's queue, for every [`EventReader`](crate::EventReader) of that type.
    /// With no reader it is dropped, except before a container's first pass.
    pub fn send_event<E: Send + Sync + 'static>(&mut self, event: E) {
        let may_gain_readers = self.is_before_first_pass;
        let queue = EventQueue::of(self);
        if may_gain_readers || queue.readers.iter().any(|reader| reader.strong_count() > 0) {
            queue.events.push_back(event);
        }
    }
}
