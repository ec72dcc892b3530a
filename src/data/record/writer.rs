//! One table's way from values to its files.

use super::columns::{Batch, Cell, Constants, Kind, Misfit, Row, Shape};
use super::files::{Sink, Spec, sink_for};
use super::folder::Folder;
use crate::base::error::Error;
use crate::parallel::Pool;
use crate::parallel::slices::for_each_estimated;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Single rows are gathered up to this many before the files hear of them.
const GATHERED_ROWS: usize = 512;
/// How many jobs a part's worth of rows is cut into.
const JOBS: usize = 32;
const NANOS_PER_CELL: u64 = 4;

/// What a table's system is to do when it next runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Turn {
    Rest,
    /// Write rows with this `pass`.
    Write(u64),
    /// Take what is waiting for it, and write none of that.
    Discard,
}

/// The table's system and the recording use it in turns, so the lock is never contested.
#[derive(Clone)]
pub(super) struct SharedWriter(Arc<Mutex<Writer>>);

impl SharedWriter {
    pub(super) fn new(folder: &Folder, spec: Spec, shape: Shape, constants: &Constants) -> Self {
        Self(Arc::new(Mutex::new(Writer {
            form: Form {
                shape,
                constants: constants.rows.clone(),
            },
            gathered: Batch::new(&spec.columns),
            sink: sink_for(folder, &spec),
            folder: folder.clone(),
            spec,
            turn: Turn::Rest,
            failure: None,
        })))
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Writer> {
        // A writer remembers a panic as its failure.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A row has the constants, `pass`, and then the shape's columns.
struct Form {
    shape: Shape,
    constants: Batch,
}

impl Form {
    #[inline]
    fn add<T>(
        &self,
        batch: &mut Batch,
        pass: u64,
        items: impl Iterator<Item = T>,
        put: &impl Fn(T, &mut Row<'_>) -> Result<(), Misfit>,
    ) -> Result<(), Misfit> {
        let before = batch.len();
        let (leading, columns) = batch.columns.split_at_mut(self.constants.columns.len() + 1);
        let mut len = before;
        for item in items {
            Row::add(&self.shape, columns, len, |row| put(item, row))?;
            len += 1;
        }
        let constants = self.constants.columns.iter().map(|values| values.get(0));
        for (values, cell) in
            (leading.iter_mut()).zip(constants.chain([Cell::Word(Kind::U64, pass)]))
        {
            (before..len).for_each(|_| values.push(cell));
        }
        Ok(())
    }
}

pub(super) struct Writer {
    pub(super) spec: Spec,
    pub(super) turn: Turn,
    form: Form,
    gathered: Batch,
    folder: Folder,
    sink: Box<dyn Sink>,
    /// Present while rows are missing, which is until the next rewind.
    failure: Option<Failure>,
}

enum Failure {
    Panicked,
    Failed(String),
}

impl Writer {
    pub(super) fn sink(&mut self) -> &mut dyn Sink {
        &mut *self.sink
    }

    /// For when the files change behind the sink's back. A rewind must follow.
    pub(super) fn forget_files(&mut self) {
        self.sink = sink_for(&self.folder, &self.spec);
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let cause = match &self.failure {
            None => return Ok(()),
            Some(Failure::Panicked) => "a row's code panicked",
            Some(Failure::Failed(cause)) => cause,
        };
        Err(self.folder.error(format!(
            "table `{}` lacks rows since an earlier failure ({cause}); mend that, and resume from a checkpoint",
            self.spec.name
        )))
    }

    fn guarded(&mut self, work: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        self.check()?;
        self.failure = Some(Failure::Panicked);
        let result = work(self);
        self.failure = (result.as_ref().err()).map(|error| Failure::Failed(error.to_string()));
        result
    }

    fn refuse(&self, misfit: Misfit) -> Error {
        Error::Serialization {
            item: format!("a row of table `{}`", self.spec.name),
            reason: misfit.to_string(),
        }
    }

    /// The pass to write rows for, if any. The turn is then over.
    fn take_turn(&mut self) -> Option<u64> {
        match std::mem::replace(&mut self.turn, Turn::Rest) {
            Turn::Write(pass) => Some(pass),
            Turn::Rest | Turn::Discard => None,
        }
    }

    /// Writes a row for each item, on this thread.
    pub(super) fn write<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        put: impl Fn(T, &mut Row<'_>) -> Result<(), Misfit>,
        pool: &Pool,
    ) -> Result<(), Error> {
        let Some(pass) = self.take_turn() else {
            return Ok(());
        };
        self.guarded(|writer| {
            let mut items = items.peekable();
            while items.peek().is_some() {
                (writer.form.add(
                    &mut writer.gathered,
                    pass,
                    items.by_ref().take(GATHERED_ROWS),
                    &put,
                ))
                .map_err(|misfit| writer.refuse(misfit))?;
                if writer.gathered.len() >= GATHERED_ROWS {
                    writer.hand_over(pool)?;
                }
            }
            Ok(())
        })
    }

    /// As [`write`](Self::write), on the pool if there are many. `count` need only be an estimate.
    pub(super) fn write_many<T: Send>(
        &mut self,
        (count, items): (usize, impl Iterator<Item = T>),
        put: impl Fn(T, &mut Row<'_>) -> Result<(), Misfit> + Sync,
        pool: &Pool,
    ) -> Result<(), Error> {
        let job_rows = self.spec.part_rows.div_ceil(JOBS);
        if count <= job_rows {
            return self.write(items, put, pool);
        }
        let Some(pass) = self.take_turn() else {
            return Ok(());
        };
        self.guarded(|writer| {
            writer.hand_over(pool)?;
            let mut items = items.peekable();
            let mut batches = vec![writer.gathered.clone(); JOBS];
            let mut lists: Vec<Vec<T>> = (0..JOBS).map(|_| Vec::new()).collect();
            while items.peek().is_some() {
                let (mut jobs, mut rows) = (Vec::new(), 0);
                for (batch, list) in batches.iter_mut().zip(&mut lists) {
                    batch.truncate(0);
                    list.extend(items.by_ref().take(job_rows));
                    rows += list.len();
                    jobs.push((batch, list, Ok(())));
                }
                let (form, cells) = (&writer.form, rows * writer.spec.columns.len());
                for_each_estimated(pool, cells as u64 * NANOS_PER_CELL, &mut jobs, &|_, job| {
                    job.2 = form.add(job.0, pass, job.1.drain(..), &put);
                });
                (jobs.into_iter().try_for_each(|job| job.2)).map_err(|it| writer.refuse(it))?;
                writer
                    .sink
                    .append(&batches[..rows.div_ceil(job_rows)], pool)?;
            }
            Ok(())
        })
    }

    fn hand_over(&mut self, pool: &Pool) -> Result<(), Error> {
        if self.gathered.len() > 0 {
            self.sink
                .append(std::slice::from_ref(&self.gathered), pool)?;
            self.gathered.truncate(0);
        }
        Ok(())
    }

    pub(super) fn position(&mut self, pool: &Pool) -> Result<u64, Error> {
        self.guarded(|writer| writer.hand_over(pool))?;
        Ok(self.sink.position())
    }

    pub(super) fn sync(&mut self, pool: &Pool) -> Result<(), Error> {
        self.guarded(|writer| writer.hand_over(pool).and_then(|()| writer.sink.sync(pool)))
    }

    pub(super) fn rewind(&mut self, position: u64, pool: &Pool) -> Result<(), Error> {
        self.gathered.truncate(0);
        self.failure = None;
        self.guarded(|writer| writer.sink.rewind(position, pool))
    }
}
