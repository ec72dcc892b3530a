//! The ways that user code ends.

use super::{BoxError, Error, SystemResult};
use crate::unwind::Panic;

/// How a piece of user code failed, before anyone has said whose it was.
pub(crate) enum Fault {
    Failed(BoxError),
    Panicked(String),
}

impl Fault {
    /// Runs user code, and turns both ways of failing into one.
    #[inline(always)]
    pub(crate) fn catch<R>(code: impl FnOnce() -> Result<R, BoxError>) -> Result<R, Self> {
        crate::sync::assert_unlocked();
        crate::unwind::catch(code)?.map_err(Self::Failed)
    }

    #[cold]
    pub(crate) fn in_part(self, part: &str) -> Error {
        let part = part.to_owned();
        match self {
            Self::Failed(source) => Error::Failed { part, source },
            Self::Panicked(message) => Error::Panicked { part, message },
        }
    }

    pub(crate) fn in_service(self, service: &str) -> Error {
        self.in_part(&format!("service `{service}`"))
    }

    #[cold]
    pub(crate) fn in_system(self, system: &str) -> Error {
        let system = system.to_owned();
        match self {
            Self::Failed(source) => Error::SystemFailed { system, source },
            Self::Panicked(message) => Error::SystemPanicked { system, message },
        }
    }
}

impl From<Panic> for Fault {
    fn from(panic: Panic) -> Self {
        Self::Panicked(panic.into_message())
    }
}

/// What a system or other callback may return: `()`, or `Result<(), E>` for any error type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be returned here",
    note = "return `()`, `SystemResult` or `Result<(), E>`"
)]
pub trait Outcome {
    #[doc(hidden)]
    fn into_result(self) -> SystemResult;
}

impl Outcome for () {
    #[inline]
    fn into_result(self) -> SystemResult {
        Ok(())
    }
}

impl<E: Into<BoxError>> Outcome for Result<(), E> {
    #[inline]
    fn into_result(self) -> SystemResult {
        self.map_err(Into::into)
    }
}

/// Names the never type on stable Rust, so that `|| panic!()` is a system.
pub trait Returns {
    type Output;
}

impl<R> Returns for fn() -> R {
    type Output = R;
}

impl Outcome for <fn() -> ! as Returns>::Output {
    fn into_result(self) -> SystemResult {
        self
    }
}
