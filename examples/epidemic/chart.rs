//! The infectious in each run of a sweep, as an SVG chart.

use crate::support::Failure;
use plotters::prelude::*;
use std::path::Path;
use weft_ecs::World;
use weft_ecs::data::Population;

const FONT: (&str, u32) = ("sans-serif", 16);

#[derive(weft_ecs::prelude::Component, serde::Deserialize)]
struct Point {
    rate: f64,
    pass: u64,
    infectious: u64,
}

/// It reads the table `series`, since some runs may be from before an interruption.
pub fn draw(series: &Path) -> Result<String, Failure> {
    let (mut table, mut world) = (Population::new(), World::new());
    table.table("series", series, |point: Point| Ok(point));
    table.spawn(&mut world)?;
    let (points, mut svg) = (world.query::<&Point>(), String::new());
    let backend = SVGBackend::with_string(&mut svg, (800, 400));
    draw_on(backend, &Vec::from_iter(points.iter()))?;
    Ok(svg)
}

fn draw_on(backend: SVGBackend<'_>, points: &[&Point]) -> Result<(), Failure> {
    let most = |value: fn(&&Point) -> u64| points.iter().map(value).fold(1, u64::max);
    let (days, people) = (0..most(|it| it.pass), 0..most(|it| it.infectious) * 11 / 10);
    let page = backend.into_drawing_area();
    page.fill(&WHITE)?;
    let mut plot = ChartBuilder::on(&page);
    plot.margin(20).x_label_area_size(45).y_label_area_size(85);
    let mut plot = plot.build_cartesian_2d(days, people)?;
    let mut mesh = plot.configure_mesh();
    mesh.x_desc("day").y_desc("infectious people").y_labels(7);
    mesh.light_line_style(TRANSPARENT)
        .bold_line_style(BLACK.mix(0.08));
    mesh.label_style(FONT).draw()?;

    let rates = Vec::from_iter(points.chunk_by(|a, b| a.rate == b.rate));
    for (number, runs) in rates.iter().enumerate() {
        let hue = 0.62 * (1.0 - number as f64 / (rates.len().max(2) - 1) as f64);
        let pen = HSLColor(hue, 0.7, 0.42).stroke_width(2);
        let line = |run: &[&Point]| Vec::from_iter(run.iter().map(|it| (it.pass, it.infectious)));
        let lines = runs.chunk_by(|a, b| a.pass < b.pass).map(line);
        plot.draw_series(lines.map(|line| PathElement::new(line, pen)))?
            .label(format!("rate {}", runs[0].rate))
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], pen));
    }
    let mut legend = plot.configure_series_labels();
    legend.position(SeriesLabelPosition::UpperRight);
    legend
        .background_style(WHITE.mix(0.85))
        .label_font(FONT)
        .draw()?;
    Ok(page.present()?)
}
