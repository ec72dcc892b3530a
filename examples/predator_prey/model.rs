//! The rules: grass grows, sheep eat grass, and wolves eat sheep.

use crate::field::{Cell, Field};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use weft_ecs::{Error, NeighbourGrid, prelude::*};

/// The height at which grass can be eaten, and so the passes that it takes to grow back.
pub const RIPE: u8 = 30;
/// The energy at which a wolf stops hunting.
pub const FULL: u32 = 20;
/// How far a wolf can pounce, in cells.
pub const REACH: f32 = 1.0;
const POUNCE_CHANCE: f64 = 0.2;
const ENERGY_OF_GRASS: u32 = 20;
pub const ENERGY_OF_SHEEP: u32 = 16;
const ENERGY_TO_BREED: u32 = 10;
const BREEDING_CHANCE: f64 = 0.1;

#[derive(Component, Serialize, Deserialize)]
pub struct Grass {
    pub height: u8,
}

#[derive(Component, Serialize, Deserialize, Clone)]
pub struct Sheep;

#[derive(Component, Serialize, Deserialize, Clone)]
pub struct Wolf;

/// The passes that an animal can live without eating.
#[derive(Component, Serialize, Deserialize)]
pub struct Energy(pub u32);

/// What names a sheep in the grid.
pub trait Tag: Copy + Send + Sync + 'static {
    fn entity(self) -> Entity;
}

impl Tag for Entity {
    fn entity(self) -> Entity {
        self
    }
}

pub type SheepGrid<T = Entity> = NeighbourGrid<f32, 2, T>;

pub type IsAnimal = With<Energy>;
// No entity passes both of these, so systems for the two species can run at once.
pub type IsSheep = (With<Sheep>, Without<Wolf>);
pub type IsWolf = With<Wolf>;

/// Systems that touch the same data keep this order. The rest may share a stage.
pub fn add_systems(sim: &mut Container) -> Result<(), Error> {
    add_before_meals(sim)?;
    sim.add_systems((locate_sheep, hunt, graze))?;
    add_after_meals(sim)
}

pub fn add_before_meals(sim: &mut Container) -> Result<(), Error> {
    sim.add_systems((each(grow), each(wander).filter::<IsAnimal>(), each(tire)))?;
    Ok(())
}

pub fn add_after_meals(sim: &mut Container) -> Result<(), Error> {
    sim.add_system(each(breed::<Sheep>).filter::<IsSheep>())?;
    sim.add_system(each(breed::<Wolf>).filter::<IsWolf>())?;
    sim.add_system(each(starve))?;
    Ok(())
}

fn grow(grass: &mut Grass) {
    grass.height = RIPE.min(grass.height + 1);
}

fn wander(cell: &mut Cell, field: Res<Field>, mut random: Random) {
    let step = [random.random_range(-1..=1), random.random_range(-1..=1)];
    *cell = field.moved(*cell, step);
}

fn tire(energy: &mut Energy) {
    energy.0 -= 1;
}

fn locate_sheep(flock: Query<(Entity, &Cell), IsSheep>, mut grid: ResMut<SheepGrid>) {
    grid.rebuild(flock.par(), |(sheep, cell)| (cell.point(), sheep));
}

/// A hungry wolf may pounce on the nearest sheep. This gives that sheep, and the lot that the wolf draws.
#[inline]
pub fn choose_prey<T: Tag>(
    cell: &Cell,
    energy: &Energy,
    grid: &SheepGrid<T>,
    mut random: Random,
) -> Option<(T, u32)> {
    if energy.0 >= FULL || !random.random_bool(POUNCE_CHANCE) {
        return None;
    }
    let sheep = grid.nearest(cell.point(), REACH, |_| true)?;
    Some((sheep.payload, random.random()))
}

/// Of the wolves that want one sheep, the one with the lowest lot eats it.
fn hunt(
    mut wolves: Query<(Entity, &Cell, &mut Energy), IsWolf>,
    grid: Res<SheepGrid>,
    random: Random,
    mut claims: Claims<u32>,
    mut meals: Contributions<u32>,
    mut commands: Commands,
) {
    let pack = wolves.par();
    pack.for_each_with(&mut claims, |(wolf, cell, energy), mut claims| {
        if let Some((sheep, lot)) = choose_prey(cell, energy, &grid, random.for_entity(wolf)) {
            claims.claim(sheep, wolf, lot);
        }
    });
    let (kills, outputs) = (claims.par_winners(), (&mut meals, &mut commands));
    kills.for_each_with(outputs, |won, (mut meals, mut commands)| {
        meals.add(won.claimant, ENERGY_OF_SHEEP);
        commands.despawn(won.target);
    });
    meals.par_apply(&mut wolves, |(_, _, energy), meal| energy.0 += meal);
}

/// A system's name is part of the digest, and this one's has no type in it.
fn graze(
    meadow: Query<(&Cell, &mut Grass)>,
    flock: Query<&mut Energy, IsSheep>,
    grid: Res<SheepGrid>,
    meals: Contributions<u32>,
) {
    graze_with(meadow, flock, grid, meals);
}

/// Ripe grass goes to one of the sheep that stand on it.
pub fn graze_with<T: Tag>(
    mut meadow: Query<(&Cell, &mut Grass)>,
    mut flock: Query<&mut Energy, IsSheep>,
    grid: Res<SheepGrid<T>>,
    mut meals: Contributions<u32>,
) {
    let tufts = meadow.par_mut();
    tufts.for_each_with(&mut meals, |(cell, grass), mut meals| {
        if grass.height == RIPE
            && let Some(sheep) = grid.nearest(cell.point(), 0.0, |_| true)
        {
            grass.height = 0;
            meals.add(sheep.payload.entity(), ENERGY_OF_GRASS);
        }
    });
    meals.par_apply(&mut flock, |energy, meal| energy.0 += meal);
}

fn breed<Species: Component + Clone>(
    species: &Species,
    cell: &Cell,
    energy: &mut Energy,
    mut random: Random,
    mut commands: RowCommands,
) {
    if energy.0 >= ENERGY_TO_BREED && random.random_bool(BREEDING_CHANCE) {
        energy.0 /= 2;
        commands.spawn((species.clone(), *cell, Energy(energy.0)));
    }
}

fn starve(animal: Entity, energy: &Energy, mut commands: RowCommands) {
    if energy.0 == 0 {
        commands.despawn(animal);
    }
}
