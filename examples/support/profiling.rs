//! The options that show where a run's time goes.

use super::{Failure, OutputFile, note};
use clap::Args;
use std::path::PathBuf;
use weft_ecs::prelude::*;

#[derive(Args)]
pub struct Profiling {
    /// Print on stderr where the time went, and the predicted speed-up on more threads
    #[arg(long)]
    pub(super) profile: bool,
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
        self.begin(sim)?;
        passes(sim)?;
        self.end(sim)
    }

    pub(super) fn begin(&self, sim: &mut Container) -> Result<(), Failure> {
        for path in self.trace.iter().chain(&self.report) {
            OutputFile::reserve(path)?;
        }
        sim.set_profiling(self.profile || self.trace.is_some() || self.report.is_some());
        Ok(())
    }

    pub(super) fn end(&self, sim: &mut Container) -> Result<(), Failure> {
        let Some(profile) = sim.profile() else {
            return Ok(());
        };
        if self.profile {
            note(&format!("\n{profile}\n"));
        }
        if let Some(path) = &self.trace {
            OutputFile(path.clone()).write(profile.to_chrome_trace().as_bytes())?;
        }
        if let Some(path) = &self.report {
            OutputFile(path.clone()).write(profile.to_html().as_bytes())?;
        }
        Ok(())
    }
}
