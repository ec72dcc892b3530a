//! Reads any bytes as the atoms of the `molecules` example, or as the edge list of `contagion`.

#![no_main]
#![allow(dead_code, reason = "only the examples' readers run here")]

// The readers look for their neighbours at the crate's root.
#[path = "../../examples/molecules/atom.rs"]
mod atom;
#[path = "../../examples/contagion/input.rs"]
mod contagion;
#[path = "../../examples/contagion/header.rs"]
mod header;
#[path = "../../examples/contagion/line.rs"]
mod line;
#[allow(unused_imports, reason = "the example's options use one")]
#[path = "../../examples/molecules/input/mod.rs"]
mod molecules;
#[path = "../../examples/contagion/slips.rs"]
mod slips;
#[path = "../../examples/molecules/space.rs"]
mod space;
#[path = "../../examples/support/text.rs"]
mod text;
#[path = "../../examples/contagion/units.rs"]
mod units;

/// What the readers need of the examples' module of this name, but silent.
mod support {
    pub use crate::text::read_text;

    pub fn note(_: &str) {}
}

use atom::{Id, Position, Velocity};
use space::Vector;
use std::fmt::Debug;
use std::path::Path;
use weft_ecs::prelude::*;
use weft_ecs_fuzz::seeds;

/// The first byte of each is the choice that [`check`] makes.
const FILES: [&str; 14] = [
    concat!("\0", include_str!("../../tests/molecules_files/three.xyz")),
    concat!("\0", include_str!("../../tests/molecules_files/three.data")),
    concat!("\0", include_str!("../../tests/molecules_files/three.dump")),
    "\x008 8 8.5D+00\n2\n1 0 0 0 # first\n2 -1e3 4 4.25\n",
    "\x001\nLattice=[[8,0,0],[0,8,0],[0,0,8]] Properties=id:I:1:Z:I:1:pos:R:3:velo:R:3:charge:R:1:move_mask:L:1\n7 1 0 0 9 1 1 1 0 T\n",
    "\0units = lj\n1 atoms\n8 0 0 avec\n0 8 0 bvec\n0 0 8 cvec\n0 0 0 abc origin\nAtom Type Labels\n1 Ar\nPairIJ Coeffs\n1 1 1 1 2.5\nAtoms # full/kk\n1 1 Ar 0 1 2 3\n",
    "\0ITEM: UNITS\nlj\nITEM: NUMBER OF ATOMS\n1\nITEM: BOX BOUNDS abc origin pp pp pp\n8 0 0 1\n0 8 0 1\n0 0 8 1\nITEM: ATOMS element q xs y z\nAr 0 0.5 2 3\n",
    "\x011\n\nAr 0 0 0\n2\npbc='F F F'\nAr 1 2 3 x\nAr 4 5 6 y\n",
    "\x02# FromNodeId\tToNodeId\n1\t2\n2\t03 # late\n% end\n3\t1\t0.5\n",
    "\x03\u{feff}sep=;\r\nweight;Source;Target\r\n(kg);-;-\r\n0,5;a;\"B \"\"b\"\"\"\r\n1;Ann Lee;a\r\n;;\r\n",
    "\x03person,friend,years\na,Ann Lee,3\nAnn Lee,é,4\n",
    "\x04x y\n1 2\n2 1.0\n",
    "\x05from,to\na,b\nfrom,to\nb,A\n",
    "\x07from to\ra #tag\r",
];

libfuzzer_sys::fuzz_target!(
    init: seeds::plant("example_files", FILES.map(accepted)),
    |input: &[u8]| {
        check(input);
    }
);

fn accepted(file: &str) -> &str {
    assert!(check(file.as_bytes()), "a seed is refused: {file}");
    file
}

/// Returns whether the file was accepted.
fn check(input: &[u8]) -> bool {
    let Some((&choice, content)) = input.split_first() else {
        return false;
    };
    let choice = usize::from(choice % 8);
    match choice / 2 {
        0 => check_forms(content, |file| {
            atoms(file, [None, Some([8.0; 3])][choice % 2])
        }),
        header => check_forms(content, |file| {
            let has_header = [None, Some(true), Some(false)][header - 1];
            edges(file, ["1", "a"][choice % 2], has_header)
        }),
    }
}

/// A refusal names the file, and what is accepted reads the same as other programs would save it.
fn check_forms<T: PartialEq + Debug>(
    content: &[u8],
    read: impl Fn(&Path) -> Result<T, String>,
) -> bool {
    let file = tempfile::NamedTempFile::new().unwrap();
    let read = |content: &[u8]| {
        std::fs::write(&file, content).unwrap();
        read(file.path())
    };
    let first = read(content);
    match (&first, str::from_utf8(content)) {
        (Err(error), _) => assert!(error.starts_with(file.path().to_str().unwrap()), "{error}"),
        (Ok(_), Ok(text)) => {
            let utf_16 = "\u{feff}".encode_utf16().chain(text.encode_utf16());
            let utf_16 = Vec::from_iter(utf_16.flat_map(u16::to_le_bytes));
            assert_eq!(read(&utf_16), first);
            for end in ["\r\n", "\r"].iter().filter(|_| !text.contains('\r')) {
                assert_eq!(read(text.replace('\n', end).as_bytes()), first);
            }
        }
        (Ok(_), Err(_)) => {}
    }
    first.is_ok()
}

type Atoms = Vec<(u64, Vector, Vector)>;

fn atoms(file: &Path, sides: Option<Vector>) -> Result<(Vector, Atoms), String> {
    let (sample, _) = molecules::read(file, sides)?;
    let sides = sample.space.sides;
    assert!(sides.iter().all(|side| side.is_finite() && *side > 0.0));
    let mut world = World::new();
    world.spawn_batch(sample.atoms);
    let mut atoms = Vec::new();
    for (id, position, velocity) in world.query::<(&Id, &Position, &Velocity)>().iter() {
        assert!((0..3).all(|axis| position.0[axis].abs() <= sides[axis] / 2.0));
        assert!(velocity.0.iter().all(|speed| speed.is_finite()));
        atoms.push((id.0, position.0, velocity.0));
    }
    Ok((sides, atoms))
}

fn edges(file: &Path, first: &str, has_header: Option<bool>) -> Result<Vec<[usize; 2]>, String> {
    let list = contagion::read(file, first, has_header)?;
    let mut named = 0;
    for &node in list.edges.as_flattened() {
        assert!(node <= named, "nodes are numbered as they first appear");
        named = named.max(node + 1);
    }
    assert!(named == list.nodes && list.first_case < named);
    Ok(list.edges)
}
