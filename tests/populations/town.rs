//! A small town, and ways to load tables that the tests share.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use weft_ecs::data::{InputFile, Population, Rejection, Spawned};
use weft_ecs::networks::Edge;
use weft_ecs::prelude::*;
use weft_ecs::{Digest, Error};

pub const TOWN: &str = "\
id,name,age,income,insured,health,rooms,household,mother
1,Zoë,9,0,true,Well,,h1,3
2,007,71,1250.5,false,Ill,2,h2,
3,\"Lee, Ann\",38,0.25,true,Well,4,h1,2
";

#[derive(Component, Serialize, Deserialize, Debug, PartialEq)]
pub struct Person {
    pub name: String,
    pub age: u8,
    pub income: f64,
    pub insured: bool,
    pub health: Health,
    pub rooms: Option<u8>,
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
pub enum Health {
    Well,
    Ill,
}

#[derive(Component, Serialize, Deserialize)]
#[component(relation)]
pub struct Home(pub Entity);

#[derive(Component, Serialize, Deserialize)]
#[component(relation, cascade)]
pub struct Mother(pub Entity);

#[derive(Edge, Clone, Copy, Serialize, Deserialize, Debug, PartialEq)]
pub struct Trust {
    pub weight: f32,
}

pub struct Files(pub TempDir);

impl Files {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn message(&self, error: Error) -> String {
        without_folder(error, self.0.path())
    }
}

pub fn without_folder(error: Error, folder: &Path) -> String {
    let folder = format!("{}{}", folder.display(), std::path::MAIN_SEPARATOR);
    error.to_string().replace(&folder, "")
}

pub fn town(file: impl Into<InputFile>) -> Population<'static> {
    let check = |person: Person| match person.age {
        0..=120 => Ok(person),
        _ => Err(Rejection::new("age", "nobody is that old")),
    };
    let mut population = Population::new();
    population.distinct("households", str::to_owned);
    (population.table("people", file, check))
        .key("id")
        .link("household", "households", Home)
        .optional_link("mother", "people", Mother);
    population
}

pub fn spawn(population: Population<'_>) -> (World, Spawned) {
    let mut world = World::new();
    let spawned = population.spawn(&mut world).unwrap();
    (world, spawned)
}

pub fn digest_of(population: Population<'_>) -> Digest {
    spawn(population).0.digest().unwrap()
}

pub fn clean_digest() -> Digest {
    digest_of(town(Files::new().write("people.csv", TOWN)))
}

/// It also checks that a world with a history is left as it was.
#[track_caller]
pub fn refusal(population: Population<'_>) -> Error {
    let mut sim = Container::builder().threads(1).build().unwrap();
    let [gone, _] = [1_u8, 2].map(|value| sim.world_mut().spawn(value));
    sim.world_mut().despawn(gone);
    let before = sim.digest().unwrap();
    let error = population.spawn(sim.world_mut()).unwrap_err();
    assert_eq!(sim.digest().unwrap(), before, "{error}");
    error
}

#[track_caller]
pub fn town_refusal(content: impl AsRef<[u8]>) -> String {
    let files = Files::new();
    files.message(refusal(town(files.write("people.csv", content))))
}

#[track_caller]
pub fn assert_begins(message: &str, beginning: &str) {
    assert!(
        message.starts_with(beginning),
        "`{message}` should begin with `{beginning}`"
    );
}

pub fn rows_of<R: DeserializeOwned>(file: impl Into<InputFile>) -> Result<Vec<R>, Error> {
    let mut rows = Vec::new();
    let mut population = Population::new();
    population.table("rows", file, |row: R| {
        rows.push(row);
        Ok(())
    });
    population.spawn(&mut World::new())?;
    Ok(rows)
}

pub fn rows<R: DeserializeOwned>(content: &str) -> Result<Vec<R>, String> {
    let files = Files::new();
    rows_of(files.write("t.csv", content)).map_err(|error| files.message(error))
}
