//! Systems made with `each`.

use crate::support::*;
use weft_ecs::Error;
use weft_ecs::prelude::*;

#[test]
fn a_row_function_takes_components_options_the_id_and_resources() -> TestResult {
    fn total(
        entity: Entity,
        a: &mut A,
        (b, flag): (Option<&B>, Option<&Flag>),
        base: Res<Count>,
        absent: Option<Res<String>>,
    ) {
        assert!(absent.is_none());
        a.0 += entity.index() + b.map_or(0, |b| b.0) + flag.map_or(0, |f| f.0) + base.0 as u32;
    }
    for mut sim in containers() {
        let world = sim.world_mut();
        world.insert_resource(Count(1000));
        world.spawn(A(0));
        world.spawn((A(0), Flag(100)));
        world.spawn((A(0), B(10)));
        world.spawn(B(10));
        sim.add_system(each(total))?;
        sim.update()?;
        assert_eq!(values::<A>(sim.world()), [1000, 1101, 1012].map(A));
    }
    Ok(())
}

#[test]
fn filters_add_up() -> TestResult {
    let mut sim = serial();
    sim.world_mut().spawn(A(0));
    sim.world_mut().spawn((A(0), B(0)));
    sim.world_mut().spawn((A(0), B(0), Flag(0)));
    let rows = each(|a: &mut A| a.0 += 1);
    sim.add_system(rows.filter::<With<B>>().filter::<Without<Flag>>())?;
    sim.update()?;
    assert_eq!(values::<A>(sim.world()), [0, 1, 0].map(A));
    Ok(())
}

#[test]
fn each_row_is_visited_once_a_pass_at_any_block_size() -> TestResult {
    for mut sim in containers() {
        for rows in [0, 1, 33, usize::MAX] {
            sim.add_system(each(|a: &mut A| a.0 += 1).block_size(rows))?;
        }
        sim.update()?;
        let world = sim.world_mut();
        world.spawn_batch((0..500).map(A));
        world.spawn((A(500), B(0)));
        world.spawn_batch((501..600).map(|i| (A(i), C(0))));
        sim.run(2)?;
        assert!(values::<A>(sim.world()).into_iter().eq((8..608).map(A)));
    }
    Ok(())
}

#[test]
fn stage_mates_write_different_rows_of_one_column() -> TestResult {
    for mut sim in containers() {
        for i in 0..300 {
            sim.world_mut().spawn((A(0), Flag(i)));
            sim.world_mut().spawn(A(0));
        }
        let flagged = each(|a: &mut A, _: &Flag| a.0 += 1);
        let plain = each(|a: &mut A| a.0 += 10).filter::<Without<Flag>>();
        sim.add_systems((flagged.named("flagged"), plain.named("plain")))?;
        assert_eq!(stages(&mut sim), "flagged plain");
        sim.run(2)?;
        assert_eq!(values::<A>(sim.world()), [A(2), A(20)].repeat(300));
    }
    Ok(())
}

#[test]
fn row_commands_apply_in_row_order() -> TestResult {
    fn sort_out(entity: Entity, a: &A, mut commands: RowCommands) {
        commands.spawn(C(a.0));
        match a.0 % 3 {
            0 => commands.despawn(entity),
            1 => commands.insert(entity, Flag(a.0)),
            _ => commands.remove::<A>(entity),
        }
    }
    let mut ids: Vec<Vec<Entity>> = Vec::new();
    for mut sim in containers() {
        sim.world_mut().spawn_batch((0..600).map(A));
        sim.add_system(each(sort_out))?;
        sim.update()?;
        let world = sim.world();
        assert!(values::<C>(world).into_iter().eq((0..600).map(C)));
        assert_eq!((count::<&A>(world), count::<&Flag>(world)), (200, 200));
        assert_eq!(world.len(), 1000);
        sim.update()?;
        assert_eq!(count::<&C>(sim.world()), 800);
        ids.push(sim.world().query::<Entity>().iter().collect());
        assert_eq!(ids.last(), ids.first());
    }
    Ok(())
}

fn fail_on_some(a: &A) {
    assert!(a.0 % 250 != 125, "row {}", a.0);
}

#[test]
fn the_first_rows_panic_is_reported_and_the_next_pass_is_whole() -> TestResult {
    for mut sim in containers() {
        sim.world_mut().spawn_batch((0..1000).map(A));
        sim.add_system(each(|a: &mut A| {
            fail_on_some(a);
            a.0 += 1;
        }))?;
        let error = sim.update().unwrap_err();
        assert!(matches!(error, Error::SystemPanicked { message, .. } if message == "row 125"));
        sim.world_mut().view_mut().par_for_each(|a| *a = A(0));
        sim.update()?;
        assert_eq!(values::<A>(sim.world()), [A(1); 1000]);
    }
    Ok(())
}

#[test]
fn a_panic_loses_only_the_later_commands_of_its_own_block() -> TestResult {
    fn copy(a: &A, mut commands: RowCommands) {
        fail_on_some(a);
        commands.spawn(C(a.0));
    }
    for mut sim in containers() {
        sim.world_mut().spawn_batch((0..1000).map(A));
        sim.add_system(each(copy).block_size(10))?;
        assert_mentions(sim.update().unwrap_err(), &["`copy`", "row 125"]);
        let reached = (0..1000).filter(|i| !(125..130).contains(&(i % 250)));
        assert_eq!(values::<C>(sim.world()), reached.map(C).collect::<Vec<C>>());
    }
    Ok(())
}
