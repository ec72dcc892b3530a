//! Spawning entities from whole columns of values, whose types the caller does not know.

use super::Store;
use super::component::{ComponentId, ComponentInfo};
use crate::base::codec::Batch;
use crate::base::entity::Entity;
use crate::base::unwind::FirstPanic;
use std::any::TypeId;

/// The values of some entities that will share a table. It owns those that have not been spawned yet.
pub(crate) struct Newcomers {
    count: usize,
    spawned: usize,
    columns: Vec<Values>,
}

struct Values {
    component: ComponentId,
    type_id: TypeId,
    /// For a sparse component, the rising positions of the newcomers that have it. Otherwise all do.
    members: Option<Vec<usize>>,
    /// The first of `left` values, which the batch has given up.
    next: *mut u8,
    left: usize,
    size: usize,
    drop: Option<unsafe fn(*mut u8)>,
    _memory: Box<dyn Batch>,
}

impl Values {
    /// Hands `count` values over to the caller.
    fn take(&mut self, count: usize) -> *mut u8 {
        self.left = self.left.checked_sub(count).expect("so many are left");
        let first = self.next;
        self.next = first.wrapping_add(count * self.size);
        first
    }

    /// The position of the newcomer that the next sparse value belongs to.
    fn next_member(&self) -> Option<usize> {
        let members = self.members.as_ref()?;
        members.get(members.len() - self.left).copied()
    }
}

impl Drop for Values {
    fn drop(&mut self) {
        let mut panics = FirstPanic::default();
        while let Some(drop) = self.drop.filter(|_| self.left > 0) {
            let value = self.take(1);
            // SAFETY: it is of the type that `drop` is for, and has been handed to nobody else.
            panics.catch(|| unsafe { drop(value) });
        }
        panics.resume_unless_unwinding();
    }
}

impl Newcomers {
    /// So many entities, without a component yet.
    pub(crate) fn new(count: usize) -> Self {
        Self {
            count,
            spawned: 0,
            columns: Vec::new(),
        }
    }

    /// Gives a component to all of them or, if it is sparse, to those at the positions `members`. An `Err` says
    /// what is wrong with the parts.
    pub(crate) fn add(
        &mut self,
        info: &ComponentInfo,
        members: Option<Vec<usize>>,
        mut batch: Box<dyn Batch>,
    ) -> Result<(), &'static str> {
        let are_rising_positions = |members: &Vec<usize>| {
            members.is_sorted_by(|a, b| a < b) && members.last().is_none_or(|&it| it < self.count)
        };
        let fits = self.spawned == 0
            && info.is_type_of(&*batch)
            && info.sparse == members.is_some()
            && members.as_ref().is_none_or(are_rising_positions)
            && batch.len() == members.as_ref().map_or(self.count, Vec::len)
            && self.components().all(|other| other != info.id);
        if !fits {
            return Err("a component's values do not fit their entities");
        }
        self.columns.push(Values {
            component: info.id,
            type_id: info.type_id,
            members,
            left: batch.len(),
            next: batch.forget_items().cast_mut(),
            size: info.layout.size(),
            drop: info.drop,
            _memory: batch,
        });
        Ok(())
    }

    /// How many are yet to be spawned.
    pub(crate) fn len(&self) -> usize {
        self.count - self.spawned
    }

    pub(crate) fn components(&self) -> impl Iterator<Item = ComponentId> {
        self.columns.iter().map(|values| values.component)
    }
}

impl Store {
    /// Spawns the next `count` newcomers, at least one, as if one by one. It runs no user code, and panics unless
    /// their components are this store's.
    pub(crate) fn spawn_newcomers(&mut self, newcomers: &mut Newcomers, count: usize) -> &[Entity] {
        assert!((1..=newcomers.len()).contains(&count));
        let mut in_table = Vec::with_capacity(newcomers.columns.len());
        for values in &newcomers.columns {
            let info = self.components.info(values.component);
            let is_ours = (info.type_id, info.sparse) == (values.type_id, values.members.is_some());
            assert!(is_ours, "the entities were decoded for another world");
            match info.sparse {
                true => self.sparse.create(info),
                false => in_table.push(info.id),
            }
        }
        self.slots.check_ids_left(count);
        let id = self.tables.find_or_create(in_table, &self.components);
        let (table, tick) = (&mut self.tables[id], self.ticks.now);
        let first_row = table.len();
        table.make_room(count);
        for values in &mut newcomers.columns {
            if let Some(column) = table.column_mut(values.component) {
                // SAFETY: the type was checked, there is room, and the values are handed over.
                unsafe { column.write_behind(first_row, values.take(count), count) };
                if column.ticks().is_some() {
                    (0..count).for_each(|_| column.append_ticks(&[(tick, tick)]));
                }
            }
        }
        // SAFETY: the table has exactly the columns that were just written, and enough ids are left.
        unsafe { table.adopt_rows(first_row..first_row + count, id, &mut self.slots) };

        let (entities, first) = (&table.entities()[first_row..], newcomers.spawned);
        newcomers.spawned += count;
        for values in &mut newcomers.columns {
            while let Some(&entity) = values.next_member().and_then(|it| entities.get(it - first)) {
                let set = self.sparse.get_mut(values.component).expect("just created");
                set.make_room();
                // SAFETY: as for a table's column. The entity is new and a member only once, so the set lacks it.
                unsafe {
                    (set.column()).write_behind(set.values().len(), values.take(1), 1);
                    self.sparse.adopt(values.component, entity, tick);
                }
            }
        }
        entities
    }
}
