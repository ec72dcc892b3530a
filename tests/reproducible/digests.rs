//! A digest follows the state, and nothing else.

use crate::common::{containers, idle, quiet};
use crate::farm::{self, Scratch};
use crate::support::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use weft_ecs::prelude::*;
use weft_ecs::{Clock, Digest};

fn digest_of<T: Serialize + DeserializeOwned + Send + Sync + 'static>(value: T) -> Digest {
    let mut sim = built(nothing);
    sim.world_mut().register_saved::<T>("value").unwrap();
    sim.world_mut().insert_resource(value);
    sim.digest().unwrap()
}

#[track_caller]
fn assert_all_differ<T: Serialize + DeserializeOwned + Send + Sync + 'static, const N: usize>(
    values: [T; N],
) {
    assert_eq!(BTreeSet::from(values.map(digest_of)).len(), N);
}

#[test]
fn a_digest_is_the_same_at_any_thread_count_and_sees_the_last_row() {
    let digests = Vec::from_iter(containers().map(|mut sim| {
        let last = sim.world_mut().spawn_batch((0..13_000).map(Age))[12_999];
        let before = sim.digest().unwrap();
        sim.world_mut().get_mut::<Age>(last).unwrap().0 = 0;
        (before, sim.digest().unwrap())
    }));
    assert_eq!(digests, [digests[0]; 4]);
    assert_ne!(digests[0].0, digests[0].1);
}

#[test]
fn a_digest_prints_as_32_hexadecimal_digits() {
    for digest in (0..40_u8).map(digest_of) {
        let text = digest.to_string();
        assert_eq!(
            (text.len(), u128::from_str_radix(&text, 16)),
            (32, Ok(digest.into()))
        );
    }
}

#[test]
fn all_nans_are_equal_and_other_floats_are_not() {
    let odd = (
        f32::from_bits(0xff80_0001),
        f64::from_bits(0x7ff0_0000_0000_0001),
    );
    assert_eq!(digest_of(vec![odd]), digest_of(vec![(f32::NAN, -f64::NAN)]));
    assert_all_differ([0.0, -0.0, f64::NAN, f64::INFINITY, 1.0, 1.0_f64.next_up()]);
}

#[test]
fn the_order_of_a_maps_entries_does_not_count_but_their_pairing_does() {
    let entries = || (0..100_u32).map(|key| (key, key * key));
    let hashed = HashMap::<u32, u32>::from_iter(entries());
    assert_eq!(digest_of(hashed), digest_of(BTreeMap::from_iter(entries())));
    assert_all_differ(
        [[(1, 2), (3, 4)], [(1, 4), (3, 2)], [(2, 1), (4, 3)]].map(BTreeMap::<u8, u8>::from),
    );
}

#[test]
fn values_that_differ_only_in_structure_differ() {
    #[derive(Serialize, Deserialize)]
    enum Shape {
        Dot,
        Ring,
        Line(u8),
        Arc(u8),
    }
    assert_all_differ([Shape::Dot, Shape::Ring, Shape::Line(1), Shape::Arc(1)]);
    assert_all_differ([(vec![1_u8], vec![]), (vec![], vec![1_u8])]);
    assert_all_differ([["ab", "c"], ["a", "bc"]].map(|pair| pair.map(String::from)));
    assert_all_differ([(Some(0_u8), None), (None, Some(0_u8)), (None, None)]);
    assert_all_differ([
        json!(null),
        json!([]),
        json!({}),
        json!(""),
        json!(0),
        json!(0.0),
        json!(false),
    ]);
    assert_all_differ([0, 9_999].map(|place| Vec::from_iter((0..10_000).map(|n| n == place))));
}

fn first_with<T: Component>(world: &World) -> Entity {
    world
        .query_filtered::<Entity, With<T>>()
        .iter()
        .next()
        .unwrap()
}

#[test]
fn each_kind_of_state_counts() {
    let world_edits: [fn(&mut World); 13] = [
        |_| {},
        |world| world.get_mut::<Age>(first_with::<Age>(world)).unwrap().0 += 1,
        // Only a tick changes.
        |world| _ = world.get_mut::<Heat>(first_with::<Heat>(world)),
        |world| _ = world.remove::<Mark>(first_with::<Mark>(world)),
        |world| _ = world.spawn(()),
        |world| {
            let only_a_generation = world.spawn(());
            world.despawn(only_a_generation);
        },
        |world| {
            let moved_to_the_end = first_with::<Age>(world);
            world.insert(moved_to_the_end, Scratch(0)).unwrap();
            world.remove::<Scratch>(moved_to_the_end);
        },
        |world| world.set_handle(first_with::<Age>(world), "new").unwrap(),
        |world| _ = world.insert_resource(0_u128),
        |world| world.insert_shared("map", Arc::<[u8]>::from([1])),
        |world| world.publish("gate", false),
        |world| world.send_event(0_i16),
        |world| world.control().unwrap().add_system(idle("new")),
    ];
    let container_edits: [fn(&mut Container); 5] = [
        |sim| sim.update().unwrap(),
        |sim| sim.set_clock(Clock::Real),
        |sim| sim.set_interval("grow", SECOND).unwrap(),
        |sim| _ = sim.timers("count").unwrap().cancel("bell"),
        |sim| {
            sim.send(json!({"destination": {"system": "read"}}))
                .unwrap()
        },
    ];
    let after = |edit: &dyn Fn(&mut Container)| {
        let mut sim = farm::under_way();
        edit(&mut sim);
        sim.digest().unwrap()
    };
    let mut digests = BTreeSet::from(world_edits.map(|edit| after(&|sim| edit(sim.world_mut()))));
    digests.extend(container_edits.map(|edit| after(&edit)));
    assert_eq!(digests.len(), 18);
}

#[test]
fn the_seed_and_a_local_count() -> SystemResult {
    let digest = |seed: u64, value: u8| {
        let mut sim = quiet().seed(seed).build()?;
        sim.add_system(move |mut local: Local<u8>| *local = value)?;
        sim.update().and_then(|()| sim.digest())
    };
    assert_eq!(digest(1, 1)?, digest(1, 1)?);
    assert_eq!(
        BTreeSet::from([digest(1, 1)?, digest(2, 1)?, digest(1, 2)?]).len(),
        3
    );
    Ok(())
}

#[test]
fn spare_memory_transient_values_and_unused_types_do_not_count() -> SystemResult {
    let (mut plain, mut other) = (farm::under_way(), farm::under_way());
    let world = other.world_mut();
    world.shrink_to_fit();
    world.register::<u8>();
    world
        .view_mut::<Scratch>()
        .iter_mut()
        .for_each(|scratch| scratch.0 += 1);
    assert_eq!(other.digest()?, plain.digest()?);
    assert_eq!(checkpoint(&mut other), checkpoint(&mut plain));
    Ok(())
}
