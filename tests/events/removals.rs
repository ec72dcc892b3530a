//! `Removed`.

use crate::support::*;
use weft_ecs::SystemConfig;
use weft_ecs::prelude::*;

/// A system that takes up to `most` removals in each run, and what it has taken.
fn taking<const SPARSE: bool>(most: usize) -> (SystemConfig, Notes<Entity>) {
    let notes = Notes::new();
    let seen = notes.clone();
    let note = move |removed: Removed<Level<SPARSE>>| {
        let waiting = removed.len();
        assert_eq!(
            removed.take(most).map(|entity| seen.push(entity)).count(),
            waiting.min(most)
        );
    };
    (note.into_config(), notes)
}

fn four<const SPARSE: bool>(sim: &mut Container) -> [Entity; 4] {
    [0, 1, 2, 3].map(|level| sim.world_mut().spawn(Level::<SPARSE>(level)))
}

in_both_storages!(
    removals_and_despawns_come_once_in_order_from_the_world_and_from_commands,
    nothing_else_counts_as_a_removal,
    slow_and_partial_readers_miss_no_removal,
);

fn removals_and_despawns_come_once_in_order_from_the_world_and_from_commands<const SPARSE: bool>()
-> TestResult {
    let (mut sim, (note, notes)) = (serial(), taking::<SPARSE>(usize::MAX));
    let [a, b, c, d] = four::<SPARSE>(&mut sim);
    let record = recording(move |commands| {
        commands.despawn(b);
        commands.remove::<Level<SPARSE>>(a);
        commands.insert(a, Level::<SPARSE>(9));
    });
    sim.add_systems((record, note).chain())?;
    sim.world_mut().remove::<Level<SPARSE>>(d);
    sim.world_mut().despawn(c);
    assert_eq!(notes.after_pass(&mut sim), [d, c, b, a]);
    assert_eq!(notes.after_pass(&mut sim), []);
    sim.world_mut().clear();
    assert_eq!(notes.after_pass(&mut sim), [a]);
    Ok(())
}

fn nothing_else_counts_as_a_removal<const SPARSE: bool>() -> TestResult {
    let (mut sim, (note, notes)) = (serial(), taking::<SPARSE>(usize::MAX));
    let [earlier, replaced, moved, _] = four::<SPARSE>(&mut sim);
    sim.world_mut().remove::<Level<SPARSE>>(earlier);
    sim.add_system(note)?;
    let world = sim.world_mut();
    world.remove::<Level<SPARSE>>(earlier);
    world.despawn(earlier);
    world.insert(replaced, Level::<SPARSE>(9))?;
    world.insert(moved, A(0))?;
    world.remove::<A>(moved);
    world.spawn(Level::<SPARSE>(4));
    assert_eq!(notes.after_pass(&mut sim), []);
    Ok(())
}

fn slow_and_partial_readers_miss_no_removal<const SPARSE: bool>() -> TestResult {
    let mut clocked = Clocked::new();
    let ((slow, got_slow), (partial, got_partial)) =
        (taking::<SPARSE>(usize::MAX), taking::<SPARSE>(1));
    (clocked.sim).add_systems((slow.interval(10 * SECOND), partial))?;
    let mut despawned = Vec::new();
    for second in 0..=20 {
        if second % 4 == 1 {
            despawned.extend(four::<SPARSE>(&mut clocked.sim));
            let latest = &despawned[despawned.len() - 4..];
            latest
                .iter()
                .for_each(|&entity| _ = clocked.sim.world_mut().despawn(entity));
        }
        clocked.pass_at(second);
    }
    assert_eq!(got_slow.take(), despawned);
    assert_eq!(got_partial.take(), despawned);
    Ok(())
}
