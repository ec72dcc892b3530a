//! Many runs that go on from one moment.

use super::file;
use super::frames::FrameReader;
use super::snapshot::Snapshot;
use crate::base::error::{BoxError, Error};
use crate::container::{Container, ContainerBuilder};
use std::path::{Path, PathBuf};

/// What [`ContainerBuilder::branch`] goes on from. A reference to a path, to a checkpoint's bytes or to a
/// [`Snapshot`] converts into it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Origin<'a> {
    /// A checkpoint's file.
    File(&'a Path),
    /// A checkpoint.
    Bytes(&'a [u8]),
    /// A snapshot.
    Snapshot(&'a Snapshot),
}

macro_rules! origins {
    ($($Variant:ident: $($ty:ty),*;)*) => {$($(
        impl<'a> From<&'a $ty> for Origin<'a> {
            fn from(origin: &'a $ty) -> Self {
                Self::$Variant(origin.as_ref())
            }
        }
    )*)*};
}

origins! {
    File: Path, PathBuf, str, String;
    Bytes: [u8], Vec<u8>;
}

impl<'a> From<&'a Snapshot> for Origin<'a> {
    fn from(snapshot: &'a Snapshot) -> Self {
        Self::Snapshot(snapshot)
    }
}

impl ContainerBuilder {
    /// As [`replicate`](Self::replicate), but every run goes on from one checkpoint or snapshot. For each
    /// input, `model` makes a container with the program's systems, that loads `origin`, and `run` gets it.
    ///
    /// Every run begins with the origin's seed, so that scenarios share their random numbers. For replicates,
    /// call [`set_seed`](Container::set_seed) in `run`.
    ///
    /// ```
    /// # use weft_ecs::prelude::*;
    /// # use weft_ecs::{ContainerBuilder, Error};
    /// use rand::RngExt;
    ///
    /// fn model(builder: ContainerBuilder) -> Result<Container, Error> {
    ///     let mut sim = builder.build()?;
    ///     sim.world_mut().insert_resource(0.0_f64);
    ///     sim.add_system(|mut sum: ResMut<f64>, mut random: Random| *sum += random.random::<f64>())?;
    ///     Ok(sim)
    /// }
    ///
    /// let mut warm = model(Container::builder())?;
    /// warm.run(100)?;
    /// let sums = Container::builder().branch(&warm.snapshot()?, 1..=4, model, |seed, mut sim| {
    ///     sim.set_seed(seed);
    ///     sim.run(10)?;
    ///     Ok(*sim.world().resource::<f64>()?)
    /// })?;
    /// assert_ne!(sums[0].as_ref().ok(), sums[1].as_ref().ok());
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the pool cannot be started, or the checkpoint cannot be read or is damaged. A run whose model does
    /// not fit the origin gives an error in its place.
    pub fn branch<'a, I: Send, T: Send, E: Into<BoxError>>(
        self,
        origin: impl Into<Origin<'a>>,
        inputs: impl IntoIterator<Item = I>,
        model: impl Fn(Self) -> Result<Container, E> + Sync,
        run: impl Fn(I, Container) -> Result<T, Box<dyn std::error::Error + Send + Sync>> + Sync,
    ) -> Result<Vec<Result<T, Error>>, Error> {
        let origin = origin.into();
        let bytes = origin.read()?;
        self.replicate(inputs, |input, builder| {
            let mut sim = model(builder).map_err(Into::into)?;
            origin.load(&bytes, &mut sim)?;
            run(input, sim)
        })
    }
}

impl Origin<'_> {
    /// Checks a checkpoint for damage. A file is read once, since an autosave could replace it between runs.
    pub(crate) fn read(self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        match self {
            Self::File(path) => file::read(path, FrameReader::verify_all, &mut |file| {
                file.read_to_end(&mut bytes)
                    .map(drop)
                    .map_err(file::io_error)
            })?,
            Self::Bytes(mut given) => FrameReader::verify_all(&mut given)?,
            Self::Snapshot(_) => {}
        }
        Ok(bytes)
    }

    /// Gives `sim` the origin's state. `read` is what [`read`](Self::read) returned.
    pub(crate) fn load(self, read: &[u8], sim: &mut Container) -> Result<(), Error> {
        match self {
            Self::File(_) => sim.load_from(read),
            Self::Bytes(bytes) => sim.load_from(bytes),
            Self::Snapshot(snapshot) => sim.restore(snapshot),
        }
    }
}
