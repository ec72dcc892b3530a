//! Directed and broadcast events, raised with the whole world.

use crate::support::*;
use weft_ecs::Error;
use weft_ecs::prelude::*;

#[test]
fn a_directed_event_reaches_the_handlers_of_the_components_that_the_entity_has() -> TestResult {
    let (mut world, journal) = (World::new(), Journal::default());
    let of_another_event = Handler::on::<A, u8>(|_, _, _| panic!("not a ping"));
    let handlers = [
        journal.on_ping::<A>("a"),
        journal.on_ping::<B>("b"),
        journal.on_ping::<Flag>("flag"),
        of_another_event,
    ];
    subscribe_all(&mut world, handlers)?;
    let [bare, a, both] = [
        world.spawn(C(0)),
        world.spawn(A(0)),
        world.spawn((Flag(0), B(0))),
    ];

    assert_eq!(journal.after_ping(&mut world, bare), NOTHING);
    assert_eq!(journal.after_ping(&mut world, a), ["a"]);
    assert_eq!(journal.after_ping(&mut world, both), ["b", "flag"]);
    Ok(())
}

#[test]
fn broadcast_handlers_run_only_if_asked_and_after_the_directed_ones() -> TestResult {
    let (mut world, journal) = (World::new(), Journal::default());
    subscribe_all(
        &mut world,
        [
            journal.on_broadcast("broadcast"),
            journal.on_ping::<A>("directed"),
        ],
    )?;
    let entity = world.spawn(A(0));
    for (audience, expected) in [
        (Audience::Entity(entity), &["directed"][..]),
        (
            Audience::EntityThenBroadcast(entity),
            &["directed", "broadcast"],
        ),
        (Audience::Broadcast, &["broadcast"]),
    ] {
        world.raise(audience, &mut Ping)?;
        assert_eq!(journal.take(), expected);
    }
    Ok(())
}

#[test]
fn handlers_are_told_the_entity_that_the_event_was_raised_on() -> TestResult {
    type Subjects = Vec<Option<Entity>>;
    let mut world = World::new();
    world.subscribe(Handler::on::<A, Subjects>(|_, entity, seen| {
        seen.push(Some(entity))
    }))?;
    world.subscribe(Handler::broadcast::<Subjects>(|_, entity, seen| {
        seen.push(entity)
    }))?;
    let [_, entity] = [world.spawn(A(0)), world.spawn(A(1))];
    let mut seen = Subjects::new();
    world.raise(Audience::EntityThenBroadcast(entity), &mut seen)?;
    world.raise(Audience::Broadcast, &mut seen)?;
    assert_eq!(seen, [Some(entity), Some(entity), None]);
    Ok(())
}

#[test]
fn an_event_that_nobody_handles_comes_back_unchanged() -> TestResult {
    let mut world = World::new();
    let (entity, mut event) = (world.spawn(A(0)), 7_u32);
    world.raise(Audience::EntityThenBroadcast(entity), &mut event)?;
    assert_eq!(event, 7);
    Ok(())
}

#[test]
fn raising_on_a_dead_entity_is_an_error_and_runs_no_handler() -> TestResult {
    let (mut world, journal) = (World::new(), Journal::default());
    subscribe_all(
        &mut world,
        [
            journal.on_ping::<A>("directed"),
            journal.on_broadcast("broadcast"),
        ],
    )?;
    let stale = world.spawn(A(0));
    world.despawn(stale);
    assert_eq!(world.spawn(A(1)).index(), stale.index());
    for audience in [stale.into(), Audience::EntityThenBroadcast(stale)] {
        let result = world.raise(audience, &mut Ping);
        assert!(matches!(result, Err(Error::DeadEntity { entity, .. }) if entity == stale));
    }
    assert_eq!(journal.take(), NOTHING);
    Ok(())
}

