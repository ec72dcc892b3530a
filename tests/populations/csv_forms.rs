//! CSV as people, spreadsheets, pandas and R save it.

use crate::town::*;
use serde::Deserialize;
use weft_ecs::data::InputFile;

fn with_delimiter(delimiter: &str) -> String {
    (TOWN.replace(',', delimiter)).replace(&format!("\"Lee{delimiter} Ann\""), "Lee, Ann")
}

fn each_line(change: impl Fn(&str) -> String) -> String {
    TOWN.lines().map(|line| change(line) + "\n").collect()
}

#[test]
fn untidy_files_read_as_the_clean_one() {
    let (header, body) = TOWN.split_once('\n').unwrap();
    let forms = [
        format!("\u{feff}{TOWN}"),
        format!("\u{feff}\"id\"{}", &TOWN[2..]),
        with_delimiter(";"),
        with_delimiter("\t"),
        with_delimiter("|"),
        with_delimiter(" ;\u{a0} "),
        TOWN.replace('\n', "\r\n"),
        TOWN.replace('\n', "\r"),
        TOWN.trim_end().to_owned(),
        TOWN.replace('\n', "\n\n  \n,,,,,,,,\n"),
        format!(";;;\n{}", with_delimiter(";").replace('\n', "\n;;;\n")),
        format!("{}\n{body}", header.to_uppercase()),
        TOWN.replacen("household,", " House Hold ,", 1),
        TOWN.replacen("household,", "\"house\nhold\",", 1),
        format!("People by age, income and \"health\n\n{TOWN}"),
        format!("Age,,,,,,,,\nSource,Census,,,,,,,\nYear,2020,,,,,,,\n{TOWN}"),
        format!("sep=;\r\n{}", with_delimiter(";")),
        TOWN.replace("true", "TRUE").replace("false", "False"),
        TOWN.replace("true", "yes").replace("false", "0"),
        TOWN.replace("Well", "WELL"),
        TOWN.replace(",2,h2", ",2.0,h2").replace(",71,", ",+071,"),
        TOWN.replace("Well,,", "Well,NA,"),
        TOWN.replace("Ann\",", "Ann\" ,"),
        TOWN.replace("\n3,", &format!("\n\u{feff}{header}\n3,")),
        each_line(|line| format!("{line},")),
        each_line(|line| format!("\"5\"\" nail\",{line},note")),
    ];
    let (files, clean) = (Files::new(), clean_digest());
    for form in forms {
        println!("{form:?}");
        assert_eq!(digest_of(town(files.write("people.csv", form))), clean);
    }
}

#[test]
fn an_unclear_value_is_refused_with_its_place_and_cause() {
    for (old, new, expected) in [
        (
            "1250.5",
            "\"1250,5\"",
            "column `income`: `1250,5` has a decimal comma;",
        ),
        (
            "1250.5",
            "\"1,250\"",
            "column `income`: `1,250` has a decimal comma or a thousands",
        ),
        (
            "1250.5",
            "1 250",
            "column `income`: `1 250` may have a thousands separator",
        ),
        ("1250.5", "5%", "column `income`: `5%` is not a number"),
        (
            "1250.5",
            "1e999",
            "column `income`: `1e999` is out of range for `f64`",
        ),
        ("1250.5", "NA", "column `income`: `NA` is not a number"),
        (
            ",71,",
            ",,",
            "column `age`: it is empty, but must be a whole number",
        ),
        (
            ",71,",
            ",1.000,",
            "column `age`: `1.000` may have a thousands separator",
        ),
        (
            ",71,",
            ",71.5,",
            "column `age`: `71.5` is not a whole number",
        ),
        (
            ",71,",
            ",71.00000000000000001,",
            "column `age`: `71.00000000000000001` is not a whole",
        ),
        (
            ",71,",
            ",7.1E+01,",
            "column `age`: `7.1E+01` may have been rounded by a spreadsheet",
        ),
        (
            ",71,",
            ",-1,",
            "column `age`: `-1` is out of range for `u8`",
        ),
        (",71,", ",121,", "column `age`: nobody is that old"),
        (
            "false",
            "maybe",
            "column `insured`: `maybe` is not `true` or `false`",
        ),
        (
            "Ill",
            "Sick",
            "column `health`: `Sick` is not one of `Well`, `Ill`",
        ),
        (
            "h2",
            "NA",
            "column `household`: `NA` could be a key, or mean that there is none",
        ),
        (
            "h2",
            "",
            "column `household`: it is empty, but must be a key",
        ),
        (
            "007",
            " \"007\"",
            "column `name`: there is a space before the opening quote",
        ),
        (
            "007",
            "\"007",
            "column `name`: text follows the closing quote",
        ),
    ] {
        for line_end in ["\n", "\r\n", "\r"] {
            let content = format!(
                "Title\n\n{}",
                TOWN.replace(old, new).replace("\n2,", "\n\n2,")
            );
            let message = town_refusal(content.replace('\n', line_end));
            assert_begins(&message, &format!("people.csv, line 6, {expected}"));
        }
    }
}

