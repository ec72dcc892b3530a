//! The exchange that folds a value from each patch.

use super::exchange::{Arrival, Exchange, Outgoing, register_saved, system};
use super::parcel::{Portable, pack, unpack};
use super::patch::Patch;
use crate::base::error::{BoxError, SystemResult};
use crate::base::type_name::short_name;
use crate::system::SystemConfig;
use crate::world::World;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::marker::PhantomData;
use std::ops::Deref;

/// A resource with what [`combine`] last made of all patches' `R`, to which it derefs. It is missing until that has run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Combined<R>(R);

impl<R> Deref for Combined<R> {
    type Target = R;

    fn deref(&self) -> &R {
        &self.0
    }
}

/// An exchange that folds each patch's resource `R`, in patch order, and gives all the result as [`Combined<R>`]. Each
/// patch's own `R` stays as it is. The default handle is `combine<R>`.
///
/// ```
/// use weft_ecs::patches::{Combined, combine};
/// use weft_ecs::prelude::*;
///
/// let mut sim = Container::builder().build()?;
/// sim.world_mut().insert_resource(7_u64);
/// sim.add_system(combine::<u64>(|a, b| a + b))?;
/// sim.update()?;
/// assert_eq!(**sim.world().resource::<Combined<u64>>()?, 7);
/// # Ok::<(), weft_ecs::Error>(())
/// ```
pub fn combine<R: Serialize + DeserializeOwned + Send + Sync + 'static>(
    fold: impl Fn(R, R) -> R + Send + Sync + 'static,
) -> SystemConfig {
    let name = format!("combine<{}>", short_name::<R>());
    system(&name, Combine(fold, PhantomData))
}

struct Combine<R, F>(F, PhantomData<fn() -> R>);

impl<R: Portable, F: Fn(R, R) -> R + Send + Sync + 'static> Exchange for Combine<R, F> {
    fn prepare(&mut self, world: &mut World, _: &Patch) -> Result<(), String> {
        register_saved::<Combined<R>>(world)
    }

    fn send(&mut self, world: &mut World, _: &Patch, out: &mut Outgoing) -> SystemResult {
        let own = std::slice::from_ref(world.resource::<R>()?);
        pack(own, out.for_all.insert(Vec::new()))
    }

    fn merge(&self, bodies: &[Arrival<'_>]) -> Result<Vec<u8>, BoxError> {
        let (mut total, mut merged) = (None, Vec::new());
        for &Arrival { mut body, .. } in bodies {
            total = total.into_iter().chain(unpack(&mut body)?).reduce(&self.0);
        }
        pack(total.as_slice(), &mut merged).map(|()| merged)
    }

    fn receive(
        &mut self,
        world: &mut World,
        _: &Patch,
        arrivals: &[Arrival<'_>],
        _: u8,
        _: &mut Outgoing,
    ) -> SystemResult {
        let total = unpack::<R>(&mut { arrivals[0].body })?.swap_remove(0);
        world.insert_resource(Combined(total));
        Ok(())
    }
}
