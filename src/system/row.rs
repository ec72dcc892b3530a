//! Row systems: the function sees one entity, and the engine owns the loop.

use super::body::{Body, RowCallable};
use super::config::{IntoSystems, SystemConfig};
use super::label::{OrderTarget, Target};
use super::param::Context;
use super::row_param::{ParamList, RowParam};
use crate::base::tuples::for_tuples;
use crate::base::type_name::debug_as_name;
use crate::base::unwind::FirstPanic;
use crate::command::Flush;
use crate::parallel::Seek;
use crate::query::{Blocks, Matches, QueryCache, QueryData, QueryFilter, Selection};
use crate::store::{Table, Ticks};
use crate::world::StageView;
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::ops::Range;

/// A function for [`each`]: it is `Fn + Sync`, takes [`RowParam`]s and returns `()`. The trait is
/// sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a row function",
    note = "it can take `&T`, `&mut T` or an `Option` of those if `T` derives `Component`, and `Entity`, `Has<T>`, a struct that derives `QueryData`, a `Query` or `Single` that only reads, `Res<T>`, `Time`, `Step`, `Random`, `Names`, `Links<R>`, `Edges<E>`, `Occupancy<L>`, `RowCommands`, `RowEventWriter<E>` and `RowMoves<L>`",
    note = "write `RowCommands` for `Commands`, `RowEventWriter` for `EventWriter`, `RowMoves` for `Moves`, and `each(f).filter::<With<T>>()` for a filter",
    note = "to take `ResMut`, `Claims` or `Contributions`, write other entities, change what it captures or return an error, drop `each` and loop over a `Query`: `query.par_mut().for_each(..)`"
)]
pub trait RowFunction<Marker>: Send + Sync + 'static {
    #[doc(hidden)]
    type Params: RowParam;

    #[doc(hidden)]
    const SEAL: Seal;

    #[doc(hidden)]
    fn call(&self, params: <Self::Params as RowParam>::Item<'_>);
}

/// No other crate can name it, and so none can implement [`RowFunction`].
pub struct Seal;

