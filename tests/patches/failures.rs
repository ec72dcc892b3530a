//! Failures and misuse, which every rank must hear of alike.

use crate::market::{agreed, assert_says, builder, cut, empty, market, populate};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use weft_ecs::checkpoints::Every;
use weft_ecs::patches::{Cut, Patch, Ranks, deliver};
use weft_ecs::prelude::*;
use weft_ecs::schedules::{Step, repeat};
use weft_ecs::{Clock, Error};

/// The text of the first error of the set-up or a pass, which must not depend on the number of ranks.
fn first_error(model: fn(&mut Container) -> Result<(), Error>) -> String {
    let [alone, spread] = [1, 4].map(|count| {
        agreed(count, |ranks| {
            let ran = empty(ranks, 1, model).and_then(|mut sim| sim.run(3));
            ran.unwrap_err().to_string()
        })
    });
    assert_eq!(alone, spread);
    alone
}

#[test]
fn every_rank_gets_the_lowest_patch_s_failure() {
    let error = first_error(|sim| {
        let fail = |patch: Res<Patch>| match patch.index() {
            3 => Err("no luck"),
            5 => panic!("worse luck"),
            _ => Ok(()),
        };
        (sim.add_systems((fail.named("fail"), deliver::<u8>()))).map(drop)
    });
    assert_eq!(error, "patch 3: system `fail` failed: no luck");
}

#[test]
fn after_a_failed_pass_only_a_load_goes_on_and_then_as_if_nothing_had_happened() {
    let run = |count: usize, fails: bool| {
        let folder = tempfile::tempdir().unwrap();
        let is_armed = Arc::new(AtomicBool::new(fails));
        agreed(count, |ranks| {
            let is_armed = is_armed.clone();
            let fail = move |patch: Res<Patch>, time: Time| {
                let is_due = (patch.index(), time.pass()) == (2, 4);
                assert!(!(is_due && is_armed.swap(false, Relaxed)));
            };
            let model = move |sim: &mut Container| {
                (sim.add_system(repeat(2, (fail.clone(), deliver::<u8>())))).map(drop)
            };
            let mut sim = populate(empty(ranks, 1, model).unwrap()).unwrap();
            sim.autosave(&folder, Every::passes(3)).unwrap();
            assert_eq!(sim.run(7).is_err(), fails);
            if fails {
                for refused in [sim.update(), sim.save(&folder), sim.move_patches(|_| 0)] {
                    assert_says(&refused.unwrap_err().to_string(), &["load a checkpoint"]);
                }
                sim.load(&folder).unwrap();
                sim.run(4).unwrap();
            }
            sim.digest().unwrap()
        })
    };
    assert_eq!(run(3, true), run(1, false));
}

#[test]
fn conditions_that_disagree_name_two_patches_and_where_they_are() {
    let error = first_error(|sim| {
        let is_early = |patch: Res<Patch>| patch.index() < 4;
        sim.add_system(deliver::<u8>().run_if(is_early)).map(drop)
    });
    let words = [
        "patch 0 is at exchange `deliver<u8>`",
        "patch 4 is at the end of the pass",
        "Combined",
    ];
    assert_says(&error, &words);

    let error = first_error(|sim| {
        let in_turn = |patch: Res<Patch>, step: Step| patch.index() % 2 == step.round() as usize;
        (sim.add_system(repeat(2, deliver::<u8>().run_if(in_turn)))).map(drop)
    });
    assert_says(&error, &["patch 1 is there in another round"]);
}

#[test]
fn what_cannot_work_on_a_patch_is_refused_with_the_mend() {
    let cases: [(fn(&mut Container) -> Result<(), Error>, &[&str]); 8] = [
        (
            |sim| {
                sim.set_clock(Clock::Real);
                Ok(())
            },
            &["fixed-step clock"],
        ),
        (
            |sim| sim.defer(|sim: &mut Container| sim.set_clock(Clock::Real)),
            &["fixed-step clock"],
        ),
        (
            |sim| sim.defer(|sim: &mut Container| sim.save("unused.weft")),
            &["Patches::save"],
        ),
        (
            |sim| match Patch::of(sim.world()).index() {
                3 => sim.defer(Container::stop),
                _ => Ok(()),
            },
            &["patch 3 has stopped by itself"],
        ),
        (
            |sim| {
                sim.set_seed(1);
                Ok(())
            },
            &["patch 1", "the builder"],
        ),
        (
            |sim| sim.autosave(std::env::temp_dir().join("unused.weft"), Every::passes(9)),
            &["Patches::autosave"],
        ),
        (
            |sim| sim.add_startup_systems(deliver::<u8>()).map(drop),
            &["only as a stage of a pass"],
        ),
        (
            |sim| match Patch::of(sim.world()).index() {
                2 => sim.add_system((|| {}).named("odd")).map(drop),
                _ => Ok(()),
            },
            &["but patch 2 has", "odd)"],
        ),
    ];
    for (model, words) in cases {
        assert_says(&first_error(model), words);
    }
}

#[test]
fn ranks_that_differ_in_seed_cut_placement_or_call_are_told_how() {
    let error = agreed(2, |ranks| {
        let made = empty(ranks, ranks.rank() as u64, |_| Ok(()));
        made.unwrap_err().to_string()
    });
    assert_says(&error, &["with seed 0", "with seed 1"]);

    let error = agreed(2, |ranks| {
        let cuts = [cut(), Cut::by_key(6, |_| 0).unwrap()];
        let made = builder().patches(ranks, cuts[ranks.rank()].clone(), |_| Ok(()));
        made.unwrap_err().to_string()
    });
    assert_says(&error, &["3x2 patches", "6 patches by key"]);

    agreed(2, |ranks| {
        let mut sim = market(ranks);
        let error = sim.move_patches(|_| ranks.rank()).unwrap_err();
        assert_says(&error.to_string(), &["a move to placement"]);
        let error = sim.move_patches(|_| 2).unwrap_err();
        assert_says(&error.to_string(), &["the ranks are 0 to 1"]);
        let error = match ranks.is_first() {
            true => sim.digest().unwrap_err(),
            false => sim.update().unwrap_err(),
        };
        assert_says(&error.to_string(), &["a digest", "pass 0"]);
        // Only one of them has begun a pass, and yet both must refuse the next.
        assert_says(
            &sim.update().unwrap_err().to_string(),
            &["load a checkpoint"],
        );
    });
}

#[test]
fn a_cut_that_makes_no_sense_is_refused() {
    let errors = [
        (Cut::bounded([0.0; 2], [1.0, 0.0], [1; 2]), "corners"),
        (Cut::bounded([0.0; 2], [f32::NAN; 2], [1; 2]), "corners"),
        (Cut::periodic([0.0; 3], [1.0; 3], [2, 0, 2]), "but is 0"),
        (Cut::periodic([0.0; 2], [1.0; 2], [usize::MAX; 2]), "65536"),
        (Cut::by_key(65_537, |_| 0), "65536"),
    ];
    for (cut, words) in errors {
        assert_says(&cut.unwrap_err().to_string(), &[words]);
    }
    let error = market(&Ranks::alone()).each_patch(|_, patch| _ = patch.owns([0.0; 3]));
    assert_says(
        &error.unwrap_err().to_string(),
        &["3 dimensions", "2 dimensions"],
    );
}
