//! Taking a folder: keeping other processes out, and finding out whose files are in it.

use super::files::{Spec, remove_table, table_path};
use super::folder::Folder;
use crate::base::error::Error;
use crate::data::disk::{self, failed_to, name_of};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

const LOCK: &str = "lock";
const LAYOUT: &str = "layout.json";

/// Of all the files in `.recording`, which `docs/recording-format.md` describes.
const VERSION: u64 = 1;

/// What a folder says of its tables. Its field names are part of the format.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Layout {
    version: u64,
    format: String,
    is_csv: bool,
    /// What tells a group of runs from another. One run has none.
    group: Option<String>,
    /// By name, each with its columns.
    pub(super) tables: Vec<(String, Value)>,
}

impl Layout {
    pub(super) fn new(folder: &Folder, specs: &[Spec], group: Option<&str>) -> Self {
        Self {
            version: VERSION,
            format: folder.format.to_string(),
            is_csv: folder.format.is_csv(),
            group: group.map(String::from),
            tables: (specs.iter().map(|spec| (spec.name.clone(), json!(spec)))).collect(),
        }
    }

    /// One that is damaged counts as none, so that its tables count as somebody's files.
    pub(super) fn read(folder: &Folder) -> Result<Option<Self>, Error> {
        let bytes = disk::read_note(&folder.notes().join(LAYOUT))?.unwrap_or_default();
        // Another version may have nothing else in common with this one.
        let text: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if let Some(version) = text["version"].as_u64()
            && version > VERSION
            && !folder.overwrites
        {
            return Err(folder.refusal(&format!(
                "its notes have version {version}, which only a newer weft-ecs can read"
            )));
        }
        let layout: Option<Self> = serde_json::from_slice(&bytes).ok();
        Ok(layout.filter(|it| it.tables.iter().all(|(name, _)| is_table_name(name))))
    }

    fn paths(&self, folder: &Folder) -> impl Iterator<Item = PathBuf> {
        (self.tables.iter()).map(|(name, _)| table_path(&folder.path, name, self.is_csv))
    }

    fn difference(&self, new: &Self) -> &'static str {
        match (&self.group, &new.group) {
            (None, Some(_)) => "it holds a single run",
            (Some(_), None) => "it holds a sweep or a group of runs",
            (old, new) if old != new => {
                "it holds runs with another grid, other seeds or another origin"
            }
            _ if self.format != new.format => "it holds tables in another format",
            _ => "it holds other tables, or tables with other columns or periods",
        }
    }
}

pub(super) fn is_table_name(name: &str) -> bool {
    !name.is_empty()
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "_-".contains(c))
}

/// The right to change a folder.
pub(super) struct Claim {
    /// Its path does not depend on the working folder.
    pub(super) folder: Folder,
    layout: Layout,
    /// Whether the folder has this layout already. If not, it has nothing in the way, or may be overwritten.
    pub(super) is_known: bool,
    /// A member of a group needs no lock, since the group has one.
    needs_lock: bool,
    lock: Option<Lock>,
}

impl Claim {
    /// It changes nothing in a folder that it refuses.
    pub(super) fn take(folder: &Folder, layout: Layout, needs_lock: bool) -> Result<Self, Error> {
        let folder = folder.absolute()?;
        if !folder.notes().exists() {
            let is_hidden = |path: &PathBuf| name_of(path).starts_with('.');
            let files = disk::list(&folder.path)?.into_iter();
            check_for_strangers(&folder, files.filter(|path| !is_hidden(path)))?;
            disk::make_folder(&folder.notes())?;
        }
        let mut claim = Self {
            folder,
            layout,
            is_known: false,
            needs_lock,
            lock: None,
        };
        claim.lock()?;
        let folder = &claim.folder;
        // Who has deleted all of a run's tables has seen an empty folder.
        let old = Layout::read(folder)?
            .filter(|old| old.group.is_some() || old.paths(folder).any(|path| path.exists()));
        match old {
            Some(old) if old == claim.layout => claim.is_known = true,
            Some(old) if !folder.overwrites => {
                return Err(folder.refusal(old.difference(&claim.layout)));
            }
            _ => check_for_strangers(folder, claim.layout.paths(folder).filter(|it| it.exists()))?,
        }
        Ok(claim)
    }

    pub(super) fn lock(&mut self) -> Result<(), Error> {
        if !self.needs_lock {
            return Ok(());
        }
        let path = self.folder.notes().join(LOCK);
        // Windows cannot lock a file that is open only for appending.
        let file = (File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&path))
        .map_err(failed_to("create", &path))?;
        match file.try_lock() {
            Ok(()) => self.lock = Some(Lock(file)),
            Err(TryLockError::WouldBlock) => {
                let reason =
                    "another recording is using it; let that end, or choose another folder";
                return Err(self.folder.error(reason));
            }
            Err(TryLockError::Error(error)) => return Err(failed_to("lock", &path)(error)),
        }
        Ok(())
    }

    pub(super) fn unlock(&mut self) {
        self.lock = None;
    }

    /// Removes the tables and all notes, and gives the folder this layout.
    pub(super) fn clear(&mut self) -> Result<(), Error> {
        let (folder, notes) = (&self.folder, self.folder.notes());
        // A kill must not leave a part of a member's rows beside the note that they are complete.
        let (members, doomed) = (folder.members(), notes.join("doomed"));
        disk::remove(&doomed)?;
        disk::if_present(fs::rename(&members, doomed), &members)?;
        // The old layout goes last, so that after a kill the files that are left still have an owner.
        (disk::list(&notes)?.iter())
            .filter(|path| ![LOCK, LAYOUT].contains(&&*name_of(path)))
            .try_for_each(|path| disk::remove(path))?;
        let old = Layout::read(folder)?;
        (old.iter()
            .chain([&self.layout])
            .flat_map(|it| it.paths(folder)))
        .try_for_each(|path| remove_table(&path))?;
        disk::write_note(
            &notes.join(LAYOUT),
            json!(self.layout).to_string().as_bytes(),
        )?;
        self.is_known = true;
        Ok(())
    }
}

fn check_for_strangers(
    folder: &Folder,
    mut files: impl Iterator<Item = PathBuf>,
) -> Result<(), Error> {
    match files.next() {
        Some(file) if !folder.overwrites => Err(folder.refusal(&format!(
            "it holds `{}`, which no recording has noted",
            name_of(&file)
        ))),
        _ => Ok(()),
    }
}

/// The operating system lets go of it when the process ends, however that comes.
struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is being started shares the file.
        let _ = self.0.unlock();
    }
}
