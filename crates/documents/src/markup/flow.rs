//! HTML elements as a flat run of headings, paragraphs and tables.

use super::{
    grid,
    inline::{self, Inline},
    tree::Node,
};
use crate::{
    Error, Place, conventions,
    outline::{Block, Outline},
};

/// Adds all that is below `root` to the outline. The first top heading is the title.
pub(super) fn read(root: Node<'_>, outline: &mut Outline) -> Result<(), Error> {
    let mut flow = Flow::default();
    flow.contents(root)?;
    flow.end_paragraph();
    let mut blocks = flow.blocks;
    let first_heading = blocks.iter().position(|block| matches!(block, Block::Heading(..)));
    if let Some(at) = first_heading
        && let Block::Heading(1, title) = &blocks[at]
        && conventions::part_named(title.as_str()).is_none()
    {
        outline.document.title.get_or_insert_with(|| title.to_string());
        blocks.remove(at);
    }
    outline.blocks(blocks)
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
                "table" => self.table(node)?,
                "html" | "body" | "main" | "article" | "section" | "header" | "footer"
                | "aside" | "div" | "p" | "ul" | "ol" | "li" | "dl" | "dd" | "blockquote"
                | "pre" | "figure" | "figcaption" | "form" | "center" | "details" => {
                    self.end_paragraph();
                    self.contents(node)?;
                    self.end_paragraph();
                }
                _ => self.paragraph.node(node),
            }
        }
        Ok(())
    }

    fn table(&mut self, node: Node<'_>) -> Result<(), Error> {
        let mut table = grid::table(node)?;
        let caption = node.child("caption").map(inline::line).unwrap_or_default();
        let label = conventions::table_label(caption.as_str());
        table.caption = caption.tail(label.as_ref().map_or(0, |label| label.caption_start));
        table.label = label.map(|label| label.name);
        self.push(Block::Table(table));
        Ok(())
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
