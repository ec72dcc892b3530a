//! The columns of each kind of value.

use crate::files::*;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::marker::PhantomData;
use std::num::NonZeroU8;
use weft_ecs::Error;
use weft_ecs::data::{Folder, Format, Tables};

/// The table `t` of the starting state.
fn record(format: Format, tables: Tables) -> Result<Vec<String>, Error> {
    let (out, mut sim) = (tempfile::tempdir().unwrap(), quiet().build()?);
    sim.record(Folder::new(&out, format), tables)?;
    sim.finish_recording()?;
    Ok(lines(out.path(), "t"))
}

fn rows<R: Serialize + Deserialize<'static> + Clone + Send + 'static>(rows: &[R]) -> Tables {
    let rows = rows.to_vec();
    Tables::new().rows("t", move || rows.clone())
}

#[track_caller]
fn assert_table<R: Serialize + Deserialize<'static> + Clone + Send + 'static>(
    values: &[R],
    expected: &[&str],
) {
    for &format in FORMATS {
        assert_eq!(record(format, rows(values)).unwrap(), expected);
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Metres(f32);

#[derive(Clone, Serialize, Deserialize)]
struct Flag;

#[derive(Clone, Serialize, Deserialize)]
struct Place {
    x: Metres,
    cell: (i8, [u16; 2]),
}

#[test]
fn nested_values_have_flat_names() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Row {
        place: Place,
        #[serde(rename = "v", alias = "speed")]
        velocity: glam::DVec2,
        flag: Flag,
        nothing: ((), PhantomData<u8>),
        big: i128,
        name: &'static str,
        mark: char,
        count: NonZeroU8,
    }
    let row = Row {
        place: Place {
            x: Metres(0.1),
            cell: (-3, [4, 5]),
        },
        velocity: glam::DVec2::new(0.5, -1.0),
        flag: Flag,
        nothing: ((), PhantomData),
        big: i128::MIN,
        name: "Zoë",
        mark: '!',
        count: NonZeroU8::MAX,
    };
    let header =
        "pass,place.x,place.cell.0,place.cell.1.0,place.cell.1.1,v.0,v.1,flag,big,name,mark,count";
    let line = format!("0,0.1,-3,4,5,0.5,-1.0,true,{},Zoë,!,255", i128::MIN);
    assert_table(&[row], &[header, &line]);
    assert_table(&[Metres(2.0)], &["pass,metres", "0,2.0"]);
    assert_table(
        &[(u64::MAX, i64::MIN)],
        &[
            "pass,value.0,value.1",
            &format!("0,{},{}", u64::MAX, i64::MIN),
        ],
    );
}

#[test]
fn an_enum_has_columns_for_the_data_of_every_variant() {
    #[derive(Clone, Serialize, Deserialize)]
    enum Cause {
        Age,
        Fall(u8),
    }
    #[derive(Clone, Serialize, Deserialize)]
    enum Health {
        #[serde(alias = "Fine")]
        Well,
        Dead(Cause, bool),
        Ill {
            days: u8,
        },
    }
    let header = "pass,health,health.Dead.0,health.Dead.0.Fall,health.Dead.1,health.Ill.days";
    assert_table(
        &[
            Health::Well,
            Health::Ill { days: 2 },
            Health::Dead(Cause::Fall(3), true),
            Health::Dead(Cause::Age, false),
        ],
        &[
            header,
            "0,Well,,,,",
            "0,Ill,,,,2",
            "0,Dead,Fall,3,true,",
            "0,Dead,Age,,false,",
        ],
    );
}

#[test]
fn rows_that_are_all_none_have_the_columns_of_some() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Row {
        #[serde(skip_serializing_if = "Option::is_none")]
        text: Option<String>,
        place: Option<Place>,
    }
    let header = "pass,text,place.x,place.cell.0,place.cell.1.0,place.cell.1.1";
    assert_table(&[Row::default()], &[header, "0,,,,,"]);
    let place = Some(Place {
        x: Metres(1.5),
        cell: (1, [2, 3]),
    });
    let later = Row {
        text: Some("a".into()),
        place,
    };
    assert_table(
        &[Row::default(), later, Row::default()],
        &[header, "0,,,,,", "0,a,1.5,1,2,3", "0,,,,,"],
    );
}

#[test]
fn types_without_fixed_columns_are_refused_when_declared() {
    #[derive(Clone, Serialize, Deserialize)]
    enum Late {
        Empty,
        Full { items: Vec<u8> },
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Chain(Option<Box<Chain>>);
    #[derive(Clone, Serialize, Deserialize)]
    enum Tree {
        Leaf,
        Fork(Box<Tree>, Box<Tree>),
    }
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Either {
        Number(u8),
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Flattened {
        #[serde(flatten)]
        place: Place,
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Timed {
        pass: u8,
    }
    for (tables, words) in [
        (rows::<Late>(&[]), "`late.Full.items` is a list"),
        (rows::<HashMap<u8, u8>>(&[]), "`value` is a map"),
        (rows::<Chain>(&[]), "contains itself"),
        (rows::<Tree>(&[]), "contains itself"),
        (rows::<Either>(&[]), "untagged"),
        (
            rows::<Flattened>(&[]),
            "`Flattened` does not show its columns",
        ),
        (rows::<Timed>(&[]), "two columns named `pass`"),
    ] {
        assert_fails(record(Format::Csv, tables), words);
    }
}

#[test]
fn an_example_stands_in_for_deserialize() {
    #[derive(Serialize)]
    struct Row {
        mean: Option<f64>,
        outcome: Result<u8, u8>,
    }
    let table = |mean: Option<f64>, outcome: Result<u8, u8>| {
        let example = Row {
            mean,
            outcome: Ok(0),
        };
        record(
            Format::Csv,
            Tables::new().series_like("t", &example, move || Row {
                mean: None,
                outcome,
            }),
        )
    };
    assert_eq!(
        table(Some(0.0), Ok(1)).unwrap(),
        ["pass,mean,outcome,outcome.Ok", "0,,Ok,1"]
    );
    assert_fails(table(None, Ok(1)), "`mean` is `None`");
    assert_fails(
        table(Some(0.0), Err(1)),
        "`outcome` has a type, a field or a variant",
    );
}

#[test]
fn floats_read_back_exactly() {
    let values = [
        0.1 + 0.2,
        -0.0,
        5e-324,
        f64::MAX,
        f64::NEG_INFINITY,
        f64::NAN,
        1e21,
    ];
    let pairs = values.map(|value| (value, value as f32));
    for &format in FORMATS {
        let lines = record(format, rows(&pairs)).unwrap();
        assert_eq!(lines.len(), pairs.len() + 1);
        for (line, (double, single)) in lines[1..].iter().zip(pairs) {
            let fields = Vec::from_iter(line.split(','));
            let read: (f64, f32) = (fields[1].parse().unwrap(), fields[2].parse().unwrap());
            assert_eq!(format!("{read:?}"), format!("{:?}", (double, single)));
        }
    }
}

#[test]
fn text_is_kept_as_it_is_unless_it_is_for_a_spreadsheet() {
    let values = [("=1+1", -1), ("a,\"b\"\r\nc", 2), ("@x", 3)];
    let header = "pass,value.0,value.1";
    assert_table(
        &values,
        &[header, "0,=1+1,-1", "0,a,\"b\"\r\nc,2", "0,@x,3"],
    );
    let guarded = record(Format::SpreadsheetCsv, rows(&values)).unwrap();
    assert_eq!(
        guarded,
        [header, "0,'=1+1,-1", "0,a,\"b\"\r\nc,2", "0,'@x,3"]
    );
}
