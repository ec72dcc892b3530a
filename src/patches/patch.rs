//! What a model may know of the patch that it runs on.

use super::cut::{Cut, Place};
use crate::world::World;

/// One part of a [`Cut`]. A system can take it as `Res<Patch>`. A plain container gets one that owns everything,
/// when an exchange is added to it.
#[derive(Clone, Debug)]
pub struct Patch {
    pub(super) index: usize,
    pub(super) cut: Cut,
}

impl Patch {
    /// The patch that `world` is. One that is in no cut is the only patch, and owns everything.
    pub fn of(world: &World) -> Self {
        world.resource::<Self>().cloned().unwrap_or_else(|_| Self {
            index: 0,
            cut: Cut::whole(),
        })
    }

    /// Its number, from 0.
    pub fn index(&self) -> usize {
        self.index
    }

    /// How many patches the cut has.
    pub fn count(&self) -> usize {
        self.cut.patch_count()
    }

    /// Whether a point or a key is this patch's. Exactly one patch owns each, unless it is not finite.
    ///
    /// # Panics
    /// If the cut divides another kind of place.
    #[track_caller]
    pub fn owns<P: Place>(&self, place: P) -> bool {
        if let Err(reason) = self.cut.check_divides::<P>() {
            panic!("`Patch::owns` {reason}");
        }
        self.cut.owner(place) == Some(self.index)
    }

    /// The corners `min` and `max` of its box, so that a set-up need visit only that. `None` unless the cut divides
    /// points in `D` dimensions.
    pub fn corners<const D: usize>(&self) -> Option<[[f64; D]; 2]> {
        let boxes = self.cut.boxes().filter(|boxes| boxes.axes.len() == D)?;
        let mut corners = [[0.0; D]; 2];
        for (number, (axis, part)) in boxes.parts_of(self.index).enumerate() {
            (corners[0][number], corners[1][number]) = (axis.edge(part), axis.edge(part + 1));
        }
        Some(corners)
    }
}
