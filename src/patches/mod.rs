//! One model cut into containers, over ranks.

mod address;
mod boxes;
mod cut;
mod exchange;
mod key;
mod migrate;
mod parcel;
mod patch;
mod ranks;
mod shared_random;

pub use address::Address;
pub use cut::{Cut, Place};
pub use key::Key;
pub use migrate::{Migrate, migrate};
pub use patch::Patch;
pub use ranks::Ranks;
pub use shared_random::SharedRandom;
