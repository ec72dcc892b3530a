//! Packing the values of one type into a *piece*. `docs/checkpoint-values.md` gives the bytes.
//!
//! Writing goes through `serializer.rs` to `write.rs`, which learns the shape in `learn.rs`. Reading
//! goes through `deserializer.rs` to `value.rs`, `contents.rs` and `read.rs`. This file checks, with
//! `compare.rs`, that what is written loads, and that loading loses nothing.

mod compare;
mod contents;
mod deserializer;
mod learn;
mod read;
mod serializer;
mod shape;
#[cfg(test)]
mod tests;
#[cfg(feature = "patches")]
mod travel;
mod typed;
mod value;
mod write;

#[cfg(feature = "patches")]
pub(crate) use travel::{Pieces, Stuck};
pub(super) use typed::Typed;

use super::{AnySlice, AnyValue, Batch, Codec, Refusal, ValueHasher};
use crate::base::unwind::catch;
use compare::{are_alike, check_nothing_lost};
use read::{Doubt, Piece};
use serde::de::Error as _;
use std::any::Any;
use std::io::{self, Write};
use typed::other_type;
use write::{Mode, Writer};

#[derive(Debug)]
pub(crate) enum EncodeError {
    Refused(Refusal),
    Io(io::Error),
}

impl From<Refusal> for EncodeError {
    fn from(reason: Refusal) -> Self {
        Self::Refused(reason)
    }
}

/// A piece of up to this many bytes is tried whole, which is quicker than taking rows out of it.
const SMALL_PIECE: usize = 1024;

/// The passes after the third are for a value that another thread changes.
const MOST_PASSES: usize = 5;

impl Codec {
    /// Appends a piece to `out`, or refuses it and appends nothing if it would not load as it is.
    pub(crate) fn encode(&self, values: AnySlice<'_>, out: &mut Vec<u8>) -> Result<(), Refusal> {
        self.encode_some(values, usize::MAX, out).map(drop)
    }

    /// Like [`encode`](Self::encode), but stops after the row that takes the piece past `limit` bytes.
    /// Returns how many rows it took.
    pub(crate) fn encode_some(
        &self,
        values: AnySlice<'_>,
        limit: usize,
        out: &mut Vec<u8>,
    ) -> Result<usize, Refusal> {
        // To a digest the rows are a list, which is one level of nesting.
        let (start, mut writer) = (out.len(), Writer::new(std::mem::take(out), 1));
        let result = (self.pack(values, &mut writer, &|| Mode::Keep(limit)))
            .and_then(|()| self.try_rows(values, &writer));
        *out = writer.bytes;
        if result.is_err() {
            out.truncate(start);
        }
        result.map(|()| writer.rows)
    }

    /// Streams a piece of one value, once it is known to load as it is.
    pub(crate) fn encode_one(
        &self,
        value: &dyn Any,
        out: &mut dyn Write,
    ) -> Result<(), EncodeError> {
        let value = (self.view)(value)
            .and((self.typed.as_slice)(value))
            .ok_or_else(other_type)?;
        let mut writer = Writer::new(Vec::new(), 0);
        if !(self.is_large(value, &mut writer)? && self.is_plainly_sound(value, &mut writer, true))
        {
            self.pack(value, &mut writer, &|| Mode::Keep(usize::MAX))?;
            self.try_piece(writer.piece(), 1)?;
            return out.write_all(writer.piece()).map_err(EncodeError::Io);
        }
        let shape_size = writer.shape().size;
        writer.begin_pass(Mode::Stream(out));
        (self.typed.write)(value, &mut writer)?;
        writer.finish_stream().map_err(EncodeError::Io)?;
        if writer.shape().size == shape_size {
            Ok(())
        } else {
            Err(unsteady().into())
        }
    }

    /// Reads exactly `count` values, of which nothing may be lost.
    pub(crate) fn decode(&self, bytes: &[u8], count: usize) -> Result<Box<dyn Batch>, String> {
        let decoded = self.read(bytes, count).and_then(|(batch, doubt)| {
            if doubt == Doubt::None {
                return Ok(batch);
            }
            let again = self.pack_again(&*batch);
            match again.and_then(|again| {
                check_nothing_lost(
                    bytes,
                    again.piece(),
                    count,
                    &again.shape().type_names(),
                    doubt,
                )
            }) {
                Ok(()) => Ok(batch),
                Err(reason) => {
                    self.discard(batch);
                    Err(reason)
                }
            }
        });
        decoded.map_err(|reason| reason.to_string())
    }

    pub(crate) fn decode_one(&self, bytes: &[u8]) -> Result<AnyValue, String> {
        (self.typed.pop)(&mut *self.decode(bytes, 1)?).ok_or_else(|| other_type().to_string())
    }

