//! Recording from every patch into one set of tables.
//!
//! Each patch is a member of a group, with files of its own. The first rank holds the group, and gathers those files.

use super::driver::Driver;
use super::resident::Resident;
use crate::base::error::Error;
use crate::data::record::{Constants, Group, Member, fingerprint};
use crate::data::{Folder, Tables};

pub(super) struct Recording {
    folder: Folder,
    tables: Box<dyn Fn() -> Tables + Send + Sync>,
    /// The claim waits until it is needed, since it depends on whether a load comes first.
    pub(super) is_claimed: bool,
    /// Only the first rank has it.
    group: Option<Group>,
    /// The number of passes when the tables were last gathered.
    gathered_at: u64,
}

fn constants(patch: usize) -> Result<Constants, Error> {
    Constants::none().with(Some("patch"), [patch as u32].iter())
}

impl Recording {
    pub(super) fn new(
        folder: Folder,
        tables: Box<dyn Fn() -> Tables + Send + Sync>,
    ) -> Result<Self, Error> {
        tables().check(&constants(0)?)?;
        Ok(Self {
            folder: folder.absolute()?,
            tables,
            is_claimed: false,
            group: None,
            gathered_at: 0,
        })
    }

    /// Makes every patch a member. `is_loaded` says whether their state has just come from a checkpoint.
    pub(super) fn join(&mut self, driver: &mut Driver, is_loaded: bool) -> Result<(), Error> {
        if !self.is_claimed {
            self.claim(driver, is_loaded)?;
            driver.has_newcomers = true;
        }
        if !driver.has_newcomers {
            return Ok(());
        }
        let (folder, tables) = (&self.folder, &self.tables);
        driver.everywhere("the members of a recording", &|resident| {
            let index = resident.patch.index;
            if !resident.is_recording {
                let member = Member::new(folder, index);
                member.record(&mut resident.container, &constants(index)?, tables())?;
            }
            resident.is_recording = true;
            Ok(())
        })?;
        driver.has_newcomers = false;
        Ok(())
    }

    fn claim(&mut self, driver: &mut Driver, is_loaded: bool) -> Result<(), Error> {
        let (folder, tables) = (&self.folder, &self.tables);
        let (identity, mut group) = (driver.blueprint.cut.outline().to_string(), None);
        driver.ranks.on_first_rank("a recording's folder", || {
            group = Some(Group::claim(folder, &tables(), &constants(0)?, &identity)?);
            Ok(Vec::new())
        })?;
        let can_resume = |resident: &mut Resident| {
            let index = resident.patch.index;
            let member = Member::new(folder, index);
            let can_resume =
                member.can_resume(&resident.container, &constants(index)?, tables())?;
            Ok(vec![can_resume.into()])
        };
        if !is_loaded || (driver.collect("the patches' notes", &can_resume)?).contains(&vec![0]) {
            let start = |resident: &mut Resident| Ok(fingerprint(&mut resident.container).into());
            let start = driver.collect("the patches' starts", &start)?.concat();
            driver.ranks.on_first_rank("a recording's start", || {
                (group.as_mut()).map_or(Ok(()), |it| it.start(&start))?;
                Ok(Vec::new())
            })?;
        }
        (self.group, self.is_claimed) = (group, true);
        Ok(())
    }

    /// Gathering takes time for all the rows so far, so it is done only when the run's length has doubled.
    pub(super) fn gather_after_save(&mut self, driver: &Driver, passes: u64) -> Result<(), Error> {
        if (self.gathered_at..2 * self.gathered_at).contains(&passes) {
            return Ok(());
        }
        self.gathered_at = passes;
        self.gather(driver)
    }

    fn gather(&self, driver: &Driver) -> Result<(), Error> {
        let gather = |it: &Group| {
            it.protect()
                .and_then(|()| it.gather(0..driver.placement.len()))
        };
        let gathered = self.group.as_ref().map_or(Ok(()), gather);
        driver.ranks.all_succeed("the tables", gathered)
    }

    /// Every member must have ended without a failure. Otherwise its files may be another run's, or behind the tables.
    pub(super) fn close(self, driver: &Driver) -> Result<(), Error> {
        if !self.is_claimed {
            return Ok(());
        }
        // No rank may go on, and perhaps record again, until the first has let go of the folder.
        self.gather(driver)?;
        drop(self.group);
        driver
            .ranks
            .all_succeed("the end of a recording", Ok::<(), Error>(()))
    }
}
