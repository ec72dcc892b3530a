//! What a pass consists of, and what it costs.

use crate::support::*;
use std::sync::Arc;
use weft_ecs::prelude::*;
use weft_ecs::{Dispatch, ManualClock};

#[test]
fn a_pass_is_deferred_functions_then_init_then_the_stages() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_system(journal.system("a"))?;
    sim.defer(journal.deferred("f"))?;
    assert_eq!(
        journal.after_pass(&mut sim),
        ["ran f", "dropped f", "init a", "a"]
    );
    Ok(())
}

struct Ticks(u32);

impl Service for Ticks {}

#[test]
fn a_pass_that_adds_and_removes_nothing_allocates_nothing() -> TestResult {
    // Allocations are counted per thread, so the test runs on the pool's only one.
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(1).build()?);
    for dispatch in [Dispatch::Auto, Dispatch::Pooled, Dispatch::Inline] {
        let clock = ManualClock::new();
        let builder = Container::builder().pool(pool.clone()).dispatch(dispatch);
        let (mut sim, _) = journaled_with(builder.clock(clock.clone()));
        sim.world_mut().spawn_batch(0..100_u64);
        sim.add_service(Ticks(0))?;
        sim.add_systems((
            move || clock.advance(SECOND),
            each(|value: &mut u64, time: Time| *value += time.pass()),
            (|_: Inbox, _: Control, _: Commands, _: Log, _: Timers, _: Names| {}).named("unread"),
            (|_: &mut World| {}).interval(SECOND * 3),
            idle.timer(Timer::repeating("tick", SECOND))
                .on_timer("tick", |mut ticks: ServiceMut<Ticks>| ticks.0 += 1),
        ))?;
        sim.send(letter("unread", 1))?;

        let allocations = pool.install(|| {
            sim.run(10).unwrap();
            allocation_counter::measure(|| sim.run(100).unwrap()).count_total
        });
        assert_eq!(allocations, 0, "{dispatch:?}");
        assert_eq!(sim.world().service::<Ticks>().unwrap().0, 109);
    }
    Ok(())
}
