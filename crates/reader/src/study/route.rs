//! The route, the absorption, and whether clearances and volumes are divided by F.

use pk_schemas::{Absorption, Analysis, FeatureKind, ParameterKind, PkModel, Route};

use super::{Study, caption_topics};
use crate::{
    measure::Measure,
    model::Set,
    paper::Paper,
    terms::{Part, TOPICS, Topic},
    vocabulary::Matches,
};

const ROUTES: [Route; 3] = [Route::Iv, Route::Oral, Route::Other];

// How much a mention of a route counts.
const IN_TITLE: u32 = 10;
const IN_CAPTION: u32 = 8;
const IN_ABSTRACT: u32 = 4;
const IN_TEXT: u32 = 1;
/// A second route counts if it has this many votes, and this share of the first's.
const SECOND_ROUTE_VOTES: u32 = 6;
const SECOND_ROUTE_SHARE: f64 = 0.3;

/// The votes for each of [`ROUTES`].
#[derive(Clone, Copy, Default)]
pub(super) struct Votes([u32; 3]);

impl Votes {
    pub fn of(paper: &Paper<'_>) -> Self {
        let mut votes = Self::default().with(&paper.title_topics, IN_TITLE);
        for passage in paper.own_passages() {
            votes = votes.with(
                passage.topics(),
                if passage.part == Part::Abstract { IN_ABSTRACT } else { IN_TEXT },
            );
        }
        votes
    }

    pub fn of_sets(paper: &Paper<'_>, sets: &[Set]) -> Self {
        sets.iter().fold(Self::default(), |votes, set| {
            votes.with(&caption_topics(paper, set), 1).with(&TOPICS.find(&set.heads.join(" | ")), 1)
        })
    }

    fn with(mut self, topics: &Matches<Topic>, weight: u32) -> Self {
        for topic in topics.terms() {
            match topic {
                Topic::Intravenous => self.0[0] += weight,
                // An infusion or a bolus may go elsewhere than into a vein.
                Topic::Bolus | Topic::Infusion if !topics.has(Topic::OtherRoute) => {
                    self.0[0] += weight.div_ceil(2)
                }
                Topic::Oral => self.0[1] += weight,
                Topic::OtherRoute if !topics.has(Topic::Phenotype) => self.0[2] += weight,
                _ => {}
            }
        }
        self
    }

    fn extravascular(mut self) -> Self {
        self.0[0] = 0;
        self
    }

    fn leader(self) -> Option<Route> {
        (0..3).rev().max_by_key(|&at| self.0[at]).filter(|&at| self.0[at] > 0).map(|at| ROUTES[at])
    }

    fn verdict(self) -> Option<Route> {
        let most = f64::from(self.0.into_iter().max().unwrap_or(0));
        let counts = |votes: &&u32| {
            **votes >= SECOND_ROUTE_VOTES && f64::from(**votes) >= SECOND_ROUTE_SHARE * most
        };
        if self.0.iter().filter(counts).count() > 1 { Some(Route::Mixed) } else { self.leader() }
    }

    /// The route, if only one is named.
    fn only(self) -> Option<Route> {
        self.leader().filter(|_| self.0.iter().filter(|&&votes| votes > 0).count() == 1)
    }
}

pub(super) fn describe(
    model: &mut PkModel,
    set: &Set,
    study: &Study<'_>,
    caption: &Matches<Topic>,
) {
    let votes = study.routes.with(caption, IN_CAPTION);
    let disposition =
        || set.slots.iter().filter(|slot| slot.kind.is_disposition()).map(|slot| &slot.entry.name);
    let over_f = disposition().any(|name| name.over_f);
    // "Apparent volume" is also said after a dose into a vein, but "apparent clearance" is not.
    let called_apparent =
        disposition().any(|name| name.called_apparent && name.measure.is_clearance());
    let is_absorbed = [ParameterKind::Ka, ParameterKind::Tlag, ParameterKind::F]
        .iter()
        .any(|&kind| set.has(kind))
        || set.other(&[Measure::Transit, Measure::InputDuration]).is_some();
    let is_model_free = model.analysis == Some(Analysis::NonCompartmental);

    let has_f = set.has(ParameterKind::F);
    let in_heads = Votes::default().with(&TOPICS.find(&set.heads.join(" | ")), 1).only();
    let in_caption = Votes::default().with(caption, 1).only();

    model.route = if is_model_free {
        // Its sets are arms of one study, and the route is the study's.
        let tabled = study.tabled_routes;
        let route = tabled.only().or(tabled.leader().map(|_| Route::Mixed)).or(votes.verdict());
        if over_f && route == Some(Route::Iv) { Some(Route::Mixed) } else { route }
    } else if let Some(route) = in_heads {
        Some(route)
    } else if has_f {
        // To estimate F takes a second route, or at least a second product.
        match votes.verdict() {
            _ if over_f => votes.extravascular().verdict(),
            _ if votes.0[0] > 0 && votes.extravascular().leader().is_some() && !called_apparent => {
                Some(Route::Mixed)
            }
            verdict => verdict,
        }
    } else if over_f || is_absorbed {
        votes.extravascular().leader().or(votes.leader().filter(|_| !over_f))
    } else if set.has_random_effects() && !called_apparent && votes.0[0] >= SECOND_ROUTE_VOTES {
        // A population model with nothing for absorption is for doses into a vein.
        Some(Route::Iv)
    } else {
        in_caption.or(votes.leader())
    };
    let is_extravascular = over_f || is_absorbed || is_model_free;
    if model.route.is_none() && is_extravascular && study.paper.mentions(Topic::OralHint) {
        model.route = Some(Route::Oral);
    }
    let own_route = in_heads.or(in_caption.filter(|_| is_model_free)).or(model.route);
    let is_apparent = match own_route {
        // "CL or CL/F", with a column for each route.
        _ if in_heads == Some(Route::Iv) => false,
        _ if over_f => true,
        Some(Route::Iv) => false,
        Some(Route::Oral | Route::Other) => true,
        Some(Route::Mixed) | None => called_apparent || (votes.0[0] == 0 && own_route.is_some()),
    };
    for parameter in &mut model.parameters {
        parameter.apparent = is_apparent && parameter.kind().is_disposition();
    }
    if own_route == Some(Route::Iv) {
        model.unsupported.retain(|feature| feature.kind.affects_disposition());
    }
    model.absorption = absorption(model, set, study, own_route).filter(|_| !set.of_metabolite);
}

fn absorption(
    model: &PkModel,
    set: &Set,
    study: &Study<'_>,
    route: Option<Route>,
) -> Option<Absorption> {
    let has_feature = |kind| model.unsupported.iter().any(|feature| feature.kind == kind);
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
        _ => study
            .affirms(
                Topic::ZeroOrderAbsorption,
                &[Part::Abstract, Part::Methods, Part::Results, Part::Unknown],
            )
            .map(|_| Absorption::ZeroOrder)?,
    })
}
