//! Tables, rebuilt from the positions of their text and rules.
//!
//! A [`caption`] leads to a [`region`] of lines. Strips of white part those into [`columns`],
//! and [`head`] and [`body`] stack wrapped lines into the cells of a [`grid`].

mod body;
mod caption;
mod columns;
mod grid;
mod head;
mod region;

use self::{
    caption::Caption,
    columns::Columns,
    grid::{Frame, Grid},
    region::{Line, Region, Search},
};
use super::{paragraphs::BodyStyle, runs::Run, sheet::Sheet, wrapping::Vocabulary};
use crate::{DoubtKind, Error, Place, Rect, Table, Text, conventions, error::at_most, limits};

/// No page has room for more tables than this.
const MOST_ON_A_PAGE: usize = 12;

/// A table that may yet be continued.
struct Draft {
    label: String,
    caption: Text,
    place: Place,
    grid: Grid,
    footnotes: Vec<Text>,
    /// Why it has no rows, if it gets none.
    doubt: DoubtKind,
    /// Its latest part, if it has any.
    part: Option<Part>,
}

struct Part {
    rect: Rect,
    columns: Columns,
    /// The table's very first line, by which a repeated head is known.
    first_line: Text,
}

/// Takes the tables out of a paper's sheets, in order.
pub(super) struct Finder<'a> {
    body: BodyStyle,
    vocabulary: &'a Vocabulary,
    drafts: Vec<Draft>,
    /// The index of a table that ended at the foot of a column, with its box there and its page.
    unfinished: Option<(usize, Rect, u32)>,
}

impl<'a> Finder<'a> {
    pub fn new(body: BodyStyle, vocabulary: &'a Vocabulary) -> Self {
        Self { body, vocabulary, drafts: Vec::new(), unfinished: None }
    }

    /// Removes the tables from a sheet. Returns each one's box and its index among all tables.
    pub fn take_from(&mut self, sheet: &mut Sheet) -> Result<Vec<(Rect, usize)>, Error> {
        let mut found = Vec::new();
        if sheet.is_main {
            while found.len() < MOST_ON_A_PAGE
                && let Some(part) = self.take_rest(sheet)?
            {
                found.push(part);
            }
        }
        for caption in caption::find(sheet, MOST_ON_A_PAGE) {
            found.extend(self.take_captioned(&caption, sheet)?);
            if self.unfinished.is_some_and(|(.., page)| page == sheet.page) {
                found.extend(self.take_rest(sheet)?);
            }
        }
        Ok(found)
    }

    pub fn finish(self) -> Result<Vec<Table>, Error> {
        let table = |draft: Draft| {
            let Grid { head, body } = draft.grid;
            let header_rows = head.len();
            let mut table = Table::from_rows(head.into_iter().chain(body).collect())?;
            table.doubt = (table.row_count() == 0).then_some(draft.doubt);
            (table.label, table.caption, table.footnotes) =
                (Some(draft.label), draft.caption, draft.footnotes);
            (table.header_rows, table.place) = (header_rows, draft.place);
            Ok(table)
        };
        self.drafts.into_iter().map(table).collect()
    }

    fn take_captioned(
        &mut self,
        caption: &Caption,
        sheet: &mut Sheet,
    ) -> Result<Option<(Rect, usize)>, Error> {
        let text = self.vocabulary.join(&caption.lines, |_, _| false);
        let Some(label) = conventions::table_label(text.as_str()) else { return Ok(None) };
        let search = Search { sheet, body: self.body };
        let region = search.by(caption);
        let earlier = self.drafts.iter().rposition(|draft| draft.label == label.name);
        let is_set_apart = caption.lines[0].glyphs[0].face != self.body.face
            || !caption.lines[0].has_size(self.body.size);
        let is_over_blank = is_clear_below(sheet, caption.rect, 5.0 * caption.size);
        if region.is_none() && (earlier.is_some() || !(is_set_apart || is_over_blank)) {
            return Ok(None);
        }

        let mut draft = Draft {
            label: label.name,
            caption: text.tail(label.caption_start),
            place: sheet.place(
                region.as_ref().map_or(caption.rect, |region| region.rect.union(caption.rect)),
            ),
            grid: Grid::default(),
            footnotes: Vec::new(),
            doubt: if is_over_blank { DoubtKind::ImageOnly } else { DoubtKind::UnclearLayout },
            part: None,
        };
        let is_continued =
            draft.caption.is_empty() || draft.caption.as_str().to_lowercase().contains("cont");
        let columns = region.as_ref().map(|region| Columns::find(&region.lines));
        let index = match earlier.map(|index| (index, &self.drafts[index])) {
            Some((index, earlier)) if earlier.part.is_none() => index,
            Some((index, earlier))
                if is_continued && earlier.goes_on_in(region.as_ref(), columns.as_ref()) =>
            {
                index
            }
            earlier => {
                if let Some((_, earlier)) = earlier.filter(|_| is_continued) {
                    draft.caption = earlier.caption.clone();
                }
                self.drafts.push(draft);
                self.drafts.len() - 1
            }
        };

        let is_last = is_clear_below(sheet, caption.rect, f32::MAX);
        self.unfinished = is_last.then_some((index, caption.rect, sheet.page));
        sheet.clear(caption.rect.grown(0.5));
        let rect =
            region.map_or(Ok(caption.rect), |region| self.add_part(index, &region, sheet))?;
        Ok(Some((rect.union(caption.rect), index)))
    }

