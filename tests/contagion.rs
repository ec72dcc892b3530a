//! The `contagion` example, run as a program.
//!
//! The tests of real networks read `../shared/data/networks`, and skip when it is absent.

#[path = "support/example.rs"]
mod example;

use example::{Example, Run, shared_data};
use std::sync::LazyLock;
use tempfile::NamedTempFile;

static CONTAGION: LazyLock<Example> = LazyLock::new(|| Example::build("contagion"));

fn run_path(path: &str, first: &str, options: &str) -> Run {
    let mut command = CONTAGION.command();
    Run::of((command.args([path, "--first", first])).args(options.split_whitespace()))
}

fn run_file(contents: impl AsRef<[u8]>, first: &str, options: &str) -> Run {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    run_path(file.path().to_str().unwrap(), first, options)
}

/// The layers are from networkx. The mean final size and its standard error are from 4,000 runs of EoN 2.0.
fn check_real_network(
    file: &str,
    first: &str,
    exact: &str,
    chance: f64,
    (mean, error): (f64, f64),
) {
    let Some(path) = shared_data(&format!("networks/{file}")) else {
        return;
    };
    let at_any_thread_count = |options: &str| {
        let runs = [1, 2, 8].map(|t| run_path(&path, first, &format!("{options} --threads {t}")));
        let [one, two, eight] = runs.map(|run| run.success().stdout);
        assert_eq!([&two, &eight], [&one; 2]);
        one
    };
    assert_eq!(at_any_thread_count("--chance 1"), exact);
    at_any_thread_count(&format!("--chance {chance} --runs 20"));

    let run = run_path(&path, first, &format!("--chance {chance} --runs 1000")).success();
    let (found, own_error) = (run.number("mean final size"), run.number("standard error"));
    // A quarter of the runs have twice the error.
    assert!((1.6..2.4).contains(&(own_error / error)), "{run:?}");
    assert!(
        (found - mean).abs() <= 3.0 * error.hypot(own_error),
        "{run:?}"
    );
}

#[test]
fn an_email_network_gives_the_known_figures() {
    let exact = "nodes: 1005\nedges: 16064\nnew cases: 1 42 595 334 14\nmean final size: 986.00\n";
    check_real_network("email-Eu-core.txt", "0", exact, 0.03, (190.25, 2.85));
}

#[test]
fn a_network_of_authors_gives_the_known_figures() {
    let exact = "nodes: 5242\nedges: 14484\nnew cases: 1 8 36 258 876 1365 1058 407 106 38 4 1\n\
                 mean final size: 4158.00\n";
    check_real_network("CA-GrQc.txt", "3466", exact, 0.3, (1560.29, 13.60));
}

#[test]
fn a_triangle_has_the_final_size_that_follows_from_the_rule() {
    let run = |options: &str| run_file("a b\nb c\nc a\n", "a", options).success();
    assert_eq!(run("--chance 0").value("new cases"), "1");
    // Each of the two others is infected at once (1/2), or else by way of the third (1/8).
    let many = run("--chance 0.5 --runs 4000");
    assert!(
        (many.number("mean final size") - 2.25).abs() < 0.05,
        "{many:?}"
    );
    assert_ne!(many.stdout, run("--chance 0.5 --runs 4000 --seed 2").stdout);
}

/// With a repeated edge, and a node that has only a self-loop.
const EDGES: [[usize; 2]; 6] = [[0, 1], [1, 2], [1, 0], [0, 3], [2, 4], [5, 5]];
const RESULT: &str = "nodes: 6\nedges: 4\nnew cases: 1 2 1 1\nmean final size: 5.00\n";

/// `row` is a line, with `A` and `B` for the ids.
#[track_caller]
fn assert_reads(ids: [&str; 6], top: &str, row: &str) {
    let lines = EDGES.map(|[a, b]| {
        let id = |c: char| match c {
            'A' => ids[a].to_owned(),
            'B' => ids[b].to_owned(),
            _ => c.to_string(),
        };
        row.chars().map(id).collect::<String>()
    });
    let text = top.to_owned() + &lines.concat();
    let run = run_file(&text, ids[0], "--chance 1");
    assert_eq!(run.stdout, RESULT, "{text:?}: {}", run.stderr);
}

const NUMBERS: [&str; 6] = ["10", "-1", "2", "3", "04", "4"];
const WORDS: [&str; 6] = ["ann", "bob", "zoë", "d'arcy", "eve", "from"];
const NAMES: [&str; 6] = ["Ann Lee", "Bob B Ray", "Cy Do", "Di", "Ed Fox", "Flo Gee"];

#[test]
fn every_usual_way_to_save_a_file_reads_the_same() {
    for ids in [NUMBERS, WORDS] {
        for (top, row) in [
            ("", "A B\n"),
            ("", "A\tB\r"),
            ("", "  A   B  \n\n"),
            ("", "A\t\tB\n"),
            ("", "A, B,\n,,\n"),
            ("", "A B 0.5 # seen, twice\n"),
            ("", "A,B # seen\n"),
            ("", "A;B;0,5\n"),
            ("\u{feff}", "A,B\r\n"),
            (
                "# a list\n% of edges\n\"# made, by hand\",\n",
                "\"A\",\"B\",\"x \"\"y\"\", z\"\n",
            ),
            ("sep=;\r\nSource;Target;;\r\n", "A;B;;\r\n"),
            ("\u{feff}\"FromNodeId\"\t\"ToNodeId\"\n", "A\tB\n"),
            ("Source Node,Target Node\n", "A,B\n"),
            ("who whom weight\n", "A B 2\n"),
            (
                "source target\n",
                "A B {'weight': 1, 'year': 2}\nsource target\n",
            ),
            (",source,target\n", "7,A,B\n"),
            ("year\tsource\tnote\ttarget\n", "2020\tA\t\tB\n"),
        ] {
            assert_reads(ids, top, row);
        }
    }
    assert_reads(NUMBERS, "u v\n", "A B\n");
    assert_reads(NUMBERS, "", "A\tB 0.5\nB,A\nA;B\n");
    assert_reads(NUMBERS, "", "A B 0,5\n");
    assert_reads(["p1", "p2", "p3", "p4", "p5", "p6"], "who,whom\n", "A,B\n");
}

