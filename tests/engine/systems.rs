//! The forms of a system, their parameters and their handles.

use crate::support::*;
use weft_ecs::SystemConfig;
use weft_ecs::prelude::*;

fn increment(mut query: Query<&mut A>) {
    query.iter_mut().for_each(|a| a.0 += 1);
}

struct Scale {
    factor: u32,
}

impl System for Scale {
    type Params<'w> = (Query<'w, &'static mut A>, Commands<'w>);

    fn update(&mut self, (mut query, mut commands): Self::Params<'_>) -> SystemResult {
        query.par_for_each(|a| a.0 *= self.factor);
        commands.spawn(B(self.factor));
        self.factor += 1;
        Ok(())
    }
}

#[test]
fn functions_closures_structs_row_and_exclusive_systems_run_in_order() -> TestResult {
    for mut sim in containers() {
        let entity = sim.world_mut().spawn(A(0));
        let mut step = 0;
        sim.add_system(increment)?;
        sim.add_system(Scale { factor: 2 })?;
        sim.add_system(move |mut query: Query<&mut A>| -> SystemResult {
            step += 10;
            query.get_mut(entity).ok_or("gone")?.0 += step;
            Ok(())
        })?;
        sim.add_system(each(|a: &mut A| a.0 *= 5))?;
        sim.add_system(move |world: &mut World| world.get_mut::<A>(entity).unwrap().0 -= 3)?;
        sim.update()?;
        assert_eq!(values::<A>(sim.world()), [A((2 + 10) * 5 - 3)]);
        sim.update()?;
        assert_eq!(values::<A>(sim.world()), [A((58 * 3 + 20) * 5 - 3)]);
        assert_eq!(values::<B>(sim.world()), [B(2), B(3)]);
    }
    Ok(())
}

#[test]
fn an_exclusive_systems_changes_are_seen_by_the_next_system() -> TestResult {
    let mut sim = serial();
    sim.add_system(|world: &mut World| {
        world.spawn(A(0));
        world.insert_resource(Count(0));
    })?;
    sim.add_system(|query: Query<&A>, mut seen: ResMut<Count>| seen.0 = query.len())?;
    sim.run(3)?;
    assert_eq!(sim.world().resource::<Count>()?, &Count(3));
    Ok(())
}

#[test]
fn each_local_is_its_own_and_lasts_between_passes() -> TestResult {
    let (mut sim, seen) = (serial(), Notes::new());
    let notes = seen.clone();
    let counter = move |mut ones: Local<u32>, mut tens: Local<u32>| {
        (*ones, *tens) = (*ones + 1, *tens + 10);
        notes.push(*ones + *tens);
    };
    sim.add_system(counter.clone())?;
    sim.update()?;
    sim.add_system(counter)?;
    sim.update()?;
    assert_eq!(seen.take(), [11, 22, 11]);
    Ok(())
}

#[test]
fn optional_resources_are_none_while_absent() -> TestResult {
    let (mut sim, seen) = (serial(), Notes::new());
    let notes = seen.clone();
    sim.add_system(|count: Option<ResMut<Count>>| {
        if let Some(mut count) = count {
            count.0 += 1;
        }
    })?;
    sim.add_system(move |count: Option<Res<Count>>| notes.push(count.map(|count| count.0)))?;
    sim.update()?;
    sim.world_mut().insert_resource(Count(5));
    sim.update()?;
    sim.world_mut().remove_resource::<Count>();
    sim.update()?;
    assert_eq!(seen.take(), [None, Some(6), None]);
    Ok(())
}

#[test]
fn one_system_writes_a_component_through_two_disjoint_queries() -> TestResult {
    fn swap(flagged: Query<&mut A, With<Flag>>, plain: Query<&mut A, Without<Flag>>) {
        for (first, second) in flagged.into_iter().zip(plain) {
            std::mem::swap(first, second);
        }
    }
    let mut sim = serial();
    sim.world_mut().spawn((A(1), Flag(0)));
    sim.world_mut().spawn(A(2));
    sim.add_system(swap)?;
    sim.update()?;
    assert_eq!(values::<A>(sim.world()), [A(2), A(1)]);
    Ok(())
}

#[test]
fn a_handle_is_the_given_name_or_the_functions_numbered_if_taken() -> TestResult {
    fn fall(_: &mut A) {}
    let mut sim = serial();
    assert_eq!(sim.add_system(increment)?, "increment");
    assert_eq!(sim.add_system(increment)?, "increment#2");
    let group = (increment.named("mine"), each(fall), Scale { factor: 1 });
    assert_eq!(sim.add_systems(group)?, ["mine", "fall", "Scale"]);
    Ok(())
}

#[test]
fn a_removed_system_stops_running_and_frees_its_handle() -> TestResult {
    let mut sim = serial();
    sim.world_mut().spawn(A(0));
    let handle = sim.add_system(increment)?;
    sim.run(2)?;
    assert!(sim.remove_system(&handle)?);
    assert!(!sim.remove_system(&handle)?);
    sim.run(3)?;
    sim.run(0)?;
    assert_eq!((values::<A>(sim.world()), sim.passes()), (vec![A(2)], 5));
    assert_eq!(sim.add_system(increment)?, handle);
    Ok(())
}

#[test]
fn thousands_of_tiny_systems_share_a_stage_and_each_run_once_a_pass() -> TestResult {
    const SYSTEMS: usize = 2000;
    let pooled = quiet().threads(2).dispatch(weft_ecs::Dispatch::Pooled);
    let (mut sim, runs) = (pooled.build()?, Notes::new());
    let tiny = |number: usize| {
        let runs = runs.clone();
        (move || runs.push(number)).into_config()
    };
    sim.add_systems((0..SYSTEMS).map(tiny).collect::<Vec<SystemConfig>>())?;
    assert_eq!(sim.plan()?.stages().len(), 1);
    for _ in 0..3 {
        sim.update()?;
        assert!(runs.take_sorted().into_iter().eq(0..SYSTEMS));
    }
    Ok(())
}
