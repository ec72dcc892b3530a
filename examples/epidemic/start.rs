//! The ways to start: a new town, a file of people, or a checkpoint.

use crate::census::{History, take_census};
use crate::model::{
    self, Age, Diagnoses, Due, Health, Home, Newborn, Quarantine, Turn, Work, Workplace, person,
};
use crate::parameters::{PEOPLE_PER_FIRST_CASE, Town, WORKING_AGE};
use std::path::Path;
use weft_ecs::data::{InputFile, Population, Rejection};
use weft_ecs::{ContainerBuilder, Error, prelude::*};

/// It is the same for every seed, so that runs differ only in how the epidemic goes.
pub fn town(people: usize) -> Town {
    Town::generate(people, &mut World::new().random("pop"))
}

/// It has the systems and knows the types, and is ready to be populated or loaded.
pub fn empty_container(builder: ContainerBuilder) -> Result<Container, Error> {
    let mut sim = builder.build()?;
    let world = sim.world_mut();
    world.register_saved::<Due>("Due")?;
    world.register_saved::<Diagnoses>("Diagnoses")?;
    world.register_saved::<History>("History")?;
    world.insert_resource(Diagnoses::default());
    world.insert_resource(History::default());
    world.insert_transient(Newborn(None));
    model::add_systems(&mut sim)?;
    sim.add_system(take_census.after("renew"))?;
    Ok(sim)
}

pub fn populate(world: &mut World, town: &Town) {
    let homes = (world.spawn_batch((0..town.households).map(|_| ()))).to_vec();
    let mut places = (world.spawn_batch((0..town.schools).map(|_| ()))).to_vec();
    places.extend(world.spawn_batch((0..town.workplaces).map(|_| Workplace)));
    for resident in &town.residents {
        let person = person(resident.age, homes[resident.home]);
        match resident.work {
            Some(work) => world.spawn((person, Work(places[work]))),
            None => world.spawn(person),
        };
    }
}

#[derive(serde::Deserialize)]
struct Row {
    age: u8,
}

/// The file has a row for each person, with the columns `age`, `home` and `work`.
pub fn populate_from(world: &mut World, path: &Path) -> Result<(), Error> {
    let none = "NA na <NA> N/A n/a #N/A NULL null NaN nan None none".split(' ');
    let file = InputFile::new(path).missing(none);
    let mut population = Population::new();
    population.distinct("homes", |_| ());
    population.distinct("places", |_| ());
    population
        .table("people", file, |Row { age }| match age {
            0..=120 => Ok((Age(age), Health::Susceptible, Quarantine(0))),
            _ => Err(Rejection::new("age", "nobody is older than 120")),
        })
        .link("home", "homes", Home)
        .optional_link("work", "places", Work);
    // A place with a child is a school, and nobody who changes jobs goes there.
    for &place in population.spawn(world)?.entities("places") {
        let is_adult = |&it: &Entity| world.get::<Age>(it).is_some_and(|age| age.0 >= WORKING_AGE);
        if world.links::<Work>().sources(place).iter().all(is_adult) {
            world.insert(place, Workplace)?;
        }
    }
    Ok(())
}

pub fn infect_first_cases(world: &mut World) {
    let count = (world.query::<&Health>().len()).div_ceil(PEOPLE_PER_FIRST_CASE);
    let (mut random, mut first_cases) = (world.random("first cases"), Vec::new());
    for (person, health) in
        (world.query_mut::<(Entity, &mut Health)>()).sample_mut(count, &mut random)
    {
        *health = Health::Exposed;
        first_cases.push(Due(person, Turn::Onset));
    }
    (first_cases.into_iter()).for_each(|onset| world.send_event(onset));
}
