//! How the component types of two patches are matched.

use crate::{Home, assert_fails, by_home, on_patch, populations, values};
use serde::{Deserialize, Serialize};
use weft_ecs::patches::{Cut, Key, Ranks, migrate};
use weft_ecs::prelude::*;

mod north {
    #[derive(
        weft_ecs::Component, Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize,
    )]
    pub struct Size(pub u8);
}

mod south {
    #[derive(
        weft_ecs::Component, Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize,
    )]
    pub struct Size(pub u8);
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(sparse, tracked)]
struct Boxed<T: Send + Sync + 'static>(T);

#[derive(Component, Default)]
#[component(transient)]
struct Cache(u32);

#[derive(Component, Default)]
#[component(transient, sparse)]
struct Spare<T: Default + Send + Sync + 'static>(T);

#[test]
fn types_of_one_name_stay_apart_even_if_the_receiver_knows_only_the_other() {
    let mut sim = by_home(|_| Ok(()));
    on_patch(&mut sim, 0, |world| {
        _ = world.spawn((Home(1), north::Size(1)))
    });
    on_patch(&mut sim, 1, |world| {
        _ = world.spawn((Home(0), south::Size(2)))
    });
    sim.run(1).unwrap();
    assert_eq!(
        values::<north::Size>(&mut sim),
        [vec![], vec![north::Size(1)], vec![]]
    );
    assert_eq!(
        values::<south::Size>(&mut sim),
        [vec![south::Size(2)], vec![], vec![]]
    );
}

#[test]
fn types_that_nothing_tells_apart_are_refused() {
    let mut sim = by_home(|_| Ok(()));
    on_patch(&mut sim, 0, |world| {
        {
            #[derive(Component, Serialize, Deserialize)]
            struct Twin(u8);
            world.spawn((Home(1), Twin(1)));
        }
        #[derive(Component, Serialize, Deserialize)]
        struct Twin(u8);
        world.spawn(Twin(2));
    });
    assert_fails(&mut sim, &["from patch 0", "`Twin`"]);
    assert_eq!(populations(&mut sim), [2, 0, 0]);
}

#[test]
fn a_registered_type_passes_through_a_patch_that_never_names_it() {
    let mut sim = by_home(|sim| sim.world_mut().register_saved::<Boxed<char>>("boxed"));
    on_patch(&mut sim, 0, |world| _ = world.spawn((Home(1), Boxed('é'))));
    sim.run(1).unwrap();
    on_patch(&mut sim, 1, |world| {
        world
            .query_mut::<&mut Home>()
            .iter_mut()
            .for_each(|it| it.0 = 2)
    });
    sim.run(1).unwrap();
    assert_eq!(
        values::<Boxed<char>>(&mut sim),
        [vec![], vec![], vec![Boxed('é')]]
    );
}

#[test]
fn a_transient_component_starts_from_its_default() {
    let mut sim = by_home(|sim| {
        sim.world_mut().register::<Spare<u8>>();
        Ok(())
    });
    on_patch(&mut sim, 0, |world| {
        world.spawn_batch([0, 2].map(|home| (Home(home), Cache(7), Spare(8_u8))));
    });
    sim.run(1).unwrap();
    let found = sim.gather(|world, _| {
        Vec::from_iter(
            world
                .query::<(&Cache, &Spare<u8>)>()
                .iter()
                .map(|(a, b)| (a.0, b.0)),
        )
    });
    assert_eq!(found.unwrap(), [vec![(7, 8)], vec![], vec![(0, 0)]]);
}

#[test]
fn nothing_moves_if_a_receiver_lacks_a_type() {
    let mut sim = by_home(|_| Ok(()));
    let register = |world: &mut World| world.register_saved::<Boxed<u8>>("boxed").unwrap();
    on_patch(&mut sim, 0, register);
    on_patch(&mut sim, 1, register);
    on_patch(&mut sim, 0, |world| _ = world.spawn((Home(1), Boxed(1_u8))));
    sim.run(1).unwrap();

    // That one patch has taken the type says nothing of another.
    on_patch(&mut sim, 0, |world| _ = world.spawn((Home(2), Boxed(2_u8))));
    on_patch(&mut sim, 2, |world| _ = world.spawn_batch([Home(1); 3]));
    assert_fails(
        &mut sim,
        &[
            "from patch 0",
            "`Boxed<u8>` is not registered",
            "`register_saved`",
        ],
    );
    assert_eq!(populations(&mut sim), [1, 1, 3]);

    let mut sim = by_home(|_| Ok(()));
    on_patch(&mut sim, 0, |world| _ = world.spawn((Home(1), Spare(1_u8))));
    assert_fails(&mut sim, &["`Spare<u8>` is not registered", "`register`"]);
    assert_eq!(populations(&mut sim), [1, 0, 0]);
}

#[test]
fn an_entity_whose_components_are_all_sparse_moves() {
    let (cut, builder) = (
        Cut::by_key(2, |key| key.0 as usize).unwrap(),
        Container::builder(),
    );
    let model = |sim: &mut Container| {
        sim.world_mut().register_saved::<Boxed<u64>>("boxed")?;
        sim.add_system(migrate(|boxed: &Boxed<u64>| Key(boxed.0)))
    };
    let mut sim = builder.patches(&Ranks::alone(), cut, model).unwrap();
    on_patch(&mut sim, 0, |world| {
        _ = world.spawn_batch([1, 0, 1].map(Boxed::<u64>))
    });
    sim.run(1).unwrap();
    assert_eq!(
        values::<Boxed<u64>>(&mut sim),
        [vec![Boxed(0)], vec![Boxed(1); 2]]
    );
}

#[test]
fn a_patch_that_never_names_a_registered_type_resumes_with_it() {
    let make = || by_home(|sim| sim.world_mut().register_saved::<Boxed<char>>("boxed"));
    let (mut straight, mut resumed, folder) = (make(), make(), tempfile::tempdir().unwrap());
    on_patch(&mut straight, 0, |world| {
        world.spawn((Home(1), north::Size(1), Cache(1), Boxed('é')));
        world.spawn((Home(1), south::Size(2)));
    });
    straight.run(1).unwrap();
    straight.save(folder.path()).unwrap();
    resumed.load(folder.path()).unwrap();
    for sim in [&mut straight, &mut resumed] {
        on_patch(sim, 1, |world| {
            (world.query_mut::<&mut Home>().iter_mut()).for_each(|it| it.0 = 2)
        });
        sim.run(1).unwrap();
        assert_eq!(populations(sim), [0, 0, 2]);
    }
    assert_eq!(straight.digest().unwrap(), resumed.digest().unwrap());
}
