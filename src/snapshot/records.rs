//! The records of a checkpoint. Their field and variant names are part of the format.

use super::frames::{FrameReader, corrupt};
use crate::codec::{AnyValue, AsSerialize, Batch, Codec, ReadError};
use crate::error::Error;
use crate::unwind::catch;
use crate::world::Transition;
use serde::de::DeserializeOwned;
use serde::ser::{Error as _, SerializeSeq};
use serde::{Deserialize, Serialize, Serializer};
use std::any::Any;
use std::io::Write;
use std::ops::Range;

/// The most rows, slots or events in one record. It bounds what loading holds besides the result.
pub(super) const CHUNK: usize = 4096;

pub(super) fn chunks(len: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len.div_ceil(CHUNK)).map(move |chunk| chunk * CHUNK..len.min((chunk + 1) * CHUNK))
}

/// How many of each thing follow.
#[derive(Serialize, Deserialize)]
pub(super) struct EntityCounts {
    pub(super) slots: usize,
    pub(super) tables: usize,
    pub(super) sparse_sets: usize,
    pub(super) free: usize,
    pub(super) handles: usize,
}

/// A table or a sparse set.
#[derive(Serialize, Deserialize)]
pub(super) struct TableHead {
    pub(super) columns: Vec<ColumnHead>,
    pub(super) rows: usize,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ColumnHead {
    pub(super) name: String,
    pub(super) has_values: bool,
    pub(super) has_ticks: bool,
}

/// The values that follow, by saved type name.
#[derive(Serialize, Deserialize)]
pub(super) struct ValueIndex {
    pub(super) resources: Vec<String>,
    /// The name of the value, and of its type.
    pub(super) shared: Vec<(String, String)>,
    /// The name of the topic, and of its payload's type.
    pub(super) topics: Vec<(String, String)>,
    pub(super) are_topics_deferred: bool,
    /// The event type, and how many are held.
    pub(super) queues: Vec<(String, usize)>,
}

/// One thing that a system keeps.
#[derive(Serialize, Deserialize)]
pub(super) enum KeptHead {
    /// A `Local` of this saved type follows.
    Local(String),
    TransientLocal,
    /// A struct's saved state follows.
    State,
    /// How many events a reader has yet to take.
    Unread(usize),
    Transitions(Vec<Transition>),
}

/// Takes the records of a container, in order. `item` says what a record is, for errors.
pub(super) trait Sink {
    fn record(&mut self, item: &str, value: &dyn erased_serde::Serialize) -> Result<(), Error>;

    /// Takes `count` groups of records, which `write` can give in any order and from any thread.
    fn groups(
        &mut self,
        count: usize,
        write: &(dyn Fn(usize, &mut dyn Sink) -> Result<(), Error> + Sync),
    ) -> Result<(), Error>
    where
        Self: Sized,
    {
        (0..count).try_for_each(|group| write(group, self))
    }
}

/// One value of a user's type.
pub(super) struct One<'a>(pub(super) AsSerialize, pub(super) &'a dyn Any);

impl Serialize for One<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.0)(self.1)
            .ok_or_else(|| S::Error::custom("its serializer is for another type"))?
            .serialize(serializer)
    }
}

/// Values of a user's type, as a sequence.
pub(super) struct Many<F> {
    pub(super) view: AsSerialize,
    pub(super) range: Range<usize>,
    pub(super) value: F,
}

impl<'a, F: Fn(usize) -> &'a dyn Any> Serialize for Many<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut sequence = serializer.serialize_seq(Some(self.range.len()))?;
        self.range.clone().try_for_each(|index| {
            sequence.serialize_element(&One(self.view, (self.value)(index)))
        })?;
        sequence.end()
    }
}

pub(super) fn mismatch(reason: impl Into<String>) -> Error {
    Error::CheckpointMismatch {
        reason: reason.into(),
    }
}

impl FrameReader<'_> {
    /// One of the engine's own records.
    pub(super) fn record<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        let record = ciborium::from_reader(&mut *self);
        record.map_err(|error| {
            self.failure
                .take()
                .unwrap_or_else(|| corrupt(format!("a record is malformed: {}", describe(error))))
        })
    }

    /// A record that must have `len` items.
    pub(super) fn list<T: DeserializeOwned>(&mut self, len: usize) -> Result<Vec<T>, Error> {
        self.record()
            .and_then(|items: Vec<T>| check_len(items.len(), len).map(|()| items))
    }

    pub(super) fn one(&mut self, item: &str, codec: Codec) -> Result<AnyValue, Error> {
        self.user_record(item, codec.read_one, |value| {
            encoded_len(&One(codec.view, &**value))
        })
    }

    pub(super) fn many(
        &mut self,
        item: &str,
        codec: Codec,
        len: usize,
    ) -> Result<Box<dyn Batch>, Error> {
        let batch = self.user_record(item, codec.read_many, |batch| {
            encoded_len(&Many {
                view: codec.view,
                range: 0..batch.len(),
                value: |index| batch.item(index),
            })
        })?;
        check_len(batch.len(), len).map(|()| batch)
    }

    fn user_record<T>(
        &mut self,
        item: &str,
        read: fn(&mut dyn std::io::Read) -> Result<T, ReadError>,
        encoded_len: impl FnOnce(&T) -> u64,
    ) -> Result<T, Error> {
        let start = self.consumed;
        let outcome = catch(|| read(self).map(|value| (encoded_len(&value), value)));
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        let reason = match outcome {
            Ok(Ok((len, value))) if len >= self.consumed - start => return Ok(value),
            // serde would skip a field that the type no longer has, or round a float, without a word.
            Ok(Ok(_)) => "it holds more than the type can, such as a field that is gone".to_owned(),
            Ok(Err(error)) => describe(error),
            Err(panic) => format!("reading it panicked: {}", panic.into_message()),
        };
        Err(mismatch(format!(
            "{item} does not fit this program's type: {reason}"
        )))
    }
}

fn check_len(found: usize, expected: usize) -> Result<(), Error> {
    if found == expected {
        Ok(())
    } else {
        Err(corrupt(format!(
            "a record has {found} items instead of {expected}"
        )))
    }
}

fn describe(error: ReadError) -> String {
    match error {
        ReadError::Semantic(_, message) => message,
        ReadError::RecursionLimitExceeded => "it is nested too deeply".to_owned(),
        ReadError::Syntax(_) | ReadError::Io(_) => {
            "it is not the CBOR that was expected".to_owned()
        }
    }
}

/// A value that cannot be written again counts as large enough.
fn encoded_len(value: &dyn erased_serde::Serialize) -> u64 {
    struct Counter(u64);

    impl Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0 += bytes.len() as u64;
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }

    let mut counter = Counter(0);
    ciborium::into_writer(value, &mut counter).map_or(u64::MAX, |()| counter.0)
}
