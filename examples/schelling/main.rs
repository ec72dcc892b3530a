//! Schelling's model of segregation on a million cells, with the same output at any thread count.
//!
//! `cargo run --release --example schelling -- [--agents N] [--passes N] [--alike N] [--picture FILE]`
//!
//! The whole model is in `model.rs`. `docs/lattices.md` describes the options and the output.

mod model;
mod picture;
mod report;
#[path = "../support/mod.rs"]
mod support;

use clap::{Parser, value_parser};
use model::Wanted;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use support::{Failure, ModelOptions, OutputFile, Profiling};

/// Households of two groups, which move until enough of their neighbours are like them.
#[derive(Parser)]
#[command(name = "schelling", allow_negative_numbers = true)]
struct Options {
    #[command(flatten)]
    model: ModelOptions<800_000, 100>,
    /// How many of its 8 neighbouring cells a household wants its own group in
    #[arg(long, value_name = "N", default_value_t = 4, conflicts_with = "load")]
    #[arg(value_parser = value_parser!(u8).range(..=8))]
    alike: u8,
    /// Draw the last state in this PNG file
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
    #[command(flatten)]
    profiling: Profiling,
}

fn main() -> ExitCode {
    support::main(simulate)
}

fn simulate(options: &Options) -> Result<String, Failure> {
    let started = Instant::now();
    let (run, profiling) = (&options.model, &options.profiling);
    let mut sim = match &run.checkpoints.load {
        Some(path) => model::load(path)?,
        None => model::build(run.agents, Wanted(options.alike.into()), run.seed)?,
    };
    let passes = run.checkpoints.passes_after(sim.passes(), run.passes)?;
    run.checkpoints.prepare()?;
    let file = options
        .picture
        .as_deref()
        .map(OutputFile::reserve)
        .transpose()?;
    let pass = |sim: &mut weft_ecs::Container, _: u64| Ok(sim.update()?);
    profiling.around(&mut sim, |sim| {
        support::run_passes(sim, started, passes, &run.checkpoints, pass)
    })?;
    if let Some(file) = file {
        let (width, pixels) = picture::draw(sim.world())?;
        file.write_png(width, &pixels)?;
    }
    Ok(report::format(&mut sim)?)
}
