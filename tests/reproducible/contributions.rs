//! Values for other entities are applied in row order.

use crate::common::{Notes, containers, serial, values};
use crate::support::Age;
use rand::RngExt;
use std::collections::BTreeMap;
use weft_ecs::prelude::*;

#[derive(Component)]
struct Spring([Entity; 2], f32);

#[derive(Component, Clone, Debug, PartialEq)]
struct Force(f32);

#[test]
fn float_totals_have_the_bits_of_a_serial_loop() -> SystemResult {
    fn pull(springs: Query<&Spring>, mut forces: Query<&mut Force>, mut pulls: Contributions<f32>) {
        springs
            .par()
            .for_each_with(&mut pulls, |spring, mut pulls| {
                pulls.add(spring.0[0], spring.1);
                pulls.add(spring.0[1], -spring.1);
            });
        assert_eq!(pulls.apply(&mut forces, |force, pull| force.0 += pull), 0);
    }
    fn totals<'a>(springs: impl Iterator<Item = &'a Spring>) -> Vec<Force> {
        let mut totals = BTreeMap::new();
        for spring in springs {
            *totals.entry(spring.0[0]).or_insert(0.0) += spring.1;
            *totals.entry(spring.0[1]).or_insert(0.0) -= spring.1;
        }
        totals.into_values().map(Force).collect()
    }
    for mut sim in containers() {
        let world = sim.world_mut();
        let ends = world.spawn_batch(vec![Force(0.0); 10]).to_vec();
        let mut random = world.random("springs");
        let springs = Vec::from_iter((0..5_000).map(|_| {
            let ends = [(); 2].map(|()| ends[random.random_range(0..10)]);
            Spring(ends, random.random_range(-8.0_f32..8.0).exp())
        }));
        let expected = totals(springs.iter());
        assert_ne!(
            totals(springs.iter().rev()),
            expected,
            "the order must matter"
        );
        world.spawn_batch(springs);
        sim.add_system(pull)?;
        sim.update()?;
        assert_eq!(values::<Force>(sim.world()), expected);
    }
    Ok(())
}

#[test]
fn values_from_before_inside_and_after_a_loop_keep_their_order_and_apply_once() -> SystemResult {
    for mut sim in containers() {
        let target = sim.world_mut().spawn_batch((1..=100).map(Age))[0];
        sim.add_system(
            move |mut ages: Query<&Age>, mut gifts: Contributions<u32>| {
                gifts.add(target, 0);
                ages.par()
                    .for_each_with(&mut gifts, |age, mut gifts| gifts.add(target, age.0));
                gifts.add(target, 101);
                let mut order = Vec::new();
                for _ in 0..2 {
                    gifts.apply(&mut ages, |_, gift| order.push(gift));
                }
                assert_eq!(order, Vec::from_iter(0..=101));
            },
        )?;
        sim.update()?;
    }
    Ok(())
}

#[test]
fn values_for_dead_or_unmatched_targets_are_counted() -> SystemResult {
    let mut sim = serial();
    let world = sim.world_mut();
    let (dead, other) = (world.spawn(Age(0)), world.spawn(()));
    world.despawn(dead);
    let successor = world.spawn(Age(0));
    sim.add_system(
        move |mut ages: Query<&mut Age>, mut gifts: Contributions<u32>| {
            for target in [dead, other, successor, Entity::PLACEHOLDER] {
                gifts.add(target, 5);
            }
            assert_eq!(gifts.apply(&mut ages, |age, gift| age.0 += gift), 3);
        },
    )?;
    sim.update()?;
    assert_eq!(values::<Age>(sim.world()), [Age(5)]);
    Ok(())
}

#[test]
fn nothing_is_left_over_from_a_run_that_panicked_or_never_applied() -> SystemResult {
    for mut sim in containers() {
        let applied = Notes::new();
        let noted = applied.clone();
        sim.world_mut().spawn_batch((0..100).map(Age));
        sim.add_system(
            move |mut ages: Query<(Entity, &Age)>, time: Time, mut gifts: Contributions<u64>| {
                ages.par()
                    .for_each_with(&mut gifts, |(entity, age), mut gifts| {
                        gifts.add(entity, time.pass());
                        assert!(time.pass() != 0 || age.0 != 50);
                    });
                if time.pass() != 2 {
                    gifts.apply(&mut ages, |(_, age), gift| {
                        assert!(time.pass() != 1 || age.0 != 50);
                        noted.push(gift);
                    });
                }
            },
        )?;
        assert_eq!(
            [(); 4].map(|()| sim.update().is_ok()),
            [false, false, true, true]
        );
        assert_eq!(applied.take(), [vec![1; 50], vec![3; 100]].concat());
    }
    Ok(())
}
