//! Finding the entities that another patch owns.

use crate::base::entity::Entity;
use crate::parallel::segments::Segments;
use crate::patches::cut::Place;
use crate::patches::locate::Locate;
use crate::patches::patch::Patch;
use crate::query::{Query, QueryFilter, ReadOnlyData};

/// The test of a row is so light that smaller blocks would mostly add calls.
const BLOCK_ROWS: usize = 2048;

#[derive(Clone, Copy)]
pub(super) struct Leaver {
    pub(super) entity: Entity,
    pub(super) destination: usize,
}

pub(super) struct Search {
    patch: Patch,
    /// The corners of a box in which every point stays. For any other the cut is asked, so the two cannot disagree.
    min: [f64; 3],
    max: [f64; 3],
    by_block: Segments<Vec<Leaver>>,
    leavers: Vec<Leaver>,
}

impl Search {
    pub(super) fn new(patch: &Patch) -> Self {
        let (mut min, mut max) = ([f64::NEG_INFINITY; 3], [f64::INFINITY; 3]);
        let parts = (patch.cut.boxes().into_iter()).flat_map(|boxes| boxes.parts_of(patch.index));
        for (number, (axis, part)) in parts.enumerate() {
            [min[number], max[number]] = axis.owned_ends(part);
            // Rounding must not put an edge beyond the box.
            if max[number].is_finite() {
                max[number] = max[number].min(axis.max);
            }
        }
        Self {
            patch: patch.clone(),
            min,
            max,
            by_block: Segments::default(),
            leavers: Vec::new(),
        }
    }

    /// Those of the latest run, in the order of its query.
    pub(super) fn leavers(&self) -> &[Leaver] {
        &self.leavers
    }

    pub(super) fn run<F: Locate<D, P>, D: ReadOnlyData, P: Place, Filter: QueryFilter>(
        &mut self,
        query: Query<'_, (Entity, D), Filter>,
        function: &F,
    ) {
        // A panic in an earlier run may have left some.
        self.by_block.clear();
        self.leavers.clear();
        let rows = query.into_loop().block_size(BLOCK_ROWS);
        let buffers = self.by_block.split(rows.blocks().count());
        rows.run(
            |block, rows| {
                let (leavers, min, max) = (&mut *buffers[block].claim(), self.min, self.max);
                rows.for_each(|(entity, item)| {
                    let place = function.call(item);
                    if !place.is_within(&min, &max) {
                        note_if_leaving(&self.patch, entity, place, leavers);
                    }
                });
            },
            |(), ()| (),
        );
        (self.by_block.drain()).for_each(|leavers| self.leavers.append(leavers));
    }
}

#[inline(never)]
fn note_if_leaving(patch: &Patch, entity: Entity, place: impl Place, leavers: &mut Vec<Leaver>) {
    if let Some(destination) = patch.cut.owner(place).filter(|&it| it != patch.index) {
        leavers.push(Leaver {
            entity,
            destination,
        });
    }
}
