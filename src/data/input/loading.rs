//! The steps from a declared population to its entities.

use super::flaw::listed;
use super::keys::KeyIndex;
use super::places::Places;
use super::reading::read;
use super::references::{TableKeys, index, refuse_cycles, resolve};
use super::row::Sink;
use super::sinks::Spawning;
use super::spawned::{Spawned, SpawnedTable};
use super::table::{EdgeList, InputTable, NO_ROW, Reference};
use crate::base::error::Error;
use crate::world::World;

#[derive(Default)]
pub(super) struct Declared<'a> {
    pub(super) tables: Vec<InputTable<'a>>,
    pub(super) edge_lists: Vec<EdgeList<'a>>,
    pub(super) with_integer_keys: Vec<String>,
}

fn misuse(reason: String) -> Error {
    let argument = "population";
    Error::InvalidArgument { argument, reason }
}

impl Declared<'_> {
    pub(super) fn load(mut self, world: &mut World) -> Result<Spawned, Error> {
        self.check_tables()?;
        self.find_tables()?;
        let keys = self.read_and_resolve()?;
        (self.edge_lists.iter()).try_for_each(|list| list.values.prepare(world))?;
        self.spawn(world, keys)
    }

    fn check_tables(&self) -> Result<(), Error> {
        // The user's world must not even learn of a type before all is checked.
        let mut store = World::new().store;
        for (position, table) in self.tables.iter().enumerate() {
            let refuse = |fault: String| Err(misuse(format!("the table `{}` {fault}", table.name)));
            if self.tables[..position]
                .iter()
                .any(|other| other.name == table.name)
            {
                return refuse("is declared twice; give each table a name of its own".into());
            }
            if table.keys.len() > 1 {
                return refuse("has more than one key; call `key` once".into());
            }
            let is_link =
                |name: &String| (table.links.iter()).any(|it| it.reference.column.name == *name);
            if let Some(column) = table.columns_with_cycles.iter().find(|name| !is_link(name)) {
                return refuse(format!(
                    "allows cycles in `{column}`, but has no link of that name"
                ));
            }
            let mut components = (table.register)(&mut store)?.to_vec();
            for link in &table.links {
                let component = (link.register)(&mut store)?[0];
                if components.contains(&component) {
                    return refuse(format!(
                        "gets `{}` twice; leave it to the link in `{}`",
                        store.components().info(component).name,
                        link.reference.column.name
                    ));
                }
                components.push(component);
            }
        }
        Ok(())
    }

    /// Looks up the table that each name stands for, and tells each column of keys whether they are integers.
    fn find_tables(&mut self) -> Result<(), Error> {
        let names = Vec::from_iter(self.tables.iter().map(|table| table.name.clone()));
        let has_keys =
            Vec::from_iter((self.tables.iter()).map(|it| it.file.is_none() || !it.keys.is_empty()));
        let find = |name: &str| match names.iter().position(|other| other == name) {
            Some(table) if has_keys[table] => Ok(table),
            Some(_) => Err(misuse(format!(
                "the table `{name}` needs a key; name its column with `key`"
            ))),
            None if names.is_empty() => Err(misuse(format!(
                "there is no table `{name}`; declare it with `table` or `distinct`"
            ))),
            None => Err(misuse(format!(
                "there is no table `{name}`, only {}; declare it with `table` or `distinct`",
                listed(&names)
            ))),
        };
        for name in &self.with_integer_keys {
            (self.tables[find(name)?].keys.iter_mut()).for_each(|key| key.has_integers = true);
        }
        let links =
            (self.tables.iter_mut().flat_map(|table| &mut table.links)).map(|it| &mut it.reference);
        for reference in links.chain(self.edge_lists.iter_mut().flat_map(|list| &mut list.ends)) {
            reference.table = find(&reference.table_name)?;
            reference.column.has_integers = self.with_integer_keys.contains(&reference.table_name);
        }
        Ok(())
    }

    fn read_and_resolve(&mut self) -> Result<Vec<TableKeys>, Error> {
        let (mut places, mut keys) = (Vec::new(), Vec::new());
        for table in &mut self.tables {
            let own_places = read_table(table)?;
            let index = match table.keys.first_mut() {
                Some(column) => index(column, &own_places)?,
                None => KeyIndex::default(),
            };
            let is_distinct = table.file.is_none();
            keys.push(TableKeys { index, is_distinct });
            places.push(own_places);
        }
        for (table, places) in self.tables.iter_mut().zip(&places) {
            let mut references = Vec::from_iter(table.links.iter_mut().map(|it| &mut it.reference));
            resolve(&mut references, places, &mut keys)?;
        }
        refuse_cycles(&self.tables, &places, &keys)?;
        drop(places);
        for list in &mut self.edge_lists {
            let [from, to] = &mut list.ends;
            let places = read(
                &list.file,
                &mut [&mut from.column, &mut to.column, &mut *list.values],
            )?;
            resolve(&mut [from, to], &places, &mut keys)?;
        }
        for (table, keys) in self.tables.iter_mut().zip(&keys) {
            table.bundles.make_from(&keys.index.keys);
        }
        Ok(keys)
    }

    fn spawn(mut self, world: &mut World, keys: Vec<TableKeys>) -> Result<Spawned, Error> {
        let result = Ok(());
        let mut spawning = Spawning { world, result };
        let spawned =
            Vec::from_iter(
                self.tables
                    .iter_mut()
                    .zip(keys)
                    .map(|(table, keys)| SpawnedTable {
                        name: table.name.clone(),
                        index: keys.index,
                        entities: table.bundles.spawn(&mut spawning),
                    }),
            );
        let entity =
            |reference: &Reference, row: u32| spawned[reference.table].entities[row as usize];
        for (table, own) in self.tables.iter_mut().zip(&spawned) {
            for link in &mut table.links {
                let mut pairs = (own.entities.iter().zip(&link.reference.targets))
                    .filter(|&(_, &target)| target != NO_ROW)
                    .map(|(&source, &target)| (source, entity(&link.reference, target)));
                link.values.insert(&mut spawning, &mut pairs);
            }
        }
        for list in &mut self.edge_lists {
            let [from, to] = &list.ends;
            let mut pairs = (from.targets.iter().zip(&to.targets))
                .map(|(&first, &second)| (entity(from, first), entity(to, second)));
            list.values.insert(&mut spawning, &mut pairs);
        }
        spawning.result.map(|()| Spawned(spawned))
    }
}

fn read_table(table: &mut InputTable<'_>) -> Result<Places, Error> {
    let Some(file) = &table.file else {
        return Ok(Places::default());
    };
    let mut sinks: Vec<&mut dyn Sink> = Vec::new();
    sinks.extend(table.keys.iter_mut().map(|key| key as &mut dyn Sink));
    sinks.extend(table.bundles.sink());
    sinks.extend(table.links.iter_mut().map(|link| link as &mut dyn Sink));
    read(file, &mut sinks)
}
