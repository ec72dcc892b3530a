//! Reading a Parquet file in batches of rows.

use super::flaw::{Flaw, quoted};
use super::header::Header;
use super::parquet_column::{Column, flat_names};
use super::row::Wanted;
use crate::base::unwind::catch;
use arrow_array::RecordBatch;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::CompressionCodec;
use parquet::file::metadata::ParquetMetaData;
use std::fmt::Display;
use std::fs::File;

pub(super) struct ParquetBatches {
    reader: ParquetRecordBatchReader,
    /// For each field at the top of the schema, how many of the header's columns it is, and whether it is read.
    fields: Vec<(usize, bool)>,
    /// By the file's own account.
    rows_left: i128,
}

impl ParquetBatches {
    pub(super) fn new(file: File, wanted: &Wanted) -> Result<(Header, Self), Flaw> {
        // Without Arrow's own schema, dictionaries and large strings all come as plain strings.
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let builder =
            guarded(|| ParquetRecordBatchReaderBuilder::try_new_with_options(file, options))?;
        let (mut header, mut fields) = (Header(Vec::new()), Vec::new());
        for field in builder.schema().fields() {
            let own = Header(flat_names(field.name(), field.data_type()));
            // Rows that nothing is taken from are still counted in a real column.
            let is_read = wanted.takes_others
                || wanted.names.iter().any(|name| own.has(name))
                || (wanted.names.is_empty() && fields.is_empty());
            fields.push((own.0.len(), is_read));
            header.0.extend(own.0);
        }
        let read = Vec::from_iter((0..fields.len()).filter(|&field| fields[field].1));
        if read.is_empty() {
            return Err(header.lacks(wanted.names.first().map_or("*", String::as_str)));
        }
        let mask = ProjectionMask::roots(builder.parquet_schema(), read);
        check_compression(builder.metadata(), &mask)?;
        let groups = builder.metadata().row_groups().iter();
        let rows_left = groups.map(|group| i128::from(group.num_rows())).sum();
        let reader = guarded(|| builder.with_projection(mask).build())?;
        let batches = Self {
            reader,
            fields,
            rows_left,
        };
        Ok((header, batches))
    }

    pub(super) fn next_batch(&mut self) -> Result<Option<RecordBatch>, Flaw> {
        let batch = guarded(|| self.reader.next().transpose())?;
        self.rows_left -= batch.as_ref().map_or(0, RecordBatch::num_rows) as i128;
        if self.rows_left < 0 || (batch.is_none() && self.rows_left > 0) {
            return Err(damaged(
                "it does not have the number of rows that it states",
            ));
        }
        Ok(batch)
    }

    /// One for each column of the header.
    pub(super) fn columns<'b>(&self, batch: &'b RecordBatch) -> Result<Vec<Column<'b>>, Flaw> {
        let (mut arrays, mut columns) = (batch.columns().iter(), Vec::new());
        for &(count, is_read) in &self.fields {
            let end = columns.len() + count;
            if !is_read {
                columns.resize_with(end, Column::unread);
            } else if let Some(array) = arrays.next() {
                Column::flatten(array, &[], &mut columns);
            }
            if columns.len() != end {
                return Err(damaged("its columns do not fit its schema"));
            }
        }
        Ok(columns)
    }
}

/// A damaged file may make the `parquet` crate panic.
fn guarded<T, E: Display>(step: impl FnOnce() -> Result<T, E>) -> Result<T, Flaw> {
    (catch(step).map_err(|panic| damaged(panic.into_message()))?).map_err(damaged)
}

fn damaged(cause: impl Display) -> Flaw {
    Flaw::new(format!(
        "it is damaged, cut short or no Parquet file ({cause})"
    ))
}

fn check_compression(metadata: &ParquetMetaData, mask: &ProjectionMask) -> Result<(), Flaw> {
    use CompressionCodec::{SNAPPY, UNCOMPRESSED, ZSTD};
    let chunks =
        (metadata.row_groups().iter()).flat_map(|group| group.columns().iter().enumerate());
    for (_, chunk) in chunks.filter(|&(leaf, _)| mask.leaf_included(leaf)) {
        let codec = chunk.compression_codec();
        if !matches!(codec, UNCOMPRESSED | SNAPPY | ZSTD) {
            return Err(Flaw::new(format!(
                "its column {} is compressed with {codec:?}; write the file with snappy, zstd or no \
                 compression",
                quoted(&chunk.column_path().string())
            )));
        }
    }
    Ok(())
}
