//! Naming an entity from another patch.

use crate::base::access::QueryAccess;
use crate::base::entity::Entity;
use crate::query::derive_support::{ReadOnlySeal, Row, Term};
use crate::query::{QueryData, ReadOnlyData};
use crate::store::{Components, SparseView, Store, Table, Ticks};
use crate::world::World;
use serde::{Deserialize, Serialize};
use std::fmt;

/// An entity and its patch, which means the same on every patch. A query gives it as it gives an [`Entity`].
///
/// It lasts until the entity migrates or dies. For a reference that lasts longer, use a [`Key`](super::Key).
/// Addresses sort by patch, and then as entities do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "Written", from = "Written")]
pub struct Address {
    patch: u32,
    // The parts of an `Entity`, which take less room beside the patch.
    index: u32,
    generation: u32,
}

/// It has an entity as tables do, so that they join. It is no `Entity`, since that may not leave its patch.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Address")]
struct Written {
    patch: u32,
    entity: u64,
}

impl From<Address> for Written {
    #[inline]
    fn from(address: Address) -> Self {
        Self {
            patch: address.patch,
            entity: u64::from(address.generation) << 32 | u64::from(address.index),
        }
    }
}

impl From<Written> for Address {
    #[inline]
    fn from(Written { patch, entity }: Written) -> Self {
        Self {
            patch,
            index: entity as u32,
            generation: (entity >> 32) as u32,
        }
    }
}

impl Address {
    /// The address of an entity of `world`.
    pub fn of(world: &World, entity: Entity) -> Self {
        Self::new(world.store.components().patch as usize, entity)
    }

    #[inline]
    pub(super) fn new(patch: usize, entity: Entity) -> Self {
        Self {
            patch: patch as u32,
            index: entity.index(),
            generation: entity.generation(),
        }
    }

    /// The number of the patch.
    #[inline]
    pub fn patch(self) -> usize {
        self.patch as usize
    }

    /// The entity's id, which means something only on its own patch.
    #[inline]
    pub fn entity(self) -> Entity {
        Entity::from_bits(Written::from(self).entity).unwrap_or(Entity::PLACEHOLDER)
    }
}

/// Prints `7v2@3` for entity `7v2` of patch 3.
impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.entity(), self.patch)
    }
}

// SAFETY: it touches no component and matches everything.
unsafe impl Term for Address {
    type Ids = u32;
    type Cursor<'w> = u32;
    const DENSE: bool = true;

    fn declare(_: &mut Store, _: &mut QueryAccess) {}

    #[inline]
    fn ids(components: &Components) -> u32 {
        components.patch
    }

    #[inline]
    fn open<'w>(patch: u32, _: SparseView<'w>, _: &'w Table, _: Ticks) -> Option<u32> {
        Some(patch)
    }
}

// SAFETY: it touches no component.
unsafe impl QueryData for Address {
    type Item<'w> = Self;
    type Slices<'w> = [Self; 1];
    type ReadOnly = Self;
    const CONTIGUOUS: bool = false;

    #[inline]
    fn shorten<'long: 'short, 'short>(item: Self::Item<'long>) -> Self::Item<'short> {
        item
    }

    #[inline]
    unsafe fn fetch<'w>(&patch: &Self::Cursor<'w>, row: Row) -> Self::Item<'w> {
        // SAFETY: an `Entity` needs no access.
        Self::new(patch as usize, unsafe { Entity::fetch(&(), row) })
    }

    #[inline]
    unsafe fn slices<'w>(&patch: &Self::Cursor<'w>, _: Row, entities: &'w [Entity]) -> [Self; 1] {
        [Self::new(patch as usize, entities[0])]
    }
}

// SAFETY: it writes nothing.
unsafe impl ReadOnlyData for Address {
    const SEAL: ReadOnlySeal = ReadOnlySeal;
}
