//! Mail, contests and folds.

use crate::market::{agreed, assert_says, builder, cut};
use rand::RngExt;
use weft_ecs::patches::{
    Address, Bid, Claimed, Combined, Cut, Delivered, Key, Mail, Patch, Patches, Ranks,
    SharedRandom, Undelivered, Won, combine, deliver, settle,
};
use weft_ecs::prelude::*;

/// The events of a type that a patch has had.
struct Heard<E>(Vec<E>);

fn listen<E: Clone + Send + Sync + 'static>(sim: &mut Container) -> Result<(), weft_ecs::Error> {
    sim.world_mut().insert_transient(Heard::<E>(Vec::new()));
    let hear =
        |events: EventReader<E>, mut heard: ResMut<Heard<E>>| heard.0.extend(events.cloned());
    sim.add_system(hear).map(drop)
}

fn heard<E: Send + Sync + 'static>(world: &World) -> &[E] {
    &world.resource::<Heard<E>>().unwrap().0
}

/// Gives each patch an entity whose key is the patch's number, and returns their addresses.
fn one_each(sim: &mut Patches) -> Vec<Address> {
    (sim.each_patch(|world, patch| _ = world.spawn(Key(patch.index() as u64)))).unwrap();
    (sim.gather(|world, _| world.query::<Address>().iter().next().unwrap())).unwrap()
}

fn undelivered(sim: &mut Patches) -> u64 {
    let count = |world: &World, _: &Patch| world.resource::<Undelivered>().unwrap().count();
    sim.gather(count).unwrap().iter().sum()
}

fn cuts() -> [Cut; 2] {
    [cut(), Cut::by_key(6, |key| key.0 as usize % 6).unwrap()]
}

#[test]
fn mail_arrives_by_source_and_then_as_sent_whether_to_a_key_or_an_address() {
    for (cut, rounds) in cuts().into_iter().zip([3, 2]) {
        for count in [1, 4] {
            let (arrived, dropped, profile) = agreed(count, |ranks| {
                let model = |sim: &mut Container| {
                    sim.add_system(deliver::<usize>())?;
                    listen::<Delivered<usize>>(sim)
                };
                let mut sim = builder().patches(ranks, cut.clone(), model).unwrap();
                let addresses = one_each(&mut sim);
                sim.move_patches(|patch| (5 - patch) % count).unwrap();
                (sim.each_patch(|world, patch| {
                    let (first, dead) = (3 * patch.index(), world.spawn(()));
                    world.despawn(dead);
                    world.send_event(Mail::new(Key(2), first));
                    world.send_event(Mail::new(addresses[2], first + 1));
                    world.send_event(Mail::new(Key(2), first + 2));
                    world.send_event(Mail::new(Key(77), first));
                    world.send_event(Mail::new(Address::of(world, dead), first));
                }))
                .unwrap();
                sim.update().unwrap();
                let messages = |world: &World, _: &Patch| {
                    Vec::from_iter(heard::<Delivered<usize>>(world).iter().map(|it| it.message))
                };
                let arrived = sim.gather(messages).unwrap();
                (
                    arrived,
                    undelivered(&mut sim),
                    sim.profile().unwrap().rounds,
                )
            });
            assert_eq!(arrived[2], Vec::from_iter(0..18));
            assert_eq!((arrived.concat().len(), dropped, profile), (18, 12, rounds));
        }
    }
}

#[test]
fn the_lowest_key_and_then_the_lowest_address_wins_and_both_sides_hear() {
    for (cut, count) in cuts()
        .into_iter()
        .flat_map(|cut| [(cut.clone(), 1), (cut, 3)])
    {
        let (claimed, won, dropped) = agreed(count, |ranks| {
            let model = |sim: &mut Container| {
                sim.add_system(settle::<f32>())?;
                listen::<Claimed<f32>>(sim).and(listen::<Won<f32>>(sim))
            };
            let mut sim = builder().patches(ranks, cut.clone(), model).unwrap();
            let addresses = one_each(&mut sim);
            (sim.each_patch(|world, patch| {
                let own = addresses[patch.index()].entity();
                let key = [f32::NAN, 2.0, 3.0, 1.0, 1.0, 5.0][patch.index()];
                world.send_event(Bid::new(addresses[5], own, key));
                world.send_event(Bid::new(Key(1), own, -key));
                world.send_event(Bid::new(Key(77), own, key));
            }))
            .unwrap();
            sim.update().unwrap();
            let claimed = sim.gather(|world, _| {
                let claims = heard::<Claimed<f32>>(world).iter();
                Vec::from_iter(claims.map(|it| (it.claimant.patch(), it.key)))
            });
            let won = sim.gather(|world, _| {
                let wins = heard::<Won<f32>>(world).iter();
                Vec::from_iter(wins.map(|it| (it.target.patch(), it.key)))
            });
            (claimed.unwrap(), won.unwrap(), undelivered(&mut sim))
        });
        let only = |pairs: [(usize, (usize, f32)); 2]| {
            let mut lists = vec![Vec::new(); 6];
            (pairs.into_iter()).for_each(|(patch, event)| lists[patch].push(event));
            lists
        };
        assert_eq!(claimed, only([(5, (3, 1.0)), (1, (5, -5.0))]));
        assert_eq!(won, only([(3, (5, 1.0)), (5, (1, -5.0))]));
        assert_eq!(dropped, 6);
    }
}

