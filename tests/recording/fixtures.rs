//! Every release goes on with the folders of earlier ones.
//!
//! `tests/fixtures/recording-1` was recorded from these models, so their names, types and systems must not change. It is
//! never written again, and a new version adds a folder beside it.

use crate::files::*;
use serde::{Deserialize, Serialize};
use std::path::Path;
use tempfile::TempDir;
use weft_ecs::Error;
use weft_ecs::data::{Folder, Format, Sweep, Tables};
use weft_ecs::prelude::*;

#[derive(Component, Serialize, Deserialize)]
struct Height(u32);

#[derive(Serialize)]
struct Soil {
    name: &'static str,
    depth: f32,
    is_wet: Option<bool>,
}

fn copy_of(name: &str) -> TempDir {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    as_if_killed(&fixtures.join("recording-1").join(name))
}

fn plant(sim: &mut Container) -> Result<(), Error> {
    sim.world_mut().spawn(Height(1));
    sim.add_system(each(|height: &mut Height| height.0 *= 2).named("grow"))?;
    Ok(())
}

fn tables() -> Tables {
    let tallest = |all: Query<&Height>| all.iter().map(|it| it.0).max();
    (Tables::new().series("tallest", tallest))
        .entities::<&Height>("trees")
        .every(2)
}

fn recorded(root: &Path, format: Format) -> Result<Container, Error> {
    let mut sim = quiet().threads(1).build()?;
    plant(&mut sim)?;
    sim.record(Folder::new(root.join("out"), format), tables())?;
    Ok(sim)
}

/// The run changed its seed, saved after pass 3, went back to a snapshot of pass 1, and ended. So its notes have every
/// kind of entry, and the checkpoint's rows are set aside.
#[test]
fn a_run_of_version_1_resumes() -> Result<(), Error> {
    for &format in FORMATS {
        let root = copy_of(&format.to_string());
        // Only a start with the noted fingerprint gets as far as this refusal.
        assert_fails(recorded(root.path(), format)?.update(), "has ended");

        let mut sim = recorded(root.path(), format)?;
        sim.load(root.path().join("run.weft"))?;
        sim.run(1)?;
        sim.finish_recording()?;
        let out = root.path().join("out");
        assert_eq!(
            lines(&out, "tallest"),
            ["pass,value", "0,1", "1,2", "2,4", "3,8", "4,16"]
        );
        assert_eq!(
            lines(&out, "trees")[1..],
            ["0,4294967296,1", "2,4294967296,4", "4,4294967296,16"]
        );
    }
    Ok(())
}

fn sweep<'a>(out: &Path) -> Sweep<'a, Soil> {
    let soil = |name: &'static str, depth: f32, is_wet: Option<bool>| Soil {
        name,
        depth,
        is_wet,
    };
    let grid = [soil("clay", 0.1, Some(true)), soil("sand", 2.0, None)];
    Sweep::new(Folder::new(out, Format::Csv), grid, [7], tables)
}

/// The run on sand had failed.
#[test]
fn a_sweep_of_version_1_keeps_its_finished_run() -> Result<(), Error> {
    let out = copy_of("sweep");
    let report = sweep(out.path()).run(
        quiet().threads(1),
        |_, builder| builder.build(),
        |soil, sim| {
            assert_eq!(soil.name, "sand");
            plant(sim)?;
            Ok(sim.run(1)?)
        },
    )?;
    assert_eq!((report.kept, report.finished), (1, 2));
    let expected = [
        "name,depth,is_wet,seed,pass,value",
        "clay,0.1,true,7,0,1",
        "clay,0.1,true,7,1,2",
        "sand,2.0,,7,0,1",
        "sand,2.0,,7,1,2",
    ];
    assert_eq!(lines(out.path(), "tallest"), expected);
    Ok(())
}

#[cfg(feature = "patches")]
fn recorded_patches(root: &Path) -> Result<weft_ecs::patches::Patches, Error> {
    use weft_ecs::patches::{Cut, Ranks};

    let cut = Cut::periodic_along([0.0; 2], [1.5; 2], [2, 1], [true, false])?;
    let mut sim = quiet().threads(1).patches(&Ranks::alone(), cut, plant)?;
    sim.record(Folder::new(root.join("out"), Format::Csv), tables)?;
    Ok(sim)
}

/// They saved after pass 1, and ended after pass 3.
#[cfg(feature = "patches")]
#[test]
fn patches_of_version_1_resume() -> Result<(), Error> {
    let root = copy_of("patches");
    assert_fails(recorded_patches(root.path())?.update(), "has ended");

    let mut sim = recorded_patches(root.path())?;
    sim.load(root.path().join("run"))?;
    sim.run(1)?;
    sim.finish_recording()?;
    assert_eq!(
        lines(&root.path().join("out"), "tallest")[1..],
        ["0,0,1", "0,1,2", "0,2,4", "1,0,1", "1,1,2", "1,2,4"]
    );
    Ok(())
}
