//! What goes wrong on one rank is an error on all.

use crate::{on_ranks, walk};
use std::panic::catch_unwind;
use std::sync::Mutex;
use weft_ecs::patches::Ranks;
use weft_ecs::{Container, Error};

fn meet(ranks: &Ranks) -> Result<(), Error> {
    let builder = Container::builder().threads(1);
    ranks.replicate(builder, 0..3, |_, _| Ok(())).map(drop)
}

/// Checks that three ranks all get an error with `text`, and can then go on.
#[track_caller]
fn all_fail_with(text: &str, call: impl Fn(&Ranks) -> Result<(), Error> + Send + Sync + 'static) {
    let errors = on_ranks(3, move |ranks| {
        let error = call(&ranks).unwrap_err();
        meet(&ranks).unwrap();
        error.to_string()
    });
    assert!(errors[0].contains(text), "{errors:?}");
    assert!(errors.iter().all(|error| *error == errors[0]), "{errors:?}");
}

fn branch<'a>(
    ranks: &Ranks,
    from: impl Into<weft_ecs::checkpoints::Origin<'a>>,
) -> Result<(), Error> {
    let builder = Container::builder().threads(1);
    let results = ranks.branch(builder, from, 0..3, walk::model, |_, _| Ok(()))?;
    results.into_iter().collect()
}

fn seeded(seed: u64) -> Container {
    walk::model(Container::builder().seed(seed)).unwrap()
}

#[test]
fn a_rank_that_leaves_is_named_at_every_later_call() {
    for leave in [drop::<Ranks>, std::mem::forget] {
        let errors = on_ranks(3, move |ranks| {
            drop(ranks.clone());
            meet(&ranks).unwrap();
            if ranks.rank() == 2 {
                leave(ranks);
                return Vec::new();
            }
            Vec::from_iter((0..3).map(|_| meet(&ranks).unwrap_err().to_string()))
        });
        let errors = errors.concat();
        assert_eq!(errors.len(), 6);
        assert!(errors.iter().all(|it| it.starts_with("rank 2 left")));
    }
}

#[test]
fn a_panic_is_named_and_is_passed_on_before_those_that_it_causes() {
    static ERRORS: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let job = || {
        on_ranks(3, |ranks| {
            assert!(ranks.rank() != 1, "the cause");
            let error = meet(&ranks).unwrap_err();
            ERRORS.lock().unwrap().push(error.to_string());
            panic!("a consequence");
        })
    };
    let panic = catch_unwind(job).unwrap_err();
    assert_eq!(panic.downcast_ref::<&str>(), Some(&"the cause"));
    let expected = "rank 1 panicked, so the other ranks cannot go on";
    assert_eq!(*ERRORS.lock().unwrap(), [expected; 2]);
}

#[test]
fn different_calls_are_named() {
    let text = "rank 0 came for replicates, but rank 1 for branches";
    all_fail_with(text, |ranks| match ranks.rank() {
        1 => branch(ranks, &seeded(0).snapshot()?),
        _ => meet(ranks),
    });
}

#[test]
fn different_numbers_of_inputs_are_refused() {
    let text = "rank 0 has 0 inputs for replicates, but rank 1 has 1";
    all_fail_with(text, |ranks| {
        (ranks.replicate(Container::builder(), 0..ranks.rank(), |_, _| Ok(()))).map(drop)
    });
}

#[test]
fn a_pool_that_one_rank_cannot_start_fails_all() {
    all_fail_with("the thread count must be", |ranks| {
        let builder = Container::builder().threads(2 - ranks.rank());
        ranks.replicate(builder, 0..3, |_, _| Ok(())).map(drop)
    });
}

#[test]
fn origins_that_have_no_digest_are_compared_too() {
    #[derive(weft_ecs::Component, Clone)]
    struct Unsaved;

    all_fail_with("but rank 2 from a state", |ranks| {
        let mut origin = seeded(ranks.rank() as u64 / 2);
        origin.world_mut().spawn(Unsaved);
        assert!(origin.digest().is_err());
        branch(ranks, &origin.snapshot()?)
    });
}

#[test]
fn origins_that_differ_or_that_one_rank_lacks_are_refused() {
    all_fail_with("but rank 2 from a state", |ranks| {
        branch(ranks, &seeded(ranks.rank() as u64 / 2).snapshot()?)
    });
    let folder = tempfile::tempdir().unwrap();
    let paths = ["a", "b", "missing"].map(|name| folder.path().join(name));
    seeded(0).save(&paths[0]).unwrap();
    seeded(1).save(&paths[1]).unwrap();
    for (other, text) in [(1, "but rank 1 from a file"), (2, "missing")] {
        let paths = [&paths[0], &paths[other], &paths[0]].map(Clone::clone);
        all_fail_with(text, move |ranks| branch(ranks, &paths[ranks.rank()]));
    }
    on_ranks(3, move |ranks| branch(&ranks, &paths[0]).unwrap());
}

#[test]
fn the_number_of_threads_has_limits() {
    for count in [0, 257] {
        let error = Ranks::on_threads(count, |_| ()).unwrap_err();
        assert!(error.to_string().contains("from 1 to 256"), "{error}");
    }
}
