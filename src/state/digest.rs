//! Hashes of the state. Users keep them for good, so what is hashed, and in which order, never changes.

use super::kept::{ListedSystem, system_item};
use super::naming::names_for_digest;
use super::records::{CHUNK, One, ValueSink, chunks, refused};
use super::tables::{ListedTable, ListedTables, component_item};
use super::values::ListedValues;
use super::visit::{ContainerVisitor, Visitor, visit_container, visit_world};
use crate::base::codec::{AnySlice, Codec, ValueHasher};
use crate::base::error::Error;
use crate::container::{Container, Timeline};
use crate::parallel::{Cost, Pool, reduce_blocks};
use crate::schedule::Roster;
use crate::system::Runner;
use crate::world::{SavedHandler, World};
use serde::{Serialize, Serializer};
use std::any::Any;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A 128-bit hash of a container's state or a world's, from [`Container::digest`] or [`World::digest`]. It prints
/// as 32 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub(crate) u128);

impl From<Digest> for u128 {
    fn from(digest: Digest) -> Self {
        digest.0
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Container {
    /// A hash of the state that a checkpoint would hold, in which all NaNs are equal and the order of map
    /// entries does not count. Equal runs have equal digests. The order of handlers is left out.
    ///
    /// # Errors
    /// [`Error::Unsaveable`] as for [`save`](Self::save), or a failing `Serialize`.
    pub fn digest(&mut self) -> Result<Digest, Error> {
        self.prepare_to_save()?;
        let mut digester = Digester::new(Scope::Container);
        visit_container(self, &mut digester)?;
        Ok(Digest(digester.hasher.finish()))
    }
}

impl World {
    /// A hash of the world alone: its entities, with their ids, order, handles and saved components, and its
    /// saved resources. Unlike [`Container::digest`] it runs nothing, and does not depend on which systems
    /// there are: it leaves out time, the seed, change ticks, events and topics.
    ///
    /// # Errors
    /// [`Error::Unsaveable`] for a component or a resource that is neither saved nor transient, or a failing
    /// `Serialize`.
    pub fn digest(&self) -> Result<Digest, Error> {
        let mut digester = Digester::new(Scope::World);
        visit_world(self, &mut digester)?;
        Ok(Digest(digester.hasher.finish()))
    }

    /// A quick hash for telling one run's start from another's: of the resources, and of each table's length and some
    /// evenly spaced chunks of its rows. What cannot be saved is left out.
    #[cfg(feature = "csv")]
    pub(crate) fn rough_digest(&self) -> Digest {
        const CHUNKS_OF_A_TABLE: usize = 16;
        let mut digester = Digester::new(Scope::World);
        let tables = ListedTables::of(self).ok();
        for table in tables
            .iter()
            .flat_map(ListedTables::all)
            .filter(|it| it.len() > 0)
        {
            digester.numbers([table.len()].into_iter());
            let stride = table.len().div_ceil(CHUNK * CHUNKS_OF_A_TABLE);
            for rows in chunks(table.len()).step_by(stride) {
                drop(digester.chunk(table, rows));
            }
        }
        if let Ok(values) = ListedValues::of_resources(self) {
            drop(values.without_links().give_to(&mut digester));
        }
        Digest(digester.hasher.finish())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Container,
    World,
}

struct Digester {
    hasher: ValueHasher,
    scope: Scope,
}

impl Digester {
    fn new(scope: Scope) -> Self {
        Self {
            hasher: ValueHasher::default(),
            scope,
        }
    }

    fn record(&mut self, item: &str, value: &dyn erased_serde::Serialize) -> Result<(), Error> {
        (value.serialize(&mut self.hasher)).map_err(|reason| refused(item, reason))
    }

    /// As a record of a `Vec` of them, but with no call for each.
    fn numbers(&mut self, numbers: impl Iterator<Item: Serialize>) {
        (self.hasher.collect_seq(numbers)).expect("numbers can always be hashed");
    }

    /// Chunks are hashed apart, on the pool, and combined over a tree.
    fn rows(&mut self, table: &ListedTable<'_>, pool: &Pool) -> Result<(), Error> {
        let (count, scope) = (table.len().div_ceil(CHUNK), self.scope);
        let hash_chunk = |(): (), chunk: usize| {
            let mut digester = Self::new(scope);
            digester.chunk(table, chunk * CHUNK..table.len().min((chunk + 1) * CHUNK))?;
            Ok(digester.hasher.finish())
        };
        let combine = |low: Result<u128, Error>, high: Result<u128, Error>| {
            Ok(ValueHasher::of_pair(low?, high?))
        };
        pool.start_for(count)?;
        let hash = reduce_blocks(pool, &Cost::default(), ((), count), hash_chunk, combine);
        self.record("a table", &hash.transpose()?)
    }

    fn chunk(&mut self, table: &ListedTable<'_>, rows: Range<usize>) -> Result<(), Error> {
        self.numbers(
            table.values.entities()[rows.clone()]
                .iter()
                .map(|entity| entity.index()),
        );
        for column in &table.columns {
            if let Some(codec) = column.codec {
                let values = table.values.slice(column.info.id).slice(rows.clone());
                (codec.hash(values, &mut self.hasher))
                    .map_err(|reason| refused(&component_item(column.info), reason))?;
            }
            // Ticks count stages, which depend on the systems.
            if let (Some(ticks), Scope::Container) =
                (table.values.ticks(column.info.id), self.scope)
            {
                self.numbers(
                    rows.clone()
                        .map(|row| (ticks.added(row), ticks.changed(row))),
                );
            }
        }
        Ok(())
    }
}

impl ValueSink for Digester {
    fn one(&mut self, item: &str, codec: Codec, value: &dyn Any) -> Result<(), Error> {
        self.record(item, &One(codec.view, value))
    }

    fn many(&mut self, item: &str, codec: Codec, values: AnySlice<'_>) -> Result<(), Error> {
        chunks(values.len()).try_for_each(|range| {
            (codec.hash(values.slice(range), &mut self.hasher))
                .map_err(|reason| refused(item, reason))
        })
    }
}

impl Visitor for Digester {
    fn entities(&mut self, world: &World) -> Result<(), Error> {
        let (mut tables, slots) = (ListedTables::of(world)?, world.store.slots());
        if self.scope == Scope::World {
            tables.tables.retain(|table| table.len() > 0);
        }
        let names = names_for_digest(world, &tables.components())?;
        self.record("the entities", &tables.counts(world))?;
        chunks(slots.len())
            .for_each(|range| self.numbers(range.map(|index| slots.generation(index))));
        for table in tables.all() {
            let mut head = table.head(&names);
            (head.columns.iter_mut())
                .for_each(|column| column.has_ticks &= self.scope == Scope::Container);
            self.record("a table", &head)?;
            self.rows(table, &world.ambient.pool)?;
        }
        (slots.free_list().chunks(CHUNK))
            .for_each(|free| self.numbers(free.iter().map(|entity| entity.index())));
        let mut handles = world
            .names
            .handles
            .iter()
            .map(|(handle, entity)| (handle, entity.index()));
        chunks(world.names.handles.len()).try_for_each(|_| {
            self.record("the handles", &Vec::from_iter(handles.by_ref().take(CHUNK)))
        })
    }

    fn values(&mut self, world: &World) -> Result<(), Error> {
        let values = match self.scope {
            Scope::Container => ListedValues::of(world)?,
            Scope::World => ListedValues::of_resources(world)?,
        };
        self.record("the resources", &values.index())?;
        values.give_to(self)
    }

    /// They were no part of the first release's digest.
    fn handlers(&mut self, _: &Arc<[SavedHandler]>) -> Result<(), Error> {
        Ok(())
    }

    fn system(&mut self, runner: &mut Runner, world: &World) -> Result<(), Error> {
        let system = ListedSystem::of(runner, world)?;
        let item = system_item(&system.handle);
        self.record(&item, &system.record.progress)?;
        self.record(&item, &system.record.kept)?;
        system.give_to(self)
    }
}

impl ContainerVisitor for Digester {
    fn timeline(&mut self, mut timeline: Timeline) -> Result<(), Error> {
        // It is no state, and without it digests show whether a model depends on the setting.
        timeline.strict_commands = false;
        self.record("the timeline", &timeline)
    }

    /// Only the handles were part of the first release's digest.
    fn roster(&mut self, roster: Arc<Roster>) -> Result<(), Error> {
        let handles = Vec::from_iter(roster.systems.iter().map(|system| &*system.handle));
        self.record("the systems", &handles)
    }
}
