//! A container as JSON, for people and tools to read.

use super::Container;
use super::json_keys::to_json;
use crate::base::entity::Entity;
use crate::base::error::Error;
use crate::world::World;
use serde_json::{Map, Value};

impl Container {
    /// The container as JSON, leaving out empty maps:
    ///
    /// ```json
    /// {"Handle": "main",
    ///  "Entities": {"wolf": {"Handle": "wolf", "Components": {"Health": 10}}},
    ///  "Systems": {"hunt": null}}
    /// ```
    ///
    /// An entity without a handle appears under its id, such as `#7v2`. A component that is not
    /// `Serialize`, and a system with no `export`, appear as `null`. A map's key that JSON does not allow,
    /// such as a struct or a tuple, appears as its JSON text: `"[3,4]"`.
    ///
    /// # Errors
    /// If a component cannot be written as JSON, an entity has two of one name, or an `export` panics.
    pub fn export(&mut self) -> Result<Value, Error> {
        let mut entities = Map::new();
        for entity in self.world.query::<Entity>() {
            let handle = self
                .world
                .handle_of(entity)
                .map_or_else(|| unused_handle(&self.world, entity), str::to_owned);
            let components = export_components(&self.world, entity)?;
            entities.insert(handle.clone(), object(handle, [("Components", components)]));
        }
        let mut systems = Map::new();
        for runner in self.schedule.systems() {
            systems.insert(runner.handle.to_string(), runner.export(&self.world)?);
        }
        Ok(object(
            self.name().to_owned(),
            [("Entities", entities), ("Systems", systems)],
        ))
    }
}

fn unused_handle(world: &World, entity: Entity) -> String {
    let mut handle = format!("#{entity}");
    while world.entity_by_handle(&handle).is_some() {
        handle.insert(0, '#');
    }
    handle
}

fn export_components(world: &World, entity: Entity) -> Result<Map<String, Value>, Error> {
    let mut components = Map::new();
    for info in world.store.components_of(entity) {
        let value = world
            .store
            .get_erased(entity, info.id)
            .zip(info.serializer)
            .and_then(|(value, view)| view(value));
        let value = to_json(&value).map_err(|error| Error::Serialization {
            item: format!("component `{}` of entity {entity}", info.name),
            reason: error.to_string(),
        })?;
        if components.insert(info.name.to_string(), value).is_some() {
            return Err(Error::AmbiguousName {
                name: info.name.to_string(),
            });
        }
    }
    Ok(components)
}

fn object<const N: usize>(handle: String, maps: [(&str, Map<String, Value>); N]) -> Value {
    let mut fields = Map::new();
    fields.insert("Handle".to_owned(), Value::String(handle));
    for (key, map) in maps.into_iter().filter(|(_, map)| !map.is_empty()) {
        fields.insert(key.to_owned(), Value::Object(map));
    }
    Value::Object(fields)
}
