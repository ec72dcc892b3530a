//! Spawning, despawning and ids.

use crate::support::*;
use std::collections::HashSet;
use weft_ecs::prelude::*;

#[test]
fn an_entity_is_spawned_with_no_component_one_or_a_bundle() {
    let mut world = World::new();
    assert!(world.is_empty());
    let spawned = [
        world.spawn(()),
        world.spawn(A(1)),
        world.spawn((A(2), (B(3), Flag(4)))),
    ];
    let found = spawned.map(|entity| (world.get(entity), world.get(entity), world.get(entity)));
    let expected = [
        (None, None, None),
        (Some(&A(1)), None, None),
        (Some(&A(2)), Some(&B(3)), Some(&Flag(4))),
    ];
    assert_eq!(found, expected);
    assert!(spawned.iter().all(|&entity| world.contains(entity)));
    assert_eq!(world.len(), 3);
}

#[test]
fn a_batch_gives_the_ids_and_rows_of_single_spawns() {
    let [mut batched, mut single] = [(); 2].map(|()| {
        let mut world = World::new();
        let old = [0, 1, 2].map(|i| world.spawn((A(i), Flag(i))));
        world.despawn(old[0]);
        world.despawn(old[2]);
        world
    });
    let bundles = (10..110).map(|i| (A(i), Flag(i)));
    let ids: Vec<Entity> = bundles.clone().map(|each| single.spawn(each)).collect();
    assert_eq!(batched.spawn_batch(bundles), ids);
    let (batched, single) = (
        batched.query::<(Entity, &A, &Flag)>(),
        single.query::<(Entity, &A, &Flag)>(),
    );
    assert!(batched.iter().eq(&single));
    assert_eq!(batched.len(), 101);
}

#[test]
fn a_freed_index_is_reused_with_a_new_generation() {
    let mut world = World::new();
    let old = world.spawn(A(1));
    assert!(world.despawn(old));
    let new = world.spawn(A(2));
    assert_eq!(new.index(), old.index());
    assert_eq!(new.generation(), old.generation() + 1);
}

#[test]
fn a_stale_id_finds_nothing_and_spares_its_successor() {
    let mut world = World::new();
    let stale = world.spawn((A(1), Flag(1)));
    world.despawn(stale);
    let new = world.spawn((A(2), Flag(2)));
    assert_finds_nothing(&mut world, stale);
    assert_eq!(
        (world.get(new), world.get(new)),
        (Some(&A(2)), Some(&Flag(2)))
    );
}

#[test]
fn a_reused_index_inherits_no_sparse_component() {
    let mut world = World::new();
    let old = world.spawn(Flag(1));
    world.despawn(old);
    let new = world.spawn(());
    assert!(!world.has::<Flag>(new));
}

#[test]
fn the_placeholder_is_never_alive() {
    let mut world = World::new();
    world.spawn((A(1), Flag(1)));
    assert_finds_nothing(&mut world, Entity::PLACEHOLDER);
    assert_eq!(Entity::PLACEHOLDER.to_string(), "PLACEHOLDER");
}

#[test]
fn an_id_is_not_alive_before_its_spawn() {
    let (mut ahead, mut world) = (World::new(), World::new());
    for world in [&mut ahead, &mut world] {
        let first = world.spawn((A(1), Flag(1)));
        world.despawn(first);
    }
    assert_finds_nothing(&mut world, ahead.spawn(()));
    assert_finds_nothing(&mut world, ahead.spawn(()));
}

#[track_caller]
fn assert_finds_nothing(world: &mut World, entity: Entity) {
    let population = world.len();
    assert!(!world.contains(entity));
    assert!(!world.has::<A>(entity) && !world.has::<Flag>(entity));
    assert_eq!(world.get_mut::<A>(entity), None);
    assert_eq!(world.get_mut::<Flag>(entity), None);
    assert_eq!(world.query::<Entity>().get(entity), None);
    assert_eq!(world.remove::<A>(entity), None);
    assert_eq!(world.remove::<Flag>(entity), None);
    assert!(world.insert(entity, B(0)).is_err());
    assert!(!world.despawn(entity));
    assert_eq!(world.len(), population);
}

