//! Why a value cannot be saved, hashed or read, and the limits on nesting that all formats share.

use std::fmt::{self, Display};

/// It is one word long, so that results stay in registers in the loops over values.
#[derive(Debug)]
pub(crate) struct Refusal(Box<Box<str>>);

impl Refusal {
    #[cold]
    #[inline(never)]
    fn new(reason: &dyn Display) -> Self {
        Self(Box::new(reason.to_string().into()))
    }
}

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Refusal {}

impl serde::ser::Error for Refusal {
    fn custom<T: Display>(reason: T) -> Self {
        Self::new(&reason)
    }
}

impl serde::de::Error for Refusal {
    fn custom<T: Display>(reason: T) -> Self {
        Self::new(&reason)
    }
}

/// How deep a value may nest, so that reading it cannot exhaust the stack.
pub(super) const DEEPEST_VALUE: usize = 100;

/// serde reserves up to 1 MiB for the length that a list claims, and lists inside each other add up.
/// Deeper than this, no more than [`LONGEST_DEEP_HINT`] items are reserved.
pub(super) const DEEPEST_FULL_HINT: usize = 4;
pub(super) const LONGEST_DEEP_HINT: usize = 16;

#[cold]
pub(super) fn too_deep() -> Refusal {
    Refusal::new(&format_args!("it is nested more than {DEEPEST_VALUE} deep"))
}
