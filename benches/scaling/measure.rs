//! Timing one size of world at each thread count.

use crate::mixed::{ACCESS, populated, row_systems, run_plain};
use serde::Serialize;
use std::error::Error;
use std::time::{Duration, Instant};
use weft_ecs::rayon::ThreadPoolBuilder;
use weft_ecs::rayon::prelude::*;

const SAMPLES: usize = 7;
const SAMPLE_TIME: Duration = Duration::from_millis(30);
const RAYON_TILE_ROWS: usize = 2_000;

#[derive(Clone, Copy)]
pub struct Size {
    pub entities: usize,
    pub systems: usize,
}

/// Speed-ups are against the same code on one thread, and efficiency is speed-up per thread.
#[derive(Serialize)]
pub struct Row {
    pub entities: usize,
    pub systems: usize,
    pub threads: usize,
    pub weft_micros: f64,
    pub weft_speedup: f64,
    pub weft_efficiency: f64,
    pub rayon_micros: f64,
    pub rayon_speedup: f64,
    pub rayon_efficiency: f64,
}

pub fn scale(size: Size, thread_counts: &[usize]) -> Result<Vec<Row>, Box<dyn Error>> {
    let times: Vec<[f64; 2]> = thread_counts
        .iter()
        .map(|&threads| time_both(size, threads))
        .collect::<Result<_, _>>()?;
    let row = |(&threads, &[weft, rayon]): (&usize, &[f64; 2])| {
        let (weft_speedup, rayon_speedup) = (times[0][0] / weft, times[0][1] / rayon);
        Row {
            entities: size.entities,
            systems: size.systems,
            threads,
            weft_micros: weft,
            weft_speedup,
            weft_efficiency: weft_speedup / threads as f64,
            rayon_micros: rayon,
            rayon_speedup,
            rayon_efficiency: rayon_speedup / threads as f64,
        }
    };
    Ok(thread_counts.iter().zip(&times).map(row).collect())
}

/// The median microseconds per pass of the engine and of rayon, which take turns.
fn time_both(size: Size, threads: usize) -> Result<[f64; 2], Box<dyn Error>> {
    let systems = std::iter::repeat_with(row_systems)
        .flatten()
        .take(size.systems)
        .collect();
    let mut sim = populated(threads, size.entities, systems);
    let mut weft = |passes: u64| sim.run(passes).expect("good passes");

    // The best that a person would write: one parallel loop, with all the systems run on each tile.
    let tile = |start: usize| {
        (0..16)
            .map(|n| vec![n as f32; RAYON_TILE_ROWS.min(size.entities - start)])
            .collect()
    };
    let mut tiles: Vec<Vec<Vec<f32>>> = (0..size.entities)
        .step_by(RAYON_TILE_ROWS)
        .map(tile)
        .collect();
    let run_tile = |tile: &mut Vec<Vec<f32>>| {
        ACCESS
            .iter()
            .cycle()
            .take(size.systems)
            .for_each(|&access| run_plain(tile, access))
    };
    let pool = ThreadPoolBuilder::new().num_threads(threads).build()?;
    let mut rayon = |passes: u64| {
        pool.install(|| (0..passes).for_each(|_| tiles.par_iter_mut().for_each(run_tile)))
    };

    let mut contestants: [&mut dyn FnMut(u64); 2] = [&mut weft, &mut rayon];
    let passes = contestants.each_mut().map(|run| passes_per_sample(run));
    let mut samples = [[0.0; SAMPLES]; 2];
    for sample in 0..SAMPLES {
        for ((run, passes), times) in contestants.iter_mut().zip(passes).zip(&mut samples) {
            times[sample] = time(run, passes).as_secs_f64() * 1e6 / passes as f64;
        }
    }
    Ok(samples.map(|mut times| *times.select_nth_unstable_by(SAMPLES / 2, f64::total_cmp).1))
}

/// It also warms the code up.
fn passes_per_sample(run: &mut dyn FnMut(u64)) -> u64 {
    run(1);
    let mut passes = 1;
    while time(run, passes) < SAMPLE_TIME {
        passes *= 2;
    }
    passes
}

fn time(run: &mut dyn FnMut(u64), passes: u64) -> Duration {
    let start = Instant::now();
    run(passes);
    start.elapsed()
}
