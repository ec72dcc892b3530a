//! Entity handles, components by name, and named shared resources.

use crate::support::*;
use std::sync::Arc;
use weft_ecs::prelude::*;

#[derive(Component, Debug, PartialEq)]
struct Health(u32);

#[derive(Component)]
#[component(sparse, name = "on_fire")]
struct Burning;

#[derive(Component)]
#[component(name = "Health")]
struct Namesake;

#[test]
fn an_entity_is_created_found_and_despawned_by_its_handle() -> TestResult {
    let mut world = World::new();
    assert_eq!(world.entity_by_handle("wolf"), None);
    let wolf = world.get_or_spawn("wolf")?;
    assert_eq!(world.get_or_spawn("wolf")?, wolf);
    assert_eq!(world.len(), 1);
    assert_eq!(world.entity_by_handle("wolf"), Some(wolf));
    assert_eq!(world.handle_of(wolf), Some("wolf"));

    assert!(world.despawn_by_handle("wolf"));
    assert!(!world.contains(wolf));
    assert!(!world.despawn_by_handle("wolf"));
    assert_ne!(world.get_or_spawn("wolf")?, wolf);
    Ok(())
}

#[test]
fn an_empty_or_taken_handle_or_a_dead_entity_is_refused() -> TestResult {
    let mut world = World::new();
    let (wolf, fox) = (world.get_or_spawn("wolf")?, world.get_or_spawn("fox")?);
    assert_error(world.set_handle(fox, "wolf"), &["`wolf` already"]);
    assert_error(world.set_handle(fox, ""), &["empty"]);
    assert_error(world.get_or_spawn(""), &["empty"]);
    assert_eq!(world.handle_of(fox), Some("fox"));
    assert_eq!(world.entity_by_handle("wolf"), Some(wolf));
    assert_eq!(world.len(), 2);

    world.despawn(fox);
    assert_error(world.set_handle(fox, "ghost"), &["not alive"]);
    assert_error(world.handle_or_uuid(fox), &["not alive"]);
    Ok(())
}

#[test]
fn renaming_or_despawning_frees_a_handle() -> TestResult {
    let (mut sim, _) = journaled();
    let wolf = sim.world_mut().get_or_spawn("pup")?;
    sim.world_mut().set_handle(wolf, "wolf")?;
    assert_eq!(sim.world().entity_by_handle("pup"), None);

    sim.add_system(|names: Names, mut commands: Commands| {
        commands.despawn(names.entity_by_handle("wolf").unwrap());
    })?;
    sim.update()?;
    let heir = sim.world_mut().spawn(());
    assert_eq!(heir.index(), wolf.index());
    assert_eq!(sim.world().handle_of(heir), None);
    assert_eq!(sim.world().entity_by_handle("wolf"), None);

    sim.world_mut().set_handle(heir, "heir")?;
    assert!(!sim.world_mut().despawn(wolf));
    assert_eq!(sim.world().entity_by_handle("heir"), Some(heir));
    Ok(())
}

#[test]
fn a_generated_uuid_follows_from_the_seed_and_the_id() {
    let uuids = |seed: u64| {
        let (mut sim, _) = journaled_with(Container::builder().seed(seed));
        let world = sim.world_mut();
        [(); 2].map(|()| {
            let entity = world.spawn(());
            let uuid = world.handle_or_uuid(entity).unwrap().to_owned();
            assert_uuid(&uuid);
            assert_eq!(world.handle_or_uuid(entity).unwrap(), uuid);
            assert_eq!(world.entity_by_handle(&uuid), Some(entity));
            uuid
        })
    };
    assert_eq!(uuids(1), uuids(1));
    assert_ne!(uuids(1)[0], uuids(1)[1]);
    assert_ne!(uuids(1)[0], uuids(2)[0]);
}

#[test]
fn asking_for_a_uuid_keeps_a_handle_that_was_given() -> TestResult {
    let mut world = World::new();
    let wolf = world.get_or_spawn("wolf")?;
    assert_eq!(world.handle_or_uuid(wolf)?, "wolf");
    Ok(())
}

