//! The container that keeps the books, and hears of everything by message.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::fmt;
use weft_ecs::prelude::*;
use weft_ecs::{ContainerBuilder, Error};

pub const NAME: &str = "barn";

#[derive(Serialize, Deserialize)]
pub enum Entry {
    Harvest(u64),
    Sale(u64),
    Closing,
}

impl Entry {
    pub fn message(&self) -> Value {
        json!({"destination": {"container": NAME, "system": "ledger"}, "entry": self})
    }
}

#[derive(Default, Serialize)]
pub struct Books {
    harvested: u64,
    sold: u64,
}

impl Books {
    fn stock(&self) -> u64 {
        self.harvested - self.sold
    }
}

impl fmt::Display for Books {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} harvested, {} sold, {} in stock",
            self.harvested,
            self.sold,
            self.stock()
        )
    }
}

fn ledger(inbox: Inbox, mut books: ResMut<Books>, mut control: Control, log: Log) -> SystemResult {
    for message in inbox {
        match Entry::deserialize(&message["entry"])? {
            Entry::Harvest(crops) => books.harvested += crops,
            Entry::Sale(crops) if crops <= books.stock() => books.sold += crops,
            Entry::Sale(crops) => log.warn(format_args!(
                "cannot sell {crops}: the stock is {}",
                books.stock()
            )),
            Entry::Closing => control.stop(),
        }
        log.info(&*books);
    }
    Ok(())
}

pub fn set_up(builder: ContainerBuilder) -> Result<Container, Error> {
    let mut sim = builder.build()?;
    sim.world_mut().insert_resource(Books::default());
    sim.add_system(ledger.on_export(|world| json!(world.resource::<Books>().ok())))?;
    Ok(sim)
}
