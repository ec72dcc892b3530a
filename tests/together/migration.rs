//! Edges, relations, cells, sorts and scheduled events within patches, while other entities migrate.
//!
//! A tie is between entities of one patch, so an entity cuts its ties before it leaves. One that does not is refused.

use crate::script::Id;
use crate::town::{Boss, Name, Street, Trust};
use crate::view::{EdgeMap, check_layer, check_links, edges_of, id_of};
use crate::{for_each_seed, mix, one_thread, some_threads};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use weft_ecs::lattices::Lattice;
use weft_ecs::patches::{Cut, Key, Patch, Patches, Ranks, migrate};
use weft_ecs::prelude::*;
use weft_ecs::schedules::{Step, repeat};
use weft_ecs::{ContainerBuilder, Error};

const PATCHES: u64 = 3;
const AGENTS: u64 = 60;
const PASSES: u64 = 5;

/// The patch that an agent belongs on.
#[derive(Component, Serialize, Deserialize)]
struct Home(u64);

/// It sends the agent on its way if that is still on the patch of the event.
#[derive(Serialize, Deserialize)]
struct Summons(Id);

/// It does nothing unless all the agents that it names are on one patch.
#[derive(Clone, Copy)]
enum Op {
    Trust(Id, Id),
    Boss(Id, Id),
    Place(Id),
    Despawn(Id),
    Summon(Id, u64),
    Sort(u64),
}

fn script(seed: u64, pass: u64, round: u32) -> Vec<Op> {
    let mut random = Pcg64Mcg::seed_from_u64(mix(mix(seed, pass), round.into()));
    let op = |_| {
        let [a, b] = [(); 2].map(|()| random.random_range(0..AGENTS));
        match random.random_range(0..40) {
            0..20 => Op::Trust(a, b),
            20..28 => Op::Boss(a, b),
            28..32 => Op::Place(a),
            32 => Op::Despawn(a),
            33..38 => Op::Summon(a, b % 3),
            _ => Op::Sort(a),
        }
    };
    (0..60).map(op).collect()
}

fn destination(id: Id, patch: u64) -> u64 {
    (patch + 1 + id % 2) % PATCHES
}

fn find(world: &World, id: Id) -> Option<Entity> {
    let names = world.query::<(Entity, &Name)>();
    names
        .iter()
        .find(|(_, name)| name.0 == id)
        .map(|(entity, _)| entity)
}

fn apply(world: &mut World, op: Op) -> Option<()> {
    match op {
        Op::Trust(a, b) => {
            _ = world
                .insert_edge(find(world, a)?, find(world, b)?, Trust(a))
                .unwrap()
        }
        Op::Boss(a, b) => world
            .insert(find(world, a)?, Boss(find(world, b)?))
            .unwrap(),
        Op::Place(id) => {
            let entity = find(world, id)?;
            world
                .occupancy_mut::<Street>()
                .unwrap()
                .place(entity, [id as u32, 0])
                .unwrap();
        }
        Op::Despawn(id) => _ = world.despawn(find(world, id)?),
        Op::Summon(id, delay) => {
            world.send_event_after(delay, find(world, id).map(|_| Summons(id))?)
        }
        Op::Sort(salt) => world
            .sort_rows_by_key(|name: &Name| mix(name.0, salt))
            .unwrap(),
    }
    Some(())
}

fn cut_ties(world: &mut World, entity: Entity) {
    for other in world.edges::<Trust>().neighbours(entity).to_vec() {
        world.remove_edge::<Trust>(entity, other);
    }
    for source in [world.links::<Boss>().sources(entity), &[entity]].concat() {
        world.remove::<Boss>(source);
    }
    world.occupancy_mut::<Street>().unwrap().remove(entity);
}

fn set_out(summonses: EventReader<Summons>, patch: Res<Patch>, mut commands: Commands) {
    let patch = patch.index() as u64;
    for &Summons(id) in summonses {
        commands.queue(move |world: &mut World| {
            if let Some(entity) = find(world, id) {
                cut_ties(world, entity);
                world.insert(entity, Home(destination(id, patch))).unwrap();
            }
        });
    }
}

