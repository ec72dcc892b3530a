//! What each error says.

use super::Error;
use std::fmt;

/// Comes before a layer's name in checkpoints, reports and errors. No Rust type has such a name, so advice can
/// tell a layer from a user's resource.
pub(crate) const LAYER_PREFIX: &str = "occupancy of ";

/// For a missing system or component. A crate is linked only if the program names it, and otherwise nothing in it
/// registers itself.
pub(crate) const UNNAMED_CRATE_ADVICE: &str =
    "if it should come from a crate that the program never names, write `use that_crate as _;`";

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DeadEntity { entity } => write!(
                f,
                "entity {entity} is not alive: it was despawned, or its spawn command is not yet \
                 applied; check with `World::contains` first"
            ),
            Self::RelationCycle { relation, entity } => write!(
                f,
                "entity {entity} is its own ancestor by `{relation}`, so no order has parents first; \
                 remove or change one `{relation}` of that cycle"
            ),
            Self::QueryMismatch { entity, query } => {
                write!(f, "entity {entity} does not match `{query}`")
            }
            Self::NotSingle { query, count } => {
                write!(
                    f,
                    "`{query}` must match exactly one entity, but matches {count}"
                )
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
            Self::Uncloneable {
                entity,
                component,
                advice,
            } => write!(
                f,
                "cannot clone component `{component}` of entity {entity}; {advice}, or give the \
                 clone a value of its own among the overrides"
            ),
            Self::MissingResource { resource, system } if resource.starts_with(LAYER_PREFIX) => {
                let layer = &resource[LAYER_PREFIX.len()..];
                match system {
                    Some(system) => write!(
                        f,
                        "system `{system}` needs layer `{layer}`, which is not in the world"
                    )?,
                    None => write!(f, "there is no layer `{layer}`")?,
                }
                f.write_str("; add it with `add_occupancy`")
            }
            Self::MissingResource { resource, .. } if resource.starts_with("Combined<") => write!(
                f,
                "there is no resource `{resource}`; if it is that of `patches`, run `combine` \
                 first, or take `Option<Res<{resource}>>`"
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
            } if ["Time", "Random", "Log"].contains(&resource.as_str()) => write!(
                f,
                "system `{system}` needs resource `{resource}`, which is not in the world; weft-ecs's \
                 `{resource}` is a parameter, so take it without `Res` or `ResMut`; add a type of \
                 your own with `insert_resource`"
            ),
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
                 added; add it, or correct the name (start-up systems and the others cannot name each other); \
                 {UNNAMED_CRATE_ADVICE}"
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
            Self::HandlerCycle { event, owners } => write!(
                f,
                "the handlers for `{event}` would run in a cycle: `{}` -> `{}`; remove a `before` or `after`",
                owners.join("` -> `"),
                owners.first().map_or("", String::as_str)
            ),
            Self::RunawayEvent { event, limit } => write!(
                f,
                "event `{event}` was raised {limit} handlers deep; a handler probably causes the event \
                 that it handles, so end that chain, or send to a queue instead"
            ),
            Self::InvalidArgument { argument, reason } => write!(f, "{argument} {reason}"),
            Self::ThreadStart { reason } => write!(f, "could not start a thread: {reason}"),
            Self::WrongWorld {} => f.write_str(
                "the container's world was replaced, but its systems were set up for the old one; \
                 put that one back, and use `World::clear` to empty it",
            ),
            Self::NameTaken { kind, name } => write!(f, "there is {kind} `{name}` already"),
            Self::AmbiguousName { name } => write!(
                f,
                "two component types are named `{name}`; rename one with `#[component(name = \"..\")]`"
            ),
            Self::UnknownSystem { system } => write!(
                f,
                "there is no system `{system}`; `status().systems` lists the handles; {UNNAMED_CRATE_ADVICE}"
            ),
            Self::MissingDependency { system, dependency } => {
                write!(
                    f,
                    "system `{system}` depends on {dependency}, which the container lacks; add it first"
                )?;
                if dependency.starts_with("system") {
                    write!(f, "; {UNNAMED_CRATE_ADVICE}")?;
                }
                Ok(())
            }
            Self::MalformedMessage {
                field,
                expected,
                found,
            } => {
                write!(
                    f,
                    "malformed message: {field} must be {expected}, but is {found}"
                )
            }
            Self::UnknownContainer { container } => write!(
                f,
                "there is no container `{container}` here; only those of one manager reach each other"
            ),
            Self::UnknownRecipient { container, system } => write!(
                f,
                "container `{container}` has no system `{system}` with an `Inbox` parameter; \
                 {UNNAMED_CRATE_ADVICE}"
            ),
            Self::MailboxFull {
                container,
                system,
                limit,
            } => write!(
                f,
                "system `{system}` of container `{container}` has {limit} unread messages; let it \
                 read them, or raise `mailbox_limit`"
            ),
            Self::Stopped { container } => write!(f, "container `{container}` is stopped"),
            Self::ManagerShutDown {} => f.write_str("the manager is shut down"),
            Self::WouldDeadlock {} => f.write_str(
                "waiting for a container on a rayon worker or inside a container could deadlock; \
                 call `stop` here, and wait on another thread",
            ),
            Self::NotOwner { container } => write!(
                f,
                "the world of container `{container}` can be joined only once, through the handle \
                 from `start` or from its manager"
            ),
            Self::NoContainer {} => f.write_str("this world is in no container"),
            Self::NestedPass {} => {
                f.write_str("a deferred function cannot run a pass of its own container")
            }
            Self::Unsaveable { item, advice } => write!(f, "cannot save {item}; {advice}"),
            Self::CorruptCheckpoint { reason } => write!(f, "not a valid checkpoint: {reason}"),
            Self::NewerCheckpoint {
                version,
                newest_known,
            } => write!(
                f,
                "the checkpoint has format version {version}, and this release reads up to \
                 {newest_known}; use a newer weft-ecs"
            ),
            Self::CheckpointMismatch { reason } => {
                write!(f, "the checkpoint does not fit this container: {reason}")
            }
            Self::BadTable { place, reason } => write!(f, "{place}: {reason}"),
            Self::Io { action, source } => write!(f, "could not {action}: {source}"),
            Self::Recording { folder, reason } => {
                write!(f, "cannot record into `{}`: {reason}", folder.display())
            }
            Self::Serialization { item, reason } => {
                write!(f, "could not serialize {item}: {reason}")
            }
            Self::PatchFailed { patch, source } => write!(f, "patch {patch}: {source}"),
            Self::PatchMismatch { reason } => write!(f, "the patches are out of step: {reason}"),
            Self::CannotJoin { reason } => write!(f, "cannot join the ranks: {reason}"),
            Self::RankFailed { message, .. } => f.write_str(message),
            Self::RankLeft { rank, panicked } if *panicked => {
                write!(f, "rank {rank} panicked, so the other ranks cannot go on")
            }
            Self::RankLeft { rank, .. } => write!(
                f,
                "rank {rank} left while other ranks still needed it; look for its own error, or \
                 for a call that it skips: every rank must make the same calls"
            ),
            Self::RankMismatch { reason } => write!(f, "the ranks disagree: {reason}"),
            Self::Failed { part, source } => write!(f, "{part} failed: {source}"),
            Self::Panicked { part, message } => write!(f, "{part} panicked: {message}"),
            Self::SystemFailed { system, source } => {
                write!(f, "system `{system}` failed: {source}")
            }
            Self::SystemPanicked { system, message } => {
                write!(f, "system `{system}` panicked: {message}")
            }
        }
    }
}
