//! Every cut gives the values of the twin and of a plain container, and one patch gives the container's digest too.

use crate::herd::{self, Real};
use crate::herd_rules::Outcome;
use crate::herd_twin;
use crate::ledger::{self, ACCOUNTS, Balance};
use crate::placements::assert_one_digest;
use crate::trial::{PASSES, Trial};
use weft_ecs::patches::{Key, Ranks};

#[track_caller]
fn assert_add_up(parts: Vec<Outcome>, expected: &Outcome, what: &str) {
    let undelivered: u64 = parts.iter().map(|part| part.undelivered).sum();
    let mut animals = Vec::from_iter(parts.into_iter().flat_map(|part| part.animals));
    animals.sort_by_key(|animal| animal.0);
    for (animal, expected) in animals.iter().zip(&expected.animals) {
        assert_eq!(animal, expected, "{what}");
    }
    assert_eq!(animals.len(), expected.animals.len(), "{what}");
    assert_eq!(undelivered, expected.undelivered, "{what}");
}

/// Returns how many patches of all the `cuts` are empty at the end.
fn check_herd<S: Real, const D: usize>(periodic: [bool; D], cuts: &[[usize; D]]) -> usize {
    let (expected, seen) = herd_twin::run(herd::space::<S, D>(periodic), PASSES);
    let rare = [
        seen.births,
        seen.lost_contests,
        seen.stale_greetings,
        seen.exactly_at_reach,
    ];
    assert!(
        !rare.contains(&0) && (1..PASSES).contains(&seen.post_days),
        "{seen:?}"
    );

    let whole = herd::model::<S, D>(periodic, [1; D]);
    let mut plain = whole.run_plain().unwrap();
    assert_add_up(
        vec![herd::outcome(plain.world())],
        &expected,
        "a plain container",
    );
    let mut single = whole.run(&Ranks::alone(), Trial::SIMPLEST).unwrap();
    assert_eq!(single.digest().unwrap(), plain.digest().unwrap());

    let mut empty = 0;
    for &parts in cuts {
        let model = herd::model::<S, D>(periodic, parts);
        let mut sim = model.run(&Ranks::alone(), Trial::SIMPLEST).unwrap();
        let outcomes = sim.gather(|world, _| herd::outcome(world)).unwrap();
        empty += outcomes.iter().filter(|it| it.animals.is_empty()).count();
        assert_add_up(outcomes, &expected, &format!("{parts:?}"));
        assert_one_digest(&model, sim.digest().unwrap());
    }
    empty
}

// The box is 16 by 10 by 6 and the reach is 2.5, so more than 6, 4 or 2 parts are narrower than the reach.

#[test]
fn a_periodic_plane_in_f32() {
    check_herd::<f32, 2>([true; 2], &[[2, 1], [3, 3]]);
}

#[test]
fn a_bounded_plane_in_f64() {
    check_herd::<f64, 2>([false; 2], &[[4, 2], [1, 5]]);
}

#[test]
fn a_cylinder_in_slivers_of_which_some_are_empty() {
    assert!(check_herd::<f32, 2>([true, false], &[[29, 1]]) > 0);
}

#[test]
fn a_periodic_volume_in_f64() {
    check_herd::<f64, 3>([true; 3], &[[2, 2, 2], [1, 1, 5]]);
}

#[test]
fn a_bounded_volume_in_f32() {
    check_herd::<f32, 3>([false; 3], &[[2, 2, 3]]);
}

#[test]
fn a_slab_in_slivers_of_which_some_are_empty() {
    assert!(check_herd::<f32, 3>([false, true, true], &[[1, 2, 13]]) > 0);
}

/// The bits of each balance, if payments arrive by source patch and then in the order sent.
fn balances_by_hand(patches: usize) -> Vec<u64> {
    let mut balances = Vec::from_iter((0..ACCOUNTS).map(ledger::opening_balance));
    let mut payers = Vec::from_iter(0..ACCOUNTS);
    payers.sort_by_key(|&key| ledger::owner(key, patches));
    for _ in 0..PASSES {
        let payment = |key| ledger::payment(balances[key as usize], ledger::payees(key).count());
        let payments = Vec::from_iter((0..ACCOUNTS).map(payment));
        balances.clone_from(&payments);
        for &payer in &payers {
            for payee in ledger::payees(payer) {
                balances[payee as usize] += payments[payer as usize];
            }
        }
    }
    balances.into_iter().map(f64::to_bits).collect()
}

#[test]
fn a_network_sums_its_floats_in_the_promised_order() {
    assert_ne!(
        balances_by_hand(1),
        balances_by_hand(7),
        "the order must matter"
    );
    let by_key = [1, 3, 7].map(|patches| (patches, ledger::model(patches)));
    for (patches, model) in by_key.into_iter().chain([(7, ledger::model_by_place(7))]) {
        let mut sim = model.run(&Ranks::alone(), Trial::SIMPLEST).unwrap();
        let parts = sim.gather(|world, _| {
            let accounts = world.query::<(&Key, &Balance)>();
            Vec::from_iter(
                accounts
                    .iter()
                    .map(|(key, balance)| (key.0, balance.0.to_bits())),
            )
        });
        let mut balances = parts.unwrap().concat();
        balances.sort_unstable();
        assert_eq!(
            balances,
            Vec::from_iter((0..).zip(balances_by_hand(patches)))
        );
        assert_one_digest(&model, sim.digest().unwrap());
    }
}

#[test]
fn a_network_in_one_patch_is_the_plain_container() {
    let model = ledger::model(1);
    let mut single = model.run(&Ranks::alone(), Trial::SIMPLEST).unwrap();
    assert_eq!(
        single.digest().unwrap(),
        model.run_plain().unwrap().digest().unwrap()
    );
}
