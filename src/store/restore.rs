//! Building a store's entities from saved parts, beside the present ones, and then swapping them in.
//!
//! The parts come from a file, so every invariant that the unsafe code relies on is checked here.

use super::Store;
use super::component::{ComponentId, ComponentInfo, Components};
use super::population::Population;
use super::slots::{Location, TableId};
use super::table::Table;
use super::ticks::Tick;
use crate::base::codec::Batch;
use crate::base::entity::Entity;

/// Some rows of one column, on their way in from a checkpoint.
pub(crate) struct ColumnPart {
    pub(crate) component: ComponentId,
    pub(crate) values: Vec<Box<dyn Batch>>,
    /// When each was added and last changed, if the component is tracked.
    pub(crate) ticks: Vec<(Tick, Tick)>,
}

/// An `Err` says what is wrong with the parts.
impl Population {
    /// Slots come first.
    pub(crate) fn add_slots(&mut self, generations: &[u32]) -> Result<(), &'static str> {
        generations
            .iter()
            .try_for_each(|&generation| self.slots.restore_slot(generation))
            .ok_or("a generation is zero")
    }

    /// Tables come in creation order, beginning with the one for no components.
    pub(crate) fn add_table(
        &mut self,
        position: usize,
        set: &[ComponentId],
        components: &Components,
    ) -> Result<TableId, &'static str> {
        if set.iter().any(|&id| components.info(id).sparse) {
            return Err("a table has a sparse component");
        }
        let table = self.tables.find_or_create(set.to_vec(), components);
        let is_sound =
            table.index() == position && self.tables[table].components().count() == set.len();
        is_sound
            .then_some(table)
            .ok_or("a table or a column occurs twice")
    }

    pub(crate) fn add_rows(
        &mut self,
        table: TableId,
        indices: &[u32],
        columns: Vec<ColumnPart>,
        components: &Components,
    ) -> Result<(), &'static str> {
        let first = self.tables[table].len();
        let place = |(&index, row): (&u32, usize)| {
            self.slots.restore_entity(
                index,
                Location {
                    table,
                    row: row as u32,
                },
            )
        };
        let entities: Option<Vec<Entity>> = indices.iter().zip(first..).map(place).collect();
        let entities = entities.ok_or("an entity has no slot, or has two rows")?;
        append(&mut self.tables[table], &entities, columns, components)
    }

    /// After all the tables.
    pub(crate) fn add_sparse(
        &mut self,
        indices: &[u32],
        column: ColumnPart,
        components: &Components,
    ) -> Result<(), &'static str> {
        if !components.info(column.component).sparse {
            return Err("a sparse set has a component of the tables");
        }
        let entities: Vec<Entity> = indices
            .iter()
            .map(|&index| self.living(index))
            .collect::<Result<_, _>>()?;
        self.sparse.create(components.info(column.component));
        let set = self.sparse.get_mut(column.component).expect("just created");
        append(
            set.announce(&entities)?,
            &entities,
            vec![column],
            components,
        )
    }

    /// After all the tables.
    pub(crate) fn set_free_list(&mut self, free: Vec<u32>) -> Result<(), &'static str> {
        self.slots
            .restore_free_list(free)
            .ok_or("the free list has a slot twice, or one that is in use")
    }

    pub(crate) fn living(&self, index: u32) -> Result<Entity, &'static str> {
        self.slots
            .living(index)
            .ok_or("a dead entity has a component or a handle")
    }
}

/// Adds whole rows. It changes nothing unless `parts` fills every column with its own type.
fn append(
    table: &mut Table,
    entities: &[Entity],
    mut parts: Vec<ColumnPart>,
    components: &Components,
) -> Result<(), &'static str> {
    let fills = |component: ComponentId| {
        let info = components.info(component);
        parts.iter().any(|part| {
            part.component == component
                && part.values.iter().all(|batch| info.is_type_of(&**batch))
                && part.values.iter().map(|batch| batch.len()).sum::<usize>() == entities.len()
                && part.ticks.len() == if info.tracked { entities.len() } else { 0 }
        })
    };
    if parts.len() != table.components().count() || !table.components().all(fills) {
        return Err("a column's values do not fit its table");
    }
    table.make_room(entities.len());
    let first = table.len();
    for part in &mut parts {
        let column = table.column_mut(part.component).expect("it fills one");
        let mut len = first;
        for batch in &mut part.values {
            let count = batch.len();
            // SAFETY: there is room, the type and the count were checked, and the batch gives its values up.
            unsafe { column.append(len, batch.forget_items(), count) };
            len += count;
        }
        column.append_ticks(&part.ticks);
    }
    // SAFETY: each column has just been given a value for each.
    unsafe { table.push_rows(entities) };
    Ok(())
}

impl Store {
    /// Makes a type known that the program has not used in this store, and returns its id here.
    pub(crate) fn adopt(&mut self, info: &ComponentInfo) -> ComponentId {
        self.components.adopt(info)
    }

    /// Undoes [`adopt`](Self::adopt) after a load has failed. `count` is how many types there were before.
    pub(crate) fn disown_since(&mut self, count: usize) {
        self.components.disown_since(count);
    }

    /// Swaps in a population that was built with this store's components, and leaves the old one in its
    /// place. Returns whether table numbers now mean other tables.
    pub(crate) fn swap_population(&mut self, population: &mut Population) -> bool {
        let are_tables_new = population.tables.succeed(&self.tables);
        // Queries that were declared for a sparse type count on its set.
        self.components
            .infos()
            .iter()
            .filter(|info| info.sparse)
            .for_each(|info| population.sparse.create(info));
        population.sparse.list_members();
        std::mem::swap(&mut self.slots, &mut population.slots);
        std::mem::swap(&mut self.tables, &mut population.tables);
        std::mem::swap(&mut self.sparse, &mut population.sparse);
        if are_tables_new {
            // They remember tables by number.
            self.bundles = Default::default();
        }
        are_tables_new
    }
}