#[test]
fn a_file_of_the_wrong_form_is_refused_with_the_cause() {
    let utf16 = Vec::from_iter(TOWN.replace('ë', "e").bytes().flat_map(|byte| [byte, 0]));
    let latin1 = Vec::from_iter(TOWN.chars().map(|letter| letter as u8));
    assert_begins(&town_refusal(utf16), "people.csv: it is not UTF-8 text");
    assert_begins(
        &town_refusal(latin1),
        "people.csv, line 2: it is not UTF-8 text",
    );
    let (_, body) = TOWN.split_once('\n').unwrap();
    for (content, expected) in [
        ("\n\n".to_owned(), ": it is empty"),
        (
            body.to_owned(),
            ", line 1: there is no header with the columns `age`, ",
        ),
        (
            format!("{body}{TOWN}"),
            ", line 1: it looks like part of a table",
        ),
        (
            TOWN.replace("1250.5", "1250,5"),
            ", line 3: it has 10 fields, but the header has 9",
        ),
        (
            format!("{TOWN}Total\n"),
            ", line 5: it has 1 field, but the header has 9",
        ),
        (
            TOWN.replace("h1,2\n", "h1,\"2\n"),
            ", line 4, column `mother`: a quote opens here",
        ),
        (
            each_line(|line| format!("{line},Age")),
            ", line 1: the columns `age`, `Age` could each be `age`",
        ),
        (
            TOWN.replace("rooms", "roms"),
            ", line 1: there is no column `rooms`; the file has `id`, `name`, ",
        ),
        (
            TOWN.replace("income", "pay"),
            ", line 1: there is no column `income`; the file has `id`, `name`, ",
        ),
        (
            TOWN.replace("mother", "mum"),
            ", line 1: there is no column `mother`; the file has `id`, `name`, ",
        ),
    ] {
        assert_begins(&town_refusal(content), &format!("people.csv{expected}"));
    }
}

#[test]
fn options_settle_what_is_unclear() {
    let files = Files::new();
    let commas = files.write("commas.csv", with_delimiter(";").replace('.', ","));
    assert_eq!(
        digest_of(town(InputFile::new(commas).decimal_comma())),
        clean_digest()
    );
    let points = InputFile::new(files.write("points.csv", TOWN)).decimal_comma();
    assert_begins(
        &files.message(refusal(town(points))),
        "points.csv, line 3, column `income`: `1250.5` has a point",
    );

    let gaps = files.write(
        "gaps.csv",
        TOWN.replace("h2,", "h2,NA").replace("Well,,", "Well,-99,"),
    );
    assert_eq!(
        digest_of(town(InputFile::new(gaps).missing(["NA", "-99"]))),
        clean_digest()
    );
    let namibia = files.write("namibia.csv", TOWN.replace("h2", "NA"));
    let (_, spawned) = spawn(town(InputFile::new(namibia).missing([])));
    assert!(spawned.keys("households").eq(["h1", "NA"]));
}

