//! Deciding whether a system is due: its interval, its conditions and its resources.

use super::{Runner, declare};
use crate::base::error::{Error, Fault};
use crate::base::sort::sort_by_key;
use crate::base::sync::Unshared;
use crate::system::body::{Build, Callable};
use crate::system::param::Run;
use crate::world::{ResourceId, StageView, World};
use std::ops::Range;

/// One condition.
pub(super) struct Gate {
    pub(super) condition: Unshared<Box<dyn Callable<bool>>>,
    required: Vec<ResourceId>,
    /// The numbers of its random streams among those of the conditions. They follow the order given, whatever
    /// the order of asking.
    streams: Range<u64>,
}

impl Runner {
    /// A condition that was given to an outer group has a lower depth, and is asked first.
    pub(super) fn add_conditions(
        &mut self,
        conditions: Vec<(Build<Box<dyn Callable<bool>>>, usize)>,
        of_rounds: Option<Build<Box<dyn Callable<bool>>>>,
        world: &mut World,
    ) -> Result<(), Error> {
        self.asking_order = (0..conditions.len()).collect();
        sort_by_key(&mut self.asking_order, |&index| {
            (conditions[index].1, index)
        });
        let mut all = conditions
            .into_iter()
            .map(|(build, _)| build)
            .chain(of_rounds);
        all.try_for_each(|build| self.add_condition(build, world))
    }

    fn add_condition(
        &mut self,
        build: Build<Box<dyn Callable<bool>>>,
        world: &mut World,
    ) -> Result<(), Error> {
        let (condition, mut needs) = declare(build, &self.handle, self.is_transient(), world)?;
        if !needs.access.is_read_only() {
            return Err(self.refuse(
                "has a run condition that writes; use `Res` and `&T` there, and no `Commands`",
            ));
        }
        let required = std::mem::take(&mut needs.required);
        let first_stream = self.conditions.last().map_or(0, |gate| gate.streams.end);
        self.conditions.push(Gate {
            streams: first_stream..first_stream + needs.streams,
            condition: Unshared::new(condition),
            required,
        });
        self.needs.merge(needs);
        Ok(())
    }

    /// Decides whether the system runs in this pass. An error is a missing resource.
    ///
    /// # Safety
    /// It was built for `world`.
    #[inline]
    pub(crate) unsafe fn check_due(&mut self, world: &mut World) -> Result<(), Error> {
        self.is_due = false;
        let is_time = self.is_started
            && !self.is_removed
            && self
                .rhythm
                .as_mut()
                .is_none_or(|rhythm| rhythm.beat(world.ambient.time.elapsed));
        let is_time = is_time && self.do_sets_hold != Some(false);
        // SAFETY: the caller's promise.
        if is_time && (self.conditions.is_empty() || unsafe { self.conditions_hold(world)? }) {
            require(&self.needs.required, world, &self.handle)?;
            self.is_due = true;
        }
        Ok(())
    }

    /// Asks the conditions until one fails. One that panics has failed, and leaves a fault in the report.
    ///
    /// # Safety
    /// It was built for `world`.
    pub(crate) unsafe fn conditions_hold(&mut self, world: &mut World) -> Result<bool, Error> {
        let pass = world.ambient.time.pass;
        let first_stream = self.own.get_mut().streams_taken_in(pass);
        let (mut holds, mut taken) = (true, first_stream);
        for turn in 0..self.asking_order.len() {
            let index = self.asking_order[turn];
            let stream = first_stream + self.conditions[index].streams.start;
            self.own.get_mut().streams_taken.set((pass, stream));
            // SAFETY: the caller's promise.
            holds = unsafe { self.ask(index, world)? };
            taken = taken.max(self.own.get_mut().streams_taken_in(pass));
            if !holds {
                break;
            }
        }
        self.own.get_mut().streams_taken.set((pass, taken));
        Ok(holds)
    }

    /// As [`conditions_hold`](Self::conditions_hold), for the condition of a `repeat_while` or a `repeat_until`.
    ///
    /// # Safety
    /// It was built for `world`.
    pub(crate) unsafe fn round_condition_holds(
        &mut self,
        world: &mut World,
    ) -> Result<bool, Error> {
        // SAFETY: the caller's promise.
        unsafe { self.ask(self.asking_order.len(), world) }
    }

    /// # Safety
    /// It was built for `world`.
    unsafe fn ask(&mut self, index: usize, world: &mut World) -> Result<bool, Error> {
        require(&self.conditions[index].required, world, &self.handle)?;
        let run = Run {
            context: self.context(StageView::for_reading(world)),
            own: self.own.get_mut(),
        };
        let condition = self.conditions[index].condition.get_mut();
        // SAFETY: the world is borrowed exclusively.
        let answer = Fault::catch(|| Ok(unsafe { condition.call(&run) }));
        Ok(answer.unwrap_or_else(|fault| {
            self.report.faults.push(fault);
            false
        }))
    }
}

#[inline]
pub(super) fn require(
    resources: &[ResourceId],
    world: &mut World,
    system: &str,
) -> Result<(), Error> {
    match resources
        .iter()
        .find(|&&id| !world.resources.is_present(id))
    {
        None => Ok(()),
        Some(&id) => Err(Error::MissingResource {
            resource: world.resources.name(id).to_owned(),
            system: Some(system.to_owned()),
        }),
    }
}
