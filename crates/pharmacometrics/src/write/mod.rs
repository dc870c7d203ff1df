//! A [`LinearModel`] as code for other tools.
//!
//! The code is made only of our own names, numbers and [column](crate::column) names. Words from a
//! paper or a person go into comments, on lines of their own.

mod nlmixr2;
mod nonmem;

use pk_schemas::Dimension;

pub use nlmixr2::nlmixr2;
pub use nonmem::{NonmemData, nonmem};

use crate::LinearModel;
use crate::linear::{Effect, Shape};

const COMMENT_WIDTH: usize = 96;

/// What a file says about itself, in comments.
#[derive(Debug, Clone, Default)]
pub struct Remarks {
    /// The paragraphs at the top.
    pub heading: Vec<String>,
    /// A sentence to follow each value's source, such as "Approved by ana."
    pub approval: String,
}

/// A file in the making.
struct Code<'a> {
    text: String,
    model: &'a LinearModel,
    remarks: &'a Remarks,
    comment_mark: char,
    /// Respells a comment in the characters that the tool can read.
    respell: fn(&str) -> String,
}

impl Code<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([line.as_ref(), "\n"]);
    }

    fn comment(&mut self, indent: &str, text: &str) {
        // Nothing may end the comment's line, or change the direction in which it is shown.
        let is_break = |c: char| {
            c.is_whitespace()
                || c.is_control()
                || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        let text = (self.respell)(text);
        let words: Vec<_> = text.split(is_break).filter(|word| !word.is_empty()).collect();
        let start = format!("{indent}{} ", self.comment_mark);
        let options = textwrap::Options::new(COMMENT_WIDTH)
            .initial_indent(&start)
            .subsequent_indent(&start)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        self.line(textwrap::fill(&words.join(" "), options).trim_end());
    }

    fn source(&mut self, indent: &str, source: &str) {
        if self.model.is_from_a_paper {
            self.comment(indent, &format!("{source} {}", self.remarks.approval));
        }
    }

    fn heading(&mut self) {
        self.remarks.heading.iter().for_each(|paragraph| self.comment("", paragraph));
        for paragraph in self.model.is_from_a_paper.then(|| notes(self.model)).iter().flatten() {
            self.comment("", "");
            self.comment("", paragraph);
        }
    }
}

fn notes(model: &LinearModel) -> [String; 2] {
    let amount = match model.concentration {
        Some(Dimension::MolarConcentration) => Dimension::Moles.symbol(),
        Some(Dimension::ActivityConcentration) => Dimension::Activity.symbol(),
        _ => Dimension::Mass.symbol(),
    };
    let mut data =
        format!("Give time in h and doses in {amount}. Concentrations are in {amount}/L. ");
    data += match (model.has_depot(), model.apparent) {
        (false, _) => "Doses go into compartment 1, the central one.",
        (true, true) => "Doses go into compartment 1, the depot; 2 is the central one.",
        (true, false) => {
            "Absorbed doses go into compartment 1, the depot, and intravenous ones into 2, the central one."
        }
    };
    for column in model.columns() {
        let is_category =
            model.effects().any(|(_, e)| e.column == column && e.shape == Shape::Factor);
        let unit = match column {
            crate::WEIGHT => "in kg",
            crate::SURFACE_AREA => "in m²",
            _ if is_category => "which is 1 in the category and 0 outside it",
            _ => "in the paper's unit",
        };
        data += &format!(" The data need the column {column}, {unit}.");
    }
    let mut notes = model.notes.clone();
    notes.push(match model.blocks.is_empty() {
        true => "No variability between subjects is included.".into(),
        false => {
            "Random effects are log-normal: each parameter is its typical value times exp(eta)."
                .into()
        }
    });
    notes.push(match model.columns().is_empty() {
        true => "No covariate is included: check whether the paper has any.".into(),
        false => "Check whether the paper has more covariates than these.".into(),
    });
    match model.residual.len() {
        0 => notes.push("No residual error is included: add one before you fit this model.".into()),
        1 => {}
        _ => notes.push("The two residual errors are independent, so their variances add.".into()),
    }
    [data, notes.join(" ")]
}

/// A number that R and Fortran both read.
fn number(value: f64) -> String {
    if value == 0.0 || (1e-4..1e9).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:E}")
    }
}

/// An effect's factor, in a language with these spellings of a power and of `exp`.
fn factor(effect: &Effect, theta: &str, power: &str, exp: &str) -> String {
    let (x, reference) = (&effect.column, number(effect.reference.abs()));
    let centred = match effect.reference {
        0.0 => x.clone(),
        ..0.0 => format!("({x} + {reference})"),
        _ => format!("({x} - {reference})"),
    };
    match effect.shape {
        Shape::Power if effect.reference == 1.0 => format!("{x}{power}{theta}"),
        Shape::Power => format!("({x} / {reference}){power}{theta}"),
        Shape::Linear => format!("(1 + {theta} * {centred})"),
        Shape::Exponential => format!("{exp}({theta} * {centred})"),
        Shape::Factor => format!("{theta}{power}{x}"),
    }
}
