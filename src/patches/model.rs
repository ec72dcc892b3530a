//! The public face of a model that is cut into patches.

use super::cut::Cut;
use super::driver::{Blueprint, Driver};
use super::omissions::MailCheck;
use super::parcel::{pack, unpack};
use super::patch::Patch;
use super::placement;
use super::profile::{PatchesProfile, Tally};
use super::ranks::Ranks;
use super::recording::Recording;
use super::shared_random::toggle_seed;
use crate::base::error::{BoxError, Error, Fault, Outcome};
use crate::container::{Container, ContainerBuilder, Countdown, Every};
use crate::world::World;
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fmt;
use std::hash::BuildHasher;
use std::path::PathBuf;

/// A model that is cut into patches, as one rank holds it. [`ContainerBuilder::patches`] makes one.
///
/// The same program, seed and cut give the same result, bit for bit, at any number of ranks and threads, wherever the
/// patches live, and across a checkpoint.
///
/// **Every rank must make each call that can fail**, in the same order, and all then get the same result. A patch's
/// failure is an [`Error::PatchFailed`] on its own rank, and an error with the same text on the others.
pub struct Patches {
    pub(super) driver: Driver,
    /// The model's, from which each patch's follows.
    pub(super) seed: u64,
    pub(super) passes: u64,
    /// What has failed half-way since the last load, and so left the patches at different points.
    pub(super) disruption: Option<&'static str>,
    pub(super) is_stopped: bool,
    pub(super) autosave: Option<Autosave>,
    pub(super) balancing: Option<Countdown>,
    pub(super) tally: Tally,
    pub(super) mail_check: MailCheck,
    /// The number of passes that the latest load gave.
    pub(super) loaded_at: Option<u64>,
    pub(super) recording: Option<Recording>,
}

/// Where and when the patches save by themselves.
pub(super) struct Autosave {
    pub(super) folder: PathBuf,
    /// The ranks' clocks differ, so a save is due for all when it is for any.
    pub(super) countdown: Countdown,
    /// Whether it has looked for types that cannot be saved.
    pub(super) is_tried: bool,
    pub(super) has_warned_of_waiting: bool,
}

impl ContainerBuilder {
    /// Cuts a model into patches, each a container with these settings, and deals them out to the `ranks`. The
    /// patches of a rank share its one pool.
    ///
    /// `model` adds the systems and resources, and must do the same for every patch. It is called again for a patch
    /// that moves to another rank. Spawn in [`Patches::each_patch`].
    ///
    /// # Errors
    /// As for [`build`](Self::build), or what `model` returns. Also if the clock has no fixed step, or the ranks or
    /// patches differ in their cut, seed, clock or systems.
    pub fn patches<T>(
        self,
        ranks: &Ranks,
        cut: Cut,
        model: impl Fn(&mut Container) -> Result<T, Error> + Send + Sync + 'static,
    ) -> Result<Patches, Error> {
        let seed = self.seed.unwrap_or(0);
        // Ranks whose calls differ are told both, so this compares their settings.
        let call = format!("the start of {} with seed {seed}", cut.outline());
        let (mut builder, pool) = ranks.all_succeed(&call, self.sharing_its_pool())?;
        builder.seed = None;
        let model = Box::new(move |container: &mut Container| model(container).map(drop));
        let mut driver = Driver {
            placement: placement::deal(&cut, &vec![1.0; cut.patch_count()], ranks.count()),
            blueprint: Blueprint {
                cut,
                seed,
                builder,
                model,
                spares: Default::default(),
            },
            pool,
            residents: Vec::new(),
            has_newcomers: true,
            ranks: ranks.clone(),
        };
        driver.build()?;
        if let Some(warning) = ranks.binding_warning() {
            driver.warn(&warning);
        }
        Ok(Patches {
            driver,
            seed,
            passes: 0,
            disruption: None,
            is_stopped: false,
            autosave: None,
            balancing: None,
            tally: Tally::default(),
            mail_check: MailCheck::default(),
            loaded_at: None,
            recording: None,
        })
    }
}

impl Patches {
    /// The caller must tell the other ranks of a refusal, since after a mismatch of calls they may have none.
    pub(super) fn check_in_step(&self) -> Result<(), Error> {
        self.disruption.map_or(Ok(()), |what| {
            Err(Error::PatchMismatch {
                reason: format!("{what} has failed half-way; load a checkpoint to go on"),
            })
        })
    }

    pub(super) fn check_can_run(&self) -> Result<(), Error> {
        self.check_not_stopped().and(self.check_in_step())
    }

    /// Makes every patch a member of the recording, if there is one. It must come before a pass, a save or a move.
    pub(super) fn join_recording(&mut self) -> Result<(), Error> {
        let is_loaded = self.loaded_at == Some(self.passes);
        (self.recording.as_mut()).map_or(Ok(()), |it| it.join(&mut self.driver, is_loaded))
    }

    pub(super) fn check_not_stopped(&self) -> Result<(), Error> {
        if self.is_stopped {
            let container = "patches".into();
            return Err(Error::Stopped { container });
        }
        Ok(())
    }