    /// Takes the rest of a table that runs on, with no caption, at the head of the next column.
    fn take_rest(&mut self, sheet: &mut Sheet) -> Result<Option<(Rect, usize)>, Error> {
        let Some((index, rect, page)) = self.unfinished else { return Ok(None) };
        let is_later = |phrase: &&Run| {
            page + 1 == sheet.page || (page == sheet.page && phrase.left > rect.right)
        };
        let later = || sheet.phrases.iter().filter(is_later).map(Run::rect);
        let Some(left) = later().map(|rect| rect.left).reduce(f32::min) else { return Ok(None) };
        let is_same_column = page != sheet.page && rect.left - left < 0.25 * sheet.bounds.width();
        let left = if is_same_column { rect.left } else { left - 2.0 };
        let span = Rect { left, right: left + rect.width(), ..rect };
        let Some(top) = later().find(|phrase| phrase.shared_width(span) > 0.0) else {
            return Ok(None);
        };

        let search = Search { sheet, body: self.body };
        let part = self.drafts[index].part.as_ref();
        let region = match part {
            Some(_) => search.downward(Rect { top: top.top, ..span }),
            None => {
                search.downward(search.free_span(Rect { bottom: top.top, ..top }, self.body.size))
            }
        };
        let goes_on =
            |region: &Region| part.is_none_or(|part| part.columns_at(region).suit(&region.lines));
        let Some(region) = region.filter(goes_on) else { return Ok(None) };
        Ok(Some((self.add_part(index, &region, sheet)?, index)))
    }

    /// Adds a region's rows and notes to a table, clears them from the sheet, and returns their box.
    fn add_part(
        &mut self,
        index: usize,
        region: &Region,
        sheet: &mut Sheet,
    ) -> Result<Rect, Error> {
        let phrases = region.lines.iter().map(|line| line.phrases.len()).sum();
        at_most(phrases, limits::PDF_PAGE_CELLS, "table cells on a page")?;
        let draft = &mut self.drafts[index];
        let mut columns = Columns::find(&region.lines);
        let mut first_line = region.lines[0].joined().text();
        let mut may_have_head = true;
        if let Some(part) = &draft.part {
            may_have_head = first_line == part.first_line;
            first_line = part.first_line.clone();
            if columns.count() != part.columns.count() {
                columns = part.columns_at(region);
            }
        }
        let grid = Frame { sheet, rect: region.rect, columns: &columns }.grid(
            &region.lines,
            may_have_head,
            self.vocabulary,
        );
        if draft.part.is_none() {
            draft.grid.head = grid.head;
        }
        draft.grid.body.extend(grid.body);
        draft.part = Some(Part { rect: region.rect, columns, first_line });

        let notes = footnotes(&region.notes, self.vocabulary);
        let rect = region.notes.iter().map(|note| note.rect).fold(region.rect, Rect::union);
        sheet.clear(region.rect);
        region
            .notes
            .iter()
            .flat_map(|note| &note.phrases)
            .for_each(|phrase| sheet.clear(phrase.rect()));
        self.unfinished = (notes.is_empty() && is_clear_below(sheet, rect, f32::MAX)).then_some((
            index,
            region.rect,
            sheet.page,
        ));
        draft.footnotes.extend(notes);
        Ok(rect)
    }
}

impl Draft {
    /// Whether a region under "Table 2 (continued)" holds more rows, and not more columns.
    fn goes_on_in(&self, region: Option<&Region>, columns: Option<&Columns>) -> bool {
        let (Some(part), Some(region), Some(columns)) = (&self.part, region, columns) else {
            return false;
        };
        let fits = columns.count() == part.columns.count()
            || (columns.count() < part.columns.count()
                && part.columns_at(region).suit(&region.lines));
        fits && (region.lines[0].joined().text() == part.first_line
            || region.lines.iter().take(2).any(Line::has_figure))
    }
}

impl Part {
    /// This part's columns, moved to where a later part stands.
    fn columns_at(&self, region: &Region) -> Columns {
        self.columns.moved(region.rect.left - self.rect.left)
    }
}

/// Whether there is no text within `distance` below a box.
fn is_clear_below(sheet: &Sheet, rect: Rect, distance: f32) -> bool {
    let below = sheet.phrases_between(rect.bottom, rect.bottom + distance);
    // A page number may be left where a paper is too short to show that it repeats.
    below.iter().all(|phrase| phrase.rect().shared_width(rect) <= 0.0 || phrase.glyphs.len() < 4)
}

/// Joins the lines below a table into notes. Each starts with a mark, or after a short line.
fn footnotes(lines: &[Line], vocabulary: &Vocabulary) -> Vec<Text> {
    let margin = lines.iter().map(|line| line.rect.right).fold(f32::MIN, f32::max);
    let runs: Vec<_> = lines.iter().map(Line::joined).collect();
    let notes = runs.chunk_by(|line, next| {
        let is_marked = next.starts_raised() || "*†‡§¶#".contains(next.first_char());
        !is_marked && !line.had_room_for(next, margin - line.size)
    });
    let is_pointer =
        |note: &Text| note.as_str().len() < 40 && note.as_str().to_lowercase().contains("continue");
    notes
        .map(|lines| vocabulary.join(lines, |_, _| false))
        .filter(|note| !is_pointer(note))
        .collect()
}
