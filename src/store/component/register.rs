//! The component types that a world has met.

use super::Component;
use super::info::{Acquaintance, ComponentId, ComponentInfo, options_differ};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::any::TypeId;
use std::hash::BuildHasher;

/// The component types that a world has met. Registering needs `&mut`, so no race decides an id.
pub struct Components {
    infos: Vec<ComponentInfo>,
    /// The types that the program has used.
    ids: FxHashMap<TypeId, ComponentId>,
    /// The types that only a checkpoint or a snapshot has brought.
    adopted: FxHashMap<TypeId, ComponentId>,
    /// The first type to come for each [`shortcut`]. Finding one here is a single comparison, since the
    /// compiler works out the position.
    shortcuts: Box<[(TypeId, ComponentId); SHORTCUTS]>,
    /// The number of the world's patch, or 0. It is here because query data sees nothing else of its world.
    pub(crate) patch: u32,
}

const SHORTCUTS: usize = 128;

#[inline(always)]
fn shortcut<T: 'static>() -> usize {
    FxBuildHasher.hash_one(TypeId::of::<T>()) as usize % SHORTCUTS
}

impl Default for Components {
    fn default() -> Self {
        Self {
            infos: Vec::new(),
            ids: FxHashMap::default(),
            adopted: FxHashMap::default(),
            // The register itself is no component.
            shortcuts: Box::new([(TypeId::of::<Self>(), ComponentId::UNKNOWN); SHORTCUTS]),
            patch: 0,
        }
    }
}

impl Components {
    #[inline]
    pub(crate) fn id<T: Component>(&self) -> ComponentId {
        match self.shortcuts[shortcut::<T>()] {
            (type_id, id) if type_id == TypeId::of::<T>() => id,
            _ => self.look_up(TypeId::of::<T>(), (T::SPARSE, T::TRACKED)),
        }
    }

    #[inline(never)]
    fn look_up(&self, type_id: TypeId, options: (bool, bool)) -> ComponentId {
        (self.ids.get(&type_id).copied())
            .or_else(|| self.look_up_adopted(type_id, options))
            .unwrap_or(ComponentId::UNKNOWN)
    }

    /// `options` says whether the type is sparse, and whether it is tracked.
    fn look_up_adopted(&self, type_id: TypeId, options: (bool, bool)) -> Option<ComponentId> {
        let info = self.info(*self.adopted.get(&type_id)?);
        if (info.sparse, info.tracked) != options {
            options_differ(&info.name);
        }
        Some(info.id)
    }

    pub(crate) fn register<T: Component>(&mut self) -> ComponentId {
        match self.ids.get(&TypeId::of::<T>()) {
            Some(&id) => id,
            None => self.add(ComponentInfo::of::<T>(), shortcut::<T>()),
        }
    }

    #[cold]
    fn add(&mut self, info: ComponentInfo, shortcut: usize) -> ComponentId {
        let type_id = info.type_id;
        let id = match self.look_up_adopted(type_id, (info.sparse, info.tracked)) {
            Some(id) => {
                self.infos[id.index()] = ComponentInfo { id, ..info };
                self.adopted.remove(&type_id);
                id
            }
            None => self.push(info),
        };
        self.ids.insert(type_id, id);
        if self.shortcuts[shortcut].1 == ComponentId::UNKNOWN {
            self.shortcuts[shortcut] = (type_id, id);
        }
        id
    }

    fn push(&mut self, info: ComponentInfo) -> ComponentId {
        let id = ComponentId(self.infos.len() as u32);
        self.infos.push(ComponentInfo { id, ..info });
        id
    }

    pub(in crate::store) fn set_acquaintance(
        &mut self,
        id: ComponentId,
        acquaintance: Acquaintance,
    ) {
        self.infos[id.index()].acquaintance = acquaintance;
    }

    pub(crate) fn of_type(&self, type_id: TypeId) -> Option<&ComponentInfo> {
        let id = self
            .ids
            .get(&type_id)
            .or_else(|| self.adopted.get(&type_id));
        id.map(|&id| self.info(id))
    }

    /// Gives a type from elsewhere an id here, unless it has one.
    pub(in crate::store) fn adopt(&mut self, info: &ComponentInfo) -> ComponentId {
        if let Some(known) = self.of_type(info.type_id) {
            return known.id;
        }
        let acquaintance = match info.acquaintance {
            Acquaintance::Assumed => Acquaintance::Assumed,
            _ => Acquaintance::Adopted,
        };
        let id = self.push(ComponentInfo {
            acquaintance,
            ..info.clone()
        });
        self.adopted.insert(info.type_id, id);
        id
    }

    /// Forgets the types that were adopted since there were `count`, unless the program has used them. No
    /// table may have them. Their ids stay taken if a later one is in use.
    pub(in crate::store) fn disown_since(&mut self, count: usize) {
        for position in (count..self.infos.len()).rev() {
            if self.adopted.remove(&self.infos[position].type_id).is_none() {
                continue;
            }
            if position + 1 == self.infos.len() {
                self.infos.pop();
            } else {
                self.infos[position] = ComponentInfo {
                    id: ComponentId(position as u32),
                    ..ComponentInfo::assumed::<Self>()
                };
            }
        }
    }

    pub(crate) fn info(&self, id: ComponentId) -> &ComponentInfo {
        &self.infos[id.index()]
    }

    pub(crate) fn named(&self, name: &str) -> impl Iterator<Item = &ComponentInfo> {
        (self.infos.iter())
            .filter(move |info| info.name == name && info.type_id != TypeId::of::<Self>())
    }

    /// Every type, by [`ComponentId::index`].
    pub(crate) fn infos(&self) -> &[ComponentInfo] {
        &self.infos
    }
}
