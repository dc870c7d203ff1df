//! Settings of variability and residual error, such as `IIV.CL=30 cv%` and `residual.additive=sd`.

use pk_schemas::{
    Covariance, Evidence, Level, ParameterKind, PkModel, Residual, ResidualKind, Scale, Spread,
    Unit, Variability,
};

use super::SettingError;
use super::setting::{leading_number, parameter_kind};
use super::simplify::{Part, remove_covariances, remove_residual, remove_variability};
use crate::spread::Relative;

const FORMS: &str = "a number and its scale (variance, sd or cv%; covariance or correlation for a pair), \
    a scale alone, or `none`";

/// The random effects that a setting is about.
#[derive(Clone, Copy)]
pub(super) enum Target {
    /// Every IIV whose scale is not stated.
    Unclear,
    Variability(ParameterKind, Level),
    Pair([ParameterKind; 2]),
    Residual(ResidualKind),
}

#[derive(Clone)]
pub(super) enum Change {
    Set(Spread),
    /// The number stays.
    Rescale(Scale),
    /// A residual error is of another kind than was read.
    Reclassify {
        from: ResidualKind,
        to: ResidualKind,
    },
    Remove,
}

impl Target {
    /// Takes the name in lower case.
    pub fn parse(name: &str) -> Option<Self> {
        Some(match name.split('.').collect::<Vec<_>>()[..] {
            ["iiv"] => Self::Unclear,
            ["iiv", on] => Self::Variability(parameter_kind(on)?, Level::Subject),
            ["iov", on] => Self::Variability(parameter_kind(on)?, Level::Occasion),
            ["iiv", a, b] if a != b => Self::Pair([parameter_kind(a)?, parameter_kind(b)?]),
            ["residual", name] => Self::Residual(residual_kind(name)?),
            _ => return None,
        })
    }

    fn scale_named(self, word: &str) -> Option<Scale> {
        match (self, &*word.to_lowercase()) {
            (Self::Pair(_), "covariance") => Some(Scale::Variance),
            (Self::Pair(_), "correlation") => Some(Scale::Correlation),
            (Self::Pair(_), _) => None,
            (_, "variance") => Some(Scale::Variance),
            (_, "sd") => Some(Scale::Sd),
            (_, "cv%" | "%") => Some(Scale::CvPercent),
            _ => None,
        }
    }

    pub fn change(self, text: &str) -> Result<Change, SettingError> {
        if let Some(scale) = self.scale_named(text) {
            return Ok(Change::Rescale(scale));
        }
        if let (Self::Residual(from), Some(to)) = (self, residual_kind(text)) {
            return Ok(Change::Reclassify { from, to });
        }
        if matches!(self, Self::Unclear) {
            return Err(SettingError::Value("variance, sd or cv%"));
        }
        if text.eq_ignore_ascii_case("none") {
            return Ok(Change::Remove);
        }
        let (value, rest) = leading_number(text, FORMS)?;
        let (unit, scale) = rest.rsplit_once(' ').unwrap_or(("", rest));
        let scale = self.scale_named(scale).ok_or(SettingError::Value(FORMS))?;
        let unit = match (self, unit.trim()) {
            (Self::Residual(ResidualKind::Additive), "") => {
                return Err(SettingError::Value("a number, unit and scale, such as 0.3 mg/L sd"));
            }
            (Self::Residual(ResidualKind::Additive), unit) => {
                Some(unit.parse::<Unit>().map(|_| unit.to_owned())?)
            }
            (_, "") => None,
            _ => return Err(SettingError::Value(FORMS)),
        };
        match (self, scale) {
            (_, Scale::Correlation) if value.abs() >= 1.0 => {
                Err(SettingError::Value("between -1 and 1"))
            }
            (Self::Variability(..) | Self::Residual(_), _) if value <= 0.0 => {
                Err(SettingError::Value("positive"))
            }
            _ => {
                let spread = Spread { value, scale, unit };
                self.check(&spread).map(|()| Change::Set(spread))
            }
        }
    }