macro_rules! row_function {
    ($($T:ident $t:ident),*) => {
        // The two bounds work as in `ParamFunction`.
        #[diagnostic::do_not_recommend]
        impl<F, $($T: RowParam),*> RowFunction<fn($($T),*)> for F
        where
            F: Fn($($T),*) + Fn($($T::Item<'_>),*) + Send + Sync + 'static,
        {
            type Params = ParamList<($($T,)*)>;
            const SEAL: Seal = Seal;

            #[inline(always)]
            fn call(&self, ($($t,)*): ($($T::Item<'_>,)*)) {
                #[inline(always)]
                fn call<$($T),*>(function: &impl Fn($($T),*), ($($t,)*): ($($T,)*)) {
                    (*function)($($t),*)
                }
                call(self, ($($t,)*))
            }
        }
    };
}

for_tuples!(row_function);

/// Makes a system that calls `function` for every entity that has the components it takes. The rows
/// are split across threads when that pays.
///
/// ```
/// # use weft_ecs::prelude::*;
/// # #[derive(Component)] struct Speed(f32);
/// # #[derive(Component)] struct Resting;
/// struct Gravity(f32);
///
/// fn fall(speed: &mut Speed, gravity: Res<Gravity>) {
///     speed.0 -= gravity.0;
/// }
///
/// # let mut sim = Container::builder().build()?;
/// sim.add_system(each(fall).filter::<Without<Resting>>())?;
/// # Ok::<(), weft_ecs::Error>(())
/// ```
pub fn each<F: RowFunction<M>, M>(function: F) -> Each<F, M> {
    Each {
        function,
        block_rows: None,
        types: PhantomData,
    }
}

/// A row system, from [`each`].
#[must_use = "pass it to `add_system`"]
pub struct Each<F, M, Filter = (), const WIDE: bool = false> {
    function: F,
    block_rows: Option<NonZeroUsize>,
    types: PhantomData<fn() -> (M, Filter)>,
}

debug_as_name!([F, M, Filter, const WIDE: bool] Each<F, M, Filter, WIDE>);

impl<F, M, Filter, const WIDE: bool> Each<F, M, Filter, WIDE> {
    /// Uses wider vector instructions (AVX2) where the processor has them.
    ///
    /// It speeds up a function that the compiler can vectorise, while its data is in the cache. The loop is
    /// compiled twice.
    ///
    /// Arithmetic rounds as before, but the two loops may differ in what Rust leaves unspecified: the sign and
    /// payload of a NaN, and which zero `max` or `min` gives for `0.0` and `-0.0`. `copysign`, `is_sign_negative`,
    /// `total_cmp` and `to_bits` carry such a difference into ordinary values, so test `is_nan` before you call them.
    pub fn wide(self) -> Each<F, M, Filter, true> {
        Each {
            function: self.function,
            block_rows: self.block_rows,
            types: PhantomData,
        }
    }

    /// Visits only the entities that also pass `More`.
    pub fn filter<More: QueryFilter>(self) -> Each<F, M, (Filter, More), WIDE> {
        Each {
            function: self.function,
            block_rows: self.block_rows,
            types: PhantomData,
        }
    }

    /// Sets the fewest rows that go to one thread, for a few very heavy rows. Zero means the default:
    /// 8 to 64 by the table's length, or up to 4,096 if the system records commands or events.
    pub fn block_size(self, rows: usize) -> Self {
        Self {
            block_rows: NonZeroUsize::new(rows),
            ..self
        }
    }
}

impl<F: 'static, M, Filter, const WIDE: bool> OrderTarget<()> for Each<F, M, Filter, WIDE> {
    fn into_target(self) -> Target {
        Target::function::<F>()
    }
}

#[diagnostic::do_not_recommend]
impl<F: RowFunction<M>, M: 'static, Filter: QueryFilter + 'static, const WIDE: bool> IntoSystems<()>
    for Each<F, M, Filter, WIDE>
{
    type Config = SystemConfig;

    fn into_config(self) -> SystemConfig {
        SystemConfig::new::<F>(|declare| {
            Body::Rows(Box::new(Bound {
                query: declare.query::<Data<F, M>, Filter>(),
                state: F::Params::declare(declare),
                each: self,
            }))
        })
    }
}

type Data<F, M> = <<F as RowFunction<M>>::Params as RowParam>::Data;

struct Bound<F: RowFunction<M>, M, Filter: QueryFilter, const WIDE: bool> {
    each: Each<F, M, Filter, WIDE>,
    query: QueryCache<Data<F, M>, Filter>,
    state: <F::Params as RowParam>::State,
}

impl<F: RowFunction<M>, M, Filter: QueryFilter, const WIDE: bool> Bound<F, M, Filter, WIDE> {
    #[inline]
    fn select<'w>(
        &'w self,
        world: StageView<'w>,
        ticks: Ticks,
    ) -> Selection<'w, Data<F, M>, Filter> {
        self.query.select(world, ticks)
    }

    /// # Safety
    /// The caller has the declared access to these rows, which lie in `block` if that matters.
    #[inline]
    unsafe fn visit(
        &self,
        context: &Context<'_>,
        matches: Matches<'_, Data<F, M>, Filter>,
        block: usize,
    ) {
        #[cfg(target_arch = "x86_64")]
        if WIDE && std::arch::is_x86_feature_detected!("avx2") {
            // SAFETY: the caller's promise, and the processor has the feature.
            return unsafe { self.visit_wide(context, matches, block) };
        }
        // SAFETY: the caller's promise.
        unsafe { self.visit_narrow(context, matches, block) }
    }

    /// # Safety
    /// As for [`visit`](Self::visit).
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    unsafe fn visit_wide(
        &self,
        context: &Context<'_>,
        matches: Matches<'_, Data<F, M>, Filter>,
        block: usize,
    ) {
        // SAFETY: the caller's promise.
        unsafe { self.row_loop(context, matches, block) }
    }

    /// Never inlined, so that the function has one caller, which makes the compiler readier to inline it.
    ///
    /// # Safety
    /// As for [`visit`](Self::visit).
    #[inline(never)]
    unsafe fn visit_narrow(
        &self,
        context: &Context<'_>,
        matches: Matches<'_, Data<F, M>, Filter>,
        block: usize,
    ) {
        // SAFETY: the caller's promise.
        unsafe { self.row_loop(context, matches, block) }
    }

    /// # Safety
    /// As for [`visit`](Self::visit).
    #[inline(always)]
    unsafe fn row_loop(
        &self,
        context: &Context<'_>,
        matches: Matches<'_, Data<F, M>, Filter>,
        block: usize,
    ) {
        // SAFETY: the caller's promise.
        let (mut block, rows) =
            unsafe { (F::Params::open(&self.state, context, block), matches.open()) };
        let call: Call<F, M> = F::call;
        let call = if WIDE { disguised(call) } else { call };
        rows.fold(
            (),
            #[inline(always)]
            |(), data| {
                let params = F::Params::item(&mut block, <Data<F, M>>::shorten(data));
                call(&self.each.function, params);
            },
        );
    }
}

type Call<F, M> = for<'a> fn(&F, <<F as RowFunction<M>>::Params as RowParam>::Item<'a>);

