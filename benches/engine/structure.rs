//! Spawning, despawning, and adding and removing a component, with nobody listening.

use crate::{Position, Velocity, body};
use criterion::Criterion;
use std::hint::black_box;
use weft_ecs::prelude::*;

const ENTITIES: usize = 10_000;

#[derive(Component)]
struct Charge(#[allow(dead_code)] f32);

#[derive(Component)]
#[component(sparse)]
struct Marked(#[allow(dead_code)] f32);

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("spawn/10000");
    group.bench_function("plain vectors", |b| {
        b.iter(|| -> (Vec<Position>, Vec<Velocity>) { (0..black_box(ENTITIES)).map(body).unzip() });
    });
    group.bench_function("batch", |b| {
        b.iter(|| {
            let mut world = World::new();
            world.spawn_batch((0..black_box(ENTITIES)).map(body));
            world
        });
    });
    group.finish();

    let mut world = World::new();
    let mut entities = world.spawn_batch((0..ENTITIES).map(body)).to_vec();
    let mut group = criterion.benchmark_group("change/10000");
    group.bench_function("despawn and spawn", |b| {
        b.iter(|| {
            entities
                .iter()
                .for_each(|&entity| assert!(world.despawn(entity)));
            entities
                .iter_mut()
                .zip(0..)
                .for_each(|(entity, index)| *entity = world.spawn(body(index)));
        });
    });
    group.bench_function("insert and remove, table", |b| {
        b.iter(|| toggle(&mut world, &entities, Charge))
    });
    group.bench_function("insert and remove, sparse", |b| {
        b.iter(|| toggle(&mut world, &entities, Marked))
    });
}

fn toggle<T: Component>(world: &mut World, entities: &[Entity], component: impl Fn(f32) -> T) {
    entities
        .iter()
        .for_each(|&entity| assert!(world.insert(entity, component(1.0)).is_ok()));
    entities
        .iter()
        .for_each(|&entity| assert!(world.remove::<T>(entity).is_some()));
}
