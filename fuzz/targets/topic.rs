//! Subscribes to a pattern, publishes names, and compares with an independent matcher.
//!
//! The input is the pattern and then the names, with a space before each.

#![no_main]

use weft_ecs::prelude::*;
use weft_ecs_fuzz::{glob, seeds};

libfuzzer_sys::fuzz_target!(
    init: seeds::plant("topic", seeds::PATTERNS),
    |input: &str| check(input)
);

fn check(input: &str) {
    let (pattern, names) = input.split_once(' ').unwrap_or((input, ""));
    let mut world = World::new();
    let handler = Handler::topic(pattern, |world, _| _ = world.insert_resource(true));
    let subscribed = world.subscribe(handler);
    let is_well_formed = glob::matches(pattern, "").is_some();
    assert_eq!(subscribed.is_ok(), is_well_formed, "{pattern:?}");
    if let Err(error) = subscribed {
        return assert!(error.to_string().contains("the topic pattern"), "{error}");
    }
    // Few random names would match, so some are made from the pattern.
    let derived = ["", "a", "é", "a/b"].map(|filler| {
        let plain = pattern.replace(['[', ']', '{', '}', '\\'], "");
        plain.replace(['*', '?'], filler)
    });
    for name in (names.split(' ').take(8)).chain(derived.iter().map(String::as_str)) {
        world.insert_resource(false);
        world.publish(name, ());
        let expected = glob::matches(pattern, name);
        let was_heard = *world.resource::<bool>().unwrap();
        assert_eq!(Some(was_heard), expected, "{pattern:?} on {name:?}");
    }
}
