//! Who goes where, and in what order.

use crate::{Home, by_home, on_patch, populations, values};
use serde::{Deserialize, Serialize};
use weft_ecs::patches::{Cut, Key, Patches, Place, Ranks, migrate};
use weft_ecs::prelude::*;

#[derive(Component, Serialize, Deserialize)]
struct Rooted;

#[derive(Component, Serialize, Deserialize)]
#[component(tracked)]
struct Level(u8);

fn with_system<M, S: IntoSystems<M> + 'static>(
    cut: Cut,
    system: fn() -> S,
) -> Result<Patches, weft_ecs::Error> {
    let builder = Container::builder().threads(2);
    builder.patches(&Ranks::alone(), cut, move |sim| sim.add_systems(system()))
}

/// Puts each point on each patch, and checks that all its copies end on its owner.
fn assert_agrees_with_the_cut<P>(cut: Cut, points: &[P])
where
    P: Place + Component + Serialize + serde::de::DeserializeOwned,
{
    let (patches, model) = (cut.patch_count(), |sim: &mut Container| {
        sim.world_mut().register_saved::<P>("point")?;
        sim.add_system(migrate(|point: &P| *point))
    });
    let mut sim = Container::builder()
        .patches(&Ranks::alone(), cut, model)
        .unwrap();
    sim.each_patch(|world, _| _ = world.spawn_batch(points.iter().copied()))
        .unwrap();
    sim.run(1).unwrap();
    let counts = sim.gather(|world, patch| {
        let owned = points.iter().filter(|point| patch.owns(**point)).count();
        let at_home = world
            .query::<&P>()
            .iter()
            .filter(|it| patch.owns(**it))
            .count();
        [at_home, world.len(), owned * patches]
    });
    for [at_home, all, expected] in counts.unwrap() {
        assert_eq!([at_home, all], [expected; 2]);
    }
}

#[test]
fn points_on_and_beside_every_edge_go_where_the_cut_says() {
    let (min, max) = (-0.7_f64, 1.3);
    let edges = (-3..=6).map(|part| min + (max - min) / 3.0 * f64::from(part));
    let edges = Vec::from_iter(edges.chain([max, -0.0, 1e30, -1e30]));
    let wide = Vec::from_iter(edges.iter().flat_map(|x| [x.next_down(), *x, x.next_up()]));
    let narrow = edges.iter().map(|&x| x as f32);
    let narrow = Vec::from_iter(narrow.flat_map(|x| [x.next_down(), x, x.next_up()]));
    for axes in [[true, false, true], [false, true, false]] {
        let cut = Cut::periodic_along([min; 3], [max; 3], [3, 1, 3], axes).unwrap();
        let points = wide
            .iter()
            .flat_map(|&x| [[x, 0.0, 0.0], [0.0, x, 1.0], [x, -x, x]]);
        assert_agrees_with_the_cut(cut, &Vec::from_iter(points));

        let cut = Cut::periodic_along([min; 2], [max; 2], [3, 3], [axes[0], axes[1]]).unwrap();
        let points = narrow.iter().flat_map(|&x| [[x, 0.0], [1.0, x], [x, x]]);
        assert_agrees_with_the_cut(cut, &Vec::from_iter(points));
    }
}

#[test]
fn an_entity_stays_if_its_point_is_not_finite_or_it_does_not_match() {
    let cut = Cut::bounded([0.0; 2], [2.0; 2], [2, 2]).unwrap();
    let system = || migrate(|(x, y): (&f32, &f64)| [f64::from(*x), *y]).filter::<Without<Rooted>>();
    let mut sim = with_system(cut, system).unwrap();
    on_patch(&mut sim, 0, |world| {
        world.spawn_batch([f32::NAN, f32::INFINITY, f32::NEG_INFINITY].map(|x| (x, 1.5_f64)));
        world.spawn((1.5_f32, 1.5_f64, Rooted));
        world.spawn(1.5_f32);
        world.spawn((1.5_f32, 1.5_f64));
    });
    sim.run(1).unwrap();
    assert_eq!(populations(&mut sim), [5, 0, 0, 1]);
}

