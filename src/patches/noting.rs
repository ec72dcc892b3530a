//! Forms of a meeting.

use super::ranks::{Failure, Ranks};
use crate::base::error::Error;

pub(super) type Note = [u64; 2];

impl Ranks {
    /// Waits for all ranks. Each gets its own value back, unless any has failed.
    pub(super) fn all_succeed<T>(
        &self,
        call: &str,
        own: Result<T, impl Into<Failure>>,
    ) -> Result<T, Error> {
        match own {
            Ok(value) => self.tell_all(call, Ok(Vec::new())).map(|_| value),
            Err(failure) => {
                Err((self.tell_all(call, Err(failure.into())))
                    .expect_err("a failure ends a meeting"))
            }
        }
    }

    pub(super) fn meet_noting(
        &self,
        call: &str,
        note: Note,
        outgoing: Result<Vec<Vec<u8>>, Failure>,
    ) -> Result<(Vec<Note>, Vec<Vec<u8>>), Error> {
        let outgoing = outgoing.map(|mut bodies| {
            for body in &mut bodies {
                body.extend(note.map(u64::to_le_bytes).as_flattened());
            }
            bodies
        });
        let mut bodies = self.meet(call, outgoing)?;
        let notes = (bodies.iter_mut()).map(|body| {
            let note = body.split_off(body.len() - 16);
            [0, 1].map(|word| u64::from_le_bytes(note.as_chunks().0[word]))
        });
        Ok((notes.collect(), bodies))
    }
}
