//! Each misuse is an error that names its mend.

use crate::{Dot, Grid, assert_says, in_patches, locate, square, square_grid};
use weft_ecs::patches::{Cut, Patch, Ranks, halo};
use weft_ecs::{Error, prelude::*};

/// The error from making the patches, or else from a pass in which each has a dot in the middle of the square.
fn failure(
    cut: Cut,
    code: impl Fn(&mut Container) -> Result<(), Error> + Send + Sync + 'static,
) -> Error {
    let (ranks, place) = (Ranks::alone(), [50.0; 2]);
    let run = || {
        let mut sim = in_patches(&ranks, cut, code)?;
        sim.each_patch(|world, _| {
            world.spawn(Dot { place, name: 0 });
        })?;
        sim.run(1)
    };
    run().expect_err("it is refused")
}

fn with_grid(cut: Cut, reach: f32, grid: fn() -> Result<Grid, Error>) -> Error {
    failure(cut, move |sim| {
        sim.world_mut().insert_transient(grid()?);
        sim.add_system(halo(reach, locate)).map(drop)
    })
}

#[test]
fn a_missing_grid_is_named() {
    let phrases = ["halo", "NeighbourGrid<f32, 2, u32>", "insert one"];
    let code = |sim: &mut Container| sim.add_system(halo(2.0, locate)).map(drop);
    assert_says(failure(square([2, 2]), code), &phrases);

    let mut plain = Container::builder().build().unwrap();
    code(&mut plain).unwrap();
    assert_says(plain.update().unwrap_err(), &phrases);
}

#[test]
fn a_grid_must_have_the_box_of_the_cut() {
    for parts in [[1, 1], [2, 2]] {
        let small = || Grid::periodic([0.0; 2], [100.0, 50.0], 2.0);
        let phrases = ["axis 1", "from 0 to 50", "from 0 to 100", "whole box"];
        assert_says(with_grid(square(parts), 2.0, small), &phrases);

        let channel = || Grid::periodic_along([0.0; 2], [100.0; 2], 2.0, [false, true]);
        let phrases = ["axis 0", "grid is bounded", "cut is periodic"];
        assert_says(with_grid(square(parts), 2.0, channel), &phrases);
    }
}

#[test]
fn a_cut_must_divide_the_grids_points() {
    let cube = Cut::periodic([0.0; 3], [100.0; 3], [2; 3]).unwrap();
    let by_key = Cut::by_key(2, |_| 0).unwrap();
    for (cut, divided) in [(cube, "3 dimensions"), (by_key, "keys")] {
        let error = with_grid(cut, 2.0, || Ok(square_grid()));
        assert_says(
            error,
            &[
                "`halo`",
                "2 dimensions",
                divided,
                "needs a bounded or periodic cut",
            ],
        );
    }
}

#[test]
fn a_reach_is_zero_or_more() {
    for (reach, shown) in [(-1.0, "reach of -1.0"), (f32::NAN, "reach of NaN")] {
        let error = with_grid(square([2, 2]), reach, || Ok(square_grid()));
        assert_says(error, &["`halo`", shown, "zero or more"]);
    }
}

#[test]
fn all_patches_have_one_reach() {
    let error = failure(square([2, 1]), |sim| {
        let reach = 1.0 + Patch::of(sim.world()).index() as f32;
        sim.world_mut().insert_transient(square_grid());
        sim.add_system(halo(reach, locate)).map(drop)
    });
    assert_says(error, &["1.0 here", "2.0 on patch 1", "the same"]);
}

#[test]
fn an_entity_is_no_payload() {
    let mut plain = Container::builder().build().unwrap();
    let exchange = halo(2.0, |(entity, dot): (Entity, &Dot)| (dot.place, entity));
    assert_says(
        plain.add_system(exchange).unwrap_err(),
        &["`Entity`", "`Address`"],
    );
}

#[test]
fn a_payload_that_holds_an_entity_does_not_travel() {
    let error = failure(square([2, 2]), |sim| {
        let grid = NeighbourGrid::<f32, 2, (u32, Entity)>::periodic([0.0; 2], [100.0; 2], 2.0)?;
        sim.world_mut().insert_transient(grid);
        let locate = |(entity, dot): (Entity, &Dot)| (dot.place, (dot.name, entity));
        sim.add_system(halo(2.0, locate)).map(drop)
    });
    assert_says(error, &["payload", "`(u32, Entity)`", "`Address`"]);
}
