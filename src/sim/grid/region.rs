//! The part of space in which a grid has all the points of its model, and the guard that keeps searches inside.
//!
//! That is all of space, unless a halo filled the grid. Then it is the patch's box, widened on each side by the
//! reach and by a margin for rounding.

use super::coordinate::{Float, farthest_hit};
use super::space::Space;

/// The two ends of a stretch of one axis. Along a periodic axis they may lie outside the box.
pub(super) type Ends = [f64; 2];

pub(super) const ENDLESS: Ends = [f64::NEG_INFINITY, f64::INFINITY];

#[derive(Clone, Copy)]
pub(super) struct Region<S, const D: usize> {
    /// The corners of a part of the grid's box. A search of at most `reach` from there needs no other check.
    pub(super) home: [[S; D]; 2],
    pub(super) reach: S,
    pub(super) ends: [Ends; D],
    /// Whether the points may no longer be searched or counted.
    is_expired: bool,
}

impl<S: Float, const D: usize> Region<S, D> {
    pub(super) fn everywhere(space: &Space<S, D>) -> Self {
        Self {
            home: [space.min, space.max],
            reach: S::nearest_to(f64::INFINITY),
            ends: [ENDLESS; D],
            is_expired: false,
        }
    }

    pub(super) fn expire(&mut self) {
        (self.home[1], self.is_expired) = (self.home[0], true);
    }

    /// Whether a search is plainly valid and inside the region, with a centre that needs no wrapping.
    #[inline]
    pub(super) fn is_routine(&self, centre: [S; D], radius: S) -> bool {
        let [min, max] = &self.home;
        (0..D).all(|axis| min[axis] <= centre[axis] && centre[axis] < max[axis])
            && S::ZERO <= radius
            && radius <= self.reach
    }

    /// Panics if the points are those of an earlier pass.
    #[inline]
    pub(super) fn assert_current(&self) {
        assert!(
            !self.is_expired,
            "this grid's halo has not run in this pass, and neither a checkpoint nor a patch that moves would have \
             the points of an earlier one; put the halo before every use of the grid, under the same conditions"
        );
    }

    /// Panics unless the region holds every place whose squared distance from the placed `centre` is at most
    /// `limit`. The search's `radius` is for the message.
    #[inline(never)]
    pub(super) fn guard(&self, space: &Space<S, D>, centre: [S; D], radius: S, limit: S) {
        self.assert_current();
        if self.ends == [ENDLESS; D] {
            return;
        }
        let farthest = farthest_hit(limit);
        let is_inside = |axis: usize| {
            let ([low, high], period) = (self.ends[axis], space.period(axis));
            let x: f64 = centre[axis].into();
            let images = [x, x - period, x + period];
            (images.into_iter()).any(|x| low <= x - farthest && x + farthest <= high)
        };
        assert!(
            (0..D).all(is_inside),
            "a search of radius {radius:?} around {centre:?} leaves the patch's halo, whose reach is {:?}, and \
             could miss points of other patches; widen the halo, or run `migrate` before it if the centre has \
             left the patch",
            self.reach
        );
    }
}
