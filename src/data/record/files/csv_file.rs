//! A table as one CSV file. A position is a number of bytes.

use super::sink::{Sink, Survey};
use crate::base::error::Error;
use crate::data::disk::{self, failed_to};
use crate::data::record::columns::{Batch, Cell, Column};
use crate::parallel::Pool;
use crate::parallel::slices::for_each_estimated;
use serde::{Serialize, Serializer};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64;

const BUFFER_BYTES: usize = 1 << 15;
const NANOS_PER_CELL: u64 = 30;
/// Any edit that moves the bytes before a position changes these last few.
const SEALED_BYTES: u64 = 256;

pub(super) struct CsvFile {
    path: PathBuf,
    draft: PathBuf,
    header: Vec<u8>,
    guards_formulas: bool,
    /// The file's length, from the first rewind on.
    written: Option<u64>,
    /// Whole rows that come after that.
    waiting: Vec<u8>,
    is_synced: bool,
}

impl CsvFile {
    pub(super) fn new(
        path: PathBuf,
        draft: PathBuf,
        columns: &[Column],
        guards_formulas: bool,
    ) -> Self {
        let names = columns.iter().map(|column| Cell::Text(&column.name));
        Self {
            path,
            draft,
            header: encode([names], guards_formulas),
            guards_formulas,
            written: None,
            waiting: Vec::new(),
            is_synced: true,
        }
    }

    fn write(&mut self) -> Result<File, Error> {
        let written = self.written.expect("it is rewound first");
        self.is_synced = false;
        let file = disk::write_from(&self.path, written, &self.waiting)?;
        self.written = Some(self.position());
        self.waiting.clear();
        Ok(file)
    }
}

fn open_at(path: &Path, offset: u64) -> io::Result<File> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    Ok(file)
}

impl Sink for CsvFile {
    fn append(&mut self, batches: &[Batch], pool: &Pool) -> Result<(), Error> {
        let cells: usize = batches.iter().map(|it| it.len() * it.columns.len()).sum();
        let mut texts = vec![Vec::new(); batches.len()];
        for_each_estimated(
            pool,
            cells as u64 * NANOS_PER_CELL,
            &mut texts,
            &|index, text| {
                let batch = &batches[index];
                let cells = |row: usize| batch.columns.iter().map(move |values| values.get(row));
                *text = encode((0..batch.len()).map(cells), self.guards_formulas);
            },
        );
        for text in texts {
            self.waiting.extend_from_slice(&text);
            if self.waiting.len() >= BUFFER_BYTES {
                self.write()?;
            }
        }
        Ok(())
    }

    fn position(&self) -> u64 {
        self.written.unwrap_or(0) + self.waiting.len() as u64
    }

    fn rewind(&mut self, position: u64, _: &Pool) -> Result<(), Error> {
        if let Some(kept) = self
            .written
            .and_then(|written| position.checked_sub(written))
        {
            self.waiting.truncate(kept as usize);
            return Ok(());
        }
        if position == 0 {
            disk::replace(&self.path, &self.draft, &|file| {
                file.write_all(&self.header)
            })?;
        }
        self.written = Some(position.max(self.header.len() as u64));
        self.waiting.clear();
        self.write().map(drop)
    }

    fn sync(&mut self, _: &Pool) -> Result<(), Error> {
        if !self.is_synced || !self.waiting.is_empty() {
            (self.write()?.sync_data()).map_err(failed_to("write", &self.path))?;
            self.is_synced = true;
        }
        Ok(())
    }

    fn survey(&self, position: u64) -> Result<Option<Survey>, Error> {
        let sealed = position.min(SEALED_BYTES);
        let mut bytes = Vec::new();
        let read = open_at(&self.path, position - sealed)
            .and_then(|file| file.take(sealed + 1).read_to_end(&mut bytes));
        disk::if_present(read, &self.path)?;
        Ok(bytes
            .split_at_checked(sealed as usize)
            .map(|(before, after)| Survey {
                seal: xxh3_64(before),
                has_later_rows: !after.is_empty(),
            }))
    }

    fn set_aside(&self, rows: Range<u64>, folder: &Path) -> Result<(), Error> {
        let piece = folder.join(format!("{:020}", rows.start));
        disk::replace(&piece, &self.draft, &|file| {
            let source = open_at(&self.path, rows.start)?;
            io::copy(&mut source.take(rows.end - rows.start), file).map(drop)
        })
    }

    fn put_back(&self, folder: &Path) -> Result<(), Error> {
        for piece in disk::list(folder)? {
            let Ok(start) = disk::name_of(&piece).parse() else {
                continue;
            };
            let mut file = disk::write_from(&self.path, start, &[])?;
            (File::open(&piece).and_then(|mut piece| io::copy(&mut piece, &mut file)))
                .and_then(|_| file.sync_data())
                .map_err(failed_to("write", &self.path))?;
        }
        Ok(())
    }

    fn gather(&mut self, members: &[(usize, PathBuf)], _: &Pool) -> Result<(), Error> {
        disk::replace(&self.path, &self.draft, &|file| {
            file.write_all(&self.header)?;
            members.iter().try_for_each(|(_, member)| {
                let mut rows = open_at(member, self.header.len() as u64)?;
                io::copy(&mut rows, file).map(drop)
            })
        })
    }
}

fn encode<'a, C: Iterator<Item = Cell<'a>> + Clone>(
    rows: impl IntoIterator<Item = C>,
    guards_formulas: bool,
) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new()
        .has_headers(false)
        .from_writer(Vec::new());
    for cells in rows {
        (writer.serialize(Line {
            cells,
            guards_formulas,
        }))
        .expect("memory takes any row of cells");
    }
    writer.into_inner().expect("memory takes any row of cells")
}

struct Line<C> {
    cells: C,
    guards_formulas: bool,
}

impl<'a, C: Iterator<Item = Cell<'a>> + Clone> Serialize for Line<C> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeSeq;
        let mut line = serializer.serialize_seq(None)?;
        for cell in self.cells.clone() {
            match cell {
                Cell::Text(text) if self.guards_formulas && is_formula(text) => {
                    line.serialize_element(&["'", text].concat())?;
                }
                cell => line.serialize_element(&cell)?,
            }
        }
        line.end()
    }
}

fn is_formula(text: &str) -> bool {
    text.starts_with(['=', '+', '-', '@', '\t', '\r'])
}
