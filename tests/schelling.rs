//! The `schelling` example, run as a program.

#[path = "support/example.rs"]
mod example;

use example::{Example, Run};
use std::collections::BTreeMap;
use std::io::Cursor;
use std::sync::LazyLock;

static SCHELLING: LazyLock<Example> = LazyLock::new(|| Example::build("schelling"));

fn run(options: &str) -> Run {
    SCHELLING.run_in(".", options)
}

#[test]
fn any_thread_count_prints_the_same_and_another_seed_differs() {
    const SIZE: &str = "--agents 20000 --passes 4";
    let [first, others @ ..] =
        [1, 2, 8].map(|threads| run(&format!("{SIZE} --threads {threads}")).success());
    assert!(others.iter().all(|other| other.stdout == first.stdout));
    let reseeded = run(&format!("{SIZE} --seed 2")).success();
    assert_ne!(reseeded.value("segregation"), first.value("segregation"));
}

#[test]
fn a_mixed_town_becomes_segregated_unless_nobody_minds() {
    let [start, middle, end] =
        [0, 5, 60].map(|n| run(&format!("--agents 2000 --passes {n}")).success());
    assert!(
        (start.number("segregation") - 0.5).abs() < 0.03,
        "{start:?}"
    );
    assert!(middle.number("segregation") > 0.6, "{middle:?}");
    assert!(
        end.number("segregation") > 0.85 && end.number("happy") > 0.9,
        "{end:?}"
    );
    assert_eq!([end.value("agents"), end.value("cells")], ["2000", "2500"]);

    let content = run("--agents 2000 --passes 5 --alike 0").success();
    assert_eq!(content.value("segregation"), start.value("segregation"));
    assert_eq!(content.value("happy"), "1.0000");
}

#[test]
fn a_resumed_run_equals_an_unbroken_one() {
    let folder = tempfile::tempdir().unwrap();
    SCHELLING
        .run_in(
            folder.path(),
            "--agents 3000 --alike 5 --passes 3 --threads 8 --save town",
        )
        .success();
    let resumed = SCHELLING
        .run_in(folder.path(), "--load town --until 8 --threads 1")
        .success();
    assert_eq!(
        resumed.stdout,
        run("--agents 3000 --alike 5 --passes 8").stdout
    );
}

#[test]
fn the_smallest_towns_run() {
    for (agents, cells) in [("0", "1"), ("1", "4"), ("3", "4")] {
        let run = run(&format!("--agents {agents} --passes 3")).success();
        assert_eq!(
            [run.value("agents"), run.value("cells"), run.value("happy")],
            [agents, cells, "0.0000"]
        );
    }
}

#[test]
fn a_picture_has_a_square_for_each_cell() {
    let folder = tempfile::tempdir().unwrap();
    SCHELLING
        .run_in(folder.path(), "--agents 800 --passes 2 --picture town.png")
        .success();
    let file = std::fs::read(folder.path().join("town.png")).unwrap();
    let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut bytes).unwrap();
    let mut pixels = BTreeMap::new();
    (bytes.chunks(3)).for_each(|colour| *pixels.entry(colour).or_insert(0) += 1);
    // The town has 32² cells, each of 16² pixels, and the empty ones are the lightest.
    let cells = Vec::from_iter(pixels.values().map(|count| count / 256));
    assert!(
        matches!(cells[..], [blue, orange, 224] if blue + orange == 800),
        "{cells:?}"
    );
}

#[test]
fn a_bad_option_is_refused_with_the_cause() {
    run("--alike 9").assert_refused("'9' for '--alike");
    run("--alike 3 --load town").assert_refused("cannot be used with");
    run("--agents 1 --picture absent/town.png").assert_refused("cannot write");
}
