//! Searches that could miss a point of another patch.

use crate::{
    Dot, Grid, assert_says, dotted, in_patches, locate, names_within, square, square_grid,
};
use std::panic::{AssertUnwindSafe, catch_unwind};
use weft_ecs::patches::{Ranks, halo};
use weft_ecs::prelude::*;

/// The grid of the patch from 0 to 50 along both axes, with a reach of 2.
fn first_grid(places: &[[f32; 2]]) -> Grid {
    let (ranks, first) = (Ranks::alone(), std::sync::Mutex::new(None));
    let mut sim = dotted(&ranks, [2, 2], places);
    sim.run(1).unwrap();
    sim.each_patch(|world, patch| {
        if patch.index() == 0 {
            *first.lock().unwrap() = world.remove_resource::<Grid>();
        }
    })
    .unwrap();
    first.into_inner().unwrap().unwrap()
}

fn is_refused<R>(search: impl FnOnce() -> R) -> bool {
    catch_unwind(AssertUnwindSafe(search)).is_err()
}

#[test]
fn a_search_that_leaves_the_halo_fails_the_pass_and_names_the_mends() {
    let look = |dot: &Dot, grid: Res<Grid>| grid.for_each_within(dot.place, 3.5, |_| ());
    let code = move |sim: &mut Container| {
        sim.world_mut().insert_transient(square_grid());
        sim.add_systems((halo(2.0, locate), each(look))).map(drop)
    };
    let ranks = Ranks::alone();
    let mut sim = in_patches(&ranks, square([2, 1]), code).unwrap();
    let place = [49.0, 7.0];
    sim.each_patch(|world, patch| {
        if patch.owns(place) {
            world.spawn(Dot { place, name: 0 });
        }
    })
    .unwrap();
    let phrases = [
        "radius 3.5",
        "[49.0, 7.0]",
        "reach is 2.0",
        "widen",
        "`migrate`",
    ];
    assert_says(sim.run(1).unwrap_err(), &phrases);
}

#[test]
fn the_guard_follows_the_whole_ball_and_not_its_centre_or_radius_alone() {
    let grid = first_grid(&[[52.0, 25.0], [98.0, 25.0], [53.0, 25.0], [25.0, 25.0]]);
    assert_eq!(grid.len(), 3);
    assert_eq!(names_within(&grid, [25.0, 25.0], 27.0).len(), 3);
    assert_eq!(names_within(&grid, [51.0, 25.0], 1.0), [0]);
    assert_eq!(names_within(&grid, [99.0, 25.0], 1.0), [1]);
    assert_eq!(names_within(&grid, [-1.0, 25.0], 1.0), [1]);
    assert!(is_refused(|| names_within(&grid, [25.0, 25.0], 27.01)));
    for centre in [[50.01, 25.0], [99.99, 25.0], [25.0, -0.01], [75.0, 75.0]] {
        assert!(is_refused(|| names_within(&grid, centre, 2.0)));
    }
}

#[test]
fn a_search_that_can_find_nothing_is_not_refused() {
    let grid = first_grid(&[[25.0, 25.0]]);
    for (centre, radius) in [
        ([75.0; 2], -1.0),
        ([75.0; 2], f32::NAN),
        ([f32::NAN; 2], 90.0),
    ] {
        assert!(names_within(&grid, centre, radius).is_empty());
        assert!(grid.nearest(centre, radius, |_| true).is_none());
    }
}

#[test]
fn nearest_may_have_any_radius_while_its_answer_is_certain() {
    let grid = first_grid(&[[40.0, 25.0], [51.0, 40.0]]);
    let nearest = |centre: [f32; 2]| grid.nearest(centre, f32::INFINITY, |_| true);
    assert_eq!(nearest([30.0, 25.0]).unwrap().payload, 0);
    assert_eq!(nearest([49.0, 40.0]).unwrap().payload, 1);
    assert!(is_refused(|| nearest([49.0, 25.0])));
    assert!(is_refused(|| grid.nearest([25.0; 2], 90.0, |_| false)));
    assert!(grid.nearest([25.0; 2], 20.0, |_| false).is_none());
}

#[test]
fn an_ordinary_rebuild_lifts_the_guard() {
    let (mut world, place) = (World::new(), [75.0; 2]);
    world.spawn(Dot { place, name: 7 });

    let mut grid = first_grid(&[[25.0; 2]]);
    grid.rebuild(world.query::<&Dot>().par(), locate);
    assert_eq!(names_within(&grid, place, 90.0), [7]);

    let mut grid = first_grid(&[[25.0; 2]]);
    grid.rebuild_from_slice(world.parallel(), &[place], |_, &place| (place, 8));
    assert_eq!(names_within(&grid, place, 90.0), [8]);
}

#[test]
fn the_points_of_an_earlier_pass_can_be_neither_counted_nor_seen() {
    let peeks: [fn(&Grid); 3] = [
        |grid| _ = grid.len(),
        |grid| _ = grid.is_empty(),
        |grid| _ = grid.nearest([25.0; 2], 1.0, |_| panic!("it saw an old point")),
    ];
    for peek in peeks {
        let before_the_halo = move |sim: &mut Container| {
            sim.world_mut().insert_transient(square_grid());
            let look = move |grid: Res<Grid>, time: Time| {
                if time.pass() > 0 {
                    peek(&grid);
                }
            };
            sim.add_systems((look, halo(2.0, locate)).chain()).map(drop)
        };
        let mut sim = in_patches(&Ranks::alone(), square([2, 2]), before_the_halo).unwrap();
        let place = [25.0; 2];
        sim.each_patch(|world, _| _ = world.spawn(Dot { place, name: 0 }))
            .unwrap();
        sim.run(1).unwrap();
        assert_says(sim.run(1).unwrap_err(), &["halo has not run in this pass"]);
    }
}
