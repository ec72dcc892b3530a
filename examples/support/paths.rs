//! Keeping a program from writing over one of its inputs or other outputs.
//!
//! The paths come from the parsed command line, so a new option is covered with no further step. It is
//! enough that its type is `PathBuf`, or that its value is called `FILE` or `DIR`.

use super::Failure;
use clap::{Arg, ArgMatches, Command, ValueHint};
use same_file::{Handle, is_same_file};
use std::path::{Component, Path, PathBuf};

/// As many symbolic links as Linux follows before it takes them for a loop.
const MOST_LINKS: u32 = 40;

/// How deep the examples' folders go: a folder of tables, each a folder of files.
const FOLDER_DEPTH: u32 = 2;

/// Fails if two options lead to one file, or one leads into the other's folder. It creates nothing.
pub fn refuse_overlaps(command: &Command, matches: &ArgMatches) -> Result<(), Failure> {
    let places = places(command, matches);
    for (index, place) in places.iter().enumerate() {
        if place.is_standard_output() {
            let option = &place.option;
            return Err(format!("{option} and standard output cannot use the same file").into());
        }
        for earlier in &places[..index] {
            refuse_overlap(earlier, place)?;
        }
    }
    Ok(())
}

/// Whether `path` is one of the system's names for standard output, wherever that leads.
pub fn names_standard_output(path: &Path) -> bool {
    let names = ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"];
    cfg!(unix) && names.map(Path::new).contains(&path)
}

fn refuse_overlap(a: &Place, b: &Place) -> Result<(), Failure> {
    if is_same(&a.resolved, &b.resolved) {
        // A checkpoint is read whole before the run, and is replaced only by a whole one.
        if let ("load", "save") | ("save", "load") = (a.id, b.id) {
            return Ok(());
        }
        let kind = if a.resolved.is_dir() {
            "folder"
        } else {
            "file"
        };
        return Err(format!(
            "two options name the {kind} {}: {} and {} cannot use the same {kind}",
            a.resolved.display(),
            a.option,
            b.option
        )
        .into());
    }
    for (inner, outer) in [(a, b), (b, a)] {
        if outer.contains(inner) {
            let (inner, outer) = (&inner.option, &outer.option);
            return Err(format!("{inner} is inside {outer}; give it a path outside").into());
        }
    }
    Ok(())
}

/// A file or folder that an option names. It need not exist.
struct Place<'a> {
    id: &'a str,
    /// The option and its value, as the user typed them.
    option: String,
    resolved: PathBuf,
}

impl Place<'_> {
    fn contains(&self, other: &Self) -> bool {
        let (folder, path) = (&self.resolved, &other.resolved);
        path.ancestors().any(|above| is_same(above, folder))
            || (path.is_file() && has_link_to(folder, path, FOLDER_DEPTH))
    }

    fn is_standard_output(&self) -> bool {
        self.resolved.is_file()
            && matches!(
                (Handle::stdout(), Handle::from_path(&self.resolved)),
                (Ok(stdout), Ok(file)) if stdout == file
            )
    }
}

fn places<'a>(command: &'a Command, matches: &ArgMatches) -> Vec<Place<'a>> {
    let mut found = Vec::new();
    for argument in command.get_arguments().filter(|&arg| takes_a_path(arg)) {
        let id = argument.get_id().as_str();
        let name = match argument.get_long() {
            Some(long) => format!("--{long}"),
            None => id.to_uppercase(),
        };
        let paths = matches.get_raw(id).into_iter().flatten().map(Path::new);
        found.extend(paths.filter(|path| !is_stream(path)).map(|path| Place {
            id,
            option: format!("`{name} {}`", path.display()),
            resolved: resolve(&Path::new(".").join(path), MOST_LINKS),
        }));
    }
    if let Some((name, matches)) = matches.subcommand()
        && let Some(command) = command.find_subcommand(name)
    {
        found.extend(places(command, matches));
    }
    found
}

fn takes_a_path(argument: &Arg) -> bool {
    let mut names = argument.get_value_names().into_iter().flatten();
    argument.get_value_hint() == ValueHint::AnyPath
        || names.any(|name| name == "FILE" || name == "DIR")
}

/// A device or a pipe holds nothing that a second writer could destroy.
fn is_stream(path: &Path) -> bool {
    names_standard_output(path) || (path.exists() && !is_stored(path))
}

fn is_stored(path: &Path) -> bool {
    path.is_file() || path.is_dir()
}

/// Like `canonicalize`, but also for a path that does not exist yet, or a symbolic link to one.
fn resolve(path: &Path, links_left: u32) -> PathBuf {
    if let Ok(resolved) = path.canonicalize() {
        return resolved;
    }
    let mut components = path.components();
    let Some(last) = components.next_back() else {
        return PathBuf::new();
    };
    let mut folder = resolve(components.as_path(), links_left);
    if last == Component::ParentDir {
        folder.pop();
        return folder;
    }
    match folder.join(last).read_link() {
        Ok(target) if links_left > 0 => resolve(&folder.join(target), links_left - 1),
        _ => folder.join(last),
    }
}

/// Both paths are resolved.
fn is_same(a: &Path, b: &Path) -> bool {
    // The comparison opens both, which would wait for ever on a pipe.
    if is_stored(a) && is_stored(b) {
        return a == b || is_same_file(a, b).unwrap_or(false);
    }
    let disks_ignore_case = cfg!(any(windows, target_os = "macos"));
    a == b || (disks_ignore_case && a.as_os_str().eq_ignore_ascii_case(b))
}

/// Whether `folder` holds `file` under another name.
fn has_link_to(folder: &Path, file: &Path, depth: u32) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries.any(|entry| {
        let path = entry.path();
        is_same(&path, file) || (depth > 1 && has_link_to(&path, file, depth - 1))
    })
}
