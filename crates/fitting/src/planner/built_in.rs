//! The planner that needs no language model.

use anyhow::{Context as _, Result};

use super::{Move, Start};
use crate::engine::Fit;
use crate::job::Ending;
use crate::{Analysis, Attempt, Engine, Plan};

const NAME: &str = "built-in";
/// A smaller difference in BIC is weak evidence.
const CLEAR_DIFFERENCE: f64 = 2.0;

pub(crate) fn next(analysis: &Analysis) -> Result<Move> {
    let (engine, start) = (analysis.task.engine, analysis.setup()?.start.as_ref());
    let start = start.context("the data give the built-in planner no start")?;
    let candidates: &[usize] = match engine {
        Engine::Nlmixr2 => &[1, 2],
        Engine::Nonmem if start.expects_two_compartments => &[2],
        Engine::Nonmem => &[1],
    };
    let propose = |start: &Start, reasoning| -> Result<Move> {
        let script = start.script(engine, candidates)?;
        let (author, prompt_hash) = (NAME.to_owned(), None);
        Ok(Move::Run(Plan {
            script,
            reasoning,
            fits_a_model: true,
            author,
            prompt_hash,
            edited_by: None,
        }))
    };

    let Some(last) = analysis.attempts.last() else {
        return propose(start, opening(analysis, start));
    };
    let stalled = last.fits.iter().find(|fit| !fit.estimates.is_empty());
    match (last.shortfall(), stalled) {
        (None, _) => Ok(Move::Conclude(comparison(last))),
        _ if last.ending == Ending::Lost => Ok(Move::Run(Plan {
            reasoning: "The last run was cut off, so this repeats it.".into(),
            ..last.plan.clone()
        })),
        (Some(_), Some(fit)) if last.plan.edited_by.is_none() => {
            let reasoning = format!("No fit converged, so this starts where {} stopped.", fit.name);
            propose(&start.moved_to(fit, candidates[0]), reasoning)
        }
        (Some(shortfall), _) => {
            Ok(Move::GiveUp(format!("{shortfall}, and only a language model could repair that")))
        }
    }
}

fn opening(analysis: &Analysis, start: &Start) -> String {
    let mut text = match analysis.task.engine {
        Engine::Nlmixr2 => {
            "Fit one and two compartments by FOCEi, and keep the one with the lower BIC. "
        }
        Engine::Nonmem => "Fit one model by FOCE-I, and start it again until it converges. ",
    }
    .to_owned();
    text += &start.reasons;
    if let unused @ [_, ..] = &start.unused_columns()[..] {
        text += &format!(" These columns are not used: {}.", unused.join(", "));
    }
    if analysis.task.words.is_some() {
        text += " No language model is set, so the words of your task were NOT READ.";
    }
    text
}

fn comparison(attempt: &Attempt) -> String {
    let converged: Vec<&Fit> = attempt.fits.iter().filter(|fit| fit.converged).collect();
    match converged[..] {
        [best, next, ..] => {
            match best.bic.zip(next.bic).filter(|_| best.is_comparable_with(next)) {
                Some((low, high)) => format!(
                    "The BIC of {} is {:.1} below that of {}{}.",
                    best.name,
                    high - low,
                    next.name,
                    if high - low < CLEAR_DIFFERENCE {
                        ", which is too little to choose by"
                    } else {
                        ""
                    }
                ),
                None => "The fits cannot be compared by BIC.".to_owned(),
            }
        }
        _ if attempt.fits.len() > 1 => {
            "Only one fit converged, so none was compared with it.".to_owned()
        }
        _ => "The fit converged. No other model was tried.".to_owned(),
    }
}
