//! A simulation as an SVG image.

use std::ops::Range;

use pk_pharmacometrics::simulation::Simulation;
use pk_schemas::significant;
use plotters::coord::Shift;
use plotters::coord::combinators::BindKeyPoints;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;

/// Plotters rounds to whole units, which makes a curve wobble, so a pixel is this many of them.
const PX: u32 = 10;
const WIDTH: u32 = 820 * PX;
const CHART_HEIGHT: u32 = 440 * PX;
const LINE_HEIGHT: u32 = 17 * PX;
const CAPTION_COLUMNS: usize = 112;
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

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// The typical curve, within the band that holds 90% of any drawn subjects, above a `caption`.
///
/// No text becomes markup, so the image may be put straight into a page.
pub fn plot(simulation: &Simulation, title: &str, caption: &[String], axis: Axis) -> String {
    let band = simulation.percentiles([5.0, 95.0]);
    let legend = (!band.is_empty())
        .then_some("The line is the typical subject; the band spans the 5th to 95th percentile.");
    let paragraphs: Vec<_> =
        legend.into_iter().chain(caption.iter().map(String::as_str)).map(printable).collect();
    let lines: Vec<_> =
        paragraphs.iter().flat_map(|text| textwrap::wrap(text, CAPTION_COLUMNS)).collect();
    let height = CHART_HEIGHT + LINE_HEIGHT * lines.len() as u32 + 8 * PX;

    let draw = |page: Area<'_>| {
        page.fill(&WHITE)?;
        let (top, bottom) = page.split_vertically(CHART_HEIGHT);
        for (y, line) in (0..).step_by(LINE_HEIGHT as usize).zip(&lines) {
            bottom.draw_text(line, &font(15), (16 * PX as i32, y))?;
        }
        let top = top.margin(10 * PX, 0, 0, 0).titled(&printable(title), font(20))?;
        Curves { simulation, band }.draw(&top, axis)?;
        page.present()
    };
    let mut svg = String::new();
    draw(SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area())
        .expect("drawing into a string cannot fail");
    let size = |scale| format!(r#"width="{}" height="{}""#, WIDTH / scale, height / scale);
    svg.replacen(&size(1), &size(PX), 1)
}

struct Curves<'a> {
    simulation: &'a Simulation,
    band: Vec<[f64; 2]>,
}

impl Curves<'_> {
    fn draw(&self, area: &Area<'_>, axis: Axis) -> Drawn {
        let values = self.band.iter().flatten().chain(&self.simulation.typical).copied();
        let shown = values.filter(|&value| value > 1e-100);
        let peak = shown.clone().reduce(f64::max).unwrap_or(1.0);
        match axis {
            Axis::Linear => self.chart(area, 0.0..peak * 1.05, 0.0),
            Axis::Logarithmic => {
                let lowest = shown.fold(peak / 10.0, f64::min).max(peak * LOWEST_SHARE);
                let range = lowest..peak * 1.3;
                let ticks = round_numbers(&range);
                self.chart(area, range.log_scale().with_key_points(ticks), lowest)
            }
        }
    }

    fn chart<Y>(&self, area: &Area<'_>, range: Y, lowest: f64) -> Drawn
    where
        Y: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
    {
        let Simulation { times, typical, unit, .. } = self.simulation;
        let mut chart = ChartBuilder::on(area)
            .margin(12 * PX)
            .margin_right(24 * PX)
            .x_label_area_size(46 * PX)
            .y_label_area_size(76 * PX)
            .build_cartesian_2d(0.0..times[times.len() - 1], range)?;
        // `{:?}` writes very small and very large numbers with an exponent.
        let label =
            |value: &f64| format!("{:?}", significant(*value, 6)).trim_end_matches(".0").to_owned();
        chart
            .configure_mesh()
            .max_light_lines(0)
            .light_line_style(GRID.stroke_width(PX))
            .bold_line_style(GRID.stroke_width(PX))
            .axis_style(INK.stroke_width(PX))
            .set_all_tick_mark_size(5 * PX)
            .label_style(font(16))
            .x_label_formatter(&label)
            .y_label_formatter(&label)
            .x_desc("Time (h)")
            .y_desc(format!("Concentration ({unit})"))
            .draw()?;
        let edge = |side: usize| {
            times.iter().zip(&self.band).map(move |(&time, ends)| (time, ends[side].max(lowest)))
        };
        let outline: Vec<_> = edge(1).chain(edge(0).rev()).collect();
        chart.draw_series([Polygon::new(outline, CURVE.mix(0.18))])?;
        // The line stops where it leaves the axis. Along the bottom, it would pass for a plateau.
        let line: Vec<_> = times.iter().copied().zip(typical.iter().copied()).collect();
        for stretch in line.split(|&(_, value)| value < lowest) {
            chart.draw_series(LineSeries::new(stretch.to_vec(), CURVE.stroke_width(2 * PX)))?;
        }
        Ok(())
    }
}

/// The ticks of a logarithmic axis: powers of ten and, if there are few of those, 2 and 5 times each.
fn round_numbers(range: &Range<f64>) -> Vec<f64> {
    let steps: &[f64] = if range.end / range.start < 1e3 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let powers = range.start.log10().floor() as i32..=range.end.log10().floor() as i32;
    let ticks = powers.flat_map(|power| steps.iter().map(move |step| step * 10_f64.powi(power)));
    ticks.filter(|tick| range.contains(tick)).collect()
}

fn font(pixels: u32) -> TextStyle<'static> {
    ("sans-serif", pixels * PX).into_font().color(&INK)
}

/// XML cannot hold control characters, even escaped.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

#[test]
fn a_short_logarithmic_axis_has_ticks_between_its_powers() {
    assert_eq!(round_numbers(&(2.1..27.0)), [5.0, 10.0, 20.0]);
    assert_eq!(round_numbers(&(0.5..2000.0)), [1.0, 10.0, 100.0, 1000.0]);
}
