//! Recording tables. `columns/` turns values into rows, `files/` keeps the rows, and the rest ties both to a
//! container and its checkpoints.

mod claim;
mod columns;
mod components;
mod files;
mod folder;
mod group;
mod journal;
mod ledger;
mod recording;
mod tables;
mod undone;
mod writer;

pub use components::Recorded;
pub use folder::{Folder, Format};
pub use tables::Tables;

pub(crate) use columns::Constants;
pub(crate) use group::{Group, Member};
pub(crate) use ledger::{fingerprint, identify};
