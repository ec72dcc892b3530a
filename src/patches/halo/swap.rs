//! One patch's side of a halo: it sends the points near its edges, and rebuilds its grid with those that arrive.

use super::body::{Ghosts, read_body};
use super::border::{Border, owned_ends};
use crate::base::entity::Entity;
use crate::base::error::SystemResult;
use crate::base::type_name::short_name;
use crate::parallel::segments::Segments;
use crate::patches::boxes::Boxes;
use crate::patches::exchange::{Arrival, Exchange, Outgoing, Station};
use crate::patches::parcel::Portable;
use crate::patches::patch::Patch;
use crate::patches::spares::Spares;
use crate::query::{ParLoop, QueryData, QueryFilter};
use crate::sim::{Coordinate, NeighbourGrid, SortBuffers};
use crate::world::World;
use std::any::TypeId;
use std::collections::BTreeMap;

pub(super) struct Swap<L, S, const D: usize, T> {
    locate: L,
    reach: S,
    /// Known once the system is added.
    patch: Option<Patch>,
    /// Each ghost with the patch that it is for, in row order.
    picks: Segments<Vec<(u32, [S; D], T)>>,
    /// It holds only the patches that were last sent to, and is kept for its buffers.
    outbound: BTreeMap<u32, Ghosts<T>>,
    arrived: Vec<([S; D], T)>,
    /// Its own in a plain container, and otherwise its rank's.
    spares: Spares,
}

impl<L: Sync, S: Coordinate, const D: usize, T: Copy + Portable> Swap<L, S, D, T> {
    pub(super) fn new(reach: S, locate: L) -> Self {
        Self {
            locate,
            reach,
            patch: None,
            picks: Segments::default(),
            outbound: BTreeMap::new(),
            arrived: Vec::new(),
            spares: Spares::default(),
        }
    }

    /// Gives the grid the patch's own points, and picks the ghosts among them.
    pub(super) fn gather<'w, Q: QueryData, F: QueryFilter>(
        &mut self,
        grid: &mut NeighbourGrid<S, D, T>,
        items: ParLoop<'w, Q, F>,
        call: impl Fn(&L, Q::Item<'w>) -> ([S; D], T) + Sync,
    ) {
        let patch = self.patch.as_ref().expect("the system was added");
        let widths = grid.ghost_widths(self.reach);
        let border = (patch.cut.boxes().filter(|_| patch.count() > 1))
            .map(|boxes| Border::new(boxes, patch.index, widths));
        let locate = &self.locate;
        self.picks.clear();
        grid.gather_own(
            items,
            |item| call(locate, item),
            patch.count(),
            &mut self.picks,
            |position, payload, picks| {
                let point = position.map(Into::into);
                if let Some(border) = border.as_ref().filter(|border| !border.is_interior(point)) {
                    border.for_each_patch_near(point, |patch| {
                        picks.push((patch as u32, position, *payload));
                    });
                }
            },
        );
    }

    /// Moves the picks to `outbound`.
    fn group_by_patch(&mut self) {
        self.outbound.values_mut().for_each(Ghosts::clear);
        self.picks.use_up(|(patch, position, payload)| {
            let ghosts = self.outbound.entry(patch).or_insert_with(Ghosts::new);
            ghosts.push(position, payload);
        });
        self.outbound.retain(|_, ghosts| !ghosts.is_empty());
    }
}

fn no_grid<G>() -> String {
    let grid = short_name::<G>();
    format!(
        "a halo rebuilds the resource `{grid}`, but there is none; insert one for the whole box"
    )
}

fn check_same_box<S: Coordinate, const D: usize>(
    (min, max, is_periodic): ([S; D], [S; D], [bool; D]),
    boxes: &Boxes,
) -> Result<(), String> {
    for (number, axis) in boxes.axes.iter().enumerate() {
        let of_grid = (min[number].into(), max[number].into(), is_periodic[number]);
        let of_cut = (axis.min, axis.max, axis.is_periodic);
        if of_grid != of_cut {
            let [of_grid, of_cut] = [of_grid, of_cut].map(|(min, max, is_periodic)| {
                let kind = if is_periodic { "periodic" } else { "bounded" };
                format!("{kind} from {min} to {max}")
            });
            return Err(format!(
                "along axis {number} the grid is {of_grid}, but the cut is {of_cut}; make the grid for the whole \
                 box, with the same corners, number type and periodic axes as the cut"
            ));
        }
    }
    Ok(())
}

impl<L, S, const D: usize, T> Exchange for Swap<L, S, D, T>
where
    L: Send + Sync + 'static,
    S: Coordinate,
    T: Copy + Portable,
{
    fn prepare(&mut self, world: &mut World, patch: &Patch) -> Result<(), String> {
        if let Ok(station) = world.resource_mut::<Station>()
            && patch.count() > 1
        {
            self.spares = station.spares.clone();
            station.grids.push(TypeId::of::<NeighbourGrid<S, D, T>>());
            station.expiries.push(|world| {
                if let Ok(grid) = world.resource_mut::<NeighbourGrid<S, D, T>>() {
                    grid.expire();
                }
            });
        }
        self.patch = Some(patch.clone());
        if !(0.0..).contains(&self.reach.into()) {
            return Err(format!(
                "has a reach of {:?}; give the largest radius that is searched, which is zero or more",
                self.reach
            ));
        }
        if TypeId::of::<T>() == TypeId::of::<Entity>() {
            let reason = "has an `Entity` as its payload, which means nothing on another patch; \
                          use an `Address`, in the query and in the grid's type";
            return Err(reason.to_owned());
        }
        (patch.cut.check_divides::<[S; D]>()).map_err(|reason| {
            format!("{reason}; a halo needs a bounded or periodic cut with its grid's dimensions")
        })
    }

    fn send(&mut self, world: &mut World, patch: &Patch, out: &mut Outgoing) -> SystemResult {
        let grid = (world.resource::<NeighbourGrid<S, D, T>>())
            .map_err(|_| no_grid::<NeighbourGrid<S, D, T>>())?;
        if let Some(boxes) = patch.cut.boxes() {
            check_same_box(grid.outline(), boxes)?;
        }
        self.group_by_patch();
        for (&patch, ghosts) in &self.outbound {
            let body = ghosts.to_body(self.reach)?;
            out.bodies.push((patch as usize, body));
        }
        Ok(())
    }

    fn receive(
        &mut self,
        world: &mut World,
        patch: &Patch,
        arrivals: &[Arrival<'_>],
        _: u8,
        _: &mut Outgoing,
    ) -> SystemResult {
        self.arrived.clear();
        for &arrival in arrivals {
            read_body(arrival, self.reach, &mut self.arrived)?;
        }
        let pool = world.parallel().pool.clone();
        let grid = world.resource_mut::<NeighbourGrid<S, D, T>>()?;
        let owned = owned_ends(patch.cut.boxes(), patch.index);
        self.spares.lend(|buffers: &mut SortBuffers<S, D, T>| {
            grid.finish_with_ghosts(&pool, &self.arrived, owned, self.reach, buffers);
        });
        Ok(())
    }
}
