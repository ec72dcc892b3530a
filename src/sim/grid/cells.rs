//! Cutting space into cells, and finding the cells that a search must read.
//!
//! Cell numbers wrap round a table whose size follows the number of points, so far-apart cells may
//! share a *slot*. Empty space then costs no memory, a droplet in a huge box still spreads over the
//! table, and a point outside the bounds is no special case.
//!
//! Searches are exact because a cell's number never falls as its coordinate rises, whatever the
//! rounding: the cells of an interval's two ends enclose the cells of all that lies between.
//!
//! A patch's table spans only its region. Along a periodic axis the cells then number the one period that has the
//! region in its middle, so a region that wraps round the box is in one piece. That period's ends are the *seams*.

use super::coordinate::{Float, farthest_hit};
use super::region::{ENDLESS, Ends};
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
    /// 2⁶⁴ / `slots`, rounded up and wrapped.
    turns_per_cell: u64,
    /// The most that rounding can misplace an image across the boundary.
    slack: f64,
    /// A search of a periodic axis that stays between these meets no image and no seam.
    direct: Ends,
    seams: Ends,
    period: f64,
}

/// The stretch of an axis that the table is shaped for.
#[derive(Clone, Copy)]
struct Extent {
    ends: Ends,
    length: f64,
    /// Whether it is a whole period.
    is_ring: bool,
}

impl Extent {
    fn new<S: Float, const D: usize>(space: &Space<S, D>, axis: usize, region: Ends) -> Self {
        let (min, max): (f64, f64) = (space.min[axis].into(), space.max[axis].into());
        if region == ENDLESS {
            return Self {
                ends: [min, max],
                length: space.side(axis).into(),
                is_ring: space.is_periodic[axis],
            };
        }
        let [low, high] = match space.is_periodic[axis] {
            true => region,
            false => [region[0].max(min), region[1].min(max)],
        };
        Self {
            ends: [low, high],
            // The first cell begins up to its width early.
            length: high - low + space.cell_size.into(),
            is_ring: false,
        }
    }

    /// How many cells `cell_size / slices` wide it has.
    fn cells(&self, cell_size: f64, slices: usize) -> u32 {
        let cells = self.length / cell_size * slices as f64;
        let part_cell = if self.is_ring { 0.0 } else { 1.0 + STAGGER };
        ((cells + part_cell) as u32).clamp(1, MOST_CELLS_PER_AXIS)
    }
}

impl Axis {
    fn new<S: Float, const D: usize>(
        space: &Space<S, D>,
        axis: usize,
        extent: Extent,
        slices: usize,
        slots: u32,
    ) -> Self {
        let (min, max): (f64, f64) = (space.min[axis].into(), space.max[axis].into());
        let ([low, high], cell_size) = (extent.ends, space.cell_size.into());
        let (origin, cells_per_length) = if extent.is_ring {
            // A period is a whole number of turns round the table, so images share a slot.
            let cells = extent.cells(cell_size, slices) / slots * slots;
            (min, f64::from(cells) / space.side(axis).into())
        } else {
            // If the box has too many cells to number, number those where floats are finest.
            let width = cell_size / slices as f64;
            let lowest = 0.0_f64.clamp(low, high) - f64::from(MOST_CELLS_PER_AXIS) * width;
            // A patch's cells line up with the box's, so that the stagger serves them too.
            let first = low - (low - min).rem_euclid(cell_size);
            (first.max(lowest), 1.0 / width)
        };
        let period = space.period(axis);
        let seams = if space.is_periodic[axis] && !extent.is_ring {
            let gap = (period - (high - low)) / 2.0;
            [low - gap, high + gap]
        } else {
            ENDLESS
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
            turns_per_cell: (u64::MAX / u64::from(slots)).wrapping_add(1),
            slack: 16.0 * (S::ROUNDING * space.magnitude(axis) + cell_rounding),
            direct: [min.max(seams[0]), max.min(seams[1])],
            seams,
            period,
        }
    }

    /// The image of a place in the box that lies between the seams.
    #[inline]
    fn between_seams(&self, x: f64) -> f64 {
        if self.seams[0] <= x && x <= self.seams[1] {
            x
        } else {
            self.across_seam(x)
        }
    }

    #[cold]
    #[inline(never)]
    fn across_seam(&self, x: f64) -> f64 {
        x + self.period.copysign(self.seams[0] - x)
    }

    /// The centre and the reach among the cells, for a search that is not direct. Cell numbers jump at a seam, so
    /// one that meets a seam reads them all.
    #[cold]
    #[inline(never)]
    fn search_between_seams(&self, centre: f64, reach: f64) -> (f64, f64) {
        let x = self.between_seams(centre);
        let is_clear = self.seams[0] < x - reach && x + reach < self.seams[1];
        (x, if is_clear { reach } else { f64::INFINITY })
    }

    #[inline]
    fn has_seams(&self) -> bool {
        self.seams != ENDLESS
    }

    /// The cast saturates, so places beyond the numbered cells fall into the outermost ones.
    #[inline]
    fn cell(&self, x: f64) -> u32 {
        ((x - self.origin) * self.cells_per_length + self.origin_cell) as u32
    }

    /// `cell % slots` without a division: the fraction of a turn round the table, times its size. With 64 bits
    /// of fraction, that is exact for every `u32`.
    #[inline]
    fn slot(&self, cell: u32) -> u32 {
        let fraction = self.turns_per_cell.wrapping_mul(u64::from(cell));
        ((u128::from(fraction) * u128::from(self.slots)) >> u64::BITS) as u32
    }