#[test]
fn handlers_change_the_world_and_the_event_before_raise_returns() -> TestResult {
    struct Damage(u32);
    let mut world = World::new();
    world.subscribe(Handler::on::<B, Damage>(|world, entity, damage| {
        damage.0 -= world.remove::<B>(entity).unwrap().0;
    }))?;
    world.subscribe(Handler::on::<A, Damage>(|world, entity, damage| {
        world.get_mut::<A>(entity).unwrap().0 -= damage.0;
        world.spawn(C(damage.0));
        world.insert_resource(entity);
    }))?;
    let (knight, mut damage) = (world.spawn((A(100), B(3))), Damage(10));

    world.raise(knight, &mut damage)?;

    assert_eq!(damage.0, 7);
    assert_eq!(
        (world.get(knight), world.has::<B>(knight)),
        (Some(&A(93)), false)
    );
    assert_eq!(values::<C>(&world), [C(7)]);
    assert_eq!(world.resource::<Entity>()?, &knight);
    Ok(())
}

#[test]
fn cancelling_does_not_stop_dispatch_and_the_raiser_sees_it() -> TestResult {
    type Attempt = Cancellable<Vec<bool>>;
    fn look(attempt: &mut Attempt) {
        let is_cancelled = attempt.is_cancelled();
        attempt.push(is_cancelled);
    }
    let mut world = World::new();
    subscribe_all(
        &mut world,
        [
            Handler::on::<A, Attempt>(|_, _, attempt| look(attempt)),
            Handler::on::<B, Attempt>(|_, _, attempt| attempt.cancel()),
            Handler::on::<A, Attempt>(|_, _, attempt| look(attempt)),
            Handler::broadcast::<Attempt>(|_, _, attempt| look(attempt)),
        ],
    )?;
    for (entity, is_vetoed) in [
        (world.spawn(A(0)), false),
        (world.spawn((A(0), B(0))), true),
    ] {
        let mut attempt = Attempt::default();
        world.raise(Audience::EntityThenBroadcast(entity), &mut attempt)?;
        assert_eq!(attempt.is_cancelled(), is_vetoed);
        assert_eq!(attempt.into_inner(), [false, is_vetoed, is_vetoed]);
    }
    Ok(())
}

#[test]
fn a_broadcast_handler_adds_the_missing_component_unless_a_directed_one_handled_the_event()
-> TestResult {
    type Poison = Handleable<u32>;
    let (mut world, journal) = (World::new(), Journal::default());
    world.subscribe(Handler::on::<A, Poison>(|world, entity, dose| {
        world.get_mut::<A>(entity).unwrap().0 += **dose;
        dose.mark_handled();
    }))?;
    let notes = journal.clone();
    world.subscribe(Handler::broadcast::<Poison>(move |world, entity, dose| {
        notes.note(dose.is_handled());
        match entity.filter(|_| !dose.is_handled()) {
            Some(entity) => world.insert(entity, A(**dose)),
            None => Ok(()),
        }
    }))?;
    let entity = world.spawn(());
    for dose in [3, 4] {
        world.raise(
            Audience::EntityThenBroadcast(entity),
            &mut Poison::new(dose),
        )?;
    }
    assert_eq!(world.get(entity), Some(&A(7)));
    assert_eq!(journal.take(), ["false", "true"]);
    Ok(())
}

#[test]
fn every_handler_runs_and_the_first_failure_is_returned_and_the_others_logged() -> TestResult {
    let (mut sim, journal) = journaled();
    let world = sim.world_mut();
    subscribe_all(
        world,
        [
            Handler::on::<A, Ping>(|_, _, _| Err("no luck")).owner("first"),
            Handler::on::<A, Ping>(|_, _, _| panic!("worse luck")).owner("second"),
            journal.on_ping::<A>("third"),
            Handler::broadcast::<Ping>(|_, _, _| Err("worst luck")),
        ],
    )?;
    let audience = Audience::EntityThenBroadcast(world.spawn(A(0)));
    for _ in 0..2 {
        assert_error(
            world.raise(audience, &mut Ping),
            &["first", "Ping", "no luck"],
        );
        assert_eq!(
            journal.take(),
            [
                "[error] the handler of `second` for `Ping` panicked: worse luck",
                "third",
                "[error] a handler for `Ping` failed: worst luck",
            ]
        );
    }
    Ok(())
}
