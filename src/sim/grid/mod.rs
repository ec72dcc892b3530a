//! Finding the points near a place.

mod batch;
mod cells;
mod coordinate;
mod fallback;
#[cfg(feature = "patches")]
mod ghosts;
mod nearest;
mod points;
mod region;
mod scan;
mod shortlist;
mod sort;
mod space;
mod spread;
#[cfg(test)]
mod tests;
mod tree;
mod within;

pub use coordinate::Coordinate;

pub(crate) use sort::SortBuffers;

use crate::base::entity::Entity;
use crate::base::error::Error;
use crate::parallel::Pool;
use crate::parallel::slices::Parallel;
use crate::query::{ParLoop, QueryData, QueryFilter};
use coordinate::{difference, length_squared};
use fallback::Fallback;
use nearest::Nearest;
use points::{Ball, Points};
use region::Region;
use scan::Scan;
use sort::Sorter;
use space::Space;
use std::fmt;
use within::Within;

/// Points in `D` dimensions, 2 or 3, sorted into cells so that those near a place are found quickly.
/// Each has a payload `T`: its entity, or a copy of whatever its neighbours need to read.
///
/// Searches are exact at any radius. They meet points in the grid's *stored order*, which follows from
/// the grid's settings and the positions and order of its input, and never from threads. So a float
/// sum over neighbours has the same bits on every run.
///
/// ```
/// use weft_ecs::prelude::*;
///
/// #[derive(Component)]
/// struct Position([f32; 2]);
///
/// let mut world = World::new();
/// let near = world.spawn(Position([99.0, 50.0]));
/// world.spawn(Position([20.0, 50.0]));
///
/// let mut grid = NeighbourGrid::periodic([0.0; 2], [100.0; 2], 5.0)?;
/// let query = world.query::<(Entity, &Position)>();
/// grid.rebuild(query.par(), |(entity, position)| (position.0, entity));
///
/// let mut found = Vec::new();
/// grid.for_each_within([1.0, 50.0], 5.0, |other| found.push((other.payload, other.displacement)));
/// assert_eq!(found, [(near, [-2.0, 0.0])]);
/// # Ok::<(), weft_ecs::Error>(())
/// ```
///
/// Other dimensions do not compile:
///
/// ```compile_fail,E0080
/// let grid = weft_ecs::NeighbourGrid::<f32, 4>::bounded([0.0; 4], [1.0; 4], 0.1);
/// ```
pub struct NeighbourGrid<S, const D: usize, T = Entity> {
    points: Points<S, D>,
    /// In stored order.
    payloads: Vec<T>,
    region: Region<S, D>,
    /// Searches write to it, so it is kept away from the cache lines that they all read.
    fallback: Box<Fallback<S, D>>,
    sorter: Sorter<S, D, T>,
}

/// A point that a search of a [`NeighbourGrid`] found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Neighbour<S, const D: usize, T = Entity> {
    /// What was stored with the point.
    pub payload: T,
    /// The point's position minus the search's centre. Along a periodic axis it leads to the nearest
    /// image.
    pub displacement: [S; D],
    /// The sum of the squares of `displacement`.
    pub distance_squared: S,
}

impl<S: Coordinate, const D: usize, T: Copy + Send + Sync> NeighbourGrid<S, D, T> {
    /// An empty grid for points that lie mostly between the corners `min` and `max`. Those outside are
    /// kept where they are, and found like any other.
    ///
    /// `cell_size` affects speed and the stored order, never which points are found. The usual search
    /// radius is a good choice. Memory follows the number of points, not the number of cells.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] unless the corners, each side `max - min` and `cell_size` are finite,
    /// and the sides and `cell_size` are above zero.
    pub fn bounded(min: [S; D], max: [S; D], cell_size: S) -> Result<Self, Error> {
        Self::periodic_along(min, max, cell_size, [false; D])
    }

    /// Like [`bounded`](Self::bounded), with the same errors, for a box that repeats along every axis.
    /// Points and centres outside it are wrapped in.
    pub fn periodic(min: [S; D], max: [S; D], cell_size: S) -> Result<Self, Error> {
        Self::periodic_along(min, max, cell_size, [true; D])
    }

    /// A grid that is [`periodic`](Self::periodic) along each of `axes` that is true, and
    /// [`bounded`](Self::bounded) along the others, with the same errors. A channel is `[true, false]`.
    pub fn periodic_along(
        min: [S; D],
        max: [S; D],
        cell_size: S,
        axes: [bool; D],
    ) -> Result<Self, Error> {
        let space = Space::new(min, max, cell_size, axes)?;
        Ok(Self {
            points: Points::empty(space),
            payloads: Vec::new(),
            region: Region::everywhere(&space),
            fallback: Box::new(Fallback::new()),
            sorter: Sorter::new(),
        })
    }

    /// Replaces the points with one for each item, whose position and payload `locate` gives. A point
    /// with a NaN or infinite coordinate is left out.
    ///
    /// It runs on the pool of the loop's container. Buffers are reused, so it allocates only when the
    /// query has grown, however the points move. If `locate` panics, the grid keeps its old points.
    pub fn rebuild<'w, Q: QueryData, F: QueryFilter>(
        &mut self,
        items: ParLoop<'w, Q, F>,
        locate: impl Fn(Q::Item<'w>) -> ([S; D], T) + Sync,
    ) {
        let pool = items.pool();
        self.sorter.gather_rows(&self.points.space, items, locate);
        self.finish_rebuild(pool, Region::everywhere(&self.points.space));
    }