/// Returns `function`, which the optimiser finds out only in its main round of inlining.
///
/// It inlines a large row function only into a sole caller, and `wide()` has two loops. Hidden from the
/// early round, the `#[inline(always)]` wrapper stays that sole caller, takes the function in, and is then
/// copied into both loops.
#[inline(always)]
fn disguised<T: Copy>(function: T) -> T {
    #[inline]
    fn read<T: Copy>(value: &T) -> T {
        *value
    }
    let read: fn(&T) -> T = read;
    read(&function)
}

impl<F: RowFunction<M>, M, Filter: QueryFilter, const WIDE: bool> RowCallable
    for Bound<F, M, Filter, WIDE>
{
    #[inline]
    fn refresh(&mut self, world: StageView<'_>) {
        self.query.refresh::<Data<F, M>, Filter>(world);
        F::Params::refresh(&mut self.state, world);
    }

    fn split(&mut self, world: StageView<'_>) -> usize {
        self.refresh(world);
        let blocks = self.block_count(world);
        F::Params::split(&mut self.state, blocks);
        blocks
    }

    fn block_count(&self, world: StageView<'_>) -> usize {
        Blocks::new(self.select(world, world.ticks()), self.each.block_rows)
            .fine_if(!F::Params::PER_BLOCK)
            .count()
    }

    unsafe fn call_blocks(&self, context: &Context<'_>, mut blocks: Range<usize>) {
        let mut at = Blocks::new(
            self.select(context.world, context.ticks),
            self.each.block_rows,
        )
        .fine_if(!F::Params::PER_BLOCK);
        // Going on after a panic makes the recorded commands the same however blocks were grouped.
        let mut panics = FirstPanic::default();
        while !blocks.is_empty() {
            at = at.seek(blocks.start);
            let end = if F::Params::PER_BLOCK {
                blocks.start + 1
            } else {
                blocks.end
            };
            let (matches, next) = at.span(blocks.start, end);
            // SAFETY: the caller has these blocks to itself.
            panics.catch(|| unsafe { self.visit(context, matches, blocks.start) });
            blocks.start = next;
        }
        panics.resume();
    }

    unsafe fn call_rows(&self, context: &Context<'_>, table: &Table, rows: Range<usize>) {
        if let Some(matches) = self.select(context.world, context.ticks).table(table) {
            // SAFETY: the caller has these rows, and with no output no parameter cares about blocks.
            unsafe { self.visit(context, matches.within(rows), 0) };
        }
    }

    fn chosen_block_rows(&self) -> Option<usize> {
        self.each.block_rows.map(NonZeroUsize::get)
    }

    unsafe fn call_all(&mut self, context: &Context<'_>) {
        if F::Params::PER_BLOCK {
            let blocks = self.split(context.world);
            // SAFETY: the caller has all the rows, and they were just split.
            return unsafe { self.call_blocks(context, 0..blocks) };
        }
        self.refresh(context.world);
        let mut selection = self.select(context.world, context.ticks);
        while let Some(matches) = selection.next_table() {
            // SAFETY: the caller has all the rows, and no parameter cares about blocks.
            unsafe { self.visit(context, matches, 0) };
        }
    }

    fn flush(&mut self, flush: &mut Flush<'_>) {
        F::Params::flush(&mut self.state, flush);
    }
}
