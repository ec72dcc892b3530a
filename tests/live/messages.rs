//! JSON messages within one container. Routing among several is checked in `manager`.

use crate::support::*;
use serde_json::json;
use weft_ecs::prelude::*;
use weft_ecs::{Error, SystemConfig};

/// A system that takes one message per update.
fn slow_reader(journal: &Journal) -> SystemConfig {
    let journal = journal.clone();
    let read = move |mut inbox: Inbox| {
        if let Some(message) = inbox.next() {
            journal.note(format!("{}, {} left", message["body"], inbox.len()));
        }
    };
    read.named("slow")
}

#[test]
fn a_message_from_another_thread_reaches_its_system_whole_once_and_not_in_the_send() -> TestResult {
    let (mut sim, journal) = journaled();
    let seen = journal.clone();
    let read = move |inbox: Inbox| inbox.for_each(|message| seen.note(message));
    sim.add_systems((read.named("reader"), journal.reader("bystander")))?;
    let message = json!({"destination": {"system": "reader"}, "load": [1.5, null, {"é": true}]});
    let handle = sim.handle();
    std::thread::scope(|scope| scope.spawn(|| handle.send(message.clone())).join().unwrap())?;
    assert_eq!(journal.take(), NOTHING);
    assert_eq!(journal.after_pass(&mut sim), [message.to_string()]);
    assert_eq!(journal.after_pass(&mut sim), NOTHING);
    Ok(())
}

#[test]
fn a_malformed_message_is_refused_with_the_field_and_the_type_found() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_system(journal.reader("a"))?;
    let to = |destination| json!({ "destination": destination });
    let cases = [
        (json!([1]), "the message must be an object, but is an array"),
        (json!({}), "`destination` must be an object, but is missing"),
        (
            to(json!("a")),
            "`destination` must be an object, but is a string",
        ),
        (
            to(json!({})),
            "`destination.system` must be a string, but is missing",
        ),
        (
            to(json!({"system": 4})),
            "`destination.system` must be a string, but is a number",
        ),
        (
            to(json!({"system": null})),
            "`destination.system` must be a string, but is null",
        ),
        (
            to(json!({"system": "a", "container": true})),
            "`destination.container` must be a string, but is a boolean",
        ),
    ];
    for (message, reason) in cases {
        assert_error(sim.send(message.clone()), &[reason]);
        assert_error(sim.world_mut().control()?.send(message), &[reason]);
    }
    assert_eq!(journal.after_pass(&mut sim), NOTHING);
    Ok(())
}

#[test]
fn an_unknown_target_is_refused_with_the_containers_name() -> TestResult {
    let (mut sim, journal) = journaled_with(Container::builder().named("farm"));
    sim.add_systems((idle, journal.reader("a")))?;
    assert_error(sim.send(letter("nobody", 1)), &["`farm`", "`nobody`"]);
    assert_error(
        sim.send(letter("idle", 2)),
        &["`farm`", "`idle`", "`Inbox`"],
    );
    assert_error(
        sim.send(letter_to("town", "a", 3)),
        &["no container `town`"],
    );
    sim.send(letter_to("farm", "a", 4))?;
    assert_eq!(journal.after_pass(&mut sim), ["a got 4"]);
    sim.stop()?;
    assert_error(sim.send(letter("a", 5)), &["`farm` is stopped"]);
    Ok(())
}

#[test]
fn a_systems_message_reaches_a_later_stage_in_this_pass_and_the_others_in_the_next() -> TestResult {
    let (mut sim, journal) = journaled();
    let send = once(|control| {
        for system in ["earlier", "mate", "later"] {
            control.send(letter(system, 1)).unwrap();
        }
    });
    let [earlier, mate, later] = ["earlier", "mate", "later"].map(|name| journal.reader(name));
    sim.add_systems((earlier, (send, mate), later).chain())?;
    assert_eq!(sim.plan()?.stages().len(), 3);
    assert_eq!(journal.after_pass(&mut sim), ["later got 1"]);
    assert_eq!(
        journal.after_pass(&mut sim),
        ["earlier got 1", "mate got 1"]
    );
    assert_eq!(journal.after_pass(&mut sim), NOTHING);
    Ok(())
}

#[test]
fn a_system_that_messages_itself_reads_that_in_the_next_pass() -> TestResult {
    let (mut sim, journal) = journaled();
    let seen = journal.clone();
    let echo = move |inbox: Inbox, mut control: Control, time: Time| {
        control.send(letter("echo", time.pass())).unwrap();
        inbox.for_each(|message| seen.note(format!("{} in {}", message["body"], time.pass())));
    };
    sim.add_system(echo.named("echo"))?;
    sim.run(3)?;
    assert_eq!(journal.take(), ["0 in 1", "1 in 2"]);
    Ok(())
}

