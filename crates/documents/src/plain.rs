//! Plain text, kept code point for code point so that spans can be counted from the file's start.

use crate::{
    Cell, Document, Error, Format, Place, Table, Text, conventions,
    flat::{self, Block},
    outline::Outline,
    table,
};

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
    /// Cells between tabs, as a table pasted from a web page or a spreadsheet has them.
    Row,
    Prose,
}

impl Line<'_> {
    fn role(&self) -> Role {
        let text = self.text.trim();
        let is_title = !text.starts_with(char::is_lowercase) && !text.ends_with(['.', ',', ')']);
        match text {
            "" => Role::Blank,
            _ if is_title && conventions::part_named(text).is_some() => Role::Heading,
            _ if text.contains('\t') => Role::Row,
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
    let lines: Vec<_> = source.split_inclusive(ending).map(line).collect();

    let mut blocks = Vec::new();
    for run in lines.chunk_by(|above, below| above.0 == below.0 && above.0 != Role::Heading) {
        let (role, first) = run[0];
        match role {
            Role::Blank => {}
            Role::Heading => blocks.push(Block::Heading(1, first.text.into())),
            Role::Row if run.len() > 1 => blocks.push(Block::Table(grid(run)?)),
            Role::Row | Role::Prose => {
                let joined: String = run.iter().map(|(_, line)| line.text).collect();
                let (text, place) = verbatim(&joined, first.offset);
                blocks.push(Block::Paragraph(text, place));
            }
        }
    }
    let mut outline = Outline::new(Format::Text);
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
    table.place = Place::Offset(lines[0].1.offset);
    Ok(table)
}
