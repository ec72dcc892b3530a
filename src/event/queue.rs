//! The events of one type that some reader has yet to read.

use super::attendance::{Attendance, FreshReaders};
use super::calendar::Calendar;
use super::positions::{Positions, ReadPosition};
use crate::base::codec::{AnySlice, AnyValue, Batch};
use crate::base::type_name::short_name;
use crate::base::unwind::FirstPanic;
use crate::world::{AnyQueue, Arrival, Catalogue, QueueKind, ResourceId, World};
use std::any::{Any, TypeId};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// A resource that users cannot name. Events are numbered from 0 in the order that they arrive.
pub(crate) struct EventQueue<E> {
    pub(crate) events: VecDeque<E>,
    pub(crate) marks: Marks,
    /// There is none until an event is scheduled.
    calendar: Option<Box<Calendar<E>>>,
}

/// The places in a queue. They are apart from the events, so that their code is compiled only once.
#[derive(Default)]
pub(crate) struct Marks {
    /// The number of the first event that is held.
    pub(crate) first: u64,
    /// The number of the first event that is part of the state. Earlier ones wait only for transient systems.
    first_in_state: u64,
    readers: Positions,
    transient_readers: Positions,
    /// Each is among the readers or the transient ones too.
    fresh_readers: FreshReaders,
    /// The one position of all the readers that take turns. It is among the readers too.
    in_turns: Weak<AtomicU64>,
}

impl Marks {
    /// A new reader begins with the oldest event that is part of the state.
    pub(crate) fn add_reader(&mut self, is_transient: bool) -> ReadPosition {
        let readers = if is_transient {
            &mut self.transient_readers
        } else {
            &mut self.readers
        };
        readers.add(self.first_in_state)
    }

    /// Has a new reader share the position of those that take turns, or makes its own theirs.
    pub(crate) fn take_turns(&mut self, next: &mut ReadPosition) {
        match self.in_turns.upgrade() {
            Some(shared) => *next = shared,
            None => self.in_turns = Arc::downgrade(next),
        }
    }

    /// How many of the held events are no part of the state.
    fn outside_state(&self) -> usize {
        (self.first_in_state - self.first) as usize
    }

    #[inline(never)]
    fn restart(&mut self, end: u64) {
        (self.first, self.first_in_state) = (0, 0);
        self.transient_readers.rewind();
        self.fresh_readers.restart(end);
    }
}

/// Gives `world` the queue that `new` makes, unless it has one of that type.
#[inline(never)]
fn register(
    world: &mut World,
    queue_type: TypeId,
    name: fn() -> String,
    kind: QueueKind,
    new: fn() -> AnyValue,
) -> ResourceId {
    let id = world.resources.add_cell(queue_type, Some(name));
    if !world.resources.is_present(id) {
        world.resources.replace(id, new());
        world.catalogue.saved.0.insert(queue_type, None);
        world.catalogue.queues.push(kind);
    }
    id
}

/// Adds a registered queue to a list that is sorted by name, unless it is there.
fn list_queue(listed: &mut Vec<QueueKind>, registered: &[QueueKind], event: TypeId) {
    if listed.iter().all(|kind| kind.event != event) {
        let kind = registered.iter().find(|kind| kind.event == event);
        let kind = *kind.expect("a registered queue");
        // Which destructor's panic is reported must not depend on when a run was resumed.
        let name = (kind.event_name)();
        let place = listed.partition_point(|other| (other.event_name)() <= name);
        listed.insert(place, kind);
    }
}

