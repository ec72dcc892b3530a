//! Each target's first inputs.

use crate::framing::{seal, unseal};
use crate::model;
use std::fs;
use std::path::Path;

pub const PATTERNS: [&str; 8] = [
    "test/* test/a test/a/b",
    "test/**/* test/a test/a/b test",
    "**/hit hit a/b/hit wolfhit",
    "{wolf,sheep{,/**}}/born wolf/born sheep/a/born",
    "level/[a-c][!0-9]? level/ax. level/a0/",
    r"really\?[]-] really?] really!-",
    "caf??/é* café/été",
    "*.{a,b}. x.a. ..",
];

/// All are small: one with a full frame or chunk would take most of the running time.
pub fn checkpoints() -> Result<Vec<Vec<u8>>, weft_ecs::Error> {
    let mut files = vec![model::saved(&mut model::new()?)?];
    for (ships, passes) in [(0, 0), (4, 1), (6, 3), (2, 7)] {
        let mut sim = model::new()?;
        sim.run(passes)?;
        model::populate(&mut sim, ships)?;
        files.push(model::saved(&mut sim)?);
        sim.run(2)?;
        files.push(model::saved(&mut sim)?);
    }
    let mut inputs = Vec::from_iter(files.iter().map(|file| unseal(file)));
    assert!(inputs.iter().map(|input| seal(input)).eq(files.clone()));
    // One with its frames, to try those too.
    inputs.push(files.swap_remove(0));
    Ok(inputs)
}

pub fn messages() -> Vec<String> {
    let deep = format!("{}{}", "[".repeat(63), "]".repeat(63));
    let lines = [
        r#"{"destination":{"system":"in"},"a":[1,-2,0.1,1e300,"\u00e9",null,{"b":true}]}"#,
        r#"{"destination":{"container":"there","system":"in"}}"#,
        r#"{"destination":{"container":"here","system":"deaf"}}"#,
        r#"{"destination":{"container":null,"system":[]}}"#,
        &format!(r#"{{"destination":{{"system":"in"}},"a":{deep}}}"#),
    ];
    Vec::from(lines.map(|line| [line; 5].join("\n")))
}

/// Writes `inputs` into the folder from which cargo-fuzz reads the corpus of `target`.
pub fn plant(target: &str, inputs: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let folder = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus")).join(target);
    fs::create_dir_all(&folder).expect("the corpus is writable");
    for (number, input) in inputs.into_iter().enumerate() {
        fs::write(folder.join(format!("seed-{number}")), input).expect("the corpus is writable");
    }
}
