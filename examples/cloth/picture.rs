//! Drawing the threads from above and to one side. The tautest are orange, and the far ones are pale.

use crate::report::{largest, threads};
use glam::{DQuat, DVec2, DVec3};
use weft_ecs::prelude::*;

pub const WIDTH: usize = 480;
const HEIGHT: usize = 360;
const PAPER: DVec3 = DVec3::new(250.0, 250.0, 245.0);
const SLACK: DVec3 = DVec3::new(40.0, 100.0, 170.0);
const TAUT: DVec3 = DVec3::new(240.0, 110.0, 20.0);

/// Rows of red, green and blue.
pub fn draw(world: &World) -> Vec<[u8; 3]> {
    // glam's `from_rotation_x` would use the platform's sine and cosine, whose last bits vary.
    let rotation = |axis: DVec3, angle: f64| {
        let (sine, cosine) = libm::sincos(angle / 2.0);
        DQuat::from_vec4((axis * sine).extend(cosine))
    };
    let turn = rotation(DVec3::X, 0.45) * rotation(DVec3::Y, -0.4);
    let mut lines = threads(world);
    for (ends, _) in &mut lines {
        *ends = ends.map(|end| turn * end);
    }
    // Near threads are drawn last, over the others.
    lines.sort_by(|(a, _), (b, _)| a[0].z.total_cmp(&b[0].z));

    let ends = || lines.iter().flat_map(|&(ends, _)| ends);
    let low = ends().fold(DVec3::INFINITY, DVec3::min);
    let high = ends().fold(DVec3::NEG_INFINITY, DVec3::max);
    let size = DVec2::new(WIDTH as f64, HEIGHT as f64);
    let scale = 0.92 * (size / (high - low).truncate()).min_element();
    let to_pixel = |end: DVec3| {
        (size / 2.0) + (end - low.midpoint(high)).truncate() * DVec2::new(scale, -scale)
    };
    let tautest = largest(lines.iter().map(|&(_, stretch)| stretch));

    let mut pixels = vec![PAPER; WIDTH * HEIGHT];
    for &(ends, stretch) in &lines {
        let tension = (stretch / tautest).max(0.0).sqrt();
        let distance = (high.z - ends[0].z) / (high.z - low.z);
        let colour = SLACK.lerp(TAUT, tension).lerp(PAPER, 0.7 * distance);
        draw_line(&mut pixels, ends.map(to_pixel), colour);
    }
    let to_bytes = |colour: &DVec3| colour.to_array().map(|part| part.round() as u8);
    pixels.iter().map(to_bytes).collect()
}

/// A pixel takes more of the colour the nearer it is to the line, which smooths the edges.
fn draw_line(pixels: &mut [DVec3], [from, to]: [DVec2; 2], colour: DVec3) {
    let (low, high, along) = (from.min(to), from.max(to) + 1.0, to - from);
    for y in low.y as usize..=high.y as usize {
        for x in low.x as usize..=high.x as usize {
            let offset = DVec2::new(x as f64, y as f64) - from;
            let nearest = along * (offset.dot(along) / along.length_squared()).clamp(0.0, 1.0);
            let pixel = &mut pixels[y * WIDTH + x];
            *pixel = pixel.lerp(colour, (1.0 - offset.distance(nearest)).max(0.0));
        }
    }
}
