//! Reaching a type's serde implementations once its type is erased.

use serde::Serialize;
use std::any::Any;
use std::marker::PhantomData;

/// Views a value as something serializable, if it is of the right type.
pub type AsSerialize = fn(&dyn Any) -> Option<&dyn erased_serde::Serialize>;

pub(crate) fn as_serialize<T: Serialize + 'static>(
    value: &dyn Any,
) -> Option<&dyn erased_serde::Serialize> {
    value.downcast_ref::<T>().map(|value| value as _)
}

/// Lets the `Component` derive ask whether a type is serializable. Method look-up finds the inherent
/// method if its bound holds, and otherwise falls back to [`DetectNothing`].
pub struct Detect<T>(pub PhantomData<T>);

impl<T: Serialize + 'static> Detect<T> {
    /// The type's serializer.
    pub fn serializer(&self) -> Option<AsSerialize> {
        Some(as_serialize::<T>)
    }
}

/// See [`Detect`].
pub trait DetectNothing {
    /// The type has none.
    fn serializer(&self) -> Option<AsSerialize> {
        None
    }
}

impl<T> DetectNothing for Detect<T> {}
