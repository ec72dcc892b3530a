//! Replacing a file atomically, and naming it in errors.

use crate::base::error::Error;
use std::fs::{self, File, Metadata};
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

/// The action of a failed read or write, until its file is named.
const TRANSFER: &str = "transfer a checkpoint";

/// Reads a whole checkpoint for damage, and keeps none of it.
type Verify = fn(&mut dyn Read) -> Result<(), Error>;

/// Writes all of a file.
type Fill<'a> = &'a mut dyn FnMut(&mut dyn Write) -> Result<(), Error>;

/// Writes beside `path` and renames, so that `path` is at every moment either the old file or the new.
pub(crate) fn replace(path: &Path, write: Fill<'_>) -> Result<(), Error> {
    try_replace(path, write).map_err(|error| naming("save", path, error))
}

/// Fails as [`replace`] would for a bad path, and leaves no file. It returns a path that does not depend on
/// the working folder.
pub(super) fn check_writable(path: &Path) -> Result<PathBuf, Error> {
    let check = || {
        let absolute = std::path::absolute(path)?;
        let (target, old) = find_target(&absolute)?;
        let names_a_folder = target.to_string_lossy().ends_with(std::path::is_separator);
        if names_a_folder || target.is_dir() {
            return Err(ErrorKind::IsADirectory.into());
        }
        // Opening a pipe would wait for its reader.
        if old.is_none_or(|old| old.is_file()) {
            Draft::create_in(folder_of(&target))?;
        }
        Ok(absolute)
    };
    check().map_err(|error| naming("save", path, io_error(error)))
}

pub(super) fn read(
    path: &Path,
    verify: Verify,
    read: &mut dyn FnMut(&mut dyn Read) -> Result<(), Error>,
) -> Result<(), Error> {
    open_verified(path, verify)
        .and_then(|mut file| read(&mut file))
        .map_err(|error| naming("load", path, error))
}

/// Finds damage before a world's worth of memory is spent. A pipe can be read only once.
fn open_verified(path: &Path, verify: Verify) -> Result<BufReader<File>, Error> {
    let mut file = BufReader::new(File::open(path).map_err(io_error)?);
    if file.get_ref().metadata().map_err(io_error)?.is_file() {
        verify(&mut file)?;
        file.rewind().map_err(io_error)?;
    }
    Ok(file)
}

pub(super) fn io_error(source: io::Error) -> Error {
    Error::Io {
        action: TRANSFER.into(),
        source,
    }
}

/// Puts `path` into an error of reading or writing a checkpoint.
pub(crate) fn naming(verb: &str, path: &Path, mut error: Error) -> Error {
    let path = path.display();
    match &mut error {
        // A recording's failure names a file of its own.
        Error::Io { action, .. } if action == TRANSFER => *action = format!("{verb} `{path}`"),
        Error::CorruptCheckpoint { reason } | Error::CheckpointMismatch { reason } => {
            *reason += &format!(" (file `{path}`)");
        }
        _ => {}
    }
    error
}

fn try_replace(path: &Path, write: Fill<'_>) -> Result<(), Error> {
    let (path, old) = find_target(path).map_err(io_error)?;
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A device or a pipe has no previous contents to keep, and must not be renamed over.
        return write(&mut BufWriter::new(
            File::options().write(true).open(&path).map_err(io_error)?,
        ));
    }
    let (draft, file) = Draft::create_in(folder_of(&path)).map_err(io_error)?;
    old.map_or(Ok(()), |old| file.set_permissions(old.permissions()))
        .map_err(io_error)?;
    write(&mut BufWriter::new(&file))?;
    put_in_place(&file, &draft.0, &path).map_err(io_error)
}

/// Renames the open `file` from `draft` to `path`, so that even after a power cut that has its old contents or its new.
pub(crate) fn put_in_place(file: &File, draft: &Path, path: &Path) -> io::Result<()> {
    file.sync_all()?;
    fs::rename(draft, path)?;
    sync_folder_of(path);
    Ok(())
}

/// Makes a new name survive a power cut. Not every system can open a folder.
pub(crate) fn sync_folder_of(path: &Path) {
    let _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
}

/// Where `path` leads through any symbolic links, which must not be replaced, and what is there now.
fn find_target(path: &Path) -> io::Result<(PathBuf, Option<Metadata>)> {
    let mut path = path.to_owned();
    loop {
        // This also reports links that form a circle, so the loop ends.
        match fs::metadata(&path) {
            Ok(old) => return Ok((fs::canonicalize(&path).unwrap_or(path), Some(old))),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            Err(_) if path.is_symlink() => path = folder_of(&path).join(fs::read_link(&path)?),
            Err(_) => return Ok((path, None)),
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Removes the file if it is still there, after an error or a panic.
struct Draft(PathBuf);

impl Draft {
    fn create_in(folder: &Path) -> io::Result<(Self, File)> {
        let draft = Self(folder.join(format!(".weft-{}.tmp", crate::world::uuid())));
        let file = File::create_new(&draft.0)?;
        Ok((draft, file))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
