//! From a file's bytes to named columns and numbered rows.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::Cursor;

use anyhow::{Context as _, Result, bail, ensure};
use calamine::{Data, Reader, Xlsx};
use csv::StringRecord;

use super::Problem;
use super::decimals::{DecimalMark, Decimals};

/// How far down the header may be.
const MOST_ROWS_ABOVE_HEADER: usize = 100;
const MOST_COLUMNS: usize = 1000;
const MOST_ROWS: usize = 1_100_000;
const MOST_LINE_BYTES: usize = 100_000;
/// A small workbook can unpack to a great deal.
const MOST_WORKBOOK_CELLS: usize = 20_000_000;
const SEPARATORS: [u8; 4] = *b",;\t ";
/// These start as a comment does.
const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!"];
const MISSING: [&str; 7] = ["", ".", "NA", "N/A", "#N/A", "NaN", "NULL"];
/// The columns by which a header is known, each with the names that can stand in for it.
/// `DOSE` is no name for `AMT`, since it is usually repeated on every row.
const KEY_COLUMNS: [(&str, &[&str]); 4] = [
    ("ID", &["SUBJECT", "SUBJ", "SUBJID", "USUBJID"]),
    ("TIME", &[]),
    ("DV", &["CONC", "CONCENTRATION"]),
    ("AMT", &["AMOUNT"]),
];
const NO_HEADER: &str = "no row names the columns: a header with ID, TIME, AMT and DV is needed";

#[derive(Debug)]
pub(super) struct Table {
    /// In upper case, and all different.
    pub names: Vec<String>,
    /// Each has a cell for every name.
    pub rows: Vec<Row>,
    pub comment_rows: usize,
    pub decimals: Decimals,
}

#[derive(Debug)]
pub(super) struct Row {
    /// As an editor or a spreadsheet counts, from 1.
    pub number: usize,
    pub cells: StringRecord,
}

impl Table {
    pub fn parse(bytes: &[u8], problems: &mut Vec<Problem>) -> Result<Self> {
        let (mut rows, separator) = match bytes {
            [b'P', b'K', 3, 4, ..] => (workbook_rows(bytes, problems)?, None),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => bail!("save this workbook as xlsx, with no password"),
            _ => {
                let (rows, separator) = text_rows(&encoding_rs::UTF_8.decode(bytes).0)?;
                (rows, Some(separator))
            }
        };
        let at = find_header(&rows).context(NO_HEADER)?;
        let header = rows.drain(..=at).next_back().context(NO_HEADER)?;
        let names = column_names(&header, &rows, problems)?;

        let c_is_a_mark = c_is_a_mark(&header, &rows);
        let mut comment_rows = 0;
        rows.retain_mut(|row| {
            if row.cells.iter().all(str::is_empty) {
                return false;
            }
            let is_comment = row.is_comment(&names[0], c_is_a_mark) || row.cells == header.cells;
            if is_comment {
                comment_rows += 1;
                problems.push(row.skipped());
            }
            !is_comment && row.fits(names.len(), problems)
        });
        let decimals = Decimals::of(&names, &rows, separator);
        Ok(Self { names, rows, comment_rows, decimals })
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name)
    }

    /// A cell's text, with a decimal point if it is a number. Nothing if it is missing.
    pub fn text<'a>(&self, row: &'a Row, column: usize) -> Option<Cow<'a, str>> {
        let cell = &row.cells[column];
        if is_missing(cell) {
            return None;
        }
        let respelt = match self.decimals.mark == DecimalMark::Comma && cell.contains(',') {
            true => Some(cell.replace(',', ".").replace('−', "-")),
            false => cell.contains('−').then(|| cell.replace('−', "-")),
        };
        Some(respelt.filter(|text| number(text).is_some()).map_or(cell.into(), Cow::from))
    }
}

impl Row {
    fn is_comment(&self, first_name: &str, c_is_a_mark: bool) -> bool {
        let first = &self.cells[0];
        (first_name == "C" && first.starts_with(['C', 'c']))
            || (c_is_a_mark && is_c(first))
            || is_remark(first)
    }

