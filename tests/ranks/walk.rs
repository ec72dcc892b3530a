//! A small random model, for ranks on threads and under MPI.

use rand::RngExt;
use weft_ecs::patches::Ranks;
use weft_ecs::prelude::*;
use weft_ecs::{ContainerBuilder, Error};

type Failure = Box<dyn std::error::Error + Send + Sync>;

pub fn model(builder: ContainerBuilder) -> Result<Container, Error> {
    let mut sim = builder.build()?;
    sim.world_mut().insert_resource(0.0_f64);
    sim.add_system(|mut sum: ResMut<f64>, mut random: Random| *sum += random.random::<f64>())?;
    Ok(sim)
}

/// Runs differ in length, one fails, and one panics.
fn go_on(seed: u64, mut sim: Container) -> Result<(f64, String), Failure> {
    assert_ne!(seed, 5, "an unlucky seed");
    if seed == 11 {
        return Err("a seed that does not suit".into());
    }
    sim.set_seed(seed);
    sim.run(1 + seed % 7 * 30)?;
    Ok((*sim.world().resource::<f64>()?, sim.digest()?.to_string()))
}

pub fn check_against_one_machine(ranks: &Ranks, builder: &ContainerBuilder) -> Result<(), Failure> {
    let (seeds, plain) = (0..24, || Container::builder().threads(1));
    let from_start = |seed: u64, builder: ContainerBuilder| go_on(seed, model(builder)?);
    let results = ranks.replicate(builder.clone(), seeds.clone(), from_start)?;
    let expected = plain().replicate(seeds.clone(), from_start)?;
    assert_eq!(format!("{results:?}"), format!("{expected:?}"));
    assert!(matches!(results[5], Err(Error::Panicked { .. })));
    assert!(matches!(results[11], Err(Error::Failed { .. })));
    assert_eq!(results.iter().flatten().count(), 22);

    let mut warm = model(plain())?;
    warm.run(10)?;
    let origin = warm.snapshot()?;
    let results = ranks.branch(builder.clone(), &origin, seeds.clone(), model, go_on)?;
    let expected = plain().branch(&origin, seeds, model, go_on)?;
    assert_eq!(format!("{results:?}"), format!("{expected:?}"));
    Ok(())
}
