//! System handles, hooks and `init`.

use crate::support::*;
use serde_json::{Value, json};
use weft_ecs::prelude::*;

/// Keeps an entity while it is started, and counts its updates.
#[derive(Default)]
struct Keeper {
    updates: u32,
}

impl System for Keeper {
    type Params<'w> = ();
    const PRIORITY: Option<i32> = Some(1);

    fn update(&mut self, (): ()) -> SystemResult {
        self.updates += 1;
        Ok(())
    }

    fn init(&mut self, world: &mut World) -> SystemResult {
        world.get_or_spawn("kept")?;
        Ok(())
    }

    fn shutdown(&mut self, world: &mut World) -> SystemResult {
        world.despawn_by_handle("kept");
        Ok(())
    }

    fn export(&self, world: &World) -> Value {
        json!({"updates": self.updates, "entities": world.len()})
    }
}

#[test]
fn a_handle_is_the_given_name_or_else_the_type_or_function_numbered_if_taken() -> TestResult {
    let (mut sim, _) = journaled();
    assert_eq!(sim.add_system(idle.named("rest"))?, "rest");
    assert_eq!(sim.add_system(idle)?, "idle");
    assert_eq!(sim.add_systems((idle, idle))?, ["idle#2", "idle#3"]);
    assert_eq!(sim.add_system(Keeper::default())?, "Keeper");
    assert_eq!(sim.add_system(Keeper::default())?, "Keeper#2");
    Ok(())
}

#[test]
fn an_empty_handle_is_refused_with_its_whole_group() {
    let (mut sim, _) = journaled();
    assert_error(
        sim.add_systems((idle, idle.named(""))),
        &["`idle`", "empty handle"],
    );
    assert_eq!(sim.status().systems, NOTHING);
}

#[test]
fn a_struct_system_has_a_priority_an_export_and_hooks_with_the_whole_world() -> TestResult {
    let (mut sim, journal) = journaled();
    let seen = journal.clone();
    sim.add_system(idle.on_init(move |world| seen.note(world.len())))?;
    sim.add_system(Keeper::default())?;
    sim.run(2)?;
    assert_eq!(journal.take(), ["1"], "the keeper starts first");
    assert_eq!(
        sim.export()?["Systems"]["Keeper"],
        json!({"updates": 2, "entities": 1})
    );
    assert!(sim.into_world().is_empty());
    Ok(())
}

#[test]
fn init_runs_once_in_system_order_at_the_start_of_the_next_pass() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_system(journal.system("c").after("b"))?;
    sim.add_system(journal.system("b").after("a"))?;
    sim.add_system(journal.system("a"))?;
    assert_eq!(journal.take(), NOTHING);
    assert_eq!(
        journal.after_pass(&mut sim),
        ["init a", "init b", "init c", "a", "b", "c"]
    );

    sim.add_system(journal.system("d").after("c"))?;
    assert_eq!(journal.take(), NOTHING);
    assert_eq!(journal.after_pass(&mut sim), ["init d", "a", "b", "c", "d"]);
    Ok(())
}

#[test]
fn init_runs_early_on_request_and_then_not_again() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_system(journal.system("a"))?;
    sim.init()?;
    sim.init()?;
    assert_eq!(journal.take(), ["init a"]);
    assert_eq!(sim.passes(), 0);
    assert_eq!(journal.after_pass(&mut sim), ["a"]);
    Ok(())
}

#[test]
fn a_failed_init_is_logged_and_returned_and_the_next_pass_starts_the_rest() -> TestResult {
    let hooks: [(fn(&mut World) -> SystemResult, &str); 2] =
        [(fail, "failed"), (|_| panic!("no luck"), "panicked")];
    for (hook, how) in hooks {
        let (mut sim, journal) = journaled();
        let failing = journal.system("a").on_init(hook);
        sim.add_systems((failing, journal.system("b")).chain())?;
        assert_error(sim.update(), &["`a`", how, "no luck"]);
        assert_eq!(
            journal.take(),
            ["init a", &format!("[error] a: {how}: no luck")]
        );
        assert_eq!(journal.after_pass(&mut sim), ["init b", "a", "b"]);
        sim.stop()?;
        assert_eq!(journal.take(), ["shutdown b", "shutdown a"]);
    }
    Ok(())
}

#[test]
fn a_system_added_during_start_up_first_runs_in_the_next_pass() -> TestResult {
    let (mut sim, journal) = journaled();
    let late = journal.system("late").after("a");
    let add = controlling(|control| control.add_system(late));
    sim.add_system(journal.system("a").on_init(add))?;
    assert_eq!(journal.after_pass(&mut sim), ["init a", "a"]);
    assert_eq!(journal.after_pass(&mut sim), ["init late", "a", "late"]);
    Ok(())
}

#[test]
fn a_system_removed_during_start_up_before_its_turn_gets_no_hooks() -> TestResult {
    let (mut sim, journal) = journaled();
    let remove = controlling(|control| control.remove_system("b"));
    sim.add_systems((journal.system("a").on_init(remove), journal.system("b")))?;
    assert_eq!(journal.after_pass(&mut sim), ["init a", "a"]);
    Ok(())
}

#[test]
fn a_system_that_removes_itself_in_init_is_shut_down_and_never_runs() -> TestResult {
    let (mut sim, journal) = journaled();
    let remove = controlling(|control| control.remove_system("a"));
    sim.add_system(journal.system("a").on_init(remove))?;
    assert_eq!(journal.after_pass(&mut sim), ["init a", "shutdown a"]);
    Ok(())
}

#[test]
fn a_replacement_made_during_start_up_waits_for_the_next_pass() -> TestResult {
    let (mut sim, journal) = journaled();
    let new = journal.system("new").named("b");
    let replace = controlling(|control| control.add_system(new));
    sim.add_systems((idle.on_init(replace), journal.system("b")))?;
    assert_eq!(journal.after_pass(&mut sim), NOTHING);
    assert_eq!(journal.after_pass(&mut sim), ["init new", "new"]);
    Ok(())
}
