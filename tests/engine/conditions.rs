//! `run_if`.

use crate::support::*;
use weft_ecs::prelude::*;

fn tally(mut count: ResMut<Count>) {
    count.0 += 1;
}

fn every_other_pass(mut was_due: Local<bool>) -> bool {
    *was_due = !*was_due;
    *was_due
}

#[test]
fn a_condition_gates_every_form_of_system() -> TestResult {
    for mut sim in containers() {
        sim.world_mut().insert_resource(Count(0));
        sim.world_mut().spawn(A(0));
        let exclusive = |world: &mut World| {
            world.spawn(B(0));
        };
        let systems = (tally, each(|a: &mut A| a.0 += 1), exclusive);
        sim.add_systems(systems.run_if(every_other_pass))?;
        sim.run(5)?;
        assert_eq!(sim.world().resource::<Count>()?, &Count(3));
        assert_eq!(values::<A>(sim.world()), [A(3)]);
        assert_eq!(count::<&B>(sim.world()), 3);
    }
    Ok(())
}

#[test]
fn a_condition_sees_what_earlier_systems_did_in_this_pass() -> TestResult {
    let mut sim = serial();
    sim.world_mut().insert_resource(Count(0));
    sim.world_mut().spawn(A(0));
    sim.add_system(each(|a: &mut A| a.0 += 1))?;
    sim.add_system(tally.run_if(|query: Query<&A>| query.iter().any(|a| a.0 == 1)))?;
    sim.update()?;
    assert_eq!(sim.world().resource::<Count>()?, &Count(1));
    Ok(())
}

#[test]
fn a_condition_may_read_what_its_system_writes() -> TestResult {
    let mut sim = serial();
    sim.world_mut().insert_resource(Count(0));
    sim.add_system(tally.run_if(|count: Res<Count>| count.0 < 2))?;
    sim.run(5)?;
    assert_eq!(sim.world().resource::<Count>()?, &Count(2));
    Ok(())
}

#[test]
fn conditions_are_tried_in_order_until_one_fails() -> TestResult {
    let (mut sim, tried) = (serial(), Notes::new());
    let condition = |number: u32, holds: bool| {
        let tried = tried.clone();
        move || {
            tried.push(number);
            holds
        }
    };
    let system = (|| panic!("must not run")).run_if(condition(1, true));
    sim.add_system(
        system
            .run_if(condition(2, false))
            .run_if(condition(3, true)),
    )?;
    sim.update()?;
    assert_eq!(tried.take(), [1, 2]);
    Ok(())
}

#[test]
fn a_system_that_is_not_due_needs_no_resource_but_its_condition_does() -> TestResult {
    let mut sim = serial();
    sim.add_system(tally.run_if(|count: Option<Res<Count>>| count.is_some()))?;
    sim.update()?;
    sim.add_system(idle("gated").run_if(|count: Res<Count>| count.0 > 0))?;
    assert_mentions(sim.update().unwrap_err(), &["`gated`", "`Count`"]);
    Ok(())
}

#[test]
fn a_panic_in_a_condition_is_its_systems_failure() -> TestResult {
    let mut sim = serial();
    sim.world_mut().insert_resource(Count(0));
    sim.add_system(idle("gated").run_if(|| -> bool { panic!("undecided") }))?;
    sim.add_system(tally)?;
    assert_mentions(sim.update().unwrap_err(), &["`gated`", "undecided"]);
    assert_eq!(sim.world().resource::<Count>()?, &Count(1));
    Ok(())
}
