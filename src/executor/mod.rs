//! Running the stages of a plan.

mod guard;
mod jobs;
mod lanes;
mod stage;

pub(crate) use stage::{Executor, StageState, SystemCell};
