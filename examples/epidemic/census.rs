//! Counting each day, and the reports that are made of the counts.

use crate::model::{Case, Diagnoses, Health};
use serde::{Deserialize, Serialize};
use std::array::from_fn;
use std::fmt::Write;
use weft_ecs::{Error, prelude::*};

#[derive(Serialize, Deserialize)]
pub struct Day {
    /// In the order of [`Health`].
    pub people: [u32; 4],
    pub cases: Vec<Case>,
}

/// Checkpoints hold it, so the reports of a resumed run go back to the start.
#[derive(Serialize, Deserialize, Default)]
pub struct History(pub Vec<Day>);

impl History {
    /// It leaves out those who were infected at the start.
    pub fn infections(&self) -> usize {
        self.0.iter().map(|day| day.cases.len()).sum()
    }

    pub fn days_as_csv(&self) -> String {
        let mut text = String::from("day,susceptible,exposed,infectious,recovered,infections\n");
        for (number, day) in self.0.iter().enumerate() {
            let people = day.people.map(|count| count.to_string()).join(",");
            let _ = writeln!(text, "{number},{people},{}", day.cases.len());
        }
        text
    }

    pub fn cases_as_csv(&self) -> String {
        let mut text = String::from("day,person,source,setting\n");
        for (number, day) in self.0.iter().enumerate() {
            for case in &day.cases {
                let (person, source) = (case.person.to_bits(), case.source.to_bits());
                let _ = writeln!(text, "{number},{person},{source},{:?}", case.setting);
            }
        }
        text
    }
}

pub fn take_census(people: Query<&Health>, cases: EventReader<Case>, mut history: ResMut<History>) {
    history.0.push(Day {
        people: count(&people),
        cases: cases.copied().collect(),
    });
}

pub fn count(people: &Query<&Health>) -> [u32; 4] {
    let one = |health: &Health| from_fn(|kind| u32::from(*health as usize == kind));
    let add = |a: [u32; 4], b: [u32; 4]| from_fn(|kind| a[kind] + b[kind]);
    people.par().reduce(one, add).unwrap_or_default()
}

/// The `key: value` lines for stdout.
pub fn summary(sim: &mut Container) -> Result<String, Error> {
    let (digest, passes, world) = (sim.digest()?, sim.passes(), sim.world());
    let [susceptible, exposed, infectious, recovered] = count(&world.query());
    let infections = world.resource::<History>()?.infections();
    let Diagnoses(diagnoses) = world.resource()?;
    Ok(format!(
        "passes: {passes}\nsusceptible: {susceptible}\nexposed: {exposed}\ninfectious: {infectious}\n\
         recovered: {recovered}\ndiagnoses: {diagnoses}\ninfections: {infections}\ndigest: {digest}\n"
    ))
}
