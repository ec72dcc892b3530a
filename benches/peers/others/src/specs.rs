//! specs, with `VecStorage`, its fastest storage for a component that most entities have.

use specs::Component;
use specs::prelude::*;
use std::sync::Arc;
use workloads::entities::{LOOKED_AMONG, TOGGLED, random_targets, reading, tally};
use workloads::schedules::{EMPTY_SYSTEMS, PassCounter};
use workloads::{Contestant, Data, checksum_of, stepped};

workloads::components!(#[derive(Component)] #[storage(VecStorage)]);

const ALIVE: &str = "the entity is alive and has the component";

trait Stored: Data + Component<Storage = VecStorage<Self>> {}
impl<T: Data + Component<Storage = VecStorage<T>>> Stored for T {}

fn checksum(world: &mut World) -> u64 {
    fn column<T: Stored>(world: &mut World) -> u64 {
        world.register::<T>();
        checksum_of(world.read_storage::<T>().join())
    }
    workloads::world_checksum!(column(world))
}

fn give<T: Stored>(world: &mut World, ids: &[Entity]) {
    world.register::<T>();
    let mut storage = world.write_storage::<T>();
    for (index, &entity) in ids.iter().enumerate() {
        storage.insert(entity, T::start(index)).expect(ALIVE);
    }
}

fn empty(dispatch: fn(&mut Dispatcher<'static, 'static>, &World)) -> Box<dyn Contestant> {
    struct Call<F>(F);

    impl<F: Fn()> System<'_> for Call<F> {
        type SystemData = ();

        fn run(&mut self, (): ()) {
            self.0();
        }
    }

    let mut builder = DispatcherBuilder::new().with_pool(Arc::new(crate::pool()));
    for _ in 0..EMPTY_SYSTEMS {
        builder.add(Call(|| {}), "", &[]);
    }
    let counter = PassCounter::default();
    let ticker = counter.clone();
    let mut dispatcher = builder.with(Call(move || ticker.tick()), "", &[]).build();
    stepped(
        World::new(),
        move |world| dispatch(&mut dispatcher, world),
        move |_| counter.passes(),
    )
}

pub fn empty_serial() -> Box<dyn Contestant> {
    empty(Dispatcher::dispatch_seq)
}

pub fn empty_parallel() -> Box<dyn Contestant> {
    empty(Dispatcher::dispatch_par)
}

pub fn add_remove() -> Box<dyn Contestant> {
    let mut world = World::new();
    let ids: Vec<Entity> = world.create_iter().take(TOGGLED).collect();
    give::<C0>(&mut world, &ids);
    world.register::<Count>();
    let step = move |world: &mut World| {
        let mut counts = world.write_storage::<Count>();
        for (index, &entity) in ids.iter().enumerate() {
            counts.insert(entity, Count(index as f32)).expect(ALIVE);
        }
        tally(
            ids.iter()
                .map(|&entity| counts.remove(entity).expect(ALIVE).0),
        )
    };
    reading(world, step, checksum)
}

pub fn random_get() -> Box<dyn Contestant> {
    let mut world = World::new();
    let ids: Vec<Entity> = world.create_iter().take(LOOKED_AMONG).collect();
    give::<Position>(&mut world, &ids);
    give::<Velocity>(&mut world, &ids);
    let targets = random_targets(&ids);
    let step = move |world: &mut World| {
        let positions = world.read_storage::<Position>();
        tally(
            targets
                .iter()
                .map(|&entity| positions.get(entity).expect(ALIVE).0.x),
        )
    };
    reading(world, step, checksum)
}
