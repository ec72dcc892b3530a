//! Columns as Arrow arrays, and back.

use crate::data::record::columns::{Cell, Column, Kind, Values};
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{ArrayRef, BooleanArray, PrimitiveArray, StringArray};
use arrow_schema::{DataType, Field, Schema};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io;
use std::sync::Arc;

macro_rules! numbers {
    ($($Kind:ident $Arrow:ident $from_word:expr, $to_word:expr;)*) => {
        fn data_type(kind: Kind) -> DataType {
            match kind {
                Kind::Bool => DataType::Boolean,
                Kind::Text => DataType::Utf8,
                $(Kind::$Kind => $Arrow::DATA_TYPE,)*
            }
        }

        pub(super) fn to_array(values: &Values) -> io::Result<ArrayRef> {
            Ok(match values.kind {
                Kind::Bool => Arc::new(BooleanArray::from_iter(words(values).map(|it| Some(it? != 0)))),
                Kind::Text => Arc::new(texts(values)?),
                $(Kind::$Kind => Arc::new(numbers::<$Arrow>(values, $from_word)),)*
            })
        }

        /// The array must have the column's type.
        #[allow(clippy::unnecessary_cast, reason = "one cast serves every width")]
        pub(super) fn extend(values: &mut Values, array: &ArrayRef) {
            let kind = values.kind;
            let mut push = |cell: Option<Cell<'_>>| values.push(cell.unwrap_or(Cell::Empty));
            match kind {
                Kind::Bool => (array.as_boolean().iter())
                    .for_each(|it| push(it.map(|it| Cell::Word(kind, it.into())))),
                Kind::Text => (array.as_string::<i32>().iter()).for_each(|it| push(it.map(Cell::Text))),
                $(Kind::$Kind => (array.as_primitive::<$Arrow>().iter())
                    .for_each(|it| push(it.map($to_word).map(|it| Cell::Word(kind, it as u64)))),)*
            }
        }
    };
}

numbers! {
    I8 Int8Type |word| word as i8, i64::from;
    I16 Int16Type |word| word as i16, i64::from;
    I32 Int32Type |word| word as i32, i64::from;
    I64 Int64Type |word| word as i64, i64::from;
    U8 UInt8Type |word| word as u8, u64::from;
    U16 UInt16Type |word| word as u16, u64::from;
    U32 UInt32Type |word| word as u32, u64::from;
    U64 UInt64Type |word| word, u64::from;
    F32 Float32Type |word| f32::from_bits(word as u32), f32::to_bits;
    F64 Float64Type f64::from_bits, f64::to_bits;
}

fn words(values: &Values) -> impl Iterator<Item = Option<u64>> {
    (0..values.words.len()).map(|row| match values.get(row) {
        Cell::Word(_, word) => Some(word),
        _ => None,
    })
}

fn numbers<T: ArrowPrimitiveType>(
    values: &Values,
    convert: impl Fn(u64) -> T::Native,
) -> PrimitiveArray<T> {
    if values.gaps.is_empty() {
        PrimitiveArray::from_iter_values(values.words.iter().copied().map(convert))
    } else {
        words(values).map(|word| word.map(&convert)).collect()
    }
}

fn texts(values: &Values) -> io::Result<StringArray> {
    if i32::try_from(values.text.len()).is_err() {
        return Err(io::Error::other(
            "a column has over 2 GB of text for one file; record it as CSV",
        ));
    }
    let text = |row: usize| match values.get(row) {
        Cell::Text(text) => Some(text),
        _ => None,
    };
    Ok((0..values.words.len()).map(text).collect())
}

pub(super) fn schema(columns: &[Column]) -> Schema {
    // Even a column that is not optional lacks a value where `Serialize` skips its field.
    let field = |column: &Column| Field::new(&column.name, data_type(column.kind), true);
    let hints = Vec::from_iter(columns.iter().filter_map(pandas_hint));
    let pandas = json!({ "index_columns": [], "column_indexes": [], "columns": hints });
    let metadata = HashMap::from([("pandas".to_owned(), pandas.to_string())]);
    Schema::new_with_metadata(Vec::from_iter(columns.iter().map(field)), metadata)
}

/// Without it pandas makes floats of whole numbers that have gaps, which would round entity ids.
fn pandas_hint(column: &Column) -> Option<Value> {
    let (plain, nullable) = match data_type(column.kind) {
        _ if !column.is_optional => return None,
        DataType::Boolean => ("bool".to_owned(), "boolean".to_owned()),
        whole if whole.is_integer() => (whole.to_string().to_lowercase(), whole.to_string()),
        _ => return None,
    };
    let name = &column.name;
    Some(
        json!({ "name": name, "field_name": name, "pandas_type": plain, "numpy_type": nullable, "metadata": null }),
    )
}
