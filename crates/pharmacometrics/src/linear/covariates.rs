//! Body size and the other covariates.

use pk_schemas::{Basis, CovariateEffect, CovariateForm, Dimension, ParameterKind, PkModel, Unit};

use super::{Concern, Effect, LinearModel, Obstacles, Shape, Typical, Value};
use crate::column::{SURFACE_AREA, WEIGHT, column, is_size, size_of};
use crate::edit::does_without_effect;

const MG_PER_KG: f64 = 1e6;

pub(super) fn add(model: &mut LinearModel, paper: &PkModel, obstacles: &mut Obstacles) {
    for effect in &paper.covariates {
        let (on, column) = (effect.on, column(&effect.covariate));
        let typical = model.typical.iter_mut().find(|typical| typical.kind == on);
        let added = match typical {
            None => Err("the model has no such parameter"),
            Some(typical) if typical.effects.iter().any(|other| other.column == column) => {
                Err("it is given twice")
            }
            Some(typical) => {
                usable(effect, &column, paper).map(|effect| typical.effects.push(effect))
            }
        };
        if let Err(why) = added {
            let problem =
                format!("The effect of {} on {on} cannot be used: {why}.", effect.covariate);
            let choices = [&*restatement(effect, &column), &format!("{on}.{column}=none")];
            obstacles.add(Concern::Covariate(column), problem, &choices);
        }
    }
    for effect in paper.open_effects() {
        let (column, coefficient) = (column(&effect.covariate), effect.coefficient);
        let problem = format!("It was not found which parameter {} acts on.", effect.evidence);
        let placed = format!("PARAMETER.{column}=FORM {coefficient} at REFERENCE");
        let left_out = format!("unplaced.{column}=none");
        obstacles.add(Concern::Covariate(column), problem, &[&placed, &left_out]);
    }
    for typical in &mut model.typical {
        add_body_size(typical, paper, obstacles);
    }
    let Some(weight) = &paper.reference_weight else { return };
    let has_basis = paper.parameters.iter().any(|parameter| parameter.per().is_some());
    if has_effect(paper, is_size) {
        // With neither allometry nor a reference weight, size is a covariate like any other.
        let is_allometric = weight.evidence.quote.to_lowercase().contains("allometr");
        if weight.kg.is_some() || (is_allometric && has_effect(paper, |column| column == WEIGHT)) {
            doubt_partial_scaling(model, paper, weight.kg, obstacles);
        }
    } else if !has_basis {
        no_weight_exponents(weight.kg, obstacles);
    }
}

/// Allometry usually scales all clearances and volumes, so an exponent that is absent may have been missed.
fn doubt_partial_scaling(
    model: &LinearModel,
    paper: &PkModel,
    kg: Option<f64>,
    obstacles: &mut Obstacles,
) {
    let is_unscaled = |&kind: &ParameterKind| {
        kind.is_disposition()
            && paper.parameter(kind).is_some_and(|parameter| parameter.per().is_none())
            && !paper.covariates.iter().any(|e| e.on == kind && is_size(&column(&e.covariate)))
            && !does_without_effect(paper, kind, WEIGHT)
    };
    let kg = kg.map_or("KG".to_owned(), |kg| kg.to_string());
    for kind in model.typical.iter().map(|typical| typical.kind).filter(is_unscaled) {
        let problem = format!("The paper scales by weight, but no exponent was found for {kind}.");
        no_exponent(&problem, kind, WEIGHT, &kg, obstacles);
    }
}

/// The choices touch this one parameter, so the exponents that are known stay.
fn no_exponent(problem: &str, on: ParameterKind, of: &str, size: &str, obstacles: &mut Obstacles) {
    let power = format!("{on}.{of}=power");
    let choices = [&*format!("{power} EXPONENT at {size}"), &format!("{power} 0 at {size} fixed")];
    let problem = format!("{problem} It is 0 if {on} is not scaled.");
    obstacles.add(Concern::Covariate(of.to_owned()), problem, &choices);
}

fn has_effect(paper: &PkModel, of: impl Fn(&str) -> bool) -> bool {
    paper.covariates.iter().any(|effect| of(&column(&effect.covariate)))
}

fn usable(effect: &CovariateEffect, column: &str, paper: &PkModel) -> Result<Effect, &'static str> {
    let number = effect.coefficient.ok_or("its coefficient was not found")?;
    let reference = || reference(effect, column, paper).ok_or("its reference value was not found");
    let (shape, reference) = match effect.form {
        CovariateForm::Unclear => return Err("its form is not known"),
        CovariateForm::Factor if number <= 0.0 => return Err("a factor must be positive"),
        CovariateForm::Factor => (Shape::Factor, 0.0),
        CovariateForm::Power if reference()? <= 0.0 => {
            return Err("its reference must be positive");
        }
        CovariateForm::Power => (Shape::Power, reference()?),
        CovariateForm::Linear => (Shape::Linear, reference()?),
        CovariateForm::Exponential => (Shape::Exponential, reference()?),
    };
    let source = format!("Effect of {effect}, from {}.", effect.evidence);
    let coefficient = Value { number, fixed: effect.fixed, source };
    Ok(Effect {
        column: column.to_owned(),
        shape,
        coefficient,
        reference,
        has_reference_subject: true,
    })
}

