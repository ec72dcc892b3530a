//! A system's cached state is for one world, however a container is entered.

use crate::engine::{A, serial, values};
use crate::live::{SECOND, TestResult, without_hanging};
use weft_ecs::Error;
use weft_ecs::prelude::*;

/// Its system has cached the first table, which holds strings in the world that takes over.
fn with_its_world_replaced() -> Result<(Container, Vec<u8>), Error> {
    let (mut sim, mut checkpoint) = (serial(), Vec::new());
    sim.world_mut().spawn(0_u64);
    sim.add_system(each(|number: &mut u64| *number += 1).named("count"))?;
    sim.update()?;
    sim.save_to(&mut checkpoint)?;
    *sim.world_mut() = World::new();
    sim.world_mut().spawn(String::from("untouched"));
    Ok((sim, checkpoint))
}

#[test]
fn stepping_starting_up_explaining_and_checkpoints_refuse_another_world() -> TestResult {
    let (mut sim, checkpoint) = with_its_world_replaced()?;
    for (entry, result) in [
        ("update_by", sim.update_by(SECOND)),
        ("init", sim.init()),
        (
            "add_systems",
            sim.add_systems((|_: Query<&A>| {},)).map(drop),
        ),
        ("explain", sim.explain("count", "count").map(drop)),
        ("digest", sim.digest().map(drop)),
        ("save_to", sim.save_to(Vec::new())),
        ("load_from", sim.load_from(&checkpoint[..])),
    ] {
        let is_refused = matches!(result, Err(Error::WrongWorld { .. }));
        assert!(is_refused, "`{entry}` gave {result:?}");
    }
    assert_eq!(values::<String>(sim.world()), ["untouched"]);
    Ok(())
}

#[test]
fn a_containers_own_thread_refuses_another_world_and_hands_it_back() {
    without_hanging(|| {
        let finished = with_its_world_replaced()?.0.start()?.join()?;
        assert!(matches!(finished.error, Some(Error::WrongWorld { .. })));
        assert_eq!(values::<String>(&finished.world), ["untouched"]);
        Ok(())
    });
}
