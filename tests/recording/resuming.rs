//! Each row is there exactly once, so the files are those of a run that never stopped.

use crate::files::*;
use crate::model::*;
use std::fs;
use std::io::Write;
use std::path::Path;
use tempfile::tempdir;
use weft_ecs::checkpoints::Every;
use weft_ecs::data::{Folder, Format, Tables};
use weft_ecs::prelude::*;

/// The program of the manual, up to its first pass.
fn started(root: &Path, format: Format, loads_first: bool) -> Container {
    let (mut sim, checkpoint) = (town(), root.join("run.weft"));
    if loads_first {
        sim.load_if_exists(&checkpoint).unwrap();
    }
    let mut sim = recorded(sim, root, format);
    if !loads_first {
        sim.load_if_exists(&checkpoint).unwrap();
    }
    sim.autosave(&checkpoint, Every::passes(15)).unwrap();
    sim
}

#[test]
fn a_kill_at_any_pass_changes_nothing() {
    for &format in FORMATS {
        let (root, expected) = (tempdir().unwrap(), unbroken(town(), format, 40));
        let mut sim = started(root.path(), format, false);
        for (index, pass) in [0, 1, 14, 15, 16, 29, 30, 40].into_iter().enumerate() {
            sim.run(pass - sim.passes()).unwrap();
            let left = as_if_killed(root.path());
            let resumed = started(left.path(), format, index % 2 == 0);
            assert!(finished(resumed, left.path(), 40) == expected, "{pass}");
        }
        assert!(finished(sim, root.path(), 40) == expected);
    }
}

#[test]
fn a_kill_in_the_middle_of_a_write_changes_nothing() {
    let root = tempdir().unwrap();
    let mut sim = started(root.path(), Format::Csv, false);
    sim.run(20).unwrap();
    let left = as_if_killed(root.path());
    for file in ["out/people.csv", "out/.recording/journal.jsonl"] {
        let file = fs::File::options()
            .append(true)
            .open(left.path().join(file));
        file.unwrap().write_all(b"{\"half a li").unwrap();
    }
    let resumed = started(left.path(), Format::Csv, true);
    assert!(finished(resumed, left.path(), 40) == unbroken(town(), Format::Csv, 40));
}

#[test]
fn a_kill_before_a_checkpoint_is_renamed_changes_nothing() {
    for &format in FORMATS {
        let root = tempdir().unwrap();
        let (mut sim, mut previous) = (started(root.path(), format, false), None);
        for _ in 0..2 {
            sim.run(15).unwrap();
            let left = as_if_killed(root.path());
            let path = left.path().join("run.weft");
            match previous.replace(fs::read(&path).unwrap()) {
                Some(previous) => fs::write(path, previous).unwrap(),
                None => fs::remove_file(path).unwrap(),
            }
            let resumed = started(left.path(), format, false);
            assert!(finished(resumed, left.path(), 40) == unbroken(town(), format, 40));
        }
    }
}

#[test]
fn an_older_checkpoint_drops_the_later_rows_and_their_checkpoints() {
    for &format in FORMATS {
        let root = tempdir().unwrap();
        let mut sim = recorded(town(), root.path(), format);
        let checkpoints = [0, 5, 20].map(|passes| {
            let mut bytes = Vec::new();
            sim.run(passes).unwrap();
            sim.save_to(&mut bytes).unwrap();
            bytes
        });
        drop(sim);
        let loaded = |index: usize| {
            let mut sim = recorded(town(), root.path(), format);
            sim.load_from(&*checkpoints[index]).unwrap();
            sim
        };
        assert!(finished(loaded(1), root.path(), 9) == unbroken(town(), format, 9));
        assert_fails(loaded(2).update(), "no note of the loaded state");
        assert!(finished(loaded(0), root.path(), 3) == unbroken(town(), format, 3));
    }
}

#[test]
fn a_checkpoint_that_is_saved_after_the_end_resumes() {
    for end in [Container::finish_recording, Container::stop] {
        let root = tempdir().unwrap();
        let mut sim = recorded(town(), root.path(), Format::Csv);
        sim.run(7).unwrap();
        end(&mut sim).unwrap();
        sim.save(root.path().join("run.weft")).unwrap();
        let resumed = started(root.path(), Format::Csv, true);
        assert!(finished(resumed, root.path(), 12) == unbroken(town(), Format::Csv, 12));
    }
}

