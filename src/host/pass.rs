//! The order of a pass and of the shutdown, as far as other threads can tell.
//!
//! A pass reads the stop flag twice. The first reading decides whether it runs at all, and the second,
//! after its last part, whether the shutdown follows. So a stop from outside never leaves half a pass, and
//! is not lost either: the flag is never cleared, and the next reading sees what this one missed. Only the
//! simulation itself cuts a pass short, at a point that does not depend on timing.
//!
//! Deferred functions and outside mail are each taken once, before the stages. What comes later waits for
//! the next pass, so no stage sees input arrive.
//!
//! The shutdown happens once, since it moves the phase from `Idle` to `Stopped` for good. It closes the
//! post first, so that nothing is accepted that no pass would take. It marks the end last, so that whoever
//! waits for the end sees all that the shutdown did.

use super::signal::Inside;
use super::simulation::{Phase, Simulation};
use crate::base::error::{Error, Fault};
use crate::base::unwind::{Panic, catch};

/// A pass that has begun. It is taken in three calls, `begin`, `run` and `end`, so that the simulation can
/// measure the middle one.
#[must_use = "call `run`"]
pub(crate) struct OpenPass(Inside);

/// A pass whose parts have run.
#[must_use = "call `end`"]
pub(crate) struct EndingPass {
    _inside: Inside,
    failure: FirstError,
    panic: Option<Panic>,
}

impl OpenPass {
    #[inline(always)]
    pub(crate) fn begin<S: Simulation>(simulation: &mut S) -> Result<Self, Error> {
        let host = simulation.host();
        match host.phase {
            Phase::Idle => host.phase = Phase::InPass,
            Phase::InPass => return Err(Error::NestedPass {}),
            Phase::Stopped => return Err(host.hub().stopped()),
        }
        Ok(Self(Inside::enter()))
    }

    /// `stages` should return early once there is a failure, or the pass is cut short.
    #[inline(always)]
    pub(crate) fn run<S: Simulation>(
        self,
        simulation: &mut S,
        stages: impl FnOnce(&mut S, &mut FirstError),
    ) -> EndingPass {
        let mut failure = FirstError::default();
        // User code is caught closer to where it runs; this is for the destructor of an error.
        let panic = catch(|| run_parts(simulation, stages, &mut failure)).err();
        EndingPass {
            _inside: self.0,
            failure,
            panic,
        }
    }
}

/// For a pass whose stages pause, and go on in another call, perhaps on another thread.
#[allow(dead_code, reason = "only patches pause")]
impl OpenPass {
    /// Runs what comes before the stages, and returns whether they are to run.
    pub(crate) fn prepare<S: Simulation>(
        self,
        simulation: &mut S,
        failure: &mut FirstError,
    ) -> bool {
        catch(|| begin_parts(simulation, failure)).unwrap_or_else(|panic| {
            simulation.host().phase = Phase::Idle;
            panic.resume()
        })
    }

    /// Runs what follows the stages of a pass that was [prepared](Self::prepare).
    pub(crate) fn conclude<S: Simulation>(
        simulation: &mut S,
        mut failure: FirstError,
    ) -> EndingPass {
        let _inside = Inside::enter();
        let panic = catch(|| end_parts(simulation, &mut failure)).err();
        EndingPass {
            _inside,
            failure,
            panic,
        }
    }
}

impl EndingPass {
    pub(crate) fn has_failed(&self) -> bool {
        self.failure.exists() || self.panic.is_some()
    }

    #[inline(always)]
    pub(crate) fn end<S: Simulation>(mut self, simulation: &mut S) -> Result<(), Error> {
        let host = simulation.host();
        if host.phase == Phase::InPass {
            host.phase = Phase::Idle;
        }
        if let Some(panic) = self.panic {
            panic.resume();
        }
        if host.hub().signal.is_stop_requested() {
            self.failure.note(stop(simulation));
        }
        self.failure.into_result()
    }
}

