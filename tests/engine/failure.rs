//! Systems that return an error or panic.

use crate::support::*;
use std::error::Error as _;
use std::fmt;
use weft_ecs::prelude::*;
use weft_ecs::{Error, Level, LogSink, SystemConfig};

#[derive(Clone, Copy)]
enum Ending {
    Succeeds,
    Fails,
    Panics,
}

/// Spawns its handle as a component. Only its first run ends as given.
fn system(handle: &'static str, mut ending: Ending) -> SystemConfig {
    let run = move |mut commands: Commands| -> SystemResult {
        commands.spawn(handle);
        match std::mem::replace(&mut ending, Ending::Succeeds) {
            Ending::Succeeds => Ok(()),
            Ending::Fails => Err(format!("error of {handle}").into()),
            Ending::Panics => panic!("panic of {handle}"),
        }
    };
    run.named(handle)
}

/// Collects the system and the message of each error that `sim` logs.
fn logged_errors(sim: &Container) -> Notes<(String, String)> {
    let lines = Notes::new();
    let notes = lines.clone();
    sim.set_log_sink(LogSink::new(move |line| {
        if line.level == Level::Error {
            notes.push((line.system.unwrap_or("").into(), line.message.into()));
        }
    }));
    lines
}

#[test]
fn the_stage_finishes_its_commands_apply_and_later_stages_wait_for_the_next_pass() -> TestResult {
    for ending in [Ending::Fails, Ending::Panics] {
        for mut sim in containers() {
            let fine = |handle: &'static str| system(handle, Ending::Succeeds);
            let stage = (fine("b"), system("c", ending), fine("d"));
            sim.add_systems((fine("a"), stage, fine("e")).chain())?;
            let log = logged_errors(&sim);
            assert_mentions(sim.update().unwrap_err(), &["system `c`", " of c"]);
            assert_eq!(values::<&str>(sim.world()).concat(), "abcd");
            assert_eq!(log.take().len(), 1);

            sim.update()?;
            assert_eq!(values::<&str>(sim.world()).concat(), "abcdabcde");
            assert_eq!(log.take(), []);
        }
    }
    Ok(())
}

#[test]
fn every_failure_is_logged_and_the_first_in_system_order_is_returned() -> TestResult {
    for mut sim in containers() {
        sim.add_systems((
            system("second", Ending::Panics),
            system("fine", Ending::Succeeds),
            system("third", Ending::Fails),
            system("first", Ending::Fails).priority(1),
        ))?;
        let log = logged_errors(&sim);
        let error = sim.update().unwrap_err();
        assert!(matches!(error, Error::SystemFailed { system, .. } if system == "first"));
        let (handles, messages): (Vec<String>, Vec<String>) = log.take_sorted().into_iter().unzip();
        assert_eq!(handles, ["first", "second", "third"]);
        assert_mentions(&messages[1], &["panic of second"]);
        assert_mentions(&messages[2], &["error of third"]);
    }
    Ok(())
}

#[test]
fn a_failed_command_ranks_with_the_system_that_recorded_it() -> TestResult {
    for mut sim in containers() {
        let recorder = |mut commands: Commands| commands.queue(|_: &mut World| Err("refused"));
        sim.add_systems((recorder.named("first"), system("second", Ending::Panics)))?;
        assert_mentions(sim.update().unwrap_err(), &["`first`", "refused"]);
    }
    Ok(())
}

#[test]
fn a_systems_own_error_is_the_source() -> TestResult {
    let mut sim = serial();
    sim.add_system(|| "x".parse::<u8>().map(drop))?;
    let error = sim.update().unwrap_err();
    assert!(error.source().unwrap().is::<std::num::ParseIntError>());
    // It crosses threads, so it fits in a system's own result.
    let boxed: Box<dyn std::error::Error + Send + Sync> = error.into();
    assert_mentions(boxed, &["invalid digit"]);
    Ok(())
}

#[test]
fn run_stops_at_the_first_failed_pass() -> TestResult {
    for mut sim in containers() {
        sim.world_mut().insert_resource(Count(0));
        sim.add_system(|mut count: ResMut<Count>| {
            count.0 += 1;
            assert_ne!(count.0, 3);
        })?;
        assert!(sim.run(10).is_err());
        assert_eq!(sim.passes(), 3);
        sim.run(10)?;
        assert_eq!(sim.world().resource::<Count>()?, &Count(13));
    }
    Ok(())
}

#[test]
fn an_exclusive_system_that_panics_keeps_what_it_did() -> TestResult {
    for mut sim in containers() {
        sim.add_system(|world: &mut World| {
            world.spawn(());
            assert!(world.len() > 1, "too few");
        })?;
        assert_mentions(sim.update().unwrap_err(), &["too few"]);
        sim.update()?;
        assert_eq!(sim.world().len(), 2);
    }
    Ok(())
}

#[test]
fn a_panic_whose_payload_is_not_text_and_panics_when_dropped_is_reported() -> TestResult {
    for mut sim in containers() {
        let drops = Notes::new();
        let notes = drops.clone();
        let odd = move || std::panic::panic_any(Token::panicking(0, &notes));
        sim.add_systems((odd.named("odd"), idle("mate")))?;
        let error = sim.update().unwrap_err();
        assert!(matches!(error, Error::SystemPanicked { system, .. } if system == "odd"));
        assert_eq!(drops.take(), [0]);
    }
    Ok(())
}

#[test]
fn a_log_sink_that_panics_does_not_hide_the_failure() -> TestResult {
    let mut sim = serial();
    sim.set_log_sink(LogSink::new(|_| panic!("broken sink")));
    sim.add_system(system("a", Ending::Fails))?;
    assert_mentions(sim.update().unwrap_err(), &["error of a"]);
    sim.update()
}

#[test]
fn an_error_that_panics_when_printed_leaves_nothing_for_the_next_pass() -> TestResult {
    #[derive(Debug)]
    struct Unprintable;
    impl std::error::Error for Unprintable {}
    impl fmt::Display for Unprintable {
        fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
            panic!("unprintable")
        }
    }
    let mut sim = serial();
    let mut error = Some(Unprintable);
    sim.add_system(move || error.take().map_or(Ok(()), Err))?;
    sim.add_system(system("mate", Ending::Fails))?;
    let first = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| sim.update()));
    sim.update()?;
    assert!(matches!(first, Ok(Err(_))));
    Ok(())
}
