//! Taking the rows of a file or a folder to their sinks.

use super::csv_file::{CsvRows, Located};
use super::file::InputFile;
use super::flaw::{Flaw, quoted};
use super::header::Header;
use super::places::{Origin, Places, line_at};
use super::points::Points;
use super::row::{Fields, Row, Sink, Wanted};
use crate::base::error::Error;
use crate::base::sort::{sort_by, sort_by_cached_key};
use crate::data::disk::{self, failed_to, name_of};
use std::fs;
use std::path::{Path, PathBuf};

/// Rows are numbered with a `u32`, whose highest value stands for none.
const MOST_ROWS: usize = u32::MAX as usize;

pub(super) fn read(file: &InputFile, sinks: &mut [&mut dyn Sink]) -> Result<Places, Error> {
    let mut wanted = Wanted::default();
    sinks.iter().for_each(|sink| sink.want(&mut wanted));
    (wanted.names).extend(file.conditions.iter().map(|(column, _)| column.clone()));
    sort_by(&mut wanted.names, Ord::cmp);
    wanted.names.dedup();
    let mut reading = Reading {
        file,
        sinks,
        wanted,
        condition_columns: Vec::new(),
        points: Points::default(),
        places: Places::default(),
    };
    if file.path.is_dir() {
        (parquet_files(&file.path)?.iter()).try_for_each(|part| reading.read_file(part))?;
    } else {
        reading.read_file(&file.path)?;
    }
    if reading.places.marks.is_empty() && !file.conditions.is_empty() {
        let describe = |(column, value): &(String, String)| {
            format!("{} in the column {}", quoted(value), quoted(column))
        };
        let conditions = Vec::from_iter(file.conditions.iter().map(describe)).join(" and ");
        return Err(refuse(&file.path, format!("no row has {conditions}")));
    }
    Ok(reading.places)
}

struct Reading<'a, 's> {
    file: &'a InputFile,
    sinks: &'a mut [&'s mut dyn Sink],
    wanted: Wanted,
    condition_columns: Vec<usize>,
    points: Points,
    places: Places,
}

impl Reading<'_, '_> {
    fn read_file(&mut self, path: &Path) -> Result<(), Error> {
        let origin = Origin {
            path: path.to_owned(),
            text: text_unless_parquet(path)?,
        };
        let result = match &origin.text {
            Some(text) => self.read_csv(text),
            None => self.read_parquet(fs::File::open(path).map_err(failed_to("read", path))?),
        };
        result.map_err(|(mark, flaw)| origin.error(mark, flaw))?;
        self.places.origins.push((origin, self.places.marks.len()));
        Ok(())
    }

    fn read_csv(&mut self, text: &str) -> Result<(), Located> {
        let mut rows = CsvRows::new(text, &self.wanted)?;
        let header_mark = Some(rows.header_offset);
        self.begin(&rows.header)
            .map_err(|flaw| (header_mark, flaw))?;
        self.points = Points::new(rows.delimiter == b';' && !self.file.is_decimal_mark_known);
        while let Some(mark) = rows.next_row()? {
            self.take(Fields::Csv(&rows.record), &rows.header, mark, header_mark)?;
        }
        let doubt = std::mem::take(&mut self.points).into_doubt();
        doubt.map_or(Ok(()), |(mark, flaw)| Err((Some(mark), flaw)))
    }

    #[cfg(feature = "parquet")]
    fn read_parquet(&mut self, file: fs::File) -> Result<(), Located> {
        let in_no_row = |flaw: Flaw| (None, flaw);
        let (header, mut batches) =
            super::parquet_file::ParquetBatches::new(file, &self.wanted).map_err(in_no_row)?;
        self.begin(&header).map_err(in_no_row)?;
        let mut rows_before = 0;
        while let Some(batch) = batches.next_batch().map_err(in_no_row)? {
            let columns = batches.columns(&batch).map_err(in_no_row)?;
            for row in 0..batch.num_rows() {
                self.take(
                    Fields::Parquet(&columns, row),
                    &header,
                    rows_before + row,
                    None,
                )?;
            }
            rows_before += batch.num_rows();
        }
        Ok(())
    }

