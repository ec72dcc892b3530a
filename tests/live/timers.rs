//! A system's named timers. Their catch-up rule is checked in `intervals`.

use crate::support::*;
use std::time::Duration;
use weft_ecs::prelude::*;

/// Notes each timer's name, and then calls `react` with it.
struct Owner {
    journal: Journal,
    react: fn(&str, &mut Timers) -> SystemResult,
}

impl System for Owner {
    type Params<'w> = Timers<'w>;

    fn update(&mut self, _: Timers<'_>) -> SystemResult {
        Ok(())
    }

    fn timer_fired(&mut self, name: &str, mut timers: Timers<'_>) -> SystemResult {
        self.journal.note(name);
        (self.react)(name, &mut timers)
    }
}

fn with_timers(
    timers: impl IntoIterator<Item = Timer>,
    react: fn(&str, &mut Timers) -> SystemResult,
) -> Clocked {
    let mut clocked = Clocked::new();
    let journal = clocked.journal.clone();
    let owner = Owner { journal, react }.into_config();
    let owner = timers.into_iter().fold(owner, IntoSystems::timer);
    clocked.sim.add_system(owner).unwrap();
    clocked
}

fn ignore(_: &str, _: &mut Timers) -> SystemResult {
    Ok(())
}

fn after_a_second<const N: usize>(names: [&str; N]) -> [Timer; N] {
    names.map(|name| Timer::once(name, SECOND))
}

#[test]
fn a_one_shot_timer_fires_once() {
    let mut clocked = with_timers([Timer::once("bell", SECOND * 2)], ignore);
    assert_eq!(clocked.active_among(0..=9), [2]);
}

#[test]
fn timers_fire_in_the_order_added_and_at_most_once_per_update() {
    let timers = [
        Timer::once("slow", SECOND * 3),
        Timer::repeating("fast", Duration::ZERO),
        Timer::repeating("middle", SECOND),
    ];
    let mut clocked = with_timers(timers, ignore);
    assert_eq!(clocked.pass_at(60), ["slow", "fast", "middle"]);
    assert_eq!(clocked.pass_at(60), ["fast"]);
}

#[test]
fn a_timer_fires_just_before_its_owners_update_and_waits_for_one() -> TestResult {
    let mut clocked = Clocked::new();
    let journal = &clocked.journal;
    let owner = (journal.noting("owner").interval(SECOND * 5))
        .timer(Timer::once("bell", SECOND))
        .on_timer("bell", journal.noting("bell"));
    clocked
        .sim
        .add_systems((journal.noting("earlier"), owner).chain())?;
    assert_eq!(clocked.pass_at(4), ["earlier"]);
    assert_eq!(clocked.pass_at(5), ["earlier", "bell", "owner"]);
    Ok(())
}

#[test]
fn a_callbacks_access_is_its_owners() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.world_mut().insert_resource(0_u32);
    let seen = journal.clone();
    let ring = |mut rings: ResMut<u32>, mut commands: Commands| {
        *rings += 1;
        commands.spawn(1_u8);
    };
    sim.add_system(
        idle.timer(Timer::once("bell", Duration::ZERO))
            .on_timer("bell", ring),
    )?;
    let listener = sim.add_system(move |rings: Res<u32>, spawned: Query<&u8>| {
        seen.note(format!("{} ring, {} spawned", *rings, spawned.len()));
    })?;
    assert_eq!(sim.plan()?.stage_of(&listener), Some(1));
    assert_eq!(journal.after_pass(&mut sim), ["1 ring, 1 spawned"]);
    Ok(())
}

#[test]
fn a_timer_added_by_an_update_or_from_outside_counts_from_then() -> TestResult {
    let mut clocked = Clocked::new();
    let arm = |time: Time, mut timers: Timers| match time.elapsed().as_secs() {
        2 => timers.add(Timer::once("bell", SECOND * 2)),
        _ => Ok(()),
    };
    let owner = clocked
        .sim
        .add_system(arm.on_timer("bell", clocked.journal.noting("bell")))?;
    assert_eq!(clocked.active_among(0..=5), [4]);
    clocked
        .sim
        .timers(&owner)?
        .add(Timer::once("bell", SECOND * 3))?;
    assert_eq!(clocked.active_among(6..=9), [8]);
    Ok(())
}

#[test]
fn cancelling_removes_every_timer_of_that_name() -> TestResult {
    let mut clocked = with_timers(after_a_second(["a", "b", "a"]), ignore);
    assert_eq!(clocked.sim.timers("Owner")?.cancel("a"), 2);
    assert_eq!(clocked.sim.timers("Owner")?.cancel("a"), 0);
    assert_eq!(clocked.pass_at(1), ["b"]);
    Ok(())
}

#[test]
fn cancelling_in_a_callback_removes_due_timers_not_yet_reached() {
    let timers = ["victim", "killer", "victim", "last"].map(|name| Timer::repeating(name, SECOND));
    let mut clocked = with_timers(timers, |name, timers| {
        if name == "killer" {
            assert_eq!((timers.cancel("victim"), timers.cancel("killer")), (2, 1));
        }
        Ok(())
    });
    assert_eq!(clocked.pass_at(1), ["victim", "killer", "last"]);
    assert_eq!(clocked.pass_at(2), ["last"]);
}

#[test]
fn a_timer_added_by_a_callback_waits_for_the_next_update() {
    let mut clocked = with_timers(after_a_second(["a", "b"]), |name, timers| {
        Ok(timers.add(Timer::once(format!("{name}+"), Duration::ZERO))?)
    });
    assert_eq!(clocked.pass_at(1), ["a", "b"]);
    assert_eq!(clocked.pass_at(1), ["a+", "b+"]);
}

#[test]
fn a_failing_callback_fails_the_pass_and_the_other_timers_still_fire() {
    let mut clocked = with_timers(after_a_second(["a", "b"]), |name, timers| match name {
        "a" => fail(timers),
        _ => Ok(()),
    });
    assert_error(clocked.sim.update_by(SECOND), &["`Owner`", "no luck"]);
    assert_eq!(
        clocked.journal.take(),
        ["a", "b", "[error] Owner: failed: no luck"]
    );
    assert_eq!(clocked.pass_at(5), NOTHING);
}

#[test]
fn a_timer_without_a_callback_is_an_error_that_says_how_to_add_one() -> TestResult {
    let (mut sim, _) = journaled();
    sim.add_system(idle.timer(Timer::once("bell", Duration::ZERO)))?;
    assert_error(sim.update(), &["`idle`", "timer `bell`", "on_timer"]);
    Ok(())
}

#[test]
fn a_replacement_does_not_inherit_timers() -> TestResult {
    let mut clocked = with_timers(after_a_second(["bell"]), ignore);
    clocked.pass_at(0);
    let new = idle
        .named("Owner")
        .on_timer("bell", clocked.journal.noting("bell"));
    clocked.sim.add_system(new)?;
    assert_eq!(clocked.pass_at(9), NOTHING);
    Ok(())
}
