//! Encoding the entities that leave. It changes nothing in the world.

use super::labels::Labels;
use super::search::Leaver;
use crate::base::codec::{Pieces, Saving};
use crate::base::entity::Entity;
use crate::patches::fields::{put_field, put_number};
use crate::patches::parcel::{USE_KEYS, explain};
use crate::store::{ComponentId, ComponentInfo, TableId, TableValues};
use crate::world::World;
use rustc_hash::FxHashMap;

/// Why an entity may not leave, as the rest of a sentence about it.
pub(super) struct Obstacle {
    /// `None` if it is not known which of several it is.
    pub(super) entity: Option<Entity>,
    pub(super) reason: String,
}

/// What the leavers have become.
#[derive(Default)]
pub(super) struct Encoded {
    pub(super) bodies: Vec<(usize, Vec<u8>)>,
    /// Each component that its destination might not know.
    pub(super) doubts: Vec<(usize, ComponentId)>,
}

/// Its lists are kept only for their memory.
#[derive(Default)]
pub(super) struct Departure {
    /// The position in `Encoded::bodies` for each destination so far.
    bodies: FxHashMap<usize, usize>,
    /// The destination and the row of each leaver of one table.
    leavers: Vec<(u32, u32)>,
    /// The body of each of the table's groups.
    groups: Vec<usize>,
    sparse_values: Vec<SparseValue>,
    column: Column,
    pieces: Pieces,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SparseValue {
    component: ComponentId,
    group: usize,
    /// That of its entity in the group.
    position: usize,
    row: u32,
}

/// The values of one component that leave one table.
#[derive(Default)]
struct Column {
    /// In the table or the sparse set, group after group.
    rows: Vec<u32>,
    /// For a sparse component, the position in its group of each row's entity.
    members: Vec<usize>,
    /// The groups that have a value, and where their rows end.
    groups: Vec<usize>,
    ends: Vec<usize>,
}

impl Column {
    fn clear(&mut self) {
        self.rows.clear();
        self.members.clear();
        self.groups.clear();
        self.ends.clear();
    }

    fn add_group(&mut self, group: usize, rows: impl Iterator<Item = u32>) {
        self.rows.extend(rows);
        self.groups.push(group);
        self.ends.push(self.rows.len());
    }
}

/// Ids differ between a run and its resumption, and so must not decide which error comes first.
fn by_name(info: &ComponentInfo) -> (&str, &str) {
    (&info.name, info.path)
}

impl Departure {
    /// `leavers` are alive, and in the order of a query.
    pub(super) fn encode(
        &mut self,
        world: &World,
        labels: &mut Labels,
        leavers: &[Leaver],
    ) -> Result<Encoded, Obstacle> {
        let mut encoded = Encoded::default();
        self.bodies.clear();
        let locate = |leaver: &Leaver| {
            let location = world.store.slots().locate(leaver.entity);
            (leaver.destination as u32, location.expect("it is alive"))
        };
        let located = Vec::from_iter(leavers.iter().map(locate));
        for neighbours in located.chunk_by(|a, b| a.1.table == b.1.table) {
            self.leavers.clear();
            (self.leavers).extend(neighbours.iter().map(|(to, at)| (*to, at.row)));
            self.leavers.sort_unstable();
            self.encode_table(world, labels, neighbours[0].1.table, &mut encoded)?;
        }
        Ok(encoded)
    }

