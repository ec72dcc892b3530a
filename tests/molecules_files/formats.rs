//! The three fixtures hold one state, in numbers that no conversion rounds.

use crate::example::{Run, shared_data};
use crate::{Folder, MOLECULES};

const DATA: &str = include_str!("three.data");
const DUMP: &str = include_str!("three.dump");
const XYZ: &str = include_str!("three.xyz");

const AT_REST: &str = "8 16 8\n3\n1 0 0 0\n2 1.25 0 -0.5\n3 -3.5 1 0.25\n";
const PLAIN: &str = "3\n3 atoms, Ann's\nAr 0 0 0\nAr 1.25 0 -0.5\nAr -3.5 1 0.25\n";
const LATTICE: &str = "\"8.0 0.0 0.0 0.0 16.0 0.0 0.0 0.0 8.0\"";

fn run(contents: impl AsRef<[u8]>, options: &str) -> Run {
    Folder::with(contents).run(&format!("input {options}"))
}

#[track_caller]
fn edited(text: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(text.to_owned(), |text, (from, to)| {
        assert!(text.contains(from), "no {from:?} in {text}");
        text.replace(from, to)
    })
}

#[track_caller]
fn assert_refusals(text: &str, cases: &[(&str, &str, usize, &str)]) {
    for &(from, to, line, cause) in cases {
        let run = run(edited(text, &[(from, to)]), "");
        run.assert_refused(&format!("error: input: line {line}"));
        run.assert_refused(cause);
    }
}

#[test]
fn the_samples_give_the_energy_of_the_fourth_nist_file_to_the_digits_that_they_hold() {
    for (kind, tolerance) in [("data", 1e-11), ("extxyz", 1e-6), ("lammpstrj", 1e-4)] {
        let Some(path) = shared_data(&format!("lj/sample4.{kind}")) else {
            return;
        };
        let run = MOLECULES.run(&[&path, "--passes", "0"]).success();
        let potential = run.number("potential");
        assert!((potential + 16.79032130462586).abs() < tolerance, "{run:?}");
        assert_eq!(format!("{potential:.3}"), "-16.790");
        assert_eq!(format!("{:.3}", run.number("virial")), "-46.249");
    }
}

#[test]
fn every_format_gives_the_same_positions_and_velocities() {
    let at_rest = run(AT_REST, "--passes 0").success();
    let moved = run(DATA, "").success();
    for text in [DATA, DUMP, XYZ] {
        let start = run(text, "--passes 0").success();
        assert_eq!(start.value("potential"), at_rest.value("potential"));
        assert_eq!(start.number("kinetic"), (0.25 + 1.0 + 0.0625) / 2.0);
        let utf16 = format!("\u{feff}{text}");
        let spellings: [Vec<u8>; _] = [
            text.into(),
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            text.replace(' ', " \t").into(),
            text.trim_end().into(),
            format!("\u{feff}\n# a remark\n{text}\n\n").into(),
            [b"# caf\xe9\n", text.as_bytes()].concat(),
            utf16.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            (utf16.encode_utf16().flat_map(u16::to_le_bytes))
                .chain([b'\n'])
                .collect(),
        ];
        for spelling in spellings {
            assert_eq!(run(spelling, "").success().stdout, moved.stdout, "{text}");
        }
    }
}