#[test]
fn an_id_converts_to_and_from_u64() {
    let entity = Entity::from_bits(2 << 32 | 7).unwrap();
    assert_eq!((entity.index(), entity.generation()), (7, 2));
    assert_eq!(u64::from(entity), 2 << 32 | 7);
    assert_eq!(format!("{entity} {entity:?}"), "7v2 7v2");
    let placeholder = Entity::PLACEHOLDER;
    assert_eq!(Entity::from_bits(placeholder.to_bits()), Some(placeholder));
    assert_eq!(Entity::from_bits(7), None);
}

/// Yields `items` values whatever it has promised.
struct Liar {
    items: std::ops::Range<u32>,
    promise: usize,
}

impl Iterator for Liar {
    type Item = (A, String);

    fn next(&mut self) -> Option<Self::Item> {
        self.items.next().map(|i| (A(i), i.to_string()))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.promise, Some(self.promise))
    }
}

#[test]
fn a_batch_whose_size_hint_lies_spawns_what_it_yields() {
    for promise in [0, 3, 1000, usize::MAX] {
        let mut world = World::new();
        let items = 0..20;
        assert_eq!(world.spawn_batch(Liar { items, promise }).len(), 20);
        let rows = world.query::<(&A, &String)>();
        let expected = (0..20).map(|i| (A(i), i.to_string()));
        assert!(rows.iter().map(|(a, text)| (*a, text.clone())).eq(expected));
        assert_eq!(world.spawn(()).index(), 20);
    }
}

#[test]
fn a_batch_that_panics_keeps_its_finished_rows_and_leaks_no_id() {
    let (mut world, drops) = (World::new(), Notes::new());
    let bundles = (0..10).map(|i| {
        assert!(i < 4, "out of input");
        (Token::new(i, &drops), Flag(i))
    });
    assert_eq!(
        panic_of(|| world.spawn_batch(bundles).len()),
        "out of input"
    );
    assert_eq!(values::<Flag>(&world), [0, 1, 2, 3].map(Flag));
    assert_eq!(world.spawn(()).index(), 4);
    drop(world);
    assert_eq!(drops.take_sorted(), [0, 1, 2, 3]);
}

#[test]
fn endless_turnover_at_constant_population_reuses_the_same_slots() -> TestResult {
    fn renew<T: Component + Copy>(query: Query<(Entity, &T)>, mut commands: Commands) {
        for (entity, &value) in &query {
            commands.despawn(entity);
            commands.spawn(value);
        }
    }
    let mut sim = serial();
    sim.world_mut().spawn_batch((0..40).map(A));
    sim.world_mut().spawn_batch((0..3).map(Flag));
    sim.add_systems((renew::<A>, renew::<Flag>))?;
    let mut indices = HashSet::new();
    for _ in 0..300 {
        sim.update()?;
        indices.extend(sim.world().query::<Entity>().iter().map(Entity::index));
        assert_eq!(sim.world().len(), 43);
    }
    // The living, plus a share of 40 upcoming ids for each of the two recorders.
    assert!(indices.iter().all(|&index| index < 43 + 2 * 40));
    Ok(())
}

#[test]
fn shrinking_changes_no_value_order_or_future_id() {
    let [mut shrunk, mut plain] = [(); 2].map(|()| {
        let mut world = World::new();
        let bundles = (0..5000).map(|i| (A(i), Flag(i), i.to_string()));
        for entity in world.spawn_batch(bundles).to_vec() {
            if entity.index() % 100 != 7 {
                world.despawn(entity);
            }
        }
        world
    });
    shrunk.shrink_to_fit();
    for i in 0..200 {
        let bundle = (A(i), Flag(i), String::new());
        assert_eq!(shrunk.spawn(bundle.clone()), plain.spawn(bundle));
    }
    type Row<'a> = (Entity, &'a A, &'a Flag, &'a String);
    assert!(shrunk.query::<Row>().iter().eq(plain.query::<Row>()));
    assert_eq!(count::<Row>(&shrunk), 250);
}