/// Runs some passes that must leave no trace.
fn stray(sim: &mut Container, passes: u64) {
    sim.set_seed(99);
    sim.run(passes).unwrap();
}

#[test]
fn a_rollback_takes_the_rows_back() {
    for &format in FORMATS {
        let root = tempdir().unwrap();
        let mut sim = recorded(town(), root.path(), format);
        for detour in [1, 30, 0, 2] {
            let before = sim.snapshot().unwrap();
            stray(&mut sim, detour);
            sim.restore(&before).unwrap();
            sim.run(3).unwrap();
            // Going back and forth with no pass between loses nothing.
            let after = sim.snapshot().unwrap();
            sim.restore(&before).unwrap();
            sim.restore(&after).unwrap();
        }
        assert!(finished(sim, root.path(), 12) == unbroken(town(), format, 12));
    }
}

#[test]
fn a_snapshot_whose_rows_were_undone_is_refused() {
    let root = tempdir().unwrap();
    let mut sim = recorded(town(), root.path(), Format::Csv);
    let early = sim.snapshot().unwrap();
    sim.run(3).unwrap();
    let late = sim.snapshot().unwrap();
    sim.restore(&early).unwrap();
    stray(&mut sim, 5);
    sim.restore(&late).unwrap();
    assert_fails(sim.update(), "undone by an earlier load");
    sim.restore(&early).unwrap();
    assert!(finished(sim, root.path(), 4) == unbroken(town(), Format::Csv, 4));
}

#[test]
fn the_latest_checkpoint_resumes_after_rollbacks_to_before_it() {
    for &format in FORMATS {
        let root = tempdir().unwrap();
        let mut sim = started(root.path(), format, false);
        let snapshots = [3, 6].map(|passes| sim.run(passes).and_then(|()| sim.snapshot()).unwrap());
        sim.run(8).unwrap();
        for snapshot in snapshots.iter().rev() {
            sim.restore(snapshot).unwrap();
            stray(&mut sim, 4);
            sim.save_to(std::io::sink()).unwrap();
            let left = as_if_killed(root.path());
            let resumed = started(left.path(), format, false);
            assert_eq!(resumed.passes(), 15);
            assert!(finished(resumed, left.path(), 20) == unbroken(town(), format, 20));
        }
        sim.load(root.path().join("run.weft")).unwrap();
        assert!(finished(sim, root.path(), 20) == unbroken(town(), format, 20));
    }
}

#[test]
fn every_type_survives_rewinds_across_parquet_files() {
    for &format in FORMATS {
        let root = tempdir().unwrap();
        let series = |time: Time| {
            let n = time.pass();
            let signed = (-(n as i8 & 63), -(n as i16), -(n as i32), -(n as i64));
            let gaps = n
                .is_multiple_of(3)
                .then(|| (n.to_string(), n.is_multiple_of(2), n));
            (
                signed,
                n as u8,
                n as u16,
                n as u32,
                n as f32 / 3.0,
                n as f64 / 3.0,
                gaps,
            )
        };
        let recording = |root: &Path| {
            let mut sim = quiet().build().unwrap();
            let tables = Tables::new().series("series", series);
            sim.record(Folder::new(root.join("out"), format), tables)
                .unwrap();
            sim
        };
        let (mut sim, checkpoint) = (recording(root.path()), root.path().join("run.weft"));
        // A file has 8,192 rows, so the second snapshot is at the end of one.
        let snapshots =
            [100, 8_091].map(|passes| sim.run(passes).and_then(|()| sim.snapshot()).unwrap());
        sim.run(50).unwrap();
        sim.save(&checkpoint).unwrap();
        for snapshot in snapshots.iter().rev() {
            sim.restore(snapshot).unwrap();
            sim.run(2).unwrap();
        }
        let (left, fresh) = (as_if_killed(root.path()), tempdir().unwrap());
        let mut resumed = recording(left.path());
        resumed.load(&checkpoint).unwrap();
        let expected = finished(recording(fresh.path()), fresh.path(), 8_300);
        assert!(finished(resumed, left.path(), 8_300) == expected);
        assert!(finished(sim, root.path(), 8_300) == expected);
    }
}

