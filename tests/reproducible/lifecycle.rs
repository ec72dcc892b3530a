//! Saving and loading around `init`, deferred functions, a container's own thread and a stop.

use crate::common::{Notes, assert_mentions, idle, quiet, values};
use crate::support::*;
use std::sync::mpsc::channel;
use std::time::Duration;
use weft_ecs::prelude::*;
use weft_ecs::{Clock, Dispatch, Error, SystemConfig};

fn grow(age: &mut Age) {
    age.0 += 1;
}

fn founder() -> SystemConfig {
    each(grow).on_init(|world| _ = world.spawn(Age(100)))
}

#[test]
fn what_init_did_is_there_once_whenever_the_checkpoint_was_saved() {
    for passes in [0, 3] {
        let ages = resumed(
            |sim| Ok(sim.add_system(founder()).map(drop)?),
            |sim| Ok(sim.run(passes)?),
            |sim| sim.run(2).map(|()| values::<Age>(sim.world())).unwrap(),
        );
        assert_eq!(ages, [Age(102 + passes as u32)]);
    }
}

#[test]
fn a_handler_that_init_subscribes_works_after_a_load() {
    let set_up = |sim: &mut Container| {
        let note = |world: &mut World, entity: Entity| {
            world.resource_mut::<Seen>().map(|seen| seen.note(entity))
        };
        let spawn = |mut commands: Commands| _ = commands.spawn(Age(0));
        sim.add_system(
            spawn.on_init(move |world| world.subscribe(Handler::added::<Age>(note)).map(drop)),
        )?;
        Ok(())
    };
    assert_eq!(
        resumed(set_up, |sim| Ok(sim.run(2)?), |sim| seen_in(sim, 1)),
        ["2v1"]
    );
}

#[test]
fn a_refused_load_runs_no_init() -> SystemResult {
    let mut bytes = checkpoint(&mut built(|sim| Ok(sim.add_system(founder()).map(drop)?)));
    bytes.pop();
    let mut sim = built(nothing);
    sim.add_system(founder())?;
    assert!(sim.load_from(&*bytes).is_err());
    assert!(sim.world().is_empty() && !sim.status().is_started);
    Ok(())
}

#[test]
fn a_system_that_init_adds_needs_init_before_the_load() -> SystemResult {
    let set_up = |sim: &mut Container| {
        let add = |world: &mut World| {
            world
                .control()
                .map(|mut control| control.add_system(founder()))
        };
        Ok(sim.add_system(idle("parent").on_init(add)).map(drop)?)
    };
    let bytes = checkpoint(&mut built(set_up));
    let mut sim = built(set_up);
    assert_mentions(
        sim.load_from(&*bytes).unwrap_err(),
        &["`grow`", "call `init`"],
    );
    sim.init()?;
    sim.load_from(&*bytes)?;
    sim.update()?;
    assert_eq!(values::<Age>(sim.world()), [Age(101)]);
    Ok(())
}

#[test]
fn an_init_that_swaps_a_system_for_another_kind_stops_the_load() -> SystemResult {
    let reader = || (|_: EventReader<u8>| {}).named("reader");
    let mut original = built(|sim| Ok(sim.add_systems((idle("parent"), reader())).map(drop)?));
    original.world_mut().send_event(1_u8);

    let other = (|_: EventReader<u16>| {}).named("reader");
    let swap = |world: &mut World| world.control().map(|mut control| control.add_system(other));
    let mut sim = built(nothing);
    sim.add_systems((idle("parent").on_init(swap), reader()))?;
    let error = sim.load_from(&*checkpoint(&mut original)).unwrap_err();
    assert_mentions(error, &["`reader`", "other parameters"]);
    Ok(sim.update()?)
}

#[test]
fn a_failed_init_is_the_error_and_the_next_load_works() -> SystemResult {
    let mut original = built(nothing);
    original.add_system(idle("sensor"))?;
    original.run(5)?;
    let bytes = checkpoint(&mut original);

    let mut sim = built(nothing);
    sim.add_system(idle("sensor").on_init(|_| Err("unplugged")))?;
    assert_mentions(
        sim.load_from(&*bytes).unwrap_err(),
        &["sensor", "unplugged"],
    );
    assert_eq!(sim.passes(), 0);
    sim.load_from(&*bytes)?;
    assert_eq!(sim.passes(), 5);
    Ok(())
}

