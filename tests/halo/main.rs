//! The `halo` exchange: what a patch's grid holds, the guard on its searches, and misuse.

mod guard;
mod misuse;
mod order;
mod scenes;

use weft_ecs::patches::{Cut, Patches, Ranks, halo};
use weft_ecs::{Error, prelude::*};

#[derive(Component, serde::Serialize, serde::Deserialize)]
struct Dot {
    place: [f32; 2],
    name: u32,
}

type Grid = NeighbourGrid<f32, 2, u32>;

fn locate(dot: &Dot) -> ([f32; 2], u32) {
    (dot.place, dot.name)
}

/// A periodic square of side 100.
fn square(parts: [usize; 2]) -> Cut {
    Cut::periodic([0.0_f32; 2], [100.0; 2], parts).unwrap()
}

fn square_grid() -> Grid {
    Grid::periodic([0.0; 2], [100.0; 2], 2.0).unwrap()
}

fn in_patches(
    ranks: &Ranks,
    cut: Cut,
    code: impl Fn(&mut Container) -> Result<(), Error> + Send + Sync + 'static,
) -> Result<Patches, Error> {
    Container::builder().patches(ranks, cut, code)
}

/// The [`square`] with a halo of reach 2, and dots that are named by their place in the list.
fn dotted(ranks: &Ranks, parts: [usize; 2], places: &[[f32; 2]]) -> Patches {
    let code = |sim: &mut Container| {
        sim.world_mut().insert_transient(square_grid());
        sim.add_system(halo(2.0, locate)).map(drop)
    };
    let mut sim = in_patches(ranks, square(parts), code).unwrap();
    sim.each_patch(|world, patch| {
        let dots = (0..).zip(places).map(|(name, &place)| Dot { place, name });
        world.spawn_batch(dots.filter(|dot| patch.owns(dot.place)));
    })
    .unwrap();
    sim
}

fn names_within(grid: &Grid, centre: [f32; 2], radius: f32) -> Vec<u32> {
    let mut names = Vec::new();
    grid.for_each_within(centre, radius, |found| names.push(found.payload));
    names
}

#[track_caller]
fn assert_says(error: impl ToString, phrases: &[&str]) {
    let text = error.to_string();
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in: {text}");
    }
}
