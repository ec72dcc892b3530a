//! The exchange that carries messages to entities.

use super::exchange::{Arrival, Exchange, Outgoing, register_saved, send_events, system_reading};
use super::parcel::Portable;
use super::patch::Patch;
use super::router::{Recipient, Router};
use crate::base::entity::Entity;
use crate::base::error::SystemResult;
use crate::base::type_name::short_name;
use crate::system::{ReaderInTurn, SystemConfig};
use crate::world::World;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// An event that asks [`deliver`] to carry a message to an entity on any patch. It waits until one runs. With no
/// `deliver::<M>` at all it is dropped, as any event without a reader is, and
/// [`Patches`](super::Patches) logs a warning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mail<M> {
    to: Recipient,
    message: M,
}

impl<M> Mail<M> {
    /// Mail for an [`Address`](super::Address) or a [`Key`](super::Key).
    pub fn new(to: impl Into<Recipient>, message: M) -> Self {
        let to = to.into();
        Self { to, message }
    }
}

/// The event that [`Mail`] becomes on its recipient's patch.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Delivered<M> {
    /// It was alive when the mail came.
    pub entity: Entity,
    /// What was sent.
    pub message: M,
}

/// An exchange that takes all [`Mail<M>`] events, and sends each as a [`Delivered<M>`] event on its recipient's patch.
/// They arrive by source patch, and then in the order sent. Mail for nobody is counted in
/// [`Undelivered`](super::Undelivered). The default handle is `deliver<M>`.
///
/// ```
/// use weft_ecs::patches::{Delivered, Key, Mail, deliver};
/// use weft_ecs::prelude::*;
///
/// #[derive(Component)] struct Landlord(Key);
/// #[derive(Component)] struct Money(u32);
///
/// fn pay(landlord: &Landlord, mut rents: RowEventWriter<Mail<u32>>) {
///     rents.send(Mail::new(landlord.0, 5));
/// }
///
/// fn cash(rents: EventReader<Delivered<u32>>, mut purses: Query<&mut Money>) {
///     for rent in rents {
///         purses.get_mut(rent.entity).into_iter().for_each(|money| money.0 += rent.message);
///     }
/// }
///
/// let mut sim = Container::builder().build()?;
/// let owner = sim.world_mut().spawn((Key(1), Money(0)));
/// sim.world_mut().spawn(Landlord(Key(1)));
/// sim.add_systems((each(pay), deliver::<u32>(), cash))?;
/// sim.run(3)?;
/// assert_eq!(sim.world().get::<Money>(owner).map(|money| money.0), Some(15));
/// # Ok::<(), weft_ecs::Error>(())
/// ```
pub fn deliver<M: Clone + Serialize + DeserializeOwned + Send + Sync + 'static>() -> SystemConfig {
    system_reading::<_, ReaderInTurn<'static, Mail<M>>>(
        &format!("deliver<{}>", short_name::<M>()),
        Deliver(Router::default()),
        |Deliver(router), ReaderInTurn(mail)| {
            router.posted.clear();
            (router.posted).extend(mail.map(|mail| (mail.to, mail.message.clone())));
        },
    )
}

struct Deliver<M>(Router<M>);

impl<M: Portable> Exchange for Deliver<M> {
    fn prepare(&mut self, world: &mut World, _: &Patch) -> Result<(), String> {
        register_saved::<Mail<M>>(world)?;
        register_saved::<Delivered<M>>(world)?;
        Router::<M>::prepare(world)
    }

    fn send(&mut self, world: &mut World, patch: &Patch, out: &mut Outgoing) -> SystemResult {
        self.0.send(world, patch, out)
    }

    fn receive(
        &mut self,
        world: &mut World,
        _: &Patch,
        arrivals: &[Arrival<'_>],
        rounds_left: u8,
        out: &mut Outgoing,
    ) -> SystemResult {
        if let Some(mail) = self.0.receive(world, arrivals, rounds_left == 0, out)? {
            let delivered = |(entity, message): (Entity, M)| Delivered { entity, message };
            send_events(world, mail.into_iter().map(delivered));
        }
        Ok(())
    }
}
