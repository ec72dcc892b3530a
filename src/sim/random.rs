//! Random streams that follow from where they are used, so that no thread can affect them.
//!
//! Changing how a key or a generator is derived would change every user's results.

use super::stream_key::derive_key;
use crate::base::clock::Step;
use crate::base::entity::Entity;
use crate::system::{Context, Declare, RowParam, Run, SystemParam};
use crate::world::{Ambient, World};
use rand_core::TryRng;
use rand_pcg::Pcg64Mcg;
use std::convert::Infallible;
use xxhash_rust::xxh3::xxh3_128_with_seed;

/// Keeps streams that are derived in different ways apart.
#[derive(Clone, Copy)]
enum Source {
    World = 0,
    System = 1,
    Row = 2,
    Entity = 3,
    Key = 4,
    Round = 5,
    Again = 6,
    Shared = 7,
    SharedWorld = 8,
}

/// A stream of random numbers, keyed by the container's [seed](crate::ContainerBuilder::seed), the pass,
/// the round and the system. Use it through the traits of `rand` 0.10.
///
/// In a row function it is keyed by the entity too. In a parallel loop, take one stream per row with
/// [`for_entity`](Self::for_entity).
///
/// ```
/// # use weft_ecs::prelude::*;
/// use rand::RngExt;
/// # #[derive(Component)] struct Position(f32);
///
/// fn wander(position: &mut Position, mut random: Random) {
///     position.0 += random.random_range(-1.0..1.0);
/// }
///
/// fn jump(mut query: Query<(Entity, &mut Position)>, random: Random) {
///     query.par_for_each(|(entity, position)| position.0 += random.for_entity(entity).random::<f32>());
/// }
/// ```
///
/// A system is known here by the handle that it was [`named`](crate::IntoSystems::named), or else by how
/// many were added before it. Name it to keep its numbers when you add others. The generator is PCG-64
/// MCG, which is not for cryptography.
#[derive(Clone, Debug)]
pub struct Random {
    key: u128,
    generator: Pcg64Mcg,
}

impl Random {
    #[inline]
    fn from_key(key: u128) -> Self {
        Self {
            key,
            generator: Pcg64Mcg::new(key),
        }
    }

    #[inline]
    fn derive(key: u128, source: Source, number: u64) -> Self {
        Self::from_key(derive_key(key, number, source as u8))
    }

    fn of_pass(ambient: &Ambient, step: &Step, source: Source, user: u64) -> Self {
        Self::of_seed(ambient.seed, ambient.time.pass, step, source, user)
    }

    /// A system's stream under a seed that is not its world's own.
    pub(crate) fn shared(seed: u64, context: &Context<'_>) -> Self {
        let pass = context.world.ambient().time.pass;
        Self::of_seed(seed, pass, context.step(), Source::Shared, context.stream)
    }

    #[inline]
    fn of_seed(seed: u64, pass: u64, step: &Step, source: Source, user: u64) -> Self {
        let pass = u128::from(seed) << 64 | u128::from(pass);
        let round = match step.key {
            0 => pass,
            key => Self::derive(pass, Source::Round, key).key,
        };
        Self::derive(round, source, user)
    }

    /// An independent stream for one entity. It is the same however much of this one has been used, so
    /// two calls for one entity in one run give the same numbers.
    #[inline]
    #[must_use]
    pub fn for_entity(&self, entity: Entity) -> Self {
        Self::derive(self.key, Source::Entity, entity.to_bits())
    }

    /// As [`for_entity`](Self::for_entity), for anything else that has a number, such as a grid cell.
    #[inline]
    #[must_use]
    pub fn for_key(&self, key: u64) -> Self {
        Self::derive(self.key, Source::Key, key)
    }
}

impl TryRng for Random {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.generator.try_next_u32()
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.generator.try_next_u64()
    }

    #[inline]
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.generator.try_fill_bytes(bytes)
    }
}

impl World {
    /// A random stream for set-up code, handlers and exclusive systems, keyed by the seed, the pass and
    /// `label`. Two calls with one label in one pass give the same numbers.
    ///
    /// A loop that draws before each pass gets new numbers each time. But a pass shares its key with the
    /// code that follows it, or for the first pass with the set-up, so give those different labels.
    #[must_use]
    pub fn random(&self, label: &str) -> Random {
        self.labelled_random(self.ambient.seed, Source::World, label)
    }

    /// As [`random`](Self::random), but another stream, under a seed that is not the world's own.
    pub(crate) fn shared_random(&self, seed: u64, label: &str) -> Random {
        self.labelled_random(seed, Source::SharedWorld, label)
    }

    fn labelled_random(&self, seed: u64, source: Source, label: &str) -> Random {
        let Ambient { time, step, .. } = &self.ambient;
        let interval = u64::from(self.ambient.is_just_after_first_pass);
        let pass = Random::of_seed(seed, time.pass, step, source, interval).key;
        Random::from_key(pass ^ xxh3_128_with_seed(label.as_bytes(), seed))
    }
}

// SAFETY: it touches no component and no resource.
unsafe impl SystemParam for Random {
    /// The key of the stream that it gave last, which counts only within a run.
    type State = u128;
    type Item<'w> = Self;

    fn declare(declare: &mut Declare<'_>) -> u128 {
        declare.needs.streams += 1;
        0
    }

    unsafe fn fetch<'w>(latest: &'w mut u128, run: &Run<'w>) -> Self {
        let Context { world, stream, .. } = run.context;
        // A second parameter, a condition or a timer callback must not repeat the first's numbers.
        let random = Self::of_pass(world.ambient(), run.context.step(), Source::System, stream)
            .for_key(run.own.next_stream(world.ambient().time.pass));
        *latest = random.key;
        random
    }

    unsafe fn fetch_again<'w>(latest: &'w mut u128, _: &Run<'w>) -> Self {
        let random = Self::derive(*latest, Source::Again, 0);
        *latest = random.key;
        random
    }
}

// SAFETY: it touches no component and no resource.
unsafe impl RowParam for Random {
    type Data = Entity;
    /// Tells one function's several `Random`s apart.
    type State = u64;
    type Block<'w> = Self;
    type Item<'a> = Self;

    fn declare(declare: &mut Declare<'_>) -> u64 {
        declare.row_streams += 1;
        declare.row_streams
    }

    unsafe fn open<'w>(&number: &'w u64, context: &Context<'w>, _: usize) -> Self {
        Self::of_pass(
            context.world.ambient(),
            context.step(),
            Source::Row,
            context.stream,
        )
        .for_key(number)
    }

    #[inline]
    fn item<'a>(system: &'a mut Self::Block<'_>, entity: Entity) -> Self::Item<'a> {
        system.for_entity(entity)
    }
}
