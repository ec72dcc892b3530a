//! A container's settings.

use super::Container;
use super::link::Link;
use super::loading::Loading;
use crate::base::clock::{Clock, DEFAULT_STEP, Stopwatch, check_interval};
use crate::base::error::Error;
use crate::base::log::{LogSink, Logger};
use crate::host::{Host, Hub, Peers};
use crate::parallel::{Dispatch, Pool, StackSize, start_private_pool};
use crate::schedule::Schedule;
use crate::world::World;
use rayon::ThreadPool;
use std::sync::{Arc, Weak};
use std::time::Duration;

const DEFAULT_PASS_INTERVAL: Duration = Duration::from_nanos(1_000_000_000 / 30);
const DEFAULT_MAILBOX_LIMIT: usize = 1_000_000;
const DEFAULT_HELPER_STOP_LIMIT: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Default)]
enum Threads {
    #[default]
    Global,
    Private(usize),
    Shared(Arc<ThreadPool>),
}

impl Threads {
    fn start(self, stack_size: StackSize) -> Result<Option<Arc<ThreadPool>>, Error> {
        stack_size.check()?;
        Ok(match self {
            Self::Global => None,
            Self::Private(count) => Some(Arc::new(start_private_pool(count, stack_size)?)),
            Self::Shared(pool) => Some(pool),
        })
    }
}

/// The settings of a new [`Container`].
#[derive(Clone, Debug, Default)]
#[must_use = "call `build`"]
pub struct ContainerBuilder {
    threads: Threads,
    stack_size: StackSize,
    dispatch: Dispatch,
    strict_commands: bool,
    tiling: Option<bool>,
    log_sink: LogSink,
    name: Option<String>,
    pub(crate) seed: Option<u64>,
    clock: Option<Clock>,
    pass_interval: Option<Duration>,
    mailbox_limit: Option<usize>,
    helper_stop_limit: Option<Duration>,
    pub(super) peers: Option<Weak<Peers<Container>>>,
    is_listed_when_started: bool,
}

impl ContainerBuilder {
    /// Gives the container a pool of its own, of 1 to 4,096 threads. Without this or
    /// [`pool`](Self::pool) it uses the rayon pool that it is called in, by default the global one.
    ///
    /// rayon code inside systems shares the pool, except in a pass that has been taking under 40 µs: that
    /// stays on the calling thread.
    pub fn threads(self, threads: usize) -> Self {
        Self {
            threads: Threads::Private(threads),
            ..self
        }
    }

    /// Runs on a rayon pool that other containers or your own code may share.
    ///
    /// A worker that waits inside this container's pass may run a whole pass of another meanwhile. That changes no
    /// result, but it delays this pass, and deadlocks if both need a lock that a system holds during a parallel loop.
    pub fn pool(self, pool: impl Into<Arc<ThreadPool>>) -> Self {
        Self {
            threads: Threads::Shared(pool.into()),
            ..self
        }
    }

    /// Sets the stack of each thread that the container starts: the workers of [`threads`](Self::threads),
    /// its own thread, and its services' helper threads. The default is 8 MiB, and the least is 256 KiB. A
    /// larger `RUST_MIN_STACK` wins.
    ///
    /// rayon's global pool gets it too, if this container is the first to need that pool. A pool that you
    /// start keeps the stacks that you gave it, and a light pass runs on the stack of its caller.
    pub fn stack_size(self, bytes: usize) -> Self {
        Self {
            stack_size: StackSize(bytes),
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

    /// Sets whether neighbouring stages of row systems may run together, a cache-sized tile of rows at a
    /// time. It is on by default, and changes no result.
    pub fn tiling(self, tiling: bool) -> Self {
        Self {
            tiling: Some(tiling),
            ..self
        }
    }

    /// Sends log lines to `log_sink` instead of the console.
    pub fn log_sink(self, log_sink: LogSink) -> Self {
        Self { log_sink, ..self }
    }

    /// Sets the name that messages and a manager know the container by. The default is `main`, or a UUID
    /// under a manager.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self {
            name: Some(name.into()),
            ..self
        }
    }

