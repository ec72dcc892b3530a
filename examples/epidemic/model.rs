//! The rules: how the illness runs its course, is traced and spreads, while people are born, move jobs and die.

use crate::parameters::*;
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use weft_ecs::relations::Links;
use weft_ecs::{Error, prelude::*};

#[derive(Component, Serialize, Deserialize)]
pub struct Age(pub u8);

#[derive(Component, Serialize, Deserialize, Clone, Copy, PartialEq)]
pub enum Health {
    Susceptible,
    Exposed,
    Infectious,
    Recovered,
}

/// The first day on which a person is free again.
#[derive(Component, Serialize, Deserialize)]
pub struct Quarantine(pub u32);

#[derive(Component, Serialize, Deserialize)]
#[component(relation)]
pub struct Home(pub Entity);

/// A school or a workplace.
#[derive(Component, Serialize, Deserialize)]
#[component(relation)]
pub struct Work(pub Entity);

#[derive(Component, Serialize, Deserialize)]
pub struct Workplace;

/// A turn in somebody's illness, which is scheduled days ahead.
#[derive(Serialize, Deserialize)]
pub struct Due(pub Entity, pub Turn);

#[derive(Serialize, Deserialize)]
pub enum Turn {
    Onset,
    Diagnosis,
    Recovery,
    Death,
}

struct Diagnosed(Entity);

/// The number of diagnoses so far.
#[derive(Serialize, Deserialize, Default)]
pub struct Diagnoses(pub usize);

/// The transmission rate of a run that does not have the usual one.
pub struct Rate(pub f32);

/// Those who were born in the latest pass. It is no part of the state, and is `None` until a pass has run.
pub struct Newborn(pub Option<Vec<Entity>>);

/// One infection.
#[derive(Serialize, Deserialize, Clone, Copy)]
pub struct Case {
    pub person: Entity,
    pub source: Entity,
    pub setting: Setting,
}

#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Setting {
    Home,
    Work,
    Community,
}

pub fn person(age: u8, home: Entity) -> (Age, Health, Quarantine, Home) {
    (Age(age), Health::Susceptible, Quarantine(0), Home(home))
}

pub fn add_systems(sim: &mut Container) -> Result<(), Error> {
    sim.add_systems((progress, trace, transmit, incubate, change_jobs, renew).chain())?;
    Ok(())
}

fn progress(
    mut due: EventReader<Due>,
    mut people: Query<(&Age, &mut Health)>,
    random: Random,
    mut later: EventWriter<Due>,
    mut diagnosed: EventWriter<Diagnosed>,
    mut changes: Contributions<Health>,
    mut commands: Commands,
) {
    let outputs = (&mut later, &mut diagnosed, &mut changes, &mut commands);
    (due.par()).for_each_with(outputs, |&Due(person, ref turn), outputs| {
        let (mut later, mut diagnosed, mut changes, mut commands) = outputs;
        match turn {
            Turn::Onset => {
                let Some((age, _)) = people.get(person) else {
                    return;
                };
                changes.add(person, Health::Infectious);
                let random = &mut random.for_entity(person);
                let dies = happens(chance_of_dying(age.0), random);
                let end = if dies { Turn::Death } else { Turn::Recovery };
                later.send_after(ILLNESS.draw(random), Due(person, end));
                if happens(DIAGNOSIS_CHANCE, random) {
                    let wait = WAIT_FOR_DIAGNOSIS.draw(random);
                    later.send_after(wait, Due(person, Turn::Diagnosis));
                }
            }
            Turn::Diagnosis => {
                diagnosed.extend(people.contains(person).then_some(Diagnosed(person)))
            }
            Turn::Recovery => changes.add(person, Health::Recovered),
            Turn::Death => commands.despawn(person),
        }
    });
    changes.par_apply(&mut people, |(_, health), new| *health = new);
}

/// Puts those who live or work with a diagnosed person in quarantine.
fn trace(
    mut diagnosed: EventReader<Diagnosed>,
    mut diagnoses: ResMut<Diagnoses>,
    (homes, jobs): (Links<Home>, Links<Work>),
    mut people: Query<&mut Quarantine>,
    (time, random): (Time, Random),
    mut orders: Contributions<()>,
) {
    diagnoses.0 += diagnosed.len();
    if diagnoses.0 < DIAGNOSES_BEFORE_TRACING {
        return diagnosed.clear();
    }
    (diagnosed.par()).for_each_with(&mut orders, |&Diagnosed(person), mut orders| {
        let random = &mut random.for_entity(person);
        let household = (homes.target(person)).map_or(&[][..], |home| homes.sources(home));
        let colleagues = (jobs.target(person)).map_or(&[][..], |work| jobs.sources(work));
        for colleague in colleagues {
            if happens(WORK_TRACING_CHANCE, random) {
                orders.add(*colleague, ());
            }
        }
        household.iter().for_each(|&member| orders.add(member, ()));
    });
    let free_on = time.pass() as u32 + QUARANTINE_DAYS;
    orders.par_apply(&mut people, |quarantine, ()| quarantine.0 = free_on);
}