impl<E: Send + Sync + 'static> EventQueue<E> {
    pub(crate) fn register(world: &mut World) -> ResourceId {
        let kind = QueueKind {
            event: TypeId::of::<E>(),
            event_name: short_name::<E>,
            get: |world| {
                let queue = world.erased_resource(TypeId::of::<Self>());
                (queue.and_then(<dyn Any>::downcast_ref::<Self>))
                    .expect("users cannot remove a queue")
            },
            get_mut: |world| {
                let queue = world.erased_resource_mut(TypeId::of::<Self>());
                (queue.and_then(<dyn Any>::downcast_mut::<Self>))
                    .expect("users cannot remove a queue")
            },
        };
        let name = || ["Events<", &short_name::<E>(), ">"].concat();
        register(world, TypeId::of::<Self>(), name, kind, || {
            Box::new(Self {
                events: VecDeque::new(),
                marks: Marks::default(),
                calendar: None,
            })
        })
    }

    pub(crate) fn of(world: &mut World) -> &mut Self {
        if world.resource::<Self>().is_err() {
            Self::register(world);
        }
        world.resource_mut().expect("just registered")
    }

    /// Makes a new reader a fresh one. It gets no event that is waiting, unless no pass has run yet.
    pub(crate) fn make_fresh(
        world: &mut World,
        next: &ReadPosition,
        is_transient: bool,
    ) -> Arc<Attendance> {
        let catalogue = &mut world.catalogue;
        list_queue(
            &mut catalogue.queues_with_fresh_readers,
            &catalogue.queues,
            TypeId::of::<E>(),
        );
        let is_before_first_pass = world.ambient.is_before_first_pass;
        let queue = Self::of(world);
        if !is_before_first_pass {
            next.store(queue.end(), Relaxed);
        }
        queue.marks.fresh_readers.add(next.clone(), is_transient)
    }

    /// Takes events for later passes, each with its delay of at least 1.
    #[inline(never)]
    pub(crate) fn schedule(world: &mut World, events: impl IntoIterator<Item = (u64, E)>) {
        if Self::of(world).calendar.is_none() {
            world.list_calendar(TypeId::of::<E>());
        }
        let calendar = Self::of(world).calendar.get_or_insert_default();
        (events.into_iter()).for_each(|(passes, event)| calendar.add(passes, event));
    }

    /// Moves the events to the start of a new buffer. `VecDeque`'s own ways compile to far more for each type.
    #[inline(never)]
    fn repack(&mut self, capacity: usize) {
        let mut packed = Vec::with_capacity(capacity);
        while let Some(event) = self.events.pop_front() {
            packed.push(event);
        }
        self.events = packed.into();
    }

    /// Drops the events that every reader has read.
    pub(crate) fn trim(&mut self) {
        let end = self.end();
        self.marks.first_in_state = self.marks.readers.slowest(self.marks.first_in_state, end);
        self.trim_outside_state();
    }

    /// As [`trim`](Self::trim), for a transient system, which must not change when events leave the state.
    pub(crate) fn trim_outside_state(&mut self) {
        let slowest =
            (self.marks.transient_readers).slowest(self.marks.first, self.marks.first_in_state);
        let read = (slowest - self.marks.first) as usize;
        self.marks.first = slowest;
        // One at a time, since a second panic in a destructor would abort the process.
        let (drained, mut panics) = (self.events.drain(..read), FirstPanic::default());
        if std::mem::needs_drop::<E>() {
            drained.for_each(|event| panics.catch(|| drop(event)));
        }
        panics.resume();
    }
}

