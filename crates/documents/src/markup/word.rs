//! Word documents, respelt as the HTML elements that mean the same.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use super::{
    flow, symbol_font,
    tree::{Node, Tree},
    xml,
};
use crate::{Document, Error, Format, error::at_most_bytes, limits, outline::Outline};

/// Tracked deletions and earlier formats, and the second copy that Word keeps of each drawing.
const SKIPPED: [&str; 6] =
    ["w:del", "w:moveFrom", "w:rPrChange", "w:pPrChange", "w:tcPrChange", "mc:Fallback"];

pub(crate) fn parse(bytes: &[u8]) -> Result<Document, Error> {
    let mut source = xml::parse(Format::Word, &main_part(bytes)?, &SKIPPED)?;
    let mut html = Html(Tree::new());
    html.children(source.root())?;
    let mut outline = Outline::new(Format::Word);
    flow::read(html.0.root(), &mut outline)?;
    Ok(outline.finish())
}

fn main_part(bytes: &[u8]) -> Result<String, Error> {
    let mut archive =
        ZipArchive::new(Cursor::new(bytes)).map_err(|cause| Format::Word.damaged(cause))?;
    let part = archive
        .by_name("word/document.xml")
        .map_err(|_| Error::Unsupported("a spreadsheet or another zipped document"))?;
    let mut text = String::new();
    let read = part.take(limits::TEXT_BYTES as u64 + 1).read_to_string(&mut text);
    at_most_bytes(text.len(), limits::TEXT_BYTES, "MiB of text")?;
    read.map(|_| text).map_err(|cause| Format::Word.damaged(cause))
}

struct Html(Tree);

impl Html {
    fn children(&mut self, parent: Node<'_>) -> Result<(), Error> {
        parent.elements().try_for_each(|node| self.node(node))
    }

    fn wrapped(&mut self, name: &str, node: Node<'_>) -> Result<(), Error> {
        self.0.open(name)?;
        self.children(node)?;
        self.0.close();
        Ok(())
    }

    fn node(&mut self, node: Node<'_>) -> Result<(), Error> {
        match node.name() {
            "p" => self.wrapped(paragraph_element(node), node),
            "r" => self.run(node),
            "tbl" => self.table(node),
            // The rest are parts of formulas.
            "oMathPara" => self.wrapped("disp-formula", node),
            name @ ("sub" | "sup") => self.wrapped(name, node),
            "d" => self.between("(", node, ")"),
            "rad" => self.between("sqrt(", node, ")"),
            "den" => self.between("/", node, ""),
            _ => self.children(node),
        }
    }

    fn between(&mut self, opening: &str, node: Node<'_>, closing: &str) -> Result<(), Error> {
        self.0.text(opening);
        self.children(node)?;
        self.0.text(closing);
        Ok(())
    }

    /// A run is a stretch of text in one format.
    fn run(&mut self, run: Node<'_>) -> Result<(), Error> {
        let is_on = |name| {
            let switch = property(run, "rPr", name);
            switch.is_some_and(|switch| !matches!(value(switch), Some("0" | "false" | "off")))
        };
        if is_on("vanish") || is_on("strike") || is_on("dstrike") {
            return Ok(());
        }
        // Text may also be raised or lowered by hand, in half points.
        let height = property(run, "rPr", "position").and_then(|it| value(it)?.parse::<i32>().ok());
        let script = match (property(run, "rPr", "vertAlign").and_then(value), height) {
            (Some("superscript"), _) | (_, Some(3..)) => "sup",
            (Some("subscript"), _) | (_, Some(..=-2)) => "sub",
            _ => "span",
        };
        self.0.open(script)?;
        let font = property(run, "rPr", "rFonts").and_then(|fonts| fonts.attribute("w:ascii"));
        for part in run.elements() {
            match part.name() {
                "t" if font == Some("Symbol") => self.0.text(&String::from_iter(
                    part.texts().flat_map(str::chars).map(symbol_font::printed),
                )),
                "t" => part.texts().for_each(|text| self.0.text(text)),
                "sym" => self.0.text(symbol(part).encode_utf8(&mut [0; 4])),
                "noBreakHyphen" => self.0.text("-"),
                "tab" => self.0.text(" "),
                "br" | "cr" => self.wrapped("br", part)?,
                // An embedded formula, whose content is not read.
                "object" => self.0.text("\u{FFFD}"),
                _ => self.children(part)?,
            }
        }
        self.0.close();
        Ok(())
    }

