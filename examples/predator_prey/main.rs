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
use std::path::{Path, PathBuf};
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
    /// Resume from this checkpoint, which sets the agents and the seed, and run --passes more
    #[arg(long, value_name = "FILE", conflicts_with_all = ["agents", "seed"])]
    load: Option<PathBuf>,
    /// Write a checkpoint after the last pass
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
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
    let options = Options::parse();
    support::main(options.model.threads, || simulate(&options))
}

fn simulate(options: &Options) -> Result<String, Failure> {
    let started = Instant::now();
    let mut sim = match &options.load {
        Some(path) => start::from_checkpoint(path)?,
        None => start::afresh(options.model.agents, options.model.seed)?,
    };
    let reserve = |path: &Option<PathBuf>| path.as_deref().map(OutputFile::reserve).transpose();
    let (csv_file, chart_file) = (reserve(&options.csv)?, reserve(&options.chart)?);
    let mut filming = match reserve(&options.animation)? {
        Some(file) => Some((file, Animation::new(sim.world())?)),
        None => None,
    };
    options
        .save
        .as_deref()
        .map_or(Ok(()), try_checkpoint_path)?;
    refuse_shared_paths(options)?;

    support::note(&sim.plan()?.to_string());
    let pass = |sim: &mut Container, number: u64| {
        sim.update()?;
        match &mut filming {
            Some((_, film)) if number % options.frame_every == 0 => film.add_frame(sim.world()),
            _ => Ok(()),
        }
    };
    options.profiling.around(&mut sim, |sim| {
        support::run_passes(sim, started, options.model.passes, pass)
    })?;

    if let Some(path) = &options.save {
        sim.save(path)?;
    }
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

/// A checkpoint is written beside its path and then renamed, so its folder must be writable too.
fn try_checkpoint_path(path: &Path) -> Result<(), Failure> {
    OutputFile::reserve(path)?;
    let file = path.canonicalize().unwrap_or_default();
    if let Some(folder) = file.parent().filter(|_| file.is_file()) {
        tempfile::tempfile_in(folder)
            .map_err(|error| format!("cannot write in {}: {error}", folder.display()))?;
    }
    Ok(())
}

/// No output may overwrite another, and only a checkpoint may replace the one that was loaded.
fn refuse_shared_paths(options: &Options) -> Result<(), Failure> {
    let resolve = |path: &Option<PathBuf>| path.as_ref()?.canonicalize().ok();
    let mut taken = vec![resolve(&options.load), resolve(&options.save)];
    let Profiling { trace, report, .. } = &options.profiling;
    for report in [
        &options.csv,
        &options.chart,
        &options.animation,
        trace,
        report,
    ]
    .map(resolve)
    {
        match &report {
            Some(path) if path.is_file() && taken.contains(&report) => {
                return Err(format!("two options name the file {}", path.display()).into());
            }
            _ => taken.push(report),
        }
    }
    Ok(())
}
