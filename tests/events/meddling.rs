//! Lifecycle handlers that move, despawn or add to the very entity that is being changed.

use crate::support::*;
use weft_ecs::Error;
use weft_ecs::prelude::*;

/// Three entities with `A(n)` and a token `n`, so that a stale row would hit a neighbour.
fn three(world: &mut World, drops: &Notes<u32>) -> [Entity; 3] {
    [0, 1, 2].map(|n| world.spawn((A(n), Token::new(n, drops))))
}

fn a_of(world: &World, entities: [Entity; 3]) -> [Option<u32>; 3] {
    entities.map(|entity| world.get::<A>(entity).map(|a| a.0))
}

fn move_to_another_table(world: &mut World, entity: Entity) -> Result<(), Error> {
    world.insert(entity, B(0))
}

fn despawn(world: &mut World, entity: Entity) {
    world.despawn(entity);
}

#[test]
fn a_change_follows_an_entity_that_its_handler_moved() -> TestResult {
    let (mut world, drops) = (World::new(), Notes::new());
    world.subscribe(Handler::replacing::<A>(move_to_another_table))?;
    world.subscribe(Handler::removing::<A>(move_to_another_table))?;
    let [replaced, removed, despawned] = [(); 3].map(|()| three(&mut world, &drops));

    world.insert(replaced[0], A(9))?;
    assert_eq!(world.remove(removed[1]), Some(A(1)));
    assert!(world.despawn(despawned[0]));

    assert_eq!(a_of(&world, replaced), [Some(9), Some(1), Some(2)]);
    assert_eq!(a_of(&world, removed), [Some(0), None, Some(2)]);
    assert_eq!(a_of(&world, despawned), [None, Some(1), Some(2)]);
    assert_eq!((count::<&B>(&world), drops.take()), (2, vec![0]));
    Ok(())
}

#[test]
fn a_change_follows_an_entity_whose_row_moved_because_its_handler_despawned_another() -> TestResult
{
    let (mut world, drops) = (World::new(), Notes::new());
    let entities = three(&mut world, &drops);
    world.subscribe(Handler::replacing::<A>(move |world, _| {
        despawn(world, entities[0])
    }))?;
    world.insert(entities[2], A(9))?;
    assert_eq!(a_of(&world, entities), [None, Some(1), Some(9)]);
    Ok(())
}

#[test]
fn an_insert_whose_handler_despawns_the_entity_is_an_error_and_drops_each_value_once() -> TestResult
{
    let (mut world, drops) = (World::new(), Notes::new());
    let entities = three(&mut world, &drops);
    world.subscribe(Handler::replacing::<Token>(despawn))?;
    let result = world.insert(entities[0], Token::new(9, &drops));
    assert!(matches!(result, Err(Error::DeadEntity { .. })));
    assert_eq!(drops.take(), [0, 9]);
    assert_eq!(a_of(&world, entities), [None, Some(1), Some(2)]);
    Ok(())
}

#[test]
fn a_removal_whose_handler_despawns_the_entity_is_announced_once_and_spares_its_successor()
-> TestResult {
    let (mut world, journal, drops) = (World::new(), Journal::default(), Notes::new());
    let entities = three(&mut world, &drops);
    journal.follow::<A>(&mut world, debug)?;
    world.subscribe(Handler::removing::<A>(|world, entity| {
        world.despawn(entity);
        assert_eq!(world.spawn(A(9)).index(), entity.index());
    }))?;

    assert_eq!(world.remove::<A>(entities[0]), None);
    assert!(world.despawn(entities[1]));

    assert_eq!(
        journal.take(),
        ["removing A(0)", "added A(9)", "removing A(1)", "added A(9)"]
    );
    assert_eq!(values::<A>(&world), [A(2), A(9), A(9)]);
    assert_eq!(drops.take(), [0, 1]);
    Ok(())
}

#[test]
fn when_an_added_handler_despawns_the_entity_the_remaining_handlers_are_skipped() -> TestResult {
    let mut world = World::new();
    subscribe_all(
        &mut world,
        [
            Handler::added::<A>(despawn),
            Handler::added::<A>(|_, _| panic!("too late")),
            Handler::added::<B>(|_, _| panic!("too late")),
        ],
    )?;
    let entity = world.spawn((A(0), B(0)));
    assert!(!world.contains(entity) && world.is_empty());
    Ok(())
}

