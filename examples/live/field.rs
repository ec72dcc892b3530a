//! The container where crops grow.

use crate::barn::Entry;
use clap::ValueEnum;
use serde::Serialize;
use weft_ecs::prelude::*;
use weft_ecs::{ContainerBuilder, Error, SystemConfig};

pub const NAME: &str = "field";

/// A crop is ripe at 1.
#[derive(Component, Serialize)]
struct Ripeness(f32);

#[derive(Clone, Copy, ValueEnum)]
pub enum Weather {
    /// Crops ripen in ten seconds
    Sun,
    /// Crops ripen in half a second
    Rain,
    /// Nothing grows
    Drought,
}

impl Weather {
    /// All have one handle, so adding one replaces the last.
    fn system(self) -> SystemConfig {
        let (name, growth_per_second) = match self {
            Self::Sun => ("sun", 0.1),
            Self::Rain => ("rain", 2.0),
            Self::Drought => ("drought", 0.0),
        };
        let grow = move |ripeness: &mut Ripeness, time: Time| {
            ripeness.0 += growth_per_second * time.delta().as_secs_f32();
        };
        let log = Log::new();
        let announce = |event: &'static str| {
            let log = log.clone();
            move |_: &mut World| log.info(format_args!("the {name} {event}"))
        };
        each(grow)
            .named("weather")
            .with_log(&log)
            .on_init(announce("begins"))
            .on_shutdown(announce("ends"))
            .on_export(move |_| name.into())
    }
}

fn harvest(
    crops: Query<(Entity, &Ripeness)>,
    mut commands: Commands,
    mut control: Control,
) -> SystemResult {
    let mut harvested = 0;
    for (crop, _) in crops.iter().filter(|(_, ripeness)| ripeness.0 >= 1.0) {
        commands.despawn(crop);
        harvested += 1;
    }
    if harvested > 0 {
        control.send(Entry::Harvest(harvested).message())?;
    }
    Ok(())
}

pub fn set_up(builder: ContainerBuilder) -> Result<Container, Error> {
    let mut sim = builder.build()?;
    sim.add_systems((Weather::Sun.system(), harvest))?;
    sim.init()?;
    Ok(sim)
}

/// Returns how many crops there now are.
pub fn plant(sim: &mut Container, crops: u32) -> usize {
    sim.world_mut()
        .spawn_batch((0..crops).map(|_| Ripeness(0.0)));
    sim.world().len()
}

pub fn set_weather(sim: &mut Container, weather: Weather) -> Result<(), Error> {
    sim.add_system(weather.system())?;
    sim.init()
}
