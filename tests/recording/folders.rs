//! A folder that is not the run's own is left as it is, unless the program asks.

use crate::files::*;
use crate::model::*;
use std::fs;
use tempfile::{TempDir, tempdir};
use weft_ecs::data::{Folder, Format, Tables};
use weft_ecs::prelude::*;

/// With a checkpoint after 4 passes, and rows on disk for 6.
fn killed_run(format: Format) -> TempDir {
    let root = tempdir().unwrap();
    let mut sim = recorded(town(), root.path(), format);
    for (passes, name) in [(4, "run.weft"), (2, "later.weft")] {
        sim.run(passes).unwrap();
        sim.save(root.path().join(name)).unwrap();
    }
    as_if_killed(root.path())
}

/// Checks that the run is refused and changes nothing, and that it can ask for the folder.
#[track_caller]
fn assert_refused(
    root: &TempDir,
    format: Format,
    model: impl Fn() -> (Container, Tables),
    words: &str,
) {
    let (out, fresh) = (root.path().join("out"), tempdir().unwrap());
    let attempt = |folder: Folder| {
        let (mut sim, tables) = model();
        sim.record(folder, tables)?;
        sim.update().map(|()| sim)
    };
    let before = contents(&out);
    assert_fails(attempt(Folder::new(&out, format)), words);
    assert_fails(
        attempt(Folder::new(&out, format)),
        "`Folder::overwrite(true)`",
    );
    assert!(contents(&out) == before);
    let asked = attempt(Folder::new(&out, format).overwrite(true)).unwrap();
    let elsewhere = attempt(Folder::new(fresh.path().join("out"), format)).unwrap();
    assert!(finished(asked, root.path(), 8) == finished(elsewhere, fresh.path(), 8));
}

#[test]
fn another_run_is_refused() {
    fn changed(change: fn(&mut Container)) -> (Container, Tables) {
        let mut sim = town();
        change(&mut sim);
        (sim, tables())
    }
    let cases: [(fn() -> (Container, Tables), &str); 6] = [
        (
            || {
                changed(|sim| {
                    sim.world_mut()
                        .view_mut::<Wealth>()
                        .iter_mut()
                        .last()
                        .unwrap()
                        .0 = 1.0
                })
            },
            "another seed, model or start",
        ),
        (
            || changed(|sim| sim.set_seed(2)),
            "another seed, model or start",
        ),
        (
            || changed(|sim| _ = sim.add_system(|| ())),
            "another seed, model or start",
        ),
        (
            || changed(|sim| _ = sim.world_mut().insert_resource(1_u8)),
            "another seed, model or start",
        ),
        (
            || (town(), Tables::new().series("other", || 1)),
            "other tables",
        ),
        (
            || {
                changed(|sim| {
                    let mut bytes = Vec::new();
                    sim.run(3).and_then(|()| sim.save_to(&mut bytes)).unwrap();
                    sim.load_from(&*bytes).unwrap();
                })
            },
            "no note of the loaded state",
        ),
    ];
    for &format in FORMATS {
        for (model, words) in cases {
            assert_refused(&killed_run(format), format, model, words);
        }
        let model = || (town(), tables());
        assert_refused(
            &killed_run(format),
            Format::SpreadsheetCsv,
            model,
            "another format",
        );
    }
}

#[test]
fn a_run_with_checkpoints_is_not_started_again_unasked() {
    let root = killed_run(Format::Csv);
    assert_refused(
        &root,
        Format::Csv,
        || (town(), tables()),
        "only if one is loaded",
    );
}

#[test]
fn a_run_that_has_ended_is_refused_until_its_tables_are_deleted() {
    let root = tempdir().unwrap();
    finished(recorded(town(), root.path(), Format::Csv), root.path(), 2);
    assert_refused(&root, Format::Csv, || (town(), tables()), "has ended");
    for table in ["series", "people", "windfalls"] {
        fs::remove_file(root.path().join(format!("out/{table}.csv"))).unwrap();
    }
    recorded(town(), root.path(), Format::Csv).update().unwrap();
}

