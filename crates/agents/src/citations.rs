//! Checks on what a model writes about sources. The first source is `[S1]`, the second `[S2]`.
//!
//! The letter tells a citation from an interval such as `[1, 3]`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use pk_tools::Source;
use pk_tools::bluesky::links;
use regex::Regex;

macro_rules! patterns {
    ($($name:ident = $pattern:literal;)*) => {
        $(static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("valid"));)*
    };
}

patterns! {
    BRACKETS = r"\[[^\[\]]*\]|\(S[0-9]+(?:[,; –-]+S?[0-9]+)*\)";
    LABELS = r"\bS([0-9]{1,9})(?: ?[–-] ?S?([0-9]{1,9}))?\b";
    BARE_LABEL = r"\[[0-9]+\]";
    ID = r"(10\.[0-9]{4,}/\S*[[:alnum:]])|(PMC[0-9]+)|PMID:? ?([0-9]+)|(www\.\S*[[:alnum:]])";
    AUTHOR = r"(\p{Lu}\p{Ll}[\p{L}'-]*)(?: \p{Lu}{1,3})?,? et al\b";
    NUMBER = r"[0-9]+(?:[.,·][0-9]+)*";
}

/// The label of the source at an index.
pub(crate) fn label(index: usize) -> String {
    format!("S{}", index + 1)
}

/// The indices of the sources that a text cites, or what it cites that was never retrieved.
pub(crate) fn cited(text: &str, sources: &[Source]) -> Result<BTreeSet<usize>, String> {
    let unknown = |what: &str| format!("it cites {what}, which is not among the sources retrieved");
    if let Some(reference) = foreign_reference(text, sources) {
        return Err(unknown(reference));
    }
    if let Some(bare) = BARE_LABEL.find(text) {
        return Err(format!("{} is no source's label: write one as [S1]", bare.as_str()));
    }
    let mut indices = BTreeSet::new();
    for labels in BRACKETS.find_iter(text).flat_map(|inside| LABELS.captures_iter(inside.as_str()))
    {
        let number = |group| labels.get(group).and_then(|digits| digits.as_str().parse().ok());
        let first: usize = number(1).unwrap_or_default();
        let last = number(2).unwrap_or(first);
        if first == 0 || first > last || last > sources.len() {
            return Err(unknown(&labels[0]));
        }
        indices.extend(first - 1..last);
    }
    Ok(indices)
}

/// A link, id or author that belongs to none of the sources.
fn foreign_reference<'t>(text: &'t str, sources: &[Source]) -> Option<&'t str> {
    let group = |found: regex::Captures<'t>| Some(found.iter().flatten().last()?.as_str());
    // A source's text is left out, since a link in it leads to something that was not retrieved.
    let is_retrieved = |id: &str| match id.parse::<u64>() {
        Ok(pmid) => sources.iter().any(|source| source.url.ends_with(&format!("/{pmid}"))),
        Err(_) => sources.iter().any(|source| holds(&source.url, id) || holds(&source.details, id)),
    };
    let is_named = |name| sources.iter().any(|s| holds(&s.details, name) || holds(&s.text, name));
    let mut ids = links(text).chain(ID.captures_iter(text).filter_map(group));
    let mut authors = AUTHOR.captures_iter(text).filter_map(group);
    ids.find(|id| !is_retrieved(id)).or_else(|| authors.find(|name| !is_named(name)))
}

/// PMC123 is not in PMC1234.
fn holds(text: &str, part: &str) -> bool {
    text.match_indices(part).any(|(start, _)| {
        !text[..start].ends_with(char::is_alphanumeric)
            && !text[start + part.len()..].starts_with(char::is_alphanumeric)
    })
}

/// A warning about the numbers in a text that none of these sources prints, if there are any.
pub(crate) fn doubts<'s>(
    text: &str,
    sources: impl IntoIterator<Item = &'s Source>,
) -> Option<String> {
    let fields = sources.into_iter().flat_map(|s| [&s.title, &s.details, &s.text, &s.url]);
    let printed: BTreeSet<_> = fields.flat_map(|field| numbers(field)).collect();
    let text = LABELS.replace_all(text, "");
    let unprinted: BTreeSet<_> =
        numbers(&text).filter(|number| !printed.contains(number)).collect();
    let listed = Vec::from_iter(unprinted).join(", ");
    (!listed.is_empty())
        .then(|| format!("Check these numbers, which no cited source prints: {listed}"))
}

/// Some journals raise the decimal point.
fn numbers(text: &str) -> impl Iterator<Item = String> {
    NUMBER.find_iter(text).map(|number| number.as_str().replace('·', "."))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sources() -> Vec<Source> {
        let source = |number| Source {
            title: "Drugamab".into(),
            url: format!("https://example.org/MED/10{number}"),
            details: format!("Example A et al., doi:10.5555/d.{number}, PMC77{number}"),
            text: "CL was 0·35 L/h. More at https://elsewhere.example/x".into(),
        };
        (1..=3).map(source).collect()
    }

    #[test]
    fn labels_are_read_alone_in_lists_and_in_ranges() {
        for (text, expected) in [
            ("CL is low [S2].", vec![1]),
            ("[S1, S3] and (S1)", vec![0, 2]),
            ("[see S1–3]", vec![0, 1, 2]),
            ("S9 fractions, IQR [2, 40], Table S7", vec![]),
            (
                "Example et al. (10.5555/d.1, PMC772, PMID: 103), https://example.org/MED/101.",
                vec![],
            ),
        ] {
            assert_eq!(Vec::from_iter(cited(text, &sources()).unwrap()), expected, "{text}");
        }
    }

    #[test]
    fn whatever_was_not_retrieved_is_refused() {
        for text in [
            "[S4]",
            "[S0]",
            "(S1, S9)",
            "[S2-S999999999]",
            "[2]",
            "Invented et al. (2020)",
            "doi:10.5555/d.9",
            "PMC77",
            "PMID 10",
            "www.invented.example",
            "https://example.org/MED/10",
            "https://elsewhere.example/x",
        ] {
            assert!(cited(text, &sources()).is_err(), "{text}");
        }
    }

    #[test]
    fn a_number_that_no_source_prints_is_doubted() {
        assert_eq!(doubts("CL is 0.35 L/h [S9].", &sources()), None);
        assert!(doubts("CL is 0.3 or 35 L/h.", &sources()).unwrap().ends_with(": 0.3, 35"));
    }
}
