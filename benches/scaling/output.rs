//! The table, the CSV file and the chart.

use crate::measure::Row;
use plotters::prelude::*;
use std::error::Error;
use std::path::Path;

pub fn print_header() {
    println!(
        "| Entities | Systems | Threads | weft µs | Speed-up | Efficiency | rayon µs | Speed-up | Efficiency |"
    );
    println!("|{}", "---:|".repeat(9));
}

pub fn print_row(row: &Row) {
    let cells = |micros: f64, speedup: f64, efficiency: f64| {
        format!("{micros:.1} | {speedup:.2} | {:.0}%", efficiency * 100.0)
    };
    let weft = cells(row.weft_micros, row.weft_speedup, row.weft_efficiency);
    let rayon = cells(row.rayon_micros, row.rayon_speedup, row.rayon_efficiency);
    println!(
        "| {} | {} | {} | {weft} | {rayon} |",
        row.entities, row.systems, row.threads
    );
}

pub fn write_csv(path: &Path, series: &[Vec<Row>]) -> Result<(), Box<dyn Error>> {
    let mut writer = csv::Writer::from_path(path)?;
    series
        .iter()
        .flatten()
        .try_for_each(|row| writer.serialize(row))?;
    Ok(writer.flush()?)
}

/// One panel per size of world.
pub fn draw_chart(path: &Path, series: &[Vec<Row>]) -> Result<(), Box<dyn Error>> {
    let panel_rows = series.len().div_ceil(4).max(1);
    let page = SVGBackend::new(path, (1200, 280 * panel_rows as u32)).into_drawing_area();
    page.fill(&WHITE)?;
    for (panel, rows) in page.split_evenly((panel_rows, 4)).iter().zip(series) {
        let most = rows.iter().map(|row| row.threads).fold(2, usize::max);
        let highest = rows
            .iter()
            .flat_map(|row| [row.weft_speedup, row.rayon_speedup])
            .fold(most as f64, f64::max);
        let mut chart = ChartBuilder::on(panel)
            .caption(
                format!("{} entities, {} systems", rows[0].entities, rows[0].systems),
                ("sans-serif", 16),
            )
            .margin(12)
            .x_label_area_size(35)
            .y_label_area_size(45)
            .build_cartesian_2d(1..most, 0.0..highest * 1.1)?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .y_labels(6)
            .x_desc("threads")
            .y_desc("speed-up")
            .draw()?;
        let lines: [(&str, RGBColor, fn(&Row) -> f64); 3] = [
            ("ideal", RGBColor(190, 190, 190), |row| row.threads as f64),
            ("rayon", RGBColor(230, 130, 0), |row| row.rayon_speedup),
            ("weft-ecs", RGBColor(0, 100, 180), |row| row.weft_speedup),
        ];
        for (name, colour, speedup) in lines {
            let line = LineSeries::new(
                rows.iter().map(|row| (row.threads, speedup(row))),
                colour.stroke_width(2),
            );
            let legend = move |(x, y): (i32, i32)| {
                PathElement::new([(x, y), (x + 15, y)], colour.stroke_width(2))
            };
            chart.draw_series(line)?.label(name).legend(legend);
        }
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::LowerRight)
            .draw()?;
    }
    Ok(page.present()?)
}
