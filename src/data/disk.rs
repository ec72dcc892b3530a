//! File operations whose errors name the path.

use crate::base::error::Error;
use crate::base::sort::sort_by;
use crate::state::put_in_place;
use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// For `map_err`.
pub(crate) fn failed_to(verb: &str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |source| Error::Io {
        action: format!("{verb} `{}`", path.display()),
        source,
    }
}

/// Makes a missing file `None`.
pub(crate) fn if_present<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>, Error> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some).map_err(failed_to("read", path)),
    }
}

/// Has `fill` write `draft`, which then takes the place of `path`. So that is whole at every moment.
pub(crate) fn replace(
    path: &Path,
    draft: &Path,
    fill: &dyn Fn(&mut File) -> io::Result<()>,
) -> Result<(), Error> {
    let replace = || {
        let mut file = File::create(draft)?;
        fill(&mut file)?;
        put_in_place(&file, draft, path)
    };
    replace()
        .map_err(failed_to("write", path))
        .inspect_err(|_| drop(fs::remove_file(draft)))
}

/// As [`replace`], for a small file in a folder of notes. Its draft is beside it.
pub(crate) fn write_note(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    replace(path, &path.with_file_name("draft"), &|file| {
        file.write_all(bytes)
    })
}

/// `None` if there is none.
pub(crate) fn read_note(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    if_present(fs::read(path), path)
}

/// As [`replace`], with a copy of `source`.
#[cfg(feature = "parquet")]
pub(crate) fn copy(source: &Path, path: &Path, draft: &Path) -> Result<(), Error> {
    let source = File::open(source).map_err(failed_to("read", source))?;
    replace(path, draft, &|file| io::copy(&mut &source, file).map(drop))
}

/// Makes `bytes` all that the file has from `offset` on. After a failure it ends at `offset`.
pub(crate) fn write_from(path: &Path, offset: u64, bytes: &[u8]) -> Result<File, Error> {
    let write = || {
        let mut file = File::options().write(true).open(path)?;
        if file.metadata()?.len() < offset {
            return Err(io::Error::other("another program has shortened it"));
        }
        file.set_len(offset)?;
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(bytes)
            .inspect_err(|_| drop(file.set_len(offset)))?;
        Ok(file)
    };
    write().map_err(failed_to("write", path))
}

pub(crate) fn make_folder(path: &Path) -> Result<(), Error> {
    fs::create_dir_all(path).map_err(failed_to("create", path))
}

/// A file, or a folder with all that it holds. It need not exist.
pub(crate) fn remove(path: &Path) -> Result<(), Error> {
    let removed = if path.is_dir() {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    };
    match removed {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(failed_to("remove", path)(error)),
        _ => Ok(()),
    }
}

/// What a folder holds, by name. A missing one holds nothing.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(folder).and_then(|all| all.map(|it| Ok(it?.path())).collect());
    let mut paths: Vec<PathBuf> = if_present(entries, folder)?.unwrap_or_default();
    sort_by(&mut paths, Ord::cmp);
    Ok(paths)
}

pub(crate) fn name_of(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}
