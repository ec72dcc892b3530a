//! Two thousand systems.

use crate::common::{TestResult, serial};
use crate::support::*;
use weft_ecs::SystemConfig;
use weft_ecs::prelude::*;

const SYSTEMS: u32 = size(300, 2_000);

fn handle(index: u32) -> String {
    format!("s{index}")
}

/// Folds its index into the `u64` resource, which so shows who ran and in what order.
fn signing(index: u32) -> SystemConfig {
    (move |mut state: ResMut<u64>| *state = fold(*state, index.into())).named(handle(index))
}

#[track_caller]
fn assert_pass_runs(sim: &mut Container, order: impl Iterator<Item = u32>) {
    sim.world_mut().insert_resource(1_u64);
    sim.update().unwrap();
    let expected = order.map(u64::from).fold(1, fold);
    assert_eq!(*sim.world().resource::<u64>().unwrap(), expected);
}

#[test]
fn a_chain_keeps_its_order_while_its_links_are_removed_and_replaced() -> TestResult {
    let mut sim = serial();
    let chain = Vec::from_iter((0..SYSTEMS).map(signing)).chain();
    sim.add_systems(chain)?;
    assert_eq!(sim.plan()?.stages().len(), SYSTEMS as usize);
    assert_pass_runs(&mut sim, 0..SYSTEMS);

    for index in (1..SYSTEMS).step_by(2) {
        assert!(sim.remove_system(handle(index))?);
    }
    for index in (0..SYSTEMS).step_by(100) {
        sim.add_system(signing(index + 1).named(handle(index)))?;
    }
    let left = (0..SYSTEMS).step_by(2);
    assert_pass_runs(&mut sim, left.map(|n| n + u32::from(n % 100 == 0)));
    Ok(())
}

#[test]
fn systems_that_each_go_before_the_last_run_in_reverse() -> TestResult {
    let (count, mut sim) = (SYSTEMS, serial());
    sim.add_system(signing(0))?;
    for index in 1..count {
        sim.add_system(signing(index).before(handle(index - 1).as_str()))?;
    }
    assert_pass_runs(&mut sim, (0..count).rev());

    let cycle = signing(count).after("s0");
    let error = (sim.add_system(cycle.before(handle(count - 1).as_str()))).unwrap_err();
    assert!(matches!(error, weft_ecs::Error::OrderingCycle { .. }));
    Ok(())
}

#[test]
fn one_large_set_runs_after_another_while_both_lose_members() -> TestResult {
    let (half, mut sim) = (SYSTEMS / 2, serial());
    sim.add_systems(Vec::from_iter((0..half).map(signing)).after("early"))?;
    sim.add_systems(Vec::from_iter((half..2 * half).map(signing)).in_set("early"))?;
    assert_pass_runs(&mut sim, (half..2 * half).chain(0..half));

    for index in (0..20).chain(half..half + 20) {
        assert!(sim.remove_system(handle(index))?);
    }
    assert_pass_runs(&mut sim, (half + 20..2 * half).chain(20..half));
    Ok(())
}

#[test]
fn row_systems_in_two_thousand_stages_equal_a_plain_loop() {
    let step = |number: u32, index: u32| number.wrapping_mul(31).wrapping_add(index);
    let numbers = same_on(3, |builder| {
        let mut sim = builder.build()?;
        sim.world_mut().spawn_batch((0..1_000).map(Number));
        for index in 0..SYSTEMS {
            sim.add_system(each(move |n: &mut Number| n.0 = step(n.0, index)))?;
        }
        sim.update()?;
        Ok(crate::common::values::<Number>(sim.world()))
    });
    let expected = (0..1_000).map(|number| Number((0..SYSTEMS).fold(number, step)));
    assert!(numbers.into_iter().eq(expected));
}

#[test]
fn two_thousand_recorders_in_one_stage_apply_in_order_and_resume_from_a_checkpoint() {
    let spawned = |index: u32| std::iter::repeat_n(Number(index), index as usize % 4);
    same_on(3, |builder| {
        let mut sim = builder.build()?;
        for index in 0..SYSTEMS {
            sim.add_system(move |mut commands: Commands, mut runs: Local<u32>| {
                *runs += 1;
                spawned(index + *runs).for_each(|number| _ = commands.spawn(number));
            })?;
        }
        assert_eq!(sim.plan()?.stages().len(), 1);
        sim.update()?;
        reload(&mut sim);
        sim.update()?;
        let expected = (1..=SYSTEMS).chain(2..=SYSTEMS + 1).flat_map(spawned);
        assert!(sim.world().view::<Number>().iter().copied().eq(expected));
        sim.digest()
    });
}
