//! The user's types: made from rows, kept until all is checked, and then put into the world.

use super::decoder::Decoder;
use super::field_names::want_fields;
use super::flaw::{Flaw, Rejection};
use super::header::Header;
use super::keys::KeyList;
use super::row::{Row, Sink, Wanted};
use crate::base::entity::Entity;
use crate::base::error::Error;
use crate::network::Edge;
use crate::store::{Bundle, Component, ComponentId, Store};
use crate::world::World;
use serde::de::DeserializeOwned;
use std::marker::PhantomData;

/// Reads each row as an `R`, and keeps the `T` that `make` turns it into.
pub(super) struct Made<R, T, F> {
    make: F,
    decoder: Decoder,
    values: Vec<T>,
    row_type: PhantomData<fn(R)>,
}

impl<R, T, F> Made<R, T, F> {
    pub(super) fn new(make: F) -> Self {
        Self {
            make,
            decoder: Decoder::new(&Header(Vec::new())),
            values: Vec::new(),
            row_type: PhantomData,
        }
    }
}

impl<R: DeserializeOwned, T, F: FnMut(R) -> Result<T, Rejection>> Sink for Made<R, T, F> {
    fn want(&self, wanted: &mut Wanted) {
        want_fields::<R>(wanted);
    }

    fn begin(&mut self, header: &Header) -> Result<(), Flaw> {
        self.decoder = Decoder::new(header);
        Ok(())
    }

    fn take(&mut self, row: &Row<'_>) -> Result<(), Flaw> {
        let value =
            (self.make)(self.decoder.decode(row)?).map_err(|Rejection { column, reason }| {
                let spelling = row.header.find(&column).map(|it| row.column_name(it));
                Flaw::new(reason).at(spelling.unwrap_or(&column))
            })?;
        self.values.push(value);
        Ok(())
    }
}

/// The world while it is changed. A handler's failure is held back, so that the population is completed.
pub(super) struct Spawning<'w> {
    pub(super) world: &'w mut World,
    pub(super) result: Result<(), Error>,
}

impl Spawning<'_> {
    #[inline]
    fn note(&mut self, result: Result<(), Error>) {
        if result.is_err() {
            let earlier = std::mem::replace(&mut self.result, Ok(()));
            self.result = self.world.first_failure(earlier, result);
        }
    }

    /// As `World::spawn_batch`, which gives no ids if a handler fails.
    fn spawn<B: Bundle>(&mut self, bundles: Vec<B>) -> Vec<Entity> {
        let upcoming = |world: &World, ahead: usize| world.store.slots().upcoming(ahead);
        let mut entities = Vec::from_iter((0..bundles.len()).map(|row| upcoming(self.world, row)));
        let mut bundles = bundles.into_iter();
        let unheard = (self.world).spawn_unheard(bundles.by_ref().map(|bundle| ((), bundle)));
        self.note(unheard);
        // Either none is left or all are, and then handlers may take ids in between.
        for (bundle, entity) in bundles.zip(&mut entities) {
            *entity = upcoming(self.world, 0);
            let heard = self.world.try_spawn((), bundle).map(drop);
            self.note(heard);
        }
        entities
    }
}

/// Lists the component types of a bundle, or refuses it.
pub(super) type Register = fn(&mut Store) -> Result<&[ComponentId], Error>;

/// The bundles of a table.
pub(super) trait Bundles {
    /// `None` for a table with no file.
    fn sink(&mut self) -> Option<&mut dyn Sink>;

    /// Gives a table with no file its rows.
    fn make_from(&mut self, _keys: &KeyList) {}

    fn spawn(&mut self, spawning: &mut Spawning<'_>) -> Vec<Entity>;
}

impl<R: DeserializeOwned, B: Bundle, F: FnMut(R) -> Result<B, Rejection>> Bundles
    for Made<R, B, F>
{
    fn sink(&mut self) -> Option<&mut dyn Sink> {
        Some(self)
    }

    fn spawn(&mut self, spawning: &mut Spawning<'_>) -> Vec<Entity> {
        spawning.spawn(std::mem::take(&mut self.values))
    }
}

pub(super) struct FromKeys<B, F> {
    pub(super) make: F,
    pub(super) bundles: Vec<B>,
}

impl<B: Bundle, F: FnMut(&str) -> B> Bundles for FromKeys<B, F> {
    fn sink(&mut self) -> Option<&mut dyn Sink> {
        None
    }

    fn make_from(&mut self, keys: &KeyList) {
        self.bundles = keys.iter().map(&mut self.make).collect();
    }

    fn spawn(&mut self, spawning: &mut Spawning<'_>) -> Vec<Entity> {
        spawning.spawn(std::mem::take(&mut self.bundles))
    }
}

/// For each row that a sink has taken, the entities that it joins.
pub(super) type Pairs<'p> = &'p mut dyn Iterator<Item = (Entity, Entity)>;

/// The values of a column of links, or of an edge list.
pub(super) trait Joins: Sink {
    /// Fails now if `insert` would.
    fn prepare(&self, _world: &mut World) -> Result<(), Error> {
        Ok(())
    }

    /// A pair is left out if a handler has despawned an entity that it needs.
    fn insert(&mut self, spawning: &mut Spawning<'_>, pairs: Pairs<'_>);
}

impl<R: DeserializeOwned, E: Edge, F: FnMut(R) -> Result<E, Rejection>> Joins for Made<R, E, F> {
    fn prepare(&self, world: &mut World) -> Result<(), Error> {
        world.register_edge::<E>()
    }

    fn insert(&mut self, spawning: &mut Spawning<'_>, pairs: Pairs<'_>) {
        let world = &*spawning.world;
        let edges =
            pairs
                .zip(std::mem::take(&mut self.values))
                .filter_map(|((from, to), value)| {
                    (world.contains(from) && world.contains(to)).then_some((from, to, value))
                });
        let edges = Vec::from_iter(edges);
        let inserted = spawning.world.insert_edges(edges);
        spawning.note(inserted);
    }
}

/// Keeps the rows themselves, since `make` needs the target too.
pub(super) struct LinkValues<R, F> {
    make: F,
    decoder: Decoder,
    rows: Vec<R>,
}

impl<R, F> LinkValues<R, F> {
    pub(super) fn new(make: F) -> Self {
        Self {
            make,
            decoder: Decoder::new(&Header(Vec::new())),
            rows: Vec::new(),
        }
    }
}

impl<R: DeserializeOwned, F> Sink for LinkValues<R, F> {
    fn want(&self, wanted: &mut Wanted) {
        want_fields::<R>(wanted);
    }

    fn begin(&mut self, header: &Header) -> Result<(), Flaw> {
        self.decoder = Decoder::new(header);
        Ok(())
    }

    fn take(&mut self, row: &Row<'_>) -> Result<(), Flaw> {
        self.rows.push(self.decoder.decode(row)?);
        Ok(())
    }
}

impl<R: DeserializeOwned, C: Component, F: FnMut(Entity, R) -> C> Joins for LinkValues<R, F> {
    fn insert(&mut self, spawning: &mut Spawning<'_>, pairs: Pairs<'_>) {
        for ((source, target), row) in pairs.zip(std::mem::take(&mut self.rows)) {
            if spawning.world.contains(source) {
                let inserted = spawning.world.insert(source, (self.make)(target, row));
                spawning.note(inserted);
            }
        }
    }
}
