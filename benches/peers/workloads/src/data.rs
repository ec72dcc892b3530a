//! The component types. A crate can implement an engine's trait only for its own types, so a macro
//! defines them anew for each engine.

use rustc_hash::FxHasher;
use std::hash::Hasher;

/// A component of the workloads.
pub trait Data: Copy + Send + Sync + 'static {
    /// Tells the types apart in checksums.
    const NAME: &str;

    /// The value that entity number `index` starts with.
    fn start(index: usize) -> Self;

    /// The contents.
    fn floats(&self) -> &[f32];
}

/// A component that is one `f32`.
pub trait Scalar: Data {
    /// The value.
    fn get(&self) -> f32;

    /// The value, for writing.
    fn get_mut(&mut self) -> &mut f32;

    /// The component that takes this one's place when its entity is replaced.
    #[inline(always)]
    fn successor(mut self) -> Self {
        crate::kernels::count(self.get_mut());
        self
    }
}

/// A hash of every bit of the values that ignores their order, since engines order rows differently.
/// Checksums of parts combine by `wrapping_add`.
pub fn checksum_of<'a, T: Data>(values: impl IntoIterator<Item = &'a T>) -> u64 {
    let mut of_type = FxHasher::default();
    of_type.write(T::NAME.as_bytes());
    values.into_iter().fold(0, |sum: u64, value| {
        let mut hasher = of_type.clone();
        value
            .floats()
            .iter()
            .for_each(|float| hasher.write_u32(float.to_bits()));
        // The hash is nearly linear. Squared, errors in two rows do not cancel.
        sum.wrapping_add(hasher.finish().wrapping_pow(2))
    })
}

/// Defines the component types, each with the given attributes.
#[macro_export]
macro_rules! components {
    ($(#[$attribute:meta])*) => {
        $crate::components!(@all [$(#[$attribute])*]);
    };
    (@all $attributes:tt) => {
        $crate::components!(@scalars $attributes Count
            C0 C1 C2 C3 C4 C5 C6 C7 C8 C9 C10 C11 C12 C13 C14 C15 C16 C17 C18 C19 C20 C21 C22 C23 C24 C25);
        $crate::components!(@vectors $attributes Position Rotation Velocity);
        $crate::components!(@one $attributes Transform($crate::Mat4),
            |index| $crate::Mat4::from_translation($crate::Vec3::splat(index as f32)),
            |matrix| matrix.as_ref());
    };
    (@scalars $attributes:tt $($T:ident)*) => {$(
        $crate::components!(@one $attributes $T(f32),
            |index| $crate::kernels::fraction(Self::NAME, index),
            |value| std::slice::from_ref(value));

        impl $crate::Scalar for $T {
            #[inline(always)]
            fn get(&self) -> f32 {
                self.0
            }

            #[inline(always)]
            fn get_mut(&mut self) -> &mut f32 {
                &mut self.0
            }
        }
    )*};
    (@vectors $attributes:tt $($T:ident)*) => {$(
        $crate::components!(@one $attributes $T($crate::Vec3),
            |index| $crate::Vec3::new(index as f32, 1.0, 2.0),
            |vector| vector.as_ref());
    )*};
    (@one [$(#[$attribute:meta])*] $T:ident($Inner:ty), |$index:ident| $start:expr, |$inner:ident| $floats:expr) => {
        #[derive(Clone, Copy)]
        $(#[$attribute])*
        pub struct $T(pub $Inner);

        impl $crate::Data for $T {
            const NAME: &str = stringify!($T);

            #[inline(always)]
            fn start($index: usize) -> Self {
                Self($start)
            }

            #[inline(always)]
            fn floats(&self) -> &[f32] {
                let $inner = &self.0;
                $floats
            }
        }
    };
}

/// An array of `function::<T>(argument)` for the listed types.
#[macro_export]
macro_rules! call_for {
    ($function:ident($argument:expr): $($T:ident)*) => {
        [$($function::<$T>($argument)),*]
    };
}

/// An array of `function::<T>(argument)` for the 26 types that tell `frag_iter`'s tables apart.
#[macro_export]
macro_rules! for_fragments {
    ($function:ident($argument:expr)) => {
        $crate::call_for!($function($argument):
            C0 C1 C2 C3 C4 C5 C6 C7 C8 C9 C10 C11 C12 C13 C14 C15 C16 C17 C18 C19 C20 C21 C22 C23 C24 C25)
    };
}

/// The checksum of a whole world, given `column::<T>(world)`, the checksum of one type.
#[macro_export]
macro_rules! world_checksum {
    ($column:ident($world:expr)) => {
        $crate::for_fragments!($column($world))
            .into_iter()
            .chain($crate::call_for!($column($world): Count Position Rotation Velocity Transform))
            .fold(0, u64::wrapping_add)
    };
}

/// The starting bundles of the entities in a range. A parenthesised list of types nests.
#[macro_export]
macro_rules! rows {
    ($indices:expr; $($T:tt),*) => {
        ($indices).map(|index: usize| $crate::rows!(@value index ($($T),*)))
    };
    (@value $index:ident ($($T:tt),*)) => {
        ($($crate::rows!(@value $index $T),)*)
    };
    (@value $index:ident $T:ident) => {
        <$T as $crate::Data>::start($index)
    };
}