#[test]
fn arrivals_come_by_source_and_then_in_the_order_of_its_query() {
    let mut sim = by_home(|_| Ok(()));
    sim.each_patch(|world, patch| {
        let first = patch.index() as u32 * 10;
        world.spawn((Home(1), first, Rooted));
        world.spawn((Home(1), first + 1));
        world.spawn((Home(2), first + 2));
        world.spawn((Home(1), first + 3));
        world.spawn((Home(1), first + 4, Rooted));
    })
    .unwrap();
    sim.run(1).unwrap();
    assert_eq!(
        values::<u32>(&mut sim),
        [
            vec![],
            vec![10, 14, 0, 4, 20, 24, 11, 13, 1, 3, 21, 23],
            vec![22, 2, 12]
        ]
    );
    // The first arrival takes the index that the leaver has freed, and the others take new ones.
    let by_index = sim.gather(|world, _| {
        let query = world.query::<(Entity, &u32)>();
        let mut all = Vec::from_iter(query.iter().map(|(entity, n)| (entity.index(), *n)));
        all.sort();
        Vec::from_iter(all.into_iter().map(|(_, n)| n))
    });
    assert_eq!(
        by_index.unwrap()[1],
        [10, 11, 0, 13, 14, 4, 1, 3, 20, 24, 21, 23]
    );
}

#[test]
fn many_blocks_of_leavers_keep_their_order() {
    let cut = Cut::by_key(5, |key| key.0 as usize % 5).unwrap();
    let mut sim = with_system(cut, || migrate(|key: &Key| *key)).unwrap();
    on_patch(&mut sim, 0, |world| {
        _ = world.spawn_batch((0..20_000).map(Key))
    });
    sim.run(1).unwrap();
    for (patch, keys) in values::<Key>(&mut sim).into_iter().enumerate().skip(1) {
        assert_eq!(
            keys,
            Vec::from_iter((patch as u64..20_000).step_by(5).map(Key))
        );
    }
}

#[test]
fn with_one_patch_no_place_is_asked_for() {
    let system = || migrate(|_: &Home| -> [f32; 2] { panic!("it was asked") });
    let mut plain = Container::builder().build().unwrap();
    assert_eq!(plain.add_system(system()).unwrap().as_ref(), "migrate");
    let entity = plain.world_mut().spawn(Home(1));
    plain.run(2).unwrap();
    assert!(plain.world().contains(entity));

    let mut sim = with_system(Cut::periodic([0.0; 2], [1.0; 2], [1, 1]).unwrap(), system).unwrap();
    on_patch(&mut sim, 0, |world| _ = world.spawn(Home(1)));
    sim.run(2).unwrap();
    assert_eq!(populations(&mut sim), [1]);
}

#[test]
fn two_kinds_of_entity_can_each_have_a_migration() {
    fn home(home: &Home) -> Key {
        Key(home.0)
    }
    let cut = Cut::by_key(3, |key| key.0 as usize).unwrap();
    let mut sim = with_system(cut, || (migrate(home), migrate(|key: &Key| *key))).unwrap();
    on_patch(&mut sim, 0, |world| {
        _ = (world.spawn(Home(1)), world.spawn(Key(2)))
    });
    sim.run(1).unwrap();
    assert_eq!(populations(&mut sim), [0, 1, 1]);
}

#[test]
fn a_place_of_the_wrong_kind_is_refused() {
    let cut = Cut::bounded([0.0; 3], [1.0; 3], [2, 1, 1]).unwrap();
    let error = with_system(cut, || migrate(|key: &Key| *key)).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("is given keys, but the cut divides points in 3"),
        "{error}"
    );
}

#[test]
fn a_change_filter_is_refused_in_a_plain_container_too() {
    let (mut sim, system) = (Container::builder().build().unwrap(), || {
        migrate(|key: &Key| *key)
    });
    let errors = [
        sim.add_system(system().filter::<Changed<Level>>()),
        sim.add_system(system().filter::<Or<(With<Rooted>, Added<Level>)>>()),
    ];
    for error in errors.map(Result::unwrap_err) {
        assert!(
            error
                .to_string()
                .contains("filters by `Added` or `Changed`"),
            "{error}"
        );
    }
    sim.add_system(system().filter::<With<Level>>()).unwrap();
}
