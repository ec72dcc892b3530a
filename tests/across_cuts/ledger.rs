//! A network of accounts that pay each other by mail. Their float sums depend on the order of arrival.

use crate::trial::Model;
use serde::{Deserialize, Serialize};
use weft_ecs::Error;
use weft_ecs::patches::{Cut, Delivered, Key, Mail, Patch, deliver};
use weft_ecs::prelude::*;

pub const ACCOUNTS: u64 = 300;

#[derive(Component, Serialize, Deserialize)]
pub struct Balance(pub f64);
#[derive(Component, Serialize, Deserialize)]
struct Payees(Vec<Key>);

pub fn owner(key: u64, patches: usize) -> usize {
    (key / 3) as usize % patches
}

pub fn opening_balance(key: u64) -> f64 {
    1.0 / (key + 1) as f64
}

/// Every account pays one of a few hubs, and up to four others.
pub fn payees(key: u64) -> impl Iterator<Item = u64> {
    (0..key % 5)
        .map(move |nth| (key * key + 37 * nth) % ACCOUNTS)
        .chain([key % 7])
}

/// An account keeps as much as it pays to each payee.
pub fn payment(balance: f64, payees: usize) -> f64 {
    balance / (payees + 1) as f64
}

fn pay(balance: &mut Balance, payees: &Payees, mut mail: RowEventWriter<Mail<f64>>) {
    balance.0 = payment(balance.0, payees.0.len());
    mail.extend(payees.0.iter().map(|&payee| Mail::new(payee, balance.0)));
}

fn cash(payments: EventReader<Delivered<f64>>, mut balances: Query<&mut Balance>) {
    for payment in payments {
        balances
            .get_mut(payment.entity)
            .expect("no account closes")
            .0 += payment.message;
    }
}

fn populate(world: &mut World, patch: &Patch) {
    let own = (0..ACCOUNTS).filter(|&key| owner(key, patch.count()) == patch.index());
    world.spawn_batch(own.map(|key| {
        let payees = Payees(payees(key).map(Key).collect());
        (Key(key), Balance(opening_balance(key)), payees)
    }));
}

fn install(sim: &mut Container) -> Result<(), Error> {
    sim.add_systems((each(pay), deliver::<f64>(), cash))
        .map(drop)
}

pub fn model(patches: usize) -> Model {
    let cut = Cut::by_key(patches, move |key| owner(key.0, patches));
    Model::new(cut.unwrap(), install, populate)
}

/// The accounts are on the same patches, but the cut does not know which, so their mail is forwarded.
pub fn model_by_place(patches: usize) -> Model {
    let cut = Cut::bounded([0.0; 2], [1.0; 2], [patches, 1]);
    Model::new(cut.unwrap(), install, populate)
}
