use crate::support::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use weft_ecs::prelude::*;
use weft_ecs::{Dispatch, rayon};

#[test]
fn each_item_is_visited_once_with_its_index() {
    for way in WAYS_TO_RUN {
        let sim = profiled(way);
        for len in [0, 1, 255, 256, 257, 10_007] {
            let mut items = vec![1; len];
            sim.world()
                .parallel()
                .for_each_mut(&mut items, |index, item| *item += index);
            assert!(items.into_iter().eq(1..=len), "{len} items, {way:?}");
        }
    }
}

#[test]
fn a_loop_over_a_slice_runs_on_the_containers_pool() {
    let sim = profiled((7, Dispatch::Auto));
    let mut pool_sizes = [0; 100];
    let note_pool = |_: usize, size: &mut usize| *size = rayon::current_num_threads();
    sim.world()
        .parallel()
        .for_each_mut(&mut pool_sizes, note_pool);
    assert_eq!(pool_sizes, [7; 100]);
}

#[test]
fn the_lowest_panic_goes_on_after_the_other_blocks_have_run() {
    for way in WAYS_TO_RUN {
        let (sim, mut is_done) = (profiled(way), [false; 100]);
        let visit = |index: usize, is_done: &mut bool| {
            assert!(index % 40 != 30, "item {index}");
            *is_done = true;
        };
        let run = AssertUnwindSafe(|| sim.world().parallel().for_each_mut(&mut is_done, visit));
        let panic = catch_unwind(run).unwrap_err();
        assert_eq!(panic.downcast_ref::<String>().unwrap(), "item 30");
        assert_eq!(is_done.iter().filter(|&&is_done| is_done).count(), 98);
    }
}

#[test]
fn systems_that_take_parallel_share_a_stage() {
    let mut sim = profiled((1, Dispatch::Auto));
    sim.add_systems(vec![|_: Parallel| {}; 2]).unwrap();
    assert_eq!(sim.plan().unwrap().stages().len(), 1);
}
