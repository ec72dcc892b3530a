//! Relations: cascades, handlers, the loop that visits parents first, and loading. The model test has random links.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use weft_ecs::prelude::*;
use weft_ecs::relations::Links;
use weft_ecs::{Dispatch, Error};

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(relation, cascade)]
struct ChildOf(Entity);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(relation)]
struct Home(Entity);

/// The first is its top.
fn rope(world: &mut World, links: usize) -> Vec<Entity> {
    let mut rope = vec![world.spawn(())];
    (0..links).for_each(|last| rope.push(world.spawn(ChildOf(rope[last]))));
    rope
}

#[test]
fn a_chain_of_a_million_links_is_walked_and_despawned_on_a_small_stack() {
    let cut = || {
        let mut world = World::new();
        let rope = rope(&mut world, 1_000_000);
        let links = world.links::<ChildOf>();
        assert_eq!(links.ancestors(rope[1_000_000]).count(), 1_000_000);
        assert!(links.descendants(rope[0]).eq(rope[1..].iter().copied()));
        world.despawn(rope[1]);
        assert_eq!(world.len(), 1);
    };
    let thread = std::thread::Builder::new().stack_size(128 << 10);
    thread.spawn(cut).unwrap().join().unwrap();
}

#[test]
fn a_long_cascade_tells_the_handlers_of_each_link_from_the_top_down() {
    let (mut world, told) = (World::new(), Arc::new(Mutex::new(Vec::new())));
    let journal = told.clone();
    let note = move |_: &mut World, entity: Entity| journal.lock().unwrap().push(entity);
    world.subscribe(Handler::removing::<ChildOf>(note)).unwrap();
    let rope = rope(&mut world, 1000);
    world.despawn(rope[0]);
    assert_eq!(*told.lock().unwrap(), rope[1..]);
}

/// If each loss searched or shifted the others, this would take hours.
#[test]
fn a_hub_loses_a_million_sources_one_by_one() {
    let mut world = World::new();
    let hub = world.spawn(());
    let sources = (world.spawn_batch((0..1_000_000).map(|_| Home(hub)))).to_vec();
    assert_eq!(world.links::<Home>().sources(hub), sources);
    for (gone, &source) in sources.iter().enumerate() {
        assert_eq!(world.links::<Home>().sources(hub).len(), 1_000_000 - gone);
        match gone % 2 {
            0 => assert!(world.despawn(source)),
            _ => assert!(world.remove::<Home>(source).is_some()),
        }
    }
    assert_eq!(world.links::<Home>().sources(hub), []);
}

#[test]
fn every_way_to_gain_or_lose_a_relation_keeps_the_links() -> Result<(), Error> {
    #[derive(Bundle)]
    struct Lodger(u8, Home);

    let mut world = World::new();
    let home = world.spawn(());
    let mut all = vec![
        world.spawn(Lodger(0, Home(home))),
        world.spawn_prefab(&Prefab::new().with(Home(home)), ()),
        world.spawn_prefab(&Prefab::new().with(Home(Entity::PLACEHOLDER)), Home(home)),
    ];
    all.extend(world.par_spawn_batch(3, |_| Home(home)));
    assert_eq!(world.links::<Home>().sources(home), all);
    assert!(world.remove_by_name(all[5], "Home")?);
    assert_eq!(world.links::<Home>().sources(home), &all[..5]);
    world.sort_rows_by_key(|number: &u8| *number)?;
    world.shrink_to_fit();
    assert_eq!(world.links::<Home>().sources(home), &all[..5]);

    let orphan = world.spawn_prefab(&Prefab::new().with(ChildOf(Entity::PLACEHOLDER)), ());
    assert!(!world.contains(orphan));
    rope(&mut world, 5);
    world.clear();
    assert!(world.is_empty() && world.links::<Home>().sources(home).is_empty());
    Ok(())
}

#[test]
fn a_handler_can_save_an_orphan_by_relinking_it() -> Result<(), Error> {
    let mut world = World::new();
    let (guardian, parent) = (world.spawn(()), world.spawn(()));
    let [first, second] = [(); 2].map(|()| world.spawn(ChildOf(parent)));
    world.subscribe(Handler::removing::<ChildOf>(move |world, _| {
        world.insert(second, ChildOf(guardian))
    }))?;
    world.despawn(parent);
    assert!(!world.contains(first));
    assert_eq!(world.links::<ChildOf>().sources(guardian), [second]);
    Ok(())
}

#[test]
fn a_failing_handler_does_not_stop_a_cascade() -> Result<(), Error> {
    let mut sim = Container::builder()
        .log_sink(weft_ecs::LogSink::none())
        .build()?;
    let top = rope(sim.world_mut(), 5)[0];
    (sim.world_mut()).subscribe(Handler::removing::<ChildOf>(|_, _| Err("knotted")))?;
    sim.add_system(move |mut commands: Commands| commands.despawn(top))?;
    assert!(sim.update().unwrap_err().to_string().contains("knotted"));
    assert!(sim.world().is_empty());
    Ok(())
}

