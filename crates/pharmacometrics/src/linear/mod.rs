//! A model that is complete enough to run, in no particular tool's terms.

mod covariates;
mod lag;
mod obstacle;
mod random;
mod residual;
mod structure;

pub(crate) use obstacle::{Concern, Obstacles};
pub use obstacle::{Obstacle, Refusal};
use pk_schemas::{
    Dimension, Evidence, Parameter, ParameterKind, PkModel, Printed, Residual, ResidualKind, Route,
    Scale, Spread, Variability,
};
pub(crate) use random::{Block, dot};
pub(crate) use residual::ErrorTerm;
pub(crate) use structure::is_f_in_doubt;

/// A linear model of one to three compartments, in L and h, with nothing left in doubt.
///
/// A [`PkModel`] holds what a paper prints, gaps included. This holds what a tool needs, so the
/// writers and the simulator decide nothing.
#[derive(Debug, Clone, PartialEq)]
pub struct LinearModel {
    pub(crate) compartments: usize,
    /// In the order of [`ParameterKind::ALL`].
    pub(crate) typical: Vec<Typical>,
    /// Whether clearances and volumes are divided by an unknown bioavailability.
    pub(crate) apparent: bool,
    /// Log-normal random effects between subjects.
    pub(crate) blocks: Vec<Block>,
    pub(crate) residual: Vec<ErrorTerm>,
    /// The dimension of an additive error, which ties the model to a unit of dose.
    pub(crate) concentration: Option<Dimension>,
    /// If not, the units are those of the user's data, and nothing is said about them.
    pub(crate) is_from_a_paper: bool,
    /// What a user must know that no single value shows.
    pub(crate) notes: Vec<String>,
}

/// A number and its story.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Value {
    pub number: f64,
    /// Whether a fit holds it constant.
    pub fixed: bool,
    /// What it is and where it came from. It holds a paper's words, so it is only ever a comment.
    pub source: String,
}

/// A parameter's typical value, and what changes it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Typical {
    pub kind: ParameterKind,
    pub value: Value,
    pub effects: Vec<Effect>,
}

/// A factor on a typical value, which is 1 where the covariate is at its reference.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Effect {
    pub column: String,
    pub shape: Shape,
    pub coefficient: Value,
    pub reference: f64,
    /// False for a value per kg or per m², whose reference of 1 is nobody's size.
    pub has_reference_subject: bool,
}

/// The factor for a covariate x and a coefficient θ.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// (x / reference)^θ.
    Power,
    /// 1 + θ · (x − reference).
    Linear,
    /// exp(θ · (x − reference)).
    Exponential,
    /// θ^x, where x is 1 in a category and 0 outside it.
    Factor,
}

impl Effect {
    pub fn factor(&self, x: f64) -> f64 {
        let theta = self.coefficient.number;
        match self.shape {
            Shape::Power => (x / self.reference).powf(theta),
            Shape::Linear => 1.0 + theta * (x - self.reference),
            Shape::Exponential => (theta * (x - self.reference)).exp(),
            Shape::Factor => theta.powf(x),
        }
    }
}

impl LinearModel {
    /// The whole of a paper's model, or all that a person must decide first.
    pub fn new(paper: &PkModel) -> Result<Self, Refusal> {
        Self::as_far_as_needed(paper, |concern| *concern != Concern::Nlmixr2)
    }

    /// The same, but it also refuses what nlmixr2 would fit wrongly.
    pub fn for_nlmixr2(paper: &PkModel) -> Result<Self, Refusal> {
        Self::as_far_as_needed(paper, |_| true)
    }

    /// A model to start a fit from, in the units of the data.
    ///
    /// The parameters that are given decide the structure: `Q` and `Vp` add a compartment, and `ka`
    /// a depot. Random effects are given as variances, and residual errors as standard deviations.
    pub fn from_initial_estimates(
        typical: &[(ParameterKind, f64)],
        variances: &[(ParameterKind, f64)],
        errors: &[(ResidualKind, f64)],
    ) -> Result<Self, Refusal> {
        use ParameterKind::{F, Ka, Q, Q2};
        let has = |wanted| typical.iter().any(|&(kind, _)| kind == wanted);
        let parameter = |&(kind, value): &(ParameterKind, f64)| Parameter {
            apparent: kind.is_disposition() && has(Ka) && !has(F),
            ..Parameter::new(
                kind,
                Printed::new(value, kind.dimension().symbol()),
                Evidence::default(),
            )
        };
        let variability = |&(on, variance): &(ParameterKind, f64)| Variability {
            on,
            level: pk_schemas::Level::Subject,
            printed: Spread::new(variance, Scale::Variance),
            shrinkage_percent: None,
            evidence: Evidence::default(),
        };
        let residual = |&(kind, value): &(ResidualKind, f64)| {
            let unit = (kind == ResidualKind::Additive).then(|| "mg/L".to_owned());
            let printed = Spread { value, scale: Scale::Sd, unit };
            Residual { kind, printed, evidence: Evidence::default() }
        };
        let model = Self::new(&PkModel {
            compartments: Some(1 + u8::from(has(Q)) + u8::from(has(Q2))),
            route: Some(if has(Ka) { Route::Other } else { Route::Iv }),
            parameters: typical.iter().map(parameter).collect(),
            variability: variances.iter().map(variability).collect(),
            residual: errors.iter().map(residual).collect(),
            ..PkModel::default()
        })?;
        Ok(Self { is_from_a_paper: false, ..model })
    }

    /// Leaves out the parts that are in doubt, and refuses only if one of those is needed.
    pub(crate) fn as_far_as_needed(
        paper: &PkModel,
        is_needed: impl Fn(&Concern) -> bool,
    ) -> Result<Self, Refusal> {
        let mut obstacles = Obstacles::default();
        let mut model = structure::build(paper, &mut obstacles);
        covariates::add(&mut model, paper, &mut obstacles);
        random::add(&mut model, paper, &mut obstacles);
        residual::add(&mut model, paper, &mut obstacles);
        if is_needed(&Concern::Nlmixr2) {
            lag::doubt(&model, paper, &mut obstacles);
        }
        model.notes.extend(obstacles.refuse_if(is_needed)?);
        Ok(model)
    }

    /// Whether doses are absorbed from a depot. It is then compartment 1, and the central one is 2.
    pub fn has_depot(&self) -> bool {
        self.typical(ParameterKind::Ka).is_some()
    }

    /// The covariate columns that a data set needs.
    pub fn columns(&self) -> Vec<&str> {
        let mut columns: Vec<_> = self.effects().map(|(_, effect)| &*effect.column).collect();
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    pub(crate) fn typical(&self, kind: ParameterKind) -> Option<&Typical> {
        self.typical.iter().find(|typical| typical.kind == kind)
    }

    pub(crate) fn effects(&self) -> impl Iterator<Item = (ParameterKind, &Effect)> {
        self.typical.iter().flat_map(|typical| typical.effects.iter().map(|e| (typical.kind, e)))
    }

    /// The parameters that vary between subjects, in the order of their random effects.
    pub(crate) fn varying(&self) -> impl Iterator<Item = ParameterKind> {
        self.blocks.iter().flat_map(|block| block.on.iter().copied())
    }
}
