//! The compartments, the way in, and the typical values.

use pk_schemas::ParameterKind::{self, F, Ka, Tlag, Vp, Vp2};
use pk_schemas::{Absorption, Analysis, Estimation, Origin, Parameter, PkModel, Route};

use super::{Concern::Structure, LinearModel, Obstacles, Typical, Value};
use crate::edit::simplification_name;
use crate::half_life::needed_and_surplus;

pub(super) fn build(paper: &PkModel, obstacles: &mut Obstacles) -> LinearModel {
    let (needed, surplus) = needed_and_surplus(compartments(paper, obstacles)).unwrap_or_default();
    for kind in surplus.iter().filter(|&&kind| paper.parameter(kind).is_some()) {
        let problem = format!("{kind} does not fit the number of compartments.");
        obstacles.add(Structure, problem, &["compartments=NUMBER", &format!("{kind}=none")]);
    }
    for feature in paper.unsupported.iter().filter(|feature| feature.kind.affects_disposition()) {
        let (kind, place) = (feature.kind, &feature.evidence.place);
        let problem = format!("The model has {kind} ({place}), which cannot be represented.");
        obstacles.add(Structure, problem, &[&format!("simplify={}", simplification_name(kind))]);
    }
    let mut model = LinearModel {
        compartments: needed.len() / 2,
        typical: needed.iter().map(|&kind| typical(paper, kind, obstacles)).collect(),
        apparent: is_apparent(paper, needed, obstacles),
        blocks: Vec::new(),
        residual: Vec::new(),
        concentration: None,
        is_from_a_paper: true,
        notes: Vec::new(),
    };
    if has_depot(paper, model.apparent, obstacles) {
        add_depot(&mut model, paper, obstacles);
    }
    model
}

/// If the number is in doubt, the one that the parameters suggest lets the other checks go on.
fn compartments(paper: &PkModel, obstacles: &mut Obstacles) -> u8 {
    let problem = match (paper.analysis, paper.compartments) {
        (Some(Analysis::NonCompartmental), _) => {
            "The results are non-compartmental, so they are not a model."
        }
        (_, Some(count @ 1..=3)) => return count,
        (_, Some(_)) => "Only models of one to three compartments are supported.",
        (_, None) => "The number of compartments was not found.",
    };
    let has = |kind| u8::from(paper.parameter(kind).is_some());
    let suggested = 1 + has(Vp) + has(Vp2);
    obstacles.add(Structure, problem, &[&format!("compartments={suggested}")]);
    suggested
}

/// Where the value is unusable, a stand-in lets the other checks go on. It is never run.
fn typical(paper: &PkModel, kind: ParameterKind, obstacles: &mut Obstacles) -> Typical {
    let parameter = paper.parameter(kind);
    let usable = parameter.and_then(|parameter| {
        let number = parameter.value().filter(|&number| number > 0.0)?;
        let fixed = matches!(parameter.estimation, Estimation::Fixed | Estimation::Borrowed);
        Some(Value { number, fixed, source: source(parameter) })
    });
    if usable.is_none() {
        let problem = match parameter {
            Some(parameter) => format!(
                "{kind} is {}, which is not a positive value in a known unit.",
                parameter.printed()
            ),
            None => format!("{kind} was not found."),
        };
        let setting = format!("{kind}=NUMBER {}", kind.dimension().symbol());
        obstacles.add(Structure, problem, &[setting.trim_end()]);
    }
    let value = usable.unwrap_or(Value { number: f64::NAN, fixed: false, source: String::new() });
    Typical { kind, value, effects: Vec::new() }
}

fn source(parameter: &Parameter) -> String {
    let unit = parameter.quantity.standard_unit().filter(|unit| !unit.is_empty());
    let what = format!("{} ({})", parameter.name(), unit.as_deref().unwrap_or("a fraction"));
    let read = format!("{what}: {}, from {}.", parameter.printed(), parameter.evidence);
    match &parameter.origin {
        Origin::Paper => read,
        Origin::Edit { by, .. } => format!("{read} Set by {by}."),
    }
}

fn is_apparent(paper: &PkModel, needed: &[ParameterKind], obstacles: &mut Obstacles) -> bool {
    let parameters = || needed.iter().filter_map(|&kind| paper.parameter(kind));
    let apparent = parameters().any(|parameter| parameter.apparent);
    if parameters().any(|parameter| parameter.apparent != apparent) {
        let problem = "Only some of the clearances and volumes are apparent.";
        obstacles.add(Structure, problem, &["apparent=yes", "apparent=no"]);
    }
    apparent
}

