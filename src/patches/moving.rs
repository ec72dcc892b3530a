//! Moving whole patches between ranks, each as a checkpoint.

use super::driver::{Driver, for_each};
use super::fields::{SENT_WHOLE, put_field, sized, take_field};
use super::placement;
use super::ranks::Failure;
use super::resident::Resident;
use crate::base::error::Error;
use crate::state::check_for_file;

impl Driver {
    /// A better placement, by the time that each patch has taken since the last call.
    pub(super) fn better_placement(&mut self) -> Result<Option<Vec<usize>>, Error> {
        let loads = self.collect("the patches' loads", &|resident| {
            Ok(std::mem::take(&mut resident.load)
                .as_secs_f64()
                .to_le_bytes()
                .into())
        })?;
        let loads = Vec::from_iter(loads.iter().map(|load| f64::from_le_bytes(sized(load))));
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
        let take = |patch: usize| {
            (
                patch,
                take_field(&mut received[old[patch]]).expect(SENT_WHOLE),
            )
        };
        let arrived = for_each(
            &self.pool,
            arriving.map(take).collect(),
            &|patch, packed: &[u8]| {
                let (&asks_to_stop, checkpoint) = packed.split_last().expect(SENT_WHOLE);
                let mut resident = blueprint.build(patch)?;
                resident.container.load_from(checkpoint)?;
                resident.note_load(asks_to_stop == 1);
                Ok(resident)
            },
        );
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
        let leavers = Vec::from_iter(leavers.map(|it| (it.patch.index, it)));
        self.placement = placement;
        self.admit(arrivals);
        self.forget_unsaved();
        let stopped = for_each(&self.pool, leavers, &|_, mut it| it.container.stop());
        // An arrival may open its recording's files only after this.
        (self.ranks.all_succeed("the end of a move", stopped)).map(drop)
    }

    /// For each rank, a field for each patch that goes there, in order: its checkpoint, and whether it asks to stop.
    fn pack_leavers(&mut self, placement: &[usize]) -> Result<Vec<Vec<u8>>, Failure> {
        let rank = self.ranks.rank();
        let packed = self.for_each(&|resident| {
            let (container, mut packed) = (&mut resident.container, Vec::new());
            if placement[resident.patch.index] == rank {
                // When systems start, and which types are refused, must not depend on which patches go.
                container.prepare_to_save()?;
                check_for_file(container)?;
            } else {
                container.save_to(&mut packed)?;
                packed.push(container.asks_to_stop().into());
            }
            Ok(packed)
        })?;
        let mut bodies = vec![Vec::new(); self.ranks.count()];
        for (resident, packed) in self.residents.iter().zip(packed) {
            let destination = placement[resident.patch.index];
            if destination != rank {
                put_field(&mut bodies[destination], |body| body.extend(packed));
            }
        }
        Ok(bodies)
    }
}
