//! Destructors that panic: nothing is dropped twice, and the world stays whole.

use crate::support::*;
use weft_ecs::Error;
use weft_ecs::prelude::*;

type Pair<const X: bool, const Y: bool> = (Stored<Token, X, 0>, Stored<Token, Y, 1>);

in_each_storage!(
    a_panic_during_replace_leaves_the_new_values,
    a_panic_during_despawn_leaves_the_entity_dead,
    a_panic_during_a_remove_command_leaves_the_component_gone,
    a_panic_during_world_drop_still_drops_everything,
);

/// Spawns tokens 0 and 1, which panic, and behind them a harmless entity with 2 and 3.
fn populate<const X: bool, const Y: bool>(world: &mut World, drops: &Notes<u32>) -> [Entity; 2] {
    let panicking = [0, 1].map(|id| Token::panicking(id, drops));
    let harmless = [2, 3].map(|id| Token::new(id, drops));
    [panicking, harmless].map(|[x, y]| world.spawn::<Pair<X, Y>>((Stored(x), Stored(y))))
}

fn ids<const X: bool, const Y: bool>(world: &World, entity: Entity) -> [Option<u32>; 2] {
    [
        world.get::<Stored<Token, X, 0>>(entity).map(|x| x.0.id()),
        world.get::<Stored<Token, Y, 1>>(entity).map(|y| y.0.id()),
    ]
}

fn a_panic_during_replace_leaves_the_new_values<const X: bool, const Y: bool>() -> TestResult {
    let (mut world, drops) = (World::new(), Notes::new());
    let [entity, neighbour] = populate::<X, Y>(&mut world, &drops);
    let new: Pair<X, Y> = (Stored(Token::new(4, &drops)), Stored(Token::new(5, &drops)));
    // The string's column is still unwritten when the old values are dropped.
    let insert = || world.insert(entity, (new, String::from("last")));
    assert_eq!(panic_of(insert), "token 0");
    assert_eq!(drops.take(), [0, 1]);
    assert_eq!(ids::<X, Y>(&world, entity), [Some(4), Some(5)]);
    assert_eq!(ids::<X, Y>(&world, neighbour), [Some(2), Some(3)]);
    assert_eq!(values::<String>(&world), ["last"]);
    drop(world);
    assert_eq!(drops.take_sorted(), [2, 3, 4, 5]);
    Ok(())
}

fn a_panic_during_despawn_leaves_the_entity_dead<const X: bool, const Y: bool>() -> TestResult {
    let (mut world, drops) = (World::new(), Notes::new());
    let [entity, neighbour] = populate::<X, Y>(&mut world, &drops);
    assert_mentions(panic_of(|| world.despawn(entity)), &["token"]);
    assert_eq!(drops.take_sorted(), [0, 1]);
    assert!(!world.contains(entity));
    assert_eq!(ids::<X, Y>(&world, neighbour), [Some(2), Some(3)]);
    let successor = world.spawn(());
    assert_eq!(ids::<X, Y>(&world, successor), [None, None]);
    drop(world);
    assert_eq!(drops.take_sorted(), [2, 3]);
    Ok(())
}

fn a_panic_during_a_remove_command_leaves_the_component_gone<const X: bool, const Y: bool>()
-> TestResult {
    let (mut sim, drops) = (serial(), Notes::new());
    let [entity, neighbour] = populate::<X, Y>(sim.world_mut(), &drops);
    sim.add_system(move |mut commands: Commands| {
        commands.remove::<Stored<Token, X, 0>>(entity);
        commands.remove::<Stored<Token, Y, 1>>(entity);
    })?;
    let error = sim.update().unwrap_err();
    assert!(matches!(error, Error::SystemPanicked { message, .. } if message == "token 0"));
    assert_eq!(drops.take(), [0, 1]);
    assert_eq!(ids::<X, Y>(sim.world(), entity), [None, None]);
    assert_eq!(ids::<X, Y>(sim.world(), neighbour), [Some(2), Some(3)]);
    sim.update()?;
    drop(sim);
    assert_eq!(drops.take_sorted(), [2, 3]);
    Ok(())
}

fn a_panic_during_world_drop_still_drops_everything<const X: bool, const Y: bool>() -> TestResult {
    let (mut world, drops) = (World::new(), Notes::new());
    populate::<X, Y>(&mut world, &drops);
    world.spawn(Token::panicking(4, &drops));
    world.insert_resource(Token::panicking(5, &drops));
    world.insert_resource([Token::panicking(6, &drops)]);
    assert_mentions(panic_of(|| drop(world)), &["token"]);
    assert_eq!(drops.take_sorted(), [0, 1, 2, 3, 4, 5, 6]);
    Ok(())
}

#[test]
fn a_panic_in_a_replaced_systems_destructor_leaves_the_new_system_running() -> TestResult {
    let (mut sim, drops) = (serial(), Notes::new());
    let token = Token::panicking(0, &drops);
    let old = move || assert_eq!(token.id(), 0);
    sim.add_systems((old.named("first"), idle("second")))?;
    assert_mentions(sim.add_system(idle("first")).unwrap_err(), &["token 0"]);
    assert_eq!(stages(&mut sim), "first second");
    sim.update()
}

#[test]
fn a_pass_run_by_a_destructor_during_unwinding_still_reports_panics() -> TestResult {
    struct LastPass(Container, Notes<bool>);
    impl Drop for LastPass {
        fn drop(&mut self) {
            self.1.push(self.0.update().is_err());
        }
    }
    let failed = Notes::new();
    for mut sim in containers() {
        sim.world_mut().spawn(A(0));
        sim.add_system(each(|a: &A, _: RowCommands| assert_ne!(a.0, 0)))?;
        let guard = LastPass(sim, failed.clone());
        panic_of(move || {
            let _guard = guard;
            panic!("unrelated");
        });
    }
    assert_eq!(failed.take(), [true; 4]);
    Ok(())
}
