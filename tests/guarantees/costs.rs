//! What things cost, counted in allocations on the calling thread.

use crate::engine::{A, Flag, serial};
use crate::live::TestResult;
use allocation_counter::measure;
use std::sync::Arc;
use weft_ecs::SystemConfig;
use weft_ecs::prelude::*;

#[test]
fn look_ups_by_handle_and_by_name_allocate_and_create_nothing() -> TestResult {
    let mut world = World::new();
    let wolf = world.get_or_spawn("wolf")?;
    world.insert(wolf, (A(0), Flag(0)))?;
    world.insert_shared("mesh", Arc::new(7_u8));
    let looking_up = measure(|| {
        assert_eq!(world.entity_by_handle("wolf"), Some(wolf));
        assert_eq!(world.entity_by_handle("fox"), None);
        assert_eq!(world.handle_of(wolf), Some("wolf"));
        for (name, is_there) in [("A", true), ("Flag", true), ("B", false)] {
            assert_eq!(world.has_by_name(wolf, name), is_there);
            assert_eq!(world.get_by_name(wolf, name).unwrap().is_some(), is_there);
        }
        assert_eq!(world.shared::<u8>("mesh").as_deref(), Some(&7));
        assert_eq!(world.shared::<u8>("map"), None);
    });
    assert_eq!((looking_up.count_total, world.len()), (0, 1));
    Ok(())
}

#[test]
fn naming_an_entity_takes_at_most_a_bit_for_each_unnamed_one() {
    let bytes_to_name_the_last_of = |population: u32| {
        let mut world = World::new();
        let last = *world.spawn_batch((0..population).map(A)).last().unwrap();
        measure(|| world.set_handle(last, "last").unwrap()).bytes_total
    };
    let extra = bytes_to_name_the_last_of(80_000) - bytes_to_name_the_last_of(1);
    assert!(extra <= 80_000 / 8, "{extra} bytes");
}

#[test]
fn tiny_systems_take_memory_in_proportion_to_their_number_and_none_per_pass() {
    let peak_bytes = |count: usize| {
        let tiny = |number: usize| (|_: Query<&A>| {}).named(number.to_string());
        let (mut sim, systems): (_, Vec<SystemConfig>) = (serial(), (0..count).map(tiny).collect());
        let setting_up = measure(|| {
            sim.add_systems(systems).unwrap();
            sim.run(2).unwrap();
        });
        assert_eq!(measure(|| sim.run(3).unwrap()).count_total, 0);
        setting_up.bytes_max
    };
    let (few, many) = (peak_bytes(512), peak_bytes(4 * 512));
    assert!(
        many < 5 * few,
        "{few} bytes, and {many} for four times as many"
    );
}
