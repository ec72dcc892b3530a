//! How a checkpoint names a component type, and how a load finds the type again.
//!
//! The name alone decides if it can, so that types may move between modules. Paths only settle clashes.

use super::records::{ColumnHead, mismatch};
use crate::base::codec::Saving;
use crate::base::error::{Error, UNNAMED_CRATE_ADVICE};
use crate::base::log::Level;
use crate::base::type_name::{is_spelling_of, telling_path};
use crate::store::{Acquaintance, ComponentId, ComponentInfo, LinkedComponent};
use crate::world::World;

/// What stands for each of `listed` in a file, by its id.
pub(super) fn names_for_file(
    world: &World,
    listed: &[&ComponentInfo],
) -> Result<Vec<ColumnHead>, Error> {
    let linked: Vec<ComponentInfo> = LinkedComponent::all().collect();
    by_id(world, listed, &|info| {
        let infos = world.store.components().infos().iter();
        let known = namesakes(
            info,
            &mut infos
                .filter(|other| other.acquaintance != Acquaintance::Observed)
                .chain(listed.iter().copied()),
        );
        // The loading world may know one that this has yet to meet.
        let all = [&known[..], &namesakes(info, &mut linked.iter())].concat();
        let path = match telling(info, &all) {
            Ok(path) => path,
            Err(_) => telling(info, &known)?,
        };
        let registered = world
            .catalogue
            .saved
            .0
            .get(&info.type_id)
            .and_then(Option::as_ref);
        Ok(ColumnHead {
            name: info.name.to_string(),
            path,
            has_namesake: !known.is_empty(),
            saved_as: (registered.filter(|_| matches!(info.saving, Saving::Unknown)))
                .map(|saved| saved.name.clone()),
            ..ColumnHead::default()
        })
    })
}

/// As [`names_for_file`], but from the state alone: which other types the program has met must not count.
pub(super) fn names_for_digest(
    world: &World,
    listed: &[&ComponentInfo],
) -> Result<Vec<ColumnHead>, Error> {
    by_id(world, listed, &|info| {
        Ok(ColumnHead {
            name: info.name.to_string(),
            path: telling(info, &namesakes(info, &mut listed.iter().copied()))?,
            ..ColumnHead::default()
        })
    })
}

fn by_id(
    world: &World,
    listed: &[&ComponentInfo],
    name: &dyn Fn(&ComponentInfo) -> Result<ColumnHead, Error>,
) -> Result<Vec<ColumnHead>, Error> {
    let mut names = vec![ColumnHead::default(); world.store.components().infos().len()];
    for info in listed {
        names[info.id.index()] = name(info)?;
    }
    Ok(names)
}

/// The paths of the other types of its name.
fn namesakes(
    info: &ComponentInfo,
    among: &mut dyn Iterator<Item = &ComponentInfo>,
) -> Vec<&'static str> {
    let is_namesake =
        |other: &&ComponentInfo| other.name == info.name && other.type_id != info.type_id;
    among.filter(is_namesake).map(|other| other.path).collect()
}

fn telling(info: &ComponentInfo, namesakes: &[&str]) -> Result<Option<String>, Error> {
    if namesakes.is_empty() {
        return Ok(None);
    }
    let path = telling_path(info.path, namesakes).ok_or_else(|| Error::AmbiguousName {
        name: info.name.to_string(),
    })?;
    Ok(Some(path))
}

/// The type that `head` stands for. The world adopts it if it has not met it.
pub(super) fn find_component(
    world: &mut World,
    head: &ColumnHead,
    is_sparse: bool,
) -> Result<ComponentId, Error> {
    let name = &head.name;
    let known: Vec<ComponentInfo> = world.store.components().named(name).cloned().collect();
    let is_programs_own = |info: &ComponentInfo| {
        matches!(
            info.acquaintance,
            Acquaintance::Declared | Acquaintance::Met
        )
    };
    if let ([known], false) = (&known[..], head.has_namesake)
        && is_programs_own(known)
    {
        warn_if_it_is_a_namesake(world, head, known);
        return Ok(known.id);
    }
    let (is_ambiguous_here, mut candidates) = (known.len() > 1, known.clone());
    for stranger in strangers(world, head, is_sparse) {
        let is_new = world.store.components().of_type(stranger.type_id).is_none();
        if is_new
            && candidates
                .iter()
                .all(|other| other.type_id != stranger.type_id)
        {
            candidates.push(stranger);
        }
    }
    let registered = (head.saved_as.as_ref()).and_then(|name| world.catalogue.saved.named(name));
    let only = |fits: &dyn Fn(&ComponentInfo) -> bool| {
        let mut fitting = candidates.iter().filter(|info| fits(info));
        fitting.next().filter(|_| fitting.next().is_none())
    };
    let found = only(&|info| registered.is_some_and(|saved| saved.type_id == info.type_id))
        .or_else(|| only(&|info| has_path_of(head, info)))
        .or_else(|| only(&|_| !head.has_namesake))
        .or_else(|| only(&|info| head.path.is_none() && info.id != ComponentId::UNKNOWN));
    match (found, &head.path) {
        (Some(info), _) => Ok(world.store.adopt(info)),
        (None, Some(path)) if head.has_namesake || is_ambiguous_here => Err(mismatch(format!(
            "several components are named `{name}`, and the one at `{path}` is unknown here; keep it in its module, and call `register` for it"
        ))),
        (None, _) if is_ambiguous_here => Err(Error::AmbiguousName { name: name.clone() }),
        (None, _) => Err(mismatch(match &head.saved_as {
            Some(saved_as) => format!(
                "component `{name}` is unknown here; call `register_saved` for it first, with the name \"{saved_as}\""
            ),
            None => format!(
                "component `{name}` is unknown here; call `register::<{name}>()` on the world first; {UNNAMED_CRATE_ADVICE}"
            ),
        })),
    }
}

fn has_path_of(head: &ColumnHead, info: &ComponentInfo) -> bool {
    (head.path.as_ref()).is_some_and(|path| is_spelling_of(path, info.path))
}

/// The type that the program uses under a name takes that name's values, as it must when it replaces an old
/// version. But the program may instead just not have met the saved type yet.
fn warn_if_it_is_a_namesake(world: &World, head: &ColumnHead, known: &ComponentInfo) {
    if head.path.is_none() || has_path_of(head, known) {
        return;
    }
    if let Some(saved) = strangers(world, head, known.sparse)
        .iter()
        .find(|info| has_path_of(head, info))
    {
        let message = format!(
            "the checkpoint's `{}` is loaded as `{}`, which has its name; to keep them apart, call `register` for both",
            saved.path, known.path
        );
        world.ambient.logger.write(Level::Warning, None, &message);
    }
}

/// The types of this name that the program has, whether or not the world has met them.
fn strangers(world: &World, head: &ColumnHead, is_sparse: bool) -> Vec<ComponentInfo> {
    let linked = LinkedComponent::all().filter(|info| info.name == head.name);
    let registered = world.catalogue.saved.0.values().flatten();
    // A generic type is not linked, and only `register_saved` may have named it.
    let registered = registered
        .filter(|saved| {
            head.saved_as.as_ref() == Some(&saved.name) || (saved.type_name)() == head.name
        })
        .map(|saved| ComponentInfo {
            name: head.name.clone().into(),
            sparse: is_sparse,
            tracked: head.has_ticks,
            ..(saved.assume_component)()
        });
    linked.chain(registered).collect()
}