    /// Like [`rebuild`](Self::rebuild), for the items of a slice. `locate` gets each one's index too.
    ///
    /// It runs on the pool of `parallel`: a system's parameter, or [`World::parallel`](crate::World::parallel).
    ///
    /// # Panics
    /// If there are 2³² points or more.
    pub fn rebuild_from_slice<I: Sync>(
        &mut self,
        parallel: Parallel<'_>,
        items: &[I],
        locate: impl Fn(usize, &I) -> ([S; D], T) + Sync,
    ) {
        let pool = parallel.pool;
        self.sorter.begin();
        self.sorter
            .gather_slice(pool, &self.points.space, items, locate);
        self.finish_rebuild(pool, Region::everywhere(&self.points.space));
    }

    fn finish_rebuild(&mut self, pool: &Pool, region: Region<S, D>) {
        self.sorter
            .finish(pool, &region.ends, &mut self.points, &mut self.payloads);
        self.region = region;
        self.fallback.renew(&self.points, pool);
    }

    /// How many points the last rebuild kept.
    ///
    /// # Panics
    /// If a patch's halo fills the grid, and has not yet done so in this pass.
    pub fn len(&self) -> usize {
        self.region.assert_current();
        self.payloads.len()
    }

    /// Whether there are no points. It panics when [`len`](Self::len) does.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Visits, in stored order, each point whose `distance_squared` from `centre` is at most
    /// `radius * radius`. That includes a point at the centre itself.
    ///
    /// The radius may exceed the cell size, or be infinite. Even above half a periodic box, a point is
    /// visited once, as its nearest image. A negative or NaN radius finds nothing, and so does a centre
    /// that is not finite.
    ///
    /// # Panics
    /// If a patch's halo filled the grid, and the search goes beyond the halo.
    #[inline]
    pub fn for_each_within(
        &self,
        centre: [S; D],
        radius: S,
        mut visit: impl FnMut(Neighbour<S, D, T>),
    ) {
        let centre = if self.region.is_routine(centre, radius) {
            centre
        } else if let Some(centre) = self.place_search(centre, radius) {
            (self.region).guard(&self.points.space, centre, radius, radius * radius);
            centre
        } else {
            return;
        };
        let mut search = Within::new(Scan::new(&self.points, Ball::new(centre, radius)));
        let (space, has_images) = (&self.points.space, search.scan.has_images);
        let payloads = self.payloads.as_slice();
        let positions = &self.points.positions[..payloads.len()];
        let (mut scan_hits, mut tree_hits) = ([0; _], None);
        let mut hits = search.begin(&mut scan_hits);
        // One call site, so that `visit` is inlined however large it is.
        loop {
            for &index in hits {
                let mut displacement = difference(positions[index as usize], centre);
                if has_images {
                    displacement = space.minimum_image(displacement);
                }
                visit(Neighbour::new(payloads[index as usize], displacement));
            }
            if search.scan.is_done {
                return;
            }
            hits = search.resume(&self.fallback, &mut scan_hits, &mut tree_hits);
        }
    }

    /// The nearest point that [`for_each_within`](Self::for_each_within) would visit and that `accept`
    /// takes. Of several as near, it is the first in stored order.
    ///
    /// A large radius costs no more than a small one that holds the answer. `accept` may see a point more
    /// than once, or not at all, but what it sees is the same on every run.
    ///
    /// # Panics
    /// If a patch's halo filled the grid, and a point beyond the halo could be the answer.
    pub fn nearest(
        &self,
        centre: [S; D],
        radius: S,
        accept: impl Fn(&Neighbour<S, D, T>) -> bool,
    ) -> Option<Neighbour<S, D, T>> {
        let is_routine = self.region.is_routine(centre, radius);
        let centre = match is_routine {
            true => centre,
            false => self.place_search(centre, radius)?,
        };
        // The guard comes after the search, too late to keep old points from `accept`.
        self.region.assert_current();
        let neighbour = |index: u32| {
            let position = self.points.positions[index as usize];
            let displacement = self.points.space.displacement(position, centre);
            Neighbour::new(self.payloads[index as usize], displacement)
        };
        let search = Nearest {
            points: &self.points,
            fallback: &self.fallback,
            centre,
            radius,
        };
        let found = (search.find(|index| accept(&neighbour(index)))).map(neighbour);
        if !is_routine {
            let limit = found.map_or(radius * radius, |found| found.distance_squared);
            (self.region).guard(&self.points.space, centre, radius, limit);
        }
        found
    }

    /// Where the centre is in the grid, unless the search can find nothing.
    #[inline]
    fn place_search(&self, centre: [S; D], radius: S) -> Option<[S; D]> {
        self.points
            .space
            .place(centre)
            .filter(|_| radius >= S::ZERO)
    }
}

impl<S, const D: usize, T> Neighbour<S, D, T> {
    #[inline]
    fn new(payload: T, displacement: [S; D]) -> Self
    where
        S: Coordinate,
    {
        Self {
            payload,
            displacement,
            distance_squared: length_squared(displacement),
        }
    }
}

impl<S: Coordinate, const D: usize, T> fmt::Debug for NeighbourGrid<S, D, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let axes = &self.points.space.is_periodic;
        let is_periodic: &dyn fmt::Debug = if *axes == [axes[0]; D] {
            &axes[0]
        } else {
            axes
        };
        f.debug_struct("NeighbourGrid")
            .field("min", &self.points.space.min)
            .field("max", &self.points.space.max)
            .field("cell_size", &self.points.space.cell_size)
            .field("is_periodic", is_periodic)
            .field("len", &self.payloads.len())
            .finish()
    }
}
