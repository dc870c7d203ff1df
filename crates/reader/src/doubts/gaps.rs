//! Findings about the parts of the best model that were not read.

use std::cmp::Reverse;

use pk_schemas::{Absorption, Analysis, Finding, ParameterKind, PkModel, Position, ResidualKind};

use crate::{
    entry::{Entry, Role},
    equation::{Shape, equations},
    legible::legible,
    measure::{Measure, Name},
    model::{Set, kind_of, parameter_of},
    paper::Paper,
    table,
    terms::{MEASURES, TOPICS, Topic},
};

pub(super) fn gaps(paper: &Paper<'_>, best: &Set, model: &PkModel) -> Vec<Finding> {
    let findings = [
        left_over(best, model),
        unread_cell(paper, best),
        lacking_lag(model),
        unnamed_variability(best, model),
        second_random_effect(best, model),
        unread_factor(model),
        unplaced_effects(model),
    ];
    findings.into_iter().flatten().collect()
}

/// A row of a flow or a volume that is no parameter, in a fitted model or an incomplete set.
fn left_over(best: &Set, model: &PkModel) -> Option<Finding> {
    let measures =
        [Measure::Nothing, Measure::PartialClearance, Measure::Volume, Measure::PeripheralVolume];
    let is_fitted = model.analysis == Some(Analysis::Population) && best.is_tabled();
    let lacks_one = !best.has(ParameterKind::CL) || !best.has(ParameterKind::V);
    let is_lacking = |entry: &&Entry| match entry.name.measure {
        _ if entry.role != Role::Typical || !best.is_tabled() => false,
        Measure::Nothing => lacks_one,
        Measure::Clearance => !best.has(ParameterKind::CL),
        measure => measure.is_volume() && !best.has(ParameterKind::V),
    };
    let unknown = best.others.iter().find(is_lacking);
    let entry =
        best.other(&measures).filter(|entry| is_fitted && entry.unit().is_some()).or(unknown)?;
    Some(Finding::warning(format!(
        "The row \"{}\" ({}) is not among the parameters. The model may have a pathway or a \
         compartment that these values leave out.",
        entry.label, entry.printed
    )))
}

/// A factor of a covariate equation whose meaning was not read. The model lists it as unclear, so
/// it is only noted, unless the typical value depends on it.
fn unread_factor(model: &PkModel) -> Option<Finding> {
    let unread = model.covariates.iter().filter(|effect| effect.reference.is_none());
    let findings = unread.filter_map(|effect| {
        let shape = equations(effect.equation.as_ref()?).next().map(|equation| equation.shape());
        let message = format!(
            "The equation for {} ({}) has a factor that was not read: {}.",
            effect.on, effect.evidence.place, effect.covariate
        );
        let is_centred = shape == Some(Shape::Centred);
        Some(if is_centred { Finding::info(message) } else { Finding::warning(message) })
    });
    findings.min_by_key(|finding| Reverse(finding.severity))
}

/// A parameter that the set lacks, though its row has a cell in the set's column.
fn unread_cell(paper: &Paper<'_>, best: &Set) -> Option<Finding> {
    let Some(Position::Cell { table, column, .. }) = best.slots[0].entry.evidence.position else {
        return None;
    };
    let table = &paper.document.tables[table];
    (table.header_rows..table.row_count()).find_map(|row| {
        let (label, cell) = (table.cell(row, 0)?, table.cell(row, column)?);
        let value = legible(&cell.text);
        let is_unread = cell.columns.start > 0
            && value.starts_with(char::is_alphabetic)
            && value.contains(|c: char| c.is_ascii_digit())
            && table::figure_in(&value).is_none();
        let name = is_unread.then(|| MEASURES.match_at(label.text.as_str(), 0))??;
        let kind = kind_of(best, &Name { measure: name.term, ..Name::NOTHING })?;
        let message =
            format!("The row \"{}\" has a value that was not read: {}.", label.text, cell.text);
        (!best.has(kind)).then(|| Finding::warning(message).about(kind))
    })
}

/// A lag that the sentence of the model's structure names, and that the set lacks.
fn lacking_lag(model: &PkModel) -> Option<Finding> {
    let sentence = model.structure_evidence.first()?;
    let is_named = MEASURES.find(&sentence.quote).has(Measure::Lag)
        && !TOPICS.find(&sentence.quote).has(Topic::Rejected)
        && !["without", " no "].iter().any(|denial| sentence.quote.contains(denial));
    let is_lacking = model.parameter(ParameterKind::Tlag).is_none()
        && model.absorption != Some(Absorption::Transit);
    let message =
        format!("The text gives the model a lag ({}), which was not found.", sentence.place);
    (is_named && is_lacking).then(|| Finding::warning(message).about(ParameterKind::Tlag))
}

/// Random effects that are only numbered, in a model that got no others.
fn unnamed_variability(best: &Set, model: &PkModel) -> Option<Finding> {
    let is_unnamed = |entry: &&Entry| {
        matches!(entry.role, Role::Variability(..)) && entry.name.measure == Measure::Nothing
    };
    let entry = best.others.iter().find(is_unnamed).filter(|_| model.variability.is_empty())?;
    let message = format!("The row \"{}\" does not say which parameter varies.", entry.label);
    Some(Finding::warning(message))
}

/// A variability or an error that the table gives again, as for a second group or assay.
fn second_random_effect(best: &Set, model: &PkModel) -> Option<Finding> {
    best.others.iter().filter(|entry| !entry.name.of_metabolite).find_map(|entry| {
        let (taken, printed, scale) = match entry.role {
            Role::Variability(level, scale) => {
                let on = parameter_of(best, entry)?;
                let taken = model.variability.iter().find(|it| (it.on, it.level) == (on, level))?;
                (&taken.evidence, &taken.printed, scale)
            }
            Role::Residual(kind, scale) if kind != ResidualKind::Unclear => {
                let taken = model.residual.iter().find(|it| it.kind == kind)?;
                (&taken.evidence, &taken.printed, scale)
            }
            _ => return None,
        };
        let message = format!(
            "A random effect is given more than once: \"{}\" was taken, and not \"{}\".",
            taken.quote, entry.evidence.quote
        );
        // A second error is usually another analyte's or another matrix's.
        let is_error = matches!(entry.role, Role::Residual(..));
        (printed.scale == scale && printed.value != entry.printed.value)
            .then(|| if is_error { Finding::info(message) } else { Finding::warning(message) })
    })
}

/// The typical values stand without these, but a model file does not.
fn unplaced_effects(model: &PkModel) -> Option<Finding> {
    let rows =
        Vec::from_iter(model.open_effects().map(|effect| format!("\"{}\"", effect.evidence.quote)));
    let message =
        format!("It was not found which parameter these effects act on: {}.", rows.join(", "));
    (!rows.is_empty()).then(|| Finding::info(message))
}
