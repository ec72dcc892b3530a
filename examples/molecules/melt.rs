//! The LAMMPS melt benchmark: a face-centred cubic crystal, hot enough to melt.

use crate::atom::{Atom, Sample};
use crate::space::{PeriodicBox, Vector, add_scaled, difference, length_squared};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

pub const CUTOFF: f64 = 2.5;
const DENSITY: f64 = 0.8442;
const TEMPERATURE: f64 = 1.44;
const SEED: u64 = 87287;
const CELLS_PER_SIDE: usize = 20;
const UNIT_CELL: [Vector; 4] = [
    [0.0, 0.0, 0.0],
    [0.5, 0.5, 0.0],
    [0.5, 0.0, 0.5],
    [0.0, 0.5, 0.5],
];
const ATOMS: usize = UNIT_CELL.len() * CELLS_PER_SIDE.pow(3);

pub fn sample() -> Sample {
    let spacing = (UNIT_CELL.len() as f64 / DENSITY).cbrt();
    let side = spacing * CELLS_PER_SIDE as f64;
    let atoms = velocities().enumerate().map(|(index, velocity)| {
        let position = add_scaled([-side / 2.0; 3], spacing, lattice_point(index));
        Atom::new(index as u64 + 1, position, velocity)
    });
    Sample {
        space: PeriodicBox { sides: [side; 3] },
        atoms: atoms.collect(),
    }
}

/// In unit cells from the corner of the box.
fn lattice_point(index: usize) -> Vector {
    let cell = index / UNIT_CELL.len();
    let corner = [0, 1, 2].map(|axis| (cell / CELLS_PER_SIDE.pow(axis) % CELLS_PER_SIDE) as f64);
    add_scaled(corner, 1.0, UNIT_CELL[index % UNIT_CELL.len()])
}

/// Random velocities with no total momentum and exactly the wanted temperature.
fn velocities() -> impl Iterator<Item = Vector> {
    let mut random = Pcg64::seed_from_u64(SEED);
    let mut velocities: Vec<Vector> = (0..ATOMS).map(|_| random.random()).collect();
    let share = 1.0 / ATOMS as f64;
    let mean = (velocities.iter()).fold([0.0; 3], |sum, &v| add_scaled(sum, share, v));
    for velocity in &mut velocities {
        *velocity = difference(*velocity, mean);
    }
    let degrees_of_freedom = 3.0 * (ATOMS - 1) as f64;
    let squares: f64 = velocities.iter().copied().map(length_squared).sum();
    let scale = (TEMPERATURE * degrees_of_freedom / squares).sqrt();
    velocities.into_iter().map(move |v| v.map(|x| x * scale))
}