#[test]
fn unnamed_entities_get_no_handle_and_allocate_nothing_for_one() -> TestResult {
    let mut world = World::new();
    world.get_or_spawn("wolf")?;
    let mut come_and_go = || {
        for entity in [(); 100].map(|()| world.spawn(Health(1))) {
            assert_eq!(world.handle_of(entity), None);
            world.despawn(entity);
        }
    };
    come_and_go();
    assert_eq!(allocation_counter::measure(come_and_go).count_total, 0);
    Ok(())
}

#[test]
fn an_entity_lists_its_components_by_their_stable_names() {
    let mut world = World::new();
    let entity = world.spawn((7_u8, Burning, Health(3), String::new()));
    assert_eq!(
        world.component_names(entity),
        ["Health", "String", "on_fire", "u8"]
    );
    world.despawn(entity);
    assert_eq!(world.component_names(entity), NOTHING);
}

#[test]
fn a_component_is_tested_read_and_removed_by_name() -> TestResult {
    let mut world = World::new();
    let entity = world.spawn((Health(3), Burning));
    let health = world.get_by_name(entity, "Health")?.unwrap();
    assert_eq!(health.downcast_ref(), Some(&Health(3)));
    assert_eq!(health.downcast_ref::<u32>(), None);

    for name in ["Health", "on_fire"] {
        assert!(world.has_by_name(entity, name));
        assert!(world.remove_by_name(entity, name)?);
        assert!(!world.has_by_name(entity, name));
        assert!(world.get_by_name(entity, name)?.is_none());
        assert!(!world.remove_by_name(entity, name)?);
    }
    assert!(!world.has::<Health>(entity) && !world.has::<Burning>(entity));
    Ok(())
}

#[test]
fn a_name_that_two_components_of_an_entity_share_is_refused() {
    let mut world = World::new();
    let entity = world.spawn((Health(3), Namesake));
    assert_error(world.get_by_name(entity, "Health"), &["`Health`", "rename"]);
    assert_error(world.remove_by_name(entity, "Health"), &["`Health`"]);
    assert_eq!(world.component_names(entity), ["Health", "Health"]);
}

#[test]
fn a_shared_resource_is_not_copied_and_outlives_its_replacement_and_the_world() {
    let mut world = World::new();
    let bytes: Arc<[u8]> = Arc::new([1, 2, 3]);
    world.insert_shared("mesh", bytes.clone());
    let old = world.shared::<[u8]>("mesh").unwrap();
    assert!(Arc::ptr_eq(&old, &bytes));
    drop(bytes);

    world.insert_shared::<[u8]>("mesh", Arc::new([4]));
    let new = world.shared::<[u8]>("mesh").unwrap();
    drop(world);
    assert_eq!((&*old, &*new), (&[1, 2, 3][..], &[4][..]));
    assert_eq!((Arc::strong_count(&old), Arc::strong_count(&new)), (1, 1));
}

#[test]
fn a_shared_resource_of_an_unknown_name_or_another_type_is_absent() {
    let mut world = World::new();
    world.insert_shared("full", Arc::new(Health(9)));
    assert_eq!(world.shared::<Health>("half"), None);
    assert_eq!(world.shared::<u32>("full"), None);
    assert!(world.remove_shared("full"));
    assert_eq!(world.shared::<Health>("full"), None);
}

#[test]
fn shared_resources_added_together_reach_row_systems() -> TestResult {
    let (mut sim, _) = journaled();
    let levels = [("full", Arc::new(Health(9))), ("half", Arc::new(Health(4)))];
    sim.world_mut().extend_shared(levels);
    let entities = ["full", "half"].map(|level| sim.world_mut().spawn((level, Health(0))));
    sim.add_system(each(
        |level: &&'static str, health: &mut Health, names: Names| {
            health.0 = names.shared::<Health>(level).unwrap().0;
        },
    ))?;
    sim.update()?;
    let healths = entities.map(|entity| sim.world().get(entity));
    assert_eq!(healths, [Some(&Health(9)), Some(&Health(4))]);
    Ok(())
}
