//! What simulations need beyond entities and systems.

mod grid;

pub use grid::{Coordinate, Neighbour, NeighbourGrid};
