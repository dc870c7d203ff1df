//! One line of a table, and what it looks like.

use super::body::is_value;
use crate::{
    Rect, conventions,
    pdf::runs::{Glyph, Run},
};

/// The phrases on one baseline, from left to right. Never empty.
#[derive(Clone)]
pub(super) struct Line {
    pub phrases: Vec<Run>,
    pub baseline: f32,
    pub size: f32,
    pub rect: Rect,
}

impl Line {
    pub fn new(phrases: &[&Run]) -> Self {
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

    /// The same line, `distance` to the right.
    pub fn moved(&self, distance: f32) -> Self {
        let move_glyph = |glyph: &Glyph| Glyph {
            left: glyph.left + distance,
            right: glyph.right + distance,
            ..*glyph
        };
        let phrases: Vec<_> = self
            .phrases
            .iter()
            .map(|phrase| Run::new(&phrase.glyphs.iter().map(move_glyph).collect::<Vec<_>>()))
            .collect();
        Self::new(&phrases.iter().collect::<Vec<_>>())
    }

    /// Whether a value follows its first phrase.
    pub fn has_value(&self) -> bool {
        self.phrases.windows(2).any(|pair| {
            let text = pair[1].text();
            conventions::is_figure(text.as_str())
                || (text.as_str().len() < 25 && is_value(text.as_str()))
        })
    }

    pub fn opens_note(&self) -> bool {
        conventions::opens_footnote(&self.joined().text())
    }

    /// Whether it only says that the table is continued.
    pub fn points_onward(&self) -> bool {
        self.phrases.len() == 1
            && conventions::says_continued(self.phrases[0].text().as_str())
            && self.phrases[0].glyphs.len() < 40
    }

    /// Whether it reads as a line of a paragraph, or of two side by side.
    pub fn is_prose(&self, span: Rect) -> bool {
        let mut stretches = self.phrases.chunk_by(|a, b| a.gap_to(b) < 1.1);
        let width = |stretch: &[Run]| stretch[stretch.len() - 1].right - stretch[0].left;
        let is_long =
            stretches.any(|stretch| width(stretch) > (0.42 * span.width()).max(14.0 * self.size));
        is_long
            && self.rect.left < span.left + 3.0 * self.size
            && !self.has_value()
            && self.phrases.chunk_by(|a, b| a.gap_to(b) < 1.1).count() <= 2
    }

    /// Whether it has cells side by side, with gaps too wide for any loosely set sentence.
    pub fn is_spread(&self, span: Rect) -> bool {
        self.is_tabular(span)
            && self
                .phrases
                .windows(2)
                .any(|pair| pair[0].glyphs.len() > 1 && pair[0].gap_to(&pair[1]) > 2.0)
    }

    /// Whether it has cells side by side. A note's mark may stand apart from its words.
    pub fn is_tabular(&self, span: Rect) -> bool {
        let is_marked_note = matches!(&self.phrases[..], [mark, note] if mark.glyphs.len() < 3 && mark.size < 0.85 * note.size && mark.gap_to(note) < 2.0);
        self.phrases.len() > 1 && !is_marked_note && !self.is_prose(span)
    }
}
