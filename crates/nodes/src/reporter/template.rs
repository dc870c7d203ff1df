//! The built-in summary: study, analysis, parameters, half-life, and any caveats.

use pk_schemas::{Extraction, Severity};

use super::facts::{Facts, Figure};
use crate::wording::listed;

const SEE_FINDINGS: &str = "the findings name points to check against the paper";

pub(super) fn write(extraction: &Extraction, facts: Option<&Facts<'_>>) -> String {
    let Some(facts) = facts else { return none_found(extraction) };
    let drug = facts.drug.unwrap_or("a drug whose name was not identified");
    let route = facts.route().map(|route| format!(" after {route}")).unwrap_or_default();
    let subjects = facts.subjects().map(|who| format!(" in {who}")).unwrap_or_default();
    let mut sentences = vec![
        format!("the paper describes the pharmacokinetics of {drug}{route}{subjects}"),
        format!("the values come from {}", facts.analysis()),
        stated(&facts.parameters),
        match (facts.no_half_life, &facts.half_lives[..]) {
            (None, derived) => format!("from these values, {}", stated(derived)),
            (Some(why), []) => format!("no half-life is derived, because {why}"),
            (Some(why), reported) => {
                format!("{}; none is derived, because {why}", stated(reported))
            }
        },
    ];
    let mut caveats: Vec<&str> = facts.caveats.iter().map(|caveat| &*caveat.clause).collect();
    caveats.extend(has_warnings(extraction).then_some(SEE_FINDINGS));
    if !caveats.is_empty() {
        sentences.push(caveats.join("; "));
    }
    sentences.iter().map(|clause| sentence(clause)).collect::<Vec<_>>().join(" ")
}

fn none_found(extraction: &Extraction) -> String {
    let of_drug = extraction.drug.as_ref().map(|drug| format!(" for {drug}")).unwrap_or_default();
    let advice = match has_warnings(extraction) {
        true => SEE_FINDINGS,
        false => "values that appear only in figures or supplements are not read",
    };
    format!(
        "No pharmacokinetic model was found{of_drug} in this paper. No clearance or volume of \
         distribution could be extracted from it. No half-life is derived. {}",
        sentence(advice)
    )
}

fn has_warnings(extraction: &Extraction) -> bool {
    extraction.findings.iter().any(|finding| finding.severity > Severity::Info)
}

fn stated(figures: &[Figure]) -> String {
    listed(figures.iter().map(|figure| format!("the {} is {}", figure.name, figure.shown)))
}

fn sentence(clause: &str) -> String {
    let mut letters = clause.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
