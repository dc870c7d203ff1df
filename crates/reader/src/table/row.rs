//! What each row is, by its own label and by the headings and rows above it.

use pk_schemas::{Dimension, Level, ResidualKind, Scale, Unit};

use super::{
    column::lead,
    label::Label,
    scale::{may_inherit, scales_in},
    section::{self, Section},
    sheet::{Row, Sheet},
    spot::joined,
};
use crate::{
    entry::Role,
    equation::equations,
    measure::{Measure, Name},
    terms::{HEADS, Head, QUALIFIERS, Qualifier},
    vocabulary::Matches,
};

const MOST_EQUATIONS: usize = 50;

/// A row of numbers, understood.
pub(super) struct Meaning<'a> {
    pub row: &'a Row<'a>,
    pub label: Label,
    /// The label as printed, after the heading that it takes its name from.
    pub title: String,
    pub role: Role,
    /// The scales that its label and then its heading state, if it is a random effect.
    pub scales: Vec<Scale>,
    /// For a typical value its analyte or arm of the study, and otherwise the latest heading.
    pub group: Option<String>,
}

/// `notes` are the caption and the footnotes. `formulas` gives the equations of the paper's text.
pub(super) fn meanings<'a, 'f>(
    sheet: &'a Sheet<'a>,
    notes: &str,
    formulas: impl Fn() -> &'f str,
) -> Vec<Meaning<'a>> {
    let mut above = Above::new();
    let mut meanings = Vec::new();
    for (row, mut label) in sheet.rows.iter().zip(labels(sheet, notes, formulas)) {
        if !row.spots().any(|spot| spot.starts_with_a_number()) {
            above.take_heading(row, label);
            continue;
        }
        above.take_spanning_cell(row);
        let has_own_name = label.is_named();
        if let Some(role) = above.take_row(row, &mut label) {
            let lender = above.heading.as_ref().filter(|_| !has_own_name && above.parent.is_some());
            let own = row.stub.iter().map(|spot| &spot.printed);
            let title = lender.into_iter().chain(own).cloned().collect::<Vec<_>>().join(" | ");
            let group = if role == Role::Typical { &above.group } else { &above.heading }.clone();
            // A name with only its variability beside it heads the rows of its groups' values.
            if has_own_name && role == Role::Typical && row.cells[0].is_none() {
                (above.parent, above.heading) = (Some(label.clone()), Some(title.clone()));
            }
            let shared = scales_in(&above.section_words)
                .filter(|&scale| may_inherit(&role, label.unit.as_deref(), scale));
            let stated = scales_in(&label.words).chain(shared);
            let scales = stated.filter(|_| role != Role::Typical).collect();
            meanings.push(Meaning { row, label, title, role, scales, group });
        }
    }
    meanings
}

/// Each row's label, with what its cells, the footnotes and the equations add to it.
fn labels<'f>(sheet: &Sheet<'_>, notes: &str, formulas: impl Fn() -> &'f str) -> Vec<Label> {
    let stubs = stubs(sheet);
    let has_first_sigma = stubs.iter().any(|stub| stub.contains("σ1"));
    let has_first_omega = stubs.iter().any(|stub| stub.contains("ω1"));
    let mut labels: Vec<Label> = Vec::new();
    for (row, stub) in sheet.rows.iter().zip(&stubs) {
        let mut label = Label::read(stub);
        // A flat `σ2` is the second sigma, and no square, beside a `σ1` or with a unit such as mg/L.
        let is_unsquared = |unit: &String| unit != "%" && !unit.contains(['2', '²']);
        if stub.contains("σ2") && (has_first_sigma || label.unit.as_ref().is_some_and(is_unsquared))
        {
            label = Label::read(&stub.replace("σ2", "σ_2"));
        }
        if has_first_omega && stub.contains("ω2") {
            label = Label::read(&stub.replace("ω2", "ω_2"));
        }
        label.define(stub, notes);
        let mut units = row.spots().filter_map(|spot| spot.figure.as_ref()?.unit.as_ref());
        label.has_unit_in_cells = units.any(|printed| label.fits(printed.unit));
        // A unit may have a row to itself, below its label.
        let is_only_a_unit = stub.starts_with(['(', '[']) && !label.is_named();
        if let Some(above) =
            labels.last_mut().filter(|above| is_only_a_unit && above.unit.is_none())
        {
            above.unit = label.unit.take();
        }
        labels.push(label);
    }
    if labels.iter().any(|label| label.words.has(Qualifier::Theta)) {
        let text = [&stubs.join("\n").replace('|', "\n"), notes, formulas()].join("\n");
        let equations: Vec<_> = equations(&text).take(MOST_EQUATIONS).collect();
        labels.iter_mut().for_each(|label| label.bind_theta(&equations));
    }
    labels
}

