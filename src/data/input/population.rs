//! Declaring the tables and edge lists that are spawned together.

use super::file::InputFile;
use super::flaw::Rejection;
use super::loading::Declared;
use super::sinks::{FromKeys, Made};
use super::spawned::Spawned;
use super::table::{EdgeList, InputTable, Reference};
use crate::base::error::Error;
use crate::base::type_name::debug_as_name;
use crate::network::Edge;
use crate::store::Bundle;
use crate::world::World;
use serde::de::DeserializeOwned;

/// Tables and edge lists, in CSV or Parquet, that are spawned together or not at all.
///
/// Tables have names of your choice, and may refer to each other in any order. The manual's page `populations.md`
/// lists what row types and files may look like.
///
/// ```no_run
/// use weft_ecs::data::Population;
/// use weft_ecs::prelude::*;
///
/// #[derive(Component, serde::Deserialize)]
/// struct Person {
///     age: u8,
/// }
/// #[derive(Component)]
/// #[component(relation)]
/// struct Home(Entity);
///
/// let mut world = World::new();
/// let mut population = Population::new();
/// population.distinct("households", |_key| ());
/// population
///     .table("people", "people.csv", |person: Person| Ok(person))
///     .link("household", "households", Home);
/// population.spawn(&mut world)?;
/// # Ok::<(), weft_ecs::Error>(())
/// ```
#[derive(Default)]
#[must_use = "nothing is read until `spawn` is called"]
pub struct Population<'a>(Declared<'a>);

debug_as_name!(['a] Population<'a>);

impl<'a> Population<'a> {
    /// One with no table yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a table with an entity for each row of `file`. `make` gets the rows in order, each read as an `R`: a
    /// struct whose fields name the columns, or `()`.
    pub fn table<R: DeserializeOwned + 'a, B: Bundle>(
        &mut self,
        name: &str,
        file: impl Into<InputFile>,
        make: impl FnMut(R) -> Result<B, Rejection> + 'a,
    ) -> &mut InputTable<'a> {
        let table = InputTable::new::<B>(name, Some(file.into()), Made::new(make));
        self.0.tables.push_mut(table)
    }

    /// Adds a table with no file. It has an entity for each distinct key that refers to it, in order of first
    /// appearance: in the tables as they were declared, and then in the edge lists.
    pub fn distinct<B: Bundle>(&mut self, name: &str, make: impl FnMut(&str) -> B + 'a) {
        let bundles = Vec::new();
        (self.0.tables).push(InputTable::new::<B>(name, None, FromKeys { make, bundles }));
    }

    /// Adds an edge for each row of `file`. `from` and `to` are each a column, and the table whose keys it holds.
    /// A repeated edge keeps its first position and its last value.
    pub fn edges<R: DeserializeOwned + 'a, E: Edge>(
        &mut self,
        file: impl Into<InputFile>,
        from: (&str, &str),
        to: (&str, &str),
        make: impl FnMut(R) -> Result<E, Rejection> + 'a,
    ) {
        self.0.edge_lists.push(EdgeList {
            file: file.into(),
            ends: [from, to].map(|(column, table)| Reference::new(column, table, false)),
            values: Box::new(Made::new(make)),
        });
    }

    /// Reads the keys of `table`, and all that refer to them, as whole numbers. Then `007`, `7` and `7.0` are one
    /// key, and `NA` is none. Without this, keys are text.
    pub fn integer_keys(&mut self, table: &str) {
        self.0.with_integer_keys.push(table.to_owned());
    }

    /// Reads and checks every file. Then it spawns the entities, table by table and row by row, and inserts the
    /// links and the edges.
    ///
    /// # Errors
    /// [`Error::BadTable`] or [`Error::Io`] for a file, and [`Error::InvalidArgument`] or
    /// [`Error::DuplicateComponent`] for the declarations. Nothing has changed then. If a
    /// [lifecycle handler](crate::Handler::added) fails, the population is completed and that error returned.
    pub fn spawn(self, world: &mut World) -> Result<Spawned, Error> {
        self.0.load(world)
    }
}
