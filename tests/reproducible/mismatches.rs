//! A checkpoint of other systems or types is refused with the cause, and changes nothing.

use crate::common::{idle, quiet, values};
use crate::support::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use weft_ecs::prelude::*;
use weft_ecs::{Error, SystemConfig};

#[track_caller]
fn assert_mismatch(mut saved: Container, mut loading: Container, words: &[&str]) {
    loading.world_mut().spawn(Heat(1));
    loading.update().unwrap();
    let error = assert_refused(&mut loading, &checkpoint(&mut saved), words);
    assert!(matches!(error, Error::CheckpointMismatch { .. }), "{error}");
    loading.update().unwrap();
}

fn with_systems(systems: impl IntoIterator<Item = SystemConfig>) -> Container {
    built(|sim| Ok(sim.add_systems(Vec::from_iter(systems)).map(drop)?))
}

fn with_system<M>(system: impl IntoSystems<M, Config = SystemConfig>) -> Container {
    with_systems([system.named("work")])
}

fn with_component<T: Component>(value: T) -> Container {
    let mut sim = built(nothing);
    sim.world_mut().spawn(value);
    sim
}

fn with_resource<T: Serialize + DeserializeOwned + Send + Sync + 'static>(value: T) -> Container {
    let mut sim = built(nothing);
    sim.world_mut().register_saved::<T>("Body").unwrap();
    sim.world_mut().insert_resource(value);
    sim
}

#[test]
fn a_missing_an_extra_or_a_moved_system_is_named() {
    let named = |names: &[&str]| with_systems(names.iter().map(|name| idle(name)));
    assert_mismatch(
        named(&["a", "b"]),
        named(&["a"]),
        &["`b`, which the container lacks"],
    );
    assert_mismatch(
        named(&["b"]),
        named(&["a", "b"]),
        &["container has system `a`"],
    );
    assert_mismatch(
        named(&["a", "b", "c"]),
        named(&["a", "c", "b"]),
        &["`b`", "order"],
    );
}

#[test]
fn a_system_that_keeps_other_things_is_named() {
    let kinds: [fn() -> Container; 5] = [
        || with_system(|| {}),
        || with_system(|_: Local<u8>| {}),
        || with_system(|_: Local<u16>| {}),
        || with_system(|_: EventReader<u8>| {}),
        || with_system(|_: Removed<Heat>| {}),
    ];
    for (row, saved) in kinds.iter().enumerate() {
        for loading in kinds[..row].iter().chain(&kinds[row + 1..]) {
            assert_mismatch(saved(), loading(), &["`work`", "other parameters"]);
        }
    }
}

#[test]
fn unread_messages_or_events_need_their_reader() -> SystemResult {
    let with_mail = with_system(|_: Inbox| {});
    with_mail.send(json!({"destination": {"system": "work"}}))?;
    assert_mismatch(with_mail, with_system(|| {}), &["`work`"]);

    let mut with_event = with_system(|_: EventReader<u8>| {});
    with_event.world_mut().send_event(1_u8);
    assert_mismatch(
        with_event,
        with_system(|_: EventReader<u16>| {}),
        &["`work`"],
    );
    Ok(())
}

#[test]
fn a_local_that_was_left_out_is_not_passed_off_as_loaded() {
    let mut saved = with_system(|_: Local<u8>| {});
    saved.world_mut().register_transient::<u8>();
    assert_mismatch(saved, with_system(|_: Local<u8>| {}), &["`work`"]);
}

#[test]
fn an_unknown_type_is_named_with_the_way_to_register_it() {
    #[derive(Component, Default)]
    #[component(transient)]
    struct Cache<T: Default>(T);
    assert_mismatch(
        with_component(Cache(1_u8)),
        built(nothing),
        &["`Cache<u8>`", "register::<Cache<u8>>()"],
    );
    assert_mismatch(
        with_resource(Age(1)),
        built(nothing),
        &["`Body`", "register_saved"],
    );
}

