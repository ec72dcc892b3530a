//! Peak resident memory. A peak never comes down, so each engine gets a process of its own.

use crate::child::{output_of, value_after};
use crate::workload::{Engine, Reading, Workload};
use anyhow::{Result, ensure};
use std::path::Path;
use std::process::Command;
use workloads::Vec3;
use workloads::entities::WEIGHED;

const STATUS: &str = "/proc/self/status";
/// A position and a velocity.
const COMPONENT_BYTES: usize = 2 * size_of::<Vec3>();

/// Each engine's peak bytes for an entity, beyond its components.
pub fn measure(workload: &Workload) -> Result<Vec<Reading>> {
    if !Path::new(STATUS).exists() {
        eprintln!("{} is skipped: it needs {STATUS}", workload.name);
        return Ok(Vec::new());
    }
    let (mut readings, mut first) = (Vec::new(), None);
    for &Engine { name: engine, .. } in &workload.engines {
        let mut child = Command::new(std::env::current_exe()?);
        let report = output_of(child.args([&workload.name, "--alone", engine]))?;
        let checksum: String = value_after(&report, "checksum:")?;
        let (witness, expected) = first.get_or_insert((engine, checksum.clone()));
        ensure!(
            checksum == *expected,
            "the checksums differ: {engine} has {checksum}, and {witness} has {expected}"
        );
        let value = value_after(&report, "bytes per entity:")?;
        readings.push(Reading { engine, value });
    }
    Ok(readings)
}

/// What the child process does.
pub fn weigh(engine: &Engine) -> Result<()> {
    let before = peak_bytes()?;
    let mut world = (engine.set_up)();
    let each = (peak_bytes()? - before) / WEIGHED as f64 - COMPONENT_BYTES as f64;
    println!(
        "bytes per entity: {each:.1}\nchecksum: {:016x}",
        world.checksum()
    );
    Ok(())
}

fn peak_bytes() -> Result<f64> {
    let kibibytes: f64 = value_after(&std::fs::read_to_string(STATUS)?, "VmHWM:")?;
    Ok(kibibytes * 1024.0)
}
