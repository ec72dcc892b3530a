//! How the packer notices an entity's id, wherever in a value that is.

use super::refusal::Refusal;
use crate::base::entity::Entity;
use serde::{Serialize, Serializer};
use std::any::type_name;

/// The name of a newtype, which changes no byte of a piece or a digest. No Rust type can have it.
pub(super) const ENTITY_MARK: &str = "an entity";

/// An id is its [bits](Entity::to_bits), as a plain `u64`.
impl Serialize for Entity {
    #[inline]
    fn serialize<S>(&self, serializer: S) -> Result<S::Ok, S::Error>
    where
        S: Serializer,
    {
        // Other formats might show the mark. The error type tells ours apart even through serde's adapters for
        // flattened and tagged types, and it goes by name because it need not be `'static`.
        if type_name::<S::Error>() == type_name::<Refusal>() && *self != Self::PLACEHOLDER {
            serializer.serialize_newtype_struct(ENTITY_MARK, &self.to_bits())
        } else {
            serializer.serialize_u64(self.to_bits())
        }
    }
}
