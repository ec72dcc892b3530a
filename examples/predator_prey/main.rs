//! Grass, sheep and wolves, with the same output at any thread count and across a checkpoint.
//!
//! `cargo run --release --example predator_prey -- [--agents N] [--passes N] [--chart FILE] [--patches 4x4]`
//!
//! The rules are in `model.rs`, and `patches.rs` cuts them up for many machines. `docs/predator-prey.md` is the manual.

mod animation;
mod census;
mod chart;
mod field;
mod model;
mod patches;
mod start;
#[path = "../support/mod.rs"]
mod support;

use animation::Animation;
use clap::Parser;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use support::{Failure, ModelOptions, OutputFile, Profiling, Sim, Spread};
use weft_ecs::patches::Ranks;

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
    #[command(flatten)]
    spread: Spread,
}

fn main() -> ExitCode {
    support::main_on_ranks(simulate)
}

fn simulate(options: &Options, ranks: &Ranks) -> Result<String, Failure> {
    let started = Instant::now();
    let Options {
        model,
        csv,
        chart,
        animation,
        profiling,
        spread,
        ..
    } = options;
    let checkpoints = &model.checkpoints;
    let (load, animals, seed) = (checkpoints.load.as_deref(), model.agents, model.seed);
    let mut sim: Sim = match (spread.cut(ranks, load, start::side(animals).into())?, load) {
        (None, Some(path)) => start::from_checkpoint(path)?.into(),
        (None, None) => start::afresh(animals, seed)?.into(),
        (Some(cut), Some(folder)) => spread.place(patches::from_checkpoint(ranks, cut, folder)?)?,
        (Some(cut), None) => spread.place(patches::afresh(ranks, cut, animals, seed)?)?,
    };
    let passes = checkpoints.passes_after(sim.passes(), model.passes)?;
    checkpoints.prepare_for(&sim)?;
    let reserve = |path: &Option<PathBuf>| path.as_deref().map(OutputFile::reserve).transpose();
    let (csv_file, chart_file) = (reserve(csv)?, reserve(chart)?);
    let mut filming = match reserve(animation)? {
        Some(file) => Some((file, Animation::new(&mut sim)?)),
        None => None,
    };

    support::note(&match &mut sim {
        Sim::Plain(container) => container.plan()?.to_string(),
        Sim::Patches(..) => patches::plan()?,
    });
    let is_filmed = |done: u64| (done - passes.start) % options.frame_every == 0;
    let pass = |sim: &mut Sim, done: u64| {
        sim.update()?;
        match &mut filming {
            Some((_, film)) if is_filmed(done) => film.add_frame(sim),
            _ => Ok(()),
        }
    };
    sim.profiled(profiling, |sim| {
        support::run_passes(sim, started, passes.clone(), checkpoints, pass)
    })?;

    if let Some(file) = csv_file {
        file.write(census::csv(&census::history(&mut sim, 0)?).as_bytes())?;
    }
    if let Some(file) = chart_file {
        file.write(chart::draw(&census::history(&mut sim, 0)?)?.as_bytes())?;
    }
    if let Some((file, film)) = filming {
        file.write(&film.finish()?)?;
    }
    census::summary(&mut sim)
}
