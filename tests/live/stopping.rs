//! Asking for a stop, waiting for the end, and what happens during shutdown.

use crate::support::*;
use std::sync::Barrier;
use std::sync::mpsc::channel;
use weft_ecs::prelude::*;
use weft_ecs::{ContainerHandle, Error};

/// A container on its own thread that has run a pass, and has an hour until the next.
fn start_idle() -> Result<(ContainerHandle, Journal), Error> {
    let (mut sim, journal) = journaled_with(Container::builder().pass_interval(HOUR));
    sim.add_system(idle.on_shutdown(journal.hook("shutdown")))?;
    let passes = watch_passes(&mut sim);
    let handle = sim.start()?;
    receive(&passes);
    Ok((handle, journal))
}

/// Starts `a`, `b` and `c`, stops them, and returns the result and what was noted meanwhile.
fn stop_with_hook_on_b(
    hook: impl FnOnce(&mut World, Journal) -> SystemResult + Send + 'static,
) -> (Result<(), Error>, Vec<String>) {
    let (mut sim, journal) = journaled();
    let seen = journal.clone();
    let b = journal.system("b").on_shutdown(|world| hook(world, seen));
    sim.add_systems((journal.system("a"), b, journal.system("c")))
        .unwrap();
    journal.after_pass(&mut sim);
    let result = sim.stop();
    drop(sim);
    (result, journal.take())
}

const ALL_SHUT_DOWN: [&str; 3] = ["shutdown c", "shutdown b", "shutdown a"];

#[test]
fn many_threads_stop_an_idle_container_and_wait_without_sitting_out_its_interval() {
    without_hanging(|| {
        let (handle, journal) = start_idle()?;
        let together = Barrier::new(8);
        std::thread::scope(|scope| {
            for stops in [0, 0, 0, 0, 1, 1, 2, 3] {
                let (handle, together) = (handle.clone(), &together);
                scope.spawn(move || {
                    together.wait();
                    (0..stops).for_each(|_| handle.stop());
                    handle.wait().unwrap();
                    assert!(handle.status().is_stopped);
                });
            }
        });
        handle.stop();
        handle.wait()?;
        assert_eq!(journal.take(), ["shutdown"]);
        assert_eq!(handle.status().passes, 1);
        Ok(())
    });
}

#[test]
fn dropping_the_last_owning_handle_stops_the_container_and_waits() {
    without_hanging(|| {
        let (handle, journal) = start_idle()?;
        let last = handle.clone();
        drop(handle);
        last.defer(journal.deferred("f"))?;
        drop(last);
        assert_eq!(journal.take(), ["dropped f", "shutdown"]);
        Ok(())
    });
}

#[test]
fn a_container_that_drops_its_own_last_handle_stops() {
    without_hanging(|| {
        let (sim, _) = journaled_with(back_to_back());
        let bystander = sim.handle();
        let owner = sim.start()?;
        bystander.defer(move |_| drop(owner))?;
        bystander.wait()?;
        assert!(bystander.status().is_stopped);
        Ok(())
    });
}

#[test]
fn dropping_a_container_shuts_its_systems_down_once_in_reverse_order() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_system(journal.system("c").after("b"))?;
    sim.add_systems((journal.system("b"), journal.system("a").priority(1)))?;
    journal.after_pass(&mut sim);
    drop(sim);
    assert_eq!(journal.take(), ALL_SHUT_DOWN);
    Ok(())
}

#[test]
fn asked_from_outside_the_pass_in_progress_finishes() {
    without_hanging(|| {
        let (mut sim, journal) = journaled_with(back_to_back());
        let (gate, pass_through) = Gate::new();
        sim.add_systems((pass_through, journal.system("later")).chain())?;
        let handle = sim.start()?;
        gate.wait_for_arrival();
        handle.stop();
        drop(gate);
        handle.wait()?;
        assert_eq!(journal.take(), ["init later", "later", "shutdown later"]);
        Ok(())
    });
}

