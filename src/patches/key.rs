//! Lasting names for entities.

use serde::{Deserialize, Serialize};
use weft_ecs_macros::Component;

/// A component that names its entity on every patch, for as long as it lives. No two entities may have the same.
///
/// Unlike an [`Address`](super::Address) it survives migration, so it is what other entities should keep.
#[derive(
    Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
// A load finds components by name, and a program may have a `Key` of its own.
#[component(name = "patches::Key")]
pub struct Key(pub u64);
