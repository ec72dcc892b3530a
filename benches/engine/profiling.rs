//! What profiling adds to a pass of a millisecond or so.

use crate::mixed::{populated, query_systems, row_systems};
use criterion::Criterion;

pub fn bench(criterion: &mut Criterion) {
    for (name, systems) in [
        ("row systems", row_systems as fn() -> _),
        ("query systems", query_systems),
    ] {
        let mut group = criterion.benchmark_group(format!("profiling/32 {name}"));
        for (label, is_on) in [("off", false), ("on", true)] {
            let mut sim = populated(1, 200_000, systems());
            sim.set_profiling(is_on);
            group.bench_function(label, |b| b.iter(|| sim.update().expect("a good pass")));
        }
    }
}
