//! The one collective call.
//!
//! All ranks first swap headers of a fixed size. Each then knows every rank's call and whether it failed or
//! left, so all take the same next step without another word. That is why no mix of calls can hang.

use super::group::{Departure, Ranks, Traffic};
use super::transport::{Header, Note, Purpose};
use crate::base::error::{Error, describe};
use std::time::Instant;
use xxhash_rust::xxh3::xxh3_64;

/// What a rank brings to a meeting in place of bodies.
#[derive(Debug)]
pub(crate) struct Failure {
    /// Of several failures, the one with the lowest order is reported.
    pub(crate) order: u64,
    pub(crate) error: Error,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { order: 0, error }
    }
}

impl From<Departure> for Error {
    fn from(Departure { rank, is_panic }: Departure) -> Self {
        Self::RankLeft {
            rank,
            panicked: is_panic,
        }
    }
}

impl Ranks {
    /// Gives each rank its body of `outgoing`, and returns the body that each had for this one. `call` says
    /// in words what the caller is doing, such as "a save".
    ///
    /// If the calls differ or a rank fails, all get an error, and can meet again. Of several failures they
    /// get the one with the lowest order, and then the lowest rank. Once a rank has left, every meeting fails.
    pub(crate) fn meet(
        &self,
        call: &str,
        outgoing: Result<Vec<Vec<u8>>, Failure>,
    ) -> Result<Vec<Vec<u8>>, Error> {
        Ok(self.meet_with_note(call, Note::default(), outgoing)?.1)
    }

    /// As [`meet`](Self::meet), and it also returns every rank's note.
    pub(crate) fn meet_with_note(
        &self,
        call: &str,
        note: Note,
        outgoing: Result<Vec<Vec<u8>>, Failure>,
    ) -> Result<(Vec<Note>, Vec<Vec<u8>>), Error> {
        let mut outgoing = outgoing.map_err(|failure| self.fail(call, failure))?;
        assert_eq!(outgoing.len(), self.count(), "each rank needs a body");
        let own = std::mem::take(&mut outgoing[self.rank()]);
        self.swap(call, note, own, |rank| &outgoing[rank])
    }

    /// As [`meet`](Self::meet), with one body for all.
    pub(crate) fn tell_all(
        &self,
        call: &str,
        body: Result<Vec<u8>, Failure>,
    ) -> Result<Vec<Vec<u8>>, Error> {
        let body = body.map_err(|failure| self.fail(call, failure))?;
        let (_, mut bodies) = self.swap(call, Note::default(), Vec::new(), |_| &body)?;
        bodies[self.rank()] = body;
        Ok(bodies)
    }

    /// Waits for all ranks. Each gets its own value back, unless any has failed.
    pub(crate) fn all_succeed<T>(
        &self,
        call: &str,
        own: Result<T, impl Into<Failure>>,
    ) -> Result<T, Error> {
        let value = own.map_err(|failure| self.fail(call, failure.into()))?;
        self.tell_all(call, Ok(Vec::new())).map(|_| value)
    }

    /// Calls `work` on the first rank alone, and gives all its result.
    pub(crate) fn on_first_rank(
        &self,
        call: &str,
        work: impl FnOnce() -> Result<Vec<u8>, Error>,
    ) -> Result<Vec<u8>, Error> {
        let body = match self.is_first() {
            true => work().map_err(Failure::from),
            false => Ok(Vec::new()),
        };
        Ok(self.tell_all(call, body)?.swap_remove(0))
    }

    /// Whether `own` is true on any rank. Every rank must call it. Use it to agree on what only some may have
    /// seen, such as an interrupt.
    ///
    /// # Errors
    /// If another rank has left, or makes another call.
    pub fn any(&self, own: bool) -> Result<bool, Error> {
        let (notes, _) = self.swap("`any`", [own.into(), 0], Vec::new(), |_| &[])?;
        Ok(notes.iter().any(|&[flag, _]| flag == 1))
    }