    #[inline]
    fn slots_around(&self, centre: f64, reach: f64) -> Slots {
        let (low, high) = (self.cell(centre - reach), self.cell(centre + reach));
        let first = self.slot(low);
        let end = first + (high - low).min(self.slots - 1) + 1;
        Slots {
            wrapped: end.saturating_sub(self.slots),
            first,
            end: end.min(self.slots),
        }
    }
}

/// The slots `0..wrapped` and then `first..end` of one axis.
#[derive(Clone, Copy, Default)]
struct Slots {
    wrapped: u32,
    first: u32,
    end: u32,
}

impl Slots {
    #[inline]
    fn lowest(self) -> u32 {
        if self.wrapped > 0 { 0 } else { self.first }
    }

    /// It is `end` after the last one.
    #[inline]
    fn after(self, slot: u32) -> u32 {
        if slot + 1 == self.wrapped {
            self.first
        } else {
            slot + 1
        }
    }
}

/// The slots that hold every point near some centre, as runs along x, in rising order and with no slot twice.
pub(super) struct Runs<const D: usize> {
    window: [Slots; D],
    /// The number of slots along each axis.
    shape: [u32; D],
    /// Where the next run begins.
    next: [u32; D],
}

impl<const D: usize> Iterator for Runs<D> {
    type Item = Range<usize>;

    #[inline(always)]
    fn next(&mut self) -> Option<Range<usize>> {
        let (window, next) = (&self.window, &mut self.next);
        if next[D - 1] == window[D - 1].end {
            return None;
        }
        let row = (1..D).rfold(0, |row, axis| (row + next[axis]) * self.shape[axis - 1]) as usize;
        let along_x = window[0];
        if next[0] != along_x.first {
            next[0] = along_x.first;
            return Some(row..row + along_x.wrapped as usize);
        }
        next[0] = along_x.lowest();
        next[1] = window[1].after(next[1]);
        if D == 3 && next[1] == window[1].end {
            next[1] = window[1].lowest();
            next[D - 1] = window[D - 1].after(next[D - 1]);
        }
        Some(row + along_x.first as usize..row + along_x.end as usize)
    }
}

/// The table of slots. Along x they are numbered in a row.
#[derive(Clone, Copy)]
pub(super) struct Cells<const D: usize> {
    axes: [Axis; D],
}

impl<const D: usize> Cells<D> {
    pub(super) fn new<S: Float>(space: &Space<S, D>, region: &[Ends; D], points: usize) -> Self {
        let extents: [Extent; D] =
            std::array::from_fn(|axis| Extent::new(space, axis, region[axis]));
        let cell_size = space.cell_size.into();
        let total = |shape: [u32; D]| {
            (shape.into_iter()).fold(1_usize, |total, n| total.saturating_mul(n as usize))
        };
        let mut shape = extents.map(|extent| extent.cells(cell_size, 1));
        let mut slices = [1; D];
        slices[0] = (points / total(shape)).clamp(1, MOST_SLICES);
        shape[0] = extents[0].cells(cell_size, slices[0]);
        while total(shape) > points.saturating_mul(SLOTS_PER_POINT).clamp(1, MOST_SLOTS) {
            *shape.iter_mut().max().expect("an axis") /= 2;
        }
        Self {
            axes: std::array::from_fn(|axis| {
                Axis::new(space, axis, extents[axis], slices[axis], shape[axis])
            }),
        }
    }

    pub(super) fn slot_count(&self) -> usize {
        self.axes.iter().map(|axis| axis.slots as usize).product()
    }

    pub(super) fn longest_axis(&self) -> u32 {
        self.axes.iter().fold(1, |most, axis| most.max(axis.slots))
    }

    pub(super) fn has_seams(&self) -> bool {
        self.axes.iter().any(Axis::has_seams)
    }

    #[inline]
    pub(super) fn slot<S: Float, const HAS_SEAMS: bool>(&self, point: [S; D]) -> u32 {
        let mut slot = 0;
        for index in (0..D).rev() {
            let (axis, x) = (&self.axes[index], point[index].into());
            let x = if HAS_SEAMS { axis.between_seams(x) } else { x };
            slot = slot * axis.slots + axis.slot(axis.cell(x));
        }
        slot
    }

    /// Covers each point whose squared distance, as `S` rounds it, may be at most `limit`. It also tells
    /// whether a point may be that near only as an image.
    #[inline(always)]
    pub(super) fn window<S: Float>(
        &self,
        space: &Space<S, D>,
        centre: [S; D],
        limit: S,
    ) -> (Runs<D>, bool) {
        let reach = farthest_hit(limit);
        let mut runs = Runs {
            window: [Slots::default(); D],
            shape: [0; D],
            next: [0; D],
        };
        let mut has_images = false;
        for (index, axis) in self.axes.iter().enumerate() {
            let (x, wide) = (centre[index].into(), reach + axis.slack);
            let crosses = space.is_periodic[index]
                && (x - wide <= axis.direct[0] || x + wide >= axis.direct[1]);
            has_images |= crosses;
            let (x, reach) = match crosses {
                false => (x, reach),
                true if axis.has_seams() => axis.search_between_seams(x, wide),
                true => (x, wide),
            };
            runs.window[index] = axis.slots_around(x, reach);
            runs.shape[index] = axis.slots;
            runs.next[index] = runs.window[index].lowest();
        }
        (runs, has_images)
    }
}
