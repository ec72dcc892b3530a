//! A reader and a writer made from `docs/checkpoints.md` alone, and what they show of the format.

use crate::common::values;
use crate::farm;
use crate::support::*;
use ciborium::{Value, cbor};
use weft_ecs::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const FULL_FRAME: usize = 65_536;

pub fn header(version: u32) -> Vec<u8> {
    let start = [&b"\x89WEFT\r\n\x1a"[..], &version.to_le_bytes()].concat();
    [&start[..], &xxh3_64_with_seed(&start, 0).to_le_bytes()].concat()
}

/// A checkpoint with these records and correct checksums.
pub fn assemble_bytes(records: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let mut file = header(1);
    for record in records.into_iter().chain([Vec::new()]) {
        let needs_empty_frame = record.len().is_multiple_of(FULL_FRAME);
        for frame in record
            .chunks(FULL_FRAME)
            .chain(needs_empty_frame.then_some(&[][..]))
        {
            let seed = u64::from_le_bytes(*file.last_chunk().unwrap());
            file.extend((frame.len() as u32).to_le_bytes());
            file.extend(frame);
            file.extend(xxh3_64_with_seed(frame, seed).to_le_bytes());
        }
    }
    file
}

pub fn encode(record: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(record, &mut bytes).unwrap();
    bytes
}

pub fn assemble(records: &[Value]) -> Vec<u8> {
    assemble_bytes(records.iter().map(encode))
}

pub fn records(file: &[u8]) -> Vec<Value> {
    let (mut rest, mut record, mut records) = (&file[20..], Vec::new(), Vec::new());
    loop {
        let len = u32::from_le_bytes(*rest.first_chunk().unwrap()) as usize;
        record.extend(&rest[4..4 + len]);
        rest = &rest[4 + len + 8..];
        if record.is_empty() {
            return records;
        }
        if len < FULL_FRAME {
            records.push(ciborium::from_reader(&*std::mem::take(&mut record)).unwrap());
        }
    }
}

#[test]
fn the_documented_framing_gives_the_very_bytes_of_a_checkpoint() {
    let bytes = checkpoint(&mut farm::under_way());
    assert_eq!(assemble(&records(&bytes)), bytes);
}

#[test]
fn a_record_may_end_before_at_or_after_the_end_of_a_frame() -> SystemResult {
    // These take a CBOR head of three or five bytes.
    for len in [65_532, 65_533, 65_534, 131_066, 131_067, 131_068] {
        let mut sim = built(nothing);
        sim.world_mut().insert_resource("x".repeat(len));
        let bytes = checkpoint(&mut sim);
        assert!(assemble(&records(&bytes)) == bytes, "{len}");
        let mut fresh = built(nothing);
        fresh.load_from(&*bytes)?;
        assert_eq!(fresh.world().resource::<String>()?.len(), len);
    }
    Ok(())
}

#[test]
fn a_checkpoint_written_from_the_documentation_loads() -> SystemResult {
    let seconds = |secs: u64| cbor!({"secs" => secs, "nanos" => 0}).unwrap();
    let list = |range: std::ops::Range<u32>| Value::Array(range.map(Value::from).collect());
    let column = cbor!({"name" => "Age", "has_values" => true, "has_ticks" => false})?;
    let file = assemble(&[
        cbor!({
            "passes" => 8, "seed" => 1,
            "time" => {"pass" => 7, "elapsed" => seconds(8), "delta" => seconds(1)},
            "clock" => {"Fixed" => seconds(1)},
            "tick" => 20, "pass_start_tick" => 18, "is_before_first_pass" => false,
            "systems_added" => 0,
        })?,
        cbor!([])?,
        cbor!({"slots" => 4_098, "tables" => 2, "sparse_sets" => 0, "free" => 1, "handles" => 1})?,
        list(1..4_097),
        cbor!([1, 5])?,
        cbor!({"columns" => [], "rows" => 0})?,
        cbor!({"columns" => [column], "rows" => 4_097})?,
        list(0..4_096),
        list(100..4_196),
        cbor!([4_096])?,
        cbor!([4_196])?,
        cbor!([4_097])?,
        cbor!([["third", 2]])?,
        cbor!({
            "resources" => ["bool"], "shared" => [], "topics" => [],
            "are_topics_deferred" => false, "queues" => [],
        })?,
        cbor!(true)?,
    ]);
    let mut sim = built(nothing);
    sim.load_from(&*file)?;
    assert!(checkpoint(&mut sim) == file);
    sim.update()?;
    let world = sim.world_mut();
    assert_eq!(values::<Age>(world), Vec::from_iter((100..4_197).map(Age)));
    assert_eq!(
        format!("{:?}", world.entity_by_handle("third")),
        "Some(2v3)"
    );
    assert_eq!(world.spawn(()).to_string(), "4097v5");
    assert_eq!(
        (world.time().pass(), world.time().elapsed()),
        (8, 9 * SECOND)
    );
    Ok(())
}
