//! Takes each pass from the span log, and decides how much the next may be measured.

use super::Profile;
use super::events::Resolver;
use super::sample::{Sample, SampledPass};
use super::totals::Totals;
use crate::container::ProfileHook;
use crate::parallel::spans::{Notes, SpanLog};
use crate::plan::Plan;
use std::sync::Arc;
use std::time::Instant;
use xxhash_rust::xxh3::xxh3_64;

/// Roughly what it costs to record a span and to add it to the totals, with cold caches.
const SPAN_NANOS: u64 = 400;

/// Roughly what it costs to time one call of a tiled system.
const LAP_NANOS: u64 = 40;

/// A shorter pass may cost as much to measure as one of this length.
const SHORTEST_PASS_NANOS: u64 = 1_000_000;

/// When weighing tiled systems is dear, this many passes go by between two weighings, or more.
const WEIGHING_PAUSE: u64 = 15;

pub(super) struct Profiler {
    epoch: Instant,
    span_log: Arc<SpanLog>,
    notes: Notes,
    resolver: Resolver,
    totals: Totals,
    sample: Sample,
    passes: u64,
    workers: usize,
    passes_to_skip: u64,
    passes_until_weighing: u64,
}

impl Profiler {
    pub(super) fn new() -> Self {
        Self {
            epoch: Instant::now(),
            span_log: Arc::new(SpanLog::new(0)),
            notes: Notes::default(),
            resolver: Resolver::default(),
            totals: Totals::default(),
            sample: Sample::default(),
            passes: 0,
            workers: 0,
            passes_to_skip: 0,
            passes_until_weighing: 0,
        }
    }

    pub(super) fn profile(&self) -> Profile {
        (self.totals).profile(self.passes, self.workers, self.sample.clone())
    }

    /// Keeps the spans to 1.5% of the run and the weighing to 1%, after a pass that took `nanos`.
    fn pace(&mut self, nanos: u64) {
        let percent = nanos.max(SHORTEST_PASS_NANOS) / 100;
        // A regular pause could keep missing a system that runs in every other pass.
        let jitter = xxh3_64(&self.passes.to_le_bytes());
        let irregular = |pause: u64| pause + jitter % (pause + 1);

        let spans = (self.notes.spans.len() + self.notes.spans_left_out) as u64;
        self.passes_to_skip = irregular(spans * SPAN_NANOS / (percent + percent / 2));
        self.passes_until_weighing = match self.notes.laps as u64 * LAP_NANOS / percent {
            0 => self.passes_until_weighing.saturating_sub(1),
            percents => irregular(percents.max(WEIGHING_PAUSE)),
        };
    }
}

impl ProfileHook for Profiler {
    fn begin_pass(&mut self, workers: usize) -> Option<Arc<SpanLog>> {
        self.passes += 1;
        if self.passes_to_skip > 0 {
            self.passes_to_skip -= 1;
            return None;
        }
        // A world that was taken out of the container during a pass has kept the old span log.
        if workers > self.workers || Arc::get_mut(&mut self.span_log).is_none() {
            self.workers = self.workers.max(workers);
            self.span_log = Arc::new(SpanLog::new(self.workers));
        }
        Arc::get_mut(&mut self.span_log)?.is_weighing = self.passes_until_weighing == 0;
        Some(self.span_log.clone())
    }

    fn end_pass(&mut self, plan: &Plan) {
        self.span_log.drain_into(&mut self.notes);
        self.totals.follow(plan);
        let layout = self.totals.layout.clone();
        let Some(events) = self
            .resolver
            .resolve(&self.notes.spans, &layout, self.epoch)
        else {
            return;
        };
        self.totals.add_pass(events, &self.notes.weights);
        self.sample.offer(|| SampledPass {
            number: self.passes,
            layout,
            events: events.into(),
        });
        let nanos = events[0].nanos();
        self.pace(nanos);
    }
}
