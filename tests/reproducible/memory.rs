//! Saving and loading stream, and a bad file cannot ask for memory.

use crate::format::{assemble, assemble_bytes, encode, header, records};
use crate::support::*;
use ciborium::cbor;
use std::{fs, io};
use weft_ecs::prelude::*;

const KIB: u64 = 1_024;
const ROWS: u32 = 100_000;

/// The most bytes that `work` holds at once, on this thread.
fn peak(work: impl FnOnce()) -> u64 {
    allocation_counter::measure(work).bytes_max
}

/// Returns the container and the bytes that its entities take.
fn large() -> (Container, u64) {
    let mut sim = built(nothing);
    let size = peak(|| {
        _ = sim
            .world_mut()
            .spawn_batch((0..ROWS).map(|n| (Age(n), Heat(n))))
    });
    assert!(size > 4_000 * KIB, "{size}");
    (sim, size)
}

#[test]
fn saving_holds_little_beside_the_world() {
    let (mut sim, _) = large();
    sim.world_mut().insert_resource("x".repeat(4_000_000));
    let used = peak(|| sim.save_to(io::sink()).unwrap());
    assert!(used < 200 * KIB, "{used}");
}

#[test]
fn loading_holds_little_beside_the_new_world_and_a_damaged_file_next_to_nothing() -> SystemResult {
    let (folder, (mut original, size)) = (tempfile::tempdir()?, large());
    let path = folder.path().join("large");
    original.save(&path)?;
    let mut sim = built(nothing);
    let used = peak(|| sim.load(&path).unwrap());
    assert!(used < size * 3 / 2, "{used} for {size}");

    let mut bytes = fs::read(&path)?;
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(&path, bytes)?;
    let used = peak(|| assert!(sim.load(&path).is_err()));
    assert!(used < 200 * KIB, "{used}");
    Ok(())
}

#[test]
fn no_length_or_count_in_a_file_is_trusted_with_memory() -> SystemResult {
    let mut sim = built(nothing);
    sim.world_mut().spawn(Age(1));
    let genuine = records(&checkpoint(&mut sim));
    let mut files = vec![[header(1), vec![0xff; 4]].concat()];
    let huge = u64::MAX / 2;
    for (position, record) in genuine.iter().enumerate() {
        // A byte string, a text, an array and a map that claim to be huge.
        for head in [0x5b, 0x7b, 0x9b, 0xbb] {
            let claim = [&[head][..], &huge.to_be_bytes()].concat();
            files.push(assemble_bytes(
                genuine[..position].iter().map(encode).chain([claim]),
            ));
        }
        let entries = record.as_map().map_or(&[][..], Vec::as_slice);
        for (entry, _) in entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| entry.1.is_integer())
        {
            let mut forged = genuine[..genuine.len() - 1].to_vec();
            forged[position].as_map_mut().unwrap()[entry].1 = cbor!(huge)?;
            files.push(assemble(&forged));
        }
    }
    for file in files {
        let used = peak(|| assert!(sim.load_from(&*file).is_err()));
        assert!(used < 1_300 * KIB, "{used}");
    }
    Ok(())
}
