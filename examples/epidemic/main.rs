//! An epidemic among a million people, with the same output at any thread count and across a checkpoint.
//!
//! `cargo run --release --example epidemic -- [--people N] [--passes N] [--record DIR]`
//!
//! The rules are in `model.rs`. `docs/epidemic.md` is the manual.

mod census;
mod chart;
mod model;
mod parameters;
mod recording;
mod start;
#[path = "../support/mod.rs"]
mod support;
mod sweep;
mod tables;

use census::History;
use clap::{Parser, value_parser};
use recording::Recording;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use support::{Checkpoints, Failure, OutputFile, Profiling, Threads};
use sweep::Sweeping;
use weft_ecs::Container;

/// An infection spreads through households, schools, workplaces and chance meetings. A pass is a day.
#[derive(Parser)]
#[command(name = "epidemic", allow_negative_numbers = true)]
struct Options {
    /// People to start with
    #[arg(
        long,
        value_name = "N",
        default_value_t = 1_000_000,
        conflicts_with = "load"
    )]
    #[arg(value_parser = value_parser!(u32).range(..=100_000_000))]
    people: u32,
    /// Start with the people of this CSV or Parquet table, which has the columns age, home and work
    #[arg(long, value_name = "FILE", conflicts_with_all = ["people", "load"])]
    population: Option<PathBuf>,
    /// Passes to run
    #[arg(long, value_name = "N", default_value_t = 120)]
    passes: u64,
    /// The seed of every random number but those that make the town
    #[arg(long, value_name = "S", default_value_t = 1, conflicts_with = "load")]
    seed: u64,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    checkpoints: Checkpoints,
    /// Write each day's counts to this CSV file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write who infected whom to this CSV file
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    #[command(flatten)]
    recording: Recording,
    #[command(flatten)]
    sweeping: Sweeping,
    #[command(flatten)]
    profiling: Profiling,
}

fn main() -> ExitCode {
    support::main(|options| simulate(options).map_err(recording::name_the_option))
}

fn simulate(options: &Options) -> Result<String, Failure> {
    let started = Instant::now();
    let Options {
        checkpoints,
        csv,
        cases,
        sweeping,
        profiling,
        ..
    } = options;
    let mut folder = options.recording.folder()?;
    let mut sim = start::empty_container(Container::builder())?;
    if let Some(path) = &checkpoints.load {
        sim.load(path)?;
    } else if let Some(path) = &options.population {
        start::populate_from(sim.world_mut(), path)?;
    } else {
        start::populate(sim.world_mut(), &start::town(options.people as usize));
    }
    if let Some(folder) = folder.take_if(|_| !sweeping.sweep.is_empty()) {
        return sweeping.run(sim, folder, options.seed, options.passes);
    } else if sweeping.chart.is_some() {
        return Err("--chart draws a sweep; give its rates with --sweep".into());
    }
    if checkpoints.load.is_none() {
        sim.set_seed(options.seed);
        start::infect_first_cases(sim.world_mut());
    }
    let passes = checkpoints.passes_after(sim.passes(), options.passes)?;
    checkpoints.prepare()?;
    let reserve = |path: &Option<PathBuf>| path.as_deref().map(OutputFile::reserve).transpose();
    let (days_file, cases_file) = (reserve(csv)?, reserve(cases)?);
    if let Some((folder, _)) = folder {
        sim.record(folder, tables::all())?;
    }

    support::note(&sim.plan()?.to_string());
    profiling.around(&mut sim, |sim| {
        support::run_passes(
            sim,
            started,
            passes,
            checkpoints,
            |sim, _| Ok(sim.update()?),
        )
    })?;
    sim.finish_recording()?;

    let history = sim.world().resource::<History>()?;
    if let Some(file) = days_file {
        file.write(history.days_as_csv().as_bytes())?;
    }
    if let Some(file) = cases_file {
        file.write(history.cases_as_csv().as_bytes())?;
    }
    Ok(census::summary(&mut sim)?)
}