#[test]
fn a_container_on_its_own_thread_saves_and_loads_in_deferred_functions() -> SystemResult {
    let builder = quiet()
        .threads(2)
        .dispatch(Dispatch::Pooled)
        .clock(Clock::Fixed(SECOND));
    let mut sim = builder.pass_interval(Duration::ZERO).build()?;
    prepare(&mut sim)?;
    sim.add_system(founder())?;
    sim.update()?;
    let handle = sim.start()?;

    let (sender, saved) = channel();
    handle.defer(move |sim| sender.send((sim.passes() as u32, checkpoint(sim))))?;
    let (passes, bytes) = saved.recv_timeout(PATIENCE)?;
    let mut by_hand = built(|sim| Ok(sim.add_system(founder()).map(drop)?));
    by_hand.load_from(&*bytes)?;
    by_hand.update()?;
    assert_eq!(values::<Age>(by_hand.world()), [Age(101 + passes)]);

    let (sender, one_pass_later) = channel();
    handle.defer(move |sim| {
        sim.load_from(&*bytes)?;
        sim.defer(move |sim| sender.send(sim.digest().unwrap()))
    })?;
    assert_eq!(one_pass_later.recv_timeout(PATIENCE)?, by_hand.digest()?);
    Ok(())
}

#[test]
fn a_system_saves_by_deferring() -> SystemResult {
    let saved = Notes::new();
    let set_up = |sim: &mut Container| {
        let saved = saved.clone();
        let autosave = move |time: Time, mut control: Control| {
            let saved = saved.clone();
            if time.pass() == 2 {
                control.defer(move |sim| saved.push(checkpoint(sim)));
            }
        };
        Ok(sim.add_systems((founder(), autosave)).map(drop)?)
    };
    let (mut original, mut fresh) = (built(set_up), built(set_up));
    original.run(10)?;
    fresh.load_from(&*saved.take()[0])?;
    fresh.run(7)?;
    assert_eq!(fresh.digest()?, original.digest()?);
    Ok(())
}

#[test]
fn a_function_that_a_system_deferred_blocks_saving_and_goes_with_a_rollback() -> SystemResult {
    let ran = Notes::new();
    let mut sim = built(nothing);
    let from_system = ran.clone();
    sim.add_system(move |time: Time, mut control: Control| {
        let ran = from_system.clone();
        control.defer(move |_| ran.push(time.pass()));
    })?;
    let bytes = checkpoint(&mut sim);
    sim.update()?;
    assert_mentions(
        sim.save_to(Vec::new()).unwrap_err(),
        &["cannot save", "deferred"],
    );

    let from_outside = ran.clone();
    sim.defer(move |_| from_outside.push(77))?;
    sim.load_from(&*bytes)?;
    assert_eq!(checkpoint(&mut sim), bytes);
    sim.run(2)?;
    assert_eq!(ran.take(), [77, 0]);
    Ok(())
}

#[test]
fn a_stopped_container_can_be_saved_but_not_loaded() -> SystemResult {
    let set_up = |sim: &mut Container| Ok(sim.add_system(founder()).map(drop)?);
    let mut sim = built(set_up);
    sim.update()?;
    sim.stop()?;
    let bytes = checkpoint(&mut sim);
    assert!(matches!(sim.load_from(&*bytes), Err(Error::Stopped { .. })));

    let mut fresh = built(set_up);
    fresh.load_from(&*bytes)?;
    fresh.update()?;
    assert_eq!(values::<Age>(fresh.world()), [Age(102)]);
    Ok(())
}

#[test]
fn a_container_whose_world_was_swapped_neither_saves_nor_loads() {
    let mut sim = built(nothing);
    let bytes = checkpoint(&mut sim);
    *sim.world_mut() = World::new();
    assert!(matches!(
        sim.save_to(Vec::new()),
        Err(Error::WrongWorld { .. })
    ));
    assert!(matches!(
        sim.load_from(&*bytes),
        Err(Error::WrongWorld { .. })
    ));
}
