//! Finds a table's columns: the upright strips of white that the rows agree on.

use std::ops::Range;

use super::line::Line;
use crate::{Rect, pdf::runs::Run};

/// The width of a table is examined in this many steps.
const STEPS: usize = 1_200;

/// No page has room for more columns than this.
const MOST_COLUMNS: usize = 80;

/// The gutters between a table's columns, from left to right.
#[derive(Clone)]
pub(super) struct Columns {
    left: f32,
    right: f32,
    gutters: Vec<Range<f32>>,
}

/// The white between two phrases of a line.
struct Gap<'a> {
    line: usize,
    before: &'a Run,
    after: &'a Run,
}

impl Gap<'_> {
    fn holds(&self, x: f32) -> bool {
        (self.before.right..=self.after.left).contains(&x)
    }
}

impl Columns {
    /// Takes the vertical rules at `dividers`, and then gutters one at a time, each where the most gaps not yet explained line up and the
    /// fewest phrases cross. So a head or a remark that spans columns does not hide them.
    pub fn find(lines: &[Line], dividers: &[f32]) -> Self {
        let Rect { left, right, .. } =
            lines.iter().map(|line| line.rect).reduce(Rect::union).unwrap_or_default();
        let step = (right - left).max(1.0) / STEPS as f32;
        let tally = |spans: &mut dyn Iterator<Item = (f32, f32)>| {
            let mut counts = vec![0_i32; STEPS + 2];
            let index = |x: f32| (((x - left) / step).round() as usize).min(STEPS + 1);
            for (from, to) in spans.filter(|(from, to)| from < to) {
                counts[index(from)] += 1;
                counts[index(to)] -= 1;
            }
            (1..counts.len()).for_each(|at| counts[at] += counts[at - 1]);
            counts
        };
        let ink = |is_alone: bool| {
            let phrases = lines
                .iter()
                .filter(|line| (line.phrases.len() == 1) == is_alone)
                .flat_map(|line| &line.phrases);
            tally(&mut phrases.map(|phrase| (phrase.left, phrase.right)))
        };
        let (crossing, crossing_alone) = (ink(false), ink(true));

        let mut gaps = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            // Cells centred on a row stand side by side on different baselines.
            let is_beside =
                |other: &&Line| (other.baseline - line.baseline).abs() < 0.8 * line.size;
            let near = lines[index.saturating_sub(2)..].iter().take(5).filter(is_beside);
            for before in &line.phrases {
                let later = near
                    .clone()
                    .flat_map(|line| &line.phrases)
                    .filter(|after| after.left > before.right);
                let after = later.min_by(|a, b| a.left.total_cmp(&b.left));
                gaps.extend(after.map(|after| Gap { line: index, before, after }));
            }
        }
        let mut gutters = Vec::new();
        for &at in dividers.iter().take(MOST_COLUMNS) {
            if gaps.extract_if(.., |gap| gap.holds(at)).count() > 0 {
                gutters.push(at - 0.5..at + 0.5);
            }
        }
        for _ in 0..MOST_COLUMNS {
            let support = tally(&mut gaps.iter().map(|gap| (gap.before.right, gap.after.left)));
            let scores: Vec<_> = (0..=STEPS)
                .map(|at| (support[at] - crossing[at], -crossing_alone[at], at))
                .collect();
            let strips = scores.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
            let Some(best) = strips
                .filter(|strip| strip[0].0 > 0)
                .max_by_key(|strip| (strip[0].0, strip[0].1, strip.len()))
            else {
                break;
            };
            let gutter =
                left + best[0].2 as f32 * step..left + (best[0].2 + best.len()) as f32 * step;
            let explained: Vec<_> = gaps.extract_if(.., |gap| gap.holds(middle(&gutter))).collect();
            if is_between_cells(&explained) {
                gutters.push(gutter);
            }
        }
        gutters.sort_by(|a, b| a.start.total_cmp(&b.start));
        Self { left, right, gutters }
    }

    pub fn count(&self) -> usize {
        self.gutters.len() + 1
    }

    /// The left and right edges of the text in some columns.
    pub fn edges(&self, columns: &Range<usize>) -> (f32, f32) {
        let left =
            columns.start.checked_sub(1).map_or(self.left, |before| self.gutters[before].end);
        (left, self.gutters.get(columns.end - 1).map_or(self.right, |gutter| gutter.start))
    }

    /// The columns whose text lies under some of `left..right`, or the two around it.
    pub fn under(&self, left: f32, right: f32) -> Range<usize> {
        let first = self.gutters.partition_point(|gutter| gutter.start <= left + 1.0);
        let last = self.gutters.partition_point(|gutter| gutter.end < right - 1.0);
        first.min(last)..first.max(last) + 1
    }

    /// The same columns, `distance` to the right.
    pub fn moved(&self, distance: f32) -> Self {
        let gutters =
            self.gutters.iter().map(|gutter| gutter.start + distance..gutter.end + distance);
        Self {
            left: self.left + distance,
            right: self.right + distance,
            gutters: gutters.collect(),
        }
    }

    /// Whether the cells of `lines` fall into these columns too.
    pub fn suit(&self, lines: &[Line]) -> bool {
        let phrases =
            || lines.iter().filter(|line| line.phrases.len() > 1).flat_map(|line| &line.phrases);
        let crossing = phrases().filter(|phrase| self.under(phrase.left, phrase.right).len() > 1);
        5 * crossing.count() <= phrases().count()
    }

    /// Cuts a phrase where a wide space in it falls on a gutter: narrow columns nearly touch.
    pub fn cut(&self, phrase: &Run) -> Vec<Run> {
        let parts = phrase.glyphs.chunk_by(|a, b| {
            let is_between_figures =
                !a.char.is_alphabetic() && b.char.is_ascii_digit() && a.char.is_ascii_digit();
            let narrowest = if is_between_figures { 0.2 } else { 0.42 };
            let is_on = |gutter: &Range<f32>| a.right < gutter.end && gutter.start < b.left;
            b.left - a.right < narrowest * phrase.size || !self.gutters.iter().any(is_on)
        });
        parts.map(Run::new).collect()
    }
}

fn middle(gutter: &Range<f32>) -> f32 {
    gutter.start.midpoint(gutter.end)
}

/// Whether gaps that line up part two cells, and are not a loose space or the one in `3.2 ± 0.4`.
fn is_between_cells(gaps: &[Gap<'_>]) -> bool {
    let is_within_value = |gap: &Gap<'_>| {
        let follows_figure =
            gap.before.last_char().is_ascii_digit() && gap.before.gap_to(gap.after) < 2.0;
        gap.before.last_char() == '±' || (follows_figure && "±([".contains(gap.after.first_char()))
    };
    let is_in_head = gaps.iter().any(|gap| gap.line < 3 && !is_within_value(gap));
    match gaps {
        [] => false,
        [only] => is_in_head || only.before.gap_to(only.after) > 1.5,
        _ => is_in_head || !gaps.iter().all(is_within_value),
    }
}
