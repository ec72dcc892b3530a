//! The options that say where the tables go.

use crate::support::Failure;
use clap::Args;
use std::path::PathBuf;
use weft_ecs::data::{Folder, Format};

#[derive(Args)]
pub struct Recording {
    /// Write the tables series, people and infections into this folder
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// The format of the tables
    #[arg(long, value_parser = ["csv", "parquet"], default_value = "csv")]
    #[arg(ignore_case = true, requires = "record")]
    format: String,
    /// Replace the tables if the folder holds another run or sweep
    #[arg(long, requires = "record")]
    overwrite: bool,
}

impl Recording {
    /// The folder, if there is one, and the path that its table `series` will have.
    pub fn folder(&self) -> Result<Option<(Folder, PathBuf)>, Failure> {
        let (format, series) = match &*self.format.to_lowercase() {
            "csv" => (Format::Csv, "series.csv"),
            #[cfg(feature = "parquet")]
            "parquet" => (Format::Parquet, "series"),
            _ => Err("this build has no Parquet; build it with `--features parquet`")?,
        };
        let folder = |path: &PathBuf| Folder::new(path, format).overwrite(self.overwrite);
        Ok((self.record.as_ref()).map(|path| (folder(path), path.join(series))))
    }
}

/// The library's advice is for a programmer, and this program's user needs the option's name.
pub fn name_the_option(failure: Failure) -> Failure {
    (failure
        .to_string()
        .replace("Folder::overwrite(true)", "--overwrite"))
    .into()
}
