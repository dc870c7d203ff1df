//! One printed number with what surrounds it: its label, its unit and its heads.

use std::ops::Range;

use pk_documents::{Cell, DoubtKind, Table};
use pk_schemas::{Dimension, Evidence, Number, Unit};

use super::cues;
use crate::wording::{Folded, Subject, numbers, subjects_in, words};

pub(super) struct Site {
    pub number: Number,
    pub evidence: Evidence,
    /// A reason to think that the text is not what the page shows.
    pub doubt: Option<DoubtKind>,
    /// The row's label; nothing in prose.
    pub row_label: Option<String>,
    /// The words that say what the number is: its sentence up to it, or its label and heads.
    pub label: String,
    /// The whole sentence or row.
    pub line: String,
    /// What the label may mean.
    pub subjects: Vec<Subject>,
    /// False for a deviation, a limit of a range, or a column of standard errors.
    pub is_estimate: bool,
    /// The unit printed right after it.
    pub own_unit: Option<String>,
}

impl Site {
    pub fn in_sentence(
        sentence: &str,
        number: Number,
        range: Range<usize>,
        evidence: Evidence,
    ) -> Self {
        let (before, after) = (&sentence[..range.start], &sentence[range.end..]);
        let named = subjects_in(before);
        // "V and CL were 4.8 L and 0.35 L/h, respectively" names each before any number.
        let considered = if sentence.contains("respectively") { named.len() } else { 1 };
        let mut subjects: Vec<Subject> =
            named.into_iter().rev().take(considered).flatten().copied().collect();
        if subjects.contains(&Subject::Lookalike) {
            subjects = vec![Subject::Lookalike];
        }
        Self {
            number,
            evidence,
            doubt: None,
            row_label: None,
            label: before.to_owned(),
            line: sentence.to_owned(),
            subjects,
            is_estimate: !is_spread(before, after),
            own_unit: unit_after(after),
        }
    }

    pub fn in_cell(
        table: &Table,
        cell: &Cell,
        number: Number,
        range: Range<usize>,
        evidence: Evidence,
    ) -> Self {
        let text = cell.text.with_scripts();
        let before = text[..range.start].rsplit('\n').next().unwrap_or_default();
        let texts = |cells: &mut dyn Iterator<Item = &Cell>| -> Vec<String> {
            cells.map(|cell| cell.text.with_scripts()).collect()
        };
        let row = texts(&mut table.row(cell.rows.start));
        let heads = texts(&mut table.column_heads(cell.columns.start));
        let mut labels =
            texts(&mut table.row(cell.rows.start).filter(|c| c.columns.start < cell.columns.start));
        labels
            .retain(|label| Number::parse_prefix(label).is_none() || label.parse::<Unit>().is_ok());
        labels.push(before.to_owned());
        let row_label = labels.join(" ").trim().to_owned();
        let group = evidence.row_group.clone().unwrap_or_default();

        // In a transposed table the parameters head the columns, sometimes again part-way down.
        let inner_head = (table.header_rows..cell.rows.start)
            .rev()
            .filter_map(|row| Some(table.cell(row, cell.columns.start)?.text.with_scripts()))
            .find(|above| !subjects_in(above).is_empty());
        let candidates = [row_label.clone(), inner_head.unwrap_or_else(|| heads.join(" ")), group];
        let first_named =
            |text: &String| subjects_in(text).first().map(|meanings| meanings.to_vec());
        let first_word = heads.last().and_then(|head| words(head).next()).map(str::to_lowercase);
        let is_precision = first_word.is_some_and(|word| cues::PRECISION.contains(&&*word));
        Self {
            number,
            evidence,
            doubt: None,
            subjects: candidates.iter().find_map(first_named).unwrap_or_default(),
            row_label: Some(row_label),
            label: candidates.join(" ; "),
            line: row.join(" | "),
            is_estimate: !is_precision
                && numbers(before).is_empty()
                && !is_spread(before, &text[range.end..]),
            own_unit: unit_after(&text[range.end..]),
        }
    }

    /// The unit as printed: the number's own, or else one of these dimensions from its label.
    pub fn unit(&self, dimensions: &[Dimension]) -> Option<String> {
        let from_label = || {
            // In prose, only brackets tie a unit to a name: `CL (L/h) was 3.2`.
            let openers: &[char] =
                if self.row_label.is_some() { &['(', '[', ',', ' '] } else { &['(', '['] };
            let mut read = 0;
            self.label.match_indices(openers).find_map(|(at, _)| {
                // The `min-1` of `mL min-1` is not a unit of its own.
                let text = self.label.get(at + 1..).filter(|_| at >= read)?;
                let (unit, length) = Unit::parse_prefix(text)?;
                read = at + 1 + length;
                dimensions.contains(&unit.dimension).then(|| tidied(&text[..length]))
            })
        };
        self.own_unit.clone().or_else(from_label)
    }

    /// Whether the sentence, or the row with its heads, holds one of `cues`.
    pub fn mentions(&self, cues: &[&str]) -> bool {
        Folded::new(&format!("{} {}", self.label, self.line)).has_any(cues)
    }

    /// Whether `value` is printed in the same sentence or row.
    pub fn is_beside(&self, value: f64) -> bool {
        numbers(&self.line).iter().any(|(number, _)| number.value == value)
    }
}

/// Whether a number between these texts is a deviation, a bound or the end of a range.
fn is_spread(before: &str, after: &str) -> bool {
    let before = before.trim_end();
    let is_digit = |c: char| c.is_ascii_digit();
    let ends_range =
        before.strip_suffix(['-', '–']).is_some_and(|rest| rest.trim_end().ends_with(is_digit));
    let starts_range = after
        .trim_start()
        .strip_prefix(['-', '–'])
        .is_some_and(|rest| rest.trim_start().starts_with(is_digit));
    ends_range
        || starts_range
        || ["±", "+/-", "+-", "<", ">", "≤", "≥"].iter().any(|sign| before.ends_with(sign))
}

/// The unit of a number, which may come after its deviation, its interval or a second number:
/// `3.2 ± 0.4 L/h`, `3.2 (2.8–3.6) L/h`, `3.2 and 4.1 L/h`.
fn unit_after(mut text: &str) -> Option<String> {
    const MOST_STEPS: usize = 4;
    for _ in 0..MOST_STEPS {
        text = text.trim_start_matches([' ', '\u{2009}']);
        if let Some((_, length)) = Unit::parse_prefix(text) {
            return Some(tidied(&text[..length]));
        }
        text = match text.strip_prefix(['(', '[']) {
            Some(bracketed) => bracketed.split_once([')', ']'])?.1,
            None => {
                let joints = ["±", "+/-", "+-", ", and", "and", ","];
                let next = joints.iter().find_map(|joint| text.strip_prefix(joint))?.trim_start();
                &next[Number::parse_prefix(next)?.1..]
            }
        };
    }
    None
}

/// A unit without the marks of its scripts, and without brackets around the whole of it.
fn tidied(unit: &str) -> String {
    let inner = unit.strip_prefix(['(', '[']).and_then(|unit| unit.strip_suffix([')', ']']));
    let unit = inner.filter(|inner| inner.parse::<Unit>().is_ok()).unwrap_or(unit);
    unit.replace(" ^{", "").replace("^{", "").replace('}', "")
}
