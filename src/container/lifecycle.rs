//! Adding, starting, removing and shutting down systems, and stopping the container.

use super::Container;
use super::link::{Link, Request};
use super::recording_hook::Moment;
use crate::base::codec::Saving;
use crate::base::error::{Error, Fault};
use crate::base::unwind::{Panic, catch};
use crate::host::{self, Inside};
use crate::schedule::Serial;
use crate::system::{Dependency, SystemGroup, SystemHandle};
use crate::world::{BuiltIn, World};
use std::sync::atomic::Ordering::Relaxed;

/// Starting and stopping.
impl Container {
    /// Starts the services, runs each new system's `init` in order, and then runs the start-up systems. The next
    /// pass would do the same.
    ///
    /// # Errors
    /// A missing dependency, before anything runs; or the first failure. What failed counts as started,
    /// and the next call or pass starts the rest.
    pub fn init(&mut self) -> Result<(), Error> {
        if self.hub.signal.is_stop_requested() {
            return Err(self.hub.stopped());
        }
        self.start_up()?;
        self.run_startup_systems()
    }

    #[cold]
    pub(super) fn start_up(&mut self) -> Result<(), Error> {
        let _inside = Inside::enter();
        self.schedule
            .check_world(&self.world)
            .and_then(|()| self.check_dependencies())
            .map_err(|error| error.logged(&self.hub.logger))?;
        self.hub.facts.is_started.store(true, Relaxed);
        // Only a program that means to save marks a component as transient.
        self.warn_of_unfindable_components(|info| matches!(info.saving, Saving::Transient(_)));
        self.world.listeners.drop_unread_watches();
        // What the hooks add waits for the next pass.
        let newcomers = self.schedule.newcomers();
        self.needs_start_up = false;
        self.start_all(&newcomers)
            .inspect_err(|_| self.needs_start_up = true)
    }

    fn start_all(&mut self, newcomers: &[Serial]) -> Result<(), Error> {
        self.start_services().and(self.settle())?;
        for &serial in newcomers {
            if self.host.is_cut_short() {
                break;
            }
            if let Some(runner) = self.schedule.runner(serial) {
                runner.init(&mut self.world).and(self.settle())?;
            }
        }
        Ok(())
    }

    /// Shuts the container down for good: waiting deferred functions are dropped, started systems get
    /// `shutdown` in reverse order, and services stop. Dropping the container does the same.
    ///
    /// Calling it again does nothing. In a deferred function it takes effect when all of those have run.
    ///
    /// # Errors
    /// The first failure. Each is logged, and the rest still shut down.
    pub fn stop(&mut self) -> Result<(), Error> {
        host::stop(self)
    }

    pub(super) fn shut_down_systems_and_services(&mut self) -> Result<(), Error> {
        let mut result = self.settle().and(self.tell_recording(Moment::Shutdown));
        for serial in self.schedule.order().into_iter().rev() {
            if let Some(runner) = self.schedule.runner(serial) {
                result = result
                    .and(runner.shut_down(&mut self.world))
                    .and(self.settle());
            }
        }
        for position in (0..self.services.len()).rev() {
            result = result.and(self.stop_service(position));
        }
        result
    }

    /// Whether it has shut down.
    pub fn is_stopped(&self) -> bool {
        self.host.is_stopped()
    }

    /// Stops the container, logging any failure, and keeps its world.
    pub fn into_world(mut self) -> World {
        let _ = self.stop();
        let mut world = std::mem::take(&mut self.world);
        Link::detach(&mut world);
        world.ambient.is_before_first_pass = false;
        // The pool's threads end with the container.
        world.ambient.pool = Default::default();
        // A system's destructor must not cost the caller the world.
        if let Err(panic) = catch(|| drop(self)) {
            Fault::from(panic)
                .in_part("a system's destructor")
                .logged(&world.ambient.logger);
        }
        world
    }

    /// Whether it is started and not stopping.
    pub(super) fn is_live(&self) -> bool {
        self.hub.facts.is_started.load(Relaxed) && !self.hub.signal.is_stop_requested()
    }

    fn check_dependencies(&self) -> Result<(), Error> {
        let of_start_up = self.startup_systems.iter().flat_map(|it| it.dependencies());
        for (system, dependency) in self.schedule.dependencies().into_iter().chain(of_start_up) {
            let dependency = match dependency {
                Dependency::System(target) if !self.schedule.knows(&target) => {
                    format!("system `{}`", target.text)
                }
                Dependency::Service(type_id, name)
                    if self.services.iter().all(|entry| entry.type_id != type_id) =>
                {
                    format!("service `{name}`")
                }
                _ => continue,
            };
            return Err(Error::MissingDependency {
                system: system.to_string(),
                dependency,
            });
        }
        Ok(())
    }

