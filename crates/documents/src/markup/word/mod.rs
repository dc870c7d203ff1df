//! Word documents, respelt as the HTML elements that mean the same.

mod styles;

use std::io::{Cursor, Read};

use zip::ZipArchive;

use self::styles::Styles;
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
    let mut archive =
        ZipArchive::new(Cursor::new(bytes)).map_err(|cause| Format::Word.damaged(cause))?;
    let mut source = part(&mut archive, "word/document.xml")?
        .ok_or(Error::Unsupported("a spreadsheet or another zipped document"))?;
    let mut styles = part(&mut archive, "word/styles.xml")?.unwrap_or_else(Tree::new);
    let mut html = Html { tree: Tree::new(), styles: Styles::new(styles.root()) };
    html.children(source.root())?;
    let mut outline = Outline::new(Format::Word);
    flow::read(html.tree.root(), &mut outline)?;
    Ok(outline.finish())
}

fn part(archive: &mut ZipArchive<Cursor<&[u8]>>, name: &str) -> Result<Option<Tree>, Error> {
    let Ok(part) = archive.by_name(name) else { return Ok(None) };
    let mut text = String::new();
    let read = part.take(limits::TEXT_BYTES as u64 + 1).read_to_string(&mut text);
    at_most_bytes(text.len(), limits::TEXT_BYTES, "MiB of text")?;
    read.map_err(|cause| Format::Word.damaged(cause))?;
    xml::parse(Format::Word, &text, &SKIPPED).map(Some)
}

struct Html<'a> {
    tree: Tree,
    styles: Styles<'a>,
}

impl Html<'_> {
    fn children(&mut self, parent: Node<'_>) -> Result<(), Error> {
        parent.elements().try_for_each(|node| self.node(node))
    }

    fn wrapped(&mut self, name: &str, node: Node<'_>) -> Result<(), Error> {
        self.tree.open(name)?;
        self.children(node)?;
        self.tree.close();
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
            "num" => self.term(node),
            "den" => {
                self.tree.text("/");
                self.term(node)
            }
            _ => self.children(node),
        }
    }

    /// One half of a stacked fraction, which needs brackets on one line unless it is a single word.
    fn term(&mut self, node: Node<'_>) -> Result<(), Error> {
        let mut letters = node.texts().flat_map(str::chars);
        if letters.all(|c| c.is_alphanumeric() || c == '.') {
            self.children(node)
        } else {
            self.between("(", node, ")")
        }
    }

    fn between(&mut self, opening: &str, node: Node<'_>, closing: &str) -> Result<(), Error> {
        self.tree.text(opening);
        self.children(node)?;
        self.tree.text(closing);
        Ok(())
    }

    /// A run is a stretch of text in one format.
    fn run(&mut self, run: Node<'_>) -> Result<(), Error> {
        let is_on = |name| {
            let switch = self.styles.of_run(run, name);
            switch.is_some_and(|switch| !matches!(value(switch), Some("0" | "false" | "off")))
        };
        if is_on("vanish") || is_on("strike") || is_on("dstrike") {
            return Ok(());
        }
        // Text may also be raised or lowered by hand, in half points.
        let height =
            self.styles.of_run(run, "position").and_then(|it| value(it)?.parse::<i32>().ok());
        let script = match (self.styles.of_run(run, "vertAlign").and_then(value), height) {
            (Some("superscript"), _) | (_, Some(3..)) => "sup",
            (Some("subscript"), _) | (_, Some(..=-2)) => "sub",
            _ => "span",
        };
        self.tree.open(script)?;
        let font = self.styles.of_run(run, "rFonts").and_then(|fonts| fonts.attribute("w:ascii"));
        for part in run.elements() {
            match part.name() {
                "t" if font == Some("Symbol") => self.tree.text(&String::from_iter(
                    part.texts().flat_map(str::chars).map(symbol_font::printed),
                )),
                "t" => part.texts().for_each(|text| self.tree.text(text)),
                "sym" => self.tree.text(symbol(part).encode_utf8(&mut [0; 4])),
                "noBreakHyphen" => self.tree.text("-"),
                "tab" => self.tree.text(" "),
                "br" | "cr" => self.wrapped("br", part)?,
                // An embedded formula, whose content is not read.
                "object" => self.tree.text("\u{FFFD}"),
                _ => self.children(part)?,
            }
        }
        self.tree.close();
        Ok(())
    }

    fn table(&mut self, table: Node<'_>) -> Result<(), Error> {
        let rows: Vec<_> = within(table, "tr").into_iter().map(placed_cells).collect();
        self.tree.open("table")?;
        for (index, row) in rows.iter().enumerate() {
            self.tree.open("tr")?;
            if let Some(skipped @ 1..) = row.first().map(|first| first.column) {
                self.tree.open("td")?;
                self.tree.attribute("colspan", &skipped.to_string());
                self.tree.close();
            }
            let above = index.checked_sub(1).map(|above| &rows[above]);
            let is_covered = |cell: &Placed<'_>| {
                cell.continues_above && above.is_some_and(|row| at(row, cell.column).is_some())
            };
            for cell in row.iter().filter(|cell| !is_covered(cell)) {
                let goes_on = |below: &&Vec<Placed<'_>>| {
                    at(below, cell.column).is_some_and(|under| under.continues_above)
                };
                let height = 1 + rows[index + 1..].iter().take_while(goes_on).count();
                self.tree.open("td")?;
                self.tree.attribute("colspan", &cell.width.to_string());
                self.tree.attribute("rowspan", &height.to_string());
                self.children(cell.node)?;
                self.tree.close();
            }
            self.tree.close();
        }
        self.tree.close();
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
    let mut cells: Vec<Placed<'_>> = Vec::new();
    for node in within(row, "tc") {
        let continues =
            |name| property(node, "tcPr", name).is_some_and(|it| value(it) != Some("restart"));
        let width = number(node, "tcPr", "gridSpan").map_or(1, usize::from).max(1);
        match cells.last_mut() {
            Some(left) if continues("hMerge") => left.width += width,
            _ => cells.push(Placed {
                node,
                column: next,
                width,
                continues_above: continues("vMerge"),
            }),
        }
        next += width;
    }
    cells
}

fn at<'r, 'a>(row: &'r [Placed<'a>], column: usize) -> Option<&'r Placed<'a>> {
    row.binary_search_by_key(&column, |cell| cell.column).ok().map(|index| &row[index])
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
