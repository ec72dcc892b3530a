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

use clap::Parser;
use indicatif::ProgressBar;
use model::Step;
use std::error::Error;
use std::io::{ErrorKind, Write, stderr, stdout};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use weft_ecs::prelude::*;
use weft_ecs::rayon::ThreadPoolBuilder;

type Failure = Box<dyn Error + Send + Sync>;

const FILE_CUTOFF: f64 = 3.0;

/// Lennard-Jones dynamics in a periodic box, in reduced units.
#[derive(Parser)]
#[command(name = "molecules", allow_negative_numbers = true)]
struct Options {
    /// Atoms to start from rest: three box lengths, the atom count, then `id x y z` on each line
    /// [default: a melting crystal of 32,000 atoms]
    file: Option<PathBuf>,
    /// The range of the potential, at most half the shortest side of the box [default: 3 with a file,
    /// 2.5 without]
    #[arg(long, value_name = "C", value_parser = input::positive_number)]
    cutoff: Option<f64>,
    /// Time steps to take; 0 measures the starting state
    #[arg(long, value_name = "N", default_value_t = 100)]
    passes: u64,
    /// Threads to use, which changes no result [default: one for each core]
    #[arg(long, value_name = "T", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            note(&format!("error: {failure}"));
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<(), Failure> {
    // A container uses the pool that it is called in. So the set-up, the systems and the rayon loops
    // inside them all share these threads.
    let pool = ThreadPoolBuilder::new()
        .num_threads(options.threads.map_or(0, usize::from))
        .build()?;
    let report = pool.install(|| simulate(options))?;
    match stdout().write_all(report.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write the results: {error}").into())
        }
        _ => Ok(()),
    }
}

fn simulate(options: &Options) -> Result<String, Failure> {
    let start = Instant::now();
    let (sample, default_cutoff) = match &options.file {
        Some(path) => (input::read(path)?, FILE_CUTOFF),
        None => (melt::sample(), melt::CUTOFF),
    };
    let mut sim = model::build(sample, options.cutoff.unwrap_or(default_cutoff))?;
    note(&sim.plan()?.to_string());

    let last = options.passes;
    take_step(&mut sim, Step { number: 0, last })?;
    let set_up = start.elapsed();
    let progress = ProgressBar::new(last);
    for number in 1..=last {
        take_step(&mut sim, Step { number, last })?;
        progress.inc(1);
    }
    progress.finish_and_clear();
    note(&format!(
        "threads: {}, set-up: {set_up:.1?}, {last} steps: {:.1?}",
        sim.threads(),
        start.elapsed() - set_up
    ));
    report::format(sim.world())
}

fn take_step(sim: &mut Container, step: Step) -> Result<(), Failure> {
    sim.world_mut().insert_resource(step);
    sim.update().map_err(|error| match error {
        weft_ecs::Error::SystemFailed { source, .. } => source,
        other => other.into(),
    })
}

/// Like `eprintln!`, but a closed stderr does not stop the run.
fn note(text: &str) {
    let _ = writeln!(stderr(), "{text}");
}
