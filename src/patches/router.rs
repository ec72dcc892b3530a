//! Carrying values to entities on any patch. `deliver` and `settle` are built on it.

use super::address::Address;
use super::exchange::{Arrival, Outgoing, register_saved};
use super::key::Key;
use super::keys::{KeyChanges, KeyIndex, first_stop, has_homes};
use super::parcel::{Portable, pack, unpack};
use super::patch::Patch;
use crate::base::entity::Entity;
use crate::base::error::{BoxError, SystemResult};
use crate::world::World;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Whom [`Mail`](super::Mail) or a [`Bid`](super::Bid) is for. An [`Address`] or a [`Key`] converts into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Recipient {
    /// The entity, unless it has migrated or died.
    Address(Address),
    /// The entity that has the key, wherever it is.
    Key(Key),
}

impl From<Address> for Recipient {
    fn from(address: Address) -> Self {
        Self::Address(address)
    }
}

impl From<Key> for Recipient {
    fn from(key: Key) -> Self {
        Self::Key(key)
    }
}

/// A saved resource that counts the mail and the bids that a patch has dropped, because their address was stale or
/// nobody had their key. [`deliver`](super::deliver) and [`settle`](super::settle) insert it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Undelivered(u64);

impl Undelivered {
    /// The number so far.
    pub fn count(&self) -> u64 {
        self.0
    }
}

/// A value on its way.
#[derive(Serialize, Deserialize)]
struct Letter<T> {
    /// The sender's patch in the high bits, and its number among that patch's letters in the low ones.
    order: u64,
    /// A key, or the bits of an entity.
    target: u64,
    is_to_key: bool,
    value: T,
}

/// A patch's number leaves this many bits for a letter's.
const NUMBER_BITS: u32 = 48;

/// What goes from one patch to one other in a round.
struct Bag<T> {
    letters: Vec<Letter<T>>,
    keys: KeyChanges,
}

struct Bags<T>(BTreeMap<usize, Bag<T>>);

impl<T: Portable> Bags<T> {
    fn of(&mut self, patch: usize) -> &mut Bag<T> {
        self.0.entry(patch).or_insert_with(|| Bag {
            letters: Vec::new(),
            keys: KeyChanges::default(),
        })
    }

    fn send(self, out: &mut Outgoing) -> SystemResult {
        for (patch, Bag { letters, keys }) in self.0 {
            let mut body = Vec::new();
            pack(&letters, &mut body)?;
            pack(&keys.gone, &mut body)?;
            pack(&keys.new, &mut body)?;
            out.bodies.push((patch, body));
        }
        Ok(())
    }
}

/// It takes one round, and a second if any patch sends to a key that must go by way of its home.
pub(super) struct Router<T> {
    /// What [`send`](Self::send) is to send, in order.
    pub(super) posted: Vec<(Recipient, T)>,
    /// What has come in the first round, while the second goes on.
    arrived: Vec<Letter<T>>,
    is_first_round: bool,
}

impl<T> Default for Router<T> {
    fn default() -> Self {
        Self {
            posted: Vec::new(),
            arrived: Vec::new(),
            is_first_round: true,
        }
    }
}

impl<T: Portable> Router<T> {
    pub(super) fn prepare(world: &mut World) -> Result<(), String> {
        register_saved::<Undelivered>(world)?;
        count_undelivered(world, 0);
        Ok(())
    }

    pub(super) fn send(
        &mut self,
        world: &mut World,
        patch: &Patch,
        out: &mut Outgoing,
    ) -> SystemResult {
        (self.arrived, self.is_first_round) = (Vec::new(), true);
        let (mut bags, patches, has_homes) =
            (Bags(BTreeMap::new()), patch.count(), has_homes(patch));
        let first = (patch.index as u64) << NUMBER_BITS;
        for (order, (recipient, value)) in (first..).zip(self.posted.drain(..)) {
            let (destination, target, is_to_key) = match recipient {
                Recipient::Address(address) => (address.patch(), address.entity().to_bits(), false),
                Recipient::Key(key) => (first_stop(patch, key), key.0, true),
            };
            out.further_rounds |= u8::from(is_to_key && has_homes);
            if destination >= patches {
                count_undelivered(world, 1);
                continue;
            }
            bags.of(destination).letters.push(Letter {
                order,
                target,
                is_to_key,
                value,
            });
        }
        let changes = KeyIndex::with(world, |index, world| index.refresh(world, patch))?;
        if has_homes {
            (changes.gone.iter())
                .for_each(|&key| bags.of(first_stop(patch, key)).keys.gone.push(key));
            (changes.new.iter())
                .for_each(|&key| bags.of(first_stop(patch, key)).keys.new.push(key));
        }
        bags.send(out)
    }

    /// Ends a round. After the last it gives the values for living entities, by source patch and in the order sent.
    pub(super) fn receive(
        &mut self,
        world: &mut World,
        arrivals: &[Arrival<'_>],
        is_last_round: bool,
        out: &mut Outgoing,
    ) -> Result<Option<Vec<(Entity, T)>>, BoxError> {
        let is_first_round = std::mem::take(&mut self.is_first_round);
        let (mut letters, mut changes) = (std::mem::take(&mut self.arrived), Vec::new());
        for &Arrival { source, mut body } in arrivals {
            letters.append(&mut unpack(&mut body)?);
            let (gone, new) = (unpack(&mut body)?, unpack(&mut body)?);
            changes.push((source, KeyChanges { gone, new }));
        }
        KeyIndex::with(world, |index, world| {
            index.learn(&changes)?;
            if !is_last_round {
                return self.forward(letters, index, world, out).map(|()| None);
            }
            if !is_first_round {
                letters.sort_by_key(|letter| letter.order);
            }
            let count = letters.len();
            let find = |letter: Letter<T>| {
                let entity = match letter.is_to_key {
                    true => index.entity(Key(letter.target)),
                    false => Entity::from_bits(letter.target).filter(|&it| world.contains(it)),
                };
                Some((entity?, letter.value))
            };
            let found = Vec::from_iter(letters.into_iter().filter_map(find));
            count_undelivered(world, count - found.len());
            Ok(Some(found))
        })
    }

    /// Sends on the letters that came here as their key's home, and keeps the others.
    fn forward(
        &mut self,
        letters: Vec<Letter<T>>,
        index: &KeyIndex,
        world: &mut World,
        out: &mut Outgoing,
    ) -> SystemResult {
        let (mut bags, mut dropped) = (Bags(BTreeMap::new()), 0);
        for letter in letters {
            match letter.is_to_key.then(|| index.patch(Key(letter.target))) {
                None => self.arrived.push(letter),
                Some(Some(patch)) => bags.of(patch).letters.push(letter),
                Some(None) => dropped += 1,
            }
        }
        count_undelivered(world, dropped);
        bags.send(out)
    }
}

fn count_undelivered(world: &mut World, more: usize) {
    let before = world.resource::<Undelivered>().ok().copied();
    // It should count as changed only when it has.
    if more > 0 || before.is_none() {
        world.insert_resource(Undelivered(before.unwrap_or_default().0 + more as u64));
    }
}
