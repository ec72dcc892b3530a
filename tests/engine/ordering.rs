//! The one order of systems: `before`, `after`, `chain`, sets and priority.

use crate::support::*;
use weft_ecs::prelude::*;

fn plain() {}

fn row(_: &A) {}

fn exclusive(_: &mut World) {}

#[test]
fn without_settings_the_order_is_that_of_registration() {
    assert_eq!(stages_of((idle("c"), idle("a"), idle("b"))), "c a b");
}

#[test]
fn before_and_after_may_name_systems_added_later() -> TestResult {
    let mut sim = serial();
    sim.add_system(idle("c").after("b"))?;
    sim.add_system(idle("a").before("b"))?;
    sim.add_system(idle("b"))?;
    assert_eq!(stages(&mut sim), "a | b | c");
    Ok(())
}

#[test]
fn a_target_is_a_function_a_row_function_a_handle_a_name_or_a_set() -> TestResult {
    let set = SystemSet::new("set");
    let handle = serial().add_system(idle("x"))?;
    for (system, target) in [
        (idle("y").after(plain), plain.named("x")),
        (idle("y").after(row), each(row).named("x")),
        (idle("y").after(each(row)), each(row).named("x")),
        (idle("y").after(&handle), idle("x")),
        (idle("y").after("x"), idle("x")),
        (idle("y").after(&set), idle("x").in_set(&set)),
        (idle("y").after("set"), idle("x").in_set("set")),
        (idle("y").after(exclusive), exclusive.named("x")),
    ] {
        assert_eq!(stages_of((system, target)), "x | y");
    }
    Ok(())
}

#[test]
fn higher_priority_comes_first_and_ties_go_to_the_earliest_registered() {
    let systems = (
        idle("low").priority(i32::MIN),
        idle("default"),
        (idle("high1"), idle("high2")).priority(5),
        idle("zero").priority(0),
    );
    assert_eq!(stages_of(systems), "high1 high2 default zero low");
}

#[test]
fn priority_counts_only_among_systems_whose_predecessors_are_placed() {
    // Exclusive systems take a stage each, so the plan shows the whole order.
    let systems = (
        exclusive.named("gate").priority(-1),
        exclusive.named("late").priority(-2),
        exclusive.named("urgent").priority(9).after("gate"),
        exclusive.named("free"),
    );
    assert_eq!(stages_of(systems), "free | gate | urgent | late");
}

#[test]
fn a_chain_orders_its_members_but_not_what_is_inside_them() {
    let chained = (idle("a"), (idle("b"), idle("c")), idle("d")).chain();
    assert_eq!(stages_of((idle("free"), chained)), "free a | b c | d");
    let inner = (idle("b"), idle("c")).chain();
    assert_eq!(stages_of((idle("a"), inner).chain()), "a | b | c");
}

#[test]
fn a_chain_holds_across_an_empty_member() {
    let groups = vec![vec![idle("a")], vec![], vec![idle("b")]];
    assert_eq!(stages_of(groups.chain()), "a | b");
}

#[test]
fn a_set_stands_for_all_its_members_even_later_ones() -> TestResult {
    let mut sim = serial();
    sim.add_system(idle("last").after("middle"))?;
    sim.add_systems((idle("a"), idle("b")).chain().in_set("middle"))?;
    sim.add_system(idle("first").before("middle"))?;
    assert_eq!(stages(&mut sim), "first | a | b | last");
    sim.add_system(idle("c").after("b").in_set("middle"))?;
    assert_eq!(stages(&mut sim), "first | a | b | c | last");
    Ok(())
}

#[test]
fn a_removal_strands_nobody_and_the_others_keep_their_order() -> TestResult {
    let mut sim = serial();
    sim.add_systems((idle("c").after(plain), plain.after("a"), idle("a")))?;
    sim.update()?;
    assert!(sim.remove_system("plain")?);
    assert_eq!(stages(&mut sim), "a | c");
    assert!(sim.remove_system("a")?);
    assert_eq!(stages(&mut sim), "c");
    sim.update()
}

#[test]
fn a_handle_in_use_is_replaced_in_its_place() -> TestResult {
    let (mut sim, ran) = (serial(), Notes::new());
    let noting = |handle: &str, note: &'static str| {
        let ran = ran.clone();
        (move || ran.push(note)).named(handle)
    };
    sim.add_systems((noting("a", "a"), noting("b", "old"), noting("c", "c")))?;
    sim.update()?;
    sim.add_system(noting("b", "new"))?;
    sim.update()?;
    assert_eq!(ran.take(), ["a", "old", "c", "a", "new", "c"]);
    Ok(())
}

#[test]
fn a_replacement_keeps_the_old_systems_edges() -> TestResult {
    let mut sim = serial();
    sim.add_systems((idle("c").after(plain), plain.after("a"), idle("a")))?;
    sim.add_system(idle("plain"))?;
    assert_eq!(stages(&mut sim), "a | plain | c");
    Ok(())
}
