//! A box of space, divided into equal smaller ones.

use crate::base::error::Error;
use crate::sim::Coordinate;
use serde::{Deserialize, Serialize};

/// The geometry of a cut. An `f32` converts exactly, so one kind of number serves both. The field names are part
/// of the manifest's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Boxes {
    /// Two or three. The first varies fastest in the numbers of the patches.
    pub(super) axes: Vec<Axis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Axis {
    pub(super) min: f64,
    pub(super) max: f64,
    pub(super) parts: usize,
    pub(super) is_periodic: bool,
}

impl Axis {
    /// Where part `index` begins. The last part ends at `max`.
    #[inline]
    pub(super) fn edge(&self, index: usize) -> f64 {
        if index == self.parts {
            return self.max;
        }
        self.min + (self.max - self.min) / self.parts as f64 * index as f64
    }

    /// The two ends of what a part owns. An end is infinite if no other part lies beyond it, or wraps round to there.
    pub(super) fn owned_ends(&self, part: usize) -> [f64; 2] {
        let is_ring = self.is_periodic && self.parts > 1;
        let mut ends = [f64::NEG_INFINITY, f64::INFINITY];
        if is_ring || part > 0 {
            ends[0] = self.edge(part);
        }
        if is_ring || part + 1 < self.parts {
            ends[1] = self.edge(part + 1);
        }
        ends
    }

    /// Brings the finite `x` into a periodic axis. The period is rounded to `S`, as a neighbour grid's is, or the
    /// two would disagree on a point that is many periods away.
    #[inline]
    fn wrap<S: Coordinate>(&self, x: S) -> f64 {
        let x: f64 = x.into();
        if !self.is_periodic || (self.min..self.max).contains(&x) {
            return x;
        }
        let side: f64 = S::nearest_to(self.max - self.min).into();
        self.min + (x.rem_euclid(side) - self.min.rem_euclid(side)).rem_euclid(side)
    }

    /// The part whose edges hold `x`. Past the ends, it is the nearest part.
    #[inline]
    pub(super) fn part_of(&self, x: f64) -> usize {
        let (side, last) = (self.max - self.min, self.parts - 1);
        // Rounding can put the estimate beside the part whose edges hold it.
        let mut part = (((x - self.min) / side * self.parts as f64) as usize).min(last);
        while part > 0 && x < self.edge(part) {
            part -= 1;
        }
        while part < last && x >= self.edge(part + 1) {
            part += 1;
        }
        part
    }
}

impl Boxes {
    pub(super) fn new<S: Coordinate, const D: usize>(
        min: [S; D],
        max: [S; D],
        parts: [usize; D],
        is_periodic: [bool; D],
    ) -> Result<Self, Error> {
        const { assert!(D == 2 || D == 3, "a cut has 2 or 3 dimensions") };
        if !(0..D).all(|axis| min[axis] < max[axis] && (max[axis] - min[axis]).finite()) {
            return Err(Error::InvalidArgument {
                argument: "a cut's corners",
                reason: format!(
                    "must be finite, with `max` above `min` on every axis, but are {min:?} and {max:?}"
                ),
            });
        }
        let axis = |axis: usize| Axis {
            min: min[axis].into(),
            max: max[axis].into(),
            parts: parts[axis],
            is_periodic: is_periodic[axis],
        };
        Ok(Self {
            axes: (0..D).map(axis).collect(),
        })
    }

    /// `None` if it overflows.
    pub(super) fn count(&self) -> Option<usize> {
        (self.axes.iter()).try_fold(1_usize, |count, axis| count.checked_mul(axis.parts))
    }

    /// Which part of each axis a patch is.
    pub(super) fn parts_of(&self, mut patch: usize) -> impl Iterator<Item = (&Axis, usize)> {
        self.axes.iter().map(move |axis| {
            let part = patch % axis.parts;
            patch /= axis.parts;
            (axis, part)
        })
    }

    /// `None` for a point that is not finite. It has a coordinate for each axis.
    #[inline]
    pub(super) fn owner<S: Coordinate>(&self, point: &[S]) -> Option<usize> {
        (self.axes.iter().zip(point).rev()).try_fold(0, |patch, (axis, &x)| {
            x.finite()
                .then(|| patch * axis.parts + axis.part_of(axis.wrap(x)))
        })
    }
}
