//! The parameters of row systems.

use super::declare::Declare;
use super::param::Context;
use super::resource::{CHECKED_BEFORE_STAGE, Res};
use crate::base::tuples::for_tuples;
use crate::command::{Flush, Queue, RowCommands};
use crate::parallel::segments::Segments;
use crate::query::{Query, QueryCache, QueryData, QueryFilter, ReadOnlyData};
use crate::world::{ResourceId, StageView};
use atomic_refcell::AtomicRefMut;

/// A parameter of a row function: any [`QueryData`], [`Res`], `Option<Res>`, [`Time`](crate::Time),
/// [`Random`](crate::Random), [`Names`](crate::Names), [`Links`](crate::relations::Links),
/// [`Edges`](crate::networks::Edges), [`Occupancy`](crate::lattices::Occupancy), [`RowCommands`], a
/// [`RowEventWriter`](crate::RowEventWriter) or [`RowMoves`](crate::lattices::RowMoves).
///
/// A [`Query`] that only reads is one too, to look up other entities. It must not be able to reach a value that the
/// function writes, since the result would then depend on which row came first. The same goes for a
/// [`Single`](crate::queries::Single).
///
/// # Safety
/// The trait is sealed. Beyond `Data`, it touches only what `declare` reports.
#[diagnostic::on_unimplemented(
    message = "a row function cannot take `{Self}`",
    note = "it can take `&T`, `&mut T` or an `Option` of those if `T` derives `Component`, and `Entity`, `Has<T>`, a struct that derives `QueryData`, a `Query` or `Single` that only reads, `Res<T>`, `Time`, `Step`, `Random`, `Names`, `Links<R>`, `Edges<E>`, `Occupancy<L>`, `RowCommands`, `RowEventWriter<E>` and `RowMoves<L>`"
)]
pub unsafe trait RowParam {
    /// Its part of the system's query.
    #[doc(hidden)]
    type Data: QueryData + 'static;

    #[doc(hidden)]
    type State: Send + Sync + 'static;

    /// Held while a run of rows is visited.
    #[doc(hidden)]
    type Block<'w>;

    #[doc(hidden)]
    type Item<'a>;

    /// Whether it has a buffer per block, so that blocks must be opened one by one.
    #[doc(hidden)]
    const PER_BLOCK: bool = false;

    #[doc(hidden)]
    fn declare(declare: &mut Declare<'_>) -> Self::State;

    /// Called before the rows are visited, whenever the world's structure may have changed.
    #[doc(hidden)]
    fn refresh(_state: &mut Self::State, _world: StageView<'_>) {}

    #[doc(hidden)]
    fn split(_state: &mut Self::State, _blocks: usize) {}

    /// # Safety
    /// The state was declared and refreshed for the context's world, and the caller has that access for `'w`.
    #[doc(hidden)]
    unsafe fn open<'w>(
        state: &'w Self::State,
        context: &Context<'w>,
        block: usize,
    ) -> Self::Block<'w>;

    #[doc(hidden)]
    fn item<'a>(
        block: &'a mut Self::Block<'_>,
        data: <Self::Data as QueryData>::Item<'a>,
    ) -> Self::Item<'a>;

    /// Called for every parameter before any is flushed, so that events follow commands.
    #[doc(hidden)]
    fn apply_commands(_state: &mut Self::State, _flush: &mut Flush<'_>) {}

    #[doc(hidden)]
    fn flush(_state: &mut Self::State, _flush: &mut Flush<'_>) {}
}

#[diagnostic::do_not_recommend]
// SAFETY: it touches nothing beyond its data.
unsafe impl<D: QueryData + 'static> RowParam for D {
    type Data = D;
    type State = ();
    type Block<'w> = ();
    type Item<'a> = D::Item<'a>;

    fn declare(_: &mut Declare<'_>) {}

    #[inline]
    unsafe fn open<'w>((): &'w (), _: &Context<'w>, _: usize) {}

    #[inline]
    fn item<'a>((): &'a mut Self::Block<'_>, data: D::Item<'a>) -> D::Item<'a> {
        data
    }
}

// SAFETY: it reads what its terms declare, and writes nothing.
unsafe impl<D: ReadOnlyData + 'static, F: QueryFilter + 'static> RowParam for Query<'_, D, F> {
    type Data = ();
    type State = QueryCache<D, F>;
    type Block<'w> = Query<'w, D, F>;
    type Item<'a> = Query<'a, D, F>;

    fn declare(declare: &mut Declare<'_>) -> Self::State {
        declare.query_of_other_rows::<D, F>()
    }

    #[inline]
    fn refresh(cache: &mut Self::State, world: StageView<'_>) {
        cache.refresh::<D, F>(world);
    }

    #[inline]
    unsafe fn open<'w>(cache: &'w Self::State, context: &Context<'w>, _: usize) -> Self::Block<'w> {
        // SAFETY: the caller has the access and has refreshed it, and any number of blocks may read at once.
        unsafe { cache.query_as_refreshed(context.world, context.ticks) }
    }

    #[inline]
    fn item<'a>(query: &'a mut Self::Block<'_>, (): ()) -> Self::Item<'a> {
        query.reborrow()
    }
}

