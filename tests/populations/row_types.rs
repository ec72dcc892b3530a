//! How columns become the fields of a row type.

use crate::town::*;
use glam::Vec2;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::num::NonZeroU8;

#[derive(Deserialize, Debug, PartialEq)]
struct One<T> {
    x: T,
}

#[derive(Deserialize, Debug, PartialEq)]
struct Point {
    x: f32,
    y: f32,
}

fn values<T: serde::de::DeserializeOwned>(content: &str) -> Vec<T> {
    Vec::from_iter(
        rows::<One<T>>(content)
            .unwrap()
            .into_iter()
            .map(|row| row.x),
    )
}

#[test]
fn flat_columns_fill_nested_fields() {
    #[derive(Deserialize, Debug, PartialEq)]
    struct Speed(Vec2);
    #[derive(Deserialize, Debug, PartialEq)]
    struct Marker;
    #[derive(Deserialize, Debug, PartialEq)]
    struct Bird {
        position: Point,
        speed: Speed,
        nest: Option<Point>,
        rings: [(char, u8); 2],
        marker: Option<Marker>,
        unit: Marker,
    }
    let birds = rows::<Bird>(
        "pass,Position.Y,position.x,speed.1,speed.0,nest.x,nest.y,rings.0.0,rings.0.1,rings.1.0,rings.1.1,marker\n\
         0,2,1,4,3,,,a,5,b,6,\n\
         0,2,1,4,3,7,8,a,5,b,6,true\n",
    );
    let bird = |nest: Option<Point>, marker: Option<Marker>| Bird {
        position: Point { x: 1.0, y: 2.0 },
        speed: Speed(Vec2::new(3.0, 4.0)),
        nest,
        rings: [('a', 5), ('b', 6)],
        marker,
        unit: Marker,
    };
    let nest = Point { x: 7.0, y: 8.0 };
    assert_eq!(
        birds.unwrap(),
        [bird(None, None), bird(Some(nest), Some(Marker))]
    );
}

#[test]
fn an_enum_takes_its_data_from_further_columns() {
    #[derive(Deserialize, Debug, PartialEq)]
    enum State {
        Well,
        Ill { days: u8 },
        Away(String),
        At(u8, u8),
    }
    let content = "x,x.Ill.days,x.Away,x.At.0,x.At.1\nWell,,,,\nIll,3,,,\nAway,,Ayr,,\nAt,,,1,2\n";
    let expected = [
        State::Well,
        State::Ill { days: 3 },
        State::Away("Ayr".into()),
        State::At(1, 2),
    ];
    assert_eq!(values::<State>(content), expected);
    let message = rows::<One<State>>("x\nWell\nIll\n").unwrap_err();
    assert_eq!(
        message,
        "t.csv, line 1: there is no column `x.Ill`; the file has `x`"
    );
}

#[test]
fn vectors_and_maps_take_the_columns_that_there_are() {
    assert_eq!(values::<Vec<u8>>("x.1,x.0,x.2\n1,0,2\n"), [[0, 1, 2]]);
    let map = BTreeMap::from([("a".to_owned(), 1), ("b".to_owned(), 2)]);
    assert_eq!(
        rows::<BTreeMap<String, u8>>("b;a\n2;1\n").unwrap(),
        std::slice::from_ref(&map)
    );
    assert_eq!(values::<BTreeMap<String, u8>>("x.a,x.b,y\n1,2,3\n"), [map]);
}

#[test]
fn a_missing_part_is_named_in_full() {
    for (message, column) in [
        (rows::<One<Point>>("x.x\n1\n").unwrap_err(), "x.y"),
        (rows::<One<Vec2>>("x.0,x.2\n1,2\n").unwrap_err(), "x.1"),
        (rows::<One<Vec<u8>>>("x.0,x.2\n1,2\n").unwrap_err(), "x.1"),
        (
            rows::<One<Option<Point>>>("x.x\n\"\"\n1\n").unwrap_err(),
            "x.y",
        ),
    ] {
        assert_begins(
            &message,
            &format!("t.csv, line 1: there is no column `{column}`; the file has `x."),
        );
    }
}