    /// Calls `work` for every patch, each on its own rank, and those of one rank in parallel. Spawn each patch's share
    /// here, so that no rank holds the whole world.
    ///
    /// # Errors
    /// If `work` fails or panics. It is still called for the other patches.
    pub fn each_patch<R: Outcome>(
        &mut self,
        work: impl Fn(&mut World, &Patch) -> R + Sync,
    ) -> Result<(), Error> {
        self.driver.everywhere("`each_patch`", &|resident| {
            let (world, patch) = (resident.container.world_mut(), &resident.patch);
            Fault::catch(|| work(world, patch).into_result())
                .map_err(|fault| fault.in_part("`each_patch`"))
        })
    }

    /// Gives every rank one value from each patch, in patch order. So a float sum over them has the same bits anywhere.
    ///
    /// # Errors
    /// If `read` panics, or its value cannot go to another patch, as one that holds an [`Entity`](crate::Entity).
    pub fn gather<T: Serialize + DeserializeOwned + Send + Sync + 'static>(
        &mut self,
        read: impl Fn(&World, &Patch) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let unsendable = |reason: BoxError| Error::Serialization {
            item: "the value of `gather`".into(),
            reason: reason.to_string(),
        };
        let parcels = self.driver.collect("`gather`", &|resident| {
            let value = Fault::catch(|| Ok(read(resident.container.world(), &resident.patch)))
                .map_err(|fault| fault.in_part("`gather`"))?;
            let mut parcel = Vec::new();
            pack(&[value], &mut parcel).map_err(unsendable)?;
            Ok(parcel)
        })?;
        let mut values = Vec::new();
        for parcel in parcels {
            values.append(&mut unpack(&mut parcel.as_slice()).map_err(unsendable)?);
        }
        Ok(values)
    }

    /// Replaces the model's seed, as [`Container::set_seed`] does. Every rank must give the same.
    ///
    /// # Errors
    /// If the ranks give different seeds. Nothing has changed then.
    pub fn set_seed(&mut self, seed: u64) -> Result<(), Error> {
        (self.driver.ranks).all_succeed(&format!("seed {seed}"), Ok::<(), Error>(()))?;
        self.seed = seed;
        for resident in &mut self.driver.residents {
            resident.container.world_mut().ambient.seed = toggle_seed(seed, resident.patch.index);
        }
        Ok(())
    }

    /// Moves each patch to the rank that `rank_of` gives for its number. Every rank must give the same.
    ///
    /// A patch goes as a checkpoint: its systems are shut down, and a container that is made anew loads it. So this
    /// changes no result of a model that resumes exactly.
    ///
    /// # Errors
    /// If a rank does not exist, or a patch cannot be saved, made or loaded. Nothing has moved then.
    pub fn move_patches(&mut self, rank_of: impl FnMut(usize) -> usize) -> Result<(), Error> {
        let placement = Vec::from_iter((0..self.driver.placement.len()).map(rank_of));
        let ranks = self.driver.ranks.count();
        let checked = match placement.iter().find(|&&rank| rank >= ranks) {
            None => self.check_can_run(),
            Some(rank) => Err(Error::InvalidArgument {
                argument: "a patch's rank",
                reason: format!("is {rank}, but the ranks are 0 to {}", ranks - 1),
            }),
        };
        let call = format!(
            "a move to placement {:x}",
            FxBuildHasher.hash_one(&placement)
        );
        self.driver.ranks.all_succeed(&call, checked)?;
        self.join_recording()?;
        let arrivals = self.driver.copy_arrivals(&placement)?;
        self.driver.settle_in(placement, arrivals)
    }

    /// From now on, compares the time that the patches have taken every so many passes, or so much real time. If another
    /// deal would save the busiest rank a tenth, it [moves](Self::move_patches) patches. If they cannot move, it logs a
    /// warning and ends, and the run goes on.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] for zero passes.
    pub fn balance(&mut self, every: impl Into<Every>) -> Result<(), Error> {
        let countdown = Countdown::new(every.into(), "the number of passes between balancings");
        self.balancing = Some(self.driver.ranks.all_succeed("`balance`", countdown)?);
        Ok(())
    }

    /// Where each rank's time has gone, in the passes since the start or the last call.
    ///
    /// # Errors
    /// Only if another rank has left, or makes another call.
    pub fn profile(&mut self) -> Result<PatchesProfile, Error> {
        std::mem::take(&mut self.tally).share(self.driver.residents.len(), &self.driver.ranks)
    }

    /// The rank that each patch lives on, by its number.
    pub fn placement(&self) -> &[usize] {
        &self.driver.placement
    }

    /// The ranks that it runs on.
    pub fn ranks(&self) -> &Ranks {
        &self.driver.ranks
    }

    /// How many whole passes there have been.
    pub fn passes(&self) -> u64 {
        self.passes
    }

    /// How many threads this rank's pool has.
    pub fn threads(&self) -> usize {
        self.driver.pool.thread_count()
    }
}

impl fmt::Debug for Patches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Patches")
            .field("cut", &self.driver.blueprint.cut)
            .field("ranks", &self.driver.ranks)
            .field("passes", &self.passes)
            .finish_non_exhaustive()
    }
}
