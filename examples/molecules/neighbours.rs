//! Neighbour lists. They reach a skin beyond the cutoff, so they last until an atom has moved half
//! of that.

use crate::atom::{Anchor, Id, Neighbours, Position};
use crate::model::Step;
use crate::sites::Sites;
use crate::space::{PeriodicBox, difference, length_squared};
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;
use std::fmt;
use weft_ecs::Error;
use weft_ecs::prelude::*;

const SKIN: f64 = 0.3;

/// Atoms closer than this are in one place, but for rounding.
const COINCIDENT: f64 = 1e-9;

/// Each point's payload is the number of its site.
type Grid = NeighbourGrid<f64, 3, u32>;

/// What all the lists have in common.
#[derive(Serialize, Deserialize)]
pub struct Lists {
    /// The cutoff plus the skin.
    pub reach: f64,
    skin: f64,
    /// A quarter more than the mean length, so that a list in a liquid never has to grow.
    capacity: usize,
    are_stale: bool,
}

impl Lists {
    pub fn new(space: PeriodicBox, cutoff: f64, atoms: usize) -> Self {
        // In a tiny box a thinner skin keeps the reach within one layer of images.
        let skin = SKIN.min(space.shortest_side() / 4.0);
        let reach = cutoff + skin;
        let cube_share: f64 = space.sides.iter().map(|side| reach / side).product();
        let mean_length = atoms as f64 * cube_share * 4.0 / 3.0 * PI;
        Self {
            reach,
            skin,
            capacity: (1.25 * mean_length) as usize,
            are_stale: true,
        }
    }
}

pub fn are_stale(lists: Res<Lists>) -> bool {
    lists.are_stale
}

/// Decides whether to build the lists again, and stops a run that has blown up.
pub fn check_lists(
    atoms: Query<(&Position, &Anchor)>,
    space: Res<PeriodicBox>,
    step: Res<Step>,
    mut lists: ResMut<Lists>,
) -> SystemResult {
    let squared_travel = |(position, anchor): (&Position, &Anchor)| {
        let squared = length_squared(difference(position.0, anchor.0));
        // `max` would drop a NaN.
        if squared.is_nan() {
            f64::INFINITY
        } else {
            squared
        }
    };
    let farthest = atoms.par().reduce(squared_travel, f64::max);
    let farthest = farthest.unwrap_or(0.0).sqrt();
    if farthest > space.shortest_side() / 2.0 {
        return Err(format!(
            "the run blew up at step {}: an atom jumped {farthest:.1e}, more than half the box; \
             some atoms are too close together",
            step.number
        )
        .into());
    }
    lists.are_stale = farthest > lists.skin / 2.0;
    Ok(())
}

pub fn wrap_and_anchor(position: &mut Position, anchor: &mut Anchor, space: Res<PeriodicBox>) {
    position.0 = space.wrap(position.0);
    anchor.0 = position.0;
}

/// The sites already include the periodic images, so the grid is a bounded one round them all.
pub fn empty_grid(space: PeriodicBox, reach: f64) -> Result<Grid, Error> {
    let max = space.sides.map(|side| side / 2.0 + reach);
    Grid::bounded(max.map(|x| -x), max, reach)
}

pub fn fill_grid(sites: Res<Sites>, mut grid: ResMut<Grid>, parallel: Parallel) {
    grid.rebuild_from_slice(parallel, &sites.positions, |site, &position| {
        (position, site as u32)
    });
}

pub fn find_neighbours(
    atom: Entity,
    position: &Position,
    Neighbours(list): &mut Neighbours,
    grid: Res<Grid>,
    sites: Res<Sites>,
    lists: Res<Lists>,
) {
    list.clear();
    list.reserve(lists.capacity);
    grid.for_each_within(position.0, lists.reach, |site| {
        // One coordinate is enough to tell most sites from the atom's own.
        if site.displacement[0] != 0.0 || sites.atom(site.payload) != atom {
            list.push(site.payload);
        }
    });
}

/// The ids of two atoms that are in one place.
#[derive(Debug)]
pub struct Overlap(pub [u64; 2]);

impl fmt::Display for Overlap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b] = self.0;
        write!(
            f,
            "atoms {a} and {b} coincide in the periodic box; move or remove one"
        )
    }
}

impl std::error::Error for Overlap {}

/// Names two atoms that are in one place, if there are any.
pub fn reject_overlaps(
    atoms: Query<(&Id, &Position, &Neighbours)>,
    ids: Query<&Id>,
    sites: Res<Sites>,
) -> SystemResult {
    let find_overlap = |(id, position, neighbours): (&Id, &Position, &Neighbours)| {
        let site = neighbours.0.iter().find(|&&site| {
            let apart = difference(position.0, sites.positions[site as usize]);
            length_squared(apart) < COINCIDENT * COINCIDENT
        })?;
        Some((id.0, ids.get(sites.atom(*site))?.0))
    };
    match atoms.par().reduce(find_overlap, Option::or).flatten() {
        None => Ok(()),
        Some((a, b)) => Err(Overlap([a.min(b), a.max(b)]).into()),
    }
}
