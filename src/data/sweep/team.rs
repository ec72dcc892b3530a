//! The processes that do a sweep together.

use crate::base::error::Error;
use crate::container::ContainerBuilder;
use std::sync::{Mutex, PoisonError};

pub(crate) type DoRun<'a> = &'a (dyn Fn(usize, ContainerBuilder) -> Result<(), Error> + Sync);
pub(crate) type HearRun<'a> = &'a mut (dyn FnMut(usize, Result<(), Error>) + Send);

/// Every process makes the same calls. If one fails, all do.
pub(crate) trait Team {
    /// Whether this is the one process that claims the folder, makes the tables and reports progress.
    fn is_first(&self) -> bool;

    /// Gives all the first one's `numbers`. It is an error if they differ in `step`, which says what they are doing.
    fn share(&self, step: &str, numbers: Result<Vec<usize>, Error>) -> Result<Vec<usize>, Error>;

    /// Has each of the `runs` done once, somewhere, and lets every process `hear` how it has ended.
    fn deal(
        &self,
        builder: ContainerBuilder,
        runs: &[usize],
        run: DoRun<'_>,
        hear: HearRun<'_>,
    ) -> Result<(), Error>;
}

impl dyn Team {
    /// Gives each process its own value back, unless any has failed.
    pub(super) fn all_have<T>(&self, own: Result<T, Error>) -> Result<T, Error> {
        let mut value = None;
        let told = own.map(|own| value = Some(own)).map(|()| Vec::new());
        self.share("a step of a sweep", told)?;
        Ok(value.expect("a failure is shared"))
    }
}

pub(super) struct Alone;

impl Team for Alone {
    fn is_first(&self) -> bool {
        true
    }

    fn share(&self, _: &str, numbers: Result<Vec<usize>, Error>) -> Result<Vec<usize>, Error> {
        numbers
    }

    fn deal(
        &self,
        builder: ContainerBuilder,
        runs: &[usize],
        run: DoRun<'_>,
        hear: HearRun<'_>,
    ) -> Result<(), Error> {
        let hear = Mutex::new(hear);
        let heard = builder.replicate(runs, |&number, builder| {
            let result = run(number, builder);
            hear.lock().unwrap_or_else(PoisonError::into_inner)(number, result);
            Ok(())
        })?;
        heard.into_iter().collect()
    }
}
