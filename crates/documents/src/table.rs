//! Tables as grids.

use std::ops::Range;

use crate::{DoubtKind, Error, Place, Text, error::at_most, limits};

/// A table: a grid of cells, some of them merged, and the words around it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    /// Its name, such as `Table 2`.
    pub label: Option<String>,
    /// Its caption, without the label.
    pub caption: Text,
    /// The notes below it, each starting with its mark if it has one.
    pub footnotes: Vec<Text>,
    /// How many of the first rows are column heads.
    pub header_rows: usize,
    /// Its section, as an index into [`Document::sections`](crate::Document::sections).
    pub section: usize,
    /// Where it starts.
    pub place: Place,
    /// A doubt about the whole table. One that is only an image has no rows.
    pub doubt: Option<DoubtKind>,
    cells: Vec<Cell>,
    /// For each position of each row, the index of the cell that covers it.
    grid: Vec<Vec<Option<usize>>>,
    columns: usize,
}

/// One cell, which may cover several rows and columns.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Cell {
    /// What it says, with `\n` between its lines.
    pub text: Text,
    /// The rows that it covers.
    pub rows: Range<usize>,
    /// The columns that it covers.
    pub columns: Range<usize>,
    /// Whether it is indented, as the rows under a group's heading often are.
    pub indented: bool,
    /// Where it is.
    pub place: Place,
}

/// Body rows under a heading row, such as "Between-subject variability".
#[derive(Debug, Clone, PartialEq)]
pub struct RowGroup<'a> {
    /// The only cell with text in the heading row.
    pub heading: &'a Cell,
    /// The rows below it, up to the next heading row.
    pub rows: Range<usize>,
}

impl Table {
    /// What a person would call it: its label, or else its `index` among the document's tables.
    pub fn name(&self, index: usize) -> String {
        self.label.clone().unwrap_or_else(|| format!("unlabelled table {}", index + 1))
    }

    /// The number of rows, header rows included.
    pub fn row_count(&self) -> usize {
        self.grid.len()
    }

    /// The number of columns.
    pub fn column_count(&self) -> usize {
        self.columns
    }

    /// Every cell once, row by row.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// The cell that covers a position. A merged cell is found at each of its positions.
    pub fn cell(&self, row: usize, column: usize) -> Option<&Cell> {
        Some(&self.cells[(*self.grid.get(row)?.get(column)?)?])
    }

    /// The cells that cover a row, each once, from left to right.
    pub fn row(&self, row: usize) -> impl Iterator<Item = &Cell> {
        (0..self.columns).filter_map(move |column| {
            self.cell(row, column).filter(|cell| cell.columns.start == column)
        })
    }

    /// The heads above a column that have text, each once, from the top down.
    pub fn column_heads(&self, column: usize) -> impl Iterator<Item = &Cell> {
        (0..self.header_rows).filter_map(move |row| {
            self.cell(row, column).filter(|cell| cell.rows.start == row && !cell.text.is_empty())
        })
    }

    /// The groups of body rows. A heading row has text in one cell only, which is the first or
    /// spans several columns.
    pub fn row_groups(&self) -> Vec<RowGroup<'_>> {
        let mut groups: Vec<RowGroup<'_>> = Vec::new();
        for row in self.header_rows..self.row_count() {
            let mut filled = self.row(row).filter(|cell| !cell.text.is_empty());
            let (Some(heading), None) = (filled.next(), filled.next()) else { continue };
            let leads = heading.columns.start == 0 || heading.columns.len() > 1;
            if leads && heading.rows.start == row && self.columns > 1 {
                groups.last_mut().into_iter().for_each(|group| group.rows.end = row);
                groups.push(RowGroup { heading, rows: row + 1..self.row_count() });
            }
        }
        groups
    }

    /// Lays rows of cells on the grid as HTML does: each at the next free position of its row.
    /// Only the lengths of a cell's `rows` and `columns` matter on the way in.
    pub(crate) fn from_rows(rows: Vec<Vec<Cell>>) -> Result<Self, Error> {
        let row_count = rows.len();
        let mut table = Self { grid: vec![Vec::new(); row_count], ..Self::default() };
        for (row, cells) in rows.into_iter().enumerate() {
            let mut column = 0;
            for mut cell in cells {
                let is_taken =
                    |column: usize| table.grid[row].get(column).is_some_and(Option::is_some);
                while is_taken(column) {
                    column += 1;
                }
                let width = cell.columns.len().max(1);
                at_most(width.saturating_add(column), limits::TABLE_COLUMNS, "columns in a table")?;
                let end = (column..column + width).find(|&next| is_taken(next));
                cell.columns = column..end.unwrap_or(column + width);
                cell.rows = row..row + cell.rows.len().clamp(1, row_count - row);
                column = cell.columns.end;
                table.insert(cell)?;
            }
        }
        Ok(table)
    }

    fn insert(&mut self, cell: Cell) -> Result<(), Error> {
        self.columns = self.columns.max(cell.columns.end);
        limit_positions(self.positions())?;
        for row in &mut self.grid[cell.rows.clone()] {
            row.resize(row.len().max(cell.columns.end), None);
            row[cell.columns.clone()].fill(Some(self.cells.len()));
        }
        self.cells.push(cell);
        Ok(())
    }

    pub(crate) fn positions(&self) -> usize {
        self.row_count().saturating_mul(self.columns)
    }

    /// How many of the first rows look like heads, in a table that does not say: the first row,
    /// and the rows that its merged cells reach into or stand over.
    pub(crate) fn guess_header_rows(&self) -> usize {
        let is_figure = |cell: &Cell| crate::conventions::is_figure(cell.text.as_str());
        let mut count = 0;
        while count + 1 < self.row_count() && !self.row(count).skip(1).any(is_figure) {
            let leads_on = |cell: &Cell| {
                cell.rows.end > count + 1 || (cell.columns.len() > 1 && !cell.text.is_empty())
            };
            let has_more = self.row(count).any(leads_on);
            count += 1;
            if !has_more {
                break;
            }
        }
        count
    }
}

/// Refuses more cells than any paper has, before they take up memory.
pub(crate) fn limit_positions(count: usize) -> Result<(), Error> {
    at_most(count, limits::TABLE_POSITIONS, "table cells")
}
