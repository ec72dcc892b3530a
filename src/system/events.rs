//! Event queues as system parameters.

use super::declare::Declare;
use super::param::{Context, Run, SystemParam};
use super::row_param::RowParam;
use super::state::{Kept, KeptList};
use crate::base::error::Fault;
use crate::base::type_name::short_name;
use crate::command::Flush;
use crate::event::{
    Attendance, EventQueue, EventReader, EventWriter, FreshEventReader, ReadPosition,
    RowEventWriter, Written,
};
use crate::parallel::Cost;
use crate::parallel::segments::Segments;
use crate::parallel::slices::Parallel;
use crate::world::ResourceId;
use atomic_refcell::AtomicRefMut;
use std::sync::Arc;

pub struct ReaderState {
    queue: ResourceId,
    next: ReadPosition,
    is_transient: bool,
    loop_cost: Cost,
}

// SAFETY: it reads the one resource that it declares.
unsafe impl<E: Send + Sync + 'static> SystemParam for EventReader<'_, E> {
    type State = ReaderState;
    type Item<'w> = EventReader<'w, E>;

    fn declare(declare: &mut Declare<'_>) -> ReaderState {
        EventQueue::<E>::register(declare.world);
        declare.needs.has_output = true;
        let is_transient = declare.needs.access.is_transient;
        let next = EventQueue::<E>::of(declare.world)
            .marks
            .add_reader(is_transient);
        ReaderState {
            queue: declare.resource::<EventQueue<E>>(false, true),
            next,
            is_transient,
            loop_cost: Cost::default(),
        }
    }

    #[inline]
    unsafe fn fetch<'w>(state: &'w mut ReaderState, run: &Run<'w>) -> EventReader<'w, E> {
        // SAFETY: the caller has the declared access.
        let queue = unsafe { run.context.world.resource(state.queue) };
        let parallel = Parallel {
            pool: &run.context.world.ambient().pool,
            cost: Some(&state.loop_cost),
        };
        EventReader::new(
            queue.expect("users cannot remove a queue"),
            &state.next,
            parallel,
        )
    }

    fn flush(state: &mut ReaderState, flush: &mut Flush<'_>) {
        if state.is_transient {
            trim(flush, EventQueue::<E>::trim_outside_state);
        } else {
            trim(flush, EventQueue::<E>::trim);
        }
    }

    fn list_kept<'a>(state: &'a mut ReaderState, list: &mut KeptList<'a>) {
        list.0
            .push(Kept::Reader(std::any::TypeId::of::<E>(), &state.next));
    }
}

// SAFETY: it declares and touches what a plain reader does.
unsafe impl<E: Send + Sync + 'static> SystemParam for FreshEventReader<'_, E> {
    type State = (ReaderState, Arc<Attendance>);
    type Item<'w> = FreshEventReader<'w, E>;

    fn declare(declare: &mut Declare<'_>) -> Self::State {
        let reader = EventReader::<E>::declare(declare);
        let attendance =
            EventQueue::<E>::make_fresh(declare.world, &reader.next, reader.is_transient);
        (reader, attendance)
    }

    #[inline]
    unsafe fn fetch<'w>(
        (reader, attendance): &'w mut Self::State,
        run: &Run<'w>,
    ) -> Self::Item<'w> {
        attendance.note_run();
        // SAFETY: the caller's promise.
        FreshEventReader(unsafe { EventReader::fetch(reader, run) })
    }

    #[inline]
    unsafe fn begin_run((_, attendance): &mut Self::State, _: &Run<'_>) {
        attendance.note_run();
    }

    fn flush((reader, _): &mut Self::State, flush: &mut Flush<'_>) {
        EventReader::<E>::flush(reader, flush);
    }

    fn list_kept<'a>((reader, _): &'a mut Self::State, list: &mut KeptList<'a>) {
        EventReader::<E>::list_kept(reader, list);
    }
}

/// One of several readers that take turns, so that only one of them gets each event.
pub(crate) struct ReaderInTurn<'w, E>(pub(crate) EventReader<'w, E>);

