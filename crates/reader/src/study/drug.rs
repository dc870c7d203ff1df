//! The drug that a paper is about. No list of drugs would stay complete, so a word of the title,
//! or else of the abstract, is judged by its form, by its place, and by how often the abstract repeats it.

use std::sync::LazyLock;

use crate::{
    paper::Paper,
    terms::{SPECIES, TOPICS, Topic},
    vocabulary::phrases,
};

const DISTINCTIVE_STEM: usize = 6;
const COMMON_ENDING: usize = 3;
const CODE_NAME: usize = 4;
const BESIDE_PHARMACOKINETICS: usize = 4;
const IN_TITLE_OF_A_STUDY: usize = 2;
const IN_CAPTION: usize = 3;
const MOST_CAPTIONS: usize = 20;
const MOST_FOR_REPEATS: usize = 4;
const SHORTEST_NAME: usize = 6;
const ENOUGH: usize = 6;
/// Only this many bytes of an abstract are searched.
const LONGEST_SUMMARY: usize = 3000;
const WORD_BREAKS: [char; 8] = [' ', '/', ':', ',', '(', ')', '–', '—'];

struct Words {
    distinctive_endings: Vec<&'static str>,
    distinctive_starts: Vec<&'static str>,
    common_endings: Vec<&'static str>,
    common: Vec<&'static str>,
}

static WORDS: LazyLock<Words> = LazyLock::new(|| {
    let under = |heading| {
        let all = phrases(include_str!("../../vocabulary/drugs.txt"));
        all.filter(|(under, _)| *under == heading).map(|(_, word)| word).collect()
    };
    Words {
        distinctive_endings: under("distinctive ending"),
        distinctive_starts: under("distinctive start"),
        common_endings: under("common ending"),
        common: under("common"),
    }
});

pub(crate) fn drug(paper: &Paper<'_>) -> Option<String> {
    let summary: Vec<_> = paper.summary().map(|passage| passage.text()).collect();
    let summary = summary.join(" ");
    let summary = &summary[..summary.floor_char_boundary(LONGEST_SUMMARY)];
    // Of two drugs in a title, the one that was measured is in the captions of the results.
    let captions =
        paper.document.tables.iter().take(MOST_CAPTIONS).map(|table| table.caption.as_str());
    let captions: Vec<_> =
        captions.filter(|caption| TOPICS.find(caption).has(Topic::Pharmacokinetics)).collect();
    let captions = captions.join(" ").to_lowercase();
    let title = paper.document.title.as_deref().unwrap_or_default();
    let in_summary = || {
        paper.is_about(Topic::Pharmacokinetics).then(|| likeliest(summary, summary, &captions))?
    };
    let word = likeliest(&title[..title.floor_char_boundary(LONGEST_SUMMARY)], summary, &captions)
        .or_else(in_summary)?;
    // A title may capitalise every word, so the abstract's spelling is the drug's own.
    let lower = word.to_lowercase();
    Some(if summary.contains(&lower) { lower } else { word.to_owned() })
}

/// The word of `text` that is most like the name of a drug, if any is enough so.
fn likeliest<'a>(text: &'a str, summary: &str, captions: &str) -> Option<&'a str> {
    let is_title = text != summary;
    let summary = summary.to_lowercase();
    let words = text.split(WORD_BREAKS).map(|word| word.trim_matches(['.', '?', ';', '-']));
    let words: Vec<&str> = words.filter(|word| word.len() > 1).collect();
    let is_kinetics = |word: &&str| {
        TOPICS.match_at(word, 0).is_some_and(|found| found.term == Topic::Pharmacokinetics)
    };
    // The first uncommon word after "pharmacokinetics … of".
    let after_kinetics = words.iter().skip_while(|word| !is_kinetics(word));
    let subject = after_kinetics
        .skip_while(|word| !word.eq_ignore_ascii_case("of"))
        .find(|word| !is_common(word));

    let is_about_kinetics = words.iter().any(is_kinetics);
    let score = |at: usize| {
        let word = words[at];
        let (form, is_subject) = (form_score(word), is_title && subject == Some(&word));
        // A word with no telling form needs the surest place: "pharmacokinetics of lithium".
        if (form == 0 && !is_subject) || is_common(word) {
            return 0;
        }
        let lower = word.to_lowercase();
        let places = [
            (
                is_subject || (is_title && words.get(at + 1).is_some_and(is_kinetics)),
                BESIDE_PHARMACOKINETICS,
            ),
            (is_title && is_about_kinetics, IN_TITLE_OF_A_STUDY),
            (captions.contains(&lower), IN_CAPTION),
        ];
        let place: usize =
            places.into_iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum();
        form + place + summary.matches(&lower).take(MOST_FOR_REPEATS).count()
    };
    let (best, at) =
        (0..words.len()).rev().map(|at| (score(at), at)).max_by_key(|(score, _)| *score)?;
    (best >= ENOUGH).then(|| words[at])
}

/// The substance that a table's heads name: the paper's drug if they do, or else any other.
pub(super) fn named_in<'a>(heads: &'a str, drug: Option<&'a str>) -> Option<&'a str> {
    let mut words = heads.split(WORD_BREAKS);
    let is_the_drug = |drug: &&str| words.clone().any(|word| word.eq_ignore_ascii_case(drug));
    drug.filter(is_the_drug)
        .or_else(|| words.find(|word| form_score(word) >= CODE_NAME && !is_common(word)))
}

fn is_common(word: &str) -> bool {
    let is_listed =
        |word: &str| WORDS.common.iter().any(|common| word.eq_ignore_ascii_case(common));
    let is_known = |part: &str| {
        is_listed(part)
            || part.strip_suffix('s').is_some_and(is_listed)
            || !TOPICS.find(part).is_empty()
            || !SPECIES.find(part).is_empty()
    };
    word.split(['-', '‐']).any(is_known) || word.starts_with("CYP")
}

fn form_score(word: &str) -> usize {
    if word.len() < SHORTEST_NAME {
        return 0;
    }
    let ends_with = |ending: &str| {
        let tail = word
            .len()
            .checked_sub(ending.len())
            .filter(|&stem| stem > 2)
            .and_then(|stem| word.get(stem..));
        tail.is_some_and(|tail| tail.eq_ignore_ascii_case(ending))
    };
    let starts_with =
        |start: &str| word.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start));
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    if WORDS.distinctive_endings.iter().copied().any(ends_with)
        || WORDS.distinctive_starts.iter().copied().any(starts_with)
    {
        DISTINCTIVE_STEM
    } else if word.starts_with(char::is_alphabetic) && digits >= 3 {
        CODE_NAME
    } else if WORDS.common_endings.iter().copied().any(ends_with) {
        COMMON_ENDING
    } else {
        0
    }
}
