//! Misuse is an error that names the systems and types, and says how to mend it.

use crate::support::*;
use weft_ecs::Error;
use weft_ecs::prelude::*;

fn tally(mut count: ResMut<Count>) {
    count.0 += 1;
}

/// A container that has run `tally` once.
fn running() -> Container {
    let mut sim = serial();
    sim.world_mut().insert_resource(Count(0));
    sim.add_system(tally).unwrap();
    sim.update().unwrap();
    sim
}

fn tallied(sim: &Container) -> usize {
    sim.world().resource::<Count>().unwrap().0
}

/// Why the systems cannot be added. The old plan must keep running.
#[track_caller]
fn refusal<M>(systems: impl IntoSystems<M>) -> Error {
    let mut sim = running();
    let error = sim.add_systems(systems).unwrap_err();
    sim.update().unwrap();
    assert_eq!((stages(&mut sim).as_str(), tallied(&sim)), ("tally", 2));
    error
}

#[test]
fn a_system_whose_queries_conflict_is_refused() {
    fn clash(_: Query<&mut A>, _: Query<(&A, &B)>) {}
    let error = refusal(clash);
    assert!(matches!(error, Error::InvalidSystem { .. }));
    assert_mentions(error, &["`clash`", "`&mut A`", "`(&A, &B)`", "`Without`"]);
}

#[test]
fn optional_terms_and_single_or_branches_do_not_excuse_a_systems_own_queries() {
    type Plain<'w> = Query<'w, &'static mut A, Without<B>>;
    let either = |_: Plain, _: Query<&mut A, Or<(With<B>, With<C>)>>| {};
    assert_mentions(refusal(either), &["conflicts with itself"]);
    let optional = |_: Plain, _: Query<(&mut A, Option<&B>)>| {};
    assert_mentions(refusal(optional), &["conflicts with itself"]);
}

#[test]
fn a_query_or_row_function_that_aliases_a_written_component_is_refused() {
    let words = ["writes `A`", "keep only the `&mut`"];
    assert_mentions(refusal(|_: Query<(&mut A, (&B, &A))>| {}), &words);
    assert_mentions(refusal(each(|_: &mut A, _: Option<&mut A>| {})), &words);
}

#[test]
fn a_system_that_writes_a_resource_and_takes_it_again_is_refused() {
    let words = ["`Count`", "keep one `ResMut`"];
    assert_mentions(refusal(|_: Res<Count>, _: ResMut<Count>| {}), &words);
    assert_mentions(
        refusal(|_: ResMut<Count>, _: Option<Res<Count>>| {}),
        &words,
    );
}

#[test]
fn a_row_function_with_two_command_parameters_is_refused() {
    let twice = each(|_: RowCommands, _: RowCommands| {});
    assert_mentions(refusal(twice), &["`RowCommands` twice"]);
}

#[test]
fn a_condition_that_writes_is_refused() {
    for system in [
        idle("gated").run_if(|_: ResMut<Count>| true),
        idle("gated").run_if(|_: Query<&mut A>| true),
        idle("gated").run_if(|_: Commands| true),
    ] {
        assert_mentions(refusal(system), &["`gated`", "condition that writes"]);
    }
}

#[test]
fn an_empty_or_repeated_handle_refuses_the_whole_group() {
    assert_mentions(refusal((idle("fine"), idle(""))), &["empty handle"]);
    assert_mentions(refusal((idle("twin"), idle("twin"))), &["`twin`", "twice"]);
}

#[test]
fn an_edge_that_closes_a_cycle_is_refused_with_the_old_plan_intact() {
    let ring = (idle("a").after(tally), idle("b").before(tally)).chain();
    let error = refusal(ring);
    assert_mentions(&error, &["`a` -> `b` -> `tally` -> `a`", "remove a"]);
    assert!(matches!(error, Error::OrderingCycle { systems, .. } if systems.len() == 3));
}

#[test]
fn a_replacement_that_closes_a_cycle_leaves_the_old_system() {
    let pair = (idle("tally").after("b"), idle("b").after("tally"));
    assert!(matches!(refusal(pair), Error::OrderingCycle { .. }));
}

