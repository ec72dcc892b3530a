use crate::support::*;
use weft_ecs::prelude::*;
use weft_ecs::{Dispatch, Profile};

fn recorded<M>(systems: impl IntoSystems<M>) -> Profile {
    let mut sim = profiled((1, Dispatch::Auto));
    sim.add_systems(systems).unwrap();
    after(&mut sim, 4)
}

/// A busy machine can hold the thread up in a serial part, so a recording that looks serial is made again.
fn undisturbed(record: impl Fn() -> Profile) -> Profile {
    let mut tries = (0..4).map(|_| record());
    (tries.find(|profile| profile.serial_fraction() < 0.2)).unwrap_or_else(&record)
}

#[test]
fn a_chain_of_whole_systems_is_predicted_not_to_scale() {
    let profile = recorded(vec![|_: Query<&mut u64>| grind(HEAVY / 20); 3]);
    for workers in [0, 1, 2, 64, usize::MAX] {
        assert_eq!(profile.predicted_speedup(workers), 1.0);
    }
    assert_eq!(profile.serial_fraction(), 1.0);
}

#[test]
fn independent_systems_are_predicted_to_scale_no_further_than_their_number() {
    let speedup = recorded(vec![|| grind(HEAVY / 4); 4]).predicted_speedup(64);
    assert!(speedup > 1.0 && speedup <= 4.0, "{speedup}");
}

#[test]
fn each_of_the_engines_loops_is_predicted_to_scale() {
    let row = || grind(HEAVY / ROWS);
    let over_slice =
        move |parallel: Parallel| parallel.for_each_mut(&mut [(); ROWS as usize], |_, ()| row());
    for profile in [
        undisturbed(|| recorded(each(move |_: &u64| row()))),
        undisturbed(|| recorded(each(move |_: &u64, _: RowCommands| row()))),
        undisturbed(|| recorded(move |rows: Query<&u64>| rows.par().for_each(|_| row()))),
        undisturbed(|| recorded(over_slice)),
    ] {
        let (two, many) = (profile.predicted_speedup(2), profile.predicted_speedup(64));
        assert!(
            1.3 < two && two <= 2.0 && two < many && many <= 64.0,
            "{profile}"
        );
        assert!(profile.serial_fraction() < 0.5, "{profile}");
    }
}

#[test]
fn a_row_system_is_predicted_to_scale_no_further_than_its_blocks() {
    let halves = each(|_: &u64| grind(HEAVY / ROWS)).block_size(ROWS as usize / 2);
    let speedup = recorded(halves).predicted_speedup(64);
    assert!(speedup > 1.0 && speedup <= 2.0, "{speedup}");
}

#[test]
fn a_loop_that_a_command_runs_is_predicted_to_scale_and_counts_as_command_time() {
    let over_slice = |world: &mut World| {
        (world.parallel()).for_each_mut(&mut [(); ROWS as usize], |_, ()| grind(HEAVY / ROWS));
    };
    let profile =
        undisturbed(|| recorded(move |mut commands: Commands| commands.queue(over_slice)));
    assert!(profile.predicted_speedup(2) > 1.3, "{profile}");
    assert!(profile.serial_fraction() < 0.5, "{profile}");
    let system = &profile.systems()[0];
    assert!(system.command_time > system.time, "{profile}");
}
