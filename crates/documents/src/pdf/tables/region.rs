//! Where a table lies: beside which side of its caption, how wide, and down to which line.

use super::caption::{self, Caption};
use crate::{
    Rect, conventions,
    pdf::{paragraphs::BodyStyle, runs::Run, sheet::Sheet},
};

/// A gap between baselines wider than this many ems ends a table.
const WIDEST_GAP: f32 = 4.2;

/// No page holds more lines of a table than this.
const MOST_LINES: usize = 400;

/// The phrases on one baseline, from left to right. Never empty.
#[derive(Clone)]
pub(super) struct Line {
    pub phrases: Vec<Run>,
    pub baseline: f32,
    pub size: f32,
    pub rect: Rect,
}

impl Line {
    fn new(phrases: &[&Run]) -> Self {
        let largest = phrases.iter().fold(phrases[0], |best, phrase| {
            if phrase.size > 1.05 * best.size { phrase } else { best }
        });
        let rect = phrases.iter().map(|phrase| phrase.rect()).fold(largest.rect(), Rect::union);
        let mut phrases: Vec<Run> = phrases.iter().copied().cloned().collect();
        phrases.sort_by(|a, b| a.left.total_cmp(&b.left));
        Self { phrases, baseline: largest.baseline, size: largest.size, rect }
    }

    /// All of its phrases as one run.
    pub fn joined(&self) -> Run {
        let mut run = self.phrases[0].clone();
        self.phrases[1..].iter().for_each(|phrase| run.extend(&phrase.glyphs));
        run
    }

    pub fn has_figure(&self) -> bool {
        self.phrases[1..].iter().any(|phrase| conventions::is_figure(phrase.text().as_str()))
    }

    /// Whether it reads as a line of a paragraph, or of two side by side.
    fn is_prose(&self, span: Rect) -> bool {
        let mut stretches = self.phrases.chunk_by(|a, b| a.gap_to(b) < 1.1);
        let width = |stretch: &[Run]| stretch[stretch.len() - 1].right - stretch[0].left;
        let is_long =
            stretches.any(|stretch| width(stretch) > (0.42 * span.width()).max(14.0 * self.size));
        is_long
            && self.rect.left < span.left + 3.0 * self.size
            && !self.has_figure()
            && self.phrases.chunk_by(|a, b| a.gap_to(b) < 1.1).count() <= 2
    }

    /// Whether it has cells side by side. A note's mark may stand apart from its words.
    fn is_tabular(&self, span: Rect) -> bool {
        let is_marked_note =
            self.phrases.len() == 2 && self.phrases[0].size < 0.85 * self.phrases[1].size;
        self.phrases.len() > 1 && !is_marked_note && !self.is_prose(span)
    }
}

/// The lines of a table, and of the notes below it.
pub(super) struct Region {
    /// The table's box, as wide as its rules.
    pub rect: Rect,
    pub lines: Vec<Line>,
    pub notes: Vec<Line>,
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
        let longest = |top: f32, bottom: f32, fits: &dyn Fn(Rect) -> bool| {
            let rules = self.sheet.rules.between(top, bottom).map(|rule| rule.rect());
            rules.filter(|&rule| rule.width() > 8.0 * size && fits(rule)).reduce(|best, rule| {
                if rule.width() > best.width() + 2.0 * size { rule } else { best }
            })
        };
        let is_beside = |rule: Rect| (-10.0 * size..0.0).contains(&rule.shared_width(rect));