#[test]
fn other_ways_to_write_each_format_read_the_same() {
    let title = DATA.lines().next().unwrap();
    let full = [
        ("# atomic", "# full"),
        ("\n3 2 4.5", "\n3 7 2 0.0 4.5"),
        ("\n1 2 0 0", "\n1 7 2 0.0 0 0"),
        ("\n2 2 1.25", "\n2 7 2 0.0 1.25"),
    ];
    let labels = [
        ("Masses\n", "Atom Type Labels\n\n1 Ar\n2 LJ\n\nMasses\n"),
        ("2 1.0\n", "LJ 0.9999999997\n"),
    ];
    let no_flags = [
        (" -1 0 0\n", "\n"),
        ("0 0 0 0 0 0", "0 0 0"),
        (" 0 2 0", ""),
    ];
    let untilted = [
        ("BOUNDS", "BOUNDS xy xz yz"),
        ("6\n", "6 0\n"),
        ("-4 4", "-4 4 0"),
    ];
    let edges = [
        ("BOUNDS", "BOUNDS abc origin"),
        ("-2 6\n0 16\n-4 4", "8 0 0 -2\n0 16 0 0\n0 0 8 -4"),
    ];
    let texts = [
        edited(DATA, &[(title, "3")]),
        edited(DATA, &[(title, "8 8 8")]),
        edited(DATA, &[(title, "")]),
        edited(DATA, &[(" # atomic", "")]),
        edited(DATA, &[("-2 6 xlo xhi", "8 0 0 avec")]),
        edited(DATA, &full),
        edited(DATA, &labels),
        edited(DATA, &no_flags),
        edited(DUMP, &untilted),
        edited(DUMP, &edges),
        edited(
            DUMP,
            &[("ITEM: TIMESTEP", "ITEM: TIME\n0.5\nITEM: TIMESTEP")],
        ),
        edited(XYZ, &[("masses:R:1:momenta", "charge_like:R:1:velo")]),
        edited(XYZ, &[("masses", "tag"), ("Ar", "X")]),
        edited(
            XYZ,
            &[(" Lattice=\"8", " lattice = \"8"), (" pbc=\"T T T\"", "")],
        ),
        edited(XYZ, &[(LATTICE, "[[8, 0, 0], [5e-16, 16, 0], [0, 0, 8]]")]),
        format!("1\n2 atom types\nHe 1 1 1\n\n{XYZ}"),
    ];
    let clean = run(DATA, "").success();
    for text in texts {
        let run = run(&text, "");
        assert_eq!(run.stdout, clean.stdout, "{text}{}", run.stderr);
    }
}

#[test]
fn the_user_is_told_what_was_taken_or_passed_over() {
    let assert_told = |text: &str, options: &str, remark: &str| {
        let run = run(text, options).success();
        assert!(run.stderr.contains(remark), "{}", run.stderr);
    };
    assert_told(DUMP, "", "line 11: starting from this frame, the last of 2");
    assert_told(
        &XYZ.repeat(3),
        "",
        "line 11: starting from this frame, the last of 3",
    );
    assert_told(&DUMP.replace("vx vy vz", "a b c"), "", "start at rest");
    assert_told(&DATA.replace("2 1 1\n", "2 1 1 2.5\n"), "", "--cutoff 2.5");
    assert_told("1\n\nAr 0 0 0 1 1 1\n", "--box 8", "passed over");
    assert_told(&XYZ[..XYZ.len() - 2], "", "line 5: it has no line end");
}

#[test]
fn plain_xyz_needs_a_box_and_no_other_file_takes_one() {
    run(PLAIN, "").assert_refused("input: line 2: there is no `Lattice`");
    let clean = run(AT_REST, "").success();
    for options in ["--box 8 16 8", "--box 8,16,8"] {
        assert_eq!(run(PLAIN, options).success().stdout, clean.stdout);
    }
    let cube = run(AT_REST.replace("16", "8"), "").success();
    assert_eq!(run(PLAIN, "--box 8").stdout, cube.stdout);
    let with_flags = |flags: &str| run(PLAIN.replace("Ann's", flags), "--box 8");
    assert_eq!(with_flags("pbc=\"F F F\"").stdout, cube.stdout);
    with_flags("pbc=\"T T F\"").assert_refused("not periodic");
    run(PLAIN, "--box 8,5").assert_refused("one length or three");
    run(PLAIN, "--box -8").assert_refused("not a positive length");
    for text in [DATA, DUMP, XYZ, AT_REST] {
        run(text, "--box 8").assert_refused("leave out --box");
    }
}

#[test]
fn a_bad_xyz_file_is_refused_with_the_line_and_the_cause() {
    assert_refusals(
        XYZ,
        &[
            ("0.0 16.0", "0.5 16.0", 2, "tilted"),
            ("16.0", "-16.0", 2, "not a positive length"),
            (LATTICE, "\"8 16 8\"", 2, "nine numbers"),
            ("T T T", "T T F", 2, "not periodic"),
            ("Ar 1.25", "Ne 1.25", 4, "several species"),
            ("0.25 1.0", "0.25 39.948", 5, "unit mass"),
            ("masses", "tag", 2, "`momenta` without `masses`"),
            ("masses", "charge", 3, "has a charge"),
            ("momenta:R", "move_mask:L", 3, "fixes this atom"),
            ("pos:R:3", "place:R:3", 2, "no `pos`"),
            ("pos:R:3", "pos:R:2", 2, "a width of 3"),
            ("pos:R:3", "pos:R", 2, "expected `Properties`"),
            ("1.25 0", "1.25", 4, "expected 8 columns"),
            ("1.25", "1,25", 4, "not a number"),
            ("3\nnote", "4\nnote", 1, "the file ends after 3"),
            ("3\nnote", "2\nnote", 5, "an atom count of 2"),
            (
                "-3.5 1 0.25",
                "8 0 0",
                3,
                "and line 5: atoms 1 and 3 coincide",
            ),
        ],
    );
}

