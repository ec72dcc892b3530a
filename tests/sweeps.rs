//! Sweeps over parameters and seeds.

#[path = "recording/files.rs"]
mod files;

use files::*;
use rand::RngExt;
use serde::Serialize;
use std::path::Path;
use std::sync::Mutex;
use tempfile::tempdir;
use weft_ecs::data::{Folder, Format, ParameterGrid, Sweep, SweepReport, Tables};
use weft_ecs::prelude::*;
use weft_ecs::{ContainerBuilder, Error};

#[derive(Clone, Serialize)]
enum Policy {
    Open,
    Closed { after: u8 },
}

#[derive(Clone, Serialize)]
struct Parameters {
    rate: f64,
    policy: Policy,
    unused: Option<u8>,
}

fn grid() -> ParameterGrid<Parameters> {
    ParameterGrid::new(Parameters {
        rate: 0.0,
        policy: Policy::Open,
        unused: None,
    })
    .vary([0.0, 0.5], |it, rate| it.rate = rate)
    .vary([Policy::Open, Policy::Closed { after: 3 }], |it, policy| {
        it.policy = policy
    })
}

fn spread(rate: Res<f64>, mut random: Random, mut cases: EventWriter<u16>) {
    if random.random_bool(*rate) {
        cases.send(random.random());
    }
}

fn model(builder: ContainerBuilder) -> Result<Container, Error> {
    let mut sim = builder.build()?;
    sim.add_system(spread)?;
    Ok(sim)
}

fn tables() -> Tables {
    Tables::new()
        .series("series", |rate: Res<f64>| *rate)
        .events::<u16>("cases")
}

fn run(parameters: &Parameters, sim: &mut Container) -> SystemResult {
    sim.world_mut().insert_resource(parameters.rate);
    Ok(sim.run(10)?)
}

fn sweep<'a>(out: &Path, format: Format) -> Sweep<'a, Parameters> {
    Sweep::new(Folder::new(out, format), grid(), [7, 8], tables)
}

fn complete(sweep: Sweep<'_, Parameters>, threads: usize) -> Result<SweepReport, Error> {
    sweep.run(quiet().threads(threads), |_, builder| model(builder), run)
}

fn both_tables(out: &Path) -> [Vec<String>; 2] {
    ["series", "cases"].map(|table| lines(out, table))
}

fn unbroken(format: Format) -> [Vec<String>; 2] {
    let out = tempdir().unwrap();
    assert_eq!(complete(sweep(out.path(), format), 4).unwrap().finished, 8);
    both_tables(out.path())
}

/// The rows of one container's log, after the values of a sweep's first columns.
fn cases_of(mut sim: Container, rate: f64, first_columns: &str) -> Vec<String> {
    let out = tempdir().unwrap();
    sim.world_mut().insert_resource(rate);
    sim.record(Folder::new(&out, Format::Csv), tables())
        .unwrap();
    sim.run(10).and_then(|()| sim.finish_recording()).unwrap();
    let rows = lines(out.path(), "cases").into_iter().skip(1);
    rows.map(|row| format!("{first_columns},{row}")).collect()
}

#[test]
fn the_tables_are_those_of_single_runs_with_their_parameters() {
    let mut expected = vec!["rate,policy,policy.Closed.after,unused,seed,pass,value".to_owned()];
    for policy in ["Open,", "Closed,3"] {
        for seed in [7, 8] {
            let sim = model(quiet().seed(seed)).unwrap();
            expected.extend(cases_of(sim, 0.5, &format!("0.5,{policy},,{seed}")));
        }
    }
    assert!(expected.len() > 10);
    for &format in FORMATS {
        let [series, cases] = unbroken(format);
        assert_eq!(
            (series.len(), &*series[1]),
            (8 * 11 + 1, "0.0,Open,,,7,0,0.0")
        );
        assert_eq!(cases, expected);
    }
}