#[test]
fn among_semicolons_a_point_must_be_shown_to_be_decimal() {
    let (files, unclear) = (Files::new(), with_delimiter(";").replace("1250.5", "1.250"));
    assert_eq!(rows::<Person>(&unclear).unwrap()[1].income, 1.25);
    let unclear = unclear.replace("0.25", "12.000");
    assert_begins(
        &town_refusal(&unclear),
        "people.csv, line 3, column `income`: `1.250` could have a decimal point or",
    );
    let file = InputFile::new(files.write("t.csv", unclear)).decimal_point();
    assert_eq!(rows_of::<Person>(file).unwrap()[2].income, 12.0);
}

#[test]
fn one_pass_of_a_recorded_table_can_be_picked() {
    #[derive(Deserialize, Debug, PartialEq)]
    struct Tree {
        height: f32,
    }
    let files = Files::new();
    let file = InputFile::new(files.write("t.csv", "pass,height\n0,1\n10,2\n10,3\n100,x\n"));
    let trees = rows_of::<Tree>(file.clone().only_where("pass", 10)).unwrap();
    assert_eq!(trees, [2.0, 3.0].map(|height| Tree { height }));
    let error = rows_of::<Tree>(file.only_where("pass", 1)).unwrap_err();
    assert_eq!(
        files.message(error),
        "t.csv: no row has `1` in the column `pass`"
    );
}

#[test]
fn a_line_break_in_quotes_is_kept_and_counted() {
    let content = TOWN.replace("Zoë", "\"Zoë\n\"\"Z\"\"\"");
    assert_eq!(rows::<Person>(&content).unwrap()[0].name, "Zoë\n\"Z\"");
    assert_begins(
        &town_refusal(content.replace("71", "x")),
        "people.csv, line 4, column `age`",
    );
}

#[test]
fn a_header_alone_is_an_empty_table() {
    let (world, spawned) = spawn(town(
        Files::new().write("t.csv", TOWN.lines().next().unwrap()),
    ));
    assert!(world.is_empty() && spawned.entities("people").is_empty());
}

#[cfg(not(feature = "parquet"))]
#[test]
fn parquet_asks_for_its_feature() {
    let message = town_refusal(include_bytes!("files/pandas.parquet"));
    assert_begins(&message, "people.csv: Parquet needs the feature `parquet`");
}

#[test]
fn a_number_that_means_missing_does_so_however_a_float_spells_it() {
    #[derive(Deserialize)]
    struct Row {
        income: Option<f64>,
    }
    let files = Files::new();
    let incomes = |file: InputFile, marker: &str| {
        let rows = rows_of::<Row>(file.missing([marker])).unwrap();
        Vec::from_iter(rows.iter().map(|row| row.income))
    };
    let text = "id;income\n1;-99\n2;-99.0\n3;-99.00\n4;-99.5\n";
    let points = InputFile::new(files.write("points.csv", text));
    let commas = InputFile::new(files.write("commas.csv", text.replace('.', ","))).decimal_comma();
    for (file, marker) in [(points.clone(), "-99"), (points, "-99.0"), (commas, "-99")] {
        assert_eq!(incomes(file, marker), [None, None, None, Some(-99.5)]);
    }
    let agents = files.write("agents.csv", TOWN.replace("h2", "007"));
    let (_, spawned) = spawn(town(InputFile::new(agents).missing(["7"])));
    assert!(spawned.keys("households").eq(["h1", "007"]));
}

#[test]
fn the_error_of_a_formula_is_no_key() {
    let expected = "people.csv, line 2, column `household`: `#REF!` is not a key";
    assert_begins(&town_refusal(TOWN.replace("h1", "#REF!")), expected);
}

#[test]
fn keys_that_a_spreadsheet_has_rounded_into_one_are_refused() {
    for key in ["1.23457E+11", "1E+11"] {
        let text = TOWN.replace("h1", key).replace("h2", key);
        let expected =
            format!("people.csv, line 2, column `household`: `{key}` may have been rounded");
        assert_begins(&town_refusal(&text), &expected);
        let files = Files::new();
        let mut population = town(files.write("people.csv", text));
        population.integer_keys("households");
        assert_begins(&files.message(refusal(population)), &expected);
    }
}
