//! The graphs that are measured.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};
use weft_ecs::networks::Edge;
use weft_ecs::prelude::*;

pub const NODES: u32 = 1_000_000;

#[derive(Edge, Clone, Copy, Serialize, Deserialize)]
pub struct Weight(pub f32);

/// Two nodes and a weight.
pub type PlainEdge = (u32, u32, f32);

/// Each node of a ring is joined to `each` of the `reach` that follow it. The edges are distinct if `reach` is under
/// half the ring, and come in random order.
pub fn ring(nodes: u32, each: u32, reach: u32) -> Vec<PlainEdge> {
    let (mut random, stride) = (Pcg64Mcg::seed_from_u64(1), reach / each);
    let mut edges = Vec::with_capacity(nodes as usize * each as usize);
    for from in 0..nodes {
        for step in 0..each {
            let ahead = 1 + step * stride + random.random_range(0..stride);
            edges.push((from, (from + ahead) % nodes, random.random()));
        }
    }
    edges.shuffle(&mut random);
    edges
}

/// Any node may be joined to any other.
pub fn scattered(nodes: u32, each: u32) -> Vec<PlainEdge> {
    ring(nodes, each, (nodes - 1) / 2)
}

pub fn between<E>(
    nodes: &[Entity],
    edges: &[PlainEdge],
    value: impl Fn(f32) -> E,
) -> impl Iterator<Item = (Entity, Entity, E)> {
    let node = |number: u32| nodes[number as usize];
    (edges.iter()).map(move |&(from, to, weight)| (node(from), node(to), value(weight)))
}
