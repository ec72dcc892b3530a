//! A stable parallel sort of points by slot, in buffers whose sizes do not depend on the positions.
//!
//! 1. Each *chunk* of the input is gathered into a buffer of its own.
//! 2. Each chunk is sorted by *band*, a range of slots.
//! 3. Each band takes its points from every chunk, and sorts them into its own part of the result.
//!
//! A stable sort has one possible result, so the cuts and the threads cannot show in it.

use super::batch::BATCH;
use super::cells::Cells;
use super::coordinate::Float;
use super::points::Points;
use super::region::Ends;
use super::space::Space;
use super::spread::for_each_part;
use crate::parallel::Pool;
use crate::parallel::segments::{Segment, Segments};
use crate::query::{ParLoop, QueryData, QueryFilter};
use std::mem::MaybeUninit;
use std::ops::RangeInclusive;

/// The limits of a chunk's length. The points of the longest stay in a core's cache.
const CHUNK_POINTS: RangeInclusive<usize> = 512..=4096;

/// Within those limits, at least this many chunks are made, so that a large pool has work.
const FEWEST_CHUNKS: usize = 64;

/// Patches share a pool, so each needs fewer chunks, but this many in case it has the pool to itself.
const FEWEST_CHUNKS_OF_A_PATCH: usize = 8;

const MOST_BANDS: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Point<S, const D: usize, T> {
    pub(super) position: [S; D],
    pub(super) payload: T,
    slot: u32,
}

type Gathered<S, const D: usize, T> = Segment<Vec<Point<S, D, T>>>;

/// Step 1 for one chunk.
#[inline]
pub(super) fn gather<S: Float, const D: usize, T>(
    space: &Space<S, D>,
    chunk: &Gathered<S, D, T>,
    input: impl Iterator<Item = ([S; D], T)>,
) {
    let mut points = chunk.claim();
    points.reserve(input.size_hint().1.unwrap_or(0));
    input.for_each(|(position, payload)| {
        if let Some(position) = space.place(position) {
            points.push(Point {
                position,
                payload,
                slot: 0,
            });
        }
    });
}

/// A chunk after step 2.
struct Chunk<S, const D: usize, T> {
    points: Vec<Point<S, D, T>>,
    band_starts: [u32; MOST_BANDS + 1],
}

/// A band's part of the result.
struct Band<'a, S, const D: usize, T> {
    starts: &'a mut [u32],
    positions: &'a mut [MaybeUninit<[S; D]>],
    payloads: &'a mut [MaybeUninit<T>],
}

pub(super) struct Sorter<S, const D: usize, T> {
    gathered: Segments<Vec<Point<S, D, T>>>,
    chunks: Vec<Chunk<S, D, T>>,
    /// It never falls, since a smaller input would then need more buffers.
    chunk_points: usize,
}

impl<S: Float, const D: usize, T: Copy + Send + Sync> Sorter<S, D, T> {
    pub(super) fn new() -> Self {
        Self {
            gathered: Segments::default(),
            chunks: Vec::new(),
            chunk_points: *CHUNK_POINTS.start(),
        }
    }

    /// The length of a chunk, for an input of about `items` in one of so many `patches`.
    fn fit_chunks_to(&mut self, items: usize, patches: usize) -> usize {
        let fewest = (FEWEST_CHUNKS / patches).max(FEWEST_CHUNKS_OF_A_PATCH);
        let fitting = 1 << (items / fewest).max(1).ilog2();
        self.chunk_points = usize::clamp(fitting, self.chunk_points, *CHUNK_POINTS.end());
        self.chunk_points
    }

    /// Drops what was gathered before.
    pub(super) fn begin(&mut self) {
        self.gathered.drain().for_each(Vec::clear);
    }

    pub(super) fn swap_buffers(&mut self, buffers: &mut SortBuffers<S, D, T>) {
        std::mem::swap(&mut self.chunks, &mut buffers.0);
    }

