//! Grass, sheep and wolves, with the same output at any thread count and across a checkpoint.
//!
//! `cargo run --release --example predator_prey -- [--agents N] [--passes N] [--chart FILE]`
//!
//! The rules are in `model.rs`. `docs/predator-prey.md` is the manual.

mod animation;
mod census;
mod chart;
mod field;
mod model;
mod start;
#[path = "../support/mod.rs"]
mod support;

use animation::Animation;
use clap::Parser;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use support::{Failure, ModelOptions, OutputFile, Profiling};
use weft_ecs::Container;

/// Sheep eat grass and wolves eat sheep, on a square field that wraps round.
#[derive(Parser)]
#[command(name = "predator_prey", allow_negative_numbers = true)]
struct Options {
    #[command(flatten)]
    model: ModelOptions<20_000, 1000>,
    /// Write the populations after each pass to this CSV file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Draw the populations in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Film the field in this GIF file
    #[arg(long, value_name = "FILE")]
    animation: Option<PathBuf>,
    /// Passes from one frame of the animation to the next
    #[arg(long, value_name = "N", default_value = "5", requires = "animation")]
    frame_every: NonZeroU64,
    #[command(flatten)]
    profiling: Profiling,
}

fn main() -> ExitCode {
    support::main(simulate)
}

fn simulate(options: &Options) -> Result<String, Failure> {
    let started = Instant::now();
    let Options {
        model,
        csv,
        chart,
        animation,
        profiling,
        ..
    } = options;
    let checkpoints = &model.checkpoints;
    let mut sim = match &checkpoints.load {
        Some(path) => start::from_checkpoint(path)?,
        None => start::afresh(model.agents, model.seed)?,
    };
    let passes = checkpoints.passes_after(sim.passes(), model.passes)?;
    checkpoints.prepare()?;
    let reserve = |path: &Option<PathBuf>| path.as_deref().map(OutputFile::reserve).transpose();
    let (csv_file, chart_file) = (reserve(csv)?, reserve(chart)?);
    let mut filming = match reserve(animation)? {
        Some(file) => Some((file, Animation::new(sim.world())?)),
        None => None,
    };

    support::note(&sim.plan()?.to_string());
    let is_filmed = |done: u64| (done - passes.start) % options.frame_every == 0;
    let pass = |sim: &mut Container, done: u64| {
        sim.update()?;
        match &mut filming {
            Some((_, film)) if is_filmed(done) => film.add_frame(sim.world()),
            _ => Ok(()),
        }
    };
    profiling.around(&mut sim, |sim| {
        support::run_passes(sim, started, passes.clone(), checkpoints, pass)
    })?;

    if let Some(file) = csv_file {
        file.write(census::csv(sim.world().resource()?).as_bytes())?;
    }
    if let Some(file) = chart_file {
        file.write(chart::draw(sim.world().resource()?)?.as_bytes())?;
    }
    if let Some((file, film)) = filming {
        file.write(&film.finish()?)?;
    }
    Ok(census::summary(&mut sim)?)
}