    /// A comment with numbers in it may be a dose that was not meant to go.
    fn skipped(&self) -> Problem {
        let problem = match self.cells.iter().filter_map(number).count() {
            0 | 1 => Problem::info("It is skipped as a comment."),
            _ => Problem::warning("It holds numbers, but is skipped as a comment."),
        };
        problem.at(self.number)
    }

    /// With a cell too many or too few, nobody knows which column a value belongs to.
    fn fits(&mut self, columns: usize, problems: &mut Vec<Problem>) -> bool {
        let cells = self.cells.len();
        let fits = cells >= columns && self.cells.iter().skip(columns).all(str::is_empty);
        if !fits {
            let message = format!("It has {cells} cells, but the header has {columns}.");
            problems.push(Problem::error(message).at(self.number));
        }
        fits
    }
}

pub(super) fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite())
}

fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// In a first column of words, C can be a cohort. It marks a comment only among numbers.
fn c_is_a_mark(header: &Row, rows: &[Row]) -> bool {
    let data = rows.iter().filter(|row| row.cells != header.cells);
    let firsts = data.filter_map(|row| row.cells.get(0));
    let mut others =
        firsts.filter(|cell| !is_missing(cell) && !is_c(cell) && !is_remark(cell)).peekable();
    others.peek().is_some() && others.all(|cell| number(cell).is_some())
}

fn is_c(cell: &str) -> bool {
    cell == "C" || cell.starts_with("C ")
}

fn is_remark(cell: &str) -> bool {
    cell.starts_with(['#', '@', ';']) && !SPREADSHEET_ERRORS.contains(&cell)
}

/// The rows, and what separates their cells.
fn text_rows(text: &str) -> Result<(Vec<Row>, u8)> {
    ensure!(!text.contains('\0'), "it is neither text nor an xlsx workbook");
    let lines = || (1..).zip(text.lines().flat_map(|line| line.split('\r')));
    for (number, line) in lines() {
        ensure!(number <= MOST_ROWS, "it has more than {MOST_ROWS} rows");
        ensure!(line.len() <= MOST_LINE_BYTES, "row {number} is over {MOST_LINE_BYTES} bytes long");
    }
    // Spaces are tried last, so that a title in words is not taken for the header.
    let separator = SEPARATORS.into_iter().find(|&separator| {
        let mut top = lines().take(MOST_ROWS_ABOVE_HEADER);
        top.any(|(_, line)| is_header(&split(line, separator)))
    });
    let separator = separator.context(NO_HEADER)?;
    let rows = lines().map(|(number, line)| Row { number, cells: split(line, separator) });
    Ok((rows.collect(), separator))
}

/// A line is a row, as it is for NONMEM. So a stray quote in a comment cannot swallow later rows.
fn split(line: &str, separator: u8) -> StringRecord {
    let line = if separator == b' ' { line.trim() } else { line };
    let cells = if line.contains('"') {
        let mut reader = csv::ReaderBuilder::new();
        reader.has_headers(false).delimiter(separator).buffer_capacity(line.len());
        reader.from_reader(line.as_bytes()).into_records().flatten().next().unwrap_or_default()
    } else if separator == b' ' {
        line.split_whitespace().collect()
    } else {
        line.split(char::from(separator)).collect::<StringRecord>()
    };
    cells.iter().filter(|cell| separator != b' ' || !cell.is_empty()).map(str::trim).collect()
}

fn workbook_rows(bytes: &[u8], problems: &mut Vec<Problem>) -> Result<Vec<Row>> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).context("it is not an xlsx workbook")?;
    let mut tables = Vec::new();
    for sheet in workbook.sheet_names() {
        let rows = sheet_rows(&mut workbook, &sheet)?;
        tables.extend(find_header(&rows).map(|_| (sheet, rows)));
    }
    let mut tables = tables.into_iter();
    let (first, rows) = tables.next().context(NO_HEADER)?;
    for (other, _) in tables {
        problems
            .push(Problem::warning(format!("Sheet `{first}` was read, and `{other}` was not.")));
    }
    Ok(rows)
}

