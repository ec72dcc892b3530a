//! Every way to use a query, on table, sparse and mixed components.

use crate::support::*;
use weft_ecs::prelude::*;
use weft_ecs::rayon::iter::ParallelIterator;
use weft_ecs::{Error, QueryFilter};

type Left<const SPARSE: bool> = Stored<u32, SPARSE, 0>;
type Right<const SPARSE: bool> = Stored<u32, SPARSE, 1>;
type Both<'a, const X: bool, const Y: bool> = (&'a mut Left<X>, &'a Right<Y>);

const POPULATION: u32 = 240;

fn has_left(i: u32) -> bool {
    !i.is_multiple_of(5)
}

fn has_right(i: u32) -> bool {
    !i.is_multiple_of(3)
}

fn has_both(i: u32) -> bool {
    has_left(i) && has_right(i)
}

/// Entity `i` has index `i`, perhaps `Left(i)` and `Right(1000 + i)`, and in the upper half a `B`.
fn populated<const X: bool, const Y: bool>() -> Result<(World, Vec<Entity>), Error> {
    let mut world = World::new();
    let entities = world.spawn_batch((0..POPULATION).map(|_| ())).to_vec();
    for (i, &entity) in (0..).zip(&entities) {
        if has_left(i) {
            world.insert::<Left<X>>(entity, Stored(i))?;
        }
        if has_right(i) {
            world.insert::<Right<Y>>(entity, Stored(1000 + i))?;
        }
        if i >= POPULATION / 2 {
            world.insert(entity, B(i))?;
        }
    }
    Ok((world, entities))
}

#[track_caller]
fn assert_covers(indices: impl IntoIterator<Item = u32>, is_expected: impl Fn(u32) -> bool) {
    let mut indices: Vec<u32> = indices.into_iter().collect();
    indices.sort_unstable();
    let expected: Vec<u32> = (0..POPULATION).filter(|&i| is_expected(i)).collect();
    assert_eq!(indices, expected);
}

in_each_storage!(
    iteration_gives_each_match_once_with_or_without_its_id,
    every_way_of_reading_gives_the_same_order,
    every_way_of_writing_reaches_each_match_once,
    optional_terms_are_none_where_the_component_is_absent,
    filters_keep_the_entities_that_they_describe,
    look_ups_find_exactly_the_matches,
    several_entities_are_written_at_once_if_distinct_and_matching,
    an_iterators_len_is_what_remains,
    a_systems_query_sees_tables_and_values_added_later,
);

fn iteration_gives_each_match_once_with_or_without_its_id<const X: bool, const Y: bool>()
-> TestResult {
    let (world, _) = populated::<X, Y>()?;
    let with_ids = world.query::<(Entity, &Left<X>, &Right<Y>)>();
    for (entity, left, right) in &with_ids {
        assert_eq!((left.0, right.0), (entity.index(), 1000 + entity.index()));
    }
    assert_covers(with_ids.iter().map(|row| row.0.index()), has_both);
    let plain = world.query::<(&Left<X>, &Right<Y>)>();
    assert!(plain.iter().eq(with_ids.iter().map(|row| (row.1, row.2))));
    Ok(())
}

fn every_way_of_reading_gives_the_same_order<const X: bool, const Y: bool>() -> TestResult {
    type Row<const X: bool, const Y: bool> = (Entity, Left<X>, Right<Y>);
    let (mut world, _) = populated::<X, Y>()?;
    let query = world.query_mut::<(Entity, &mut Left<X>, &Right<Y>)>();
    let copy = |(entity, left, right): (Entity, &Left<X>, &Right<Y>)| (entity, *left, *right);
    let expected: Vec<Row<X, Y>> = query.iter().map(copy).collect();
    assert_eq!(expected.len(), 128);

    let mut folded = Vec::new();
    query.iter().for_each(|row| folded.push(copy(row)));
    assert_eq!(folded, expected);
    let sliced = query.slices().flat_map(|(entities, lefts, rights)| {
        assert_eq!([lefts.len(), rights.len()], [entities.len(); 2]);
        (0..entities.len()).map(|row| (entities[row], lefts[row], rights[row]))
    });
    assert_eq!(sliced.collect::<Vec<Row<X, Y>>>(), expected);
    assert_eq!(query.par().collect(|row| [copy(row)]), expected);
    let joined = (query.par()).reduce(|row| vec![copy(row)], |low, high| [low, high].concat());
    assert_eq!(joined.as_ref(), Some(&expected));
    assert_eq!(query.par_iter().map(copy).collect::<Vec<_>>(), expected);
    Ok(())
}

