//! Changing many entities in a row, faster than one by one and with the same result.

use super::World;
use super::bundle::{Bundle, ComponentSink};
use crate::component::Component;
use crate::entity::Entity;
use crate::error::Error;
use crate::storage::{Location, TableId};
use std::ptr::NonNull;

/// An iterator's size hint is trusted this far, in case it lies.
const MOST_BYTES_AHEAD: usize = 1 << 30;

/// The most columns whose addresses the fast loop keeps on the stack.
const MOST_PLAIN_COLUMNS: usize = 16;

/// A smaller table is likely to be in the cache already.
const FEWEST_ROWS_TO_PREFETCH: usize = 1 << 15;

impl World {
    /// Starts loading what despawning `soon`, and then `later`, will touch. Finding a row takes its slot,
    /// so slots are asked for first.
    #[inline]
    pub(crate) fn prefetch_despawns(&self, soon: Entity, later: Entity) {
        self.slots.prefetch(later);
        if let Some((table, location)) = self
            .table_of(soon)
            .filter(|(table, _)| table.len() >= FEWEST_ROWS_TO_PREFETCH)
        {
            table.prefetch_row(location.row as usize);
            // The last rows will fill the gaps, and their slots must then be told.
            self.slots.prefetch(table.entities()[table.len() - 8]);
        }
    }

    /// Spawns each bundle, under its id if a command buffer reserved one, and returns the new entities.
    /// After an error, the items that follow are still in `rows`.
    #[inline]
    pub(crate) fn spawn_rows<B: Bundle>(
        &mut self,
        mut rows: impl Iterator<Item = (Option<Entity>, B)>,
    ) -> Result<&[Entity], Error> {
        // An empty batch must not create its table, since that sets the order of rows.
        let Some((reserved, bundle)) = rows.next() else {
            return self
                .bundles
                .register::<B>(&mut self.components, &mut self.sparse)
                .map(|_| &[][..]);
        };
        let first = self.spawn_row(reserved, bundle)?;
        let first = self.slots.locate(first).expect("just spawned");
        let expected = rows
            .size_hint()
            .0
            .min(MOST_BYTES_AHEAD / (size_of::<B>() + size_of::<(Entity, Location)>()));
        self.tables[first.table].make_room(expected);
        if reserved.is_none() {
            self.slots.make_room(expected);
        }
        let bundle = self
            .bundles
            .register::<B>(&mut self.components, &mut self.sparse)?;
        let info = &self.bundles.infos[bundle];
        if info.is_plain && info.components.len() <= MOST_PLAIN_COLUMNS {
            // SAFETY: the bundle is `B` and plain, and an entity of it alone has just gone to this table.
            unsafe { self.fill_table(bundle, first.table, rows) }?;
        } else {
            rows.try_for_each(|(reserved, bundle)| self.spawn_row(reserved, bundle).map(drop))?;
        }
        Ok(&self.tables[first.table].entities()[first.row as usize..])
    }

    /// Looks the columns up once for as many rows as fit, instead of once per value.
    ///
    /// # Safety
    /// `bundle` is `B`'s position. It has at most `MOST_PLAIN_COLUMNS` components, none sparse or tracked,
    /// which are exactly the table's.
    #[inline]
    unsafe fn fill_table<B: Bundle>(
        &mut self,
        bundle: usize,
        id: TableId,
        mut rows: impl Iterator<Item = (Option<Entity>, B)>,
    ) -> Result<(), Error> {
        let (table, slots) = (&mut self.tables[id], &mut self.slots);
        let (mut starts, mut room) = ([NonNull::dangling(); MOST_PLAIN_COLUMNS], 0);
        rows.try_for_each(|(reserved, values)| {
            if room == 0 {
                room = table.make_room(1);
                for (start, &component) in starts
                    .iter_mut()
                    .zip(&self.bundles.infos[bundle].components)
                {
                    *start = table.column(component).expect("the bundle's table").start();
                }
            }
            let location = Location {
                table: id,
                row: table.len() as u32,
            };
            let entity = match reserved {
                None => slots.allocate(location),
                Some(entity) if slots.is_reserved(entity) => {
                    slots.place(entity, location);
                    entity
                }
                Some(_) => return Err(Error::WrongWorld {}),
            };
            room -= 1;
            // SAFETY: there is room, and the writer fills every column at once.
            let row = unsafe { table.push_row(entity) };
            values.unpack(&mut PlainWriter {
                starts: &starts,
                column: 0,
                row,
            });
            Ok(())
        })
    }
}

/// `starts` has the column of each type that `put` will be given, and `row` is free in all of them.
struct PlainWriter<'a> {
    starts: &'a [NonNull<u8>; MOST_PLAIN_COLUMNS],
    column: usize,
    row: usize,
}

impl ComponentSink for PlainWriter<'_> {
    #[inline(always)]
    fn put<T: Component>(&mut self, value: T) {
        // SAFETY: the type's documentation, and `Bundle`'s contract.
        unsafe {
            self.starts[self.column]
                .cast::<T>()
                .add(self.row)
                .write(value)
        };
        self.column += 1;
    }
}
