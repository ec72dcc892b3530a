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
mod trajectory;

use clap::Parser;
use input::Source;
use model::Step;
use neighbours::Overlap;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use support::{Checkpoints, Failure, OutputFile, Profiling, Threads, note};
use trajectory::Trajectory;
use weft_ecs::prelude::*;

const FILE_CUTOFF: f64 = 3.0;

/// Lennard-Jones dynamics in a periodic box, in reduced units.
#[derive(Parser)]
#[command(name = "molecules", allow_negative_numbers = true)]
struct Options {
    /// Atoms to start from: extended or plain XYZ, a LAMMPS data file or dump, or NIST's layout
    /// [default: a melting crystal of 32,000 atoms]
    #[arg(conflicts_with = "load")]
    file: Option<PathBuf>,
    /// The periodic box of a plain XYZ file: one length for a cube, or three
    #[arg(long = "box", value_name = "L", num_args = 1..=3, value_delimiter = ',')]
    #[arg(value_parser = input::positive_number, requires = "file", conflicts_with = "load")]
    sides: Vec<f64>,
    /// The range of the potential, at most half the shortest side of the box [default: 3 with a file,
    /// 2.5 without]
    #[arg(long, value_name = "C", value_parser = input::positive_number, conflicts_with = "load")]
    cutoff: Option<f64>,
    /// Time steps to take; 0 measures the starting state
    #[arg(long, value_name = "N", default_value_t = 100)]
    passes: u64,
    /// Write positions and velocities to this extended XYZ file; with --load, continue it
    #[arg(long, value_name = "FILE")]
    trajectory: Option<PathBuf>,
    /// Passes from one frame of the trajectory to the next
    #[arg(long, value_name = "N", default_value = "10", requires = "trajectory")]
    frame_every: NonZeroU64,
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
    let (mut sim, source) = match &checkpoints.load {
        Some(path) => (model::load(path)?, None),
        None => build(options)?,
    };
    let latest = sim.world().resource::<Step>().ok().copied();
    let steps = checkpoints.passes_after(latest.map_or(0, |step| step.number), options.passes)?;
    checkpoints.prepare()?;
    if let Some(path) = &options.trajectory {
        OutputFile::reserve(path)?;
    }
    note(&sim.plan()?.to_string());

    let last = steps.end;
    let step = |number: u64| Step {
        number,
        moves: number > 0,
        measures: number == last,
    };
    if latest.is_none() {
        take_step(&mut sim, step(0)).map_err(|failure| locate(failure, source))?;
    }
    profiling.around(&mut sim, |sim| {
        let (every, resumed) = (options.frame_every, latest.map(|step| step.number));
        let mut trajectory = (options.trajectory.as_deref())
            .map(|path| {
                Trajectory::open(path, every, sim.world(), resumed, checkpoints.are_saved())
            })
            .transpose()?;
        let mut record = |sim: &Container, number: u64| match &mut trajectory {
            Some(trajectory) => trajectory.record(sim.world(), number),
            None => Ok(()),
        };
        record(sim, steps.start)?;
        support::run_passes(sim, start, steps, checkpoints, |sim, number| {
            take_step(sim, step(number))?;
            record(sim, number)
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

fn build(options: &Options) -> Result<(Container, Option<Source>), Failure> {
    let Some(path) = &options.file else {
        let cutoff = options.cutoff.unwrap_or(melt::CUTOFF);
        return Ok((model::build(melt::sample(), cutoff)?, None));
    };
    let sides = match options.sides[..] {
        [] => None,
        [side] => Some([side; 3]),
        [x, y, z] => Some([x, y, z]),
        _ => return Err("--box takes one length or three, such as 8.5 or 8 9 10".into()),
    };
    let (sample, source) = input::read(path, sides)?;
    let sim = model::build(sample, options.cutoff.unwrap_or(FILE_CUTOFF))
        .map_err(|failure| format!("{}: {failure}", path.display()))?;
    Ok((sim, Some(source)))
}

/// Adds the file and the lines to a failure about two of its atoms.
fn locate(failure: Failure, source: Option<Source>) -> Failure {
    match (failure.downcast_ref(), source) {
        (Some(&Overlap(ids)), Some(source)) => format!("{}: {failure}", source.locate(ids)).into(),
        _ => failure,
    }
}

fn take_step(sim: &mut Container, step: Step) -> Result<(), Failure> {
    sim.world_mut().insert_resource(step);
    sim.update().map_err(|error| match error {
        weft_ecs::Error::SystemFailed { source, .. } => source,
        other => other.into(),
    })
}
