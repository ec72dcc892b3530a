//! The entities that may not move.

use crate::{Home, assert_fails, by_home, on_patch, populations, values};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use weft_ecs::lattices::{Lattice, Layer};
use weft_ecs::networks::Edge;
use weft_ecs::patches::{Address, Patches};
use weft_ecs::prelude::*;

const MEND: &str = "`Key` or `Address`";

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
struct Holder<T: Send + Sync + 'static>(T);

trait Value: Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Value for T {}

#[derive(Component, Serialize, Deserialize)]
#[component(relation)]
struct Follows(Entity);

#[derive(Edge, Clone, Copy, Serialize, Deserialize)]
#[edge(directed)]
struct Owes;

struct Floor;

impl Layer for Floor {
    type Lattice = Lattice<2>;
    const NAME: &str = "floor";
}

/// On patch 1, `prepare` gets an entity that will leave and one that will stay. Others leave the other patches.
fn with_leaver(prepare: impl Fn(&mut World, Entity, Entity) + Send + Sync) -> Patches {
    let mut sim = by_home(|_| Ok(()));
    sim.each_patch(|world, _| _ = world.spawn_batch([Home(0), Home(1)]))
        .unwrap();
    on_patch(&mut sim, 1, |world| {
        let (leaver, stayer) = (world.spawn(Home(2)), world.spawn(Home(1)));
        prepare(world, leaver, stayer);
    });
    sim
}

#[track_caller]
fn assert_refused(parts: &[&str], prepare: impl Fn(&mut World, Entity, Entity) + Send + Sync) {
    let mut sim = with_leaver(prepare);
    let addresses = |sim: &mut Patches| {
        sim.gather(|world, _| Vec::from_iter(world.query::<Address>().iter()))
            .unwrap()
    };
    let before = (addresses(&mut sim), values::<Home>(&mut sim));
    assert_fails(&mut sim, parts);
    assert_eq!((addresses(&mut sim), values::<Home>(&mut sim)), before);
}

#[track_caller]
fn assert_holder_refused<T: Value>(hold: fn(Entity) -> T) {
    let parts = [
        "entity 2v1 cannot move to patch 2",
        "component `Holder<",
        "holds an `Entity`",
        MEND,
    ];
    assert_refused(&parts, |world, leaver, stayer| {
        world.register_saved::<Holder<T>>("holder").unwrap();
        world.insert(leaver, Holder(hold(stayer))).unwrap();
    });
}

#[test]
fn an_entity_is_found_anywhere_in_a_value() {
    #[derive(Serialize, Deserialize)]
    enum Task {
        Hunt { prey: Entity, since: u8 },
    }
    #[derive(Serialize, Deserialize)]
    struct Flat {
        #[serde(flatten)]
        task: Task,
    }
    #[derive(Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Task(Task),
    }
    assert_holder_refused(|entity| entity);
    assert_holder_refused(Some);
    assert_holder_refused(Arc::new);
    assert_holder_refused(|entity| [vec![Entity::PLACEHOLDER; 5000], vec![entity]].concat());
    assert_holder_refused(|entity| BTreeMap::from([(entity, 1)]));
    assert_holder_refused(|entity| (1, HashSet::from([entity])));
    assert_holder_refused(|prey| Flat {
        task: Task::Hunt { prey, since: 0 },
    });
    assert_holder_refused(|prey| Tagged::Task(Task::Hunt { prey, since: 0 }));
}

#[test]
fn placeholders_empty_options_and_addresses_travel_and_a_stayer_may_hold_anything() {
    type Refs = Holder<(Entity, Option<Entity>, Address)>;
    let mut sim = by_home(|sim| sim.world_mut().register_saved::<Refs>("refs"));
    on_patch(&mut sim, 1, |world| {
        let friend = world.spawn(5_u8);
        let address = Address::of(world, friend);
        world.spawn((Home(1), Holder((friend, Some(friend), address))));
        world.spawn((
            Home(2),
            Holder((Entity::PLACEHOLDER, None::<Entity>, address)),
        ));
    });
    sim.run(1).unwrap();
    let found = sim.gather(|world, _| {
        let describe = |refs: &Refs| format!("{:?}", refs.0);
        Vec::from_iter(world.query::<&Refs>().iter().map(describe))
    });
    assert_eq!(
        found.unwrap(),
        [
            vec![],
            vec!["(0v1, Some(0v1), 0v1@1)"],
            vec!["(PLACEHOLDER, None, 0v1@1)"]
        ]
    );
}

#[test]
fn a_relation_is_refused_at_either_end() {
    assert_refused(
        &["entity 2v1", "has the relation `Follows`", MEND],
        |world, leaver, stayer| {
            world.insert(leaver, Follows(stayer)).unwrap();
        },
    );
    let parts = [
        "entity 2v1",
        "is the target of the relation `Follows` of entity 3v1",
        MEND,
    ];
    assert_refused(&parts, |world, leaver, stayer| {
        world.insert(stayer, Follows(leaver)).unwrap()
    });
}