#[inline]
fn run_parts<S: Simulation>(
    simulation: &mut S,
    stages: impl FnOnce(&mut S, &mut FirstError),
    failure: &mut FirstError,
) {
    if begin_parts(simulation, failure) {
        stages(simulation, failure);
    }
    end_parts(simulation, failure);
}

/// Returns whether the stages are to run.
#[inline]
fn begin_parts<S: Simulation>(simulation: &mut S, failure: &mut FirstError) -> bool {
    let host = simulation.host();
    host.is_cut_short = host.hub().signal.is_stop_requested();
    failure.0 = prepare(simulation).err();
    !failure.exists() && !simulation.host().is_cut_short
}

#[inline]
fn end_parts<S: Simulation>(simulation: &mut S, failure: &mut FirstError) {
    failure.note(simulation.settle());
    if simulation.host().has_unread_mail {
        // Tells senders how much room the systems have made.
        collect_mail(simulation, false);
    }
}

/// Everything that comes before the stages, unless the pass is cut short first.
#[inline]
fn prepare<S: Simulation>(simulation: &mut S) -> Result<(), Box<Error>> {
    simulation.settle()?;
    if simulation.host().is_cut_short {
        return Ok(());
    }
    if simulation.host().hub().post.has_deferred() {
        run_deferred(simulation).and(simulation.settle())?;
    }
    if !simulation.host().is_cut_short {
        simulation.start_newcomers()?;
    }
    if simulation.host().is_cut_short {
        return Ok(());
    }
    simulation.release_held_back()?;
    if simulation.host().hub().post.has_outside_mail() {
        collect_mail(simulation, true);
    }
    Ok(simulation.replan()?)
}

#[cold]
fn run_deferred<S: Simulation>(simulation: &mut S) -> Result<(), Error> {
    let (hub, mut failure) = (simulation.host().handle.hub.clone(), FirstError::default());
    simulation.note_deferred_are_due();
    hub.post.run_deferred(|function| {
        if let Err(fault) = Fault::catch(|| function(simulation)) {
            let error = fault.in_part("a deferred function");
            failure.note(Err(error.logged(&hub.logger)));
        }
    });
    failure.into_result()
}

/// Moves the messages of the simulation's own systems, and those from outside if asked, to the inboxes.
pub(crate) fn collect_mail<S: Simulation>(simulation: &mut S, from_outside: bool) {
    let (host, inboxes) = simulation.host_and_inboxes();
    host.has_unread_mail = host.hub().post.collect(inboxes, from_outside);
}

/// Shuts the simulation down. During a pass it only asks, and the pass's end does the rest.
pub(crate) fn stop<S: Simulation>(simulation: &mut S) -> Result<(), Error> {
    let host = simulation.host();
    host.request_stop_from_inside();
    if host.phase != Phase::Idle {
        return Ok(());
    }
    let _inside = Inside::enter();
    host.phase = Phase::Stopped;
    for function in host.hub().post.close() {
        catch(|| drop(function)).unwrap_or_else(Panic::discard);
    }
    let result = simulation.shut_down();
    simulation.host().hub().signal.mark_ended();
    result
}

/// Stops a simulation that is being dropped, and frees its name if it was run by hand.
pub(crate) fn retire<S: Simulation>(simulation: &mut S) {
    // Failures were logged.
    let _ = stop(simulation);
    simulation.host().handle.leave_list();
}

/// The first failure among the parts of a pass. Boxed, so that a pass without one copies no `Error`.
#[derive(Default)]
pub(crate) struct FirstError(Option<Box<Error>>);

impl FirstError {
    #[inline(always)]
    pub(crate) fn note(&mut self, result: Result<(), Error>) {
        if let Err(error) = result {
            self.0.get_or_insert_with(|| Box::new(error));
        }
    }

    #[inline]
    pub(crate) fn exists(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    fn into_result(self) -> Result<(), Error> {
        self.0.map_or(Ok(()), |error| Err(*error))
    }
}
