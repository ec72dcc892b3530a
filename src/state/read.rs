//! Loading: read and check everything beside the present state, and only then swap it in.

use super::frames::{FrameReader, corrupt};
use super::install::{Incoming, check_timeline, replace_state};
use super::kept::LoadedKept;
use super::read_entities::read_entities;
use super::records::{SystemRecord, section};
use super::values::LoadedValues;
use crate::base::error::Error;
use crate::base::unwind::FirstPanic;
use crate::container::{Container, Source};
use crate::schedule::Roster;
use crate::world::SavedHandler;
use std::borrow::Cow;
use std::io::Read;

pub(super) fn load(container: &mut Container, input: &mut dyn Read) -> Result<(), Error> {
    replace_state(container, |container, panics| {
        read_and_install(container, FrameReader::start(input)?, panics)
    })
}

fn read_and_install(
    container: &mut Container,
    mut frames: FrameReader<'_>,
    panics: &mut FirstPanic,
) -> Result<Source, Error> {
    frames.section(section::TIMELINE)?;
    let timeline = frames.record()?;
    check_timeline(container, &timeline)?;
    let (schedule, world) = container.schedule_and_world();
    let roster = read_roster(&mut frames)?;
    schedule.check_roster(&roster)?;
    frames.section(section::ENTITIES)?;
    let (population, handles) = read_entities(world, &mut frames)?;
    frames.section(section::VALUES)?;
    let values = LoadedValues::read(world, &frames.record()?, &mut frames)?;
    let handlers = read_handlers(&mut frames)?;
    let (mut systems, mut all_kept) = (Vec::new(), Vec::new());
    for position in 0..roster.systems.len() {
        frames.section(section::SYSTEM)?;
        let record = SystemRecord {
            progress: frames.record()?,
            kept: frames.record()?,
        };
        let runner = schedule.listed_runner(position);
        let kept = LoadedKept::read(runner, world, &record, &values, &mut frames)?;
        all_kept.extend((!kept.is_empty()).then_some((position, kept)));
        systems.push(record);
    }
    let source = Source::Checkpoint(frames.checksum());
    frames.finish()?;

    let mut incoming = Incoming {
        timeline,
        roster: &roster,
        population,
        handles: Cow::Owned(handles),
        values,
        systems: &systems,
        kept: all_kept,
        handlers: handlers.as_deref(),
    };
    incoming.prepare(container)?;
    let old = incoming.install(container, panics);
    panics.catch(|| drop(old));
    Ok(source)
}

fn read_roster(frames: &mut FrameReader<'_>) -> Result<Roster, Error> {
    if frames.is_format_1() {
        return frames.record().map(Roster::of_handles);
    }
    frames.section(section::ROSTER)?;
    Some(frames.record()?)
        .filter(Roster::is_plausible)
        .ok_or_else(|| corrupt("its list of systems has a number that is out of range"))
}

fn read_handlers(frames: &mut FrameReader<'_>) -> Result<Option<Vec<SavedHandler>>, Error> {
    if frames.is_format_1() {
        return Ok(None);
    }
    frames.section(section::HANDLERS)?;
    frames.record().map(Some)
}
