//! Cutting space into cells, and finding the cells that a search must read.
//!
//! Cell numbers wrap round a table whose size follows the number of points, so far-apart cells may
//! share a *slot*. Empty space then costs no memory, a droplet in a huge box still spreads over the
//! table, and a point outside the bounds is no special case.
//!
//! Searches are exact because a cell's number never falls as its coordinate rises, whatever the
//! rounding: the cells of an interval's two ends enclose the cells of all that lies between.

use super::coordinate::Float;
use super::space::Space;
use std::ops::Range;

/// The origin's cell is numbered about twice this, so a whole period on either side fits a `u32`.
const MOST_CELLS_PER_AXIS: u32 = 1 << 29;

const MOST_SLOTS: usize = 1 << 30;
const SLOTS_PER_POINT: usize = 2;

/// A run of cells along x is one slice of memory, so cutting them thinner trims a search for free.
const MOST_SLICES: usize = 4;

/// Cells start this share of their width early. Points with round coordinates then lie inside cells
/// and not on their edges, where each search would have to read one more.
const STAGGER: f64 = 1.0 / 64.0;

#[derive(Clone, Copy)]
struct Axis {
    origin: f64,
    cells_per_length: f64,
    origin_cell: f64,
    slots: u32,
    /// The most that rounding can misplace an image across the boundary.
    slack: f64,
}

impl Axis {
    /// How many cells `cell_size / slices` wide the box has.
    fn cells<S: Float, const D: usize>(space: &Space<S, D>, axis: usize, slices: usize) -> u32 {
        let cells = space.side(axis).into() / space.cell_size.into() * slices as f64;
        let part_cell = if space.is_periodic {
            0.0
        } else {
            1.0 + STAGGER
        };
        ((cells + part_cell) as u32).clamp(1, MOST_CELLS_PER_AXIS)
    }

    fn new<S: Float, const D: usize>(
        space: &Space<S, D>,
        axis: usize,
        slices: usize,
        slots: u32,
    ) -> Self {
        let (min, max): (f64, f64) = (space.min[axis].into(), space.max[axis].into());
        let (origin, cells_per_length) = if space.is_periodic {
            // A period is a whole number of turns round the table, so images share a slot.
            let cells = Self::cells(space, axis, slices) / slots * slots;
            (min, f64::from(cells) / space.side(axis).into())
        } else {
            // If the box has too many cells to number, number those where floats are finest.
            let width = space.cell_size.into() / slices as f64;
            let lowest = 0.0_f64.clamp(min, max) - f64::from(MOST_CELLS_PER_AXIS) * width;
            (min.max(lowest), 1.0 / width)
        };
        let origin_cell = f64::from(2 * MOST_CELLS_PER_AXIS / slots * slots) + STAGGER;
        // This bites only on cells far thinner than any reach, and keeps NaN out of `cell`.
        let cells_per_length = cells_per_length.min(f64::MAX);
        let cell_rounding = f64::EPSILON * origin_cell / cells_per_length;
        Self {
            origin,
            cells_per_length,
            origin_cell,
            slots,
            slack: 16.0 * (S::ROUNDING * min.abs().max(max.abs()) + cell_rounding),
        }
    }

    /// The cast saturates, so places beyond the numbered cells fall into the outermost ones.
    #[inline]
    fn cell(&self, x: f64) -> u32 {
        ((x - self.origin) * self.cells_per_length + self.origin_cell) as u32
    }

    #[inline]
    fn slots_around(&self, centre: f64, reach: f64) -> Slots {
        let (low, high) = (self.cell(centre - reach), self.cell(centre + reach));
        let first = low % self.slots;
        let end = first + (high - low).min(self.slots - 1) + 1;
        Slots {
            wrapped: end.saturating_sub(self.slots),
            first,
            end: end.min(self.slots),
        }
    }
}

/// The slots `0..wrapped` and then `first..end` of one axis.
#[derive(Clone, Copy)]
struct Slots {
    wrapped: u32,
    first: u32,
    end: u32,
}

