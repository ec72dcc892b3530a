//! What format 1 makes of types that have changed since the save, and of values longer than a frame.

use crate::common::values;
use crate::fixture::SMALL_1;
use crate::format::{self, Column, assemble, column, records, records_of};
use crate::mismatches::{
    BODY, Body, Extended, Flattened, Larger, Narrower, Renamed, Smaller, Sparse, Textual, Tracked,
    Transient,
};
use crate::support::*;
use ciborium::cbor;
use serde::de::{DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use std::collections::HashSet;
use std::fmt;
use weft_ecs::Error;
use weft_ecs::prelude::*;

#[track_caller]
fn assert_mismatch(file: &[u8], mut loading: Container, words: &[&str]) {
    loading.world_mut().spawn(Heat(1));
    loading.update().unwrap();
    let error = assert_refused(&mut loading, file, words);
    assert!(matches!(error, Error::CheckpointMismatch { .. }), "{error}");
    loading.update().unwrap();
}

fn with_component<T: Component + Default>() -> Container {
    let mut sim = built(nothing);
    sim.world_mut().spawn(T::default());
    sim
}

fn with_resource<T: Serialize + DeserializeOwned + Send + Sync + 'static>() -> Container {
    built(|sim| Ok(sim.world_mut().register_saved::<T>("Body")?))
}

fn one_body() -> Vec<u8> {
    assemble(&records_of(&[column("Body", [BODY])], &[]))
}

#[test]
fn an_unknown_type_is_named_with_the_way_to_register_it() {
    let file = assemble(&records_of(&[column("Stranger", [1])], &[]));
    assert_mismatch(
        &file,
        built(nothing),
        &["`Stranger`", "register::<Stranger>()"],
    );
    let file = format::with_resource("Body", 1);
    assert_mismatch(&file, built(nothing), &["`Body`", "register_saved"]);
}

#[test]
fn a_component_with_other_options_is_named() -> SystemResult {
    let words = |option: &'static str| ["component `Body`", option];
    assert_mismatch(&one_body(), with_component::<Sparse>(), &words("sparse"));
    assert_mismatch(&one_body(), with_component::<Tracked>(), &words("tracked"));
    assert_mismatch(&one_body(), with_component::<Transient>(), &words("saved"));

    let tracked = Column {
        has_ticks: true,
        ..column("Body", [BODY])
    };
    let file = assemble(&records_of(&[tracked], &[]));
    assert_mismatch(&file, with_component::<Body>(), &words("tracked"));
    // The heads of this file's table and of its sparse set.
    for (position, has_values, option) in [(5, false, "saved"), (8, true, "sparse")] {
        let head = cbor!({"name" => "Body", "has_values" => has_values, "has_ticks" => false})?;
        let mut file = records(SMALL_1);
        file[position] = cbor!({"columns" => [head], "rows" => 2})?;
        assert_mismatch(&assemble(&file), with_component::<Body>(), &words(option));
    }
    Ok(())
}

#[test]
fn a_type_that_would_lose_or_lack_data_is_named() {
    fn check<T: Component + Default + Serialize + DeserializeOwned>(cause: &str) {
        assert_mismatch(&one_body(), with_component::<T>(), &["`Body`", cause]);
        let file = format::with_resource("Body", BODY);
        assert_mismatch(&file, with_resource::<T>(), &["`Body`", cause]);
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
    let file = format::with_resource("Body", [1, 2, 3]);
    assert_mismatch(
        &file,
        with_resource::<[u8; 2]>(),
        &["`Body`", "more fields"],
    );
    let file = format::with_resource("Body", [300]);
    assert_mismatch(&file, with_resource::<[u8; 1]>(), &["`Body`", "300"]);
}

#[test]
fn fields_may_be_reordered_widened_or_added_with_a_default() -> SystemResult {
    let mut sim = with_component::<Extended>();
    sim.load_from(&*one_body())?;
    let expected = Extended {
        charge: 0.0,
        prey: Some(7),
        mass: 0.1,
    };
    assert_eq!(values::<Extended>(sim.world()), [expected]);
    Ok(())
}

#[track_caller]
fn assert_loads<T>(value: T)
where
    T: Serialize + DeserializeOwned + PartialEq + Send + Sync + 'static,
{
    let mut sim = with_resource::<T>();
    sim.load_from(&*format::with_resource("Body", &value))
        .unwrap();
    assert!(*sim.world().resource::<T>().unwrap() == value);
}

#[test]
fn long_text_and_a_hash_set_come_back() {
    assert_loads("é\0".repeat(40_000));
    assert_loads(serde_json::json!({"k".repeat(100_000): "v".repeat(100_000)}));
    assert_loads(HashSet::<i16>::from_iter(-30..30));
}

#[test]
fn a_hand_written_visitor_gets_a_long_string() {
    #[derive(Clone, Debug, PartialEq, Serialize)]
    struct Genome(String);
    impl Visitor<'_> for Genome {
        type Value = Self;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("bases")
        }

        fn visit_str<E>(self, bases: &str) -> Result<Self, E> {
            Ok(Self(bases.into()))
        }
    }
    impl<'de> Deserialize<'de> for Genome {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            deserializer.deserialize_str(Self(String::new()))
        }
    }
    assert_loads(Genome("ACGT".repeat(50_000)));
}
