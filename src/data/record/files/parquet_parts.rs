//! A table as a folder of Parquet files, its *parts*. A position is a number of rows.
//!
//! A Parquet file cannot be read until it is closed, nor be added to afterwards. So every part but the last has a fixed
//! number of rows, and the last stays in memory and is written anew at each sync. The files thus depend on the rows
//! alone, however often the run was saved or resumed.

use super::arrays;
use super::sink::{Sink, Spec, Survey};
use crate::base::error::Error;
use crate::data::disk::{self, failed_to};
use crate::data::record::columns::Batch;
use crate::parallel::Pool;
use crate::parallel::slices::for_each_estimated;
use crate::state::sync_folder_of;
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, compute_leaves};
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const NANOS_PER_CELL: u64 = 15;

pub(super) struct ParquetParts {
    path: PathBuf,
    draft: PathBuf,
    schema: SchemaRef,
    part_rows: u64,
    /// The number of the last part, from the first rewind on.
    last: Option<u64>,
    /// That part's rows.
    rows: Batch,
    /// How many of them its file has.
    written: usize,
}

fn part_name(part: u64) -> String {
    format!("part-{part:08}.parquet")
}

impl ParquetParts {
    pub(super) fn new(path: PathBuf, draft: PathBuf, spec: &Spec) -> Self {
        Self {
            path,
            draft,
            schema: Arc::new(arrays::schema(&spec.columns)),
            part_rows: spec.part_rows as u64,
            last: None,
            rows: Batch::new(&spec.columns),
            written: 0,
        }
    }

    fn part(&self, part: u64) -> PathBuf {
        self.path.join(part_name(part))
    }

    fn write(&mut self, part: u64, pool: &Pool) -> Result<(), Error> {
        let path = self.part(part);
        // Only the first part is kept without rows, so that an empty table has its columns.
        if part > 0 && self.rows.len() == 0 {
            disk::remove(&path)?;
        } else {
            disk::replace(&path, &self.draft, &|file| {
                file.write_all(&self.encode(pool)?)
            })?;
        }
        self.written = self.rows.len();
        Ok(())
    }

    /// The columns are encoded side by side.
    fn encode(&self, pool: &Pool) -> io::Result<Vec<u8>> {
        let settings = WriterProperties::builder().set_compression(Compression::SNAPPY);
        let writer = ArrowWriter::try_new(Vec::new(), self.schema.clone(), Some(settings.build()))?;
        let (mut writer, factory) = writer.into_serialized_writer()?;
        if self.rows.len() > 0 {
            let columns = factory.create_column_writers(0)?;
            let mut jobs = Vec::from_iter(columns.into_iter().map(|column| (Some(column), None)));
            let nanos = (self.rows.len() * jobs.len()) as u64 * NANOS_PER_CELL;
            for_each_estimated(pool, nanos, &mut jobs, &|index, (column, chunk)| {
                *chunk = column
                    .take()
                    .map(|column| self.encode_column(index, column));
            });
            let mut group = writer.next_row_group()?;
            for chunk in jobs.into_iter().filter_map(|(_, chunk)| chunk) {
                chunk?.append_to_row_group(&mut group)?;
            }
            group.close()?;
        }
        Ok(writer.into_inner()?)
    }

    fn encode_column(
        &self,
        index: usize,
        mut column: ArrowColumnWriter,
    ) -> io::Result<ArrowColumnChunk> {
        let array = arrays::to_array(&self.rows.columns[index])?;
        for leaf in compute_leaves(self.schema.field(index), &array)? {
            column.write(&leaf)?;
        }
        Ok(column.close()?)
    }

    fn open(&self, path: &Path) -> io::Result<ParquetRecordBatchReaderBuilder<File>> {
        let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(path)?)?;
        if reader.schema().fields() != self.schema.fields() {
            return Err(io::Error::other("another program has changed its columns"));
        }
        Ok(reader)
    }

    fn read(&self, path: &Path, count: usize) -> io::Result<Batch> {
        let mut rows = self.rows.clone();
        rows.truncate(0);
        if count > 0 {
            for batch in self.open(path)?.with_limit(count).build()? {
                let batch = batch.map_err(io::Error::other)?;
                (rows.columns.iter_mut().zip(batch.columns()))
                    .for_each(|(values, array)| arrays::extend(values, array));
            }
        }
        if rows.len() < count {
            return Err(io::Error::other("another program has shortened it"));
        }
        Ok(rows)
    }

    /// The last goes first, so that a kill leaves no gap.
    fn remove_parts(&self, is_unwanted: impl Fn(&PathBuf) -> bool) -> Result<(), Error> {
        let is_part = |path: &PathBuf| {
            let name = disk::name_of(path);
            name.starts_with("part-") && name.ends_with(".parquet")
        };
        (disk::list(&self.path)?.iter().rev())
            .filter(|path| is_part(path) && is_unwanted(path))
            .try_for_each(|path| disk::remove(path))
    }

    /// A part is only ever replaced whole, so a second name is as good as a copy, where the file system has those.
    fn share(&self, source: &Path, path: &Path) -> Result<(), Error> {
        disk::remove(&self.draft)?;
        if fs::hard_link(source, &self.draft).is_err() {
            return disk::copy(source, path, &self.draft);
        }
        fs::rename(&self.draft, path).map_err(failed_to("write", path))?;
        // Renaming does nothing if both names are one file's already.
        disk::remove(&self.draft)
    }
}

