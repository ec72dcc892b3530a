//! The two ways to start: a new field, or a checkpoint.

use crate::census::{History, take_census};
use crate::field::{Cell, Field};
use crate::model::{self, Energy, FULL, Grass, REACH, RIPE, Sheep, SheepGrid, Wolf};
use rand::RngExt;
use std::path::Path;
use weft_ecs::{Error, prelude::*};

const CELLS_PER_ANIMAL: u32 = 3;
const ANIMALS_PER_WOLF: u32 = 5;

pub fn afresh(animals: u32, seed: u64) -> Result<Container, Error> {
    let mut sim = empty_container()?;
    sim.set_seed(seed);
    populate(sim.world_mut(), animals, [[0; 2], [side(animals); 2]])?;
    add_sheep_grid(sim.world_mut())?;
    Ok(sim)
}

pub fn side(animals: u32) -> u16 {
    (animals * CELLS_PER_ANIMAL).isqrt().max(1) as u16
}

/// Gives a part of the field its grass, and its share of the whole field's `animals`.
pub fn populate(world: &mut World, animals: u32, corners: [[u16; 2]; 2]) -> Result<(), Error> {
    let ([[left, top], [right, bottom]], side) = (corners, side(animals));
    let mut random = world.random("start");
    let cells = (top..bottom).flat_map(|y| (left..right).map(move |x| Cell([x, y])));
    let meadow = cells.map(|cell| {
        // About half of the grass starts ripe.
        let height = RIPE.min(random.random_range(0..2 * RIPE));
        (cell, Grass { height })
    });
    world.spawn_batch(meadow);
    world.insert_resource(Field { side });

    // The parts above this one and to its left are counted first, so the rounded shares add up to the whole.
    let (rows, width) = (u64::from(bottom - top), u64::from(side));
    let share = |count: u32| {
        let cells_before = |x: u16| u64::from(top) * width + u64::from(x) * rows;
        let before = |x: u16| u64::from(count) * cells_before(x) / (width * width);
        before(right) - before(left)
    };
    let wolves = animals / ANIMALS_PER_WOLF;
    let (sheep, wolves) = (share(animals - wolves) as u32, share(wolves) as u32);

    // Animals fill the part row by row, so that neighbours start close in memory too.
    let mut place = |number: u32, count: u32| {
        let row = top + (u64::from(number) * rows / u64::from(count)) as u16;
        let cell = Cell([random.random_range(left..right), row]);
        (cell, Energy(random.random_range(1..=FULL)))
    };
    world.spawn_batch((0..sheep).map(|number| (Sheep, place(number, sheep))));
    world.spawn_batch((0..wolves).map(|number| (Wolf, place(number, wolves))));

    world.insert_resource(History::default());
    take_census(world)
}

pub fn register_saved(world: &mut World) -> Result<(), Error> {
    world.register_saved::<Field>("Field")?;
    world.register_saved::<History>("History")
}

pub fn from_checkpoint(path: &Path) -> Result<Container, Error> {
    let mut sim = empty_container()?;
    sim.load(path)?;
    add_sheep_grid(sim.world_mut())?;
    Ok(sim)
}

fn empty_container() -> Result<Container, Error> {
    let mut sim = Container::builder().build()?;
    let world = sim.world_mut();
    register_saved(world)?;
    // Every pass fills it anew.
    world.register_transient::<SheepGrid>();
    model::add_systems(&mut sim)?;
    sim.add_system(take_census)?;
    Ok(sim)
}

fn add_sheep_grid(world: &mut World) -> Result<(), Error> {
    let side = f32::from(world.resource::<Field>()?.side);
    world.insert_resource(SheepGrid::<Entity>::periodic([0.0; 2], [side; 2], REACH)?);
    Ok(())
}
