//! Tables, rebuilt from the positions of their text and rules.
//!
//! A [`caption`] leads to a [`region`] of lines. Strips of white part those into [`columns`],
//! [`head`] and [`body`] stack wrapped lines into cells, and [`rows`] lines those up in a [`grid`].

mod body;
mod caption;
mod columns;
mod draft;
mod grid;
mod head;
mod line;
mod region;
mod rows;

use self::{
    caption::Caption,
    draft::{Draft, Part},
    line::Line,
    region::{Region, Search},
};
use super::{paragraphs::BodyStyle, runs::Run, sheet::Sheet, wrapping::Vocabulary};
use crate::{DoubtKind, Error, Rect, Table, conventions};

/// No page has room for more tables than this.
const MOST_ON_A_PAGE: usize = 12;

/// A table's box on a sheet, and its index among the paper's tables.
pub(super) type Placed = (Rect, usize);

/// Takes the tables out of a paper's sheets. Returns them, and where they were on each sheet.
pub(super) fn take(
    sheets: &mut [Sheet],
    body: BodyStyle,
    vocabulary: &Vocabulary,
) -> Result<(Vec<Table>, Vec<Vec<Placed>>), Error> {
    let placed = vec![Vec::new(); sheets.len()];
    let mut finder =
        Finder { sheets, at: 0, body, vocabulary, drafts: Vec::new(), placed, unfinished: None };
    for at in 0..finder.sheets.len() {
        finder.at = at;
        finder.take_rest();
        for caption in caption::find(finder.sheet(), MOST_ON_A_PAGE) {
            finder.take_captioned(&caption);
            finder.take_rest();
        }
    }
    let Finder { sheets, drafts, placed, .. } = finder;
    let tables: Result<_, _> =
        drafts.into_iter().map(|draft| draft.finish(sheets, vocabulary)).collect();
    Ok((tables?, placed))
}

struct Finder<'a> {
    sheets: &'a mut [Sheet],
    /// The index of the sheet being searched.
    at: usize,
    body: BodyStyle,
    vocabulary: &'a Vocabulary,
    drafts: Vec<Draft>,
    placed: Vec<Vec<Placed>>,
    unfinished: Option<Unfinished>,
}

/// A table that ended at the foot of a column, and so may run on.
#[derive(Clone, Copy)]
struct Unfinished {
    draft: usize,
    sheet: usize,
    rect: Rect,
}

