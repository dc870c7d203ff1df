//! The route, the absorption, and whether clearances and volumes are divided by F.

use pk_schemas::{Absorption, Analysis, FeatureKind, ParameterKind, PkModel, Route};

use super::{
    Study,
    votes::{FIRM, IN_CAPTION, Votes},
};
use crate::{
    measure::Measure,
    model::Set,
    terms::{Part, Topic},
    vocabulary::Matches,
};

/// What a set itself shows of its route.
struct Signs {
    over_f: bool,
    /// "Apparent volume" is also said after a dose into a vein, but "apparent clearance" is not.
    called_apparent: bool,
    /// Whether it has any parameter of absorption.
    is_absorbed: bool,
    in_heads: Option<Route>,
    in_caption: Option<Route>,
    /// The route of a drug that is absorbed, if the title leaves only one.
    in_title: Option<Route>,
    /// The paper's votes, with the caption's.
    votes: Votes,
}

pub(super) fn describe(
    model: &mut PkModel,
    set: &Set,
    study: &Study<'_>,
    caption: &Matches<Topic>,
) {
    let signs = Signs::of(set, study, caption);
    let is_model_free = model.analysis == Some(Analysis::NonCompartmental);
    let route = if is_model_free { signs.route_of_study(study) } else { signs.route_of_fit(set) };
    let is_swallowed = || {
        (signs.over_f || signs.is_absorbed || is_model_free)
            && study.paper.mentions(Topic::OralHint)
    };
    model.route = route.or_else(|| is_swallowed().then_some(Route::Oral));

    let own_route = signs.in_heads.or(signs.in_caption.filter(|_| is_model_free)).or(model.route);
    // A fit that has its own F gives absolute values, unless that F compares two products.
    let f = set.get(ParameterKind::F).filter(|_| !is_model_free);
    let has_absolute_f =
        f.is_some_and(|f| f.name.variant.is_empty() && !f.label.to_lowercase().contains("rel"));
    let is_apparent = match own_route {
        // "CL or CL/F", with a column for each route.
        _ if signs.in_heads == Some(Route::Iv) => false,
        _ if signs.over_f => true,
        Some(Route::Iv) => false,
        _ if signs.called_apparent => true,
        Some(Route::Mixed) => signs.votes.iv == 0,
        Some(Route::Oral | Route::Other) => !has_absolute_f,
        None => false,
    };
    for parameter in &mut model.parameters {
        parameter.apparent = is_apparent && parameter.kind().is_disposition();
    }
    if own_route == Some(Route::Iv) {
        model.unsupported.retain(|feature| feature.kind.affects_disposition());
    }
    model.absorption = absorption(model, set, study, own_route).filter(|_| !set.of_metabolite);
}

impl Signs {
    fn of(set: &Set, study: &Study<'_>, caption: &Matches<Topic>) -> Self {
        let (disposition, absorption): (Vec<_>, Vec<_>) =
            set.slots.iter().partition(|slot| slot.kind.is_disposition());
        let title = &study.paper.title_topics;
        let names = || disposition.iter().map(|slot| &slot.entry.name);
        Self {
            over_f: names().any(|name| name.over_f),
            called_apparent: names()
                .any(|name| name.called_apparent && name.measure.is_clearance()),
            is_absorbed: !absorption.is_empty()
                || set.other(&[Measure::Transit, Measure::InputDuration]).is_some(),
            in_heads: Votes::of_text(&set.heads.join(" | ")).only(),
            in_caption: Votes::default().with(caption, 1).only(),
            // What is infused and then absorbed was not swallowed.
            in_title: (title.has(Topic::Infusion)
                && !title.has_any(&[Topic::Intravenous, Topic::Oral]))
            .then_some(Route::Other),
            votes: study.routes.with(caption, IN_CAPTION),
        }
    }

    /// Non-compartmental sets are the arms of one study, and the route is that study's.
    fn route_of_study(&self, study: &Study<'_>) -> Option<Route> {
        let tabled = study.tabled_routes;
        match tabled.only().or(tabled.leader().map(|_| Route::Mixed)).or(self.votes.verdict()) {
            Some(Route::Iv) if self.over_f && self.votes.extravascular().leader().is_some() => {
                Some(Route::Mixed)
            }
            route => route,
        }
    }

    fn route_of_fit(&self, set: &Set) -> Option<Route> {
        let (votes, extravascular) = (self.votes, self.votes.extravascular());
        if self.in_heads.is_some() {
            self.in_heads
        } else if set.has(ParameterKind::F) {
            // To estimate F takes a second route, or at least a second product.
            match extravascular.verdict() {
                route if self.over_f => route,
                Some(_) if votes.iv > 0 && !self.called_apparent => Some(Route::Mixed),
                _ => votes.verdict(),
            }
        } else if self.over_f || self.is_absorbed {
            let in_title = self.in_title.filter(|_| self.over_f);
            in_title
                .or(extravascular.leader())
                .or(votes.leader().filter(|_| !self.over_f && votes.iv >= FIRM))
        } else if set.has_random_effects() && !self.called_apparent && votes.iv >= FIRM {
            // A population model with nothing for absorption is for doses into a vein.
            Some(Route::Iv)
        } else {
            self.in_caption.or(votes.leader())
        }
    }
}

fn absorption(
    model: &PkModel,
    set: &Set,
    study: &Study<'_>,
    route: Option<Route>,
) -> Option<Absorption> {
    let has_feature = |kind| model.unsupported.iter().any(|feature| feature.kind == kind);
    let own_parts = [Part::Abstract, Part::Methods, Part::Results, Part::Unknown];
    Some(match route {
        Some(Route::Iv) => {
            match (study.paper.mentions(Topic::Bolus), study.paper.mentions(Topic::Infusion)) {
                (true, false) => Absorption::Bolus,
                (false, true) => Absorption::Infusion,
                _ => return None,
            }
        }
        _ if model.analysis == Some(Analysis::NonCompartmental) => return None,
        _ if has_feature(FeatureKind::ComplexAbsorption) => Absorption::Combined,
        _ if has_feature(FeatureKind::TransitAbsorption) => Absorption::Transit,
        _ if set.has(ParameterKind::Ka) => Absorption::FirstOrder,
        _ if set.other(&[Measure::InputDuration]).is_some() => Absorption::ZeroOrder,
        _ if study.affirms(Topic::ZeroOrderAbsorption, &own_parts).is_some() => {
            Absorption::ZeroOrder
        }
        _ => return None,
    })
}
