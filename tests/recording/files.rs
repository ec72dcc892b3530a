//! Reading what a recording has written. `tests/sweeps.rs` uses it too.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::fs;
use std::path::{Path, PathBuf};
use weft_ecs::ContainerBuilder;
use weft_ecs::data::Format;
use weft_ecs::prelude::*;

pub const FORMATS: &[Format] = &[
    Format::Csv,
    #[cfg(feature = "parquet")]
    Format::Parquet,
];

pub fn quiet() -> ContainerBuilder {
    Container::builder().log_sink(weft_ecs::LogSink::none())
}

/// The header and the rows, with commas between the values and no quotes.
pub fn lines(folder: &Path, table: &str) -> Vec<String> {
    #[cfg(feature = "parquet")]
    if folder.join(table).is_dir() {
        return parquet_lines(&folder.join(table));
    }
    let path = folder.join(format!("{table}.csv"));
    let reader = csv::ReaderBuilder::new().has_headers(false).from_path(path);
    let records = reader.unwrap().into_records();
    (records.map(|record| Vec::from_iter(&record.unwrap()).join(","))).collect()
}

#[cfg(feature = "parquet")]
fn parquet_lines(table: &Path) -> Vec<String> {
    use parquet::file::reader::{FileReader, SerializedFileReader};
    use parquet::record::Field;

    let text = |(_, field): (&String, &Field)| match field {
        Field::Null => String::new(),
        Field::Str(text) => text.clone(),
        Field::Float(number) => format!("{number:?}"),
        Field::Double(number) => format!("{number:?}"),
        other => other.to_string(),
    };
    let mut lines = Vec::new();
    for part in contents(table).keys() {
        let reader = SerializedFileReader::try_from(table.join(part).as_path()).unwrap();
        let columns = reader.metadata().file_metadata().schema_descr().columns();
        let header = Vec::from_iter(columns.iter().map(|column| column.name())).join(",");
        if lines.is_empty() {
            lines.push(header.clone());
        }
        assert_eq!(lines[0], header);
        for row in reader {
            lines.push(Vec::from_iter(row.unwrap().get_column_iter().map(text)).join(","));
        }
    }
    lines
}

/// Every file below a folder.
pub fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            let inner = contents(&entry.path()).into_iter();
            files.extend(inner.map(|(path, bytes)| (name.join(path), bytes)));
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

/// What a kill at this moment would leave of a folder.
pub fn as_if_killed(folder: &Path) -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    for (path, bytes) in contents(folder) {
        let path = copy.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    copy
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T, weft_ecs::Error>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}
