//! Reaching a type's serde implementations once its type is erased.

mod any_slice;
#[cfg(feature = "checkpoint")]
mod cbor;
#[cfg(feature = "checkpoint")]
mod cursor;
mod entity_mark;
#[cfg(feature = "checkpoint")]
mod hashing;
#[cfg(feature = "checkpoint")]
mod packed;
mod refusal;

pub(crate) use any_slice::AnySlice;
#[cfg(feature = "checkpoint")]
pub(crate) use cbor::{encoded_len, read_cbor, write_cbor};
#[cfg(feature = "checkpoint")]
pub(crate) use hashing::ValueHasher;
#[cfg(feature = "checkpoint")]
pub(crate) use packed::EncodeError;
#[cfg(feature = "patches")]
pub(crate) use packed::{Pieces, Stuck};
#[cfg(feature = "checkpoint")]
pub(crate) use refusal::Refusal;

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::any::Any;
use std::marker::PhantomData;

pub(crate) type AnyValue = Box<dyn Any + Send + Sync>;

/// Views a value as something serializable, if it is of the right type.
pub type AsSerialize = fn(&dyn Any) -> Option<&dyn erased_serde::Serialize>;

pub(crate) fn as_serialize<T: Serialize + 'static>(
    value: &dyn Any,
) -> Option<&dyn erased_serde::Serialize> {
    value.downcast_ref::<T>().map(|value| value as _)
}

/// A `Vec` of some type. Only this module implements it.
pub trait Batch: Any + Send {
    fn len(&self) -> usize;

    fn item(&self, index: usize) -> &dyn Any;

    /// Gives up the values, which stay where they are until the batch is dropped.
    fn forget_items(&mut self) -> *const u8;
}

impl<T: Send + 'static> Batch for Vec<T> {
    fn len(&self) -> usize {
        Vec::len(self)
    }

    fn item(&self, index: usize) -> &dyn Any {
        &self[index]
    }

    fn forget_items(&mut self) -> *const u8 {
        // SAFETY: a shorter length is always valid, and only leaks.
        unsafe { self.set_len(0) };
        self.as_mut_ptr().cast_const().cast()
    }
}

/// How one type is written to a checkpoint and read back.
#[derive(Clone, Copy)]
pub struct Codec {
    pub(crate) view: AsSerialize,
    #[cfg(feature = "checkpoint")]
    pub(crate) read_one: cbor::Reader<AnyValue>,
    #[cfg(feature = "checkpoint")]
    pub(crate) read_many: cbor::Reader<Box<dyn Batch>>,
    #[cfg(feature = "checkpoint")]
    typed: packed::Typed,
}

impl Codec {
    pub(crate) fn of<T: Serialize + DeserializeOwned + Send + Sync + 'static>() -> Self {
        Self {
            view: as_serialize::<T>,
            #[cfg(feature = "checkpoint")]
            read_one: cbor::read_one::<T>,
            #[cfg(feature = "checkpoint")]
            read_many: cbor::read_many::<T>,
            #[cfg(feature = "checkpoint")]
            typed: packed::Typed::of::<T>(),
        }
    }
}

/// What a checkpoint does with a component type.
#[derive(Clone, Copy)]
pub enum Saving {
    /// It refuses to save any value.
    Unknown,
    /// It saves the values.
    Saved(Codec),
    /// It saves who has one, and makes this many default values on loading.
    Transient(fn(usize) -> Box<dyn Batch>),
}

impl Saving {
    /// For `#[component(transient)]`.
    pub fn transient<T: Default + Send + 'static>() -> Self {
        Self::Transient(|count| {
            Box::new(
                std::iter::repeat_with(T::default)
                    .take(count)
                    .collect::<Vec<T>>(),
            )
        })
    }
}

/// Lets the `Component` derive ask what a type implements. Method look-up finds an inherent method if
/// its bound holds, and otherwise falls back to [`DetectNothing`].
pub struct Detect<T>(pub PhantomData<T>);

impl<T: Serialize + 'static> Detect<T> {
    /// The type's serializer.
    pub fn serializer(&self) -> Option<AsSerialize> {
        Some(as_serialize::<T>)
    }
}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Detect<T> {
    /// The type can be saved.
    pub fn saving(&self) -> Saving {
        Saving::Saved(Codec::of::<T>())
    }
}

/// See [`Detect`].
pub trait DetectNothing {
    /// The type has none.
    fn serializer(&self) -> Option<AsSerialize> {
        None
    }

    /// The type cannot be saved.
    fn saving(&self) -> Saving {
        Saving::Unknown
    }
}

impl<T> DetectNothing for Detect<T> {}
