//! The predicted speed-up on 1 to 64 threads, with both axes logarithmic.

use crate::inspect::profile::Profile;
use std::fmt::{self, Write};

const MOST_WORKERS: usize = 64;

fn x(workers: usize) -> f64 {
    44.0 + 72.0 * (workers as f64).log2()
}

fn y(speedup: f64) -> f64 {
    234.0 - 35.0 * speedup.log2()
}

pub(super) fn write(out: &mut String, profile: &Profile) -> fmt::Result {
    let points: Vec<(usize, f64)> = (1..).zip(profile.speedups(1..=MOST_WORKERS)).collect();
    let (left, right, bottom, top) = (x(1), x(MOST_WORKERS), y(1.0), y(MOST_WORKERS as f64));
    writeln!(
        out,
        "<svg viewBox=\"0 0 500 276\" role=\"img\" aria-label=\"Predicted speed-up by number of threads\">"
    )?;
    writeln!(
        out,
        "<path class=\"ideal\" d=\"M{left} {bottom}L{right} {top}\"/>"
    )?;
    write!(out, "<polyline points=\"")?;
    for &(workers, speedup) in &points {
        write!(out, "{:.1},{:.1} ", x(workers), y(speedup))?;
    }
    writeln!(out, "\"/>")?;
    for &(workers, speedup) in points
        .iter()
        .filter(|(workers, _)| workers.is_power_of_two())
    {
        let (across, level, height) = (x(workers), y(workers as f64), y(speedup));
        writeln!(out, "<path class=\"grid\" d=\"M{left} {level}H{right}\"/>")?;
        writeln!(
            out,
            "<text x=\"18\" y=\"{level}\" dy=\"4\">{workers}×</text>"
        )?;
        writeln!(
            out,
            "<text x=\"{across}\" y=\"{bottom}\" dy=\"19\">{workers}</text>"
        )?;
        writeln!(out, "<circle cx=\"{across}\" cy=\"{height:.1}\" r=\"3\"/>")?;
        writeln!(
            out,
            "<text class=\"value\" x=\"{across}\" y=\"{height:.1}\" dy=\"-9\">{speedup:.2}</text>"
        )?;
    }
    writeln!(
        out,
        "<text x=\"260\" y=\"272\">threads (the dashed line is perfect scaling)</text></svg>"
    )
}
