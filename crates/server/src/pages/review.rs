//! The review screen. The browser holds only the list of edits; what they lead to is worked out
//! here, by the same code that will apply them.

use askama::Template;
use axum::extract::Path;
use axum::{Extension, Json};
use pk_export::{Axis, plot};
use pk_nodes::study::{DraftReview, words};
use pk_pharmacometrics::simulation::illustrate;
use pk_pharmacometrics::{LinearModel, apply_review};
use pk_runtime::{Actor, AskId};
use pk_schemas::{
    Evidence, Extraction, Finding, Parameter, ParameterKind, PkModel, Review, Severity, Stage,
};
use serde::Deserialize;

use super::question::Heading;
use super::{Rendered, as_json, render};
use crate::app::Shared;
use crate::problem::{Problem, Result};

#[derive(Template)]
#[template(path = "review.html")]
struct Screen {
    reviewer: Actor,
    heading: Heading,
    question: DraftReview,
    sheet: Sheet,
}

pub(super) fn page(reviewer: Actor, heading: Heading, question: DraftReview) -> Rendered {
    let sheet = Sheet::new(&question.draft.extraction, Edits::default(), &reviewer)?;
    render(Screen { reviewer, heading, question, sheet })
}

/// The changes that a reviewer has in mind.
#[derive(Default, Deserialize)]
pub(super) struct Edits {
    choose: Option<usize>,
    set: Vec<String>,
}

/// The sheet as it would be after some edits. Nothing is stored.
pub(super) async fn preview(
    app: Shared,
    Extension(reviewer): Extension<Actor>,
    Path(ask): Path<AskId>,
    Json(edits): Json<Edits>,
) -> Rendered {
    let (_, asked) = app.question(ask).await?;
    let question: DraftReview = asked.shown.decode().map_err(Problem::refused)?;
    render(Sheet::new(&question.draft.extraction, edits, &reviewer)?)
}

/// The side of the screen that shows the model.
#[derive(Template)]
#[template(path = "sheet.html")]
struct Sheet {
    /// One line for each of the draft's models, and the number of the one in use.
    candidates: Vec<String>,
    chosen: usize,
    /// That model as it was read. Edits name its rivals by their numbers.
    as_read: PkModel,
    edited: Extraction,
    /// The first of `edited`'s models, or an empty one to fill in.
    model: PkModel,
}

/// A parameter as it was read and as it is now. At least one of the two is there.
struct Row<'a> {
    kind: ParameterKind,
    as_read: Option<&'a Parameter>,
    now: Option<&'a Parameter>,
    doubts: Vec<&'a Finding>,
}

impl Sheet {
    fn new(draft: &Extraction, Edits { choose, set }: Edits, by: &Actor) -> Result<Self> {
        let apply = |set: Vec<String>| {
            let review = match choose.is_none() && set.is_empty() {
                true => Review::Approve {},
                false => Review::Edit { choose, set, reason: "not yet approved".into() },
            };
            apply_review(draft, &review, &by.name).map_err(Problem::refused)
        };
        let (as_read, edited) = (apply(Vec::new())?, apply(set)?);
        let first =
            |extraction: &Extraction| extraction.models.first().cloned().unwrap_or_default();
        let line = |model| format!("{}: {}", words::structure(model), words::values(model));
        Ok(Self {
            candidates: draft.models.iter().map(line).collect(),
            chosen: choose.unwrap_or(1),
            as_read: first(&as_read),
            model: first(&edited),
            edited,
        })
    }

    fn rows(&self) -> Vec<Row<'_>> {
        let rows = ParameterKind::ALL.into_iter().map(|kind| Row {
            kind,
            as_read: self.as_read.parameter(kind),
            now: self.model.parameter(kind),
            doubts: self.doubts().filter(|doubt| doubt.parameter == Some(kind)).collect(),
        });
        rows.filter(|row| row.as_read.or(row.now).is_some()).collect()
    }

    fn absent_kinds(&self) -> impl Iterator<Item = ParameterKind> {
        ParameterKind::ALL.into_iter().filter(|&kind| self.model.parameter(kind).is_none())
    }

    fn doubts(&self) -> impl Iterator<Item = &Finding> {
        self.edited.findings.iter().filter(|finding| finding.severity > Severity::Info)
    }

    /// The doubts that no row shows.
    fn other_doubts(&self) -> Vec<&Finding> {
        let rows = self.rows();
        self.doubts()
            .filter(|doubt| !rows.iter().any(|row| doubt.parameter == Some(row.kind)))
            .collect()
    }

    fn remarks(&self) -> Vec<&Finding> {
        let is_remark = |it: &&Finding| it.severity == Severity::Info && it.stage != Stage::Review;
        self.edited.findings.iter().filter(is_remark).collect()
    }

    /// The name, choices and present value of each setting that is picked from a list.
    fn structure(&self) -> [(&'static str, &'static [&'static str], String); 3] {
        let PkModel { compartments, route, parameters, .. } = &self.model;
        let or_none = |value: Option<String>| value.unwrap_or_else(|| "none".into());
        let apparent = if parameters.iter().any(|it| it.apparent) { "yes" } else { "no" };
        [
            (
                "compartments",
                &["1", "2", "3", "none"],
                or_none(compartments.map(|n| n.to_string())),
            ),
            (
                "route",
                &["iv", "oral", "other", "mixed", "none"],
                or_none(route.map(|r| r.to_string())),
            ),
            ("apparent", &["yes", "no"], apparent.to_owned()),
        ]
    }
}

impl Row<'_> {
    fn is_edited(&self) -> bool {
        self.as_read.map(|it| &it.origin) != self.now.map(|it| &it.origin)
    }

    /// A typed value has no place in the paper, so the place of the one that it replaced stays.
    fn evidence(&self) -> Option<&Evidence> {
        let typed = |now: &&Parameter| self.is_edited() && now.evidence.position.is_none();
        self.now.filter(|now| !typed(now)).or(self.as_read).map(|it| &it.evidence)
    }
}

/// A model's half-life and its curve after one dose, or why it has none.
#[derive(Template)]
#[template(path = "curve.html")]
pub(super) struct Curve {
    half_life: String,
    /// The regimen, the SVG image and its notes.
    drawn: Result<(String, String, Vec<String>), String>,
}

impl Curve {
    pub fn of(model: &PkModel) -> Self {
        let drawn = illustrate(model).map(|curve| {
            let svg = plot(&curve, "", &[], Axis::Linear);
            (curve.regimen, svg, curve.notes)
        });
        Self { half_life: words::half_life(model), drawn: drawn.map_err(|why| why.to_string()) }
    }
}
