//! Where a table lies: beside which side of its caption, how wide, and down to which line.

use std::ops::Range;

use super::{
    caption::{self, Caption},
    line::Line,
};
use crate::{
    Rect,
    pdf::{paragraphs::BodyStyle, runs::Run, sheet::Sheet},
};

/// A gap between baselines wider than this many ems ends a table.
const WIDEST_GAP: f32 = 4.2;

/// No page holds more of a table's phrases than this.
const MOST_PHRASES: usize = 3_000;

/// The lines of a table, and of the notes below it.
pub(super) struct Region {
    /// The table's box, as wide as its rules.
    pub rect: Rect,
    pub lines: Vec<Line>,
    pub notes: Vec<Line>,
    /// Whether what follows closely looks like more rows, so that its end may be misplaced.
    pub has_unclear_end: bool,
}

/// Searches one sheet for tables.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub sheet: &'a Sheet,
    pub body: BodyStyle,
}

impl Search<'_> {
    /// The table that a caption belongs to: below it, above it or beside it.
    pub fn by(self, caption: &Caption) -> Option<Region> {
        let (rect, size) = (caption.rect, caption.size);

        let over = self.longest_rule(rect.top - 3.5 * size..rect.top, size, |rule| {
            rule.shared_width(rect) > 0.0
        });
        let distance = |region: &Region| {
            (region.lines[0].rect.top - rect.bottom).max(rect.top - region.rect.bottom)
        };
        match (self.below(rect, size), over.and_then(|rule| self.upward(rule, rect))) {
            (Some(below), Some(above)) if 1.5 * distance(&above) < distance(&below) => Some(above),
            (below, above) => below.or(above),
        }
        .or_else(|| self.beside(rect, size))
        // The rule over a caption may be the top of a box around its table.
        .or_else(|| {
            let frame = over.filter(|frame| frame.width() < 0.6 * self.sheet.bounds.width())?;
            self.downward(Rect { top: rect.bottom, ..frame })
        })
        .or_else(|| self.downward(self.free_span(rect, size)))
    }

    /// The table with rules that starts just below `rect`.
    pub fn below(self, rect: Rect, size: f32) -> Option<Region> {
        let heights = rect.bottom - 0.1 * size..rect.bottom + 5.0 * size;
        let rule = self.longest_rule(heights, size, |rule| rule.shared_width(rect) > 0.0)?;
        self.downward(Rect { top: rect.bottom, ..rule })
    }

    /// The table whose top rule is level with a caption in the margin. It ends at the next one.
    fn beside(self, rect: Rect, size: f32) -> Option<Region> {
        let is_beside = |rule: Rect| (-12.0 * size..0.0).contains(&rule.shared_width(rect));
        let rule =
            self.longest_rule(rect.top - 1.5 * size..rect.top + 1.5 * size, size, is_beside)?;
        let mut lower = self.sheet.phrases_between(rect.bottom, self.sheet.bounds.bottom).iter();
        let next = lower
            .find(|phrase| phrase.rect().shared_width(rect) > 0.0 && caption::opens_any(phrase));
        self.within(rule, next.map_or(self.sheet.bounds.bottom, |next| next.rect().top))
    }

    /// The first rule at these heights that `fits`, unless a later one is clearly longer.
    fn longest_rule(
        self,
        heights: Range<f32>,
        size: f32,
        fits: impl Fn(Rect) -> bool,
    ) -> Option<Rect> {
        let rules = self.sheet.rules.between(heights.start, heights.end).map(|rule| rule.rect());
        rules
            .filter(|&rule| rule.width() > 8.0 * size && fits(rule))
            .reduce(|best, rule| if rule.width() > best.width() + 2.0 * size { rule } else { best })
    }

    /// The table whose top edge is that of `span`.
    pub fn downward(self, span: Rect) -> Option<Region> {
        self.within(span, self.sheet.bounds.bottom)
    }

    fn within(self, span: Rect, floor: f32) -> Option<Region> {
        let mut lines = self.lines(span, span.top, floor);
        let first = lines.first()?;
        if first.baseline - span.top > WIDEST_GAP * first.size {
            return None;
        }
        let reach = self.reach(lines.iter(), span);
        let count = self.body_len(&lines[..reach], span);
        let rest = lines.split_off(count);
        self.region(span, lines, rest)
    }

    /// The table whose bottom rule is `rule`. Its notes follow its caption.
    fn upward(self, rule: Rect, caption: Rect) -> Option<Region> {
        let mut lines = self.lines(rule, self.sheet.bounds.top, caption.top);
        let last = lines.last()?;
        if rule.top - last.baseline > WIDEST_GAP * last.size {
            return None;
        }
        let reached = lines.len() - self.reach(lines.iter().rev(), rule);
        let is_top = |&index: &usize| {
            let line = &lines[index];
            !line.is_prose(rule)
                && self.is_ruled(line.baseline - 3.0 * line.size, line.baseline, rule)
        };
        let lines = lines.split_off((reached..lines.len()).find(is_top)?);
        let rest = self.lines(rule, caption.bottom, self.sheet.bounds.bottom);
        let mut region = self.region(rule, lines, Vec::new())?;
        region.notes = self.notes(&rest, caption.bottom, region.lines[0].size, rule);
        Some(region)
    }

    fn region(self, span: Rect, lines: Vec<Line>, rest: Vec<Line>) -> Option<Region> {
        let last = lines.last()?;
        lines.iter().find(|line| line.is_tabular(span))?;
        let span = Rect { top: lines[0].rect.top, bottom: last.rect.bottom, ..span };
        let rect = lines.iter().map(|line| line.rect).fold(span, Rect::union);
        let size = lines.iter().map(|line| line.size).fold(0.0, f32::max);
        let notes = self.notes(&rest, rect.bottom, size, rect);
        let bottom = notes.last().map_or(rect, |note| note.rect).bottom;
        let has_unclear_end = rest.get(notes.len()).is_some_and(|next| {
            next.rect.top - bottom < 2.0 * size
                && (next.size - size).abs() < 0.1
                && next.is_spread(rect)
                && next.has_value()
        });
        Some(Region { rect, lines, notes, has_unclear_end })
    }

    /// For a table without rules: the room below its caption, between any columns of prose.
    fn free_span(self, caption: Rect, size: f32) -> Rect {
        let mut span = Rect { top: caption.bottom, ..self.sheet.bounds };
        let near = self.sheet.phrases_between(caption.top - size, caption.bottom + 8.0 * size);
        let is_prose = |phrase: &&Run| {
            phrase.glyphs.len() > 35 && phrase.has_size(self.body.size)
                || caption::opens_any(phrase)
        };
        for prose in near.iter().filter(is_prose) {
            if prose.right < caption.left {
                span.left = span.left.max(prose.right + 0.5 * size);
            } else if prose.left > caption.right {
                span.right = span.right.min(prose.left - 0.5 * size);
            }
        }
        let inside = near.iter().map(Run::rect).filter(|rect| {
            rect.top > caption.top && (span.left..span.right).contains(&rect.centre())
        });
        Rect { top: span.top, ..inside.fold(caption, Rect::union) }
    }

    /// The lines within the width of `span`, between two heights.
    fn lines(self, span: Rect, top: f32, bottom: f32) -> Vec<Line> {
        let phrases = self.sheet.phrases_between(top, bottom).iter();
        let inside: Vec<_> =
            phrases.filter(|phrase| phrase.rect().shared_width(span) > 0.0).collect();
        let mut lines = Vec::new();
        let mut rest = &inside[..];
        while let Some(first) = rest.first()
            && inside.len() - rest.len() < MOST_PHRASES
        {
            let is_level = |other: &&&Run| {
                other.baseline - first.baseline < 0.42 * other.size
                    || (other.size > 1.15 * first.size
                        && first.glyphs.len() < 4
                        && first.is_level_with(other))
            };
            let (level, below) =
                rest.split_at(rest.iter().take(MOST_PHRASES).take_while(is_level).count().max(1));
            lines.push(Line::new(level));
            rest = below;
        }
        lines
    }

    /// How many lines come before one that cannot be part of the table.
    fn reach<'l>(self, lines: impl Iterator<Item = &'l Line>, span: Rect) -> usize {
        let (mut count, mut prose_lines, mut largest) = (0, 0, 0.0_f32);
        let mut previous: Option<&Line> = None;
        for line in lines {
            prose_lines = if line.is_prose(span) { prose_lines + 1 } else { 0 };
            let is_far = previous.is_some_and(|previous| {
                let is_boxed = || {
                    self.sheet
                        .dividers
                        .between(span.left - 2.0, span.right + 2.0)
                        .any(|side| side.covers(line.baseline) && side.covers(previous.baseline))
                };
                (line.baseline - previous.baseline).abs()
                    > WIDEST_GAP * line.size.max(previous.size)
                    && !is_boxed()
            });
            let is_larger = count > 1
                && line.size > (1.09 * largest).max(0.97 * self.body.size)
                && !line.has_value();
            let sticks_out = line.rect.left < span.left - 4.0 * line.size
                || line.rect.right > span.right + 4.0 * line.size;
            let is_caption = caption::opens_any(&line.phrases[0])
                || line.phrases.iter().any(|phrase| {
                    (phrase.glyphs.len() > 15 || phrase.face().is_bold)
                        && caption::opens_any(phrase)
                });
            if is_far || is_larger || is_caption || (sticks_out && !line.has_value()) {
                break;
            } else if prose_lines > 4 {
                return count - 4;
            }
            (count, largest, previous) = (count + 1, largest.max(line.size), Some(line));
        }
        count
    }

    /// How many of the lines are the table's own, before its notes or whatever follows it.
    fn body_len(self, lines: &[Line], span: Rect) -> usize {
        // Cells centred on a row stand side by side on different baselines.
        let has_cells = |(index, line): (usize, &Line)| {
            let is_beside = |other: &Line| {
                (other.baseline - line.baseline).abs() < 0.8 * line.size
                    && other.rect.shared_width(line.rect) < -line.size
            };
            line.is_tabular(span)
                || (!line.is_prose(span)
                    && lines[index.saturating_sub(1)..].iter().take(3).any(is_beside))
        };
        let is_tabular: Vec<_> = lines.iter().enumerate().map(has_cells).collect();
        let has_rule_below = |index: usize| {
            let line = &lines[index];
            let limit =
                lines.get(index + 1).map_or(line.baseline + 3.0 * line.size, |next| next.baseline);
            self.is_ruled(line.baseline, limit, span)
        };
        let ruled: Vec<_> = (0..lines.len())
            .filter(|&index| has_rule_below(index))
            .map(|index| index + 1)
            .collect();
        let is_closing = |&&end: &&usize| {
            let Some(wait) = is_tabular[end..].iter().position(|&is| is) else { return true };
            let is_ruled_again = ruled.last().is_some_and(|&last| last > end + wait);
            let is_note = |line: &Line| line.opens_note() || line.is_prose(span);
            let has_notes = lines[end..end + wait].iter().any(is_note);
            let goes_on = match (is_ruled_again, has_notes) {
                (true, true) => wait <= 4,
                (true, false) => wait <= 12,
                // The heading of a group may carry a mark, as a note does.
                (false, true) => {
                    wait == 1
                        && lines[end + 1..]
                            .iter()
                            .take(2)
                            .filter(|line| line.is_spread(span) && line.has_value())
                            .count()
                            == 2
                }
                (false, false) => {
                    wait <= 2
                        && (lines[end + wait..].iter().take(3).any(Line::has_value)
                            || lines[end + wait].phrases.len() > 2)
                }
            };
            !goes_on && lines[..end].iter().any(Line::has_value)
        };
        let closing = ruled.iter().find(is_closing).copied();
        let end = closing.unwrap_or(lines.len());

        // What follows the last row of cells is their wrapped text, or a note inside the frame.
        let Some(last_row) = is_tabular[..end].iter().rposition(|&is| is) else { return 0 };
        let is_wrapped = |&index: &usize| {
            let (above, line) = (&lines[index - 1], &lines[index]);
            let is_close = line.baseline - above.baseline < 1.4 * line.size
                && !line.phrases[0].first_char().is_uppercase();
            let is_wide = line.rect.left < span.left + 3.0 * line.size
                && line.rect.width() > 0.6 * span.width();

            let is_last = index + 1 == lines.len()
                && line.baseline - above.baseline < 2.5 * line.size
                && line.phrases[0].glyphs.len() < 40
                && line.phrases[0].last_char() != '.'
                && !has_rule_below(index - 1);
            (closing.is_some() || is_close || is_last)
                && !is_wide
                && !line.opens_note()
                && !line.points_onward()
        };
        last_row + 1 + (last_row + 1..end).take_while(is_wrapped).count()
    }

    /// The notes at the top of `span`, for a table that ended at the foot of the column before.
    pub fn late_notes(self, span: Rect) -> Vec<Line> {
        let lines = self.lines(span, span.top, self.sheet.bounds.bottom);
        let notes = self.notes(&lines, span.top, self.body.size, span);
        let is_note = notes.first().is_some_and(|first| first.opens_note() || first.is_prose(span));
        if is_note { notes } else { Vec::new() }
    }

    /// The lines after `top` that are notes: close, and smaller than the body text or marked.
    fn notes(self, lines: &[Line], top: f32, table_size: f32, span: Rect) -> Vec<Line> {
        let mut notes: Vec<Line> = Vec::new();
        for line in lines {
            let gap =
                (line.rect.top - notes.last().map_or(top, |note| note.rect.bottom)) / line.size;
            let is_small = line.size < 0.96 * self.body.size && line.size < 1.2 * table_size;
            let is_close = gap < if notes.is_empty() { 2.6 } else { 1.8 };
            let is_wrapped =
                gap < 0.45 && notes.last().is_some_and(|note| line.size < 1.04 * note.size);
            // Under a table across the page, the right column has text of its own.
            let is_off_centre = line.rect.left > span.centre() && !line.points_onward();
            let is_note =
                is_wrapped || (is_close && !is_off_centre && (is_small || line.opens_note()));
            if !is_note || line.phrases.iter().any(caption::opens_any) || line.is_spread(span) {
                break;
            }
            notes.push(line.clone());
        }
        notes
    }

    /// Whether a rule between two heights runs across nearly all of `span`.
    fn is_ruled(self, top: f32, bottom: f32, span: Rect) -> bool {
        self.sheet
            .rules
            .between(top, bottom)
            .any(|rule| rule.rect().shared_width(span) > 0.92 * span.width())
    }
}
