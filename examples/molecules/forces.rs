//! The Lennard-Jones potential, U(r) = 4 (r⁻¹² - r⁻⁶), cut and not shifted.

use crate::atom::{Force, Neighbours, Position};
use crate::sites::Sites;
use crate::space::{Vector, difference, length_squared};
use serde::{Deserialize, Serialize};
use std::ops::Add;
use weft_ecs::prelude::*;

/// The force loop keeps this many separate sums. The compiler may not reorder one sum of floats, but
/// it can put separate ones in a vector register, and the result is the same with any instruction set.
const LANES: usize = 4;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cutoff {
    squared: f64,
}

impl Cutoff {
    pub fn new(radius: f64) -> Self {
        Self {
            squared: radius * radius,
        }
    }

    pub fn radius(self) -> f64 {
        self.squared.sqrt()
    }

    /// r⁻², or zero beyond the cutoff, which makes every other term zero without a branch.
    fn inverse_square(self, distance_squared: f64) -> f64 {
        let inverse = 1.0 / distance_squared;
        if distance_squared < self.squared {
            inverse
        } else {
            0.0
        }
    }

    /// -dU/dr / (48 r), arranged so that few operations wait for one another.
    fn force_scale(self, distance_squared: f64) -> f64 {
        let inverse_2 = self.inverse_square(distance_squared);
        let inverse_4 = inverse_2 * inverse_2;
        (inverse_4 * inverse_4) * (inverse_4 * inverse_2 - 0.5)
    }
}

pub fn compute_force(
    force: &mut Force,
    position: &Position,
    neighbours: &Neighbours,
    sites: Res<Sites>,
    cutoff: Res<Cutoff>,
) {
    let (position, sites, cutoff) = (position.0, sites.positions.as_slice(), *cutoff);
    let mut sums = [[0.0; LANES]; 3];
    let mut add_pair = |lane: usize, other: Vector| {
        let apart = difference(position, other);
        let scale = cutoff.force_scale(length_squared(apart));
        sums[0][lane] += scale * apart[0];
        sums[1][lane] += scale * apart[1];
        sums[2][lane] += scale * apart[2];
    };
    let (groups, rest) = neighbours.0.as_chunks::<LANES>();
    for group in groups {
        // All the bounds checks come first, to leave the arithmetic in one piece.
        let others = group.map(|site| &sites[site as usize]);
        for (lane, other) in others.into_iter().enumerate() {
            add_pair(lane, *other);
        }
    }
    for &site in rest {
        add_pair(0, sites[site as usize]);
    }
    force.0 = sums.map(|lanes| 48.0 * lanes.iter().sum::<f64>());
}

/// Sums over all pairs.
#[derive(Default)]
pub struct PairTotals {
    pub potential: f64,
    pub virial: f64,
}

impl Add for PairTotals {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            potential: self.potential + other.potential,
            virial: self.virial + other.virial,
        }
    }
}

/// Apart from [`compute_force`], so that only a step whose totals are wanted pays for them.
pub fn measure_pairs(
    atoms: Query<(&Position, &Neighbours)>,
    sites: Res<Sites>,
    cutoff: Res<Cutoff>,
    mut totals: ResMut<PairTotals>,
) {
    let atom_share = |(position, neighbours): (&Position, &Neighbours)| {
        // Half of U and of -r dU/dr, since the other atom lists the pair too.
        let halves = neighbours.0.iter().map(|&site| {
            let apart = difference(position.0, sites.positions[site as usize]);
            let inverse_2 = cutoff.inverse_square(length_squared(apart));
            let inverse_6 = inverse_2 * inverse_2 * inverse_2;
            PairTotals {
                potential: 2.0 * inverse_6 * (inverse_6 - 1.0),
                virial: 24.0 * inverse_6 * (inverse_6 - 0.5),
            }
        });
        halves.fold(PairTotals::default(), Add::add)
    };
    *totals = atoms.par().reduce(atom_share, Add::add).unwrap_or_default();
}
