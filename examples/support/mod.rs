//! The command line, progress and output that the simulation examples share.
//!
//! Include it with `#[path = "../support/mod.rs"] mod support;`.

#![allow(dead_code, reason = "each example uses its own part")]

mod checkpoints;
mod interrupt;
mod output;
mod paths;
mod profiling;
#[cfg(feature = "patches")]
mod sim;
#[cfg(feature = "patches")]
mod spread;
mod text;

#[allow(unused_imports, reason = "each example uses its own part")]
pub use self::{
    checkpoints::Checkpoints, output::OutputFile, paths::names_standard_output,
    profiling::Profiling, text::read_text,
};
#[cfg(feature = "patches")]
#[allow(unused_imports, reason = "each example uses its own part")]
pub use {
    sim::Sim,
    spread::{Spread, main_on_ranks},
};

use clap::{ArgMatches, Args, Parser, value_parser};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::error::Error;
use std::io::{ErrorKind, Write, stderr, stdout};
use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;
use weft_ecs::prelude::*;
use weft_ecs::rayon::{ThreadPool, ThreadPoolBuilder};

pub type Failure = Box<dyn Error + Send + Sync>;

/// Set on every rank but the first, which alone gives notes, shows progress and writes output files.
static IS_SILENT: AtomicBool = AtomicBool::new(false);

/// The options of an agent model, with its defaults as parameters. Use `#[command(flatten)]`.
#[derive(Args)]
pub struct ModelOptions<const AGENTS: u32, const PASSES: u64> {
    /// Agents to start with
    #[arg(long, value_name = "N", default_value_t = AGENTS, conflicts_with = "load")]
    #[arg(value_parser = value_parser!(u32).range(..=100_000_000))]
    pub agents: u32,
    /// Passes to run
    #[arg(long, value_name = "N", default_value_t = PASSES)]
    pub passes: u64,
    /// The seed of every random number
    #[arg(long, value_name = "S", default_value_t = 1, conflicts_with = "load")]
    pub seed: u64,
    #[command(flatten)]
    pub threads: Threads,
    #[command(flatten)]
    pub checkpoints: Checkpoints,
}

#[derive(Args, Clone, Copy)]
pub struct Threads {
    /// Threads to use, which changes no result [default: one for each core]
    #[arg(long, value_name = "T", value_parser = value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
}

/// Parses an option that is a number from 0 to 1. Use it as a `value_parser`.
pub fn probability(text: &str) -> Result<f64, &'static str> {
    (text.trim().parse().ok())
        .filter(|chance| (0.0..=1.0).contains(chance))
        .ok_or("expected a number from 0 to 1, such as 0.02")
}

/// Parses the command line, runs `simulate`, and prints its report on stdout or its failure on stderr.
/// Before `simulate` can touch a file, it refuses options whose paths overlap.
///
/// A container uses the pool that it is called in. So the set-up, the systems and the rayon loops inside
/// them all share the threads that the options' [`Threads`] choose.
pub fn main<Options: Parser + Sync>(
    simulate: impl FnOnce(&Options) -> Result<String, Failure> + Send,
) -> ExitCode {
    let matches = Options::command().get_matches();
    let options = Options::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let run = || {
        paths::refuse_overlaps(&Options::command(), &matches)?;
        print_report(&pool(&matches)?.install(|| simulate(&options))?)
    };
    conclude(run())
}

fn pool(matches: &ArgMatches) -> Result<ThreadPool, Failure> {
    let threads = matches.get_one::<u16>("threads").copied();
    let pool = ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from));
    Ok(pool.build()?)
}

fn conclude(outcome: Result<(), Failure>) -> ExitCode {
    match outcome {
        Ok(()) => interrupt::exit_code(),
        Err(failure) => {
            note(&format!("error: {failure}"));
            ExitCode::FAILURE
        }
    }
}

fn print_report(report: &str) -> Result<(), Failure> {
    match stdout().write_all(report.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write the results: {error}").into())
        }
        _ => Ok(()),
    }
}

/// Like `eprintln!`, but a closed stderr does not stop the run.
pub fn note(text: &str) {
    if !IS_SILENT.load(Relaxed) {
        let _ = writeln!(stderr(), "{text}");
    }
}

/// What [`run_passes`] and [`Checkpoints`] need of a model.
pub trait Running {
    fn threads(&self) -> usize;

    /// Tries whether a checkpoint could be written there.
    fn try_path(&self, path: &Path) -> Result<(), Failure>;

    fn save(&mut self, path: &Path) -> Result<(), weft_ecs::Error>;

    fn is_interrupted(&self) -> Result<bool, weft_ecs::Error>;
}

impl Running for Container {
    fn threads(&self) -> usize {
        self.threads()
    }

    fn try_path(&self, path: &Path) -> Result<(), Failure> {
        checkpoints::try_file(path)
    }

    fn save(&mut self, path: &Path) -> Result<(), weft_ecs::Error> {
        self.save(path)
    }

    fn is_interrupted(&self) -> Result<bool, weft_ecs::Error> {
        Ok(interrupt::has_come())
    }
}

/// Runs `passes` under a progress bar, up to any interrupt, then notes the timings and saves. `pass` is told
/// how many will have run when it returns. The set-up is what came between `started` and this call.
pub fn run_passes<S: Running>(
    sim: &mut S,
    started: Instant,
    passes: Range<u64>,
    checkpoints: &Checkpoints,
    mut pass: impl FnMut(&mut S, u64) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let set_up = started.elapsed();
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} passes, {eta} left")?;
    let progress = ProgressBar::new(passes.end - passes.start).with_style(style);
    if IS_SILENT.load(Relaxed) {
        progress.set_draw_target(ProgressDrawTarget::hidden());
    }
    let mut done = passes.start;
    while done < passes.end && !sim.is_interrupted()? {
        done += 1;
        pass(sim, done)?;
        progress.inc(1);
        if done < passes.end && checkpoints.is_due(done) {
            // The run is worth more than one checkpoint, and the next may succeed.
            let saved = progress.suspend(|| checkpoints.save(sim, done));
            saved.unwrap_or_else(|failure| note(&format!("warning: {failure}")));
        }
    }
    progress.finish_and_clear();
    if done < passes.end {
        note(&format!("interrupted after pass {done}"));
    }
    note(&format!(
        "threads: {}, set-up: {set_up:.1?}, {} passes: {:.3?}",
        sim.threads(),
        done - passes.start,
        started.elapsed() - set_up
    ));
    checkpoints.save(sim, done)
}
