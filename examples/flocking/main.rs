//! A million boids, with the same output at any thread count.
//!
//! `cargo run --release --example flocking -- [--agents N] [--passes N] [--picture FILE]`
//!
//! The whole model is in `model.rs`. `docs/neighbours.md` describes the options and the output.

mod model;
mod picture;
mod report;
#[path = "../support/mod.rs"]
mod support;

use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use support::{Failure, ModelOptions, OutputFile, Profiling};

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
}

fn main() -> ExitCode {
    support::main(simulate)
}

fn simulate(
    Options {
        model,
        picture,
        profiling,
    }: &Options,
) -> Result<String, Failure> {
    let started = Instant::now();
    let checkpoints = &model.checkpoints;
    let mut sim = match &checkpoints.load {
        Some(path) => model::load(path)?,
        None => model::build(model.agents, model.seed)?,
    };
    let passes = checkpoints.passes_after(sim.passes(), model.passes)?;
    checkpoints.prepare()?;
    let picture = picture.as_deref().map(OutputFile::reserve).transpose()?;
    profiling.around(&mut sim, |sim| {
        support::run_passes(
            sim,
            started,
            passes,
            checkpoints,
            |sim, _| Ok(sim.update()?),
        )
    })?;
    if let Some(file) = picture {
        file.write_png(picture::PIXELS, &picture::draw(sim.world())?)?;
    }
    Ok(report::format(&mut sim)?)
}
