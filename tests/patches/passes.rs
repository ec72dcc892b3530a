//! Placement, balance, stops and the profile.

use crate::market::{agreed, assert_says, builder, digest_after, empty, market, populate};
use std::hint::black_box;
use weft_ecs::checkpoints::Every;
use weft_ecs::patches::{Cut, Patch, Ranks, deliver};
use weft_ecs::prelude::*;

#[test]
fn no_number_of_ranks_and_no_move_changes_the_digest() {
    for count in [2, 3, 4, 9] {
        let digest = agreed(count, |ranks| {
            let mut sim = market(ranks);
            for pass in 0..8 {
                (sim.move_patches(|patch| (patch * pass + pass / 2) % count)).unwrap();
                sim.update().unwrap();
            }
            u128::from(sim.digest().unwrap())
        });
        assert_eq!(digest, digest_after(8));
    }
}

#[test]
fn balancing_spreads_patches_that_are_all_on_one_rank_and_changes_nothing() {
    let (digest, passes) = agreed(2, |ranks| {
        let work = || _ = (0..20_000_u64).map(black_box).sum::<u64>();
        let model = move |sim: &mut Container| sim.add_system(work.transient()).map(drop);
        let mut sim = populate(empty(ranks, 1, model).unwrap()).unwrap();
        sim.move_patches(|_| 0).unwrap();
        sim.balance(Every::passes(2)).unwrap();
        // On a busy machine one patch can seem to have all the load, and then no move is worth it.
        while sim.placement() == [0; 6] {
            assert!(sim.passes() < 200, "no patch has moved");
            sim.update().unwrap();
        }
        sim.run(10).unwrap();
        (u128::from(sim.digest().unwrap()), sim.passes())
    });
    assert_eq!(digest, digest_after(passes));
}

#[test]
fn a_balancing_that_cannot_move_the_patches_lets_the_run_go_on() {
    struct Unsaved;
    agreed(2, |ranks| {
        let mut sim = market(ranks);
        sim.move_patches(|_| 0).unwrap();
        (sim.each_patch(|world, _| _ = world.insert_resource(Unsaved))).unwrap();
        sim.balance(Every::passes(1)).unwrap();
        sim.run(4).unwrap();
        assert_eq!(sim.placement(), [0; 6]);
    });
}

#[test]
fn a_stop_on_one_patch_stops_all_after_a_whole_pass() {
    agreed(3, |ranks| {
        let model = |sim: &mut Container| {
            sim.world_mut().insert_resource(0_u32);
            let stop = |patch: Res<Patch>, time: Time, mut control: Control| {
                if (patch.index(), time.pass()) == (4, 2) {
                    control.stop();
                }
            };
            let count = (|mut count: ResMut<u32>| *count += 1)
                .on_shutdown(|world: &mut World| *world.resource_mut::<u32>().unwrap() += 100);
            sim.add_systems((stop, deliver::<u8>(), count)).map(drop)
        };
        let mut sim = empty(ranks, 1, model).unwrap();
        sim.run(10).unwrap();
        assert_eq!((sim.passes(), sim.is_stopped()), (3, true));
        let counts = sim.gather(|world, _| *world.resource::<u32>().unwrap());
        assert_eq!(counts.unwrap(), [103; 6]);
        assert_says(&sim.update().unwrap_err().to_string(), &["stopped"]);
    });
}

#[test]
fn the_profile_has_each_rank_and_starts_again() {
    let profiles = Ranks::on_threads(2, |ranks| {
        let mut sim = market(&ranks);
        sim.run(5).unwrap();
        [sim.profile().unwrap(), sim.profile().unwrap()]
    });
    let [profile, next] = &profiles.unwrap()[1];
    // A migration, mail that is forwarded, and the end.
    assert_eq!((profile.passes, profile.rounds), (5, 5 * 4));
    for rank in &profile.ranks {
        let times = [rank.systems, rank.exchanges, rank.waiting];
        assert!(rank.patches == 3 && rank.bytes > 0 && !times.iter().any(|it| it.is_zero()));
    }
    assert_eq!(profile.to_string().lines().count(), 4);
    assert_eq!((next.passes, next.ranks[0].bytes), (0, 0));
}

#[test]
fn many_patches_share_few_threads() {
    let cut = Cut::by_key(500, |key| key.0 as usize % 500).unwrap();
    let model = |sim: &mut Container| sim.add_system(deliver::<u8>());
    let mut sim = (builder().threads(2).patches(&Ranks::alone(), cut, model)).unwrap();
    sim.run(2).unwrap();
    let passes = sim.gather(|world, _| world.time().pass()).unwrap();
    assert_eq!(passes, [1; 500]);
}

#[test]
fn a_flag_on_any_rank_reaches_all() {
    let any = |ranks: &Ranks| [2, 9].map(|rank| ranks.any(ranks.rank() == rank).unwrap());
    assert_eq!(agreed(3, any), [true, false]);
}
