//! Finding the best claim on each target, whatever a target is.
//!
//! In parallel, the claims are shared out by target, and each part finds the leaders of its own targets. The
//! parts' lists are then merged into the order in which the targets were first claimed.

use crate::base::entity::Entity;
use crate::parallel::item_loop::{ItemLoop, ItemSource};
use crate::parallel::partition::Partition;
use crate::parallel::segments::Segments;
use crate::parallel::slices::{Parallel, for_each_estimated};
use crate::parallel::{Cost, Pool};
use rustc_hash::FxHashMap;
use std::cmp::Ordering;
use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The merge goes a *span* of claims at a time, with one bit for each.
const LONGEST_SPAN: usize = 8192;

/// Roughly what the merge takes.
const NANOS_PER_WINNER: u64 = 5;

/// A winner's address has its part in this many low bits, and its index in that part above them.
const PART_BITS: u32 = u8::BITS;

/// A claim on any kind of target.
pub(super) trait Bid {
    type Key: PartialOrd;

    /// The same for claims on one target, and for no others.
    fn target(&self) -> u64;

    /// The same for claims on one target, and close for targets whose data is close in memory.
    fn locality(&self) -> u64;

    fn rank(&self) -> (&Self::Key, Entity);

    /// The lowest key wins, and then the lowest claimant. A NaN key loses to any other.
    fn beats(&self, other: &Self) -> bool {
        let ((key, claimant), (other_key, other_claimant)) = (self.rank(), other.rank());
        compare_keys(key, other_key).then(claimant.cmp(&other_claimant)) == Ordering::Less
    }
}

/// Orders the keys of claims, with NaN last.
#[inline]
pub(crate) fn compare_keys<K: PartialOrd>(key: &K, other: &K) -> Ordering {
    let is_nan = |key: &K| key.partial_cmp(key).is_none();
    (key.partial_cmp(other)).unwrap_or_else(|| is_nan(key).cmp(&is_nan(other)))
}

/// The best claim so far on each of some targets, in the order first claimed.
pub(super) struct Leaders<B> {
    pub(super) claims: Vec<B>,
    index_of_target: FxHashMap<u64, usize>,
}

impl<B> Default for Leaders<B> {
    fn default() -> Self {
        Self {
            claims: Vec::new(),
            index_of_target: FxHashMap::default(),
        }
    }
}

impl<B: Bid> Leaders<B> {
    pub(super) fn clear(&mut self) {
        self.index_of_target.clear();
        self.claims.clear();
    }

    /// Ends a round. Clearing the table costs as much as the heaviest round has made it grow, unless it is
    /// empty, so a light round takes its own targets out.
    pub(super) fn close(&mut self) {
        if self.claims.len() < self.index_of_target.capacity() / 256 {
            for claim in &self.claims {
                self.index_of_target.remove(&claim.target());
            }
        }
    }

    /// Returns whether the claim is the first on its target. One on a target that fails `exists` is ignored.
    #[inline]
    pub(super) fn enter(&mut self, claim: B, exists: impl FnOnce(&B) -> bool) -> bool {
        match self.index_of_target.entry(claim.target()) {
            Entry::Occupied(index) => {
                let leader = &mut self.claims[*index.get()];
                if claim.beats(leader) {
                    *leader = claim;
                }
                false
            }
            Entry::Vacant(index) if exists(&claim) => {
                index.insert(self.claims.len());
                self.claims.push(claim);
                true
            }
            Entry::Vacant(_) => false,
        }
    }
}

/// When each target of one part was first claimed.
#[derive(Default)]
struct Firsts {
    /// For each leader, the offset of that claim within its span.
    offsets: Vec<u16>,
    /// For each span up to the last leader's, how many leaders come before it.
    span_starts: Vec<usize>,
}

impl Firsts {
    #[inline]
    fn push(&mut self, position: usize, span_bits: u32) {
        let span = position >> span_bits;
        while self.span_starts.len() <= span {
            self.span_starts.push(self.offsets.len());
        }
        self.offsets.push((position - (span << span_bits)) as u16);
    }

    /// The index of the span's first leader, and the offsets of all its leaders.
    fn in_span(&self, span: usize) -> (usize, &[u16]) {
        let start = |span: usize| *self.span_starts.get(span).unwrap_or(&self.offsets.len());
        (start(span), &self.offsets[start(span)..start(span + 1)])
    }
}

/// Aligned so that neighbouring parts do not fight over a cache line.
#[repr(align(64))]
struct Part<B> {
    leaders: Leaders<B>,
    firsts: Firsts,
}

impl<B> Default for Part<B> {
    fn default() -> Self {
        Self {
            leaders: Leaders::default(),
            firsts: Firsts::default(),
        }
    }
}

