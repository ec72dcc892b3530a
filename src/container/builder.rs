//! A container's settings.

use super::Container;
use super::registry::Registry;
use crate::error::Error;
use crate::log::{LogSink, Logger};
use crate::parallel::{Dispatch, Pool};
use crate::world::World;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::Arc;

/// More is surely a mistake, and would take minutes to start.
const MOST_THREADS: usize = 4096;

#[derive(Debug, Default)]
enum Threads {
    #[default]
    Global,
    Private(usize),
    Shared(Arc<ThreadPool>),
}

/// The settings of a new [`Container`].
#[derive(Debug, Default)]
#[must_use = "call `build`"]
pub struct ContainerBuilder {
    threads: Threads,
    dispatch: Dispatch,
    strict_commands: bool,
    log_sink: LogSink,
}

impl ContainerBuilder {
    /// Gives the container a pool of its own, of 1 to 4,096 threads. Without this or
    /// [`pool`](Self::pool) it uses the rayon pool that it is called in, by default the global one.
    pub fn threads(self, threads: usize) -> Self {
        Self {
            threads: Threads::Private(threads),
            ..self
        }
    }

    /// Runs on a rayon pool that other containers or your own code may share.
    pub fn pool(self, pool: impl Into<Arc<ThreadPool>>) -> Self {
        Self {
            threads: Threads::Shared(pool.into()),
            ..self
        }
    }

    /// Overrides the choice between the calling thread and the pool.
    pub fn dispatch(self, dispatch: Dispatch) -> Self {
        Self { dispatch, ..self }
    }

    /// Puts every system that follows one with commands in a later stage than it. A successful pass
    /// then equals running the systems one by one, at the price of more stages.
    pub fn strict_commands(self, strict_commands: bool) -> Self {
        Self {
            strict_commands,
            ..self
        }
    }

    /// Sends log lines to `log_sink` instead of the console.
    pub fn log_sink(self, log_sink: LogSink) -> Self {
        Self { log_sink, ..self }
    }

    /// Makes the container.
    ///
    /// # Errors
    /// If the thread count is out of range, or the threads cannot be started.
    pub fn build(self) -> Result<Container, Error> {
        let has_private_pool = matches!(self.threads, Threads::Private(_));
        let threads = match self.threads {
            Threads::Global => None,
            Threads::Private(count) => Some(Arc::new(start_pool(count)?)),
            Threads::Shared(pool) => Some(pool),
        };
        let mut world = World::new();
        world.pool = Pool {
            threads,
            dispatch: self.dispatch,
        };
        Ok(Container {
            registry: Registry::new(&world, self.strict_commands),
            world,
            executor: Default::default(),
            logger: Logger::new(self.log_sink),
            passes: 0,
            pass_cost: Default::default(),
            has_private_pool,
        })
    }
}

fn start_pool(threads: usize) -> Result<ThreadPool, Error> {
    if !(1..=MOST_THREADS).contains(&threads) {
        let reason = format!(
            "must be from 1 to {MOST_THREADS}, not {threads}; leave it out to use every core"
        );
        return Err(Error::InvalidArgument {
            argument: "the thread count",
            reason,
        });
    }
    let pool = ThreadPoolBuilder::new()
        .num_threads(threads)
        .thread_name(|index| format!("weft-worker-{index}"));
    pool.build().map_err(|error| Error::ThreadStart {
        reason: error.to_string(),
    })
}
