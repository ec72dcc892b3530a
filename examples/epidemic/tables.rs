//! The tables that a run records.

use crate::census::{History, count};
use crate::model::{Age, Case, Health, Home, Newborn, Work};
use serde::{Deserialize, Serialize};
use weft_ecs::data::Tables;
use weft_ecs::prelude::*;

pub fn all() -> Tables {
    Tables::new()
        .series("series", counts)
        .rows("people", newcomers)
        .events::<Case>("infections")
}

#[derive(Serialize, Deserialize)]
pub struct Counts {
    susceptible: u32,
    exposed: u32,
    infectious: u32,
    recovered: u32,
    infections: usize,
}

pub fn counts(people: Query<&Health>, history: Res<History>, cases: EventReader<Case>) -> Counts {
    // The census has counted already, but for the starting state.
    let counted = history.0.last().map(|day| day.people);
    let [susceptible, exposed, infectious, recovered] = counted.unwrap_or_else(|| count(&people));
    Counts {
        susceptible,
        exposed,
        infectious,
        recovered,
        infections: cases.count(),
    }
}

#[derive(Serialize, Deserialize)]
struct Person {
    entity: Entity,
    age: u8,
    home: Entity,
    work: Option<Entity>,
}

/// Everybody at the start, and then the newborn. So each infection finds its two people exactly once.
fn newcomers(
    people: Query<(Entity, &Age, &Home, Option<&Work>)>,
    newborn: Res<Newborn>,
) -> Vec<Person> {
    let row = |(entity, age, home, work): (Entity, &Age, &Home, Option<&Work>)| Person {
        entity,
        age: age.0,
        home: home.0,
        work: work.map(|work| work.0),
    };
    match &newborn.0 {
        None => people.iter().map(row).collect(),
        Some(born) => born
            .iter()
            .flat_map(|&it| people.get(it))
            .map(row)
            .collect(),
    }
}
