//! Moving whole patches between ranks, each as a checkpoint.

use super::driver::{Driver, for_each};
use super::placement;
use super::ranks::Failure;
use super::resident::Resident;
use crate::base::error::Error;
use crate::state::check_for_file;

/// A patch on its way.
struct Traveller<'a> {
    asks_to_stop: bool,
    checkpoint: &'a [u8],
}

impl<'a> Traveller<'a> {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend((self.checkpoint.len() as u64).to_le_bytes());
        bytes.push(self.asks_to_stop.into());
        bytes.extend(self.checkpoint);
    }

    fn read(bytes: &mut &'a [u8]) -> Self {
        let (&[length @ .., flag], rest) =
            bytes.split_first_chunk::<9>().expect("it was sent whole");
        let checkpoint;
        (checkpoint, *bytes) = rest.split_at(u64::from_le_bytes(length) as usize);
        Self {
            asks_to_stop: flag == 1,
            checkpoint,
        }
    }
}

impl Driver {
    /// A better placement, by the time that each patch has taken since the last call.
    pub(super) fn better_placement(&mut self) -> Result<Option<Vec<usize>>, Error> {
        let loads = self.collect("the patches' loads", |resident| {
            Ok(std::mem::take(&mut resident.load).as_secs_f64())
        })?;
        let (cut, ranks) = (&self.blueprint.cut, self.ranks.count());
        Ok(placement::improve(cut, &loads, &self.placement, ranks))
    }

    /// Makes and loads the patches that `placement` brings to this rank, and changes nothing yet. All ranks must give the
    /// same placement.
    pub(super) fn copy_arrivals(&mut self, placement: &[usize]) -> Result<Vec<Resident>, Error> {
        let outgoing = self.pack_leavers(placement);
        let received = self.ranks.meet("a move", outgoing)?;
        let mut received = Vec::from_iter(received.iter().map(Vec::as_slice));
        let (rank, old, blueprint) = (self.ranks.rank(), &self.placement, &self.blueprint);
        let arriving = (0..old.len()).filter(|&it| placement[it] == rank && old[it] != rank);
        let travellers = arriving.map(|patch| (patch, Traveller::read(&mut received[old[patch]])));
        let travellers = Vec::from_iter(travellers).into_iter();
        let arrived = for_each(&self.pool, travellers, |patch, traveller| {
            let mut resident = blueprint.build(patch)?;
            resident.container.load_from(traveller.checkpoint)?;
            resident.note_load(traveller.asks_to_stop);
            Ok(resident)
        });
        self.ranks.all_succeed("the arrivals of a move", arrived)
    }

    /// Completes a move, even if a patch that has left fails to shut down.
    pub(super) fn settle_in(
        &mut self,
        placement: Vec<usize>,
        arrivals: Vec<Resident>,
    ) -> Result<(), Error> {
        let has_left = |it: &mut Resident| placement[it.patch.index] != self.ranks.rank();
        let leavers = self.residents.extract_if(.., has_left);
        let leavers = Vec::from_iter(leavers.map(|it| (it.patch.index, it))).into_iter();
        self.placement = placement;
        self.admit(arrivals);
        self.forget_unsaved();
        let stopped = for_each(&self.pool, leavers, |_, mut it| it.container.stop());
        // An arrival may open its recording's files only after this.
        (self.ranks.all_succeed("the end of a move", stopped)).map(drop)
    }

    /// For each rank, the patches that go there, in order.
    fn pack_leavers(&mut self, placement: &[usize]) -> Result<Vec<Vec<u8>>, Failure> {
        let rank = self.ranks.rank();
        let leavers = self.for_each(|resident| {
            let (destination, container) =
                (placement[resident.patch.index], &mut resident.container);
            if destination == rank {
                // When systems start, and which types are refused, must not depend on which patches go.
                container.prepare_to_save()?;
                return check_for_file(container).map(|()| None);
            }
            let mut checkpoint = Vec::new();
            container.save_to(&mut checkpoint)?;
            Ok(Some((destination, container.asks_to_stop(), checkpoint)))
        })?;
        let mut bodies = vec![Vec::new(); self.ranks.count()];
        for (destination, asks_to_stop, checkpoint) in leavers.into_iter().flatten() {
            let checkpoint = &checkpoint;
            let traveller = Traveller {
                asks_to_stop,
                checkpoint,
            };
            traveller.write(&mut bodies[destination]);
        }
        Ok(bodies)
    }
}
