//! Decides whether a model's summary may be shown.
//!
//! Refusing a good summary costs little, since the template takes its place. So whatever cannot
//! be matched to a fact is refused.

use pk_schemas::{Analysis, Dimension, Number, Route, Unit};

use super::facts::Facts;
use crate::wording::{Folded, Subject, numbers, sentences, subjects_in, words};

/// The starts of words about efficacy, dosing and safety, and of words that guess.
#[rustfmt::skip]
const SPECULATION: &[&str] = &[
    "efficac", "effective", "therap", "treat", "benefi", "potent", "respons", "cure", "safe",
    "toxic", "tolera", "adverse", "side effect", "risk", "harm", "dosing", "dosage", "regimen",
    "daily", "weekly", "monthly", "twice", "adjust", "titrat", "accumulat", "recommend", "suitab",
    "favo", "promising", "should", "suggest", "support", "imply", "implies", "likely", "may ",
    "might", "could be", "approv", "used to", "used for", "used in",
];
const COUNTS: [&str; 3] = ["one", "two", "three"];
#[rustfmt::skip]
const NUMBER_WORDS: &[&str] = &[
    "zero", "two ", "three", "four", "five", "six", "seven", "eight", "nine", "ten ", "eleven",
    "twelve", "thirt", "fift", "twent", "forty", "hundred", "thousand", "million", "dozen", "fold",
    "minute", "hour", "day", "week", "month", "year", "liter ", "liters", "litre",
];
/// The only words that may hold a digit: `Q2`, and the two halves of `t1/2`.
const SYMBOLS: &[&str] = &["q2", "vp2", "v1", "v2", "t1", "2", "t½"];
/// Every sentence is about a quantity, or one of these.
#[rustfmt::skip]
const TOPICS: &[&str] = &[
    "pharmacokinetic", "pk ", "model", "analys", "value", "parameter", "estimate", "result",
    "paper", "stud", "data", "review", "subjects", "administ", "eliminat",
];

/// Why a summary is refused.
pub(super) struct Refusal {
    pub fault: &'static str,
    /// The words at fault. They go back to the model, but never to the user.
    pub detail: String,
}

fn refuse<T>(fault: &'static str, detail: impl ToString) -> Result<T, Refusal> {
    Err(Refusal { fault, detail: detail.to_string() })
}

pub(super) fn check(summary: &str, facts: &Facts<'_>) -> Result<(), Refusal> {
    // A name such as 5-fluorouracil holds no number, and no claim.
    let text = facts.drug.map_or_else(|| summary.to_owned(), |drug| without_name(summary, drug));
    let sentences: Vec<&str> = sentences(&text).into_iter().map(|range| &text[range]).collect();
    let mut stated = Vec::new();
    for sentence in &sentences {
        let other_words = check_numbers(sentence, facts, &mut stated)?;
        check_wording(&other_words, facts)?;
    }
    check_complete(summary, facts, &stated)?;
    check_form(&text, &sentences)
}

fn without_name(summary: &str, name: &str) -> String {
    let (mut text, lower) = (summary.to_owned(), summary.to_ascii_lowercase());
    for (at, found) in lower.rmatch_indices(&name.to_ascii_lowercase()) {
        text.replace_range(at..at + found.len(), "Drug");
    }
    text
}

/// Matches each number to a fact, notes which, and returns the sentence's other words.
fn check_numbers(
    sentence: &str,
    facts: &Facts<'_>,
    stated: &mut Vec<usize>,
) -> Result<String, Refusal> {
    let (mut other_words, mut read) = (String::new(), 0);
    for (number, range) in numbers(sentence) {
        // This is the 70 of `L/h/70 kg`, or the 1 of `1/h`.
        if range.start < read {
            continue;
        }
        let after = &sentence[range.end..];
        let (unit, length) = leading_unit(after);
        other_words.extend([&sentence[read..range.start], " "]);
        read = range.end + length;

        let next_words: Vec<&str> = words(after).take(3).collect();
        if unit.is_none() && next_words.first().is_some_and(|word| word.starts_with("compartment"))
        {
            check_compartments(number.value, facts)?;
        } else if unit.is_some() || !counts_subjects(number, &next_words, facts) {
            let quoted = &sentence[range.start..read];
            stated.push(find_figure(sentence, range.start, (number.value, unit), quoted, facts)?);
        }
    }
    Ok(other_words + &sentence[read..])
}

/// The unit that follows a number, and the bytes up to its end.
fn leading_unit(text: &str) -> (Option<Unit>, usize) {
    let bare = text.trim_start_matches([' ', '-']);
    match Unit::parse_prefix(bare) {
        Some((unit, length)) => (Some(unit), text.len() - bare.len() + length),
        None => (None, 0),
    }
}

fn counts_subjects(number: Number, next_words: &[&str], facts: &Facts<'_>) -> bool {
    let people =
        ["subject", "adult", "patient", "participant", "volunteer", "individual", "animal"];
    facts.model.population.subjects.map(f64::from) == Some(number.value)
        && Folded::new(&next_words.join(" ")).has_any(&people)
}

