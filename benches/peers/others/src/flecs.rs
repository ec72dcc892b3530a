//! flecs, without the binding's safety locks. With several threads it splits each system's rows.

use flecs_ecs::prelude::*;
use workloads::schedules::{
    EMPTY_SYSTEMS, MIXED_SYSTEMS, PassCounter, REPLACED, Recording, SUITE_TABLE, heavy_rows,
};
use workloads::{Contestant, Data, Scalar, THREADS, checksum_of, kernels, stepped};

workloads::components!(#[derive(Component)]);

trait Stored:
    Data + ComponentId<UnderlyingType = Self> + DataComponent + ComponentType<Struct>
{
}
impl<T: Data + ComponentId<UnderlyingType = T> + DataComponent + ComponentType<Struct>> Stored
    for T
{
}

trait Column: Stored + Scalar {}
impl<T: Stored + Scalar> Column for T {}

macro_rules! spawn_table {
    ($world:expr, $entities:expr; $($T:ident),*) => {
        $world
            .entity_bulk($entities as u32)
            $(.set(&(0..$entities).map($T::start).collect::<Vec<_>>()))*
            .build()
    };
}

fn checksum(world: &mut World) -> u64 {
    fn column<T: Stored>(world: &World) -> u64 {
        let mut sum = 0_u64;
        world.new_query::<&T>().run(|mut tables| {
            while tables.next() {
                sum = sum.wrapping_add(checksum_of(tables.field::<T>(0).as_slice()));
            }
        });
        sum
    }
    workloads::world_checksum!(column(world))
}

fn new_world(threads: usize) -> World {
    let world = World::new();
    if threads > 1 {
        world.set_threads(threads as i32);
    }
    world
}

fn pass(world: &mut World) {
    // A given time step spares it from reading the clock.
    world.progress_time(1.0);
}

pub fn mixed(entities: usize, threads: usize) -> Box<dyn Contestant> {
    fn add_mix<W: Column, A: Column, B: Column>(world: &World) {
        world.system::<(&mut W, &A, &B)>().par_run(|mut tables| {
            while tables.next() {
                let mut written = tables.field_mut::<W>(0);
                let (first, second) = (tables.field::<A>(1), tables.field::<B>(2));
                kernels::mix_slices(written.as_mut_slice(), first.as_slice(), second.as_slice());
            }
        });
    }
    let world = new_world(threads);
    spawn_table!(world, entities; C0, C1, C2, C3, C4, C5, C6, C7, C8, C9, C10, C11, C12, C13, C14, C15);
    _ = workloads::mixed_systems!(MIXED_SYSTEMS, add_mix(&world));
    stepped(world, pass, checksum)
}

/// On one thread, since flecs cannot create entities from several.
pub fn commands(recording: Recording) -> Box<dyn Contestant> {
    fn add_recorder<T: Column>((world, recording): (&World, Recording)) {
        spawn_table!(world, REPLACED; T, Position);
        world.system::<(&T, &Position)>().run(move |mut tables| {
            while tables.next() {
                let (values, positions) = (tables.field::<T>(0), tables.field::<Position>(1));
                if recording == Recording::Grouped {
                    tables.iter().for_each(|row| tables.entity(row).destruct());
                }
                for row in tables.iter() {
                    if recording == Recording::Alternating {
                        tables.entity(row).destruct();
                    }
                    tables
                        .world()
                        .entity()
                        .set(values[row].successor())
                        .set(positions[row]);
                }
            }
        });
    }
    let world = new_world(1);
    workloads::for_recorders!(add_recorder((&world, recording)));
    stepped(world, pass, checksum)
}

/// On one thread: a system without entities is never split.
pub fn empty() -> Box<dyn Contestant> {
    let (counter, world) = (PassCounter::default(), new_world(1));
    for _ in 0..EMPTY_SYSTEMS {
        world
            .system::<()>()
            .run(|mut tables| while tables.next() {});
    }
    let ticker = counter.clone();
    world.system::<()>().run(move |mut tables| {
        while tables.next() {}
        ticker.tick();
    });
    stepped(world, pass, move |_| counter.passes())
}

pub fn suite_schedule(threads: usize) -> Box<dyn Contestant> {
    fn add_swap<A: Column, B: Column>(world: &World) {
        world.system::<(&mut A, &mut B)>().par_run(|mut tables| {
            while tables.next() {
                let (mut first, mut second) = (tables.field_mut::<A>(0), tables.field_mut::<B>(1));
                kernels::swap_slices(first.as_mut_slice(), second.as_mut_slice());
            }
        });
    }
    let world = new_world(threads);
    spawn_table!(world, SUITE_TABLE; C0, C1);
    spawn_table!(world, SUITE_TABLE; C0, C1, C2);
    spawn_table!(world, SUITE_TABLE; C0, C1, C2, C3);
    spawn_table!(world, SUITE_TABLE; C0, C1, C2, C4);
    add_swap::<C0, C1>(&world);
    add_swap::<C2, C3>(&world);
    add_swap::<C2, C4>(&world);
    stepped(world, pass, checksum)
}

pub fn heavy_compute() -> Box<dyn Contestant> {
    let world = new_world(THREADS);
    for (matrix, position) in heavy_rows() {
        world
            .entity()
            .set(Transform(matrix))
            .set(Position(position));
    }
    world
        .system::<(&mut Transform, &mut Position)>()
        .par_each(|(matrix, position)| kernels::invert_often(&mut matrix.0, &mut position.0));
    stepped(world, pass, checksum)
}