    fn check(self, spread: &Spread) -> Result<(), SettingError> {
        let relative = match self {
            Self::Unclear | Self::Variability(..) => Some(Relative::Variability),
            Self::Residual(kind) => Relative::of_residual(kind),
            Self::Pair(_) => None,
        };
        let fault = relative.and_then(|relative| relative.fault(spread));
        fault.map_or(Ok(()), |fault| Err(SettingError::Implausible(fault)))
    }

    pub fn is_in(self, model: &PkModel) -> bool {
        match self {
            Self::Unclear => true,
            Self::Variability(on, level) => {
                model.variability.iter().any(|effect| (effect.on, effect.level) == (on, level))
            }
            Self::Pair(pair) => model.covariances.iter().any(|c| is_same_pair(c.between, pair)),
            Self::Residual(kind) => model.residual.iter().any(|term| term.kind == kind),
        }
    }

    /// Takes the effects out, and says what went.
    pub fn remove(self, model: &mut PkModel) -> Vec<Part> {
        match self {
            Self::Unclear => Vec::new(),
            Self::Variability(on, level) => {
                remove_variability(model, |kind, at| (kind, at) == (on, level))
            }
            Self::Pair(pair) => remove_covariances(model, |between| is_same_pair(between, pair)),
            Self::Residual(wanted) => remove_residual(model, |kind| kind == wanted),
        }
    }

    pub fn set(self, model: &mut PkModel, printed: Spread, evidence: Evidence) {
        self.remove(model);
        match self {
            Self::Unclear => {}
            Self::Variability(on, level) => {
                model.variability.push(Variability {
                    on,
                    level,
                    printed,
                    shrinkage_percent: None,
                    evidence,
                });
            }
            Self::Pair(between) => {
                model.covariances.push(Covariance { between, printed, evidence })
            }
            Self::Residual(kind) => model.residual.push(Residual { kind, printed, evidence }),
        }
    }

    /// The number keeps its evidence, whose place now also names the person who set its scale.
    pub fn rescale(self, model: &mut PkModel, scale: Scale, by: &str) -> Result<(), SettingError> {
        let spreads: Vec<(&mut Spread, &mut Evidence)> = match self {
            Self::Unclear | Self::Variability(..) => {
                let is_meant = |effect: &&mut Variability| match self {
                    Self::Variability(on, level) => (effect.on, effect.level) == (on, level),
                    _ => effect.level == Level::Subject && effect.printed.scale == Scale::Unclear,
                };
                model
                    .variability
                    .iter_mut()
                    .filter(is_meant)
                    .map(|v| (&mut v.printed, &mut v.evidence))
                    .collect()
            }
            Self::Pair(pair) => {
                let meant = model.covariances.iter_mut().filter(|c| is_same_pair(c.between, pair));
                meant.map(|c| (&mut c.printed, &mut c.evidence)).collect()
            }
            Self::Residual(kind) => {
                let meant = model.residual.iter_mut().filter(|term| term.kind == kind);
                meant.map(|term| (&mut term.printed, &mut term.evidence)).collect()
            }
        };
        if spreads.is_empty() {
            return Err(SettingError::NothingToChange);
        }
        for (printed, evidence) in spreads {
            printed.scale = scale;
            self.check(printed)?;
            evidence.place += &format!(", scale set by {by}");
        }
        Ok(())
    }
}

pub(super) fn reclassify(
    model: &mut PkModel,
    from: ResidualKind,
    to: ResidualKind,
    by: &str,
) -> Result<(), SettingError> {
    let term = model
        .residual
        .iter_mut()
        .find(|term| term.kind == from)
        .ok_or(SettingError::NothingToChange)?;
    term.kind = to;
    term.evidence.place += &format!(", kind set by {by}");
    Ok(())
}

fn residual_kind(name: &str) -> Option<ResidualKind> {
    use ResidualKind::*;
    [Additive, Proportional, Exponential, Unclear]
        .into_iter()
        .find(|kind| kind.to_string().eq_ignore_ascii_case(name))
}

fn is_same_pair([a, b]: [ParameterKind; 2], other: [ParameterKind; 2]) -> bool {
    other == [a, b] || other == [b, a]
}