/// A world whose handler gives each of the first `times` sources that go `sources` of its own.
fn regrowing(times: usize, sources: usize) -> Result<(Container, Entity), Error> {
    let builder = Container::builder().log_sink(weft_ecs::LogSink::none());
    let mut sim = builder.build()?;
    let world = sim.world_mut();
    world.insert_resource(0_usize);
    world.subscribe(Handler::removing::<ChildOf>(move |world, going| {
        let told = world.resource_mut::<usize>().unwrap();
        *told += 1;
        if *told <= times {
            world.spawn_batch((0..sources).map(|_| ChildOf(going)));
        }
    }))?;
    let top = rope(world, 1)[0];
    Ok((sim, top))
}

#[test]
fn handlers_may_add_to_a_cascade() -> Result<(), Error> {
    let (mut sim, top) = regrowing(1_000, 2)?;
    sim.world_mut().despawn(top);
    assert!(sim.world().is_empty());
    assert_eq!(*sim.world().resource::<usize>()?, 2_001);
    Ok(())
}

#[test]
fn a_cascade_that_handlers_never_let_end_is_finished_and_reported() -> Result<(), Error> {
    let (mut sim, top) = regrowing(usize::MAX, 2)?;
    sim.add_system(move |mut commands: Commands| commands.despawn(top))?;
    let message = sim.update().unwrap_err().to_string();
    assert!(
        message.contains("after 100004 links") && message.contains("new `ChildOf`"),
        "{message}"
    );
    let world = sim.world_mut();
    assert!(world.is_empty());
    // There was one link, and each call made two more. The last call went past the limit.
    assert_eq!(*world.resource::<usize>()?, 100_004 / 2);

    // The handler is still subscribed.
    let child = rope(world, 1)[1];
    world.remove::<ChildOf>(child);
    assert_eq!(world.links::<ChildOf>().sources(child).len(), 2);
    Ok(())
}

#[test]
fn row_systems_read_links_and_relink_by_commands() -> Result<(), Error> {
    fn leave_a_crowd(me: Entity, home: &Home, homes: Links<Home>, mut commands: RowCommands) {
        if homes.sources(home.0)[0] != me {
            commands.insert(me, Home(me));
        }
    }
    let mut sim = Container::builder()
        .threads(2)
        .dispatch(Dispatch::Pooled)
        .build()?;
    let home = sim.world_mut().spawn(());
    let all = (sim.world_mut().spawn_batch((0..5000).map(|_| Home(home)))).to_vec();
    sim.add_system(each(leave_a_crowd))?;
    sim.update()?;
    let homes = sim.world().links::<Home>();
    assert_eq!(homes.sources(home), [all[0]]);
    assert!(all[1..].iter().all(|&me| homes.sources(me) == [me]));
    Ok(())
}

#[derive(Component)]
struct Depth(u32);

static VISITS: AtomicUsize = AtomicUsize::new(0);

fn deepen(tree: Links<ChildOf>, mut nodes: Query<&mut Depth>) -> Result<(), Error> {
    tree.par_parents_first(&mut nodes, |depth, parent| {
        depth.0 = parent.map_or(1, |parent| parent.0 + 1);
        VISITS.fetch_add(1, Relaxed);
    })
}

