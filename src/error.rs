//! The one error type.

use crate::entity::Entity;
use crate::unwind::Panic;
use std::fmt;

pub(crate) type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// What a system that can fail returns. `?` converts any error, and so does `"text".into()`.
pub type SystemResult = Result<(), Box<dyn std::error::Error + Send + Sync>>;

/// Anything that can go wrong. The message names the cause and, for misuse, how to mend it.
///
/// `Debug` prints that message too, so that it is what `main` and `unwrap` show.
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub enum Error {
    /// The entity was despawned, or never existed in this world.
    #[non_exhaustive]
    DeadEntity { entity: Entity },
    /// The entity is alive but does not match the query.
    #[non_exhaustive]
    QueryMismatch { entity: Entity, query: String },
    /// A look-up of several entities for writing named one twice.
    #[non_exhaustive]
    DuplicateEntity { entity: Entity },
    /// A bundle holds one component type twice.
    #[non_exhaustive]
    DuplicateComponent { bundle: String, component: String },
    /// The world has no resource of this type.
    #[non_exhaustive]
    MissingResource {
        resource: String,
        system: Option<String>,
    },
    /// A system's parameters cannot be used together, or where they were used.
    #[non_exhaustive]
    InvalidSystem { system: String, reason: String },
    /// Each of these systems would have to run before the next, and the last before the first.
    #[non_exhaustive]
    OrderingCycle { systems: Vec<String> },
    /// A `before` or `after` names nothing that was added.
    #[non_exhaustive]
    UnknownTarget { system: String, target: String },
    /// A `before` or `after` could mean several things.
    #[non_exhaustive]
    AmbiguousTarget {
        system: String,
        target: String,
        candidates: Vec<String>,
    },
    /// A value is outside its range.
    #[non_exhaustive]
    InvalidArgument {
        argument: &'static str,
        reason: String,
    },
    /// The operating system would not start a thread.
    #[non_exhaustive]
    ThreadStart { reason: String },
    /// The container's world was swapped for one that its systems were not set up for.
    #[non_exhaustive]
    WrongWorld {},
    /// A system, or one of its commands, returned an error.
    #[non_exhaustive]
    SystemFailed {
        system: String,
        source: Box<dyn std::error::Error + Send + Sync>,
    },
    /// A system, or one of its commands, panicked.
    #[non_exhaustive]
    SystemPanicked { system: String, message: String },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DeadEntity { entity } => write!(f, "entity {entity} is not alive"),
            Self::QueryMismatch { entity, query } => {
                write!(f, "entity {entity} does not match `{query}`")
            }
            Self::DuplicateEntity { entity } => {
                write!(
                    f,
                    "entity {entity} was asked for twice; pass distinct entities"
                )
            }
            Self::DuplicateComponent { bundle, component } => write!(
                f,
                "bundle `{bundle}` holds `{component}` twice; an entity has one value of a type, \
                 so drop one or give it a type of its own"
            ),
            Self::MissingResource {
                resource,
                system: None,
            } => {
                write!(
                    f,
                    "there is no resource `{resource}`; add it with `insert_resource`"
                )
            }
            Self::MissingResource {
                resource,
                system: Some(system),
            } => write!(
                f,
                "system `{system}` needs resource `{resource}`, which is not in the world; add it \
                 with `insert_resource`, or take `Option<Res<{resource}>>`"
            ),
            Self::InvalidSystem { system, reason } => write!(f, "system `{system}` {reason}"),
            Self::OrderingCycle { systems } => write!(
                f,
                "the order would be a cycle: `{}` -> `{}`; remove a `before`, `after` or `chain`",
                systems.join("` -> `"),
                systems.first().map_or("", String::as_str)
            ),
            Self::UnknownTarget { system, target } => write!(
                f,
                "system `{system}` is ordered against `{target}`, but no such system or set was \
                 added; add it, or correct the name"
            ),
            Self::AmbiguousTarget {
                system,
                target,
                candidates,
            } => write!(
                f,
                "system `{system}` is ordered against `{target}`, which could mean `{}`; use the \
                 handle that `add_system` returned, or a `SystemSet`",
                candidates.join("` or `")
            ),
            Self::InvalidArgument { argument, reason } => write!(f, "{argument} {reason}"),
            Self::ThreadStart { reason } => write!(f, "could not start a thread: {reason}"),
            Self::WrongWorld {} => f.write_str(
                "the container's world was replaced, but its systems were set up for the old one; \
                 put that one back, or build a new container",
            ),
            Self::SystemFailed { system, source } => {
                write!(f, "system `{system}` failed: {source}")
            }
            Self::SystemPanicked { system, message } => {
                write!(f, "system `{system}` panicked: {message}")
            }
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::SystemFailed { source, .. } => Some(source.as_ref()),
            _ => None,
        }
    }
}

/// How a piece of user code failed, before anyone has said whose it was.
pub(crate) enum Fault {
    Failed(BoxError),
    Panicked(String),
}

impl Fault {
    /// Runs user code, and turns both ways of failing into one.
    #[inline]
    pub(crate) fn catch<R>(code: impl FnOnce() -> Result<R, BoxError>) -> Result<R, Self> {
        crate::sync::assert_unlocked();
        crate::unwind::catch(code)?.map_err(Self::Failed)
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
