//! Packing values for another world, in which an entity's id would name a stranger.

use super::shape::padding;
use super::write::{Mode, Writer};
use super::{MOST_PASSES, unsteady};
use crate::base::codec::{AnySlice, Codec, Refusal};

/// How many rows ahead to start loading a value.
const ROWS_AHEAD: usize = 16;

/// Why values cannot leave their world.
pub(crate) enum Stuck {
    HoldsEntity,
    Refused(Refusal),
}

impl From<Refusal> for Stuck {
    fn from(reason: Refusal) -> Self {
        Self::Refused(reason)
    }
}

/// Pieces that share a shape, so that it is learnt and tried once for all of them.
#[derive(Default)]
pub(crate) struct Pieces {
    /// One piece of all the rows.
    whole: Vec<u8>,
    shape_len: usize,
    /// The data and the work before each piece, and after the last.
    bounds: Vec<(usize, u64)>,
}

impl Pieces {
    pub(crate) fn append_to(&self, piece: usize, out: &mut Vec<u8>) {
        let [(start, work_before), (end, work)] = [self.bounds[piece], self.bounds[piece + 1]];
        let (shape, data) = self.whole.split_at(self.shape_len);
        out.extend_from_slice(shape);
        out.extend_from_slice(&data[start..end]);
        let zeros = padding(work - work_before, (shape.len() + end - start) as u64);
        out.resize(out.len() + zeros as usize, 0);
    }
}

impl Codec {
    /// As [`encode`](Self::encode), but it also refuses a value that holds an entity's id.
    pub(crate) fn encode_to_travel(
        &self,
        values: AnySlice<'_>,
        out: &mut Vec<u8>,
    ) -> Result<(), Stuck> {
        let (start, mut writer) = (out.len(), Writer::new(std::mem::take(out), 1));
        let result = match self.pack(values, &mut writer, &|| Mode::Keep(usize::MAX)) {
            _ if writer.has_entity => Err(Stuck::HoldsEntity),
            packed => (packed.and_then(|()| self.try_rows(values, &writer))).map_err(Stuck::from),
        };
        *out = writer.bytes;
        result.inspect_err(|_| out.truncate(start))
    }

    /// Makes a piece of each list of rows of `values`. Every value is tried, since its sender will keep no copy.
    /// An error comes with the row that caused it, if that is known.
    pub(crate) fn encode_lists(
        &self,
        values: AnySlice<'_>,
        rows: &[u32],
        list_ends: &[usize],
        pieces: &mut Pieces,
    ) -> Result<(), (Stuck, Option<usize>)> {
        (rows.iter().take(ROWS_AHEAD)).for_each(|&row| values.prefetch(row as usize));
        pieces.whole.clear();
        let mut writer = Writer::new(std::mem::take(&mut pieces.whole), 1);
        for _ in 0..MOST_PASSES {
            writer.begin_pass(Mode::Keep(usize::MAX));
            pieces.bounds.clear();
            pieces.bounds.push((0, 0));
            for &end in list_ends {
                self.write_listed(values, rows, end, &mut writer)?;
                pieces.bounds.push(writer.progress());
            }
            if !writer.is_stale() {
                pieces.shape_len = writer.finish();
                let tried = self.try_piece(writer.piece(), writer.rows);
                pieces.whole = writer.bytes;
                return tried.map(drop).map_err(|reason| (reason.into(), None));
            }
        }
        Err((unsteady().into(), None))
    }

    /// Goes on through `rows`, until the writer has `end` of them.
    fn write_listed(
        &self,
        values: AnySlice<'_>,
        rows: &[u32],
        end: usize,
        writer: &mut Writer<'_>,
    ) -> Result<(), (Stuck, Option<usize>)> {
        for position in writer.rows..end {
            if let Some(&later) = rows.get(position + ROWS_AHEAD) {
                values.prefetch(later as usize);
            }
            let row = rows[position] as usize;
            let written = (self.typed.write)(values.slice(row..row + 1), writer);
            if writer.has_entity {
                return Err((Stuck::HoldsEntity, Some(row)));
            }
            written.map_err(|reason| (reason.into(), Some(row)))?;
        }
        Ok(())
    }
}
