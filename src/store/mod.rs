//! All the raw memory of entities and their components.
//!
//! A [`Store`] tells nobody of a change: that is the world's job. The only user code that it runs is
//! destructors, clones, a batch's iterator or function, a sort's keys, and the functions of [`Component`] when a
//! type is registered. Any can panic.

mod append;
mod buffer;
mod bundle;
mod checks;
mod clone;
mod column;
mod component;
mod copy;
mod generate;
mod lookup;
mod member_rows;
mod memberships;
#[cfg(feature = "patches")]
mod newcomers;
mod occupancy;
mod order;
mod population;
mod read_ahead;
mod remove;
mod restore;
mod row_ids;
mod rows;
mod share;
mod slots;
mod sort;
mod sparse;
mod sparse_view;
mod spread;
mod starts;
mod stretch;
mod table;
mod tables;
mod ticks;
mod visit;

pub use bundle::{Bundle, BundleTypes, ComponentSink};
pub use component::{
    Component, Copier, DetectClone, DetectNoClone, Link, LinkedComponent, Relation, Tracked,
};

pub(crate) use buffer::CACHE_LINE;
pub(crate) use component::{Acquaintance, ComponentId, ComponentInfo, Components, assert_writable};
pub(crate) use copy::StoreCopy;
#[cfg(feature = "patches")]
pub(crate) use newcomers::Newcomers;
pub(crate) use population::Population;
pub(crate) use read_ahead::ReadAhead;
pub(crate) use restore::ColumnPart;
pub(crate) use row_ids::ConsecutiveIds;
pub(crate) use share::Share;
pub(crate) use slots::{Location, NewId, Slots, TableId};
pub(crate) use sparse::{SparseSet, SparseSets};
pub(crate) use sparse_view::SparseView;
pub(crate) use stretch::{Form, Onlookers, Progress, Recorded, Recorders};
pub(crate) use table::{ROWS_AT_ONCE, Table};
pub(crate) use tables::Tables;
pub(crate) use ticks::{RowTicks, Tick, Ticks};
pub(crate) use visit::TableValues;

use crate::base::error::Error;
use bundle::Bundles;

/// The entities of one world and the values of their components.
///
/// Its parts must agree: each living slot names the row that holds its entity, and each column has one
/// value of its own type for each row. Only this module can change them, so only it can break that.
#[derive(Default)]
pub struct Store {
    slots: Slots,
    components: Components,
    tables: Tables,
    sparse: SparseSets,
    bundles: Bundles,
    /// The memory that the latest restore replaced, for the next to fill. It holds no values.
    spare: Option<Population>,
    /// Present once many commands have been applied together.
    stretches: Option<Box<stretch::Scratch>>,
    /// Present once rows have been sorted.
    sorter: Option<Box<sort::Sorter>>,
    generating: generate::Paces,
    /// The components of the latest entity that was cloned. It is kept for its memory.
    to_clone: Vec<ComponentId>,
    /// What changes are stamped with and compared against, outside the systems of a stage.
    pub(crate) ticks: Ticks,
}

/// The parts. They give the addresses of values, but only the store's own methods give the values.
impl Store {
    #[inline]
    pub(crate) fn slots(&self) -> &Slots {
        &self.slots
    }

    #[inline]
    pub(crate) fn components(&self) -> &Components {
        &self.components
    }

    /// Before any system is added, since each keeps the number.
    pub(crate) fn set_patch(&mut self, patch: u32) {
        self.components.patch = patch;
    }

    #[inline]
    pub(crate) fn tables(&self) -> &Tables {
        &self.tables
    }

    #[inline]
    pub(crate) fn sparse(&self) -> &SparseSets {
        &self.sparse
    }
}

impl Store {
    pub(crate) fn register<T: Component>(&mut self) -> ComponentId {
        let id = self.components.register::<T>();
        self.components.set_acquaintance(id, Acquaintance::Declared);
        if T::SPARSE {
            self.sparse.create(self.components.info(id));
        }
        id
    }

    /// By component id.
    pub(crate) fn acquaintances(&self) -> Vec<Acquaintance> {
        self.components
            .infos()
            .iter()
            .map(|info| info.acquaintance)
            .collect()
    }

    /// Notes that all that was declared since `known` was taken is a transient system's.
    pub(crate) fn note_only_observed(&mut self, known: &[Acquaintance]) {
        for position in 0..self.components.infos().len() {
            let acquaintance = known
                .get(position)
                .copied()
                .unwrap_or(Acquaintance::Observed);
            (self.components).set_acquaintance(self.components.infos()[position].id, acquaintance);
        }
    }

    /// Registers the component types of `B`, and returns them. It fails if one occurs twice.
    #[inline]
    pub(crate) fn register_bundle<B: Bundle>(&mut self) -> Result<&[ComponentId], Error> {
        let position = self.bundle_position::<B>()?;
        Ok(&self.bundles.infos[position].components)
    }

    /// The component types of `B`, if it is registered.
    #[inline]
    pub(crate) fn components_of_bundle<B: Bundle>(&self) -> &[ComponentId] {
        let position = self.bundles.position(std::any::TypeId::of::<B>());
        position.map_or(&[], |position| &self.bundles.infos[position].components)
    }

    #[inline]
    fn bundle_position<B: Bundle>(&mut self) -> Result<usize, Error> {
        (self.bundles).register::<B>(&mut self.components, &mut self.sparse)
    }

    /// Sets aside the ids that the recorders of a stage have handed out, until their spawns are applied.
    pub(crate) fn reserve_ids(&mut self, shares: &[Share]) {
        self.slots.reserve_taken(shares);
    }

    /// Lets the queries of systems forget tables that have been emptied.
    #[inline]
    pub(crate) fn review_occupancy(&mut self) {
        self.tables.review_occupancy();
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        (self.spare, self.stretches, self.sorter) = (None, None, None);
        self.slots.shrink_to_fit();
        self.tables.iter_mut().for_each(Table::shrink_to_fit);
        self.sparse.shrink_to_fit();
    }
}
