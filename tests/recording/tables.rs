//! Which rows each kind of table has.

use crate::files::*;
use crate::model::*;
use serde::{Deserialize, Serialize};
use tempfile::tempdir;
use weft_ecs::Dispatch;
use weft_ecs::data::{Folder, Format, Tables};
use weft_ecs::prelude::*;
use weft_ecs::queries::Has;

#[derive(Component, Serialize, Deserialize)]
#[component(tracked)]
struct Age(u8);

#[derive(Component, Serialize, Deserialize)]
struct HIVStatus(Entity);

#[derive(Component)]
struct Tagged;

#[derive(Serialize, Deserialize)]
struct Ping(u32);

#[test]
fn entities_have_the_starting_state_and_every_nth_pass() {
    for &format in FORMATS {
        let (out, mut sim) = (tempdir().unwrap(), quiet().build().unwrap());
        let tables = (Tables::new())
            .entities_filtered::<(&Age, Option<&HIVStatus>, Has<Tagged>), Without<Wealth>>("people")
            .every(2);
        sim.record(Folder::new(&out, format), tables).unwrap();
        let first = sim.world_mut().spawn(Age(1));
        sim.world_mut().spawn((Age(9), Wealth(0.0)));
        let arrive =
            move |mut commands: Commands| _ = commands.spawn((Age(5), HIVStatus(first), Tagged));
        sim.add_startup_systems(arrive).unwrap();
        sim.add_system(each(|age: &mut Age| age.0 += 1)).unwrap();
        sim.run(3).unwrap();
        sim.finish_recording().unwrap();
        let (one, two) = (first.to_bits(), first.to_bits() + 2);
        let expected = [
            "pass,entity,age,hiv_status,has_tagged".to_owned(),
            format!("0,{one},1,,false"),
            format!("0,{two},5,{one},true"),
            format!("2,{one},3,,false"),
            format!("2,{two},7,{one},true"),
        ];
        assert_eq!(lines(out.path(), "people"), expected);
    }
}

#[test]
fn events_have_their_pass_whether_or_not_a_save_comes_between() {
    for saves in [false, true] {
        let (out, mut sim) = (tempdir().unwrap(), quiet().build().unwrap());
        sim.world_mut().register_saved::<Ping>("Ping").unwrap();
        sim.add_system(|mut pings: EventWriter<Ping>| pings.send(Ping(1)))
            .unwrap();
        let tables = Tables::new().events::<Ping>("pings");
        sim.record(Folder::new(&out, Format::Csv), tables).unwrap();
        for number in [10, 20] {
            sim.world_mut().send_event(Ping(number));
            if saves {
                let mut bytes = Vec::new();
                sim.save_to(&mut bytes).unwrap();
                sim.load_from(&*bytes).unwrap();
            }
            sim.update().unwrap();
        }
        sim.world_mut().send_event(Ping(30));
        sim.stop().unwrap();
        assert_eq!(
            lines(out.path(), "pings"),
            ["pass,ping", "0,10", "1,1", "2,20", "2,1", "3,30"]
        );
    }
}

#[test]
fn a_pass_that_fails_or_stops_the_container_has_its_rows() {
    let (out, mut sim) = (tempdir().unwrap(), quiet().build().unwrap());
    let trouble = |time: Time, mut control: Control| -> SystemResult {
        if time.pass() == 2 {
            control.stop();
        }
        (time.pass() != 1).then_some(()).ok_or("bad luck".into())
    };
    sim.add_system(trouble).unwrap();
    let tables = Tables::new().rows("twice", || [1, 2]).series("once", || 7);
    sim.record(Folder::new(&out, Format::Csv), tables).unwrap();
    assert_fails(sim.run(9), "bad luck");
    sim.run(9).unwrap();
    assert_eq!(lines(out.path(), "once")[1..], ["0,7", "1,7", "2,7", "3,7"]);
    assert_eq!(
        lines(out.path(), "twice")[5..],
        ["2,1", "2,2", "3,1", "3,2"]
    );
}

#[test]
fn a_change_filter_gives_the_same_rows_across_a_load() {
    let rows = |loads: bool| {
        let (out, mut sim) = (tempdir().unwrap(), quiet().build().unwrap());
        _ = sim.world_mut().spawn_batch([0, 1, 2, 3].map(Age));
        let birthday = |mut age: Mut<Age>, time: Time| {
            if u64::from(age.0) == time.pass() {
                age.0 += 10;
            }
        };
        sim.add_system(each(birthday)).unwrap();
        let tables = Tables::new().entities_filtered::<&Age, Changed<Age>>("ages");
        sim.record(Folder::new(&out, Format::Csv), tables).unwrap();
        sim.run(2).unwrap();
        if loads {
            let snapshot = sim.snapshot().unwrap();
            sim.restore(&snapshot).unwrap();
        }
        sim.run(2).unwrap();
        drop(sim);
        lines(out.path(), "ages")
    };
    assert_eq!(rows(true), rows(false));
    assert!(rows(true).last().unwrap().ends_with(",13"));
}

