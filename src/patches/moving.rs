//! Moving whole patches between ranks, each as a checkpoint.

use super::driver::{Driver, for_each};
use super::placement;
use super::ranks::Failure;
use crate::base::error::Error;

/// Leaves the patches as they were, or else without some of them.
pub(super) enum MoveError {
    Harmless(Error),
    Lost(Error),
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

    /// All ranks must give the same placement.
    pub(super) fn move_to(&mut self, placement: Vec<usize>) -> Result<(), MoveError> {
        let outgoing = self.pack_leavers(&placement);
        let received = (self.ranks.meet("a move", outgoing)).map_err(MoveError::Harmless)?;
        let (rank, old) = (
            self.ranks.rank(),
            std::mem::replace(&mut self.placement, placement),
        );
        // A patch must have let go of its files before it opens them on its new rank.
        let stopped = self.stop_leavers();
        (self.residents).retain(|it| self.placement[it.patch.index] == rank);
        (self.ranks.all_succeed("the middle of a move", stopped)).map_err(MoveError::Lost)?;

        let mut received = Vec::from_iter(received.iter().map(Vec::as_slice));
        let checkpoints = Vec::from_iter((0..old.len()).map(|patch| {
            let is_arriving = self.placement[patch] == rank && old[patch] != rank;
            is_arriving.then(|| take_checkpoint(&mut received[old[patch]]))
        }));
        let arrived = self.build_missing().and_then(|()| {
            self.for_each(|resident| match checkpoints[resident.patch.index] {
                Some(checkpoint) => resident.container.load_from(checkpoint),
                None => Ok(()),
            })
        });
        self.forget_keys();
        (self
            .ranks
            .all_succeed("the end of a move", arrived.map(drop)))
        .map_err(MoveError::Lost)
    }

    /// For each rank, the checkpoints of the patches that go there, in order, each after its length.
    fn pack_leavers(&mut self, placement: &[usize]) -> Result<Vec<Vec<u8>>, Failure> {
        let rank = self.ranks.rank();
        let checkpoints = self.for_each(|resident| {
            let (destination, mut checkpoint) = (placement[resident.patch.index], Vec::new());
            if destination == rank {
                // Whether a move is refused, and when systems start, must not depend on which patches go.
                resident.container.prepare_to_save()?;
                return crate::state::check_for_file(&mut resident.container).map(|()| None);
            }
            resident.container.save_to(&mut checkpoint)?;
            Ok(Some((destination, checkpoint)))
        })?;
        let mut bodies = vec![Vec::new(); self.ranks.count()];
        for (destination, checkpoint) in checkpoints.into_iter().flatten() {
            bodies[destination].extend((checkpoint.len() as u64).to_le_bytes());
            bodies[destination].extend(checkpoint);
        }
        Ok(bodies)
    }

    fn stop_leavers(&mut self) -> Result<(), Failure> {
        let (placement, rank) = (&self.placement, self.ranks.rank());
        let residents = self.residents.iter_mut().map(|it| (it.patch.index, it));
        let leavers = Vec::from_iter(residents.filter(|&(patch, _)| placement[patch] != rank));
        for_each(&self.pool, leavers.into_iter(), |_, it| it.container.stop()).map(drop)
    }
}

fn take_checkpoint<'a>(bytes: &mut &'a [u8]) -> &'a [u8] {
    let (length, rest) = bytes.split_first_chunk().expect("a rank sent it whole");
    let (checkpoint, rest) = rest.split_at(u64::from_le_bytes(*length) as usize);
    *bytes = rest;
    checkpoint
}
