//! The options that save a run and resume it.

use super::{Failure, OutputFile, Running, interrupt, note};
use clap::Args;
use std::num::NonZeroU64;
use std::ops::Range;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Checkpoints {
    /// Resume from this checkpoint, and run --passes more
    #[arg(long, value_name = "FILE")]
    pub load: Option<PathBuf>,
    /// Write a checkpoint after the last pass, or on Ctrl-C or SIGTERM
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Also write it after every N passes
    #[arg(long, value_name = "N", requires = "save")]
    save_every: Option<NonZeroU64>,
    /// In place of --passes, run until there have been N, counting those before the checkpoint
    #[arg(long, value_name = "N", conflicts_with = "passes")]
    until: Option<u64>,
}

impl Checkpoints {
    /// Tries the path of --save, and takes over Ctrl-C and SIGTERM.
    pub fn prepare(&self) -> Result<(), Failure> {
        self.prepare_with(try_file)
    }

    /// As [`prepare`](Self::prepare), for a model whose checkpoint may be a folder.
    pub fn prepare_for(&self, sim: &impl Running) -> Result<(), Failure> {
        self.prepare_with(|path| sim.try_path(path))
    }

    fn prepare_with(&self, try_path: impl Fn(&Path) -> Result<(), Failure>) -> Result<(), Failure> {
        interrupt::listen()?;
        let Some(path) = &self.save else {
            return Ok(());
        };
        try_path(path)?;
        note(&format!(
            "Ctrl-C finishes the pass and saves to {}",
            path.display()
        ));
        Ok(())
    }

    /// The passes to run, numbered from 0 at the very start, if `done` have run and --passes is `more`.
    pub fn passes_after(&self, done: u64, more: u64) -> Result<Range<u64>, Failure> {
        let end = self.until.unwrap_or(done.saturating_add(more));
        if end < done {
            return Err(
                format!("--until is {end}, but the checkpoint has {done} passes already").into(),
            );
        }
        Ok(done..end)
    }

    pub fn are_saved(&self) -> bool {
        self.save.is_some()
    }

    pub(super) fn is_due(&self, done: u64) -> bool {
        self.save_every.is_some_and(|every| done % every == 0)
    }

    /// Does nothing without --save.
    pub(super) fn save(&self, sim: &mut impl Running, done: u64) -> Result<(), Failure> {
        if let Some(path) = &self.save {
            sim.save(path)?;
            note(&format!("saved after pass {done}"));
        }
        Ok(())
    }
}

/// A checkpoint is written beside the old one and then renamed, so the folder must be writable too.
pub(super) fn try_file(path: &Path) -> Result<(), Failure> {
    OutputFile::reserve(path)?;
    let file = path.canonicalize().unwrap_or_default();
    if let Some(folder) = file.parent().filter(|_| file.is_file()) {
        tempfile::tempfile_in(folder)
            .map_err(|error| format!("cannot write in {}: {error}", folder.display()))?;
    }
    Ok(())
}

/// Leaves the folder as it was, or absent.
pub(super) fn try_folder(path: &Path) -> Result<(), Failure> {
    let tried = match path.exists() {
        true => tempfile::tempfile_in(path).map(drop),
        false => std::fs::create_dir(path).and_then(|()| std::fs::remove_dir(path)),
    };
    let place = path.display();
    Ok(tried.map_err(|error| format!("cannot write a folder of patches at {place}: {error}"))?)
}
