//! An entity-component-system for heavy simulations. Write ordinary functions, and they run on every
//! core with **the same result, bit for bit, at any thread count**.
//!
//! Its goals, in order: reproducible results; safety, even when systems panic; speed; a small API.
//!
//! ```no_run
#![doc = include_str!("../examples/first.rs")]
//! ```
//!
//! Start at [`Container`], which runs systems on a [`World`]. [`IntoSystems`] lists the forms that a
//! system can take, [`SystemParam`] its parameters, and [`Query`] the ways to visit entities.
//!
//! The cargo features `checkpoint`, `csv`, `inspect`, `log`, `patches`, `registration` and `topics` are on by
//! default, and `mpi`, `parquet` and `tracing` are off. Each only adds items, and none changes a result.

#![cfg_attr(docsrs, feature(doc_cfg))]
// A feature gates only its own modules. What the core keeps for them is then unused, but still compiled.
#![cfg_attr(
    not(all(
        feature = "csv",
        feature = "inspect",
        feature = "patches",
        feature = "topics",
        feature = "registration"
    )),
    allow(dead_code, unused_imports, rustdoc::broken_intra_doc_links)
)]

// The derives name the crate.
#[cfg(feature = "patches")]
extern crate self as weft_ecs;

mod base;
mod command;
mod container;
#[cfg(feature = "csv")]
pub mod data;
mod event;
mod host;
#[cfg(feature = "inspect")]
mod inspect;
mod lattice;
mod network;
mod parallel;
#[cfg(feature = "patches")]
pub mod patches;
mod plan;
mod query;
mod relation;
mod schedule;
mod sim;
#[cfg(feature = "checkpoint")]
mod state;
mod store;
mod system;
mod world;

pub use base::clock::{Clock, ManualClock, Time};
pub use base::entity::Entity;
pub use base::error::{Error, Outcome, SystemResult};
pub use base::log::{Level, Log, LogLine, LogSink};
pub use command::{Command, Commands, RowCommands};
pub use container::{
    Container, ContainerBuilder, ContainerHandle, Control, Finished, Manager, Service,
    ServiceContext, ServiceMut, ServiceRef, ServiceStopError, Status, StopToken,
};
pub use event::{Cancellable, EventReader, EventWriter, Handleable, RowEventWriter};
#[cfg(feature = "inspect")]
pub use inspect::{
    Comparison, Divergence, Explanation, Moment, Obstacle, Profile, StageProfile, Subject,
    SystemProfile, Uncompared, WorkerProfile,
};
pub use parallel::Dispatch;
pub use parallel::item_loop::{ItemLoop, ItemSource};
pub use parallel::output::ParOutput;
pub use parallel::slices::Parallel;
pub use plan::{Plan, PlannedSystem, Reason, Stage};
pub use query::{
    Added, Changed, Mut, Or, ParLoop, Query, QueryData, QueryFilter, QueryIter, QueryParIter,
    ReadOnlyData, Slices, With, Without,
};
pub use sim::{
    Claim, Claims, Contributions, Coordinate, Neighbour, NeighbourGrid, NumberedClaim,
    NumberedClaims, Random, RowClaims, RowContributions, RowNumberedClaims,
};
#[cfg(feature = "checkpoint")]
pub use state::Digest;
pub use store::{Bundle, Component, Tracked};
pub use system::{
    Condition, Each, Inbox, IntoSystems, Local, Names, OrderTarget, Removed, Res, ResMut,
    RowFunction, RowParam, SavedState, System, SystemConfig, SystemGroup, SystemHandle,
    SystemParam, SystemSet, Timer, TimerCallback, Timers, Transitions, each,
};
pub use weft_ecs_macros::{Bundle, Component, SystemParam};
#[cfg(feature = "topics")]
pub use world::Topic;
pub use world::{
    Aspect, Audience, BroadcastFn, DirectedFn, Handler, LifecycleFn, Prefab, Subscription,
    Transition, World, uuid,
};

/// The rayon version that this crate's pools and parallel iterators belong to.
pub use rayon;
/// The JSON types of messages and exports.
pub use serde_json;

/// Reacting only to what is new: a resource that has changed, or the events of the passes in which a system runs.
pub mod changes {
    pub use crate::event::FreshEventReader;
    pub use crate::system::{ResourceChange, resource_changed, resource_removed};
}

/// What saving, resuming and rolling back need beyond the methods of [`Container`].
#[cfg(feature = "checkpoint")]
pub mod checkpoints {
    pub use crate::container::Every;
    pub use crate::state::{Origin, Snapshot};
}

/// Regular grids of cells: a value in each, or the entities that occupy it.
pub mod lattices {
    pub use crate::lattice::{
        Boundary, Field, Lattice, Layer, MOORE_2D, MOORE_3D, Moves, Occupancy, OccupancyMut,
        RowMoves, VON_NEUMANN_2D, VON_NEUMANN_3D,
    };
}

/// Typed edges with a value, between any entities.
pub mod networks {
    pub use crate::network::{Edge, Edges, EdgesMut};
    pub use weft_ecs_macros::Edge;
}

