//! Glyphs joined into runs by their positions: first words, then phrases, then lines.
//!
//! Distances are in ems, which is to say in multiples of the font's size.

use std::collections::BTreeMap;

use super::fonts::Face;
use crate::{DoubtKind, MarkKind, Rect, Text, text::TextBuilder};

/// A gap wider than this is a space.
pub(super) const SPACE: f32 = 0.13;

/// A gap wider than this ends a phrase, and may lie between two cells of a table.
pub(super) const PHRASE_GAP: f32 = 0.6;

/// One character on an upright page.
#[derive(Debug, Clone, Copy)]
pub(super) struct Glyph {
    pub char: char,
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    pub size: f32,
    pub face: Face,
    pub doubt: Option<DoubtKind>,
    /// Whether the file draws a space just before it.
    pub follows_space: bool,
}

/// Glyphs on one baseline, with their superscripts and subscripts. Never empty.
#[derive(Debug, Clone)]
pub(super) struct Run {
    pub glyphs: Vec<Glyph>,
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    pub size: f32,
    /// Whether `baseline` and `size` come from a letter or digit. A symbol's are less regular.
    is_settled: bool,
}

impl Run {
    /// # Panics
    /// If there are no glyphs.
    pub fn new(glyphs: &[Glyph]) -> Self {
        let Glyph { left, right, baseline, size, .. } = glyphs[0];
        let mut run = Self { glyphs: Vec::new(), left, right, baseline, size, is_settled: false };
        run.extend(glyphs);
        run
    }

    pub fn extend(&mut self, glyphs: &[Glyph]) {
        for glyph in glyphs {
            let is_regular = glyph.char.is_ascii_alphanumeric();
            let outranks = match (is_regular, self.is_settled) {
                (true, false) => glyph.size > 0.85 * self.size,
                (false, true) => glyph.size > 1.25 * self.size && glyph.char.is_alphabetic(),
                _ => glyph.size > 1.05 * self.size,
            };
            if outranks {
                (self.baseline, self.size, self.is_settled) =
                    (glyph.baseline, glyph.size, is_regular);
            }
            self.right = self.right.max(glyph.right);
        }
        self.glyphs.extend_from_slice(glyphs);
    }

    pub fn rect(&self) -> Rect {
        let (top, bottom) = (self.baseline - 0.75 * self.size, self.baseline + 0.2 * self.size);
        Rect { left: self.left, top, right: self.right, bottom }
    }

    /// The gap before `next`, in ems.
    pub fn gap_to(&self, next: &Self) -> f32 {
        (next.left - self.right) / self.size.max(next.size)
    }

    /// Whether the two are on one line, either as equals or one as the other's script.
    pub fn is_level_with(&self, other: &Self) -> bool {
        let (large, small) = if self.size >= other.size { (self, other) } else { (other, self) };
        let drop = (small.baseline - large.baseline) / large.size;
        match small.size / large.size {
            ..0.4 => false,
            // The script of a script lies farther out.
            ..0.75 if self.gap_to(other).abs() < SPACE => (-0.75..0.62).contains(&drop),
            ..0.88 => (-0.62..0.4).contains(&drop),
            _ => drop.abs() < if self.gap_to(other).abs() < SPACE { 0.5 } else { 0.3 },
        }
    }

    pub fn has_size(&self, size: f32) -> bool {
        (self.size - size).abs() < 0.045 * size
    }

    /// The face of most of its glyphs, if there is one; otherwise one of its faces.
    pub fn face(&self) -> Face {
        let vote = |(face, lead): (Face, usize), glyph: &Glyph| match lead {
            0 => (glyph.face, 1),
            _ if glyph.face == face => (face, lead + 1),
            _ => (face, lead - 1),
        };
        self.glyphs.iter().fold((self.glyphs[0].face, 0), vote).0
    }

    pub fn first_char(&self) -> char {
        self.glyphs[0].char
    }

    /// Its last character that is not a script, such as the full stop before a citation.
    pub fn last_char(&self) -> char {
        let last = self.glyphs.iter().rfind(|glyph| self.script_of(glyph).is_none());
        last.unwrap_or(&self.glyphs[0]).char
    }

    pub fn starts_raised(&self) -> bool {
        self.script_of(&self.glyphs[0]) == Some(MarkKind::Superscript)
    }

    /// Whether the first word of `next` would have fitted on this line before `margin`.
    pub fn had_room_for(&self, next: &Self, margin: f32) -> bool {
        let word = next.glyphs.chunk_by(|a, b| b.left - a.right < SPACE * next.size).next();
        let width = word.and_then(<[Glyph]>::last).map_or(0.0, |last| last.right - next.left);
        self.right + 0.4 * self.size + width < margin
    }

    pub fn text(&self) -> Text {
        let mut text = TextBuilder::default();
        self.write(self.glyphs.len(), &mut text);
        text.finish()
    }

