//! Random streams follow from where they are used, and from nothing else.

use crate::common::{Notes, containers, idle, quiet, values};
use crate::support::*;
use rand::{Rng, RngExt};
use std::collections::BTreeSet;
use weft_ecs::prelude::*;

#[derive(Component, Clone, Default, Debug, PartialEq)]
struct Draws(Vec<u64>);

fn in_rows(draws: &mut Draws, mut first: Random, mut second: Random) {
    draws
        .0
        .extend([first.next_u64(), first.next_u64(), second.next_u64()]);
}

fn in_a_loop(mut query: Query<(Entity, &mut Draws)>, first: Random, second: Random) {
    query.par_for_each(|(entity, draws)| {
        let by_key = first.for_key(entity.to_bits());
        let streams = [first.for_entity(entity), second.for_entity(entity), by_key];
        draws.0.extend(streams.map(|mut random| random.next_u64()));
    });
}

/// Two passes of four systems on 500 entities.
fn draws(mut sim: Container) -> Vec<Draws> {
    sim.world_mut()
        .spawn_batch((0..500).map(|_| Draws::default()));
    sim.add_systems((each(in_rows), each(in_rows), in_a_loop, in_a_loop))
        .unwrap();
    sim.run(2).unwrap();
    values(sim.world())
}

#[test]
fn the_numbers_are_the_same_at_any_thread_count() {
    let all = Vec::from_iter(containers().map(draws));
    assert_eq!(all[0][499].0.len(), 24);
    assert!(all.iter().all(|draws| *draws == all[0]));
}

#[test]
fn no_number_repeats_across_seeds_passes_systems_entities_and_parameters() {
    let runs = [0, 1, u64::MAX].map(|seed| draws(quiet().seed(seed).build().unwrap()));
    let numbers = BTreeSet::from_iter(runs.iter().flatten().flat_map(|draws| &draws.0));
    assert_eq!(numbers.len(), 3 * 500 * 24);
}

#[test]
fn a_condition_a_callback_a_body_and_the_world_have_streams_of_their_own() -> SystemResult {
    let drawn = Notes::new();
    let draw = || {
        let drawn = drawn.clone();
        move |mut random: Random| drawn.push(random.next_u64())
    };
    let in_condition = draw();
    let condition = move |random: Random| {
        in_condition(random);
        true
    };
    let system = draw()
        .run_if(condition)
        .timer(Timer::repeating("tick", SECOND));
    let mut sim = built(nothing);
    sim.add_system(system.on_timer("tick", draw()))?;
    for _ in 0..2 {
        sim.update_by(SECOND)?;
        ["a", "b", ""]
            .map(|label| sim.world().random(label))
            .into_iter()
            .for_each(draw());
    }
    assert_eq!(BTreeSet::from_iter(drawn.take()).len(), 12);
    Ok(())
}

#[test]
fn an_entitys_numbers_follow_its_id_and_not_its_row() -> SystemResult {
    let draws_of_last = |edit: fn(&mut World, Entity)| {
        let mut sim = built(nothing);
        let ids = sim
            .world_mut()
            .spawn_batch([(); 2].map(|()| Draws::default()))
            .to_vec();
        edit(sim.world_mut(), ids[1]);
        sim.add_systems((each(in_rows), in_a_loop))?;
        sim.update()?;
        let query = sim.world().query::<(Entity, &Draws)>();
        let in_slot_1 = query.iter().find(|(entity, _)| entity.index() == 1);
        Ok::<Draws, weft_ecs::Error>(in_slot_1.unwrap().1.clone())
    };
    let usual = draws_of_last(|_, _| {})?;
    assert_eq!(
        draws_of_last(|world, last| world.insert(last, Age(0)).unwrap())?,
        usual
    );
    let successor = draws_of_last(|world, last| {
        world.despawn(last);
        world.spawn(Draws::default());
    })?;
    assert!(successor.0.iter().all(|number| !usual.0.contains(number)));
    Ok(())
}

#[test]
fn a_derived_stream_ignores_how_much_of_its_parent_was_used() {
    let mut parent = World::new().random("parent");
    let before = parent.for_key(3).next_u64();
    parent.next_u64();
    assert_eq!(parent.for_key(3).next_u64(), before);
}

fn note_a_draw(mut random: Random, mut seen: ResMut<Seen>) {
    seen.note(random.next_u64());
}

#[test]
fn only_a_named_system_keeps_its_numbers_when_another_is_added_first() {
    let numbers = |others: usize| {
        let mut sim = built(nothing);
        sim.add_systems(Vec::from_iter((0..others).map(|_| idle("other"))))
            .unwrap();
        sim.add_systems((note_a_draw.named("kept"), note_a_draw))
            .unwrap();
        seen_in(&mut sim, 1)
    };
    assert_eq!(numbers(0)[0], numbers(1)[0]);
    assert_ne!(numbers(0)[1], numbers(1)[1]);
}

/// A change here changes every user's results.
#[test]
fn the_numbers_for_a_seed_are_pinned() -> SystemResult {
    let sim = quiet().seed(42).build()?;
    assert_eq!(
        sim.world().random("set-up").next_u64(),
        6_400_565_374_360_369_085
    );
    let drawn = &draws(sim)[7].0;
    assert_eq!(
        [0, 1, 2, 6, 8, 12].map(|place| drawn[place]),
        [
            18_034_972_605_685_422_173,
            15_183_011_637_296_222_369,
            12_964_767_489_413_994_984,
            13_270_933_305_869_167_506,
            8_385_702_981_479_551_663,
            204_700_541_761_110_688
        ]
    );
    Ok(())
}

/// Pearson's statistic for 256 equally likely cells.
fn chi_squared(cells: impl Iterator<Item = u8>) -> f64 {
    let mut counts = [0.0; 256];
    cells.for_each(|cell| counts[usize::from(cell)] += 1.0);
    let expected = counts.iter().sum::<f64>() / 256.0;
    counts
        .iter()
        .map(|count| (count - expected).powi(2) / expected)
        .sum()
}

#[test]
fn first_draws_are_uniform_and_independent_of_those_of_neighbouring_keys() -> SystemResult {
    const COUNT: usize = 10_000;
    let mut sim = built(nothing);
    sim.world_mut()
        .spawn_batch((0..COUNT).map(|_| Draws::default()));
    sim.add_system(each(in_rows))?;
    sim.run(2)?;
    let draws = values::<Draws>(sim.world());
    let column = |place: usize| Vec::from_iter(draws.iter().map(|draws| draws.0[place]));
    let (first, mut next_entity) = (column(0), column(0));
    next_entity.rotate_left(1);
    let others = [
        ("draw", column(1)),
        ("parameter", column(2)),
        ("pass", column(3)),
        ("entity", next_entity),
    ];
    for (neighbour, other) in others {
        for shift in [0, 30, 60] {
            let cell = |(a, b): (&u64, &u64)| ((a >> shift & 15) << 4 | b >> shift & 15) as u8;
            let statistic = chi_squared(first.iter().zip(&other).map(cell));
            // The mean is 255 and the standard deviation 22.6.
            assert!(
                (165.0..345.0).contains(&statistic),
                "next {neighbour}, bit {shift}: {statistic}"
            );
        }
    }
    let mut random = sim.world().random("one stream");
    assert!((165.0..345.0).contains(&chi_squared((0..COUNT).map(|_| random.random()))));
    Ok(())
}
