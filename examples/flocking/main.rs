//! A million boids, with the same output at any thread count.
//!
//! `cargo run --release --example flocking -- [--agents N] [--passes N] [--picture FILE] [--patches 4x4]`
//!
//! The whole model is in `model.rs`, and `patches.rs` cuts it up for many machines. `docs/neighbours.md` describes the
//! options and the output.

mod model;
mod patches;
mod picture;
mod report;
#[path = "../support/mod.rs"]
mod support;

use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use support::{Failure, ModelOptions, OutputFile, Profiling, Sim, Spread};
use weft_ecs::patches::Ranks;

/// Boids that flock in a square that wraps round.
#[derive(Parser)]
#[command(name = "flocking", allow_negative_numbers = true)]
struct Options {
    #[command(flatten)]
    model: ModelOptions<1_000_000, 100>,
    /// Draw the last state in this PNG file
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
    #[command(flatten)]
    profiling: Profiling,
    #[command(flatten)]
    spread: Spread,
}

fn main() -> ExitCode {
    support::main_on_ranks(simulate)
}

fn simulate(
    Options {
        model,
        picture,
        profiling,
        spread,
    }: &Options,
    ranks: &Ranks,
) -> Result<String, Failure> {
    let started = Instant::now();
    let checkpoints = &model.checkpoints;
    let (load, boids, seed) = (checkpoints.load.as_deref(), model.agents, model.seed);
    let mut sim: Sim = match (spread.cut(ranks, load, model::side(boids))?, load) {
        (None, Some(path)) => model::load(path)?.into(),
        (None, None) => model::build(boids, seed)?.into(),
        (Some(cut), Some(folder)) => spread.place(patches::load(ranks, cut, folder)?)?,
        (Some(cut), None) => spread.place(patches::build(ranks, cut, boids, seed)?)?,
    };
    let passes = checkpoints.passes_after(sim.passes(), model.passes)?;
    checkpoints.prepare_for(&sim)?;
    let picture = picture.as_deref().map(OutputFile::reserve).transpose()?;
    sim.profiled(profiling, |sim| {
        support::run_passes(
            sim,
            started,
            passes,
            checkpoints,
            |sim, _| Ok(sim.update()?),
        )
    })?;
    if let Some(file) = picture {
        file.write_png(picture::PIXELS, &picture::draw(&mut sim)?)?;
    }
    report::format(sim)
}