impl Sink for ParquetParts {
    fn append(&mut self, batches: &[Batch], pool: &Pool) -> Result<(), Error> {
        for batch in batches {
            let mut start = 0;
            while start < batch.len() {
                let room = self.part_rows as usize - self.rows.len();
                let end = batch.len().min(start + room);
                self.rows.append(batch, start..end);
                if end - start == room {
                    let last = self.last.expect("it is rewound first");
                    self.write(last, pool)?;
                    self.rows.truncate(0);
                    (self.last, self.written) = (Some(last + 1), 0);
                }
                start = end;
            }
        }
        Ok(())
    }

    fn position(&self) -> u64 {
        self.last.unwrap_or(0) * self.part_rows + self.rows.len() as u64
    }

    fn rewind(&mut self, position: u64, pool: &Pool) -> Result<(), Error> {
        let (part, count) = (
            position / self.part_rows,
            (position % self.part_rows) as usize,
        );
        if self.last == Some(part) {
            self.rows.truncate(count);
            if self.written <= count {
                return Ok(());
            }
        } else {
            let path = self.part(part);
            self.rows = self.read(&path, count).map_err(failed_to("read", &path))?;
            self.last = None;
            disk::make_folder(&self.path)?;
            self.remove_parts(|other| *other > path)?;
        }
        self.write(part, pool)?;
        self.last = Some(part);
        Ok(())
    }

    fn sync(&mut self, pool: &Pool) -> Result<(), Error> {
        match self.last {
            Some(last) if self.written < self.rows.len() => self.write(last, pool),
            _ => Ok(()),
        }
    }

    fn survey(&self, position: u64) -> Result<Option<Survey>, Error> {
        let (last, count) = (position / self.part_rows, position % self.part_rows);
        let path = self.part(last);
        let found = disk::if_present(self.open(&path), &path)?.map_or(0, |reader| {
            reader.metadata().file_metadata().num_rows() as u64
        });
        // A part is sealed by its own footer.
        let survey = Survey {
            seal: 0,
            has_later_rows: found > count,
        };
        // Looking for every part at each checkpoint would take ever longer, so that is left to a resume.
        let is_whole = self.last.is_some() || (0..last).all(|part| self.part(part).exists());
        Ok((found >= count && is_whole).then_some(survey))
    }

    fn set_aside(&self, rows: Range<u64>, folder: &Path) -> Result<(), Error> {
        for part in rows.start / self.part_rows..rows.end.div_ceil(self.part_rows) {
            let kept = folder.join(part_name(part));
            // An earlier call kept the part as it was before any rewind.
            if !kept.exists() {
                self.share(&self.part(part), &kept)?;
                sync_folder_of(&kept);
            }
        }
        Ok(())
    }

    fn put_back(&self, folder: &Path) -> Result<(), Error> {
        (disk::list(folder)?.iter()).try_for_each(|kept| {
            disk::copy(
                kept,
                &self.path.join(kept.file_name().unwrap_or_default()),
                &self.draft,
            )
        })
    }

    fn gather(&mut self, members: &[(usize, PathBuf)], pool: &Pool) -> Result<(), Error> {
        disk::make_folder(&self.path)?;
        let mut wanted = BTreeSet::new();
        for (number, member) in members {
            for (part, source) in disk::list(member)?.iter().enumerate() {
                // The name does not depend on the other members, so no row is there twice at any moment.
                let path = self
                    .path
                    .join(format!("part-{number:08}-{part:08}.parquet"));
                self.share(source, &path)?;
                wanted.insert(path);
            }
        }
        if wanted.is_empty() {
            self.write(0, pool)?;
            wanted.insert(self.part(0));
        }
        self.remove_parts(|path| !wanted.contains(path))?;
        sync_folder_of(&self.part(0));
        Ok(())
    }
}
