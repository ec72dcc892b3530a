use crate::support::*;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use weft_ecs::prelude::*;
use weft_ecs::{Dispatch, SystemConfig};

fn assert_is_named(slow: fn() -> SystemConfig) {
    for way in WAYS_TO_RUN {
        let mut sim = profiled(way);
        sim.add_systems((
            each(|count: &mut u32| *count += 1).named("before"),
            slow().named("slow"),
            each(|_: &u32| {}).named("after"),
        ))
        .unwrap();
        let profile = after(&mut sim, 3);

        let slowest = profile
            .systems()
            .iter()
            .max_by_key(|system| system.time)
            .unwrap();
        assert_eq!(slowest.handle, "slow", "{way:?}\n{profile}");
        let stage = &profile.stages()[slowest.stage];
        assert_eq!(stage.bound_by.as_deref(), Some("slow"));
        assert!(
            profile
                .stages()
                .iter()
                .all(|other| other.time <= stage.time)
        );
        let text = profile.to_string();
        assert!(text.lines().nth(3).unwrap().starts_with("slow "), "{text}");
    }
}

#[test]
fn a_slow_system_is_named() {
    assert_is_named(|| (|| grind(HEAVY)).into_config());
}

#[test]
fn a_slow_system_is_named_among_those_it_is_tiled_with() {
    assert_is_named(|| each(|_: &u64| grind(HEAVY / ROWS)).into_config());
}

#[test]
fn a_slow_row_system_with_commands_is_named() {
    assert_is_named(|| each(|_: &u64, _: RowCommands| grind(HEAVY / ROWS)).into_config());
}

#[test]
fn a_system_with_a_slow_parallel_loop_is_named() {
    assert_is_named(|| {
        (|rows: Query<&u64>| rows.par().for_each(|_| grind(HEAVY / ROWS))).into_config()
    });
}

#[test]
fn slow_commands_are_counted_apart_from_their_system() {
    let mut sim = profiled((2, Dispatch::Auto));
    let record = |mut commands: Commands| commands.queue(|_: &mut World| grind(HEAVY));
    sim.add_systems((record.named("recorder"), || {})).unwrap();
    let profile = after(&mut sim, 3);
    let recorder = system(&profile, "recorder");
    assert!(recorder.command_time > recorder.time, "{profile}");
    assert_eq!(profile.stages()[0].command_time, recorder.command_time);
    assert!(profile.serial_fraction() > 0.5, "{profile}");
}

#[test]
fn runs_and_skipped_commands_are_counted() {
    let mut sim = profiled((1, Dispatch::Auto));
    let dead = sim.world_mut().spawn(());
    sim.world_mut().despawn(dead);
    let miss = move |mut commands: Commands| {
        commands.despawn(dead);
    };
    sim.add_systems((
        miss.named("miss")
            .run_if(|time: Time| time.pass().is_multiple_of(3)),
        (|_: &mut World| {}).named("never").run_if(|| false),
    ))
    .unwrap();
    let profile = after(&mut sim, 600);
    assert_eq!((profile.passes(), profile.timed_passes()), (600, 600));
    let miss = system(&profile, "miss");
    assert_eq!((miss.runs, miss.skipped_commands), (200, 200));
    let never = system(&profile, "never");
    assert_eq!((never.runs, never.time), (0, Duration::ZERO));
    assert_eq!(profile.stages()[never.stage].bound_by, None);
}

#[test]
fn a_worker_that_takes_a_blocked_workers_job_counts_a_steal() {
    let mut sim = profiled((2, Dispatch::Pooled));
    // Jobs are dealt in turn, so the first and the third are queued for one worker, and must overlap.
    let barrier = std::sync::Arc::new(std::sync::Barrier::new(2));
    let meet = move || {
        barrier.wait();
    };
    sim.add_systems((meet.clone(), || {}, meet)).unwrap();
    let profile = after(&mut sim, 1);
    let steals: u64 = profile.workers().iter().map(|worker| worker.steals).sum();
    assert!((1..=3).contains(&steals), "{profile}");
    for (index, worker) in profile.workers().iter().enumerate() {
        assert_eq!(worker.index, Some(index));
        assert!(!worker.busy.is_zero());
        assert_eq!(worker.busy + worker.idle, profile.time());
    }
}

#[test]
fn workers_are_idle_while_the_caller_does_everything() {
    let mut sim = profiled((2, Dispatch::Inline));
    sim.add_system(each(|count: &mut u32| *count += 1)).unwrap();
    let profile = after(&mut sim, 3);
    let [caller, pool @ ..] = profile.workers() else {
        panic!("no thread in {profile}");
    };
    assert_eq!((caller.index, caller.steals, pool.len()), (None, 0, 2));
    assert!(pool.iter().all(|worker| worker.idle == profile.time()));
}

