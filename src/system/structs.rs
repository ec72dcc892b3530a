//! Structs as systems.

use super::body::{Body, Callable};
use super::config::{IntoSystems, SystemConfig};
use super::param::{Run, SystemParam};
use crate::command::Flush;
use crate::error::SystemResult;
use crate::sync::Unshared;

/// A system with fields of its own.
///
/// ```
/// # use weft_ecs::prelude::*;
/// # #[derive(Component)] struct Speed(f32);
/// struct Drag {
///     factor: f32,
/// }
///
/// impl System for Drag {
///     type Params<'w> = Query<'w, &'static mut Speed>;
///
///     fn update(&mut self, mut speeds: Self::Params<'_>) -> SystemResult {
///         speeds.par_for_each(|speed| speed.0 *= self.factor);
///         Ok(())
///     }
/// }
///
/// let mut sim = Container::builder().build()?;
/// assert_eq!(sim.add_system(Drag { factor: 0.9 })?, "Drag");
/// # Ok::<(), weft_ecs::Error>(())
/// ```
pub trait System: Send + 'static {
    /// What the system reads and writes: one parameter, a tuple of them, or `()`. Queries use
    /// `&'static` here.
    type Params<'w>: SystemParam;

    /// Does one pass's work.
    fn update(&mut self, params: Self::Params<'_>) -> SystemResult;
}

struct Bound<S: System> {
    system: S,
    state: <S::Params<'static> as SystemParam>::State,
}

impl<S: System> Callable<SystemResult> for Bound<S>
where
    S::Params<'static>: for<'w> SystemParam<Item<'w> = S::Params<'w>>,
{
    unsafe fn call(&mut self, run: &Run<'_>) -> SystemResult {
        // SAFETY: the caller's promise.
        let params = unsafe { <S::Params<'static>>::fetch(&mut self.state, run) };
        self.system.update(params)
    }

    fn flush(&mut self, flush: &mut Flush<'_>) {
        <S::Params<'static>>::flush(&mut self.state, flush);
    }
}

pub struct IsStruct;

#[diagnostic::do_not_recommend]
impl<S: System> IntoSystems<IsStruct> for S
where
    S::Params<'static>: for<'w> SystemParam<Item<'w> = S::Params<'w>>,
{
    type Config = SystemConfig;

    fn into_config(self) -> SystemConfig {
        SystemConfig::new::<S>(|declare| {
            let state = <S::Params<'static>>::declare(declare);
            Body::Whole(Unshared::new(Box::new(Bound {
                system: self,
                state,
            })))
        })
    }
}
