//! The engine's basic operations, each beside plain Rust that does the same work.
//!
//! `cargo bench --bench engine -- [FILTER]`. Compare figures within one group and one run.

mod commands;
mod events;
mod iteration;
#[path = "../support/mixed.rs"]
mod mixed;
mod profiling;
mod schedule;
mod snapshots;
mod structure;

use criterion::{Criterion, criterion_group, criterion_main};
use std::time::Duration;
use weft_ecs::prelude::*;

#[derive(Component, Clone, Copy)]
struct Position([f32; 3]);

#[derive(Component, Clone, Copy)]
struct Velocity([f32; 3]);

fn body(index: usize) -> (Position, Velocity) {
    (Position([index as f32; 3]), Velocity([1.0, 0.5, 0.25]))
}

fn container(threads: usize) -> Container {
    Container::builder()
        .threads(threads)
        .build()
        .expect("a valid thread count")
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1)).sample_size(30);
    targets = iteration::bench, structure::bench, commands::bench, schedule::bench, events::bench, profiling::bench, snapshots::bench
}
criterion_main!(benches);
