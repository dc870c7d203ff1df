//! One subject's concentrations, in closed form.
//!
//! After a bolus the concentration is a sum of decaying exponentials, one for each compartment.
//! Each of these phases is carried exactly from one moment to the next, so there is no solver and
//! no tolerance, and the work grows with doses plus times, not with their product.

use pk_schemas::ParameterKind::{self, *};

use super::Administration;
use crate::half_life::phase_rates;

/// Times closer than this, in hours, are the same moment. A dose then comes before the sample.
const SAME_MOMENT: f64 = 1e-9;

/// A subject's parameters, indexed by [`ParameterKind`].
pub(super) type Parameters = [f64; ParameterKind::ALL.len()];

/// A moment at which drug is given, or an infusion starts or stops.
pub(super) struct Event {
    time: f64,
    into_depot: f64,
    into_vein: f64,
    /// The rate of infusion from here on.
    rate: f64,
}

/// The events of `count` equal doses, in order of time.
pub(super) fn schedule(amount: f64, way: Administration, count: u32, interval: f64) -> Vec<Event> {
    let starts = (0..count).map(|dose| f64::from(dose) * interval);
    let nothing = Event { time: 0.0, into_depot: 0.0, into_vein: 0.0, rate: 0.0 };
    match way {
        Administration::Depot => {
            starts.map(|time| Event { time, into_depot: amount, ..nothing }).collect()
        }
        Administration::Bolus => {
            starts.map(|time| Event { time, into_vein: amount, ..nothing }).collect()
        }
        Administration::Infusion { hours } => {
            let mut switches: Vec<_> =
                starts.flat_map(|time| [(time, 1.0), (time + hours, -1.0)]).collect();
            switches.sort_by(|a, b| a.0.total_cmp(&b.0));
            let event = |running: &mut f64, (time, change)| {
                *running += change;
                Some(Event { time, rate: *running * amount / hours, ..nothing })
            };
            switches.into_iter().scan(0.0, event).collect()
        }
    }
}

/// Appends the concentrations at `times`, which are in order.
pub(super) fn concentrations(
    parameters: &Parameters,
    compartments: usize,
    events: &[Event],
    times: &[f64],
    out: &mut Vec<f64>,
) {
    let mut body = Body::new(parameters, compartments);
    let is_absorbed = events.iter().any(|event| event.into_depot > 0.0);
    let lag = if is_absorbed { parameters[Tlag as usize] } else { 0.0 };
    let mut events = events.iter().peekable();
    out.extend(times.iter().map(|&time| {
        while let Some(event) = events.next_if(|event| event.time + lag <= time + SAME_MOMENT) {
            body.advance_to(event.time + lag);
            body.depot += event.into_depot * parameters[F as usize];
            body.phases.iter_mut().for_each(|phase| phase.amount += event.into_vein);
            body.rate = event.rate;
        }
        body.advance_to(time);
        body.phases.iter().map(|phase| phase.weight * phase.amount).sum::<f64>()
    }));
}

struct Body {
    time: f64,
    depot: f64,
    ka: f64,
    rate: f64,
    phases: Vec<Phase>,
    /// The span of time that the factors here and in the phases are for. Most spans are equal.
    span: f64,
    depot_left: f64,
}

/// Behaves like a single compartment that gets all of every dose.
#[derive(Default)]
struct Phase {
    decay: f64,
    /// Its share of the concentration, per unit of amount.
    weight: f64,
    amount: f64,
    /// What is here after a span, per unit of: its own amount, the depot's, and the infusion rate.
    factors: [f64; 3],
}

impl Body {
    fn new(parameters: &Parameters, compartments: usize) -> Self {
        let value = |kind: ParameterKind| parameters[kind as usize];
        let rates = phase_rates(&parameters[..2 * compartments]);
        let returns = &[value(Q) / value(Vp), value(Q2) / value(Vp2)][..compartments - 1];
        let phase = |(index, &decay): (usize, &f64)| {
            let others = rates.iter().enumerate().filter(|&(other, _)| other != index);
            let share: f64 = others
                .zip(returns)
                .map(|((_, rate), back)| (back - decay) / (rate - decay))
                .product();
            Phase { decay, weight: share / value(V), ..Phase::default() }
        };
        let phases = rates.iter().enumerate().map(phase).collect();
        Self { time: 0.0, depot: 0.0, ka: value(Ka), rate: 0.0, phases, span: 0.0, depot_left: 1.0 }
    }

    fn advance_to(&mut self, time: f64) {
        let span = time - self.time;
        if span <= 0.0 {
            return;
        }
        // Equal steps differ in their last bits.
        if (span - self.span).abs() > 1e-11 * span {
            self.prepare(span);
        }
        for Phase { amount, factors: [left, absorbed, infused], .. } in &mut self.phases {
            *amount = *amount * *left + self.depot * *absorbed + self.rate * *infused;
        }
        self.depot *= self.depot_left;
        self.time = time;
    }

    fn prepare(&mut self, span: f64) {
        (self.span, self.depot_left) = (span, (-self.ka * span).exp());
        for phase in &mut self.phases {
            let left = (-phase.decay * span).exp();
            // ka · (e^−λt − e^−ka·t) / (ka − λ), in a form that holds even where ka equals λ.
            let absorbed = self.ka
                * left.max(self.depot_left)
                * accumulated((self.ka - phase.decay).abs(), span);
            phase.factors = [left, absorbed, accumulated(phase.decay, span)];
        }
    }
}

/// (1 − e^−rate·span) / rate.
fn accumulated(rate: f64, span: f64) -> f64 {
    if rate == 0.0 { span } else { -(-rate * span).exp_m1() / rate }
}
