//! Many runs from one checkpoint or snapshot.

use crate::common::{assert_mentions, quiet};
use crate::support::*;
use rand::RngExt;
use std::collections::BTreeSet;
use weft_ecs::checkpoints::Origin;
use weft_ecs::prelude::*;
use weft_ecs::{ContainerBuilder, Digest, Error};

fn model(builder: ContainerBuilder) -> Result<Container, Error> {
    let mut sim = builder.build()?;
    sim.add_system(
        each(|age: &mut Age, mut random: Random| age.0 += random.random_range(0..1_000))
            .named("age"),
    )?;
    Ok(sim)
}

fn warmed_up() -> Result<Container, Error> {
    let mut sim = model(quiet().seed(7))?;
    sim.world_mut().spawn_batch((0..50).map(Age));
    sim.run(5).map(|()| sim)
}

/// The worlds alone, so that the seeds themselves cannot make the digests differ.
fn outcomes(origin: Origin<'_>, threads: usize) -> Vec<Digest> {
    let runs = quiet()
        .threads(threads)
        .branch(origin, [7, 8, 9, 10], model, |seed, mut sim| {
            sim.set_seed(seed);
            sim.run(5)?;
            Ok(sim.world().digest()?)
        });
    runs.unwrap().into_iter().map(Result::unwrap).collect()
}

#[test]
fn four_seeds_from_one_moment_give_four_results_each_repeatable() -> SystemResult {
    let (mut sim, folder) = (warmed_up()?, tempfile::tempdir()?);
    let (path, bytes, snapshot) = (
        folder.path().join("warm"),
        checkpoint(&mut sim),
        sim.snapshot()?,
    );
    sim.save(&path)?;
    let first = outcomes((&path).into(), 1);
    assert_eq!(BTreeSet::from_iter(&first).len(), 4);
    for origin in [
        Origin::from(&path),
        Origin::from(&bytes),
        Origin::from(&snapshot),
    ] {
        assert_eq!(outcomes(origin, 3), first);
    }
    sim.run(5)?;
    assert_eq!(sim.world().digest()?, first[0]);
    Ok(())
}

#[test]
fn a_bad_origin_fails_once_and_an_ill_fitting_model_in_each_run() -> SystemResult {
    let (bytes, folder) = (checkpoint(&mut warmed_up()?), tempfile::tempdir()?);
    let branch = |origin: Origin<'_>| {
        quiet()
            .threads(1)
            .branch(origin, 0..2, ContainerBuilder::build, |_, _| Ok(()))
    };
    assert_mentions(
        branch((&folder.path().join("absent")).into()).unwrap_err(),
        &["absent"],
    );
    assert_mentions(branch(bytes[..50].into()).unwrap_err(), &["truncated"]);
    for run in branch((&bytes).into())? {
        assert_mentions(run.unwrap_err(), &["system `age`"]);
    }
    Ok(())
}

#[test]
fn a_load_warns_once_if_it_replaces_a_seed_that_the_builder_was_given() -> SystemResult {
    let bytes = checkpoint(&mut warmed_up()?);
    for (seed, warnings) in [(None, 0), (Some(7), 0), (Some(0), 1), (Some(8), 1)] {
        let (builder, lines) = logging();
        let mut sim = model(seed.into_iter().fold(builder, ContainerBuilder::seed))?;
        sim.load_from(&*bytes)?;
        sim.load_from(&*bytes)?;
        assert_eq!(sim.digest()?, warmed_up()?.digest()?);
        let lines = lines.take();
        assert_eq!(lines.len(), warnings);
        lines
            .iter()
            .for_each(|line| assert_mentions(line, &["seed 7", "set_seed"]));
    }
    Ok(())
}

#[test]
fn a_seed_that_is_set_before_the_load_is_warned_of_and_one_after_it_is_not() -> SystemResult {
    let (bytes, (builder, lines)) = (checkpoint(&mut warmed_up()?), logging());
    let mut sim = model(builder)?;
    for warnings in [1, 0] {
        sim.set_seed(8);
        sim.load_from(&*bytes)?;
        assert_eq!(lines.take().len(), warnings);
    }
    Ok(())
}
