//! A world, its systems, and the loop that runs them.

mod autosave;
mod branching;
mod builder;
mod checkpoint;
mod control;
mod deferred;
mod every;
mod export;
mod handle;
mod inspection;
mod json_keys;
mod lifecycle;
mod link;
mod loading;
mod manager;
mod message;
mod own_thread;
mod pass;
#[cfg(feature = "patches")]
mod pausing;
mod profile_hook;
mod recording_hook;
#[cfg(feature = "registration")]
mod registration;
mod replicates;
mod service;
mod simulation;
mod startup_systems;
mod status;
mod walk;

pub use builder::ContainerBuilder;
pub use control::Control;
pub use every::Every;
pub use handle::{ContainerHandle, Finished};
pub use manager::Manager;
#[cfg(feature = "registration")]
pub use registration::Registration;
pub use service::{Service, ServiceContext, ServiceMut, ServiceRef, ServiceStopError, StopToken};
pub use status::Status;

pub(crate) use autosave::Autosave;
pub(crate) use checkpoint::Timeline;
pub(crate) use every::Countdown;
pub(crate) use loading::Source;
#[cfg(feature = "patches")]
pub(crate) use pausing::PausedPass;
pub(crate) use profile_hook::ProfileHook;
pub(crate) use recording_hook::{Moment, RecordingHook};

use crate::base::clock::{Clock, Stopwatch, Time};
use crate::base::error::{Error, Outcome};
use crate::base::log::LogSink;
use crate::host::{Host, Hub};
use crate::parallel::StackSize;
use crate::parallel::{Cost, Trial};
use crate::plan::Plan;
use crate::schedule::Schedule;
use crate::system::{IntoSystems, OneSystem, Runner, SetConfig, SystemGroup, SystemHandle, Timers};
use crate::world::World;
use serde_json::Value;
use service::ServiceEntry;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// A world and the systems that run on it.
///
/// Given the same systems, starting world and input, every pass gives the same result at any thread
/// count.
pub struct Container {
    schedule: Schedule,
    /// Those that have not run yet.
    pub(crate) startup_systems: Option<Box<Schedule>>,
    world: World,
    host: Host<Self>,
    /// The host's hub, kept at hand.
    hub: Arc<Hub<Self>>,
    services: Vec<ServiceEntry>,
    /// Whether systems or services have changed since the last start-up.
    needs_start_up: bool,
    stopwatch: Stopwatch,
    has_chosen_clock: bool,
    pass_interval: Duration,
    stack_size: StackSize,
    helper_stop_limit: Duration,
    pass_cost: Cost,
    trial: Trial,
    has_private_pool: bool,
    /// For a patch, which must run each pass to its end: whether a system has asked to stop.
    pub(crate) postponed_stop: Option<bool>,
    loading: loading::Loading,
    pub(crate) autosave: Option<Autosave>,
    pub(crate) recording: Option<Box<dyn RecordingHook>>,
    pub(crate) profile_hook: Option<Box<dyn ProfileHook>>,
}

impl Container {
    /// The way to make a container.
    pub fn builder() -> ContainerBuilder {
        ContainerBuilder::default()
    }

    /// The name that messages and its manager know it by.
    pub fn name(&self) -> &str {
        &self.hub.name
    }

    /// A way to reach the container from other threads, or from inside its systems.
    pub fn handle(&self) -> ContainerHandle {
        ContainerHandle(self.host.handle.clone())
    }

    /// The entities and resources.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The entities and resources, for changing between passes. Systems are tied to this world: if
    /// another is put in its place, passes fail with [`Error::WrongWorld`].
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Adds a system and returns its handle. See [`IntoSystems`] for the forms and settings.
    ///
    /// A system [`named`](IntoSystems::named) as one that exists replaces it, in its place in the order.
    /// The old one is shut down, and its waiting messages are dropped.
    ///
    /// # Errors
    /// If the system conflicts with itself, has an empty name or too long an interval, or would close an
    /// ordering cycle: the container is then as it was. Also if a replaced system fails to shut down.
    pub fn add_system<M>(
        &mut self,
        system: impl IntoSystems<M, Config: OneSystem>,
    ) -> Result<SystemHandle, Error> {
        Ok(self.add_systems(system)?.swap_remove(0))
    }

    /// Adds a tuple or `Vec` of systems, all or none, and returns their handles.
    ///
    /// # Errors
    /// As for [`add_system`](Self::add_system).
    pub fn add_systems<M>(
        &mut self,
        systems: impl IntoSystems<M>,
    ) -> Result<Vec<SystemHandle>, Error> {
        let handles = self.admit(SystemGroup::of(systems))?;
        self.settle().map(|()| handles)
    }

