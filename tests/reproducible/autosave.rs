//! Autosave, and resuming if there is a file.

use crate::common::{Notes, assert_mentions, containers, quiet, serial};
use crate::support::*;
use serde_json::json;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tempfile::TempDir;
use weft_ecs::checkpoints::Every;
use weft_ecs::prelude::*;
use weft_ecs::{Clock, Error, LogSink};

fn scratch() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("run.weft");
    (folder, path)
}

fn herd(sim: &mut Container) -> SystemResult {
    let breed = |mut commands: Commands| _ = commands.spawn(Age(0));
    Ok(sim
        .add_systems((each(|age: &mut Age| age.0 += 1), breed))
        .map(drop)?)
}

/// The passes of the checkpoint at `path`, if there is one.
fn saved_passes(set_up: impl FnOnce(&mut Container) -> SystemResult, path: &Path) -> Option<u64> {
    let mut sim = built(set_up);
    sim.load_if_exists(path).unwrap().then(|| sim.passes())
}

fn logged(sim: &Container) -> Notes<String> {
    let lines = Notes::new();
    let notes = lines.clone();
    sim.set_log_sink(LogSink::new(move |line| {
        notes.push(line.message.to_string())
    }));
    lines
}

#[test]
fn it_saves_at_each_multiple_and_a_resumed_run_equals_the_unbroken_one() -> SystemResult {
    let mut unbroken = built(herd);
    unbroken.run(20)?;
    for mut sim in containers() {
        let (_folder, path) = scratch();
        herd(&mut sim)?;
        prepare(&mut sim)?;
        sim.update()?;
        sim.autosave(&path, Every::passes(3))?;
        for expected in [None, Some(3), Some(3), Some(3), Some(6)] {
            sim.update()?;
            assert_eq!(saved_passes(herd, &path), expected);
        }
        sim.run(14)?;
        assert_eq!(sim.digest()?, unbroken.digest()?);
        assert!(sim.load_if_exists(&path)?);
        assert_eq!(sim.passes(), 18);
        sim.run(2)?;
        assert_eq!(sim.digest()?, unbroken.digest()?);
    }
    Ok(())
}

#[test]
fn real_time_is_not_the_containers_time() -> SystemResult {
    let (_folder, path) = scratch();
    let mut sim = built(herd);
    sim.autosave(&path, Every::seconds(100_000))?;
    sim.update_by(1_000_000 * SECOND)?;
    assert_eq!(saved_passes(herd, &path), None);
    sim.autosave(&path, Duration::ZERO)?;
    sim.update_by(Duration::ZERO)?;
    assert_eq!(saved_passes(herd, &path), Some(2));
    Ok(())
}

#[test]
fn it_saves_although_a_system_defers_in_every_pass() -> SystemResult {
    let set_up = |sim: &mut Container| {
        let spawn = |sim: &mut Container| _ = sim.world_mut().spawn(Age(7));
        sim.add_system((move |mut control: Control| control.defer(spawn)).named("defer"))?;
        herd(sim)
    };
    let (_folder, path) = scratch();
    let (mut sim, mut resumed) = (built(set_up), built(set_up));
    sim.autosave(&path, Every::passes(4))?;
    sim.run(10)?;
    resumed.load(&path)?;
    assert_eq!(resumed.passes(), 8);
    resumed.run(2)?;
    assert_eq!(resumed.export()?, sim.export()?);
    Ok(())
}

#[test]
fn it_starts_no_system_and_collects_no_message_early() -> SystemResult {
    let run = |path: Option<&Path>| {
        let mut sim = built(nothing);
        let (handle, order) = (sim.handle(), Notes::new());
        let message = |text: &str| json!({"destination": {"system": "reader"}, "text": text});
        let (read, started) = (order.clone(), order.clone());
        let reader = move |inbox: Inbox| inbox.for_each(|mail| read.push(mail["text"].to_string()));
        let meddle = move |time: Time, mut control: Control| match time.pass() {
            0 => {
                let started = started.clone();
                control.add_system((|| {}).on_init(move |_| started.push("init".into())));
            }
            1 => handle.send(message("outside")).unwrap(),
            _ => {}
        };
        sim.add_systems((reader.named("reader"), meddle))?;
        path.map_or(Ok(()), |path| sim.autosave(path, Every::passes(1)))?;
        for _ in 0..3 {
            sim.update()?;
            order.push("between".into());
            sim.world_mut().control()?.send(message("local"))?;
        }
        Ok::<Vec<String>, Error>(order.take())
    };
    let (_folder, path) = scratch();
    assert_eq!(run(Some(&path))?, run(None)?);
    assert!(path.exists());
    Ok(())
}

