//! Ghosts as bytes: a parcel of payloads, the sender's reach, and then the coordinates of each ghost in turn.

use crate::base::error::{BoxError, SystemResult};
use crate::patches::exchange::Arrival;
use crate::patches::parcel::{Portable, pack, unpack};
use crate::sim::Coordinate;

/// Enough for the reach, and for the front of a parcel of most types.
const USUAL_EXTRA_BYTES: usize = 128;

/// The ghosts for one other patch.
pub(super) struct Ghosts<T> {
    coordinates: Vec<u8>,
    payloads: Vec<T>,
}

impl<T: Portable> Ghosts<T> {
    pub(super) fn new() -> Self {
        Self {
            coordinates: Vec::new(),
            payloads: Vec::new(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.payloads.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.coordinates.clear();
        self.payloads.clear();
    }

    #[inline]
    pub(super) fn push<S: Coordinate, const D: usize>(&mut self, position: [S; D], payload: T) {
        for x in position {
            x.append_le(&mut self.coordinates);
        }
        self.payloads.push(payload);
    }

    pub(super) fn to_body(&self, reach: impl Coordinate) -> Result<Vec<u8>, BoxError> {
        let size = self.coordinates.len() + size_of_val(self.payloads.as_slice());
        let mut body = Vec::with_capacity(size + USUAL_EXTRA_BYTES);
        pack(&self.payloads, &mut body)
            .map_err(|reason| format!("a ghost takes the grid's payload with it, but {reason}"))?;
        reach.append_le(&mut body);
        body.extend_from_slice(&self.coordinates);
        Ok(body)
    }
}

/// Appends the ghosts of a body. A sender with less `reach` would have left some out, so the two must agree.
pub(super) fn read_body<S: Coordinate, const D: usize, T: Portable>(
    Arrival { source, mut body }: Arrival<'_>,
    reach: S,
    ghosts: &mut Vec<([S; D], T)>,
) -> SystemResult {
    let (payloads, size) = (unpack::<T>(&mut body)?, size_of::<S>());
    if body.len() != size * (1 + D * payloads.len()) {
        return Err(format!("the ghosts from patch {source} do not fit this patch's grid").into());
    }
    let number = |index: usize| S::from_le(&body[index * size..][..size]);
    if number(0) != reach {
        let reason = format!(
            "the halo's reach is {reach:?} here, but {:?} on patch {source}; give all patches the same",
            number(0)
        );
        return Err(reason.into());
    }
    let position = |ghost: usize| std::array::from_fn(|axis| number(1 + D * ghost + axis));
    ghosts.extend((0..payloads.len()).map(position).zip(payloads));
    Ok(())
}