    /// Adds one group to the body for each destination of the table's leavers.
    fn encode_table(
        &mut self,
        world: &World,
        labels: &mut Labels,
        table: TableId,
        encoded: &mut Encoded,
    ) -> Result<(), Obstacle> {
        let table = world.store.values_in_table(table);
        self.begin_groups(world, table, encoded);
        let mut infos = Vec::from_iter(table.components());
        infos.sort_unstable_by_key(|info| by_name(info));
        for info in infos {
            self.encode_column(world, labels, table, info, encoded)?;
        }

        let mut values = std::mem::take(&mut self.sparse_values);
        values.sort_unstable();
        let info_of = |values: &[SparseValue]| world.store.components().info(values[0].component);
        let mut sets = Vec::from_iter(values.chunk_by(|a, b| a.component == b.component));
        sets.sort_unstable_by_key(|values| by_name(info_of(values)));
        for values in sets {
            self.column.clear();
            (self.column.members).extend(values.iter().map(|value| value.position));
            for values in values.chunk_by(|a, b| a.group == b.group) {
                (self.column).add_group(values[0].group, values.iter().map(|value| value.row));
            }
            let set = world.store.values_in_set(values[0].component);
            self.encode_column(world, labels, set, info_of(values), encoded)?;
        }
        self.sparse_values = values;

        for &body in &self.groups {
            put_field(&mut encoded.bodies[body].1, |_| {});
        }
        Ok(())
    }

    /// It also lists the rows for the table's columns, and the leavers' sparse values.
    fn begin_groups(&mut self, world: &World, table: TableValues<'_>, encoded: &mut Encoded) {
        self.groups.clear();
        self.column.clear();
        self.sparse_values.clear();
        for (group, leavers) in self.leavers.chunk_by(|a, b| a.0 == b.0).enumerate() {
            let destination = leavers[0].0 as usize;
            let body = *self.bodies.entry(destination).or_insert_with(|| {
                encoded.bodies.push((destination, Vec::new()));
                encoded.bodies.len() - 1
            });
            put_number(&mut encoded.bodies[body].1, leavers.len());
            self.groups.push(body);
            (self.column).add_group(group, leavers.iter().map(|&(_, row)| row));
            for (position, &(_, row)) in leavers.iter().enumerate() {
                for (component, row) in world.store.sparse_rows(table.entities()[row as usize]) {
                    self.sparse_values.push(SparseValue {
                        component,
                        group,
                        position,
                        row: row as u32,
                    });
                }
            }
        }
    }

    /// Adds `self.column`, whose rows are those of `owner`, to its groups.
    fn encode_column(
        &mut self,
        world: &World,
        labels: &mut Labels,
        owner: TableValues<'_>,
        info: &ComponentInfo,
        encoded: &mut Encoded,
    ) -> Result<(), Obstacle> {
        let (column, name) = (&self.column, &info.name);
        let obstacle = |row: Option<usize>, reason: String| Obstacle {
            entity: row.map(|row| owner.entities()[row]),
            reason,
        };
        let first_row = Some(column.rows[0] as usize);
        if info.link.is_some() {
            let reason = format!("it has the relation `{name}`; {USE_KEYS}");
            return Err(obstacle(first_row, reason));
        }
        let pieces = match world.catalogue.saved.of_component(info) {
            Saving::Saved(codec) => {
                let values = owner.slice(info.id);
                (codec.encode_lists(values, &column.rows, &column.ends, &mut self.pieces))
                    .map_err(|(stuck, row)| {
                        obstacle(row, format!("its component `{name}` {}", explain(&stuck)))
                    })?;
                Some(&self.pieces)
            }
            Saving::Transient(_) => None,
            Saving::Unknown => {
                let reason = format!(
                    "its component `{name}` cannot be saved; derive `Serialize` and `Deserialize` for it (and \
                     call `register_saved` if it is generic or an array), or mark it `#[component(transient)]`"
                );
                return Err(obstacle(first_row, reason));
            }
        };
        let (label, mut start) = (labels.of(info), 0);
        for (piece, (&group, &end)) in column.groups.iter().zip(&column.ends).enumerate() {
            let (destination, body) = &mut encoded.bodies[self.groups[group]];
            let members = column.members.get(start..end).unwrap_or_default();
            put_field(body, |body| body.extend_from_slice(&label.bytes));
            put_field(body, |body| {
                members.iter().for_each(|&it| put_number(body, it))
            });
            put_field(body, |body| {
                pieces.iter().for_each(|it| it.append_to(piece, body))
            });
            (encoded.doubts).extend((!label.is_sure).then_some((*destination, info.id)));
            start = end;
        }
        Ok(())
    }
}
