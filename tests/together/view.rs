//! What the town and its twin have in common.

use crate::observers::{Journal, Sighting};
use crate::script::Id;
use crate::town::{Badge, Boss, Depth, Friend, Hall, Mood, Name, Owes, Street, Tax, Trust, Wealth};
use std::collections::BTreeMap;
use weft_ecs::lattices::{Lattice, Layer};
use weft_ecs::networks::Edge;
use weft_ecs::prelude::*;
use weft_ecs::relations::Relation;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Agent {
    pub wealth: u64,
    pub depth: u64,
    pub mood: Option<u64>,
    pub has_badge: bool,
    pub boss: Option<Id>,
    pub friend: Option<Id>,
    pub street: Option<[u32; 2]>,
    pub hall: Option<[u32; 2]>,
}

/// An undirected edge has the lower number first.
pub type EdgeMap = BTreeMap<(Id, Id), u64>;

#[derive(Clone, Default)]
pub struct View {
    pub agents: BTreeMap<Id, Agent>,
    pub trusts: EdgeMap,
    pub debts: EdgeMap,
    pub tax: Option<u64>,
    pub journal: Vec<Sighting>,
}

impl View {
    /// It also checks that each way back, from a target, an edge's far end or a cell, agrees with the way there.
    pub fn of(world: &World) -> Self {
        let agent = |entity: Entity| Agent {
            wealth: world.get::<Wealth>(entity).unwrap().0,
            depth: world.get::<Depth>(entity).unwrap().0,
            mood: world.get::<Mood>(entity).map(|mood| mood.0),
            has_badge: world.has::<Badge>(entity),
            boss: world.get::<Boss>(entity).map(|boss| id_of(world, boss.0)),
            friend: world
                .get::<Friend>(entity)
                .map(|friend| id_of(world, friend.0)),
            street: world
                .occupancy::<Street>()
                .ok()
                .and_then(|it| it.cell_of(entity)),
            hall: world
                .occupancy::<Hall>()
                .ok()
                .and_then(|it| it.cell_of(entity)),
        };
        check_links(world, |boss: &Boss| boss.0);
        check_links(world, |friend: &Friend| friend.0);
        check_layer::<Street>(world);
        check_layer::<Hall>(world);
        let names = world.query::<(Entity, &Name)>();
        Self {
            agents: names
                .iter()
                .map(|(entity, name)| (name.0, agent(entity)))
                .collect(),
            trusts: edges_of(world, |trust: &Trust| trust.0),
            debts: edges_of(world, |debt: &Owes| debt.0),
            tax: world.resource::<Tax>().ok().map(|tax| tax.0),
            journal: world.resource::<Journal>().unwrap().0.clone(),
        }
    }

    /// Part by part, so that a failure prints little.
    pub fn assert_is(&self, expected: &Self) {
        assert_eq!(
            Vec::from_iter(self.agents.keys()),
            Vec::from_iter(expected.agents.keys())
        );
        (self.agents.iter().zip(&expected.agents))
            .for_each(|(ours, theirs)| assert_eq!(ours, theirs));
        assert_eq!(self.trusts, expected.trusts);
        assert_eq!(self.debts, expected.debts);
        assert_eq!(self.tax, expected.tax);
        (self.journal.iter().zip(&expected.journal))
            .for_each(|(ours, theirs)| assert_eq!(ours, theirs));
        assert_eq!(self.journal.len(), expected.journal.len());
    }
}

pub fn id_of(world: &World, entity: Entity) -> Id {
    world.get::<Name>(entity).expect("a living agent").0
}

pub fn check_links<R: Relation>(world: &World, target_of: fn(&R) -> Entity) {
    let (links, mut count) = (world.links::<R>(), 0);
    for target in world.query::<Entity>().iter() {
        for &source in links.sources(target) {
            assert_eq!(world.get::<R>(source).map(target_of), Some(target));
            assert_eq!(links.target(source), Some(target));
            count += 1;
        }
    }
    assert_eq!(count, world.view::<R>().len());
}

pub fn check_layer<L: Layer<Lattice = Lattice<2>>>(world: &World) {
    let Ok(layer) = world.occupancy::<L>() else {
        return;
    };
    let cells = layer.lattice().cells();
    for cell in cells.clone() {
        for &occupant in layer.occupants(cell) {
            assert!(world.contains(occupant), "{cell:?} holds the dead");
            assert_eq!(layer.cell_of(occupant), Some(cell));
        }
    }
    assert_eq!(
        layer.empty_count(),
        cells
            .filter(|&cell| layer.occupants(cell).is_empty())
            .count()
    );
}

pub fn edges_of<E: Edge>(world: &World, value_of: fn(&E) -> u64) -> EdgeMap {
    let edges = world.edges::<E>();
    let entry = |from: Entity, to: Entity, value: &E| {
        let (a, b) = (id_of(world, from), id_of(world, to));
        (
            if E::DIRECTED {
                (a, b)
            } else {
                (a.min(b), a.max(b))
            },
            value_of(value),
        )
    };
    let map = EdgeMap::from_iter(edges.iter().map(|(from, to, value)| entry(from, to, value)));
    let mut backwards = EdgeMap::new();
    for to in world.query::<Entity>().iter() {
        backwards.extend(
            edges
                .incoming(to)
                .map(|(from, value)| entry(from, to, value)),
        );
    }
    assert_eq!((&map, map.len()), (&backwards, edges.len()));
    map
}