// SAFETY: it declares and touches what a plain reader does.
unsafe impl<E: Send + Sync + 'static> SystemParam for ReaderInTurn<'_, E> {
    type State = ReaderState;
    type Item<'w> = ReaderInTurn<'w, E>;

    fn declare(declare: &mut Declare<'_>) -> ReaderState {
        let mut reader = EventReader::<E>::declare(declare);
        (EventQueue::<E>::of(declare.world).marks).take_turns(&mut reader.next);
        reader
    }

    unsafe fn fetch<'w>(reader: &'w mut ReaderState, run: &Run<'w>) -> Self::Item<'w> {
        // SAFETY: the caller's promise.
        ReaderInTurn(unsafe { EventReader::fetch(reader, run) })
    }

    fn flush(reader: &mut ReaderState, flush: &mut Flush<'_>) {
        EventReader::<E>::flush(reader, flush);
    }

    fn list_kept<'a>(reader: &'a mut ReaderState, list: &mut KeptList<'a>) {
        EventReader::<E>::list_kept(reader, list);
    }
}

fn trim<E: Send + Sync + 'static>(flush: &mut Flush<'_>, how: impl FnOnce(&mut EventQueue<E>)) {
    let trimmed = crate::base::unwind::catch(|| how(EventQueue::of(flush.world)));
    flush.report.faults.extend(trimmed.err().map(Fault::from));
}

fn declare_writer<E: Send + Sync + 'static>(declare: &mut Declare<'_>) -> Segments<Written<E>> {
    let queue = EventQueue::<E>::register(declare.world).0;
    if declare.needs.access.appends.contains(queue) {
        let event = short_name::<E>();
        declare.refuse(format!(
            "has two writers of `{event}` events, which would have no one order; keep one"
        ));
    }
    declare.needs.access.appends.grow_and_insert(queue);
    declare.needs.has_output = true;
    Segments::default()
}

fn flush_writer<E: Send + Sync + 'static>(
    written: &mut Segments<Written<E>>,
    flush: &mut Flush<'_>,
) {
    let mut queue = EventQueue::<E>::of(flush.world);
    for Written { now, later } in written.drain() {
        queue.events.extend(now.drain(..));
        if !later.is_empty() {
            EventQueue::schedule(flush.world, later.drain(..));
            queue = EventQueue::of(flush.world);
        }
    }
    trim(flush, EventQueue::<E>::trim);
}

// SAFETY: it touches nothing in the world until the stage has ended.
unsafe impl<E: Send + Sync + 'static> SystemParam for EventWriter<'_, E> {
    type State = Segments<Written<E>>;
    type Item<'w> = EventWriter<'w, E>;

    fn declare(declare: &mut Declare<'_>) -> Self::State {
        declare_writer(declare)
    }

    #[inline]
    unsafe fn fetch<'w>(written: &'w mut Self::State, _: &Run<'w>) -> EventWriter<'w, E> {
        EventWriter(written)
    }

    fn flush(written: &mut Self::State, flush: &mut Flush<'_>) {
        flush_writer(written, flush);
    }
}

// SAFETY: it touches nothing in the world until the stage has ended.
unsafe impl<E: Send + Sync + 'static> RowParam for RowEventWriter<'_, E> {
    type Data = ();
    type State = Segments<Written<E>>;
    type Block<'w> = AtomicRefMut<'w, Written<E>>;
    type Item<'a> = RowEventWriter<'a, E>;
    const PER_BLOCK: bool = true;

    fn declare(declare: &mut Declare<'_>) -> Self::State {
        declare_writer(declare)
    }

    fn split(written: &mut Self::State, blocks: usize) {
        written.split(blocks);
    }

    #[inline]
    unsafe fn open<'w>(written: &'w Self::State, _: &Context<'w>, block: usize) -> Self::Block<'w> {
        written.in_use()[block].claim()
    }

    #[inline]
    fn item<'a>(events: &'a mut Self::Block<'_>, (): ()) -> RowEventWriter<'a, E> {
        RowEventWriter(events)
    }

    fn flush(written: &mut Self::State, flush: &mut Flush<'_>) {
        flush_writer(written, flush);
    }
}