    /// Gives a set its order and its conditions, for the systems that are in it now or join later. Others can then be
    /// ordered against the set even while it is empty.
    ///
    /// # Errors
    /// If the set is configured already, a condition writes or takes `Timers` or an `Inbox`, the order would be a
    /// cycle, or the set has a condition and a transient member. The container is then as it was.
    pub fn configure_set(&mut self, set: SetConfig) -> Result<(), Error> {
        self.schedule.configure_set(set, &mut self.world)?;
        self.needs_start_up = true;
        Ok(())
    }

    /// Removes a system, with its timers and messages, and shuts it down if it was started. A repeat takes its
    /// members with it. Those ordered around it keep their order. Returns `false` if no system has this handle.
    ///
    /// # Errors
    /// If its `shutdown` fails. It is removed all the same.
    pub fn remove_system(&mut self, handle: impl AsRef<str>) -> Result<bool, Error> {
        let was_there = self.dismiss(handle.as_ref());
        self.settle().map(|()| was_there)
    }

    /// Changes a system's [`interval`](IntoSystems::interval), counting from now. Zero means every pass.
    ///
    /// # Errors
    /// If there is no such system, or the interval is too long. Nothing has changed then.
    pub fn set_interval(
        &mut self,
        system: impl AsRef<str>,
        interval: Duration,
    ) -> Result<(), Error> {
        find(&mut self.schedule, system.as_ref())?.set_interval(interval, &self.world)
    }

    /// A system's timers, to add to or cancel from outside it.
    ///
    /// # Errors
    /// If there is no such system, or it is a repeat.
    pub fn timers(&mut self, system: impl AsRef<str>) -> Result<Timers<'_>, Error> {
        let runner = find(&mut self.schedule, system.as_ref())?;
        runner.check_can_have_timers()?;
        Ok(runner.timers(&self.world))
    }

    /// Swaps the clock. Elapsed time, intervals and timers start again from zero.
    pub fn set_clock(&mut self, clock: impl Into<Clock>) {
        self.stopwatch = Stopwatch::start(clock.into());
        self.stopwatch.clock.warn_if_still(&self.hub.logger);
        self.has_chosen_clock = true;
        let pass = self.world.ambient.time.pass;
        self.world.ambient.rest_at(Time {
            pass,
            ..Time::default()
        });
        self.schedule
            .runners()
            .for_each(|runner| runner.restart_time(Duration::ZERO));
    }

    /// As [`ContainerHandle::send`].
    pub fn send(&self, message: Value) -> Result<(), Error> {
        self.handle().send(message)
    }

    /// As [`ContainerHandle::defer`].
    pub fn defer<R: Outcome>(
        &self,
        function: impl FnOnce(&mut Self) -> R + Send + 'static,
    ) -> Result<(), Error> {
        self.hub.defer(deferred::deferred(function))
    }

    /// The container's state.
    pub fn status(&self) -> Status {
        self.hub.status()
    }

    /// The stages, and why each system sits where it does.
    ///
    /// # Errors
    /// If a `before` or `after` names nothing, or several things.
    pub fn plan(&mut self) -> Result<&Plan, Error> {
        self.schedule.replan(&self.world)?;
        Ok(self.schedule.plan())
    }

    /// How many passes have reached their stages, those that failed there included.
    pub fn passes(&self) -> u64 {
        self.hub.facts.passes.load(Relaxed)
    }

    /// How many threads the pool has. This starts the default pool, and gives 1 if that cannot be done.
    pub fn threads(&self) -> usize {
        self.world.ambient.pool.thread_count()
    }

    /// How many of a system's commands were skipped because their entity was dead. `None` if no system
    /// has this handle.
    pub fn skipped_commands(&self, system: impl AsRef<str>) -> Option<u64> {
        self.schedule.skipped_commands(system.as_ref())
    }

    /// How often a [`repeat_while`](crate::schedules::repeat_while) or a
    /// [`repeat_until`](crate::schedules::repeat_until) has stopped at its cap while its condition asked for more. `None`
    /// if no repeat has this handle.
    pub fn cap_breaches(&self, repeat: impl AsRef<str>) -> Option<u64> {
        self.schedule.cap_breaches(repeat.as_ref())
    }

    /// Sends later log lines to `sink`.
    pub fn set_log_sink(&self, sink: LogSink) {
        self.hub.logger.set_sink(sink);
    }
}

fn find<'a>(schedule: &'a mut Schedule, handle: &str) -> Result<&'a mut Runner, Error> {
    schedule.find(handle).ok_or_else(|| Error::UnknownSystem {
        system: handle.to_owned(),
    })
}

impl fmt::Debug for Container {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Container")
            .field("name", &self.name())
            .field("passes", &self.passes())
            .field("world", &self.world)
            .finish_non_exhaustive()
    }
}
