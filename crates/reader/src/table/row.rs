//! What each row is, by its own label and by the headings and rows above it.

use pk_schemas::{CovariateForm, Dimension, FeatureKind, Level, ResidualKind, Scale, Unit};

use super::{
    column::lead,
    label::Label,
    sheet::{Row, Sheet, joined},
};
use crate::{
    entry::Role,
    equation::{Equation, equations},
    measure::{Measure, Name},
    terms::{HEADS, Head, QUALIFIERS, Qualifier},
    vocabulary::Matches,
};

const EFFECTS: [Qualifier; 2] = [Qualifier::Effect, Qualifier::Exponent];
const MOST_EQUATIONS: usize = 50;
const MOST_NAMES_SEEN: usize = 50;

/// A row of numbers, understood.
pub(super) struct Meaning<'a> {
    pub row: &'a Row<'a>,
    pub label: Label,
    pub role: Role,
    /// The analyte or the arm of the study.
    pub group: Option<String>,
    /// The latest heading of any kind.
    pub heading: Option<String>,
}

/// The kind of rows under a heading.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    Typical,
    Variability(Level),
    Residual,
    Effects,
}

/// What the rows above say about the next.
struct Above {
    section: Section,
    /// All the words of the section's heading row, which may give the scale.
    section_words: Matches<Qualifier>,
    group: Option<String>,
    heading: Option<String>,
    /// A heading that names a parameter, for the rows below to inherit.
    parent: Option<Label>,
    latest_typical: Name,
    /// The names that have had a row with a proper unit in this group.
    seen: Vec<Name>,
}

/// `notes` are the caption and the footnotes. `formulas` gives the paper's displayed equations.
pub(super) fn meanings<'a>(
    sheet: &'a Sheet<'a>,
    notes: &str,
    formulas: impl Fn() -> String,
) -> Vec<Meaning<'a>> {
    let stubs: Vec<String> = sheet.rows.iter().map(|row| joined(&row.stub)).collect();
    let mut labels: Vec<Label> = stubs.iter().map(|stub| Label::read(stub)).collect();
    let has_bare_theta = labels.iter().any(|label| label.theta.is_some());
    let sources = if has_bare_theta {
        format!("{}\n{notes}\n{}", stubs.join("\n").replace('|', "\n"), formulas())
    } else {
        String::new()
    };
    let equations: Vec<_> = equations(&sources).take(MOST_EQUATIONS).collect();
    // A unit may have a row to itself, below its label.
    for at in 1..labels.len() {
        if labels[at - 1].unit.is_none()
            && stubs[at].starts_with(['(', '['])
            && !labels[at].is_named()
        {
            labels[at - 1].unit = labels[at].unit.take();
        }
    }

    let mut above = Above::new();
    let mut meanings = Vec::new();
    for ((row, mut label), stub) in sheet.rows.iter().zip(labels).zip(&stubs) {
        label.define(stub, notes);
        let mut units =
            row.cells.iter().flatten().filter_map(|spot| spot.figure.as_ref()?.unit.as_ref());
        label.has_unit_in_cells = units.any(|printed| label.fits(printed.unit));
        if !row.cells.iter().flatten().any(|spot| spot.starts_with_a_number()) {
            above.take_heading(row, label);
            continue;
        }
        above.take_spanning_cell(row);
        let role = above.role(row, &mut label, &equations);
        let (group, heading) = (above.group.clone(), above.heading.clone());
        meanings.extend(role.map(|role| Meaning { row, label, role, group, heading }));
    }
    meanings
}

impl Above {
    fn new() -> Self {
        Self {
            section: Section::Typical,
            section_words: QUALIFIERS.find(""),
            group: None,
            heading: None,
            parent: None,
            latest_typical: Name::NOTHING,
            seen: Vec::new(),
        }
    }

    fn take_heading(&mut self, row: &Row<'_>, label: Label) {
        let Some(first) = row.stub.first() else { return };
        // "CL | NA | NA" is a row without values.
        let is_empty_row = row.cells.iter().flatten().any(|spot| spot.is_blank());
        if is_empty_row && label.is_named() {
            self.parent = None;
            return;
        }
        self.heading = Some(first.printed.clone());
        let section = section_of(&label.words);
        // An unknown measure, such as "Recovery (IU/mL)", still heads its own statistics.
        if section.is_none() && (label.is_named() || label.unit.is_some()) {
            self.parent = Some(label);
            return;
        }
        let is_a_fit = HEADS.find(&first.text).has_any(&[Head::Final, Head::Preliminary])
            && !label.words.has(Qualifier::Structural);
        let names_a_group = match section {
            None => true,
            Some(Section::Typical) => !label.name.variant.is_empty(),
            Some(_) => is_a_fit,
        };
        if names_a_group {
            self.group = Some(first.printed.clone());
            self.seen.clear();
        }
        if let Some(section) = section {
            let others: Vec<_> = row.cells.iter().flatten().cloned().collect();
            self.section = section;
            self.section_words =
                QUALIFIERS.find(&format!("{} | {}", joined(&row.stub), joined(&others)));
        }
        self.parent = label.is_named().then_some(label);
    }

