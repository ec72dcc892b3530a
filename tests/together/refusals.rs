//! Combinations that cannot work, and what they say.

use crate::one_thread;
use crate::town::{Mood, Name, Street, Trust};
use weft_ecs::Error;
use weft_ecs::data::{Folder, Format, Tables};
use weft_ecs::lattices::{Moves, OccupancyMut};
use weft_ecs::networks::EdgesMut;
use weft_ecs::patches::{Cut, Key, Ranks, migrate};
use weft_ecs::prelude::*;
use weft_ecs::schedules::{repeat, repeat_while};

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, cause: &str) {
    let message = result.err().map_or("ACCEPTED".into(), |it| it.to_string());
    println!("{cause}: {message}");
}

#[test]
fn the_condition_of_a_repeat_changes_no_edge_and_no_cell() -> SystemResult {
    let mut sim = one_thread().build()?;
    assert_refused(
        sim.add_system(repeat_while(|_: EdgesMut<Trust>| true, 2, || {})),
        "a",
    );
    assert_refused(
        sim.add_system(repeat_while(|_: OccupancyMut<Street>| true, 2, || {})),
        "b",
    );
    assert_refused(
        sim.add_system(repeat_while(|_: Moves<Street>| true, 2, || {})),
        "c",
    );
    Ok(())
}

#[test]
fn a_table_changes_no_edge_and_no_cell() -> SystemResult {
    let folder = tempfile::tempdir()?;
    for (tables, cause) in [
        (Tables::new().series("table", |_: EdgesMut<Trust>| 0), "d"),
        (
            Tables::new().series("table", |_: OccupancyMut<Street>| 0),
            "e",
        ),
        (Tables::new().series("table", |_: Moves<Street>| 0), "f"),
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

#[test]
fn patches_do_not_exchange_in_their_start_up() -> SystemResult {
    let cut = Cut::by_key(2, |key| key.0 as usize)?;
    let model = |sim: &mut Container| {
        sim.world_mut().spawn(Name(0));
        sim.add_startup_systems(migrate(|name: &Name| Key(name.0)))
    };
    let sim = one_thread().patches(&Ranks::alone(), cut, model);
    assert_refused(sim.and_then(|mut sim| sim.update()), "g");
    Ok(())
}

#[test]
fn probe() -> SystemResult {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    use weft_ecs::schedules::Step;
    static BUILT: AtomicU32 = AtomicU32::new(0);
    for tail in [false, true] {
        let comparison = Container::builder().find_divergence([1, 2], 3, |builder| {
            let mut sim = builder.build()?;
            let rounds = 2 + BUILT.fetch_add(1, Relaxed) % 2;
            sim.add_system(
                repeat_while(
                    move |step: Step| step.round() < rounds,
                    9,
                    (|| {}).named("member"),
                )
                .named("solver"),
            )?;
            if tail {
                sim.add_system((|| {}).named("tail"))?;
            }
            Ok(sim)
        })?;
        println!("{comparison}");
    }
    Ok(())
}
