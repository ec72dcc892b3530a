//! What a rank tells the others about its runs.

use crate::base::codec::{AnySlice, Codec, read_cbor, write_cbor};
use crate::base::error::{BoxError, Error, Fault, describe};
use crate::base::unwind::catch;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// How a run ended, in a form that can travel. The rank that ran it reads it back too, so that no result
/// depends on where it ran.
#[derive(Serialize, Deserialize)]
pub(super) enum Ending {
    /// The bytes follow the report, since serde would take them one by one.
    Value {
        #[serde(skip)]
        bytes: Vec<u8>,
    },
    Failed(String),
    Panicked(String),
    Unsendable(String),
}

impl Ending {
    /// Calls `run`. No panic escapes, not even from `Serialize` or a destructor, since the ranks would wait
    /// for this ending for ever.
    pub(super) fn of<T: Serialize + DeserializeOwned + Send + Sync + 'static>(
        run: impl FnOnce() -> Result<T, BoxError>,
    ) -> Self {
        let ending = catch(|| match run() {
            Ok(value) => {
                let mut bytes = Vec::new();
                match Codec::of::<T>().encode(AnySlice::new(&[value]), &mut bytes) {
                    Ok(()) => Self::Value { bytes },
                    Err(refusal) => Self::Unsendable(refusal.to_string()),
                }
            }
            Err(error) => Self::Failed(describe(&error)),
        });
        ending.unwrap_or_else(|panic| Self::Panicked(panic.into_message()))
    }

    pub(super) fn into_result<T: Serialize + DeserializeOwned + Send + Sync + 'static>(
        self,
        run: usize,
    ) -> Result<T, Error> {
        let part = || format!("replicate {run}");
        let reason = match self {
            Self::Value { bytes } => match Codec::of::<T>().decode_one(&bytes) {
                Ok(value) => return Ok(*value.downcast().expect("the codec is this type's")),
                Err(reason) => reason,
            },
            Self::Failed(text) => return Err(Fault::Failed(text.into()).in_part(&part())),
            Self::Panicked(text) => return Err(Fault::Panicked(text).in_part(&part())),
            Self::Unsendable(reason) => reason,
        };
        Err(Error::Serialization {
            item: format!("the result of {}", part()),
            reason,
        })
    }
}

/// One rank's news since the last meeting.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Report {
    pub(super) ended: Vec<(usize, Ending)>,
    /// Runs that it was dealt, and gives back unstarted.
    pub(super) returned: Vec<usize>,
    pub(super) room: Room,
    /// Whether it keeps unstarted runs, which it may yet give back.
    pub(super) has_reserve: bool,
}

/// How many runs a rank asks for.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Room {
    /// For threads that have nothing to do.
    pub(super) now: usize,
    /// For threads that will probably come free before the next meeting.
    pub(super) soon: usize,
}

impl Report {
    /// A report with no news is empty, and so costs no message.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let has_runs = !self.ended.is_empty() || !self.returned.is_empty() || self.has_reserve;
        if !has_runs && self.room == Room::default() {
            return bytes;
        }
        let values = self.ended.iter().filter_map(|(_, ending)| match ending {
            Ending::Value { bytes } => Some(bytes),
            _ => None,
        });
        let lengths: Vec<usize> = values.clone().map(Vec::len).collect();
        write_cbor(&(self, lengths), &mut bytes).expect("a report is plain data");
        values.for_each(|value| bytes.extend_from_slice(value));
        bytes
    }

    pub(super) fn from_bytes(mut bytes: &[u8]) -> Self {
        if bytes.is_empty() {
            return Self::default();
        }
        let (mut report, lengths): (Self, Vec<usize>) =
            read_cbor(&mut bytes).expect("all ranks have one version");
        let values = (report.ended.iter_mut()).filter_map(|(_, ending)| match ending {
            Ending::Value { bytes } => Some(bytes),
            _ => None,
        });
        for (value, length) in values.zip(lengths) {
            let (own, rest) = bytes.split_at(length);
            (*value, bytes) = (own.to_vec(), rest);
        }
        report
    }
}