/// The infectious meet others. If several infect one person, they draw lots for who was the source.
fn transmit(
    people: Query<(Entity, &Health, &Quarantine, &Home, Option<&Work>)>,
    contacts: Query<(Entity, &Health, &Quarantine)>,
    (homes, jobs): (Links<Home>, Links<Work>),
    (time, random): (Time, Random),
    rate: Option<Res<Rate>>,
    mut claims: Claims<(u32, Setting)>,
    mut cases: EventWriter<Case>,
) {
    let rate = rate.map_or(USUAL_RATE, |rate| rate.0);
    let is_held = |quarantine: &Quarantine| u64::from(quarantine.0) > time.pass();
    (people.par()).for_each_with(&mut claims, |person, mut claims| {
        let (source, Health::Infectious, quarantine, home, work) = person else {
            return;
        };
        let random = &mut random.for_entity(source);
        let mut expose = |contact: Option<(Entity, &Health, &Quarantine)>,
                          setting: Setting,
                          random: &mut Random| {
            if let Some((contact, Health::Susceptible, held)) = contact
                && (setting == Setting::Home || !is_held(held) || happens(QUARANTINE_LEAK, random))
            {
                claims.claim(contact, source, (random.random(), setting));
            }
        };
        for member in homes.sources(home.0) {
            if happens(HOME_WEIGHT * rate, random) {
                expose(contacts.get(*member), Setting::Home, random);
            }
        }
        let outings = if is_held(quarantine) {
            QUARANTINE_LEAK
        } else {
            1.0
        };
        let work_chance = WORK_WEIGHT * rate * outings;
        let community_chance = COMMUNITY_WEIGHT * rate * outings;
        if let Some(work) = work {
            for _ in 0..WORK_CONTACTS {
                if happens(work_chance, random)
                    && let Some(&colleague) = jobs.sources(work.0).choose(random)
                {
                    expose(contacts.get(colleague), Setting::Work, random);
                }
            }
        }
        for _ in 0..COMMUNITY_CONTACTS {
            if happens(community_chance, random) {
                expose(contacts.choose(random), Setting::Community, random);
            }
        }
    });
    (claims.par_winners()).for_each_with(&mut cases, |won, mut cases| {
        cases.send(Case {
            person: won.target,
            source: won.claimant,
            setting: won.key.1,
        });
    });
}

fn incubate(
    mut cases: EventReader<Case>,
    mut people: Query<&mut Health>,
    random: Random,
    mut later: EventWriter<Due>,
    mut changes: Contributions<Health>,
) {
    let outputs = (&mut later, &mut changes);
    (cases.par()).for_each_with(outputs, |case, (mut later, mut changes)| {
        let days = INCUBATION.draw(&mut random.for_entity(case.person));
        later.send_after(days, Due(case.person, Turn::Onset));
        changes.add(case.person, Health::Exposed);
    });
    changes.par_apply(&mut people, |health, new| *health = new);
}

fn change_jobs(
    people: Query<(Entity, &Age), With<Work>>,
    workplaces: Query<Entity, With<Workplace>>,
    mut random: Random,
    mut commands: Commands,
) {
    let count = how_many(JOB_CHANGE_RATE, people.len(), &mut random);
    for (person, age) in people.sample(count, &mut random) {
        if age.0 >= WORKING_AGE
            && let Some(workplace) = workplaces.choose(&mut random)
        {
            commands.insert(person, Work(workplace));
        }
    }
}

/// Births, and deaths from other causes.
fn renew(
    people: Query<(Entity, &Home)>,
    mut newborn: ResMut<Newborn>,
    mut random: Random,
    mut commands: Commands,
) {
    let [births, deaths] = [(); 2].map(|()| how_many(BIRTH_RATE, people.len(), &mut random));
    let newborn = newborn.0.insert(Vec::new());
    for (_, home) in people.sample(births, &mut random) {
        newborn.push(commands.spawn(person(0, home.0)));
    }
    for (person, _) in people.sample(deaths, &mut random) {
        commands.despawn(person);
    }
}
