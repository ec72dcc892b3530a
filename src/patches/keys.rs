//! Finding the entity that has a key.
//!
//! In a cut by key, the key says which patch to ask. In a cut by place an entity may be anywhere, so each key has a
//! *home*, a patch that is told where the key is, and that forwards its mail.

use super::key::Key;
use super::patch::Patch;
use crate::base::entity::Entity;
use crate::base::error::BoxError;
use crate::world::World;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

/// A transient resource. It is brought up to date from the components alone, so it needs no saving, and no look-up
/// depends on its history.
#[derive(Default)]
pub(super) struct KeyIndex {
    entities: FxHashMap<Key, Entity>,
    /// The same pairs by entity index, which makes it cheap to see that one is unchanged.
    by_index: Vec<Option<(Entity, Key)>>,
    /// The patch of each key whose home this is.
    directory: FxHashMap<Key, usize>,
}

/// The keys that have left a patch or come to it.
#[derive(Default)]
pub(super) struct KeyChanges {
    pub(super) gone: Vec<Key>,
    pub(super) new: Vec<Key>,
}

/// Whether mail to a key must go by way of its home.
pub(super) fn has_homes(patch: &Patch) -> bool {
    patch.cut.boxes().is_some() && patch.count() > 1
}

/// The patch that mail to `key` goes to first.
pub(super) fn first_stop(patch: &Patch, key: Key) -> usize {
    if has_homes(patch) {
        return (xxh3_64(&key.0.to_le_bytes()) % patch.count() as u64) as usize;
    }
    patch.cut.owner(key).expect("every key has an owner")
}

impl KeyIndex {
    /// Lends out the world's index. After a failure there is none, so the next use starts afresh and fails alike.
    pub(super) fn with<T>(
        world: &mut World,
        work: impl FnOnce(&mut Self, &mut World) -> Result<T, BoxError>,
    ) -> Result<T, BoxError> {
        let mut index = world.remove_resource().unwrap_or_default();
        let result = work(&mut index, world)?;
        world.insert_transient(index);
        Ok(result)
    }

    pub(super) fn entity(&self, key: Key) -> Option<Entity> {
        self.entities.get(&key).copied()
    }

    pub(super) fn patch(&self, key: Key) -> Option<usize> {
        self.directory.get(&key).copied()
    }

    pub(super) fn refresh(&mut self, world: &World, patch: &Patch) -> Result<KeyChanges, BoxError> {
        let (keyed, mut new) = (world.query::<(Entity, &Key)>(), Vec::new());
        for (entity, &key) in keyed.iter() {
            if self.by_index.get(entity.index() as usize) != Some(&Some((entity, key))) {
                new.push((entity, key));
            }
        }
        let mut changes = KeyChanges::default();
        if keyed.len() - new.len() < self.entities.len() {
            let is_gone = |&mut (entity, key): &mut (Entity, Key)| world.get(entity) != Some(&key);
            let gone = (self.by_index.iter_mut()).filter_map(|known| known.take_if(is_gone));
            changes.gone.extend(gone.map(|(_, key)| key));
            (changes.gone.iter()).for_each(|key| _ = self.entities.remove(key));
        }
        let mut repeated = Vec::new();
        for (entity, key) in new {
            let index = entity.index() as usize;
            (self.by_index).resize(self.by_index.len().max(index + 1), None);
            self.by_index[index] = Some((entity, key));
            repeated.extend(self.entities.insert(key, entity).map(|_| key));
            changes.new.push(key);
        }
        refuse_repeats(repeated)?;
        let is_astray = |key: &&Key| !has_homes(patch) && first_stop(patch, **key) != patch.index;
        if let Some(key) = changes.new.iter().filter(is_astray).min() {
            return Err(format!(
                "an entity has {key:?}, which the cut puts on patch {}, so no mail would find it; \
                 spawn only what `Patch::owns`, or add `migrate(|key: &Key| *key)` first",
                first_stop(patch, *key)
            )
            .into());
        }
        Ok(changes)
    }

    /// Takes in what other patches have said of the keys whose home this is.
    pub(super) fn learn(&mut self, changes: &[(usize, KeyChanges)]) -> Result<(), BoxError> {
        // A key that has migrated is gone from one patch and new on another.
        for key in changes.iter().flat_map(|(_, changes)| &changes.gone) {
            self.directory.remove(key);
        }
        let mut repeated = Vec::new();
        for (patch, changes) in changes {
            for &key in &changes.new {
                repeated.extend(self.directory.insert(key, *patch).map(|_| key));
            }
        }
        refuse_repeats(repeated)
    }
}

fn refuse_repeats(keys: Vec<Key>) -> Result<(), BoxError> {
    keys.into_iter().min().map_or(Ok(()), |key| {
        Err(format!("two entities have {key:?}; give each a key of its own").into())
    })
}
