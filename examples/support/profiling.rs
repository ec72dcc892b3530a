//! The options that show where a run's time goes.

use super::{Failure, OutputFile, note};
use clap::Args;
use std::path::PathBuf;
use weft_ecs::prelude::*;

#[derive(Args)]
pub struct Profiling {
    /// Print on stderr where the time went, and the predicted speed-up on more threads
    #[arg(long)]
    profile: bool,
    /// Write a trace for Perfetto to this JSON file
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Write the profile, a timeline and the scaling curve to this HTML file
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
}

impl Profiling {
    /// Calls `passes`, and gives the outputs that were asked for about the passes that it ran.
    pub fn around(
        &self,
        sim: &mut Container,
        passes: impl FnOnce(&mut Container) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let trace = self.trace.as_deref().map(OutputFile::reserve).transpose()?;
        let report = self
            .report
            .as_deref()
            .map(OutputFile::reserve)
            .transpose()?;
        sim.set_profiling(self.profile || trace.is_some() || report.is_some());
        passes(sim)?;
        let Some(profile) = sim.profile() else {
            return Ok(());
        };
        if self.profile {
            note(&format!("\n{profile}\n"));
        }
        if let Some(file) = trace {
            file.write(profile.to_chrome_trace().as_bytes())?;
        }
        report.map_or(Ok(()), |file| file.write(profile.to_html().as_bytes()))
    }
}
