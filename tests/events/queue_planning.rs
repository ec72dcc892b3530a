//! Where readers and writers go in the plan.

use crate::support::*;
use weft_ecs::prelude::*;

fn write(_: EventWriter<u8>) {}
fn write_rows(_: &A, _: RowEventWriter<u8>) {}
fn write_other(_: EventWriter<u16>) {}
fn read(_: EventReader<u8>) {}
fn read_other(_: EventReader<u16>) {}
fn prepare() {}

#[test]
fn a_reader_conflicts_with_the_writers_of_its_type() {
    assert_eq!(stages_of((write, read)), "write | read");
    assert_eq!(stages_of((read, write)), "read | write");
    assert_eq!(stages_of((each(write_rows), read)), "write_rows | read");
    assert_eq!(stages_of((write, read, write)), "write | read | write#2");
}

#[test]
fn a_reader_in_a_run_condition_conflicts_too() {
    let gated = prepare.run_if(|bytes: EventReader<u8>| bytes.count() > 0);
    assert_eq!(stages_of((write, gated)), "write | prepare");
}

#[test]
fn writers_share_a_stage_and_so_do_readers() {
    assert_eq!(
        stages_of((write, each(write_rows), write, read, read)),
        "write write_rows write#2 | read read#2"
    );
}

#[test]
fn queues_of_different_types_do_not_conflict() {
    assert_eq!(stages_of((write, read_other)), "write read_other");
    assert_eq!(stages_of((read, write_other)), "read write_other");
}

#[test]
fn a_later_writer_never_takes_an_earlier_stage_than_an_earlier_writer_of_its_type() {
    assert_eq!(
        stages_of((prepare, write.after(prepare), each(write_rows), write_other)),
        "prepare write_other | write write_rows"
    );
}

#[test]
fn the_printed_plan_names_the_queue_that_holds_a_system_back() -> TestResult {
    let mut sim = serial();
    sim.add_systems((prepare, write.after(prepare), each(write_rows), read))?;
    let plan = sim.plan()?;
    for (stage, position) in [(1, 1), (2, 0)] {
        let reason = plan.stages()[stage].systems()[position].reason.as_ref();
        assert_mentions(reason.unwrap(), &["write", "Events<u8>"]);
    }
    Ok(())
}

#[test]
fn a_system_with_two_writers_of_one_type_is_refused() {
    let mut sim = serial();
    let twice = |_: EventWriter<u8>, _: EventWriter<u8>| {};
    assert_error(
        sim.add_system(twice.named("twice")),
        &["twice", "two writers of `u8`"],
    );
    let in_rows = |_: &A, _: RowEventWriter<u8>, _: RowEventWriter<u8>| {};
    assert_error(sim.add_system(each(in_rows)), &["two writers of `u8`"]);
    assert_eq!(stages(&mut sim), "");
}

#[test]
fn a_run_condition_that_sends_is_refused() {
    let gated = prepare.run_if(|_: EventWriter<u8>| true);
    assert_error(
        serial().add_system(gated),
        &["prepare", "condition that writes"],
    );
}
