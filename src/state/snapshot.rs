//! Snapshots: the state of a checkpoint, held in memory as it is.

use super::check::check_for_snapshot;
use super::install::{Incoming, check_timeline, replace_state};
use super::kept::{ListedSystem, LoadedKept};
use super::records::{SystemRecord, ValueIndex, ValueSink, ValueSource, misfit, refused};
use super::tables::{component_item, unsaveable};
use super::values::{ListedValues, LoadedValues};
use super::visit::{ContainerVisitor, Visitor, visit_container};
use crate::base::codec::{AnySlice, AnyValue, Batch, Codec, EncodeError, Saving};
use crate::base::error::Error;
use crate::container::{Container, Moment, Source, Timeline};
use crate::schedule::Roster;
use crate::store::{ComponentInfo, StoreCopy};
use crate::system::Runner;
use crate::world::{Handles, SavedHandler, SavedTypes, World};
use std::any::Any;
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

/// A container's state at one moment, from [`Container::snapshot`]. It can be restored any number of times,
/// into any container that could load a checkpoint of that moment.
///
/// The default one is empty, for [`Container::snapshot_into`] to fill.
#[derive(Default)]
pub struct Snapshot {
    /// `None` unless it was taken to the end.
    timeline: Option<Timeline>,
    roster: Option<Arc<Roster>>,
    entities: StoreCopy,
    handles: Handles,
    index: ValueIndex,
    handlers: Arc<[SavedHandler]>,
    systems: Vec<SystemRecord>,
    /// What `index` and then `systems` announce.
    values: Pieces,
    /// What a recording knows it by.
    token: Option<Arc<()>>,
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("entities", &self.entities.len())
            .finish_non_exhaustive()
    }
}

/// Snapshots.
impl Container {
    /// Copies the state that a [checkpoint](Self::save) would hold, to [`restore`](Self::restore) later.
    ///
    /// ```
    /// # use weft_ecs::prelude::*;
    /// #[derive(Component, Clone)]
    /// struct Age(u32);
    ///
    /// let mut sim = Container::builder().build()?;
    /// let sheep = sim.world_mut().spawn(Age(0));
    /// sim.add_system(each(|age: &mut Age| age.0 += 1))?;
    ///
    /// let young = sim.snapshot()?;
    /// sim.run(10)?;
    /// sim.restore(&young)?;
    /// assert_eq!(sim.world().get::<Age>(sheep).map(|age| age.0), Some(0));
    /// # Ok::<(), weft_ecs::Error>(())
    /// ```
    ///
    /// A component that is `Clone` is cloned, and everything else goes through serde. So unlike a load, a
    /// restore keeps its `#[serde(skip)]` fields, and does not undo a change behind an `Arc` that the clone
    /// shares. `#[component(no_clone)]` sends such a type through serde too.
    ///
    /// # Errors
    /// As for [`save_to`](Self::save_to), except that a component that is `Clone` need not be saveable.
    pub fn snapshot(&mut self) -> Result<Snapshot, Error> {
        let mut snapshot = Snapshot::default();
        self.snapshot_into(&mut snapshot).map(|()| snapshot)
    }

    /// As [`snapshot`](Self::snapshot), but reuses the memory of an earlier one, which it replaces.
    ///
    /// # Errors
    /// As for that method. If a `Clone` or a `Serialize` failed, the snapshot is then empty, and otherwise as it was.
    pub fn snapshot_into(&mut self, snapshot: &mut Snapshot) -> Result<(), Error> {
        self.prepare_to_save()?;
        check_for_snapshot(self)?;
        let token = self.recording.is_some().then(Arc::default);
        if let Some(token) = &token {
            self.tell_recording(Moment::Snapshot(token))?;
        }
        snapshot.token = token;
        self.world_mut().listeners.note_saved();
        snapshot.timeline = None;
        snapshot.systems.clear();
        snapshot.values.clear();
        let mut taker = Taker {
            snapshot,
            timeline: None,
        };
        visit_container(self, &mut taker)?;
        taker.snapshot.timeline = taker.timeline;
        Ok(())
    }

    /// Replaces the container's state by a snapshot's, exactly as [`load`](Self::load) does by a
    /// checkpoint's. It keeps the memory of the old entities for the next restore, until
    /// [`World::shrink_to_fit`].
    ///
    /// # Errors
    /// [`Error::CheckpointMismatch`] if the container has other systems or types, or
    /// [`Error::InvalidArgument`] if the snapshot is empty. The container is then as it was.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        replace_state(self, |container, panics| {
            let mut incoming = snapshot.incoming(container)?;
            incoming.prepare(container)?;
            let old = incoming.install(container, panics);
            container.world_mut().store.recycle(old, panics);
            Ok(Source::Snapshot(snapshot.token.clone()))
        })
    }
}

