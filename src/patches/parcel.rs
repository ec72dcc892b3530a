//! Values of one type as bytes for another patch.

use super::fields::{put_field, put_number, take_field, take_number};
use crate::base::codec::{AnySlice, Codec, Stuck};
use crate::base::error::BoxError;
use crate::base::type_name::short_name;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::any::Any;

/// What can go to another patch.
pub trait Portable: Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Portable for T {}

/// The mend for whatever names an entity by its id.
pub(super) const USE_KEYS: &str = "refer to entities by `Key` or `Address` instead";

/// Why a value cannot leave its patch, as the rest of a sentence about it.
pub(super) fn explain(stuck: &Stuck) -> String {
    match stuck {
        Stuck::HoldsEntity => {
            format!("holds an `Entity`, which would name a stranger there; {USE_KEYS}")
        }
        Stuck::Refused(reason) => format!("cannot be encoded: {reason}"),
    }
}

/// Appends a parcel to `bytes`, or else nothing. It refuses values that hold an `Entity`, or would not come back
/// as they are.
pub(super) fn pack<T: Portable>(values: &[T], bytes: &mut Vec<u8>) -> Result<(), BoxError> {
    let (start, mut packed) = (bytes.len(), Ok(()));
    put_number(bytes, values.len());
    put_field(bytes, |bytes| {
        if !values.is_empty() {
            packed = Codec::of::<T>().encode_to_travel(AnySlice::new(values), bytes);
        }
    });
    packed.map_err(|stuck| {
        bytes.truncate(start);
        let (name, reason) = (short_name::<T>(), explain(&stuck));
        format!("a `{name}` cannot go to another patch, since it {reason}").into()
    })
}

/// Takes one parcel from the front of `bytes`.
pub(super) fn unpack<T: Portable>(bytes: &mut &[u8]) -> Result<Vec<T>, BoxError> {
    let (count, piece) = (take_number(bytes)?, take_field(bytes)?);
    if count == 0 {
        return Ok(Vec::new());
    }
    let values: Box<dyn Any> = Codec::of::<T>().decode(piece, count)?;
    Ok(*values.downcast().expect("a codec makes its own type"))
}
