//! What recording costs: a million rows beside calling `serde_arrow` and `parquet` directly, and a row of a series.
//!
//! `cargo run --release --manifest-path benches/recording/Cargo.toml`.
//! The sides take turns, and each figure is a median.

use arrow_array::RecordBatch;
use arrow_schema::FieldRef;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};
use serde_arrow::schema::{SchemaLike, TracingOptions};
use std::fs::{self, File};
use std::path::Path;
use std::time::Instant;
use weft_ecs::data::{Folder, Format, Tables};
use weft_ecs::prelude::*;

type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

const ROWS: usize = 1_000_000;
/// As many as each of a recording's files has, with five columns.
const GROUP_ROWS: usize = 1 << 17;
const SERIES_ROWS: u64 = 200_000;
const TURNS: usize = 9;

#[derive(Component, Serialize, Deserialize)]
struct Age(u8);

#[derive(Component, Serialize, Deserialize)]
struct Position {
    x: f64,
    y: f64,
}

#[derive(Serialize, Deserialize, PartialEq)]
struct Flat {
    pass: u64,
    entity: u64,
    age: u8,
    #[serde(rename = "position.x")]
    x: f64,
    #[serde(rename = "position.y")]
    y: f64,
}

fn populated(threads: usize) -> Outcome<Container> {
    let mut sim = Container::builder().threads(threads).build()?;
    let mut random = rand::rngs::StdRng::seed_from_u64(1);
    let person = |_| {
        let (x, y) = random.random();
        (Age(random.random_range(0..100)), Position { x, y })
    };
    _ = sim.world_mut().spawn_batch((0..ROWS).map(person));
    Ok(sim)
}

fn seconds(work: impl FnOnce() -> Outcome<()>) -> Outcome<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}

/// From `record` to `finish_recording`.
fn record(sim: &mut Container, folder: Folder, tables: Tables, passes: u64) -> Outcome<f64> {
    seconds(|| {
        sim.record(folder, tables)?;
        sim.run(passes)?;
        Ok(sim.finish_recording()?)
    })
}

/// One file, with the same compression and groups of rows. The rows are ready, and it too waits for the disk.
fn write_directly(rows: &[Flat], path: &Path) -> Outcome<()> {
    let fields = Vec::<FieldRef>::from_type::<Flat>(TracingOptions::default())?;
    let mut builder = serde_arrow::ArrayBuilder::from_arrow(&fields)?;
    let settings = WriterProperties::builder().set_compression(Compression::SNAPPY);
    let schema = arrow_schema::Schema::new(fields).into();
    let mut writer = ArrowWriter::try_new(File::create(path)?, schema, Some(settings.build()))?;
    for group in rows.chunks(GROUP_ROWS) {
        builder.extend(group)?;
        writer.write(&builder.to_record_batch()?)?;
        writer.flush()?;
    }
    Ok(writer.into_inner()?.sync_all()?)
}

fn read(folder: &Path) -> Outcome<Vec<Flat>> {
    let mut paths = fs::read_dir(folder)?
        .map(|it| Ok(it?.path()))
        .collect::<Outcome<Vec<_>>>()?;
    paths.sort();
    let mut rows = Vec::new();
    for path in paths {
        for batch in ParquetRecordBatchReaderBuilder::try_new(File::open(path)?)?.build()? {
            let batch: RecordBatch = batch?;
            rows.extend(serde_arrow::from_record_batch::<Vec<Flat>>(&batch)?);
        }
    }
    Ok(rows)
}

fn medians<const N: usize>(mut turn: impl FnMut(&Path) -> Outcome<[f64; N]>) -> Outcome<[f64; N]> {
    let mut turns = (0..TURNS)
        .map(|_| turn(tempfile::tempdir()?.path()))
        .collect::<Outcome<Vec<_>>>()?;
    Ok(std::array::from_fn(|figure| {
        turns.sort_by(|a, b| a[figure].total_cmp(&b[figure]));
        turns[TURNS / 2][figure]
    }))
}

fn large_table(threads: usize) -> Outcome<()> {
    let mut sim = populated(threads)?;
    let people = sim.world().query::<(Entity, &Age, &Position)>();
    let rows = Vec::from_iter(people.iter().map(|(entity, age, &Position { x, y })| Flat {
        pass: 0,
        entity: entity.to_bits(),
        age: age.0,
        x,
        y,
    }));
    let [ours, direct, ratio, csv, fixed] = medians(|root| {
        let mut time = |name: &str, format: Format, tables: Tables| {
            record(&mut sim, Folder::new(root.join(name), format), tables, 0)
        };
        let table = || Tables::new().entities::<(&Age, &Position)>("people");
        let ours = time("ours", Format::Parquet, table())?;
        fs::create_dir(root.join("direct"))?;
        let direct = seconds(|| write_directly(&rows, &root.join("direct/people.parquet")))?;
        assert!(read(&root.join("ours/people"))? == rows && read(&root.join("direct"))? == rows);
        let csv = time("csv", Format::Csv, table())?;
        let fixed = time("one", Format::Csv, Tables::new().series("one", || 1))?;
        Ok([
            ours * 1e3,
            direct * 1e3,
            ours / direct,
            csv * 1e3,
            fixed * 1e3,
        ])
    })?;
    println!("a million rows of five columns, on {threads} thread(s):");
    println!("  Parquet {ours:.0} ms, directly {direct:.0} ms, ratio {ratio:.2}; CSV {csv:.0} ms");
    println!("  beginning and ending a recording of this world: {fixed:.1} ms");
    Ok(())
}

fn series(format: Format) -> Outcome<()> {
    let [nanos] = medians(|root| {
        let mut sim = Container::builder().threads(1).build()?;
        let bare = seconds(|| Ok(sim.run(SERIES_ROWS)?))?;
        let row = |time: Time| {
            (
                time.pass(),
                time.pass() / 3,
                7_u32,
                time.pass() as f64 / 7.0,
            )
        };
        let tables = Tables::new().series("series", row);
        let recorded = record(&mut sim, Folder::new(root, format), tables, SERIES_ROWS)?;
        Ok([(recorded - bare) * 1e9 / SERIES_ROWS as f64])
    })?;
    println!("a row of a series of five columns, as {format:?}: {nanos:.0} ns");
    Ok(())
}

fn main() -> Outcome<()> {
    [1, 2].into_iter().try_for_each(large_table)?;
    [Format::Csv, Format::Parquet]
        .into_iter()
        .try_for_each(series)
}
