//! Earlier approved readings, as examples for a language model.
//!
//! They cannot put a value into a draft: whatever the model says is looked up in the paper at hand.

use pk_schemas::{Origin, Parameter};

use crate::library::ApprovedModel;

const PAPERS: usize = 2;
/// A longer quote would take room from the paper, and teach little.
const LONGEST_QUOTE: usize = 120;

pub(super) fn text<'a>(approved: impl Iterator<Item = &'a ApprovedModel>) -> String {
    let parameters = approved.take(PAPERS).flat_map(|example| &example.model.parameters);
    let usable =
        |p: &&Parameter| p.origin == Origin::Paper && p.evidence.quote.len() <= LONGEST_QUOTE;
    let line = |p: &Parameter| {
        format!("\n- {:?} was read as {}, {}", p.evidence.quote, p.name(), p.printed())
    };
    match parameters.filter(usable).map(line).collect::<String>() {
        lines if lines.is_empty() => lines,
        lines => format!(
            "\n\nExperts approved these readings of other papers. Use none of their values:{lines}"
        ),
    }
}
