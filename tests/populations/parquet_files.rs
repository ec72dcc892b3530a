//! Parquet files, which `files/write.py` has written with pandas, polars and pyarrow, and folders of them.

use crate::town::*;
use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use parquet::arrow::ArrowWriter;
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use weft_ecs::Error;
use weft_ecs::data::{InputFile, Population};
use weft_ecs::prelude::*;

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/populations/files")
        .join(name)
}

fn message(error: Error) -> String {
    without_folder(error, sample("x").parent().unwrap())
}

fn parquet_bytes<'a>(columns: impl IntoIterator<Item = (&'a str, ArrayRef)>) -> Vec<u8> {
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

fn part(columns: &[(&str, &[i64])]) -> Vec<u8> {
    let array = |values: &[i64]| Arc::new(Int64Array::from(values.to_vec())) as ArrayRef;
    parquet_bytes(columns.iter().map(|&(name, values)| (name, array(values))))
}

#[test]
fn each_writer_s_file_reads_as_the_csv_file() {
    for name in ["pandas.parquet", "polars.parquet", "doubles.parquet"] {
        assert_eq!(digest_of(town(sample(name))), clean_digest(), "{name}");
    }
    let renamed = Files::new();
    let file = renamed.write(
        "people.pq",
        std::fs::read(sample("pandas.parquet")).unwrap(),
    );
    assert_eq!(digest_of(town(file)), clean_digest());
}

#[test]
fn structs_are_read_and_columns_that_nobody_wants_may_have_any_type() {
    #[derive(Deserialize, Debug, PartialEq)]
    struct Point {
        x: f32,
        y: u8,
    }
    #[derive(Deserialize, Debug, PartialEq)]
    struct Row {
        position: Option<Point>,
        nothing: Option<u8>,
    }
    let file = InputFile::new(sample("other-types.parquet"));
    let expected = [Some(Point { x: 1.5, y: 2 }), None].map(|position| Row {
        position,
        nothing: None,
    });
    assert_eq!(rows_of::<Row>(file.clone()).unwrap(), expected);
    assert_eq!(
        rows_of::<Row>(file.clone().only_where("wide", 256)).unwrap(),
        expected[1..]
    );
    assert_eq!(rows_of::<()>(file).unwrap().len(), 2);
}

#[test]
fn what_cannot_be_read_is_refused_by_name() {
    macro_rules! check {
        ($column:ident: $kind:ty, $expected:literal) => {{
            #[derive(Deserialize, Debug)]
            #[allow(dead_code, reason = "no row is ever made")]
            struct Row {
                $column: $kind,
            }
            let error = rows_of::<Row>(sample("other-types.parquet")).unwrap_err();
            assert_begins(&message(error), concat!("other-types.parquet", $expected));
        }};
    }
    check!(born: String, ", row 1, column `born`: its Parquet type, date or time, cannot be read");
    check!(price: f64, ", row 1, column `price`: its Parquet type, decimal, cannot be read");
    check!(scores: [u8; 2], ", row 1, column `scores`: its Parquet type, list, cannot be read");
    check!(large: u64, ", row 2, column `large`: `1e17` is a float too large to be exact");
    check!(half: u8, ", row 2, column `half`: `2.5` is not a whole number");
    check!(wide: u8, ", row 2, column `wide`: `256` is out of range for `u8`");
    check!(age: u8, ": there is no column `age`; the file has `position.x`, `position.y`, `nothing`");
    let error = refusal(town(sample("gzip.parquet")));
    assert_begins(
        &message(error),
        "gzip.parquet: its column `id` is compressed with GZIP",
    );
}

#[test]
fn a_folder_is_read_in_the_order_of_its_numbers() {
    let files = Files::new();
    let declare = || {
        let mut population = Population::new();
        population
            .table("t", files.0.path(), |()| Ok(()))
            .key("id")
            .link("home", "homes", Home);
        population.distinct("homes", |_| ());
        population
    };
    assert!(
        refusal(declare())
            .to_string()
            .contains("a folder with no `.parquet` file")
    );

    let many = Vec::from_iter(3..3000);
    files.write("part-10.parquet", part(&[("home", &many), ("id", &many)]));
    files.write(
        "part-2.parquet",
        part(&[("id", &[2, 1]), ("home", &[9, 9])]),
    );
    files.write("part-3.parquet", part(&[("id", &[]), ("home", &[])]));
    files.write(".part-11.parquet", "unfinished");
    files.write("_SUCCESS", "");
    let (_, spawned) = spawn(declare());
    assert!(spawned.keys("t").take(4).eq(["2", "1", "3", "4"]));
    assert!(spawned.keys("homes").take(2).eq(["9", "3"]));
    assert_eq!(spawned.entities("t").len(), 2999);

    files.write("part-11.parquet", part(&[("id", &[2999]), ("home", &[1])]));
    assert_eq!(
        files.message(refusal(declare())),
        "part-11.parquet, row 1, column `id`: the key `2999` is also at part-10.parquet, row 2997"
    );
    std::fs::create_dir(files.0.path().join("year=2020")).unwrap();
    assert!(
        files
            .message(refusal(declare()))
            .contains("it has the folder year=2020 in it")
    );
}

#[test]
fn a_damaged_file_is_no_panic() {
    let files = Files::new();
    for name in ["polars.parquet", "doubles.parquet"] {
        let whole = std::fs::read(sample(name)).unwrap();
        for length in [0, 4, whole.len() / 2, whole.len() - 1] {
            let error = refusal(town(files.write("t.parquet", &whole[..length])));
            assert_begins(
                &files.message(error),
                "t.parquet: it is damaged, cut short or no Parquet file",
            );
        }
        // With no checksums, a changed value goes unnoticed. Then the table is at least whole.
        let mut refused = 0;
        for position in (0..whole.len()).step_by(5) {
            let (mut bytes, mut world) = (whole.clone(), World::new());
            bytes[position] ^= 1 << (position % 8);
            match town(files.write("t.parquet", bytes)).spawn(&mut world) {
                Ok(spawned) => {
                    assert_eq!(spawned.entities("people").len(), 3, "{name}, {position}")
                }
                Err(_) => {
                    assert!(world.is_empty());
                    refused += 1;
                }
            }
        }
        assert!(refused > 100, "{refused}");
    }
}

#[test]
fn a_number_that_means_missing_is_found_among_singles() {
    #[derive(Deserialize)]
    struct Row {
        rain: Option<f32>,
    }
    let rain = Arc::new(arrow_array::Float32Array::from(vec![-99.9, 2.5])) as ArrayRef;
    let files = Files::new();
    let file = InputFile::new(files.write("rain.parquet", parquet_bytes([("rain", rain)])));
    let rows = rows_of::<Row>(file.missing(["-99.9"])).unwrap();
    assert!(rows.iter().map(|row| row.rain).eq([None, Some(2.5)]));
}
