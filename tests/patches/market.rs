//! A model whose float sums show any change in the order of arrivals.

use rand::RngExt;
use serde::{Deserialize, Serialize};
use weft_ecs::patches::{Cut, Delivered, Key, Mail, Patches, Ranks, deliver, migrate};
use weft_ecs::prelude::*;
use weft_ecs::{ContainerBuilder, Error, LogSink};

const TRADERS: u64 = 60;

#[derive(Component, Serialize, Deserialize)]
pub struct Stall(pub [f64; 2]);

#[derive(Component, Serialize, Deserialize)]
pub struct Purse(pub f64);

pub fn builder() -> ContainerBuilder {
    (Container::builder().threads(1)).log_sink(LogSink::none())
}

pub fn cut() -> Cut {
    Cut::periodic([0.0; 2], [1.0; 2], [3, 2]).unwrap()
}

fn trade(stall: &mut Stall, mut random: Random, mut mail: RowEventWriter<Mail<f64>>) {
    let (to, amount) = (Key(random.random_range(0..8)), random.random());
    mail.send(Mail::new(to, amount));
    // Mail that waits is state too.
    mail.send_after(2, Mail::new(to, -amount / 3.0));
    stall.0[usize::from(random.random::<bool>())] += random.random_range(-0.3..0.3);
}

fn cash(payments: EventReader<Delivered<f64>>, mut purses: Query<&mut Purse>) {
    payments.for_each(|paid| purses.get_mut(paid.entity).unwrap().0 += paid.message);
}

/// `more` adds to the model.
pub fn empty(
    ranks: &Ranks,
    seed: u64,
    more: impl Fn(&mut Container) -> Result<(), Error> + Send + Sync + 'static,
) -> Result<Patches, Error> {
    builder().seed(seed).patches(ranks, cut(), move |sim| {
        let migration = migrate(|stall: &Stall| stall.0);
        sim.add_systems((each(trade), migration, deliver::<f64>(), cash))?;
        more(sim)
    })
}

pub fn populate(mut sim: Patches) -> Result<Patches, Error> {
    sim.each_patch(|world, patch| {
        let stall = |key: u64| [key as f64 / TRADERS as f64, (key % 7) as f64 / 7.0];
        let own = (0..TRADERS).filter(|&key| patch.owns(stall(key)));
        world.spawn_batch(own.map(|key| (Key(key), Stall(stall(key)), Purse(0.0))));
    })?;
    Ok(sim)
}

pub fn market(ranks: &Ranks) -> Patches {
    populate(empty(ranks, 1, |_| Ok(())).unwrap()).unwrap()
}

/// The digest of an unbroken run on one rank.
pub fn digest_after(passes: u64) -> u128 {
    let mut sim = market(&Ranks::alone());
    sim.run(passes).unwrap();
    sim.digest().unwrap().into()
}

/// What `main` gives, which must be the same on each of `count` ranks.
pub fn agreed<T: PartialEq + Send + std::fmt::Debug>(
    count: usize,
    main: impl Fn(&Ranks) -> T + Sync,
) -> T {
    let mut results = Ranks::on_threads(count, |ranks| main(&ranks)).unwrap();
    results.dedup();
    assert_eq!(results.len(), 1, "{results:?}");
    results.remove(0)
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in {text:?}");
    }
}
