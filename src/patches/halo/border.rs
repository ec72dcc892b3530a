//! Which other patches need a copy of a point.

use crate::patches::boxes::{Axis, Boxes};

/// One patch's view of the cut, along one axis.
#[derive(Clone, Copy)]
struct Line {
    axis: Axis,
    /// How far from a part a point is still needed there.
    width: f64,
    /// No other part needs a point that lies strictly between these.
    interior: [f64; 2],
}

impl Line {
    /// The first part that needs a point at `x`, and how many do. They may go on from the last part to the first.
    #[inline]
    fn parts_near(&self, x: f64) -> (usize, usize) {
        let Axis {
            min, max, parts, ..
        } = self.axis;
        let (side, mut ends) = (max - min, [x - self.width, x + self.width]);
        let mut turns = 0;
        if self.axis.is_periodic {
            if 2.0 * self.width >= side {
                return (0, parts);
            }
            if ends[0] < min {
                (ends[0], turns) = (ends[0] + side, turns + 1);
            }
            if ends[1] >= max {
                (ends[1], turns) = (ends[1] - side, turns + 1);
            }
        }
        let [first, last] = ends.map(|end| self.axis.part_of(end));
        (first, (turns * parts + last + 1 - first).min(parts))
    }
}

/// The two ends of a patch along each axis. An end is infinite if no other patch lies beyond it.
pub(super) fn owned_ends<const D: usize>(boxes: Option<&Boxes>, patch: usize) -> [[f64; 2]; D] {
    let mut owned = [[f64::NEG_INFINITY, f64::INFINITY]; D];
    let parts = boxes.into_iter().flat_map(|boxes| boxes.parts_of(patch));
    for (ends, (axis, part)) in owned.iter_mut().zip(parts) {
        *ends = axis.owned_ends(part);
    }
    owned
}

/// The edges of one patch, and what lies beyond them.
pub(super) struct Border<const D: usize> {
    lines: [Line; D],
    patch: usize,
}

impl<const D: usize> Border<D> {
    pub(super) fn new(boxes: &Boxes, patch: usize, widths: [f64; D]) -> Self {
        let owned = owned_ends::<D>(Some(boxes), patch);
        let line = |number: usize| {
            let (axis, width, [low, high]) = (boxes.axes[number], widths[number], owned[number]);
            Line {
                axis,
                width,
                interior: [low + width, high - width],
            }
        };
        Self {
            lines: std::array::from_fn(line),
            patch,
        }
    }

    /// Whether it is plain that no other patch needs the point.
    #[inline]
    pub(super) fn is_interior(&self, point: [f64; D]) -> bool {
        (self.lines.iter().zip(point)).fold(true, |is_interior, (line, x)| {
            is_interior & (line.interior[0] < x) & (x < line.interior[1])
        })
    }

    /// Visits each other patch that needs the point, once. Along a periodic axis the point must be in the box.
    #[inline(never)]
    pub(super) fn for_each_patch_near(&self, point: [f64; D], mut visit: impl FnMut(usize)) {
        // A flat cut is one layer of a solid one.
        let mut near = [(0, 1, 1); 3];
        for ((near, line), x) in near.iter_mut().zip(&self.lines).zip(point) {
            let (first, count) = line.parts_near(x);
            *near = (first, count, line.axis.parts);
        }
        let along = |axis: usize| {
            let (first, count, parts) = near[axis];
            (first..first + count).map(move |part| part.checked_sub(parts).unwrap_or(part))
        };
        for z in along(2) {
            for y in along(1) {
                let row = (z * near[1].2 + y) * near[0].2;
                let patches = along(0).map(|x| row + x);
                (patches.filter(|&patch| patch != self.patch)).for_each(&mut visit);
            }
        }
    }
}
