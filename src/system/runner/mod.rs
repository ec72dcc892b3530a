//! A system that is tied to a world, with everything that it keeps between passes.

mod checkpoint;
mod conditions;
mod hooks;
mod run;
mod transient;

pub(crate) use run::RowPart;

use super::body::{Body, Build, Callable};
use super::config::{Code, Hooks};
use super::declare::{Declare, Dependency, Needs};
use super::label::{SystemHandle, SystemId};
use super::param::Own;
use super::rounds::Rounds;
use super::timers_param::Timers;
use crate::base::access::Access;
use crate::base::clock::{Rhythm, check_interval};
use crate::base::error::{Error, SystemResult};
use crate::base::sync::Unshared;
use crate::command::{CommandBuffer, Report};
use crate::parallel::Cost;
use crate::store::Tick;
use crate::world::World;
use conditions::Gate;
use rustc_hash::FxHashMap;
use serde_json::Value;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

/// Its unsafe methods need the world that it was built for.
#[repr(C, align(64))]
pub(crate) struct Runner {
    // The first cache line is all that running a plain system touches.
    body: Body,
    last_run: Tick,
    last_update: Duration,
    /// Keys its random numbers.
    pub(crate) stream: u64,
    uses_resources: bool,
    /// Whether it is between `init` and `shutdown`.
    pub(crate) is_started: bool,
    /// Whether it is only waiting for the pass to end.
    pub(crate) is_removed: bool,
    pub(crate) is_due: bool,

    pub(crate) id: SystemId,
    pub(crate) handle: SystemHandle,
    /// The compiler's name for it, with its modules, if the handle was made from that.
    pub(crate) path: Option<&'static str>,
    /// Of the body, the conditions and the timer callbacks together.
    pub(crate) needs: Needs,
    pub(crate) cost: Cost,
    pub(crate) report: Report,
    /// In the order given, which is the order in a checkpoint. That of a repeat's rounds is last.
    conditions: Vec<Gate>,
    /// The positions of those that decide whether it is due, in the order that they are asked.
    asking_order: Vec<usize>,
    /// Present if it is in a set that has a condition: whether the conditions of all its sets hold.
    pub(crate) do_sets_hold: Option<bool>,
    /// Present if it stands for a repeat.
    pub(crate) rounds: Option<Rounds>,
    pub(crate) cap_breaches: u64,
    callbacks: Vec<Unshared<Box<dyn Callable<SystemResult>>>>,
    /// The position of the last callback that was given for each timer name.
    callback_names: FxHashMap<Arc<str>, usize>,
    hooks: Unshared<Hooks>,
    rhythm: Option<Rhythm>,
    own: Unshared<Own>,
}

impl Runner {
    pub(crate) fn new(
        id: SystemId,
        handle: SystemHandle,
        code: Code,
        world: &mut World,
    ) -> Result<Self, Error> {
        let (body, needs) = declare(code.body, &handle, code.is_transient, world)?;
        let mut runner = Self {
            id,
            handle,
            path: None,
            uses_resources: !needs.uses.is_empty(),
            needs,
            body,
            conditions: Vec::new(),
            asking_order: Vec::new(),
            do_sets_hold: None,
            rounds: code.rounds,
            cap_breaches: 0,
            callbacks: Vec::new(),
            callback_names: FxHashMap::default(),
            hooks: Unshared::new(code.hooks),
            is_started: false,
            is_removed: false,
            is_due: false,
            cost: Cost::default(),
            report: Report::default(),
            rhythm: None,
            own: Unshared::default(),
            stream: id.0,
            last_run: 0,
            last_update: Duration::ZERO,
        };
        runner.add_conditions(code.conditions, code.round_condition, world)?;
        for (name, build) in code.callbacks {
            runner.add_callback(name, build, world)?;
        }
        if code.is_transient {
            runner.check_leaves_state_alone(world)?;
        }
        runner.set_interval(code.interval, world)?;
        for timer in code.timers {
            runner.timers(world).add(timer)?;
        }
        if !code.watched.is_empty() && !runner.needs.reads_transitions {
            return Err(runner.refuse(
                "watches an aspect but cannot read the result; give it a `Transitions` parameter",
            ));
        }
        for (name, aspect) in code.watched {
            let log = &runner.own.get_mut().transitions;
            world
                .listeners
                .watch(&mut world.store, &name, &aspect, true, log);
        }
        runner.check_rounds()?;
        Ok(runner)
    }

