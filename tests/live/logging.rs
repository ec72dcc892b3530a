//! Log lines and sinks. The default sink is checked in `console`.

use crate::support::*;
use weft_ecs::prelude::*;
use weft_ecs::{Level, LogSink};

pub const LEVELS: [Level; 4] = [Level::Debug, Level::Info, Level::Warning, Level::Error];

#[test]
fn any_thread_logs_at_any_level() {
    let (sim, journal) = journaled();
    for level in LEVELS {
        let handle = sim.handle();
        std::thread::spawn(move || handle.log(level, 7))
            .join()
            .unwrap();
    }
    assert_eq!(
        journal.take(),
        ["[debug] 7", "[info] 7", "[warning] 7", "[error] 7"]
    );
}

#[test]
fn each_level_has_a_shorthand() -> TestResult {
    let (mut sim, journal) = journaled();
    let all = |log: Log| {
        log.debug(1);
        log.info(2);
        log.warn(3);
        log.error(4);
    };
    sim.add_system(all.named("a"))?;
    assert_eq!(
        journal.after_pass(&mut sim),
        [
            "[debug] a: 1",
            "[info] a: 2",
            "[warning] a: 3",
            "[error] a: 4"
        ]
    );
    Ok(())
}

#[test]
fn a_systems_lines_carry_its_handle_and_follow_a_new_sink() -> TestResult {
    let (mut sim, old) = journaled();
    sim.add_system((|log: Log| log.warn("dry")).named("well"))?;
    assert_eq!(old.after_pass(&mut sim), ["[warning] well: dry"]);

    let new = Journal::default();
    let seen = new.clone();
    sim.set_log_sink(LogSink::new(move |line| {
        seen.note(format!("{:?} {}", line.system, line.message))
    }));
    assert_eq!(new.after_pass(&mut sim), ["Some(\"well\") dry"]);

    sim.set_log_sink(LogSink::none());
    sim.update()?;
    assert_eq!([old.take(), new.take()].concat(), NOTHING);
    Ok(())
}

#[test]
fn a_sink_may_log_and_replace_itself() {
    without_hanging(|| {
        let (sim, journal) = journaled();
        let (handle, seen) = (sim.handle(), journal.clone());
        sim.set_log_sink(LogSink::new(move |line| {
            seen.note(format!("old sink: {line}"));
            if line.message == "outer" {
                handle.log(Level::Info, "inner");
                handle.set_log_sink(seen.sink());
                handle.log(Level::Info, "replaced");
            }
        }));
        sim.handle().log(Level::Info, "outer");
        assert_eq!(
            journal.take(),
            ["old sink: outer", "old sink: inner", "[info] replaced"]
        );
        Ok(())
    });
}

#[test]
fn a_sink_that_panics_loses_only_that_line() -> TestResult {
    let (mut sim, journal) = journaled();
    let seen = journal.clone();
    sim.set_log_sink(LogSink::new(move |line| {
        assert_ne!(line.message, "poison");
        seen.note(line.message);
    }));
    sim.add_system(|log: Log| ["poison", "fine"].iter().for_each(|text| log.info(text)))?;
    assert_eq!(journal.after_pass(&mut sim), ["fine"]);
    Ok(())
}

#[test]
fn lines_logged_before_registration_arrive_once_in_order_on_registration() -> TestResult {
    let (mut sim, journal) = journaled();
    let log = Log::new();
    log.info("first");
    log.warn("second");
    assert!(sim.add_system(idle.named("").with_log(&log)).is_err());
    assert_eq!(journal.take(), NOTHING);

    sim.add_system(idle.with_log(&log))?;
    assert_eq!(
        journal.take(),
        ["[info] idle: first", "[warning] idle: second"]
    );
    log.info("third");
    assert_eq!(journal.after_pass(&mut sim), ["[info] idle: third"]);
    Ok(())
}

impl log::Log for Journal {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        self.note(format!(
            "{} {} {}",
            record.target(),
            record.level(),
            record.args()
        ));
    }

    fn flush(&self) {}
}

#[test]
fn a_ready_sink_forwards_to_the_log_crate() -> TestResult {
    let journal: &Journal = Box::leak(Box::default());
    log::set_logger(journal).unwrap();
    log::set_max_level(log::LevelFilter::Trace);
    let mut sim = Container::builder()
        .log_sink(LogSink::log_crate())
        .build()?;
    sim.add_system((|log: Log| LEVELS.iter().for_each(|&level| log.write(level, 7))).named("a"))?;
    let expected = ["DEBUG", "INFO", "WARN", "ERROR"].map(|level| format!("weft_ecs {level} a: 7"));
    assert_eq!(journal.after_pass(&mut sim), expected);
    Ok(())
}
