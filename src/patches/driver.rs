//! The patches of this rank, and the calls that reach all patches on all ranks.

use super::cut::Cut;
use super::exchange::Station;
use super::keys::KeyIndex;
use super::parcel::{Portable, pack, unpack};
use super::patch::Patch;
use super::ranks::{Failure, Ranks};
use super::resident::Resident;
use super::shared_random::toggle_seed;
use super::spares::Spares;
use crate::base::error::{BoxError, Error, Fault};
use crate::base::log::Level;
use crate::base::sort::sort_by_key;
use crate::base::sync::Mutex;
use crate::container::{Container, ContainerBuilder};
use crate::parallel::Pool;
use xxhash_rust::xxh3::xxh3_64;

type Model = Box<dyn Fn(&mut Container) -> Result<(), Error> + Send + Sync>;

/// All that it takes to make any patch's container, on any thread.
pub(super) struct Blueprint {
    pub(super) cut: Cut,
    /// The builder's. A patch that moves is made with it as the others were, and then loads the present one.
    pub(super) seed: u64,
    pub(super) builder: ContainerBuilder,
    pub(super) model: Model,
    pub(super) spares: Spares,
}

impl Blueprint {
    pub(super) fn build(&self, index: usize) -> Result<Resident, Error> {
        let mut container = self.builder.clone().build()?;
        let seed = toggle_seed(self.seed, index);
        container.become_patch(index, seed);
        let cut = self.cut.clone();
        let patch = Patch { index, cut };
        container.world_mut().insert_transient(patch.clone());
        container.world_mut().insert_transient(Station {
            spares: self.spares.clone(),
            ..Station::default()
        });
        (self.model)(&mut container)?;
        if container.world().ambient.seed != seed || container.passes() > 0 {
            return Err(Error::InvalidArgument {
                argument: "the function that makes a patch",
                reason: "may not set its seed, load it or run it; do that to the builder, or to \
                         the `Patches`"
                    .into(),
            });
        }
        container.check_can_be_patch()?;
        Ok(Resident::new(patch, container))
    }
}

pub(super) struct Driver {
    pub(super) blueprint: Blueprint,
    pub(super) pool: Pool,
    /// The rank of each patch. All ranks have the same list.
    pub(super) placement: Vec<usize>,
    /// By patch number.
    pub(super) residents: Vec<Resident>,
    /// Whether some rank may have a patch that has yet to join the recording.
    pub(super) has_newcomers: bool,
    // Last, so that the patches shut down before this rank says goodbye.
    pub(super) ranks: Ranks,
}

