//! Inputs that once broke a check of the targets in `fuzz/`.

#![forbid(unsafe_code)]

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use weft_ecs::Error;
use weft_ecs::prelude::*;
use weft_ecs::serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Saves a resource whose CBOR is one byte, and loads the file with `forged` in the place of that byte.
/// Returns the error, and the most memory that loading held.
fn load_forged<T: Serialize + DeserializeOwned + Send + Sync + 'static>(
    resource: T,
    forged: &[u8],
) -> (Error, u64) {
    let (mut sim, mut file) = (Container::builder().build().unwrap(), Vec::new());
    sim.world_mut().register_saved::<T>("T").unwrap();
    sim.world_mut().insert_resource(resource);
    sim.save_to(&mut file).unwrap();

    // The resource's frame and the empty one come last, each with 12 bytes around it.
    file.truncate(file.len() - 25);
    let checksum = xxh3_64_with_seed(forged, u64::from_le_bytes(*file.last_chunk().unwrap()));
    let len = (forged.len() as u32).to_le_bytes();
    file.extend([&len, forged, &checksum.to_le_bytes()].concat());

    let mut error = None;
    let memory = allocation_counter::measure(|| error = sim.load_from(&*file).err());
    (error.unwrap(), memory.bytes_max)
}

#[test]
fn lists_inside_each_other_that_all_claim_to_be_long_take_little_memory() {
    #[derive(Serialize, Deserialize)]
    struct Tree(Vec<Tree>);

    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Buffered {
        Count(u8),
    }

    for length in [[0, 0, 0x10, 0], [0xff; 4]] {
        let claims = [&[0x9a][..], &length].concat().repeat(200);
        let tree = load_forged(Tree(Vec::new()), &claims);
        for (error, memory) in [tree, load_forged(Buffered::Count(0), &claims)] {
            assert!(matches!(error, Error::CheckpointMismatch { .. }), "{error}");
            assert!(memory < 5 << 20, "{memory}");
        }
    }
}

#[test]
fn a_type_that_nests_without_reading_a_byte_does_not_overflow_the_stack() {
    #[derive(Serialize, Deserialize)]
    struct Chain(Option<Box<Chain>>);

    let (error, _) = load_forged(Chain(None), &[0]);
    assert!(error.to_string().contains("nested too deeply"), "{error}");
}

#[test]
fn a_message_is_refused_before_it_is_too_deep_to_be_saved() -> Result<(), Error> {
    let message = |depth: usize| {
        let body = (1..depth).fold(Value::Null, |inner, level| match level % 2 {
            0 => json!([0, inner]),
            _ => json!({"a": 0, "b": inner}),
        });
        json!({"destination": {"system": "in"}, "body": body})
    };
    let (mut sim, mut file) = (Container::builder().build()?, Vec::new());
    let keep = |mut inbox: Inbox, mut last: ResMut<Value>| *last = inbox.next().into();
    sim.world_mut().insert_resource(Value::Null);
    sim.add_system(keep.named("in"))?;
    for depth in [65, 99] {
        let error = sim.send(message(depth)).unwrap_err().to_string();
        assert!(error.contains("nested at most 64 deep"), "{error}");
    }
    sim.send(message(64))?;
    sim.save_to(&mut file)?;
    sim.load_from(&*file)?;
    sim.update()?;
    assert_eq!(*sim.world().resource::<Value>()?, message(64));
    Ok(())
}

fn hears(pattern: &str, name: &str) -> Result<bool, Error> {
    let mut world = World::new();
    world.subscribe(Handler::topic(pattern, |world, _| _ = world.spawn(())))?;
    world.publish(name, ());
    Ok(!world.is_empty())
}

#[test]
fn a_double_star_means_the_same_wherever_it_stands() -> Result<(), Error> {
    for (pattern, matching, other) in [
        ("a/{b,**}", "a/c/d", "b/c"),
        ("a/{**,b}", "a/c/d", "a"),
        ("a/{**/**}", "a/c/d", "a"),
        ("**/", "a/b/", "a"),
    ] {
        assert!(hears(pattern, matching)?, "{pattern} on {matching}");
        assert!(!hears(pattern, other)?, "{pattern} on {other}");
    }
    Ok(())
}

#[test]
fn a_pattern_that_would_match_other_names_than_it_seems_to_is_refused() -> Result<(), Error> {
    for (pattern, cause) in [
        ("a/**.hit", "whole segment"),
        ("a**", "whole segment"),
        (r"{a\,**}", "whole segment"),
        ("caf[éè]", "only ASCII"),
        (r"[a\]]", r"no `\`"),
        ("[[:digt:]]", "[:name:]"),
        ("[0-9-_]", "first or last"),
    ] {
        let error = hears(pattern, "").unwrap_err().to_string();
        assert!(error.contains(pattern) && error.contains(cause), "{error}");
    }
    assert!(hears(r"[0-9_-][-a][]**]\**caf{é,è}", "--**cafè")?);
    Ok(())
}