#[test]
fn a_table_without_rows_has_its_columns_from_the_first_pass_on() {
    for &format in FORMATS {
        let (out, mut sim) = (tempdir().unwrap(), quiet().build().unwrap());
        let tables = Tables::new().events::<Windfall>("none");
        sim.record(Folder::new(&out, format), tables).unwrap();
        sim.update().unwrap();
        assert_eq!(lines(out.path(), "none"), ["pass,winner,note"]);
    }
}

#[test]
fn recording_changes_no_checkpoint() {
    let root = tempdir().unwrap();
    let checkpoints = [town(), recorded(town(), root.path(), Format::Csv)].map(|mut sim| {
        let mut bytes = Vec::new();
        sim.run(5).unwrap();
        sim.save_to(&mut bytes).unwrap();
        (bytes, sim.digest().unwrap())
    });
    assert!(checkpoints[0] == checkpoints[1]);
}

#[test]
fn large_tables_are_the_same_at_any_thread_count() {
    for &format in FORMATS {
        let (root, people) = (tempdir().unwrap(), 45_000);
        let alone = town_from(quiet().threads(1).dispatch(Dispatch::Inline), people);
        let files = finished(recorded(alone, root.path(), format), root.path(), 10);
        assert!(files == unbroken(town_from(quiet().threads(8), people), format, 10));
        let rows = lines(&root.path().join("out"), "people");
        assert_eq!(rows.len(), 6 * people + 1);
        for (index, row) in rows[1..].iter().enumerate() {
            let start = format!("{},{},", index / people * 2, (1 << 32) + index % people);
            assert!(row.starts_with(&start), "{row}");
        }
    }
}

#[test]
fn memory_is_flat_over_ten_thousand_passes() {
    for &format in FORMATS {
        // The counter sees only this thread.
        let builder = quiet().dispatch(Dispatch::Inline);
        let (out, mut sim) = (tempdir().unwrap(), town_from(builder, 3));
        // So wide a table has Parquet files of 16,384 rows.
        let tables = tables().rows("wide", || [[0.5_f32; 32]; 2]);
        sim.record(Folder::new(&out, format), tables).unwrap();
        let mut snapshot = sim.snapshot().unwrap();
        let mut run = |passes: u64| {
            for _ in 0..passes / 100 {
                sim.run(100).unwrap();
                sim.snapshot_into(&mut snapshot).unwrap();
            }
        };
        let early = allocation_counter::measure(|| run(10_000));
        assert!(early.bytes_max < 20_000_000, "{early:?}");
        // The rows of these passes are 5 MB, and only the buffers of the two narrow tables may still grow.
        let late = allocation_counter::measure(|| run(10_000));
        let allowed = if format == Format::Csv {
            50_000
        } else {
            1_000_000
        };
        assert!(late.bytes_current < allowed, "{late:?}");
    }
}

#[test]
fn mistakes_are_refused_before_any_file_is_made() {
    let one = |name: &str| Tables::new().series(name, || 1);
    for (tables, words) in [
        (one("../up"), "no plain file name"),
        (one(""), "no plain file name"),
        (one("a").series("A", || 2), "twice"),
        (one("a").every(0), "at least 1"),
        (Tables::new().every(2), "before the first"),
        (Tables::new().events::<Ping>("a").every(2), "log of events"),
    ] {
        let (out, mut sim) = (tempdir().unwrap(), town());
        assert_fails(sim.record(Folder::new(&out, Format::Csv), tables), words);
        assert!(contents(out.path()).is_empty());
    }
}

#[test]
fn a_system_that_writes_and_a_second_recording_are_refused() {
    let (out, mut sim) = (tempdir().unwrap(), town());
    let folder = Folder::new(&out, Format::Csv);
    let writes = Tables::new().series("a", |all: Query<&mut Wealth>| all.len());
    assert_fails(sim.record(folder.clone(), writes), "may not write");
    sim.record(folder.clone(), tables()).unwrap();
    assert_fails(sim.record(folder, tables()), "finish_recording");
}

#[test]
fn a_start_that_fails_can_be_tried_again() {
    let (out, mut sim) = (tempdir().unwrap(), quiet().build().unwrap());
    let tables = Tables::new()
        .series("a", || 1)
        .series("b", |number: Res<u8>| *number);
    sim.record(Folder::new(&out, Format::Csv), tables).unwrap();
    assert_fails(sim.update(), "u8");
    sim.world_mut().insert_resource(3_u8);
    sim.update().unwrap();
    sim.finish_recording().unwrap();
    assert_eq!(lines(out.path(), "a")[1..], ["0,1", "1,1"]);
    assert_eq!(lines(out.path(), "b")[1..], ["0,3", "1,3"]);
}

#[test]
fn rows_end_where_their_iterator_first_does() {
    let (out, mut sim) = (tempdir().unwrap(), quiet().build().unwrap());
    let up_to_a_gap = || [Some(1), None, Some(3)].into_iter().map_while(|it| it);
    let tables = Tables::new().rows("rows", up_to_a_gap);
    sim.record(Folder::new(&out, Format::Csv), tables).unwrap();
    sim.finish_recording().unwrap();
    assert_eq!(lines(out.path(), "rows"), ["pass,value", "0,1"]);
}