impl<E: Send + Sync + 'static> AnyQueue for EventQueue<E> {
    fn len(&self) -> usize {
        (self.end() - self.marks.first_in_state) as usize
    }

    fn event(&self, index: usize) -> &dyn Any {
        &self.events[self.marks.outside_state() + index]
    }

    fn make_contiguous(&mut self) {
        if !self.events.as_slices().1.is_empty() {
            self.repack(self.events.capacity());
        }
    }

    fn events(&self) -> AnySlice<'_> {
        let (events, wrapped) = self.events.as_slices();
        assert!(wrapped.is_empty(), "the queue was not made contiguous");
        AnySlice::new(&events[self.marks.outside_state()..])
    }

    fn end(&self) -> u64 {
        self.marks.first + self.events.len() as u64
    }

    fn replace(&mut self, batches: &mut [Box<dyn Batch>]) -> Option<Box<dyn Any + Send>> {
        (self.marks).restart(batches.iter().map(|batch| batch.len() as u64).sum());
        if batches.is_empty() && self.events.is_empty() {
            return None;
        }
        let mut events: Vec<E> = Vec::new();
        for batch in batches {
            let batch: &mut dyn Any = &mut **batch;
            events.append(batch.downcast_mut().expect("its own type"));
        }
        Some(Box::new(std::mem::replace(&mut self.events, events.into())))
    }

    fn arrivals(&self) -> Vec<Arrival<'_>> {
        (self.calendar.as_deref()).map_or(Vec::new(), Calendar::arrivals)
    }

    fn begin_pass(&mut self) {
        if let Some(calendar) = &mut self.calendar
            && calendar.advance(&mut self.events)
            && self.marks.readers.is_empty()
        {
            self.trim();
        }
    }

    fn end_pass(&mut self) {
        let end = self.end();
        if self.marks.fresh_readers.end_pass(end) {
            self.trim();
        } else {
            self.trim_outside_state();
        }
    }

    fn replace_scheduled(
        &mut self,
        batches: &mut [(u64, Box<dyn Batch>)],
    ) -> Option<Box<dyn Any + Send>> {
        let old = self.calendar.take();
        for (passes, batch) in batches {
            let batch: &mut dyn Any = &mut **batch;
            let events: &mut Vec<E> = batch.downcast_mut().expect("its own type");
            let calendar = self.calendar.get_or_insert_default();
            (events.drain(..)).for_each(|event| calendar.add(*passes, event));
        }
        old.map(|old| old as _)
    }

    fn shrink_to_fit(&mut self) {
        self.repack(self.events.len());
        if let Some(calendar) = &mut self.calendar {
            calendar.shrink_to_fit();
        }
    }
}

impl World {
    /// Adds an event to its type's queue, for every [`EventReader`](crate::EventReader) of that type.
    /// With no reader it is dropped, except before a container's first pass.
    pub fn send_event<E: Send + Sync + 'static>(&mut self, event: E) {
        let may_gain_readers = self.ambient.is_before_first_pass;
        let queue = EventQueue::of(self);
        queue.events.push_back(event);
        if !may_gain_readers && queue.marks.readers.is_empty() {
            queue.trim();
        }
    }

    /// Sends an event `passes` passes later, as [`EventWriter::send_after`](crate::EventWriter::send_after)
    /// does. Between passes and before the first, 1 means the start of the next. With 0 it is
    /// [`send_event`](Self::send_event).
    pub fn send_event_after<E: Send + Sync + 'static>(&mut self, passes: u64, event: E) {
        match passes {
            0 => self.send_event(event),
            _ => EventQueue::schedule(self, [(passes, event)]),
        }
    }

    /// Has each pass look at the calendar of an event type whose queue is registered.
    pub(crate) fn list_calendar(&mut self, event: TypeId) {
        let catalogue = &mut self.catalogue;
        list_queue(
            &mut catalogue.queues_with_calendars,
            &catalogue.queues,
            event,
        );
    }

    /// Lets the events that are due in a new pass join their queues.
    pub(crate) fn deliver_scheduled_events(&mut self) {
        self.for_each_queue(|all| &all.queues_with_calendars, |queue| queue.begin_pass());
    }

    /// Discards what waits for the fresh readers that have not run in this pass.
    pub(crate) fn discard_missed_events(&mut self) {
        self.for_each_queue(
            |all| &all.queues_with_fresh_readers,
            |queue| queue.end_pass(),
        );
    }

    /// A destructor's panic goes on afterwards.
    fn for_each_queue(
        &mut self,
        list: impl Fn(&Catalogue) -> &[QueueKind],
        step: impl Fn(&mut dyn AnyQueue),
    ) {
        let mut panics = FirstPanic::default();
        for position in 0..list(&self.catalogue).len() {
            let queue = (list(&self.catalogue)[position].get_mut)(self);
            panics.catch(|| step(queue));
        }
        panics.resume();
    }
}