#[test]
fn utf_16_with_a_byte_order_mark_reads_the_same() {
    let text = "\u{feff}from,to\r\nzoë,ann\r\nzoé,ann\r\n";
    let clean = run_file(text, "zoë", "--chance 1").success();
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let file = Vec::from_iter(text.encode_utf16().flat_map(bytes));
        assert_eq!(run_file(file, "zoë", "--chance 1").stdout, clean.stdout);
    }
}

#[test]
fn a_row_of_units_is_no_edge() {
    for ids in [NUMBERS, WORDS] {
        for (top, row) in [
            ("source,target,weight\n-,-,-\n", "A,B,1\n"),
            ("who,whom,weight\n-,-,kg\n", "A,B,1\n"),
            ("# from to\n---- ----\n", "A B\n"),
            ("year;source;target\n[a];[id];[id]\n", "2020;A;B\n"),
        ] {
            assert_reads(ids, top, row);
        }
    }
    let run = |text: &str| run_file(text, "a", "--chance 1").success();
    let units = run("from,to\n-,-\na,b\n");
    assert!(
        units
            .stderr
            .contains("line 2 (`-,-`) is taken for a row of units")
    );
    assert_eq!(run("from,to\n(x),(y)\na,(z)\n").value("nodes"), "4");
    assert!(
        run("from,to\na,b\na,-\n")
            .stderr
            .contains("`-` on line 3 counts as a node")
    );
}

#[test]
fn ids_may_have_spaces() {
    for (top, row) in [
        ("", "A,B\n"),
        ("from\tto\n", "A\tB\t1\n"),
        ("", "\"A\" \"B\"\n"),
    ] {
        assert_reads(NAMES, top, row);
    }
}

#[test]
fn a_first_edge_whose_ids_occur_nowhere_else_is_kept_or_asked_about() {
    let nodes = |text: &str, first: &str, options: &str| {
        run_file(text, first, &format!("--chance 1 {options}"))
            .success()
            .number("nodes")
    };
    assert_eq!(nodes("1 2\n3 4\n", "3", ""), 4.0);
    assert_eq!(nodes("a b\nc d\n", "c", ""), 4.0);
    assert_eq!(nodes("node1 node2\nnode3 node4\n", "node3", ""), 4.0);
    assert_eq!(nodes("ann bob 1\ncy di 2\n", "cy", ""), 4.0);
    assert_eq!(nodes("ann bob\ncy di\n", "ann", ""), 4.0);
    for unclear in ["# x\nwho whom\ncy di\n", "# x\nfrom to\ncy to\ncy di\n"] {
        let run = run_file(unclear, "cy", "--chance 1");
        run.assert_refused("line 2");
        run.assert_refused("`--header yes` or `--header no`");
        assert_eq!(nodes(unclear, "cy", "--header no"), 4.0);
    }
    assert_eq!(nodes("who whom\ncy di\n", "cy", "--header yes"), 2.0);
}

#[test]
fn ids_that_look_like_slips_get_a_warning() {
    let notes = |text: &str| run_file(text, "1", "--chance 1").success().stderr;
    let path = String::from_iter((0..20).map(|node| format!("{node},{}\n", node + 1)));
    assert!(!notes(&path).contains("warning"));
    assert!(notes(&format!("{path}3,NA\n")).contains("`NA` on line 21 counts as a node"));
    assert!(notes(&format!("{path}3,7.0\n")).contains("`7` on line 7 and `7.0` on line 21"));
    assert!(notes("1 ann\n1 Ann\n").contains("`ann` on line 1 and `Ann` on line 2"));
}

#[test]
fn a_bad_file_or_option_gets_a_message_that_names_it() {
    let files: [(&[u8], &str); 13] = [
        (b"1 2\r\n\r\n3\r\n", "line 3 (`3`) does not have two ids"),
        (b"1 2\n3 # 4\n", "line 2"),
        (b"1,2,5\n3,,5\n", "line 2"),
        (b"1\t2\t5\n3\t\t5\n", "line 2"),
        (b"roads\n1 2\n", "line 1"),
        (
            b"1,2\n\"3,4\n",
            "line 2 (`\"3,4`) has a quote that is not closed",
        ),
        (
            b"My roads\nfrom to\n1 2\n",
            "line 2 (`from to`) looks like a header",
        ),
        (
            b"1,2\nAnn Lee\nBob Ray,Cy Do\n",
            "line 3 (`Bob Ray,Cy Do`) has several kinds",
        ),
        (b"2 3\n", "the first case, `1`, is in no edge"),
        (b"# nothing\n", "no edges"),
        (b"from,to\n", "no edges"),
        (b"1 caf\xe9\n", "UTF-8"),
        (b"1\0 \x002\0", "UTF-8"),
    ];
    for (contents, cause) in files {
        run_file(contents, "1", "--chance 1").assert_refused(cause);
    }
    for options in [
        "--chance 1.5",
        "--chance -1",
        "--chance NaN",
        "--chance 0,3",
    ] {
        run_file("1 2\n", "1", options).assert_refused("from 0 to 1");
    }
    run_file("1 2\n", "1", "--chance 1 --runs 0").assert_refused("--runs");
    run_path("no-such-file", "1", "--chance 1").assert_refused("cannot read no-such-file");
}