/// Calls `work` for each item on the pool, and gives the results in order, or else the lowest patch's failure.
pub(super) fn for_each<I: Send, T: Send>(
    pool: &Pool,
    items: impl ExactSizeIterator<Item = (usize, I)> + Send,
    work: impl Fn(usize, I) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Failure> {
    let jobs = items.len().min(pool.thread_count());
    let (waiting, results) = (Mutex::new(items), Mutex::new(Vec::new()));
    let next = || waiting.lock().next();
    let job = || {
        while let Some((patch, item)) = next() {
            let result = Fault::catch(|| Ok(work(patch, item)))
                .unwrap_or_else(|fault| Err(fault.in_part("the model's code")));
            results.lock().push((patch, result));
        }
    };
    // One job for each thread, not for each patch: a worker that waits inside a patch takes other jobs on its stack.
    pool.enter(|| {
        rayon::scope(|scope| {
            (1..jobs).for_each(|_| scope.spawn(|_| job()));
            job();
        });
    });
    let mut results = std::mem::take(&mut *results.lock());
    sort_by_key(&mut results, |&(patch, _)| patch);
    (results.into_iter())
        .map(|(patch, result)| result.map_err(|error| failure_of(patch, error)))
        .collect()
}

pub(super) fn failure_of(patch: usize, error: Error) -> Failure {
    let source = Box::new(error);
    Failure {
        order: patch as u64,
        error: Error::PatchFailed { patch, source },
    }
}

impl Driver {
    /// As [`for_each`], for this rank's patches.
    pub(super) fn for_each<T: Send>(
        &mut self,
        work: impl Fn(&mut Resident) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Failure> {
        let residents = (self.residents.iter_mut()).map(|it| (it.patch.index, it));
        for_each(&self.pool, residents, |_, resident| work(resident))
    }

    /// Calls `work` for every patch. All ranks get the same result.
    pub(super) fn everywhere(
        &mut self,
        call: &str,
        work: impl Fn(&mut Resident) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let done = self.for_each(work);
        self.ranks.all_succeed(call, done.map(drop))
    }

    /// Gives all ranks a value from each patch, in patch order.
    pub(super) fn collect<T: Portable>(
        &mut self,
        call: &str,
        work: impl Fn(&mut Resident) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let unsendable = |reason: BoxError| Error::Serialization {
            item: format!("the value of {call}"),
            reason: reason.to_string(),
        };
        let parcels = self.for_each(|resident| {
            let mut parcel = Vec::new();
            pack(&[(resident.patch.index, work(resident)?)], &mut parcel).map_err(unsendable)?;
            Ok(parcel)
        });
        let mut values: Vec<(usize, T)> = Vec::new();
        for body in self.ranks.tell_all(call, parcels.map(|it| it.concat()))? {
            let mut body = body.as_slice();
            while !body.is_empty() {
                values.extend(unpack(&mut body).map_err(unsendable)?);
            }
        }
        sort_by_key(&mut values, |&(patch, _)| patch);
        Ok(values.into_iter().map(|(_, value)| value).collect())
    }

    /// Makes the containers of this rank's patches.
    pub(super) fn build(&mut self) -> Result<(), Error> {
        let own = (0..self.placement.len()).filter(|&it| self.placement[it] == self.ranks.rank());
        let (own, blueprint) = (Vec::from_iter(own.map(|it| (it, ()))), &self.blueprint);
        let built = for_each(&self.pool, own.into_iter(), |patch, ()| {
            blueprint.build(patch)
        });
        let built = self.ranks.all_succeed("the making of the patches", built)?;
        self.admit(built);
        self.check_same_systems()
    }

    pub(super) fn admit(&mut self, newcomers: Vec<Resident>) {
        self.has_newcomers = true;
        self.residents.extend(newcomers);
        sort_by_key(&mut self.residents, |it| it.patch.index);
    }

    /// Transient systems may differ.
    fn check_same_systems(&mut self) -> Result<(), Error> {
        let handles = |resident: &mut Resident| {
            let roster = resident.container.schedule_and_world().0.roster();
            let handles = Vec::from_iter(roster.systems.iter().map(|it| &*it.handle)).join(", ");
            format!(
                "{} and the systems ({handles})",
                resident.container.settings()
            )
        };
        let hash = |it: &mut Resident| Ok(xxh3_64(handles(it).as_bytes()));
        let hashes = self.collect("the patches' systems", hash)?;
        let Some(other) = hashes.iter().position(|&hash| hash != hashes[0]) else {
            return Ok(());
        };
        let lists = self.collect("the patches' handles", |it| {
            Ok([0, other].contains(&it.patch.index).then(|| handles(it)))
        })?;
        let [first, second] = [0, other].map(|patch| lists[patch].as_deref().unwrap_or_default());
        Err(Error::PatchMismatch {
            reason: format!(
                "patch 0 has {first}, but patch {other} has {second}; give all the \
                 same, and let a condition on `Res<Patch>` choose where a system runs"
            ),
        })
    }

    /// Follows a load or a move. No patch keeps what no checkpoint holds, so all announce their keys again.
    pub(super) fn forget_unsaved(&mut self) {
        for resident in &mut self.residents {
            resident.expire_leftovers();
            resident.container.world_mut().remove_resource::<KeyIndex>();
        }
    }

    /// For a warning that all ranks have.
    pub(super) fn warn_once(&self, warning: &str) {
        if self.ranks.is_first() {
            self.warn(warning);
        }
    }

    pub(super) fn warn(&self, warning: &str) {
        (self.blueprint.builder.logger()).write(Level::Warning, None, warning);
    }
}