    #[cfg(not(feature = "parquet"))]
    fn read_parquet(&mut self, _: fs::File) -> Result<(), Located> {
        let reason =
            "Parquet needs the feature `parquet` of weft-ecs; build with it, or give a CSV file";
        Err((None, Flaw::new(reason)))
    }

    fn begin(&mut self, header: &Header) -> Result<(), Flaw> {
        self.condition_columns = (self.file.conditions.iter())
            .map(|(column, _)| header.find(column))
            .collect::<Result<_, _>>()?;
        self.sinks
            .iter_mut()
            .try_for_each(|sink| sink.begin(header))
    }

    #[inline]
    fn take(
        &mut self,
        fields: Fields<'_>,
        header: &Header,
        mark: usize,
        header_mark: Option<usize>,
    ) -> Result<(), Located> {
        let file = self.file;
        let row = Row {
            fields,
            header,
            file,
            points: &self.points,
            mark,
        };
        let locate = |flaw: Flaw| {
            (
                if flaw.0.is_in_header {
                    header_mark
                } else {
                    Some(mark)
                },
                flaw,
            )
        };
        for (&column, (_, wanted)) in self.condition_columns.iter().zip(&file.conditions) {
            let text = row.value(column).text();
            if text.map_err(|flaw| locate(flaw.at(row.column_name(column))))? != **wanted {
                return Ok(());
            }
        }
        if self.places.marks.len() == MOST_ROWS {
            return Err(locate(Flaw::new(format!(
                "a table has at most {MOST_ROWS} rows"
            ))));
        }
        self.places.marks.push(mark);
        (self.sinks.iter_mut().try_for_each(|sink| sink.take(&row))).map_err(locate)
    }
}

fn is_named_parquet(path: &Path) -> bool {
    (path.extension()).is_some_and(|extension| extension.eq_ignore_ascii_case("parquet"))
}

fn text_unless_parquet(path: &Path) -> Result<Option<String>, Error> {
    if is_named_parquet(path) {
        return Ok(None);
    }
    let bytes = fs::read(path).map_err(failed_to("read", path))?;
    if bytes.starts_with(b"PAR1") && bytes.ends_with(b"PAR1") {
        return Ok(None);
    }
    String::from_utf8(bytes).map(Some).map_err(|error| {
        let line = line_at(error.as_bytes(), error.utf8_error().valid_up_to());
        Error::BadTable {
            place: format!("{}, line {line}", path.display()),
            reason: "it is not UTF-8 text; unpack the file, or save it as CSV in UTF-8".into(),
        }
    })
}

/// In the order of their names. Writers begin the names of unfinished files and of their own notes with `.` or `_`.
fn parquet_files(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut paths = disk::list(folder)?;
    paths.retain(|path| !name_of(path).starts_with(['.', '_']));
    sort_by_cached_key(&mut paths, |path| sort_key(&name_of(path)));
    if let Some(inner) = paths.iter().find(|path| path.is_dir()) {
        let reason = format!(
            "it has the folder {} in it; give a folder that holds just the files of one table",
            inner.display()
        );
        return Err(refuse(folder, reason));
    }
    paths.retain(|path| is_named_parquet(path));
    if paths.is_empty() {
        let reason = "it is a folder with no `.parquet` file; for CSV, give the file itself";
        return Err(refuse(folder, reason.into()));
    }
    Ok(paths)
}

/// Pads each number in a name, so that `part-2` sorts before `part-10`.
fn sort_key(name: &str) -> Vec<u8> {
    const DIGITS: usize = 40;
    let mut key = Vec::new();
    for run in name
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
    {
        if run[0].is_ascii_digit() {
            key.resize(key.len() + DIGITS.saturating_sub(run.len()), b'0');
        }
        key.extend(run);
    }
    key
}

fn refuse(path: &Path, reason: String) -> Error {
    let place = path.display().to_string();
    Error::BadTable { place, reason }
}