#[test]
fn messages_from_hooks_deferred_functions_and_exclusive_systems_arrive_in_that_pass() -> TestResult
{
    let (mut sim, journal) = journaled();
    let send = |body: u8| move |world: &mut World| world.control()?.send(letter("a", body));
    sim.add_systems((send(2).on_init(send(1)), journal.reader("a")))?;
    assert_eq!(journal.after_pass(&mut sim), ["a got 1", "a got 2"]);
    sim.defer(|sim| sim.send(letter("a", 3)))?;
    assert_eq!(journal.after_pass(&mut sim), ["a got 3", "a got 2"]);
    Ok(())
}

#[test]
fn a_message_from_outside_during_a_pass_waits_for_the_next() -> TestResult {
    let (mut sim, journal) = journaled();
    let handle = sim.handle();
    let send_both_ways = once(move |control| {
        handle.send(letter("a", 2)).unwrap();
        control.send(letter("a", 1)).unwrap();
    });
    sim.add_systems((send_both_ways, journal.reader("a")).chain())?;
    assert_eq!(journal.after_pass(&mut sim), ["a got 1"]);
    assert_eq!(journal.after_pass(&mut sim), ["a got 2"]);
    Ok(())
}

#[test]
fn unread_messages_keep_in_order() -> TestResult {
    let (mut sim, journal) = journaled();
    sim.add_system(slow_reader(&journal).run_if(|time: Time| time.pass() >= 2))?;
    for body in 1..=3 {
        sim.send(letter("slow", body))?;
        sim.update()?;
    }
    sim.run(5)?;
    assert_eq!(journal.take(), ["1, 2 left", "2, 1 left", "3, 0 left"]);
    Ok(())
}

#[test]
fn messages_outlast_a_failed_pass() -> TestResult {
    let (mut sim, journal) = journaled();
    let send_and_panic = once(|control| {
        control.send(letter("a", 2)).unwrap();
        panic!("no luck");
    });
    sim.add_systems((send_and_panic, journal.reader("a")).chain())?;
    sim.send(letter("a", 1))?;
    assert_error(sim.update(), &["no luck"]);
    journal.take();
    assert_eq!(journal.after_pass(&mut sim), ["a got 1", "a got 2"]);
    Ok(())
}

#[test]
fn past_the_mailbox_limit_sending_fails_until_the_system_has_read() -> TestResult {
    let (mut sim, journal) = journaled_with(Container::builder().mailbox_limit(2));
    sim.add_systems((slow_reader(&journal), (|_: Inbox| {}).named("other")))?;
    sim.send(letter("slow", 1))?;
    sim.send(letter("slow", 2))?;
    assert_error(
        sim.send(letter("slow", 0)),
        &["`slow`", "`main`", "2 unread", "mailbox_limit"],
    );
    sim.send(letter("other", 1))?;

    sim.update()?;
    sim.send(letter("slow", 3))?;
    assert!(matches!(
        sim.send(letter("slow", 0)),
        Err(Error::MailboxFull { .. })
    ));
    sim.run(5)?;
    assert_eq!(journal.take(), ["1, 1 left", "2, 1 left", "3, 0 left"]);
    Ok(())
}

#[test]
fn a_system_learns_of_a_full_mailbox_in_the_send() -> TestResult {
    let (mut sim, journal) = journaled_with(Container::builder().mailbox_limit(2));
    let send = once(|control| {
        let accepted = [1, 2, 3].map(|body| control.send(letter("a", body)).is_ok());
        assert_eq!(accepted, [true, true, false]);
    });
    sim.add_systems((send, journal.reader("a")).chain())?;
    assert_eq!(journal.after_pass(&mut sim), ["a got 1", "a got 2"]);
    Ok(())
}

#[test]
fn messages_that_an_earlier_stage_has_read_leave_room_in_that_pass() -> TestResult {
    let (mut sim, journal) = journaled_with(Container::builder().mailbox_limit(1));
    let send = |mut control: Control, time: Time| control.send(letter("a", time.pass()));
    sim.add_systems((journal.reader("a"), send).chain())?;
    sim.run(3)?;
    assert_eq!(journal.take(), ["a got 0", "a got 1"]);
    Ok(())
}
