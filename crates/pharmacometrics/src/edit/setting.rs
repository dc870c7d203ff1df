//! The syntax of one setting, such as `CL=0.4 L/h`.

use pk_schemas::{CvFormula, Kind, Number, ParameterKind, PkModel, Printed, Route, UnitError};

use super::covariate::Relation;
use super::random::{self, Target};
use crate::column::{WEIGHT, column};

const MISREAD: &str = "misread";

/// One change that a reviewer asks for.
#[derive(Clone)]
pub(super) enum Setting {
    Parameter {
        kind: ParameterKind,
        marked_apparent: bool,
        change: Change,
    },
    Drug(String),
    Compartments(Option<u8>),
    Route(Option<Route>),
    Apparent(bool),
    ApplyF(bool),
    NoUnsupportedFeatures,
    Simplify(String),
    CvFormula(CvFormula),
    Random(Target, random::Change),
    /// No relation removes the effect.
    Covariate {
        on: ParameterKind,
        covariate: String,
        relation: Option<Relation>,
    },
    /// Removes the effects of this column of which it was not found what they act on.
    NoUnplacedEffect(String),
    Allometry([Relation; 2]),
    /// What this takes out was never in the paper's model, so nothing is simplified.
    Misread(Box<Setting>),
}

/// What is to become of a parameter.
#[derive(Clone)]
pub(super) enum Change {
    Set(Printed),
    /// Swap in the rival with this number, counting from 1.
    Rival(usize),
    Remove,
}