        let under = longest(rect.bottom - 0.1 * size, rect.bottom + 5.0 * size, &|rule| {
            rule.shared_width(rect) > 0.0
        });
        let below = under.and_then(|rule| self.downward(Rect { top: rect.bottom, ..rule }));
        let over = longest(rect.top - 3.5 * size, rect.top, &|rule| rule.shared_width(rect) > 0.0);
        let above = over.and_then(|rule| self.upward(rule, rect));
        let distance = |region: &Region| {
            (region.lines[0].rect.top - rect.bottom).max(rect.top - region.rect.bottom)
        };
        match (below, above) {
            (Some(below), Some(above)) if 1.5 * distance(&above) < distance(&below) => Some(above),
            (below, above) => below.or(above),
        }
        .or_else(|| {
            self.downward(longest(rect.top - 1.5 * size, rect.top + 1.5 * size, &is_beside)?)
        })
        .or_else(|| self.downward(self.free_span(rect, size)))
    }

    /// The table whose top edge is that of `span`.
    pub fn downward(self, span: Rect) -> Option<Region> {
        let mut lines = self.lines(span, span.top, self.sheet.bounds.bottom);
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
        region.notes = self.notes(rest, caption.bottom, region.lines[0].size, rule);
        Some(region)
    }

    fn region(self, span: Rect, lines: Vec<Line>, rest: Vec<Line>) -> Option<Region> {
        let last = lines.last()?;
        lines.iter().find(|line| line.is_tabular(span))?;
        let span = Rect { top: lines[0].rect.top, bottom: last.rect.bottom, ..span };
        let rect = lines.iter().map(|line| line.rect).fold(span, Rect::union);
        let size = lines.iter().map(|line| line.size).fold(0.0, f32::max);
        Some(Region { notes: self.notes(rest, rect.bottom, size, rect), rect, lines })
    }

    /// For a table without rules: the room below its caption, between any columns of prose.
    pub fn free_span(self, caption: Rect, size: f32) -> Rect {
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
            && lines.len() < MOST_LINES
        {
            let is_level = |other: &&&Run| {
                other.baseline - first.baseline < 0.3 * other.size
                    || (other.size > 1.15 * first.size
                        && first.glyphs.len() < 4
                        && first.is_level_with(other))
            };
            let (level, below) = rest.split_at(rest.iter().take_while(is_level).count().max(1));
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
            let is_larger = count > 1 && line.size > 1.09 * largest && !line.has_figure();
            let sticks_out = line.rect.left < span.left - 4.0 * line.size
                || line.rect.right > span.right + 4.0 * line.size;
            let is_caption = line.phrases.iter().any(caption::opens_any) && !line.has_figure();
            if is_far || is_larger || is_caption || (sticks_out && !line.has_figure()) {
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
        let is_tabular: Vec<_> = lines.iter().map(|line| line.is_tabular(span)).collect();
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
            let figures =
                lines[end..].iter().take(wait + 6).filter(|line| line.has_figure()).count();
            let is_note = opens_note(&lines[end]) && !is_tabular[end];
            let has_data = lines[..end].iter().any(Line::has_figure);
            has_data && (wait > 4 || (!is_ruled_again && (figures < 2 || is_note)))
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
            let is_continued = line.joined().text().as_str().to_lowercase().contains("continue");
            (closing.is_some() || is_close) && !is_wide && !opens_note(line) && !is_continued
        };
        last_row + 1 + (last_row + 1..end).take_while(is_wrapped).count()
    }

    /// The lines after `top` that are notes: close, and smaller than the body text or marked.
    fn notes(self, lines: Vec<Line>, top: f32, table_size: f32, span: Rect) -> Vec<Line> {
        let mut notes: Vec<Line> = Vec::new();
        for mut line in lines {
            // Under a wide table, notes in one column may stand beside prose in the other.
            let size = line.phrases.iter().take(2).map(|phrase| phrase.size).fold(0.0, f32::max);
            line.phrases.retain(|phrase| phrase.size <= size);
            let gap =
                (line.rect.top - notes.last().map_or(top, |note| note.rect.bottom)) / line.size;
            let is_small = line.size < 0.96 * self.body.size && line.size < 1.2 * table_size;
            let is_close = gap < if notes.is_empty() { 2.6 } else { 1.3 };
            let is_wrapped =
                gap < 0.45 && notes.last().is_some_and(|note| line.size < 1.04 * note.size);
            let is_note = is_wrapped || (is_close && (is_small || opens_note(&line)));
            if !is_note
                || line.phrases.iter().any(caption::opens_any)
                || (line.is_tabular(span) && line.has_figure() && line.phrases.len() > 2)
            {
                break;
            }
            notes.push(line);
        }
        notes
    }

    /// Whether a rule between two heights runs across nearly all of `span`.
    pub fn is_ruled(self, top: f32, bottom: f32, span: Rect) -> bool {
        self.sheet
            .rules
            .between(top, bottom)
            .any(|rule| rule.rect().shared_width(span) > 0.92 * span.width())
    }
}

pub(super) fn opens_note(line: &Line) -> bool {
    conventions::opens_footnote(&line.joined().text())
}
