//! Notes that once broke a check of the `notes` target in `fuzz/`.

#![cfg(feature = "patches")]

use std::fs;
use weft_ecs::data::{Folder, Format, Tables};
use weft_ecs::patches::{Cut, Ranks};
use weft_ecs::prelude::*;
use weft_ecs::{Error, LogSink};
use xxhash_rust::xxh3::xxh3_128;

#[test]
fn a_journal_without_its_start_is_refused_and_the_rows_stay() -> SystemResult {
    let (out, mut saved) = (tempfile::tempdir()?, Vec::new());
    let recorded = || {
        let mut sim = Container::builder().log_sink(LogSink::none()).build()?;
        let tables = Tables::new().series("series", |time: Time| time.pass());
        sim.record(Folder::new(&out, Format::Csv), tables)?;
        Ok::<_, Error>(sim)
    };
    let mut sim = recorded()?;
    sim.run(2)?;
    sim.save_to(&mut saved)?;
    sim.finish_recording()?;
    let table = out.path().join("series.csv");
    let rows = fs::read_to_string(&table)?;

    for journal in ["", r#"{"Start":{"fin"#, "\"End\"\n"] {
        for is_loaded in [false, true] {
            fs::write(out.path().join(".recording/journal.jsonl"), journal)?;
            let mut sim = recorded()?;
            if is_loaded {
                sim.load_from(&*saved)?;
            }
            let error = sim.update().unwrap_err().to_string();
            assert!(error.contains("journal.jsonl` is damaged"), "{error}");
            drop(sim);
            assert_eq!(fs::read_to_string(&table)?, rows);
        }
    }
    Ok(())
}

#[test]
fn a_manifest_with_other_passes_than_its_patches_is_refused() -> SystemResult {
    let (folder, cut) = (tempfile::tempdir()?, Cut::by_key(1, |_| 0)?);
    let mut sim = Container::builder().patches(&Ranks::alone(), cut, |_| Ok(()))?;
    sim.run(2)?;
    sim.save(&folder)?;
    let path = folder.path().join("weft-manifest.json");
    let text = fs::read_to_string(&path)?.replace([' ', '\n'], "");
    let (_, manifest) = text[..text.len() - 1].split_once(r#""manifest":"#).unwrap();

    for passes in [1, u64::MAX] {
        let forged = manifest.replace(r#""passes":2"#, &format!(r#""passes":{passes}"#));
        let (bytes, sum) = (forged.len(), xxh3_128(forged.as_bytes()));
        let checksum = format!(r#"{{"bytes":{bytes},"xxh3":"{sum:032x}"}}"#);
        let text = format!(r#"{{"version":1,"checksum":{checksum},"manifest":{forged}}}"#);
        fs::write(&path, text)?;
        let error = sim.load(&folder).unwrap_err().to_string();
        assert!(error.contains("has 2 passes, but the manifest"), "{error}");
    }
    Ok(())
}
