//! What recording costs, with the same run recorded in several ways that take turns.

use crate::parameters::Town;
use crate::timing::median;
use crate::{DAYS, PEOPLE, populated, tables};
use std::time::Instant;
use weft_ecs::data::{Folder, Format, Tables};
use weft_ecs::prelude::*;

const TURNS: u64 = 5;

/// A second side without a recording shows the noise.
const SIDES: &[(&str, Option<(Format, fn() -> Tables)>)] = &[
    ("nothing", None),
    ("nothing, again", None),
    ("`series`, CSV", Some((Format::Csv, series))),
    #[cfg(feature = "parquet")]
    ("`series`, Parquet", Some((Format::Parquet, series))),
    ("all three, CSV", Some((Format::Csv, tables::all))),
    #[cfg(feature = "parquet")]
    ("all three, Parquet", Some((Format::Parquet, tables::all))),
];

fn series() -> Tables {
    Tables::new().series("series", tables::counts)
}

/// The seconds of each side, in all and on the two days on which a recording begins and ends. The machine's speed
/// drifts by more than a series costs, so the sides take turns day by day.
fn turn(town: &Town, seed: u64) -> Result<Vec<[f64; 2]>, Box<dyn std::error::Error + Send + Sync>> {
    let folder = tempfile::tempdir()?;
    let sims = SIDES.iter().map(|_| populated(town, seed, 2));
    let mut sims = sims.collect::<Result<Vec<_>, _>>()?;
    let mut seconds = vec![[0.0; 2]; SIDES.len()];
    for day in 1..=DAYS {
        for side in (0..SIDES.len()).map(|side| (side + day as usize) % SIDES.len()) {
            let (sim, start) = (&mut sims[side], Instant::now());
            if let (1, Some((format, tables))) = (day, SIDES[side].1) {
                let path = folder.path().join(side.to_string());
                sim.record(Folder::new(path, format), tables())?;
            }
            sim.update()?;
            if day == DAYS {
                sim.finish_recording()?;
            }
            let taken = start.elapsed().as_secs_f64();
            seconds[side][0] += taken;
            if day == 1 || day == DAYS {
                seconds[side][1] += taken;
            }
        }
    }
    let unrecorded = sims[0].digest()?;
    for (sim, (name, _)) in sims.iter_mut().zip(SIDES).skip(1) {
        assert_eq!(sim.digest()?, unrecorded, "{name}");
    }
    Ok(seconds)
}

pub fn measure(town: &Town) -> SystemResult {
    let turns = (1..=TURNS).map(|seed| turn(town, seed));
    let turns = turns.collect::<Result<Vec<_>, _>>()?;
    println!("{PEOPLE} people for {DAYS} days on two threads: the medians of {TURNS} turns.\n");
    println!(
        "| Recorded | Seconds | Added time | Least | Most | Added on the first and last day |\n|---|---|---|---|---|---|"
    );
    for (side, (name, _)) in SIDES.iter().enumerate() {
        let seconds = median(turns.iter().map(|turn| turn[side][0]));
        let added = || (turns.iter()).map(|turn| 100.0 * (turn[side][0] / turn[0][0] - 1.0));
        let least = added().fold(f64::MAX, f64::min);
        let (middle, most) = (median(added()), added().fold(f64::MIN, f64::max));
        let ends = 1000.0 * median(turns.iter().map(|turn| turn[side][1] - turn[0][1]));
        println!(
            "| {name} | {seconds:.3} | {middle:+.1}% | {least:+.1}% | {most:+.1}% | {ends:+.0} ms |"
        );
    }
    Ok(())
}
