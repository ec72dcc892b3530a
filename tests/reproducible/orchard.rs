//! A checkpoint of format 2 with relations, networks, lattices, scheduled events and a repeat.
//!
//! `tests/fixtures/orchard-v2.weft` was saved from this model and is never written again, so the model must not change.

use serde::{Deserialize, Serialize};
use weft_ecs::lattices::{Field, Lattice, Layer};
use weft_ecs::networks::Edge;
use weft_ecs::prelude::*;
use weft_ecs::schedules::repeat_until;
use weft_ecs::{Error, LogSink};

const ORCHARD_2: &[u8] = include_bytes!("../fixtures/orchard-v2.weft");

#[derive(Component, Serialize, Deserialize)]
#[component(relation)]
struct GraftOf(Entity);

#[derive(Edge, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Path(u8);

#[derive(Edge, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[edge(directed)]
struct Shades(f32);

struct Plots;

impl Layer for Plots {
    type Lattice = Lattice<2>;
    const NAME: &str = "plots";
}

type Water = Field<u16, 2>;

#[derive(Default, Serialize, Deserialize)]
struct Diary {
    harvests: Vec<(u64, char)>,
    prunings: u32,
}

fn harvest(ripe: EventReader<char>, time: Time, mut diary: ResMut<Diary>) {
    diary
        .harvests
        .extend(ripe.map(|&fruit| (time.pass(), fruit)));
}

fn prune(mut diary: ResMut<Diary>) {
    diary.prunings += 1;
}

/// It holds at every fifth round, so the cap of 3 is breached in every other pass.
fn is_tidy(mut rounds: Local<u32>) -> bool {
    *rounds += 1;
    rounds.is_multiple_of(5)
}

fn empty() -> Result<Container, Error> {
    let mut sim = Container::builder()
        .threads(1)
        .log_sink(LogSink::none())
        .build()?;
    let world = sim.world_mut();
    world.insert_saved(Diary::default())?;
    world.register_saved::<Water>("water")?;
    world.register_edge::<Path>()?;
    world.register_edge::<Shades>()?;
    world.add_occupancy::<Plots>(Lattice::periodic_along([3, 2], [true, false])?)?;
    sim.add_systems((harvest, repeat_until(is_tidy, 3, prune).named("pruning")))?;
    Ok(sim)
}

/// The despawn leaves every list in an order that only the history explains.
fn under_way() -> Result<Container, Error> {
    let mut sim = empty()?;
    let world = sim.world_mut();
    let stock = world.spawn(());
    let grafts = [0, 1, 2].map(|_| world.spawn(GraftOf(stock)));
    for (x, graft) in (0..).zip(grafts) {
        world.insert_edge(stock, graft, Path(x as u8))?;
        world.insert_edge(graft, stock, Shades(x as f32 / 4.0))?;
        world.occupancy_mut::<Plots>()?.place(graft, [x, 1])?;
    }
    world.despawn(grafts[0]);
    world.insert_resource(Water::new(Lattice::bounded([2, 2])?, |[x, y]| {
        (x + 10 * y) as u16
    }));
    for (passes, fruit) in [(4, 'q'), (1, 'a'), (2, 'p'), (4, 'f')] {
        world.send_event_after(passes, fruit);
    }
    sim.update()?;
    Ok(sim)
}

#[test]
fn its_file_opens_whole_and_goes_on_to_known_values() -> SystemResult {
    assert_eq!(ORCHARD_2[8..12], 2_u32.to_le_bytes());
    let mut sim = empty()?;
    sim.load_from(ORCHARD_2)?;
    assert_eq!(sim.digest()?, under_way()?.digest()?);

    let [stock, second, third] = [0, 2, 3].map(|index| Entity::from_bits(1 << 32 | index).unwrap());
    let world = sim.world();
    assert_eq!(world.links::<GraftOf>().sources(stock), [third, second]);
    assert_eq!(world.edges::<Path>().neighbours(stock), [third, second]);
    assert_eq!(world.edges().get(second, stock), Some(&Path(1)));
    let shade = |from: Entity, to: Entity| world.edges::<Shades>().get(from, to).copied();
    assert_eq!(
        (shade(third, stock), shade(stock, third)),
        (Some(Shades(0.5)), None)
    );
    let plots = world.occupancy::<Plots>()?;
    assert_eq!(
        (plots.cell_of(third), plots.empty_count()),
        (Some([2, 1]), 4)
    );
    assert_eq!(world.resource::<Water>()?.values(), [0, 1, 10, 11]);
    assert_eq!(sim.cap_breaches("pruning"), Some(1));

    sim.run(3)?;
    let diary = sim.world().resource::<Diary>()?;
    assert_eq!(diary.harvests, [(0, 'a'), (1, 'p'), (3, 'q'), (3, 'f')]);
    assert_eq!((diary.prunings, sim.cap_breaches("pruning")), (10, Some(2)));
    assert_eq!(
        sim.digest()?.to_string(),
        "20d3faf00638553fff523864d4e75038"
    );
    Ok(())
}
