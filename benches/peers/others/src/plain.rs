//! No engine: a `Vec` for each component, with plain loops or rayon.

use rayon::prelude::*;
use workloads::schedules::{LARGE_ROW_ENTITIES, heavy_rows};
use workloads::{Contestant, Data, batched, checksum_of, kernels, stepped};

// These workloads need only a few of the types.
#[allow(dead_code)]
mod components {
    workloads::components!();
}
use components::{C0, C1, C2, Position, Transform, Velocity};

fn column<T: Data>(entities: usize) -> Vec<T> {
    (0..entities).map(T::start).collect()
}

fn checksum<A: Data, B: Data>((first, second): &mut (Vec<A>, Vec<B>)) -> u64 {
    checksum_of(&*first).wrapping_add(checksum_of(&*second))
}

/// Enters the pool once for all the steps, as `Container::run` does.
fn in_pool<S: Send + 'static>(
    state: S,
    step: impl Fn(&mut S) + Sync + 'static,
    checksum: impl Fn(&mut S) -> u64 + 'static,
) -> Box<dyn Contestant> {
    let pool = crate::pool();
    let run =
        move |state: &mut S, steps: u64| pool.install(|| (0..steps).for_each(|_| step(state)));
    batched(state, run, checksum)
}

pub fn iterate(entities: usize) -> Box<dyn Contestant> {
    stepped(
        (column::<Position>(entities), column::<Velocity>(entities)),
        |(positions, velocities)| {
            for (position, velocity) in positions.iter_mut().zip(&*velocities) {
                kernels::advance(&mut position.0, &velocity.0);
            }
        },
        checksum,
    )
}

pub fn heavy_compute() -> Box<dyn Contestant> {
    let rows = heavy_rows().map(|(matrix, position)| (Transform(matrix), Position(position)));
    in_pool(
        rows.unzip::<_, _, Vec<_>, Vec<_>>(),
        |(matrices, positions)| {
            (matrices, positions)
                .into_par_iter()
                .for_each(|(matrix, position)| {
                    kernels::invert_often(&mut matrix.0, &mut position.0)
                });
        },
        checksum,
    )
}

pub fn large_row() -> Box<dyn Contestant> {
    // Slices vectorise for certain; a parallel zip of single rows may not.
    const CHUNK: usize = 1024;
    let written = (
        column::<C0>(LARGE_ROW_ENTITIES),
        column::<C1>(LARGE_ROW_ENTITIES),
    );
    in_pool(
        (written, column::<C2>(LARGE_ROW_ENTITIES)),
        |((positions, speeds), stiffnesses)| {
            let chunks = (
                positions.par_chunks_mut(CHUNK),
                speeds.par_chunks_mut(CHUNK),
                stiffnesses.par_chunks(CHUNK),
            );
            chunks
                .into_par_iter()
                .for_each(|(positions, speeds, stiffnesses)| {
                    for ((position, speed), stiffness) in
                        positions.iter_mut().zip(speeds).zip(stiffnesses)
                    {
                        kernels::oscillate(&mut position.0, &mut speed.0, stiffness.0);
                    }
                });
        },
        |(written, stiffnesses)| checksum(written).wrapping_add(checksum_of(&*stiffnesses)),
    )
}
