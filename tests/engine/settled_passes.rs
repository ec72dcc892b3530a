//! After passes in which every system ran, a change to when one is due still takes effect at once.

use crate::support::*;
use std::time::Duration;
use weft_ecs::prelude::*;
use weft_ecs::{Clock, Error, SystemConfig};

const SECOND: Duration = Duration::from_secs(1);

#[derive(Component)]
struct Runs(u32);
struct Step(u32);

/// Checks an ordinary system and a row system, each after three passes of a second.
fn check_each_form(check: fn(&mut Container, fn(&Container) -> u32) -> TestResult) -> TestResult {
    let whole = |mut runs: Query<&mut Runs>, step: Res<Step>| {
        runs.iter_mut().for_each(|runs| runs.0 += step.0);
    };
    let rows = each(|runs: &mut Runs, step: Res<Step>| runs.0 += step.0);
    let forms: [SystemConfig; 2] = [whole.named("count"), rows.named("count")];
    for system in forms {
        let mut sim = serial();
        sim.set_clock(Clock::Fixed(SECOND));
        sim.world_mut().spawn(Runs(0));
        sim.world_mut().insert_resource(Step(1));
        let tick = |mut runs: Query<&mut Runs>| runs.iter_mut().for_each(|runs| runs.0 += 100);
        sim.add_system(system.on_timer("tick", tick))?;
        sim.run(3)?;
        check(&mut sim, |sim| {
            sim.world().query::<&Runs>().iter().map(|runs| runs.0).sum()
        })?;
    }
    Ok(())
}

#[test]
fn a_new_interval_is_kept() -> TestResult {
    check_each_form(|sim, runs| {
        sim.set_interval("count", 5 * SECOND)?;
        sim.run(10)?;
        assert_eq!(runs(sim), 3 + 2);
        Ok(())
    })
}

#[test]
fn a_timer_added_from_outside_fires() -> TestResult {
    check_each_form(|sim, runs| {
        sim.timers("count")?.add(Timer::once("tick", SECOND))?;
        sim.run(2)?;
        assert_eq!(runs(sim), 3 + 2 + 100);
        Ok(())
    })
}

#[test]
fn a_removed_resource_is_reported() -> TestResult {
    check_each_form(|sim, runs| {
        sim.world_mut().remove_resource::<Step>();
        assert!(matches!(sim.update(), Err(Error::MissingResource { .. })));
        assert_eq!(runs(sim), 3);
        Ok(())
    })
}

#[test]
fn a_timer_that_the_system_adds_itself_fires() -> TestResult {
    let arm = |mut timers: Timers, mut passes: Local<u32>| {
        *passes += 1;
        match *passes {
            4 => timers.add(Timer::once("tick", Duration::ZERO)),
            _ => Ok(()),
        }
    };
    let mut sim = serial();
    sim.world_mut().insert_resource(Step(0));
    sim.add_system(arm.on_timer("tick", |mut step: ResMut<Step>| step.0 += 1))?;
    sim.run(5)?;
    assert_eq!(sim.world().resource::<Step>()?.0, 1);
    Ok(())
}
