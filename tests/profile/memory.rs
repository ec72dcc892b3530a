use crate::support::*;
use weft_ecs::Dispatch;
use weft_ecs::prelude::*;

/// The counter sees this thread only, so everything runs on it.
fn peak_bytes(passes: u64, loops_per_pass: usize) -> u64 {
    let mut sim = profiled((1, Dispatch::Inline));
    let many_loops = move |parallel: Parallel| {
        (0..loops_per_pass).for_each(|_| parallel.for_each_mut(&mut [0], |_, item| *item += 1));
    };
    sim.add_systems((many_loops, each(|_: &f32| {}), |_: Commands| {}))
        .unwrap();
    allocation_counter::measure(|| sim.run(passes).unwrap()).bytes_max
}

#[test]
fn memory_does_not_grow_with_the_number_of_passes() {
    let (short, long) = (peak_bytes(600, 1), peak_bytes(20_000, 1));
    assert!(
        short > 0 && long <= short + short / 10,
        "{short} and then {long}"
    );
}

#[test]
fn memory_does_not_grow_with_the_number_of_loops_in_a_pass() {
    let (few, many) = (peak_bytes(1, 10_000), peak_bytes(1, 100_000));
    assert!(few > 0 && many <= few, "{few} and then {many}");
}
