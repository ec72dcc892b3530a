//! Checkpoints, snapshots and digests. `docs/checkpoint-format.md` describes the files.

mod branch;
mod check;
mod decode;
mod digest;
mod file;
mod frames;
mod insert;
mod install;
mod kept;
mod long_runs;
mod naming;
mod numbers;
mod read;
mod read_entities;
mod read_rows;
mod records;
mod snapshot;
mod tables;
mod types;
mod values;
mod visit;
mod write;
mod write_rows;

pub use branch::Origin;
pub use digest::Digest;
pub use snapshot::Snapshot;

pub(crate) use check::check_for_file;
pub(crate) use file::{
    naming as naming_file, put_in_place, replace as replace_file, sync_folder_of,
};
pub(crate) use visit::{Visitor, visit_world};

use crate::base::error::{Error, Outcome};
use crate::container::Container;
use crate::world::World;
use std::io::{Read, Write};
use std::path::Path;

/// Checkpoints.
impl Container {
    /// Writes a checkpoint, from which [`load`](Self::load) continues exactly as this container would:
    /// same ids, same order, same bits. The file is replaced atomically, so a crash or a failed write
    /// leaves the previous one whole.
    ///
    /// It holds the state, not the code: systems, handlers and services are for the loading program to
    /// add, and what closures capture is not saved. Systems that have not started do so first.
    ///
    /// ```
    /// # use weft_ecs::prelude::*;
    /// use serde::{Deserialize, Serialize};
    ///
    /// #[derive(Component, Serialize, Deserialize)]
    /// struct Age(u32);
    /// #[derive(Serialize, Deserialize)]
    /// struct Weather(f32);
    ///
    /// let mut sim = Container::builder().build()?;
    /// sim.world_mut().register_saved::<Weather>("Weather")?;
    /// sim.world_mut().insert_resource(Weather(0.5));
    /// sim.world_mut().spawn(Age(0));
    /// sim.add_system(each(|age: &mut Age| age.0 += 1))?;
    ///
    /// let mut checkpoint = Vec::new();
    /// sim.save_to(&mut checkpoint)?;
    /// sim.run(10)?;
    /// let first_time = sim.digest()?;
    ///
    /// sim.load_from(checkpoint.as_slice())?; // roll back
    /// sim.run(10)?;
    /// assert_eq!(sim.digest()?, first_time);
    /// # Ok::<(), weft_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Unsaveable`], naming the type, for any state that is neither
    /// [saved](crate::World::register_saved) nor [transient](crate::World::register_transient); [`Error::Serialization`]
    /// for a value that would not load as it is; or [`Error::Io`].
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        if self.postponed_stop.is_some() {
            return Err(Error::Unsaveable {
                item: "one patch by itself".into(),
                advice: "call `Patches::save` between passes".into(),
            });
        }
        self.begin_save()?;
        file::replace(path.as_ref(), &mut |file| write::save(self, file, true))
    }

    /// As [`save`](Self::save), to any writer. If a value is refused, the writer has the start of a
    /// checkpoint, which no load accepts.
    pub fn save_to(&mut self, mut writer: impl Write) -> Result<(), Error> {
        self.begin_save()?;
        write::save(self, &mut writer, false)
    }

    /// As [`save_to`](Self::save_to), for a file that a later process may load. A recording treats those with more care.
    pub(crate) fn save_to_file(&mut self, file: &mut dyn Write) -> Result<(), Error> {
        self.begin_save()?;
        write::save(self, file, true)
    }

    fn begin_save(&mut self) -> Result<(), Error> {
        self.prepare_to_save()?;
        check::check_for_file(self)?;
        self.warn_of_unfindable_components(|_| true);
        self.world_mut().listeners.note_saved();
        Ok(())
    }

    /// Replaces the container's state by a checkpoint's, at any thread count.
    ///
    /// The container must have the same systems in the same order and the same
    /// [`strict_commands`](crate::ContainerBuilder::strict_commands), and have registered every saved
    /// type. Derived components are found without that, unless they are generic. Systems that have
    /// not started do so, and then the checkpoint overwrites what their `init` did to the state. Waiting
    /// messages are replaced too. No handler hears of the change, but [`on_load`](Self::on_load) hooks do.
    /// The seed becomes the checkpoint's; to change it, call [`set_seed`](Self::set_seed) afterwards.
    ///
    /// # Errors
    /// [`Error::CorruptCheckpoint`], [`Error::NewerCheckpoint`], [`Error::CheckpointMismatch`] or
    /// [`Error::Io`]. The container is then as it was. A failed `init` gives its own error, and nothing is
    /// loaded.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        file::read(
            path.as_ref(),
            frames::FrameReader::verify_all,
            &mut |file| self.load_from(file),
        )
    }

    /// As [`load`](Self::load), for a file that the caller has just checked for damage.
    pub(crate) fn load_verified(&mut self, path: &Path) -> Result<(), Error> {
        file::read(path, |_| Ok(()), &mut |file| self.load_from(file))
    }

    /// As [`load`](Self::load), from any reader. The checkpoint must be all that it holds.
    pub fn load_from(&mut self, mut reader: impl Read) -> Result<(), Error> {
        read::load(self, &mut reader)
    }

    /// Has `hook` called after each load and each [`restore`](Self::restore), to rebuild what you derive from
    /// the state, such as an index in a transient resource. Hooks run in the order added. If one fails, the
    /// load returns its error, with the new state in place.
    pub fn on_load<R: Outcome>(&mut self, mut hook: impl FnMut(&mut World) -> R + Send + 'static) {
        self.add_load_hook(Box::new(move |world| hook(world).into_result()));
    }
}
