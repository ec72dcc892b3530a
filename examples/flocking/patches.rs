//! The same boids, cut into patches that can live on many machines. Only the list of systems differs.

use crate::model::{self, Position, SIGHT, Side, empty_grid, fly, locate, steer};
use crate::report::count_if_asked;
use std::path::Path;
use weft_ecs::Error;
use weft_ecs::patches::{Cut, Patches, Ranks, halo, migrate};
use weft_ecs::prelude::*;

/// The code, with which new and resumed runs both begin.
fn empty_patches(ranks: &Ranks, (cut, side): (Cut, f32)) -> Result<Patches, Error> {
    Container::builder().patches(ranks, cut, move |sim| {
        let world = sim.world_mut();
        world.insert_transient(Side(side));
        world.insert_transient(empty_grid(side)?);
        sim.add_systems((
            migrate(|position: &Position| position.0.to_array()),
            halo(SIGHT, locate),
            count_if_asked,
            each(steer),
            each(fly),
        ))
    })
}

pub fn load(ranks: &Ranks, cut: (Cut, f32), folder: &Path) -> Result<Patches, Error> {
    let mut sim = empty_patches(ranks, cut)?;
    sim.load(folder)?;
    Ok(sim)
}

pub fn build(ranks: &Ranks, cut: (Cut, f32), boids: u32, seed: u64) -> Result<Patches, Error> {
    let mut sim = empty_patches(ranks, cut)?;
    sim.set_seed(seed)?;
    // A boid may start just past its patch's edge, and then migrates before it first looks round.
    sim.each_patch(|world, patch| {
        model::spawn(world, boids, patch.corners().expect("the cut is flat"));
    })?;
    Ok(sim)
}
