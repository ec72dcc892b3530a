//! The rules of the `epidemic` example on plain arrays and one thread. It uses nothing of the engine.

use crate::parameters::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, TryRng};
use std::convert::Infallible;

#[derive(Clone, Copy, PartialEq)]
enum Health {
    Susceptible,
    Exposed,
    Infectious,
    Recovered,
    Dead,
}

#[derive(Clone, Copy)]
enum Turn {
    Onset,
    Diagnosis,
    Recovery,
    Death,
}

const NO_WORK: u32 = u32::MAX;

/// The settings of a case.
const HOME: u8 = 0;
const WORK: u8 = 1;
const COMMUNITY: u8 = 2;

/// A person is an index into the first five arrays, and keeps it when dead.
pub struct Twin {
    ages: Vec<u8>,
    health: Vec<Health>,
    free_on: Vec<u16>,
    homes: Vec<u32>,
    jobs: Vec<u32>,
    households: Vec<Vec<u32>>,
    staffs: Vec<Vec<u32>>,
    schools: usize,
    /// By day.
    calendar: Vec<Vec<(u32, Turn)>>,
    /// One thread needs only one generator.
    random: Generator,
    pub diagnoses: usize,
    /// The person, the source and the setting of each infection.
    pub cases: Vec<(u32, u32, u8)>,
    /// For each day, the living by their health.
    pub days: Vec<[u32; 4]>,
}

impl Twin {
    pub fn new(town: &Town, seed: u64) -> Self {
        let mut twin = Self {
            ages: Vec::new(),
            health: Vec::new(),
            free_on: Vec::new(),
            homes: Vec::new(),
            jobs: Vec::new(),
            households: vec![Vec::new(); town.households],
            staffs: vec![Vec::new(); town.schools + town.workplaces],
            schools: town.schools,
            calendar: Vec::new(),
            random: Generator(seed),
            diagnoses: 0,
            cases: Vec::new(),
            days: Vec::new(),
        };
        for resident in &town.residents {
            let work = resident.work.map_or(NO_WORK, |work| work as u32);
            twin.add_person(resident.age, resident.home as u32, work);
        }
        let people = town.residents.len();
        let count = people.div_ceil(PEOPLE_PER_FIRST_CASE);
        for person in rand::seq::index::sample(&mut twin.random, people, count) {
            twin.health[person] = Health::Exposed;
            twin.schedule(0, person as u32, Turn::Onset);
        }
        twin
    }

    pub fn run(&mut self, days: u64) {
        // A local generator can stay in registers.
        let mut random = self.random.clone();
        for _ in 0..days {
            let diagnosed = self.progress(&mut random);
            self.trace(&diagnosed, &mut random);
            self.transmit(&mut random);
            self.live(&mut random);
            self.days.push(self.census());
        }
        self.random = random;
    }

    fn add_person(&mut self, age: u8, home: u32, work: u32) {
        let person = self.ages.len() as u32;
        self.ages.push(age);
        self.health.push(Health::Susceptible);
        self.free_on.push(0);
        self.homes.push(home);
        self.jobs.push(work);
        self.households[home as usize].push(person);
        if let Some(staff) = self.staffs.get_mut(work as usize) {
            staff.push(person);
        }
    }

    fn bury(&mut self, person: usize) {
        self.health[person] = Health::Dead;
        leave(&mut self.households[self.homes[person] as usize], person);
        if let Some(staff) = self.staffs.get_mut(self.jobs[person] as usize) {
            leave(staff, person);
        }
    }

    fn schedule(&mut self, days: u64, person: u32, turn: Turn) {
        let day = self.days.len() + days as usize;
        if self.calendar.len() <= day {
            self.calendar.resize_with(day + 1, Vec::new);
        }
        self.calendar[day].push((person, turn));
    }

    /// Returns those who are diagnosed today.
    fn progress(&mut self, random: &mut Generator) -> Vec<usize> {
        let due = self.calendar.get_mut(self.days.len()).map(std::mem::take);
        let mut diagnosed = Vec::new();
        for (person, turn) in due.unwrap_or_default() {
            let index = person as usize;
            match turn {
                _ if self.health[index] == Health::Dead => {}
                Turn::Onset => {
                    self.health[index] = Health::Infectious;
                    let dies = happens(chance_of_dying(self.ages[index]), random);
                    let end = if dies { Turn::Death } else { Turn::Recovery };
                    self.schedule(ILLNESS.draw(random), person, end);
                    if happens(DIAGNOSIS_CHANCE, random) {
                        self.schedule(WAIT_FOR_DIAGNOSIS.draw(random), person, Turn::Diagnosis);
                    }
                }
                Turn::Diagnosis => diagnosed.push(index),
                Turn::Recovery => self.health[index] = Health::Recovered,
                Turn::Death => self.bury(index),
            }
        }
        diagnosed
    }

