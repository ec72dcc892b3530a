//! Which situations a case reached, so that a generator that misses one is noticed.

use std::cell::RefCell;
use std::collections::BTreeSet;

macro_rules! situations {
    ($($name:ident),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Situation {
            $($name),*
        }

        pub const SITUATIONS: &[Situation] = &[$(Situation::$name),*];
    };
}

situations! {
    // Planning
    OrderDiffersFromRegistration,
    OrderedAgainstASet,
    Chained,
    SystemOvertakesAnEarlierOne,
    StageOfFourSystems,
    StageMatesKeptApartByFilters,
    StageMatesKeptApartByEveryOrBranch,
    ConflictThroughAConditionAlone,
    StrictCommandsMoveASystem,
    // Running
    ConditionFails,
    ExclusiveSystemRuns,
    RowSystemRecords,
    LoopRecordsInSeveralBlocks,
    ReductionOfManyRows,
    CollectionOfManyRows,
    TableOfSixHundredRows,
    // Ids and commands
    SeveralRecordersTakeIds,
    IdsTakenBesideARecorderThatIsNotDue,
    IdsTakenBesideARowRecorder,
    RecorderTakesAFreedId,
    RecordersSkipAFreedId,
    RecordersSkipANeverUsedId,
    CommandUsesAnIdFromItsOwnSystem,
    CommandAimsAtAnIdNotYetSpawned,
    CommandAimsAtADeadEntity,
    CustomCommandRuns,
    // Failure
    SystemReturnsAnError,
    SystemPanics,
    SeveralBlocksPanic,
    CommandFails,
    FailedSystemHasCommands,
    SeveralSystemsOfAStageFail,
    FailureSkipsLaterStages,
    PassSucceedsAfterAFailure,
}

#[derive(Default)]
pub struct Coverage(RefCell<BTreeSet<Situation>>);

impl Coverage {
    pub fn note(&self, situation: Situation, is_reached: bool) {
        if is_reached {
            self.0.borrow_mut().insert(situation);
        }
    }

    pub fn has(&self, situation: Situation) -> bool {
        self.0.borrow().contains(&situation)
    }
}