    /// A first cell that spans several rows is a heading for them.
    fn take_spanning_cell(&mut self, row: &Row<'_>) {
        let [first, _, ..] = &row.stub[..] else { return };
        if first.cell.rows.len() == 1 || self.heading.as_ref() == Some(&first.printed) {
            return;
        }
        let label = Label::read(&first.text);
        if !label.is_named() {
            self.take_heading(&Row { stub: vec![first.clone()], cells: Vec::new() }, label);
        }
    }

    /// The row's role. A label that names nothing may take its name from above.
    fn role(
        &mut self,
        row: &Row<'_>,
        label: &mut Label,
        equations: &[Equation<'_>],
    ) -> Option<Role> {
        let own_section = section_of(&label.words)
            .filter(|section| matches!(section, Section::Variability(_) | Section::Residual));
        let is_about_values = own_section.is_none()
            && self.section == Section::Typical
            && last_lead(row).is_some_and(|lead| !Head::CENTRES.contains(&lead));
        // A name that spans the rows "n", "Mean" and "SD".
        if is_about_values
            && matches!(&row.stub[..], [_, .., last] if is_only_statistics(&last.text))
        {
            return None;
        }
        let is_first_theta = bind_theta(label, equations);
        let is_covariate = label.name.measure == Measure::Physiology;
        match (&self.parent, label.is_named() && !is_covariate) {
            (_, true) => {
                self.parent =
                    self.parent.take().filter(|parent| parent.name.measure == label.name.measure)
            }
            (_, false)
                if matches!(own_section, Some(Section::Variability(_)))
                    && label.name.variant.is_empty() =>
            {
                label.name = self
                    .parent
                    .as_ref()
                    .map_or(&self.latest_typical, |parent| &parent.name)
                    .clone();
            }
            (Some(parent), false) if own_section.is_none() && !is_about_values => {
                label.name = Name { variant: label.name.variant.clone(), ..parent.name.clone() };
            }
            _ => {}
        }
        let has_own_unit = label.has_fitting_unit();
        let is_new = !self
            .seen
            .iter()
            .any(|seen| (seen.measure, seen.index) == (label.name.measure, label.name.index));
        // A proper unit on a new parameter shows that the section above has ended.
        let has_ended =
            has_own_unit && own_section.is_none() && (is_new || self.section == Section::Residual);
        if has_ended && !matches!(self.section, Section::Variability(_) if self.seen.len() > 1) {
            self.section = Section::Typical;
        }
        let scale =
            scale_of(&label.words).or(scale_of(&self.section_words)).unwrap_or(Scale::Unclear);
        if let Some(partner) = label
            .partner
            .clone()
            .filter(|_| is_covariance(label, own_section.unwrap_or(self.section)))
        {
            return Some(Role::Covariance(partner, scale));
        }
        let is_error_term = !label.is_named()
            && residual_kind(&label.words).is_some()
            && !label.words.has_any(&EFFECTS);
        match own_section.unwrap_or(self.section) {
            Section::Variability(level) if label.is_named() => {
                return Some(Role::Variability(level, scale));
            }
            Section::Variability(_) if !is_error_term => return None,
            Section::Residual if !label.name.measure.is_structural() => {}
            _ if is_error_term => {}
            section => return self.fixed_effect(label, section, is_first_theta, is_new),
        }
        let kind = residual_kind(&label.words)
            .or(residual_kind(&self.section_words).filter(|_| self.section == Section::Residual));
        Some(Role::Residual(kind.unwrap_or(ResidualKind::Unclear), scale))
    }

    /// A typical value, or an effect on one.
    fn fixed_effect(
        &mut self,
        label: &mut Label,
        section: Section,
        is_first_theta: Option<bool>,
        is_new: bool,
    ) -> Option<Role> {
        let words = &label.words;
        let features = [
            (Qualifier::Maturation, FeatureKind::Maturation),
            (Qualifier::TimeVarying, FeatureKind::TimeVaryingClearance),
        ];
        let feature = features.into_iter().find(|(word, _)| words.has(*word));
        if let Some((_, kind)) = feature
            .filter(|_| !(label.has_fitting_unit() && is_new && label.name.measure.is_structural()))
        {
            return Some(Role::Feature(kind));
        }
        let unit = label.unit.as_ref().and_then(|unit| unit.parse::<Unit>().ok());
        if !label.is_named() {
            // Kept, so that a reviewer hears of a flow or a volume that was not understood.
            let is_notable = unit
                .is_some_and(|unit| matches!(unit.dimension, Dimension::Flow | Dimension::Volume));
            return is_notable.then_some(Role::Typical);
        }
        // "CL (CV%)" below "CL (L/h)".
        let is_percent = words.has(Qualifier::Cv)
            && !label.has_fitting_unit()
            && !label.name.measure.is_dimensionless();
        if is_percent
            && !is_new
            && label.name.variant.is_empty()
            && !words.has_any(&EFFECTS)
            && self.parent.is_none()
        {
            return Some(Role::Variability(Level::Subject, Scale::CvPercent));
        }
        let looks_like_effect =
            words.has_any(&EFFECTS) || words.has(Qualifier::Covariate) || label.names_physiology;
        let is_effect = match is_first_theta {
            Some(is_first) => !is_first,
            None if label.has_fitting_unit() => {
                words.has_any(&EFFECTS) && (!is_new || label.name.measure.is_dimensionless())
            }
            None if self.parent.is_some() => {
                words.has_any(&EFFECTS)
                    || (!is_new && (words.has(Qualifier::Theta) || label.names_physiology))
            }
            None => looks_like_effect || section == Section::Effects,
        };
        if is_effect && label.name.measure.is_estimate() {
            return Some(Role::Effect(
                match words.first_of(&[Qualifier::Exponent, Qualifier::Exponential]) {
                    Some(Qualifier::Exponent) => CovariateForm::Power,
                    Some(_) => CovariateForm::Exponential,
                    None => CovariateForm::Unclear,
                },
            ));
        }
        if label.unit.is_none() && !label.has_unit_in_cells {
            label.unit = self.parent.as_ref().and_then(|parent| parent.unit.clone());
        }
        self.latest_typical = label.name.clone();
        if is_new && self.seen.len() < MOST_NAMES_SEEN {
            self.seen.push(label.name.clone());
        }
        Some(Role::Typical)
    }
}

fn last_lead(row: &Row<'_>) -> Option<Head> {
    lead(&row.stub.last()?.text)
        .filter(|lead| !matches!(lead, Head::BetweenSubject | Head::BetweenOccasion))
}

/// Whether a cell is `SD`, `95% CI` or `p`, and not a unit or a description.
fn is_only_statistics(text: &str) -> bool {
    let known: usize = HEADS.find(text).iter().map(|word| word.span.len()).sum();
    text.chars().filter(|c| c.is_alphabetic()).count() <= known && text.parse::<Unit>().is_err()
}

/// Names a theta after the equation that it is in, and tells whether it is that equation's first.
fn bind_theta(label: &mut Label, equations: &[Equation<'_>]) -> Option<bool> {
    let theta = label.theta?;
    let equation =
        equations.iter().find(|equation| equation.thetas().any(|other| other == theta))?;
    if !label.is_named() {
        label.name = Name { variant: label.name.variant.clone(), ..equation.name.clone() };
    }
    if let Some(term) = equation.power_terms().find(|term| term.theta == Some(theta)) {
        label.name.variant = term.covariate.to_owned();
    }
    let is_first = equation.thetas().next() == Some(theta);
    if is_first && label.unit.is_none() {
        label.unit = Label::read(equation.left).unit;
    }
    Some(is_first)
}

fn section_of(words: &Matches<Qualifier>) -> Option<Section> {
    use Qualifier::*;
    let is_sigma = words.has(Residual) || words.has(SigmaSquared);
    Some(
        match words.first_of(&[
            BetweenSubject,
            OmegaSquared,
            BetweenOccasion,
            Covariance,
            Correlation,
        ]) {
            // "Random effects and residual error" heads both kinds of row.
            Some(_) if is_sigma && !words.has(BetweenSubject) => Section::Residual,
            Some(_) if words.has(BetweenOccasion) && !words.has(BetweenSubject) => {
                Section::Variability(Level::Occasion)
            }
            Some(_) => Section::Variability(Level::Subject),
            None if is_sigma => Section::Residual,
            None if words.has(Random) => Section::Variability(Level::Subject),
            None if words.has_any(&[Structural, Secondary]) => Section::Typical,
            None if words.has_any(&EFFECTS) => Section::Effects,
            None => return None,
        },
    )
}

fn is_covariance(label: &Label, section: Section) -> bool {
    label.words.has_any(&[Qualifier::Covariance, Qualifier::Correlation])
        || matches!(section, Section::Variability(_))
}

fn residual_kind(words: &Matches<Qualifier>) -> Option<ResidualKind> {
    use Qualifier::*;
    Some(match words.first_of(&[Proportional, Additive, Exponential])? {
        Proportional => ResidualKind::Proportional,
        Additive => ResidualKind::Additive,
        _ => ResidualKind::Exponential,
    })
}

/// The scale that some words state. `%` outranks `ω²`, which often only heads the row.
pub(super) fn scale_of(words: &Matches<Qualifier>) -> Option<Scale> {
    use Qualifier::*;
    Some(
        match words.first_of(&[Correlation, Cv]).or(words.first_of(&[
            OmegaSquared,
            SigmaSquared,
            Variance,
            StandardDeviation,
        ]))? {
            Correlation => Scale::Correlation,
            Cv => Scale::CvPercent,
            StandardDeviation => Scale::Sd,
            _ => Scale::Variance,
        },
    )
}