impl Finder<'_> {
    fn sheet(&self) -> &Sheet {
        &self.sheets[self.at]
    }

    fn search(&self) -> Search<'_> {
        Search { sheet: self.sheet(), body: self.body }
    }

    fn take_captioned(&mut self, caption: &Caption) {
        let text = self.vocabulary.join(&caption.lines, |_, _| false);
        let Some((label, mut words)) = conventions::split_caption(&text) else { return };
        let found = self
            .search()
            .by(caption)
            .map(|region| (Part::new(self.sheets, self.at, &region), region));
        let earlier = self.drafts.iter().rposition(|draft| draft.label == label);
        let is_over_blank = is_clear_below(self.sheet(), caption.rect, 5.0 * caption.size);
        if found.is_none() {
            // Without a table it may be a sentence, or a list of tables printed elsewhere.
            let first = &caption.lines[0];
            let is_set_apart =
                first.glyphs[0].face != self.body.face || !first.has_size(self.body.size);
            if earlier.is_some() || label.contains('S') || !(is_set_apart || is_over_blank) {
                return;
            }
        }

        let is_continued = words.is_empty() || conventions::says_continued(words.as_str());
        let goes_on = |&index: &usize| {
            let draft = &self.drafts[index];
            let is_announced = is_continued || draft.caption.as_str() == words.as_str();
            draft.parts.is_empty()
                || (is_announced
                    && found.as_ref().is_some_and(|(part, _)| draft.goes_on_in(part, true)))
        };
        let draft = earlier.filter(goes_on).unwrap_or_else(|| {
            if let Some(earlier) = earlier.filter(|_| is_continued) {
                words = self.drafts[earlier].caption.clone();
            }
            let rect =
                found.as_ref().map_or(caption.rect, |(part, _)| part.rect.union(caption.rect));
            self.drafts.push(Draft {
                label,
                caption: words,
                caption_lines: caption.lines.clone(),
                place: self.sheet().place(rect),
                parts: Vec::new(),
                notes: Vec::new(),
                doubt: if is_over_blank { DoubtKind::ImageOnly } else { DoubtKind::UnclearLayout },
            });
            self.drafts.len() - 1
        });

        self.claim(draft, caption.rect.grown(0.5));
        if let Some((part, region)) = found {
            // A table beside its caption may be in the next column, under the caption's end.
            if part.rect.left > caption.rect.right {
                self.take_rest_of_caption(draft, part.rect);
            }
            self.add_part(draft, part, region.notes);
        }
    }

    /// Takes the rest of a table that runs on, with no caption, at the head of the next column.
    fn take_rest(&mut self) {
        for _ in 0..MOST_ON_A_PAGE {
            let Some(Unfinished { draft, .. }) = self.unfinished else { return };
            let Some(span) = self.next_column() else { return };
            let has_rows = !self.drafts[draft].parts.is_empty();
            if !has_rows && self.take_rest_of_caption(draft, span) {
                continue;
            }
            let search = self.search();
            let top = Rect {
                top: span.top - 3.0 * self.body.size,
                bottom: span.top - 2.0 * self.body.size,
                ..span
            };
            let region =
                if has_rows { search.downward(span) } else { search.below(top, self.body.size) };
            let found = region
                .map(|region: Region| (Part::new(self.sheets, self.at, &region), region.notes));
            if let Some((part, notes)) =
                found.filter(|(part, _)| self.drafts[draft].goes_on_in(part, false))
            {
                self.add_part(draft, part, notes);
                continue;
            }
            let notes = search.late_notes(span);
            if has_rows && !notes.is_empty() {
                self.add_notes(draft, notes);
                self.unfinished = None;
            }
            return;
        }
    }

    /// Takes the lines at the top of `span` that end a caption, and says whether there were any.
    fn take_rest_of_caption(&mut self, index: usize, span: Rect) -> bool {
        let (draft, sheet) = (&mut self.drafts[index], &mut self.sheets[self.at]);
        let last = draft.caption_lines.last();
        let Some(rest) = last.and_then(|last| caption::rest(last, span, sheet)) else {
            return false;
        };
        sheet.clear(rest.rect.grown(0.5));
        draft.caption_lines.extend(rest.lines);
        let text = self.vocabulary.join(&draft.caption_lines, |_, _| false);
        draft.caption = conventions::split_caption(&text).map_or(text, |(_, words)| words);
        true
    }

    /// Where the unfinished table would stand in the column after its own, if that is on this sheet.
    fn next_column(&self) -> Option<Rect> {
        let (Unfinished { sheet: index, rect, .. }, sheet) = (self.unfinished?, self.sheet());
        let is_next_page = sheet.follows(&self.sheets[index]);
        let is_later =
            |phrase: &Rect| is_next_page || (index == self.at && phrase.left > rect.right);
        let later = || sheet.phrases.iter().map(Run::rect).filter(is_later);
        let margin = later().map(|phrase| phrase.left).reduce(f32::min)?;
        let is_same_column = is_next_page && rect.left - margin < 0.25 * sheet.bounds.width();
        let left = if is_same_column { rect.left } else { margin };
        let span = Rect { left, right: left + rect.width(), ..rect };
        let top = later().find(|phrase| phrase.shared_width(span) > 0.0)?.top;
        // Its own rules say exactly where it stands.
        let is_as_wide = |rule: &Rect| {
            (rule.width() - span.width()).abs() < 3.0
                && rule.shared_width(span) > 0.8 * span.width()
        };
        let rule =
            sheet.rules.between(top - 20.0, top + 60.0).map(|rule| rule.rect()).find(is_as_wide);
        Some(Rect { top, ..rule.unwrap_or(span) })
    }

    fn add_part(&mut self, draft: usize, part: Part, notes: Vec<Line>) {
        let rect = part.rect;
        self.drafts[draft].parts.push(part);
        self.add_notes(draft, notes);
        self.claim(draft, rect);
    }

    fn add_notes(&mut self, draft: usize, mut notes: Vec<Line>) {
        notes.iter().for_each(|note| self.sheets[self.at].clear(note.rect));
        self.drafts[draft].notes.append(&mut notes);
    }

    /// Takes an area of the sheet for a table.
    fn claim(&mut self, draft: usize, rect: Rect) {
        self.sheets[self.at].clear(rect);
        self.placed[self.at].push((rect, draft));
        let is_last = is_clear_below(self.sheet(), rect, f32::MAX);
        self.unfinished = is_last.then_some(Unfinished { draft, sheet: self.at, rect });
    }
}

/// Whether there is no text within `distance` below a box.
fn is_clear_below(sheet: &Sheet, rect: Rect, distance: f32) -> bool {
    let below = sheet.phrases_between(rect.bottom, rect.bottom + distance);
    // A page number may be left where a paper is too short to show that it repeats.
    below.iter().all(|phrase| phrase.rect().shared_width(rect) <= 0.0 || phrase.glyphs.len() < 4)
}
