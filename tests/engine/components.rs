//! Inserting, removing and looking up components and resources.

use crate::support::*;
use weft_ecs::Error;
use weft_ecs::prelude::*;

type First<T, const SPARSE: bool> = Stored<T, SPARSE, 0>;
type Second<T, const SPARSE: bool> = Stored<T, SPARSE, 1>;

in_each_storage!(
    inserting_replaces_and_drops_the_old_value_once,
    inserting_on_a_dead_entity_is_an_error_and_changes_nothing,
    removing_gives_the_value_back_undropped,
    removing_an_absent_component_changes_nothing,
    changing_one_entity_leaves_its_neighbours_alone,
    a_view_is_indexed_by_entity_with_none_for_holes,
);

fn inserting_replaces_and_drops_the_old_value_once<const X: bool, const Y: bool>() -> TestResult {
    let (mut world, drops) = (World::new(), Notes::new());
    let first = |id: u32| Stored::<_, X, 0>(Token::new(id, &drops));
    let entity = world.spawn(first(1));
    world.insert(entity, first(2))?;
    assert_eq!(drops.take(), [1]);

    // One replacement and one addition, which may move the entity to another table.
    world.insert(entity, (Stored::<_, Y, 1>(Token::new(4, &drops)), first(3)))?;
    assert_eq!(drops.take(), [2]);
    let query = world.query::<(&First<Token, X>, &Second<Token, Y>)>();
    assert!(query.iter().map(|(x, y)| (x.0.id(), y.0.id())).eq([(3, 4)]));

    assert!(world.despawn(entity));
    assert_eq!(drops.take_sorted(), [3, 4]);
    assert!(!world.despawn(entity));
    drop(world);
    assert!(drops.take().is_empty());
    Ok(())
}

fn inserting_on_a_dead_entity_is_an_error_and_changes_nothing<const X: bool, const Y: bool>()
-> TestResult {
    let (mut world, drops) = (World::new(), Notes::new());
    let dead = world.spawn(());
    world.despawn(dead);
    world.spawn(());
    let bundle = (
        Stored::<_, X, 0>(Token::new(1, &drops)),
        Stored::<u32, Y, 1>(2),
    );
    let error = world.insert(dead, bundle).unwrap_err();
    assert!(matches!(error, Error::DeadEntity { entity, .. } if entity == dead));
    assert_eq!(drops.take(), [1]);
    assert_eq!(count::<&First<Token, X>>(&world), 0);
    assert_eq!(count::<&Second<u32, Y>>(&world), 0);
    Ok(())
}

fn removing_gives_the_value_back_undropped<const X: bool, const Y: bool>() -> TestResult {
    let (mut world, drops) = (World::new(), Notes::new());
    let kept = Stored::<u32, Y, 1>(2);
    let entity = world.spawn((Stored::<_, X, 0>(Token::new(1, &drops)), kept));
    let removed = world.remove::<First<Token, X>>(entity).unwrap();
    assert!(!world.has::<First<Token, X>>(entity));
    assert_eq!(world.get(entity), Some(&kept));
    drop(world);
    assert_eq!((removed.0.id(), drops.take()), (1, vec![]));
    Ok(())
}

fn removing_an_absent_component_changes_nothing<const X: bool, const Y: bool>() -> TestResult {
    let mut world = World::new();
    let entities = world.spawn_batch((0..3).map(Stored::<u32, X, 0>)).to_vec();
    assert_eq!(world.remove::<Second<u32, Y>>(entities[0]), None);
    let other = world.spawn(Stored::<u32, Y, 1>(9));
    assert_eq!(world.remove::<Second<u32, Y>>(entities[0]), None);
    assert_eq!(values::<First<u32, X>>(&world), [0, 1, 2].map(Stored));
    assert!(world.has::<Second<u32, Y>>(other));
    Ok(())
}

fn changing_one_entity_leaves_its_neighbours_alone<const X: bool, const Y: bool>() -> TestResult {
    let mut world = World::new();
    let text = |i: usize| Stored::<String, X, 0>(i.to_string());
    let entities = world.spawn_batch((0..60).map(text)).to_vec();
    for (i, &entity) in entities.iter().enumerate() {
        if i % 2 == 0 {
            world.insert(entity, Stored::<usize, Y, 1>(i))?;
        }
    }
    for (i, &entity) in entities.iter().enumerate() {
        if i % 3 == 0 {
            assert_eq!(world.remove(entity), Some(text(i)));
        }
        if i % 5 == 0 {
            assert!(world.despawn(entity));
        }
    }
    for (i, &entity) in entities.iter().enumerate() {
        let (has_text, has_number) = (i % 5 != 0 && i % 3 != 0, i % 5 != 0 && i % 2 == 0);
        assert_eq!(world.get(entity), has_text.then_some(&text(i)));
        let number = Stored::<usize, Y, 1>(i);
        assert_eq!(world.get(entity), has_number.then_some(&number));
    }
    Ok(())
}