impl Slots {
    const ONLY: Self = Self {
        wrapped: 0,
        first: 0,
        end: 1,
    };

    #[inline]
    fn iter(self) -> impl Iterator<Item = usize> {
        let gap = self.first - self.wrapped;
        (0..self.end - gap).map(move |n| (if n < self.wrapped { n } else { n + gap }) as usize)
    }
}

/// The slots that hold every point near some centre.
pub(super) struct Window {
    slots: [Slots; 3],
    /// Whether a point may be near only as an image.
    pub(super) has_images: bool,
}

/// The table of slots. Along x they are numbered in a row.
#[derive(Clone, Copy)]
pub(super) struct Cells<const D: usize> {
    axes: [Axis; D],
}

impl<const D: usize> Cells<D> {
    pub(super) fn new<S: Float>(space: &Space<S, D>, points: usize) -> Self {
        let total = |shape: [u32; D]| {
            (shape.into_iter()).fold(1_usize, |total, n| total.saturating_mul(n as usize))
        };
        let mut shape = std::array::from_fn(|axis| Axis::cells(space, axis, 1));
        let mut slices = [1; D];
        slices[0] = (points / total(shape)).clamp(1, MOST_SLICES);
        shape[0] = Axis::cells(space, 0, slices[0]);
        while total(shape) > points.saturating_mul(SLOTS_PER_POINT).clamp(1, MOST_SLOTS) {
            *shape.iter_mut().max().expect("an axis") /= 2;
        }
        Self {
            axes: std::array::from_fn(|axis| Axis::new(space, axis, slices[axis], shape[axis])),
        }
    }

    pub(super) fn slot_count(&self) -> usize {
        self.axes.iter().map(|axis| axis.slots as usize).product()
    }

    pub(super) fn longest_axis(&self) -> u32 {
        self.axes.iter().fold(1, |most, axis| most.max(axis.slots))
    }

    #[inline]
    pub(super) fn slot<S: Float>(&self, point: [S; D]) -> u32 {
        let mut slot = 0;
        for index in (0..D).rev() {
            let axis = &self.axes[index];
            slot = slot * axis.slots + axis.cell(point[index].into()) % axis.slots;
        }
        slot
    }

    /// Covers each point whose squared distance, as `S` rounds it, may be at most `limit`.
    #[inline]
    pub(super) fn window<S: Float>(&self, space: &Space<S, D>, centre: [S; D], limit: S) -> Window {
        let reach = (limit.into() + S::UNDERFLOW).sqrt() * (1.0 + 4.0 * S::ROUNDING);
        let mut window = Window {
            slots: [Slots::ONLY; 3],
            has_images: false,
        };
        for (index, axis) in self.axes.iter().enumerate() {
            let (x, wide) = (centre[index].into(), reach + axis.slack);
            let crosses = space.is_periodic
                && (x - wide <= space.min[index].into() || x + wide >= space.max[index].into());
            window.has_images |= crosses;
            window.slots[index] = axis.slots_around(x, if crosses { wide } else { reach });
        }
        window
    }

    /// Visits the window as runs of slots, in rising order and with no slot twice.
    #[inline]
    pub(super) fn for_each_run(&self, window: &Window, mut visit: impl FnMut(Range<usize>)) {
        let [along_x, along_y, along_z] = window.slots;
        for z in along_z.iter() {
            for y in along_y.iter() {
                let row = (z * self.axes[1].slots as usize + y) * self.axes[0].slots as usize;
                let (mut first, mut end) = match along_x.wrapped {
                    0 => (along_x.first, along_x.end),
                    wrapped => (0, wrapped),
                };
                // One call site, so that `visit` is inlined however large it is.
                loop {
                    visit(row + first as usize..row + end as usize);
                    if end == along_x.end {
                        break;
                    }
                    (first, end) = (along_x.first, along_x.end);
                }
            }
        }
    }
}
