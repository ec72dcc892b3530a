//! Replacing every entity in each pass, one command per despawn and per spawn.

use crate::{Position, body, container};
use criterion::Criterion;
use weft_ecs::prelude::*;

const ENTITIES: usize = 40_000;

fn replace_all(query: Query<(Entity, &Position)>, mut commands: Commands) {
    for (entity, position) in &query {
        commands.despawn(entity);
        commands.spawn(body(position.0[0] as usize));
    }
}

fn replace(entity: Entity, position: &Position, mut commands: RowCommands) {
    commands.despawn(entity);
    commands.spawn(body(position.0[0] as usize));
}

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("commands/40000");
    let mut world = World::new();
    let mut entities = world.spawn_batch((0..ENTITIES).map(body)).to_vec();
    group.bench_function("plain loop on the world", |b| {
        b.iter(|| {
            for (index, entity) in entities.iter_mut().enumerate() {
                world.despawn(*entity);
                *entity = world.spawn(body(index));
            }
        });
    });
    for threads in [1, 2] {
        for (name, system) in [
            ("Commands", replace_all.into_config()),
            ("RowCommands", each(replace).into_config()),
        ] {
            let mut sim = container(threads);
            sim.world_mut().spawn_batch((0..ENTITIES).map(body));
            sim.add_system(system).expect("a valid system");
            group.bench_function(format!("{name}, {threads} threads"), |b| {
                b.iter(|| sim.update().expect("a good pass"))
            });
        }
    }
}
