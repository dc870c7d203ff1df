//! A simulation as an SVG image.

use pk_schemas::significant;
use plotters::coord::Shift;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;

use super::Simulation;

const WIDTH: u32 = 820;
const CHART_HEIGHT: u32 = 440;
const LINE_HEIGHT: u32 = 17;
const FONT: &str = "sans-serif";
const CURVE: RGBColor = RGBColor(23, 92, 160);
const GRID: RGBColor = RGBColor(228, 231, 235);
const INK: RGBColor = RGBColor(60, 66, 74);
/// A logarithmic axis shows no less than this share of the peak.
const LOWEST_SHARE: f64 = 1e-5;

/// The scale of concentration.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    /// From zero.
    Linear,
    /// It shows each phase as a straight line.
    Logarithmic,
}

type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

impl Simulation {
    /// The typical curve, within the band that holds 90% of any drawn subjects. The `caption` goes
    /// below it. No text becomes markup, so the image may be put straight into a page.
    pub fn svg(&self, title: &str, caption: &[String], axis: Axis) -> String {
        let band = (!self.drawn.is_empty()).then_some(
            "The line is the typical subject; the band spans the 5th to 95th percentile.",
        );
        let paragraphs = band.into_iter().chain(caption.iter().map(String::as_str)).map(printable);
        let lines: Vec<_> = paragraphs
            .flat_map(|text| {
                textwrap::wrap(&text, 112).into_iter().map(String::from).collect::<Vec<_>>()
            })
            .collect();
        let mut svg = String::new();
        let size = (WIDTH, CHART_HEIGHT + LINE_HEIGHT * lines.len() as u32 + 8);
        self.draw(
            &SVGBackend::with_string(&mut svg, size).into_drawing_area(),
            &printable(title),
            &lines,
            axis,
        )
        .expect("drawing into a string cannot fail");
        svg
    }

    fn draw(
        &self,
        page: &DrawingArea<SVGBackend<'_>, Shift>,
        title: &str,
        caption: &[String],
        axis: Axis,
    ) -> Drawn {
        page.fill(&WHITE)?;
        let (top, bottom) = page.split_vertically(CHART_HEIGHT);
        for (y, line) in (0..).step_by(LINE_HEIGHT as usize).zip(caption) {
            bottom.draw_text(line, &(FONT, 15).into_font().color(&INK), (16, y))?;
        }
        let top = top.titled(title, (FONT, 20).into_font().color(&INK))?;
        let band = self.band();
        let shown = || {
            band.iter()
                .flatten()
                .chain(&self.typical)
                .copied()
                .filter(|value| value.is_normal() && *value > 0.0)
        };
        let peak = shown().reduce(f64::max).unwrap_or(1.0);
        match axis {
            Axis::Linear => self.chart(&top, 0.0..peak * 1.05, 0.0, &band)?,
            Axis::Logarithmic => {
                let lowest = shown().fold(peak / 10.0, f64::min).max(peak * LOWEST_SHARE);
                self.chart(&top, (lowest..peak * 1.3).log_scale(), lowest, &band)?;
            }
        }
        page.present()
    }

    fn chart<Y>(
        &self,
        area: &DrawingArea<SVGBackend<'_>, Shift>,
        range: Y,
        lowest: f64,
        band: &[[f64; 2]],
    ) -> Drawn
    where
        Y: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
    {
        let mut chart = ChartBuilder::on(area)
            .margin(12)
            .margin_right(24)
            .x_label_area_size(46)
            .y_label_area_size(76)
            .build_cartesian_2d(0.0..self.times[self.times.len() - 1], range)?;
        let label = |value: &f64| crate::write::number(significant(*value, 6));
        chart
            .configure_mesh()
            .max_light_lines(0)
            .light_line_style(TRANSPARENT)
            .bold_line_style(GRID)
            .axis_style(INK)
            .label_style((FONT, 16).into_font().color(&INK))
            .x_label_formatter(&label)
            .y_label_formatter(&label)
            .x_desc("Time (h)")
            .y_desc(format!("Concentration ({})", self.unit))
            .draw()?;
        let edge = |side: usize| {
            self.times.iter().zip(band).map(move |(&time, ends)| (time, ends[side].max(lowest)))
        };
        chart.draw_series([Polygon::new(
            edge(1).chain(edge(0).rev()).collect::<Vec<_>>(),
            CURVE.mix(0.18),
        )])?;
        let typical =
            self.times.iter().zip(&self.typical).map(|(&time, value)| (time, value.max(lowest)));
        chart.draw_series(LineSeries::new(typical, CURVE.stroke_width(2)))?;
        Ok(())
    }

    /// The 5th and 95th percentiles at each time; nothing if no subjects were drawn.
    fn band(&self) -> Vec<[f64; 2]> {
        let Some(last) = self.subjects().len().checked_sub(1) else { return Vec::new() };
        let at = |time: usize| {
            let mut values: Vec<_> = self.subjects().map(|curve| curve[time]).collect();
            [0.05, 0.95].map(|share| {
                *values
                    .select_nth_unstable_by((share * last as f64).round() as usize, f64::total_cmp)
                    .1
            })
        };
        (0..self.times.len()).map(at).collect()
    }
}

/// XML cannot hold control characters, even escaped.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}
