//! What a container tells the program about loads: its hooks, and warnings.

use super::Container;
use crate::base::error::{Error, Fault, SystemResult};
use crate::base::log::Level;
use crate::base::sync::Unshared;
use crate::store::{Acquaintance, ComponentInfo, LinkedComponent};
use crate::world::World;
use std::any::TypeId;
use std::sync::Arc;

type LoadHook = Box<dyn FnMut(&mut World) -> SystemResult + Send>;

/// What a load took its state from, so that a recording can go back to the same point.
#[derive(Clone)]
pub(crate) enum Source {
    /// By the checksum of its records.
    Checkpoint(u64),
    /// By the address of its token, which it has if it was taken during a recording.
    Snapshot(Option<Arc<()>>),
}

#[derive(Default)]
pub(super) struct Loading {
    hooks: Unshared<Vec<LoadHook>>,
    /// The seed that the set-up chose, if it chose one, until a load has warned that it no longer counts.
    given_seed: Option<u64>,
    /// The latest load, and the number of passes that it gave.
    latest: Option<(Source, u64)>,
    /// The component types that a load could find, or that were warned of.
    settled_types: Vec<TypeId>,
}

impl Loading {
    pub(super) fn new(given_seed: Option<u64>) -> Self {
        Self {
            given_seed,
            ..Self::default()
        }
    }

    /// A seed that is set before any pass or load is part of the set-up, as the builder's is.
    pub(super) fn note_seed(&mut self, seed: u64, passes: u64) {
        self.given_seed = (passes == 0 && self.latest.is_none()).then_some(seed);
    }
}

impl Container {
    pub(crate) fn add_load_hook(&mut self, hook: LoadHook) {
        self.loading.hooks.get_mut().push(hook);
    }

    /// Where the state comes from, if it was loaded and no pass has run since.
    pub(crate) fn source(&self) -> Option<&Source> {
        let (source, passes) = self.loading.latest.as_ref()?;
        (*passes == self.passes()).then_some(source)
    }

    /// When the new state is in place. Every hook runs; the first failure is returned, and others are logged.
    pub(crate) fn announce_load(&mut self, source: Source) -> Result<(), Error> {
        self.loading.latest = Some((source, self.passes()));
        let (seed, logger) = (self.world.ambient.seed, &self.hub.logger);
        if let Some(given) = self.loading.given_seed.take_if(|given| *given != seed) {
            let message = format!(
                "the loaded state's seed {seed} replaces the set-up's {given}; to go on with another, call `set_seed` after loading"
            );
            logger.write(Level::Warning, None, &message);
        }
        let mut result = Ok(());
        for hook in self.loading.hooks.get_mut() {
            if let Err(fault) = Fault::catch(|| hook(&mut self.world)) {
                let error = fault.in_part("a load hook");
                match result {
                    Ok(()) => result = Err(error),
                    Err(_) => drop(error.logged(logger)),
                }
            }
        }
        result
    }

    /// Warns, once each, of the types that `matters` picks and that a new process would not know at a load.
    pub(crate) fn warn_of_unfindable_components(&mut self, matters: fn(&ComponentInfo) -> bool) {
        let settled = &mut self.loading.settled_types;
        for info in self.world.store.components().infos() {
            if info.acquaintance != Acquaintance::Met
                || !matters(info)
                || settled.contains(&info.type_id)
            {
                continue;
            }
            settled.push(info.type_id);
            let is_registered = matches!(
                self.world.catalogue.saved.0.get(&info.type_id),
                Some(Some(_))
            );
            // Two types in one function can have the same path, and a load could not choose between them.
            let linked: Vec<ComponentInfo> = LinkedComponent::all()
                .filter(|linked| linked.path == info.path)
                .collect();
            if !is_registered && !matches!(&linked[..], [only] if only.type_id == info.type_id) {
                let name = &info.name;
                let message = format!(
                    "a program that loads this run's checkpoints cannot find component `{name}` by itself; call `register::<{name}>()` on the world"
                );
                self.hub.logger.write(Level::Warning, None, &message);
            }
        }
    }
}
