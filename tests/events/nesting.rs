//! Events raised by handlers.

use crate::support::*;
use weft_ecs::Error;
use weft_ecs::prelude::*;

/// Its handler raises it again, with one less, until it is zero.
struct Countdown(u32);

fn counting_down(journal: &Journal) -> Handler {
    let journal = journal.clone();
    Handler::broadcast::<Countdown>(move |world, _, &mut Countdown(left)| {
        journal.note(format!("enter {left}"));
        if left > 0 {
            world.raise(Audience::Broadcast, &mut Countdown(left - 1))?;
        }
        journal.note(format!("leave {left}"));
        Ok::<(), Error>(())
    })
}

#[test]
fn nested_events_run_depth_first() -> TestResult {
    let (mut world, journal) = (World::new(), Journal::default());
    let notes = journal.clone();
    let second =
        Handler::broadcast::<Countdown>(move |_, _, left| notes.note(format!("second {}", left.0)));
    subscribe_all(&mut world, [counting_down(&journal), second])?;
    world.raise(Audience::Broadcast, &mut Countdown(1))?;
    assert_eq!(
        journal.take(),
        [
            "enter 1", "enter 0", "leave 0", "second 0", "leave 1", "second 1"
        ]
    );
    Ok(())
}

#[test]
fn handlers_nest_sixty_four_deep_and_one_more_is_an_error_that_names_the_event() -> TestResult {
    let (mut sim, journal) = journaled();
    let world = sim.world_mut();
    world.subscribe(counting_down(&journal))?;
    let result = world.raise(Audience::Broadcast, &mut Countdown(64));
    assert!(matches!(result, Err(Error::RunawayEvent { limit: 64, .. })));
    assert_error(result, &["`Countdown`", "64"]);
    assert_eq!(
        journal.take().len(),
        64,
        "each level is entered, and none logs"
    );

    world.raise(Audience::Broadcast, &mut Countdown(63))?;
    assert_eq!(journal.take().len(), 2 * 64);
    Ok(())
}

#[test]
fn a_runaway_ends_even_if_its_handlers_branch_and_ignore_errors() -> TestResult {
    let mut world = World::new();
    world.subscribe(Handler::on::<A, Ping>(|world, entity, _| {
        world.get_mut::<A>(entity).unwrap().0 += 1;
        (0..2).for_each(|_| _ = world.raise(entity, &mut Ping));
    }))?;
    let entity = world.spawn(A(0));
    assert_error(world.raise(entity, &mut Ping), &["`Ping`"]);
    assert_eq!(world.get(entity), Some(&A(64)));
    Ok(())
}

#[test]
fn runaway_spawning_fails_the_pass_on_any_thread_and_the_next_pass_is_normal() -> TestResult {
    for mut sim in containers() {
        let breed = Handler::added::<A>(|world, _| _ = world.spawn(A(0)));
        sim.world_mut().subscribe(breed)?;
        let result = apply(&mut sim, |commands| {
            commands.spawn(A(0));
            commands.spawn(B(0));
        });
        assert_error(result, &["recorder", "`added A`"]);
        sim.update()?;
        assert_eq!(
            (count::<&A>(sim.world()), count::<&B>(sim.world())),
            (65, 1)
        );
    }
    Ok(())
}

#[test]
fn a_runaway_topic_is_logged_once_by_name() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.update()?;
    let echo = Handler::topic("echo/*", |world, topic| world.publish(topic.name(), ()));
    sim.world_mut().subscribe(echo)?;
    sim.world_mut().publish("echo/forever", ());
    let [line] = &journal.take()[..] else {
        panic!("expected one line");
    };
    assert_mentions(line, &["[error]", "`echo/forever`"]);
    Ok(())
}

/// What follows a handler that does `act` to a pinged entity that has an `A` and a `B`.
fn after_handler_that(act: fn(&mut World, Entity)) -> Vec<String> {
    let (mut world, journal) = (World::new(), Journal::default());
    let handlers = [
        Handler::on::<A, Ping>(move |world, entity, _| act(world, entity)),
        journal.on_ping::<A>("a"),
        journal.on_ping::<B>("b"),
        journal.on_ping::<C>("c"),
        journal.on_broadcast("broadcast"),
    ];
    subscribe_all(&mut world, handlers).unwrap();
    let audience = Audience::EntityThenBroadcast(world.spawn((A(0), B(0))));
    world.raise(audience, &mut Ping).unwrap();
    journal.take()
}

#[test]
fn a_handler_whose_component_has_gone_meanwhile_is_skipped() {
    let noted = after_handler_that(|world, entity| _ = world.remove::<A>(entity));
    assert_eq!(noted, ["b", "broadcast"]);
}

#[test]
fn a_handler_whose_component_has_come_meanwhile_runs() {
    let noted = after_handler_that(|world, entity| world.insert(entity, C(0)).unwrap());
    assert_eq!(noted, ["a", "b", "c", "broadcast"]);
}

#[test]
fn handlers_whose_entity_has_gone_meanwhile_are_skipped_even_if_its_index_is_in_use_again() {
    let noted = after_handler_that(|world, entity| {
        world.despawn(entity);
        assert_eq!(world.spawn((A(1), B(1))).index(), entity.index());
    });
    assert_eq!(noted, ["broadcast"]);
}
