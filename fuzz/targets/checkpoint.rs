//! Loads a file with any records, under correct checksums.

#![no_main]

use std::collections::BTreeSet;
use weft_ecs::prelude::*;
use weft_ecs::{Digest, Error};
use weft_ecs_fuzz::framing::seal;
use weft_ecs_fuzz::model::{self, Cache, Cargo, Fuel, Label};
use weft_ecs_fuzz::seeds;

/// A JSON object takes two bytes in a file, and a whole B-tree node in memory.
const MOST_MEMORY_PER_BYTE: u64 = 400;
/// The outermost four lists may each reserve 1 MiB for the length that they claim.
const MOST_OTHER_MEMORY: u64 = 5 << 20;

libfuzzer_sys::fuzz_target!(
    init: seeds::plant("checkpoint", seeds::checkpoints().unwrap()),
    |input: &[u8]| check(&seal(input)).unwrap()
);

fn check(file: &[u8]) -> Result<(), Error> {
    let mut sim = model::new()?;
    let (before, mut loaded) = (sim.digest()?, Ok(()));
    let memory = allocation_counter::measure(|| loaded = sim.load_from(file)).bytes_max;
    let allowed = MOST_OTHER_MEMORY + MOST_MEMORY_PER_BYTE * file.len() as u64;
    assert!(memory <= allowed, "{memory} bytes for {}", file.len());
    match loaded {
        Ok(()) => check_accepted(sim),
        Err(
            Error::CorruptCheckpoint { .. }
            | Error::CheckpointMismatch { .. }
            | Error::NewerCheckpoint { .. },
        ) => {
            assert_eq!(sim.digest()?, before, "a refused load changed the state");
            sim.update()
        }
        Err(other) => Err(other),
    }
}

fn check_accepted(mut sim: Container) -> Result<(), Error> {
    sim.update()?;
    sim.world_mut().spawn((Fuel(1), Cargo::Empty));
    let mut twin = model::new()?;
    match model::saved(&mut sim).and_then(|file| twin.load_from(&*file)) {
        Ok(()) => {
            assert_eq!(twin.digest()?, sim.digest()?, "just after loading");
            assert_eq!(go_on(&mut twin)?, go_on(&mut sim)?, "two passes later");
        }
        // The reader allows more depth than the writer, and a counter can begin just below its limit.
        Err(error) => {
            let (text, causes) = (error.to_string(), ["100 deep", "out of range"]);
            assert!(causes.iter().any(|cause| text.contains(cause)), "{text}");
        }
    }
    move_and_drop_every_row(sim.world_mut())
}

fn go_on(sim: &mut Container) -> Result<Digest, Error> {
    sim.world_mut().defer_topics(false);
    sim.run(2)?;
    sim.digest()
}

fn move_and_drop_every_row(world: &mut World) -> Result<(), Error> {
    let count = world.len() + 8;
    world.spawn_batch((0..8).map(Fuel));
    let all = Vec::from_iter(world.query::<Entity>());
    let indices = BTreeSet::from_iter(all.iter().map(|entity| entity.index()));
    assert_eq!((all.len(), indices.len()), (count, count));
    for entity in all {
        world.insert(entity, (Cache::default(), Label("last".into())))?;
        world.remove::<Fuel>(entity);
        assert!(world.despawn(entity));
    }
    assert!(world.is_empty() && world.entity_by_handle("owner").is_none());
    Ok(())
}
