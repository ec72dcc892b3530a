//! Failures of a model that is cut into patches.

use crate::job::{Failure, Job, Scenario};
use nix::sys::signal::{Signal, raise};
use serde::{Deserialize, Serialize, Serializer};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use weft_ecs::patches::{Cut, Patch, Patches, Ranks, combine};
use weft_ecs::prelude::*;

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "a_failure_on_one_patch_ends_the_job",
        rank: fail_on_one_patch,
        check: check_failures,
    },
    Scenario {
        name: "a_rank_that_is_killed_during_a_save_leaves_the_last_checkpoint",
        rank: save_and_die,
        check: check_killed_save,
    },
];

static IS_FUSE_LIT: AtomicBool = AtomicBool::new(false);

/// Once it is lit, saving it kills the process.
#[derive(Deserialize)]
struct Fuse(u8);

impl Serialize for Fuse {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if IS_FUSE_LIT.load(Relaxed) {
            raise(Signal::SIGKILL).unwrap();
        }
        serializer.serialize_newtype_struct("Fuse", &self.0)
    }
}

/// Patch 5 goes wrong in pass 2, in the way that `trouble` names.
fn model(ranks: &Ranks, trouble: &str) -> Result<Patches, Failure> {
    let (cut, trouble) = (Cut::by_key(8, |_| 0)?, trouble.to_owned());
    let builder = Container::builder().threads(1);
    Ok(builder.patches(ranks, cut, move |sim| {
        let is_troubled = |kind: &str| {
            let is_here = Patch::of(sim.world()).index() == 5 && trouble == kind;
            move |time: Time| is_here && time.pass() == 2
        };
        let [fails, panics, skips] = ["error", "panic", "condition"].map(is_troubled);
        sim.world_mut().insert_saved(Fuse(0))?;
        sim.world_mut().insert_resource(0_u64);
        sim.add_systems((
            |mut sum: ResMut<u64>, mut random: Random| *sum ^= rand::Rng::next_u64(&mut random),
            (|| Err("no luck")).run_if(fails),
            (|| panic!("worse luck")).run_if(panics),
            combine::<u64>(|a, b| a ^ b).run_if(move |time: Time| !skips(time)),
        ))
    })?)
}

fn fail_on_one_patch(arguments: &[String]) -> Result<(), Failure> {
    let ranks = Ranks::join()?;
    let result = model(&ranks, &arguments[0])?.run(5);
    Ok(result.map_err(|error| format!("rank {}: {error}", ranks.rank()))?)
}

fn check_failures(job: &Job) {
    (job.run(3, &["error"])).failed_saying(&["patch 5: system", "failed: no luck"]);
    (job.run(3, &["panic"])).failed_saying(&["patch 5: system", "panicked: worse luck"]);
    (job.run(3, &["condition"])).failed_saying(&["patch 5 is at the end of the pass"]);
}

fn save_and_die(arguments: &[String]) -> Result<(), Failure> {
    let ranks = Ranks::join()?;
    let (mut sim, folder) = (model(&ranks, "none")?, &arguments[0]);
    sim.load_if_exists(folder)?;
    let start = sim.passes();
    while sim.passes() < 9 {
        sim.run(3)?;
        let is_doomed = arguments[1] == ranks.rank().to_string() && sim.passes() == 6;
        IS_FUSE_LIT.store(is_doomed, Relaxed);
        sim.save(folder)?;
    }
    let digest = sim.digest()?;
    if ranks.is_first() {
        println!("from {start} to {digest}");
    }
    Ok(())
}

fn check_killed_save(job: &Job) {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| format!("{}/{name}", folder.path().display());
    let unbroken = job.run(1, &[&path("unbroken"), "none"]).succeeded();
    for victim in ["0", "2"] {
        (job.run(4, &[&path(victim), victim])).failed_saying(&["signal 9"]);
        let entries = || std::fs::read_dir(path(victim)).unwrap().count();
        assert_eq!(entries(), 3, "the manifest, its save and half of the next");
        let resumed = job.run(3, &[&path(victim), "none"]).succeeded();
        assert_eq!(resumed, unbroken.replace("from 0", "from 3"));
        assert_eq!(entries(), 2);
    }
}