#[test]
fn a_fold_is_in_patch_order_and_leaves_each_patch_its_own_value() {
    for count in [1, 4, 8] {
        let values = agreed(count, |ranks| {
            let model = |sim: &mut Container| sim.add_system(combine::<String>(|a, b| a + &b));
            let mut sim = builder().patches(ranks, cut(), model).unwrap();
            (sim.each_patch(|world, patch| _ = world.insert_resource(patch.index().to_string())))
                .unwrap();
            sim.move_patches(|patch| (5 - patch) % count).unwrap();
            sim.run(2).unwrap();
            let read = |world: &World, _: &Patch| {
                let all: &String = world.resource::<Combined<String>>().unwrap();
                format!("{} of {all}", world.resource::<String>().unwrap())
            };
            sim.gather(read).unwrap()
        });
        let expected = Vec::from_iter((0..6).map(|patch| format!("{patch} of 012345")));
        assert_eq!(values, expected);
    }
}

#[test]
fn patches_have_streams_of_their_own_and_one_in_common_with_a_plain_container() {
    let model = |sim: &mut Container| {
        sim.world_mut().insert_transient(Vec::<[u64; 2]>::new());
        sim.add_system(
            |mut own: Random, mut shared: SharedRandom, mut drawn: ResMut<Vec<[u64; 2]>>| {
                drawn.push([own.random(), shared.random()]);
            },
        )
    };
    let drawn = |world: &World| {
        let at_rest = SharedRandom::new(world, "weather").random::<u64>();
        (world.resource::<Vec<[u64; 2]>>().unwrap().clone(), at_rest)
    };
    let mut plain = builder().seed(7).build().unwrap();
    model(&mut plain).unwrap();
    plain.run(2).unwrap();
    let (expected, expected_at_rest) = drawn(plain.world());
    assert_ne!(expected[0][1], expected[1][1]);

    let mut sim = (builder().seed(7).patches(&Ranks::alone(), cut(), model)).unwrap();
    sim.run(2).unwrap();
    let all = sim.gather(|world, _| drawn(world)).unwrap();
    assert_eq!(all[0].0, expected);
    for (patch, (passes, at_rest)) in all.iter().enumerate() {
        assert_eq!((passes[1][1], *at_rest), (expected[1][1], expected_at_rest));
        assert!(all[..patch].iter().all(|it| it.0[0][0] != passes[0][0]));
    }
}

#[test]
fn a_key_that_is_repeated_or_on_the_wrong_patch_fails_the_pass() {
    let [by_place, by_key] = cuts();
    let cases: [(Cut, &[(usize, u64)], &str); 3] = [
        (
            by_place.clone(),
            &[(1, 9), (1, 9)],
            "two entities have Key(9)",
        ),
        (by_place, &[(1, 9), (4, 9)], "two entities have Key(9)"),
        (by_key, &[(1, 9)], "which the cut puts on patch 3"),
    ];
    for (cut, keys, words) in cases {
        let error = agreed(2, |ranks| {
            let model = |sim: &mut Container| sim.add_system(deliver::<u8>());
            let mut sim = builder().patches(ranks, cut.clone(), model).unwrap();
            (sim.each_patch(|world, patch| {
                let own = keys.iter().filter(|(index, _)| *index == patch.index());
                world.spawn_batch(own.map(|&(_, key)| Key(key)));
            }))
            .unwrap();
            sim.update().unwrap_err().to_string()
        });
        assert_says(&error, &["deliver<u8>", words]);
    }
}

#[test]
fn mail_follows_a_key_to_a_new_entity_and_is_dropped_after_its_death() {
    let mut sim = builder().build().unwrap();
    sim.add_system(deliver::<u8>()).unwrap();
    listen::<Delivered<u8>>(&mut sim).unwrap();
    let post = |sim: &mut Container| {
        sim.world_mut().send_event(Mail::new(Key(1), 0_u8));
        sim.update().unwrap();
    };
    let [first, second] = [1, 2].map(|key| sim.world_mut().spawn(Key(key)));
    post(&mut sim);
    *sim.world_mut().get_mut(first).unwrap() = Key(2);
    *sim.world_mut().get_mut(second).unwrap() = Key(1);
    post(&mut sim);
    sim.world_mut().despawn(second);
    post(&mut sim);
    let third = sim.world_mut().spawn(Key(1));
    post(&mut sim);
    let recipients = heard::<Delivered<u8>>(sim.world()).iter();
    let recipients = Vec::from_iter(recipients.map(|it| it.entity));
    assert_eq!(recipients, [first, second, third]);
    assert_eq!(sim.world().resource::<Undelivered>().unwrap().count(), 1);
}

#[test]
fn mail_that_holds_an_entity_is_refused_in_a_plain_container_too() {
    let mut sim = builder().build().unwrap();
    sim.add_system(deliver::<Entity>()).unwrap();
    let entity = sim.world_mut().spawn(Key(1));
    sim.world_mut().send_event(Mail::new(Key(1), entity));
    assert_says(
        &sim.update().unwrap_err().to_string(),
        &["Entity", "Address"],
    );
}
