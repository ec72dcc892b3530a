//! Small runs that record, the folders that a kill leaves of them, and the ways to go on from those.

use crate::model::builder;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use weft_ecs::Error;
use weft_ecs::data::{Folder, Format, Sweep, Tables};
use weft_ecs::patches::{Cut, Patches, Ranks};
use weft_ecs::prelude::*;

pub const MANIFEST: &str = "saved/weft-manifest.json";
const LAYOUT: &str = "out/.recording/layout.json";
const JOURNAL: &str = "out/.recording/journal.jsonl";
const PASSES: u64 = 4;

pub type Files = BTreeMap<PathBuf, Vec<u8>>;
type Resume = fn(&Path) -> Result<(), Error>;

pub struct KilledRun {
    pub files: Files,
    /// The files that `resume` reads, besides tables and the checkpoints of containers.
    pub notes: &'static [&'static str],
    /// Runs to the end in a folder that has the files.
    pub resume: Resume,
    /// What the same run records with no kill.
    pub unbroken_table: String,
}

pub fn all() -> Result<Vec<KilledRun>, Error> {
    let of_patches = &[
        MANIFEST,
        LAYOUT,
        "out/.recording/members/1/.recording/layout.json",
        "out/.recording/members/1/.recording/journal.jsonl",
    ];
    let of_rollback = &[JOURNAL, "out/.recording/undone/note.json"];
    Ok(vec![
        killed(before_any_save, &[JOURNAL], resume_container)?,
        killed(after_a_save, &[LAYOUT, JOURNAL], resume_container)?,
        killed(after_a_rollback, of_rollback, resume_container)?,
        killed(on_patches, of_patches, resume_patches)?,
        killed(within_a_sweep, &[LAYOUT], resume_sweep)?,
    ])
}

fn killed(
    begin: fn(&Path) -> Result<Files, Error>,
    notes: &'static [&'static str],
    resume: Resume,
) -> Result<KilledRun, Error> {
    let [broken, unbroken] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    resume(unbroken.path())?;
    Ok(KilledRun {
        files: begin(broken.path())?,
        notes,
        resume,
        unbroken_table: table(unbroken.path()),
    })
}

pub fn table(root: &Path) -> String {
    fs::read_to_string(root.join("out/series.csv")).unwrap()
}

fn files_in(folder: &Path) -> Files {
    let mut files = Files::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            let inner = files_in(&entry.path()).into_iter();
            files.extend(inner.map(|(path, bytes)| (name.join(path), bytes)));
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

fn out(root: &Path) -> Folder {
    Folder::new(root.join("out"), Format::Csv)
}

fn tables() -> Tables {
    Tables::new().series("series", |time: Time| time.pass())
}

fn container(root: &Path) -> Result<Container, Error> {
    let mut sim = builder().build()?;
    sim.record(out(root), tables())?;
    Ok(sim)
}

fn before_any_save(root: &Path) -> Result<Files, Error> {
    let mut sim = container(root)?;
    sim.run(2)?;
    Ok(files_in(root))
}

fn after_a_save(root: &Path) -> Result<Files, Error> {
    let mut sim = container(root)?;
    sim.run(2)?;
    sim.save(root.join("saved"))?;
    sim.set_seed(7);
    sim.run(1)?;
    sim.finish_recording()?;
    Ok(files_in(root))
}

fn after_a_rollback(root: &Path) -> Result<Files, Error> {
    let mut sim = container(root)?;
    sim.run(1)?;
    let snapshot = sim.snapshot()?;
    sim.run(2)?;
    sim.save(root.join("saved"))?;
    sim.restore(&snapshot)?;
    sim.run(1)?;
    Ok(files_in(root))
}

fn resume_container(root: &Path) -> Result<(), Error> {
    let mut sim = container(root)?;
    sim.load_if_exists(root.join("saved"))?;
    sim.run(PASSES - sim.passes())?;
    sim.finish_recording()
}

fn patches(root: &Path) -> Result<Patches, Error> {
    let cut = Cut::periodic([0.0; 2], [1.0; 2], [2, 1])?;
    let mut sim = builder().patches(&Ranks::alone(), cut, |_| Ok(()))?;
    sim.record(out(root), tables)?;
    Ok(sim)
}

fn on_patches(root: &Path) -> Result<Files, Error> {
    let mut sim = patches(root)?;
    sim.run(2)?;
    sim.save(root.join("saved"))?;
    Ok(files_in(root))
}

fn resume_patches(root: &Path) -> Result<(), Error> {
    let (mut sim, saved) = (patches(root)?, root.join("saved"));
    if saved.exists() {
        Cut::saved_in(sim.ranks(), &saved)?;
        sim.load(saved)?;
    }
    sim.run(PASSES.saturating_sub(sim.passes()))?;
    sim.finish_recording()
}

#[derive(serde::Serialize)]
struct Rate(u8);

/// Runs with a rate above `highest` fail, and so are left to do.
fn sweep(root: &Path, highest: u8) -> Result<(), Error> {
    let run = |rate: &Rate, sim: &mut Container| match rate.0 <= highest {
        true => Ok(sim.run(PASSES)?),
        false => Err("killed".into()),
    };
    let sweep = Sweep::new(out(root), [Rate(1), Rate(2)], [1], tables);
    (sweep.run(builder(), |_, builder| builder.build(), run)).map(drop)
}

fn within_a_sweep(root: &Path) -> Result<Files, Error> {
    sweep(root, 1).map(|()| files_in(root))
}

fn resume_sweep(root: &Path) -> Result<(), Error> {
    sweep(root, 2)
}
