//! Adding, removing and replacing systems, between passes and from inside one.

use crate::support::*;
use std::time::Duration;
use weft_ecs::prelude::*;
use weft_ecs::{Error, SystemConfig};

/// A started container with `a`, `b` and `c`, a stage each.
fn three_in_a_row() -> Result<(Container, Journal), Error> {
    let (mut sim, journal) = journaled();
    sim.add_systems(Vec::from(["a", "b", "c"].map(|name| journal.system(name))).chain())?;
    sim.init()?;
    journal.take();
    Ok((sim, journal))
}

fn between_a_and_b(system: SystemConfig) -> SystemConfig {
    system.after("a").before("b")
}

#[test]
fn a_system_added_from_inside_a_pass_is_kept_and_first_runs_in_the_next() -> TestResult {
    let (mut sim, journal) = three_in_a_row()?;
    let new = journal.system("new").after("c");
    sim.add_system(between_a_and_b(once(|control| control.add_system(new))))?;
    assert_eq!(journal.after_pass(&mut sim), ["a", "b", "c"]);
    assert_eq!(
        journal.after_pass(&mut sim),
        ["init new", "a", "b", "c", "new"]
    );
    assert_eq!(journal.after_pass(&mut sim), ["a", "b", "c", "new"]);
    Ok(())
}

#[test]
fn a_system_added_by_an_exclusive_one_that_then_fails_is_kept() -> TestResult {
    let (mut sim, journal) = journaled();
    let mut new = Some(journal.system("new"));
    sim.add_system(move |world: &mut World| match new.take() {
        Some(new) => {
            world.control()?.add_system(new);
            fail(world)
        }
        None => Ok(()),
    })?;
    assert_error(sim.update(), &["no luck"]);
    journal.take();
    assert_eq!(journal.after_pass(&mut sim), ["init new", "new"]);
    Ok(())
}

#[test]
fn a_cycle_closed_from_inside_fails_that_pass_and_leaves_the_old_plan() -> TestResult {
    let (mut sim, journal) = three_in_a_row()?;
    let cyclic = journal.system("new").named("b").after("c").before("a");
    sim.add_system(between_a_and_b(once(|control| control.add_system(cyclic))))?;
    let plan = sim.plan()?.to_string();
    assert_error(sim.update(), &["cycle"]);
    journal.take();
    assert_eq!(sim.plan()?.to_string(), plan);
    assert_eq!(journal.after_pass(&mut sim), ["a", "b", "c"]);
    Ok(())
}

#[test]
fn a_system_removed_in_a_pass_runs_no_more_and_is_shut_down_when_the_pass_ends() -> TestResult {
    let (mut sim, journal) = three_in_a_row()?;
    sim.add_system(between_a_and_b(once(|control| {
        control.remove_system("b");
        control.remove_system("b");
    })))?;
    assert_eq!(journal.after_pass(&mut sim), ["a", "c", "shutdown b"]);
    assert_eq!(journal.after_pass(&mut sim), ["a", "c"]);
    sim.stop()?;
    assert_eq!(journal.take(), ["shutdown c", "shutdown a"]);
    Ok(())
}

#[test]
fn a_removed_system_is_unlisted_and_unaddressable_once_its_stage_ends() -> TestResult {
    let (mut sim, journal) = journaled();
    let (handle, seen) = (sim.handle(), journal.clone());
    let look = move |mut control: Control| {
        assert_eq!(handle.status().systems, ["once", "look"]);
        seen.note(control.send(letter("target", 1)).unwrap_err());
    };
    let target = (journal.reader("target"))
        .timer(Timer::repeating("tick", Duration::ZERO))
        .on_timer("tick", journal.noting("tick"));
    let remove = once(|control| control.remove_system("target"));
    sim.add_systems((remove, look.named("look"), target).chain())?;
    sim.send(letter("target", 0))?;
    assert_eq!(
        journal.after_pass(&mut sim),
        [
            "container `main` has no system `target` with an `Inbox` parameter; if it should come from \
             a crate that the program never names, write `use that_crate as _;`"
        ]
    );
    assert_error(sim.timers("target"), &["no system `target`"]);
    Ok(())
}