#[test]
fn a_failed_run_is_reported_leaves_no_rows_and_is_tried_again() {
    for &format in FORMATS {
        let (out, mut heard) = (tempdir().unwrap(), Vec::new());
        let unlucky = |parameters: &Parameters, sim: &mut Container| {
            run(parameters, sim)?;
            sim.save_to(std::io::sink())?;
            match parameters.policy {
                Policy::Open => Ok(()),
                _ if parameters.rate == 0.0 => Err("no luck".into()),
                _ => panic!("worse luck"),
            }
        };
        let report = sweep(out.path(), format)
            .on_progress(|progress| heard.push(progress.to_string()))
            .run(quiet().threads(2), |_, builder| model(builder), unlucky)
            .unwrap();
        assert_eq!(heard.len(), 9);
        assert_eq!(
            [&heard[0], &heard[8]],
            ["0 of 8 runs finished", "4 of 8 runs finished, 4 failed"]
        );
        let failed = Vec::from_iter(report.failures.iter().map(|it| (it.point, it.seed)));
        assert_eq!(failed, [(1, 7), (1, 8), (3, 7), (3, 8)]);
        assert_eq!(
            report.failures[2].to_string(),
            "the run with rate = 0.5, policy = \"Closed\", policy.Closed.after = 3, seed = 7 panicked: worse luck"
        );
        let mut others = unbroken(format);
        others
            .iter_mut()
            .for_each(|rows| rows.retain(|row| !row.contains("Closed,")));
        assert_eq!(both_tables(out.path()), others);

        let report = complete(sweep(out.path(), format), 1).unwrap();
        assert_eq!((report.finished, report.kept), (8, 4));
        assert_eq!(both_tables(out.path()), unbroken(format));
    }
}

#[test]
fn a_killed_sweep_repeats_no_finished_run() {
    for &format in FORMATS {
        let (out, copies) = (tempdir().unwrap(), Mutex::new(Vec::new()));
        let copying = |parameters: &Parameters, sim: &mut Container| {
            run(parameters, sim)?;
            sim.save_to(std::io::sink())?;
            copies.lock().unwrap().push(as_if_killed(out.path()));
            Ok(())
        };
        let build = |_: &Parameters, builder: ContainerBuilder| model(builder);
        drop(
            sweep(out.path(), format)
                .run(quiet().threads(1), build, copying)
                .unwrap(),
        );
        let left = copies.lock().unwrap().swap_remove(5);
        assert_eq!(lines(left.path(), "series").len(), 1);
        let report = sweep(left.path(), format)
            .run(quiet().threads(1), build, copying)
            .unwrap();
        assert_eq!((report.kept, copies.lock().unwrap().len()), (5, 7 + 3));
        assert_eq!(both_tables(left.path()), unbroken(format));
    }
}

#[test]
fn a_changed_sweep_is_refused_unless_it_may_overwrite() {
    let out = tempdir().unwrap();
    let folder = Folder::new(&out, Format::Csv);
    drop(complete(sweep(out.path(), Format::Csv), 2).unwrap());
    let before = contents(out.path());
    let other_grid = grid().vary([0.1], |it, more| it.rate += more);
    assert_fails(
        complete(Sweep::new(folder.clone(), other_grid, [7, 8], tables), 1),
        "another grid",
    );
    assert_fails(
        complete(Sweep::new(folder.clone(), grid(), [7, 9], tables), 1),
        "other seeds",
    );
    let fewer = || Tables::new().events::<u16>("cases");
    assert_fails(
        complete(Sweep::new(folder.clone(), grid(), [7, 8], fewer), 1),
        "other tables",
    );
    assert_fails(
        model(quiet()).unwrap().record(folder.clone(), tables()),
        "holds a sweep",
    );
    assert!(contents(out.path()) == before);

    for seeds in [7..9, 7..8] {
        let again = Sweep::new(folder.clone().overwrite(true), grid(), seeds, tables);
        assert_eq!(complete(again, 1).unwrap().kept, 0);
    }
    assert_eq!(lines(out.path(), "series").len(), 4 * 11 + 1);
}

