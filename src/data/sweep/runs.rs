//! A sweep's numbered runs, and its three steps. One process prepares and finishes, and any may do a run in between.

use super::report::{FailedRun, SweepReport};
use crate::base::error::{BoxError, Error, Fault, SystemResult};
use crate::container::{Container, ContainerBuilder};
use crate::data::record::{Constants, Folder, Group, Member, Tables};
use rustc_hash::FxHashSet;
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

/// The same in every process. Run `n` has the seed `n % seeds` of the set of parameters `n / seeds`.
pub(crate) struct Runs<'a, P> {
    folder: Folder,
    grid: Vec<P>,
    seeds: Vec<u64>,
    tables: Box<dyn Fn() -> Tables + Sync + 'a>,
    /// A row for each run.
    constants: Constants,
}

/// A sweep whose folder is claimed.
pub(crate) struct Prepared {
    group: Group,
    /// The numbers of the runs that are still to do.
    pub(crate) unfinished: Vec<usize>,
}

impl<'a, P: Serialize> Runs<'a, P> {
    pub(super) fn new(
        folder: Folder,
        grid: Vec<P>,
        seeds: Vec<u64>,
        tables: Box<dyn Fn() -> Tables + Sync + 'a>,
    ) -> Result<Self, Error> {
        let refuse = |reason: String| {
            Err(Error::InvalidArgument {
                argument: "a sweep",
                reason,
            })
        };
        if grid.is_empty() || seeds.is_empty() {
            return refuse("needs at least one set of parameters and one seed".into());
        }
        let parameters = grid
            .iter()
            .flat_map(|it| std::iter::repeat_n(it, seeds.len()));
        let all_seeds = seeds.iter().cycle().take(grid.len() * seeds.len());
        let constants =
            (Constants::none().with(None, parameters))?.with(Some("seed"), all_seeds)?;
        let mut seen = FxHashSet::default();
        let mut labels = (0..constants.rows.len()).map(|run| constants.describe(run));
        if let Some(twin) = labels.find(|label| !seen.insert(label.clone())) {
            return refuse(format!(
                "has two runs with {twin}, whose rows could not be told apart; remove one, or serialize what differs"
            ));
        }
        Ok(Self {
            folder,
            grid,
            seeds,
            tables,
            constants,
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.grid.len() * self.seeds.len()
    }

    /// Claims the folder. `origin` is the [fingerprint](crate::data::record::fingerprint) of the state that all runs go
    /// on from, if they do.
    pub(crate) fn prepare(&mut self, origin: Option<&str>) -> Result<Prepared, Error> {
        let mut hasher = Xxh3::new();
        for run in 0..self.len() {
            hasher.update((self.constants.describe(run) + "\n").as_bytes());
        }
        hasher.update(origin.unwrap_or_default().as_bytes());
        let (identity, resumes) = (
            format!("{:032x}", hasher.digest128()),
            !self.folder.overwrites(),
        );
        let group = Group::claim(
            &self.folder,
            &(self.tables)(),
            &self.constants,
            &identity,
            resumes,
        )?;
        self.folder = group.folder().clone();
        let unfinished = (0..self.len())
            .filter(|&run| !self.member(run).has_ended())
            .collect();
        Ok(Prepared { group, unfinished })
    }

    fn member(&self, run: usize) -> Member {
        Member::new(&self.folder, run)
    }

    fn point_and_seed(&self, run: usize) -> (usize, u64) {
        (run / self.seeds.len(), self.seeds[run % self.seeds.len()])
    }

    /// Does one run from its start. `model` gets the run's seed, and `builder` as it is.
    pub(crate) fn run(
        &self,
        number: usize,
        builder: ContainerBuilder,
        model: &impl Fn(&P, u64, ContainerBuilder) -> Result<Container, BoxError>,
        run: &impl Fn(&P, &mut Container) -> SystemResult,
    ) -> Result<(), Error> {
        let ((point, seed), member) = (self.point_and_seed(number), self.member(number));
        let attempt = || {
            member.clear()?;
            let mut sim = model(&self.grid[point], seed, builder)?;
            member.record(&mut sim, &self.constants.row(number), (self.tables)())?;
            run(&self.grid[point], &mut sim)?;
            sim.finish_recording()?;
            sim.stop()?;
            Ok(member.end()?)
        };
        Fault::catch(attempt).map_err(|fault| {
            // Its rows are of no use, and may be what has filled the disk.
            drop(member.clear());
            fault.in_part(&format!("the run with {}", self.constants.describe(number)))
        })
    }

    /// Makes the tables of the runs that have finished. `failures` has the number and the error of each other run.
    pub(crate) fn finish(
        &self,
        prepared: Prepared,
        mut failures: Vec<(usize, Error)>,
    ) -> Result<SweepReport, Error> {
        failures.sort_by_key(|(run, _)| *run);
        let has_failed = |run: &usize| failures.binary_search_by_key(run, |(it, _)| *it).is_ok();
        prepared
            .group
            .gather((0..self.len()).filter(|run| !has_failed(run)))?;
        let describe = |(run, error): (usize, Error)| {
            let (point, seed) = self.point_and_seed(run);
            FailedRun { point, seed, error }
        };
        Ok(SweepReport {
            finished: self.len() - failures.len(),
            kept: self.len() - prepared.unfinished.len(),
            failures: failures.into_iter().map(describe).collect(),
        })
    }
}
