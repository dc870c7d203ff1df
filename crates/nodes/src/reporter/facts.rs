//! All that a summary may say. The template, the prompt and the guard share this one list.

use pk_pharmacometrics::{HalfLives, NoHalfLife, half_lives};
use pk_schemas::{
    Analysis, Extraction, Origin, Parameter, ParameterKind, PkModel, ReportedKind, Route, Stage,
    significant,
};

use crate::wording::{Subject, listed};

pub(super) struct Facts<'a> {
    pub model: &'a PkModel,
    pub drug: Option<&'a str>,
    /// Volumes and clearances, then absorption.
    pub parameters: Vec<Figure>,
    /// Derived or, failing that, as the paper reports it. The terminal one is first.
    pub half_lives: Vec<Figure>,
    pub no_half_life: Option<NoHalfLife>,
    pub caveats: Vec<Caveat>,
}

/// A number that the summary may state.
pub(super) struct Figure {
    pub subject: Subject,
    /// `apparent clearance (CL/F)`.
    pub name: String,
    /// `0.35 L/h`.
    pub shown: String,
}

/// Something that the summary must not leave out.
pub(super) struct Caveat {
    pub clause: String,
    /// A summary that says it has one of these words.
    pub cues: &'static [&'static str],
}

impl<'a> Facts<'a> {
    /// `None` when the paper reports no model.
    pub fn of(extraction: &'a Extraction) -> Option<Self> {
        let model = extraction.models.first().filter(|model| !model.parameters.is_empty())?;
        let mut parameters: Vec<&Parameter> = model.parameters.iter().collect();
        parameters.sort_by_key(|p| (p.kind() != ParameterKind::V, p.kind()));
        let derived = half_lives(model);
        let half_lives = match &derived {
            Ok(phases) => derived_half_lives(phases),
            Err(_) => reported_half_life(model).into_iter().collect(),
        };
        Some(Self {
            model,
            drug: model.analyte.as_deref().or(extraction.drug.as_deref()),
            parameters: parameters.into_iter().map(|p| figure(p, model)).collect(),
            half_lives,
            no_half_life: derived.err(),
            caveats: caveats(extraction, model),
        })
    }

    pub fn figures(&self) -> impl Iterator<Item = &Figure> {
        self.parameters.iter().chain(&self.half_lives)
    }

    /// `a two-compartment population model`.
    pub fn analysis(&self) -> String {
        let structure = match self.model.compartments {
            Some(1) => "one-compartment",
            Some(2) => "two-compartment",
            Some(3) => "three-compartment",
            _ => "",
        };
        match (self.model.analysis, structure) {
            (Some(Analysis::NonCompartmental), _) => "a non-compartmental analysis".to_owned(),
            (_, "") => "an analysis whose structure was not identified".to_owned(),
            (Some(Analysis::Population), _) => format!("a {structure} population model"),
            _ => format!("a {structure} model"),
        }
    }

    pub fn route(&self) -> Option<&'static str> {
        Some(match self.model.route? {
            Route::Iv => "intravenous administration",
            Route::Oral => "oral administration",
            Route::Other => "extravascular administration",
            Route::Mixed => "administration by several routes",
        })
    }

    /// `24 subjects`, or `6 subjects (goat)`.
    pub fn subjects(&self) -> Option<String> {
        let population = &self.model.population;
        let animal = population.species.as_deref().filter(|&species| species != "human");
        match (population.subjects.filter(|&count| count > 1), animal) {
            (Some(count), Some(species)) => Some(format!("{count} subjects ({species})")),
            (Some(count), None) => Some(format!("{count} subjects")),
            (None, species) => species.map(|species| format!("the {species}")),
        }
    }

    pub fn for_prompt(&self) -> String {
        let mut lines = vec![format!("drug: {}", self.drug.unwrap_or("not identified"))];
        lines.extend(self.route().map(|route| format!("route: {route}")));
        lines.extend(self.subjects().map(|subjects| format!("studied in: {subjects}")));
        lines.push(format!("analysis: {}", self.analysis()));
        lines.extend(self.figures().map(|figure| format!("{}: {}", figure.name, figure.shown)));
        lines
            .extend(self.no_half_life.map(|why| format!("no half-life is derived, because {why}")));
        lines.extend(self.caveats.iter().map(|caveat| caveat.clause.clone()));
        format!("<facts>\n{}\n</facts>", lines.join("\n").replace('<', "‹"))
    }
}

