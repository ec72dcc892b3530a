//! Reaching a type's serde implementations once its type is erased.

mod strict;

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::any::Any;
use std::io::Read;
use std::marker::PhantomData;
use strict::Whole;

pub(crate) type AnyValue = Box<dyn Any + Send + Sync>;
pub(crate) type ReadError = ciborium::de::Error<std::io::Error>;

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
        self.as_ptr().cast()
    }
}

/// How one type is written to a checkpoint and read back.
#[derive(Clone, Copy)]
pub struct Codec {
    pub(crate) view: AsSerialize,
    pub(crate) read_one: fn(&mut dyn Read) -> Result<AnyValue, ReadError>,
    pub(crate) read_many: fn(&mut dyn Read) -> Result<Box<dyn Batch>, ReadError>,
}

impl Codec {
    pub(crate) fn of<T: Serialize + DeserializeOwned + Send + Sync + 'static>() -> Self {
        Self {
            view: as_serialize::<T>,
            read_one: |bytes| Ok(Box::new(read_cbor::<T>(bytes)?)),
            read_many: |bytes| Ok(Box::new(read_cbor::<Vec<T>>(bytes)?)),
        }
    }
}

/// Reads one CBOR item, none of which may be skipped.
pub(crate) fn read_cbor<T: DeserializeOwned>(bytes: &mut dyn Read) -> Result<T, ReadError> {
    ciborium::from_reader(bytes).map(|Whole(value)| value)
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