/// The index of the figure that has this value and unit, and that the sentence names before `at`.
fn find_figure(
    sentence: &str,
    at: usize,
    value: (f64, Option<Unit>),
    quoted: &str,
    facts: &Facts<'_>,
) -> Result<usize, Refusal> {
    let given: Vec<_> =
        facts.figures().map(|figure| (figure.subject, reading(&figure.shown))).collect();
    if !given.iter().any(|(_, given)| given.is_some_and(|(number, _)| number == value.0)) {
        return refuse("it has a number that it was not given", quoted);
    }
    let mut named = subjects_in(&sentence[..at]).into_iter().rev().map(|meanings| meanings[0]);
    let subject = match sentence.contains("respectively") {
        true => named.find(|&subject| dimension(subject) == value.1.map(|unit| unit.dimension)),
        false => named.next(),
    };
    match given.iter().position(|&(is, given)| Some(is) == subject && given == Some(value)) {
        Some(index) => Ok(index),
        None => refuse("it has a number with the wrong quantity or unit", quoted),
    }
}

fn reading(shown: &str) -> Option<(f64, Option<Unit>)> {
    let (number, length) = Number::parse_prefix(shown)?;
    Some((number.value, leading_unit(&shown[length..]).0))
}

fn dimension(subject: Subject) -> Option<Dimension> {
    match subject {
        Subject::Parameter(kind) => Some(kind.dimension()),
        Subject::HalfLife | Subject::DistributionHalfLife => Some(Dimension::Time),
        Subject::TotalVolume | Subject::Lookalike => None,
    }
}

fn check_compartments(count: f64, facts: &Facts<'_>) -> Result<(), Refusal> {
    match facts.model.compartments.map(f64::from) == Some(count) {
        true => Ok(()),
        false => refuse("it misstates the analysis", facts.analysis()),
    }
}

/// Checks a sentence from which the numbers and their units have been taken.
fn check_wording(sentence: &str, facts: &Facts<'_>) -> Result<(), Refusal> {
    let mut sentence = words(sentence).collect::<Vec<_>>().join(" ").to_lowercase();
    // This stock phrase of a derived value is not about what the drug is used for.
    sentence = sentence.replace("used to de", "de").replace("one to three", "");
    for (count, word) in (1..).zip(COUNTS) {
        let phrase = format!("{word} compartment");
        if sentence.contains(&phrase) {
            check_compartments(f64::from(count), facts)?;
            sentence = sentence.replace(&phrase, "");
        }
    }
    let folded = Folded::new(&sentence);
    if let Some(cue) = folded.find(SPECULATION) {
        return refuse("it speculates, or speaks of efficacy, dosing or safety", cue.trim());
    }
    if let Some(cue) = folded.find(NUMBER_WORDS) {
        return refuse("it has an amount in words", cue.trim());
    }
    let hides_number = |word: &&str| word.contains(char::is_numeric) && !SYMBOLS.contains(word);
    if let Some(word) = words(&sentence).find(hides_number) {
        return refuse("it has a number that it was not given", word);
    }
    let could_be = |route| [Some(route), Some(Route::Mixed)].contains(&facts.model.route);
    let analysis = facts.model.analysis;
    let claims: [(&[&str], bool); 5] = [
        (&["intraven", "iv "], could_be(Route::Iv)),
        (&["oral"], could_be(Route::Oral)),
        (&["subcutan", "intramusc", "topical", "inhal"], could_be(Route::Other)),
        (&["non compartmental", "noncompartmental"], analysis == Some(Analysis::NonCompartmental)),
        (
            &["population model", "population pharmacokinetic"],
            analysis == Some(Analysis::Population),
        ),
    ];
    match claims.into_iter().find_map(|(cues, holds)| folded.find(cues).filter(|_| !holds)) {
        Some(cue) => refuse("it misstates the route or the analysis", cue.trim()),
        None => Ok(()),
    }
}

fn check_complete(summary: &str, facts: &Facts<'_>, stated: &[usize]) -> Result<(), Refusal> {
    let folded = Folded::new(summary);
    let is_key = |subject| match subject {
        Subject::Parameter(kind) => kind.is_disposition(),
        other => other == Subject::HalfLife,
    };
    let mut figures = facts.figures().enumerate();
    if let Some((_, figure)) = figures.find(|(at, f)| is_key(f.subject) && !stated.contains(at)) {
        return refuse("it leaves out a key number", &figure.name);
    }
    if let Some(drug) = facts.drug.filter(|drug| !folded.has_phrase(drug)) {
        return refuse("it does not name the drug", drug);
    }
    let is_apparent = facts.model.parameters.iter().any(|parameter| parameter.apparent);
    if is_apparent != (folded.has_any(&["apparent"]) || summary.contains("/F")) {
        return refuse("it misstates whether the values are apparent", "see the facts");
    }
    match facts.caveats.iter().find(|caveat| !folded.has_any(caveat.cues)) {
        Some(caveat) => refuse("it leaves out a caveat", &caveat.clause),
        None => Ok(()),
    }
}

fn check_form(text: &str, sentences: &[&str]) -> Result<(), Refusal> {
    let is_markup = |c: char| c.is_control() || "#*<>|`[]".contains(c);
    let repeats = (1..sentences.len()).any(|at| sentences[..at].contains(&sentences[at]));
    let is_prose = !text.contains(is_markup) && !text.contains(" - ") && text.ends_with('.');
    if !is_prose || repeats || !(4..=5).contains(&sentences.len()) {
        return refuse("it is not four or five plain sentences", "no markup, lists or repeats");
    }
    let strays = |sentence: &&&str| {
        subjects_in(sentence).is_empty() && !Folded::new(sentence).has_any(TOPICS)
    };
    match sentences.iter().find(strays) {
        Some(sentence) => refuse("it strays from the facts", sentence),
        None => Ok(()),
    }
}
