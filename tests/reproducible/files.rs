//! A file is replaced whole or not at all.

use crate::common::{assert_mentions, panic_of, values};
use crate::support::*;
use serde::ser::Error as _;
use serde::{Deserialize, Serialize, Serializer};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, thread};
use tempfile::TempDir;
use weft_ecs::Error;
use weft_ecs::prelude::*;

/// Set when a test runs again as the process that saves.
const CHILD_PATH: &str = "WEFT_TEST_SAVE_TO";

fn with_ages(count: u32) -> Container {
    let mut sim = built(nothing);
    sim.world_mut().spawn_batch((0..count).map(Age));
    sim
}

/// A folder that holds one checkpoint, of three entities.
struct Folder {
    folder: TempDir,
    path: PathBuf,
}

impl Folder {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("run é.weft");
        with_ages(3).save(&path).unwrap();
        Self { folder, path }
    }

    fn file_count(&self) -> usize {
        fs::read_dir(self.folder.path()).unwrap().count()
    }

    #[track_caller]
    fn assert_holds(&self, count: u32) {
        let mut sim = built(nothing);
        sim.load(&self.path).unwrap();
        assert_eq!(
            values::<Age>(sim.world()),
            Vec::from_iter((0..count).map(Age))
        );
    }

    /// Makes `command`, which starts this test binary, run the current test as the process that saves.
    fn as_child<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let test = thread::current().name().unwrap().to_owned();
        command
            .args(["--exact", &test, "--nocapture"])
            .env(CHILD_PATH, &self.path)
    }
}

#[derive(Clone, Copy, Deserialize)]
enum Mishap {
    Hang,
    Fail,
    Panic,
}

/// A resource that strikes once part of a new file is on the disk beside `path`.
#[derive(Deserialize)]
struct Saboteur(PathBuf, Mishap);

impl Serialize for Saboteur {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(path, mishap) = self;
        let files = fs::read_dir(path.parent().unwrap()).unwrap().flatten();
        let mut sizes = files.map(|file| file.metadata().unwrap().len());
        if !sizes.any(|size| size > 50_000) {
            return serializer.serialize_unit();
        }
        match mishap {
            Mishap::Hang => {
                println!("half written");
                // This ends only if the parent has gone.
                let _ = io::stdin().read(&mut [0]);
                std::process::exit(1)
            }
            Mishap::Fail => Err(S::Error::custom("sabotage")),
            Mishap::Panic => panic!("sabotage"),
        }
    }
}

fn save_with(mishap: Mishap, path: &Path) -> Result<(), Error> {
    let mut sim = with_ages(20_000);
    sim.world_mut().register_saved::<Saboteur>("Saboteur")?;
    sim.world_mut()
        .insert_resource(Saboteur(path.into(), mishap));
    sim.save(path)
}

#[test]
fn saving_replaces_the_file_and_leaves_no_other() -> SystemResult {
    let folder = Folder::new();
    folder.assert_holds(3);
    with_ages(1).save(&folder.path)?;
    folder.assert_holds(1);
    assert_eq!(folder.file_count(), 1);
    Ok(())
}

#[test]
fn killing_the_process_during_a_save_leaves_the_previous_file_whole() -> SystemResult {
    if let Some(path) = env::var_os(CHILD_PATH) {
        return Ok(save_with(Mishap::Hang, path.as_ref())?);
    }
    let (folder, mut command) = (Folder::new(), Command::new(env::current_exe()?));
    let command = folder
        .as_child(&mut command)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn()?;
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let was_saving = lines.any(|line| line.unwrap().ends_with("half written"));
    child.kill()?;
    child.wait()?;
    assert!(was_saving);
    folder.assert_holds(3);

    with_ages(5).save(&folder.path)?;
    folder.assert_holds(5);
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_write_that_the_system_refuses_leaves_the_previous_file_whole() -> SystemResult {
    if let Some(path) = env::var_os(CHILD_PATH) {
        return Ok(with_ages(20_000).save(path)?);
    }
    let (folder, mut shell) = (Folder::new(), Command::new("sh"));
    shell
        .args(["-c", r#"trap "" XFSZ; ulimit -f 40; exec "$0" "$@""#])
        .arg(env::current_exe()?);
    let output = folder.as_child(&mut shell).output()?;
    assert_mentions(
        String::from_utf8(output.stderr)?,
        &["could not save", "run é.weft", "too large"],
    );
    folder.assert_holds(3);
    assert_eq!(folder.file_count(), 1);
    Ok(())
}

#[test]
fn a_value_that_fails_or_panics_half_way_leaves_the_previous_file_whole() {
    let folder = Folder::new();
    assert_mentions(
        save_with(Mishap::Fail, &folder.path).unwrap_err(),
        &["`Saboteur`", "sabotage"],
    );
    assert_eq!(
        panic_of(|| save_with(Mishap::Panic, &folder.path)),
        "sabotage"
    );
    folder.assert_holds(3);
    assert_eq!(folder.file_count(), 1);
}

#[test]
fn a_writer_that_fills_up_at_any_point_gives_its_error() {
    let mut sim = with_ages(3);
    for room in 0..checkpoint(&mut sim).len() {
        let result = sim.save_to(&mut vec![0; room][..]);
        assert!(
            matches!(result, Err(Error::Io { .. })),
            "{room}: {result:?}"
        );
    }
}

#[test]
fn a_path_that_cannot_be_used_is_named() {
    let (folder, mut sim) = (Folder::new(), with_ages(1));
    for path in [
        folder.folder.path().join("no/such.weft"),
        folder.folder.path().into(),
    ] {
        let name = path.display().to_string();
        assert_mentions(sim.save(&path).unwrap_err(), &["could not save", &name]);
        assert_mentions(sim.load(&path).unwrap_err(), &["could not load", &name]);
    }
    assert_eq!(folder.file_count(), 1);
}

#[test]
#[cfg(unix)]
fn saving_follows_a_link_and_keeps_the_permissions() -> SystemResult {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    let link = folder.path.with_file_name("latest");
    symlink(&folder.path, &link)?;
    fs::set_permissions(&folder.path, fs::Permissions::from_mode(0o640))?;
    with_ages(4).save(&link)?;
    folder.assert_holds(4);
    assert!(link.is_symlink());
    assert_eq!(
        fs::metadata(&folder.path)?.permissions().mode() & 0o777,
        0o640
    );
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_checkpoint_passes_through_a_named_pipe() -> SystemResult {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&path).status()?.success());
    let mut sim = built(nothing);
    thread::scope(|scope| {
        scope.spawn(|| with_ages(2).save(&path).unwrap());
        sim.load(&path)
    })?;
    assert_eq!(values::<Age>(sim.world()), [Age(0), Age(1)]);
    assert!(!path.is_file());
    Ok(())
}

#[test]
fn a_file_that_does_not_fit_or_is_damaged_is_named_in_the_error() {
    let folder = Folder::new();
    let mut other = built(|sim| Ok(sim.add_system(|| {}).map(drop)?));
    let error = other.load(&folder.path).unwrap_err();
    assert_mentions(&error, &["does not fit", "run é.weft"]);

    let bytes = fs::read(&folder.path).unwrap();
    fs::write(&folder.path, &bytes[..bytes.len() / 2]).unwrap();
    let error = built(nothing).load(&folder.path).unwrap_err();
    assert_mentions(&error, &["not a valid checkpoint", "run é.weft"]);
}