/// Read cell by cell, since one far-off cell would make the whole sheet's grid enormous.
fn sheet_rows(workbook: &mut Xlsx<Cursor<&[u8]>>, sheet: &str) -> Result<Vec<Row>> {
    let mut cells = match workbook.worksheet_cells_reader(sheet) {
        Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(Vec::new()),
        cells => cells?,
    };
    let (mut rows, mut width) = (Vec::<Row>::new(), 0);
    while let Some(cell) = cells.next_cell()? {
        let (row, column) = cell.get_position();
        let (number, column) = (row as usize + 1, column as usize);
        let text = match Data::from(cell.get_value().clone()) {
            Data::Empty => continue,
            // A spreadsheet keeps 08:30 as 0.354 days, which must not pass for hours.
            Data::DateTime(_) => "(a date or a clock time)".to_owned(),
            value => value.to_string(),
        };
        if rows.last().is_none_or(|last| last.number != number) {
            rows.push(Row { number, cells: StringRecord::new() });
        }
        width = width.max(column + 1);
        ensure!(rows.len() * width <= MOST_WORKBOOK_CELLS, "sheet `{sheet}` has too many cells");
        if let Some(Row { cells, .. }) = rows.last_mut() {
            pad(cells, column);
            cells.push_field(text.trim());
        }
    }
    rows.iter_mut().for_each(|row| pad(&mut row.cells, width));
    Ok(rows)
}

fn pad(cells: &mut StringRecord, length: usize) {
    cells.extend(std::iter::repeat_n("", length.saturating_sub(cells.len())));
}

/// The last row that names columns, before any numbers. A comment above it may name them too.
fn find_header(rows: &[Row]) -> Option<usize> {
    let top = &rows[..rows.len().min(MOST_ROWS_ABOVE_HEADER)];
    let first = top.iter().position(|row| is_header(&row.cells))?;
    let is_remark = top[first].cells[0].starts_with(['#', ';']);
    let below = top.iter().enumerate().skip(first + 1).filter(|_| is_remark);
    let mut below = below.take_while(|(_, row)| row.cells.iter().filter_map(number).count() < 2);
    Some(below.find(|(_, row)| is_header(&row.cells)).map_or(first, |(at, _)| at))
}

fn is_header(cells: &StringRecord) -> bool {
    let names: Vec<_> = cells.iter().map(plain_name).collect();
    let is_there = |(key, others): &&(&str, &[&str])| {
        names.iter().any(|name| name == key || others.contains(&&**name))
    };
    KEY_COLUMNS.iter().filter(is_there).count() >= 2
}

/// `#ID` and `Time (h)` are `ID` and `TIME`.
fn plain_name(cell: &str) -> String {
    let name = cell.trim_start_matches(['#', '@']).split(['(', '[']).next().unwrap_or_default();
    name.trim().to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

fn column_names(header: &Row, rows: &[Row], problems: &mut Vec<Problem>) -> Result<Vec<String>> {
    ensure!(header.cells.len() <= MOST_COLUMNS, "it has more than {MOST_COLUMNS} columns");
    let mut heads: Vec<_> = header.cells.iter().collect();
    let is_unused = |column| rows.iter().all(|row| row.cells.get(column).is_none_or(str::is_empty));
    while heads.last() == Some(&"") && is_unused(heads.len() - 1) {
        heads.pop();
    }
    // `# ID TIME DV`: a mark that stands alone is no column.
    if heads.first() == Some(&"#") && rows.iter().all(|row| row.cells.len() != heads.len()) {
        heads.remove(0);
    }
    let mut names: Vec<_> = heads.iter().map(|head| plain_name(head)).collect();
    for (key, others) in KEY_COLUMNS {
        if !names.iter().any(|name| name == key)
            && let Some(name) = names.iter_mut().find(|name| others.contains(&name.as_str()))
        {
            *name = key.to_owned();
        }
    }
    let mut seen = BTreeSet::new();
    for (column, (name, head)) in names.iter_mut().zip(heads).enumerate() {
        if name.is_empty() {
            *name = format!("COLUMN{}", column + 1);
        } else if !head.trim_start_matches(['#', '@']).eq_ignore_ascii_case(name) {
            problems.push(Problem::info(format!("The column `{head}` is read as {name}.")));
        }
        ensure!(seen.insert(name.clone()), "two columns are named {name}: rename one");
    }
    Ok(names)
}