#[test]
fn joining_a_set_can_close_a_cycle() -> TestResult {
    let mut sim = serial();
    sim.add_systems((idle("a").in_set("set"), idle("b").after("set")))?;
    let refused = sim.add_system(idle("c").in_set("set").after("b"));
    assert!(matches!(refused, Err(Error::OrderingCycle { .. })));
    assert_eq!(stages(&mut sim), "a | b");
    Ok(())
}

#[test]
fn a_refused_system_does_not_change_later_handles() -> TestResult {
    let mut sim = running();
    assert!(
        sim.add_system(tally.after("tally").before("tally"))
            .is_err()
    );
    assert_eq!(sim.add_system(tally)?, "tally#2");
    Ok(())
}

#[test]
fn an_unknown_target_is_reported_before_the_first_stage() -> TestResult {
    let mut sim = running();
    sim.add_system(idle("lost").after(tally).after("guide"))?;
    assert!(matches!(sim.plan(), Err(Error::UnknownTarget { .. })));
    assert_mentions(sim.update().unwrap_err(), &["`lost`", "`guide`", "add it"]);
    assert_eq!(tallied(&sim), 1);
    sim.add_system(idle("guide"))?;
    sim.update()?;
    assert_eq!(tallied(&sim), 2);
    Ok(())
}

#[test]
fn a_function_added_twice_is_an_ambiguous_target() -> TestResult {
    let mut sim = running();
    sim.add_systems((tally, idle("unsure").after(tally)))?;
    let error = sim.update().unwrap_err();
    assert!(matches!(error, Error::AmbiguousTarget { .. }));
    assert_mentions(error, &["`unsure`", "`tally` or `tally#2`", "handle"]);
    assert_eq!(tallied(&sim), 1);
    sim.remove_system("tally#2")?;
    assert_eq!(stages(&mut sim), "tally | unsure");
    Ok(())
}

#[test]
fn a_name_of_both_a_system_and_a_set_is_an_ambiguous_target() -> TestResult {
    let mut sim = running();
    sim.add_systems((idle("member").in_set("tally"), idle("x").after("tally")))?;
    assert_mentions(sim.update().unwrap_err(), &["the system", "the set"]);
    sim.add_system(idle("x").before(SystemSet::new("tally")))?;
    assert_eq!(stages(&mut sim), "tally x | member");
    Ok(())
}

#[test]
fn a_missing_resource_is_reported_before_its_systems_stage() -> TestResult {
    for needy in [
        (|_: Res<String>| {}).named("needy"),
        (|_: ResMut<String>| {}).named("needy"),
        each(|_: &A, _: Res<String>| {}).named("needy"),
    ] {
        let mut sim = running();
        let mate = |mut commands: Commands| _ = commands.spawn(());
        sim.add_systems((mate, needy).after(tally))?;
        let error = sim.update().unwrap_err();
        assert!(matches!(error, Error::MissingResource { .. }));
        assert_mentions(error, &["`needy`", "`String`", "Option<Res<String>>"]);
        assert_eq!((tallied(&sim), sim.world().len()), (2, 0));

        sim.world_mut().insert_resource(String::new());
        sim.update()?;
        assert_eq!((tallied(&sim), sim.world().len()), (3, 1));
    }
    Ok(())
}

#[test]
fn zero_or_absurdly_many_threads_are_refused() {
    for threads in [0, usize::MAX] {
        let error = quiet().threads(threads).build().unwrap_err();
        assert!(matches!(error, Error::InvalidArgument { .. }));
        assert_mentions(error, &["thread count", &format!("not {threads}")]);
    }
}

#[test]
fn a_parameter_taken_as_a_resource_is_told_to_drop_the_res() -> TestResult {
    let mut sim = serial();
    sim.add_system(|_: Res<Time>| {})?;
    let words = ["`Time` is a parameter", "without `Res`"];
    assert_mentions(sim.update().unwrap_err(), &words);
    Ok(())
}

#[test]
fn a_dead_entity_or_an_unknown_handle_says_how_to_check() {
    let mut sim = running();
    let gone = sim.world_mut().spawn(());
    sim.world_mut().despawn(gone);
    let dead = sim.world_mut().insert(gone, 1_u32).unwrap_err();
    assert_mentions(dead, &["despawned", "`World::contains`"]);
    let unknown = sim.timers("taly").unwrap_err();
    assert_mentions(unknown, &["`taly`", "`status().systems`"]);
}