#[test]
fn a_bad_data_file_is_refused_with_the_line_and_the_cause() {
    assert_refusals(
        DATA,
        &[
            ("the box\n", "the box, units = real\n", 1, "reduced units"),
            ("3 atoms", "4 atoms", 3, "`Atoms` has 3 lines"),
            ("0 bonds", "2 bonds", 5, "has bonds"),
            ("0 bonds", "0 bond", 5, "expected a count"),
            ("Velocities", "Bonds", 28, "has bonds"),
            ("Velocities", "Speeds", 28, "expected a section"),
            ("Velocities", "Masses", 28, "on line 12 too"),
            ("0 16 ylo", "16 0 ylo", 8, "not a positive length"),
            ("0 16 ylo yhi", "", 10, "without `ylo yhi`"),
            ("0 0 0 xy", "0 0 1 xy", 10, "tilted"),
            ("2 1.0", "2 4.0", 15, "unit mass"),
            ("lj/cut", "morse", 17, "pair style"),
            ("2 1 1\n", "2 1 3.4\n", 20, "sigma must be 1"),
            ("# atomic", "# sphere", 22, "name their style"),
            ("\n1 2 0", "\n1 1 0", 25, "several species"),
            ("\n1 2 0", "\n3 2 0", 25, "atom 3 is on line 24 too"),
            ("0 2 0\n", "0 2.5 0\n", 26, "image flag"),
            (" 0 2 0\n", "\n", 26, "expected 8 columns"),
            ("1 0.5 0 0\n", "", 3, "`Velocities` has 2 lines"),
            ("1 0.5 0 0\n", "9 0.5 0 0\n", 32, "no atom 9"),
            ("1 0.5 0 0\n", "2 0.5 0 0\n", 32, "on line 30 too"),
        ],
    );
}

#[test]
fn a_bad_dump_is_refused_with_the_line_and_the_cause() {
    assert_refusals(
        DUMP,
        &[
            (
                "ITEM: TIMESTEP\n0",
                "ITEM: UNITS\nmetal",
                2,
                "reduced units",
            ),
            ("OF ATOMS", "OF ENTRIES", 3, "a dump of atoms"),
            ("ATOMS\n1", "ATOMS\n2", 11, "end too soon"),
            ("ATOMS\n3", "ATOMS\n2", 22, "count too low"),
            ("ATOMS\n3", "ATOMS\n4", 14, "the file ends after 3"),
            ("pp pp pp", "pp fs pp", 15, "not periodic"),
            (" pp pp pp", "", 15, "`pp pp pp`"),
            ("pp pp pp\n-2 6", "xy xz yz pp pp pp\n-2 6 1", 16, "tilted"),
            ("zu", "q", 19, "a column `z`"),
            ("vy", "fy", 19, "all of `vx vy vz`"),
            ("c_pe", "q", 20, "has a charge"),
            ("0.40625", "1e308", 20, "too large"),
            ("0.25 1 0.8125", "0.25 2 0.8125", 21, "several species"),
            ("-0.1 3 1", "-0.1 3 2", 21, "unit mass"),
            ("-0.1 3 1", "-0.1 2 1", 21, "atom 2 is on line 20 too"),
        ],
    );
}

#[test]
fn a_file_that_lacks_any_one_line_or_its_end_is_read_or_refused_with_a_line() {
    for text in [DATA, DUMP, XYZ] {
        let lines = Vec::from_iter(text.split_inclusive('\n'));
        for at in 1..lines.len() {
            let start = lines[..at].concat();
            for damaged in [start.clone() + &lines[at + 1..].concat(), start] {
                let run = run(damaged, "--passes 0");
                if run.code != Some(0) {
                    run.assert_refused("error: input: line ");
                }
            }
        }
    }
}
