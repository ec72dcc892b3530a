//! One pass of all patches: each runs to its pause, the ranks swap bytes, and so on to the end.

use super::driver::{Driver, Work, failure_of};
use super::exchange::{Arrival, Outgoing};
use super::fields::{SENT_WHOLE, put_field, put_number, take_field, take_number};
use super::profile::RankProfile;
use super::ranks::{Failure, Note};
use super::resident::{Position, Resident};
use crate::base::error::Error;
use crate::base::sort::sort_by_key;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::time::{Duration, Instant};

/// Stands for the destination of a body that is for all patches.
const ALL: usize = usize::MAX;

/// What the ranks tell each other in each round. Each flag is set if any rank sets it.
#[derive(Clone, Copy, Default)]
pub(super) struct Flags {
    pub(super) asks_to_stop: bool,
    /// Something waits for the next pass, so that saving now would change a result.
    pub(super) is_restless: bool,
    pub(super) is_save_due: bool,
    pub(super) is_balance_due: bool,
    is_paused: bool,
    is_out_of_step: bool,
    further_rounds: u8,
}

impl Flags {
    fn switches(&mut self) -> [&mut bool; 6] {
        [
            &mut self.asks_to_stop,
            &mut self.is_restless,
            &mut self.is_save_due,
            &mut self.is_balance_due,
            &mut self.is_paused,
            &mut self.is_out_of_step,
        ]
    }

    /// The number of rounds is a run of ones, so that joining bits gives the largest.
    fn to_bits(mut self) -> u64 {
        let rounds = (1 << self.further_rounds) - 1;
        (self.switches().into_iter().rev()).fold(rounds, |bits, on| bits << 1 | u64::from(*on))
    }

    fn from_bits(mut bits: u64) -> Self {
        let mut flags = Self::default();
        for switch in flags.switches() {
            (*switch, bits) = (bits & 1 == 1, bits >> 1);
        }
        flags.further_rounds = bits.count_ones() as u8;
        flags
    }
}

/// A body on its way.
#[derive(Clone, Copy)]
struct Envelope<'a> {
    destination: usize,
    arrival: Arrival<'a>,
}

impl<'a> Envelope<'a> {
    fn all_of(source: usize, out: &'a Outgoing) -> impl Iterator<Item = Self> {
        let bodies = (out.bodies.iter()).map(|(destination, body)| (*destination, body));
        (bodies.chain(out.for_all.iter().map(|body| (ALL, body)))).map(
            move |(destination, body)| Self {
                destination,
                arrival: Arrival { source, body },
            },
        )
    }

    fn write(self, bytes: &mut Vec<u8>) {
        let Arrival { source, body } = self.arrival;
        put_number(bytes, source);
        put_number(bytes, self.destination);
        put_field(bytes, |bytes| bytes.extend_from_slice(body));
    }

    /// `None` at the end.
    fn read(bytes: &mut &'a [u8]) -> Option<Self> {
        let source = take_number(bytes).ok()?;
        let destination = take_number(bytes).expect(SENT_WHOLE);
        let body = take_field(bytes).expect(SENT_WHOLE);
        Some(Self {
            destination,
            arrival: Arrival { source, body },
        })
    }
}

impl Driver {
    /// Runs a pass, and returns the flags of its end. `own_flags` gives this rank's.
    pub(super) fn run_pass(
        &mut self,
        call: &str,
        times: &mut RankProfile,
        own_flags: &dyn Fn() -> Flags,
    ) -> Result<Flags, Error> {
        let result = self.run_rounds(call, times, own_flags);
        if result.is_err() {
            // These failures come after the one that is returned, and were logged.
            let _ = self.for_each(&Resident::end_pass);
        }
        result
    }

    fn run_rounds(
        &mut self,
        call: &str,
        times: &mut RankProfile,
        own_flags: &dyn Fn() -> Flags,
    ) -> Result<Flags, Error> {
        let mut done = self.advance(times, &Resident::begin_pass);
        let mut rounds_left = 0;
        loop {
            let note = self.note(own_flags());
            let sent = Vec::from_iter(
                (self.residents.iter_mut()).map(|it| (it.patch.index, std::mem::take(&mut it.out))),
            );
            let mut envelopes = Vec::new();
            let outgoing = done.map(|()| self.address(&sent, &mut envelopes));
            let (notes, received) = self.ranks.meet_with_note(call, note, outgoing)?;
            let flags = self.read_notes(&notes)?;
            if !flags.is_paused {
                return Ok(flags);
            }
            rounds_left = u8::checked_sub(rounds_left, 1).unwrap_or(flags.further_rounds);
            for mut bytes in received.iter().map(Vec::as_slice) {
                envelopes.extend(std::iter::from_fn(|| Envelope::read(&mut bytes)));
            }
            sort_by_key(&mut envelopes, |it| (it.destination, it.arrival.source));
            done = self.hand_out(&envelopes, rounds_left, times);
        }
    }