#[test]
fn a_removed_systems_handle_is_free_in_the_same_pass() -> TestResult {
    let (mut sim, journal) = journaled();
    let remove = once(|control| control.remove_system("idle")).named("remove");
    let add = once(|control| control.add_system(idle)).named("add");
    sim.add_systems((journal.system("idle"), remove, add).chain())?;
    assert_eq!(
        journal.after_pass(&mut sim),
        ["init idle", "idle", "shutdown idle"]
    );
    assert_eq!(sim.status().systems, ["remove", "add", "idle"]);
    Ok(())
}

#[test]
fn a_system_removed_outside_a_pass_is_shut_down_at_once_and_the_rest_keep_order() -> TestResult {
    let (mut sim, journal) = journaled();
    let (c, b) = (
        journal.system("c").after("b"),
        journal.system("b").after("a"),
    );
    sim.add_systems((c, b, journal.system("a")))?;
    assert_eq!(journal.after_pass(&mut sim)[3..], ["a", "b", "c"]);
    assert!(sim.remove_system("b")?);
    assert_eq!(journal.take(), ["shutdown b"]);
    assert_eq!(journal.after_pass(&mut sim), ["a", "c"]);
    Ok(())
}

#[test]
fn a_system_that_never_started_gets_no_shutdown() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_systems((journal.system("removed"), journal.system("left")))?;
    assert!(sim.remove_system("removed")?);
    drop(sim);
    assert_eq!(journal.take(), NOTHING);
    Ok(())
}

#[test]
fn a_system_whose_shutdown_fails_is_removed_all_the_same() -> TestResult {
    let (mut sim, _) = journaled();
    sim.add_system(idle.on_shutdown(fail))?;
    sim.init()?;
    assert_error(sim.remove_system("idle"), &["`idle`", "no luck"]);
    assert_eq!(sim.status().systems, NOTHING);
    Ok(())
}

#[test]
fn removing_an_unknown_handle_changes_nothing() -> TestResult {
    let (mut sim, journal) = three_in_a_row()?;
    assert!(!sim.remove_system("nobody")?);
    sim.add_system(once(|control| control.remove_system("nobody")))?;
    assert_eq!(journal.after_pass(&mut sim), ["a", "b", "c"]);
    assert_eq!(sim.status().systems, ["a", "b", "c", "once"]);
    Ok(())
}

#[test]
fn what_a_removed_system_recorded_is_applied_once() -> TestResult {
    for is_failing in [false, true] {
        let (mut sim, journal) = journaled();
        let seen = journal.clone();
        let record = move |mut commands: Commands, mut control: Control| {
            control.remove_system("record");
            let payload = seen.payload("command");
            commands.queue(|_: &mut World| payload.run());
            control.defer(seen.deferred("function"));
            assert!(!is_failing, "no luck");
        };
        let remove = once(|control| control.remove_system("record"));
        sim.add_systems((remove, record.named("record")))?;
        sim.set_log_sink(weft_ecs::LogSink::none());
        assert_eq!(sim.plan()?.stages().len(), 1);
        assert_eq!(sim.update().is_err(), is_failing);
        assert_eq!(journal.take(), ["ran command", "dropped command"]);
        assert_eq!(
            journal.after_pass(&mut sim),
            ["ran function", "dropped function"]
        );
        drop(sim);
        assert_eq!(journal.take(), NOTHING);
    }
    Ok(())
}

#[test]
fn a_removed_systems_own_state_is_dropped_once_after_its_shutdown() -> TestResult {
    let (mut sim, journal) = journaled();
    let state = journal.payload("state");
    let leave = move |mut control: Control| {
        let _kept = &state;
        control.remove_system("a");
    };
    sim.add_system(journal.with_hooks("a", leave))?;
    assert_eq!(
        journal.after_pass(&mut sim),
        ["init a", "shutdown a", "dropped state"]
    );
    drop(sim);
    assert_eq!(journal.take(), NOTHING);
    Ok(())
}

