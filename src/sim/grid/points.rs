//! The positions of a grid in stored order. Searches work on these alone, and give indices into them.

use super::batch::BATCH;
use super::cells::Cells;
use super::coordinate::Float;
use super::region::ENDLESS;
use super::space::Space;

/// Positions in the order of their slots.
pub(super) struct Points<S, const D: usize> {
    pub(super) space: Space<S, D>,
    pub(super) cells: Cells<D>,
    /// Where each slot's points begin, and where the last one's end. Anything after that is unused.
    pub(super) starts: Vec<u32>,
    /// A batch of padding follows the last point, so that a batch may begin at any point.
    pub(super) positions: Vec<[S; D]>,
}

impl<S: Float, const D: usize> Points<S, D> {
    pub(super) fn empty(space: Space<S, D>) -> Self {
        let cells = Cells::new(&space, &[ENDLESS; D], 0);
        Self {
            space,
            cells,
            starts: vec![0; cells.slot_count() + 1],
            positions: vec![[S::ZERO; D]; BATCH],
        }
    }

    pub(super) fn len(&self) -> usize {
        self.positions.len().saturating_sub(BATCH)
    }

    /// The radii of a search that widens step by step up to `radius`.
    #[inline]
    pub(super) fn widening(&self, radius: S) -> impl Iterator<Item = S> {
        let doublings = std::iter::successors(Some(self.space.cell_size), |&r| Some(r + r));
        // Past the width of the table, every search reads all the points.
        let steps = doublings.take(self.cells.longest_axis().ilog2() as usize);
        steps.take_while(move |&step| step < radius).chain([radius])
    }
}

/// The places whose squared distance from `centre` is at most `limit`.
#[derive(Clone, Copy)]
pub(super) struct Ball<S, const D: usize> {
    pub(super) centre: [S; D],
    pub(super) limit: S,
}

impl<S: Float, const D: usize> Ball<S, D> {
    #[inline]
    pub(super) fn new(centre: [S; D], radius: S) -> Self {
        let limit = radius * radius;
        Self { centre, limit }
    }
}
