//! A thousand component types.

use crate::common::TestResult;
use crate::support::*;
use weft_ecs::prelude::*;

/// A type for each three digits.
#[derive(Component)]
#[repr(transparent)]
struct Kind<const A: u8, const B: u8, const C: u8>(u32);

/// All that is compiled once for each type. The rest goes by name.
#[derive(Clone, Copy)]
struct Methods {
    insert: fn(&mut World, Entity, u32) -> TestResult,
    read: fn(&dyn std::any::Any) -> Option<u32>,
}

const fn methods<const A: u8, const B: u8, const C: u8>() -> Methods {
    Methods {
        insert: |world, entity, value| world.insert(entity, Kind::<A, B, C>(value)),
        read: |value| Some(value.downcast_ref::<Kind<A, B, C>>()?.0),
    }
}

macro_rules! each_digit {
    ($function:ident $(, $fixed:tt)*) => {
        [
            $function::<$($fixed,)* 0>(), $function::<$($fixed,)* 1>(), $function::<$($fixed,)* 2>(),
            $function::<$($fixed,)* 3>(), $function::<$($fixed,)* 4>(), $function::<$($fixed,)* 5>(),
            $function::<$($fixed,)* 6>(), $function::<$($fixed,)* 7>(), $function::<$($fixed,)* 8>(),
            $function::<$($fixed,)* 9>(),
        ]
    };
}

const fn ten<const A: u8, const B: u8>() -> [Methods; 10] {
    each_digit!(methods, A, B)
}

const fn hundred<const A: u8>() -> [[Methods; 10]; 10] {
    each_digit!(ten, A)
}

const KINDS: &[[[Methods; 10]; 10]] =
    size(&[hundred::<0>(), hundred::<1>()], &each_digit!(hundred));
const COUNT: u32 = 100 * KINDS.len() as u32;

fn kinds() -> impl Iterator<Item = (u32, Methods)> {
    (0..).zip(KINDS.as_flattened().as_flattened().iter().copied())
}

fn name(kind: u32) -> String {
    format!("Kind<{}, {}, {}>", kind / 100, kind / 10 % 10, kind % 10)
}

fn value(world: &World, entity: Entity, (kind, methods): (u32, Methods)) -> Option<u32> {
    let value = world.get_by_name(entity, &name(kind)).unwrap();
    value.and_then(methods.read)
}

#[test]
fn one_entity_gains_a_thousand_components_and_loses_half() -> TestResult {
    let mut world = World::new();
    let entity = world.spawn(());
    for (kind, methods) in kinds() {
        (methods.insert)(&mut world, entity, kind)?;
    }
    assert_eq!(world.component_names(entity).len(), COUNT as usize);
    for kind in (0..COUNT).step_by(2) {
        assert!(world.remove_by_name(entity, &name(kind))?);
    }
    for (kind, methods) in kinds() {
        let expected = (kind % 2 == 1).then_some(kind);
        assert_eq!(value(&world, entity, (kind, methods)), expected);
    }
    Ok(())
}

/// The planner folds ids into 128 bits, and the world has 128 shortcuts to them.
#[test]
fn types_whose_ids_are_far_apart_are_planned_and_run_apart() {
    fn add_one<const A: u8, const B: u8, const C: u8>(mut all: Query<&mut Kind<A, B, C>>) {
        all.iter_mut().for_each(|kind| kind.0 += 1);
    }

    let values = same_on(3, |builder| {
        let mut sim = builder.build()?;
        let mut owners = Vec::new();
        for (kind, methods) in kinds() {
            let owner = sim.world_mut().spawn(());
            (methods.insert)(sim.world_mut(), owner, 10 * kind)?;
            owners.push(owner);
        }
        let last = add_one::<1, 2, 8>;
        sim.add_systems((add_one::<0, 0, 0>, last, last))?;
        let stages = sim.plan()?.stages().iter();
        assert!(stages.map(|stage| stage.systems().len()).eq([2, 1]));
        sim.update()?;
        let read = |(owner, kind): (Entity, (u32, Methods))| value(sim.world(), owner, kind);
        Ok(Vec::from_iter(owners.into_iter().zip(kinds()).map(read)))
    });
    let mut expected = Vec::from_iter((0..COUNT).map(|kind| Some(10 * kind)));
    (expected[0], expected[128]) = (Some(1), Some(1_282));
    assert_eq!(values, expected);
}
