//! The seeds of patches, and the random numbers that they have in common.

use crate::sim::Random;
use crate::system::{Context, Declare, RowParam, Run, SystemParam};
use crate::world::World;
use std::ops::{Deref, DerefMut};
use xxhash_rust::xxh3::xxh3_64;

/// Turns the model's seed into a patch's, and that back into the model's. Patch 0 keeps it.
pub(super) fn toggle_seed(seed: u64, patch: usize) -> u64 {
    match patch {
        0 => seed,
        _ => seed ^ xxh3_64(&(patch as u64).to_le_bytes()),
    }
}

/// A [`Random`] stream that is the same on every patch, and under every cut. It is a parameter of systems, row
/// systems and conditions.
///
/// Use it for what all patches must agree on, such as the weather. Every row of a row system gets the same stream
/// too, so there take [`for_key`](Random::for_key) with the entity's [`Key`](super::Key).
#[derive(Clone, Debug)]
pub struct SharedRandom(Random);

impl SharedRandom {
    /// The shared form of [`World::random`], for the set-up.
    #[must_use]
    pub fn new(world: &World, label: &str) -> Self {
        let patch = world.store.components().patch as usize;
        Self(world.shared_random(toggle_seed(world.ambient.seed, patch), label))
    }

    fn of_system(context: &Context<'_>) -> Self {
        let patch = context.world.components().patch as usize;
        let seed = toggle_seed(context.world.ambient().seed, patch);
        Self(Random::shared(seed, context))
    }
}

impl Deref for SharedRandom {
    type Target = Random;

    fn deref(&self) -> &Random {
        &self.0
    }
}

impl DerefMut for SharedRandom {
    fn deref_mut(&mut self) -> &mut Random {
        &mut self.0
    }
}

// SAFETY: it touches no component and no resource.
unsafe impl SystemParam for SharedRandom {
    type State = ();
    type Item<'w> = Self;

    fn declare(_: &mut Declare<'_>) {}

    unsafe fn fetch<'w>((): &'w mut (), run: &Run<'w>) -> Self {
        Self::of_system(&run.context)
    }
}

// SAFETY: it touches no component and no resource.
unsafe impl RowParam for SharedRandom {
    type Data = ();
    type State = ();
    type Block<'w> = Self;
    type Item<'a> = Self;

    fn declare(_: &mut Declare<'_>) {}

    unsafe fn open<'w>((): &'w (), context: &Context<'w>, _: usize) -> Self {
        Self::of_system(context)
    }

    #[inline]
    fn item<'a>(stream: &'a mut Self::Block<'_>, (): ()) -> Self::Item<'a> {
        stream.clone()
    }
}
