//! Drawing the boids, each as a stroke whose hue is its heading.

use crate::model::{Heading, Position, Side};
use crate::support::{Failure, Sim};
use glam::{Vec2, Vec3};
use std::collections::BTreeMap;
use weft_ecs::Error;
use weft_ecs::prelude::*;

/// The picture's width and height.
pub const PIXELS: usize = 1024;

/// In the model's units.
const STROKE: f32 = 0.6;
/// In pixels. It keeps the boids of a tiny flock from filling the picture.
const LONGEST_STROKE: f32 = 24.0;

const BACKGROUND: Vec3 = Vec3::new(0.03, 0.03, 0.06);

/// Rows of red, green and blue.
pub fn draw(sim: &mut Sim) -> Result<Vec<[u8; 3]>, Failure> {
    let boids = sim.gather(|world| Ok(world.len()))?.iter().sum();
    let mut light = vec![BACKGROUND; PIXELS * PIXELS];
    if let Sim::Plain(container) = sim {
        shine(container.world(), boids, |pixel, more| light[pixel] += more)?;
    } else {
        // A patch sends the pixels that it lights, however many boids it has.
        let lit_pixels = |world: &World| {
            let mut lit: BTreeMap<usize, Vec3> = BTreeMap::new();
            shine(world, boids, |pixel, more| {
                *lit.entry(pixel).or_default() += more
            })?;
            Ok(Vec::from_iter(lit))
        };
        for (pixel, more) in sim.gather(lit_pixels)?.into_iter().flatten() {
            light[pixel] += more;
        }
    }
    let expose = |light: Vec3| (255.0 * (1.0 - (-light).exp())).to_array().map(|x| x as u8);
    Ok(light.into_iter().map(expose).collect())
}

/// Gives `add` each pixel of each stroke in `world`, with its light. The whole model has so many `boids`.
fn shine(world: &World, boids: usize, mut add: impl FnMut(usize, Vec3)) -> Result<(), Error> {
    let scale = PIXELS as f32 / world.resource::<Side>()?.0;
    let length = (STROKE * scale).clamp(1.0, LONGEST_STROKE) as usize;
    // The more boids share a pixel, the less light each gives.
    let brightness = f32::min(2.0, 0.8 * (PIXELS * PIXELS) as f32 / boids as f32);
    for (position, heading) in &world.query::<(&Position, &Heading)>() {
        for step in 0..length {
            let at = position.0 * scale - heading.0 * step as f32;
            let [x, y] = at.to_array().map(|x| (x + PIXELS as f32) as usize % PIXELS);
            let fade = 1.0 - step as f32 / length as f32;
            add(y * PIXELS + x, brightness * fade * hue(heading.0));
        }
    }
    Ok(())
}

/// Red, green and blue point a third of a turn apart.
fn hue(heading: Vec2) -> Vec3 {
    let primaries = [Vec2::X, Vec2::new(-0.5, 0.866), Vec2::new(-0.5, -0.866)];
    Vec3::from(primaries.map(|primary| (0.55 + 0.45 * primary.dot(heading)).powi(2)))
}
