//! The patches of this rank, and the calls that reach all patches on all ranks.

use super::cut::Cut;
use super::exchange::Station;
use super::fields::{SENT_WHOLE, put_field, take_field};
use super::keys::KeyIndex;
use super::patch::Patch;
use super::ranks::{Failure, Ranks};
use super::resident::Resident;
use super::shared_random::toggle_seed;
use super::spares::Spares;
use crate::base::error::{Error, Fault};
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

/// What is done to one patch. It is erased, so that the code around it is compiled only once.
pub(super) type Work<'a, T> = &'a (dyn Fn(&mut Resident) -> Result<T, Error> + Sync);

/// Calls `work` for each item on the pool, and gives the results in order, or else the lowest patch's failure. The items
/// come with the numbers of their patches, in order.
pub(super) fn for_each<I: Send, T: Send>(
    pool: &Pool,
    items: Vec<(usize, I)>,
    work: &(dyn Fn(usize, I) -> Result<T, Error> + Sync),
) -> Result<Vec<T>, Failure> {
    let patches = Vec::from_iter(items.iter().map(|&(patch, _)| patch));
    let slot = |(_, item): (usize, I)| (Some(item), None);
    let slots = Mutex::new(Vec::from_iter(items.into_iter().map(slot)));
    spread(pool, &patches, &|position| {
        let item = slots.lock()[position].0.take().expect("each is taken once");
        let value = work(patches[position], item)?;
        slots.lock()[position].1 = Some(value);
        Ok(())
    })?;
    let mut slots = slots.lock();
    Ok(Vec::from_iter(
        slots.drain(..).filter_map(|(_, value)| value),
    ))
}

/// Calls `work` with each position in `patches`, whatever becomes of the others.
fn spread(
    pool: &Pool,
    patches: &[usize],
    work: &(dyn Fn(usize) -> Result<(), Error> + Sync),
) -> Result<(), Failure> {
    let (waiting, failures) = (Mutex::new(0..patches.len()), Mutex::new(Vec::new()));
    let next = || waiting.lock().next();
    let job = || {
        while let Some(position) = next() {
            let result = Fault::catch(|| Ok(work(position)))
                .unwrap_or_else(|fault| Err(fault.in_part("the model's code")));
            if let Err(error) = result {
                failures.lock().push(failure_of(patches[position], error));
            }
        }
    };
    // One job for each thread, not for each patch: a worker that waits inside a patch takes other jobs on its stack.
    pool.enter(|| {
        rayon::scope(|scope| {
            (1..patches.len().min(pool.thread_count())).for_each(|_| scope.spawn(|_| job()));
            job();
        });
    });
    let first = failures.lock().drain(..).min_by_key(|it| it.order);
    first.map_or(Ok(()), Err)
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
    pub(super) fn for_each<T: Send>(&mut self, work: Work<'_, T>) -> Result<Vec<T>, Failure> {
        let residents = (self.residents.iter_mut()).map(|it| (it.patch.index, it));
        for_each(&self.pool, residents.collect(), &|_, resident| {
            work(resident)
        })
    }

    /// Calls `work` for every patch. All ranks get the same result.
    pub(super) fn everywhere(&mut self, call: &str, work: Work<'_, ()>) -> Result<(), Error> {
        let done = self.for_each(work);
        self.ranks.all_succeed(call, done.map(drop))
    }

    /// Gives all ranks some bytes from each patch, in patch order.
    pub(super) fn collect(
        &mut self,
        call: &str,
        work: Work<'_, Vec<u8>>,
    ) -> Result<Vec<Vec<u8>>, Error> {
        let own = self.for_each(work).map(|values| {
            let mut body = Vec::new();
            for value in values {
                put_field(&mut body, |body| body.extend(value));
            }
            body
        });
        let bodies = self.ranks.tell_all(call, own)?;
        let mut bodies = Vec::from_iter(bodies.iter().map(Vec::as_slice));
        let next_of = |&rank: &usize| take_field(&mut bodies[rank]).expect(SENT_WHOLE).to_vec();
        Ok(self.placement.iter().map(next_of).collect())
    }

    /// Makes the containers of this rank's patches.
    pub(super) fn build(&mut self) -> Result<(), Error> {
        let own = (0..self.placement.len()).filter(|&it| self.placement[it] == self.ranks.rank());
        let (own, blueprint) = (Vec::from_iter(own.map(|it| (it, ()))), &self.blueprint);
        let built = for_each(&self.pool, own, &|patch, ()| blueprint.build(patch));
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
        let hash = |it: &mut Resident| Ok(xxh3_64(handles(it).as_bytes()).to_le_bytes().into());
        let hashes = self.collect("the patches' systems", &hash)?;
        let Some(other) = hashes.iter().position(|hash| *hash != hashes[0]) else {
            return Ok(());
        };
        let lists = self.collect("the patches' handles", &|it| {
            let list = [0, other].contains(&it.patch.index).then(|| handles(it));
            Ok(list.unwrap_or_default().into())
        })?;
        let [first, second] = [0, other].map(|patch| String::from_utf8_lossy(&lists[patch]));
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
