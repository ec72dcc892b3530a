//! Writing a checkpoint, in format 2.

use super::file::io_error;
use super::frames::FrameWriter;
use super::kept::ListedSystem;
use super::naming::names_for_file;
use super::numbers::pack;
use super::records::{CHUNK, ValueSink, chunks, refused, section};
use super::tables::ListedTables;
use super::values::ListedValues;
use super::visit::{ContainerVisitor, Visitor, visit_container};
use super::write_rows::{encode_piece, write_rows};
use crate::base::codec::{AnySlice, Codec, EncodeError, write_cbor};
use crate::base::error::Error;
use crate::container::{Container, Moment, Timeline};
use crate::schedule::Roster;
use crate::system::Runner;
use crate::world::{SavedHandler, World};
use std::any::Any;
use std::io::Write;
use std::sync::Arc;

pub(super) fn save(
    container: &mut Container,
    output: &mut dyn Write,
    is_file: bool,
) -> Result<(), Error> {
    let mut writer = Writer(FrameWriter::start(output)?);
    visit_container(container, &mut writer)?;
    // No load accepts the checkpoint without its last frame, so it is never ahead of the recorded rows.
    let checksum = writer.0.checksum();
    container.tell_recording(Moment::Checkpoint { checksum, is_file })?;
    writer.0.finish()
}

struct Writer<'a>(FrameWriter<'a>);

impl Writer<'_> {
    /// One of the engine's own records.
    fn record(&mut self, value: &dyn erased_serde::Serialize) -> Result<(), Error> {
        write_cbor(value, &mut self.0).map_err(|error| match error {
            EncodeError::Io(error) => io_error(error),
            EncodeError::Refused(reason) => refused("one of the engine's records", reason),
        })?;
        self.0.end_record().map_err(io_error)
    }

    /// A section's tag and its first record.
    fn section(&mut self, tag: &str, first: &dyn erased_serde::Serialize) -> Result<(), Error> {
        self.record(&tag).and_then(|()| self.record(first))
    }

    fn numbers(&mut self, len: usize, number: impl Fn(usize) -> u32) -> Result<(), Error> {
        let mut record = Vec::new();
        chunks(len).try_for_each(|range| {
            record.clear();
            pack(range.map(|index| number(index).into()), &mut record);
            self.0.record(&record).map_err(io_error)
        })
    }
}

impl ValueSink for Writer<'_> {
    fn one(&mut self, item: &str, codec: Codec, value: &dyn Any) -> Result<(), Error> {
        codec
            .encode_one(value, &mut self.0)
            .map_err(|error| match error {
                EncodeError::Refused(reason) => refused(item, reason),
                EncodeError::Io(error) => io_error(error),
            })?;
        self.0.end_record().map_err(io_error)
    }

    fn many(&mut self, item: &str, codec: Codec, values: AnySlice<'_>) -> Result<(), Error> {
        let mut record = Vec::new();
        for mut left in chunks(values.len()) {
            while !left.is_empty() {
                record.clear();
                left.start += encode_piece(codec, values.slice(left.clone()), &mut record)
                    .map_err(|reason| refused(item, reason))?;
                self.0.record(&record).map_err(io_error)?;
            }
        }
        Ok(())
    }
}

impl Visitor for Writer<'_> {
    fn entities(&mut self, world: &World) -> Result<(), Error> {
        let (tables, slots) = (ListedTables::of(world)?, world.store.slots());
        let names = names_for_file(world, &tables.components())?;
        self.section(section::ENTITIES, &tables.counts(world))?;
        self.numbers(slots.len(), |index| slots.generation(index))?;
        for table in tables.all() {
            self.record(&table.head(&names))?;
            write_rows(&world.ambient.pool, &mut self.0, table)?;
        }
        self.numbers(slots.free_list().len(), |position| {
            slots.free_list()[position].index()
        })?;
        let mut handles = world
            .names
            .handles
            .iter()
            .map(|(handle, entity)| (handle, entity.index()));
        chunks(world.names.handles.len())
            .try_for_each(|_| self.record(&Vec::from_iter(handles.by_ref().take(CHUNK))))
    }

    fn values(&mut self, world: &World) -> Result<(), Error> {
        let values = ListedValues::of(world)?;
        self.section(section::VALUES, &values.index())?;
        values.give_to(self)
    }

    fn handlers(&mut self, handlers: &Arc<[SavedHandler]>) -> Result<(), Error> {
        self.section(section::HANDLERS, handlers)
    }

    fn system(&mut self, runner: &mut Runner, world: &World) -> Result<(), Error> {
        let system = ListedSystem::of(runner, world)?;
        self.section(section::SYSTEM, &system.record.progress)?;
        self.record(&system.record.kept)?;
        system.give_to(self)
    }
}

impl ContainerVisitor for Writer<'_> {
    fn timeline(&mut self, timeline: Timeline) -> Result<(), Error> {
        self.section(section::TIMELINE, &timeline)
    }

    fn roster(&mut self, roster: Arc<Roster>) -> Result<(), Error> {
        self.section(section::ROSTER, &roster)
    }
}
