//! Recording from patches, and sweeps over ranks.

use crate::market::{Purse, agreed, assert_says, builder, digest_after, empty, market, populate};
use std::fs;
use std::path::Path;
use weft_ecs::data::{Folder, Format, Sweep, Tables};
use weft_ecs::patches::{Address, Delivered, Key, Patches, Ranks};
use weft_ecs::prelude::*;
use weft_ecs::{ContainerBuilder, Error};

fn tables() -> Tables {
    let first = |all: Query<Address>| (all.iter().next(),);
    (Tables::new().series("first", first))
        .entities::<(&Key, &Purse)>("traders")
        .every(2)
        .events::<Delivered<f64>>("payments")
}

fn record(sim: &mut Patches, out: &Path) {
    sim.record(Folder::new(out, Format::Csv), tables).unwrap();
}

fn read(out: &Path) -> [String; 3] {
    let read = |name: &str| fs::read_to_string(out.join(format!("{name}.csv"))).unwrap();
    ["first", "traders", "payments"].map(read)
}

fn unbroken(passes: u64) -> [String; 3] {
    let out = tempfile::tempdir().unwrap();
    let mut sim = market(&Ranks::alone());
    record(&mut sim, out.path());
    sim.run(passes).unwrap();
    assert_eq!(u128::from(sim.digest().unwrap()), digest_after(passes));
    drop(sim);
    read(out.path())
}

#[test]
fn the_tables_have_every_patch_and_are_the_same_wherever_those_live() {
    let [first, traders, payments] = unbroken(6);
    assert!(first.starts_with("patch,pass,"), "{first}");
    assert_eq!(first.lines().count(), 1 + 6 * 7);
    assert_eq!(traders.lines().count(), 1 + 60 * 4);
    assert_eq!(payments.lines().count(), 1 + 60 * (6 + 4));
    // An address joins to a row by its patch and its entity.
    let address = Vec::from_iter(first.lines().nth(1).unwrap().split(','));
    assert!(traders.contains(&format!("\n{},0,{},", address[2], address[3])));

    let out = tempfile::tempdir().unwrap();
    agreed(3, |ranks| {
        let mut sim = market(ranks);
        record(&mut sim, out.path());
        for pass in 0..6 {
            sim.move_patches(|patch| (patch + pass) % 3).unwrap();
            sim.move_patches(|patch| (patch * pass) % 3).unwrap();
            sim.update().unwrap();
        }
        sim.move_patches(|_| 2).unwrap();
        sim.finish_recording().unwrap();
    });
    assert_eq!(read(out.path()), [first, traders, payments]);
}

#[test]
fn a_recording_resumes_on_other_ranks_with_each_row_once() {
    let (out, saved) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    agreed(4, |ranks| {
        let mut sim = market(ranks);
        record(&mut sim, out.path());
        sim.run(3).unwrap();
        sim.save(&saved).unwrap();
        sim.run(2).unwrap();
    });
    assert_eq!(read(out.path()), unbroken(3));
    for is_loaded_first in [false, true] {
        agreed(3, |ranks| {
            let mut sim = empty(ranks, 1, |_| Ok(())).unwrap();
            if is_loaded_first {
                sim.load(&saved).unwrap();
            }
            record(&mut sim, out.path());
            sim.run(u64::from(is_loaded_first)).unwrap();
            sim.load(&saved).unwrap();
            sim.run(4).unwrap();
            sim.stop().unwrap();
        });
        assert_eq!(read(out.path()), unbroken(7));
    }
}

