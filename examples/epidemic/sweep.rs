//! Runs for several transmission rates and seeds, in one set of tables.

use crate::model::Rate;
use crate::support::{Failure, OutputFile, note, probability};
use crate::{chart, start, tables};
use clap::{Args, value_parser};
use std::path::PathBuf;
use weft_ecs::Container;
use weft_ecs::data::{Folder, Sweep};

#[derive(Args)]
pub struct Sweeping {
    /// Run for each of these transmission rates, such as 0.012,0.016,0.02, and each seed
    #[arg(long, value_name = "RATES", value_delimiter = ',', value_parser = probability, requires = "record")]
    #[arg(conflicts_with_all = ["Checkpoints", "Profiling", "csv", "cases"])]
    pub sweep: Vec<f64>,
    /// How many seeds a sweep has, from --seed on
    #[arg(long, value_name = "N", default_value_t = 3, requires = "sweep")]
    #[arg(value_parser = value_parser!(u64).range(1..=10_000))]
    seeds: u64,
    /// Draw the infectious of a sweep's runs in this SVG file
    #[arg(long, value_name = "FILE")]
    pub chart: Option<PathBuf>,
}

#[derive(serde::Serialize)]
struct Parameters {
    rate: f64,
    /// It is here so that a sweep of another length is not taken for this one, and resumed.
    passes: u64,
}

impl Sweeping {
    /// Every run starts from `town`, in which nobody is infected yet.
    pub fn run(
        &self,
        mut town: Container,
        (folder, series): (Folder, PathBuf),
        first_seed: u64,
        passes: u64,
    ) -> Result<String, Failure> {
        let chart_file = self.chart.as_deref().map(OutputFile::reserve).transpose()?;
        let grid = self.sweep.iter().map(|&rate| Parameters { rate, passes });
        let seeds = (0..self.seeds).map(|number| first_seed.wrapping_add(number));
        let run = |it: &Parameters, sim: &mut Container| {
            sim.world_mut().insert_resource(Rate(it.rate as f32));
            start::infect_first_cases(sim.world_mut());
            Ok(sim.run(it.passes)?)
        };
        let report = Sweep::new(folder, grid, seeds, tables::all)
            .on_progress(|progress| note(&progress.to_string()))
            .branch(
                Container::builder(),
                &town.snapshot()?,
                start::empty_container,
                run,
            )?;
        if !report.failures.is_empty() {
            report.failures.iter().for_each(|it| note(&it.to_string()));
            return Err("some runs failed; the same command does only those again".into());
        }
        if let Some(file) = chart_file {
            file.write(chart::draw(&series)?.as_bytes())?;
        }
        Ok(format!(
            "runs: {}\nkept: {}\n",
            report.finished, report.kept
        ))
    }
}
