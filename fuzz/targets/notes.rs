//! Puts any bytes in the place of one note of a killed run, and resumes that run.

#![no_main]

use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use weft_ecs::Error;
use weft_ecs::serde_json::{self, Value};
use weft_ecs_fuzz::killed_runs::{self, Files, KilledRun};
use weft_ecs_fuzz::seeds;
use xxhash_rust::xxh3::xxh3_128;

const MOST_MEMORY_PER_BYTE: u64 = 256;
const MOST_OTHER_MEMORY: u64 = 4 << 20;

static RUNS: LazyLock<Vec<KilledRun>> = LazyLock::new(|| killed_runs::all().unwrap());

/// A file that an input can replace.
struct Note {
    run: &'static KilledRun,
    path: &'static str,
    /// The input is only the manifest's own text, and gets a right checksum.
    is_sealed: bool,
}

fn notes() -> Vec<Note> {
    let mut notes = Vec::new();
    for run in &*RUNS {
        for &path in run.notes {
            let forms = [false, true].into_iter();
            let forms = forms.filter(|is_sealed| !is_sealed || path == killed_runs::MANIFEST);
            notes.extend(forms.map(|is_sealed| Note {
                run,
                path,
                is_sealed,
            }));
        }
    }
    notes
}

fn seed((note, choice): (Note, u8)) -> Vec<u8> {
    let mut text = note.run.files[Path::new(note.path)].clone();
    if note.is_sealed {
        // The checksum is of the text without white space, and with its fields in their order.
        let whole = String::from_utf8(text).unwrap().replace([' ', '\n'], "");
        let (_, manifest) = whole.split_once(r#""manifest":"#).unwrap();
        text = manifest.strip_suffix('}').unwrap().into();
    }
    let input = [&[choice], &*text].concat();
    assert!(check(&input), "`{}` is refused undamaged", note.path);
    input
}

fn seal(manifest: &[u8]) -> Vec<u8> {
    let (bytes, sum) = (manifest.len(), xxh3_128(manifest));
    let head =
        format!(r#"{{"version":1,"checksum":{{"bytes":{bytes},"xxh3":"{sum:032x}"}},"manifest":"#);
    [head.as_bytes(), manifest, b"}"].concat()
}

libfuzzer_sys::fuzz_target!(
    init: seeds::plant("notes", notes().into_iter().zip(0..).map(seed)),
    |input: &[u8]| {
        check(input);
    }
);

/// Returns whether the run went on.
fn check(input: &[u8]) -> bool {
    let Some((&choice, text)) = input.split_first() else {
        return false;
    };
    let (notes, folder) = (notes(), tempfile::tempdir().unwrap());
    let Note {
        run,
        path,
        is_sealed,
    } = notes[usize::from(choice) % notes.len()];
    let root = folder.path();
    unpack(&run.files, root);
    let content = if is_sealed { seal(text) } else { text.into() };
    fs::write(root.join(path), content).unwrap();

    let mut resumed = Ok(());
    let memory = allocation_counter::measure(|| resumed = (run.resume)(root)).bytes_max;
    let allowed = MOST_OTHER_MEMORY + MOST_MEMORY_PER_BYTE * text.len() as u64;
    assert!(memory <= allowed, "{memory} bytes for {}", text.len());
    match &resumed {
        Ok(()) if tells_of_another_start(text, &run.files[Path::new(path)]) => {}
        Ok(()) => assert_eq!(killed_runs::table(root), run.unbroken_table),
        Err(Error::NewerCheckpoint { .. }) => {}
        Err(error) => {
            let message = error.to_string();
            assert!(message.contains(root.to_str().unwrap()), "{message}");
        }
    }
    resumed.is_ok()
}

fn unpack(files: &Files, root: &Path) {
    for (path, bytes) in files {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
}

/// A journal has no checksum. So a well-formed note is believed if it says that the run began from another state, or
/// that the starting state has no rows yet.
fn tells_of_another_start(text: &[u8], original: &[u8]) -> bool {
    let original = String::from_utf8_lossy(original);
    let tells = |note: Value| {
        let fingerprint = note["Start"]["fingerprint"].as_str();
        fingerprint.is_some_and(|it| !original.contains(it))
            || note.to_string().contains(r#""has_started":false"#)
    };
    let mut notes = serde_json::Deserializer::from_slice(text).into_iter();
    notes.any(|note| note.is_ok_and(tells))
}
