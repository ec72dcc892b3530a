//! What the program prints.

use crate::Failure;
use crate::atom::{Force, Id, Position, Velocity};
use crate::forces::PairTotals;
use crate::motion::Kinetic;
use crate::space::PeriodicBox;
use weft_ecs::prelude::*;
use xxhash_rust::xxh3::Xxh3;

/// A hash of every bit of the box and the atoms.
#[derive(Default)]
pub struct Digest(u64);

pub fn digest_state(
    atoms: Query<(&Id, &Position, &Velocity, &Force)>,
    space: Res<PeriodicBox>,
    mut digest: ResMut<Digest>,
) {
    let mut hasher = Xxh3::new();
    hasher.update(space.sides.map(f64::to_le_bytes).as_flattened());
    for (id, position, velocity, force) in &atoms {
        hasher.update(&id.0.to_le_bytes());
        for vector in [position.0, velocity.0, force.0] {
            hasher.update(vector.map(f64::to_le_bytes).as_flattened());
        }
    }
    digest.0 = hasher.digest();
}

/// The `key: value` lines, with as many digits as it takes to read each number back exactly.
pub fn format(world: &World) -> Result<String, Failure> {
    let &PairTotals { potential, virial } = world.resource()?;
    let &Kinetic(kinetic) = world.resource()?;
    let &Digest(digest) = world.resource()?;
    if ![potential, kinetic, virial].into_iter().all(f64::is_finite) {
        return Err("the run blew up: its energy is not finite; \
                    some atoms are too close together"
            .into());
    }
    Ok(format!(
        "atoms: {}\n\
         potential: {potential:?}\n\
         kinetic: {kinetic:?}\n\
         virial: {virial:?}\n\
         digest: {digest:016x}\n",
        world.len()
    ))
}
