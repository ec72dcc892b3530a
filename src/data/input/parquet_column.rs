//! The values in a batch of a Parquet file's rows.

use super::value::Value;
use arrow_array::cast::AsArray;
use arrow_array::types::{
    Float16Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type,
    UInt16Type, UInt32Type, UInt64Type,
};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType};
use arrow_schema::{DataType, Fields};

/// A column with no fields of its own.
pub(super) struct Column<'a> {
    /// Its array and those of the structs around it, as far as they have nulls.
    with_nulls: Vec<&'a dyn Array>,
    /// `None` if nobody wants the column.
    values: Option<(&'a dyn Array, Getter)>,
}

impl<'a> Column<'a> {
    #[inline]
    pub(super) fn value(&self, row: usize) -> Value<'a> {
        if self.with_nulls.iter().any(|array| array.is_null(row)) {
            return Value::Empty;
        }
        (self.values).map_or(Value::Empty, |(array, get)| get(array, row))
    }

    pub(super) fn unread() -> Self {
        Self {
            with_nulls: Vec::new(),
            values: None,
        }
    }

    /// Adds the columns of `array`, in the order of [`flat_names`].
    pub(super) fn flatten(array: &'a ArrayRef, around: &[&'a dyn Array], columns: &mut Vec<Self>) {
        let mut with_nulls = around.to_vec();
        with_nulls.extend((array.null_count() > 0).then_some(&**array));
        match array.as_struct_opt() {
            Some(fields) => {
                (fields.columns().iter())
                    .for_each(|field| Self::flatten(field, &with_nulls, columns));
            }
            None => columns.push(Self {
                with_nulls,
                values: Some((&**array, getter(array.data_type()))),
            }),
        }
    }
}

/// The name of each column that has no fields of its own, such as `position.x`.
pub(super) fn flat_names(name: &str, kind: &DataType) -> Vec<String> {
    let below = |fields: &Fields| {
        (fields.iter())
            .flat_map(|field| flat_names(&format!("{name}.{}", field.name()), field.data_type()))
            .collect()
    };
    match kind {
        DataType::Struct(fields) => below(fields),
        _ => vec![name.to_owned()],
    }
}

/// Takes a value that is not null from an array of one type.
type Getter = for<'a> fn(&'a dyn Array, usize) -> Value<'a>;

fn getter(kind: &DataType) -> Getter {
    match kind {
        DataType::Null => |_, _| Value::Empty,
        DataType::Boolean => |array, row| Value::Bool(array.as_boolean().value(row)),
        DataType::Utf8 => |array, row| Value::Text(array.as_string::<i32>().value(row)),
        DataType::Int8 => integer::<Int8Type>,
        DataType::Int16 => integer::<Int16Type>,
        DataType::Int32 => integer::<Int32Type>,
        DataType::Int64 => integer::<Int64Type>,
        DataType::UInt8 => integer::<UInt8Type>,
        DataType::UInt16 => integer::<UInt16Type>,
        DataType::UInt32 => integer::<UInt32Type>,
        DataType::UInt64 => integer::<UInt64Type>,
        DataType::Float16 => float::<Float16Type>,
        DataType::Float32 => float::<Float32Type>,
        DataType::Float64 => float::<Float64Type>,
        DataType::List(_) => |_, _| Value::Unsupported("list"),
        DataType::Map(..) => |_, _| Value::Unsupported("map"),
        DataType::Binary | DataType::FixedSizeBinary(_) => |_, _| Value::Unsupported("binary"),
        DataType::Decimal128(..) | DataType::Decimal256(..) => |_, _| Value::Unsupported("decimal"),
        _ if kind.is_temporal() => |_, _| Value::Unsupported("date or time"),
        _ => |_, _| Value::Unsupported("an unknown one"),
    }
}

fn integer<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &dyn Array, row: usize) -> Value<'_> {
    Value::Integer(array.as_primitive::<T>().value(row).into())
}

fn float<T: ArrowPrimitiveType<Native: Into<f64>>>(array: &dyn Array, row: usize) -> Value<'_> {
    Value::Float(array.as_primitive::<T>().value(row).into())
}
