//! The exchange that fills a patch's neighbour grid, with its own points and copies of those nearby.

mod body;
mod border;
mod swap;

use super::exchange::system_reading;
use super::locate::Locate;
use super::parcel::Portable;
use crate::base::type_name::debug_as_name;
use crate::query::{Query, QueryFilter, ReadOnlyData};
use crate::sim::{Coordinate, NeighbourGrid};
use crate::system::{IntoSystems, ResMut, SystemConfig};
use std::marker::PhantomData;
use swap::Swap;

/// Makes an exchange that rebuilds the resource [`NeighbourGrid<S, D, T>`] with every point of the model that is
/// within `reach` of the patch. Its default handle is `halo`.
///
/// `locate` gives the position and the payload of a query's item, as for [`NeighbourGrid::rebuild`]. The grid gets
/// the patch's own points, and then *ghosts*: copies of other patches' points, in the order of those patches. Make
/// the grid for the whole box, with the cut's corners and periodic axes. In a plain container this is a `rebuild`.
///
/// A search of at most `reach`, from a place that the patch owns, finds the points and the displacements that one
/// grid of the whole model would. Their order depends on the cut. **A search that could miss a point panics**,
/// which fails the pass. So give the largest radius as `reach`, and migrate entities that have moved before they
/// search. [`nearest`](NeighbourGrid::nearest) may have any radius if its answer is near enough to be certain.
/// With several patches the points last for one pass, since no checkpoint holds them, and a pass fails if a grid
/// resource has no halo.
///
/// ```
/// use weft_ecs::patches::{Address, halo};
/// use weft_ecs::prelude::*;
///
/// #[derive(Component)]
/// struct Position([f32; 2]);
/// #[derive(Component)]
/// struct Hidden;
///
/// type Grid = NeighbourGrid<f32, 2, Address>;
///
/// let mut sim = Container::builder().build()?;
/// let locate = |(address, position): (Address, &Position)| (position.0, address);
/// sim.add_system(halo(2.0, locate).filter::<Without<Hidden>>())?;
///
/// let world = sim.world_mut();
/// world.insert_transient(Grid::periodic([0.0; 2], [100.0; 2], 2.0)?);
/// world.spawn(Position([1.0, 1.0]));
/// world.spawn((Position([2.0, 1.0]), Hidden));
/// sim.update()?;
/// assert_eq!(sim.world().resource::<Grid>()?.len(), 1);
/// # Ok::<(), weft_ecs::Error>(())
/// ```
///
/// Adding the system fails if `reach` is negative or NaN, if the cut does not divide points in `D` dimensions, or
/// if the payload is an [`Entity`](crate::Entity), for which an [`Address`](super::Address) stands in. A pass fails
/// if there is no grid, if its box is not the cut's, or if a ghost's payload holds an `Entity`.
pub fn halo<L, Q, S, const D: usize, T>(reach: S, locate: L) -> Halo<L, Q, S, D, T>
where
    L: Locate<Q, ([S; D], T)>,
    Q: ReadOnlyData,
    S: Coordinate,
    T: Copy + Portable,
{
    Halo {
        reach,
        locate,
        types: PhantomData,
    }
}

/// An exchange from [`halo`].
#[must_use = "pass it to `add_system`"]
pub struct Halo<L, Q, S, const D: usize, T, Filter = ()> {
    reach: S,
    locate: L,
    types: PhantomData<fn(Q, Filter) -> T>,
}

debug_as_name!([L, Q, S, const D: usize, T, Filter] Halo<L, Q, S, D, T, Filter>);

impl<L, Q, S, const D: usize, T, Filter> Halo<L, Q, S, D, T, Filter> {
    /// Takes only the entities that also pass `More`.
    pub fn filter<More: QueryFilter>(self) -> Halo<L, Q, S, D, T, (Filter, More)> {
        Halo {
            reach: self.reach,
            locate: self.locate,
            types: PhantomData,
        }
    }
}

/// The grid is optional here so that a missing one is reported with its mend.
type Input<Q, Filter, Grid> = (Query<'static, Q, Filter>, Option<ResMut<'static, Grid>>);

#[diagnostic::do_not_recommend]
impl<L, Q, S, const D: usize, T, Filter> IntoSystems<()> for Halo<L, Q, S, D, T, Filter>
where
    L: Locate<Q, ([S; D], T)>,
    Q: ReadOnlyData + 'static,
    S: Coordinate,
    T: Copy + Portable,
    Filter: QueryFilter + 'static,
{
    type Config = SystemConfig;

    fn into_config(self) -> SystemConfig {
        system_reading::<_, Input<Q, Filter, NeighbourGrid<S, D, T>>>(
            "halo",
            Swap::new(self.reach, self.locate),
            |swap, (query, grid)| {
                if let Some(mut grid) = grid {
                    swap.gather(&mut grid, query.into_loop(), L::call);
                }
            },
        )
    }
}
