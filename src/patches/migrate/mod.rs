//! Moving whole entities to the patches that own their places.
//!
//! `search.rs` finds the leavers, `departure.rs` encodes them, and `arrival.rs` decodes them. `labels.rs` matches the
//! component types of two worlds, and `transfer.rs` has the order of it all.
//!
//! A body is a list of *groups*, each of entities from one table. A group is their number, some columns, and an
//! empty field. A column is three fields: its component's label, the positions of the entities that have it if it
//! is sparse, and a piece with the values unless it is transient.

mod arrival;
mod departure;
mod labels;
mod search;
mod transfer;

use super::cut::Place;
use super::exchange::{Arrival, Exchange, Outgoing, system_reading};
use super::locate::Locate;
use super::patch::Patch;
use crate::base::access::QueryAccess;
use crate::base::entity::Entity;
use crate::base::error::SystemResult;
use crate::base::type_name::debug_as_name;
use crate::query::{Query, QueryFilter, ReadOnlyData};
use crate::system::{IntoSystems, SystemConfig};
use crate::world::World;
use search::Search;
use std::marker::PhantomData;
use transfer::Transfer;

/// Makes an exchange that moves each entity to the patch that owns its place, however far away that is. Its
/// default handle is `migrate`.
///
/// `place` takes the item of a query that only reads, and gives a point or a [`Key`](super::Key). An entity that
/// does not match stays, and so does one whose point is not finite. With only one patch it does nothing.
///
/// ```
/// # use weft_ecs::prelude::*;
/// # use serde::{Deserialize, Serialize};
/// use weft_ecs::patches::migrate;
///
/// #[derive(Component, Serialize, Deserialize)]
/// struct Position([f32; 2]);
/// # #[derive(Component)] struct Rooted;
///
/// # let mut sim = Container::builder().build()?;
/// sim.add_system(migrate(|position: &Position| position.0).filter::<Without<Rooted>>())?;
/// # Ok::<(), weft_ecs::Error>(())
/// ```
///
/// A migrant is despawned, and spawned on its new patch with a new id, and handlers and watches hear of both. It
/// takes all its components, which travel as they do through a [checkpoint](crate::Container::save): a transient
/// one starts from its `Default`, and a generic one must be registered on every patch. Tracked ones count as
/// added. A patch first despawns its leavers, and then spawns its arrivals, by the patch that they come from and
/// then in the order that a query had them there. All leavers are copied before any handler runs, so what a handler
/// does to one does not travel, and the pass fails if one leaver's handler despawns a later leaver.
///
/// The pass fails, and no entity moves, if a migrant
/// - has a component that cannot be saved;
/// - holds an [`Entity`] other than the placeholder, which would name a stranger on its new patch;
/// - has a relation, is a relation's target, has an edge, occupies a cell of a layer, or has a handle.
///
/// An id is noticed when it is serialized as an `Entity`. One that is kept as its [bits](Entity::to_bits) is not,
/// nor one that goes through another serializer, as those in a trait object do with `erased-serde` or `typetag`.
pub fn migrate<F: Locate<D, P>, D: ReadOnlyData, P: Place>(place: F) -> Migrate<F, D, P> {
    Migrate {
        place,
        types: PhantomData,
    }
}

/// An exchange of entities, from [`migrate`].
#[must_use = "pass it to `add_system`"]
pub struct Migrate<F, D, P, Filter = ()> {
    place: F,
    types: PhantomData<fn() -> (D, P, Filter)>,
}

debug_as_name!([F, D, P, Filter] Migrate<F, D, P, Filter>);

impl<F, D, P, Filter> Migrate<F, D, P, Filter> {
    /// Moves only the entities that also pass `More`.
    ///
    /// Adding the system fails if that has `Added` or `Changed`: an entity that could not move when it changed
    /// would stay on the wrong patch.
    pub fn filter<More: QueryFilter>(self) -> Migrate<F, D, P, (Filter, More)> {
        Migrate {
            place: self.place,
            types: PhantomData,
        }
    }
}

#[diagnostic::do_not_recommend]
impl<F: Locate<D, P>, D: ReadOnlyData + 'static, P: Place, Filter: QueryFilter + 'static>
    IntoSystems<()> for Migrate<F, D, P, Filter>
{
    type Config = SystemConfig;

    fn into_config(self) -> SystemConfig {
        let migration = Migration {
            settings: self,
            search: None,
            transfer: Transfer::default(),
        };
        system_reading::<_, Query<'static, (Entity, D), Filter>>(
            "migrate",
            migration,
            |migration, query| {
                if let Some(search) = &mut migration.search {
                    search.run(query, &migration.settings.place);
                }
            },
        )
    }
}

struct Migration<F, D, P, Filter> {
    settings: Migrate<F, D, P, Filter>,
    /// `None` if there is no other patch.
    search: Option<Search>,
    transfer: Transfer,
}

impl<F: Locate<D, P>, D: ReadOnlyData + 'static, P: Place, Filter: QueryFilter + 'static> Exchange
    for Migration<F, D, P, Filter>
{
    fn prepare(&mut self, world: &mut World, patch: &Patch) -> Result<(), String> {
        patch.cut.check_divides::<P>()?;
        let mut access = QueryAccess::default();
        Filter::declare(&mut world.store, &mut access);
        // No other filter reads anything.
        if !access.components.reads.is_clear() {
            let reason = "filters by `Added` or `Changed`, so an entity that could not move when it changed \
                          would stay on the wrong patch; filter by `With` or `Without` instead";
            return Err(reason.into());
        }
        self.search = (patch.count() > 1).then(|| Search::new(patch));
        Ok(())
    }

    fn send(&mut self, world: &mut World, _: &Patch, out: &mut Outgoing) -> SystemResult {
        let leavers = self.search.as_ref().map(Search::leavers);
        self.transfer.send(world, leavers.unwrap_or_default(), out)
    }

    fn receive(
        &mut self,
        world: &mut World,
        _: &Patch,
        arrivals: &[Arrival<'_>],
        rounds_left: u8,
        _: &mut Outgoing,
    ) -> SystemResult {
        self.transfer.receive(world, arrivals, rounds_left)
    }
}
