//! The four usual goodness-of-fit plots, from either engine's table of predictions.

use std::ops::Range;

use pk_schemas::significant;
use plotters::coord::Shift;
use plotters::prelude::*;

const SIZE: (u32, u32) = (900, 840);
const FONT: &str = "sans-serif";
const POINT: RGBColor = RGBColor(23, 92, 160);
const TREND: RGBColor = RGBColor(192, 57, 43);
const TREND_BINS: usize = 8;

type Point = (f64, f64);
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// Nothing if the table lacks `DV` and `PRED`.
pub(super) fn goodness_of_fit(title: &str, table: &str) -> Option<String> {
    let table = Predictions::parse(table)?;
    let residual = ["CWRES", "WRES", "IWRES"].into_iter().find(|name| table.column(name).is_some());
    let residual = residual.unwrap_or("RES");
    let panels = [("PRED", "DV"), ("IPRED", "DV"), ("TIME", residual), ("PRED", residual)];

    let mut svg = String::new();
    let draw = |page: DrawingArea<SVGBackend<'_>, Shift>| -> Drawn {
        page.fill(&WHITE)?;
        let areas = page.titled(title, (FONT, 22))?.split_evenly((2, 2));
        for (area, (x, y)) in areas.iter().zip(panels) {
            panel(area, x, y, table.points(x, y))?;
        }
        page.present()
    };
    draw(SVGBackend::with_string(&mut svg, SIZE).into_drawing_area()).ok()?;
    Some(svg)
}

/// The rows of observations.
struct Predictions<'a> {
    names: Vec<&'a str>,
    rows: Vec<Vec<f64>>,
}

impl<'a> Predictions<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let mut lines = text.lines().filter(|line| !line.starts_with("TABLE NO."));
        let separator = if text.contains(',') { ',' } else { ' ' };
        let cells = |line: &'a str| line.split(separator).filter(|cell| !cell.is_empty());
        let names = cells(lines.next()?).map(|name| name.trim_matches('"')).collect();
        let mut table = Self { names, rows: Vec::new() };
        table.column("DV").and(table.column("PRED"))?;

        // NONMEM lists doses too, with every residual zero.
        let residuals = [table.column("RES"), table.column("WRES")];
        let lists_doses = text.starts_with("TABLE NO.");
        let is_dose = |row: &[f64]| {
            lists_doses && residuals.iter().all(|at| at.is_some_and(|at| row[at] == 0.0))
        };
        let rows =
            lines.map(|line| cells(line).map(|cell| cell.parse().unwrap_or(f64::NAN)).collect());
        table.rows =
            rows.filter(|row: &Vec<_>| row.len() == table.names.len() && !is_dose(row)).collect();
        Some(table)
    }

    fn column(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| *known == name)
    }

    fn points(&self, x: &str, y: &str) -> Vec<Point> {
        let Some((x, y)) = self.column(x).zip(self.column(y)) else { return Vec::new() };
        let points = self.rows.iter().map(|row| (row[x], row[y]));
        points.filter(|(x, y)| x.abs() < 1e100 && y.abs() < 1e100).collect()
    }
}

/// Points, the line that they should scatter about, and their trend.
fn panel(
    area: &DrawingArea<SVGBackend<'_>, Shift>,
    x: &str,
    y: &str,
    mut points: Vec<Point>,
) -> Drawn {
    if points.is_empty() {
        return Ok(());
    }
    let (xs, ys) = (points.iter().map(|point| point.0), points.iter().map(|point| point.1));
    let (across, up, slope) = match y {
        "DV" => (span(xs.clone().chain(ys.clone())), span(xs.chain(ys)), 1.0),
        _ => (span(xs), span(ys.flat_map(|y| [y, -y])), 0.0),
    };
    let expected = [across.start, across.end].map(|x| (x, slope * x));
    let mut chart = ChartBuilder::on(area);
    chart.margin(14).x_label_area_size(44).y_label_area_size(60);
    let mut chart = chart.build_cartesian_2d(across, up)?;
    let label = |value: &f64| (significant(*value, 6) + 0.0).to_string();
    let mut mesh = chart.configure_mesh();
    mesh.disable_mesh().x_desc(x).y_desc(y).x_labels(7).y_labels(7).label_style((FONT, 16));
    mesh.x_label_formatter(&label).y_label_formatter(&label).draw()?;

    chart
        .draw_series(points.iter().map(|&point| Circle::new(point, 3, POINT.mix(0.45).filled())))?;
    chart.draw_series(LineSeries::new(expected, BLACK))?;
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let trend = points.chunks(points.len().div_ceil(TREND_BINS)).map(mean);
    chart.draw_series(LineSeries::new(trend, TREND.stroke_width(2)))?;
    Ok(())
}

fn mean(points: &[Point]) -> Point {
    let n = points.len() as f64;
    points.iter().fold((0.0, 0.0), |sum, (x, y)| (sum.0 + x / n, sum.1 + y / n))
}

/// From the lowest to the highest, zero included, with a margin.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) = values.fold((0.0_f64, 0.0_f64), |(low, high), v| (low.min(v), high.max(v)));
    let margin = if high - low > 1e-100 { 0.04 * (high - low) } else { 1.0 };
    low - margin..high + margin
}

#[cfg(test)]
mod tests {
    use super::goodness_of_fit;

    #[test]
    fn doses_in_a_nonmem_table_are_not_plotted() {
        let table = "TABLE NO.  1\n ID TIME IPRED CWRES DV PRED RES WRES\n\
                     1 0 9 0 0 8 0 0\n 1 2 5.0E+00 0.3 5.5 4 1.5 0.4\n 1 4 2 -1 1.5 2 -0.5 -1\n";
        let svg = goodness_of_fit("a <b>", table).unwrap();
        assert_eq!(svg.matches("<circle").count(), 4 * 2);
        assert!(svg.contains("CWRES") && svg.contains("a &lt;b&gt;"));
        assert_eq!(goodness_of_fit("none", "ID,TIME\n1,2\n"), None);
    }
}
