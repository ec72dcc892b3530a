//! A layer as the world holds it, and as checkpoints do.

use super::board::Board;
use super::layer::{AnyLattice, Layer};
use crate::base::entity::Entity;
use crate::base::error::{Error, LAYER_PREFIX};
use crate::base::type_name::short_name;
use crate::system::Declare;
use crate::world::{Keeper, ResourceId, World};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A resource that users cannot name. So none can reach a world but through [`register`](Self::register), which
/// sees to it that it hears of despawns.
pub(super) struct Stored<L: Layer> {
    pub(super) lattice: L::Lattice,
    pub(super) board: Board,
    /// What was read from a checkpoint, until it is admitted. The board has no cells until then.
    unchecked: Option<Saved<L::Lattice>>,
}

/// Cells are their numbers. Both orders affect what happens later.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Occupancy")]
struct Saved<Shape> {
    lattice: Shape,
    empty_cells: Vec<u32>,
    /// Each with its cell, by cell and then in their order there.
    occupants: Vec<(Entity, u32)>,
}

impl<L: Layer> Stored<L> {
    pub(super) fn empty(lattice: L::Lattice) -> Self {
        let mut board = Board::unlisted(lattice.cell_count(), L::SHARED);
        for cell in 0..lattice.cell_count() as u32 {
            board.list_vacancy(cell);
        }
        Self {
            lattice,
            board,
            unchecked: None,
        }
    }

    /// What checkpoints, plans and errors call the resource.
    pub(super) fn name() -> String {
        [LAYER_PREFIX, L::NAME].concat()
    }

    /// Makes the world ready to hold the layer, whether that is then added or loaded.
    pub(super) fn register(world: &mut World) -> Result<ResourceId, Error> {
        #[cfg(feature = "checkpoint")]
        (world.register_saved::<Self>(&Self::name())).map_err(|_| Error::InvalidArgument {
            argument: "the layer",
            reason: format!(
                "`{}` is named `{}`, as another is; give it a `NAME` of its own",
                short_name::<L>(),
                L::NAME
            ),
        })?;
        world.resources.register_as::<Self>(Self::name);
        Ok((world.catalogue.keepers).register::<Self>(&mut world.resources))
    }

    /// Declares that a system reads or writes the layer.
    pub(super) fn declare(declare: &mut Declare<'_>, is_write: bool) -> ResourceId {
        let id = Self::register(declare.world).unwrap_or_else(|error| {
            declare.refuse(format!("cannot be added, since {error}"));
            declare.world.resources.register_as::<Self>(Self::name)
        });
        if (declare.needs.uses.iter()).any(|it| it.id == id && (it.is_write || is_write)) {
            declare.refuse(format!(
                "conflicts with itself: it takes `OccupancyMut<{}>` and reaches that layer again; keep only the `OccupancyMut`, which can read too",
                short_name::<L>()
            ));
        }
        if is_write && declare.needs.access.is_transient {
            declare.refuse(format!(
                "is transient, so it may not write layer `{}`; use `Occupancy`",
                L::NAME
            ));
        }
        declare.resource::<Self>(is_write, true)
    }
}

impl<L: Layer> Keeper for Stored<L> {
    fn forget(&mut self, despawned: &[Entity]) {
        for &entity in despawned {
            self.board.remove(entity);
        }
    }

    fn tie(&self, entity: Entity) -> Option<String> {
        (self.board.cell_of(entity)).map(|_| format!("occupies a cell of layer `{}`", L::NAME))
    }

    fn admit(&mut self, is_alive: &dyn Fn(Entity) -> bool) -> Result<(), String> {
        if let Some(saved) = self.unchecked.take() {
            self.board = saved.board(L::SHARED, is_alive)?;
        }
        Ok(())
    }
}

impl<Shape: AnyLattice> Saved<Shape> {
    fn board(&self, is_shared: bool, is_alive: &dyn Fn(Entity) -> bool) -> Result<Board, String> {
        let cell_count = self.lattice.cell_count();
        // This comes first, so that a small file cannot ask for much memory.
        let listed = self.empty_cells.len() + self.occupants.chunk_by(|a, b| a.1 == b.1).count();
        if listed != cell_count {
            return Err(format!("lists {listed} of its {cell_count} cells"));
        }
        let mut board = Board::unlisted(cell_count, is_shared);
        let mut previous = None;
        for &(entity, cell) in &self.occupants {
            if !is_alive(entity) {
                return Err(format!("holds entity {entity}, which is not alive"));
            }
            if board.cell_of(entity).is_some() {
                return Err(format!("holds entity {entity} twice"));
            }
            if cell as usize >= cell_count || Some(cell) < previous {
                return Err(format!("has cell {cell} out of range or out of order"));
            }
            if Some(cell) == previous && !is_shared {
                return Err(format!(
                    "has several entities in cell {cell}, but the layer is not shared"
                ));
            }
            board.place(entity, cell);
            previous = Some(cell);
        }
        for &cell in &self.empty_cells {
            if cell as usize >= cell_count || !board.list_vacancy(cell) {
                return Err(format!("wrongly lists cell {cell} as empty"));
            }
        }
        Ok(board)
    }
}

impl<L: Layer> Serialize for Stored<L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(saved) = &self.unchecked {
            return saved.serialize(serializer);
        }
        let occupants_of = |cell: u32| self.board.occupants(cell).iter().map(move |&it| (it, cell));
        let cells = 0..self.lattice.cell_count() as u32;
        let saved = Saved {
            lattice: self.lattice,
            empty_cells: self.board.vacancies().cells().to_vec(),
            occupants: cells.flat_map(occupants_of).collect(),
        };
        saved.serialize(serializer)
    }
}

impl<'de, L: Layer> Deserialize<'de> for Stored<L> {
    fn deserialize<R: Deserializer<'de>>(deserializer: R) -> Result<Self, R::Error> {
        let saved = Saved::<L::Lattice>::deserialize(deserializer)?;
        Ok(Self {
            lattice: saved.lattice,
            board: Board::unlisted(0, L::SHARED),
            unchecked: Some(saved),
        })
    }
}
