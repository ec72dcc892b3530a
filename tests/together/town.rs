//! The model on the engine.

use crate::case::{Case, Rounds};
use crate::mix;
use crate::observers::{Journal, observer};
use crate::script::{Fate, Id, Op};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use weft_ecs::lattices::{Lattice, Layer, Occupancy, RowMoves};
use weft_ecs::networks::{Edge, Edges, EdgesMut};
use weft_ecs::prelude::*;
use weft_ecs::relations::Links;
use weft_ecs::schedules::{Step, repeat, repeat_until, repeat_while};
use weft_ecs::{ContainerBuilder, Error, SystemConfig};

// Snapshots clone some of these types, and take the others through serde.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Name(pub Id);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(tracked)]
pub struct Wealth(pub u64);

/// How many bosses are above an agent.
#[derive(Component, Serialize, Deserialize)]
pub struct Depth(pub u64);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(sparse, tracked)]
pub struct Mood(pub u64);

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Badge;

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(relation, cascade)]
pub struct Boss(pub Entity);

#[derive(Component, Serialize, Deserialize)]
#[component(relation, sparse, tracked)]
pub struct Friend(pub Entity);

#[derive(Edge, Clone, Copy, Serialize, Deserialize)]
pub struct Trust(pub u64);

#[derive(Edge, Clone, Copy, Serialize, Deserialize)]
#[edge(directed)]
pub struct Owes(pub u64);

pub struct Street;

impl Layer for Street {
    type Lattice = Lattice<2>;
    const NAME: &str = "street";
}

pub struct Hall;

impl Layer for Hall {
    type Lattice = Lattice<2>;
    const NAME: &str = "hall";
    const SHARED: bool = true;
}

#[derive(Serialize, Deserialize)]
pub struct Tax(pub u64);

#[derive(Serialize, Deserialize)]
pub struct Letter(pub u64);

/// Each agent's entity by its number, also after its death.
#[derive(Serialize, Deserialize)]
pub struct Directory(pub Vec<Entity>);

pub fn build(builder: ContainerBuilder, case: Case, seed: u64) -> Result<Container, Error> {
    let mut sim = builder.build()?;
    let world = sim.world_mut();
    world.insert_saved(Fate::new(seed))?;
    world.insert_saved(Directory(Vec::new()))?;
    world.insert_saved(Journal::default())?;
    world.register_saved::<Tax>("tax")?;
    world.register_saved::<Letter>("letter")?;
    sim.add_startup_systems((add_layers(case), act(case), act(case)).chain())?;

    let [before, first, last, after] =
        std::array::from_fn(|place| observer(place, case.observers[place]));
    let mut members = vec![first, act(case), each(trade).into_config()];
    if case.has_layers {
        members.extend([each(wander).into_config(), stir_cells.into_config()]);
    }
    members.push(stumble.into_config());
    members.extend(case.has_edges.then(|| fade.into_config()));
    members.extend(case.has_relations.then(|| rank.into_config()));
    members.extend([stir.into_config(), last]);

    let is_due = move |time: Time, step: Step| step.round() < case.rounds.in_pass(time.pass());
    let is_done = move |time: Time, step: Step| !is_due(time, step);
    let rounds = match case.rounds {
        Rounds::NoRepeat => members,
        Rounds::Three => vec![repeat(3, members.chain())],
        Rounds::TwiceTwo => vec![repeat(2, repeat(2, members.chain()))],
        Rounds::While => vec![repeat_while(is_due, 9, members.chain())],
        Rounds::Until => vec![repeat_until(is_done, 9, members.chain())],
    };
    let turn_page = |mut journal: ResMut<Journal>| journal.0.clear();
    let systems = [turn_page.named("turn_page"), before]
        .into_iter()
        .chain(rounds)
        .chain([after]);
    sim.add_systems(Vec::from_iter(systems).chain())?;
    Ok(sim)
}

/// It is a start-up system, so a container that loads knows the layers from its other systems alone.
fn add_layers(case: Case) -> SystemConfig {
    let add = move |world: &mut World| -> Result<(), Error> {
        if case.has_layers {
            world.add_occupancy::<Street>(Lattice::bounded([case.side(); 2])?)?;
            world.add_occupancy::<Hall>(Lattice::periodic([case.side(); 2])?)?;
        }
        Ok(())
    };
    add.into_config()
}

/// `World` and `Commands` have these methods in common, though no trait. A world's errors for the dead are ignored.
macro_rules! apply {
    ($op:expr, $host:ident, $entities:expr, $send_after:expr, $despawn_all:expr) => {{
        let entities: &mut Vec<Entity> = $entities;
        let at = |id: Id| entities[id as usize];
        match $op {
            Op::Birth { boss } => {
                let parts = (Name(entities.len() as Id), Wealth(0), Depth(0));
                let entity = match boss {
                    Some(boss) => $host.spawn((parts, Boss(at(boss)))),
                    None => $host.spawn(parts),
                };
                entities.push(entity);
            }
            Op::Despawn(id) => _ = $host.despawn(at(id)),
            Op::DespawnAll => $despawn_all,
            Op::Wealth(id, value) => _ = $host.insert(at(id), Wealth(value)),
            Op::Mood(id, Some(value)) => _ = $host.insert(at(id), Mood(value)),
            Op::Mood(id, None) => _ = $host.remove::<Mood>(at(id)),
            Op::Badge(id, true) => _ = $host.insert(at(id), Badge),
            Op::Badge(id, false) => _ = $host.remove::<Badge>(at(id)),
            Op::Boss(id, Some(boss)) => _ = $host.insert(at(id), Boss(at(boss))),
            Op::Boss(id, None) => _ = $host.remove::<Boss>(at(id)),
            Op::Friend(id, Some(friend)) => _ = $host.insert(at(id), Friend(at(friend))),
            Op::Friend(id, None) => _ = $host.remove::<Friend>(at(id)),
            Op::Trust(a, b, Some(value)) => _ = $host.insert_edge(at(a), at(b), Trust(value)),
            Op::Trust(a, b, None) => _ = $host.remove_edge::<Trust>(at(a), at(b)),
            Op::Owes(a, b, Some(value)) => _ = $host.insert_edge(at(a), at(b), Owes(value)),
            Op::Owes(a, b, None) => _ = $host.remove_edge::<Owes>(at(a), at(b)),
            Op::Tax(Some(value)) => _ = $host.insert_resource(Tax(value)),
            Op::Tax(None) => _ = $host.remove_resource::<Tax>(),
            Op::Letter { delay, text } => $send_after(delay, Letter(text)),
            Op::Sort { salt } => {
                _ = $host.sort_rows_by_key(move |name: &Name| mix(name.0, salt) % 50)
            }
        }
    }};
}

