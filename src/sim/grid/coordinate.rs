//! The number types of a grid.

use super::batch::Batched;
use std::fmt::Debug;
use std::ops::{Add, Mul, Neg, Rem, Sub};

/// The type of a [`NeighbourGrid`](crate::NeighbourGrid)'s coordinates: `f32` or `f64`.
#[diagnostic::on_unimplemented(message = "a grid's coordinates are `f32` or `f64`, not `{Self}`")]
pub trait Coordinate: Float {}

pub trait Float:
    Copy
    + Batched
    + Debug
    + PartialOrd
    + Send
    + Sync
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Rem<Output = Self>
    + Neg<Output = Self>
    + 'static
{
    const ZERO: Self;
    const HALF: Self;
    /// A bound on the relative error of one operation.
    const ROUNDING: f64;
    /// Results below this may lose all their digits.
    const UNDERFLOW: f64;

    fn finite(self) -> bool;

    fn nearest_to(value: f64) -> Self;

    fn append_le(self, bytes: &mut Vec<u8>);

    /// `bytes` is as long as the number.
    fn from_le(bytes: &[u8]) -> Self;
}

macro_rules! coordinate {
    ($($float:ident),*) => {$(
        impl Coordinate for $float {}

        impl Float for $float {
            const ZERO: Self = 0.0;
            const HALF: Self = 0.5;
            const ROUNDING: f64 = $float::EPSILON as f64;
            const UNDERFLOW: f64 = $float::MIN_POSITIVE as f64;

            #[inline]
            fn finite(self) -> bool {
                self.is_finite()
            }

            #[inline]
            fn nearest_to(value: f64) -> Self {
                value as Self
            }

            #[inline]
            fn append_le(self, bytes: &mut Vec<u8>) {
                bytes.extend_from_slice(&self.to_le_bytes());
            }

            #[inline]
            fn from_le(bytes: &[u8]) -> Self {
                Self::from_le_bytes(bytes.try_into().expect("the bytes of one number"))
            }
        }
    )*};
}

coordinate!(f32, f64);

#[inline]
pub(super) fn length_squared<S: Float, const D: usize>(vector: [S; D]) -> S {
    let mut sum = vector[0] * vector[0];
    for &x in &vector[1..] {
        sum = sum + x * x;
    }
    sum
}

/// No displacement whose squared length, as `S` rounds it, is at most `limit` is longer than this.
#[inline(always)]
pub(super) fn farthest_hit<S: Float>(limit: S) -> f64 {
    (limit.into() + S::UNDERFLOW).sqrt() * (1.0 + 4.0 * S::ROUNDING)
}

/// `to - from`.
#[inline]
pub(super) fn difference<S: Float, const D: usize>(mut to: [S; D], from: [S; D]) -> [S; D] {
    for axis in 0..D {
        to[axis] = to[axis] - from[axis];
    }
    to
}
