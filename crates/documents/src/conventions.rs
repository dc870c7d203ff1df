//! What papers have in common in every format: labels, headings and identifiers.

use crate::Text;

const ABSTRACT_HEADINGS: [&str; 3] = ["abstract", "summary", "synopsis"];

const REFERENCE_HEADINGS: [&str; 6] = [
    "references",
    "reference list",
    "references and notes",
    "bibliography",
    "literature cited",
    "works cited",
];

const MAIN_HEADINGS: [&str; 19] = [
    "introduction",
    "background",
    "methods",
    "method",
    "methodology",
    "materials and methods",
    "material and methods",
    "methods and materials",
    "patients and methods",
    "subjects and methods",
    "experimental",
    "results",
    "results and discussion",
    "discussion",
    "conclusion",
    "conclusions",
    "acknowledgments",
    "acknowledgements",
    "appendix",
];

/// What a well-known heading opens.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Abstract,
    Main,
    References,
}

/// The part that a heading opens, whatever its number, case and letter spacing.
pub(crate) fn part_named(heading: &str) -> Option<Part> {
    if heading.len() > 60 {
        return None;
    }
    let letters = |text: &str| -> String {
        text.chars().filter(|c| c.is_alphabetic()).map(|c| c.to_ascii_lowercase()).collect()
    };
    let unnumbered = heading.split_once(". ").filter(|(number, _)| is_roman(number));
    let name = letters(unnumbered.map_or(heading, |(_, name)| name));
    let is_in = |names: &[&str]| {
        names.iter().any(|known| known.bytes().filter(|&byte| byte != b' ').eq(name.bytes()))
    };
    let parts = [
        (&ABSTRACT_HEADINGS[..], Part::Abstract),
        (&MAIN_HEADINGS, Part::Main),
        (&REFERENCE_HEADINGS, Part::References),
    ];
    parts.into_iter().find(|(names, _)| is_in(names)).map(|(_, part)| part)
}

/// Whether a document's first line may be its title.
pub(crate) fn may_be_title(line: &str) -> bool {
    (20..300).contains(&line.len())
        && !line.ends_with(['.', ',', ':', ';'])
        && !line.contains('\t')
        // A running head has a year, a volume and pages.
        && line.matches(|c: char| c.is_ascii_digit()).count() < 7
        && table_label(line).is_none()
}

fn is_roman(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| "IVX".contains(c))
}

/// The label that opens a caption.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Label {
    /// The label in one spelling, such as `Table 2`.
    pub name: String,
    /// The byte at which the caption's own words start.
    pub caption_start: usize,
}

/// The label of a table's caption. A sentence such as "Table 2 shows…" has none.
pub(crate) fn table_label(text: &str) -> Option<Label> {
    label(text, "Table", &["table", "tab."])
}

/// A table's caption as its label and its own words.
pub(crate) fn split_caption(text: &Text) -> Option<(String, Text)> {
    let label = table_label(text.as_str())?;
    Some((label.name, text.tail(label.caption_start)))
}

/// The label of a figure's caption.
pub(crate) fn figure_label(text: &str) -> Option<Label> {
    label(text, "Figure", &["figure", "fig.", "fig"])
}

fn label(text: &str, noun: &str, spellings: &[&str]) -> Option<Label> {
    let qualified = ["supplementary ", "supplemental ", "appendix "]
        .iter()
        .find_map(|qualifier| strip_prefix_in_any_case(text, qualifier));
    let start = qualified.unwrap_or(text);
    let rest = spellings.iter().find_map(|word| strip_spaced_word(start, word))?.trim_start();

    let (number, rest) = rest.split_at(number_len(rest));
    if !(number.len() <= 5 && number.contains(|c: char| c.is_ascii_digit()) || is_roman(number)) {
        return None;
    }
    let words = rest.trim_start_matches([' ', '\n', '.', ':', '|', '-', '–', '—', '\u{FFFD}']);
    let is_punctuated = !rest[..rest.len() - words.len()].trim().is_empty();
    let first_word = words.split(' ').next().unwrap_or_default();
    let is_plain_word =
        !first_word.is_empty() && first_word.chars().all(|c| c.is_ascii_lowercase());
    let runs_on = is_plain_word && !first_word.starts_with("cont");
    if (runs_on && !is_punctuated) || words.starts_with([',', ')', ';', ']']) {
        return None;
    }
    let words = strip_prefix_in_any_case(words, "caption:").unwrap_or(words).trim_start();
    let qualifier = if qualified.is_some() { "Supplementary " } else { "" };
    Some(Label {
        name: format!("{qualifier}{noun} {number}"),
        caption_start: text.len() - words.len(),
    })
}

/// The length of a leading `2`, `S1`, `IV` or `3.1`.
fn number_len(text: &str) -> usize {
    let bytes = text.as_bytes();
    let is_part = |at: usize| {
        bytes[at].is_ascii_alphanumeric()
            || (bytes[at] == b'.' && bytes.get(at + 1).is_some_and(u8::is_ascii_digit))
    };
    (0..bytes.len()).take_while(|&at| is_part(at)).count()
}

/// Strips a word in any case, even if it is spaced out as in `T A B L E`.
fn strip_spaced_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    word.chars().try_fold(text, |rest, letter| {
        rest.trim_start_matches(' ').strip_prefix([letter, letter.to_ascii_uppercase()])
    })
}

/// Whether a caption or a line under a table says "continued", in one of its spellings.
#[cfg(feature = "pdf")]
pub(crate) fn says_continued(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphabetic());
    words.any(|word| {
        ["continued", "continues", "contd", "cont"]
            .iter()
            .any(|known| word.eq_ignore_ascii_case(known))
    })
}

fn strip_prefix_in_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Whether a paragraph after a table reads like one of its notes.
pub(crate) fn opens_footnote(text: &Text) -> bool {
    let string = text.as_str();
    let openings = ["abbreviation", "note", "data are", "values are", "legend", "*", "†", "‡", "§"];
    let first_word = string.split(' ').next().unwrap_or_default();
    let defines_terms = first_word.ends_with([',', ':']) && string.contains(';');
    text.marks().first().is_some_and(|mark| mark.range.start == 0)
        || openings.iter().any(|opening| strip_prefix_in_any_case(string, opening).is_some())
        || (defines_terms && first_word.chars().skip(1).any(char::is_uppercase))
}

/// Whether a cell holds figures and no words: `3.2`, `−0.4 (12%)` or `<0.001`, but not `95% CI`.
pub(crate) fn is_figure(text: &str) -> bool {
    let is_word = |word: &str| word.chars().nth(1).is_some();
    let start = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    start.starts_with(|c: char| c.is_ascii_digit())
        && !text.split(|c: char| !c.is_alphabetic()).any(is_word)
}

/// The first DOI in a text.
pub(crate) fn find_doi(text: &str) -> Option<String> {
    text.match_indices("10.").find_map(|(at, _)| {
        let digits = text[at + 3..].bytes().take(10).take_while(u8::is_ascii_digit).count();
        let suffix = text[at + 3 + digits..].strip_prefix('/').filter(|_| digits >= 4)?;
        let suffix = suffix.split(|c: char| !c.is_ascii_graphic() || "\"]".contains(c)).next()?;
        let suffix = suffix.trim_end_matches(['.', ',', ';', ')']);
        (!suffix.is_empty()).then(|| format!("{}/{suffix}", &text[at..at + 3 + digits]))
    })
}