#[test]
fn a_branch_records_from_its_checkpoint_on() {
    let (trunk, branch) = (tempdir().unwrap(), tempdir().unwrap());
    finished(started(trunk.path(), Format::Csv, false), trunk.path(), 20);
    let mut sim = town();
    sim.load(trunk.path().join("run.weft")).unwrap();
    finished(recorded(sim, branch.path(), Format::Csv), branch.path(), 20);
    let rows_after = |root: &Path, table: &str, pass: u64| {
        let mut rows = lines(&root.join("out"), table).split_off(1);
        rows.retain(|row| row.split(',').next().unwrap().parse::<u64>().unwrap() > pass);
        rows
    };
    for table in ["series", "windfalls", "people"] {
        assert_eq!(
            rows_after(branch.path(), table, 15),
            rows_after(trunk.path(), table, 15)
        );
    }
    assert!(rows_after(branch.path(), "people", 0)[0].starts_with("15,"));
    assert!(rows_after(branch.path(), "windfalls", 0)[0].starts_with("16,"));
}

#[test]
fn a_thinned_table_keeps_the_changes_from_before_a_checkpoint() {
    #[derive(Component, serde::Serialize, serde::Deserialize)]
    #[component(tracked)]
    struct Age(u64);

    let recording = |root: &Path| {
        let mut sim = quiet().build().unwrap();
        _ = sim.world_mut().spawn_batch((0..12).map(Age));
        let birthday = |mut age: Mut<Age>, time: Time| {
            if age.0 == time.pass() {
                age.0 += 100;
            }
        };
        sim.add_system(each(birthday)).unwrap();
        let tables = Tables::new().entities_filtered::<&Age, Changed<Age>>("ages");
        sim.record(Folder::new(root.join("out"), Format::Csv), tables.every(5))
            .unwrap();
        sim
    };
    let (root, fresh) = (tempdir().unwrap(), tempdir().unwrap());
    let expected = finished(recording(fresh.path()), fresh.path(), 10);
    let rows = lines(&fresh.path().join("out"), "ages");
    assert_eq!(rows.iter().filter(|row| row.starts_with("10,")).count(), 5);

    let (mut sim, checkpoint) = (recording(root.path()), root.path().join("run.weft"));
    let snapshot = sim.run(3).and_then(|()| sim.snapshot()).unwrap();
    sim.run(4).and_then(|()| sim.save(&checkpoint)).unwrap();
    let left = as_if_killed(root.path());
    let mut resumed = recording(left.path());
    resumed.load(&checkpoint).unwrap();
    assert!(finished(resumed, left.path(), 10) == expected);
    sim.restore(&snapshot).unwrap();
    assert!(finished(sim, root.path(), 10) == expected);
}

#[test]
fn a_thinned_table_that_would_lose_events_is_refused() {
    let (root, mut sim) = (tempdir().unwrap(), town());
    let weekly = tables().series("weekly", |all: EventReader<Windfall>| all.count());
    let refused = sim.record(
        Folder::new(root.path().join("out"), Format::Csv),
        weekly.every(7),
    );
    assert_fails(refused, "an `every` after `weekly`");
    let sim = recorded(sim, root.path(), Format::Csv);
    assert!(finished(sim, root.path(), 4) == unbroken(town(), Format::Csv, 4));
}

/// Looking for a file builds its path, so allocations count the files that a checkpoint looks for.
#[cfg(feature = "parquet")]
#[test]
fn a_checkpoint_does_no_more_work_when_a_table_has_more_parquet_files() {
    const ROWS_OF_A_FILE: u64 = 8_192;
    const MORE_FILES: u64 = 3;
    let (out, mut sim) = (tempdir().unwrap(), quiet().threads(1).build().unwrap());
    let tables = Tables::new().series("series", || true);
    sim.record(Folder::new(&out, Format::Parquet), tables)
        .unwrap();
    let mut work_after = |passes: u64| {
        sim.run(passes).unwrap();
        // The first writes the last file, and the second has only to check it.
        sim.save_to(std::io::sink()).unwrap();
        allocation_counter::measure(|| sim.save_to(std::io::sink()).unwrap()).count_total
    };
    let (early, late) = (work_after(10), work_after(MORE_FILES * ROWS_OF_A_FILE));
    assert_eq!(
        contents(&out.path().join("series")).len() as u64,
        1 + MORE_FILES
    );
    assert!(late < early + MORE_FILES, "{early} and then {late}");
}