/// A name, and the parent of each of 20,000 nodes among the earlier ones.
type Shape = (&'static str, fn(usize, &mut Pcg64Mcg) -> Option<usize>);

const SHAPES: [Shape; 7] = [
    ("no links", |_, _| None),
    ("one rope", |node, _| node.checked_sub(1)),
    ("ten ropes", |node, _| node.checked_sub(10)),
    ("a star", |node, _| (node > 0).then_some(0)),
    ("a binary tree", |node, _| Some(node.checked_sub(1)? / 2)),
    ("a comb", |node, _| Some(node.checked_sub(1)? & !1)),
    ("a random forest", |node, random| {
        node.checked_sub(random.random_range(1..300))
    }),
];

#[test]
fn parents_come_first_in_trees_of_any_shape() -> Result<(), Error> {
    for ((name, parent_of), threads) in SHAPES
        .into_iter()
        .flat_map(|it| [1, 2, 8, 64].map(|n| (it, n)))
    {
        let builder = Container::builder()
            .threads(threads)
            .dispatch(Dispatch::Pooled);
        let (mut sim, mut random) = (builder.build()?, Pcg64Mcg::seed_from_u64(1));
        sim.add_system(deepen)?;
        // Children lie before their parents in the table, and one node in 101 does not match.
        let mut nodes = (sim.world_mut().spawn_batch((0..20_000).map(|_| Depth(0)))).to_vec();
        nodes.reverse();
        for _ in 0..2 {
            let (world, mut expected) = (sim.world_mut(), Vec::<Option<u32>>::new());
            for (number, &node) in nodes.iter().enumerate() {
                let parent = parent_of(number, &mut random);
                match parent {
                    Some(parent) => world.insert(node, (ChildOf(nodes[parent]), Depth(0)))?,
                    None => _ = world.remove::<ChildOf>(node),
                }
                let above = parent.and_then(|parent| expected[parent]).unwrap_or(0);
                expected.push((number % 101 != 100).then_some(above + 1));
                if expected[number].is_none() {
                    world.remove::<Depth>(node);
                }
            }
            sim.update()?;
            let depth = |&node: &Entity| Some(sim.world().get::<Depth>(node)?.0);
            assert!(
                nodes.iter().map(depth).eq(expected.iter().copied()),
                "{name}"
            );
            assert_eq!(VISITS.swap(0, Relaxed), expected.iter().flatten().count());
        }
    }
    Ok(())
}

#[test]
fn a_cycle_is_an_error_that_names_one_of_its_entities() -> Result<(), Error> {
    let mut world = World::new();
    let rope = rope(&mut world, 4);
    world.insert(rope[0], ChildOf(rope[4]))?;
    world.insert(rope[3], ChildOf(rope[3]))?;
    let descend = |world: &World, visit: &(dyn Fn() + Sync)| {
        (world.links::<ChildOf>()).par_parents_first(&mut world.query::<Entity>(), |_, _| visit())
    };
    let message = descend(&world, &|| panic!("visited"))
        .unwrap_err()
        .to_string();
    assert!(message.starts_with(&format!(
        "entity {} is its own ancestor by `ChildOf`",
        rope[3]
    )));
    world.remove::<ChildOf>(rope[3]);
    descend(&world, &|| ())
}

#[cfg(feature = "checkpoint")]
#[test]
fn a_checkpoint_loads_after_its_component_has_become_a_relation() -> Result<(), Error> {
    #[derive(Component, Serialize, Deserialize)]
    #[component(name = "Boss")]
    struct Plain(Entity);
    #[derive(Component, Serialize, Deserialize)]
    #[component(name = "Boss", relation)]
    struct Boss(Entity);

    let (mut old, mut file) = (Container::builder().build()?, Vec::new());
    let world = old.world_mut();
    let (boss, retired) = (world.spawn(()), world.spawn(()));
    let staff = [boss, retired, boss].map(|boss| world.spawn(Plain(boss)));
    world.despawn(retired);
    old.save_to(&mut file)?;

    let mut new = Container::builder().build()?;
    new.world_mut().register::<Boss>();
    new.load_from(&file[..])?;
    assert_eq!(
        new.world().links::<Boss>().sources(boss),
        [staff[0], staff[2]]
    );
    assert!(new.world().contains(staff[1]) && !new.world().has::<Boss>(staff[1]));
    Ok(())
}

#[cfg(feature = "checkpoint")]
#[test]
fn the_order_of_sources_is_in_the_digest() -> Result<(), Error> {
    let digest = |moved: usize| {
        let mut world = World::new();
        let homes = [(); 2].map(|()| world.spawn(()));
        let lodgers = [(); 2].map(|()| world.spawn(Home(homes[0])));
        world.insert(lodgers[moved], Home(homes[1]))?;
        world.insert(lodgers[moved], Home(homes[0]))?;
        world.digest()
    };
    assert_eq!(digest(1)?, digest(1)?);
    assert_ne!(digest(0)?, digest(1)?);
    Ok(())
}

#[test]
fn a_handler_can_make_the_first_link_of_a_world_to_the_entity_that_is_going() -> Result<(), Error> {
    let mut world = World::new();
    let (parent, child) = (world.spawn(0_u8), world.spawn(()));
    world.subscribe(Handler::removing::<u8>(move |world, parent| {
        world.insert(child, ChildOf(parent))
    }))?;
    world.despawn(parent);
    assert!(world.is_empty());
    Ok(())
}

/// A load or a transient system can change the order in which a world meets its types.
#[test]
fn links_to_the_dead_end_in_the_order_of_their_names() -> Result<(), Error> {
    #[derive(Component, Clone)]
    #[component(relation)]
    struct Work(Entity);

    let (mut world, told) = (World::new(), Arc::new(Mutex::new(Vec::new())));
    let note = |name: &'static str| {
        let journal = told.clone();
        move |_: &mut World, _: Entity| journal.lock().unwrap().push(name)
    };
    world.subscribe(Handler::removing::<Work>(note("Work")))?;
    world.subscribe(Handler::removing::<Home>(note("Home")))?;
    let dead = Entity::PLACEHOLDER;
    world.spawn_prefab(&Prefab::new().with(Home(dead)).with(Work(dead)), ());
    world.spawn((Work(dead), Home(dead)));
    assert_eq!(*told.lock().unwrap(), ["Home", "Work", "Home", "Work"]);
    Ok(())
}

#[test]
fn links_refuse_a_query_of_another_world() {
    let (mut ours, mut theirs) = (World::new(), World::new());
    rope(&mut ours, 1);
    rope(&mut theirs, 3);
    let links = ours.links::<ChildOf>();
    let outcome = links.par_parents_first(&mut theirs.query::<Entity>(), |_, _| panic!("visited"));
    assert!(matches!(outcome, Err(Error::InvalidArgument { .. })));
}
