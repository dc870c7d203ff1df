//! The drug that a paper is about. No list of drugs would stay complete, so a word of the title
//! is judged by its form, by its place, and by how often the abstract repeats it.

use std::sync::LazyLock;

use crate::{
    paper::Paper,
    terms::{SPECIES, TOPICS, Topic},
    vocabulary::phrases,
};

const DISTINCTIVE_ENDING: usize = 6;
const COMMON_ENDING: usize = 3;
const CODE_NAME: usize = 4;
const BESIDE_PHARMACOKINETICS: usize = 4;
const MOST_FOR_REPEATS: usize = 4;
const ENOUGH: usize = 6;
/// A paper without a title is judged by this many bytes of its opening.
const OPENING: usize = 300;

const WORD_BREAKS: [char; 8] = [' ', '/', ':', ',', '(', ')', '–', '—'];

static WORDS: LazyLock<Vec<(&str, &str)>> =
    LazyLock::new(|| phrases(include_str!("../../vocabulary/drugs.txt")).collect());

pub(crate) fn drug(paper: &Paper<'_>) -> Option<String> {
    let summary: Vec<_> = paper.summary().map(|passage| passage.text()).collect();
    let summary = summary.join(" ");
    let title = paper.document.title.as_deref().unwrap_or(&summary);
    let title = &title[..title.floor_char_boundary(OPENING)];
    let lower_summary = summary.to_lowercase();

    let words: Vec<&str> = title
        .split(WORD_BREAKS)
        .map(|word| word.trim_matches(['.', '?', ';']))
        .filter(|word| word.len() > 1)
        .collect();
    let is_kinetics = |word: &str| TOPICS.find(word).has(Topic::Pharmacokinetics);
    let mut is_awaited = false;
    let mut best: Option<(usize, &str)> = None;
    for (at, &word) in words.iter().enumerate() {
        is_awaited |= word.eq_ignore_ascii_case("of")
            && words[..at].iter().any(|word| is_kinetics(word))
            && best.is_none();
        if is_common(word) {
            continue;
        }
        let is_beside = std::mem::take(&mut is_awaited)
            || words.get(at + 1).is_some_and(|next| is_kinetics(next));
        let form = form_score(word) + if is_beside { BESIDE_PHARMACOKINETICS } else { 0 };
        let score = if form == 0 {
            0
        } else {
            form + lower_summary.matches(&word.to_lowercase()).take(MOST_FOR_REPEATS).count()
        };
        if score >= ENOUGH && best.is_none_or(|(most, _)| score > most) {
            best = Some((score, word));
        }
    }
    // A title may capitalise every word, so the abstract's spelling is the drug's own.
    let (_, word) = best?;
    let lower = word.to_lowercase();
    Some(if summary.contains(&lower) { lower } else { word.to_owned() })
}

/// The substance that a table's heads name: the paper's drug if they do, or else any other.
pub(super) fn named_in<'a>(heads: &'a str, drug: Option<&'a str>) -> Option<&'a str> {
    let mut words = heads.split(WORD_BREAKS);
    let is_the_drug = |drug: &&str| words.clone().any(|word| word.eq_ignore_ascii_case(drug));
    drug.filter(is_the_drug)
        .or_else(|| words.find(|word| form_score(word) >= CODE_NAME && !is_common(word)))
}

fn listed(heading: &str) -> impl Iterator<Item = &'static str> {
    WORDS.iter().filter(move |(under, _)| *under == heading).map(|(_, word)| *word)
}

fn is_common(word: &str) -> bool {
    let is_listed = |word: &str| {
        listed("common").any(|common| {
            word.eq_ignore_ascii_case(common)
                || word.strip_suffix('s').is_some_and(|stem| stem.eq_ignore_ascii_case(common))
        })
    };
    let is_known = |part: &str| {
        is_listed(part) || !TOPICS.find(part).is_empty() || !SPECIES.find(part).is_empty()
    };
    word.split(['-', '‐']).any(is_known) || word.starts_with("CYP")
}

fn form_score(word: &str) -> usize {
    let lower = word.to_lowercase();
    let ends_as = |heading| {
        listed(heading).any(|ending| lower.len() > ending.len() + 2 && lower.ends_with(ending))
    };
    if ends_as("distinctive ending") {
        DISTINCTIVE_ENDING
    } else if word.starts_with(char::is_alphabetic)
        && word.bytes().filter(u8::is_ascii_digit).count() >= 3
    {
        CODE_NAME
    } else if ends_as("common ending") {
        COMMON_ENDING
    } else {
        0
    }
}
