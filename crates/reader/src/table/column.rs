//! What each column of numbers holds, by its heads and its cells.

use pk_schemas::Level;

use super::{
    sheet::Sheet,
    spot::{are_same, joined},
};
use crate::{
    figure::Figure,
    terms::{HEADS, Head},
    vocabulary::{Match, Matches},
};

/// The words that make a column something other than one of estimates.
const OTHER_CONTENTS: [Head; 5] =
    [Head::BetweenSubject, Head::BetweenOccasion, Head::Comparison, Head::Source, Head::Count];

/// A column with only one of these for its head says when a row was measured.
const OCCASIONS: [&str; 8] = ["day", "week", "cycle", "period", "visit", "time", "dose", "cohort"];

/// Beside a median these are quartiles. Elsewhere they may be groups.
const QUARTILES: [&str; 10] =
    ["q1", "q3", "25%", "75%", "25th", "75th", "p25", "p75", "q25", "q75"];

pub(super) struct Column {
    pub content: Content,
    /// All its heads, joined.
    pub text: String,
    pub words: Matches<Head>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Content {
    Estimates,
    /// Of the estimates beside it.
    Variability(Level),
    /// An RSE, an interval or the like, of the column on its left.
    Spread(Head),
    /// Where each value was taken from.
    Sources,
    Other,
}

pub(super) fn columns(sheet: &Sheet<'_>) -> Vec<Column> {
    let column = |at: usize| {
        let text = joined(&sheet.heads[at]);
        let words = HEADS.find(&text);
        Column { content: content(sheet, at, &words), text, words }
    };
    (0..sheet.heads.len()).map(column).collect()
}

/// The columns that may say more of the estimates in column `at`: those on its right, or in a
/// table that puts each variability first, that one too.
pub(super) fn companions(columns: &[Column], at: usize) -> Vec<usize> {
    let is_variability = |at: &usize| matches!(columns[*at].content, Content::Variability(_));
    let is_main = |at: &usize| is_variability(at) || columns[*at].content == Content::Estimates;
    let mut main = (0..columns.len()).filter(is_main);
    let is_variability_first = main.next().is_some_and(|first| is_variability(&first))
        && main.next_back().is_some_and(|last| !is_variability(&last));
    let right = at + 1..columns.len();
    if !is_variability_first {
        return right.collect();
    }
    let left = (0..at).rev().take_while(|&at| columns[at].content != Content::Estimates);
    let start = left.filter(is_variability).last().unwrap_or(at);
    right.take_while(|at| !is_main(at)).chain(start..at).collect()
}

fn is_quartile(sheet: &Sheet<'_>, at: usize) -> bool {
    let innermost = |at: usize| Some(sheet.heads.get(at)?.last()?.text.to_lowercase());
    let mut near = (at.saturating_sub(3)..=at + 3).filter_map(innermost);
    innermost(at).is_some_and(|head| QUARTILES.contains(&head.as_str()))
        && near.any(|head| lead(&head) == Some(Head::Median))
}

fn content(sheet: &Sheet<'_>, at: usize, words: &Matches<Head>) -> Content {
    let heads = &sheet.heads[at];
    let spots = || {
        sheet.rows.iter().filter_map(|row| row.cells[at].as_ref()).filter(|spot| !spot.is_blank())
    };
    let is_mostly = |count: usize| 2 * count > spots().count();
    let is_interval = |text: &str, figure: &Figure| {
        figure.is_range
            || text.starts_with(['(', '['])
            || text[figure.end..].starts_with([',', ';'])
    };
    let figures = || spots().filter_map(|spot| Some((spot.text.as_str(), spot.figure.as_ref()?)));
    let has_values = figures().any(|(text, figure)| !is_interval(text, figure));

    // "Reference" also heads the values of a reference product.
    let is_measured = |(text, figure): (&str, &Figure)| {
        text[figure.span.clone()].contains('.') || !figure.asides.is_empty()
    };
    if words.has(Head::Source) && !figures().any(is_measured) {
        return Content::Sources;
    }
    let title = joined(heads).to_lowercase();
    let counts_rows = figures().nth(1).is_some()
        && figures().zip(1..).all(|((text, _), number)| text.parse() == Ok(number));
    if counts_rows
        || is_quartile(sheet, at)
        || OCCASIONS.contains(&title.split(" (").next().unwrap_or_default())
    {
        return Content::Other;
    }
    let mut on_the_left = sheet.rows.iter().filter_map(|row| row.cells[..at].last()?.as_ref());
    if on_the_left.any(|spot| spot.text == "±") {
        return Content::Spread(Head::StandardDeviation);
    }
    // The second column under one head: `Estimate (RSE)` with the RSE in a cell of its own.
    if at > 0 && are_same(heads, &sheet.heads[at - 1]) && has_values {
        return words
            .first_of(&Head::SPREADS)
            .filter(|_| !spots().any(|spot| spot.cell.columns.len() > 1))
            .map_or(Content::Other, Content::Spread);
    }
    let leads: Vec<Head> = heads.iter().filter_map(|head| lead(&head.text)).collect();
    let level = [(Head::BetweenSubject, Level::Subject), (Head::BetweenOccasion, Level::Occasion)];
    // "CV% for IIV" is led by its scale.
    let is_scale = matches!(leads[..], [Head::Cv | Head::StandardDeviation]);
    let is_named = |head: &Head| leads.contains(head) || (is_scale && words.has(*head));
    let level = level.into_iter().find(|(head, _)| is_named(head)).map(|(_, level)| level);
    match (leads.last().copied(), level) {
        _ if leads.contains(&Head::Comparison) => Content::Other,
        (Some(Head::Count), _) => Content::Other,
        (Some(Head::Cv | Head::StandardDeviation), Some(level)) => Content::Variability(level),
        (Some(spread), _) if Head::SPREADS.contains(&spread) => Content::Spread(spread),
        (_, Some(level)) => Content::Variability(level),
        _ if is_mostly(figures().filter(|(text, figure)| is_interval(text, figure)).count())
            && at > 0 =>
        {
            Content::Spread(Head::Interval)
        }
        _ => Content::Estimates,
    }
}

/// The word that says what a head's numbers are. In "Final model (RSE)" the bracket is about
/// the cells' own brackets, and so there is none.
pub(super) fn lead(head: &str) -> Option<Head> {
    let outside = head.split(['(', '[', '±']).find(|part| part.contains(char::is_alphabetic));
    let outside = outside.unwrap_or(head);
    let words = HEADS.find(outside);
    let is_lead = |found: &&Match<Head>| match found.term {
        // "Group A n = 6" and "Group P" are groups.
        Head::Count => outside.trim().len() == found.span.len(),
        Head::Comparison => found.span.len() > 1 || found.span.start == 0,
        Head::Source => false,
        term => [&Head::CENTRES[..], &Head::SPREADS, &OTHER_CONTENTS]
            .iter()
            .any(|terms| terms.contains(&term)),
    };
    let mut leads = words.iter().filter(is_lead).map(|found| found.term);
    let first = leads.next()?;
    // "Mean ratio" and "Estimated IIV" are not plain estimates.
    let narrower =
        leads.find(|next| OTHER_CONTENTS.contains(next) && Head::CENTRES.contains(&first));
    let of_variability = words
        .first_of(&[Head::Shrinkage, Head::RelativeError])
        .filter(|_| first == Head::BetweenSubject && !outside.contains(','));
    narrower.or(of_variability).or(Some(first))
}
