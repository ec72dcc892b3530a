//! What all exchanges share: their rounds, and how one runs as a system.
//!
//! An exchange never blocks, since more patches than threads would deadlock. Its system leaves it at the world's
//! [`Station`], the pass pauses, and the driver makes the calls. In a plain container the system makes them itself.

use super::parcel::Portable;
use super::patch::Patch;
use super::spares::Spares;
use crate::base::error::{BoxError, SystemResult};
use crate::base::type_name::short_name;
use crate::event::EventQueue;
use crate::system::{Barrier, SystemConfig, SystemParam};
use crate::world::World;
use atomic_refcell::AtomicRefCell;
use std::any::TypeId;
use std::sync::Arc;

/// What one patch sends in one round.
#[derive(Default)]
pub(super) struct Outgoing {
    /// Each with the number of its patch, which may be the sender's. No patch gets two.
    pub(super) bodies: Vec<(usize, Vec<u8>)>,
    /// In place of `bodies`: one for every patch, to be [merged](Exchange::merge) with the others'.
    pub(super) for_all: Option<Vec<u8>>,
    /// How many rounds must follow the first. It counts only in `send`, and all patches take the largest.
    pub(super) further_rounds: u8,
}

/// A body, and the patch that sent it.
#[derive(Clone, Copy)]
pub(super) struct Arrival<'a> {
    pub(super) source: usize,
    pub(super) body: &'a [u8],
}

/// One patch's side of an exchange. If any patch fails, `receive` may never follow `send`.
pub(super) trait Exchange: Send + Sync + 'static {
    /// Runs when the system is added. An error is the reason to refuse it, and follows its handle in a sentence.
    fn prepare(&mut self, world: &mut World, patch: &Patch) -> Result<(), String>;

    fn send(&mut self, world: &mut World, patch: &Patch, out: &mut Outgoing) -> SystemResult;

    /// Makes one body of those that are for all patches. It is called once on each rank, and the result arrives
    /// at each of its patches.
    fn merge(&self, _bodies: &[Arrival<'_>]) -> Result<Vec<u8>, BoxError> {
        unreachable!("this exchange sends nothing to all patches")
    }

    /// Ends a round. The arrivals are sorted by source. `out` is sent if any round is left.
    fn receive(
        &mut self,
        world: &mut World,
        patch: &Patch,
        arrivals: &[Arrival<'_>],
        rounds_left: u8,
        out: &mut Outgoing,
    ) -> SystemResult;
}

/// An exchange that a pass is paused at.
pub(super) struct Waiting {
    pub(super) handle: Arc<str>,
    pub(super) exchange: Arc<AtomicRefCell<dyn Exchange>>,
}

/// A transient resource of every world that is in a cut.
#[derive(Default)]
pub(super) struct Station {
    /// Whether the stages of a pass are running, which is the only time that it can pause.
    pub(super) is_open: bool,
    pub(super) waiting: Option<Waiting>,
    /// Each takes back what an exchange has left outside the state.
    pub(super) expiries: Vec<fn(&mut World)>,
    /// The types of the neighbour grids that halos fill.
    pub(super) grids: Vec<TypeId>,
    pub(super) spares: Spares,
}

/// How an exchange takes its system's parameters, before `send`.
type Read<X, I> = for<'w> fn(&mut X, <I as SystemParam>::Item<'w>);

struct AsSystem<X, I: SystemParam> {
    exchange: Arc<AtomicRefCell<X>>,
    read: Read<X, I>,
    handle: Arc<str>,
}

/// A system with the default handle `name`, which is alone in its stage.
pub(super) fn system(name: &str, exchange: impl Exchange) -> SystemConfig {
    system_reading::<_, ()>(name, exchange, |_, ()| {})
}

/// As [`system`], for one that has parameters.
pub(super) fn system_reading<X: Exchange, I: SystemParam + 'static>(
    name: &str,
    exchange: X,
    read: Read<X, I>,
) -> SystemConfig {
    let barrier = AsSystem::<X, I> {
        exchange: Arc::new(AtomicRefCell::new(exchange)),
        read,
        handle: Arc::default(),
    };
    SystemConfig::of_barrier(name.to_owned(), barrier)
}

impl<X: Exchange, I: SystemParam + 'static> Barrier for AsSystem<X, I> {
    type Input = I;

    fn prepare(&mut self, world: &mut World, handle: &str) -> Result<(), String> {
        let patch = Patch::of(world);
        world.insert_transient(patch.clone());
        self.handle = handle.into();
        self.exchange.borrow_mut().prepare(world, &patch)
    }

    fn read(&mut self, input: I::Item<'_>) {
        (self.read)(&mut self.exchange.borrow_mut(), input);
    }

    fn finish(&mut self, world: &mut World) -> SystemResult {
        let Ok(station) = world.resource_mut::<Station>() else {
            return run_alone(&mut *self.exchange.borrow_mut(), world);
        };
        if !station.is_open || station.waiting.is_some() {
            let reason = "an exchange can run only as a stage of a pass, where all patches meet; \
                          add it with `add_system`";
            return Err(reason.into());
        }
        station.waiting = Some(Waiting {
            handle: self.handle.clone(),
            exchange: self.exchange.clone(),
        });
        Ok(())
    }
}

/// Lets checkpoints hold a generic type of the engine's, unless the program has given it a name of its own.
pub(super) fn register_saved<T: Portable>(world: &mut World) -> Result<(), String> {
    let name = short_name::<T>();
    if (world.catalogue.saved.get(TypeId::of::<T>()).flatten()).is_some() {
        return Ok(());
    }
    world.register_saved::<T>(&format!("patches::{name}")).map_err(|_| {
        format!("needs a name for `{name}`, which another type has; call `register_saved` for it first")
    })
}

/// Sends events as [`World::send_event`] does, but many at once.
pub(super) fn send_events<E: Send + Sync + 'static>(
    world: &mut World,
    events: impl IntoIterator<Item = E>,
) {
    let may_gain_readers = world.ambient.is_before_first_pass;
    let queue = EventQueue::of(world);
    queue.events.extend(events);
    if !may_gain_readers {
        queue.trim();
    }
}

/// Takes an exchange through its rounds in a world that is the only patch.
fn run_alone(exchange: &mut dyn Exchange, world: &mut World) -> SystemResult {
    let (patch, mut out) = (Patch::of(world), Outgoing::default());
    exchange.send(world, &patch, &mut out)?;
    for rounds_left in (0..=out.further_rounds).rev() {
        let mut sent = std::mem::take(&mut out);
        if let Some(body) = &sent.for_all {
            let merged = exchange.merge(&[Arrival { source: 0, body }])?;
            sent.bodies.push((0, merged));
        }
        let arrivals = (sent.bodies.iter()).map(|(_, body)| Arrival { source: 0, body });
        let arrivals = Vec::from_iter(arrivals);
        exchange.receive(world, &patch, &arrivals, rounds_left, &mut out)?;
    }
    Ok(())
}
