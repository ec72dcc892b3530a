//! One model across machines, with the same result at any number of ranks.
//!
//! A [`Cut`] divides the model into patches, each an ordinary container, and [`Patches`] runs those on [`Ranks`]. They
//! swap bytes at the exchanges [`migrate()`], [`halo()`], [`deliver`], [`settle()`] and [`combine()`]. The manual's page
//! is `docs/patches.md`.

mod address;
mod autosave;
mod boxes;
mod checkpoints;
mod combine;
mod cut;
mod driver;
mod exchange;
mod fields;
mod folder;
mod halo;
mod key;
mod keys;
mod locate;
mod mail;
mod migrate;
mod model;
mod moving;
mod omissions;
mod parcel;
mod passes;
mod patch;
mod placement;
mod profile;
mod ranks;
mod recording;
mod resident;
mod rounds;
mod router;
mod settle;
mod shared_random;
mod spares;
mod sweeps;
mod tables;

pub use address::Address;
pub use combine::{Combined, combine};
pub use cut::{Cut, Place};
pub use halo::{Halo, halo};
pub use key::Key;
pub use mail::{Delivered, Mail, deliver};
pub use migrate::{Migrate, migrate};
pub use model::Patches;
pub use patch::Patch;
pub use profile::{PatchesProfile, RankProfile};
pub use ranks::Ranks;
pub use router::{Recipient, Undelivered};
pub use settle::{Bid, Claimed, Won, settle};
pub use shared_random::SharedRandom;
