//! Finds the captions of tables, which is how tables are told from figures and lists.

use crate::{
    Rect, conventions,
    pdf::{paragraphs::ends_sentence, runs::Run, sheet::Sheet},
};

/// No caption is longer than this many lines, even in a margin.
const MOST_LINES: usize = 25;

pub(super) struct Caption {
    pub lines: Vec<Run>,
    pub rect: Rect,
    pub size: f32,
}

/// Whether a phrase opens the caption of a table or a figure.
pub(super) fn opens_any(phrase: &Run) -> bool {
    is_table_label(phrase)
        || (phrase.first_char() == 'F'
            && conventions::figure_label(phrase.text().as_str()).is_some())
}

fn is_table_label(phrase: &Run) -> bool {
    "TtSA".contains(phrase.first_char())
        && conventions::table_label(phrase.text().as_str()).is_some()
}

fn spells_table(phrase: &Run) -> bool {
    let start = phrase.glyphs.iter().take(5).map(|glyph| glyph.char.to_ascii_lowercase());
    start.eq("table".chars())
}

/// The captions on a sheet, from the top down.
pub(super) fn find(sheet: &Sheet, most: usize) -> Vec<Caption> {
    let may_be_label = |phrase: &&Run| spells_table(phrase) || is_table_label(phrase);
    let first_lines = sheet
        .phrases
        .iter()
        .filter(may_be_label)
        .take(4 * most)
        .map(|phrase| line_from(phrase, sheet));
    let captions = first_lines.filter(|line| is_table_label(line) && !is_mid_sentence(line, sheet));
    captions.take(most).map(|first| read(first, sheet)).collect()
}

/// The rest of a caption that ended a column in mid-sentence, if it is at the top of `span`.
pub(super) fn rest(last: &Run, span: Rect, sheet: &Sheet) -> Option<Caption> {
    let near = sheet.phrases_between(span.top - 3.0 * last.size, span.top + 2.0 * last.size);
    let start = near.iter().find(|phrase| phrase.rect().shared_width(span) > 0.0)?;
    let first = line_from(start, sheet);
    let is_alone = level_with(start, sheet)
        .iter()
        .all(|other| other.right <= first.right || other.rect().shared_width(span) <= 0.0);
    let goes_on = !ends_sentence(last)
        && first.first_char().is_lowercase()
        && first.has_size(last.size)
        && first.face() == last.face();
    (goes_on && is_alone).then(|| read(first, sheet))
}

/// A phrase and those that follow it closely on its line. A label may stand farther off.
fn line_from(start: &Run, sheet: &Sheet) -> Run {
    let mut line = start.clone();
    for next in level_with(start, sheet) {
        let is_label = line.glyphs.len() <= "TableVIII.|".len() && spells_table(&line);
        let widest = if is_label { 4.0 } else { 1.1 };
        if next.left > start.left && (-0.1..widest).contains(&line.gap_to(next)) {
            line.extend(&next.glyphs);
        }
    }
    line
}

/// The phrases on the same line as `run`, from left to right.
fn level_with<'a>(run: &Run, sheet: &'a Sheet) -> Vec<&'a Run> {
    let reach = 0.3 * run.size;
    let mut level: Vec<_> =
        sheet.phrases_between(run.baseline - reach, run.baseline + reach).iter().collect();
    level.sort_by(|a, b| a.left.total_cmp(&b.left));
    level
}

/// Whether "Table 2." only happens to start a line, as the end of "…are given in Table 2."
fn is_mid_sentence(line: &Run, sheet: &Sheet) -> bool {
    let is_same_style =
        |other: &Run| other.has_size(line.size) && other.face() == line.glyphs[0].face;
    let follows_words = level_with(line, sheet).into_iter().any(|before| {
        before.left < line.left && before.gap_to(line) < 1.1 && is_same_style(before)
    });
    let above =
        sheet.phrases_between(line.baseline - 2.4 * line.size, line.baseline - 0.8 * line.size);
    let above = above.iter().rfind(|above| above.rect().shared_width(line.rect()) > 0.0);
    follows_words
        || above.is_some_and(|above| {
            let is_close = line.baseline - above.baseline < 1.5 * line.size
                || above.last_char().is_lowercase();
            let is_ruled_off = sheet.rules.separate(
                above.baseline + 0.2 * line.size,
                line.baseline,
                line.rect().centre(),
            );
            is_same_style(above)
                && is_close
                && above.glyphs.len() > 25
                && !ends_sentence(above)
                && !is_ruled_off
        })
}

fn read(first: Run, sheet: &Sheet) -> Caption {
    let (mut rect, size) = (first.rect(), first.size);
    let mut lines = vec![first];
    // Widely spaced lines belong to the caption only if the table's top rule comes after them.
    let mut certain = None;
    while lines.len() < MOST_LINES {
        let last = &lines[lines.len() - 1];
        let below = sheet.phrases_between(last.baseline + 0.7 * size, last.baseline + 2.7 * size);
        let is_under = |phrase: &&Run| phrase.rect().shared_width(rect) > 0.0;
        let next = below.iter().find(is_under);
        let limit = next.map_or(last.baseline + 3.0 * size, |next| next.baseline - 0.5 * next.size);
        let mut rules = sheet.rules.between(last.baseline + 0.15 * size, limit);
        if rules.any(|rule| rule.rect().shared_width(rect) > 0.5 * rect.width()) {
            certain = None;
            break;
        }
        let Some(next) = next else { break };
        let row: Vec<_> = level_with(next, sheet).into_iter().filter(is_under).collect();
        let line = line_from(row.first().copied().unwrap_or(next), sheet);
        let is_one_line = row.iter().all(|phrase| phrase.right <= line.right);
        if !is_one_line || opens_any(&line) || (line.size - size).abs() > 0.2 * size {
            break;
        }
        if line.baseline - last.baseline > 1.55 * size
            || (lines.len() > 1 && !line.has_size(last.size))
        {
            certain.get_or_insert(lines.len());
        }
        rect = rect.union(line.rect());
        lines.push(line);
    }
    lines.truncate(certain.unwrap_or(lines.len()));
    let rect = lines.iter().map(Run::rect).fold(lines[0].rect(), Rect::union);
    Caption { lines, rect, size }
}
