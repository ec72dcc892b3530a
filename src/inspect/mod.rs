//! Showing why a plan is as it is, and where two runs differ.

mod divergence;
mod explain;
mod predict;
mod profile;
mod report;
mod text;
mod trace;

pub use divergence::{Comparison, Divergence, Moment, Subject, Uncompared};
pub use explain::{Explanation, Obstacle};
pub use profile::{Profile, StageProfile, SystemProfile, WorkerProfile};
