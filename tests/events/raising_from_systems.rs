//! Events raised through commands.

use crate::support::*;
use weft_ecs::prelude::*;

#[test]
fn an_exclusive_system_raises_at_once_and_a_parallel_one_when_its_stage_ends() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.world_mut().subscribe(journal.on_broadcast("handler"))?;
    let (note_exclusive, note_parallel) = (journal.noting("exclusive"), journal.noting("parallel"));
    let exclusive = move |world: &mut World| {
        (world.raise(Audience::Broadcast, &mut Ping)).map(|()| note_exclusive())
    };
    let parallel = move |mut commands: Commands| {
        commands.raise(Audience::Broadcast, Ping);
        note_parallel();
    };
    sim.add_systems((exclusive, parallel, journal.noting("next stage")).chain())?;
    assert_eq!(
        journal.after_pass(&mut sim),
        ["handler", "exclusive", "parallel", "handler", "next stage"]
    );
    Ok(())
}

#[test]
fn a_raised_event_keeps_its_place_among_the_commands() -> TestResult {
    let (mut sim, journal) = journaled();
    subscribe_all(
        sim.world_mut(),
        [journal.on_ping::<A>("a"), journal.on_ping::<B>("b")],
    )?;
    apply(&mut sim, |commands| {
        let entity = commands.spawn(A(0));
        commands.raise(entity, Ping);
        commands.insert(entity, B(0));
        commands.raise(entity, Ping);
        commands.remove::<A>(entity);
        commands.raise(entity, Ping);
    })?;
    assert_eq!(journal.take(), ["a", "a", "b", "b"]);
    Ok(())
}

#[test]
fn follow_ups_see_the_finished_event_in_row_order_at_any_thread_count() -> TestResult {
    type Attempt = Cancellable<u32>;
    fn attempt(entity: Entity, a: &A, mut commands: RowCommands) {
        commands.raise_then(entity, Attempt::new(a.0), |world, attempt| {
            if !attempt.is_cancelled() {
                world.spawn(C(*attempt));
            }
        });
    }
    fn attempt_in_a_loop(rows: Query<(Entity, &A)>, mut commands: Commands) {
        (rows.par()).for_each_with(&mut commands, |(entity, a), commands| {
            attempt(entity, a, commands)
        });
    }
    let allowed = || (0..500).filter(|n| n % 3 > 0).map(|n| C(2 * n));
    for mut sim in containers() {
        let world = sim.world_mut();
        world.subscribe(Handler::on::<A, Attempt>(|_, _, attempt| **attempt *= 2))?;
        world.subscribe(Handler::on::<Flag, Attempt>(|_, _, attempt| {
            attempt.cancel()
        }))?;
        for entity in world
            .spawn_batch((0..500).map(A))
            .to_vec()
            .into_iter()
            .step_by(3)
        {
            world.insert(entity, Flag(0))?;
        }
        sim.add_systems((each(attempt), attempt_in_a_loop))?;
        sim.update()?;
        assert_eq!(
            values::<C>(sim.world()),
            Vec::from_iter(allowed().chain(allowed()))
        );
    }
    Ok(())
}

#[test]
fn an_event_for_a_dead_entity_is_skipped_counted_and_dropped_once() -> TestResult {
    let (mut sim, drops) = (serial(), Notes::new());
    (sim.world_mut()).subscribe(Handler::broadcast::<Token>(|_, _, _| panic!("delivered")))?;
    let (entity, token) = (sim.world_mut().spawn(A(0)), Token::new(1, &drops));
    apply(&mut sim, move |commands| {
        commands.despawn(entity);
        let audience = Audience::EntityThenBroadcast(entity);
        commands.raise_then(audience, token, |_, _| panic!("followed up"));
    })?;
    assert_eq!(sim.skipped_commands("recorder"), Some(1));
    assert_eq!(drops.take(), [1]);
    Ok(())
}

#[test]
fn a_handlers_panic_fails_the_pass_and_skips_the_follow_up_but_no_other_command() -> TestResult {
    let (mut sim, drops) = (serial(), Notes::new());
    let picky = Handler::broadcast::<Token>(|_, _, token| assert!(token.id() != 1, "not that one"));
    sim.world_mut().subscribe(picky)?;
    let tokens = [0, 1, 2].map(|id| Token::new(id, &drops));
    let result = apply(&mut sim, move |commands| {
        for token in tokens {
            commands.raise_then(Audience::Broadcast, token, |world, token| {
                _ = world.spawn(A(token.id()))
            });
        }
    });
    assert_error(result, &["recorder", "Token", "not that one"]);
    assert_eq!(values::<A>(sim.world()), [A(0), A(2)]);
    sim.update()?;
    assert_eq!(drops.take(), [0, 1, 2]);
    Ok(())
}

#[test]
fn a_follow_ups_error_fails_the_pass() {
    let result = apply(&mut serial(), |commands| {
        commands.raise_then(Audience::Broadcast, Ping, |_, _| Err("no luck"));
    });
    assert_error(result, &["recorder", "no luck"]);
}
