//! The square of cells that everything lives on. Its opposite edges are joined.

use crate::support::{Failure, Sim};
use serde::{Deserialize, Serialize};
use weft_ecs::prelude::*;

/// The column and row of an animal or a tuft of grass.
#[derive(Component, Serialize, Deserialize, Clone, Copy)]
pub struct Cell(pub [u16; 2]);

impl Cell {
    pub fn point(self) -> [f32; 2] {
        self.0.map(f32::from)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Field {
    pub side: u16,
}

impl Field {
    pub fn side_in(sim: &mut Sim) -> Result<u16, Failure> {
        Ok(sim.gather(|world| Ok(world.resource::<Self>()?.side))?[0])
    }

    pub fn moved(&self, Cell([x, y]): Cell, [right, down]: [i32; 2]) -> Cell {
        let along = |from: u16, by: i32| (i32::from(from) + by).rem_euclid(self.side.into()) as u16;
        Cell([along(x, right), along(y, down)])
    }
}