#[test]
fn another_run_s_folder_is_left_alone_though_only_one_patch_differs() {
    let (out, saved) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let start = |ranks: &Ranks, extra: bool| {
        let mut sim = populate(empty(ranks, 1, |_| Ok(())).unwrap()).unwrap();
        let is_odd = move |index: usize| extra && index == 5;
        (sim.each_patch(|world, patch| _ = is_odd(patch.index()).then(|| world.spawn(()))))
            .unwrap();
        record(&mut sim, out.path());
        sim
    };
    agreed(2, |ranks| {
        let mut sim = start(ranks, false);
        sim.run(2).unwrap();
        sim.save(&saved).unwrap();
    });
    let error = agreed(2, |ranks| {
        start(ranks, true).update().unwrap_err().to_string()
    });
    assert_says(&error, &["another seed, model or start", "overwrite"]);
    agreed(2, |ranks| {
        let mut sim = start(ranks, false);
        sim.load(&saved).unwrap();
        sim.run(2).unwrap();
        sim.finish_recording().unwrap();
    });
    let error = agreed(2, |ranks| {
        start(ranks, false).update().unwrap_err().to_string()
    });
    assert_says(&error, &["has ended"]);
    assert_eq!(read(out.path()), unbroken(4));
}

#[test]
fn a_killed_run_starts_again_however_often_it_moved_but_not_after_two_saves() {
    for saves in [0, 2] {
        let (out, saved) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let run = |ranks: &Ranks| {
            let mut sim = market(ranks);
            record(&mut sim, out.path());
            for pass in 0..4 {
                sim.update()?;
                sim.move_patches(|patch| (patch + pass) % 2)?;
                if pass < saves {
                    sim.save(&saved)?;
                }
            }
            Ok::<(), Error>(())
        };
        let is_refused = || agreed(2, |ranks| run(ranks).is_err());
        assert_eq!([is_refused(), is_refused()], [false, saves == 2]);
    }
}

#[derive(serde::Serialize)]
struct Stride(u64);

fn walker(builder: ContainerBuilder) -> Result<Container, Error> {
    let mut sim = builder.build()?;
    sim.world_mut().insert_resource(0_u64);
    let walk =
        |mut at: ResMut<u64>, mut random: Random| *at += rand::Rng::next_u64(&mut random) % 9;
    sim.add_system(walk).map(|_| sim)
}

/// The runs that finished, those that were kept, and the errors of the others. The stride `failing` fails.
fn sweep(
    ranks: &Ranks,
    out: &Path,
    seeds: u64,
    failing: u64,
) -> Result<(usize, usize, Vec<String>), String> {
    let tables = || Tables::new().series("at", |at: Res<u64>| *at);
    let (mut warm, is_first) = (walker(builder()).unwrap(), ranks.is_first());
    warm.run(2).unwrap();
    let run = |stride: &Stride, sim: &mut Container| {
        sim.run(stride.0)?;
        assert_ne!(stride.0, failing);
        Ok(())
    };
    let report = Sweep::new(
        Folder::new(out, Format::Csv),
        (1..5).map(Stride),
        0..seeds,
        tables,
    )
    .on_progress(move |_| assert!(is_first))
    .on_ranks(ranks)
    .branch(builder(), &warm.snapshot().unwrap(), walker, run)
    .map_err(|error| error.to_string())?;
    let errors = report.failures.iter().map(ToString::to_string).collect();
    Ok((report.finished, report.kept, errors))
}

#[test]
fn a_sweep_over_ranks_gives_the_same_table_and_resumes_on_another_number() {
    let (alone, spread) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    assert_eq!(
        sweep(&Ranks::alone(), alone.path(), 3, 0),
        Ok((12, 0, vec![]))
    );
    let (finished, _, errors) = agreed(4, |ranks| sweep(ranks, spread.path(), 3, 2)).unwrap();
    assert_eq!((finished, errors.len()), (9, 3));
    assert_says(&errors[1], &["stride = 2, seed = 1", "panicked"]);
    let resumed = agreed(3, |ranks| sweep(ranks, spread.path(), 3, 0));
    assert_eq!(resumed, Ok((12, 9, vec![])));
    let [alone, spread] = [alone, spread].map(|out| fs::read_to_string(out.path().join("at.csv")));
    assert_eq!(alone.unwrap(), spread.unwrap());
}

#[test]
fn ranks_that_describe_different_sweeps_are_refused() {
    let out = tempfile::tempdir().unwrap();
    let error = agreed(2, |ranks| {
        sweep(ranks, out.path(), 1 + ranks.rank() as u64, 0)
    });
    assert_says(&error.unwrap_err(), &["the ranks disagree", "sweep"]);
}
