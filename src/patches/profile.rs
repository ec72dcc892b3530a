//! Where each rank's time goes.

use super::ranks::{Ranks, Traffic};
use crate::base::error::Error;
use std::fmt;
use std::time::Duration;

/// The real time that one rank has spent in passes, by what it was doing, and what it has sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RankProfile {
    /// How many patches it has now.
    pub patches: usize,
    /// Running the model's own systems.
    pub systems: Duration,
    /// Packing, sending and unpacking.
    pub exchanges: Duration,
    /// Waiting for the slowest rank to come to a round.
    pub waiting: Duration,
    /// What it has sent to other ranks.
    pub bytes: u64,
}

/// What [`Patches::profile`](super::Patches::profile) gives. It prints as a table of means for one pass.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PatchesProfile {
    /// How many passes it covers.
    pub passes: u64,
    /// How often the ranks met in those: in each round of an exchange, and at the end of each pass.
    pub rounds: u64,
    /// By rank.
    pub ranks: Vec<RankProfile>,
}

/// What this rank has measured.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) own: RankProfile,
    passes: u64,
    rounds: u64,
}

impl Tally {
    /// Adds a pass, from the rank's traffic before and after it.
    pub(super) fn add_pass(&mut self, before: Traffic, after: Traffic) {
        self.passes += 1;
        self.rounds += after.meetings - before.meetings;
        self.own.bytes += after.bytes - before.bytes;
        self.own.waiting += after.waiting - before.waiting;
        self.own.exchanges += after.moving - before.moving;
    }

    pub(super) fn share(self, patches: usize, ranks: &Ranks) -> Result<PatchesProfile, Error> {
        let own = self.own;
        let [systems, exchanges, waiting] =
            [own.systems, own.exchanges, own.waiting].map(|time| time.as_nanos() as u64);
        let body = [patches as u64, systems, exchanges, waiting, own.bytes].map(u64::to_le_bytes);
        let bodies = ranks.tell_all("`profile`", Ok(body.concat()))?;
        let read = |body: &Vec<u8>| {
            let number = |position: usize| u64::from_le_bytes(body.as_chunks().0[position]);
            RankProfile {
                patches: number(0) as usize,
                systems: Duration::from_nanos(number(1)),
                exchanges: Duration::from_nanos(number(2)),
                waiting: Duration::from_nanos(number(3)),
                bytes: number(4),
            }
        };
        Ok(PatchesProfile {
            passes: self.passes,
            rounds: self.rounds,
            ranks: bodies.iter().map(read).collect(),
        })
    }
}

impl fmt::Display for PatchesProfile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let passes = self.passes.max(1) as f64;
        let rounds = self.rounds as f64 / passes;
        writeln!(f, "{} passes, of {rounds:.1} rounds each", self.passes)?;
        write!(
            f,
            "rank  patches  systems ms  exchanges ms  waiting ms  bytes sent"
        )?;
        for (rank, own) in self.ranks.iter().enumerate() {
            let [systems, exchanges, waiting] =
                [own.systems, own.exchanges, own.waiting].map(|it| 1e3 * it.as_secs_f64() / passes);
            let (patches, bytes) = (own.patches, own.bytes as f64 / passes);
            write!(
                f,
                "\n{rank:>4}  {patches:>7}  {systems:>10.3}  {exchanges:>12.3}  {waiting:>10.3}  {bytes:>10.0}"
            )?;
        }
        Ok(())
    }
}