    /// Sets the seed that everything random in the container follows from. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self {
            seed: Some(seed),
            ..self
        }
    }

    /// Sets the clock. The default is a fixed step of 1/60 s when the container is run by hand, and real
    /// time on its own thread.
    pub fn clock(self, clock: impl Into<Clock>) -> Self {
        Self {
            clock: Some(clock.into()),
            ..self
        }
    }

    /// Sets the real time between passes on the container's own thread. The default is 1/30 s, and zero
    /// runs them back to back.
    pub fn pass_interval(self, interval: Duration) -> Self {
        Self {
            pass_interval: Some(interval),
            ..self
        }
    }

    /// Sets how many unread messages a system may have before sending to it fails. The default is a
    /// million.
    pub fn mailbox_limit(self, messages: usize) -> Self {
        Self {
            mailbox_limit: Some(messages),
            ..self
        }
    }

    /// Sets how long a stopping service waits for its helper threads. The default is 5 s.
    pub fn helper_stop_limit(self, limit: Duration) -> Self {
        Self {
            helper_stop_limit: Some(limit),
            ..self
        }
    }

    /// Starts the pool, and gives settings under which any number of containers use it.
    pub(crate) fn sharing_its_pool(self) -> Result<(Self, Pool), Error> {
        let pool = Pool {
            threads: self.threads.start(self.stack_size)?,
            stack_size: self.stack_size,
            dispatch: self.dispatch,
            ..Pool::default()
        };
        pool.start()?;
        Ok((
            Self {
                threads: pool
                    .threads
                    .clone()
                    .map_or(Threads::Global, Threads::Shared),
                ..self
            },
            pool,
        ))
    }

    /// A way to the log before there is a container.
    #[cfg(feature = "patches")]
    pub(crate) fn logger(&self) -> Logger {
        Logger::new(self.log_sink.clone())
    }

    /// Keeps others from finding the container while it is being set up.
    pub(super) fn listed_when_started(self) -> Self {
        Self {
            is_listed_when_started: true,
            ..self
        }
    }

    /// Makes the container.
    ///
    /// # Errors
    /// If a setting is out of range, the threads cannot be started, or the manager is shut down or has a
    /// container of this name.
    pub fn build(self) -> Result<Container, Error> {
        let pass_interval = self.pass_interval.unwrap_or(DEFAULT_PASS_INTERVAL);
        check_interval("the pass interval", pass_interval)?;
        let name = self.name.unwrap_or_else(|| {
            if self.peers.is_some() {
                crate::world::uuid()
            } else {
                "main".into()
            }
        });
        if name.is_empty() {
            return Err(Error::InvalidArgument {
                argument: "a container's name",
                reason: "cannot be empty".into(),
            });
        }
        let has_private_pool = matches!(self.threads, Threads::Private(_));
        let threads = self.threads.start(self.stack_size)?;
        let mailbox_limit = self.mailbox_limit.unwrap_or(DEFAULT_MAILBOX_LIMIT);
        let host = Host::new(
            Hub::new(name, mailbox_limit, Logger::new(self.log_sink)),
            self.peers.clone().unwrap_or_default(),
        );
        let hub = host.handle.hub.clone();
        if self.peers.is_some() && !self.is_listed_when_started {
            host.handle.list_as_run_by_hand()?;
        }

        let mut world = World::new();
        world.ambient.pool = Pool {
            threads,
            stack_size: self.stack_size,
            dispatch: self.dispatch,
            ..Pool::default()
        };
        world.ambient.logger = hub.logger.clone();
        world.ambient.seed = self.seed.unwrap_or(0);
        world.ambient.strict_commands = self.strict_commands;
        world.ambient.is_before_first_pass = true;
        Link::attach(&mut world, host.handle.clone());
        (self.clock.iter()).for_each(|clock| clock.warn_if_still(&hub.logger));
        Ok(Container {
            schedule: Schedule::new(&world, self.tiling.unwrap_or(true)),
            startup_systems: None,
            world,
            host,
            hub,
            services: Vec::new(),
            autosave: None,
            recording: None,
            profile_hook: None,
            needs_start_up: true,
            has_chosen_clock: self.clock.is_some(),
            stopwatch: Stopwatch::start(self.clock.unwrap_or(Clock::Fixed(DEFAULT_STEP))),
            pass_interval,
            stack_size: self.stack_size,
            helper_stop_limit: self.helper_stop_limit.unwrap_or(DEFAULT_HELPER_STOP_LIMIT),
            pass_cost: Default::default(),
            trial: Default::default(),
            has_private_pool,
            postponed_stop: None,
            loading: Loading::new(self.seed),
        })
    }
}
