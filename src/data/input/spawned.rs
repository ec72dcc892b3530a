//! The entities of a population, by table and by key.

use super::flaw::listed;
use super::keys::KeyIndex;
use crate::base::entity::Entity;
use std::fmt;

/// What [`Population::spawn`](super::Population::spawn) has spawned.
///
/// # Panics
/// Each method panics if the population had no table of the given name.
pub struct Spawned(pub(super) Vec<SpawnedTable>);

pub(super) struct SpawnedTable {
    pub(super) name: String,
    pub(super) index: KeyIndex,
    pub(super) entities: Vec<Entity>,
}

impl Spawned {
    /// The entity that has this key, which is compared as text. With
    /// [`integer_keys`](super::Population::integer_keys), give the number.
    #[track_caller]
    pub fn get(&self, table: &str, key: impl ToString) -> Option<Entity> {
        let table = self.table(table);
        Some(table.entities[table.index.find(&key.to_string())? as usize])
    }

    /// In the order of the table's rows.
    #[track_caller]
    pub fn entities(&self, table: &str) -> &[Entity] {
        &self.table(table).entities
    }

    /// In the order of [`entities`](Self::entities). There are none if the table has no key.
    #[track_caller]
    pub fn keys<'s>(&'s self, table: &str) -> impl ExactSizeIterator<Item = &'s str> + use<'s> {
        self.table(table).index.keys.iter()
    }

    #[track_caller]
    fn table(&self, name: &str) -> &SpawnedTable {
        match self.0.iter().find(|table| table.name == name) {
            Some(table) => table,
            None => panic!(
                "the population has no table `{name}`; it has {}",
                listed(self.0.iter().map(|table| &table.name))
            ),
        }
    }
}

/// Prints how many entities each table has.
impl fmt::Debug for Spawned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes = (self.0.iter()).map(|table| (&table.name, table.entities.len()));
        f.debug_map().entries(sizes).finish()
    }
}
