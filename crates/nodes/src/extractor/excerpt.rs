//! A document as a language model sees it: every part labelled, and cut to fit if need be.

use pk_documents::{Document, Table};
use pk_llm_provider::estimate_tokens;
use pk_schemas::Finding;

use super::paper::{paragraph_id, row_id};
use crate::wording::{Folded, Subject, listed, numbers, subjects_in};

/// The parts of a paper that fit a prompt.
pub(super) struct Excerpt {
    pub text: String,
    paragraphs: usize,
    paragraphs_sent: usize,
    tables_left_out: Vec<String>,
    /// Whether a table that names PK parameters is among those.
    lost_estimates: bool,
}

/// A paragraph or a whole table. Neither is ever cut in the middle.
struct Part {
    text: String,
    /// The table's name, if it is one.
    table: Option<String>,
    section: usize,
}

impl Excerpt {
    /// As much of `document` as fits in `room` tokens; `None` if nothing does.
    pub fn of(document: &Document, room: usize) -> Option<Self> {
        let title = format!("# {}", document.title.as_deref().unwrap_or("Untitled"));
        let parts = parts(document);
        let heading =
            |part: &Part| format!("## {}", document.sections[part.section].path.join(": "));
        let costs: Vec<usize> = parts
            .iter()
            .map(|part| estimate_tokens(&part.text) + estimate_tokens(&heading(part)) + 4)
            .collect();
        let sent = choose(&parts, &costs, room.saturating_sub(estimate_tokens(&title) + 16));
        if !parts.is_empty() && !sent.contains(&true) {
            return None;
        }

        let mut blocks = vec![title];
        let (mut section, mut paragraphs_sent) = (0, 0);
        let (mut tables_left_out, mut lost_estimates) = (Vec::new(), false);
        for (part, is_sent) in parts.into_iter().zip(sent) {
            if is_sent {
                if std::mem::replace(&mut section, part.section) != part.section {
                    blocks.push(heading(&part));
                }
                paragraphs_sent += usize::from(part.table.is_none());
                blocks.push(part.text);
            } else if let Some(name) = part.table {
                lost_estimates |= parameters_named(&part.text) > 1;
                tables_left_out.push(name);
            }
        }
        // The paper cannot close its own tag and pose as instructions.
        let text = format!("<paper>\n{}\n</paper>", blocks.join("\n\n").replace("</", "< /"));
        let paragraphs = document.paragraphs.len();
        Some(Self { text, paragraphs, paragraphs_sent, tables_left_out, lost_estimates })
    }

    /// Says what `model` did not see, if anything.
    pub fn finding(&self, model: &str) -> Option<Finding> {
        let tables = match &self.tables_left_out[..] {
            [] if self.paragraphs_sent == self.paragraphs => return None,
            [] => "No table was left out".to_owned(),
            names => format!("It did not see {}", listed(names)),
        };
        let message = format!(
            "The paper is longer than the context of {model}, which was sent the {} most relevant \
             of its {} paragraphs. {tables}. The built-in reader read all of it.",
            self.paragraphs_sent, self.paragraphs
        );
        Some(if self.lost_estimates { Finding::warning(message) } else { Finding::info(message) })
    }
}

/// Every paragraph and table, section by section.
fn parts(document: &Document) -> Vec<Part> {
    let paragraphs = document.paragraphs.iter().enumerate().map(|(index, paragraph)| Part {
        text: format!("[{}] {}", paragraph_id(index), paragraph.text.with_scripts()),
        table: None,
        section: paragraph.section,
    });
    let tables = document.tables.iter().enumerate().map(|(index, table)| Part {
        text: table_text(index, table),
        table: Some(table.name(index)),
        section: table.section,
    });
    let mut parts: Vec<Part> = paragraphs.chain(tables).collect();
    parts.sort_by_key(|part| part.section);
    parts
}

fn table_text(index: usize, table: &Table) -> String {
    let row = |row: usize| {
        // A merged cell is written once, and `"` marks the other columns that it covers.
        let cell = |column: usize| match table.cell(row, column) {
            Some(cell) if cell.columns.start < column => "\"".to_owned(),
            Some(cell) => cell.text.with_scripts().replace('\n', " // "),
            None => String::new(),
        };
        let cells: Vec<String> = (0..table.column_count()).map(cell).collect();
        format!("[{}] {}", row_id(index, row), cells.join(" | "))
    };
    let caption = format!("{}: {}", table.name(index), table.caption.with_scripts());
    let notes = table.footnotes.iter().map(|note| format!("Note: {}", note.with_scripts()));
    let lines = [caption].into_iter().chain((0..table.row_count()).map(row)).chain(notes);
    lines.collect::<Vec<_>>().join("\n")
}

/// Which parts to send: the most relevant that fit.
fn choose(parts: &[Part], costs: &[usize], mut room: usize) -> Vec<bool> {
    if costs.iter().sum::<usize>() <= room {
        return vec![true; parts.len()];
    }
    let mut order: Vec<usize> = (0..parts.len()).collect();
    order.sort_by_cached_key(|&at| std::cmp::Reverse(relevance(&parts[at])));
    let mut sent = vec![false; parts.len()];
    for at in order {
        if let Some(left) = room.checked_sub(costs[at]) {
            (sent[at], room) = (true, left);
        }
    }
    sent
}

/// Parameter tables come first, then prose with estimates, then prose about the model.
fn relevance(part: &Part) -> usize {
    let folded = Folded::new(&part.text);
    let topics = ["compartment", "final model", "estimate", "variability", "residual", "dose"];
    let topics = topics.iter().filter(|topic| folded.has_any(&[topic])).count();
    let weight = match part.table {
        Some(_) => 10,
        None if numbers(&part.text).is_empty() => 1,
        None => 3,
    };
    weight * parameters_named(&part.text) + 2 * topics
}

/// How many different PK quantities `text` names.
fn parameters_named(text: &str) -> usize {
    let mut named = Vec::new();
    for meanings in text.lines().flat_map(subjects_in) {
        if meanings[0] != Subject::Lookalike && !named.contains(&meanings[0]) {
            named.push(meanings[0]);
        }
    }
    named.len()
}
