//! What every format is read into, and the limits of the model, which are the same for them all.

use super::line::{Line, finite_number, quote};
use crate::space::{PeriodicBox, Vector};

/// One state of the atoms, which may be outside the box.
///
/// The corner of the file's box is dropped: in a periodic box only the lengths matter.
pub struct Frame {
    pub space: PeriodicBox,
    pub atoms: Vec<Entry>,
    /// What the user should know about how the file was read.
    pub remarks: Vec<String>,
}

/// An atom as the file gives it.
pub struct Entry {
    pub id: u64,
    pub position: Vector,
    pub velocity: Vector,
    pub line: usize,
}

/// Says which frame was taken, if there was a choice.
pub fn remark_on_frames(frames: usize, start: Line<'_>) -> Option<String> {
    (frames > 1).then(|| start.blame(&format!("starting from this frame, the last of {frames}")))
}

/// LAMMPS writes atoms in any order, and the order of a sum decides its last digits.
pub fn sort_by_unique_id(atoms: &mut [Entry]) -> Result<(), String> {
    atoms.sort_by_key(|atom| atom.id);
    match atoms.array_windows().find(|[a, b]| a.id == b.id) {
        Some([a, b]) => Err(format!(
            "line {}: atom {} is on line {} too",
            b.line, b.id, a.line
        )),
        None => Ok(()),
    }
}

/// The low end and the length of the box along one axis.
pub fn extent(line: Line<'_>, low: &str, high: &str) -> Result<(f64, f64), String> {
    let low = line.value(low, finite_number)?;
    let high = line.value(high, finite_number)?;
    Ok((low, length(line, high - low)?))
}

/// The length of the box's edge, which must lie along its axis.
pub fn edge_length(line: Line<'_>, axis: usize, edge: [&str; 3]) -> Result<f64, String> {
    /// The cosine of a right angle is often written as 6e-17.
    const ROUNDING: f64 = 1e-14;
    let edge = line.vector(edge, finite_number)?;
    if (0..3).any(|other| other != axis && edge[other].abs() > ROUNDING * edge[axis].abs()) {
        return Err(line.blame(TILTED));
    }
    length(line, edge[axis])
}

fn length(line: Line<'_>, length: f64) -> Result<f64, String> {
    if length > 0.0 && length.is_finite() {
        return Ok(length);
    }
    Err(line.blame(&format!(
        "a side of the box is {length:?}, which is not a positive length"
    )))
}

const TILTED: &str = "the box is tilted (triclinic), but the model needs edges along x, y and z";

pub const NOT_PERIODIC: &str =
    "a boundary is not periodic, but the model's box is periodic along x, y and z";

pub fn refuse_tilt(line: Line<'_>, tilt: &str) -> Result<(), String> {
    require(line, tilt, 0.0, || TILTED.to_owned())
}

pub fn require_unit_mass(line: Line<'_>, mass: &str) -> Result<(), String> {
    /// ASE converts units as it writes, and a mass of 1 comes out as 0.9999999997.
    const ROUNDING: f64 = 1e-9;
    if (line.value(mass, finite_number)? - 1.0).abs() <= ROUNDING {
        return Ok(());
    }
    Err(line.blame(&format!(
        "the mass is {mass}, but the model has unit mass; convert to reduced units"
    )))
}

pub fn require_reduced_units(line: Line<'_>, units: &str) -> Result<(), String> {
    match units {
        "lj" => Ok(()),
        _ => Err(line.blame(&format!(
            "the units are {}, but the model has reduced units (`lj`)",
            quote(units)
        ))),
    }
}

/// Fails with `cause` unless the field is the number `wanted`.
pub fn require(
    line: Line<'_>,
    field: &str,
    wanted: f64,
    cause: impl FnOnce() -> String,
) -> Result<(), String> {
    if line.value(field, finite_number)? == wanted {
        return Ok(());
    }
    Err(line.blame(&cause()))
}
