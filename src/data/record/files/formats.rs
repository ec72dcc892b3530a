//! Choosing a format's files.

use super::csv_file::CsvFile;
use super::sink::{Sink, Spec};
use crate::base::error::Error;
use crate::data::disk;
use crate::data::record::folder::{Folder, Format};
use std::path::{Path, PathBuf};

pub(crate) fn table_path(folder: &Path, name: &str, is_csv: bool) -> PathBuf {
    folder.join([name, if is_csv { ".csv" } else { "" }].concat())
}

/// It touches no file yet.
pub(crate) fn sink_for(folder: &Folder, spec: &Spec) -> Box<dyn Sink> {
    let path = table_path(&folder.path, &spec.name, folder.format.is_csv());
    let draft = folder.notes().join(format!("{}.draft", spec.name));
    match folder.format {
        Format::Csv | Format::SpreadsheetCsv => {
            let guards_formulas = folder.format == Format::SpreadsheetCsv;
            Box::new(CsvFile::new(path, draft, &spec.columns, guards_formulas))
        }
        #[cfg(feature = "parquet")]
        Format::Parquet => Box::new(super::parquet_parts::ParquetParts::new(path, draft, spec)),
    }
}

/// A folder loses only its Parquet files, and is removed if it has no others.
pub(crate) fn remove_table(path: &Path) -> Result<(), Error> {
    if !path.is_dir() {
        return disk::remove(path);
    }
    let (parts, others): (Vec<_>, Vec<_>) = (disk::list(path)?.into_iter())
        .partition(|file| file.is_file() && file.extension().is_some_and(|it| it == "parquet"));
    parts.iter().try_for_each(|part| disk::remove(part))?;
    if others.is_empty() && !path.is_symlink() {
        disk::remove(path)?;
    }
    Ok(())
}