#[test]
fn an_edge_is_refused_at_either_end() {
    let parts = ["entity 2v1", "has an edge of type `Owes`", MEND];
    assert_refused(&parts, |world, leaver, stayer| {
        _ = world.insert_edge(leaver, stayer, Owes)
    });
    assert_refused(&parts, |world, leaver, stayer| {
        _ = world.insert_edge(stayer, leaver, Owes)
    });
}

fn put_on_floor(world: &mut World, entity: Entity) {
    world
        .add_occupancy::<Floor>(Lattice::bounded([2, 2]).unwrap())
        .unwrap();
    world
        .occupancy_mut::<Floor>()
        .unwrap()
        .place(entity, [1, 1])
        .unwrap();
}

#[test]
fn a_cell_or_a_handle_is_refused() {
    let parts = ["entity 2v1", "occupies a cell of layer `floor`", MEND];
    assert_refused(&parts, |world, leaver, _| put_on_floor(world, leaver));
    assert_refused(
        &["entity 2v1", "has the handle \"queen\"", MEND],
        |world, leaver, _| {
            world.set_handle(leaver, "queen").unwrap();
        },
    );
}

#[test]
fn ties_that_are_over_or_are_another_entitys_hold_nobody_back() {
    let mut sim = with_leaver(|world, leaver, stayer| {
        world.insert(stayer, Follows(leaver)).unwrap();
        world.insert(stayer, Follows(stayer)).unwrap();
        world
            .insert_edges([(leaver, stayer, Owes), (stayer, stayer, Owes)])
            .unwrap();
        world.remove_edge::<Owes>(leaver, stayer).unwrap();
        put_on_floor(world, stayer);
        world.set_handle(stayer, "queen").unwrap();
    });
    sim.run(1).unwrap();
    assert_eq!(populations(&mut sim), [3, 4, 1]);
}

#[test]
fn a_component_that_cannot_be_saved_is_refused() {
    #[derive(Component)]
    #[component(sparse)]
    struct Socket;
    let parts = [
        "entity 2v1",
        "component `Socket` cannot be saved",
        "`Serialize`",
        "transient",
    ];
    assert_refused(&parts, |world, leaver, _| {
        world.insert(leaver, Socket).unwrap()
    });
    assert_refused(
        &["`[u8; 2]` cannot be saved", "`register_saved`"],
        |world, leaver, _| {
            world.insert(leaver, [1_u8, 2]).unwrap();
        },
    );
}

/// A save tries only one value of each form in a large piece.
#[test]
fn one_value_among_many_that_would_not_arrive_is_refused() {
    #[derive(Component, Serialize, Deserialize)]
    #[serde(try_from = "u32")]
    struct Even(u32);
    impl TryFrom<u32> for Even {
        type Error = &'static str;

        fn try_from(number: u32) -> Result<Self, Self::Error> {
            number
                .is_multiple_of(2)
                .then_some(Self(number))
                .ok_or("it is odd")
        }
    }
    assert_refused(
        &["component `Even` cannot be encoded", "it is odd"],
        |world, _, _| {
            world.spawn_batch((0..1000).map(|n| (Home(0), Even(if n == 700 { 1 } else { 2 }))));
        },
    );
}

#[test]
fn other_parcels_refuse_an_entity_too() {
    let mut sim = with_leaver(|_, _, _| {});
    let first = |world: &World| world.query::<Entity>().iter().next();
    let message = sim.gather(|world, _| first(world)).unwrap_err().to_string();
    for part in ["Option<Entity>", "holds an `Entity`", MEND] {
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn noticing_an_entity_changes_no_checkpoint_and_no_digest() {
    #[derive(Serialize, Deserialize)]
    struct Ids(Entity, Vec<Entity>);
    #[derive(Serialize, Deserialize)]
    struct Bits(u64, Vec<u64>);

    fn state_of<T: Value>(value: T) -> (Vec<u8>, String) {
        let (mut sim, mut checkpoint) = (Container::builder().build().unwrap(), Vec::new());
        sim.world_mut().register_saved::<T>("friends").unwrap();
        sim.world_mut().insert_resource(value);
        sim.save_to(&mut checkpoint).unwrap();
        (checkpoint, sim.digest().unwrap().to_string())
    }
    let ids = [Entity::from_bits(3 << 32 | 7).unwrap(), Entity::PLACEHOLDER];
    let bits = ids.map(Entity::to_bits);
    assert_eq!(
        state_of(Ids(ids[0], ids.to_vec())),
        state_of(Bits(bits[0], bits.to_vec()))
    );
}