/// An effect's own reference, or else the body size that the paper gives its values for.
fn reference(effect: &CovariateEffect, column: &str, paper: &PkModel) -> Option<f64> {
    if let Some(printed) = &effect.reference {
        let unit = printed.unit.as_deref().and_then(|unit| unit.parse::<Unit>().ok());
        let mass = unit.filter(|unit| column == WEIGHT && unit.dimension == Dimension::Mass);
        return Some(mass.map_or(printed.value, |unit| unit.convert(printed.value) / MG_PER_KG));
    }
    // An allometric exponent goes with the reference size. A slope may be centred anywhere.
    match (effect.form, paper.parameter(effect.on)?.per(), column) {
        (CovariateForm::Power, Some(Basis::Kilograms(size)), WEIGHT)
        | (CovariateForm::Power, Some(Basis::SquareMetres(size)), SURFACE_AREA) => Some(size),
        (CovariateForm::Power, None, WEIGHT) => paper.reference_weight.as_ref()?.kg,
        _ => None,
    }
}

/// The setting that would state the effect in full, with what is known filled in.
fn restatement(effect: &CovariateEffect, column: &str) -> String {
    let form = match effect.form {
        CovariateForm::Power => "power",
        CovariateForm::Linear => "linear",
        CovariateForm::Exponential => "exponential",
        CovariateForm::Factor => return format!("{}.{column}=factor NUMBER", effect.on),
        CovariateForm::Unclear => "FORM",
    };
    let coefficient = effect.coefficient.map_or("NUMBER".to_owned(), |theta| theta.to_string());
    let reference =
        effect.reference.as_ref().map_or("REFERENCE".to_owned(), |at| at.value.to_string());
    let fixed = if effect.fixed { " fixed" } else { "" };
    format!("{}.{column}={form} {coefficient} at {reference}{fixed}", effect.on)
}

/// Turns the `/kg` of a unit into an effect, and checks that a `/70 kg` has its exponent.
fn add_body_size(typical: &mut Typical, paper: &PkModel, obstacles: &mut Obstacles) {
    let kind = typical.kind;
    let Some(basis) = paper.parameter(kind).and_then(|parameter| parameter.per()) else { return };
    let (size_column, size, exponent) = size_of(basis);
    let is_stated =
        paper.covariates.iter().any(|e| e.on == kind && column(&e.covariate) == size_column);
    let disagrees = typical.effects.iter().any(|e| e.column == size_column && e.reference != size);
    if (size == 1.0 && is_stated) || disagrees {
        let problem = format!(
            "{kind} is given per {basis}, and its effect of {size_column} may scale it a second time."
        );
        let absolute = format!("{kind}=NUMBER {}", kind.dimension().symbol());
        obstacles.add(
            Concern::Structure,
            problem,
            &[&format!("{kind}.{size_column}=none"), &absolute],
        );
    } else if size == 1.0 {
        let source =
            format!("Exponent of {size_column} on {kind}: the value is given per {basis}.");
        typical.effects.push(Effect {
            column: size_column.to_owned(),
            shape: Shape::Power,
            coefficient: Value { number: exponent, fixed: true, source },
            reference: 1.0,
            has_reference_subject: false,
        });
    } else if is_stated || does_without_effect(paper, kind, size_column) {
        // The effect is in place, or a reviewer has chosen to do without it.
    } else if size_column == WEIGHT && kind.is_disposition() && !has_effect(paper, is_size) {
        no_weight_exponents(Some(size), obstacles);
    } else {
        let problem = format!("{kind} is given for {basis}, but its exponent was not found.");
        no_exponent(&problem, kind, size_column, &size.to_string(), obstacles);
    }
}

fn no_weight_exponents(reference_kg: Option<f64>, obstacles: &mut Obstacles) {
    let (problem, kg) = match reference_kg {
        Some(kg) => (
            format!("The values are for {kg} kg, but the exponents of weight were not found."),
            kg.to_string(),
        ),
        None => (
            "The paper scales by weight, but no reference or exponent was found.".to_owned(),
            "KG".to_owned(),
        ),
    };
    let problem = problem + " Theory-based allometry has 0.75 for clearances and 1 for volumes.";
    let choices = [&*format!("allometry=CL_EXPONENT V_EXPONENT at {kg}"), "simplify=body_size"];
    obstacles.add(Concern::Covariate(WEIGHT.to_owned()), problem, &choices);
}
