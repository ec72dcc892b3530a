//! Running the passes of all patches, and what follows each: an autosave, a stop or a balancing.

use super::model::Patches;
use super::resident::Resident;
use super::rounds::Flags;
use crate::base::error::Error;

/// Passes.
impl Patches {
    /// Runs one pass on every patch. If a system on any of them [stops](crate::Control::stop), the pass still runs to its
    /// end, and then all stop.
    ///
    /// # Errors
    /// If patches fail, every rank gets the lowest one's error at the next exchange, or at the end of the pass. Also if the
    /// patches come to different exchanges. They are then at different points, so passes and saves are refused until a
    /// [`load`](Self::load). A failed autosave leaves the pass whole.
    pub fn update(&mut self) -> Result<(), Error> {
        let call = format!("pass {}", self.passes);
        if let Err(refusal) = self.check_can_run() {
            return self.driver.ranks.all_succeed(&call, Err(refusal));
        }
        self.join_recording()?;
        let (passes, traffic) = (self.passes + 1, self.driver.ranks.traffic());
        let own_flags = || {
            let mut flags = Flags::default();
            flags.is_save_due =
                (self.autosave.as_ref()).is_some_and(|it| it.countdown.is_due(passes));
            flags.is_balance_due = self.balancing.as_ref().is_some_and(|it| it.is_due(passes));
            flags
        };
        let ran = (self.driver).run_pass(&call, &mut self.tally.own, &own_flags);
        let flags = ran.inspect_err(|_| self.disruption = Some("a pass"))?;
        self.passes = passes;
        self.tally.add_pass(traffic, self.driver.ranks.traffic());

        self.warn_of_dropped_mail();
        let saved = self.autosave_after_pass(flags);
        if flags.asks_to_stop {
            return saved.and(self.stop());
        }
        saved.and(self.balance_after_pass(flags))
    }

    /// Runs `passes` passes, or until one fails or the model stops. See [`update`](Self::update).
    pub fn run(&mut self, passes: u64) -> Result<(), Error> {
        for _ in 0..passes {
            self.update()?;
            if self.is_stopped {
                break;
            }
        }
        Ok(())
    }

    /// Shuts every patch down for good, as [`Container::stop`](crate::Container::stop) does. They can still be read and
    /// saved. Dropping the patches shuts them down too, but can only log a failure.
    ///
    /// # Errors
    /// The lowest patch's failure.
    pub fn stop(&mut self) -> Result<(), Error> {
        self.is_stopped = true;
        let stopped = (self.driver).everywhere("a stop", &|resident| resident.container.stop());
        self.close_recording(stopped)
    }

    /// Whether the patches have shut down.
    pub fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    fn warn_of_dropped_mail(&mut self) {
        let check = |it: &mut Resident| self.mail_check.new_warnings(&mut it.container);
        let warnings = Vec::from_iter(self.driver.residents.iter_mut().flat_map(check));
        warnings
            .iter()
            .for_each(|warning| self.driver.warn(warning));
    }

    fn balance_after_pass(&mut self, flags: Flags) -> Result<(), Error> {
        if self.balancing.is_some() {
            // Otherwise timing would decide what can be read between passes.
            (self.driver.residents.iter_mut()).for_each(Resident::expire_leftovers);
        }
        let Some(countdown) = self.balancing.as_mut().filter(|_| flags.is_balance_due) else {
            return Ok(());
        };
        if flags.is_restless {
            countdown.is_owed = true;
            return Ok(());
        }
        countdown.restart();
        let Some(placement) = self.driver.better_placement()? else {
            return Ok(());
        };
        match self.driver.copy_arrivals(&placement) {
            Ok(arrivals) => self.driver.settle_in(placement, arrivals),
            // Timing has asked for this move, so it must not decide whether the run goes on.
            Err(error) => {
                (self.driver).warn_once(&format!("balancing ends, since a move failed: {error}"));
                self.balancing = None;
                Ok(())
            }
        }
    }
}

impl Drop for Patches {
    fn drop(&mut self) {
        if !self.recording.as_ref().is_some_and(|it| it.is_claimed) {
            return;
        }
        // Several ranks cannot meet here, since the others may not be dropping theirs.
        let is_alone = self.driver.ranks.count() == 1 && !std::thread::panicking();
        match is_alone.then(|| self.stop()) {
            Some(Ok(())) => {}
            Some(Err(error)) => self.driver.warn(&format!("the recording failed: {error}")),
            None => self.driver.warn_once(
                "the recorded tables may lack their last rows; call `finish_recording` before the patches are dropped",
            ),
        }
    }
}
