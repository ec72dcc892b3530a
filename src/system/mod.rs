//! Systems: their parameters, their forms, and their settings.

mod ambient;
#[cfg(feature = "patches")]
mod barrier;
mod body;
mod callbacks;
mod config;
mod declare;
mod events;
mod function;
mod inbox;
mod label;
mod param;
mod param_set;
mod repeat;
mod resource;
mod resource_change;
mod rounds;
mod row;
mod row_param;
mod runner;
mod set;
mod single;
mod state;
mod structs;
mod timers;
mod timers_list;
mod timers_param;
mod watching;

pub use ambient::Names;
pub use callbacks::{Condition, TimerCallback};
pub use config::{IntoSystems, SystemConfig, SystemGroup};
pub use declare::Declare;
pub use inbox::Inbox;
pub use label::{OrderTarget, SystemHandle, SystemSet};
pub use param::{Local, Run, SystemParam};
pub use param_set::ParamSet;
pub use repeat::{every_n_passes, repeat, repeat_until, repeat_while};
pub use resource::{Res, ResMut};
pub use resource_change::{ResourceChange, resource_changed, resource_removed};
pub use row::{Each, RowFunction, each};
pub use row_param::RowParam;
pub use set::SetConfig;
pub use single::Single;
pub use state::{KeptList, SavedState};
pub use structs::System;
pub use timers::Timer;
pub use timers_param::Timers;
pub use watching::{Removed, Transitions};

pub(crate) use ambient::LoopCost;
#[cfg(feature = "patches")]
pub(crate) use barrier::Barrier;
pub(crate) use config::{OneSystem, Placement};
pub(crate) use declare::{Dependency, Probe};
pub(crate) use events::ReaderInTurn;
pub(crate) use function::{IsFunction, ParamFunction};
pub(crate) use label::{Label, SystemId, Target};
pub(crate) use param::{Context, TiledRound};
pub(crate) use rounds::{Ending, Rounds};
pub(crate) use runner::{RowPart, Runner};
pub(crate) use state::{Kept, Place, Progress};
