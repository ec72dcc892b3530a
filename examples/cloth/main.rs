//! A cloth that falls from four hooks, with the same output at any thread count.
//!
//! `cargo run --release --example cloth -- [--columns N] [--rows N] [--passes N] [--picture FILE]`
//!
//! The whole model is in `model.rs`. `docs/cloth.md` describes the options and the output.

mod model;
mod picture;
mod report;
#[path = "../support/mod.rs"]
mod support;

use clap::{Parser, value_parser};
use model::Settings;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use support::{Checkpoints, Failure, OutputFile, Profiling, Threads};

/// A cloth of knots and threads, which falls from hooks at its corners.
#[derive(Parser)]
#[command(name = "cloth", allow_negative_numbers = true)]
struct Options {
    /// Knots from left to right
    #[arg(long, value_name = "N", default_value_t = 40, conflicts_with = "load")]
    #[arg(value_parser = value_parser!(u32).range(2..=200))]
    columns: u32,
    /// Knots from back to front; 1 makes a chain
    #[arg(long, value_name = "N", default_value_t = 30, conflicts_with = "load")]
    #[arg(value_parser = value_parser!(u32).range(1..=200))]
    rows: u32,
    /// The force that the solver may leave unbalanced on a knot, as a share of its weight
    #[arg(
        long,
        value_name = "X",
        default_value_t = 0.01,
        conflicts_with = "load"
    )]
    #[arg(value_parser = parse_tolerance)]
    tolerance: f64,
    /// Passes to run, at 60 a second
    #[arg(long, value_name = "N", default_value_t = 120)]
    passes: u64,
    /// The seed of the crumples that the cloth starts with
    #[arg(long, value_name = "S", default_value_t = 1, conflicts_with = "load")]
    seed: u64,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    checkpoints: Checkpoints,
    /// Draw the last state in this PNG file
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
    #[command(flatten)]
    profiling: Profiling,
}

/// At 1 or more a knot's whole weight would pass for balanced, and nothing would fall.
fn parse_tolerance(text: &str) -> Result<f64, &'static str> {
    let tolerance = text
        .parse()
        .ok()
        .filter(|&share| share > 0.0 && share < 1.0);
    tolerance.ok_or("it must be a number above 0 and below 1")
}

fn main() -> ExitCode {
    support::main(simulate)
}

fn simulate(options: &Options) -> Result<String, Failure> {
    let started = Instant::now();
    let (checkpoints, profiling) = (&options.checkpoints, &options.profiling);
    let settings = Settings {
        columns: options.columns,
        rows: options.rows,
        tolerance: options.tolerance,
    };
    let mut sim = model::build(settings)?;
    match &checkpoints.load {
        Some(path) => sim.load(path)?,
        None => sim.set_seed(options.seed),
    }
    // A run of no passes has a cloth to show too.
    sim.init()?;
    let passes = checkpoints.passes_after(sim.passes(), options.passes)?;
    checkpoints.prepare()?;
    let picture = options
        .picture
        .as_deref()
        .map(OutputFile::reserve)
        .transpose()?;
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
        file.write_png(picture::WIDTH, &picture::draw(sim.world()))?;
    }
    report::format(&mut sim)
}
