//! The workloads on weft-ecs.

pub mod entities;
pub mod schedules;

use weft_ecs::prelude::*;
use workloads::{Data, checksum_of};

workloads::components!(#[derive(Component)]);

fn checksum(world: &mut World) -> u64 {
    fn column<T: Data + Component>(world: &World) -> u64 {
        checksum_of(world.view::<T>())
    }
    workloads::world_checksum!(column(world))
}