#[test]
fn serde_attributes_are_kept_to() {
    #[derive(Deserialize, Debug, PartialEq)]
    struct Row {
        #[serde(rename = "Sepal.Length")]
        length: f32,
        #[serde(alias = "years")]
        age: Option<u8>,
        #[serde(default)]
        doses: u8,
    }
    let row = |age: Option<u8>| Row {
        length: 1.5,
        age,
        doses: 0,
    };
    for header in ["Sepal.Length,years", "sepal length,AGE"] {
        let read = rows::<Row>(&format!("{header}\n1.5,3\n1.5,\n"));
        assert_eq!(read.unwrap(), [row(Some(3)), row(None)]);
    }
}

#[test]
fn fields_that_differ_only_in_case_are_told_apart() {
    #[derive(Deserialize, Debug, PartialEq)]
    struct Ring {
        r: u8,
        #[serde(rename = "R")]
        outer: u8,
    }
    assert_eq!(
        rows::<Ring>("R,r\n2,1\n").unwrap(),
        [Ring { r: 1, outer: 2 }]
    );
    assert_begins(
        &rows::<Ring>("r\n1\n").unwrap_err(),
        "t.csv, line 1: there is no column `R`",
    );
}

#[test]
fn numbers_are_exact_and_text_stays_text() {
    assert_eq!(
        values::<u64>("x\n18446744073709551615\n1e+05\n1.2e+07\n1200.00\n"),
        [u64::MAX, 100_000, 12_000_000, 1200]
    );
    assert_eq!(values::<u128>(&format!("x\n{}\n", u128::MAX)), [u128::MAX]);
    assert_eq!(
        values::<f64>("x\n0.30000000000000004\n-inf\n"),
        [0.1 + 0.2, f64::NEG_INFINITY]
    );
    assert_eq!(
        values::<String>("x\n007\n1e5\nTRUE\n=1+1\nx\n"),
        ["007", "1e5", "TRUE", "=1+1", "x"]
    );
    assert_eq!(
        values::<Option<String>>("x,y\nNA,1\n,2\n"),
        [Some("NA".into()), None]
    );
    assert_eq!(
        values::<Option<u8>>("x\n1\nNA\n#N/A\nnan\n2\n"),
        [Some(1), None, None, None, Some(2)]
    );
    let floats = values::<Option<f32>>("x\nNaN\nNA\nNaN\n");
    assert!(matches!(floats[..], [Some(a), None, Some(b)] if a.is_nan() && b.is_nan()));
}

#[test]
fn a_nested_value_may_be_missing_as_r_writes_it() {
    let read = values::<Option<Vec2>>("x.0,x.1\nNA,NA\n1,2\n");
    assert_eq!(read, [None, Some(Vec2::new(1.0, 2.0))]);
    let message = rows::<One<Option<Vec2>>>("x.0,x.1\nNA,NA\nNA,2\n").unwrap_err();
    assert_eq!(message, "t.csv, line 3, column `x.0`: `NA` is not a number");
}

#[test]
fn a_type_that_refuses_a_value_gets_its_place_named() {
    let message = rows::<One<NonZeroU8>>("X\n1\n0\n").unwrap_err();
    assert_begins(
        &message,
        "t.csv, line 3, column `X`: invalid value: integer `0`",
    );
}

#[test]
fn a_row_type_that_cannot_be_read_says_so() {
    #[derive(Deserialize, Debug)]
    struct Flat {
        #[serde(flatten)]
        _point: Point,
    }
    assert!(
        rows::<Flat>("x,y\n1,2\n")
            .unwrap_err()
            .contains("`#[serde(flatten)]`")
    );
    assert!(
        rows::<u8>("x\n1\n")
            .unwrap_err()
            .contains("must be a struct")
    );
}
