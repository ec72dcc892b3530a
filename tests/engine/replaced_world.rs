//! Systems are tied to one world, and refuse any other.

use crate::support::*;
use weft_ecs::Error;
use weft_ecs::prelude::*;

/// A world that numbers its types differently from one that met `A` first.
fn other_world() -> World {
    let mut world = World::new();
    world.spawn(String::from("untouched"));
    world
}

fn increment(a: &mut A) {
    a.0 += 1;
}

#[test]
fn every_entry_point_refuses_another_world_until_the_old_one_is_back() -> TestResult {
    for mut sim in containers() {
        sim.world_mut().spawn(A(0));
        sim.add_system(each(increment))?;
        sim.update()?;
        let own = std::mem::replace(sim.world_mut(), other_world());
        for result in [
            sim.update(),
            sim.run(2),
            sim.plan().map(drop),
            sim.add_system(idle("new")).map(drop),
        ] {
            assert!(matches!(result, Err(Error::WrongWorld { .. })));
        }
        assert_eq!(values::<String>(sim.world()), ["untouched"]);
        *sim.world_mut() = own;
        sim.update()?;
        assert_eq!(values::<A>(sim.world()), [A(2)]);
    }
    Ok(())
}

#[test]
fn a_world_replaced_during_a_pass_is_refused_by_the_next_stage() -> TestResult {
    fn replace(world: &mut World) {
        *world = other_world();
    }
    let by_command = |mut commands: Commands| commands.queue(replace);
    for is_exclusive in [true, false] {
        for mut sim in containers() {
            sim.world_mut().spawn(A(0));
            let replacer = match is_exclusive {
                true => replace.into_config(),
                false => by_command.into_config(),
            };
            sim.add_systems((replacer, each(increment)).chain())?;
            assert!(matches!(sim.update(), Err(Error::WrongWorld { .. })));
            assert_eq!(values::<String>(sim.world()), ["untouched"]);
        }
    }
    Ok(())
}

/// Runs a pass in which one command replaces the world, and `record` adds those that follow it.
fn record_after_replacing(record: fn(&mut Commands, Entity)) -> TestResult {
    let mut sim = serial();
    let ours = sim.world_mut().spawn(A(0));
    sim.add_system(move |mut commands: Commands| {
        commands.queue(|world: &mut World| *world = other_world());
        record(&mut commands, ours);
    })?;
    let result = sim.update();
    assert_eq!(values::<String>(sim.world()), ["untouched"]);
    assert_eq!(sim.world().len(), 1);
    assert_mentions(result.unwrap_err(), &["world was replaced"]);
    Ok(())
}

#[test]
fn a_reserved_id_is_not_spawned_in_another_world() -> TestResult {
    record_after_replacing(|commands, _| _ = commands.spawn(A(1)))
}

#[test]
fn a_command_does_not_reach_an_entity_of_another_world() -> TestResult {
    record_after_replacing(|commands, ours| commands.despawn(ours))
}