    /// Begins, and cuts a query into chunks, with an empty buffer for each.
    pub(super) fn begin_rows<'w, Q: QueryData, F: QueryFilter>(
        &mut self,
        items: ParLoop<'w, Q, F>,
        patches: usize,
    ) -> (ParLoop<'w, Q, F>, &[Gathered<S, D, T>]) {
        self.begin();
        let items = items.block_size(1);
        let chunk_points = self.fit_chunks_to(items.blocks().count(), patches);
        let items = items.block_size(chunk_points);
        let chunks = self.gathered.split(items.blocks().count());
        (items, chunks)
    }

    /// Step 1 for a query.
    pub(super) fn gather_rows<'w, Q: QueryData, F: QueryFilter>(
        &mut self,
        space: &Space<S, D>,
        items: ParLoop<'w, Q, F>,
        locate: impl Fn(Q::Item<'w>) -> ([S; D], T) + Sync,
    ) {
        let (items, chunks) = self.begin_rows(items, 1);
        items.run(
            |chunk, rows| gather(space, &chunks[chunk], rows.map(&locate)),
            |(), ()| (),
        );
    }

    /// Step 1 for a slice, whose points follow any that were gathered since [`begin`](Self::begin).
    pub(super) fn gather_slice<I: Sync>(
        &mut self,
        pool: &Pool,
        space: &Space<S, D>,
        items: &[I],
        locate: impl Fn(usize, &I) -> ([S; D], T) + Sync,
    ) {
        let chunk_points = self.fit_chunks_to(items.len(), 1);
        let chunks = self.gathered.split(items.len().div_ceil(chunk_points));
        // A vector of units has no memory to allocate.
        for_each_part(
            pool,
            items.len(),
            &mut vec![(); chunks.len()],
            |chunk, ()| {
                let indices = chunk * chunk_points..items.len().min((chunk + 1) * chunk_points);
                let input = indices.map(|index| locate(index, &items[index]));
                gather(space, &chunks[chunk], input);
            },
        );
    }

    /// Replaces `points` and `payloads` with what was gathered, most of which lies between `ends`.
    pub(super) fn finish(
        &mut self,
        pool: &Pool,
        ends: &[Ends; D],
        points: &mut Points<S, D>,
        payloads: &mut Vec<T>,
    ) {
        let gathered = self.gathered.in_use();
        let count: usize = gathered.iter().map(|chunk| chunk.claim().len()).sum();
        assert!(
            u32::try_from(count).is_ok(),
            "a grid holds fewer than 2^32 points"
        );
        let cells = Cells::new(&points.space, ends, count);
        // Rounding to a power of two may halve the number of bands.
        let most_bands = count.div_ceil(self.chunk_points / 2).clamp(1, MOST_BANDS);
        let band_slots = cells.slot_count().div_ceil(most_bands);
        let band_bits = band_slots.next_power_of_two().ilog2();

        if self.chunks.len() < gathered.len() {
            self.chunks.resize_with(gathered.len(), || Chunk {
                points: Vec::new(),
                band_starts: [0; _],
            });
        }

        let chunks = &mut self.chunks[..gathered.len()];
        for_each_part(pool, count, chunks, |index, chunk| {
            chunk.sort(&mut gathered[index].claim(), &cells, band_bits);
        });
        points.cells = cells;
        sort_bands(pool, chunks, band_bits, points, payloads);
    }
}

/// The buffers of step 2. They hold nothing of use between sorts, so grids that sort in turn can share them.
pub(crate) struct SortBuffers<S, const D: usize, T>(Vec<Chunk<S, D, T>>);

impl<S, const D: usize, T> Default for SortBuffers<S, D, T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<S: Float, const D: usize, T: Copy> Chunk<S, D, T> {
    /// Step 2.
    fn sort(&mut self, gathered: &mut Vec<Point<S, D, T>>, cells: &Cells<D>, band_bits: u32) {
        if cells.has_seams() {
            (gathered.iter_mut())
                .for_each(|point| point.slot = cells.slot::<S, true>(point.position));
        } else {
            (gathered.iter_mut())
                .for_each(|point| point.slot = cells.slot::<S, false>(point.position));
        }
        // The buffer keeps its greatest length, so that it needs no filling before a sort.
        if let Some(beyond) = gathered.get(self.points.len()..) {
            self.points.reserve(gathered.capacity() - self.points.len());
            self.points.extend_from_slice(beyond);
        }
        let points = self.points.as_mut_slice();
        counting_sort(
            std::iter::once(gathered.as_slice()),
            &mut self.band_starts,
            |point| (point.slot >> band_bits) as usize,
            |index, point| points[index] = *point,
        );
    }

