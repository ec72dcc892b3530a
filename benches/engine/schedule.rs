//! A schedule of 32 small systems, on one thread and on two.

use crate::mixed::{ACCESS, populated, query_systems, row_systems, run_plain};
use criterion::Criterion;
use std::hint::black_box;
use std::time::Instant;

pub fn bench(criterion: &mut Criterion) {
    for entities in [1_000, 200_000] {
        let mut group = criterion.benchmark_group(format!("32 systems/{entities}"));
        let mut columns: Vec<Vec<f32>> = (0..16).map(|n| vec![n as f32; entities]).collect();
        group.bench_function("plain loops", |b| {
            b.iter(|| {
                ACCESS
                    .iter()
                    .for_each(|&access| run_plain(black_box(&mut columns), access))
            });
        });
        for threads in [1, 2] {
            for (name, systems) in [
                ("row systems", row_systems()),
                ("query systems", query_systems()),
            ] {
                let mut sim = populated(threads, entities, systems);
                group.bench_function(format!("{name}, {threads} threads"), |b| {
                    b.iter_custom(|passes| {
                        let start = Instant::now();
                        sim.run(passes).expect("good passes");
                        start.elapsed()
                    });
                });
            }
        }
    }
}