    /// Makes sure that all ranks have the same `value`. If not, `explain` gets that of rank 0, and the first
    /// rank that differs with its value.
    pub(super) fn agree(
        &self,
        call: &str,
        value: &str,
        explain: impl FnOnce(&str, usize, &str) -> String,
    ) -> Result<(), Error> {
        let values = self.tell_all(call, Ok(value.into()))?;
        let Some(other) = values.iter().position(|value| *value != values[0]) else {
            return Ok(());
        };
        let text = |rank: usize| String::from_utf8_lossy(&values[rank]);
        Err(Error::RankMismatch {
            reason: explain(&text(0), other, &text(other)),
        })
    }

    fn swap<'a>(
        &self,
        call: &str,
        note: Note,
        own: Vec<u8>,
        body_for: impl Fn(usize) -> &'a [u8],
    ) -> Result<(Vec<Note>, Vec<Vec<u8>>), Error> {
        let outgoing = self.for_the_others(body_for);
        let headers = self.arrive(call, &announce(call, note, &outgoing))?;
        if let Some(rank) = first_failed(&headers) {
            let message = self.swap_texts("").swap_remove(rank);
            return Err(Error::RankFailed { rank, message });
        }
        let mut bodies = self.swap_bodies(&outgoing, &headers);
        bodies[self.rank()] = own;
        Ok((headers.iter().map(|it| it.note).collect(), bodies))
    }

    /// Attends a meeting with a failure, and returns the error that all agree on.
    pub(super) fn fail(&self, call: &str, Failure { order, error }: Failure) -> Error {
        let header = Header {
            purpose: Purpose::Failure,
            call: xxh3_64(call.as_bytes()),
            number: order,
            note: Note::default(),
        };
        let headers = match self.arrive(call, &vec![header; self.count()]) {
            Ok(headers) => headers,
            // The failure may be why this rank makes another call, so it must not be lost.
            Err(Error::RankMismatch { reason }) => {
                let reason = format!("{reason}. This rank also failed: {}", describe(&error));
                return Error::RankMismatch { reason };
            }
            Err(departure) => return departure,
        };
        match first_failed(&headers) {
            Some(rank) if rank != self.rank() => Error::RankFailed {
                rank,
                message: self.swap_texts("").swap_remove(rank),
            },
            _ => {
                self.swap_texts(&describe(&error));
                error
            }
        }
    }

    /// Swaps headers, and makes sure that all ranks are there for the same call.
    fn arrive(&self, call: &str, outgoing: &[Header]) -> Result<Vec<Header>, Error> {
        if let Some(departure) = self.0.departure.get() {
            return Err(departure.into());
        }
        self.count_traffic(|traffic| traffic.meetings += 1);
        let headers = self.swap_headers(outgoing);
        if let Some(departure) = departure_among(&headers) {
            self.0.departure.set(Some(departure));
            return Err(departure.into());
        }
        let Some(other) = (headers.iter()).position(|header| header.call != headers[0].call) else {
            return Ok(headers);
        };
        let calls = self.swap_texts(call);
        Err(Error::RankMismatch {
            reason: format!(
                "rank 0 came for {}, but rank {other} for {}; every rank must make the same calls \
                 in the same order",
                calls[0], calls[other]
            ),
        })
    }

    /// A further round of a meeting that has gone wrong, in which the ranks explain themselves.
    fn swap_texts(&self, text: &str) -> Vec<String> {
        let outgoing = self.for_the_others(|_| text.as_bytes());
        let headers = self.swap_headers(&announce("", Note::default(), &outgoing));
        let mut texts = self.swap_bodies(&outgoing, &headers);
        texts[self.rank()] = text.into();
        (texts.iter())
            .map(|text| String::from_utf8_lossy(text).into_owned())
            .collect()
    }

    fn for_the_others<'a>(&self, body_for: impl Fn(usize) -> &'a [u8]) -> Vec<&'a [u8]> {
        let mut bodies: Vec<&[u8]> = (0..self.count()).map(body_for).collect();
        bodies[self.rank()] = &[];
        bodies
    }

    fn swap_headers(&self, outgoing: &[Header]) -> Vec<Header> {
        let Some(transport) = &*self.0.transport.borrow() else {
            return outgoing.to_vec();
        };
        let start = Instant::now();
        let headers = transport.swap_headers(outgoing);
        self.count_traffic(|traffic| traffic.waiting += start.elapsed());
        headers
    }

    fn swap_bodies(&self, outgoing: &[&[u8]], headers: &[Header]) -> Vec<Vec<u8>> {
        let Some(transport) = &*self.0.transport.borrow() else {
            return vec![Vec::new()];
        };
        let start = Instant::now();
        let lengths: Vec<usize> = headers.iter().map(|it| it.number as usize).collect();
        let bodies = transport.swap_bodies(outgoing, &lengths);
        self.count_traffic(|traffic| {
            traffic.bytes += outgoing.iter().map(|body| body.len() as u64).sum::<u64>();
            traffic.moving += start.elapsed();
        });
        bodies
    }

    fn count_traffic(&self, add: impl FnOnce(&mut Traffic)) {
        let mut traffic = self.0.traffic.get();
        add(&mut traffic);
        self.0.traffic.set(traffic);
    }
}