    /// A hash of where this rank's patches are, or 0 if it has none, and its flags.
    fn note(&self, mut flags: Flags) -> Note {
        let first = self.residents.first().map(Resident::position);
        for resident in &self.residents {
            flags.asks_to_stop |= resident.container.asks_to_stop();
            flags.is_restless |= !resident.container.is_at_rest();
            flags.is_paused |= resident.position() != Position::End;
            flags.is_out_of_step |= Some(resident.position()) != first;
            flags.further_rounds = flags.further_rounds.max(resident.out.further_rounds);
        }
        let position = first.map_or(0, |position| FxBuildHasher.hash_one(position).max(1));
        [position, flags.to_bits()]
    }

    fn read_notes(&mut self, notes: &[Note]) -> Result<Flags, Error> {
        let flags = Flags::from_bits(notes.iter().fold(0, |all, [_, bits]| all | bits));
        let mut positions = notes.iter().map(|[it, _]| *it).filter(|&it| it != 0);
        let first = positions.next();
        if flags.is_out_of_step || positions.any(|position| Some(position) != first) {
            return Err(self.explain_positions()?);
        }
        Ok(flags)
    }

    fn explain_positions(&mut self) -> Result<Error, Error> {
        const STOPPED: &str = "stopped";
        let positions = self.collect("the patches' positions", &|resident| {
            let (words, round) = match resident.position() {
                Position::Exchange(handle, round) => (format!("at exchange `{handle}`"), round),
                Position::End if resident.container.is_stopped() => (STOPPED.into(), 0),
                Position::End => ("at the end of the pass".into(), 0),
            };
            Ok([&round.to_le_bytes(), words.as_bytes()].concat())
        })?;
        let words = |patch: usize| String::from_utf8_lossy(&positions[patch][size_of::<u64>()..]);
        if let Some(patch) = (0..positions.len()).find(|&patch| words(patch) == STOPPED) {
            let reason = format!(
                "patch {patch} has stopped by itself; use `Control::stop` or `Patches::stop`"
            );
            return Ok(Error::PatchMismatch { reason });
        }
        let other = (positions.iter().position(|it| *it != positions[0])).unwrap_or(0);
        let (first, mut second) = (words(0), words(other));
        if first == second {
            second = "there in another round of a repeat".into();
        }
        Ok(Error::PatchMismatch {
            reason: format!(
                "patch 0 is {first}, but patch {other} is {second}; the conditions on an exchange, \
                 and on any repeat around it, must agree on all patches, so let them read only \
                 `Time`, `SharedRandom` or a `Combined` value"
            ),
        })
    }

    /// Makes a body for each other rank, and lists what stays on this one.
    fn address<'a>(
        &self,
        sent: &'a [(usize, Outgoing)],
        staying: &mut Vec<Envelope<'a>>,
    ) -> Vec<Vec<u8>> {
        let mut bodies = vec![Vec::new(); self.ranks.count()];
        for envelope in (sent.iter()).flat_map(|(source, out)| Envelope::all_of(*source, out)) {
            let ranks = match envelope.destination {
                ALL => 0..bodies.len(),
                patch => self.placement[patch]..self.placement[patch] + 1,
            };
            for rank in ranks {
                match rank == self.ranks.rank() {
                    true => staying.push(envelope),
                    false => envelope.write(&mut bodies[rank]),
                }
            }
        }
        bodies
    }

    /// Gives each patch its arrivals, and lets it go on. The envelopes are sorted.
    fn hand_out(
        &mut self,
        envelopes: &[Envelope<'_>],
        rounds_left: u8,
        times: &mut RankProfile,
    ) -> Result<(), Failure> {
        let arrivals_at = |patch: usize| {
            let from = envelopes.partition_point(|it| it.destination < patch);
            let own = (envelopes[from..].iter()).take_while(|it| it.destination == patch);
            Vec::from_iter(own.map(|it| it.arrival))
        };
        let (for_all, mut merged) = (arrivals_at(ALL), None);
        if let Some(first) = self.residents.first_mut().filter(|_| !for_all.is_empty()) {
            let start = Instant::now();
            let result = self.pool.enter(|| first.merge(&for_all));
            first.in_exchanges = Duration::ZERO;
            times.exchanges += start.elapsed();
            merged = Some(result.map_err(|error| failure_of(first.patch.index, error))?);
        }
        self.advance(times, &|resident| match &merged {
            Some(body) => resident.receive(&[Arrival { source: 0, body }], rounds_left),
            None => resident.receive(&arrivals_at(resident.patch.index), rounds_left),
        })
    }

    /// Runs `work` for this rank's patches, and divides the time that passes as they have spent theirs.
    fn advance(&mut self, times: &mut RankProfile, work: Work<'_, ()>) -> Result<(), Failure> {
        let start = Instant::now();
        let spent = self.for_each(&|resident| {
            let start = Instant::now();
            let result = work(resident);
            let in_all = start.elapsed();
            resident.load += in_all;
            let in_exchanges = std::mem::take(&mut resident.in_exchanges);
            result.map(|()| [in_all, in_exchanges].map(|time| time.as_secs_f64()))
        })?;
        let [in_all, in_exchanges] =
            [0, 1].map(|part| spent.iter().map(|it| it[part]).sum::<f64>());
        let elapsed = start.elapsed();
        let in_exchanges = elapsed.mul_f64(in_exchanges / in_all.max(f64::MIN_POSITIVE));
        times.exchanges += in_exchanges;
        times.systems += elapsed.saturating_sub(in_exchanges);
        Ok(())
    }
}