#[test]
fn profiling_is_off_at_first_and_starts_afresh_after_being_off() {
    assert!(Container::builder().build().unwrap().profile().is_none());
    let mut sim = profiled((1, Dispatch::Auto));
    sim.run(2).unwrap();
    sim.set_profiling(true);
    assert_eq!(after(&mut sim, 1).passes(), 3);
    sim.set_profiling(false);
    sim.run(2).unwrap();
    assert!(sim.profile().is_none());
    sim.set_profiling(true);
    assert_eq!(after(&mut sim, 1).passes(), 1);
}

#[test]
fn profiling_can_be_restarted_during_a_pass() {
    let mut sim = profiled((2, Dispatch::Pooled));
    sim.add_system((|| {}).named("only")).unwrap();
    let restart = |sim: &mut Container| {
        [false, true]
            .into_iter()
            .for_each(|is_on| sim.set_profiling(is_on))
    };
    sim.defer(restart).unwrap();
    assert_eq!(system(&after(&mut sim, 3), "only").runs, 2);
}

#[test]
fn systems_keep_their_totals_when_the_plan_changes() {
    let mut sim = profiled((1, Dispatch::Auto));
    let exclusive = |name: &str| (|_: &mut World| {}).named(name);
    sim.add_systems((exclusive("gone"), exclusive("kept")))
        .unwrap();
    sim.run(2).unwrap();
    sim.remove_system("gone").unwrap();
    sim.add_system(exclusive("new")).unwrap();
    let profile = after(&mut sim, 3);
    let systems: Vec<_> = (profile.systems().iter())
        .map(|system| (&*system.handle, system.stage, system.runs))
        .collect();
    assert_eq!(systems, [("kept", 0, 5), ("new", 1, 3)]);
    assert!(profile.to_chrome_trace().contains("\"gone\""));
}

#[test]
fn a_pass_that_fails_is_profiled_as_far_as_it_got() {
    for way in WAYS_TO_RUN {
        let mut sim = profiled(way);
        let fail = |rows: Query<&u64>| rows.par().for_each(|&row| assert_ne!(row, 7));
        sim.add_systems((fail.named("fail"), (|_: &mut World| {}).named("later")))
            .unwrap();
        sim.update().unwrap_err();
        let profile = sim.profile().unwrap();
        assert_eq!(
            (
                system(&profile, "fail").runs,
                system(&profile, "later").runs
            ),
            (1, 0)
        );
    }
}

#[test]
fn passes_of_very_many_short_jobs_are_not_all_timed() {
    let mut sim = profiled((1, Dispatch::Auto));
    sim.add_systems(vec![|| {}; 1000]).unwrap();
    let profile = after(&mut sim, 50);
    assert_eq!(profile.passes(), 50);
    assert!((1..50).contains(&profile.timed_passes()), "{profile}");
    assert_eq!(profile.systems()[0].runs, profile.timed_passes());
}

#[derive(Component, Serialize, Deserialize)]
struct Mass(f64);

#[test]
fn profiling_changes_no_result() {
    let digest = |(threads, dispatch): (usize, Dispatch), is_profiled: bool| {
        let mut sim = Container::builder()
            .threads(threads)
            .dispatch(dispatch)
            .build()
            .unwrap();
        sim.set_profiling(is_profiled);
        sim.world_mut()
            .spawn_batch((0..300).map(|row| Mass(f64::from(row))));
        let split = |entity: Entity, mass: &Mass, mut commands: RowCommands| {
            if mass.0 > 250.0 {
                commands.despawn(entity);
                commands.spawn(Mass(mass.0 * 0.3));
                commands.spawn(Mass(mass.0 * 0.2));
            }
        };
        let share = |mut masses: Query<&mut Mass>| {
            let total = masses
                .par_mut()
                .reduce(|mass| mass.0, |a, b| a + b)
                .unwrap();
            masses.par_for_each(|mass| mass.0 += total * 1e-4);
        };
        let grow = each(|mass: &mut Mass| mass.0 *= 1.07);
        let age = each(|mass: &mut Mass| mass.0 -= 0.1);
        sim.add_systems((grow, age, each(split), share)).unwrap();
        sim.run(20).unwrap();
        sim.digest().unwrap()
    };
    let expected = digest(WAYS_TO_RUN[0], false);
    for way in WAYS_TO_RUN {
        assert_eq!(digest(way, true), expected, "{way:?}");
    }
}
