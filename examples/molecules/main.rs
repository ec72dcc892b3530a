//! Lennard-Jones molecular dynamics, with the same output at any thread count.
//!
//! `cargo run --release --example molecules -- [FILE] [--cutoff C] [--passes N] [--threads T]`
//!
//! Start reading at `model.rs`, which lists the systems. `docs/molecules.md` is the manual.

mod atom;
mod forces;
mod input;
mod melt;
mod model;
mod motion;
mod neighbours;
mod report;
mod sites;
mod space;
#[path = "../support/mod.rs"]
mod support;

use clap::Parser;
use model::Step;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use support::{Checkpoints, Failure, Profiling, Threads, note};
use weft_ecs::prelude::*;

const FILE_CUTOFF: f64 = 3.0;

/// Lennard-Jones dynamics in a periodic box, in reduced units.
#[derive(Parser)]
#[command(name = "molecules", allow_negative_numbers = true)]
struct Options {
    /// Atoms to start from rest: three box lengths, the atom count, then `id x y z` on each line
    /// [default: a melting crystal of 32,000 atoms]
    #[arg(conflicts_with = "load")]
    file: Option<PathBuf>,
    /// The range of the potential, at most half the shortest side of the box [default: 3 with a file,
    /// 2.5 without]
    #[arg(long, value_name = "C", value_parser = input::positive_number, conflicts_with = "load")]
    cutoff: Option<f64>,
    /// Time steps to take; 0 measures the starting state
    #[arg(long, value_name = "N", default_value_t = 100)]
    passes: u64,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    checkpoints: Checkpoints,
    #[command(flatten)]
    profiling: Profiling,
}

fn main() -> ExitCode {
    support::main(simulate)
}

fn simulate(options: &Options) -> Result<String, Failure> {
    let start = Instant::now();
    let Options {
        checkpoints,
        profiling,
        ..
    } = options;
    let mut sim = match &checkpoints.load {
        Some(path) => model::load(path)?,
        None => build(options)?,
    };
    let latest = sim.world().resource::<Step>().ok().copied();
    let steps = checkpoints.passes_after(latest.map_or(0, |step| step.number), options.passes)?;
    checkpoints.prepare()?;
    note(&sim.plan()?.to_string());

    let last = steps.end;
    let step = |number: u64| Step {
        number,
        moves: number > 0,
        measures: number == last,
    };
    if latest.is_none() {
        take_step(&mut sim, step(0))?;
    }
    profiling.around(&mut sim, |sim| {
        support::run_passes(sim, start, steps, checkpoints, |sim, number| {
            take_step(sim, step(number))
        })
    })?;

    // After an interrupt, or a load with no step to take.
    if let &Step {
        number,
        measures: false,
        ..
    } = sim.world().resource()?
    {
        take_step(
            &mut sim,
            Step {
                number,
                moves: false,
                measures: true,
            },
        )?;
    }
    report::format(sim.world())
}

fn build(options: &Options) -> Result<Container, Failure> {
    let (sample, default_cutoff) = match &options.file {
        Some(path) => (input::read(path)?, FILE_CUTOFF),
        None => (melt::sample(), melt::CUTOFF),
    };
    model::build(sample, options.cutoff.unwrap_or(default_cutoff))
}

fn take_step(sim: &mut Container, step: Step) -> Result<(), Failure> {
    sim.world_mut().insert_resource(step);
    sim.update().map_err(|error| match error {
        weft_ecs::Error::SystemFailed { source, .. } => source,
        other => other.into(),
    })
}
