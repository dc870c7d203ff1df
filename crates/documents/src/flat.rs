//! Formats with no nested structure, in which only order ties captions and notes to tables.

use std::collections::VecDeque;

use crate::{Error, ParagraphKind, Place, Table, Text, conventions, outline::Outline};

pub(crate) enum Block {
    /// A heading and its level.
    Heading(usize, Text),
    Paragraph(Text, Place),
    Formula(Text),
    Table(Table),
}

impl Block {
    pub fn text(&self) -> Option<&Text> {
        match self {
            Self::Heading(_, text) | Self::Paragraph(text, _) => Some(text),
            Self::Formula(_) | Self::Table(_) => None,
        }
    }

    /// The label and the words of the table caption that this block is.
    pub fn caption(&self) -> Option<(String, Text)> {
        conventions::split_caption(self.text()?)
    }
}

/// Adds a run of blocks to an outline.
pub(crate) fn add(blocks: Vec<Block>, outline: &mut Outline) -> Result<(), Error> {
    let captions_follow = captions_follow(&blocks);
    let mut blocks = VecDeque::from(blocks);
    let mut caption = None;
    while let Some(block) = blocks.pop_front() {
        let has_table_at = |index: usize| matches!(blocks.get(index), Some(Block::Table(_)));
        match (block.caption(), block) {
            (Some(found), _) if has_table_at(0) => caption = Some(found),
            // The label and the caption's words may be two blocks.
            (Some((label, words)), _)
                if words.is_empty() && has_table_at(1) && blocks[0].text().is_some() =>
            {
                caption = blocks.pop_front().and_then(|next| Some((label, next.text()?.clone())));
            }
            (_, Block::Table(mut table)) => {
                if let Some((label, words)) = caption.take() {
                    table.label = Some(label);
                    if !words.is_empty() {
                        table.caption = words;
                    }
                }
                take_trailing_words(&mut table, &mut blocks, captions_follow);
                outline.table(table)?;
            }
            (None, Block::Heading(level, text)) if prose_kind(&text) == ParagraphKind::Prose => {
                outline.heading(level, text.as_str())
            }
            (_, Block::Heading(_, text)) => {
                outline.paragraph(text, ParagraphKind::FigureCaption, Place::Flow)
            }
            (_, Block::Paragraph(text, place)) => {
                let kind = prose_kind(&text);
                outline.paragraph(text, kind, place);
            }
            (_, Block::Formula(text)) => {
                outline.paragraph(text, ParagraphKind::Formula, Place::Flow)
            }
        }
    }
    Ok(())
}

/// Whether captions stand below their tables, as the last table shows.
fn captions_follow(blocks: &[Block]) -> bool {
    let last = blocks.iter().rposition(|block| matches!(block, Block::Table(_)));
    let mut after = blocks.iter().skip(last.map_or(blocks.len(), |last| last + 1));
    let is_note = |block: &&Block| block.text().is_some_and(conventions::opens_footnote);
    after.find(|block| !is_note(block)).is_some_and(|block| block.caption().is_some())
}

fn prose_kind(text: &Text) -> ParagraphKind {
    match conventions::figure_label(text.as_str()) {
        Some(_) => ParagraphKind::FigureCaption,
        None => ParagraphKind::Prose,
    }
}

/// Moves the notes that follow a table into it, and its caption if that comes after it.
fn take_trailing_words(table: &mut Table, blocks: &mut VecDeque<Block>, captions_follow: bool) {
    while let Some(Block::Paragraph(text, _)) = blocks.front() {
        // A table that has no caption must not take that of the next.
        let is_free = captions_follow || !matches!(blocks.get(1), Some(Block::Table(_)));
        match conventions::split_caption(text) {
            Some((label, words))
                if is_free
                    && table.caption.is_empty()
                    && table.label.as_ref().is_none_or(|ours| *ours == label) =>
            {
                (table.label, table.caption) = (Some(label), words);
            }
            None if conventions::opens_footnote(text) => table.footnotes.push(text.clone()),
            _ => return,
        }
        blocks.pop_front();
    }
}
