//! What stage-mates send, defer and add is merged in system order, however they were run.

use crate::support::*;
use std::sync::mpsc::channel;
use weft_ecs::prelude::*;
use weft_ecs::{Dispatch, SystemConfig};

const THREAD_COUNTS: [usize; 3] = [1, 2, 8];

fn pooled(threads: usize) -> (Container, Journal) {
    journaled_with(
        Container::builder()
            .threads(threads)
            .dispatch(Dispatch::Pooled),
    )
}

/// Sends and defers `number * 10` and the next integer.
fn record(number: i32, control: &mut Control, journal: &Journal) {
    for body in [number * 10, number * 10 + 1] {
        control.send(letter("reader", body)).unwrap();
        let journal = journal.clone();
        control.defer(move |_| journal.note(format!("deferred {body}")));
    }
}

/// What the reader and the deferred functions note for these senders.
fn expected(numbers: impl Iterator<Item = i32> + Clone) -> [Vec<String>; 2] {
    let bodies = numbers.flat_map(|number| [number * 10, number * 10 + 1]);
    ["reader got", "deferred"].map(|what| {
        bodies
            .clone()
            .map(|body| format!("{what} {body}"))
            .collect()
    })
}

#[test]
fn what_stage_mates_send_and_defer_is_merged_in_system_order() -> TestResult {
    for threads in THREAD_COUNTS {
        let (mut sim, journal) = pooled(threads);
        // Priorities set the system order against the order of registration.
        let sender = |number: i32| {
            let journal = journal.clone();
            (move |mut control: Control| record(number, &mut control, &journal)).priority(number)
        };
        let senders: Vec<SystemConfig> = (0..16).map(sender).collect();
        sim.add_systems((senders, journal.reader("reader")).chain())?;
        assert_eq!(sim.plan()?.stages().len(), 2);

        let [messages, functions] = expected((0..16).rev());
        assert_eq!(journal.after_pass(&mut sim), messages);
        let both = [functions, messages].concat();
        for _ in 0..50 {
            assert_eq!(journal.after_pass(&mut sim), both, "{threads} threads");
        }
    }
    Ok(())
}

#[test]
fn system_order_holds_when_the_later_stage_mate_finishes_first() {
    for threads in [2, 8] {
        without_hanging(move || {
            let (mut sim, journal) = pooled(threads);
            let (finish, finished) = channel();
            let (early, late) = (journal.clone(), journal.clone());
            let first = once(move |control| {
                receive(&finished);
                record(0, control, &early);
            });
            let second = once(move |control| {
                record(1, control, &late);
                finish.send(()).unwrap();
            });
            sim.add_systems(((first, second.named("second")), journal.reader("reader")).chain())?;
            sim.run(2)?;
            assert_eq!(journal.take(), expected(0..2).concat());
            Ok(())
        });
    }
}

#[test]
fn systems_that_stage_mates_add_are_registered_in_system_order() -> TestResult {
    for threads in THREAD_COUNTS {
        let (mut sim, _) = pooled(threads);
        let adder = |name: &'static str| {
            once(move |control| control.add_system(idle.named(name))).named(format!("add {name}"))
        };
        let names = ["d", "a", "c", "b"];
        sim.add_systems(Vec::from(names.map(adder)))?;
        sim.update()?;
        assert_eq!(sim.status().systems[names.len()..], names);
    }
    Ok(())
}