/// Query data with named fields, and more ways to take and to visit a query.
pub mod queries {
    pub use crate::query::{Has, QueryCombinationIter, QueryData};
    pub use crate::system::{ParamSet, Single};
    pub use weft_ecs_macros::QueryData;
}

/// Components that point at one entity, and the way back.
pub mod relations {
    pub use crate::relation::Links;
    pub use crate::store::Relation;
}

/// Sub-steps, loops, configured sets, and the step that a system sees.
pub mod schedules {
    pub use crate::base::clock::Step;
    pub use crate::plan::PlannedRepeat;
    pub use crate::system::{SetConfig, every_n_passes, repeat, repeat_until, repeat_while};
}

/// What most programs need: `use weft_ecs::prelude::*;`.
///
/// It is the same with any features. A new name could clash with another glob import of yours, so none is
/// added in a compatible release.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        Added, Aspect, Audience, Bundle, Cancellable, Changed, Claims, Commands, Component,
        Container, Contributions, Control, Entity, EventReader, EventWriter, Handleable, Handler,
        Inbox, IntoSystems, Local, Log, Mut, Names, NeighbourGrid, Or, Parallel, Prefab, Query,
        Random, Removed, Res, ResMut, RowCommands, RowEventWriter, Service, ServiceMut, ServiceRef,
        System, SystemParam, SystemResult, SystemSet, Time, Timer, Timers, Transitions, With,
        Without, World, each,
    };
}

/// For the code that the derives generate. It is no part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::base::codec::{AsSerialize, Detect, DetectNothing, Saving};
    pub use crate::command::Flush;
    #[cfg(feature = "registration")]
    pub use crate::container::Registration;
    pub use crate::network::{DetectEdge, DetectNoEdge, EdgeCodec};
    pub use crate::query::derive_support as query;
    pub use crate::store::{
        BundleTypes, ComponentSink, Copier, DetectClone, DetectNoClone, Link, LinkedComponent,
    };
    pub use crate::system::{Declare, KeptList, Run};
    #[cfg(feature = "registration")]
    pub use inventory;
}

#[cfg(all(doctest, feature = "checkpoint"))]
#[doc = include_str!("../docs/checkpoints.md")]
struct CheckpointsPage;

#[cfg(all(doctest, feature = "checkpoint"))]
#[doc = include_str!("../docs/snapshots.md")]
struct SnapshotsPage;

#[cfg(all(doctest, feature = "checkpoint"))]
#[doc = include_str!("../docs/reproducibility.md")]
struct ReproducibilityPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/containers.md")]
struct ContainersPage;

#[cfg(all(doctest, feature = "checkpoint"))]
#[doc = include_str!("../docs/long-runs.md")]
struct LongRunsPage;

#[cfg(all(doctest, feature = "csv"))]
#[doc = include_str!("../docs/recording.md")]
struct RecordingPage;

#[cfg(all(doctest, feature = "csv"))]
#[doc = include_str!("../docs/sweeps.md")]
struct SweepsPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/neighbours.md")]
struct NeighboursPage;

#[cfg(all(doctest, feature = "checkpoint"))]
#[doc = include_str!("../docs/guide.md")]
struct GuidePage;

#[cfg(doctest)]
#[doc = include_str!("../docs/systems.md")]
struct SystemsPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/schedules.md")]
struct SchedulesPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/parallel-loops.md")]
struct ParallelLoopsPage;

#[cfg(all(doctest, feature = "inspect"))]
#[doc = include_str!("../docs/diagnosing.md")]
struct DiagnosingPage;

#[cfg(all(doctest, feature = "topics"))]
#[doc = include_str!("../docs/events.md")]
struct EventsPage;

#[cfg(all(doctest, feature = "inspect"))]
#[doc = include_str!("../docs/profiling.md")]
struct ProfilingPage;

#[cfg(all(doctest, feature = "checkpoint"))]
#[doc = include_str!("../docs/relations.md")]
struct RelationsPage;

#[cfg(all(doctest, feature = "checkpoint"))]
#[doc = include_str!("../docs/networks.md")]
struct NetworksPage;

#[cfg(all(doctest, feature = "csv"))]
#[doc = include_str!("../docs/populations.md")]
struct PopulationsPage;

#[cfg(all(doctest, feature = "checkpoint"))]
#[doc = include_str!("../docs/lattices.md")]
struct LatticesPage;

#[cfg(all(doctest, feature = "checkpoint"))]
#[doc = include_str!("../docs/scheduled-events.md")]
struct ScheduledEventsPage;

#[cfg(all(doctest, feature = "checkpoint"))]
#[doc = include_str!("../docs/random-choice.md")]
struct RandomChoicePage;

#[cfg(all(doctest, feature = "patches"))]
#[doc = include_str!("../docs/ranks.md")]
struct RanksPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/queries.md")]
struct QueriesPage;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(all(doctest, feature = "patches"))]
#[doc = include_str!("../docs/patches.md")]
struct PatchesPage;
