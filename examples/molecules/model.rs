//! The world and its systems. One pass is one time step.

use crate::Failure;
use crate::atom::{Atom, Sample};
use crate::forces::{Cutoff, PairTotals, compute_force, measure_pairs};
use crate::motion::{Kinetic, drift, kick, measure_kinetic};
use crate::neighbours::{
    Lists, are_stale, check_lists, empty_grid, fill_grid, find_neighbours, reject_overlaps,
    wrap_and_anchor,
};
use crate::report::{Digest, digest_state};
use crate::sites::{Sites, list_sites, move_sites};
use weft_ecs::LogSink;
use weft_ecs::prelude::*;
use weft_ecs::rayon::slice::ParallelSliceMut;

/// The step that this pass takes. Step 0 moves nothing: it finds the starting forces.
#[derive(Clone, Copy)]
pub struct Step {
    pub number: u64,
    pub last: u64,
}

fn is_first(step: Res<Step>) -> bool {
    step.number == 0
}

fn is_moving(step: Res<Step>) -> bool {
    step.number > 0
}

fn is_last(step: Res<Step>) -> bool {
    step.number == step.last
}

pub fn build(Sample { space, mut atoms }: Sample, cutoff: f64) -> Result<Container, Failure> {
    let limit = space.shortest_side() / 2.0;
    if cutoff > limit {
        return Err(format!(
            "the cutoff {cutoff:?} is more than half the shortest side of the box; \
             pass --cutoff {limit:?} or less"
        )
        .into());
    }
    let lists = Lists::new(space, cutoff, atoms.len());
    sort_in_space(&mut atoms, lists.reach);

    // `main` prints a failure, so the log need not.
    let mut sim = Container::builder().log_sink(LogSink::none()).build()?;
    let world = sim.world_mut();
    world.spawn_batch(atoms);
    world.insert_resource(space);
    world.insert_resource(empty_grid(space, lists.reach)?);
    world.insert_resource(lists);
    world.insert_resource(Cutoff::new(cutoff));
    world.insert_resource(Sites::default());
    world.insert_resource(PairTotals::default());
    world.insert_resource(Kinetic::default());
    world.insert_resource(Digest::default());

    // Systems that touch the same data keep this order. The rest may share a stage.
    sim.add_systems((each(kick).named("first_kick"), each(drift)).run_if(is_moving))?;
    sim.add_systems((check_lists, move_sites).run_if(is_moving))?;
    sim.add_systems(
        (
            each(wrap_and_anchor),
            list_sites,
            fill_grid,
            each(find_neighbours),
        )
            .run_if(are_stale),
    )?;
    sim.add_systems((
        each(compute_force),
        reject_overlaps.run_if(is_first),
        measure_pairs.run_if(is_last),
    ))?;
    sim.add_system(each(kick).named("second_kick").run_if(is_moving))?;
    sim.add_systems((measure_kinetic, digest_state).run_if(is_last))?;
    Ok(sim)
}

/// Rows keep the order in which they were spawned. With atoms that are close in space close in memory
/// too, one row finds in the cache what the last row read.
fn sort_in_space(atoms: &mut [Atom], width: f64) {
    atoms.par_sort_by_cached_key(|atom| {
        let [x, y, z] = atom.position.0.map(|x| (x / width).floor() as i64);
        (z, y, x)
    });
}
