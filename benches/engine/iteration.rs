//! `position += velocity` on one thread.

use crate::{Position, Velocity, body};
use criterion::Criterion;
use std::hint::black_box;
use weft_ecs::prelude::*;

fn advance((position, velocity): (&mut Position, &Velocity)) {
    (0..3).for_each(|axis| position.0[axis] += velocity.0[axis]);
}

pub fn bench(criterion: &mut Criterion) {
    for entities in [10_000, 1_000_000] {
        let mut group = criterion.benchmark_group(format!("iterate/{entities}"));
        let (mut positions, velocities): (Vec<Position>, Vec<Velocity>) =
            (0..entities).map(body).unzip();
        group.bench_function("plain loop", |b| {
            b.iter(|| {
                black_box(&mut positions)
                    .iter_mut()
                    .zip(&velocities)
                    .for_each(advance)
            });
        });

        let mut world = World::new();
        world.spawn_batch((0..entities).map(body));
        let mut query = world.query_mut::<(&mut Position, &Velocity)>();
        group.bench_function("for_each", |b| {
            b.iter(|| black_box(&mut query).iter_mut().for_each(advance))
        });
        group.bench_function("for loop", |b| {
            b.iter(|| {
                for item in black_box(&mut query) {
                    advance(item);
                }
            });
        });
        group.bench_function("slices", |b| {
            b.iter(|| {
                for (positions, velocities) in black_box(&mut query).slices_mut() {
                    positions.iter_mut().zip(velocities).for_each(advance);
                }
            });
        });
    }
}
