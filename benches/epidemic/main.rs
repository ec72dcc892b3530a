//! The `epidemic` example beside a twin on plain arrays, taking turns, with a new seed for each turn.
//!
//! `cargo bench --bench epidemic`. With `-- recording`, it measures what the tables cost instead.

mod agreement;
#[allow(dead_code, reason = "the reports are for the example")]
#[path = "../../examples/epidemic/census.rs"]
mod census;
#[allow(dead_code, reason = "the rate is for the example's sweep")]
#[path = "../../examples/epidemic/model.rs"]
mod model;
#[path = "../../examples/epidemic/parameters.rs"]
mod parameters;
mod recording;
#[allow(dead_code, reason = "only the example reads files")]
#[path = "../../examples/epidemic/start.rs"]
mod start;
#[path = "../../examples/epidemic/tables.rs"]
mod tables;
#[path = "../support/timing.rs"]
mod timing;
mod twin;

use census::History;
use parameters::Town;
use std::hint::black_box;
use std::time::Instant;
use timing::median;
use twin::Twin;
use weft_ecs::{Container, Error, SystemResult};

const PEOPLE: usize = 1_000_000;
const DAYS: u64 = 120;
const TURNS: u64 = 7;

fn populated(town: &Town, seed: u64, threads: usize) -> Result<Container, Error> {
    let mut sim = start::empty_container(Container::builder().seed(seed).threads(threads))?;
    start::populate(sim.world_mut(), town);
    start::infect_first_cases(sim.world_mut());
    Ok(sim)
}

/// The seconds of the passes, and the infections.
fn run_engine(town: &Town, seed: u64, threads: usize) -> Result<(f64, usize), Error> {
    let mut sim = populated(town, seed, threads)?;
    let start = Instant::now();
    sim.run(DAYS)?;
    let seconds = start.elapsed().as_secs_f64();
    Ok((seconds, sim.world().resource::<History>()?.infections()))
}

fn run_twin(town: &Town, seed: u64) -> (f64, usize) {
    let mut twin = Twin::new(town, seed);
    let start = Instant::now();
    twin.run(DAYS);
    (start.elapsed().as_secs_f64(), black_box(twin).cases.len())
}

fn main() -> SystemResult {
    let town = start::town(PEOPLE);
    if std::env::args().any(|argument| argument == "recording") {
        return recording::measure(&town);
    }
    let mut turns = Vec::new();
    for seed in 1..=TURNS {
        let twin = run_twin(&town, seed);
        let (alone, spread) = (run_engine(&town, seed, 1)?, run_engine(&town, seed, 2)?);
        assert_eq!(alone.1, spread.1, "the infections of seed {seed}");
        turns.push([twin, alone, spread]);
    }
    println!("{PEOPLE} people for {DAYS} days: the medians of {TURNS} turns.\n");
    println!("| Program | Seconds | Speed against the twin |\n|---|---|---|");
    let names = ["the twin", "one thread", "two threads"];
    for (side, name) in names.into_iter().enumerate() {
        let seconds = median(turns.iter().map(|turn| turn[side].0));
        let ratio = median(turns.iter().map(|turn| turn[0].0 / turn[side].0));
        println!("| {name} | {seconds:.3} | {ratio:.2} |");
    }

    let infections = |side: usize| Vec::from_iter(turns.iter().map(|turn| turn[side].1 as f64));
    let agreement = agreement::assert_means_agree("infections", &infections(1), &infections(0));
    println!("\n{agreement}");

    let mut sim = populated(&town, 1, 1)?;
    sim.set_profiling(true);
    sim.run(DAYS)?;
    let profile = sim.profile().expect("profiling is on");
    println!("serial fraction: {:.1}%", 100.0 * profile.serial_fraction());
    println!(
        "predicted at 64 workers: {:.1}",
        profile.predicted_speedup(64)
    );
    Ok(())
}
