//! The rows that a rollback has taken from under the latest checkpoint.
//!
//! That checkpoint is still the one that the program loads after a kill, so they are kept until another needs the same.

use super::folder::Folder;
use super::journal::{Entry, Journal, Mark};
use super::writer::SharedWriter;
use crate::base::error::Error;
use crate::data::disk;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

const NOTE: &str = "note.json";

/// Its field names are part of the format.
#[derive(Serialize, Deserialize)]
pub(super) struct Undone {
    mark: Mark,
    /// Up to here the tables and the journal are still as they were at the checkpoint.
    positions: Vec<u64>,
    journal_len: u64,
}

fn path_in(folder: &Folder) -> PathBuf {
    folder.notes().join("undone")
}

impl Undone {
    /// Takes the place of any other.
    pub(super) fn new(folder: &Folder, mark: Mark, journal_len: u64) -> Result<Self, Error> {
        Self::discard(folder)?;
        let positions = mark.point.positions.clone();
        Ok(Self {
            mark,
            positions,
            journal_len,
        })
    }

    pub(super) fn discard(folder: &Folder) -> Result<(), Error> {
        // Without the note, nobody looks at what a kill may leave of the rest.
        disk::remove(&path_in(folder).join(NOTE))?;
        disk::remove(&path_in(folder))
    }

    /// Keeps what a rewind to these places would drop.
    pub(super) fn extend(
        &mut self,
        folder: &Folder,
        writers: &[SharedWriter],
        positions: &[u64],
        journal_len: u64,
    ) -> Result<(), Error> {
        let mut is_changed = journal_len < self.journal_len;
        for (table, (&to, from)) in positions.iter().zip(&mut self.positions).enumerate() {
            if to < *from {
                let path = path_in(folder).join(table.to_string());
                disk::make_folder(&path)?;
                writers[table].lock().sink().set_aside(to..*from, &path)?;
                (*from, is_changed) = (to, true);
            }
        }
        if is_changed {
            self.journal_len = self.journal_len.min(journal_len);
            let (path, text) = (path_in(folder), serde_json::json!(self).to_string());
            disk::make_folder(&path)?;
            disk::write_note(&path.join(NOTE), text.as_bytes())?;
        }
        Ok(())
    }

    /// If the folder keeps rows for this checkpoint, puts them and its mark back, and returns true. After a kill it can
    /// be done again.
    pub(super) fn put_back(
        folder: &Folder,
        checksum: u64,
        writers: &[SharedWriter],
        journal: &mut Journal,
    ) -> Result<bool, Error> {
        let note = path_in(folder).join(NOTE);
        let undone =
            disk::read_note(&note)?.and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        let Some(undone) = undone.filter(|it| it.mark.checksum == checksum) else {
            return Ok(false);
        };
        journal.cut(undone.journal_len)?;
        for (table, writer) in writers.iter().enumerate() {
            let mut writer = writer.lock();
            writer.forget_files();
            writer
                .sink()
                .put_back(&path_in(folder).join(table.to_string()))?;
        }
        journal.add(&Entry::Checkpoint(undone.mark))?;
        Self::discard(folder).map(|()| true)
    }
}
