//! Showing why a plan is as it is, and where two runs differ.

mod divergence;
mod explain;

pub use divergence::{Comparison, Divergence, Moment, Uncompared};
pub use explain::{Explanation, Obstacle};