#[test]
fn half_a_pass_never_replaces_the_last_checkpoint() -> SystemResult {
    for is_failure in [true, false] {
        let set_up = |sim: &mut Container| {
            let end = move |time: Time, mut control: Control| {
                if time.pass() == 2 {
                    assert!(!is_failure);
                    control.stop();
                }
            };
            Ok(sim.add_system(end.named("end")).map(drop)?)
        };
        let (_folder, path) = scratch();
        let mut sim = built(set_up);
        sim.autosave(&path, Every::passes(1))?;
        assert_eq!(sim.run(5).is_err(), is_failure);
        assert_eq!((sim.passes(), saved_passes(set_up, &path)), (3, Some(2)));
    }
    Ok(())
}

#[test]
fn a_failed_save_is_reported_loses_nothing_and_is_tried_again() -> SystemResult {
    struct Stray;
    let (_folder, path) = scratch();
    let (mut sim, mut unbroken) = (built(herd), built(herd));
    let lines = logged(&sim);
    sim.autosave(&path, Every::passes(2))?;
    sim.run(2)?;
    sim.world_mut().insert_resource(Stray);
    assert_mentions(sim.run(10).unwrap_err(), &["cannot save", "Stray"]);
    assert_mentions(lines.take().concat(), &["Stray"]);
    assert_eq!((sim.passes(), saved_passes(herd, &path)), (4, Some(2)));
    sim.world_mut().remove_resource::<Stray>();
    sim.run(2)?;
    assert_eq!(saved_passes(herd, &path), Some(6));
    unbroken.run(6)?;
    assert_eq!(sim.digest()?, unbroken.digest()?);
    Ok(())
}

#[test]
fn a_type_that_cannot_be_saved_is_warned_of_once_and_at_the_start() -> SystemResult {
    struct Stray;
    let (_folder, path) = scratch();
    let mut sim = built(herd);
    let lines = logged(&sim);
    sim.world_mut().insert_resource(Stray);
    sim.autosave(&path, Every::passes(1_000))?;
    sim.run(3)?;
    let lines = lines.take();
    assert_eq!(lines.len(), 1);
    assert_mentions(&lines[0], &["autosave would fail", "Stray"]);
    Ok(())
}

#[test]
fn on_its_own_thread_it_saves_and_outlives_a_failed_save() -> SystemResult {
    struct Stray;
    let set_up = |sim: &mut Container| {
        let steer = |world: &mut World| match world.time().pass() {
            1 => _ = world.insert_resource(Stray),
            2 => _ = world.remove_resource::<Stray>(),
            6 => world.control().unwrap().stop(),
            _ => {}
        };
        Ok(sim.add_system(steer.named("steer")).map(drop)?)
    };
    let (_folder, path) = scratch();
    let builder = quiet().clock(Clock::Fixed(SECOND));
    let mut sim = builder.pass_interval(Duration::ZERO).build()?;
    let lines = logged(&sim);
    set_up(&mut sim)?;
    sim.autosave(&path, Every::passes(2))?;
    let finished = sim.start()?.join()?;
    assert!(finished.error.is_none());
    assert_mentions(lines.take().concat(), &["cannot save", "Stray"]);
    assert_eq!(saved_passes(set_up, &path), Some(6));
    Ok(())
}

#[test]
fn a_bad_path_or_period_is_refused_at_the_call_and_leaves_no_file() -> SystemResult {
    let (folder, path) = scratch();
    let mut sim = serial();
    for bad in ["absent/run.weft", "absent/", "", &"long".repeat(100)] {
        let error = sim
            .autosave(folder.path().join(bad), Every::passes(1))
            .unwrap_err();
        assert_mentions(error, &["could not save", bad]);
    }
    assert_mentions(
        sim.autosave(&path, Every::passes(0)).unwrap_err(),
        &["at least 1"],
    );
    sim.run(2)?;
    sim.autosave(&path, Every::passes(1))?;
    assert_eq!(fs::read_dir(folder.path())?.count(), 0);
    Ok(())
}

#[test]
fn only_a_missing_file_counts_as_nothing_to_resume() -> SystemResult {
    let (folder, path) = scratch();
    assert!(!serial().load_if_exists(&path)?);
    fs::write(&path, "")?;
    let damaged = serial().load_if_exists(&path);
    assert!(matches!(damaged, Err(Error::CorruptCheckpoint { .. })));
    assert!(serial().load_if_exists(folder.path()).is_err());
    Ok(())
}
