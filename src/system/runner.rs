//! A system that is tied to a world, and the steps of running it once.

use super::body::{Body, Callable};
use super::config::Code;
use super::declare::{Declare, Needs};
use super::label::{SystemHandle, SystemId};
use super::param::{Context, Run};
use crate::access::Access;
use crate::command::{CommandBuffer, Flush, Report};
use crate::error::{Error, Fault};
use crate::parallel::Cost;
use crate::storage::{Tick, Ticks};
use crate::sync::Unshared;
use crate::world::{ResourceId, World};
use std::cell::RefCell;
use std::ops::Range;

/// A system with everything that it keeps between passes.
///
/// Its unsafe methods, and [`check_due`](Self::check_due), need the world that it was built for.
pub(crate) struct Runner {
    pub(crate) id: SystemId,
    pub(crate) handle: SystemHandle,
    /// Of the body and the conditions together.
    pub(crate) access: Access,
    /// Of the body alone.
    pub(crate) needs: Needs,
    pub(crate) is_due: bool,
    pub(crate) cost: Cost,
    pub(crate) report: Report,
    body: Body,
    conditions: Vec<Gate>,
    commands: Unshared<RefCell<CommandBuffer>>,
    last_run: Tick,
}

struct Gate {
    condition: Unshared<Box<dyn Callable<bool>>>,
    required: Vec<ResourceId>,
}

impl Runner {
    pub(crate) fn new(
        id: SystemId,
        handle: SystemHandle,
        code: Code,
        world: &mut World,
    ) -> Result<Self, Error> {
        let refuse = |reason: String| Error::InvalidSystem {
            system: handle.to_string(),
            reason,
        };
        let (body, mut needs) = Declare::run(world, code.body).map_err(refuse)?;
        let mut access = std::mem::take(&mut needs.access);
        let mut conditions = Vec::new();
        for build in code.conditions {
            let (condition, needs) = Declare::run(world, build).map_err(refuse)?;
            if !needs.access.is_read_only() || needs.has_output {
                let reason =
                    "has a run condition that writes; use `Res` and `&T` there, and no `Commands`";
                return Err(refuse(reason.into()));
            }
            access.merge(needs.access);
            conditions.push(Gate {
                condition: Unshared::new(condition),
                required: needs.required,
            });
        }
        Ok(Self {
            id,
            handle,
            access,
            needs,
            body,
            conditions,
            is_due: false,
            cost: Cost::default(),
            report: Report::default(),
            commands: Unshared::default(),
            last_run: 0,
        })
    }

    #[inline]
    pub(crate) fn commands(&mut self) -> &mut CommandBuffer {
        self.commands.get_mut().get_mut()
    }

    #[inline]
    pub(crate) fn is_row_system(&self) -> bool {
        matches!(self.body, Body::Rows(_))
    }

    #[inline]
    fn context<'w>(&self, world: &'w World) -> Context<'w> {
        Context {
            world,
            ticks: Ticks {
                since: self.last_run,
                now: world.ticks.now,
            },
        }
    }

    /// Decides whether the system runs in this pass. An error is a missing resource.
    ///
    /// # Safety
    /// It was built for `world`.
    #[inline]
    pub(crate) unsafe fn check_due(&mut self, world: &mut World) -> Result<(), Error> {
        self.is_due = false;
        // SAFETY: the caller's promise.
        if self.conditions.is_empty() || unsafe { self.conditions_hold(world)? } {
            require(&self.needs.required, world, &self.handle)?;
            self.is_due = true;
        }
        Ok(())
    }

    /// # Safety
    /// It was built for `world`.
    unsafe fn conditions_hold(&mut self, world: &mut World) -> Result<bool, Error> {
        for index in 0..self.conditions.len() {
            require(&self.conditions[index].required, world, &self.handle)?;
            let run = Run {
                context: self.context(world),
                commands: self.commands.get_mut(),
            };
            let condition = self.conditions[index].condition.get_mut();
            // SAFETY: the world is borrowed exclusively.
            match Fault::catch(|| Ok(unsafe { condition.call(&run) })) {
                Ok(true) => {}
                Ok(false) => return Ok(false),
                Err(fault) => {
                    self.report.faults.push(fault);
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Runs the system with the world to itself.
    ///
    /// # Safety
    /// It was built for `world`.
    #[inline]
    pub(crate) unsafe fn run_alone(&mut self, world: &mut World) -> Result<(), Fault> {
        let Body::Exclusive(system) = &mut self.body else {
            // SAFETY: the world is borrowed exclusively.
            return unsafe { self.run_whole(world) };
        };
        let outer_since = std::mem::replace(&mut world.ticks.since, self.last_run);
        let result = Fault::catch(|| system.get_mut()(world));
        world.ticks.since = outer_since;
        result
    }

    /// Runs the system, which is not exclusive, on this thread.
    ///
    /// # Safety
    /// It was built for `world`, and nothing that conflicts with it runs meanwhile.
    #[inline]
    pub(crate) unsafe fn run_whole(&mut self, world: &World) -> Result<(), Fault> {
        let run = Run {
            context: self.context(world),
            commands: self.commands.get_mut(),
        };
        let call = || match &mut self.body {
            // SAFETY: the caller's promise.
            Body::Whole(system) => unsafe { system.get_mut().call(&run) },
            Body::Rows(system) => {
                // SAFETY: the caller's promise.
                unsafe { system.call_all(&run.context) };
                Ok(())
            }
            Body::Exclusive(_) => unreachable!("an exclusive system runs alone"),
        };
        Fault::catch(|| world.resources.guard(&self.needs.uses, call))
    }

    /// Gets a row system ready for [`run_blocks`](Self::run_blocks), and returns how many it has.
    pub(crate) fn split(&mut self, world: &World) -> Option<usize> {
        match &mut self.body {
            Body::Rows(system) => Some(system.split(world)),
            _ => None,
        }
    }

    /// # Safety
    /// As for [`run_whole`](Self::run_whole). It was split in this stage, and no other call has any of
    /// these blocks.
    pub(crate) unsafe fn run_blocks(
        &self,
        world: &World,
        blocks: Range<usize>,
    ) -> Result<(), Fault> {
        let Body::Rows(system) = &self.body else {
            unreachable!("only a row system has blocks");
        };
        // SAFETY: the caller's promise.
        let call = || unsafe { system.call_blocks(&self.context(world), blocks) };
        Fault::catch(|| {
            world.resources.guard(&self.needs.uses, call);
            Ok(())
        })
    }

    /// Notes that the system ran at `tick`, and applies what it recorded.
    #[inline]
    pub(crate) fn finish(&mut self, world: &mut World, tick: Tick) {
        self.last_run = tick;
        if self.needs.has_output {
            self.flush(world);
        }
    }

    fn flush(&mut self, world: &mut World) {
        let mut flush = Flush {
            world,
            report: &mut self.report,
        };
        flush.apply(&mut self.commands.get_mut().get_mut().queues);
        match &mut self.body {
            Body::Whole(system) => system.get_mut().flush(&mut flush),
            Body::Rows(system) => system.flush(&mut flush),
            Body::Exclusive(_) => {}
        }
    }
}

#[inline]
fn require(resources: &[ResourceId], world: &mut World, system: &str) -> Result<(), Error> {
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
