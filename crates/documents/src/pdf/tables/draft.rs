//! A table in its parts, one for each page or column that it runs over.

use super::{columns::Columns, grid::Frame, line::Line, region::Region};
use crate::{
    DoubtKind, Error, Place, Rect, Table, Text,
    pdf::{
        quantile,
        runs::Run,
        sheet::{Rule, Sheet},
        wrapping::Vocabulary,
    },
};

const MOST_LINES_OF_A_LONE_HEAD: usize = 3;

pub(super) struct Draft {
    pub label: String,
    pub caption: Text,
    /// The caption's own lines, which may go on in the next column.
    pub caption_lines: Vec<Run>,
    pub place: Place,
    pub parts: Vec<Part>,
    pub notes: Vec<Line>,
    /// Why it has no rows, if it gets none.
    pub doubt: DoubtKind,
}

pub(super) struct Part {
    /// The index of its sheet.
    pub sheet: usize,
    pub rect: Rect,
    pub lines: Vec<Line>,
    /// Where its vertical rules are.
    dividers: Vec<f32>,
    columns: Columns,
    has_unclear_end: bool,
}

impl Part {
    pub fn new(sheets: &[Sheet], sheet: usize, region: &Region) -> Self {
        let Region { rect, lines, .. } = region;
        let is_long = |rule: &&Rule| {
            rule.to.min(rect.bottom) - rule.from.max(rect.top) > 0.4 * (rect.bottom - rect.top)
        };
        let dividers: Vec<_> = sheets[sheet]
            .dividers
            .between(rect.left, rect.right)
            .filter(is_long)
            .map(|rule| rule.at)
            .collect();
        Self {
            sheet,
            rect: *rect,
            lines: lines.clone(),
            columns: Columns::find(lines, &dividers),
            dividers,
            has_unclear_end: region.has_unclear_end,
        }
    }

    /// Whether another part's cells fall into this one's columns.
    fn suits(&self, other: &Self) -> bool {
        self.columns.moved(other.rect.left - self.rect.left).suit(&other.lines)
    }

    fn size(&self) -> f32 {
        quantile(self.lines.iter().map(|line| line.size).collect(), 0.5).unwrap_or_default()
    }

    fn starts_like(&self, other: &Self) -> bool {
        self.lines[0].joined().text().as_str() == other.lines[0].joined().text().as_str()
    }
}

impl Draft {
    /// Whether a part holds more rows of this table, and not other columns or another table.
    /// `is_announced` is true under a caption such as "Table 2 (continued)".
    pub fn goes_on_in(&self, part: &Part, is_announced: bool) -> bool {
        let Some(first) = self.parts.first() else { return true };
        let has_same_columns = part.columns.count() == first.columns.count();
        let fits = first.suits(part) && part.suits(first);
        match (part.starts_like(first), is_announced) {
            (true, _) => has_same_columns || first.suits(part) || part.suits(first),
            (false, true) => {
                (has_same_columns || fits) && part.lines.iter().take(2).any(Line::has_value)
            }
            (false, false) => {
                let is_head_only = first.lines.len() <= MOST_LINES_OF_A_LONE_HEAD;
                let has_same_size = (part.size() - first.size()).abs() < 0.03 * first.size();
                has_same_size
                    && first.suits(part)
                    && (is_head_only || part.columns.count() <= first.columns.count() + 1)
                    && !self.notes.iter().any(Line::opens_note)
            }
        }
    }

    pub fn finish(self, sheets: &[Sheet], vocabulary: &Vocabulary) -> Result<Table, Error> {
        let shared = self.shared_columns();
        let (mut rows, mut header_rows) = (Vec::new(), 0);
        for (index, part) in self.parts.iter().enumerate() {
            let moved = shared.as_ref().map(|columns| columns.moved(part.rect.left));
            let frame = Frame {
                sheet: &sheets[part.sheet],
                rect: part.rect,
                columns: moved.as_ref().unwrap_or(&part.columns),
            };
            // A column may end just below the head, and the rest may not repeat it.
            let is_head_only = index == 0
                && self.parts.len() > 1
                && part.lines.len() <= MOST_LINES_OF_A_LONE_HEAD
                && !part.lines.iter().any(Line::has_value);
            let head_lines = match part.starts_like(&self.parts[0]) {
                true => is_head_only.then_some(part.lines.len()),
                false => Some(0),
            };
            let grid = frame.grid(&part.lines, head_lines, vocabulary);
            if index == 0 {
                header_rows = grid.head.len();
                rows = grid.head;
            }
            rows.extend(grid.body);
        }
        let mut table = Table::from_rows(rows)?;
        let has_unclear_end = self.parts.iter().any(|part| part.has_unclear_end);
        table.doubt = match table.row_count() {
            0 => Some(self.doubt),
            _ => has_unclear_end.then_some(DoubtKind::UnclearLayout),
        };
        table.footnotes = footnotes(&self.notes, vocabulary);
        (table.label, table.caption) = (Some(self.label), self.caption);
        (table.header_rows, table.place) = (header_rows, self.place);
        Ok(table)
    }

    /// Where parts disagree on the number of columns, those of all parts together, from zero.
    fn shared_columns(&self) -> Option<Columns> {
        let agree =
            self.parts.windows(2).all(|pair| pair[0].columns.count() == pair[1].columns.count());
        let lines = self
            .parts
            .iter()
            .flat_map(|part| part.lines.iter().map(|line| line.moved(-part.rect.left)));
        let dividers =
            self.parts.iter().flat_map(|part| part.dividers.iter().map(|at| at - part.rect.left));
        (!agree).then(|| Columns::find(&lines.collect::<Vec<_>>(), &dividers.collect::<Vec<_>>()))
    }
}

/// Joins the lines below a table into notes. Each starts with a mark, or after a short line.
fn footnotes(lines: &[Line], vocabulary: &Vocabulary) -> Vec<Text> {
    let margin = lines.iter().map(|line| line.rect.right).fold(f32::MIN, f32::max);
    let runs: Vec<_> =
        lines.iter().filter(|line| !line.points_onward()).map(Line::joined).collect();
    let notes = runs.chunk_by(|line, next| {
        let is_marked = next.starts_raised() || "*†‡§¶#".contains(next.first_char());
        line.glyphs.len() == 1 || (!is_marked && !line.had_room_for(next, margin - line.size))
    });
    notes.map(|lines| vocabulary.join(lines, |_, _| false)).collect()
}