#[test]
fn asked_by_a_system_the_pass_ends_with_that_stage() -> TestResult {
    let (mut sim, journal) = journaled();
    let mate = |mut commands: Commands| {
        commands.spawn(());
    };
    sim.add_systems(((stop_in_pass(0), mate), journal.system("later")).chain())?;
    sim.run(10)?;
    assert_eq!(journal.take(), ["init later", "shutdown later"]);
    assert_eq!((sim.passes(), sim.world().len()), (1, 1));
    assert!(sim.is_stopped());
    Ok(())
}

#[test]
fn a_stop_during_start_up_starts_no_more_systems() -> TestResult {
    let (mut sim, journal) = journaled();
    let stop = controlling(|control| control.stop());
    sim.add_systems((journal.system("a").on_init(stop), journal.system("b")))?;
    assert_eq!(journal.after_pass(&mut sim), ["init a", "shutdown a"]);
    Ok(())
}

#[test]
fn a_stopped_container_runs_no_pass_and_starts_no_system() {
    without_hanging(|| {
        let (mut sim, journal) = journaled();
        sim.add_system(journal.system("early"))?;
        sim.stop()?;
        sim.stop()?;
        sim.add_system(journal.system("late"))?;
        for result in [sim.update(), sim.run(2), sim.update_by(SECOND), sim.init()] {
            assert_error(result, &["`main` is stopped"]);
        }
        let handle = sim.start()?;
        handle.wait()?;
        assert_eq!(handle.status().passes, 0);
        assert_eq!(journal.take(), NOTHING);
        Ok(())
    });
}

#[test]
fn waiting_is_refused_on_a_rayon_worker_and_inside_any_container() {
    without_hanging(|| {
        let (handle, _) = start_idle()?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
        assert_error(pool.install(|| handle.wait()), &["deadlock"]);

        let (mut other, _) = journaled_with(back_to_back().dispatch(weft_ecs::Dispatch::Inline));
        let (report, results) = channel();
        let wait = move || {
            report
                .send([handle.wait(), handle.join().map(drop)])
                .unwrap()
        };
        other.add_system(wait)?;
        other.update()?;
        receive(&results)
            .into_iter()
            .for_each(|result| assert_error(result, &["deadlock"]));
        Ok(())
    });
}

#[test]
fn a_failure_during_shutdown_is_logged_and_the_rest_go_on() {
    let (result, events) = stop_with_hook_on_b(|_, _| panic!("no luck"));
    assert_error(result, &["`b`", "no luck"]);
    assert_eq!(
        events,
        [
            "shutdown c",
            "shutdown b",
            "[error] b: panicked: no luck",
            "shutdown a"
        ]
    );
}

#[test]
fn a_system_removed_during_shutdown_gets_its_one_shutdown() -> TestResult {
    for removed in ["a", "b", "c"] {
        let (result, events) = stop_with_hook_on_b(move |world, _| {
            world.control()?.remove_system(removed);
            Ok(())
        });
        result?;
        assert_eq!(events, ALL_SHUT_DOWN, "removing {removed}");
    }
    Ok(())
}

#[test]
fn a_system_added_during_shutdown_gets_no_hooks() -> TestResult {
    for handle in ["fresh", "a"] {
        let (result, events) = stop_with_hook_on_b(move |world, journal| {
            world
                .control()?
                .add_system(journal.system("new").named(handle));
            Ok(())
        });
        result?;
        assert_eq!(events, ALL_SHUT_DOWN, "adding {handle}");
    }
    Ok(())
}

#[test]
fn a_further_stop_during_shutdown_returns_at_once() {
    without_hanging(|| {
        let (mut sim, journal) = journaled_with(back_to_back());
        let (gate, pass_through) = Gate::new();
        let stopper = stop_in_pass(0)
            .on_shutdown(controlling(|control| control.stop()))
            .on_shutdown(move |_| pass_through());
        sim.add_systems((idle.on_shutdown(journal.hook("shutdown")), stopper))?;
        let handle = sim.start()?;
        gate.wait_for_arrival();
        handle.stop();
        assert!(!handle.status().is_stopped);
        drop(gate);
        handle.wait()?;
        assert_eq!(journal.take(), ["shutdown"]);
        Ok(())
    });
}
