//! The one error type.

mod fault;
mod messages;
mod outcome;

pub use outcome::Outcome;

pub(crate) use fault::Fault;
pub(crate) use messages::{LAYER_PREFIX, UNNAMED_CRATE_ADVICE};

use crate::base::entity::Entity;
use crate::base::log::{Level, Logger};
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
    /// A query that should have one match has none, or several.
    #[non_exhaustive]
    NotSingle { query: String, count: usize },
    /// A look-up of several entities for writing named one twice.
    #[non_exhaustive]
    DuplicateEntity { entity: Entity },
    /// A bundle holds one component type twice.
    #[non_exhaustive]
    DuplicateComponent { bundle: String, component: String },
    /// The world has no resource of this type, or lacks a [`Layer`](crate::lattices::Layer).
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
    /// The handlers of each of these owners would have to run before the next's, and the last's before
    /// the first's.
    #[non_exhaustive]
    HandlerCycle { event: String, owners: Vec<String> },
    /// A loop that visits parents first met an entity that is its own ancestor.
    #[non_exhaustive]
    RelationCycle { relation: String, entity: Entity },
    /// Handlers kept raising events from inside each other.
    #[non_exhaustive]
    RunawayEvent { event: String, limit: usize },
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
    /// A handle or type that must be unique is in use.
    #[non_exhaustive]
    NameTaken { kind: &'static str, name: String },
    /// Two component types have this name.
    #[non_exhaustive]
    AmbiguousName { name: String },
    /// No system has this handle.
    #[non_exhaustive]
    UnknownSystem { system: String },
    /// A system needs another system, or a service, that the container lacks.
    #[non_exhaustive]
    MissingDependency { system: String, dependency: String },
    /// A message's address is missing or of the wrong type, or it is nested more than 64 deep.
    #[non_exhaustive]
    MalformedMessage {
        field: &'static str,
        expected: &'static str,
        found: &'static str,
    },
    /// A message names a container that cannot be reached.
    #[non_exhaustive]
    UnknownContainer { container: String },
    /// A message names no system with an `Inbox`.
    #[non_exhaustive]
    UnknownRecipient { container: String, system: String },
    /// A system has as many unread messages as its container allows.
    #[non_exhaustive]
    MailboxFull {
        container: String,
        system: String,
        limit: usize,
    },
    /// The container has stopped, or is about to.
    #[non_exhaustive]
    Stopped { container: String },
    /// The manager takes no more containers.
    #[non_exhaustive]
    ManagerShutDown {},
    /// Waiting for a container's end is not allowed on this thread.
    #[non_exhaustive]
    WouldDeadlock {},
    /// This handle cannot take the container's world.
    #[non_exhaustive]
    NotOwner { container: String },
    /// The world is in no container.
    #[non_exhaustive]
    NoContainer {},
    /// A deferred function tried to run a pass.
    #[non_exhaustive]
    NestedPass {},
    /// Some state is neither saved nor marked transient.
    #[non_exhaustive]
    Unsaveable { item: String, advice: String },
    /// The input is no checkpoint, or is truncated or damaged.
    #[non_exhaustive]
    CorruptCheckpoint { reason: String },
    /// A later release wrote the checkpoint.
    #[non_exhaustive]
    NewerCheckpoint { version: u32, newest_known: u32 },
    /// The checkpoint is for other systems or types than the container has.
    #[non_exhaustive]
    CheckpointMismatch { reason: String },
    /// A table that was to be spawned has a fault. `place` is its file and, if they are known, its line (or row,
    /// for Parquet) and column.
    #[non_exhaustive]
    BadTable { place: String, reason: String },
    /// Reading or writing failed.
    #[non_exhaustive]
    Io {
        action: String,
        source: std::io::Error,
    },
    /// A value's `Serialize` failed.
    #[non_exhaustive]
    Serialization { item: String, reason: String },
    /// Your code outside any system, such as a handler, a deferred function or a service,
    /// returned an error.
    #[non_exhaustive]
    Failed {
        part: String,
        source: Box<dyn std::error::Error + Send + Sync>,
    },
    /// Your code outside any system panicked.
    #[non_exhaustive]
    Panicked { part: String, message: String },
    /// A system, or one of its commands, returned an error.
    #[non_exhaustive]
    SystemFailed {
        system: String,
        source: Box<dyn std::error::Error + Send + Sync>,
    },
    /// A system, or one of its commands, panicked.
    #[non_exhaustive]
    SystemPanicked { system: String, message: String },
    /// An entity that was to be cloned has a component that cannot be.
    #[non_exhaustive]
    Uncloneable {
        entity: Entity,
        component: String,
        advice: String,
    },
    /// A patch has failed. If several did, it is the one with the lowest number.
    #[non_exhaustive]
    PatchFailed { patch: usize, source: Box<Error> },
    /// The patches differ in something that must be the same on all, or a failure has left them so.
    #[non_exhaustive]
    PatchMismatch { reason: String },
    /// This process cannot become one of the ranks that it was started as.
    #[non_exhaustive]
    CannotJoin { reason: String },
    /// Another rank failed in a call that all ranks make. This has the text of that rank's error.
    #[non_exhaustive]
    RankFailed { rank: usize, message: String },
    /// A rank has ended or panicked, so the others can make no more calls together.
    #[non_exhaustive]
    RankLeft { rank: usize, panicked: bool },
    /// The ranks differ in something that must be the same on all, such as the call that they make.
    #[non_exhaustive]
    RankMismatch { reason: String },
    /// A recording's folder belongs to another run or is damaged, or a write to it failed earlier.
    #[non_exhaustive]
    Recording {
        folder: std::path::PathBuf,
        reason: String,
    },
}

impl Error {
    /// Writes the error to the log, under the handle of the system that it comes from.
    #[cold]
    pub(crate) fn logged(self, logger: &Logger) -> Self {
        let (system, message) = match &self {
            Self::SystemFailed { system, source } => {
                (Some(&**system), format!("failed: {}", describe(source)))
            }
            Self::SystemPanicked { system, message } => {
                (Some(&**system), format!("panicked: {message}"))
            }
            Self::MissingResource { system, .. } => (system.as_deref(), self.to_string()),
            _ => (None, describe(&self)),
        };
        logger.write(Level::Error, system, &message);
        self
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
            Self::SystemFailed { source, .. } | Self::Failed { source, .. } => {
                Some(source.as_ref())
            }
            Self::Io { source, .. } => Some(source),
            Self::PatchFailed { source, .. } => Some(source.as_ref()),
            _ => None,
        }
    }
}

/// The text of a user's error, whose `Display` may panic like any other user code.
pub(crate) fn describe(error: &dyn fmt::Display) -> String {
    let text = crate::base::unwind::catch(|| error.to_string());
    text.unwrap_or_else(|panic| format!("(its `Display` panicked: {})", panic.into_message()))
}
