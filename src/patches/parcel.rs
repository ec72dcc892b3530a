//! Values of one type as bytes for another patch.

use crate::base::codec::{AnySlice, Codec};
use crate::base::error::BoxError;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::any::Any;

/// What can go to another patch.
pub trait Portable: Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Portable for T {}

/// Appends a parcel to `bytes`. It refuses values that would not come back as they are.
pub(super) fn pack<T: Portable>(values: &[T], bytes: &mut Vec<u8>) -> Result<(), BoxError> {
    let start = bytes.len() + 16;
    bytes.resize(start, 0);
    if !values.is_empty() {
        Codec::of::<T>().encode(AnySlice::new(values), bytes)?;
    }
    let sizes = [values.len(), bytes.len() - start].map(|size| (size as u64).to_le_bytes());
    bytes[start - 16..start].copy_from_slice(sizes.as_flattened());
    Ok(())
}

/// Takes one parcel from the front of `bytes`.
pub(super) fn unpack<T: Portable>(bytes: &mut &[u8]) -> Result<Vec<T>, BoxError> {
    let cut_short = "a parcel is cut short";
    let sizes = bytes.split_off(..16).ok_or(cut_short)?.as_chunks().0;
    let [count, length] = [0, 1].map(|field| u64::from_le_bytes(sizes[field]) as usize);
    let piece = bytes.split_off(..length).ok_or(cut_short)?;
    if count == 0 {
        return Ok(Vec::new());
    }
    let values: Box<dyn Any> = Codec::of::<T>().decode(piece, count)?;
    Ok(*values.downcast().expect("a codec makes its own type"))
}
