//! Which points a halo gives a grid, and in what order.

use crate::{Dot, Grid, dotted, in_patches, locate, names_within, square, square_grid};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use weft_ecs::patches::{Address, Patch, Ranks, halo};
use weft_ecs::prelude::*;

fn scattered(count: usize) -> Vec<[f32; 2]> {
    let mut random = Pcg64::seed_from_u64(1);
    Vec::from_iter((0..count).map(|_| [(); 2].map(|()| random.random_range(0.0..100.0))))
}

fn grid_of(world: &World) -> &Grid {
    world.resource().unwrap()
}

fn all_names(world: &World) -> Vec<u32> {
    names_within(grid_of(world), [0.0; 2], f32::INFINITY)
}

#[test]
fn a_plain_container_and_one_patch_get_what_a_rebuild_gives() {
    let places = scattered(5_000);
    let mut plain = Container::builder().build().unwrap();
    plain.add_system(halo(2.0, locate)).unwrap();
    let world = plain.world_mut();
    world.insert_transient(square_grid());
    world.spawn_batch((0..).zip(&places).map(|(name, &place)| Dot { place, name }));
    let mut rebuilt = square_grid();
    rebuilt.rebuild(world.query::<&Dot>().par(), locate);
    let expected = names_within(&rebuilt, [0.0; 2], f32::INFINITY);
    assert_eq!(expected.len(), places.len());

    plain.update().unwrap();
    assert_eq!(all_names(plain.world()), expected);

    let ranks = Ranks::alone();
    let mut one = dotted(&ranks, [1, 1], &places);
    one.run(1).unwrap();
    assert_eq!(one.gather(|world, _| all_names(world)).unwrap(), [expected]);
}

#[test]
fn own_points_come_first_and_then_ghosts_by_source_and_row() {
    let (ranks, place) = (Ranks::alone(), [50.0; 2]);
    let mut sim = dotted(&ranks, [2, 2], &[]);
    // Each patch has several chunks of points, and all are in one cell.
    let names_of = |patch: usize| (0..1_500).map(move |row| 10_000 * patch as u32 + row);
    sim.each_patch(|world, patch| {
        world.spawn_batch(names_of(patch.index()).map(|name| Dot { place, name }));
    })
    .unwrap();
    sim.run(2).unwrap();
    let found = sim.gather(|world, _| names_within(grid_of(world), place, 0.0));
    let orders = [[0, 1, 2, 3], [1, 0, 2, 3], [2, 0, 1, 3], [3, 0, 1, 2]];
    let expected = orders.map(|order| Vec::from_iter(order.into_iter().flat_map(names_of)));
    assert!(found.unwrap() == expected);
}

#[test]
fn the_order_is_the_same_on_any_number_of_ranks() {
    let places = scattered(3_000);
    let observe = |ranks: &Ranks| {
        let mut sim = dotted(ranks, [3, 2], &places);
        sim.run(1).unwrap();
        let neighbours = |world: &World, _: &Patch| {
            let dots = world.query::<&Dot>();
            Vec::from_iter(
                dots.iter()
                    .flat_map(|dot| names_within(grid_of(world), dot.place, 2.0)),
            )
        };
        sim.gather(neighbours).unwrap()
    };
    let alone = observe(&Ranks::alone());
    assert!(alone.concat().len() > 2 * places.len());
    for found in Ranks::on_threads(3, |ranks| observe(&ranks)).unwrap() {
        assert!(found == alone);
    }
}

#[test]
fn a_patch_holds_only_the_points_near_it_and_follows_their_moves() {
    let places = Vec::from_iter((0..10_000).map(|i| [i % 100, i / 100].map(|x| x as f32 + 0.5)));
    let ranks = Ranks::alone();
    let mut sim = dotted(&ranks, [4, 4], &places);
    sim.run(1).unwrap();
    assert_eq!(
        sim.gather(|world, _| grid_of(world).len()).unwrap(),
        [29 * 29; 16]
    );

    sim.each_patch(|world, patch| {
        let middle = patch.corners().unwrap()[0].map(|x| x as f32 + 12.5);
        (world.query_mut::<&mut Dot>().iter_mut()).for_each(|dot| dot.place = middle);
    })
    .unwrap();
    sim.run(1).unwrap();
    assert_eq!(
        sim.gather(|world, _| grid_of(world).len()).unwrap(),
        [25 * 25; 16]
    );
}

#[test]
fn a_filter_holds_for_ghosts_and_an_address_leads_to_their_owner() {
    #[derive(Component, serde::Serialize, serde::Deserialize)]
    struct Hidden;
    type Addresses = NeighbourGrid<f32, 2, Address>;

    let code = |sim: &mut Container| {
        (sim.world_mut()).insert_transient(Addresses::periodic([0.0; 2], [100.0; 2], 2.0)?);
        let exchange = halo(2.0, |(address, dot): (Address, &Dot)| (dot.place, address));
        sim.add_system(exchange.filter::<Without<Hidden>>())
            .map(drop)
    };
    let (ranks, place) = (Ranks::alone(), [50.0; 2]);
    let mut sim = in_patches(&ranks, square([2, 1]), code).unwrap();
    sim.each_patch(|world, _| {
        world.spawn((Dot { place, name: 0 }, Hidden));
        world.spawn(Dot { place, name: 1 });
    })
    .unwrap();
    sim.run(1).unwrap();
    let observe = |world: &World, _: &Patch| {
        let (grid, mut found) = (world.resource::<Addresses>().unwrap(), Vec::new());
        grid.for_each_within(place, 1.0, |other| found.push(other.payload));
        let shown = world.query_filtered::<Address, Without<Hidden>>();
        (shown.iter().next().unwrap(), found)
    };
    let seen = sim.gather(observe).unwrap();
    assert_eq!(seen[0].1, [seen[0].0, seen[1].0]);
    assert_eq!(seen[1].1, [seen[1].0, seen[0].0]);
}

#[test]
fn a_change_filter_counts_from_the_last_run_as_in_any_system() {
    #[derive(Component, serde::Serialize, serde::Deserialize)]
    #[component(tracked)]
    struct Mood(u8);

    let code = |sim: &mut Container| {
        sim.world_mut().insert_transient(square_grid());
        (sim.add_system(halo(2.0, locate).filter::<weft_ecs::Changed<Mood>>())).map(drop)
    };
    let (ranks, place) = (Ranks::alone(), [50.0; 2]);
    let mut sim = in_patches(&ranks, square([2, 1]), code).unwrap();
    for name in 0..3 {
        sim.each_patch(|world, patch| {
            if patch.owns(place) {
                world.spawn((Dot { place, name }, Mood(0)));
            }
        })
        .unwrap();
        sim.run(1).unwrap();
        let found = sim.gather(|world, _| names_within(grid_of(world), place, 1.0));
        assert_eq!(found.unwrap(), [[name]; 2]);
    }
}
