//! One model cut into containers, over ranks.

mod address;
mod boxes;
mod cut;
mod exchange;
mod halo;
mod key;
mod parcel;
mod patch;
mod ranks;
mod shared_random;

pub use address::Address;
pub use cut::{Cut, Place};
pub use halo::{Halo, halo};
pub use key::Key;
pub use patch::Patch;
pub use ranks::Ranks;
pub use shared_random::SharedRandom;
