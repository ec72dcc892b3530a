//! The field from above, as a looping GIF.

use crate::field::{Cell, Field};
use crate::model::{Grass, RIPE, Sheep, Wolf};
use crate::support::{Failure, Sim};
use gif::{Encoder, Frame, Repeat};
use serde::{Deserialize, Serialize};
use weft_ecs::prelude::*;

/// The most pixels on a side. Of a field with more cells than this, the top left corner is shown.
const MAX_PIXELS: u16 = 400;
const FRAME_CENTISECONDS: u16 = 12;

/// An index into `PALETTE`.
#[derive(Serialize, Deserialize, Clone, Copy)]
enum Colour {
    Grazed,
    Ripe,
    Sheep,
    Wolf,
}

const PALETTE: [[u8; 3]; 4] = [[38, 52, 36], [62, 128, 62], [245, 245, 235], [240, 70, 45]];

pub struct Animation {
    encoder: Encoder<Vec<u8>>,
    /// The cells shown along a side.
    cells: u16,
    pixels_per_cell: u16,
}

impl Animation {
    /// Starts with a frame of the world as it is.
    pub fn new(sim: &mut Sim) -> Result<Self, Failure> {
        let cells = Field::side_in(sim)?.min(MAX_PIXELS);
        let pixels_per_cell = MAX_PIXELS / cells;
        let side = cells * pixels_per_cell;
        let mut encoder = Encoder::new(Vec::new(), side, side, PALETTE.as_flattened())?;
        encoder.set_repeat(Repeat::Infinite)?;
        let mut animation = Self {
            encoder,
            cells,
            pixels_per_cell,
        };
        animation.add_frame(sim)?;
        Ok(animation)
    }

    pub fn add_frame(&mut self, sim: &mut Sim) -> Result<(), Failure> {
        let colours = self.colour_cells(sim)?;
        let scale = usize::from(self.pixels_per_cell);
        let pixels: Vec<u8> = (colours.iter())
            .flat_map(|row| std::iter::repeat_n(row, scale).flatten())
            .flat_map(|&colour| std::iter::repeat_n(colour as u8, scale))
            .collect();
        let side = self.cells * self.pixels_per_cell;
        let mut frame = Frame::from_indexed_pixels(side, side, pixels, None);
        frame.delay = FRAME_CENTISECONDS;
        Ok(self.encoder.write_frame(&frame)?)
    }

    pub fn finish(self) -> Result<Vec<u8>, Failure> {
        Ok(self.encoder.into_inner()?)
    }

    fn colour_cells(&self, sim: &mut Sim) -> Result<Vec<Vec<Colour>>, Failure> {
        let cells = self.cells;
        let mut rows = vec![vec![Colour::Grazed; cells.into()]; cells.into()];
        let dabs = sim.gather(|world| Ok(dabs(world, cells)))?;
        for (Cell([x, y]), colour) in dabs.into_iter().flatten() {
            rows[usize::from(y)][usize::from(x)] = colour;
        }
        Ok(rows)
    }
}

/// What `world` has in the first `cells` columns and rows, in the order of painting.
fn dabs(world: &World, cells: u16) -> Vec<(Cell, Colour)> {
    let mut dabs = Vec::new();
    let mut paint = |&Cell([x, y]): &Cell, colour: Colour| {
        if x.max(y) < cells {
            dabs.push((Cell([x, y]), colour));
        }
    };
    for (cell, grass) in world.query::<(&Cell, &Grass)>().iter() {
        if grass.height == RIPE {
            paint(cell, Colour::Ripe);
        }
    }
    for (cell, _) in world.query::<(&Cell, &Sheep)>().iter() {
        paint(cell, Colour::Sheep);
    }
    for (cell, _) in world.query::<(&Cell, &Wolf)>().iter() {
        paint(cell, Colour::Wolf);
    }
    dabs
}