fn build(builder: ContainerBuilder, seed: u64, rounds: u32) -> Result<Patches, Error> {
    let model = move |sim: &mut Container| {
        let world = sim.world_mut();
        world.register_edge::<Trust>()?;
        world.register_saved::<Summons>("summons")?;
        world.add_occupancy::<Street>(Lattice::bounded([AGENTS as u32, 1])?)?;
        sim.add_startup_systems(|patch: Res<Patch>, mut commands: Commands| {
            let home = patch.index() as u64;
            let own = (0..AGENTS).filter(move |id| id % PATCHES == home);
            commands.spawn_batch(own.map(move |id| (Name(id), Home(home))));
        })?;
        let act = move |time: Time, step: Step, mut commands: Commands| {
            for op in script(seed, time.pass(), step.round()) {
                commands.queue(move |world: &mut World| _ = apply(world, op));
            }
        };
        let members = (act, set_out, migrate(|home: &Home| Key(home.0)));
        sim.add_system(repeat(rounds, members.chain()))
    };
    builder.patches(
        &Ranks::alone(),
        Cut::by_key(PATCHES as usize, |key| key.0 as usize)?,
        model,
    )
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Agent {
    patch: u64,
    boss: Option<Id>,
    is_placed: bool,
}

fn gather(sim: &mut Patches) -> Result<(BTreeMap<Id, Agent>, EdgeMap), Error> {
    let parts = sim.gather(|world, patch| {
        check_links(world, |boss: &Boss| boss.0);
        check_layer::<Street>(world);
        let street = world.occupancy::<Street>().unwrap();
        let agent = |entity: Entity| Agent {
            patch: patch.index() as u64,
            boss: world.get::<Boss>(entity).map(|boss| id_of(world, boss.0)),
            is_placed: street.cell_of(entity).is_some(),
        };
        let entities = world.query::<Entity>();
        let agents = entities
            .iter()
            .map(|entity| (id_of(world, entity), agent(entity)));
        (
            Vec::from_iter(agents),
            Vec::from_iter(edges_of(world, |trust: &Trust| trust.0)),
        )
    })?;
    let (agents, trusts): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    let agents = agents.concat();
    let by_id = BTreeMap::from_iter(agents.iter().copied());
    assert_eq!(by_id.len(), agents.len(), "an agent is on two patches");
    Ok((by_id, trusts.into_iter().flatten().collect()))
}

#[derive(Default)]
struct Twin {
    agents: BTreeMap<Id, Agent>,
    trusts: EdgeMap,
    /// Each has the pass in which it arrives, the agent, and its patch.
    summonses: Vec<(u64, Id, u64)>,
}

impl Twin {
    fn patch(&self, id: Id) -> Option<u64> {
        Some(self.agents.get(&id)?.patch)
    }

    fn despawn(&mut self, id: Id) {
        self.agents.remove(&id);
        self.trusts.retain(|&(a, b), _| a != id && b != id);
        while let Some((&source, _)) = self.agents.iter().find(|(_, agent)| agent.boss == Some(id))
        {
            self.despawn(source);
        }
    }

    fn apply(&mut self, op: Op, pass: u64) -> Option<()> {
        match op {
            Op::Trust(a, b) | Op::Boss(a, b) if self.patch(a)? != self.patch(b)? => {}
            Op::Trust(a, b) => _ = self.trusts.insert((a.min(b), a.max(b)), a),
            Op::Boss(a, b) => self.agents.get_mut(&a)?.boss = Some(b),
            Op::Place(id) => self.agents.get_mut(&id)?.is_placed = true,
            Op::Despawn(id) => self.despawn(id),
            Op::Summon(id, delay) => self.summonses.push((pass + delay, id, self.patch(id)?)),
            Op::Sort(_) => {}
        }
        Some(())
    }

    fn round(&mut self, seed: u64, pass: u64, round: u32) {
        for op in script(seed, pass, round) {
            self.apply(op, pass);
        }
        let mut due = Vec::from_iter(self.summonses.extract_if(.., |summons| summons.0 == pass));
        due.retain(|&(_, id, patch)| self.patch(id) == Some(patch));
        for (_, id, patch) in due {
            self.trusts.retain(|&(a, b), _| a != id && b != id);
            (self.agents.values_mut()).for_each(|agent| _ = agent.boss.take_if(|boss| *boss == id));
            let patch = destination(id, patch);
            self.agents.insert(
                id,
                Agent {
                    patch,
                    ..Agent::default()
                },
            );
        }
    }

    /// Each agent that may not move, with words of which its refusal has at least one.
    fn tied(&self) -> Vec<(Id, Vec<&str>)> {
        let ties = |(&id, agent): (&Id, &Agent)| {
            let has_edge = self.trusts.keys().any(|&(a, b)| a == id || b == id);
            let is_boss = self.agents.values().any(|other| other.boss == Some(id));
            let words = [
                has_edge.then_some("edge of type `Trust`"),
                (is_boss || agent.boss.is_some()).then_some("relation `Boss`"),
                agent.is_placed.then_some("layer `street`"),
            ];
            (id, Vec::from_iter(words.into_iter().flatten()))
        };
        self.agents
            .iter()
            .map(ties)
            .filter(|(_, words)| !words.is_empty())
            .collect()
    }
}

#[test]
fn ties_stay_within_their_patches_while_other_agents_migrate() {
    for_each_seed("migration", 8, |seed| {
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        let (rounds, folder) = (random.random_range(1..=2), tempfile::tempdir()?);
        let mut sim = build(some_threads(&mut random), seed, rounds)?;
        let mut twin = Twin::default();
        let newborn = |id: Id| Agent {
            patch: id % PATCHES,
            ..Agent::default()
        };
        twin.agents.extend((0..AGENTS).map(|id| (id, newborn(id))));
        let saved_pass = random.random_range(0..PASSES);
        for pass in 0..PASSES {
            if pass == saved_pass {
                sim.save(&folder)?;
                sim.update()?;
                if random.random() {
                    sim = build(some_threads(&mut random), seed, rounds)?;
                }
                sim.load(&folder)?;
            }
            sim.update()?;
            (0..rounds).for_each(|round| twin.round(seed, pass, round));
            let (agents, trusts) = gather(&mut sim)?;
            assert_eq!(
                (&agents, &trusts),
                (&twin.agents, &twin.trusts),
                "pass {pass}"
            );
        }
        let mut unbroken = build(one_thread(), seed, rounds)?;
        unbroken.run(PASSES)?;
        assert_eq!(sim.digest()?, unbroken.digest()?);
        check_refusal(sim, twin, seed, &mut random)
    });
}

/// Sends off an agent that will be tied when `migrate` next runs. The pass fails there, and nothing moves or is lost.
fn check_refusal(
    mut sim: Patches,
    mut twin: Twin,
    seed: u64,
    random: &mut Pcg64Mcg,
) -> SystemResult {
    let patches_before =
        BTreeMap::from_iter(twin.agents.iter().map(|(&id, agent)| (id, agent.patch)));
    twin.round(seed, PASSES, 0);
    let tied = twin.tied();
    let (id, words) = &tied[random.random_range(0..tied.len())];
    sim.each_patch(|world, patch| match find(world, *id) {
        Some(entity) => world.insert(entity, Home(destination(*id, patch.index() as u64))),
        None => Ok(()),
    })?;
    let message = sim.update().unwrap_err().to_string();
    assert!(
        words.iter().any(|word| message.contains(word)),
        "none of {words:?} in: {message}"
    );
    let (agents, trusts) = gather(&mut sim)?;
    assert!(agents.keys().eq(twin.agents.keys()));
    assert!(
        agents
            .iter()
            .all(|(id, agent)| agent.patch == patches_before[id])
    );
    assert_eq!(trusts, twin.trusts);
    Ok(())
}
