//! No example writes over one of its inputs or other outputs.
//!
//! The examples come from their folder and the options from `--help`, so new ones are tested too.

#![cfg(unix)]

#[path = "support/example.rs"]
mod example;

use example::{Example, Run};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use tempfile::TempDir;

static EPIDEMIC: LazyLock<Example> = LazyLock::new(|| Example::build("epidemic"));

/// Two paths that overlap in a [`furnished_folder`].
const OVERLAPS: [[&str; 2]; 14] = [
    ["file", "file"],
    ["file", "./folder/../file"],
    ["file", "link"],
    ["file", "hard"],
    ["new", "new"],
    ["new", "folder/../new"],
    ["new", "absent/../new"],
    ["new", "dangling"],
    ["folder/new", "folder-link/new"],
    ["folder", "folder-link/"],
    ["folder", "folder/table/part"],
    ["folder", "folder-link/new"],
    ["folder", "hard-part"],
    ["new", "dangling/deeper/new"],
];

/// How many of [`OVERLAPS`] are two names for one place. In the rest, one is inside the other.
const ALIASES: usize = 10;

fn furnished_folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir_all(path("folder/table")).unwrap();
    for (name, hard_link) in [("file", "hard"), ("folder/table/part", "hard-part")] {
        fs::write(path(name), "precious").unwrap();
        fs::hard_link(path(name), path(hard_link)).unwrap();
    }
    for (target, link) in [
        ("file", "link"),
        ("new", "dangling"),
        ("folder", "folder-link"),
    ] {
        symlink(target, path(link)).unwrap();
    }
    folder
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut found = BTreeMap::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(contents(&path));
        }
        found.insert(path.clone(), fs::read(path).ok());
    }
    found
}

/// The examples that are built on `examples/support`. No other may take a path.
fn examples_with_files() -> Vec<String> {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    let mut names = Vec::new();
    for entry in examples.read_dir().unwrap().map(Result::unwrap) {
        let source = fs::read_to_string(entry.path().join("main.rs")).unwrap_or_default();
        let name = entry.file_name().into_string().unwrap();
        if source.contains("support::main(") || source.contains("support::main_on_ranks(") {
            names.push(name);
        } else {
            assert!(!source.contains("PathBuf"), "{name} skips `support::main`");
        }
    }
    names
}

/// Such as `--csv`, or `FILE` for a path that is given without an option.
fn path_options(example: &Example) -> Vec<String> {
    let help = example.run(&["-h"]).success().stdout;
    let option = |line: &str| match Vec::from_iter(line.split_whitespace())[..] {
        ["[FILE]" | "<FILE>", ..] => Some("FILE".to_owned()),
        [option, "<FILE>" | "<DIR>", ..] if option.starts_with("--") => Some(option.to_owned()),
        _ => None,
    };
    help.lines().filter_map(option).collect()
}

/// What the example needs besides the options `given`.
fn required_options(name: &str, given: [&str; 2]) -> &'static str {
    match name {
        "contagion" if given.contains(&"FILE") => "--first 1 --chance 1",
        "contagion" => "--first 1 --chance 1 edges.txt",
        _ => "",
    }
}

#[test]
fn every_pair_of_options_in_every_example_is_refused_before_anything_changes() {
    let folder = furnished_folder();
    let before = contents(folder.path());
    let names = examples_with_files();
    assert!(names.len() >= 7, "{names:?}");
    for name in names {
        let example = Example::build(&name);
        let options = path_options(&example);
        let mut refusals = 0;
        for (a, b) in options
            .iter()
            .flat_map(|a| options.iter().map(move |b| (a, b)))
        {
            let is_resumption = [a, b] == ["--load", "--save"] || [b, a] == ["--load", "--save"];
            let overlaps = &OVERLAPS[if is_resumption { ALIASES } else { 0 }..];
            for [first, second] in overlaps.iter().filter(|_| a != b) {
                let given = [format!("{a} {first}"), format!("{b} {second}")];
                let line = format!("{} {}", given.join(" "), required_options(&name, [a, b]));
                let run = example.run_in(&folder, &line.replace("FILE ", ""));
                // Some options exclude each other whatever their paths.
                if run.stderr.contains("cannot be used with") {
                    break;
                }
                for option in given {
                    run.assert_refused(&format!("`{option}`"));
                }
                assert_eq!(contents(folder.path()), before, "{name} {line}");
                refusals += 1;
            }
        }
        assert!(refusals >= OVERLAPS.len(), "{name}: {options:?}");
    }
}

#[test]
fn paths_that_destroy_nothing_are_allowed() {
    let folder = furnished_folder();
    for options in [
        "--people 9 --save run --csv run.csv --cases folder/run",
        "--load run --save run",
        "--load run --save folder/../run",
        "--people 9 --csv /dev/null --cases /dev/null --trace /dev/null --report /dev/null",
        "--people 9 --csv dangling --cases hard",
    ] {
        EPIDEMIC
            .run_in(&folder, &format!("--passes 1 {options}"))
            .success();
    }
    assert!(folder.path().join("new").is_file() && folder.path().join("dangling").is_symlink());
}

#[test]
fn standard_output_takes_several_outputs_even_when_it_is_a_file() {
    let folder = TempDir::new().unwrap();
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    let redirected = |options: &str| {
        let mut command = EPIDEMIC.command();
        command.stdout(File::create(folder.path().join("out")).unwrap());
        Run::of(command.current_dir(&folder).args(options.split(' ')))
    };
    let apart = EPIDEMIC
        .run_in(&folder, "--people 9 --csv a --cases b")
        .success();
    let expected = read("a") + &read("b") + &apart.stdout;

    let twice = "--people 9 --csv /dev/stdout --cases /dev/stdout";
    assert_eq!(EPIDEMIC.run_in(&folder, twice).success().stdout, expected);
    redirected(twice).success();
    assert_eq!(read("out"), expected);
    redirected("--people 9 --csv out").assert_refused("`--csv out` and standard output");
}

#[test]
fn a_path_that_cannot_be_written_leaves_no_other_output_behind() {
    let folder = furnished_folder();
    symlink("loop", folder.path().join("loop")).unwrap();
    let before = contents(folder.path());
    for path in ["absent/report", "loop"] {
        let options = format!("--people 9 --save a --csv b --cases file --report {path}");
        EPIDEMIC
            .run_in(&folder, &options)
            .assert_refused(&format!("cannot write {path}"));
        assert_eq!(contents(folder.path()), before);
    }
}