fn has_depot(paper: &PkModel, apparent: bool, obstacles: &mut Obstacles) -> bool {
    let has_ka = paper.parameter(Ka).is_some();
    match (paper.route, paper.absorption) {
        (Some(Route::Iv), _) | (None, Some(Absorption::Bolus | Absorption::Infusion)) => {
            if apparent {
                let problem = "The route is intravenous, but the values are apparent.";
                obstacles.add(Structure, problem, &["apparent=no", "route=oral"]);
            }
            for kind in [Ka, Tlag].into_iter().filter(|&kind| paper.parameter(kind).is_some()) {
                let problem = format!("The route is intravenous, but the model has {kind}.");
                obstacles.add(Structure, problem, &[&format!("{kind}=none"), "route=mixed"]);
            }
            false
        }
        (None, _) if !has_ka => {
            let choices = ["route=iv", "route=oral & ka=NUMBER 1/h"];
            obstacles.add(Structure, "The route was not found.", &choices);
            false
        }
        _ => true,
    }
}

fn add_depot(model: &mut LinearModel, paper: &PkModel, obstacles: &mut Obstacles) {
    if let Some(absorption) = crate::edit::unsupported_absorption(paper) {
        let problem = format!(
            "The model has {absorption}, and only first-order absorption can be represented."
        );
        // The ka of a transit model is the rate of its last step, and may be far too fast alone.
        obstacles.add(Structure, problem, &["simplify=absorption & ka=NUMBER 1/h"]);
        model.typical.extend(paper.parameter(Ka).map(|_| typical(paper, Ka, obstacles)));
    } else {
        model.typical.push(typical(paper, Ka, obstacles));
    }
    if paper.parameter(Tlag).is_some_and(|lag| lag.printed().value != 0.0) {
        model.typical.push(typical(paper, Tlag, obstacles));
    }
    match (model.apparent, paper.parameter(F)) {
        (false, Some(_)) => model.typical.push(typical(paper, F, obstacles)),
        (false, None) => {
            let problem =
                "The bioavailability was not found, and the values are not marked as apparent.";
            obstacles.add(Structure, problem, &["apparent=yes", "F=NUMBER %"]);
        }
        (true, _) => add_relative_bioavailability(model, paper, obstacles),
    }
}

/// Apparent values hold one route's F. With several routes, a tabled F may compare another with it.
pub(crate) fn is_f_in_doubt(paper: &PkModel) -> bool {
    paper.route == Some(Route::Mixed)
        && paper.apply_f.is_none()
        && paper.parameters.iter().any(|parameter| parameter.apparent)
        && paper.parameter(F).is_some_and(|f| f.value() != Some(1.0))
}

/// Apparent values already hold F, which is applied again only on a reviewer's word.
fn add_relative_bioavailability(
    model: &mut LinearModel,
    paper: &PkModel,
    obstacles: &mut Obstacles,
) {
    model.notes.push("Clearances and volumes are apparent (divided by F), so they hold only for doses into the depot.".into());
    if let Some(f) = paper.parameter(F).filter(|f| f.value() != Some(1.0)) {
        let named = format!("F of {} (\"{}\")", f.printed(), f.label);
        if is_f_in_doubt(paper) {
            let problem = format!(
                "The values are apparent, so the {named} may be relative to another of the routes. \
                 For doses by the route that this F belongs to, say yes, which multiplies every \
                 concentration by it. For the route that it is compared with, say no."
            );
            obstacles.add(Structure, problem, &["apply_F=yes", "apply_F=no"]);
        }
        model.notes.push(match paper.apply_f {
            Some(true) => format!("The relative {named} is applied, so the model is for the route that it belongs to."),
            Some(false) => format!("The {named} is not applied. If it is relative, the model is for the route that it is compared with."),
            None => format!("The paper's F of {} is not applied a second time.", f.printed()),
        });
        if paper.apply_f == Some(true) {
            return model.typical.push(typical(paper, F, obstacles));
        }
    }
    if paper.variability.iter().any(|v| v.on == F) || paper.covariates.iter().any(|c| c.on == F) {
        let source = "Relative F: 1 by definition, since the values are apparent.".to_owned();
        let value = Value { number: 1.0, fixed: true, source };
        model.typical.push(Typical { kind: F, value, effects: Vec::new() });
    }
}
