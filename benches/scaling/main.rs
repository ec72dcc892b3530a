//! How a pass scales with threads, entities and systems on this machine, beside hand-written rayon code.
//!
//! `cargo bench --bench scaling -- [--csv FILE] [--chart FILE]`

mod measure;
#[path = "../support/mixed.rs"]
mod mixed;
mod output;

use clap::Parser;
use measure::Size;
use std::error::Error;
use std::fs::File;
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(Parser)]
struct Options {
    /// The most threads to try [default: all cores]
    #[arg(long)]
    threads: Option<NonZeroUsize>,
    /// The most entities to try. Each takes about 150 bytes.
    #[arg(long, default_value_t = 10_000_000)]
    entities: usize,
    /// Also write the table as CSV
    #[arg(long)]
    csv: Option<PathBuf>,
    /// Also draw the speed-ups as SVG
    #[arg(long)]
    chart: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// 1, 2, 4 and so on, and `most` itself.
fn thread_counts(most: usize) -> Vec<usize> {
    let doubling = std::iter::successors(Some(1), |threads| Some(threads * 2));
    doubling
        .take_while(|&threads| threads < most)
        .chain([most])
        .collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let options = Options::parse();
    // A bad path should not wait for the end of the run.
    for path in options.csv.iter().chain(&options.chart) {
        File::create(path).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    let threads = thread_counts(
        options
            .threads
            .map_or_else(std::thread::available_parallelism, Ok)?
            .get(),
    );
    let by_entities = [1_000, 10_000, 100_000, 1_000_000, 10_000_000].map(|entities| Size {
        entities,
        systems: 32,
    });
    let by_systems = [10, 200, 2_000].map(|systems| Size {
        entities: 100_000,
        systems,
    });

    output::print_header();
    let mut series = Vec::new();
    for size in by_entities
        .into_iter()
        .chain(by_systems)
        .filter(|size| size.entities <= options.entities)
    {
        let rows = measure::scale(size, &threads)?;
        rows.iter().for_each(output::print_row);
        series.push(rows);
    }
    if let Some(path) = &options.csv {
        output::write_csv(path, &series)?;
    }
    if let Some(path) = &options.chart {
        output::draw_chart(path, &series)?;
    }
    Ok(())
}
