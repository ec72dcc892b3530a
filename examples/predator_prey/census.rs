//! Counting the populations, and the reports that are made of the counts.

use crate::field::Field;
use crate::model::{Grass, RIPE, Sheep, Wolf};
use crate::support::{Failure, Sim};
use serde::{Deserialize, Serialize};
use std::fmt::Write;
use weft_ecs::{Error, prelude::*};

#[derive(Serialize, Deserialize, Clone, Copy, Default)]
pub struct Census {
    pub sheep: usize,
    pub wolves: usize,
    /// The cells whose grass is ripe.
    pub grass: usize,
}

/// The census at the start, then one after each pass. Checkpoints hold it, so the reports of a resumed
/// run go back to the start. Each patch has its own.
#[derive(Serialize, Deserialize, Default)]
pub struct History(pub Vec<Census>);

/// It takes the whole world, so it sees every birth and death of the pass.
pub fn take_census(world: &mut World) -> Result<(), Error> {
    let meadow = world.query::<&Grass>();
    let ripe = (meadow.par()).reduce(|grass| usize::from(grass.height == RIPE), |a, b| a + b);
    let census = Census {
        sheep: world.query::<&Sheep>().len(),
        wolves: world.query::<&Wolf>().len(),
        grass: ripe.unwrap_or(0),
    };
    world.resource_mut::<History>()?.0.push(census);
    Ok(())
}

/// The history of the whole field, without the first `skipped` counts.
pub fn history(sim: &mut Sim, skipped: usize) -> Result<History, Failure> {
    let parts: Vec<Vec<Census>> = sim.gather(|world| {
        let History(history) = world.resource()?;
        Ok(history.iter().skip(skipped).copied().collect())
    })?;
    let mut sums = vec![Census::default(); parts[0].len()];
    for part in parts {
        for (sum, census) in sums.iter_mut().zip(part) {
            sum.sheep += census.sheep;
            sum.wolves += census.wolves;
            sum.grass += census.grass;
        }
    }
    Ok(History(sums))
}

pub fn csv(History(history): &History) -> String {
    let mut text = String::from("pass,sheep,wolves,grass\n");
    for (pass, now) in history.iter().enumerate() {
        let _ = writeln!(text, "{pass},{},{},{}", now.sheep, now.wolves, now.grass);
    }
    text
}

/// The `key: value` lines for stdout.
pub fn summary(sim: &mut Sim) -> Result<String, Failure> {
    let digest = sim.digest()?;
    let passes = sim.passes();
    let side = Field::side_in(sim)?;
    let History(latest) = history(sim, passes as usize)?;
    let Census {
        sheep,
        wolves,
        grass,
    } = latest.last().copied().unwrap_or_default();
    Ok(format!(
        "passes: {passes}\nside: {side}\nsheep: {sheep}\nwolves: {wolves}\ngrass: {grass}\n\
         digest: {digest}\n"
    ))
}
