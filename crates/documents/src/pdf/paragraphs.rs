//! Blocks cut into paragraphs and headings, and paragraphs joined across columns and pages.

use std::collections::HashMap;

use super::{blocks::Block, fonts::Face, runs::Run, sheet::Sheet, wrapping::Vocabulary};
use crate::{Place, Rect, Text, conventions};

/// How the running text of a paper is set.
#[derive(Clone, Copy)]
pub(super) struct BodyStyle {
    pub size: f32,
    pub face: Face,
    /// The distance between baselines, in ems.
    pub leading: f32,
}

impl BodyStyle {
    /// The style of most of the long phrases before the references, if there is any text.
    pub fn of(sheets: &[Sheet]) -> Option<Self> {
        let early =
            || sheets[..(sheets.len() * 2).div_ceil(3)].iter().flat_map(|sheet| &sheet.phrases);
        let mut weights = HashMap::new();
        for (index, phrase) in early().enumerate() {
            let entry = weights
                .entry(((phrase.size * 4.0).round() as u32, phrase.face()))
                .or_insert((0, index, phrase));
            entry.0 += phrase.glyphs.len().min(50).pow(2);
        }
        let (.., typical) =
            weights.into_values().max_by_key(|&(weight, index, _)| (weight, index))?;

        let mut steps = Vec::new();
        for sheet in sheets {
            for line in sheet
                .phrases
                .iter()
                .filter(|line| line.has_size(typical.size) && line.glyphs.len() > 30)
            {
                let mut below = sheet
                    .phrases_between(
                        line.baseline + line.size * 0.8,
                        line.baseline + line.size * 3.0,
                    )
                    .iter()
                    .take(20);
                let next = below.find(|next| (next.left - line.left).abs() < 1.0);
                steps.extend(next.map(|next| (next.baseline - line.baseline) / line.size));
            }
        }
        let leading = super::quantile(steps, 0.5).unwrap_or(1.2);
        Some(Self { size: typical.size, face: typical.face(), leading })
    }

    /// Whether a line is set as headings are: larger, or wholly in another face.
    fn stands_out(&self, line: &Run) -> bool {
        let letters = || line.glyphs.iter().filter(|glyph| glyph.char.is_alphabetic());
        let is_other_face = letters().all(|glyph| glyph.face != self.face);
        let is_emphatic = letters().all(|glyph| glyph.face.is_bold || glyph.face.is_italic);
        let is_capitals =
            letters().all(|glyph| glyph.char.is_ascii_uppercase()) && letters().count() > 6;
        letters().count() >= 3.max(line.glyphs.len() / 2)
            && (line.size > 1.12 * self.size
                || (is_other_face && line.size > if is_emphatic { 0.85 } else { 0.97 } * self.size)
                || (is_capitals
                    && line.has_size(self.size)
                    && letters().count() + 4 > line.glyphs.len()))
    }
}

/// A paragraph or a heading, as lines.
pub(super) struct Passage {
    pub lines: Vec<Run>,
    pub place: Place,
    /// For each line, its start in the joined text once that is known, and its box.
    pub line_places: Vec<(usize, Place)>,
    pub is_heading: bool,
    pub is_figure_caption: bool,
    /// Whether its first line is indented, which shows that it continues nothing.
    is_indented: bool,
    /// Whether its last line reaches the margin.
    is_full: bool,
}

impl Passage {
    pub fn first(&self) -> &Run {
        &self.lines[0]
    }

    pub fn len(&self) -> usize {
        self.lines.iter().map(|line| line.glyphs.len()).sum()
    }

    /// Its text. This also settles where each line starts.
    pub fn join(&mut self, vocabulary: &Vocabulary) -> Text {
        let mut places = self.line_places.iter_mut();
        let note = |start| places.next().into_iter().for_each(|line| line.0 = start);
        vocabulary.join_noting(&self.lines, |_, _| false, note)
    }

    pub fn absorb(&mut self, mut rest: Self) {
        self.lines.append(&mut rest.lines);
        self.line_places.append(&mut rest.line_places);
        self.is_full = rest.is_full;
    }

    /// Whether `next`, at the head of a later block, is the rest of this paragraph.
    pub fn runs_into(&self, next: &Self) -> bool {
        let last = &self.lines[self.lines.len() - 1];
        let is_unfinished = self.is_full && !ends_sentence(last) && last.glyphs.len() > 20;
        let resumes = next.first().first_char().is_lowercase() || !next.is_indented;
        is_unfinished && resumes && next.first().has_size(last.size)
    }
}

