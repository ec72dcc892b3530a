//! The populations over time, as an SVG chart.

use crate::census::{Census, History};
use crate::support::Failure;
use plotters::prelude::*;

const SIZE: (u32, u32) = (800, 360);
const FONT: (&str, u32) = ("sans-serif", 16);
const LINES: [(&str, RGBColor, fn(&Census) -> usize); 3] = [
    ("ripe grass", RGBColor(110, 175, 95), |census| census.grass),
    ("sheep", RGBColor(40, 100, 190), |census| census.sheep),
    ("wolves", RGBColor(210, 60, 40), |census| census.wolves),
];

pub fn draw(History(history): &History) -> Result<String, Failure> {
    let mut svg = String::new();
    draw_on(SVGBackend::with_string(&mut svg, SIZE), history)?;
    Ok(svg)
}

fn draw_on(backend: SVGBackend<'_>, history: &[Census]) -> Result<(), Failure> {
    let counts = LINES
        .iter()
        .flat_map(|(.., count)| history.iter().map(count));
    // The room above the highest count is for the legend.
    let top = counts.max().unwrap_or(0) * 5 / 4 + 1;
    let last_pass = history.len().max(2) - 1;

    let page = backend.into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page)
        .margin(20)
        .x_label_area_size(40)
        .y_label_area_size(60)
        .build_cartesian_2d(0..last_pass, 0..top)?;
    chart
        .configure_mesh()
        .light_line_style(TRANSPARENT)
        .bold_line_style(BLACK.mix(0.08))
        .label_style(FONT)
        .y_labels(7)
        .x_desc("pass")
        .draw()?;
    for (name, colour, count) in LINES {
        let pen = colour.stroke_width(2);
        chart
            .draw_series(LineSeries::new(history.iter().map(count).enumerate(), pen))?
            .label(name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], pen));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperRight)
        .background_style(WHITE.mix(0.85))
        .label_font(FONT)
        .draw()?;
    Ok(page.present()?)
}