/// Each row's stub. "IIV (%)" in a first column also serves the rows below, while that is empty.
fn stubs(sheet: &Sheet<'_>) -> Vec<String> {
    let mut carried = None;
    let stub = |row: &Row<'_>| match &row.stub[..] {
        [first, ..] if first.cell.columns.start > 0 => {
            carried.iter().cloned().chain([joined(&row.stub)]).collect::<Vec<_>>().join(" | ")
        }
        own => {
            let first = own.first().filter(|first| own.len() > 1 && first.measure.is_none());
            let is_random = |text: &String| {
                Section::named_by(&QUALIFIERS.find(text)).is_some_and(Section::is_random)
            };
            carried = first.map(|first| first.text.clone()).filter(is_random);
            joined(own)
        }
    };
    sheet.rows.iter().map(stub).collect()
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
    /// The names that have had a typical value in this group.
    seen: Vec<(Measure, Option<u8>)>,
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

    /// A heading names a parameter, a kind of row, or else a group.
    fn take_heading(&mut self, row: &Row<'_>, label: Label) {
        let Some(first) = row.stub.first() else {
            // New heads in the middle of a table: "| IIV (CV%) | Shrinkage".
            let words = QUALIFIERS.find(row.spots().next().map_or("", |spot| &spot.text));
            if let Some(section) = Section::named_by(&words).filter(|section| section.is_random()) {
                (self.section, self.section_words) = (section, words);
            }
            return;
        };
        // "CL | NA | NA" is only a row without values.
        if label.is_named() && row.spots().any(|spot| spot.is_blank()) {
            self.parent = None;
            return;
        }
        self.heading = Some(first.printed.clone());
        let is_of_variances = label.words.has(Qualifier::Variance) && label.name.variant.is_empty();
        let section =
            label.section().or(is_of_variances.then_some(Section::Variability(Level::Subject)));
        // An unknown measure, such as "Recovery (IU/mL)", still heads its own statistics.
        if section.is_none() && (label.is_named() || label.unit.is_some()) {
            // "CL = θ1 × …" may stand between "CL (L/h)" and its thetas.
            let same = self.parent.take().filter(|above| above.name.measure == label.name.measure);
            let unit =
                label.unit.clone().or(same.filter(Label::is_named).and_then(|above| above.unit));
            self.parent = Some(Label { unit, ..label });
            return;
        }
        let names_a_group = match section {
            None => true,
            // "Parameters of the metabolite".
            Some(Section::Typical) => !label.name.variant.is_empty(),
            // "Final covariate model".
            Some(_) => HEADS.find(&first.text).has_any(&[Head::Final, Head::Preliminary]),
        };
        if names_a_group {
            self.group = Some(first.printed.clone());
            self.seen.clear();
        }
        if let Some(section) = section {
            let whole_row: Vec<_> = row.stub.iter().chain(row.spots()).cloned().collect();
            (self.section, self.section_words) = (section, QUALIFIERS.find(&joined(&whole_row)));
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

    /// The role of a row of numbers, or `None` if it is of no use.
    fn take_row(&mut self, row: &Row<'_>, label: &mut Label) -> Option<Role> {
        if label.is_shrinkage {
            return None;
        }
        let own_section = label.section().filter(|section| section.is_random());
        let last = row.stub.last().map_or("", |last| &last.text);
        // The IIV of an error is neither a parameter's variability nor the error.
        if !label.is_named() && is_variability_of_error(last) {
            return None;
        }
        if own_section.is_none() && self.section == Section::Typical && is_only_statistics(last) {
            // One name may serve the rows "n", "Mean" and "SD", of which one holds the estimates.
            if label.is_named() && row.stub.len() > 1 {
                self.parent = Some(label.clone());
                self.heading = row.stub.first().map(|first| first.printed.clone());
            }
            if lead(last).is_some_and(|lead| !Head::CENTRES.contains(&lead)) {
                return None;
            }
        }
        self.lend_name(label, own_section);
        if own_section.is_none() && self.is_ended_by(label) {
            self.section = Section::Typical;
        }
        let section = own_section.unwrap_or(self.section);
        // Each cell settles its own scale.
        let scale = Scale::Unclear;
        // "Proportional (%)" needs no heading.
        let error = section::residual_kind(&label.words);
        let is_error = error.is_some() && !label.is_named() && !section::is_effect(&label.words);
        match (section, &label.partner) {
            (Section::Shrinkage, _) => None,
            (Section::Variability(_), Some(other)) => Some(Role::Covariance(other.clone(), scale)),
            // Monolix calls the variability between occasions gamma.
            (Section::Variability(_), None) if label.words.has(Qualifier::Gamma) => {
                label.is_named().then_some(Role::Variability(Level::Occasion, scale))
            }
            (Section::Variability(level), None) if !is_error => {
                (label.is_named() || label.is_numbered).then_some(Role::Variability(level, scale))
            }
            _ if is_error
                || (section == Section::Residual && !label.name.measure.is_structural()) =>
            {
                let kind = error.or(section::residual_kind(&self.section_words));
                Some(Role::Residual(kind.unwrap_or(ResidualKind::Unclear), scale))
            }
            _ => self.take_fixed_effect(label),
        }
    }

    /// A label that names nothing takes the name of its heading, or for "IIV (%)" of the row above.
    fn lend_name(&mut self, label: &mut Label, own_section: Option<Section>) {
        if label.is_named() && label.name.measure != Measure::Physiology {
            self.parent.take_if(|parent| parent.name.measure != label.name.measure);
            return;
        }
        let parent = self.parent.as_ref().map(|parent| &parent.name);
        match (own_section, parent) {
            (Some(Section::Variability(_)), _)
                if label.name.variant.is_empty()
                    && !label.is_numbered
                    && section::feature(&label.words).is_none() =>
            {
                label.name = parent.unwrap_or(&self.latest_typical).clone();
            }
            (None, Some(parent)) if label.may_be(parent.measure) => label.take_name(parent),
            _ => {}
        }
    }

    /// A proper unit on a new parameter shows that the section above has ended. But a section of
    /// variability may repeat the units of a model's parameters.
    fn is_ended_by(&self, label: &Label) -> bool {
        label.has_fitting_unit()
            && match self.section {
                Section::Residual => true,
                Section::Variability(_) => self.is_new(label) && self.seen.len() <= 1,
                Section::Typical | Section::Effects | Section::Shrinkage => self.is_new(label),
            }
    }

    fn is_new(&self, label: &Label) -> bool {
        !self.seen.contains(&(label.name.measure, label.name.index))
    }

    /// A typical value, or an effect on one.
    fn take_fixed_effect(&mut self, label: &mut Label) -> Option<Role> {
        let (measure, is_new) = (label.name.measure, self.is_new(label));
        let is_parameter = is_new && measure.is_structural() && label.has_fitting_unit();
        if let Some(feature) = section::feature(&label.words).filter(|_| !is_parameter) {
            return Some(Role::Feature(feature));
        }
        if self.is_bare_covariate(label) {
            label.name.measure = Measure::Nothing;
            return Some(Role::Effect(section::covariate_form(&label.words)));
        }
        if !label.is_named() {
            // `θ_WT` does not say what it acts on, but an equation may.
            let is_coefficient = label.words.has_any(&[Qualifier::Theta, Qualifier::Covariate])
                || label.words.has(Qualifier::Exponent)
                || self.section == Section::Effects;
            if is_coefficient && label.parsed_unit().is_none() {
                return Some(Role::Effect(section::covariate_form(&label.words)));
            }
            // Kept, so that a reviewer hears of a flow or a volume that was not understood.
            let dimension = label.parsed_unit()?.dimension;
            return matches!(dimension, Dimension::Flow | Dimension::Volume)
                .then_some(Role::Typical);
        }
        if measure.is_estimate() && self.is_effect(label) {
            return Some(Role::Effect(section::covariate_form(&label.words)));
        }
        // "CL (CV%)" below "CL (L/h)".
        let is_spread =
            label.words.has_any(&[Qualifier::Cv, Qualifier::Variance]) && !label.has_fitting_unit();
        let is_repeat = !is_new && label.name.variant.is_empty() && self.parent.is_none();
        if is_spread && is_repeat && !measure.is_dimensionless() {
            return Some(Role::Variability(Level::Subject, Scale::Unclear));
        }
        if label.unit.is_none() && !label.has_unit_in_cells {
            label.unit = self.parent.as_ref().and_then(|parent| parent.unit.clone());
        }
        self.latest_typical = label.name.clone();
        self.seen.extend(is_new.then_some((measure, label.name.index)));
        Some(Role::Typical)
    }

    /// Whether a row such as "Sepsis" or "eGFR", with no unit, stands among the parameters.
    fn is_bare_covariate(&self, label: &Label) -> bool {
        let words = &label.name.variant;
        let is_short_name = words.len() > 3
            && words.split(' ').count() <= 2
            && !words.contains(|c: char| c.is_ascii_digit());
        matches!(label.name.measure, Measure::Nothing | Measure::Physiology)
            && label.unit.is_none()
            && is_short_name
            && !label.is_statistic
            && self.section == Section::Typical
            && self.latest_typical.measure.is_disposition()
            && self.seen.contains(&(self.latest_typical.measure, self.latest_typical.index))
    }

    fn is_effect(&self, label: &Label) -> bool {
        let (says_so, is_repeat) = (section::is_effect(&label.words), !self.is_new(label));
        if let Some(is_first) = label.is_first_theta {
            !is_first
        } else if label.has_fitting_unit() {
            says_so && (is_repeat || label.is_acted_on)
        } else if let Some(parent) = &self.parent {
            // Under "CL (L/h)", the rows "Men" and "Women" are typical values, and "θWT" is not.
            says_so
                || (is_repeat && section::is_effect(&parent.words))
                || (is_repeat && (label.words.has(Qualifier::Theta) || label.names_physiology))
        } else {
            let names_covariate = label.words.has(Qualifier::Covariate) || label.names_physiology;
            says_so || names_covariate || self.section == Section::Effects
        }
    }
}

fn is_variability_of_error(label: &str) -> bool {
    let words = QUALIFIERS.find(label.split('(').next().unwrap_or_default());
    words.has(Qualifier::BetweenSubject) && words.has(Qualifier::Residual)
}

/// Whether a cell is `Mean (SD)`, `95% CI` or `p`, and not a unit or a description.
fn is_only_statistics(text: &str) -> bool {
    let words = HEADS.find(text);
    let statistics = words.iter().filter(|word| word.term != Head::Estimate);
    let known: usize = statistics.map(|word| word.span.len()).sum();
    let letters = text.chars().filter(|c| c.is_alphabetic()).count();
    known > 0 && letters <= known && text.parse::<Unit>().is_err()
}
