//! Checkpoint folders.

use crate::market::{Purse, agreed, assert_says, builder, digest_after, empty, market};
use std::fs;
use std::path::Path;
use weft_ecs::checkpoints::Every;
use weft_ecs::patches::{Cut, Ranks};
use weft_ecs::prelude::*;

fn names(folder: &Path) -> Vec<String> {
    let name = |entry: fs::DirEntry| entry.file_name().into_string().unwrap();
    let mut names = Vec::from_iter(fs::read_dir(folder).unwrap().flatten().map(name));
    names.sort();
    names
}

fn save_after(passes: u64, ranks: usize, folder: &Path) {
    agreed(ranks, |ranks| {
        let mut sim = market(ranks);
        sim.run(passes).unwrap();
        sim.save(folder).unwrap();
    });
}

#[test]
fn a_checkpoint_resumes_on_any_number_of_ranks_with_its_own_seed() {
    let folder = tempfile::tempdir().unwrap();
    save_after(5, 4, folder.path());
    for count in [1, 3, 7] {
        let resumed = agreed(count, |ranks| {
            let mut sim = empty(ranks, 99, |_| Ok(())).unwrap();
            assert!(sim.load_if_exists(&folder).unwrap());
            sim.move_patches(|patch| patch % count).unwrap();
            sim.run(10 - sim.passes()).unwrap();
            u128::from(sim.digest().unwrap())
        });
        assert_eq!(resumed, digest_after(10));
    }
}

#[test]
fn a_load_rolls_back_and_a_new_seed_branches() {
    let folder = tempfile::tempdir().unwrap();
    let branch = |count: usize, seed: u64| {
        agreed(count, |ranks| {
            let mut sim = market(ranks);
            sim.run(3).unwrap();
            sim.save(&folder).unwrap();
            sim.run(4).unwrap();
            sim.load(&folder).unwrap();
            sim.set_seed(seed).unwrap();
            sim.move_patches(|_| count - 1).unwrap();
            sim.run(3).unwrap();
            u128::from(sim.digest().unwrap())
        })
    };
    assert_eq!(branch(2, 1), digest_after(6));
    assert_ne!(branch(2, 2), digest_after(6));
    assert_eq!(branch(3, 2), branch(1, 2));
}

#[test]
fn an_autosave_changes_nothing_and_keeps_one_save_beside_other_files() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("notes.txt"), "mine").unwrap();
    let (digest, saved_at) = agreed(2, |ranks| {
        let mut sim = market(ranks);
        assert!(!sim.load_if_exists(&folder).unwrap());
        sim.autosave(&folder, Every::passes(3)).unwrap();
        sim.run(8).unwrap();
        let digest = u128::from(sim.digest().unwrap());
        sim.load(&folder).unwrap();
        (digest, sim.passes())
    });
    assert_eq!((digest, saved_at), (digest_after(8), 6));
    let expected = ["notes.txt", "weft-manifest.json", "weft-save-2"];
    assert_eq!(names(folder.path()), expected);
    assert_eq!(names(&folder.path().join("weft-save-2")).len(), 6);
}

#[test]
fn a_save_that_one_patch_refuses_leaves_the_previous_checkpoint() {
    struct Unregistered;
    let folder = tempfile::tempdir().unwrap();
    let (error, digest) = agreed(3, |ranks| {
        let mut sim = market(ranks);
        sim.run(2).unwrap();
        sim.save(&folder).unwrap();
        sim.run(1).unwrap();
        (sim.each_patch(|world, patch| {
            if patch.index() == 4 {
                world.insert_resource(Unregistered);
            }
        }))
        .unwrap();
        let error = sim.save(&folder).unwrap_err().to_string();
        let mut again = market(ranks);
        again.load(&folder).unwrap();
        (error, u128::from(again.digest().unwrap()))
    });
    assert_says(&error, &["patch 4", "Unregistered"]);
    assert_eq!(digest, digest_after(2));
    assert_eq!(names(folder.path()), ["weft-manifest.json", "weft-save-1"]);
}

