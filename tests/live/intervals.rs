//! Systems that run less often than every pass, and the catch-up rule that timers share.

use crate::support::*;
use std::time::Duration;
use weft_ecs::prelude::*;

/// Checks a system with a 10 s interval, and a timer that repeats as often.
#[track_caller]
fn assert_rhythm(passes: &[u32], expected: &[u32]) {
    let mut system = Clocked::new();
    let run = system.journal.noting("run").interval(SECOND * 10);
    system.sim.add_system(run).unwrap();
    assert_eq!(system.active_among(passes.to_vec()), expected, "the system");

    let mut timer = Clocked::new();
    let owner = idle
        .timer(Timer::repeating("tick", SECOND * 10))
        .on_timer("tick", timer.journal.noting("tick"));
    timer.sim.add_system(owner).unwrap();
    assert_eq!(timer.active_among(passes.to_vec()), expected, "the timer");
}

#[test]
fn a_system_without_an_interval_runs_every_pass_even_if_no_time_passes() -> TestResult {
    let mut clocked = Clocked::new();
    clocked.sim.add_system(clocked.journal.noting("run"))?;
    assert_eq!(clocked.active_among([0, 0, 1]), [0, 0, 1]);
    Ok(())
}

#[test]
fn what_has_an_interval_runs_once_per_interval_without_drifting() {
    assert_rhythm(&[0, 9, 10, 10, 19, 23, 29, 30], &[10, 23, 30]);
}

#[test]
fn one_interval_late_it_runs_once_and_keeps_its_rhythm() {
    assert_rhythm(&[23, 24, 29, 30], &[23, 30]);
}

#[test]
fn exactly_two_intervals_late_it_runs_once_and_keeps_its_rhythm() {
    assert_rhythm(&[29, 29, 30], &[29, 30]);
    assert_rhythm(&[30, 30, 39, 40], &[30, 40]);
}

#[test]
fn more_than_two_intervals_late_it_runs_once_and_counts_from_then() {
    assert_rhythm(&[31, 32, 40, 41, 50, 51], &[31, 41, 51]);
}

#[test]
fn elapsed_time_is_not_clamped() -> TestResult {
    let (mut sim, journal) = journaled();
    let seen = journal.clone();
    sim.add_system((move |time: Time| seen.note(time.delta().as_secs())).interval(SECOND))?;
    sim.update_by(HOUR * 1_000)?;
    assert_eq!(journal.take(), ["3600000"]);
    Ok(())
}

#[test]
fn a_changed_interval_counts_from_the_change_and_zero_means_every_pass() -> TestResult {
    let mut clocked = Clocked::new();
    let run = clocked.sim.add_system(clocked.journal.noting("run"))?;
    clocked.pass_at(3);
    clocked.sim.set_interval(&run, SECOND * 5)?;
    assert_eq!(clocked.active_among(4..=13), [8, 13]);
    clocked.sim.set_interval(&run, Duration::ZERO)?;
    assert_eq!(clocked.active_among([13, 14]), [13, 14]);
    assert_error(clocked.sim.set_interval("nobody", SECOND), &["`nobody`"]);
    Ok(())
}

#[test]
fn the_longest_interval_is_36525_days() -> TestResult {
    let mut clocked = Clocked::new();
    clocked
        .sim
        .add_system(clocked.journal.noting("run").interval(LONGEST_INTERVAL))?;
    let century = u32::try_from(LONGEST_INTERVAL.as_secs())?;
    assert_eq!(clocked.active_among([century - 1, century]), [century]);
    Ok(())
}

#[test]
fn a_longer_interval_is_an_error_that_changes_nothing() -> TestResult {
    let too_long = LONGEST_INTERVAL + Duration::from_nanos(1);
    let mut clocked = Clocked::new();
    let sim = &mut clocked.sim;
    sim.add_system(
        clocked
            .journal
            .noting("run")
            .named("a")
            .interval(SECOND * 2),
    )?;
    let limit = ["36525 days"];
    assert_error(sim.set_interval("a", too_long), &limit);
    assert_error(sim.add_system(idle.named("a").interval(too_long)), &limit);
    assert_error(
        sim.add_system(idle.timer(Timer::once("t", too_long))),
        &limit,
    );
    assert_error(
        sim.timers("a")?.add(Timer::repeating("t", Duration::MAX)),
        &limit,
    );
    assert_error(Container::builder().pass_interval(too_long).build(), &limit);

    assert_eq!(sim.timers("a")?.cancel("t"), 0);
    assert_eq!(sim.status().systems, ["a"]);
    assert_eq!(clocked.active_among(0..=4), [2, 4]);
    Ok(())
}
