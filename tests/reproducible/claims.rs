//! Exactly one claim on each target wins.

use crate::common::{Notes, containers, serial};
use crate::support::Age;
use rand::RngExt;
use weft_ecs::prelude::*;

/// The target, the claimant and the key.
type Bid<K> = (Entity, Entity, K);

fn settled<K: PartialOrd>(claims: &mut Claims<K>) -> Vec<Bid<K>> {
    claims
        .winners()
        .map(|won| (won.target, won.claimant, won.key))
        .collect()
}

/// The winners of one system's serial claims, by entity index. Entity 3 is dead, and its slot reused.
fn winners_of(bids: &[(usize, usize, f32)]) -> String {
    let (mut sim, won) = (serial(), Notes::new());
    let ids = sim.world_mut().spawn_batch([(); 4]).to_vec();
    sim.world_mut().despawn(ids[3]);
    sim.world_mut().spawn(());
    let (bids, noted) = (bids.to_vec(), won.clone());
    let system = move |mut claims: Claims<f32>| {
        bids.iter()
            .for_each(|&(target, by, key)| claims.claim(ids[target], ids[by], key));
        for (target, by, key) in settled(&mut claims) {
            noted.push(format!("{} to {} at {key}", target.index(), by.index()));
        }
    };
    sim.add_system(system).unwrap();
    sim.update().unwrap();
    won.take().join(", ")
}

#[track_caller]
fn assert_winner_in_either_order(first: (usize, f32), second: (usize, f32), expected: &str) {
    for pair in [[first, second], [second, first]] {
        assert_eq!(winners_of(&pair.map(|(by, key)| (0, by, key))), expected);
    }
}

#[test]
fn the_lowest_key_wins_and_then_the_lowest_id() {
    assert_winner_in_either_order((1, 2.0), (2, -1.0), "0 to 2 at -1");
    assert_winner_in_either_order((1, 2.0), (2, 2.0), "0 to 1 at 2");
    assert_winner_in_either_order((1, 0.0), (2, -0.0), "0 to 1 at 0");
}

#[test]
fn a_nan_loses_to_any_other_key_but_wins_alone() {
    assert_winner_in_either_order((1, f32::NAN), (2, f32::INFINITY), "0 to 2 at inf");
    assert_winner_in_either_order((1, f32::NAN), (2, -f32::NAN), "0 to 1 at NaN");
}

#[test]
fn targets_come_in_the_order_first_claimed_and_one_claimant_may_win_several() {
    let bids = [(2, 0, 5.0), (0, 1, 1.0), (2, 1, 4.0)];
    assert_eq!(winners_of(&bids), "2 to 1 at 4, 0 to 1 at 1");
}

#[test]
fn a_claim_on_a_dead_target_is_ignored() {
    assert_eq!(winners_of(&[(3, 0, 1.0), (1, 0, 1.0)]), "1 to 0 at 1");
    assert_eq!(winners_of(&[]), "");
}

#[derive(Component)]
struct Wants([(Entity, u8); 2]);

#[test]
fn claims_from_a_parallel_loop_match_a_serial_reference() -> SystemResult {
    for mut sim in containers() {
        let (world, won) = (sim.world_mut(), Notes::new());
        let targets = world.spawn_batch([(); 300]).to_vec();
        let mut random = world.random("bids");
        for number in 0..2_000 {
            let mut bid = || {
                (
                    targets[random.random_range(0..300)],
                    random.random_range(0..4),
                )
            };
            let claimant = world.spawn(Wants([bid(), bid()]));
            // So that row order is not id order.
            if number % 3 == 0 {
                world.insert(claimant, Age(0))?;
            }
        }
        targets
            .iter()
            .step_by(7)
            .for_each(|&target| _ = world.despawn(target));

        let mut expected: Vec<Bid<u8>> = Vec::new();
        for (by, wants) in &world.query::<(Entity, &Wants)>() {
            for (target, key) in wants.0.into_iter().filter(|bid| world.contains(bid.0)) {
                match expected.iter_mut().find(|bid| bid.0 == target) {
                    Some(best) => (best.2, best.1) = (key, by).min((best.2, best.1)),
                    None => expected.push((target, by, key)),
                }
            }
        }
        assert_eq!(expected.len(), 257);

        let noted = won.clone();
        sim.add_system(
            move |query: Query<(Entity, &Wants)>, mut claims: Claims<u8>| {
                query
                    .par()
                    .for_each_with(&mut claims, |(by, wants), mut claims| {
                        wants
                            .0
                            .iter()
                            .for_each(|&(target, key)| claims.claim(target, by, key));
                    });
                noted.push(settled(&mut claims));
            },
        )?;
        sim.run(2)?;
        assert_eq!(won.take(), [expected.clone(), expected]);
    }
    Ok(())
}

#[test]
fn a_second_round_starts_afresh_even_if_the_first_was_not_read_to_its_end() -> SystemResult {
    let mut sim = serial();
    let [a, b] = [(); 2].map(|()| sim.world_mut().spawn(()));
    sim.add_system(move |mut claims: Claims<u8>| {
        claims.claim(a, a, 0);
        claims.claim(b, a, 0);
        assert_eq!(claims.winners().len(), 2);
        claims.claim(b, b, 9);
        assert_eq!(settled(&mut claims), [(b, b, 9)]);
    })?;
    Ok(sim.update()?)
}

/// A key that panics when it is compared with its like.
#[derive(Debug, PartialEq)]
struct Touchy(u8);

impl PartialOrd for Touchy {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        assert_ne!(self, other);
        self.0.partial_cmp(&other.0)
    }
}

#[test]
fn nothing_is_left_over_from_a_run_that_panicked_or_never_settled() -> SystemResult {
    for mut sim in containers() {
        let target = sim.world_mut().spawn_batch((0..100).map(Age))[0];
        sim.add_system(
            move |query: Query<(Entity, &Age)>, time: Time, mut claims: Claims<Touchy>| {
                if time.pass() % 2 == 1 {
                    claims.claim(target, target, Touchy(9));
                    return assert_eq!(settled(&mut claims), [(target, target, Touchy(9))]);
                }
                query
                    .par()
                    .for_each_with(&mut claims, |(by, age), mut claims| {
                        claims.claim(target, by, Touchy(0));
                        assert!(time.pass() != 0 || age.0 != 50);
                    });
                if time.pass() == 2 {
                    settled(&mut claims);
                }
            },
        )?;
        let successes = [(); 6].map(|()| sim.update().is_ok());
        assert_eq!(successes, [false, true, false, true, true, true]);
    }
    Ok(())
}
