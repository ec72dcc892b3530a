//! Functions that run at the start of the next pass.

use crate::support::*;
use weft_ecs::Error;
use weft_ecs::prelude::*;

#[test]
fn functions_from_any_thread_and_from_inside_run_once_in_the_order_accepted() -> TestResult {
    let (mut sim, journal) = journaled();
    let inside = journal.deferred("1");
    sim.add_system(once(|control| control.defer(inside)))?;
    sim.update()?;
    let (handle, outside) = (sim.handle(), journal.deferred("2"));
    std::thread::spawn(move || handle.defer(outside))
        .join()
        .unwrap()?;
    sim.defer(journal.deferred("3"))?;
    assert_eq!(journal.take(), NOTHING);
    assert_eq!(
        journal.after_pass(&mut sim),
        [
            "ran 1",
            "dropped 1",
            "ran 2",
            "dropped 2",
            "ran 3",
            "dropped 3"
        ]
    );
    assert_eq!(journal.after_pass(&mut sim), NOTHING);
    Ok(())
}

#[test]
fn a_deferred_function_has_the_whole_container_as_if_between_passes() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_system(journal.system("old"))?;
    journal.after_pass(&mut sim);
    let seen = journal.clone();
    sim.defer(move |sim| {
        sim.world_mut().spawn(());
        sim.remove_system("old")?;
        seen.note("removed");
        sim.add_system(seen.system("new")).map(drop)
    })?;
    assert_eq!(
        journal.after_pass(&mut sim),
        ["shutdown old", "removed", "init new", "new"]
    );
    assert_eq!(sim.world().len(), 1);
    Ok(())
}

#[test]
fn a_function_deferred_by_a_deferred_one_waits_a_pass() -> TestResult {
    let (mut sim, journal) = journaled();
    let inner = journal.deferred("inner");
    sim.defer(|sim| sim.defer(inner))?;
    assert_eq!(journal.after_pass(&mut sim), NOTHING);
    assert_eq!(journal.after_pass(&mut sim), ["ran inner", "dropped inner"]);
    Ok(())
}

#[test]
fn if_some_fail_all_run_and_the_first_error_is_returned_before_any_system_runs() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_system(journal.system("a"))?;
    sim.defer(fail)?;
    sim.defer(|_| -> () { panic!("worse luck") })?;
    sim.defer(journal.deferred("last"))?;
    assert_error(sim.update(), &["deferred function failed: no luck"]);
    assert_eq!(
        journal.take(),
        [
            "[error] a deferred function failed: no luck",
            "[error] a deferred function panicked: worse luck",
            "ran last",
            "dropped last"
        ]
    );
    assert_eq!(journal.after_pass(&mut sim), ["init a", "a"]);
    Ok(())
}

#[test]
fn pending_functions_are_dropped_unrun_at_a_stop_and_later_ones_are_refused() -> TestResult {
    let (mut sim, journal) = journaled();
    let handle = sim.handle();
    handle.defer(journal.deferred("pending"))?;
    handle.stop();
    assert_error(
        handle.defer(journal.deferred("late")),
        &["`main` is stopped"],
    );
    assert_eq!(
        journal.after_pass(&mut sim),
        ["dropped late", "dropped pending"]
    );
    assert!(matches!(
        sim.defer(journal.deferred("later")),
        Err(Error::Stopped { .. })
    ));
    assert_eq!(journal.take(), ["dropped later"]);
    Ok(())
}

#[test]
fn a_deferred_function_that_stops_the_container_lets_the_rest_run_but_no_system() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_system(journal.system("a"))?;
    journal.after_pass(&mut sim);
    sim.defer(Container::stop)?;
    sim.defer(journal.deferred("f"))?;
    assert_eq!(
        journal.after_pass(&mut sim),
        ["ran f", "dropped f", "shutdown a"]
    );
    Ok(())
}

#[test]
fn a_deferred_function_cannot_run_a_pass() -> TestResult {
    let (mut sim, _) = journaled();
    sim.defer(Container::update)?;
    assert_error(sim.update(), &["cannot run a pass"]);
    sim.update()?;
    assert_eq!(sim.passes(), 1);
    Ok(())
}