fn every_way_of_writing_reaches_each_match_once<const X: bool, const Y: bool>() -> TestResult {
    fn add<const X: bool, const Y: bool>((left, right): Both<X, Y>) {
        left.0 += right.0;
    }
    let ways: [fn(Query<Both<X, Y>>); 9] = [
        |query| query.into_iter().for_each(add),
        |mut query| query.iter_mut().for_each(add),
        |mut query| {
            for row in &mut query {
                add(row);
            }
        },
        |mut query| {
            let runs = query.slices_mut();
            runs.for_each(|(lefts, rights)| lefts.iter_mut().zip(rights).for_each(add));
        },
        |mut query| query.par_for_each(add),
        |mut query| query.par_mut().block_size(7).for_each(add),
        |mut query| query.par_mut().reduce(add, |(), ()| ()).unwrap(),
        |mut query| assert_eq!(query.par_mut().collect(|row| [add(row)]).len(), 128),
        |mut query| query.par_iter_mut().for_each(add),
    ];
    for (number, way) in ways.into_iter().enumerate() {
        let (mut world, _) = populated::<X, Y>()?;
        way(world.query_mut());
        for (entity, left) in world.query::<(Entity, &Left<X>)>() {
            let i = entity.index();
            let expected = if has_right(i) { 1000 + 2 * i } else { i };
            assert_eq!(left.0, expected, "way {number}");
        }
    }
    Ok(())
}

fn optional_terms_are_none_where_the_component_is_absent<const X: bool, const Y: bool>()
-> TestResult {
    let (mut world, _) = populated::<X, Y>()?;
    let mut query = world.query_mut::<(Entity, Option<Both<X, Y>>)>();
    for (entity, both) in &mut query {
        assert_eq!(both.is_some(), has_both(entity.index()));
        both.into_iter().for_each(|(left, right)| left.0 = right.0);
    }
    assert_covers(query.iter().map(|row| row.0.index()), |_| true);

    let query = world.query::<(Entity, &Left<X>, Option<&Right<Y>>)>();
    for (entities, lefts, rights) in query.slices() {
        for (row, entity) in entities.iter().enumerate() {
            let i = entity.index();
            let right = has_right(i).then_some(1000 + i);
            assert_eq!(rights.map(|rights| rights[row].0), right);
            assert_eq!(lefts[row].0, right.unwrap_or(i));
        }
    }
    let sliced = query.slices().flat_map(|run| run.0);
    assert_covers(sliced.map(|entity| entity.index()), has_left);
    Ok(())
}

#[track_caller]
fn assert_keeps<F: QueryFilter>(world: &World, is_kept: fn(u32) -> bool) {
    let query = world.query_filtered::<Entity, F>();
    assert_covers(query.iter().map(Entity::index), is_kept);
    assert!(query.slices().flatten().copied().eq(&query));
    let kept = (0..POPULATION).filter(|&i| is_kept(i)).count();
    assert_eq!((query.len(), query.is_empty()), (kept, kept == 0));
    for entity in world.query::<Entity>() {
        assert_eq!(query.contains(entity), is_kept(entity.index()));
    }
}

fn filters_keep_the_entities_that_they_describe<const X: bool, const Y: bool>() -> TestResult {
    let world = &populated::<X, Y>()?.0;
    assert_keeps::<()>(world, |_| true);
    assert_keeps::<With<Left<X>>>(world, has_left);
    assert_keeps::<Without<Left<X>>>(world, |i| !has_left(i));
    assert_keeps::<(With<Left<X>>, Without<Right<Y>>)>(world, |i| has_left(i) && !has_right(i));
    assert_keeps::<(With<Left<X>>, Without<Left<X>>)>(world, |_| false);
    assert_keeps::<Or<(With<Left<X>>, With<Right<Y>>)>>(world, |i| has_left(i) || has_right(i));
    assert_keeps::<Or<(Without<Left<X>>, Without<Right<Y>>)>>(world, |i| !has_both(i));
    assert_keeps::<Or<((With<Left<X>>, With<B>), Or<(Without<Right<Y>>, With<C>)>)>>(world, |i| {
        (has_left(i) && i >= POPULATION / 2) || !has_right(i)
    });
    Ok(())
}

