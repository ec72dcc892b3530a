//! The box that a grid covers, and how it repeats.

use super::coordinate::{Float, difference};
use crate::base::error::Error;

#[derive(Clone, Copy, Debug)]
pub(super) struct Space<S, const D: usize> {
    pub(super) min: [S; D],
    pub(super) max: [S; D],
    pub(super) cell_size: S,
    pub(super) is_periodic: [bool; D],
    /// The side of each periodic axis, and zero for a bounded one. A shift by zero changes nothing, so searches
    /// treat all axes alike.
    periods: [S; D],
}

impl<S: Float, const D: usize> Space<S, D> {
    pub(super) fn new(
        min: [S; D],
        max: [S; D],
        cell_size: S,
        is_periodic: [bool; D],
    ) -> Result<Self, Error> {
        let period = |axis: usize| match is_periodic[axis] {
            true => max[axis] - min[axis],
            false => S::ZERO,
        };
        let space = Self {
            min,
            max,
            cell_size,
            is_periodic,
            periods: std::array::from_fn(period),
        };
        space.checked()
    }

    fn checked(self) -> Result<Self, Error> {
        const { assert!(D == 2 || D == 3, "a grid has 2 or 3 dimensions") };
        let (min, max, cell_size) = (self.min, self.max, self.cell_size);
        let refuse = |argument: &'static str, reason: String| {
            Err(Error::InvalidArgument { argument, reason })
        };
        for (argument, corner) in [("min", min), ("max", max)] {
            if !corner.into_iter().all(S::finite) {
                return refuse(argument, format!("must be finite, but is {corner:?}"));
            }
        }
        if (0..D).any(|axis| max[axis] <= min[axis]) {
            let reason = format!("must be above min {min:?} on every axis, but is {max:?}");
            return refuse("max", reason);
        }
        if !(0..D).all(|axis| self.side(axis).finite()) {
            let reason = format!("{max:?} is so far from min {min:?} that a side overflows");
            return refuse("max", reason);
        }
        if !cell_size.finite() || cell_size <= S::ZERO {
            let reason = format!("must be finite and above zero, but is {cell_size:?}");
            return refuse("cell_size", reason);
        }
        Ok(self)
    }

    #[inline]
    pub(super) fn side(&self, axis: usize) -> S {
        self.max[axis] - self.min[axis]
    }

    /// Zero for a bounded axis.
    #[inline]
    pub(super) fn period(&self, axis: usize) -> f64 {
        self.periods[axis].into()
    }

    /// The size of the largest coordinate in the box, which rounding errors follow.
    pub(super) fn magnitude(&self, axis: usize) -> f64 {
        f64::max(self.min[axis].into().abs(), self.max[axis].into().abs())
    }

    #[inline]
    fn has_images(&self) -> bool {
        self.is_periodic != [false; D]
    }

    /// Where the grid puts `point`: inside the box along each periodic axis, and nowhere if not finite.
    #[inline]
    pub(super) fn place(&self, point: [S; D]) -> Option<[S; D]> {
        if (0..D).all(|axis| self.holds(axis, point[axis])) {
            Some(point)
        } else {
            self.place_outsider(point)
        }
    }

    #[inline]
    fn holds(&self, axis: usize, x: S) -> bool {
        self.min[axis] <= x && x < self.max[axis]
    }

    #[cold]
    fn place_outsider(&self, point: [S; D]) -> Option<[S; D]> {
        (point.into_iter().all(S::finite))
            .then(|| std::array::from_fn(|axis| self.wrap(axis, point[axis])))
    }

    fn wrap(&self, axis: usize, x: S) -> S {
        if !self.is_periodic[axis] || self.holds(axis, x) {
            return x;
        }
        let (min, side) = (self.min[axis], self.side(axis));
        let lift = |x: S| if x < S::ZERO { x + side } else { x };
        // Remainders are exact, so a far point keeps all the digits that it has.
        let wrapped = min + lift(lift(x % side) - lift(min % side));
        if self.holds(axis, wrapped) {
            wrapped
        } else {
            min
        }
    }

    /// From `centre` to `point`, or to its nearest image.
    #[inline]
    pub(super) fn displacement(&self, point: [S; D], centre: [S; D]) -> [S; D] {
        let direct = difference(point, centre);
        if self.has_images() {
            self.minimum_image(direct)
        } else {
            direct
        }
    }

    /// For each axis, a length that the [`displacement`](Self::displacement) of no point between `min` and
    /// `max` falls short of. It is exact, because it takes the same steps, and rounding keeps their order.
    #[inline]
    pub(super) fn gap(&self, min: [S; D], max: [S; D], centre: [S; D]) -> [S; D] {
        let larger = |a: S, b: S| if a > b { a } else { b };
        let smaller = |a: S, b: S| if a < b { a } else { b };
        let from_zero = |low: S, high: S| larger(larger(low, -high), S::ZERO);
        std::array::from_fn(|axis| {
            let (low, high) = (min[axis] - centre[axis], max[axis] - centre[axis]);
            let direct = from_zero(low, high);
            if !self.is_periodic[axis] {
                return direct;
            }
            let side = self.side(axis);
            let [below, above] = [-side, side].map(|shift| from_zero(low + shift, high + shift));
            smaller(direct, smaller(below, above))
        })
    }

    /// The shortest image of a displacement between two points that have been placed.
    #[inline]
    pub(super) fn minimum_image(&self, mut displacement: [S; D]) -> [S; D] {
        for (axis, x) in displacement.iter_mut().enumerate() {
            let side = self.periods[axis];
            let above = if *x > side * S::HALF { side } else { S::ZERO };
            let below = if *x < -side * S::HALF { side } else { S::ZERO };
            *x = *x - (above - below);
        }
        displacement
    }
}
