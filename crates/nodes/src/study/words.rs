//! The words for a model's parts. The terminal, the report and the web pages all use the same.

use std::fmt::Display;

use pk_pharmacometrics::half_lives;
use pk_schemas::{Analysis, Estimation, Evidence, Parameter, PkModel, significant};

use crate::wording::spelt_out;

/// The analyte, compartments, route, absorption and any simplification, then the model's label.
pub fn structure(model: &PkModel) -> String {
    let compartments = match (model.analysis, model.compartments) {
        (Some(Analysis::NonCompartmental), _) => "non-compartmental".to_owned(),
        (_, Some(1)) => "1 compartment".to_owned(),
        (_, Some(count)) => format!("{count} compartments"),
        (_, None) => "structure not found".to_owned(),
    };
    let parts = [
        model.analyte.clone(),
        Some(compartments),
        model.route.map(spelt_out),
        model.absorption.map(spelt_out),
        (!model.simplifications.is_empty()).then(|| "simplified".to_owned()),
    ];
    format!("{} ({})", joined(parts.into_iter().flatten(), ", "), model.label)
}

/// Who was studied, if anything is known.
pub fn population(model: &PkModel) -> Option<String> {
    let population = &model.population;
    let subjects = population.subjects.map(|count| format!("{count} subjects"));
    let who = [
        &subjects,
        &population.species,
        &population.description,
        &population.age,
        &population.weight,
    ];
    Some(joined(who.into_iter().flatten(), ", ")).filter(|text| !text.is_empty())
}

/// The typical values on one line.
pub fn values(model: &PkModel) -> String {
    joined(model.parameters.iter().map(|p| format!("{} {}", p.name(), p.quantity)), ", ")
}

/// What to know about a value: how it was printed, whether it was fixed, its precision. May be empty.
pub fn remarks(parameter: &Parameter) -> String {
    let (converted, printed) = (parameter.quantity.to_string(), parameter.printed().to_string());
    let remarks = [
        (!converted.eq_ignore_ascii_case(&printed)).then(|| format!("printed as {printed}")),
        parameter.value().is_none().then(|| "no usable unit".to_owned()),
        (parameter.estimation != Estimation::Estimated).then(|| spelt_out(parameter.estimation)),
        parameter.rse_percent.map(|rse| format!("RSE {rse}%")),
        parameter
            .interval
            .as_ref()
            .map(|range| format!("interval {} to {}", range.low, range.high)),
    ];
    joined(remarks.into_iter().flatten(), "; ")
}

/// The half-life on the record, or why there is none.
pub fn half_life(model: &PkModel) -> String {
    match (model.half_life_h, half_lives(model)) {
        (Some(hours), _) => format!("{} h, derived by code", significant(hours, 3)),
        (None, Err(reason)) => format!("not derived: {reason}"),
        (None, Ok(_)) => "not derived".to_owned(),
    }
}

/// All that an approval covers besides the typical values, as label, text and evidence.
pub fn other_parts(model: &PkModel) -> Vec<(String, String, &Evidence)> {
    let mut parts = Vec::new();
    let mut add = |label: &str, text, evidence| parts.push((label.to_owned(), text, evidence));
    for effect in &model.variability {
        add(
            &effect.level.to_string(),
            format!("on {}: {}", effect.on, effect.printed),
            &effect.evidence,
        );
    }
    for pair in &model.covariances {
        add(
            "Covariance",
            format!("of {}: {}", joined(pair.between, " and "), pair.printed),
            &pair.evidence,
        );
    }
    for term in &model.residual {
        add("Residual", format!("{}: {}", term.kind, term.printed), &term.evidence);
    }
    for effect in &model.covariates {
        add("Covariate", effect.to_string(), &effect.evidence);
    }
    if let Some(weight) = &model.reference_weight {
        let text = weight
            .kg
            .map_or("no reference is reported".into(), |kg| format!("values are for {kg} kg"));
        add("Weight", text, &weight.evidence);
    }
    for feature in &model.unsupported {
        add(
            "Left out",
            format!("{}, which cannot be represented", feature.kind),
            &feature.evidence,
        );
    }
    parts
}

/// The captions and footnotes of the tables that a model cites, each once, with its table's name.
pub fn table_notes(model: &PkModel) -> Vec<(&str, &str)> {
    let of_parameters = model.parameters.iter().map(|parameter| &parameter.evidence);
    let mut notes: Vec<(&str, &str)> = Vec::new();
    for evidence in
        of_parameters.chain(other_parts(model).into_iter().map(|(.., evidence)| evidence))
    {
        for note in evidence.caption.iter().chain(&evidence.footnotes) {
            if !notes
                .iter()
                .any(|(table, known)| known == note && evidence.place.starts_with(table))
            {
                notes.push((&evidence.place, note));
            }
        }
    }
    notes
}

/// The parts as text, with a separator between them.
pub fn joined(parts: impl IntoIterator<Item: Display>, separator: &str) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(separator)
}
