//! The ratios as an SVG bar chart. The scale is logarithmic, so a loss is as long as an equal win.

use crate::report::Line;
use crate::workload::Target;
use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::path::Path;

const WIDTH: u32 = 900;
const ROW_HEIGHT: u32 = 20;
const NAMES_WIDTH: u32 = 330;
const FONT: (&str, u32) = ("sans-serif", 15);
/// The ends of the axis, in doublings. Longer bars are cut, and their labels tell the rest.
const LOWEST: f64 = -3.0;
const HIGHEST: f64 = 4.0;

pub fn write_svg(lines: &[Line], path: &Path) -> Result<()> {
    let height = ROW_HEIGHT * lines.len() as u32 + 90;
    let canvas = SVGBackend::new(path, (WIDTH, height)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&canvas)
        .margin(10)
        .margin_left(NAMES_WIDTH)
        .margin_right(70)
        .x_label_area_size(45)
        .build_cartesian_2d(LOWEST..HIGHEST, lines.len() as f64..0.0)?;
    chart
        .configure_mesh()
        .disable_y_mesh()
        .x_labels((HIGHEST - LOWEST) as usize + 1)
        .max_light_lines(0)
        .x_label_formatter(&|doublings| format!("{}×", doublings.exp2()))
        .x_desc(
            "Peer ÷ weft-ecs. Blue: target met. Orange: missed. Grey: no target. Tick: the target.",
        )
        .label_style(FONT)
        .draw()?;

    let place = |ratio: f64| ratio.log2().clamp(LOWEST, HIGHEST);
    let style = |side: HPos| TextStyle::from(FONT).pos(Pos::new(side, VPos::Center));
    for (row, line) in lines.iter().enumerate() {
        let top = row as f64;
        let colour = match line.is_met() {
            Some(true) => RGBColor(0, 114, 178),
            Some(false) => RGBColor(213, 94, 0),
            None => RGBColor(170, 170, 170),
        };
        let corners = [(0.0, top + 0.15), (place(line.ratio()), top + 0.85)];
        chart.draw_series([Rectangle::new(corners, colour.filled())])?;
        if let Target::Ratio(least) = line.comparison.target {
            let ends = [(place(least), top), (place(least), top + 1.0)];
            chart.draw_series([PathElement::new(ends, BLACK.stroke_width(2))])?;
        }
        let (left, middle) = chart.backend_coord(&(LOWEST, top + 0.5));
        let name = format!("{} ({})", line.comparison.name, line.rival());
        canvas.draw_text(&name, &style(HPos::Right), (left - 8, middle))?;
        let ratio = format!("{:.2}×", line.ratio());
        canvas.draw_text(&ratio, &style(HPos::Right), (WIDTH as i32 - 8, middle))?;
    }
    Ok(canvas.present()?)
}
