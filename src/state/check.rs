//! Finding any type that cannot be saved, before a file or a snapshot is touched. It looks at no value.

use super::kept::ListedSystem;
use super::naming::names_for_file;
use super::tables::{ListedTables, unsaveable};
use super::values::ListedValues;
use super::visit::{ContainerVisitor, Visitor, visit_container};
use crate::base::codec::Saving;
use crate::base::error::Error;
use crate::container::{Container, Timeline};
use crate::schedule::Roster;
use crate::store::{ComponentInfo, TableValues};
use crate::system::Runner;
use crate::world::{SavedHandler, World};
use std::sync::Arc;

pub(crate) fn check_for_file(container: &mut Container) -> Result<(), Error> {
    let components =
        |world: &World| names_for_file(world, &ListedTables::of(world)?.components()).map(drop);
    visit_container(container, &mut TypeCheck(components))
}

pub(super) fn check_for_snapshot(container: &mut Container) -> Result<(), Error> {
    let components = |world: &World| {
        let is_stuck = |info: &&ComponentInfo| {
            info.copier.is_none()
                && matches!(world.catalogue.saved.of_component(info), Saving::Unknown)
        };
        let tables = world
            .store
            .table_values()
            .chain(world.store.sparse_values());
        let mut infos = tables
            .filter(|table| !table.entities().is_empty())
            .flat_map(TableValues::components);
        infos
            .find(is_stuck)
            .map_or(Ok(()), |info| Err(unsaveable(info)))
    };
    visit_container(container, &mut TypeCheck(components))
}

type CheckComponents = fn(&World) -> Result<(), Error>;

struct TypeCheck(CheckComponents);

impl Visitor for TypeCheck {
    fn entities(&mut self, world: &World) -> Result<(), Error> {
        (self.0)(world)
    }

    fn values(&mut self, world: &World) -> Result<(), Error> {
        ListedValues::of(world).map(drop)
    }

    fn handlers(&mut self, _: &Arc<[SavedHandler]>) -> Result<(), Error> {
        Ok(())
    }

    fn system(&mut self, runner: &mut Runner, world: &World) -> Result<(), Error> {
        ListedSystem::of(runner, world).map(drop)
    }
}

impl ContainerVisitor for TypeCheck {
    fn timeline(&mut self, _: Timeline) -> Result<(), Error> {
        Ok(())
    }

    fn roster(&mut self, _: Arc<Roster>) -> Result<(), Error> {
        Ok(())
    }
}