    /// Writes the first `count` glyphs, with spaces, scripts and doubts.
    pub fn write(&self, count: usize, text: &mut TextBuilder) {
        let tracking = self.tracking();
        let mut previous: Option<Glyph> = None;
        for glyph in &self.glyphs[..count] {
            let script = self.script_of(glyph);
            if let Some(previous) = previous {
                let gap = (glyph.left - previous.right) / glyph.size.max(previous.size) - tracking;
                let is_between_digits =
                    previous.char.is_ascii_digit() && glyph.char.is_ascii_digit();
                if gap > SPACE || (glyph.follows_space && gap > 0.04) {
                    text.push(if is_between_digits && gap < 0.19 { '\u{2009}' } else { ' ' });
                }
            }
            let start = text.len();
            // A bar read from its outline is a dash when it follows a digit.
            let follows_digit = previous.is_some_and(|previous| previous.char.is_ascii_digit());
            let is_dash =
                glyph.char == '−' && glyph.doubt.is_some() && follows_digit && script.is_none();
            text.push(if is_dash { '–' } else { glyph.char });
            script.into_iter().for_each(|kind| text.mark(kind, start));
            glyph.doubt.into_iter().for_each(|kind| text.doubt(kind, start));
            let right = previous.map_or(glyph.right, |previous| previous.right.max(glyph.right));
            previous = Some(Glyph { right, ..*glyph });
        }
    }

    fn script_of(&self, glyph: &Glyph) -> Option<MarkKind> {
        let rise = (self.baseline - glyph.baseline) / self.size;
        let is_small = glyph.size < 0.9 * self.size;
        match rise {
            _ if is_small && rise > 0.15 => Some(MarkKind::Superscript),
            _ if is_small && rise < -0.06 => Some(MarkKind::Subscript),
            0.28.. if glyph.char.is_alphanumeric() || glyph.char == '−' => {
                Some(MarkKind::Superscript)
            }
            _ => None,
        }
    }

    /// The extra space between the letters of a w i d e l y set heading.
    fn tracking(&self) -> f32 {
        let gaps = || {
            let letters = self
                .glyphs
                .windows(2)
                .filter(|pair| pair.iter().all(|glyph| glyph.char.is_alphabetic()));
            letters.map(|pair| (pair[1].left - pair[0].right) / self.size)
        };
        if gaps().take(12).filter(|&gap| gap > 0.08).count() < 4 {
            return 0.0;
        }
        super::quantile(gaps().collect(), 0.4).filter(|&gap| gap > 0.08).unwrap_or(0.0)
    }
}

/// Words, or their parts on one baseline, from glyphs in the order they were drawn.
pub(super) fn words(glyphs: &[Glyph]) -> Vec<Run> {
    let touches = |a: &Glyph, b: &Glyph| {
        (b.baseline - a.baseline).abs() < 0.05 * a.size
            && (b.size - a.size).abs() < 0.05 * a.size
            && (-0.5 * (a.right - a.left)..SPACE * a.size).contains(&(b.left - a.right))
    };
    glyphs.chunk_by(touches).map(Run::new).collect()
}

/// Joins runs that are level and that `joins` accepts, whatever order they were drawn in.
/// The result is ordered from the top down.
pub(super) fn chain(mut runs: Vec<Run>, joins: impl Fn(&Run, &Run) -> bool) -> Vec<Run> {
    runs.sort_by(|a, b| a.left.total_cmp(&b.left));
    let mut chains: Vec<Run> = Vec::new();
    // For each height, in half points, the chain that reaches farthest to the right there.
    let mut open = BTreeMap::<i32, usize>::new();
    let level = |y: f32| (2.0 * y) as i32;
    for run in runs {
        let near = open.range(level(run.baseline - run.size)..=level(run.baseline + run.size));
        let distance = |index: &usize| {
            let chain = &chains[*index];
            (chain.baseline - run.baseline).abs() + 0.5 * (run.left - chain.right).abs()
        };
        let best = near
            .map(|(_, &index)| index)
            .filter(|&index| chains[index].is_level_with(&run) && joins(&chains[index], &run))
            .min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let index = best.unwrap_or(chains.len());
        match chains.get_mut(index) {
            Some(chain) if is_overprint(chain, &run) => {}
            Some(chain) => chain.extend(&run.glyphs),
            None => chains.push(run),
        }
        open.insert(level(chains[index].baseline), index);
    }
    chains.sort_by(|a, b| a.baseline.total_cmp(&b.baseline).then(a.left.total_cmp(&b.left)));
    chains
}

/// Whether `run` only draws the end of `chain` again, as imitation bold does.
fn is_overprint(chain: &Run, run: &Run) -> bool {
    let repeats = |(a, b): (&Glyph, &Glyph)| {
        a.char == b.char
            && (a.left - b.left).abs().max((a.baseline - b.baseline).abs()) < 0.1 * a.size
    };
    chain.glyphs.iter().rev().zip(run.glyphs.iter().rev()).all(repeats)
}
