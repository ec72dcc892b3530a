//! Combinations that cannot work, and what they say.

use crate::one_thread;
use crate::town::{Mood, Street, Trust};
use weft_ecs::Error;
use weft_ecs::data::{Folder, Format, Tables};
use weft_ecs::lattices::{Moves, OccupancyMut};
use weft_ecs::networks::EdgesMut;
use weft_ecs::prelude::*;
use weft_ecs::schedules::{repeat, repeat_while};

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, cause: &str) {
    let message = result.err().expect("a refusal").to_string();
    assert!(message.contains(cause), "no {cause:?} in: {message}");
}

#[test]
fn the_condition_of_a_repeat_changes_no_edge_and_no_cell() -> SystemResult {
    let mut sim = one_thread().build()?;
    for system in [
        repeat_while(|_: EdgesMut<Trust>| true, 2, || {}),
        repeat_while(|_: OccupancyMut<Street>| true, 2, || {}),
        repeat_while(|_: Moves<Street>| true, 2, || {}),
    ] {
        assert_refused(sim.add_system(system), "has a run condition that writes");
    }
    Ok(())
}

#[test]
fn a_table_changes_no_edge_and_no_cell() -> SystemResult {
    let folder = tempfile::tempdir()?;
    for (tables, cause) in [
        (
            Tables::new().series("table", |_: EdgesMut<Trust>| 0),
            "the edges of `Trust`; use `Edges`",
        ),
        (
            Tables::new().series("table", |_: OccupancyMut<Street>| 0),
            "layer `street`; use `Occupancy`",
        ),
        (
            Tables::new().series("table", |_: Moves<Street>| 0),
            "`occupancy of street`; leave that to a normal system",
        ),
    ] {
        let mut sim = one_thread().build()?;
        assert_refused(sim.record(Folder::new(&folder, Format::Csv), tables), cause);
    }
    Ok(())
}

#[test]
fn a_sort_by_a_sparse_component_ends_its_repeat() -> SystemResult {
    let mut sim = one_thread().build()?;
    let sort = |mut commands: Commands| {
        commands.spawn(Mood(0));
        commands.sort_rows_by_key(|mood: &Mood| mood.0);
    };
    sim.add_system(repeat(3, sort))?;
    assert_refused(sim.update(), "`Mood` is sparse");
    assert_eq!(sim.world().len(), 1);
    Ok(())
}