    fn check_rounds(&mut self) -> Result<(), Error> {
        if matches!(self.rounds, Some(Rounds { most: 0, .. })) {
            return Err(self.refuse(
                "is a repeat of no rounds; give it at least 1, and switch it off with `run_if`",
            ));
        }
        if self.has_timers() || !self.callbacks.is_empty() || self.needs.sets_timers {
            self.check_can_have_timers()?;
        }
        Ok(())
    }

    /// Fails for a repeat, whose timers would never fire.
    pub(crate) fn check_can_have_timers(&self) -> Result<(), Error> {
        self.rounds.map_or(Ok(()), |_| {
            Err(self.refuse("is a repeat, which has no timers; give them to one of its members"))
        })
    }

    /// Fails if its conditions wait for something that never comes to a set.
    pub(crate) fn check_can_be_set(&self) -> Result<(), Error> {
        if self.needs.sets_timers || self.needs.has_inbox {
            return Err(self.refuse(
                "is a set, so its conditions cannot take `Timers` or an `Inbox`; let a system take that, and write a resource",
            ));
        }
        Ok(())
    }

    /// Fails if it has something that needs later passes.
    pub(crate) fn check_can_run_once(&mut self) -> Result<(), Error> {
        let obstacle = if self.is_transient() {
            "be transient"
        } else if self.rhythm.is_some() {
            "have an interval"
        } else if self.has_timers() || self.needs.sets_timers {
            "have timers"
        } else if self.needs.has_inbox {
            "have an `Inbox`"
        } else {
            return Ok(());
        };
        Err(self.refuse(&format!(
            "runs only once, so it cannot {obstacle}; add it with `add_system` instead"
        )))
    }

    fn add_callback(
        &mut self,
        name: String,
        build: Build<Box<dyn Callable<SystemResult>>>,
        world: &mut World,
    ) -> Result<(), Error> {
        let (callback, needs) = declare(build, &self.handle, self.is_transient(), world)?;
        // The body could hand out the very ids that the callback's commands have taken.
        if self.needs.access.is_exclusive && needs.access.is_recorder {
            return Err(self.refuse(
                "takes `&mut World` and has a timer callback that records commands; give the timer to an ordinary system",
            ));
        }
        self.callback_names
            .insert(name.into(), self.callbacks.len());
        self.callbacks.push(Unshared::new(callback));
        self.needs.merge(needs);
        Ok(())
    }

    /// For one that does not count among the systems added, and whose handle no compiler chose.
    pub(crate) fn key_stream_by_handle(&mut self) {
        self.stream = xxhash_rust::xxh3::xxh3_64(self.handle.as_bytes());
    }

    fn refuse(&self, reason: &str) -> Error {
        Error::InvalidSystem {
            system: self.handle.to_string(),
            reason: reason.to_owned(),
        }
    }

    #[inline]
    pub(crate) fn access(&self) -> &Access {
        &self.needs.access
    }

    pub(crate) fn dependencies(&self) -> &[Dependency] {
        &self.needs.dependencies
    }

    #[inline]
    pub(crate) fn is_row_system(&self) -> bool {
        matches!(self.body, Body::Rows(_))
    }

    #[inline]
    pub(crate) fn commands(&mut self) -> &mut CommandBuffer {
        self.own.get_mut().commands.get_mut()
    }

    /// The handle and the unread messages, if it takes any.
    pub(crate) fn inbox(&mut self) -> Option<(&str, &mut VecDeque<Value>)> {
        let is_open = self.needs.has_inbox && !self.is_removed;
        is_open.then(|| (&*self.handle, self.own.get_mut().inbox.get_mut()))
    }

    pub(crate) fn timers(&mut self, world: &World) -> Timers<'_> {
        Timers {
            list: &self.own.get_mut().timers,
            now: world.ambient.time.elapsed,
        }
    }

    /// Zero means every pass.
    pub(crate) fn set_interval(&mut self, interval: Duration, world: &World) -> Result<(), Error> {
        check_interval("a system's interval", interval)?;
        self.rhythm =
            (!interval.is_zero()).then(|| Rhythm::new(interval, world.ambient.time.elapsed));
        Ok(())
    }

    /// Counts the interval, the timers and the time since the last update from `now`.
    pub(crate) fn restart_time(&mut self, now: Duration) {
        self.last_update = now;
        self.rhythm
            .iter_mut()
            .for_each(|rhythm| rhythm.restart(now));
        self.own.get_mut().timers.get_mut().restart(now);
    }
}

fn declare<T>(
    build: Build<T>,
    handle: &SystemHandle,
    is_transient: bool,
    world: &mut World,
) -> Result<(T, Needs), Error> {
    Declare::run(world, handle, is_transient, build).map_err(|reason| Error::InvalidSystem {
        system: handle.to_string(),
        reason,
    })
}
