//! The ways to run a model that must all give one digest.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::sync::Arc;
use weft_ecs::patches::{Cut, Patch, Patches, Ranks};
use weft_ecs::{Container, Error, World};

pub const SEED: u64 = 11;
pub const PASSES: u64 = 6;

type Install = dyn Fn(&mut Container) -> Result<(), Error> + Send + Sync;
type Populate = dyn Fn(&mut World, &Patch) + Send + Sync;

pub struct Model {
    cut: Cut,
    install: Arc<Install>,
    populate: Box<Populate>,
}

/// All that may differ between runs, besides the number of ranks.
#[derive(Clone, Copy, Debug)]
pub struct Trial<'a> {
    pub threads: usize,
    /// Whether the patches go to random ranks before every other pass.
    pub is_shuffled: bool,
    pub span: Span<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Span<'a> {
    Whole,
    SaveHalfway(&'a Path),
    Resume(&'a Path),
}

impl Trial<'_> {
    pub const SIMPLEST: Self = Self {
        threads: 1,
        is_shuffled: false,
        span: Span::Whole,
    };
}

impl Model {
    pub fn new(
        cut: Cut,
        install: impl Fn(&mut Container) -> Result<(), Error> + Send + Sync + 'static,
        populate: impl Fn(&mut World, &Patch) + Send + Sync + 'static,
    ) -> Self {
        Self {
            cut,
            install: Arc::new(install),
            populate: Box::new(populate),
        }
    }

    pub fn run_plain(&self) -> Result<Container, Error> {
        let mut sim = Container::builder().seed(SEED).threads(1).build()?;
        (self.install)(&mut sim)?;
        let patch = Patch::of(sim.world());
        (self.populate)(sim.world_mut(), &patch);
        sim.run(PASSES)?;
        Ok(sim)
    }

    pub fn run(&self, ranks: &Ranks, trial: Trial<'_>) -> Result<Patches, Error> {
        let install = Arc::clone(&self.install);
        let builder = Container::builder().seed(SEED).threads(trial.threads);
        let mut sim = builder.patches(ranks, self.cut.clone(), move |sim| install(sim))?;
        match trial.span {
            Span::Resume(folder) => sim.load(folder)?,
            _ => sim.each_patch(&self.populate)?,
        }
        while sim.passes() < PASSES {
            let pass = sim.passes();
            if trial.is_shuffled && pass % 2 == 0 {
                let hasher = BuildHasherDefault::<DefaultHasher>::new();
                sim.move_patches(|patch| hasher.hash_one((pass, patch)) as usize % ranks.count())?;
            }
            sim.update()?;
            if let Span::SaveHalfway(folder) = trial.span
                && sim.passes() == PASSES / 2
            {
                sim.save(folder)?;
            }
        }
        Ok(sim)
    }
}

/// Each number of ranks with each number of threads, shuffled or not. The last two save on 4 ranks and resume on 3.
pub fn trials(folder: &Path) -> [(usize, Trial<'_>); 8] {
    [
        (1, 2, false, Span::Whole),
        (2, 1, false, Span::Whole),
        (2, 2, true, Span::Whole),
        (3, 1, true, Span::Whole),
        (3, 2, false, Span::Whole),
        (4, 1, false, Span::Whole),
        (4, 2, true, Span::SaveHalfway(folder)),
        (3, 1, false, Span::Resume(folder)),
    ]
    .map(|(ranks, threads, is_shuffled, span)| {
        let trial = Trial {
            threads,
            is_shuffled,
            span,
        };
        (ranks, trial)
    })
}
