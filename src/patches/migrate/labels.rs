//! How one patch names a component type to another. Ids will not do, since each world numbers types as it meets them.
//!
//! All patches run one program. So unlike a checkpoint, a label can have the type's whole path beside its name.

use crate::base::codec::Saving;
use crate::base::error::{BoxError, Error};
use crate::patches::fields::{MALFORMED, put_field, take_field};
use crate::store::{ComponentId, ComponentInfo, LinkedComponent};
use crate::world::World;
use rustc_hash::FxHashMap;

pub(super) struct Label {
    pub(super) bytes: Vec<u8>,
    /// Whether every patch is sure to find the type and make its values, whatever it has registered.
    pub(super) is_sure: bool,
}

/// What has been worked out for one world so far. It only saves time.
#[derive(Default)]
pub(super) struct Labels {
    by_component: FxHashMap<ComponentId, Label>,
    components: FxHashMap<Box<[u8]>, ComponentId>,
}

impl Labels {
    pub(super) fn of(&mut self, info: &ComponentInfo) -> &Label {
        self.by_component.entry(info.id).or_insert_with(|| {
            let mut bytes = vec![info.sparse.into(), info.tracked.into()];
            put_field(&mut bytes, |bytes| bytes.extend(info.name.as_bytes()));
            bytes.extend(info.path.as_bytes());
            let linked = Vec::from_iter(LinkedComponent::all().filter(|it| it.path == info.path));
            // Any other was registered, or has a `Default` that runs only on arrival.
            let is_sure = matches!(info.saving, Saving::Saved(_))
                && matches!(&linked[..], [only] if only.type_id == info.type_id);
            Label { bytes, is_sure }
        })
    }

    /// The type that `label` stands for. The world adopts it if it has not met it.
    pub(super) fn find(
        &mut self,
        world: &mut World,
        label: &[u8],
    ) -> Result<ComponentId, BoxError> {
        if let Some(&component) = self.components.get(label) {
            return Ok(component);
        }
        let component = find_anew(world, label)?;
        self.components.insert(label.into(), component);
        Ok(component)
    }
}

fn find_anew(world: &mut World, label: &[u8]) -> Result<ComponentId, BoxError> {
    let (&[sparse, tracked], mut rest) = label.split_first_chunk().ok_or(MALFORMED)?;
    let (name, path) = (
        str::from_utf8(take_field(&mut rest)?)?,
        str::from_utf8(rest)?,
    );
    // A generic type is not linked, and only `register_saved` may have named it.
    let registered = (world.catalogue.saved.0.values().flatten()).map(|saved| ComponentInfo {
        name: name.to_owned().into(),
        sparse: sparse != 0,
        tracked: tracked != 0,
        ..(saved.assume_component)()
    });
    let known = world.store.components().named(name).cloned();
    let mut candidates = (known.chain(LinkedComponent::all()))
        .filter(|info| info.name == name && info.path == path)
        .peekable();
    let fallback = candidates.peek().is_none().then_some(registered);
    let mut candidates =
        candidates.chain((fallback.into_iter().flatten()).filter(|info| info.path == path));
    let Some(found) = candidates.next() else {
        return Err(unknown(name).into());
    };
    let is_ambiguous = candidates.any(|other| other.type_id != found.type_id);
    drop(candidates);
    if is_ambiguous {
        let name = name.to_owned();
        return Err(Error::AmbiguousName { name }.into());
    }
    Ok(world.store.adopt(&found))
}

pub(super) fn unknown(name: &str) -> String {
    format!(
        "component `{name}` is not registered here; call `register_saved` for it on every patch, or `register` \
         if it is transient"
    )
}
