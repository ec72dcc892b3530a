//! Entity ids.

use std::fmt;
use std::num::NonZeroU32;

/// The id of an entity: a slot index and the generation of that slot.
///
/// A freed index is reused with a new generation, so a stale id finds nothing. An id means something
/// only in its own world: equal runs give equal ids, so another world may hold a different entity
/// under the same id. Ids sort by index, then by generation.
// `codec/entity_mark.rs` implements `Serialize`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize)]
#[serde(try_from = "u64")]
#[repr(C, align(8))]
pub struct Entity {
    index: u32,
    generation: NonZeroU32,
}

impl Entity {
    /// An id that is never alive, for a field that is filled in later.
    pub const PLACEHOLDER: Self = Self::new(u32::MAX, NonZeroU32::MAX);

    #[inline]
    pub(crate) const fn new(index: u32, generation: NonZeroU32) -> Self {
        Self { index, generation }
    }

    /// The slot. No two living entities of a world share one.
    #[inline]
    pub const fn index(self) -> u32 {
        self.index
    }

    /// Which use of the slot this is, counted from 1.
    #[inline]
    pub const fn generation(self) -> u32 {
        self.generation.get()
    }

    /// The generation in the high 32 bits and the index in the low 32.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        (self.generation() as u64) << 32 | self.index as u64
    }

    /// The inverse of [`to_bits`](Self::to_bits); `None` if the generation is zero.
    #[inline]
    pub const fn from_bits(bits: u64) -> Option<Self> {
        match NonZeroU32::new((bits >> 32) as u32) {
            Some(generation) => Some(Self::new(bits as u32, generation)),
            None => None,
        }
    }
}

impl From<Entity> for u64 {
    fn from(entity: Entity) -> Self {
        entity.to_bits()
    }
}

/// Fails if the generation, the high 32 bits, is zero.
impl TryFrom<u64> for Entity {
    type Error = std::num::TryFromIntError;

    fn try_from(bits: u64) -> Result<Self, Self::Error> {
        Ok(Self::new(
            bits as u32,
            NonZeroU32::try_from((bits >> 32) as u32)?,
        ))
    }
}

/// Prints `7v2` for index 7, generation 2.
impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::PLACEHOLDER {
            return f.write_str("PLACEHOLDER");
        }
        write!(f, "{}v{}", self.index, self.generation)
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
