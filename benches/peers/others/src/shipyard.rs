//! shipyard, which keeps each component type in a sparse set.

use shipyard::{Component, IntoIter, View, ViewMut, World};
use workloads::entities::{self, FRAGMENT, INSERTED, Spawning, WEIGHED};
use workloads::{Contestant, Data, checksum_of, from_scratch, kernels, rows, stepped};

workloads::components!(#[derive(Component)]);

const FREE: &str = "nothing else borrows the storage";

fn checksum(world: &mut World) -> u64 {
    fn column<T: Data + Component>(world: &World) -> u64 {
        checksum_of(world.borrow::<View<T>>().expect(FREE).as_slice())
    }
    workloads::world_checksum!(column(world))
}

pub fn frag_iter() -> Box<dyn Contestant> {
    fn spawn<T: Data + Component>(world: &mut World) {
        world.bulk_add_entity(rows!(0..FRAGMENT; T, Count));
    }
    let mut world = World::new();
    workloads::for_fragments!(spawn(&mut world));
    let step = |world: &mut World| {
        let mut counts = world.borrow::<ViewMut<Count>>().expect(FREE);
        (&mut counts)
            .iter()
            .for_each(|count| kernels::count(&mut count.0));
    };
    stepped(world, step, checksum)
}

pub fn insert() -> Box<dyn Contestant> {
    let step = |world: &mut World| {
        world.bulk_add_entity(rows!(0..INSERTED; Transform, Position, Rotation, Velocity));
    };
    from_scratch(World::new, step, checksum)
}

pub fn memory(spawning: Spawning) -> Box<dyn Contestant> {
    let (mut world, rows) = (World::new(), rows!(0..WEIGHED; Position, Velocity));
    match spawning {
        Spawning::Batch => _ = world.bulk_add_entity(rows),
        Spawning::OneByOne => rows.for_each(|row| _ = world.add_entity(row)),
    }
    entities::filled(world, checksum)
}