impl Snapshot {
    fn incoming(&self, container: &mut Container) -> Result<Incoming<'_>, Error> {
        let (Some(timeline), Some(roster)) = (&self.timeline, &self.roster) else {
            return Err(Error::InvalidArgument {
                argument: "a snapshot to restore",
                reason: "is empty; fill it with `snapshot_into` first".into(),
            });
        };
        check_timeline(container, timeline)?;
        let (schedule, world) = container.schedule_and_world();
        schedule.check_roster(roster)?;
        let mut source = PieceReader {
            pieces: &self.values,
            next: 0,
        };
        let (values, mut all_kept) = (
            LoadedValues::read(world, &self.index, &mut source)?,
            Vec::new(),
        );
        for (position, record) in self.systems.iter().enumerate() {
            let runner = schedule.listed_runner(position);
            let kept = LoadedKept::read(runner, world, record, &values, &mut source)?;
            all_kept.extend((!kept.is_empty()).then_some((position, kept)));
        }
        let saved = &world.catalogue.saved;
        let population = (world.store).population_from(&self.entities, &|info, values| {
            through_serde(saved, info, values)
        })?;
        Ok(Incoming {
            timeline: timeline.clone(),
            roster,
            population,
            handles: Cow::Borrowed(&self.handles),
            values,
            systems: &self.systems,
            kept: all_kept,
            handlers: Some(&self.handlers),
        })
    }
}

/// What a save and then a load would make of these values.
fn through_serde(
    saved: &SavedTypes,
    info: &ComponentInfo,
    values: AnySlice<'_>,
) -> Result<Box<dyn Batch>, Error> {
    match saved.of_component(info) {
        Saving::Saved(codec) => {
            let mut bytes = Vec::new();
            (codec.encode(values, &mut bytes))
                .map_err(|reason| refused(&component_item(info), reason))?;
            (codec.decode(&bytes, values.len()))
                .map_err(|reason| refused(&component_item(info), reason))
        }
        Saving::Transient(defaults) => Ok(defaults(values.len())),
        Saving::Unknown => Err(unsaveable(info)),
    }
}

struct Taker<'a> {
    snapshot: &'a mut Snapshot,
    timeline: Option<Timeline>,
}

impl Visitor for Taker<'_> {
    fn entities(&mut self, world: &World) -> Result<(), Error> {
        self.snapshot.handles.copy_from(&world.names.handles);
        (self.snapshot.entities).take(&world.store, &|info, values| {
            through_serde(&world.catalogue.saved, info, values)
        })
    }

    fn values(&mut self, world: &World) -> Result<(), Error> {
        let values = ListedValues::of(world)?;
        self.snapshot.index = values.index();
        values.give_to(&mut self.snapshot.values)
    }

    fn handlers(&mut self, handlers: &Arc<[SavedHandler]>) -> Result<(), Error> {
        self.snapshot.handlers = handlers.clone();
        Ok(())
    }

    fn system(&mut self, runner: &mut Runner, world: &World) -> Result<(), Error> {
        let system = ListedSystem::of(runner, world)?;
        system.give_to(&mut self.snapshot.values)?;
        self.snapshot.systems.push(system.record);
        Ok(())
    }
}

impl ContainerVisitor for Taker<'_> {
    fn timeline(&mut self, timeline: Timeline) -> Result<(), Error> {
        self.timeline = Some(timeline);
        Ok(())
    }

    fn roster(&mut self, roster: Arc<Roster>) -> Result<(), Error> {
        self.snapshot.roster = Some(roster);
        Ok(())
    }
}

/// Encoded values, one piece for each call of the sink.
#[derive(Default)]
struct Pieces {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Pieces {
    fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }
}

impl ValueSink for Pieces {
    fn one(&mut self, item: &str, codec: Codec, value: &dyn Any) -> Result<(), Error> {
        codec
            .encode_one(value, &mut self.bytes)
            .map_err(|error| match error {
                EncodeError::Refused(reason) => refused(item, reason),
                EncodeError::Io(reason) => refused(item, reason),
            })?;
        self.ends.push(self.bytes.len());
        Ok(())
    }

    fn many(&mut self, item: &str, codec: Codec, values: AnySlice<'_>) -> Result<(), Error> {
        (codec.encode(values, &mut self.bytes)).map_err(|reason| refused(item, reason))?;
        self.ends.push(self.bytes.len());
        Ok(())
    }
}

struct PieceReader<'a> {
    pieces: &'a Pieces,
    next: usize,
}

impl<'a> PieceReader<'a> {
    fn piece(&mut self) -> &'a [u8] {
        let Pieces { bytes, ends } = self.pieces;
        let start = self
            .next
            .checked_sub(1)
            .map_or(0, |previous| ends[previous]);
        self.next += 1;
        &bytes[start..ends[self.next - 1]]
    }
}

impl ValueSource for PieceReader<'_> {
    fn one(&mut self, item: &str, codec: Codec) -> Result<AnyValue, Error> {
        (codec.decode_one(self.piece())).map_err(|reason| misfit(item, reason))
    }

    fn many(&mut self, item: &str, codec: Codec, len: usize) -> Result<Vec<Box<dyn Batch>>, Error> {
        let batch = (codec.decode(self.piece(), len)).map_err(|reason| misfit(item, reason))?;
        Ok(vec![batch])
    }
}
