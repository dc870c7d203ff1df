//! The words that a paper must hold before a language model's claim about it is accepted.
//!
//! A cue shows that a claim is not invented. It does not show that it is right, which is why a
//! claim that only the language model makes is always a finding.

use pk_schemas::{Absorption, Analysis, CvFormula, FeatureKind, Route, Statistic};

/// The starts of words, in lower case. A trailing space asks for the whole word.
pub(super) type Cues = &'static [&'static str];

pub(super) const VARIABILITY: Cues = &[
    "iiv",
    "bsv",
    "iov",
    "bov",
    "ω",
    "omega",
    "η",
    "eta ",
    "variab",
    "varian",
    "cv ",
    "random",
    "interindiv",
    "inter indiv",
    "between subj",
    "intersubj",
    "inter subj",
];
pub(super) const COVARIANCE: Cues = &["cov ", "covariance", "corr", "ω", "omega", "ρ"];
pub(super) const RESIDUAL: Cues =
    &["residual", "error", "σ", "sigma", "ε", "ruv", "prop", "add ", "additive"];
pub(super) const WEIGHT: Cues = &["weigh", "wt ", "bw ", "allometr", "standard", "typical", "kg "];
pub(super) const HUMAN: Cues =
    &["human", "patient", "volunteer", "adult", "child", "infant", "neonat", "participant"];
/// A column with one of these first in its head holds the precision of an estimate.
pub(super) const PRECISION: Cues =
    &["rse", "se", "sd", "cv", "iiv", "bsv", "ci", "shrinkage", "95", "90", "lower", "upper"];

pub(super) fn compartments(count: u8) -> Cues {
    match count {
        1 => &[
            "one compartment",
            "1 compartment",
            "single compartment",
            "monoexpon",
            "mono expon",
            "monocompart",
        ],
        2 => {
            &["two compartment", "2 compartment", "biexpon", "bi expon", "bicompart", "bi compart"]
        }
        3 => &["three compartment", "3 compartment", "triexpon", "tri expon", "tricompart"],
        4 => &["four compartment", "4 compartment"],
        _ => &[],
    }
}

pub(super) fn analysis(analysis: Analysis) -> Cues {
    match analysis {
        Analysis::Population => {
            &["population p", "population model", "mixed effect", "nonmem", "monolix", "poppk"]
        }
        Analysis::Compartmental => &["compartment"],
        Analysis::NonCompartmental => {
            &["non compartment", "noncompartment", "nca ", "trapezoid", "model independent"]
        }
    }
}

pub(super) fn route(route: Route) -> Cues {
    match route {
        Route::Iv => &["intraven", "iv ", "i v ", "infus"],
        Route::Oral => &["oral", "tablet", "capsule", "gavage", "by mouth", "po "],
        Route::Other | Route::Mixed => &[
            "subcutan",
            "intramusc",
            "intraperiton",
            "nasal",
            "intranasal",
            "inhal",
            "topical",
            "transdermal",
            "rectal",
            "sublingual",
            "intestinal",
            "routes",
            "bioavailab",
        ],
    }
}

pub(super) fn absorption(absorption: Absorption) -> Cues {
    match absorption {
        Absorption::Bolus => &["bolus", "injection"],
        Absorption::Infusion => &["infus"],
        Absorption::FirstOrder => &["first order absorption", "absorption rate", "ka "],
        Absorption::ZeroOrder => &["zero order"],
        Absorption::Transit => feature(FeatureKind::TransitAbsorption),
        Absorption::Combined => feature(FeatureKind::ComplexAbsorption),
    }
}

pub(super) fn feature(kind: FeatureKind) -> Cues {
    match kind {
        FeatureKind::SaturableElimination => &[
            "michaelis",
            "saturable",
            "target mediated",
            "tmdd",
            "nonlinear elim",
            "non linear elim",
            "vmax",
        ],
        FeatureKind::TimeVaryingClearance => {
            &["time varying", "time dependent", "autoinduc", "auto induc"]
        }
        FeatureKind::Maturation => &["maturation"],
        FeatureKind::NonlinearBinding => {
            &["saturable", "bmax", "nonlinear bind", "non linear bind"]
        }
        FeatureKind::Recirculation => &["enterohepatic", "entero hepatic"],
        FeatureKind::TransitAbsorption => &["transit ", "erlang"],
        FeatureKind::ComplexAbsorption => &[
            "parallel",
            "sequential",
            "dual absorption",
            "weibull",
            "dose dependent",
            "zero order",
        ],
        FeatureKind::Other => &[
            "mixture model",
            "circadian",
            "physiologically based",
            "well stirred",
            "interconver",
            "dialysis",
        ],
    }
}

pub(super) fn cv_formula(formula: CvFormula) -> Cues {
    match formula {
        CvFormula::Approximate => &["sqrt", "square root", "ω"],
        CvFormula::LogNormal => &["exp ω", "exp omega", "eω", "e ω", "exp var"],
    }
}

pub(super) fn statistic(statistic: Statistic) -> Cues {
    match statistic {
        Statistic::Typical => &["typical", "population", "estimate", "θ"],
        Statistic::Mean => &["mean"],
        Statistic::GeometricMean => &["geometric"],
        Statistic::Median => &["median"],
    }
}