    fn trace(&mut self, diagnosed: &[usize], random: &mut Generator) {
        self.diagnoses += diagnosed.len();
        if self.diagnoses < DIAGNOSES_BEFORE_TRACING {
            return;
        }
        let free_on = (self.days.len() as u32 + QUARANTINE_DAYS) as u16;
        for &person in diagnosed {
            for &member in &self.households[self.homes[person] as usize] {
                self.free_on[member as usize] = free_on;
            }
            let staff = self.staffs.get(self.jobs[person] as usize);
            for colleague in staff.map_or(&[][..], Vec::as_slice) {
                if happens(WORK_TRACING_CHANCE, random) {
                    self.free_on[*colleague as usize] = free_on;
                }
            }
        }
    }

    fn transmit(&mut self, random: &mut Generator) {
        let (health, today) = (&self.health[..], self.days.len());
        let is_held = |person: usize| usize::from(self.free_on[person]) > today;
        // The person and a lot in one number, the source, and the setting.
        let mut exposures: Vec<(u64, u32, u8)> = Vec::new();
        // A loop of its own lets these cache misses overlap.
        let infectious = (0..health.len()).filter(|&person| health[person] == Health::Infectious);
        let spreaders = Vec::from_iter(infectious.map(|person| {
            let household = &self.households[self.homes[person] as usize][..];
            let staff = self
                .staffs
                .get(self.jobs[person] as usize)
                .map(Vec::as_slice);
            let outings = if is_held(person) {
                QUARANTINE_LEAK
            } else {
                1.0
            };
            (person, household, staff, outings)
        }));
        for (source, household, staff, outings) in spreaders {
            let mut expose = |person: u32, setting: u8, random: &mut Generator| {
                let index = person as usize;
                if health[index] == Health::Susceptible
                    && (setting == HOME || !is_held(index) || happens(QUARANTINE_LEAK, random))
                {
                    let rank = u64::from(person) << 32 | u64::from(random.random::<u32>());
                    exposures.push((rank, source as u32, setting));
                }
            };
            for member in household {
                if happens(HOME_WEIGHT * USUAL_RATE, random) {
                    expose(*member, HOME, random);
                }
            }
            if let Some(staff) = staff {
                for _ in 0..WORK_CONTACTS {
                    if happens(WORK_WEIGHT * USUAL_RATE * outings, random) {
                        expose(*staff.choose(random).expect("the source"), WORK, random);
                    }
                }
            }
            for _ in 0..COMMUNITY_CONTACTS {
                if happens(COMMUNITY_WEIGHT * USUAL_RATE * outings, random) {
                    let stranger = random.random_range(0..health.len() as u32);
                    expose(stranger, COMMUNITY, random);
                }
            }
        }
        exposures.sort_unstable_by_key(|exposure| exposure.0);
        exposures.dedup_by_key(|exposure| exposure.0 >> 32);
        for (rank, source, setting) in exposures {
            let person = (rank >> 32) as u32;
            self.health[person as usize] = Health::Exposed;
            self.schedule(INCUBATION.draw(random), person, Turn::Onset);
            self.cases.push((person, source, setting));
        }
    }

    /// Changes of job, births, and deaths from other causes. A draw that falls on the dead comes to nothing.
    fn live(&mut self, random: &mut Generator) {
        let people = self.health.len();
        let living = |twin: &Self, random: &mut Generator| {
            Some(random.random_range(0..people))
                .filter(|&person| twin.health[person] != Health::Dead)
        };
        for _ in 0..how_many(JOB_CHANGE_RATE, people, random) {
            if let Some(person) = living(self, random)
                && self.ages[person] >= WORKING_AGE
                && let Some(staff) = self.staffs.get_mut(self.jobs[person] as usize)
            {
                leave(staff, person);
                let work = random.random_range(self.schools..self.staffs.len());
                self.jobs[person] = work as u32;
                self.staffs[work].push(person as u32);
            }
        }
        for _ in 0..how_many(BIRTH_RATE, people, random) {
            if let Some(parent) = living(self, random) {
                self.add_person(0, self.homes[parent], NO_WORK);
            }
        }
        for _ in 0..how_many(BIRTH_RATE, people, random) {
            if let Some(person) = living(self, random) {
                self.bury(person);
            }
        }
    }

    fn census(&self) -> [u32; 4] {
        let mut counts = [0; 4];
        for &health in &self.health {
            for (kind, count) in counts.iter_mut().enumerate() {
                *count += u32::from(health as u8 == kind as u8);
            }
        }
        counts
    }
}

fn leave(group: &mut Vec<u32>, person: usize) {
    let place = group.iter().position(|&member| member as usize == person);
    group.swap_remove(place.expect("a member"));
}

/// wyrand: an addition and a multiplication for each word, which is about the least that a sound generator takes.
#[derive(Clone)]
struct Generator(u64);

impl TryRng for Generator {
    type Error = Infallible;

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.0 = self.0.wrapping_add(0xA076_1D64_78BD_642F);
        let product = u128::from(self.0) * u128::from(self.0 ^ 0xE703_7ED1_A0B4_28DB);
        Ok((product >> 64) as u64 ^ product as u64)
    }

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.try_next_u64().map(|word| word as u32)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.fill_with(|| self.random::<u64>() as u8);
        Ok(())
    }
}
