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
            folder,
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
        driver.everywhere("the members of a recording", |resident| {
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
        let start = |resident: &mut Resident| Ok(fingerprint(&mut resident.container));
        let start = match is_loaded {
            true => None,
            false => Some(driver.collect("the patches' starts", start)?.concat()),
        };
        let (identity, tables) = (driver.blueprint.cut.outline().to_string(), (self.tables)());
        driver.on_first_rank("a recording's folder", || {
            let group = Group::claim(&self.folder, &tables, &constants(0)?, &identity, is_loaded)?;
            start.map_or(Ok(()), |start| group.check_start(&start))?;
            self.group = Some(group);
            Ok(Vec::new())
        })?;
        self.is_claimed = true;
        Ok(())
    }

    /// Gathering CSV copies all of it, so that is done only when the run's length has doubled.
    pub(super) fn gather_after_save(&mut self, driver: &Driver, passes: u64) -> Result<(), Error> {
        if self.folder.is_csv() && (self.gathered_at..2 * self.gathered_at).contains(&passes) {
            return Ok(());
        }
        self.gathered_at = passes;
        self.gather(driver)
    }

    fn gather(&self, driver: &Driver) -> Result<(), Error> {
        let gather = |group: &Group| group.gather(0..driver.placement.len());
        let gathered = self.group.as_ref().map_or(Ok(()), gather);
        driver.ranks.all_succeed("the tables", gathered)
    }

    /// Every member must have ended without a failure. Otherwise its files may be another run's, or behind the tables.
    pub(super) fn close(self, driver: &Driver) -> Result<(), Error> {
        if !self.is_claimed {
            return Ok(());
        }
        self.gather(driver)?;
        let ended = self.group.map_or(Ok(()), Group::end);
        driver.ranks.all_succeed("the end of a recording", ended)
    }
}
