//! Four rounds of a `repeat` against the same systems added four times.
//!
//! `cargo bench --bench repeats`. The two take turns, and each figure is the median of the unrolled form's time
//! divided by the repeat's. So above 1 the repeat is faster.

#[path = "support/mixed.rs"]
mod mixed;
#[path = "support/timing.rs"]
mod timing;

use std::time::Instant;
use weft_ecs::prelude::*;
use weft_ecs::schedules::repeat;
use weft_ecs::{Error, SystemConfig};

const ROUNDS: u32 = 4;
const TURNS: usize = 21;

type Group = fn() -> Vec<SystemConfig>;

fn few_row_systems() -> Vec<SystemConfig> {
    mixed::row_systems().into_iter().take(3).collect()
}

/// The ordinary system in the middle keeps a tile from going through all the rounds.
fn both_kinds() -> Vec<SystemConfig> {
    let mut systems = mixed::row_systems();
    systems[16] = mixed::query_systems().swap_remove(16);
    systems
}

fn ratio(group: Group, threads: usize, entities: usize) -> Result<f64, Error> {
    let mut sims = [(); 2].map(|()| mixed::populated(threads, entities, Vec::new()));
    sims[0].add_systems(Vec::from_iter((0..ROUNDS).map(|_| group())).chain())?;
    sims[1].add_system(repeat(ROUNDS, group()))?;
    let passes = (400_000 / entities as u64).max(1);
    let mut ratios = Vec::new();
    for _ in 0..TURNS {
        let mut seconds = [0.0; 2];
        for (sim, seconds) in sims.iter_mut().zip(&mut seconds) {
            let start = Instant::now();
            sim.run(passes)?;
            *seconds = start.elapsed().as_secs_f64();
        }
        ratios.push(seconds[0] / seconds[1]);
    }
    assert_eq!(mixed::values(&sims[0]), mixed::values(&sims[1]));
    Ok(timing::median(ratios))
}

fn main() -> Result<(), Error> {
    let groups: [(&str, Group); 4] = [
        ("3 row systems", few_row_systems),
        ("32 row systems", mixed::row_systems),
        ("32 ordinary systems", mixed::query_systems),
        ("31 row systems, 1 ordinary", both_kinds),
    ];
    println!("{:26}  {:>9}  1 thread  2 threads", "group", "entities");
    for (name, group) in groups {
        for entities in [1_000, 30_000, 1_000_000] {
            let (one, two) = (ratio(group, 1, entities)?, ratio(group, 2, entities)?);
            println!("{name:26}  {entities:>9}  {one:>8.2}  {two:>9.2}");
        }
    }
    Ok(())
}
