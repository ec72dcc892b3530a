//! A world, its systems, and the loop that runs them.

mod builder;
mod pass;
mod registry;

pub use builder::ContainerBuilder;

use crate::error::Error;
use crate::executor::Executor;
use crate::log::{LogSink, Logger};
use crate::parallel::Cost;
use crate::schedule::Plan;
use crate::system::{IntoSystems, SystemConfig, SystemGroup, SystemHandle};
use crate::world::World;
use registry::Registry;
use std::fmt;

/// A world and the systems that run on it.
///
/// Given the same systems, starting world and input, every pass gives the same result at any thread
/// count.
pub struct Container {
    registry: Registry,
    world: World,
    executor: Executor,
    logger: Logger,
    passes: u64,
    pass_cost: Cost,
    has_private_pool: bool,
}

impl Container {
    /// The way to make a container.
    pub fn builder() -> ContainerBuilder {
        ContainerBuilder::default()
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
    /// # Errors
    /// If the system conflicts with itself, has an empty name, or would close an ordering cycle. The
    /// container is then as it was.
    pub fn add_system<M>(
        &mut self,
        system: impl IntoSystems<M, Config = SystemConfig>,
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
        self.registry.add(SystemGroup::of(systems), &mut self.world)
    }

    /// Removes a system. Those ordered around it keep their order. Returns `false` if no system has
    /// this handle.
    pub fn remove_system(&mut self, handle: impl AsRef<str>) -> Result<bool, Error> {
        Ok(self.registry.remove(handle.as_ref()))
    }

    /// The stages, and why each system sits where it does.
    ///
    /// # Errors
    /// If a `before` or `after` names nothing, or several things.
    pub fn plan(&mut self) -> Result<&Plan, Error> {
        self.registry.replan(&self.world)?;
        Ok(self.registry.plan())
    }

    /// How many passes have begun, failed ones included.
    pub fn passes(&self) -> u64 {
        self.passes
    }

    /// How many threads the pool has.
    pub fn threads(&self) -> usize {
        self.world.pool.thread_count()
    }

    /// How many of a system's commands were skipped because their entity was dead. `None` if no system
    /// has this handle.
    pub fn skipped_commands(&self, system: impl AsRef<str>) -> Option<u64> {
        self.registry.skipped_commands(system.as_ref())
    }

    /// Sends later log lines to `sink`.
    pub fn set_log_sink(&self, sink: LogSink) {
        self.logger.set_sink(sink);
    }
}

impl fmt::Debug for Container {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Container")
            .field("passes", &self.passes)
            .field("world", &self.world)
            .finish_non_exhaustive()
    }
}
