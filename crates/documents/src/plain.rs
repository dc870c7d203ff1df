//! Plain text, kept code point for code point so that spans can be counted from the file's start.

use crate::{
    Cell, Document, DoubtKind, Error, Format, Place, Table, Text, conventions,
    flat::{self, Block},
    outline::Outline,
    table,
};

/// A file with a longer line, as text copied from a web page has, gives each paragraph one line.
const LONGEST_WRAPPED_LINE: usize = 200;

#[derive(Clone, Copy)]
struct Line<'a> {
    /// The line with its ending.
    text: &'a str,
    /// Code points before it in the file.
    offset: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Blank,
    Heading,
    /// The first line of a table's caption.
    Caption,
    /// Cells between tabs, as a table pasted from a web page or a spreadsheet has them.
    Row,
    Prose,
}

impl Line<'_> {
    fn ends_sentence(&self) -> bool {
        self.text.trim_end().ends_with('.')
    }

    fn role(&self) -> Role {
        let text = self.text.trim();
        let is_title = !text.starts_with(char::is_lowercase) && !text.ends_with(['.', ',', ')']);
        match text {
            "" => Role::Blank,
            _ if is_title && conventions::part_named(text).is_some() => Role::Heading,
            _ if conventions::table_label(&text.replace('\t', " ")).is_some() => Role::Caption,
            // A tab at the end of a line is an empty cell.
            _ if self.text.trim_start().contains('\t') => Role::Row,
            _ => Role::Prose,
        }
    }
}

pub(crate) fn parse(source: &str) -> Result<Document, Error> {
    let mut offset = 0;
    let line = |text| {
        let line = Line { text, offset };
        offset += text.chars().count();
        (line.role(), line)
    };
    let ending = if source.contains('\n') { '\n' } else { '\r' };
    let mut lines: Vec<_> = source.split_inclusive(ending).map(line).collect();
    // The heading of a group of rows may have no tab.
    for at in 2..lines.len() {
        if let [(above, previous), (role @ Role::Prose, line), (Role::Row, _)] =
            &mut lines[at - 2..=at]
            && (*above == Role::Row || (*above == Role::Caption && previous.ends_sentence()))
            && line.text.len() < LONGEST_WRAPPED_LINE
        {
            *role = Role::Row;
        }
    }

    let is_wrapped = lines.iter().all(|(_, line)| line.text.len() < LONGEST_WRAPPED_LINE);
    let are_one_block =
        |(above, line): &(Role, Line<'_>), (below, _): &(Role, Line<'_>)| match (above, below) {
            (Role::Prose | Role::Caption, Role::Prose) => is_wrapped || !line.ends_sentence(),
            _ => above == below && matches!(above, Role::Row | Role::Blank),
        };
    let mut blocks = Vec::new();
    for run in lines.chunk_by(are_one_block) {
        let (role, first) = run[0];
        match role {
            Role::Blank => {}
            Role::Heading => blocks.push(Block::Heading(1, first.text.into())),
            Role::Row if run.len() > 1 => blocks.push(Block::Table(grid(run)?)),
            Role::Row | Role::Caption | Role::Prose => {
                let joined: String = run.iter().map(|(_, line)| line.text).collect();
                let (text, place) = verbatim(&joined, first.offset);
                blocks.push(Block::Paragraph(text, place));
            }
        }
    }
    let mut outline = Outline::new(Format::Text);
    // A first line that runs on in the next is the start of a sentence.
    if let [(Role::Prose, first), (Role::Blank | Role::Heading, _), _, ..] = &lines[..] {
        let title = Some(first.text.trim()).filter(|line| conventions::may_be_title(line));
        outline.document.title = title.map(str::to_owned);
    }
    flat::add(blocks, &mut outline)?;
    Ok(outline.finish())
}

/// Trims `text`, and turns each line ending and tab within it into one space.
fn verbatim(text: &str, offset: usize) -> (Text, Place) {
    let indent = text.chars().take_while(|c| c.is_whitespace()).count();
    (Text::verbatim(text.trim().replace(['\r', '\n', '\t'], " ")), Place::Offset(offset + indent))
}

fn grid(lines: &[(Role, Line<'_>)]) -> Result<Table, Error> {
    let cells = lines.iter().map(|(_, line)| line.text.split('\t').count()).sum();
    table::limit_positions(cells)?;
    let row = |(_, line): &(Role, Line<'_>)| {
        let mut offset = line.offset;
        let cell = |field: &str| {
            let (text, place) = verbatim(field, offset);
            offset += field.chars().count() + 1;
            Cell { text, place, indented: field.starts_with(' '), ..Cell::default() }
        };
        line.text.split('\t').map(cell).collect()
    };
    let mut table = Table::from_rows(lines.iter().map(row).collect())?;
    table.header_rows = table.guess_header_rows();
    // Pasting drops the tabs of merged cells, and then no head is known to stand over its column.
    let mut heads = (0..table.row_count()).take_while(|&row| {
        !table.row(row).skip(1).any(|cell| conventions::is_figure(cell.text.as_str()))
    });
    let is_short = |row| (2..table.column_count()).contains(&table.row(row).count());
    let is_unclear = heads.any(is_short);
    table.doubt = is_unclear.then_some(DoubtKind::UnclearLayout);
    table.place = Place::Offset(lines[0].1.offset);
    Ok(table)
}
