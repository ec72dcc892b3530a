//! What simulations need in order to be both parallel and reproducible.

mod claims;
mod contest;
mod contributions;
mod grid;
mod numbered_claims;
mod random;
mod stream_key;

pub use claims::{Claim, Claims, RowClaims};
pub use contributions::{Contributions, RowContributions};
pub use grid::{Coordinate, Neighbour, NeighbourGrid};
pub use numbered_claims::{NumberedClaim, NumberedClaims, RowNumberedClaims};
pub use random::Random;

pub(crate) use contest::compare_keys;
pub(crate) use grid::SortBuffers;