fn look_ups_find_exactly_the_matches<const X: bool, const Y: bool>() -> TestResult {
    let (mut world, entities) = populated::<X, Y>()?;
    world.despawn(entities[3]);
    let mut query = world.query_filtered_mut::<&mut Left<X>, Without<Right<Y>>>();
    for (i, entity) in (0..).zip(entities) {
        let matches = has_left(i) && !has_right(i) && i != 3;
        assert_eq!(query.contains(entity), matches);
        assert_eq!(query.get_mut(entity).map(|v| v.0 += 1).is_some(), matches);
        assert_eq!(query.get(entity), matches.then_some(&Stored(i + 1)));
    }
    Ok(())
}

fn several_entities_are_written_at_once_if_distinct_and_matching<const X: bool, const Y: bool>()
-> TestResult {
    let (mut world, entities) = populated::<X, Y>()?;
    let [near, far, mismatched, dead] = [1, 239, 3, 2].map(|i| entities[i]);
    world.despawn(dead);
    let mut query = world.query_mut::<Both<X, Y>>();
    let [first, second] = query.get_many_mut([near, far])?;
    std::mem::swap(first.0, second.0);
    let swapped = [near, far].map(|entity| query.get(entity).unwrap().0.0);
    assert_eq!(swapped, [239, 1]);

    let error = query.get_many_mut([near, far, near]).unwrap_err();
    assert!(matches!(error, Error::DuplicateEntity { entity, .. } if entity == near));
    let error = query.get_many_mut([near, mismatched]).unwrap_err();
    assert!(matches!(error, Error::QueryMismatch { entity, .. } if entity == mismatched));
    let error = query.get_many_mut([near, dead]).unwrap_err();
    assert!(matches!(error, Error::DeadEntity { entity, .. } if entity == dead));
    Ok(())
}

fn an_iterators_len_is_what_remains<const X: bool, const Y: bool>() -> TestResult {
    let (mut world, _) = populated::<X, Y>()?;
    let mut query = world.query_mut::<Both<X, Y>>();
    assert_eq!((query.len(), query.iter().skip(28).count()), (128, 100));
    let mut rows = query.iter_mut();
    for left in (0..=128).rev() {
        assert_eq!((rows.len(), rows.is_empty()), (left, left == 0));
        let (least, most) = rows.size_hint();
        assert!(least <= left && left <= most.unwrap());
        assert_eq!(rows.next().is_some(), left > 0);
    }
    assert!(rows.next().is_none());
    Ok(())
}

fn a_systems_query_sees_tables_and_values_added_later<const X: bool, const Y: bool>() -> TestResult
{
    let (mut sim, seen) = (serial(), Notes::new());
    let notes = seen.clone();
    sim.add_system(move |query: Query<&Left<X>, Without<Right<Y>>>| {
        notes.push(query.iter().map(|left| left.0).sum::<u32>());
    })?;
    sim.update()?;
    let first = sim.world_mut().spawn::<Left<X>>(Stored(1));
    sim.update()?;
    sim.world_mut().spawn::<(Left<X>, B)>((Stored(10), B(0)));
    sim.update()?;
    sim.world_mut().insert::<Right<Y>>(first, Stored(0))?;
    sim.update()?;
    assert_eq!(seen.take(), [0, 1, 11, 10]);
    Ok(())
}

#[test]
fn the_order_is_by_table_oldest_first_then_by_row() {
    let mut world = World::new();
    world.spawn((A(0), B(0)));
    world.spawn(A(1));
    world.spawn((B(0), A(2)));
    world.spawn((A(3), Flag(0)));
    assert_eq!(values::<A>(&world), [0, 2, 1, 3].map(A));
}

#[test]
fn slices_are_whole_tables_unless_rows_are_rejected_or_values_are_sparse() -> TestResult {
    let mut world = World::new();
    let entities = world.spawn_batch((0..6).map(A)).to_vec();
    world.spawn((A(6), B(0)));
    world.insert(entities[2], Flag(0))?;
    world.insert(entities[3], Flag(0))?;

    assert!(world.view::<A>().slices().map(<[A]>::len).eq([6, 1]));
    let unflagged = world.query_filtered::<&A, Without<Flag>>();
    assert!(unflagged.slices().map(<[A]>::len).eq([2, 2, 1]));
    assert!(world.view::<Flag>().slices().map(<[Flag]>::len).eq([1, 1]));
    Ok(())
}

#[test]
fn a_world_query_that_aliases_a_written_component_panics() {
    let mut world = World::new();
    let message = panic_of(|| world.query_mut::<(&mut A, Option<&A>)>().len());
    assert_mentions(message, &["writes `A`", "keep only the `&mut`"]);
    world.spawn(A(1));
    assert!(world.query_mut::<(&A, &A)>().iter().eq([(&A(1), &A(1))]));
}
