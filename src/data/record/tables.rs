//! Declaring tables, and the systems that fill them.

use super::claim::is_table_name;
use super::columns::{Column, Constants, Kind, Misfit, Shape};
use super::components::Recorded;
use super::files::Spec;
use super::writer::{SharedWriter, Writer};
use crate::base::entity::Entity;
use crate::base::error::Error;
use crate::event::EventReader;
use crate::parallel::Pool;
use crate::parallel::slices::Parallel;
use crate::query::{Query, QueryFilter};
use crate::system::{IntoSystems, IsFunction, ParamFunction, SystemConfig, SystemParam};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::marker::PhantomData;

/// The most values of a table that are in memory at once, at eight bytes each, and that a Parquet file has.
const PART_CELLS: usize = 1 << 20;
/// A series grows slowly, and its last Parquet file is written anew at each checkpoint.
const SERIES_PART_ROWS: usize = 1 << 13;

/// What to [record](crate::Container::record), with a line for each table. `docs/recording.md` says which columns
/// a type has.
///
/// A row derives `Deserialize` as well as `Serialize`, since that shows its columns before there is any value.
///
/// ```
/// # use weft_ecs::prelude::*;
/// # use serde::{Deserialize, Serialize};
/// # #[derive(Component, Serialize, Deserialize)] struct Age(u8);
/// # #[derive(Component)] struct Sheep;
/// # #[derive(Serialize, Deserialize)] struct Birth { mother: Entity }
/// let tables = weft_ecs::data::Tables::new()
///     .series("flock", |sheep: Query<&Sheep>| sheep.len())
///     .entities_filtered::<&Age, With<Sheep>>("sheep").every(10)
///     .events::<Birth>("births");
/// ```
#[derive(Default)]
#[must_use = "pass it to `record`"]
pub struct Tables {
    pub(super) list: Vec<Table>,
    /// The first, which `record` reports.
    mistake: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Series,
    Rows,
    Events,
}

pub(super) struct Table {
    name: String,
    pub(super) content: Content,
    period: u64,
    pub(super) shape: Shape,
    pub(super) system: Box<dyn FnOnce(SharedWriter) -> SystemConfig + Send>,
}

impl Tables {
    /// No tables yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// A table with the row that a read-only system returns, for the starting state and after each pass.
    pub fn series<M: 'static, R: Serialize + Deserialize<'static>>(
        self,
        name: &str,
        system: impl ParamFunction<M, Output = R>,
    ) -> Self {
        let describe = |shape: &mut Shape| shape.add_type::<R>(None, false);
        self.add(name, Content::Series, describe, piped(system, write_one))
    }

