//! Clocks, and the time that systems see.

use crate::support::*;
use std::time::{Duration, Instant};
use weft_ecs::prelude::*;
use weft_ecs::{Clock, ManualClock, SystemConfig};

/// A system that notes its pass number, elapsed time and time since its last update.
fn timekeeper(journal: &Journal) -> SystemConfig {
    let journal = journal.clone();
    let note = move |time: Time| journal.note(describe(time));
    note.named("timekeeper")
}

fn describe(time: Time) -> String {
    format!(
        "#{} at {:?} after {:?}",
        time.pass(),
        time.elapsed(),
        time.delta()
    )
}

#[test]
fn by_hand_the_default_step_is_a_sixtieth_of_a_second() -> TestResult {
    let (mut sim, _) = journaled();
    sim.run(60)?;
    let time = sim.world().time();
    assert_eq!(time.delta(), Duration::from_secs_f64(1.0 / 60.0));
    assert_eq!(time.elapsed(), time.delta() * 60);
    assert!(time.elapsed() >= SECOND);
    Ok(())
}

#[test]
fn a_fixed_clock_gives_each_pass_its_step_and_passes_count_from_zero() -> TestResult {
    let (mut sim, journal) = journaled_with(Container::builder().clock(Clock::Fixed(SECOND * 2)));
    sim.add_system(timekeeper(&journal))?;
    sim.run(2)?;
    assert_eq!(journal.take(), ["#0 at 2s after 2s", "#1 at 4s after 2s"]);
    Ok(())
}

#[test]
fn the_real_clock_follows_the_machines() -> TestResult {
    let before_build = Instant::now();
    let (mut sim, _) = journaled_with(Container::builder().clock(Clock::Real));
    let after_build = Instant::now();
    sim.update()?;
    let at_least = after_build.elapsed();
    sim.update()?;
    assert!((at_least..=before_build.elapsed()).contains(&sim.world().time().elapsed()));
    Ok(())
}

#[test]
fn a_manual_clock_is_shared_by_containers_and_moved_from_any_thread() -> TestResult {
    let clock = ManualClock::new();
    let (mut early, _) = journaled_with(Container::builder().clock(clock.clone()));
    clock.advance(SECOND);
    let (mut late, _) = journaled_with(Container::builder().clock(clock.clone()));
    std::thread::scope(|scope| drop(scope.spawn(|| clock.advance(SECOND * 2))));
    early.run(2)?;
    late.update()?;
    assert_eq!(describe(early.world().time()), "#1 at 3s after 0ns");
    assert_eq!(describe(late.world().time()), "#0 at 2s after 2s");
    Ok(())
}

#[test]
fn a_manual_clock_never_wraps_round() {
    let clock = ManualClock::new();
    clock.advance(Duration::MAX);
    clock.advance(SECOND);
    assert_eq!(clock.now(), Duration::MAX);
}

#[test]
fn the_clock_is_read_once_per_pass() -> TestResult {
    let clock = ManualClock::new();
    let (mut sim, journal) = journaled_with(Container::builder().clock(clock.clone()));
    sim.add_systems((move || clock.advance(SECOND), timekeeper(&journal)).chain())?;
    sim.run(2)?;
    assert_eq!(journal.take(), ["#0 at 0ns after 0ns", "#1 at 1s after 1s"]);
    Ok(())
}

#[test]
fn a_pass_can_be_given_its_step() -> TestResult {
    let mut clocked = Clocked::new();
    clocked.sim.add_system(timekeeper(&clocked.journal))?;
    clocked.sim.update_by(SECOND * 7)?;
    assert_eq!(clocked.journal.take(), ["#0 at 7s after 7s"]);
    assert_eq!(clocked.pass_at(1), ["#1 at 8s after 1s"]);
    Ok(())
}

#[test]
fn every_kind_of_system_sees_the_time_since_its_own_last_update() -> TestResult {
    let mut clocked = Clocked::new();
    let (rows, exclusive) = (clocked.journal.clone(), clocked.journal.clone());
    clocked.sim.world_mut().spawn(0_u8);
    let systems = (
        timekeeper(&clocked.journal),
        each(move |_: &u8, time: Time| rows.note(describe(time))),
        move |world: &mut World| exclusive.note(describe(world.time())),
    );
    clocked
        .sim
        .add_systems(systems.run_if(|time: Time| time.pass() != 1))?;
    assert_eq!(clocked.pass_at(1), ["#0 at 1s after 1s"; 3]);
    assert_eq!(clocked.pass_at(2), NOTHING);
    assert_eq!(clocked.pass_at(5), ["#2 at 5s after 4s"; 3]);
    Ok(())
}

#[test]
fn a_system_added_later_counts_from_its_start() -> TestResult {
    let mut clocked = Clocked::new();
    clocked.pass_at(100);
    clocked.sim.add_system(timekeeper(&clocked.journal))?;
    assert_eq!(clocked.pass_at(101), ["#1 at 101s after 1s"]);
    Ok(())
}

#[test]
fn swapping_the_clock_restarts_intervals_timers_and_elapsed_time() -> TestResult {
    let Clocked {
        mut sim, journal, ..
    } = Clocked::new();
    let timed = idle
        .timer(Timer::once("bell", SECOND * 3))
        .on_timer("bell", journal.noting("bell"));
    sim.add_systems((timed, timekeeper(&journal).interval(SECOND * 3)).chain())?;
    sim.update_by(SECOND * 2)?;

    sim.set_clock(Clock::Fixed(SECOND));
    assert_eq!(sim.world().time().elapsed(), Duration::ZERO);
    sim.run(2)?;
    assert_eq!(journal.take(), NOTHING);
    assert_eq!(journal.after_pass(&mut sim), ["bell", "#3 at 3s after 3s"]);
    Ok(())
}
