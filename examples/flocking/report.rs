//! What the program prints.

use crate::model::{Grid, Heading, Position, SIGHT, Side, empty_grid, locate};
use crate::support::{Failure, Sim};
use glam::DVec2;
use weft_ecs::Error;
use weft_ecs::patches::Patches;
use weft_ecs::prelude::*;

type Boids<'w> = Query<'w, (&'static Position, &'static Heading)>;

/// The `key: value` lines.
pub fn format(mut sim: Sim) -> Result<String, Failure> {
    let agents: usize = sim.gather(|world| Ok(world.len()))?.iter().sum();
    let (passes, digest) = (sim.passes(), sim.digest()?);
    let sums = match sim {
        Sim::Plain(container) => count_in_world(container.world())?,
        Sim::Patches(patches, _) => count_on_patches(*patches)?,
    };
    let [sightings, cosines] = sums.into();
    Ok(format!(
        "agents: {agents}\n\
         passes: {passes}\n\
         neighbours: {:.4}\n\
         alignment: {:.4}\n\
         digest: {digest}\n",
        sightings / agents.max(1) as f64,
        cosines / sightings.max(1.0),
    ))
}

/// How often one boid sees another, and the sum of the cosines between their headings.
fn count_sightings(boids: &Boids<'_>, grid: &Grid) -> DVec2 {
    let look_round = |(position, heading): (&Position, &Heading)| {
        let mut sums = DVec2::ZERO;
        grid.for_each_within(position.0.into(), SIGHT, |other| {
            if other.distance_squared > 0.0 {
                sums += DVec2::new(1.0, heading.0.dot(other.payload).into());
            }
        });
        sums
    };
    let sums = boids.par().reduce(look_round, |a, b| a + b);
    sums.unwrap_or_default()
}

fn count_in_world(world: &World) -> Result<DVec2, Error> {
    let boids: Boids<'_> = world.query();
    // The model's own grid is a step behind.
    let mut grid = empty_grid(world.resource::<Side>()?.0)?;
    grid.rebuild(boids.par(), locate);
    Ok(count_sightings(&boids, &grid))
}

/// A patch that has this resource fills it in, before its boids move.
pub struct Sightings(DVec2);

pub fn count_if_asked(boids: Boids<'_>, grid: Res<Grid>, asked: Option<ResMut<Sightings>>) {
    if let Some(mut sightings) = asked {
        sightings.0 = count_sightings(&boids, &grid);
    }
}

/// Only a halo shows a patch the boids beyond its edges. So this runs one more pass, and uses the patches up.
fn count_on_patches(mut patches: Patches) -> Result<DVec2, Error> {
    patches.each_patch(|world, _| {
        world.insert_transient(Sightings(DVec2::ZERO));
    })?;
    patches.update()?;
    let read = |world: &World| world.resource::<Sightings>().expect("it was inserted").0;
    Ok(patches.gather(|world, _| read(world))?.iter().sum())
}
