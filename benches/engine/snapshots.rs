//! Taking and restoring a snapshot, beside cloning `Vec`s of the same values and ids.

use crate::{Position, Velocity, body, container};
use criterion::Criterion;
use weft_ecs::checkpoints::Snapshot;
use weft_ecs::prelude::*;

pub fn bench(criterion: &mut Criterion) {
    for count in [10_000, 1_000_000] {
        let mut group = criterion.benchmark_group(format!("snapshot_{count}"));
        let mut sim = container(1);
        let bodies = (0..count).map(|index| (body(index), index as u32));
        let ids = sim.world_mut().spawn_batch(bodies.clone()).to_vec();
        let columns: ((Vec<Position>, Vec<Velocity>), Vec<u32>) = bodies.collect();
        let fall = |position: &mut Position, velocity: &Velocity| position.0[1] += velocity.0[1];
        sim.add_system(each(fall)).expect("a valid system");

        let (vecs, mut snapshot) = ((columns, ids), Snapshot::default());
        group.bench_function("vec_clone", |bencher| bencher.iter(|| vecs.clone()));
        let mut copy = vecs.clone();
        group.bench_function("vec_clone_from", |bencher| {
            let (((positions, velocities), energies), ids) = &mut copy;
            bencher.iter(|| {
                positions.clone_from(&vecs.0.0.0);
                velocities.clone_from(&vecs.0.0.1);
                energies.clone_from(&vecs.0.1);
                ids.clone_from(&vecs.1);
            });
        });
        group.bench_function("snapshot", |bencher| {
            bencher.iter(|| sim.snapshot().expect("all is `Clone`"))
        });
        sim.snapshot_into(&mut snapshot).expect("all is `Clone`");
        group.bench_function("snapshot_into", |bencher| {
            bencher.iter(|| sim.snapshot_into(&mut snapshot).expect("all is `Clone`"));
        });
        group.bench_function("restore", |bencher| {
            bencher.iter(|| sim.restore(&snapshot).expect("its own"))
        });
        group.finish();
    }
}
