//! A cell grid, for finding the points near a place. It knows nothing of atoms or periodic boxes.

use crate::space::{Vector, difference, length_squared};
use std::ops::Range;

/// A run of cells along x is one slice of memory, so short cells trim a search at no cost.
const CELLS_PER_RADIUS: Vector = [4.0, 1.0, 1.0];

/// How many points a search tests before it visits the hits: one for each bit of a mask.
const BATCH: usize = u64::BITS as usize;

/// Points sorted by cell.
///
/// Cell numbers wrap round a table whose size follows the number of points. Far-apart cells may share
/// an entry, so empty space costs no memory, and a droplet in a huge box still spreads over the table.
#[derive(Default)]
pub struct Grid {
    corner: Vector,
    cells_per_length: Vector,
    /// The table's size along each axis, a power of two.
    shape: [usize; 3],
    /// Where each entry's points begin, and where the last one's end.
    starts: Vec<u32>,
    points: Vec<Vector>,
    items: Vec<u32>,
}

impl Grid {
    /// Replaces the points, and suits the cells to searches of `radius`. A point's item is its index.
    pub fn rebuild(&mut self, points: &[Vector], radius: f64) {
        let count = u32::try_from(points.len()).expect("fewer than 2^32 points");
        self.fit(points, radius);

        // A counting sort: find where each entry ends, then fill it from the back.
        self.starts.clear();
        self.starts
            .resize(self.shape.iter().product::<usize>() + 1, 0);
        for &point in points {
            let entry = self.entry(self.cell(point));
            self.starts[entry] += 1;
        }
        for entry in 1..self.starts.len() {
            self.starts[entry] += self.starts[entry - 1];
        }
        self.points.resize(points.len(), [0.0; 3]);
        self.items.resize(points.len(), 0);
        for (item, &point) in (0..count).zip(points).rev() {
            let entry = self.entry(self.cell(point));
            self.starts[entry] -= 1;
            let slot = self.starts[entry] as usize;
            (self.points[slot], self.items[slot]) = (point, item);
        }
    }

    /// Visits each point nearer to `centre` than `radius`, in an order that the points alone decide.
    /// `visit` gets its item, its displacement from the centre, and the square of that.
    pub fn for_each_within(
        &self,
        centre: Vector,
        radius: f64,
        mut visit: impl FnMut(u32, Vector, f64),
    ) {
        self.for_each_run(centre, radius, |run| {
            let (points, items) = (&self.points[run.clone()], &self.items[run]);
            for (points, items) in points.chunks(BATCH).zip(items.chunks(BATCH)) {
                // Hits are too irregular to predict, so they are gathered without a branch.
                let mut hits = points.iter().rfold(0, |hits: u64, &point| {
                    let distance_squared = length_squared(difference(point, centre));
                    2 * hits + u64::from(distance_squared < radius * radius)
                });
                while hits != 0 {
                    let index = hits.trailing_zeros() as usize;
                    hits &= hits - 1;
                    let displacement = difference(points[index], centre);
                    visit(items[index], displacement, length_squared(displacement));
                }
            }
        });
    }

    /// Visits runs of `points` that cover the cube around `centre`, and hold no point twice.
    fn for_each_run(&self, centre: Vector, radius: f64, mut visit: impl FnMut(Range<usize>)) {
        let low = self.cell(centre.map(|x| x - radius));
        let high = self.cell(centre.map(|x| x + radius));
        let count = |axis: usize| (high[axis] - low[axis] + 1).min(self.shape[axis]);
        let first = low[0] & (self.shape[0] - 1);
        let before_wrap = count(0).min(self.shape[0] - first);
        for z in low[2]..low[2] + count(2) {
            for y in low[1]..low[1] + count(1) {
                let row = &self.starts[self.entry([0, y, z])..];
                for (x, cells) in [(first, before_wrap), (0, count(0) - before_wrap)] {
                    if cells > 0 {
                        visit(row[x] as usize..row[x + cells] as usize);
                    }
                }
            }
        }
    }

    /// Lays the cells over the points, in a table of a few entries for each at most.
    fn fit(&mut self, points: &[Vector], radius: f64) {
        let (mut low, mut high) = ([f64::INFINITY; 3], [f64::NEG_INFINITY; 3]);
        for point in points {
            for axis in 0..3 {
                low[axis] = low[axis].min(point[axis]);
                high[axis] = high[axis].max(point[axis]);
            }
        }
        self.corner = low;
        self.cells_per_length = CELLS_PER_RADIUS.map(|cells| cells / radius);
        let last_cell = self.cell(high);
        self.shape = [1; 3];
        while self.shape.iter().product::<usize>() <= points.len() {
            let too_short = (0..3).filter(|&axis| self.shape[axis] <= last_cell[axis]);
            match too_short.min_by_key(|&axis| self.shape[axis]) {
                Some(axis) => self.shape[axis] *= 2,
                None => break,
            }
        }
    }

    /// The cast saturates, so places beyond the numbered cells fall into the outermost ones.
    fn cell(&self, point: Vector) -> [usize; 3] {
        let along = |axis: usize| (point[axis] - self.corner[axis]) * self.cells_per_length[axis];
        [0, 1, 2].map(|axis| along(axis) as u32 as usize)
    }

    fn entry(&self, cell: [usize; 3]) -> usize {
        let wrapped = |axis: usize| cell[axis] & (self.shape[axis] - 1);
        (wrapped(2) * self.shape[1] + wrapped(1)) * self.shape[0] + wrapped(0)
    }
}
