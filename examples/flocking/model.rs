//! Boids in a square that wraps round. Each one sees those within a distance of 1, and steers away from
//! the closest, towards their middle and along their heading.

use glam::Vec2;
use rand::RngExt;
use serde::{Deserialize, Serialize};
use std::f32::consts::TAU;
use std::path::Path;
use weft_ecs::Error;
use weft_ecs::prelude::*;

pub const SIGHT: f32 = 1.0;
/// The distance flown in a pass.
const SPEED: f32 = 0.25;
/// The mean distance between boids at the start.
const SPACING: f32 = 0.6;

const SEPARATION: f32 = 0.03;
const COHESION: f32 = 0.2;
const ALIGNMENT: f32 = 1.0;
const WHIM: f32 = 0.1;

#[derive(Component, Serialize, Deserialize)]
pub struct Position(pub Vec2);

/// A unit vector.
#[derive(Component, Serialize, Deserialize)]
pub struct Heading(pub Vec2);

/// The width and height of the square.
#[derive(Serialize, Deserialize)]
pub struct Side(pub f32);

/// It holds a copy of each boid's heading, so a boid can turn while others read where it was going.
pub type Grid = NeighbourGrid<f32, 2, Vec2>;

pub fn empty_grid(side: f32) -> Result<Grid, Error> {
    Grid::periodic([0.0; 2], [side; 2], SIGHT)
}

pub fn locate((position, heading): (&Position, &Heading)) -> ([f32; 2], Vec2) {
    (position.0.into(), heading.0)
}

fn fill_grid(boids: Query<(&Position, &Heading)>, mut grid: ResMut<Grid>) {
    grid.rebuild(boids.par(), locate);
}

pub fn steer(position: &Position, heading: &mut Heading, grid: Res<Grid>, mut random: Random) {
    let (mut away, mut along, mut seen) = (Vec2::ZERO, Vec2::ZERO, 0.0);
    grid.for_each_within(position.0.into(), SIGHT, |other| {
        // The boid at no distance is this one.
        if other.distance_squared > 0.0 {
            let towards = Vec2::from(other.displacement);
            away -= towards * (SEPARATION / other.distance_squared);
            along += COHESION * towards + ALIGNMENT * other.payload;
            seen += 1.0;
        }
    });
    let whim = WHIM * (2.0 * Vec2::new(random.random(), random.random()) - 1.0);
    let wish = heading.0 + away + along / f32::max(seen, 1.0) + whim;
    heading.0 = wish.normalize_or(heading.0);
}

pub fn fly(position: &mut Position, heading: &Heading, side: Res<Side>) {
    position.0 += SPEED * heading.0;
    // A remainder is slow, and few boids need one.
    if position.0.min_element() < 0.0 || position.0.max_element() >= side.0 {
        position.0 = position.0.rem_euclid(Vec2::splat(side.0));
    }
}

/// The code, with which new and resumed runs both begin.
fn empty_container() -> Result<Container, Error> {
    let mut sim = Container::builder().build()?;
    sim.world_mut().register_saved::<Side>("side")?;
    sim.add_systems((fill_grid, each(steer), each(fly)))?;
    Ok(sim)
}

pub fn load(path: &Path) -> Result<Container, Error> {
    let mut sim = empty_container()?;
    sim.load(path)?;
    let side = sim.world().resource::<Side>()?.0;
    sim.world_mut().insert_transient(empty_grid(side)?);
    Ok(sim)
}

pub fn build(boids: u32, seed: u64) -> Result<Container, Error> {
    let mut sim = empty_container()?;
    sim.set_seed(seed);
    let (world, side) = (sim.world_mut(), side(boids));
    spawn(world, boids, [[0.0; 2], [f64::INFINITY; 2]]);
    world.insert_resource(Side(side));
    world.insert_transient(empty_grid(side)?);
    Ok(sim)
}

/// Each boid starts in its own square of a lattice. Those that are near in space then start near in memory.
fn columns(boids: u32) -> u32 {
    boids.saturating_sub(1).isqrt() + 1
}

pub fn side(boids: u32) -> f32 {
    SPACING * columns(boids) as f32
}

/// Spawns those of the `boids` whose squares begin in the box with these corners.
pub fn spawn(world: &mut World, boids: u32, corners: [[f64; 2]; 2]) {
    let columns = columns(boids);
    let squares_before = |x: f64| columns.min((x / f64::from(SPACING)).ceil() as u32);
    let [[left, top], [right, bottom]] = corners.map(|corner| corner.map(squares_before));
    let width = right - left;
    // The lattice's last squares may be empty.
    let filled = |row: u32| boids.saturating_sub(row * columns + left).min(width);
    let mut random = world.random("boids");
    world.spawn_batch((0..(top..bottom).map(filled).sum()).map(|index: u32| {
        let square = Vec2::new((left + index % width) as f32, (top + index / width) as f32);
        let position = SPACING * (square + Vec2::new(random.random(), random.random()));
        let heading = Vec2::from_angle(random.random_range(0.0..TAU));
        (Position(position), Heading(heading))
    }));
}
