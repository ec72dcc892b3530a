//! What `migrate` costs for each entity that stays and each that leaves, on one thread.
//!
//! `cargo bench --bench migrate`

use serde::{Deserialize, Serialize};
use std::time::Instant;
use weft_ecs::Error;
use weft_ecs::patches::{Cut, Patches, Ranks, migrate};
use weft_ecs::prelude::*;

const PARTS: usize = 4;
const SIDE: f32 = PARTS as f32;
const TURNS: usize = 15;
const PASSES: u64 = 8;

#[derive(Component, Serialize, Deserialize)]
struct Position([f32; 2]);

#[derive(Component, Serialize, Deserialize)]
struct Velocity {
    x: f32,
    y: f32,
}

#[derive(Component, Serialize, Deserialize)]
struct Energy(f32);

#[derive(Component, Serialize, Deserialize)]
struct Hunter;

fn fly(position: &mut Position, velocity: &Velocity) {
    let wrap = |x: f32| x + if x < 0.0 { SIDE } else { 0.0 } - if x >= SIDE { SIDE } else { 0.0 };
    position.0 = [position.0[0] + velocity.x, position.0[1] + velocity.y].map(wrap);
}

/// A number from 0 to 1 that looks random.
fn noise(seed: usize) -> f32 {
    let mixed = (seed as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((mixed ^ mixed >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93) >> 40) as f32 / (1 << 24) as f32
}

/// A patch has sides of 1, so the share `leaving` of the entities crosses an edge in each pass.
fn model(entities: usize, leaving: f32, migrates: bool) -> Result<Patches, Error> {
    let cut = Cut::periodic([0.0; 2], [SIDE; 2], [PARTS; 2])?;
    let mut sim = (Container::builder().threads(1)).patches(&Ranks::alone(), cut, move |sim| {
        sim.add_system(each(fly))?;
        if migrates {
            sim.add_system(migrate(|position: &Position| position.0).after(fly))?;
        }
        Ok(())
    })?;
    sim.each_patch(|world, patch| {
        let ([min, _], count) = (patch.corners::<2>().unwrap(), entities / patch.count());
        for number in patch.index() * count..(patch.index() + 1) * count {
            let position = [0, 1].map(|axis| min[axis] as f32 + noise(4 * number + axis));
            let [x, y] = [2, 3].map(|axis| (noise(4 * number + axis) - 0.5) * 2.0 * leaving);
            let entity = world.spawn((Position(position), Velocity { x, y }, Energy(1.0)));
            if number % 5 == 0 {
                world.insert(entity, Hunter).unwrap();
            }
        }
    })?;
    Ok(sim)
}

/// A sum that does not depend on where the entities are kept.
fn checksum(sim: &mut Patches) -> Result<u64, Error> {
    let bits = |position: &Position| {
        position
            .0
            .map(|x| u64::from(x.to_bits()))
            .iter()
            .sum::<u64>()
    };
    let sums = sim.gather(|world, _| world.query::<&Position>().iter().map(bits).sum::<u64>())?;
    Ok(sums.iter().sum())
}

/// The microseconds that `migrate` adds to one pass of one patch.
fn cost(entities: usize, leaving: f32) -> Result<f64, Error> {
    let mut sides = [
        model(entities, leaving, false)?,
        model(entities, leaving, true)?,
    ];
    let mut fastest = [f64::INFINITY; 2];
    for _ in 0..TURNS {
        for (sim, fastest) in sides.iter_mut().zip(&mut fastest) {
            let start = Instant::now();
            sim.run(PASSES)?;
            *fastest = fastest.min(start.elapsed().as_secs_f64());
        }
    }
    assert_eq!(checksum(&mut sides[0])?, checksum(&mut sides[1])?);
    Ok((fastest[1] - fastest[0]) * 1e6 / PASSES as f64 / (PARTS * PARTS) as f64)
}

fn main() -> Result<(), Error> {
    println!(
        "| Entities a patch | Leaving | µs a patch and pass | ns an entity | ns more a leaver |"
    );
    println!("|---|---|---|---|---|");
    for entities in [16_000, 160_000, 1_000_000] {
        let (per_patch, search) = ((entities / (PARTS * PARTS)) as f64, cost(entities, 0.0)?);
        println!(
            "| {per_patch} | 0% | {search:.1} | {:.2} | |",
            search * 1e3 / per_patch
        );
        for leaving in [0.01, 0.1] {
            let cost = cost(entities, leaving)?;
            println!(
                "| {per_patch} | {:.0}% | {cost:.1} | {:.2} | {:.0} |",
                leaving * 100.0,
                cost * 1e3 / per_patch,
                (cost - search) * 1e3 / (per_patch * f64::from(leaving))
            );
        }
    }
    Ok(())
}
