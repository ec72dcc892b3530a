//! Reading a message's address.

use crate::error::Error;
use serde_json::Value;

/// Where a message is going.
pub(super) struct Address {
    /// `None` is the container that it was given to.
    pub(super) container: Option<String>,
    pub(super) system: String,
}

impl Address {
    pub(super) fn of(message: &Value) -> Result<Self, Error> {
        let fields = expect("the message", "an object", Some(message), Value::as_object)?;
        let destination = expect(
            "`destination`",
            "an object",
            fields.get("destination"),
            Value::as_object,
        )?;
        let system = expect(
            "`destination.system`",
            "a string",
            destination.get("system"),
            Value::as_str,
        )?;
        let container = destination
            .get("container")
            .map(|name| container_name(Some(name)))
            .transpose()?;
        Ok(Self {
            container: container.map(str::to_owned),
            system: system.to_owned(),
        })
    }

    /// For a sender that has no container of its own.
    pub(super) fn required_container(&self) -> Result<&str, Error> {
        self.container
            .as_deref()
            .map_or_else(|| container_name(None), Ok)
    }
}

fn container_name(value: Option<&Value>) -> Result<&str, Error> {
    expect("`destination.container`", "a string", value, Value::as_str)
}

fn expect<'a, T>(
    field: &'static str,
    expected: &'static str,
    value: Option<&'a Value>,
    read: impl Fn(&'a Value) -> Option<T>,
) -> Result<T, Error> {
    let found = match value {
        None => "missing",
        Some(Value::Null) => "null",
        Some(Value::Bool(_)) => "a boolean",
        Some(Value::Number(_)) => "a number",
        Some(Value::String(_)) => "a string",
        Some(Value::Array(_)) => "an array",
        Some(Value::Object(_)) => "an object",
    };
    value.and_then(read).ok_or(Error::MalformedMessage {
        field,
        expected,
        found,
    })
}
