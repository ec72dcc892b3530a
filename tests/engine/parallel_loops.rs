//! Parallel loops inside systems.

use crate::support::*;
use weft_ecs::prelude::*;
use weft_ecs::rayon::{self, iter::ParallelIterator};
use weft_ecs::{Dispatch, Error};

/// Values `0..1000` of `A`, in that order, in two tables.
fn populate(world: &mut World) {
    world.spawn_batch((0..700).map(A));
    world.spawn_batch((700..1000).map(|i| (A(i), B(i))));
}

#[test]
fn a_float_sum_has_the_same_bits_at_any_thread_count() -> TestResult {
    let term = |a: &A| (a.0 as f32 * 0.7).sin() * 1.1_f32.powi(a.0 as i32 % 97);
    let sums = Notes::new();
    for mut sim in containers() {
        populate(sim.world_mut());
        let sums = sums.clone();
        sim.add_system(move |query: Query<&A>| {
            sums.push(query.par().reduce(term, |x, y| x + y).unwrap());
        })?;
        sim.run(5)?;
    }
    let sums = sums.take();
    let bits: Vec<u32> = sums.iter().map(|sum| sum.to_bits()).collect();
    assert_eq!(bits, [bits[0]; 20]);

    let terms = || (0..1000).map(|i| term(&A(i)));
    assert_ne!(
        sums[0],
        terms().sum::<f32>(),
        "grouping must matter to this sum"
    );
    assert!((f64::from(sums[0]) - terms().map(f64::from).sum::<f64>()).abs() < 0.1);
    Ok(())
}

#[test]
fn a_loop_over_nothing_gives_nothing() {
    let mut world = World::new();
    populate(&mut world);
    world.register::<Flag>();
    let no_rows = world.query_filtered::<&A, With<Flag>>();
    assert_eq!(no_rows.par().reduce(|a| a.0, u32::max), None);
    assert_eq!(no_rows.par().collect(Some), [] as [&A; 0]);
    let no_tables = world.view::<C>();
    assert_eq!(no_tables.par().reduce(|c| c.0, u32::max), None);
    assert_eq!(no_tables.par_iter().count(), 0);
}

#[test]
fn any_block_size_visits_every_row_and_zero_means_the_default() {
    let mut world = World::new();
    populate(&mut world);
    let query = world.view::<A>();
    for rows in [0, 1, 299, 700, usize::MAX] {
        let collected = query.par().block_size(rows).collect(|a| Some(a.0));
        assert!(collected.into_iter().eq(0..1000), "{rows} rows a block");
    }
    let grouping = |rows: weft_ecs::ParLoop<&A>| {
        rows.reduce(|a| a.0.to_string(), |low, high| format!("({low} {high})"))
    };
    assert_eq!(grouping(query.par().block_size(0)), grouping(query.par()));
    assert_ne!(grouping(query.par().block_size(1)), grouping(query.par()));
}

#[test]
fn commands_from_a_loop_apply_in_row_order_between_those_around_it() -> TestResult {
    let mut ids: Vec<Vec<Entity>> = Vec::new();
    for mut sim in containers() {
        populate(sim.world_mut());
        sim.add_system(|query: Query<(Entity, &A)>, mut commands: Commands| {
            commands.spawn(C(0));
            (query.par()).for_each_with(&mut commands, |(entity, a), mut commands| {
                commands.despawn(entity);
                commands.spawn(C(1 + a.0));
            });
            commands.spawn(C(1001));
        })?;
        sim.update()?;
        assert!(values::<C>(sim.world()).into_iter().eq((0..1002).map(C)));
        ids.push(sim.world().query::<Entity>().iter().collect());
        assert_eq!(ids.last(), ids.first());
    }
    Ok(())
}

#[test]
fn loops_nest() -> TestResult {
    for mut sim in containers() {
        sim.world_mut().spawn_batch((0..40).map(|i| (A(i), B(i))));
        sim.add_system(|mut outer: Query<&mut A>, inner: Query<&B>| {
            outer.par_for_each(|a| a.0 += inner.par().reduce(|b| b.0, u32::max).unwrap());
        })?;
        sim.update()?;
        assert!(values::<A>(sim.world()).into_iter().eq((39..79).map(A)));
    }
    Ok(())
}

#[test]
fn loops_run_on_the_containers_pool() -> TestResult {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2);
    let pool = pool.thread_name(|_| "ours".into()).build().unwrap();
    let mut sim = quiet().pool(pool).dispatch(Dispatch::Pooled).build()?;
    populate(sim.world_mut());
    let is_ours = |_: &A| std::thread::current().name() == Some("ours");
    let query = sim.world().view::<A>();
    assert_eq!(query.par().reduce(is_ours, |x, y| x && y), Some(true));
    assert!(query.par_iter().all(is_ours));
    assert_eq!(sim.threads(), 2);
    Ok(())
}

#[test]
fn after_a_panic_every_other_block_runs_and_the_lowest_is_reported() -> TestResult {
    const FAILING: [u32; 3] = [15, 422, 990];
    for mut sim in containers() {
        populate(sim.world_mut());
        sim.add_system(|query: Query<&A>, mut commands: Commands| {
            let rows = query.par().block_size(10);
            rows.for_each_with(&mut commands, |a, mut commands| {
                assert!(!FAILING.contains(&a.0), "row {}", a.0);
                commands.spawn(C(a.0));
            });
        })?;
        let error = sim.update().unwrap_err();
        assert!(matches!(error, Error::SystemPanicked { message, .. } if message == "row 15"));
        let is_reached = |i: &u32| !FAILING.iter().any(|bad| bad / 10 == i / 10 && bad <= i);
        let expected: Vec<C> = (0..1000).filter(is_reached).map(C).collect();
        assert_eq!(values::<C>(sim.world()), expected);
    }
    Ok(())
}

#[test]
fn a_panic_drops_what_a_loop_has_gathered_once() {
    let (mut world, drops) = (World::new(), Notes::new());
    populate(&mut world);
    let token = |a: &A| {
        assert!(a.0 != 999, "last row");
        vec![Token::new(a.0, &drops)]
    };
    let query = world.view::<A>();
    assert_eq!(panic_of(|| query.par().collect(token)), "last row");
    assert!(drops.take_sorted().into_iter().eq(0..999));
    let keep_low = |low: Vec<Token>, _: Vec<Token>| low;
    assert_eq!(panic_of(|| query.par().reduce(token, keep_low)), "last row");
    assert!(drops.take_sorted().into_iter().eq(0..999));
}
