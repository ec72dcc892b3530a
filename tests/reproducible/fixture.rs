//! Every release opens the checkpoints of earlier ones.

use crate::common::values;
use crate::farm::{self, Plan, Scratch};
use crate::support::*;
use weft_ecs::prelude::*;

/// It is never written again. A new format version adds a file beside it.
const VERSION_1: &[u8] = include_bytes!("../fixtures/farm-v1.weft");

fn assert_is_the_farm(mut sim: Container) -> SystemResult {
    let world = sim.world();
    assert_eq!(
        format!("{:?}", entities(world)),
        "[8v1, 5v1, 1v1, 4v1, 3v1, 0v2, 6v1]"
    );
    assert_eq!(values::<Age>(world), [53, 13, 43, 33].map(Age));
    assert_eq!(values::<Heat>(world), [5, 1, 4, 33].map(Heat));
    let marks = world.query::<(Entity, &Mark)>();
    assert!(marks.len() == 2 && marks.iter().all(|(entity, mark)| entity.index() == mark.0));
    let leader = world.entity_by_handle("leader").ok_or("no leader")?;
    assert_eq!(
        values::<Plan>(world),
        [Plan::Rest, Plan::Follow { leader, gap: 0.1 }]
    );
    assert_eq!(values::<Scratch>(world), [Scratch(0), Scratch(0)]);
    assert_eq!(world.resource::<u128>()?, &u128::MAX);
    assert_eq!(
        world.shared::<[u8]>("map").as_deref(),
        Some(&[1, 2, 255][..])
    );
    assert_eq!((sim.passes(), world.time().elapsed()), (3, 3 * SECOND));
    assert_eq!(sim.skipped_commands("count"), Some(3));

    let fourth_pass = [
        "ledger [1, 3] after 2s",
        "bell",
        "run 4 drew 3818877203",
        "event -4",
        "message \"hay\"",
        "changed Heat(33)",
        "added Mark(1)",
        "cooled 0v1",
        "cooled 2v1",
        "marked 1v1 true",
    ];
    assert_eq!(seen_in(&mut sim, 1), fourth_pass);
    sim.defer(|sim| sim.world_mut().defer_topics(false))?;
    let fifth_pass = [
        "gate Some(true)",
        "alarm",
        "run 5 drew 1693989853",
        "event -5",
    ];
    assert_eq!(seen_in(&mut sim, 1), fifth_pass);
    assert_eq!(values::<Age>(sim.world()), [55, 15, 45, 35].map(Age));
    let next = sim.world_mut().spawn_batch([(); 3]);
    assert_eq!(format!("{next:?}"), "[2v2, 7v2, 9v1]");
    Ok(())
}

#[test]
fn the_version_1_file_opens_whole_and_goes_on_to_known_values() -> SystemResult {
    assert_eq!(VERSION_1[8..12], 1_u32.to_le_bytes());
    let mut sim = farm::empty();
    sim.load_from(VERSION_1)?;
    assert_is_the_farm(sim)
}

#[test]
fn the_version_1_file_loses_nothing_by_being_saved_again() -> SystemResult {
    let (mut first, mut second) = (farm::empty(), farm::empty());
    first.load_from(VERSION_1)?;
    second.load_from(&*checkpoint(&mut first))?;
    assert_is_the_farm(second)
}