#[test]
fn a_component_gained_during_a_despawn_is_announced_too() -> TestResult {
    let (mut world, journal) = (World::new(), Journal::default());
    journal.follow::<B>(&mut world, debug)?;
    world.subscribe(Handler::removing::<A>(move_to_another_table))?;
    let entity = world.spawn(A(0));
    world.despawn(entity);
    assert_eq!(journal.take(), ["added B(0)", "removing B(0)"]);
    Ok(())
}

#[test]
fn a_component_that_a_handler_adds_ahead_of_the_insert_is_announced_as_replaced() -> TestResult {
    let (mut world, journal) = (World::new(), Journal::default());
    journal.follow::<B>(&mut world, debug)?;
    world.subscribe(Handler::replacing::<A>(move_to_another_table))?;
    let entity = world.spawn(A(0));
    world.insert(entity, (A(1), B(1)))?;
    assert_eq!(journal.take(), ["added B(0)", "replacing B(0)"]);
    assert_eq!(world.get(entity), Some(&B(1)));
    Ok(())
}

#[test]
fn a_component_that_its_replacing_handler_removes_is_announced_as_added() -> TestResult {
    let (mut world, journal) = (World::new(), Journal::default());
    let entity = world.spawn(A(0));
    journal.follow::<A>(&mut world, debug)?;
    world.subscribe(Handler::replacing::<A>(|world, entity| {
        _ = world.remove::<A>(entity)
    }))?;
    world.insert(entity, A(1))?;
    assert_eq!(
        journal.take(),
        ["replacing A(0)", "removing A(0)", "added A(1)"]
    );
    Ok(())
}

#[test]
fn a_batch_returns_its_own_ids_although_handlers_move_rows_and_spawn_batches() -> TestResult {
    let mut world = World::new();
    world.subscribe(Handler::added::<A>(move_to_another_table))?;
    world.subscribe(Handler::added::<B>(|world, _| {
        _ = world.spawn_batch([C(0), C(1)])
    }))?;
    world.subscribe(Handler::added::<C>(|_, _| {}))?;
    let spawned = world.spawn_batch((0..3).map(A)).try_into()?;
    assert_eq!(a_of(&world, spawned), [Some(0), Some(1), Some(2)]);
    assert_eq!(world.len(), 9);
    Ok(())
}

#[test]
fn spawns_and_despawns_from_handlers_never_touch_the_ids_that_recorders_have_reserved() -> TestResult
{
    fn spawn_three(mut commands: Commands) {
        for n in 0..3 {
            let entity = commands.spawn(A(n));
            commands.insert(entity, Flag(n));
        }
    }
    for mut sim in containers() {
        sim.world_mut().subscribe(Handler::added::<A>(|world, _| {
            let [passing, _] = [world.spawn(B(0)), world.spawn(C(0))];
            world.despawn(passing);
        }))?;
        let recorders = sim.add_systems((spawn_three, spawn_three))?;
        sim.run(4)?;
        let world = sim.world();
        assert_eq!((world.len(), count::<&C>(world)), (48, 24));
        let flagged = world.query::<(&A, &Flag)>();
        assert_eq!(flagged.iter().filter(|(a, flag)| a.0 == flag.0).count(), 24);
        assert!(
            recorders
                .iter()
                .all(|recorder| sim.skipped_commands(recorder) == Some(0))
        );
    }
    Ok(())
}

#[test]
fn a_command_whose_entity_a_handler_despawned_is_skipped() -> TestResult {
    let mut sim = serial();
    sim.world_mut().subscribe(Handler::added::<A>(despawn))?;
    apply(&mut sim, |commands| {
        let entity = commands.spawn(A(0));
        commands.insert(entity, B(0));
    })?;
    assert!(sim.world().is_empty());
    assert_eq!(sim.skipped_commands("recorder"), Some(1));
    Ok(())
}