/// What is wrong with one setting.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum SettingError {
    /// It is not `NAME=VALUE`.
    #[error("write it as NAME=VALUE, such as CL=0.4 L/h")]
    Syntax,
    /// Nothing has that name.
    #[error(
        "`{0}` cannot be set; the names are CL, V, Q, Vp, Q2, Vp2, ka, tlag, F, drug, \
         compartments, route, apparent, apply_F, unsupported, simplify, cv, allometry, and those like \
         IIV.CL, IIV.CL.V, IOV.CL, residual.additive and CL.WT"
    )]
    UnknownName(String),
    /// An earlier setting of the same edit has that name.
    #[error("that name is set twice in this edit; keep the one that is right")]
    SetTwice,
    /// It takes away what this earlier setting of the same edit put in.
    #[error("it would undo `{0}` of this edit; leave one of them out, or swap their order")]
    Undoes(String),
    /// The number cannot have that scale.
    #[error("{0}; check the number and its scale")]
    Implausible(String),
    /// `simplify` has no such name. These are its names.
    #[error("the value must be one of {0}")]
    NoSuchPart(String),
    /// With one route left, nothing would show that F is in doubt.
    #[error("F may compare the paper's routes, so put apply_F=yes or apply_F=no before this")]
    FIsInDoubt,
    /// The value is not one of those allowed.
    #[error("the value must be {0}")]
    Value(&'static str),
    /// The number has two readings.
    #[error("the number could mean {0} or {1}; write the one that you mean as it stands here")]
    Ambiguous(f64, f64),
    /// The unit is missing, unknown or of the wrong dimension.
    #[error(transparent)]
    Unit(#[from] UnitError),
    /// The model has no such parameter to remove or swap.
    #[error("the model has no {0}")]
    Absent(ParameterKind),
    /// The model has nothing of the kind to leave out or to give a scale.
    #[error("the model has no such part")]
    NothingToChange,
    /// The parameter has fewer rivals.
    #[error("there is no such rival value; {0} has {1}")]
    NoSuchRival(ParameterKind, usize),
}

impl Setting {
    /// What it sets, however that was spelt. Nothing for a setting that is meant to repeat.
    pub(super) fn sole_name(&self) -> Option<String> {
        Some(match self {
            Self::Simplify(_) | Self::Random(_, random::Change::Reclassify { .. }) => return None,
            Self::Parameter { kind, .. } => kind.to_string(),
            Self::Covariate { on, covariate, .. } => format!("{on}.{}", column(covariate)),
            Self::Random(Target::Unclear, _) => "IIV".into(),
            Self::Random(Target::Variability(on, level), _) => format!("{level}.{on}"),
            Self::Random(Target::Pair([a, b]), _) => format!("IIV.{}.{}", a.min(b), a.max(b)),
            Self::Random(Target::Residual(kind), _) => format!("residual.{kind}"),
            Self::Drug(_) => "drug".into(),
            Self::Compartments(_) => "compartments".into(),
            Self::Route(_) => "route".into(),
            Self::Apparent(_) => "apparent".into(),
            Self::ApplyF(_) => "apply_F".into(),
            Self::NoUnplacedEffect(column) => format!("unplaced.{column}"),
            Self::Misread(setting) => return setting.sole_name(),
            Self::NoUnsupportedFeatures => "unsupported".into(),
            Self::CvFormula(_) => "cv".into(),
            Self::Allometry(_) => "allometry".into(),
        })
    }

    /// Whether the model lacks what this setting puts in.
    pub(super) fn is_undone_in(&self, model: &PkModel) -> bool {
        let effects =
            |of: String| model.covariates.iter().filter(move |e| column(&e.covariate) == of);
        match self {
            Self::Random(target, random::Change::Set(_)) => !target.is_in(model),
            Self::Covariate { on, covariate, relation: Some(relation) } => {
                !effects(column(covariate)).any(|e| e.on == *on && relation.is_that_of(e))
            }
            Self::Allometry(_) => effects(WEIGHT.to_owned()).next().is_none(),
            Self::Misread(setting) => setting.is_undone_in(model),
            _ => false,
        }
    }

    pub(super) fn parse(text: &str) -> Result<Self, SettingError> {
        // cmd hands single quotes on, and word processors curl them.
        let text = text.trim_matches(['\'', '‘', '’', '“', '”']).replace('\u{a0}', " ");
        let (name, value) = text.split_once('=').ok_or(SettingError::Syntax)?;
        let (name, value) = (name.trim(), value.trim());
        if name.is_empty() || value.is_empty() {
            return Err(SettingError::Syntax);
        }
        let must_be = |allowed| Err(SettingError::Value(allowed));
        Ok(match (&*name.to_lowercase(), &*value.to_lowercase()) {
            ("drug", _) if value.contains(char::is_control) => return must_be("one line of text"),
            ("drug", _) => Self::Drug(value.to_owned()),
            (_, lower) if lower.ends_with(MISREAD) => {
                let right = value
                    .get(..value.len().saturating_sub(MISREAD.len()))
                    .unwrap_or_default()
                    .trim();
                if right.to_lowercase().ends_with(MISREAD) {
                    return Err(SettingError::Syntax);
                }
                let right = if right.is_empty() { "none" } else { right };
                Self::Misread(Box::new(Self::parse(&format!("{name}={right}"))?))
            }
            ("compartments", "none") => Self::Compartments(None),
            ("compartments", count @ ("1" | "2" | "3")) => Self::Compartments(count.parse().ok()),
            ("compartments", _) => return must_be("1, 2, 3 or none"),
            ("route", "iv") => Self::Route(Some(Route::Iv)),
            ("route", "oral") => Self::Route(Some(Route::Oral)),
            ("route", "other") => Self::Route(Some(Route::Other)),
            ("route", "mixed") => Self::Route(Some(Route::Mixed)),
            ("route", "none") => Self::Route(None),
            ("route", _) => return must_be("iv, oral, other, mixed or none"),
            ("apparent", "yes" | "true") => Self::Apparent(true),
            ("apparent", "no" | "false") => Self::Apparent(false),
            ("apply_f", "yes" | "true") => Self::ApplyF(true),
            ("apply_f", "no" | "false") => Self::ApplyF(false),
            ("apparent" | "apply_f", _) => return must_be("yes or no"),
            ("unsupported", "none") => Self::NoUnsupportedFeatures,
            ("unsupported", _) => return must_be("none"),
            (lower, "none") if let Some(covariate) = lower.strip_prefix("unplaced.") => {
                Self::NoUnplacedEffect(column(covariate))
            }
            ("simplify", part) => Self::Simplify(part.replace([' ', '-'], "_")),
            ("cv", "log_normal") => Self::CvFormula(CvFormula::LogNormal),
            ("cv", "approximate") => Self::CvFormula(CvFormula::Approximate),
            ("cv", _) => return must_be("log_normal or approximate"),
            ("allometry", exponents) => Self::Allometry(Relation::parse_allometry(exponents)?),
            (lower, _) if let Some(target) = Target::parse(lower) => {
                Self::Random(target, target.change(value)?)
            }
            (_, relation) if let Some((on, covariate)) = effect_named(name) => {
                let relation =
                    (relation != "none").then(|| Relation::parse(relation)).transpose()?;
                Self::Covariate { on, covariate: covariate.to_owned(), relation }
            }
            (lower, _) => {
                let (kind, marked_apparent) =
                    parameter_named(lower).ok_or_else(|| SettingError::UnknownName(name.into()))?;
                Self::Parameter { kind, marked_apparent, change: Change::parse(kind, value)? }
            }
        })
    }
}

/// The parameter with this lower-case name, and whether the name ends in `/F`.
fn parameter_named(name: &str) -> Option<(ParameterKind, bool)> {
    let (symbol, apparent) = name.strip_suffix("/f").map_or((name, false), |symbol| (symbol, true));
    let kind = parameter_kind(symbol)?;
    (!apparent || kind.is_disposition()).then_some((kind, apparent))
}

pub(super) fn parameter_kind(symbol: &str) -> Option<ParameterKind> {
    ParameterKind::ALL.into_iter().find(|kind| kind.symbol().eq_ignore_ascii_case(symbol))
}

/// The parameter and the covariate in a name such as `CL.WT`.
fn effect_named(name: &str) -> Option<(ParameterKind, &str)> {
    let (symbol, covariate) = name.split_once('.')?;
    let is_a_name = !covariate.is_empty() && !covariate.contains(char::is_control);
    Some((parameter_kind(symbol).filter(|_| is_a_name)?, covariate))
}

/// The number that `text` starts with, and the rest.
pub(crate) fn leading_number<'a>(
    text: &'a str,
    expected: &'static str,
) -> Result<(f64, &'a str), SettingError> {
    let (number, length) = Number::parse_prefix(text).ok_or(SettingError::Value(expected))?;
    // In a paper `4,5` may be a list, but here only one number can stand.
    let is_a_list = |first: &f64| text[..length].contains(',') && *first == number.value.trunc();
    match number.alternative.filter(|other| !is_a_list(other)) {
        Some(other) => Err(SettingError::Ambiguous(number.value, other)),
        None => Ok((number.value, text[length..].trim())),
    }
}

impl Change {
    fn parse(kind: ParameterKind, text: &str) -> Result<Self, SettingError> {
        let expected = "a number with its unit, `rival 1`, or `none`";
        let lower = text.to_lowercase();
        if lower == "none" {
            return Ok(Self::Remove);
        }
        if let Some(number) = lower.strip_prefix("rival") {
            return number
                .trim()
                .parse()
                .map(Self::Rival)
                .map_err(|_| SettingError::Value(expected));
        }
        let (value, unit) = leading_number(text, expected)?;
        let printed = Printed::new(value, unit);
        let converted = kind.unit_of(&printed)?.convert(printed.value);
        if converted > 0.0 && converted.is_finite() {
            Ok(Self::Set(printed))
        } else {
            Err(SettingError::Value("positive (`none` removes a parameter)"))
        }
    }
}