    fn band(&self, band: usize) -> &[Point<S, D, T>] {
        &self.points[self.band_starts[band] as usize..self.band_starts[band + 1] as usize]
    }
}

/// Step 3. Nothing fills the result beforehand, so each new page is first touched by the thread that sorts it.
fn sort_bands<S: Float, const D: usize, T: Copy + Send + Sync>(
    pool: &Pool,
    chunks: &[Chunk<S, D, T>],
    band_bits: u32,
    points: &mut Points<S, D>,
    payloads: &mut Vec<T>,
) {
    let mut band_starts = [0; MOST_BANDS + 1];
    for chunk in chunks {
        for (total, start) in band_starts.iter_mut().zip(&chunk.band_starts) {
            *total += start;
        }
    }
    let (count, slots) = (band_starts[MOST_BANDS] as usize, points.cells.slot_count());
    if points.starts.len() <= slots {
        // The allocator gives zeroes without touching them.
        points.starts = vec![0; (slots + 1).max(2 * points.starts.len())];
    }
    points.starts[slots] = band_starts[MOST_BANDS];
    let mut slot_ranges = points.starts[..slots].chunks_mut(1 << band_bits);
    let band_count = slot_ranges.len();
    let mut free_positions = make_room(&mut points.positions, count + BATCH);
    let mut free_payloads = make_room(payloads, count);
    let mut bands: [Band<'_, S, D, T>; MOST_BANDS] = std::array::from_fn(|band| {
        let share = ..(band_starts[band + 1] - band_starts[band]) as usize;
        Band {
            starts: slot_ranges.next().unwrap_or_default(),
            positions: (free_positions.split_off_mut(share)).expect("room for each point"),
            payloads: (free_payloads.split_off_mut(share)).expect("room for each point"),
        }
    });
    assert_eq!(
        band_starts[band_count] as usize, count,
        "a point in no band"
    );
    for_each_part(pool, count, &mut bands[..band_count], |number, band| {
        counting_sort(
            chunks.iter().map(|chunk| chunk.band(number)),
            band.starts,
            |point| point.slot as usize - (number << band_bits),
            |index, point| {
                band.positions[index].write(point.position);
                band.payloads[index].write(point.payload);
            },
        );
        for start in band.starts.iter_mut() {
            *start += band_starts[number];
        }
    });
    // SAFETY: the first `band_count` bands cover `0..count` of both vectors, as asserted. Each has as many
    // places as the chunks have points for it, and `counting_sort` gave each point a place of its own.
    unsafe {
        points.positions.set_len(count);
        payloads.set_len(count);
    }
    points.positions.extend([[S::ZERO; D]; BATCH]);
}

/// Empties `values`, and gives room for at least `count`.
fn make_room<V>(values: &mut Vec<V>, count: usize) -> &mut [MaybeUninit<V>] {
    values.clear();
    values.reserve(count);
    values.spare_capacity_mut()
}

/// Gives `place` each item with its index in key order, and leaves each key's first index in `starts`.
#[inline]
fn counting_sort<'a, I: 'a>(
    runs: impl DoubleEndedIterator<Item = &'a [I]> + Clone,
    starts: &mut [u32],
    key: impl Fn(&I) -> usize,
    mut place: impl FnMut(usize, &I),
) {
    starts.fill(0);
    (runs.clone().flatten()).for_each(|item| starts[key(item)] += 1);
    let mut end = 0;
    for start in starts.iter_mut() {
        end += *start;
        *start = end;
    }
    // Filling each key from its end, last item first, keeps equal keys in order.
    runs.flatten().rev().for_each(|item| {
        let start = &mut starts[key(item)];
        *start -= 1;
        place(*start as usize, item);
    });
}
