//! The public sweep.

use super::report::{SweepProgress, SweepReport};
use super::runs::Runs;
use super::team::{Alone, Team};
use crate::base::error::{BoxError, Error, SystemResult};
use crate::base::sort::sort_by_key;
use crate::container::{Container, ContainerBuilder};
use crate::data::record::{Folder, Tables, identify};
use crate::state::Origin;
use serde::Serialize;
use std::fmt;

/// A run for each set of parameters and each seed. All record into one set of tables, whose first columns are the
/// parameters and `seed`. Started again, it does only the runs that have not finished. See `docs/sweeps.md`.
///
/// ```
/// # use weft_ecs::prelude::*;
/// use weft_ecs::data::{Folder, Format, Sweep, Tables};
/// # let folder = tempfile::tempdir()?;
/// # let out = folder.path();
///
/// #[derive(serde::Serialize)]
/// struct Founders(usize);
///
/// let tables = || Tables::new().series("population", |all: Query<Entity>| all.len());
/// let report = Sweep::new(Folder::new(out, Format::Csv), [Founders(2), Founders(8)], 1..=3, tables).run(
///     Container::builder(),
///     |_, builder| builder.build(),
///     |founders, sim| {
///         (0..founders.0).for_each(|_| _ = sim.world_mut().spawn(()));
///         Ok(sim.run(10)?)
///     },
/// )?;
/// assert_eq!(report.finished, 6);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "call `run` or `branch`"]
pub struct Sweep<'a, P> {
    /// `run` and `branch` report a mistake.
    runs: Result<Runs<'a, P>, Error>,
    on_progress: Box<dyn FnMut(SweepProgress) + Send + 'a>,
    pub(crate) team: Box<dyn Team>,
}

impl<'a, P: Serialize + Sync> Sweep<'a, P> {
    /// `grid` is a [`ParameterGrid`](super::ParameterGrid) or any other list. `tables` is called for each run.
    pub fn new(
        folder: Folder,
        grid: impl IntoIterator<Item = P>,
        seeds: impl IntoIterator<Item = u64>,
        tables: impl Fn() -> Tables + Sync + 'a,
    ) -> Self {
        Self {
            runs: Runs::new(
                folder,
                Vec::from_iter(grid),
                Vec::from_iter(seeds),
                Box::new(tables),
            ),
            on_progress: Box::new(drop),
            team: Box::new(Alone),
        }
    }

    /// Has `report` called before the first run and after each, one call at a time.
    pub fn on_progress(self, report: impl FnMut(SweepProgress) + Send + 'a) -> Self {
        Self {
            on_progress: Box::new(report),
            ..self
        }
    }

    /// Does the runs over the pool that `builder` describes, as [`replicate`](ContainerBuilder::replicate) does. For each,
    /// `model` makes a container from a builder that has the run's seed, the recording begins, and `run` runs the passes.
    ///
    /// # Errors
    /// As for [`Container::record`], also if the folder holds another sweep; or [`Error::InvalidArgument`] if there is no
    /// run, or two are alike. A run that fails or panics is no error, but is listed in the report.
    pub fn run<E: Into<BoxError>>(
        self,
        builder: ContainerBuilder,
        model: impl Fn(&P, ContainerBuilder) -> Result<Container, E> + Sync,
        run: impl Fn(&P, &mut Container) -> SystemResult + Sync,
    ) -> Result<SweepReport, Error> {
        let model = |parameters: &P, seed: u64, builder: ContainerBuilder| {
            model(parameters, builder.seed(seed)).map_err(Into::into)
        };
        self.run_all(builder, None, model, run)
    }

    /// As [`run`](Self::run), but each container loads `origin` and then gets the run's seed. A load would undo what
    /// `model` did with the parameters, so only `run` gets them.
    ///
    /// # Errors
    /// As for `run`, and if `model` fails or cannot load the origin, which is tried once beforehand.
    pub fn branch<'o, E: Into<BoxError>>(
        self,
        builder: ContainerBuilder,
        origin: impl Into<Origin<'o>>,
        model: impl Fn(ContainerBuilder) -> Result<Container, E> + Sync,
        run: impl Fn(&P, &mut Container) -> SystemResult + Sync,
    ) -> Result<SweepReport, Error> {
        let origin = origin.into();
        let bytes = self.team.all_have(origin.read())?;
        let load = |builder: ContainerBuilder| {
            let mut sim = model(builder).map_err(|error| Error::Failed {
                part: "the model".into(),
                source: error.into(),
            })?;
            origin.load(&bytes, &mut sim).map(|()| sim)
        };
        let origin = identify(&mut self.team.all_have(load(builder.clone()))?);
        let model = |_: &P, seed: u64, builder: ContainerBuilder| {
            let mut sim = load(builder)?;
            sim.set_seed(seed);
            Ok(sim)
        };
        self.run_all(builder, Some(&origin), model, run)
    }

    fn run_all(
        self,
        builder: ContainerBuilder,
        origin: Option<&str>,
        model: impl Fn(&P, u64, ContainerBuilder) -> Result<Container, BoxError> + Sync,
        run: impl Fn(&P, &mut Container) -> SystemResult + Sync,
    ) -> Result<SweepReport, Error> {
        let (team, mut report) = (&*self.team, self.on_progress);
        let mut runs = team.all_have(self.runs)?;
        let (identity, total, mut claim) = (runs.identity(origin), runs.len(), None);
        let claimed = team.is_first().then(|| runs.claim(&identity));
        let unfinished = (claimed.transpose()).map(|group| {
            claim = group;
            claim.as_ref().map_or(Vec::new(), |_| runs.unfinished())
        });
        let unfinished = team.share(&format!("sweep {identity}"), unfinished)?;

        let kept = total - unfinished.len();
        let (mut progress, mut failures) = (
            SweepProgress {
                finished: kept,
                failed: 0,
                total,
            },
            Vec::new(),
        );
        if !team.is_first() {
            report = Box::new(drop);
        }
        report(progress);
        let do_run =
            |number: usize, builder: ContainerBuilder| runs.run(number, builder, &model, &run);
        team.deal(builder, &unfinished, &do_run, &mut |number, result| {
            progress.finished += usize::from(result.is_ok());
            failures.extend(result.err().map(|error| (number, error)));
            progress.failed = failures.len();
            report(progress);
        })?;

        sort_by_key(&mut failures, |(run, _)| *run);
        let gathered = claim.map_or(Ok(()), |group| runs.gather(&group, &failures));
        team.all_have(gathered)?;
        Ok(runs.report(kept, failures))
    }
}

impl<P> fmt::Debug for Sweep<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sweep").finish_non_exhaustive()
    }
}
