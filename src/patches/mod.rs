//! One model cut into containers, over ranks.

mod ranks;

pub use ranks::Ranks;
