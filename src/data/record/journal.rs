//! A recording's history, as lines of JSON: how it began, and how far the tables were at each checkpoint.
//!
//! The names of these fields and variants are part of the format.

use super::folder::Folder;
use crate::base::error::Error;
use crate::data::disk::{self, failed_to};
use crate::store::Tick;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::time::Duration;

/// A moment of a run, and how far its tables were.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Point {
    pub(super) passes: u64,
    pub(super) seed: u64,
    /// Whether the starting state has its rows.
    pub(super) has_started: bool,
    pub(super) positions: Vec<u64>,
    /// When each table's system last ran, which is how far its change filters look back.
    pub(super) last_runs: Vec<(Tick, Duration)>,
}

/// The note of a checkpoint. It is on disk before the checkpoint is, and after the rows that it counts.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Mark {
    pub(super) checksum: u64,
    /// Whether `save` wrote it, so that a new process is likely to load it.
    pub(super) is_file: bool,
    pub(super) point: Point,
    pub(super) seals: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Entry {
    Start {
        fingerprint: String,
    },
    /// The passes after this many had another seed.
    Seed {
        passes: u64,
        seed: u64,
    },
    Checkpoint(Mark),
    End,
}

/// What a journal says.
#[derive(Default)]
pub(super) struct History {
    pub(super) fingerprint: Option<String>,
    pub(super) has_ended: bool,
    /// How many checkpoints `save` has been about to write.
    pub(super) saved_files: usize,
    /// The last mark of the checkpoint that was asked for, and the journal's length with it.
    pub(super) mark: Option<(Mark, u64)>,
    /// The seed that the run was given straight after that checkpoint.
    pub(super) next_seed: Option<u64>,
}

pub(super) struct Journal {
    path: PathBuf,
    /// It is unknown until the journal is started or cut.
    len: Option<u64>,
}

fn line_of(entry: &Entry) -> String {
    serde_json::json!(entry).to_string() + "\n"
}

impl Journal {
    pub(super) fn of(folder: &Folder) -> Self {
        Self {
            path: folder.notes().join("journal.jsonl"),
            len: None,
        }
    }

    pub(super) fn len(&self) -> u64 {
        self.len.expect("it is started or cut first")
    }

    /// Whether nobody else has written to it.
    pub(super) fn is_unchanged(&self) -> bool {
        self.path.metadata().ok().map(|file| file.len()) == self.len
    }

    pub(super) fn start(&mut self, fingerprint: String) -> Result<(), Error> {
        let line = line_of(&Entry::Start { fingerprint });
        disk::write_note(&self.path, line.as_bytes())?;
        self.len = Some(line.len() as u64);
        Ok(())
    }

    pub(super) fn add(&mut self, entry: &Entry) -> Result<(), Error> {
        self.write_from(self.len(), &line_of(entry))
    }

    pub(super) fn cut(&mut self, len: u64) -> Result<(), Error> {
        if self.len == Some(len) {
            return Ok(());
        }
        self.write_from(len, "")
    }

    fn write_from(&mut self, offset: u64, text: &str) -> Result<(), Error> {
        let file = disk::write_from(&self.path, offset, text.as_bytes())?;
        file.sync_data().map_err(failed_to("write", &self.path))?;
        self.len = Some(offset + text.len() as u64);
        Ok(())
    }

    pub(super) fn read(&self, folder: &Folder, checksum: Option<u64>) -> Result<History, Error> {
        let mut history = History::default();
        let Some(file) = disk::if_present(File::open(&self.path), &self.path)? else {
            return Ok(history);
        };
        let (mut file, mut line, mut len) = (BufReader::new(file), Vec::new(), 0);
        let damaged = || folder.refusal(&format!("`{}` is damaged", self.path.display()));
        loop {
            line.clear();
            len +=
                (file.read_until(b'\n', &mut line)).map_err(failed_to("read", &self.path))? as u64;
            // A kill can leave half a line, on which nothing has relied. But the first line is written whole, and
            // without it the tables would pass for those of a run that never began.
            if !line.ends_with(b"\n") {
                let has_start = history.fingerprint.is_some();
                return has_start.then_some(history).ok_or_else(damaged);
            }
            let entry = serde_json::from_slice(&line).map_err(|_| damaged())?;
            history.saved_files +=
                usize::from(matches!(&entry, Entry::Checkpoint(it) if it.is_file));
            match entry {
                Entry::Start { fingerprint } => history.fingerprint = Some(fingerprint),
                Entry::End => history.has_ended = true,
                Entry::Checkpoint(mark) if Some(mark.checksum) == checksum => {
                    (history.mark, history.next_seed) = (Some((mark, len)), None);
                }
                Entry::Seed { passes, seed }
                    if (history.mark.as_ref()).is_some_and(|(it, _)| it.point.passes == passes) =>
                {
                    history.next_seed = Some(seed);
                }
                Entry::Checkpoint(_) | Entry::Seed { .. } => {}
            }
        }
    }
}