#[test]
fn a_second_sweep_in_the_folder_is_refused() {
    let (out, mut second) = (tempdir().unwrap(), None);
    let first = sweep(out.path(), Format::Csv).on_progress(|_| {
        _ = second.get_or_insert_with(|| complete(sweep(out.path(), Format::Csv), 1))
    });
    assert_eq!(complete(first, 1).unwrap().finished, 8);
    assert_fails(second.unwrap(), "another recording is using it");
}

#[test]
fn branches_go_on_from_the_origin_with_their_own_seeds() {
    let (out, mut warm, mut bytes) = (tempdir().unwrap(), model(quiet()).unwrap(), Vec::new());
    warm.world_mut().insert_resource(0.9_f64);
    warm.run(5).and_then(|()| warm.save_to(&mut bytes)).unwrap();
    let report = sweep(out.path(), Format::Csv).branch(quiet(), &bytes, model, run);
    assert_eq!(report.unwrap().finished, 8);
    let report =
        sweep(out.path(), Format::Csv).branch(quiet(), &warm.snapshot().unwrap(), model, run);
    assert_eq!(report.unwrap().kept, 8);
    assert_eq!(lines(out.path(), "series")[1], "0.0,Open,,,7,5,0.0");

    let mut last = model(quiet()).unwrap();
    last.load_from(&*bytes).unwrap();
    last.set_seed(8);
    let expected = cases_of(last, 0.5, "0.5,Closed,3,,8");
    assert!(!expected.is_empty() && lines(out.path(), "cases").ends_with(&expected));

    let later = warm.update().and_then(|()| warm.snapshot()).unwrap();
    assert_fails(
        sweep(out.path(), Format::Csv).branch(quiet(), &later, model, run),
        "another origin",
    );
}

#[test]
fn grids_that_make_no_table_are_refused() {
    fn attempt<P: Serialize + Sync>(grid: Vec<P>) -> Result<SweepReport, Error> {
        let out = tempdir().unwrap();
        let sweep = Sweep::new(Folder::new(&out, Format::Csv), grid, [1], tables);
        sweep.run(quiet(), |_, builder| model(builder), |_, _| Ok(()))
    }
    #[derive(Serialize)]
    struct Seed(u8);
    assert_fails(attempt(Vec::<Seed>::new()), "at least one");
    assert_fails(
        attempt(vec![(1,), (1,)]),
        "two runs with value.0 = 1, seed = 1",
    );
    assert_fails(attempt(vec![Seed(1)]), "two columns named `seed`");
    assert_fails(attempt(vec![vec![1]]), "is a list");
}

#[test]
fn a_model_with_a_seed_of_its_own_fails_its_runs() {
    let out = tempdir().unwrap();
    let fixed = |_: &Parameters, builder: ContainerBuilder| model(builder.seed(42));
    let report = (sweep(out.path(), Format::Csv).run(quiet(), fixed, run)).unwrap();
    assert_eq!((report.finished, report.failures.len()), (0, 8));
    assert!(report.failures[0].to_string().contains("has the seed 42"));
}

#[test]
fn an_origin_that_differs_in_one_entity_of_many_is_another() {
    let out = tempdir().unwrap();
    let branch = |odd: u8| {
        let mut origin = model(quiet()).unwrap();
        let values = (0..70_000).map(|index| if index == 5_000 { odd } else { 0 });
        _ = origin.world_mut().spawn_batch(values);
        let model = |builder: ContainerBuilder| {
            let mut sim = model(builder)?;
            sim.world_mut().spawn(0_u8);
            Ok::<_, Error>(sim)
        };
        let sweep = Sweep::new(
            Folder::new(&out, Format::Csv),
            grid().into_iter().take(1),
            [1],
            tables,
        );
        sweep.branch(quiet(), &origin.snapshot().unwrap(), model, run)
    };
    assert_eq!(branch(1).unwrap().finished, 1);
    assert_eq!(branch(1).unwrap().kept, 1);
    assert_fails(branch(2), "another origin");
}
