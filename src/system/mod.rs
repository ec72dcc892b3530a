//! Systems: their parameters, their forms, and their settings.

mod body;
mod config;
mod declare;
mod function;
mod label;
mod param;
mod resource;
mod row;
mod row_param;
mod runner;
mod structs;

pub use config::{IntoSystems, SystemConfig, SystemGroup};
pub use declare::Declare;
pub use function::Condition;
pub use label::{OrderTarget, SystemHandle, SystemSet};
pub use param::{Local, Run, SystemParam};
pub use resource::{Res, ResMut};
pub use row::{Each, RowFunction, each};
pub use row_param::RowParam;
pub use structs::System;

pub(crate) use config::Placement;
pub(crate) use label::{Label, SystemId, Target};
pub(crate) use runner::Runner;