    /// Hashes the values as one sequence.
    pub(crate) fn hash(
        &self,
        values: AnySlice<'_>,
        hasher: &mut ValueHasher,
    ) -> Result<(), Refusal> {
        (self.typed.hash)(values, hasher)
    }

    /// Makes a piece. That takes a second pass if the first finds that a slot has several forms.
    fn pack<'o>(
        &self,
        mut values: AnySlice<'_>,
        writer: &mut Writer<'o>,
        mode: &dyn Fn() -> Mode<'o>,
    ) -> Result<(), Refusal> {
        for _ in 0..MOST_PASSES {
            writer.begin_pass(mode());
            (self.typed.write)(values, writer)?;
            if !writer.is_stale() {
                writer.finish();
                return Ok(());
            }
            values = values.slice(0..writer.restart(values.len()));
        }
        Err(unsteady())
    }

    /// Checks that the piece in `writer` loads, by trying one row of each signature if that is enough.
    fn try_rows(&self, values: AnySlice<'_>, writer: &Writer<'_>) -> Result<(), Refusal> {
        let is_sound = |row: usize| {
            let (value, mut writer) = (values.slice(row..row + 1), Writer::new(Vec::new(), 0));
            (self.is_large(value, &mut writer))
                .is_ok_and(|is_large| self.is_plainly_sound(value, &mut writer, is_large))
        };
        if writer.piece().len() > SMALL_PIECE
            && writer.samples().is_some_and(|mut rows| rows.all(is_sound))
        {
            return Ok(());
        }
        self.try_piece(writer.piece(), writer.rows).map(drop)
    }

    fn is_large(&self, value: AnySlice<'_>, writer: &mut Writer<'_>) -> Result<bool, Refusal> {
        writer.begin_pass(Mode::Learn);
        (self.typed.write)(value, writer).map(|()| writer.spilled > 0)
    }

    /// Whether one value comes back, in a way that speaks for all values with its forms.
    fn is_plainly_sound(
        &self,
        value: AnySlice<'_>,
        writer: &mut Writer<'_>,
        abridge: bool,
    ) -> bool {
        let mode = || {
            if abridge {
                Mode::Abridge
            } else {
                Mode::Keep(usize::MAX)
            }
        };
        self.pack(value, writer, &mode).is_ok()
            && matches!(self.try_piece(writer.piece(), 1), Ok(Doubt::None))
    }

    /// Checks that the piece loads and serialises the same again.
    fn try_piece(&self, bytes: &[u8], count: usize) -> Result<Doubt, Refusal> {
        let tried = self.read(bytes, count).and_then(|(batch, doubt)| {
            let again = self.pack_again(&*batch);
            self.discard(batch);
            if are_alike(bytes, again?.piece(), count)? {
                Ok(doubt)
            } else {
                Err(Refusal::custom("it comes back as another value"))
            }
        });
        tried.map_err(|reason| Refusal::custom(format_args!("it would not load: {reason}")))
    }

    fn read(&self, bytes: &[u8], count: usize) -> Result<(Box<dyn Batch>, Doubt), Refusal> {
        let piece = Piece::parse(bytes)?;
        let (mut reader, mut batch) = (piece.reader(), (self.typed.new_batch)(count));
        let read = without_panic(&mut || (self.typed.read)(&mut reader, count, &mut *batch));
        match read.and_then(|()| reader.finish()) {
            Ok(doubt) => Ok((batch, doubt)),
            Err(reason) => {
                self.discard(batch);
                Err(reason)
            }
        }
    }

    fn pack_again(&self, batch: &dyn Batch) -> Result<Writer<'static>, Refusal> {
        let values = (self.typed.as_slice)(batch).ok_or_else(other_type)?;
        let mut writer = Writer::new(Vec::new(), 0);
        without_panic(&mut || self.pack(values, &mut writer, &|| Mode::Keep(usize::MAX)))?;
        Ok(writer)
    }

    /// Drops values that nobody will see. One by one, since a second panic would abort the process.
    fn discard(&self, mut batch: Box<dyn Batch>) {
        while self.typed.needs_drop && batch.len() > 0 {
            if let Err(panic) = catch(|| drop((self.typed.pop)(&mut *batch))) {
                panic.discard();
            }
        }
    }
}

fn unsteady() -> Refusal {
    Refusal::custom("it changes while it is being saved")
}

fn without_panic(work: &mut dyn FnMut() -> Result<(), Refusal>) -> Result<(), Refusal> {
    catch(work).unwrap_or_else(|panic| {
        Err(Refusal::custom(format_args!(
            "reading it panicked: {}",
            panic.into_message()
        )))
    })
}
