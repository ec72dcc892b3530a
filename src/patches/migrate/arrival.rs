//! Decoding the entities that arrive. It may make types known to the world, but changes no entity.

use super::labels::{Labels, unknown};
use crate::base::codec::Saving;
use crate::base::error::BoxError;
use crate::patches::exchange::Arrival;
use crate::patches::fields::{take_field, take_number};
use crate::store::Newcomers;
use crate::world::World;

/// The groups of all the bodies, in order.
pub(super) fn decode(
    world: &mut World,
    labels: &mut Labels,
    arrivals: &[Arrival<'_>],
) -> Result<Vec<Newcomers>, BoxError> {
    let mut groups = Vec::new();
    for &Arrival { source, mut body } in arrivals {
        while !body.is_empty() {
            groups.push(take_group(world, labels, &mut body).map_err(|reason| {
                format!("the entities from patch {source} cannot be taken in, since {reason}")
            })?);
        }
    }
    Ok(groups)
}

fn take_group(
    world: &mut World,
    labels: &mut Labels,
    body: &mut &[u8],
) -> Result<Newcomers, BoxError> {
    let count = take_number(body)?;
    let mut newcomers = Newcomers::new(count);
    while let label @ [_, ..] = take_field(body)? {
        let component = labels.find(world, label)?;
        let info = world.store.components().info(component);
        let (mut listed, piece) = (take_field(body)?, take_field(body)?);
        let mut members = Vec::new();
        while !listed.is_empty() {
            members.push(take_number(&mut listed)?);
        }
        let count = if info.sparse { members.len() } else { count };
        let values = match world.catalogue.saved.of_component(info) {
            Saving::Saved(codec) => (codec.decode(piece, count))
                .map_err(|reason| format!("component `{}` does not load: {reason}", info.name))?,
            Saving::Transient(defaults) => defaults(count),
            Saving::Unknown => return Err(unknown(&info.name).into()),
        };
        newcomers.add(info, info.sparse.then_some(members), values)?;
    }
    Ok(newcomers)
}
