use std::hint::black_box;
use weft_ecs::prelude::*;
use weft_ecs::{Dispatch, Profile, SystemProfile};

/// Some milliseconds in a release build.
pub const HEAVY: u64 = 2_000_000;
pub const ROWS: u64 = 512;

pub const WAYS_TO_RUN: [(usize, Dispatch); 4] = [
    (1, Dispatch::Auto),
    (2, Dispatch::Auto),
    (3, Dispatch::Pooled),
    (2, Dispatch::Inline),
];

pub fn grind(steps: u64) {
    black_box((0..steps).fold(1_u64, |value, step| black_box(value ^ step)));
}

/// A profiled container whose entities each have a `u64` and a `u32`.
pub fn profiled((threads, dispatch): (usize, Dispatch)) -> Container {
    let builder = Container::builder().threads(threads).dispatch(dispatch);
    let mut sim = builder.log_sink(weft_ecs::LogSink::none()).build().unwrap();
    sim.world_mut()
        .spawn_batch((0..ROWS).map(|row| (row, 0_u32)));
    sim.set_profiling(true);
    sim
}

pub fn after(sim: &mut Container, passes: u64) -> Profile {
    sim.run(passes).unwrap();
    sim.profile().unwrap()
}

#[track_caller]
pub fn system<'a>(profile: &'a Profile, handle: &str) -> &'a SystemProfile {
    let mut systems = profile.systems().iter();
    systems.find(|system| system.handle == handle).unwrap()
}
