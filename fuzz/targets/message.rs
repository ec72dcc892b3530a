//! Sends each line that is JSON, in each of the four ways in turn, and predicts what becomes of it.

#![no_main]

use weft_ecs::prelude::*;
use weft_ecs::serde_json::{self, Value};
use weft_ecs::{Error, Manager};
use weft_ecs_fuzz::{model, seeds};

const CONTAINERS: [&str; 2] = ["here", "there"];
const MAILBOX_LIMIT: usize = 3;

libfuzzer_sys::fuzz_target!(
    init: seeds::plant("message", seeds::messages()),
    |input: &[u8]| check(input).unwrap()
);

fn container(name: &str, manager: &Manager) -> Result<Container, Error> {
    let builder = model::builder().named(name).manager(manager);
    let mut sim = builder.mailbox_limit(MAILBOX_LIMIT).build()?;
    sim.world_mut().register_transient::<Vec<Value>>();
    sim.world_mut().insert_resource(Vec::<Value>::new());
    let keep = |inbox: Inbox, mut kept: ResMut<Vec<Value>>| kept.extend(inbox);
    sim.add_systems((keep.named("in"), (|| {}).named("deaf")))?;
    Ok(sim)
}

fn check(input: &[u8]) -> Result<(), Error> {
    let manager = Manager::new();
    let [here, there] = CONTAINERS.map(|name| container(name, &manager));
    let (mut sims, mut accepted) = ([here?, there?], [Vec::new(), Vec::new()]);
    for (number, line) in input.split(|&byte| byte == b'\n').enumerate() {
        let Ok(message) = serde_json::from_slice::<Value>(line) else {
            continue;
        };
        let (sent, home) = match number % 4 {
            0 => (sims[0].send(message.clone()), Some(0)),
            1 => (sims[1].handle().send(message.clone()), Some(1)),
            2 => (
                sims[0].world_mut().control()?.send(message.clone()),
                Some(0),
            ),
            _ => (manager.send(message.clone()), None),
        };
        match (sent, predict(&message, home, &accepted)) {
            (Ok(()), Ok(target)) => accepted[target].push(message.to_string()),
            (Err(error), Err(cause)) if error.to_string().contains(&cause) => {}
            (sent, predicted) => panic!("{message} gave {sent:?}, not {predicted:?}"),
        }
    }
    for (sim, mut accepted) in sims.iter_mut().zip(accepted) {
        // Whatever is accepted must not stand in the way of a checkpoint.
        let file = model::saved(sim)?;
        sim.load_from(&*file)?;
        sim.run(2)?;
        let kept = sim.world().resource::<Vec<Value>>()?;
        let mut arrived = Vec::from_iter(kept.iter().map(Value::to_string));
        // Different senders have no order.
        arrived.sort();
        accepted.sort();
        assert_eq!(arrived, accepted);
    }
    Ok(())
}

/// The container that accepts the message, or words of the error.
fn predict(
    message: &Value,
    home: Option<usize>,
    accepted: &[Vec<String>; 2],
) -> Result<usize, String> {
    require("the message", Some(message), "an object")?;
    require("`destination`", message.get("destination"), "an object")?;
    let field = |name: &str| message["destination"].get(name);
    let system = require("`destination.system`", field("system"), "a string")?;
    if let Some(name) = field("container") {
        require("`destination.container`", Some(name), "a string")?;
    }
    if depth(message) > 64 {
        return Err("nested at most 64 deep".into());
    }
    let target = match (field("container"), home) {
        (None, Some(home)) => home,
        (name, _) => {
            let name = require("`destination.container`", name, "a string")?;
            let known = CONTAINERS.iter().position(|known| name == known);
            known.ok_or("there is no container")?
        }
    };
    if system != "in" {
        Err(format!("`{}` has no system", CONTAINERS[target]))
    } else if accepted[target].len() == MAILBOX_LIMIT {
        Err(format!("has {MAILBOX_LIMIT} unread"))
    } else {
        Ok(target)
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn require<'a>(field: &str, value: Option<&'a Value>, kind: &str) -> Result<&'a Value, String> {
    let found = match value.and_then(|value| value.to_string().chars().next()) {
        None => "missing",
        Some('{') => "an object",
        Some('[') => "an array",
        Some('"') => "a string",
        Some('n') => "null",
        Some('t' | 'f') => "a boolean",
        Some(_) => "a number",
    };
    (value.filter(|_| found == kind)).ok_or(format!("{field} must be {kind}, but is {found}"))
}
