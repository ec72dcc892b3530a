//! The workloads that run systems.

use crate::{Mat4, Vec3};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// Systems in `mixed`.
pub const MIXED_SYSTEMS: usize = 32;
/// Systems in `plan_2000`: those of `mixed`, over and over.
pub const PLANNED_SYSTEMS: usize = 2_000;
/// Entities on which `plan_2000` runs its plan once, untimed, for the checksum.
pub const PLANNED_ENTITIES: usize = 16;
/// Entities that each of the 8 systems of `commands` replaces.
pub const REPLACED: usize = 5_000;
/// Systems in `empty_100` besides the one with the [`PassCounter`].
pub const EMPTY_SYSTEMS: usize = 99;
/// Entities in each of the 4 tables of `suite_schedule`.
pub const SUITE_TABLE: usize = 10_000;
/// Entities in `heavy_compute`.
pub const HEAVY_ENTITIES: usize = 1_000;
/// Entities in `large_row`.
pub const LARGE_ROW_ENTITIES: usize = 50_000;

/// The order in which a system of `commands` records.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recording {
    /// Every despawn, then every spawn.
    Grouped,
    /// A despawn and a spawn for each entity.
    Alternating,
}

/// What the last system of `empty_100` ticks, so that there is something to compare.
#[derive(Clone, Default)]
pub struct PassCounter(Arc<AtomicU64>);

impl PassCounter {
    /// Counts a pass. One system calls it, so it needs no locked instruction.
    #[inline(always)]
    pub fn tick(&self) {
        self.0.store(self.passes() + 1, Ordering::Relaxed);
    }

    /// The passes so far.
    #[inline(always)]
    pub fn passes(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// The starting matrix and position of each entity in `heavy_compute`.
pub fn heavy_rows() -> impl ExactSizeIterator<Item = (Mat4, Vec3)> {
    (0..HEAVY_ENTITIES).map(|index| (Mat4::from_rotation_x(1.0 + index as f32), Vec3::ONE))
}

/// `count` values of `function::<Written, First, Second>(argument)`, cycling through the 16 access
/// patterns of `mixed`. In order, 32 of them make 12 stages, and every write is read.
#[macro_export]
macro_rules! mixed_systems {
    ($count:expr, $function:ident($($argument:expr)?)) => {
        $crate::mixed_systems!(@cycle $count, $function, ($($argument)?),
            (C0 C4 C5) (C1 C5 C8) (C2 C6 C11) (C3 C7 C14)
            (C4 C8 C1) (C5 C9 C4) (C6 C10 C7) (C7 C11 C10)
            (C8 C12 C13) (C9 C13 C0) (C10 C14 C3) (C11 C15 C6)
            (C12 C0 C9) (C13 C1 C12) (C14 C2 C15) (C15 C3 C2))
    };
    (@cycle $count:expr, $function:ident, $arguments:tt, $(($W:ident $A:ident $B:ident))*) => {{
        let makers = [$(&(|| $function::<$W, $A, $B> $arguments) as &dyn Fn() -> _),*];
        makers.iter().cycle().take($count).map(|make| make()).collect::<Vec<_>>()
    }};
}

/// The starting bundles of `mixed`, in two halves, since most engines' tuples end before 16.
#[macro_export]
macro_rules! mixed_rows {
    ($entities:expr) => {
        $crate::rows!(0..$entities; (C0, C1, C2, C3, C4, C5, C6, C7), (C8, C9, C10, C11, C12, C13, C14, C15))
    };
}

/// An array of `function::<T>(argument)` for the 8 types of `commands`, one for each system.
#[macro_export]
macro_rules! for_recorders {
    ($function:ident($argument:expr)) => {
        $crate::call_for!($function($argument): C0 C1 C2 C3 C4 C5 C6 C7)
    };
}

/// Calls `world.spawn_batch(bundles)`, or the like, for each table of `suite_schedule`.
#[macro_export]
macro_rules! spawn_suite {
    ($world:ident.$spawn:ident) => {
        let table = 0..$crate::schedules::SUITE_TABLE;
        $world.$spawn($crate::rows!(table.clone(); C0, C1));
        $world.$spawn($crate::rows!(table.clone(); C0, C1, C2));
        $world.$spawn($crate::rows!(table.clone(); C0, C1, C2, C3));
        $world.$spawn($crate::rows!(table; C0, C1, C2, C4));
    };
}
