//! 100,000 events over 10,000 entities: raised to a handler, and sent through a queue.

use crate::{Position, body, container};
use criterion::Criterion;
use std::hint::black_box;
use weft_ecs::prelude::*;

const ENTITIES: usize = 10_000;
const EVENTS_EACH: usize = 10;

struct Push(f32);
struct Total(f32);

fn push(world: &mut World, entity: Entity, event: &mut Push) {
    if let Some(position) = world.get_mut::<Position>(entity) {
        position.0[0] += event.0;
    }
}

fn send(position: &Position, mut events: RowEventWriter<Push>) {
    (0..EVENTS_EACH).for_each(|_| events.send(Push(position.0[0])));
}

fn receive(events: EventReader<Push>, mut total: ResMut<Total>) {
    total.0 = events.map(|event| event.0).sum();
}

pub fn bench(criterion: &mut Criterion) {
    let mut world = World::new();
    let entities = world.spawn_batch((0..ENTITIES).map(body)).to_vec();
    let targets = || {
        entities
            .iter()
            .copied()
            .cycle()
            .take(ENTITIES * EVENTS_EACH)
    };
    world
        .subscribe(Handler::on::<Position, Push>(push))
        .expect("no cycle");
    let mut group = criterion.benchmark_group("directed events/100000");
    group.bench_function("plain calls", |b| {
        let handler = black_box(push as fn(&mut World, Entity, &mut Push));
        b.iter(|| targets().for_each(|entity| handler(&mut world, entity, &mut Push(1.0))));
    });
    group.bench_function("raise", |b| {
        b.iter(|| {
            targets().for_each(|entity| assert!(world.raise(entity, &mut Push(1.0)).is_ok()))
        });
    });
    group.finish();

    let mut group = criterion.benchmark_group("queued events/100000");
    let (positions, mut queue): (Vec<Position>, Vec<Push>) = (
        (0..ENTITIES).map(|index| body(index).0).collect(),
        Vec::new(),
    );
    group.bench_function("plain vector", |b| {
        b.iter(|| {
            positions.iter().for_each(|position| {
                (0..EVENTS_EACH).for_each(|_| queue.push(Push(position.0[0])))
            });
            black_box(&mut queue)
                .drain(..)
                .map(|event| event.0)
                .sum::<f32>()
        });
    });
    for threads in [1, 2] {
        let mut sim = container(threads);
        sim.world_mut().spawn_batch((0..ENTITIES).map(body));
        sim.world_mut().insert_resource(Total(0.0));
        sim.add_systems((each(send), receive))
            .expect("valid systems");
        group.bench_function(format!("queue, {threads} threads"), |b| {
            b.iter(|| sim.update().expect("a good pass"))
        });
    }
}