#[test]
fn another_seed_after_the_checkpoint_is_refused_unless_the_run_had_it() {
    let reseeded = |root: &TempDir, seed: u64| {
        let mut sim = recorded(town(), root.path(), Format::Csv);
        sim.load(root.path().join("run.weft")).unwrap();
        sim.set_seed(seed);
        sim.run(2)
    };
    assert_fails(reseeded(&killed_run(Format::Csv), 5), "with another seed");

    let root = tempdir().unwrap();
    let mut sim = recorded(town(), root.path(), Format::Csv);
    sim.run(2)
        .and_then(|()| sim.save(root.path().join("run.weft")))
        .unwrap();
    drop(sim);
    reseeded(&root, 5).unwrap();
    reseeded(&root, 5).unwrap();
    assert_fails(reseeded(&root, 6), "with another seed");
}

#[test]
fn a_table_that_was_edited_or_removed_does_not_resume() {
    for &format in FORMATS {
        let root = killed_run(format);
        let csv = root.path().join("out/people.csv");
        match fs::read_to_string(&csv) {
            Ok(text) => fs::write(csv, text.replace('\n', "\r\n")).unwrap(),
            Err(_) => fs::remove_dir_all(csv.with_extension("")).unwrap(),
        }
        let model = || {
            let mut sim = town();
            sim.load(root.path().join("run.weft")).unwrap();
            (sim, tables())
        };
        assert_refused(
            &root,
            format,
            model,
            "table `people` was changed or removed",
        );
    }
}

#[test]
fn leave_to_overwrite_does_not_keep_a_run_from_resuming() {
    let (root, mut sim) = (killed_run(Format::Csv), town());
    let folder = Folder::new(root.path().join("out"), Format::Csv).overwrite(true);
    sim.record(folder, tables()).unwrap();
    sim.load(root.path().join("run.weft")).unwrap();
    assert!(finished(sim, root.path(), 8) == unbroken(town(), Format::Csv, 8));
}

#[test]
fn other_files_are_refused_and_survive_an_overwrite() {
    let (out, mut sim) = (tempdir().unwrap(), town());
    fs::write(out.path().join("thesis.txt"), "mine").unwrap();
    let folder = Folder::new(&out, Format::Csv);
    assert_fails(sim.record(folder.clone(), tables()), "`thesis.txt`");
    assert_eq!(fs::read_dir(&out).unwrap().count(), 1);
    sim.record(folder.overwrite(true), tables()).unwrap();
    sim.finish_recording().unwrap();
    assert_eq!(fs::read(out.path().join("thesis.txt")).unwrap(), b"mine");
    assert_eq!(lines(out.path(), "series").len(), 2);
}

#[test]
fn a_folder_in_use_is_refused_even_with_leave_to_overwrite() {
    let root = tempdir().unwrap();
    let mut first = recorded(town(), root.path(), Format::Csv);
    let folder = Folder::new(root.path().join("out"), Format::Csv).overwrite(true);
    assert_fails(
        town().record(folder.clone(), tables()),
        "another recording is using it",
    );
    first.finish_recording().unwrap();
    town().record(folder, tables()).unwrap();
}

#[test]
fn notes_of_a_later_version_are_refused_whatever_else_they_hold() {
    let root = killed_run(Format::Csv);
    let layout = root.path().join("out/.recording/layout.json");
    fs::write(layout, r#"{"version": 2, "tables": {}}"#).unwrap();
    let words = "version 2, which only a newer weft-ecs can read";
    assert_refused(&root, Format::Csv, || (town(), tables()), words);
}

#[test]
fn a_format_parses_from_its_name() {
    for &format in FORMATS.iter().chain(&[Format::SpreadsheetCsv]) {
        let typed = format.to_string().to_uppercase();
        assert_eq!(typed.parse::<Format>().unwrap(), format);
    }
    assert_fails("xlsx".parse::<Format>(), "`spreadsheet-csv`");
    #[cfg(not(feature = "parquet"))]
    assert_fails("parquet".parse::<Format>(), "the cargo feature `parquet`");
}