    /// As [`series`](Self::series), for a row that is not `Deserialize`. The columns are those of `example`, in which
    /// every `Option` must be `Some`. A later row with data in another variant of an enum fails its pass.
    pub fn series_like<M: 'static, R: Serialize>(
        self,
        name: &str,
        example: &R,
        system: impl ParamFunction<M, Output = R>,
    ) -> Self {
        let describe = |shape: &mut Shape| shape.add_values(None, [example], None);
        self.add(name, Content::Series, describe, piped(system, write_one))
    }

    /// As [`series`](Self::series), for a system that returns any number of rows, such as a `Vec`.
    pub fn rows<
        M: 'static,
        R: Serialize + Deserialize<'static> + Send,
        I: IntoIterator<Item = R>,
    >(
        self,
        name: &str,
        system: impl ParamFunction<M, Output = I>,
    ) -> Self {
        let write = |writer: &mut Writer, rows: I, pool: &Pool| {
            // The writer takes them in batches, and so asks again after the end.
            let rows = rows.into_iter().fuse();
            writer.write_many(
                (rows.size_hint().0, rows),
                |value, row| row.put(&value),
                pool,
            )
        };
        let describe = |shape: &mut Shape| shape.add_type::<R>(None, false);
        self.add(name, Content::Rows, describe, piped(system, write))
    }

    /// A table with a row for each match of `Query<D>`, for the starting state and after each pass. It has the
    /// column `entity`, and those of each component under its type's name in snake case.
    pub fn entities<D: Recorded>(self, name: &str) -> Self {
        self.entities_filtered::<D, ()>(name)
    }

    /// As [`entities`](Self::entities), for the matches of `Query<D, F>`.
    pub fn entities_filtered<D: Recorded, F: QueryFilter + 'static>(self, name: &str) -> Self {
        let describe = |shape: &mut Shape| {
            shape.add_type::<Entity>(Some("entity".into()), false)?;
            D::describe(shape)
        };
        self.add(name, Content::Rows, describe, |writer: SharedWriter| {
            let system = move |mut query: Query<'_, (Entity, D), F>, parallel: Parallel<'_>| {
                writer.lock().write_many(
                    (query.len(), query.iter_mut()),
                    |(entity, item), row| row.put(&entity).and_then(|()| D::put(item, row)),
                    parallel.pool,
                )
            };
            system.into_config()
        })
    }

    /// A table with a row for each event of type `E`.
    pub fn events<E: Serialize + Deserialize<'static> + Send + Sync + 'static>(
        self,
        name: &str,
    ) -> Self {
        let describe = |shape: &mut Shape| shape.add_type::<E>(None, false);
        self.add(name, Content::Events, describe, |writer: SharedWriter| {
            let system = move |mut events: EventReader<'_, E>, parallel: Parallel<'_>| {
                let all = (events.len(), events.by_ref());
                let written =
                    (writer.lock()).write_many(all, |event, row| row.put(event), parallel.pool);
                events.clear();
                written
            };
            system.into_config()
        })
    }

    /// Thins the table that was declared last to the starting state and the passes that are multiples of `passes`.
    /// It is refused for a log of events, and for a system that reads events or removals.
    pub fn every(mut self, passes: u64) -> Self {
        let mistake = match self.list.last_mut() {
            None => "have an `every` before the first; put it after the table that it is for",
            Some(_) if passes == 0 => "have `every(0)`; the number of passes must be at least 1",
            Some(table) if table.content == Content::Events => {
                "have an `every` after a log of events, which holds them all; remove it"
            }
            Some(table) => {
                table.period = passes;
                return self;
            }
        };
        self.mistake.get_or_insert(mistake.into());
        self
    }

    fn add(
        mut self,
        name: &str,
        content: Content,
        describe: impl FnOnce(&mut Shape) -> Result<(), Misfit>,
        system: impl FnOnce(SharedWriter) -> SystemConfig + Send + 'static,
    ) -> Self {
        let mut shape = Shape::default();
        // Some file systems do not tell letter cases apart.
        let is_taken = (self.list.iter()).any(|it| it.name.to_lowercase() == name.to_lowercase());
        let mistake = match describe(&mut shape) {
            _ if !is_table_name(name) => Some(format!(
                "have the name {name:?}, which is no plain file name; use letters, digits, `_` and `-`"
            )),
            _ if is_taken => Some(format!("have the name `{name}` twice; rename one")),
            Err(misfit) => Some(format!(
                "have a row that cannot be recorded, in `{name}`: {misfit}"
            )),
            Ok(()) => None,
        };
        self.mistake = self.mistake.or(mistake);
        let (name, system) = (name.to_owned(), Box::new(system));
        self.list.push(Table {
            name,
            content,
            period: 1,
            shape,
            system,
        });
        self
    }

    /// Fails as recording them would for a mistake of their own.
    pub(crate) fn check(&self, constants: &Constants) -> Result<(), Error> {
        self.specs(constants).map(drop)
    }

    /// What each table's files look like, with these constant columns.
    pub(super) fn specs(&self, constants: &Constants) -> Result<Vec<Spec>, Error> {
        let specs = match &self.mistake {
            Some(mistake) => Err(mistake.clone()),
            None => self
                .list
                .iter()
                .map(|table| table.spec(constants))
                .collect(),
        };
        specs.map_err(|reason| Error::InvalidArgument {
            argument: "the tables",
            reason,
        })
    }
}

impl Table {
    fn spec(&self, constants: &Constants) -> Result<Spec, String> {
        let pass = Column {
            name: "pass".into(),
            kind: Kind::U64,
            is_optional: false,
        };
        let columns = [&constants.columns[..], &[pass], &self.shape.columns].concat();
        let mut names = FxHashSet::default();
        if let Some(twin) = columns.iter().find(|column| !names.insert(&column.name)) {
            return Err(format!(
                "have two columns named `{}`, in `{}`; rename a field or a type, as `#[serde(rename)]` and `#[component(name)]` can (a bare number is named `value`, so put it in a struct)",
                twin.name, self.name
            ));
        }
        let most_rows = if self.content == Content::Series {
            SERIES_PART_ROWS
        } else {
            usize::MAX
        };
        Ok(Spec {
            name: self.name.clone(),
            period: self.period,
            part_rows: (PART_CELLS / columns.len().next_power_of_two()).clamp(1, most_rows),
            columns,
        })
    }
}

impl fmt::Debug for Tables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_list().entries(self.list.iter().map(|it| &it.name))).finish()
    }
}

fn write_one<R: Serialize>(writer: &mut Writer, value: R, pool: &Pool) -> Result<(), Error> {
    writer.write(std::iter::once(&value), |value, row| row.put(value), pool)
}

/// A user's system, whose result goes to a writer.
struct Piped<S: ParamFunction<M>, M> {
    system: S,
    writer: SharedWriter,
    write: fn(&mut Writer, S::Output, &Pool) -> Result<(), Error>,
    marker: PhantomData<fn() -> M>,
}

struct IsPiped;

impl<S: ParamFunction<M>, M: 'static> ParamFunction<IsPiped> for Piped<S, M> {
    type Params = (S::Params, Parallel<'static>);
    type Output = Result<(), Error>;

    fn call(
        &mut self,
        (params, parallel): <Self::Params as SystemParam>::Item<'_>,
    ) -> Result<(), Error> {
        let output = self.system.call(params);
        (self.write)(&mut self.writer.lock(), output, parallel.pool)
    }
}

fn piped<S: ParamFunction<M>, M: 'static>(
    system: S,
    write: fn(&mut Writer, S::Output, &Pool) -> Result<(), Error>,
) -> impl FnOnce(SharedWriter) -> SystemConfig + Send + 'static {
    move |writer| {
        let piped = Piped {
            system,
            writer,
            write,
            marker: PhantomData,
        };
        IntoSystems::<(IsFunction, IsPiped)>::into_config(piped)
    }
}