fn announce(call: &str, note: Note, bodies: &[&[u8]]) -> Vec<Header> {
    let call = xxh3_64(call.as_bytes());
    let header = |body: &&[u8]| Header {
        purpose: Purpose::Bodies,
        call,
        number: body.len() as u64,
        note,
    };
    bodies.iter().map(header).collect()
}

fn first_failed(headers: &[Header]) -> Option<usize> {
    (0..headers.len())
        .filter(|&rank| headers[rank].purpose == Purpose::Failure)
        .min_by_key(|&rank| headers[rank].number)
}

/// A rank that panicked is named before one that merely left.
fn departure_among(headers: &[Header]) -> Option<Departure> {
    (headers.iter().enumerate())
        .filter(|(_, header)| header.purpose.is_leaving())
        .map(|(rank, header)| Departure {
            rank,
            is_panic: header.purpose == Purpose::Panic,
        })
        .min_by_key(|departure| !departure.is_panic)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(order: u64, rank: usize) -> Failure {
        let reason = format!("damaged on {rank}");
        let error = Error::CorruptCheckpoint { reason };
        Failure { order, error }
    }

    #[test]
    fn each_rank_gets_its_bodies_and_only_those_for_others_count_as_sent() {
        let body = |from: usize, to: usize| vec![from as u8; (from + 2 * to) % 4];
        let checked = Ranks::on_threads(4, |ranks| {
            let (own, all) = (ranks.rank(), 0..ranks.count());
            let outgoing: Vec<_> = all.clone().map(|to| body(own, to)).collect();
            let (kept, sent) = (outgoing[own].as_ptr(), outgoing.concat().len());
            let incoming = ranks.meet("a test", Ok(outgoing)).unwrap();
            assert_eq!(incoming, Vec::from_iter(all.map(|from| body(from, own))));
            assert_eq!(incoming[own].as_ptr(), kept);
            let traffic = ranks.traffic();
            assert_eq!(traffic.meetings, 1);
            assert_eq!(traffic.bytes as usize, sent - incoming[own].len());
        });
        checked.unwrap();
    }

    #[test]
    fn the_lowest_order_and_then_the_lowest_rank_fails_all_and_they_go_on() {
        let checked = Ranks::on_threads(4, |ranks| {
            let own = ranks.rank();
            let body = [Some(7), None, Some(3), Some(3)][own]
                .map_or(Ok(vec![1]), |order| Err(failure(order, own)));
            let error = ranks.tell_all("a test", body).unwrap_err();
            assert_eq!(error.to_string(), "not a valid checkpoint: damaged on 2");
            assert_eq!(matches!(error, Error::RankFailed { rank: 2, .. }), own != 2);
            let bodies = ranks.tell_all("a test", Ok(vec![own as u8])).unwrap();
            assert_eq!(bodies.concat(), [0, 1, 2, 3]);
        });
        checked.unwrap();
    }

    #[test]
    fn a_failure_in_another_call_is_not_lost() {
        let errors = Ranks::on_threads(2, |ranks| match ranks.rank() {
            0 => ranks.tell_all("a pass", Ok(vec![1])).unwrap_err(),
            _ => ranks.meet("a load", Err(failure(0, 1))).unwrap_err(),
        });
        let texts = Vec::from_iter(errors.unwrap().iter().map(Error::to_string));
        assert!(texts[0].contains("rank 0 came for a pass, but rank 1 for a load"));
        assert!(texts[1].starts_with(&texts[0]) && texts[1].ends_with("damaged on 1"));
    }
}
