//! HTML elements as a flat run of headings, paragraphs and tables.

use super::{
    grid,
    inline::{self, Inline},
    tree::Node,
};
use crate::{
    DoubtKind, Error, Place, Table, Text, conventions,
    flat::{self, Block},
    outline::Outline,
};

const BLOCK_ELEMENTS: [&str; 27] = [
    "html",
    "body",
    "main",
    "article",
    "section",
    "header",
    "hgroup",
    "footer",
    "aside",
    "div",
    "p",
    "ul",
    "ol",
    "li",
    "dl",
    "dd",
    "blockquote",
    "pre",
    "figure",
    "figcaption",
    "form",
    "center",
    "details",
    "table",
    "tbody",
    "tr",
    "td",
];

/// Words in the class of an element that wraps a table, its caption and its notes.
const TABLE_CLASSES: [&str; 5] = ["table", "tables", "tablewrapper", "tbl", "tw"];

/// More paragraphs than this around a table are a section, and not its notes.
const MOST_BLOCKS_AROUND: usize = 40;

/// Adds all that is below `root` to the outline. The first top heading is the title.
pub(super) fn read(root: Node<'_>, outline: &mut Outline) -> Result<(), Error> {
    let mut flow = Flow::default();
    flow.contents(root)?;
    flow.end_paragraph();
    let mut blocks = flow.blocks;
    find_unmarked_headings(&mut blocks);
    let first_heading = blocks.iter().position(|block| matches!(block, Block::Heading(..)));
    if let Some(at) = first_heading
        && let Block::Heading(1, title) = &blocks[at]
        && conventions::part_named(title.as_str()).is_none()
    {
        outline.document.title.get_or_insert_with(|| title.to_string());
        blocks.remove(at);
    }
    flat::add(blocks, outline)
}

/// Many authors make a heading by setting a paragraph in bold, and a title likewise.
fn find_unmarked_headings(blocks: &mut [Block]) {
    let names_a_part = |block: &Block| {
        block.text().is_some_and(|text| conventions::part_named(text.as_str()).is_some())
    };
    if blocks.iter().any(|block| matches!(block, Block::Heading(..)) && names_a_part(block)) {
        return;
    }
    let has_parts = blocks.iter().any(names_a_part);
    for (index, block) in blocks.iter_mut().enumerate() {
        let Block::Paragraph(text, _) = block else { continue };
        if conventions::part_named(text.as_str()).is_some() {
            *block = Block::Heading(2, std::mem::take(text));
        } else if index == 0 && has_parts && conventions::may_be_title(text.as_str()) {
            *block = Block::Heading(1, std::mem::take(text));
        }
    }
}

#[derive(Default)]
struct Flow {
    blocks: Vec<Block>,
    paragraph: Inline,
}

impl Flow {
    fn contents(&mut self, parent: Node<'_>) -> Result<(), Error> {
        for node in parent.children().filter(|&node| !inline::is_hidden(node)) {
            match node.name() {
                name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => {
                    let level = usize::from(name.as_bytes()[1] - b'0');
                    self.push(Block::Heading(level, inline::line(node)));
                }
                "disp-formula" => self.push(Block::Formula(inline::line(node))),
                // A table that holds tables only lays the page out.
                "table" if !holds_table(node) => self.table(node)?,
                name if BLOCK_ELEMENTS.contains(&name) || holds_table(node) => {
                    self.end_paragraph();
                    let start = self.blocks.len();
                    self.contents(node)?;
                    self.end_paragraph();
                    if name == "figure" || inline::has_class(node, &TABLE_CLASSES) {
                        self.gather_table(start);
                    }
                }
                _ => self.paragraph.node(node),
            }
        }
        Ok(())
    }

    fn table(&mut self, node: Node<'_>) -> Result<(), Error> {
        let mut table = grid::table(node)?;
        table.caption = node.child("caption").map(inline::line).unwrap_or_default();
        if let Some((label, words)) = conventions::split_caption(&table.caption) {
            (table.label, table.caption) = (Some(label), words);
        }
        // PubMed Central sets each formula and its number in a table of one row.
        match table.cells() {
            [formula] | [formula, _] if table.row_count() == 1 && table.label.is_none() => {
                let preamble = formula.text.as_str().split_inclusive(r"\begin{document}").next();
                let start = preamble
                    .filter(|preamble| preamble.ends_with("{document}"))
                    .map_or(0, str::len);
                self.push(Block::Formula(formula.text.tail(start)));
            }
            _ => self.push(Block::Table(table)),
        }
        Ok(())
    }

    /// Makes the blocks from `start` on, which one element holds, a table with its caption and notes.
    fn gather_table(&mut self, start: usize) {
        let blocks = &self.blocks[start..];
        let is_table = |block: &Block| matches!(block, Block::Table(_));
        let label = blocks.iter().take(3).find_map(|block| match block {
            Block::Table(table) => table.label.clone(),
            _ => Some(block.caption()?.0),
        });
        if label.is_none()
            || blocks.len() > MOST_BLOCKS_AROUND
            || blocks.iter().filter(|block| is_table(block)).count() > 1
        {
            return;
        }
        let (mut table, mut caption, mut notes) = (None, Text::default(), Vec::new());
        for block in self.blocks.drain(start..) {
            let words = block.caption().map(|(_, words)| words).or_else(|| block.text().cloned());
            match (block, words.filter(|words| !is_control(words))) {
                (Block::Table(found), _) => table = Some(found),
                (_, Some(words)) if table.is_none() && caption.is_empty() => caption = words,
                (Block::Formula(note), _) | (_, Some(note)) => notes.push(note),
                _ => {}
            }
        }
        let mut table = table.unwrap_or_else(|| {
            let mut missing = Table::default();
            missing.doubt = Some(DoubtKind::ImageOnly);
            missing
        });
        if table.caption.is_empty() {
            table.caption = caption;
        }
        table.label = label;
        table.footnotes.extend(notes.into_iter().filter(|note| *note != table.caption));
        self.blocks.push(Block::Table(table));
    }

    fn push(&mut self, block: Block) {
        self.end_paragraph();
        self.blocks.push(block);
    }

    fn end_paragraph(&mut self) {
        let text = self.paragraph.take();
        if !text.is_empty() {
            self.blocks.push(Block::Paragraph(text, Place::Flow));
        }
    }
}

fn holds_table(node: Node<'_>) -> bool {
    node.descendants("table").next().is_some()
}

/// Whether a text is one of the links beside a table, such as "Open in a new tab".
fn is_control(text: &Text) -> bool {
    let verbs = ["Open in", "View ", "Full size", "Download", "Expand"];
    text.is_empty()
        || (text.as_str().len() < 40 && verbs.iter().any(|verb| text.as_str().starts_with(verb)))
}
