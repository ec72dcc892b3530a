//! The files of a checkpoint of patches. `docs/checkpoint-format.md` describes them.
//!
//! Each save writes a subfolder of its own, and then replaces the manifest, which names that subfolder. So at every
//! moment the manifest leads to whole files of one pass.

use super::cut::Outline;
use crate::base::error::Error;
use crate::container::Container;
use crate::data::disk::failed_to;
use crate::state::{naming_file, replace_file, sync_folder_of};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::Xxh3;

const MANIFEST: &str = "weft-manifest.json";
const SAVE_PREFIX: &str = "weft-save-";
const VERSION: u32 = 1;

/// Its field names are part of the format.
#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) cut: Outline,
    pub(super) seed: u64,
    pub(super) passes: u64,
    /// The number of the subfolder.
    pub(super) save: u64,
    /// By patch.
    pub(super) files: Vec<Checksum>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    /// The checksum of the manifest's own text.
    checksum: Checksum,
    manifest: T,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Checksum {
    bytes: u64,
    xxh3: String,
}

/// Passes bytes on, and sums them.
struct Summing<W>(W, Xxh3, u64);

impl<W: Write> Summing<W> {
    fn new(writer: W) -> Self {
        Self(writer, Xxh3::new(), 0)
    }

    fn checksum(&self) -> Checksum {
        Checksum {
            bytes: self.2,
            xxh3: format!("{:032x}", self.1.digest128()),
        }
    }
}

impl<W: Write> Write for Summing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.0.write(bytes)?;
        self.1.update(&bytes[..written]);
        self.2 += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Manifest {
    fn checksum(&self) -> Checksum {
        let mut summing = Summing::new(io::sink());
        serde_json::to_writer(&mut summing, self).expect("a manifest is plain data");
        summing.checksum()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Folder<'a>(pub(super) &'a Path);

impl Folder<'_> {
    fn subfolder(self, save: u64) -> PathBuf {
        self.0.join(format!("{SAVE_PREFIX}{save}"))
    }

    pub(super) fn file(self, save: u64, patch: usize) -> PathBuf {
        self.subfolder(save).join(format!("patch-{patch}.weft"))
    }

    /// False only if it surely has no checkpoint. Otherwise loading says what is wrong.
    pub(super) fn may_have_checkpoint(self) -> bool {
        !matches!(self.0.join(MANIFEST).try_exists(), Ok(false))
    }

    pub(super) fn read_manifest(self) -> Result<Vec<u8>, Error> {
        if self.0.is_file() {
            return Err(Error::CheckpointMismatch {
                reason: format!(
                    "`{}` is a file, as a plain container saves, but a checkpoint of patches is a folder",
                    self.0.display()
                ),
            });
        }
        let path = self.0.join(MANIFEST);
        fs::read(&path).map_err(failed_to("load", &path))
    }

    pub(super) fn parse_manifest(self, bytes: &[u8]) -> Result<Manifest, Error> {
        #[derive(Deserialize)]
        struct Head {
            version: u32,
        }

        let corrupt = |reason: &dyn std::fmt::Display| Error::CorruptCheckpoint {
            reason: format!("{reason} (file `{}`)", self.0.join(MANIFEST).display()),
        };
        let Head { version } = serde_json::from_slice(bytes).map_err(|error| corrupt(&error))?;
        if version > VERSION {
            return Err(Error::NewerCheckpoint {
                version,
                newest_known: VERSION,
            });
        }
        let read: Versioned<Manifest> =
            serde_json::from_slice(bytes).map_err(|error| corrupt(&error))?;
        if read.checksum != read.manifest.checksum() {
            return Err(corrupt(&"its checksum is wrong"));
        }
        Ok(read.manifest)
    }

    /// Makes an empty subfolder, and returns its number. What a killed save has left is removed first.
    pub(super) fn begin_save(self) -> Result<u64, Error> {
        fs::create_dir_all(self.0).map_err(failed_to("make the checkpoint folder", self.0))?;
        self.remove_unlisted();
        let latest = self.saves().map_err(failed_to("read", self.0))?.max();
        let save = latest.map_or(1, |latest| latest.wrapping_add(1));
        fs::create_dir(self.subfolder(save)).map_err(failed_to("save in", self.0))?;
        Ok(save)
    }

    pub(super) fn write_file(
        self,
        save: u64,
        patch: usize,
        container: &mut Container,
    ) -> Result<Checksum, Error> {
        let path = self.file(save, patch);
        let file = File::create_new(&path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                failed_to("see the folder, which all ranks must share, of", &path)(error)
            }
            _ => failed_to("save", &path)(error),
        })?;
        let mut summing = Summing::new(BufWriter::new(&file));
        (container.save_to_file(&mut summing))
            .map_err(|error| naming_file("save", &path, error))?;
        (summing.flush().and_then(|()| file.sync_all())).map_err(failed_to("save", &path))?;
        Ok(summing.checksum())
    }

    /// Makes the save the folder's checkpoint.
    pub(super) fn commit(self, manifest: &Manifest) -> Result<(), Error> {
        sync_folder_of(&self.file(manifest.save, 0));
        let versioned = Versioned {
            version: VERSION,
            checksum: manifest.checksum(),
            manifest,
        };
        let text = serde_json::to_vec_pretty(&versioned).expect("a manifest is plain data");
        replace_file(&self.0.join(MANIFEST), &mut |file| {
            (file.write_all(&text).and_then(|()| file.flush())).map_err(failed_to("save", self.0))
        })
    }

    pub(super) fn verify(self, manifest: &Manifest, patch: usize) -> Result<(), Error> {
        let (path, mut summing) = (self.file(manifest.save, patch), Summing::new(io::sink()));
        (File::open(&path).and_then(|mut file| io::copy(&mut file, &mut summing)))
            .map_err(failed_to("load", &path))?;
        if manifest.files.get(patch) == Some(&summing.checksum()) {
            return Ok(());
        }
        Err(Error::CorruptCheckpoint {
            reason: format!(
                "`{}` is damaged, or is not the file that the manifest lists",
                path.display()
            ),
        })
    }

    /// Removes the saves that the manifest does not name, unless it cannot be read. A failure only wastes room.
    pub(super) fn remove_unlisted(self) {
        let listed = match self.read_manifest().and_then(|it| self.parse_manifest(&it)) {
            Ok(manifest) => Some(manifest.save),
            Err(_) if self.may_have_checkpoint() => return,
            Err(_) => None,
        };
        for save in (self.saves().into_iter().flatten()).filter(|&save| Some(save) != listed) {
            let files = fs::read_dir(self.subfolder(save)).into_iter().flatten();
            for file in files.flatten() {
                let name = file.file_name().to_string_lossy().into_owned();
                if name.starts_with("patch-") && name.ends_with(".weft") {
                    let _ = fs::remove_file(file.path());
                }
            }
            let _ = fs::remove_dir(self.subfolder(save));
        }
    }

    fn saves(self) -> io::Result<impl Iterator<Item = u64>> {
        let number = |entry: fs::DirEntry| {
            let name = entry.file_name();
            name.to_str()?.strip_prefix(SAVE_PREFIX)?.parse().ok()
        };
        Ok(fs::read_dir(self.0)?.flatten().filter_map(number))
    }
}
