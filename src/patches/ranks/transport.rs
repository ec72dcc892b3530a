//! What carries bytes between ranks.

/// What a rank brings to a meeting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Purpose {
    Bodies,
    Failure,
    Goodbye,
    /// A goodbye that a panic caused.
    Panic,
}

impl Purpose {
    pub(super) fn is_leaving(self) -> bool {
        matches!(self, Self::Goodbye | Self::Panic)
    }
}

/// What one rank tells another first. Its size is fixed, so any two calls can meet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub(super) purpose: Purpose,
    /// A hash of the words for the call.
    pub(super) call: u64,
    /// The length of the body that follows, or the order of a failure.
    pub(super) number: u64,
    pub(super) note: Note,
}

/// A few bits that a rank tells all others. They ride in the header, so they cost no message.
pub(crate) type Note = [u64; 2];

impl Header {
    pub(super) fn leaving(is_panic: bool) -> Self {
        Self {
            purpose: if is_panic {
                Purpose::Panic
            } else {
                Purpose::Goodbye
            },
            call: 0,
            number: 0,
            note: Note::default(),
        }
    }
}

/// How things stand when a rank leaves.
#[derive(Clone, Copy)]
pub(super) enum Leaving {
    /// The others still meet, and get this as its last header.
    Farewell(Header),
    /// Another rank has left already, and nobody meets after that.
    AfterGoodbye,
    /// The same, and that rank panicked.
    AfterPanic,
}

/// One rank's end of the connections to all. Every list has an entry for each rank, this one included.
pub(super) trait Transport {
    /// Waits for all ranks, and returns the header that each has for this one.
    fn swap_headers(&self, outgoing: &[Header]) -> Vec<Header>;

    /// Sends the bodies that are not empty, and receives those of the `lengths` that are not zero. This
    /// rank's own entries are empty.
    fn swap_bodies(&self, outgoing: &[&[u8]], lengths: &[usize]) -> Vec<Vec<u8>>;

    fn leave(self: Box<Self>, leaving: Leaving);
}
