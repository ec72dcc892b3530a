//! A model in either of its forms, so that one `main` serves both.

use super::{Failure, Profiling, Running, checkpoints, interrupt, note};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::num::NonZeroU64;
use std::path::Path;
use weft_ecs::Error;
use weft_ecs::patches::Patches;
use weft_ecs::prelude::*;

/// Every rank must make each call that can fail.
pub enum Sim {
    Plain(Box<Container>),
    /// With the number of passes from one random placement to the next.
    Patches(Box<Patches>, Option<NonZeroU64>),
}

impl From<Container> for Sim {
    fn from(container: Container) -> Self {
        Self::Plain(Box::new(container))
    }
}

impl Sim {
    pub fn update(&mut self) -> Result<(), Error> {
        let (patches, shuffle_every) = match self {
            Self::Plain(container) => return container.update(),
            Self::Patches(patches, shuffle_every) => (patches, shuffle_every),
        };
        patches.update()?;
        let (passes, ranks) = (patches.passes(), patches.ranks().count());
        if shuffle_every.is_some_and(|every| passes % every == 0) {
            // All ranks must draw the same.
            let mut random = StdRng::seed_from_u64(passes);
            patches.move_patches(|_| random.random_range(0..ranks))?;
        }
        Ok(())
    }

    pub fn passes(&self) -> u64 {
        match self {
            Self::Plain(container) => container.passes(),
            Self::Patches(patches, _) => patches.passes(),
        }
    }

    pub fn digest(&mut self) -> Result<String, Error> {
        let digest = match self {
            Self::Plain(container) => container.digest(),
            Self::Patches(patches, _) => patches.digest(),
        };
        Ok(digest?.to_string())
    }

    /// A value from each patch, in patch order, or the one from a plain container. Every rank gets them all.
    pub fn gather<T: Serialize + DeserializeOwned + Send + Sync + 'static>(
        &mut self,
        read: impl Fn(&World) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Failure> {
        let patches = match self {
            Self::Plain(container) => return Ok(vec![read(container.world())?]),
            Self::Patches(patches, _) => patches,
        };
        let values = patches.gather(|world, _| read(world).map_err(|error| error.to_string()))?;
        Ok(values.into_iter().collect::<Result<_, String>>()?)
    }

    /// As [`Profiling::around`]. The profile of patches is the table of their ranks.
    pub fn profiled(
        &mut self,
        profiling: &Profiling,
        passes: impl FnOnce(&mut Self) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        if let Self::Plain(container) = self {
            profiling.begin(container)?;
        }
        passes(self)?;
        match self {
            Self::Plain(container) => profiling.end(container)?,
            Self::Patches(patches, _) if profiling.profile => {
                note(&format!("\n{}\n", patches.profile()?));
            }
            Self::Patches(..) => {}
        }
        Ok(())
    }
}

impl Running for Sim {
    fn threads(&self) -> usize {
        match self {
            Self::Plain(container) => container.threads(),
            Self::Patches(patches, _) => patches.threads(),
        }
    }

    fn try_path(&self, path: &Path) -> Result<(), Failure> {
        match self {
            Self::Plain(container) => container.try_path(path),
            Self::Patches(patches, _) if patches.ranks().is_first() => {
                checkpoints::try_folder(path)
            }
            Self::Patches(..) => Ok(()),
        }
    }

    fn save(&mut self, path: &Path) -> Result<(), Error> {
        match self {
            Self::Plain(container) => Container::save(container, path),
            Self::Patches(patches, _) => patches.save(path),
        }
    }

    fn is_interrupted(&self) -> Result<bool, Error> {
        match self {
            Self::Plain(container) => container.is_interrupted(),
            // A signal may reach only some ranks, or each in another pass.
            Self::Patches(patches, _) => patches.ranks().any(interrupt::has_come()),
        }
    }
}