#[test]
fn a_damaged_checkpoint_is_refused_and_changes_nothing() {
    let edit_manifest = |folder: &Path, old: &str, new: &str| {
        let path = folder.join("weft-manifest.json");
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(old));
        fs::write(&path, text.replacen(old, new, 1)).unwrap();
    };
    let file = |folder: &Path, patch: usize| folder.join(format!("weft-save-1/patch-{patch}.weft"));
    let damages: [(&dyn Fn(&Path), &[&str]); 5] = [
        (
            &|folder| fs::remove_file(file(folder, 5)).unwrap(),
            &["could not load", "patch-5.weft"],
        ),
        (
            &|folder| _ = fs::copy(file(folder, 1), file(folder, 2)).unwrap(),
            &["patch-2.weft", "not the file that the manifest lists"],
        ),
        (
            &|folder| edit_manifest(folder, "\"passes\": 2", "\"passes\": 3"),
            &["checksum is wrong", "weft-manifest.json"],
        ),
        (
            &|folder| edit_manifest(folder, "\"files\"", "\"fil"),
            &["not a valid checkpoint", "weft-manifest.json"],
        ),
        (
            &|folder| edit_manifest(folder, "\"version\": 1", "\"version\": 2"),
            &["use a newer weft-ecs"],
        ),
    ];
    for (damage, words) in damages {
        let folder = tempfile::tempdir().unwrap();
        save_after(2, 1, folder.path());
        damage(folder.path());
        let (error, digest) = agreed(2, |ranks| {
            let mut sim = market(ranks);
            let error = sim.load_if_exists(&folder).unwrap_err().to_string();
            sim.run(3).unwrap();
            (error, u128::from(sim.digest().unwrap()))
        });
        assert_says(&error, words);
        assert_eq!(digest, digest_after(3));
    }
}

#[test]
fn another_cut_or_a_plain_file_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    save_after(1, 1, folder.path());
    let other = Cut::periodic([0.0; 2], [1.0; 2], [2, 3]).unwrap();
    let mut sim = builder()
        .patches(&Ranks::alone(), other, |_| Ok(()))
        .unwrap();
    let error = sim.load(&folder).unwrap_err().to_string();
    assert_says(&error, &["3x2 patches", "2x3 patches"]);

    let plain = folder.path().join("plain.weft");
    builder().build().unwrap().save(&plain).unwrap();
    for error in [sim.load(&plain).err(), sim.load_if_exists(&plain).err()] {
        assert_says(&error.unwrap().to_string(), &["is a file", "a folder"]);
    }
    assert_says(&sim.save(&plain).unwrap_err().to_string(), &["plain.weft"]);
    builder().build().unwrap().load(&plain).unwrap();
}

#[test]
fn a_load_that_fails_on_a_patch_must_be_followed_by_another() {
    let (theirs, ours) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    save_after(1, 1, theirs.path());
    agreed(2, |ranks| {
        let extra = |sim: &mut Container| sim.add_system(each(|_: &Purse| {})).map(drop);
        let mut sim = empty(ranks, 1, extra).unwrap();
        sim.save(&ours).unwrap();
        let error = sim.load(&theirs).unwrap_err().to_string();
        assert_says(&error, &["patch 0", "does not fit"]);
        assert_says(
            &sim.update().unwrap_err().to_string(),
            &["a load has failed"],
        );
        sim.load(&ours).unwrap();
        sim.update().unwrap();
    });
}

/// The folder and the digest are those of the manifest's first version, and must never be written anew.
#[test]
fn a_folder_of_version_1_still_resumes_to_the_same_result() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/patches-1");
    let mut sim = empty(&Ranks::alone(), 0, |_| Ok(())).unwrap();
    sim.load(folder).unwrap();
    sim.run(3).unwrap();
    assert_eq!(
        sim.digest().unwrap().to_string(),
        "7506f4df3e8a564ae18dcc9c7caeed5b"
    );
    assert_eq!(u128::from(sim.digest().unwrap()), digest_after(6));
}