fn figure(parameter: &Parameter, model: &PkModel) -> Figure {
    let apparent = if parameter.apparent { "apparent " } else { "" };
    let name = format!("{apparent}{} ({})", noun(parameter.kind(), model), parameter.name());
    let shown = match (parameter.kind(), parameter.value()) {
        (_, None) => parameter.printed().value.to_string(),
        (ParameterKind::F, Some(fraction)) => format!("{}%", significant(100.0 * fraction, 6)),
        _ => parameter.quantity.to_string(),
    };
    Figure { subject: Subject::Parameter(parameter.kind()), name, shown }
}

fn noun(kind: ParameterKind, model: &PkModel) -> &'static str {
    match kind {
        ParameterKind::CL => "clearance",
        ParameterKind::V if model.compartments > Some(1) => "central volume of distribution",
        ParameterKind::V => "volume of distribution",
        ParameterKind::Q => "intercompartmental clearance",
        ParameterKind::Vp => "peripheral volume",
        ParameterKind::Q2 => "second intercompartmental clearance",
        ParameterKind::Vp2 => "second peripheral volume",
        ParameterKind::Ka => "absorption rate constant",
        ParameterKind::Tlag => "lag time",
        ParameterKind::F => "bioavailability",
    }
}

fn derived_half_lives(phases: &HalfLives) -> Vec<Figure> {
    let names: &[&str] = match phases.distribution.len() {
        0 => &["elimination"],
        1 => &["terminal", "distribution"],
        _ => &["terminal", "rapid distribution", "slow distribution"],
    };
    let faster = phases.distribution.iter().map(|&hours| (Subject::DistributionHalfLife, hours));
    let figure = |((subject, hours), phase): ((Subject, f64), &&str)| Figure {
        subject,
        name: format!("{phase} half-life"),
        shown: format!("{} h", significant(hours, if hours < 10.0 { 2 } else { 3 })),
    };
    [(Subject::HalfLife, phases.terminal)]
        .into_iter()
        .chain(faster)
        .zip(names)
        .map(figure)
        .collect()
}

/// The paper's own half-life, if it gives exactly one for this set.
fn reported_half_life(model: &PkModel) -> Option<Figure> {
    let quantities = model.reported.iter().map(|reported| &reported.quantity);
    let mut half_lives = quantities.filter(|quantity| quantity.kind() == ReportedKind::HalfLife);
    let first = half_lives.next()?;
    (first.value().is_some() && half_lives.all(|other| other.value() == first.value())).then(|| {
        Figure {
            subject: Subject::HalfLife,
            name: "reported half-life".into(),
            shown: first.to_string(),
        }
    })
}

fn caveats(extraction: &Extraction, model: &PkModel) -> Vec<Caveat> {
    let mut caveats = Vec::new();
    let mut add = |cues, items: Vec<String>, clause: fn(String) -> String| {
        if !items.is_empty() {
            caveats.push(Caveat { clause: clause(listed(items)), cues });
        }
    };
    let names = |wanted: fn(&Parameter) -> bool| -> Vec<String> {
        model.parameters.iter().filter(|p| wanted(p)).map(Parameter::name).collect()
    };

    let absent =
        [ParameterKind::CL, ParameterKind::V].into_iter().filter(|&k| model.parameter(k).is_none());
    add(
        &["no ", "not ", "missing", "absent", "lack", "unavailable"],
        absent.map(|kind| format!("{} ({kind})", noun(kind, model))).collect(),
        |names| format!("no value was found for the {names}"),
    );
    add(&["unit"], names(|p| p.value().is_none()), |names| {
        format!("no usable unit is printed for {names}")
    });
    add(
        &["represent"],
        model.unsupported.iter().map(|f| f.kind.to_string()).collect(),
        |features| {
            format!("the paper's model also has {features}, which these values do not represent")
        },
    );
    let simplified = (!model.simplifications.is_empty()).then(|| "the paper's model".to_owned());
    add(&["simplif"], Vec::from_iter(simplified), |model| format!("{model} was simplified"));
    let mut edited = names(|p| p.origin != Origin::Paper);
    if edited.is_empty() && extraction.findings.iter().any(|f| f.stage == Stage::Review) {
        edited.push("the draft".to_owned());
    }
    add(&["review"], edited, |names| format!("a reviewer edited {names}"));
    caveats
}
