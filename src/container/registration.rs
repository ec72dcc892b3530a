//! Systems and components that register themselves where they are defined.

use super::Container;
use crate::base::error::{Error, UNNAMED_CRATE_ADVICE};
use crate::base::log::Level;
use crate::base::sort::sort_by_cached_key;
use crate::system::{SystemGroup, SystemHandle};
use crate::world::World;

/// One use of `register_system!` or `register_component!`.
pub struct Registration {
    /// The module, line and column: unlike link order, the same in every build.
    pub place: (&'static str, u32, u32),
    /// Registers the component, or gives the systems.
    pub register: fn(&mut World) -> SystemGroup,
}

inventory::collect!(Registration);

/// Registers a system or a group where it is defined, for [`Container::add_registered`]. It takes what
/// `add_systems` takes, settings included. In a library, it counts only if the program names that library,
/// for which `use that_crate as _;` is enough.
///
/// With `inventory` 0.3.26 or 0.3.27, Rust 1.95 warns of an unknown target `qnx` at each use of this macro
/// or `register_component!`. No attribute on the use can silence that, but this in your `Cargo.toml` does:
///
/// ```toml
/// [lints.rust]
/// unexpected_cfgs = { level = "warn", check-cfg = ['cfg(target_os, values("qnx"))'] }
/// ```
///
/// ```
/// # use weft_ecs::prelude::*;
/// fn rain() {}
/// weft_ecs::register_system!(rain.priority(1));
///
/// # fn main() -> Result<(), weft_ecs::Error> {
/// let mut sim = Container::builder().build()?;
/// assert_eq!(sim.add_registered()?, ["rain"]);
/// # Ok(())
/// # }
/// ```
#[macro_export]
macro_rules! register_system {
    ($systems:expr) => {
        $crate::__register!(|_| $crate::IntoSystems::into_config(($systems,)));
    };
}

/// Registers a component type where it is defined, for [`Container::add_registered`]. As for
/// [`register_system!`](crate::register_system), the program must name the crate.
#[macro_export]
macro_rules! register_component {
    ($component:ty) => {
        $crate::__register!(|world| {
            world.register::<$component>();
            $crate::SystemGroup::default()
        });
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($register:expr) => {
        $crate::__private::inventory::submit! {
            $crate::__private::Registration {
                place: (::core::module_path!(), ::core::line!(), ::core::column!()),
                register: $register,
            }
        }
    };
}

impl Container {
    /// Adds everything in the program that used [`register_system!`](crate::register_system) or
    /// [`register_component!`](crate::register_component), sorted by module path and then by line.
    ///
    /// **A crate that the program never names is left out**, because a line in `Cargo.toml` alone does not link it.
    /// Write `use that_crate as _;` for each such crate. A warning is logged if nothing at all is registered.
    ///
    /// # Errors
    /// As for [`add_systems`](Self::add_systems).
    pub fn add_registered(&mut self) -> Result<Vec<SystemHandle>, Error> {
        let registrations = inventory::iter::<Registration>.into_iter();
        let mut groups: Vec<_> = registrations
            .map(|entry| (entry.place, (entry.register)(&mut self.world)))
            .collect();
        if groups.is_empty() {
            let warning = format!("`add_registered` found nothing; {UNNAMED_CRATE_ADVICE}");
            self.hub.logger.write(Level::Warning, None, &warning);
        }
        // One macro of the user's can register several systems at one place.
        sort_by_cached_key(&mut groups, |(place, group)| (*place, group.names()));
        self.add_systems(
            groups
                .into_iter()
                .map(|(_, group)| group)
                .collect::<Vec<_>>(),
        )
    }
}
