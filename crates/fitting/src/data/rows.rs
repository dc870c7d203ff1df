//! From a file's bytes to numbered rows of cells, be it text or a workbook.

use std::io::Cursor;

use anyhow::{Context as _, Result, bail, ensure};
use calamine::{Data, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use csv::StringRecord;

use super::header::{self, MOST_ROWS_ABOVE, NO_HEADER};

const MOST_ROWS: usize = 1_100_000;
const MOST_LINE_BYTES: usize = 100_000;
/// A small workbook can unpack to a great deal.
const MOST_WORKBOOK_CELLS: usize = 20_000_000;
/// Spaces are tried last, so that a title in words is not taken for the header.
const SEPARATORS: [u8; 5] = *b",;\t| ";
const NO_RESULT: &str = "(a formula that was never calculated)";

#[derive(Debug)]
pub(super) struct Row {
    /// As an editor or a spreadsheet counts, from 1.
    pub number: usize,
    pub cells: StringRecord,
    /// The columns that a workbook keeps as numbers, in rising order.
    numeric: Vec<u16>,
}

impl Row {
    fn new(number: usize, cells: StringRecord) -> Self {
        Self { number, cells, numeric: Vec::new() }
    }

    /// A cell that somebody spelt out. A workbook's own number has no spelling to be in doubt about.
    pub fn spelt(&self, column: usize) -> Option<&str> {
        self.numeric.binary_search(&(column as u16)).is_err().then(|| &self.cells[column])
    }
}

/// The rows, and what separates their cells. A workbook has no separator.
pub(super) fn read(bytes: &[u8]) -> Result<(Vec<Row>, Option<u8>)> {
    match bytes {
        [b'P', b'K', 3, 4, ..] => Ok((of_workbook(bytes)?, None)),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => bail!("save this workbook as xlsx, with no password"),
        _ => of_text(&encoding_rs::UTF_8.decode(bytes).0),
    }
}

fn of_text(text: &str) -> Result<(Vec<Row>, Option<u8>)> {
    ensure!(
        !text.contains('\0'),
        "it is neither text nor a workbook: save it as xlsx or CSV UTF-8"
    );
    let lines = || (1..).zip(text.lines().flat_map(|line| line.split('\r')));
    for (number, line) in lines() {
        ensure!(number <= MOST_ROWS, "it has more than {MOST_ROWS} rows");
        ensure!(line.len() <= MOST_LINE_BYTES, "row {number} is over {MOST_LINE_BYTES} bytes long");
    }
    let separator = SEPARATORS.into_iter().find(|&separator| {
        lines().take(MOST_ROWS_ABOVE).any(|(_, line)| header::is_one(&split(line, separator)))
    });
    let separator = separator.context(NO_HEADER)?;
    let rows = lines().map(|(number, line)| Row::new(number, split(line, separator)));
    Ok((rows.collect(), Some(separator)))
}

/// A line is a row, as it is for NONMEM. So a stray quote in a comment cannot swallow later rows.
fn split(line: &str, separator: u8) -> StringRecord {
    let by_spaces = separator == b' ';
    let line = if by_spaces { line.trim() } else { line };
    let is_a_cell = |cell: &&str| !by_spaces || !cell.is_empty();
    // A no-break space parts no cells: it groups thousands.
    let parts = line.split(|c| c == char::from(separator) || (by_spaces && c == '\t'));
    let mut cells = StringRecord::with_capacity(line.len(), parts.clone().count());
    cells.extend(parts.filter(is_a_cell).map(|cell| {
        cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell).trim()
    }));
    // Only a quote or a separator within quotes needs a CSV reader, which is slow to set up.
    if cells.as_slice().contains('"') {
        let mut reader = csv::ReaderBuilder::new();
        reader.has_headers(false).delimiter(separator).buffer_capacity(line.len());
        let quoted = reader.from_reader(line.as_bytes()).into_records().flatten().next();
        cells.clear();
        cells.extend(quoted.iter().flatten().filter(is_a_cell).map(str::trim));
    }
    cells
}

fn of_workbook(bytes: &[u8]) -> Result<Vec<Row>> {
    let mut workbook =
        Xlsx::new(Cursor::new(bytes)).context("it is not an xlsx workbook: save it as one")?;
    let mut found: Option<(String, Vec<Row>)> = None;
    for sheet in workbook.sheets_metadata().to_vec() {
        if (sheet.typ, sheet.visible) != (SheetType::WorkSheet, SheetVisible::Visible) {
            continue;
        }
        let rows = of_sheet(&mut workbook, &sheet.name)?;
        match (header::find(&rows), &found) {
            (None, _) => {}
            (Some(_), None) => found = Some((sheet.name, rows)),
            (Some(_), Some((first, _))) => bail!(
                "the sheets `{first}` and `{}` both hold a data set: put all the rows on one \
                 sheet, or hide the sheets that you do not mean",
                sheet.name
            ),
        }
    }
    Ok(found.context(NO_HEADER)?.1)
}

/// Read cell by cell, since one far-off cell would make the whole sheet's grid enormous.
fn of_sheet(workbook: &mut Xlsx<Cursor<&[u8]>>, sheet: &str) -> Result<Vec<Row>> {
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    let (mut rows, mut width) = (Vec::<Row>::new(), 0);
    while let Some(cell) = cells.next_cell_with_formula()? {
        let (row, column) = cell.pos;
        let (number, column) = (row as usize + 1, column as usize);
        let (text, is_numeric) = match Data::from(cell.value) {
            // A script can write a formula with no result, which must not pass for a missing value.
            Data::Empty if cell.formula.is_some() => (NO_RESULT.to_owned(), false),
            Data::Empty => continue,
            Data::DateTime(moment) => (as_shown(moment), false),
            value => (value.to_string(), matches!(value, Data::Float(_) | Data::Int(_))),
        };
        if rows.last().is_none_or(|last| last.number != number) {
            rows.push(Row::new(number, StringRecord::new()));
        }
        width = width.max(column + 1);
        ensure!(rows.len() * width <= MOST_WORKBOOK_CELLS, "sheet `{sheet}` has too many cells");
        if let Some(Row { cells, numeric, .. }) = rows.last_mut() {
            pad(cells, column);
            cells.push_field(text.trim());
            numeric.extend(is_numeric.then_some(column as u16));
        }
    }
    rows.iter_mut().for_each(|row| pad(&mut row.cells, width));
    Ok(rows)
}

/// A spreadsheet keeps 08:30 as 0.354 days, which must not pass for hours.
fn as_shown(moment: ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
    let (date, days) = (format!("{year}-{month:02}-{day:02}"), moment.as_f64());
    if moment.is_duration() || days < 1.0 {
        format!("{:02}:{minute:02}:{second:02}", 24.0 * days.trunc() + f64::from(hour))
    } else if days.fract() == 0.0 {
        date
    } else {
        format!("{date}T{hour:02}:{minute:02}:{second:02}")
    }
}

fn pad(cells: &mut StringRecord, length: usize) {
    cells.extend(std::iter::repeat_n("", length.saturating_sub(cells.len())));
}
