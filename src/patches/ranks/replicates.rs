//! Many independent runs over all ranks.

use super::group::Ranks;
use crate::base::error::{BoxError, Error, Fault};
use crate::base::sync::Mutex;
use crate::container::{Container, ContainerBuilder};
use crate::data::record::identify;
use crate::state::Origin;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_128;

const REPLICATES: &str = "replicates";
const BRANCHES: &str = "branches";

impl Ranks {
    /// As [`ContainerBuilder::replicate`], over all ranks. Every rank calls it with the same inputs. Each input
    /// is run once, on some rank, and every rank gets all results in input order. They are the same at any
    /// number of ranks. A run that fails or panics gives an error in its place, and the others go on.
    ///
    /// Each rank has as many runs in progress as the pool of its `builder` has threads. The calling thread
    /// does none. If it is a worker of that pool, the runs get a new pool of the same size.
    ///
    /// Results are encoded as a checkpoint's values are, also on the rank that made them, so floats keep
    /// their bits. An error keeps only its text.
    ///
    /// ```
    /// # use weft_ecs::prelude::*;
    /// # use weft_ecs::patches::Ranks;
    /// let ranks = Ranks::join()?;
    /// let populations = ranks.replicate(Container::builder(), 0..8, |seed, builder| {
    ///     let mut sim = builder.seed(seed).build()?;
    ///     sim.add_system(|mut commands: Commands| _ = commands.spawn(()))?;
    ///     sim.run(10 + seed)?;
    ///     Ok(sim.world().len())
    /// })?;
    /// assert_eq!(populations[3].as_ref().ok(), Some(&13));
    /// # Ok::<(), weft_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// On every rank, if one cannot start its pool, has another number of inputs, makes another call or has
    /// left.
    pub fn replicate<I: Send, T: Serialize + DeserializeOwned + Send + Sync + 'static>(
        &self,
        builder: ContainerBuilder,
        inputs: impl IntoIterator<Item = I>,
        run: impl Fn(I, ContainerBuilder) -> Result<T, Box<dyn std::error::Error + Send + Sync>> + Sync,
    ) -> Result<Vec<Result<T, Error>>, Error> {
        self.run_each(REPLICATES, builder, inputs, run)
    }

    /// As [`replicate`](Self::replicate), but every run goes on from one checkpoint or snapshot, as in
    /// [`ContainerBuilder::branch`].
    ///
    /// Every rank gives the same origin: a file that all can read, or the bytes or the snapshot of a run that
    /// each has made for itself. To compare those, each of several ranks calls `model` once more and takes a
    /// digest.
    ///
    /// # Errors
    /// As for `replicate`, and if the origins differ, or a rank cannot read its own or finds it damaged.
    pub fn branch<'a, I, T, E>(
        &self,
        builder: ContainerBuilder,
        origin: impl Into<Origin<'a>>,
        inputs: impl IntoIterator<Item = I>,
        model: impl Fn(ContainerBuilder) -> Result<Container, E> + Sync,
        run: impl Fn(I, Container) -> Result<T, Box<dyn std::error::Error + Send + Sync>> + Sync,
    ) -> Result<Vec<Result<T, Error>>, Error>
    where
        I: Send,
        T: Serialize + DeserializeOwned + Send + Sync + 'static,
        E: Into<BoxError>,
    {
        let origin = origin.into();
        let file = (origin.read()).map_err(|error| self.fail(BRANCHES, error.into()))?;
        let start = |builder: ContainerBuilder| -> Result<Container, BoxError> {
            let mut sim = model(builder).map_err(Into::into)?;
            origin.load(&file, &mut sim)?;
            Ok(sim)
        };
        if self.count() > 1 {
            self.compare_origins(origin, &file, &|| start(builder.clone()))?;
        }
        self.run_each(BRANCHES, builder, inputs, |input, builder| {
            run(input, start(builder)?)
        })
    }

    /// Results would otherwise depend on which rank a run was dealt to.
    fn compare_origins(
        &self,
        origin: Origin<'_>,
        file: &[u8],
        start: &dyn Fn() -> Result<Container, BoxError>,
    ) -> Result<(), Error> {
        let identity = match origin {
            Origin::File(_) => format!("a file with the hash {:032x}", xxh3_128(file)),
            // Two saves of one state may have its maps in different orders.
            _ => match Fault::catch(|| Ok(identify(&mut start()?))) {
                Ok(hash) => format!("a state with the hash {hash}"),
                // Each run will say why.
                Err(_) => "a state that its model cannot load".to_owned(),
            },
        };
        self.agree(BRANCHES, &identity, |first, rank, other| {
            format!(
                "rank 0 branches from {first}, but rank {rank} from {other}; give every rank the \
                 same origin, such as one file that nothing replaces meanwhile"
            )
        })
    }

    fn run_each<I: Send, T: Serialize + DeserializeOwned + Send + Sync + 'static>(
        &self,
        call: &str,
        builder: ContainerBuilder,
        inputs: impl IntoIterator<Item = I>,
        run: impl Fn(I, ContainerBuilder) -> Result<T, BoxError> + Sync,
    ) -> Result<Vec<Result<T, Error>>, Error> {
        let inputs: Vec<Option<I>> = inputs.into_iter().map(Some).collect();
        let mut results: Vec<Option<Result<T, Error>>> = inputs.iter().map(|_| None).collect();
        let inputs = Mutex::new(inputs);
        let run_numbered = |number: usize, builder: ContainerBuilder| {
            let input = inputs.lock()[number].take();
            run(input.expect("a run starts once"), builder)
        };
        self.deal(
            call,
            builder,
            results.len(),
            run_numbered,
            |number, result| {
                results[number] = Some(result);
                Ok(())
            },
        )?;
        let results = results.into_iter();
        Ok(results.map(|it| it.expect("every run has ended")).collect())
    }
}