fn a_view_is_indexed_by_entity_with_none_for_holes<const X: bool, const Y: bool>() -> TestResult {
    let mut world = World::new();
    let alone = world.spawn(Stored::<u32, X, 0>(1));
    let hole = world.spawn(Stored::<u32, Y, 1>(2));
    let both = world.spawn((Stored::<u32, X, 0>(3), Stored::<u32, Y, 1>(4)));

    let mut view = world.view_mut::<First<u32, X>>();
    view.get_mut(both).unwrap().0 += 10;
    assert_eq!(view.get_mut(hole), None);
    world.get_mut::<First<u32, X>>(alone).unwrap().0 += 20;

    let view = world.view::<First<u32, X>>();
    let found = [alone, hole, both].map(|entity| view.get(entity).map(|value| value.0));
    assert_eq!(found, [Some(21), None, Some(13)]);
    assert_eq!(view.len(), 2);
    Ok(())
}

#[test]
fn looking_up_a_type_never_met_creates_nothing() {
    let mut world = World::new();
    let entity = world.spawn(A(1));
    assert_eq!(world.get_mut::<B>(entity), None);
    assert_eq!(world.get_mut::<Flag>(entity), None);
    assert!(world.view_mut::<B>().is_empty() && world.view_mut::<Flag>().is_empty());
    let optional = world.query::<(Option<&B>, Option<&Flag>)>();
    assert_eq!(optional.get(entity), Some((None, None)));
    let without = world.query_filtered::<Entity, (Without<B>, Without<Flag>)>();
    assert!(without.iter().eq([entity]));
}

#[test]
fn primitives_and_strings_are_components() {
    let mut world = World::new();
    let text = String::from("owned");
    let entity = world.spawn((1_u8, -2_i64, 0.5_f32, true, 'x', "fixed", text, [7_u16; 3]));
    let query = world.query::<(&u8, &i64, &f32, &bool, &char, &&str, &String, &[u16; 3])>();
    let text = "owned".into();
    let expected = (&1, &-2, &0.5, &true, &'x', &"fixed", &text, &[7; 3]);
    assert_eq!(query.get(entity), Some(expected));
}

#[test]
fn registering_a_type_again_keeps_its_values() {
    let mut world = World::new();
    world.register::<A>();
    world.register::<Flag>();
    assert!(world.is_empty());
    let entity = world.spawn((A(1), Flag(2)));
    world.register::<A>();
    world.register::<Flag>();
    let query = world.query::<(&A, &Flag)>();
    assert_eq!(query.get(entity), Some((&A(1), &Flag(2))));
}

#[test]
fn a_bundle_with_one_type_twice_is_refused_before_anything_changes() {
    let (mut world, drops) = (World::new(), Notes::new());
    let entity = world.spawn(A(1));
    let twice = || (A(2), Token::new(0, &drops), (Flag(2), A(3)));

    let error = world.insert(entity, twice()).unwrap_err();
    assert!(matches!(&error, Error::DuplicateComponent { component, .. } if component == "A"));
    assert_eq!(panic_of(|| world.spawn(twice())), error.to_string());
    let batch = panic_of(|| world.spawn_batch([twice()]).len());
    assert_eq!(batch, error.to_string());
    assert!(world.insert(entity, (Flag(1), Flag(2))).is_err());

    assert_eq!(drops.take(), [0; 3]);
    assert_eq!(values::<A>(&world), [A(1)]);
    assert_eq!(count::<&Flag>(&world), 0);
    assert_eq!(world.spawn(()).index(), 1);
}

#[test]
fn a_resource_is_inserted_changed_replaced_and_removed() -> TestResult {
    let mut world = World::new();
    assert_eq!(world.insert_resource(Count(1)), None);
    world.resource_mut::<Count>()?.0 += 1;
    assert_eq!(world.insert_resource(Count(5)), Some(Count(2)));
    assert_eq!(world.resource::<Count>()?, &Count(5));
    assert_eq!(world.remove_resource(), Some(Count(5)));
    assert_eq!(world.remove_resource::<Count>(), None);
    let error = world.resource::<Count>().unwrap_err();
    assert_mentions(error, &["`Count`", "insert_resource"]);
    Ok(())
}
