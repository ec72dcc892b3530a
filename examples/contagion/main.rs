//! An epidemic on a network from a file, with the same output at any thread count.
//!
//! `cargo run --release --example contagion -- FILE --first ID --chance P [--runs N]`
//!
//! The whole model is in `model.rs`. `docs/networks.md` describes the file, the options and the output.

mod header;
mod input;
mod line;
mod model;
mod slips;
#[path = "../support/mod.rs"]
mod support;
mod units;

use clap::{Parser, value_parser};
use indicatif::{ProgressBar, ProgressStyle};
use model::Contact;
use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use support::{Failure, Profiling, Threads, probability};

/// An epidemic on a network. A case is infectious for one day, the day after its infection.
#[derive(Parser)]
#[command(name = "contagion", allow_negative_numbers = true)]
struct Options {
    /// An edge list, with two ids on each line
    file: PathBuf,
    /// The id of the first case
    #[arg(long, value_name = "ID")]
    first: String,
    /// The chance that a case infects each susceptible neighbour, from 0 to 1
    #[arg(long, value_name = "P", value_parser = probability)]
    chance: f64,
    /// Outbreaks to take the mean of
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u64).range(1..))]
    runs: u64,
    /// Whether the first line names the columns [default: as the file shows]
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new())]
    header: Option<bool>,
    /// The seed of every random number
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    profiling: Profiling,
}

fn main() -> ExitCode {
    support::main(simulate)
}

fn simulate(options: &Options) -> Result<String, Failure> {
    let started = Instant::now();
    let list = input::read(&options.file, &options.first, options.header)?;
    for warning in &list.warnings {
        support::note(&format!("warning: {warning}"));
    }
    let (mut sim, people) = model::build(list.nodes, &list.edges, options.chance, options.seed)?;
    let set_up = started.elapsed();

    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} runs, {eta} left")?;
    let progress = ProgressBar::new(options.runs).with_style(style);
    let (mut first_run, mut sizes) = (None, Vec::new());
    options.profiling.around(&mut sim, |sim| {
        for _ in 0..options.runs {
            let new_cases = model::outbreak(sim, people[list.first_case])?;
            sizes.push(new_cases.iter().sum::<usize>() as f64);
            first_run.get_or_insert(new_cases);
            progress.inc(1);
        }
        progress.finish_and_clear();
        support::note(&format!(
            "threads: {}, set-up: {set_up:.1?}, {} runs: {:.3?}",
            sim.threads(),
            options.runs,
            started.elapsed() - set_up
        ));
        Ok(())
    })?;

    let new_cases = Vec::from_iter(first_run.iter().flatten().map(usize::to_string)).join(" ");
    let runs = sizes.len() as f64;
    let mean = sizes.iter().sum::<f64>() / runs;
    let mut report = format!(
        "nodes: {}\nedges: {}\nnew cases: {new_cases}\nmean final size: {mean:.2}\n",
        sim.world().len(),
        sim.world().edges::<Contact>().len()
    );
    if sizes.len() > 1 {
        let squares: f64 = sizes.iter().map(|size| (size - mean) * (size - mean)).sum();
        let error = (squares / (runs - 1.0) / runs).sqrt();
        writeln!(report, "standard error: {error:.2}")?;
    }
    Ok(report)
}
