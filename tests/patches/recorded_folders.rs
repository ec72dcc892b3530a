//! A recording from patches leaves another run's folder as it is.

use crate::market::{Purse, agreed, assert_says, empty, populate};
use std::fs;
use std::path::Path;
use tempfile::tempdir;
use weft_ecs::data::{Folder, Format, Tables};
use weft_ecs::patches::{Patches, Ranks};

/// Only the last patch depends on `is_odd`.
fn town(ranks: &Ranks, is_odd: bool) -> Patches {
    let mut sim = populate(empty(ranks, 1, |_| Ok(())).unwrap()).unwrap();
    let value = |index: usize| u8::from(is_odd && index == 5);
    (sim.each_patch(|world, patch| _ = world.spawn(value(patch.index())))).unwrap();
    sim
}

fn recorded(mut sim: Patches, out: &Path, overwrites: bool) -> Patches {
    let folder = Folder::new(out, Format::Csv).overwrite(overwrites);
    let tables = || Tables::new().entities::<&Purse>("purses");
    sim.record(folder, tables).unwrap();
    sim
}

fn purses(out: &Path) -> String {
    fs::read_to_string(out.join("purses.csv")).unwrap()
}

#[test]
fn a_killed_run_with_checkpoints_is_not_started_again_unasked() {
    let [out, saved] = [(); 2].map(|()| tempdir().unwrap());
    // Several ranks that are dropped end nothing, as in a kill.
    agreed(2, |ranks| {
        let mut sim = recorded(town(ranks, false), out.path(), false);
        (0..3).for_each(|_| sim.run(2).and_then(|()| sim.save(&saved)).unwrap());
    });
    let mut forgetful = recorded(town(&Ranks::alone(), false), out.path(), false);
    let error = forgetful.update().unwrap_err().to_string();
    assert_says(&error, &["saved a checkpoint", "overwrite"]);
}

#[test]
fn another_run_s_checkpoint_changes_nothing_though_some_patches_are_alike() {
    let [out, early, late, foreign] = [(); 4].map(|()| tempdir().unwrap());
    let ranks = Ranks::alone();
    let mut other = town(&ranks, true);
    other.run(2).and_then(|()| other.save(&foreign)).unwrap();
    let mut sim = recorded(town(&ranks, false), out.path(), false);
    sim.run(2).and_then(|()| sim.save(&early)).unwrap();
    sim.run(2).and_then(|()| sim.save(&late)).unwrap();
    drop(sim);
    let expected = purses(out.path());
    let loaded = |checkpoint: &Path, out: &Path, overwrites: bool| {
        let mut sim = recorded(town(&ranks, false), out, overwrites);
        sim.load(checkpoint).unwrap();
        sim
    };

    let error = loaded(foreign.path(), out.path(), false)
        .update()
        .unwrap_err();
    assert_says(&error.to_string(), &["no note of"]);
    assert!(purses(out.path()) == expected);
    let error = recorded(town(&ranks, false), out.path(), false)
        .update()
        .unwrap_err();
    assert_says(&error.to_string(), &["has ended"]);
    loaded(late.path(), out.path(), false)
        .finish_recording()
        .unwrap();
    assert!(purses(out.path()) == expected);

    // Overwriting keeps no row of the patches that are alike.
    let branch = tempdir().unwrap();
    for folder in [&out, &branch] {
        loaded(foreign.path(), folder.path(), true)
            .update()
            .unwrap();
    }
    assert!(purses(out.path()) == purses(branch.path()));
}
