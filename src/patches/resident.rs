//! One patch on this rank, and its way through a pass.

use super::exchange::{Arrival, Exchange, Outgoing, Station, Waiting};
use super::omissions::check_grids;
use super::patch::Patch;
use crate::base::error::{BoxError, Error, Fault};
use crate::container::{Container, PausedPass};
use crate::world::World;
use std::time::{Duration, Instant};

pub(super) struct Resident {
    pub(super) patch: Patch,
    pub(super) container: Container,
    pass: Option<PausedPass>,
    waiting: Option<Waiting>,
    /// What it sends in the coming round.
    pub(super) out: Outgoing,
    /// The time that its exchanges have taken since the driver last looked.
    pub(super) in_exchanges: Duration,
    /// The time that it has taken since the patches were last balanced.
    pub(super) load: Duration,
    pub(super) is_recording: bool,
}

/// Where a patch is in its pass. All must be at the same place when they meet.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Position<'a> {
    /// The second number tells the rounds of a repeat apart.
    Exchange(&'a str, u64),
    End,
}

impl Resident {
    pub(super) fn new(patch: Patch, container: Container) -> Self {
        Self {
            patch,
            container,
            pass: None,
            waiting: None,
            out: Outgoing::default(),
            in_exchanges: Duration::ZERO,
            load: Duration::ZERO,
            is_recording: false,
        }
    }

    pub(super) fn position(&self) -> Position<'_> {
        let round = self.container.world().ambient.step.key;
        (self.waiting.as_ref()).map_or(Position::End, |it| Position::Exchange(&it.handle, round))
    }

    /// Runs a new pass up to its first exchange, or else to its end.
    pub(super) fn begin_pass(&mut self) -> Result<(), Error> {
        self.expire_leftovers();
        let world = self.container.world();
        let before = (
            world.ambient.seed,
            world.store.ticks.now,
            self.container.passes(),
        );
        self.pass = Some(self.container.begin_paused_pass()?);
        let (world, passes) = (self.container.world(), self.container.passes());
        if world.ambient.seed != before.0
            || world.store.ticks.now < before.1
            || passes > before.2 + 1
        {
            return Err(Error::InvalidArgument {
                argument: "a patch's deferred function",
                reason: "may not set its seed or load it; do that to the `Patches`, between passes"
                    .into(),
            });
        }
        self.go_on()
    }

    /// Takes back what the exchanges have left outside the state, so that no result can depend on it.
    pub(super) fn expire_leftovers(&mut self) {
        let world = self.container.world_mut();
        let expiries = world.resource::<Station>().map(|it| it.expiries.clone());
        expiries
            .into_iter()
            .flatten()
            .for_each(|expire| expire(world));
    }

    /// No checkpoint holds a request to stop.
    pub(super) fn note_load(&mut self, asks_to_stop: bool) {
        self.container.postponed_stop = Some(asks_to_stop);
    }

    /// Ends a round. After an exchange's last, it runs up to the next exchange, or else to the end of the pass.
    pub(super) fn receive(
        &mut self,
        arrivals: &[Arrival<'_>],
        rounds_left: u8,
    ) -> Result<(), Error> {
        self.in_exchange(|exchange, world, patch, out| {
            exchange.receive(world, patch, arrivals, rounds_left, out)
        })?;
        if rounds_left > 0 {
            return Ok(());
        }
        self.waiting = None;
        self.go_on()
    }

    pub(super) fn merge(&mut self, bodies: &[Arrival<'_>]) -> Result<Vec<u8>, Error> {
        self.in_exchange(|exchange, _, _, _| exchange.merge(bodies))
    }

    /// Skips what is left of the pass, if one is under way.
    pub(super) fn end_pass(&mut self) -> Result<(), Error> {
        (self.waiting, self.out) = (None, Outgoing::default());
        self.set_station(false);
        (self.pass.take()).map_or(Ok(()), |pass| self.container.end_paused_pass(pass))
    }

    fn go_on(&mut self) -> Result<(), Error> {
        let has_exchange =
            |world: &World| (world.resource::<Station>()).is_ok_and(|it| it.waiting.is_some());
        self.set_station(true);
        let pass = self.pass.as_mut().expect("a pass is under way");
        if !self.container.go_on(pass, has_exchange) {
            self.end_pass()?;
            return match self.patch.count() {
                1 => Ok(()),
                _ => check_grids(self.container.world()),
            };
        }
        self.waiting = self.set_station(false);
        self.in_exchange(|exchange, world, patch, out| exchange.send(world, patch, out))
    }

    /// Returns the exchange that was waiting there.
    fn set_station(&mut self, is_open: bool) -> Option<Waiting> {
        let station = self.container.world_mut().resource_mut::<Station>().ok()?;
        station.is_open = is_open;
        station.waiting.take()
    }

    /// Makes a call of the exchange that the pass is paused at. A failure is its system's.
    fn in_exchange<T>(
        &mut self,
        call: impl FnOnce(&mut dyn Exchange, &mut World, &Patch, &mut Outgoing) -> Result<T, BoxError>,
    ) -> Result<T, Error> {
        let Waiting { handle, exchange } = self.waiting.as_ref().expect("the pass is paused");
        let (world, start) = (self.container.world_mut(), Instant::now());
        let called = Fault::catch(|| {
            call(
                &mut *exchange.borrow_mut(),
                world,
                &self.patch,
                &mut self.out,
            )
        });
        self.in_exchanges += start.elapsed();
        called.map_err(|fault| fault.in_system(handle).logged(&world.ambient.logger))
    }
}