/// Declares versions of one component type.
macro_rules! bodies {
    ($($(#[$option:meta])* struct $Name:ident $fields:tt)*) => {$(
        #[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[component(name = "Body")]
        $(#[$option])*
        pub struct $Name $fields
    )*};
}

bodies! {
    struct Body { mass: f64, prey: Option<u32> }
    #[component(sparse)] struct Sparse { mass: f64, prey: Option<u32> }
    #[component(tracked)] struct Tracked { mass: f64, prey: Option<u32> }
    #[component(transient)] struct Transient { mass: f64, prey: Option<u32> }
    struct Smaller { mass: f64 }
    struct Larger { mass: f64, prey: Option<u32>, charge: f64 }
    struct Renamed { mass: f64, favourite_prey: Option<u32> }
    struct Narrower { mass: f32, prey: Option<u8> }
    struct Textual { mass: String, prey: Option<u32> }
    struct Flattened { #[serde(flatten)] inner: Smaller }
    struct Extended { #[serde(default)] pub charge: f64, pub prey: Option<u64>, pub mass: f64 }
}

pub const BODY: Body = Body {
    mass: 0.1,
    prey: Some(7),
};

#[test]
fn a_component_with_other_options_is_named() {
    let others: [(&str, fn() -> Container); 3] = [
        ("sparse", || with_component(Sparse::default())),
        ("tracked", || with_component(Tracked::default())),
        ("saved", || with_component(Transient::default())),
    ];
    for (option, other) in others {
        let words = ["component `Body`", option];
        assert_mismatch(with_component(BODY), other(), &words);
        assert_mismatch(other(), with_component(BODY), &words);
    }
}

#[test]
fn a_type_that_would_lose_or_lack_data_is_named() {
    fn check<T: Component + Default + Serialize + DeserializeOwned>(cause: &str) {
        assert_mismatch(
            with_component(BODY),
            with_component(T::default()),
            &["`Body`", cause],
        );
        assert_mismatch(
            with_resource(BODY),
            with_resource(T::default()),
            &["`Body`", cause],
        );
    }
    check::<Smaller>("no field `prey`");
    check::<Renamed>("no field `prey`");
    check::<Larger>("missing field `charge`");
    check::<Narrower>("precision");
    check::<Textual>("expected string");
    check::<Flattened>("more fields");
}

#[test]
fn a_shorter_array_or_a_smaller_integer_is_a_mismatch_and_not_damage() {
    assert_mismatch(
        with_resource([1_u8, 2, 3]),
        with_resource([0_u8; 2]),
        &["`Body`", "more fields"],
    );
    assert_mismatch(
        with_resource([300_u16]),
        with_resource([0_u8]),
        &["`Body`", "300"],
    );
}

#[test]
fn fields_may_be_reordered_widened_or_added_with_a_default() -> SystemResult {
    let mut sim = with_component(Extended::default());
    sim.load_from(&*checkpoint(&mut with_component(BODY)))?;
    let expected = Extended {
        charge: 0.0,
        prey: Some(7),
        mass: 0.1,
    };
    assert_eq!(values::<Extended>(sim.world()), [expected]);
    Ok(())
}

#[test]
fn a_system_whose_default_handle_has_changed_resumes_under_the_saved_one() {
    use rand::RngExt;
    fn old_spelling(mut random: Random, mut seen: ResMut<Seen>) {
        seen.note(random.random::<u64>());
    }
    fn new_spelling(random: Random, seen: ResMut<Seen>) {
        old_spelling(random, seen);
    }
    let mut saved = with_systems([old_spelling.into_config()]);
    let bytes = checkpoint(&mut saved);

    let mut unnamed = with_systems([new_spelling.into_config()]);
    assert_refused(&mut unnamed, &bytes, &["`old_spelling`"]);

    let mut named = with_systems([new_spelling.named("old_spelling")]);
    named.load_from(&*bytes).unwrap();
    assert_eq!(seen_in(&mut named, 3), seen_in(&mut saved, 3));
}

#[test]
fn strict_commands_must_be_the_same_but_is_no_part_of_a_digest() -> SystemResult {
    let build = |is_strict: bool| {
        let mut sim = quiet().strict_commands(is_strict).build().unwrap();
        prepare(&mut sim).unwrap();
        sim
    };
    assert_mismatch(build(true), build(false), &["`strict_commands(true)`"]);
    assert_mismatch(build(false), build(true), &["`strict_commands(false)`"]);
    build(true).load_from(&*checkpoint(&mut build(true)))?;
    assert_eq!(build(true).digest()?, build(false).digest()?);
    Ok(())
}
