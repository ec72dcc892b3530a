//! A rebuild in two halves, between which a patch swaps points with others.

use super::NeighbourGrid;
use super::coordinate::{Coordinate, farthest_hit};
use super::region::{ENDLESS, Region};
use super::sort::{SortBuffers, gather};
use crate::parallel::Pool;
use crate::parallel::segments::Segments;
use crate::query::{ParLoop, QueryData, QueryFilter};

/// How many roundings a region is wider than the reach. A cut and a grid each round as they wrap a centre into
/// the box, so the grid may put it just outside the patch that owns it.
const REGION_ROUNDINGS: f64 = 8.0;

/// The same for the choice of ghosts. It is larger, since a rounded displacement lets a search that is just
/// inside the region find a point that is just outside.
const GHOST_ROUNDINGS: f64 = 24.0;

impl<S: Coordinate, const D: usize, T: Copy + Send + Sync> NeighbourGrid<S, D, T> {
    /// The corners `min` and `max`, and which axes are periodic.
    pub(crate) fn outline(&self) -> ([S; D], [S; D], [bool; D]) {
        let space = &self.points.space;
        (space.min, space.max, space.is_periodic)
    }

    /// Makes every search and count panic until the next rebuild.
    pub(crate) fn expire(&mut self) {
        self.region.expire();
    }

    /// How far from a patch, along each axis, a point must still be given to it.
    pub(crate) fn ghost_widths(&self, reach: S) -> [f64; D] {
        std::array::from_fn(|axis| self.widen(reach, axis, GHOST_ROUNDINGS))
    }

    fn widen(&self, reach: S, axis: usize, roundings: f64) -> f64 {
        let (farthest, space) = (farthest_hit(reach * reach), &self.points.space);
        farthest + roundings * S::ROUNDING * (space.magnitude(axis) + farthest)
    }

    /// The first half, which no search notices. `pick` sees each point where the grid puts it, and what it adds to
    /// `picks` is in the order of the points. `patches` is how many the cut has.
    pub(crate) fn gather_own<'w, Q: QueryData, F: QueryFilter, P: Send + Sync>(
        &mut self,
        items: ParLoop<'w, Q, F>,
        locate: impl Fn(Q::Item<'w>) -> ([S; D], T) + Sync,
        patches: usize,
        picks: &mut Segments<Vec<P>>,
        pick: impl Fn([S; D], &T, &mut Vec<P>) + Sync,
    ) {
        let (items, chunks) = self.sorter.begin_rows(items, patches);
        let (space, picks) = (&self.points.space, picks.split(chunks.len()));
        items.run(
            |chunk, rows| {
                gather(space, &chunks[chunk], rows.map(&locate));
                let picks = &mut *picks[chunk].claim();
                for point in chunks[chunk].claim().iter() {
                    pick(point.position, &point.payload, picks);
                }
            },
            |(), ()| (),
        );
    }

    /// The second half. `owned` is the two ends of the patch along each axis, infinite where no other patch lies
    /// beyond. With `ghosts`, the grid must have every point that is within the
    /// [`ghost_widths`](Self::ghost_widths) of those.
    pub(crate) fn finish_with_ghosts(
        &mut self,
        pool: &Pool,
        ghosts: &[([S; D], T)],
        owned: [[f64; 2]; D],
        reach: S,
        buffers: &mut SortBuffers<S, D, T>,
    ) {
        let space = &self.points.space;
        let mut region = Region::everywhere(space);
        for (axis, [low, high]) in owned.into_iter().enumerate() {
            let width = self.widen(reach, axis, REGION_ROUNDINGS);
            let ends = [low - width, high + width];
            let closes_up = space.is_periodic[axis] && ends[1] - ends[0] >= space.period(axis);
            if ends != ENDLESS && !closes_up {
                region.home[0][axis] = S::nearest_to(low.max(space.min[axis].into()));
                region.home[1][axis] = S::nearest_to(high.min(space.max[axis].into()));
                (region.ends[axis], region.reach) = (ends, reach);
            }
        }
        (self.sorter).gather_slice(pool, space, ghosts, |_, &ghost| ghost);
        self.sorter.swap_buffers(buffers);
        self.finish_rebuild(pool, region);
        self.sorter.swap_buffers(buffers);
    }
}