pub(super) fn ends_sentence(line: &Run) -> bool {
    matches!(line.last_char(), '.' | '?' | '!' | ':')
}

/// Cuts a block into its headings and paragraphs.
pub(super) fn split(block: Block, sheet: &Sheet, body: BodyStyle) -> Vec<Passage> {
    let column = Column { rect: block.rect, body };
    let mut groups: Vec<Vec<Run>> = Vec::new();
    for line in block.lines {
        match groups.last_mut().filter(|group| column.continues(group, &line)) {
            Some(group) => group.push(line),
            None => groups.push(vec![line]),
        }
    }
    groups.into_iter().map(|lines| column.passage(lines, sheet)).collect()
}

/// The room that a block's lines fill.
struct Column {
    rect: Rect,
    body: BodyStyle,
}

impl Column {
    /// Whether `line` belongs to the heading or paragraph that `group` starts.
    fn continues(&self, group: &[Run], line: &Run) -> bool {
        let last = &group[group.len() - 1];
        let ends_early = last.had_room_for(line, self.rect.right - line.size);
        let is_lowercase = line.first_char().is_lowercase();
        let stands_out = |line| self.body.stands_out(line);
        if (group.len() == 1 && is_known_heading(last))
            || (is_known_heading(line) && (ends_early || ends_sentence(last)))
        {
            return false;
        }
        if group.len() <= 3 && stands_out(last) && stands_out(&group[0]) {
            // A heading wraps in its own face. One that fills its line may run into its paragraph.
            return match stands_out(line) {
                true => last.face() == line.face() && heading_depth(line).is_none(),
                false => {
                    is_lowercase
                        || (!ends_early
                            && !self.indents(line)
                            && line.glyphs[0].face == last.face())
                }
            };
        }
        if ends_sentence(last) {
            let steps_in = group.len() > 1 && line.left > last.left + 0.6 * line.size;
            return !(ends_early || steps_in || (stands_out(line) && !stands_out(last)));
        }
        // The items of a list end without a full stop.
        is_lowercase || !ends_early || last.right > self.rect.right - 0.3 * self.rect.width()
    }

    fn indents(&self, line: &Run) -> bool {
        line.left > self.rect.left + 0.6 * line.size
    }

    fn passage(&self, lines: Vec<Run>, sheet: &Sheet) -> Passage {
        let (first, last) = (&lines[0], &lines[lines.len() - 1]);
        let is_figure_caption =
            first.first_char() == 'F' && conventions::figure_label(first.text().as_str()).is_some();
        let is_formula = lines.iter().flat_map(|line| &line.glyphs).any(|glyph| glyph.char == '=');
        let is_set_as_heading = lines.len() <= 3
            && lines.iter().all(|line| self.body.stands_out(line))
            && (first.first_char().is_uppercase() || heading_depth(first).is_some())
            && !",;".contains(last.last_char())
            && (last.last_char() != '.' || lines.len() == 1);
        let is_heading = is_set_as_heading || (lines.len() == 1 && is_known_heading(first));
        Passage {
            place: sheet.place(lines.iter().map(Run::rect).fold(first.rect(), Rect::union)),
            line_places: lines.iter().map(|line| (0, sheet.place(line.rect()))).collect(),
            is_heading: is_heading && !is_figure_caption && !is_formula,
            is_figure_caption,
            is_indented: self.indents(first),
            is_full: last.right > self.rect.right - 0.2 * self.rect.width(),
            lines,
        }
    }
}

/// Whether a line is only a word such as "Results", which is a heading however it is set.
fn is_known_heading(line: &Run) -> bool {
    line.glyphs.len() < 30
        && !line.first_char().is_lowercase()
        && line.last_char() != '.'
        && conventions::part_named(line.text().as_str()).is_some()
}

/// How many parts a heading's number has: two for "3.1 Model".
pub(super) fn heading_depth(line: &Run) -> Option<usize> {
    if !line.first_char().is_ascii_digit() {
        return None;
    }
    let text = line.text();
    let (number, title) = text.as_str().split_once(' ')?;
    let parts: Vec<_> = number.trim_end_matches('.').split('.').collect();
    let is_number = parts.iter().all(|part| part.len() <= 2 && part.parse::<u8>().is_ok());
    (is_number && title.trim_start_matches(['|', ' ']).starts_with(char::is_uppercase))
        .then_some(parts.len())
}
