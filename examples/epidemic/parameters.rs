//! The numbers of the model, and what is drawn from them. A pass is a day.

use libm::{cosf, expf, logf};
use rand::{Rng, RngExt};
use std::f32::consts::TAU;

/// The transmission rate: the chance that a contact of weight 1 passes the infection on.
pub const USUAL_RATE: f32 = 0.016;
pub const HOME_WEIGHT: f32 = 3.0;
pub const WORK_WEIGHT: f32 = 0.6;
pub const COMMUNITY_WEIGHT: f32 = 0.3;
/// Contacts a day. At home, everybody meets everybody.
pub const WORK_CONTACTS: u32 = 16;
pub const COMMUNITY_CONTACTS: u32 = 20;

pub const PEOPLE_PER_FIRST_CASE: usize = 5000;
pub const DIAGNOSIS_CHANCE: f32 = 0.4;
/// Tracing begins when there have been so many diagnoses.
pub const DIAGNOSES_BEFORE_TRACING: usize = 2000;
/// Tracing finds all of a household, and this share of a school or a workplace.
pub const WORK_TRACING_CHANCE: f32 = 0.1;
pub const QUARANTINE_DAYS: u32 = 10;
/// The share of their contacts outside the home that people in quarantine keep.
pub const QUARANTINE_LEAK: f32 = 0.2;

/// For each person and day. Deaths from other causes balance births.
pub const BIRTH_RATE: f64 = 0.01 / 365.0;
pub const JOB_CHANGE_RATE: f64 = 0.2 / 365.0;
pub const WORKING_AGE: u8 = 19;

/// A log-normal length of time, by the mean and the standard deviation of its logarithm.
pub struct Delay(f32, f32);

pub const INCUBATION: Delay = Delay(1.45, 0.3);
pub const ILLNESS: Delay = Delay(2.0, 0.25);
pub const WAIT_FOR_DIAGNOSIS: Delay = Delay(0.9, 0.4);

impl Delay {
    /// Whole days, and at least one. Unlike the methods of `f32`, `libm` gives the same bits on every platform.
    pub fn draw(&self, random: &mut impl Rng) -> u64 {
        let radius = (-2.0 * logf(1.0 - random.random::<f32>())).sqrt();
        let normal = radius * cosf(TAU * random.random::<f32>());
        (expf(self.0 + self.1 * normal).round() as u64).max(1)
    }
}

#[inline]
pub fn happens(chance: f32, random: &mut impl Rng) -> bool {
    random.random::<f32>() < chance
}

pub fn chance_of_dying(age: u8) -> f32 {
    // `powi` may round in another way on another platform.
    let square = |x: f32| x * x;
    0.02 * square(square(f32::from(age) / 80.0))
}

/// To how many of `people` something happens today. It is rounded at random, which keeps the mean.
pub fn how_many(rate: f64, people: usize, random: &mut impl Rng) -> usize {
    (rate * people as f64 + random.random::<f64>()) as usize
}

/// Who lives and works where at the start.
pub struct Town {
    /// Household by household.
    pub residents: Vec<Resident>,
    pub households: usize,
    pub schools: usize,
    pub workplaces: usize,
}

pub struct Resident {
    pub age: u8,
    pub home: usize,
    /// Schools are numbered first, and then workplaces.
    pub work: Option<usize>,
}

impl Town {
    pub fn generate(people: usize, random: &mut impl Rng) -> Self {
        const HOUSEHOLD_SIZES: [usize; 12] = [1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6];
        let (schools, workplaces) = ((people / 3000).max(1), (people / 50).max(1));
        let (mut residents, mut households) = (Vec::with_capacity(people), 0);
        while residents.len() < people {
            let size = HOUSEHOLD_SIZES[random.random_range(0..HOUSEHOLD_SIZES.len())];
            for member in 0..size.min(people - residents.len()) {
                let age = random.random_range(if member < 2 { WORKING_AGE..85 } else { 0..25 });
                let work = match age {
                    5..WORKING_AGE => Some(random.random_range(0..schools)),
                    WORKING_AGE..65 => Some(schools + random.random_range(0..workplaces)),
                    _ => None,
                };
                let home = households;
                residents.push(Resident { age, home, work });
            }
            households += 1;
        }
        Self {
            residents,
            households,
            schools,
            workplaces,
        }
    }
}
