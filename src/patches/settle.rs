//! The exchange that settles contests between entities on any patches.

use super::address::Address;
use super::exchange::{Arrival, Exchange, Outgoing, register_saved, send_events, system_reading};
use super::parcel::{Portable, pack, unpack};
use super::patch::Patch;
use super::router::{Recipient, Router};
use crate::base::entity::Entity;
use crate::base::error::SystemResult;
use crate::base::type_name::short_name;
use crate::sim::compare_keys;
use crate::system::{ReaderInTurn, SystemConfig};
use crate::world::World;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// An event that claims an entity on any patch, for [`settle`] to decide.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bid<K> {
    target: Recipient,
    claimant: Entity,
    key: K,
}

impl<K> Bid<K> {
    /// A bid by an entity of this patch for an [`Address`] or a [`Key`](super::Key). The lowest `key` wins.
    pub fn new(target: impl Into<Recipient>, claimant: Entity, key: K) -> Self {
        Self {
            target: target.into(),
            claimant,
            key,
        }
    }
}

/// The event that tells a target's patch who has won it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Claimed<K> {
    /// It was alive when the bids came.
    pub target: Entity,
    /// The winner.
    pub claimant: Address,
    /// That of the winning bid.
    pub key: K,
}

/// The event that tells a claimant's patch of a bid that has won.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Won<K> {
    /// What it has won.
    pub target: Address,
    /// Who made the bid.
    pub claimant: Entity,
    /// That of the bid.
    pub key: K,
}

/// An exchange that takes all [`Bid<K>`] events, and finds one winner for each target, as [`Claims`](crate::Claims) does:
/// the lowest key, with NaN last, and then the lowest claimant's [`Address`]. The default handle is `settle<K>`.
///
/// The target's patch gets a [`Claimed<K>`] event, and the winner's a [`Won<K>`], so each can change its own entity. Bids for
/// nobody are counted in [`Undelivered`](super::Undelivered). Give each kind of contest a key type of its own.
///
/// ```
/// use weft_ecs::patches::{Address, Bid, Claimed, Won, settle};
/// use weft_ecs::prelude::*;
///
/// #[derive(Component)] struct Prey { sheep: Address, distance: f32 }
/// #[derive(Component)] struct Fed;
///
/// fn pounce(wolf: Entity, prey: &Prey, mut bids: RowEventWriter<Bid<f32>>) {
///     bids.send(Bid::new(prey.sheep, wolf, prey.distance));
/// }
///
/// fn eat(kills: EventReader<Claimed<f32>>, meals: EventReader<Won<f32>>, mut commands: Commands) {
///     kills.for_each(|kill| commands.despawn(kill.target));
///     meals.for_each(|meal| commands.insert(meal.claimant, Fed));
/// }
///
/// let mut sim = Container::builder().build()?;
/// sim.add_systems((each(pounce), settle::<f32>(), eat))?;
/// # Ok::<(), weft_ecs::Error>(())
/// ```
pub fn settle<K>() -> SystemConfig
where
    K: PartialOrd + Clone + Serialize + DeserializeOwned + Send + Sync + 'static,
{
    let exchange = Settle {
        router: Router::default(),
        patch: 0,
    };
    system_reading::<_, ReaderInTurn<'static, Bid<K>>>(
        &format!("settle<{}>", short_name::<K>()),
        exchange,
        |Settle { router, patch }, ReaderInTurn(bids)| {
            let claim = |bid: &Bid<K>| (Address::new(*patch, bid.claimant), bid.key.clone());
            router.posted.clear();
            (router.posted).extend(bids.map(|bid| (bid.target, claim(bid))));
        },
    )
}

/// The router's rounds take the bids out, and one more brings the verdicts back.
struct Settle<K> {
    /// Of claimants and their keys.
    router: Router<(Address, K)>,
    patch: usize,
}

/// A target, its winner and the winning key.
type Verdict<K> = (Address, Address, K);

impl<K: PartialOrd + Clone + Portable> Exchange for Settle<K> {
    fn prepare(&mut self, world: &mut World, patch: &Patch) -> Result<(), String> {
        self.patch = patch.index;
        register_saved::<Bid<K>>(world)?;
        register_saved::<Claimed<K>>(world)?;
        register_saved::<Won<K>>(world)?;
        Router::<(Address, K)>::prepare(world)
    }

    fn send(&mut self, world: &mut World, patch: &Patch, out: &mut Outgoing) -> SystemResult {
        self.router.send(world, patch, out)?;
        out.further_rounds += 1;
        Ok(())
    }

    fn receive(
        &mut self,
        world: &mut World,
        patch: &Patch,
        arrivals: &[Arrival<'_>],
        rounds_left: u8,
        out: &mut Outgoing,
    ) -> SystemResult {
        if rounds_left == 0 {
            return hear_verdicts::<K>(world, arrivals);
        }
        let Some(bids) = (self.router).receive(world, arrivals, rounds_left == 1, out)? else {
            return Ok(());
        };
        let winners = winners(bids);
        let mut verdicts: BTreeMap<usize, Vec<Verdict<K>>> = BTreeMap::new();
        for won in &winners {
            let target = Address::new(patch.index, won.target);
            let verdict = (target, won.claimant, won.key.clone());
            (verdicts.entry(won.claimant.patch()).or_default()).push(verdict);
        }
        for (destination, verdicts) in verdicts {
            let mut body = Vec::new();
            pack(&verdicts, &mut body)?;
            out.bodies.push((destination, body));
        }
        send_events(world, winners);
        Ok(())
    }
}

/// In the order that the targets were first claimed.
fn winners<K: PartialOrd>(bids: Vec<(Entity, (Address, K))>) -> Vec<Claimed<K>> {
    let mut leaders: Vec<Claimed<K>> = Vec::new();
    let mut positions = FxHashMap::with_capacity_and_hasher(bids.len(), Default::default());
    for (target, (claimant, key)) in bids {
        let bid = Claimed {
            target,
            claimant,
            key,
        };
        let position = *positions.entry(target).or_insert(leaders.len());
        let Some(leader) = leaders.get_mut(position) else {
            leaders.push(bid);
            continue;
        };
        let order = compare_keys(&bid.key, &leader.key).then(claimant.cmp(&leader.claimant));
        if order.is_lt() {
            *leader = bid;
        }
    }
    leaders
}

fn hear_verdicts<K: Portable>(world: &mut World, arrivals: &[Arrival<'_>]) -> SystemResult {
    for &Arrival { mut body, .. } in arrivals {
        let won = |(target, claimant, key): Verdict<K>| Won {
            target,
            claimant: claimant.entity(),
            key,
        };
        send_events(world, unpack(&mut body)?.into_iter().map(won));
    }
    Ok(())
}