#[test]
fn a_replacement_takes_the_old_systems_place_after_that_one_is_shut_down() -> TestResult {
    let (mut sim, journal) = three_in_a_row()?;
    assert_eq!(sim.add_system(journal.system("new").named("b"))?, "b");
    assert_eq!(journal.take(), ["shutdown b"]);
    assert_eq!(journal.after_pass(&mut sim), ["init new", "a", "new", "c"]);
    assert_eq!(sim.status().systems, ["a", "b", "c"]);
    Ok(())
}

#[test]
fn a_replacement_keeps_a_place_that_came_from_registration_or_priority() -> TestResult {
    let (mut sim, journal) = journaled();
    let exclusive = |event: &str, handle: &str| journal.hook(event).named(handle);
    sim.add_systems((
        exclusive("a", "a"),
        exclusive("b", "b"),
        exclusive("c", "c").priority(1),
    ))?;
    sim.add_systems((exclusive("new a", "a"), exclusive("new c", "c")))?;
    assert_eq!(journal.after_pass(&mut sim), ["new c", "new a", "b"]);
    Ok(())
}

#[test]
fn a_system_replaced_in_a_pass_ends_with_it_and_the_new_one_starts_in_the_next() -> TestResult {
    let (mut sim, journal) = three_in_a_row()?;
    let new = journal.system("new").named("b");
    sim.add_system(between_a_and_b(once(|control| control.add_system(new))))?;
    assert_eq!(journal.after_pass(&mut sim), ["a", "c", "shutdown b"]);
    assert_eq!(journal.after_pass(&mut sim), ["init new", "a", "new", "c"]);
    Ok(())
}

#[test]
fn a_replaced_systems_waiting_messages_are_dropped() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_system((|_: Inbox| {}).named("reader"))?;
    sim.send(letter("reader", "delivered but unread"))?;
    sim.update()?;
    sim.send(letter("reader", "not yet delivered"))?;
    sim.add_system(journal.reader("reader"))?;
    sim.send(letter("reader", 3))?;
    assert_eq!(journal.after_pass(&mut sim), ["reader got 3"]);
    Ok(())
}

#[test]
fn a_refused_replacement_leaves_the_old_system_and_its_messages() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_system(journal.reader("reader"))?;
    sim.send(letter("reader", 1))?;
    let self_conflicting = |_: ResMut<u8>, _: Res<u8>| {};
    assert_error(
        sim.add_system(self_conflicting.named("reader")),
        &["conflicts with itself"],
    );
    assert_eq!(journal.after_pass(&mut sim), ["reader got 1"]);
    Ok(())
}

#[test]
fn a_refused_group_of_replacements_leaves_every_order_as_it_was() -> TestResult {
    fn middle() {}
    fn other() {}
    let (mut sim, journal) = journaled();
    sim.add_systems((
        journal.system("last").after(middle),
        middle.named("middle"),
        journal.system("first").before(middle),
    ))?;
    let before = sim.plan()?.to_string();
    let refused = sim.add_systems((
        journal.system("new").after("last"),
        other.named("middle").after("new"),
        journal.system("first").priority(3),
    ));
    assert!(matches!(refused, Err(Error::OrderingCycle { .. })));
    // Forces a new plan.
    sim.add_system(other)?;
    sim.remove_system("other")?;
    assert_eq!(sim.plan()?.to_string(), before);

    // The replacement had turned the targets into the system's id, under which a namesake would not count.
    sim.add_system(middle.named("namesake"))?;
    assert!(matches!(sim.plan(), Err(Error::AmbiguousTarget { .. })));
    Ok(())
}

#[test]
fn systems_that_go_together_shut_down_last_first_whatever_went_before() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_systems(Vec::from(
        ["a", "b", "c", "d", "e"].map(|name| journal.system(name)),
    ))?;
    sim.update()?;
    sim.remove_system("a")?;
    journal.take();
    sim.add_systems(Vec::from(["c", "e", "b"].map(|name| journal.system(name))))?;
    assert_eq!(journal.take(), ["shutdown e", "shutdown c", "shutdown b"]);
    assert_eq!(sim.status().systems, ["b", "c", "d", "e"]);
    sim.init()?;
    assert_eq!(journal.take(), ["init b", "init c", "init e"]);
    Ok(())
}