    fn table(&mut self, table: Node<'_>) -> Result<(), Error> {
        let rows: Vec<_> = within(table, "tr").into_iter().map(placed_cells).collect();
        self.0.open("table")?;
        for (index, row) in rows.iter().enumerate() {
            self.0.open("tr")?;
            for _ in 0..row.first().map_or(0, |first| first.column.min(limits::TABLE_COLUMNS)) {
                self.0.open("td")?;
                self.0.close();
            }
            for cell in row.iter().filter(|cell| !cell.continues_above) {
                let goes_on = |below: &&Vec<Placed<'_>>| {
                    let under = below.binary_search_by_key(&cell.column, |other| other.column);
                    under.is_ok_and(|under| below[under].continues_above)
                };
                let height = 1 + rows[index + 1..].iter().take_while(goes_on).count();
                self.0.open("td")?;
                self.0.attribute("colspan", &cell.width.to_string());
                self.0.attribute("rowspan", &height.to_string());
                self.children(cell.node)?;
                self.0.close();
            }
            self.0.close();
        }
        self.0.close();
        Ok(())
    }
}

/// A cell in its row. Word keeps a cell for each row of one that is merged downwards.
struct Placed<'a> {
    node: Node<'a>,
    column: usize,
    width: usize,
    continues_above: bool,
}

fn placed_cells(row: Node<'_>) -> Vec<Placed<'_>> {
    let number = |node, group, name| value(property(node, group, name)?)?.parse::<u16>().ok();
    let mut next = number(row, "trPr", "gridBefore").map_or(0, usize::from);
    let place = |node| {
        let (column, width) = (next, number(node, "tcPr", "gridSpan").map_or(1, usize::from));
        next += width;
        let merge = property(node, "tcPr", "vMerge");
        let continues_above = merge.is_some_and(|merge| value(merge) != Some("restart"));
        Placed { node, column, width, continues_above }
    };
    within(row, "tc").into_iter().map(place).collect()
}

/// The rows of a table or the cells of a row, some of which may be inside content controls.
fn within<'a>(parent: Node<'a>, name: &str) -> Vec<Node<'a>> {
    let own = |node: Node<'a>| if node.name() == name { vec![node] } else { within(node, name) };
    parent.elements().flat_map(own).collect()
}

fn paragraph_element(paragraph: Node<'_>) -> &'static str {
    let style = property(paragraph, "pPr", "pStyle").and_then(value).unwrap_or_default();
    match style.strip_prefix("Heading") {
        _ if style == "Title" => "h1",
        Some("1") => "h2",
        Some("2") => "h3",
        Some(_) => "h4",
        None => "p",
    }
}

fn symbol(node: Node<'_>) -> char {
    let code = node.attribute("w:char").and_then(|hex| u32::from_str_radix(hex, 16).ok());
    let stored =
        code.and_then(char::from_u32).filter(|_| node.attribute("w:font") == Some("Symbol"));
    stored.map_or(char::REPLACEMENT_CHARACTER, symbol_font::printed)
}

fn property<'a>(node: Node<'a>, group: &str, name: &str) -> Option<Node<'a>> {
    node.elements().take(3).filter(|it| it.name() == group).find_map(|it| it.child(name))
}

fn value(property: Node<'_>) -> Option<&str> {
    property.attribute("w:val")
}