/// Takes the script's next turn.
pub fn act_at_once(world: &mut World, case: &Case) -> Result<(), Error> {
    let mut entities = std::mem::take(&mut world.resource_mut::<Directory>()?.0);
    for op in world
        .resource_mut::<Fate>()?
        .next_ops(case, entities.len() as u64)
    {
        apply!(
            op,
            world,
            &mut entities,
            |delay, letter| world.send_event_after(delay, letter),
            world.clear()
        );
    }
    world.resource_mut::<Directory>()?.0 = entities;
    Ok(())
}

fn act(case: Case) -> SystemConfig {
    if case.is_exclusive {
        return (move |world: &mut World| act_at_once(world, &case)).into_config();
    }
    let by_commands = move |mut fate: ResMut<Fate>,
                            mut directory: ResMut<Directory>,
                            mut commands: Commands,
                            mut post: EventWriter<Letter>| {
        for op in fate.next_ops(&case, directory.0.len() as u64) {
            apply!(
                op,
                commands,
                &mut directory.0,
                |delay, letter| post.send_after(delay, letter),
                commands.queue(World::clear)
            );
        }
    };
    by_commands.into_config()
}

/// It looks up other rows through every kind of list. Few agents are paid, so that change filters have work to do.
fn trade(
    (me, name, mut wealth): (Entity, &Name, Mut<Wealth>),
    names: Query<&Name>,
    trusts: Edges<Trust>,
    debts: Edges<Owes>,
    bosses: Links<Boss>,
    fate: Res<Fate>,
) {
    if fate.draw(name.0).is_multiple_of(16) {
        let id = |other: Entity| names.get(other).unwrap().0;
        wealth.0 += trusts
            .of(me)
            .map(|(other, trust)| id(other) * trust.0)
            .sum::<u64>();
        wealth.0 += debts
            .incoming(me)
            .map(|(other, debt)| id(other) * debt.0)
            .sum::<u64>();
        wealth.0 += bosses
            .sources(me)
            .iter()
            .map(|&other| id(other))
            .sum::<u64>();
    }
}

fn wander(
    me: Entity,
    name: &Name,
    street: Occupancy<Street>,
    mut to_street: RowMoves<Street>,
    mut to_hall: RowMoves<Hall>,
    fate: Res<Fate>,
) {
    if let Some(cell) = fate.wanted_cell(name.0, street.lattice().sides()[0]) {
        to_street.claim(cell, me, name.0 as f64);
        to_hall.claim(cell, me, 0.0);
    }
}

fn stumble(fate: Res<Fate>) -> SystemResult {
    if fate.stumbles {
        Err("stumbled".into())
    } else {
        Ok(())
    }
}

fn fade(mut trusts: EdgesMut<Trust>, mut commands: Commands) {
    trusts.par_for_each_with(&mut commands, |a, b, trust, mut commands| {
        trust.0 += 1;
        if trust.0 % 16 == 0 {
            commands.remove_edge::<Trust>(a, b);
        }
    });
}

fn rank(bosses: Links<Boss>, mut depths: Query<&mut Depth>) -> Result<(), Error> {
    bosses.par_parents_first(&mut depths, |depth, boss| {
        depth.0 = boss.map_or(0, |boss| boss.0 + 1)
    })
}

fn fold(noise: &mut u64, entities: impl IntoIterator<Item = Entity>) {
    (entities.into_iter()).for_each(|entity| *noise = mix(*noise, entity.to_bits()));
}

/// Gathers what depends on orders and random numbers, which the twin lacks, so that the last digest has it all.
fn stir(
    moody: Query<Entity, With<Mood>>,
    all: Query<Entity>,
    friends: Links<Friend>,
    trusts: Edges<Trust>,
    mut random: Random,
    mut noise: Local<u64>,
) {
    fold(&mut noise, moody.choose(&mut random));
    for entity in all.sample(8, &mut random) {
        fold(
            &mut noise,
            [
                &[entity],
                friends.sources(entity),
                trusts.neighbours(entity),
            ]
            .concat(),
        );
    }
}

/// As [`stir`], for the layers.
fn stir_cells(
    street: Occupancy<Street>,
    hall: Occupancy<Hall>,
    mut random: Random,
    mut noise: Local<u64>,
) {
    let centre = street.random_empty(&mut random).unwrap_or_default();
    fold(&mut noise, hall.moore(centre, random.random_range(1..3)));
}