/// The claims of one run of a system, and the reused buffers for settling them in parallel.
pub(super) struct Contest<B> {
    pub(super) made: Segments<Vec<B>>,
    by_target: Partition<(usize, B)>,
    parts: Vec<Part<B>>,
    /// The address of each winner, in order. It keeps its greatest length, so that it needs no filling.
    addresses: Vec<AtomicUsize>,
    settling_cost: Cost,
    loop_cost: Cost,
}

impl<B> Default for Contest<B> {
    fn default() -> Self {
        Self {
            made: Segments::default(),
            by_target: Partition::default(),
            parts: Vec::new(),
            addresses: Vec::new(),
            settling_cost: Cost::default(),
            loop_cost: Cost::default(),
        }
    }
}

impl<B> Contest<B> {
    /// Drops what an earlier run left: its winners, and any claims that it did not settle.
    pub(super) fn clear(&mut self) {
        self.made.clear();
        if std::mem::needs_drop::<B>() {
            (self.parts.iter_mut()).for_each(|part| part.leaders.claims.clear());
        }
    }
}

impl<B: Bid + Send + Sync> Contest<B> {
    /// Settles the claims so far. Those on a target that fails `exists` are ignored. `prefetch` may start to
    /// load what that test needs.
    pub(super) fn settle<'c>(
        &'c mut self,
        pool: &'c Pool,
        prefetch: impl Fn(&B) + Sync,
        exists: impl Fn(&B) -> bool + Sync,
    ) -> ItemLoop<'c, impl ItemSource<Item = &'c B>> {
        let numbered = |position: usize, claim: B| (position, claim);
        let claims = (self.by_target).take(pool, &mut self.made, B::locality, numbered);
        let claim_count = claims.value_count();
        let span_bits = (claim_count / 64).clamp(1024, LONGEST_SPAN).ilog2();
        let cost = Some(&self.settling_cost);
        let parts = claims.for_each(Parallel { pool, cost }, &mut self.parts, |part, claims| {
            part.leaders.clear();
            part.firsts.offsets.clear();
            part.firsts.span_starts.clear();
            let prefetch = |(_, claim): &(usize, B)| prefetch(claim);
            claims.for_each_ahead(prefetch, |(position, claim)| {
                if part.leaders.enter(claim, &exists) {
                    part.firsts.push(position, span_bits);
                }
            });
            part.leaders.close();
        });

        let spans = claim_count.div_ceil(1 << span_bits);
        let firsts = |part: usize| &parts[part].firsts;
        let addresses = merge(pool, (parts.len(), &firsts), spans, &mut self.addresses);
        let winner = move |position: usize| {
            let address = addresses[position].load(Relaxed);
            let part = &parts[address % (1 << PART_BITS)];
            Some(&part.leaders.claims[address >> PART_BITS])
        };
        ItemLoop::new(pool, Some(&self.loop_cost), addresses.len(), winner)
    }
}

/// Lists the addresses of all the parts' leaders, in the order that their targets were first claimed.
fn merge<'a, 'f>(
    pool: &Pool,
    (parts, firsts): (usize, &(dyn Fn(usize) -> &'f Firsts + Sync)),
    spans: usize,
    addresses: &'a mut Vec<AtomicUsize>,
) -> &'a [AtomicUsize] {
    let winners: usize = (0..parts).map(|part| firsts(part).offsets.len()).sum();
    if addresses.len() < winners {
        addresses.resize_with(winners, AtomicUsize::default);
    }
    let addresses = &addresses[..winners];
    let merge_span = |span: usize, (): &mut ()| {
        // A winner's place is the number of first claims before its own: those of earlier spans, and the
        // bits that are set below its bit.
        let (mut is_first, mut earlier) = ([0_u64; LONGEST_SPAN / 64], 0);
        for part in 0..parts {
            let (start, offsets) = firsts(part).in_span(span);
            earlier += start;
            for &offset in offsets {
                is_first[usize::from(offset / 64)] |= 1 << (offset % 64);
            }
        }
        let before_word = is_first.map(|word| {
            earlier += word.count_ones() as usize;
            earlier - word.count_ones() as usize
        });
        for part in 0..parts {
            let (start, offsets) = firsts(part).in_span(span);
            for (index, &offset) in (start..).zip(offsets) {
                let word = usize::from(offset / 64);
                let below = is_first[word] & ((1 << (offset % 64)) - 1);
                let place = before_word[word] + below.count_ones() as usize;
                addresses[place].store(index << PART_BITS | part, Relaxed);
            }
        }
    };
    // A vector of units has no memory to allocate.
    for_each_estimated(
        pool,
        winners as u64 * NANOS_PER_WINNER,
        &mut vec![(); spans],
        &merge_span,
    );
    addresses
}
