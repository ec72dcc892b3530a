//! What a script can ask of whatever runs it. The engine and the reference each implement this.

use crate::model::{Bundle, Id};

/// One term of a query, for one entity.
pub enum Slot<'a> {
    Absent,
    Read(u64),
    Write(&'a mut u64),
}

pub struct Row<'a> {
    pub id: Id,
    pub slots: [Slot<'a>; 2],
}

/// A parallel loop's function.
pub type RowFn<'f, R> = dyn Fn(Row<'_>) -> R + Sync + 'f;
pub type RecordingRowFn<'f> = dyn Fn(Row<'_>, &mut dyn Record) + Sync + 'f;

/// The value of a reduction.
pub struct Fold {
    /// Shows the order of the operands, whatever the brackets.
    pub order: Vec<u64>,
    /// Its rounding shows the brackets.
    pub sum: f64,
}

impl Fold {
    pub fn combine(mut self, next: Self) -> Self {
        self.order.extend(next.order);
        self.sum += next.sum;
        self
    }
}

/// A query, in a system whose commands have the type `Commands`.
pub trait Rows<Commands> {
    fn each(&mut self, visit: &mut dyn FnMut(Row<'_>));
    fn one(&mut self, id: Id) -> Option<Row<'_>>;
    fn par_each(&mut self, block_rows: usize, visit: &RowFn<'_, ()>);
    fn par_record(
        &mut self,
        block_rows: usize,
        commands: &mut Commands,
        visit: &RecordingRowFn<'_>,
    );
    fn par_reduce(&mut self, block_rows: usize, map: &RowFn<'_, Fold>) -> Option<Fold>;
    fn par_collect(&mut self, block_rows: usize, map: &RowFn<'_, Option<u64>>) -> Vec<u64>;
}

/// A command that returns nothing.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    Insert(Id, Bundle),
    Remove(Id, usize),
    Despawn(Id),
    SpawnBatch(Bundle, u64),
    Custom { seed: u64, may_fail: bool },
}

pub trait Record {
    /// Returns no id in a row system or a parallel loop.
    fn spawn(&mut self, bundle: Bundle) -> Option<Id>;
    fn record(&mut self, change: Change);
}

/// The arguments of an ordinary system or a condition.
pub struct Params<'a, Commands> {
    pub queries: Vec<&'a mut dyn Rows<Commands>>,
    pub read_resource: Option<u64>,
    pub written_resource: Option<&'a mut u64>,
    pub commands: Option<&'a mut Commands>,
}

impl<Commands> Default for Params<'_, Commands> {
    fn default() -> Self {
        Self {
            queries: Vec::new(),
            read_resource: None,
            written_resource: None,
            commands: None,
        }
    }
}

/// The whole world, as exclusive systems, custom commands and the container's owner have it.
pub trait WholeWorld {
    fn spawn(&mut self, bundle: Bundle) -> Id;
    /// Like `despawn`, returns whether the entity was alive.
    fn insert(&mut self, id: Id, bundle: Bundle) -> bool;
    fn remove(&mut self, id: Id, component: usize) -> Option<u64>;
    fn despawn(&mut self, id: Id) -> bool;
    fn get(&self, id: Id, component: usize) -> Option<u64>;
    fn resource(&mut self, resource: usize) -> &mut u64;
}