// SAFETY: it reads the one resource that it declares.
unsafe impl<T: Send + Sync + 'static> RowParam for Option<Res<'_, T>> {
    type Data = ();
    type State = ResourceId;
    type Block<'w> = Option<&'w T>;
    type Item<'a> = Option<Res<'a, T>>;

    fn declare(declare: &mut Declare<'_>) -> ResourceId {
        declare.resource::<T>(false, false)
    }

    #[inline]
    unsafe fn open<'w>(id: &'w ResourceId, context: &Context<'w>, _: usize) -> Option<&'w T> {
        // SAFETY: the caller has the declared access.
        unsafe { context.world.resource(*id) }
    }

    #[inline]
    fn item<'a>(value: &'a mut Self::Block<'_>, (): ()) -> Self::Item<'a> {
        value.map(Res)
    }
}

// SAFETY: as for the `Option`.
unsafe impl<T: Send + Sync + 'static> RowParam for Res<'_, T> {
    type Data = ();
    type State = ResourceId;
    type Block<'w> = &'w T;
    type Item<'a> = Res<'a, T>;

    fn declare(declare: &mut Declare<'_>) -> ResourceId {
        declare.resource::<T>(false, true)
    }

    #[inline]
    unsafe fn open<'w>(id: &'w ResourceId, context: &Context<'w>, block: usize) -> &'w T {
        // SAFETY: the caller's promise.
        unsafe { Option::<Self>::open(id, context, block) }.expect(CHECKED_BEFORE_STAGE)
    }

    #[inline]
    fn item<'a>(value: &'a mut Self::Block<'_>, (): ()) -> Res<'a, T> {
        Res(value)
    }
}

// SAFETY: it touches nothing in the world.
unsafe impl RowParam for RowCommands<'_> {
    type Data = ();
    type State = Segments<Queue>;
    type Block<'w> = AtomicRefMut<'w, Queue>;
    type Item<'a> = RowCommands<'a>;
    const PER_BLOCK: bool = true;

    fn declare(declare: &mut Declare<'_>) -> Self::State {
        if declare.is_recorder() {
            declare.refuse("takes `RowCommands` twice, which has no one order; keep one".into());
        }
        declare.recorder();
        Segments::default()
    }

    fn split(queues: &mut Self::State, blocks: usize) {
        queues.split(blocks);
    }

    #[inline]
    unsafe fn open<'w>(queues: &'w Self::State, _: &Context<'w>, block: usize) -> Self::Block<'w> {
        queues.in_use()[block].claim()
    }

    #[inline]
    fn item<'a>(queue: &'a mut Self::Block<'_>, (): ()) -> RowCommands<'a> {
        RowCommands::new(queue)
    }

    fn apply_commands(queues: &mut Self::State, flush: &mut Flush<'_>) {
        flush.apply(queues);
    }
}

/// A row function's parameters as one. A plain tuple would be query data.
pub struct ParamList<T>(T);

macro_rules! param_list {
    ($($T:ident $t:ident),*) => {
        #[allow(unused_variables, unused_unsafe, non_snake_case, clippy::unused_unit)]
        #[diagnostic::do_not_recommend]
        // SAFETY: the list declares and touches what its members do.
        unsafe impl<$($T: RowParam),*> RowParam for ParamList<($($T,)*)> {
            type Data = ($($T::Data,)*);
            type State = ($($T::State,)*);
            type Block<'w> = ($($T::Block<'w>,)*);
            type Item<'a> = ($($T::Item<'a>,)*);
            const PER_BLOCK: bool = false $(|| $T::PER_BLOCK)*;

            fn declare(declare: &mut Declare<'_>) -> Self::State {
                ($($T::declare(declare),)*)
            }

            #[inline]
            fn refresh(($($t,)*): &mut Self::State, world: StageView<'_>) {
                $($T::refresh($t, world);)*
            }

            fn split(($($t,)*): &mut Self::State, blocks: usize) {
                $($T::split($t, blocks);)*
            }

            #[inline]
            unsafe fn open<'w>(($($t,)*): &'w Self::State, context: &Context<'w>, block: usize) -> Self::Block<'w> {
                // SAFETY: the caller's promise covers each member.
                unsafe { ($($T::open($t, context, block),)*) }
            }

            #[inline]
            fn item<'a>(($($t,)*): &'a mut Self::Block<'_>, ($($T,)*): <Self::Data as QueryData>::Item<'a>) -> Self::Item<'a> {
                ($($T::item($t, $T),)*)
            }

            fn flush(($($t,)*): &mut Self::State, flush: &mut Flush<'_>) {
                $($T::apply_commands($t, flush);)*
                $($T::flush($t, flush);)*
            }
        }
    };
}

for_tuples!(param_list);
