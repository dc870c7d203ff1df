//! Variability and residual error in running text: "IIV was 32% for CL and 21% for V".

use pk_documents::Text;
use pk_schemas::{Dimension, Level, ResidualKind, Scale};

use super::{Mention, Statement, mention::mentions, sentences, value::values, without_references};
use crate::{
    entry::Role,
    measure::Name,
    terms::{CUES, Cue, HEADS, Head, MEASURES, QUALIFIERS, Qualifier},
    vocabulary::Matches,
};

/// The percentages of the sentences that name as many random effects as they give percentages.
pub(crate) fn spreads(text: &Text) -> Vec<(Role, Statement)> {
    let text = without_references(text);
    let mut spreads = Vec::new();
    for sentence in sentences(&text).filter(|sentence| text[sentence.clone()].contains('%')) {
        let words = &text[sentence.clone()];
        let (cues, qualifiers) = (CUES.find(words), QUALIFIERS.find(words));
        if cues.has_any(&[Cue::Change, Cue::Cited, Cue::Preliminary]) {
            continue;
        }
        let parameters = mentions(words, &MEASURES.find(words));
        let mut percentages = values(words, &parameters, &cues);
        percentages.retain(|value| value.figure.dimension() == Some(Dimension::Fraction));

        let lead = &words[..percentages.first().map_or(0, |first| first.figure.span.start)];
        if HEADS.find(lead).has(Head::Shrinkage) {
            continue;
        }

        let effect = |mention: Mention| {
            (
                Role::Variability(level_at(mention.span.start, &qualifiers), Scale::CvPercent),
                mention,
            )
        };
        let mut effects: Vec<_> = parameters.into_iter().map(effect).collect();
        if !effects.is_empty() && !qualifiers.has(Qualifier::BetweenSubject) {
            continue;
        }
        let is_residual =
            |span: &std::ops::Range<usize>| words[span.clone()].to_lowercase().contains("residual");
        if let Some(error) = qualifiers
            .iter()
            .find(|word| word.term == Qualifier::Residual && is_residual(&word.span))
        {
            let mention = Mention {
                name: Name::NOTHING,
                span: error.span.clone(),
                unit: None,
                is_weak: false,
            };
            effects.push((Role::Residual(ResidualKind::Proportional, Scale::CvPercent), mention));
        }
        effects.sort_by_key(|(_, mention)| mention.span.start);
        if effects.len() == percentages.len() {
            spreads.extend(effects.into_iter().zip(percentages).map(|((role, mention), value)| {
                (role, Statement::new(&mention, value.figure, &sentence))
            }));
        }
    }
    spreads
}

/// The level that was last named before a parameter.
fn level_at(at: usize, words: &Matches<Qualifier>) -> Level {
    let levels = [Qualifier::BetweenSubject, Qualifier::BetweenOccasion];
    match words.iter().rfind(|word| word.span.start < at && levels.contains(&word.term)) {
        Some(word) if word.term == Qualifier::BetweenOccasion => Level::Occasion,
        _ => Level::Subject,
    }
}
