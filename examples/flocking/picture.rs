//! Drawing the boids, each as a stroke whose hue is its heading.

use crate::model::{Heading, Position, Side};
use glam::{Vec2, Vec3};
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
pub fn draw(world: &World) -> Result<Vec<[u8; 3]>, Error> {
    let scale = PIXELS as f32 / world.resource::<Side>()?.0;
    let length = (STROKE * scale).clamp(1.0, LONGEST_STROKE) as usize;
    // The more boids share a pixel, the less light each gives.
    let brightness = f32::min(2.0, 0.8 * (PIXELS * PIXELS) as f32 / world.len() as f32);

    let mut light = vec![BACKGROUND; PIXELS * PIXELS];
    for (position, heading) in &world.query::<(&Position, &Heading)>() {
        for step in 0..length {
            let at = position.0 * scale - heading.0 * step as f32;
            let [x, y] = at.to_array().map(|x| (x + PIXELS as f32) as usize % PIXELS);
            let fade = 1.0 - step as f32 / length as f32;
            light[y * PIXELS + x] += brightness * fade * hue(heading.0);
        }
    }
    let expose = |light: Vec3| (255.0 * (1.0 - (-light).exp())).to_array().map(|x| x as u8);
    Ok(light.into_iter().map(expose).collect())
}

/// Red, green and blue point a third of a turn apart.
fn hue(heading: Vec2) -> Vec3 {
    let primaries = [Vec2::X, Vec2::new(-0.5, 0.866), Vec2::new(-0.5, -0.866)];
    Vec3::from(primaries.map(|primary| (0.55 + 0.45 * primary.dot(heading)).powi(2)))
}