    /// Adds a group. Systems that it replaces are left for [`settle`](Self::settle).
    pub(super) fn admit(&mut self, group: SystemGroup) -> Result<Vec<SystemHandle>, Error> {
        let (mut handles, mut replaced) = (Vec::new(), Vec::new());
        for (runner, is_replacement) in self.schedule.add(group, &mut self.world)? {
            if is_replacement || runner.needs.has_inbox {
                self.hub
                    .reset_mailbox(&runner.handle, runner.needs.has_inbox);
            }
            if is_replacement {
                replaced.push((runner.handle.clone(), runner.is_transient()));
            } else {
                (self.hub.facts.roster.lock().systems).insert(runner.id, runner.handle.clone());
            }
            runner.attach_logs(&self.world);
            handles.push(runner.handle.clone());
        }
        self.needs_start_up = true;
        // The next pass may be much heavier than the last.
        self.pass_cost = Default::default();
        replaced
            .iter()
            .for_each(|(handle, is_transient)| self.announce_removal(handle, *is_transient));
        for handle in &handles {
            if self.schedule.is_transient(handle) {
                self.world.listeners.add_transient_owner(handle);
            } else {
                (self.world).publish_built_in(BuiltIn::SystemAdded, || handle.to_string());
            }
        }
        Ok(handles)
    }

    /// Makes a system unreachable, with any members. Their `shutdown` is left for [`settle`](Self::settle).
    pub(super) fn dismiss(&mut self, handle: &str) -> bool {
        let all = self.schedule.with_members(handle);
        all.iter().for_each(|handle| self.dismiss_one(handle));
        !all.is_empty()
    }

    fn dismiss_one(&mut self, handle: &str) {
        let is_transient = self.schedule.is_transient(handle);
        let Some(id) = self.schedule.remove(handle) else {
            return;
        };
        self.hub.reset_mailbox(handle, false);
        self.hub.facts.roster.lock().systems.remove(&id);
        self.needs_start_up = true;
        self.announce_removal(handle, is_transient);
    }

    fn announce_removal(&mut self, handle: &str, is_transient: bool) {
        // A handler's destructor must not keep the system from being shut down.
        catch(|| self.world.unsubscribe_owner(handle)).unwrap_or_else(Panic::discard);
        if is_transient {
            catch(|| self.world.listeners.remove_transient_owner(handle))
                .unwrap_or_else(Panic::discard);
        } else {
            self.world
                .publish_built_in(BuiltIn::SystemRemoved, || handle.to_owned());
        }
    }

    /// Does what was asked through `Control`. Returns the first failure.
    #[cold]
    pub(super) fn serve_requests(&mut self) -> Result<(), Error> {
        let mut result = Ok(());
        while std::mem::take(&mut self.world.ambient.has_requests) {
            for request in Link::take_requests(&mut self.world) {
                match request {
                    Request::Add(group) => {
                        let added = Fault::catch(|| Ok(self.admit(group)));
                        let added =
                            added.unwrap_or_else(|fault| Err(fault.in_part("adding a system")));
                        result = result.and(
                            added
                                .map(drop)
                                .map_err(|error| error.logged(&self.hub.logger)),
                        );
                    }
                    Request::Remove(handle) => drop(self.dismiss(&handle)),
                    Request::CollectMail(system) => {
                        self.host
                            .collect_local_mail(self.schedule.inbox(&system).into_iter());
                    }
                    Request::Stop => match &mut self.postponed_stop {
                        Some(is_asked) => *is_asked = true,
                        None => self.host.request_stop_from_inside(),
                    },
                }
            }
        }
        result
    }

    /// Serves requests, and shuts down and drops removed systems, until neither is left. No stage may
    /// be waiting to run.
    #[inline]
    pub(super) fn settle(&mut self) -> Result<(), Error> {
        if self.world.ambient.has_requests || self.schedule.has_removed() {
            self.settle_slowly()
        } else {
            Ok(())
        }
    }

    #[cold]
    fn settle_slowly(&mut self) -> Result<(), Error> {
        let _inside = Inside::enter();
        let mut result = Ok(());
        loop {
            if self.world.ambient.has_requests {
                result = result.and(self.serve_requests());
            }
            let Some(mut runner) = self.schedule.take_removed() else {
                return result;
            };
            result = result.and(runner.shut_down(&mut self.world));
            let handle = runner.handle.clone();
            if let Err(panic) = catch(|| drop(runner)) {
                result = result.and(Err(Fault::from(panic)
                    .in_system(&handle)
                    .logged(&self.hub.logger)));
            }
            self.world.listeners.note_system_gone();
        }
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        host::retire(self);
    }
}
