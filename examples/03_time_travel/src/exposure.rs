//! The workflow: the exposure that a dose of Drugamab would give one subject.

use std::fmt;

use pk_nodes::study::Paper;
use pk_runtime::prelude::*;
use pk_schemas::{ParameterKind, significant};
use serde::Serialize;

#[derive(State, Clone, Default, Serialize)]
pub struct Exposure {
    pub paper: Paper,
    pub dose_mg_per_kg: f64,
    pub clearance_l_per_h: f64,
    pub weight_kg: f64,
    pub auc_mg_h_per_l: Option<f64>,
}

/// Stands for costly work, which a resume must not do again.
async fn read(ctx: Ctx, exposure: Arc<Exposure>) -> Result<ExposureUpdate> {
    ctx.progress("Reading the paper.").await;
    let extraction = pk_reader::read(&exposure.paper.parse(&ctx).await?);
    let clearance = extraction.models.first().and_then(|model| model.parameter(ParameterKind::CL));
    // A clearance per kg would need other arithmetic.
    let litres_per_hour = clearance
        .filter(|clearance| clearance.per().is_none())
        .and_then(|clearance| clearance.value());
    Ok(Exposure::update()
        .clearance_l_per_h(litres_per_hour.context("the paper gives no clearance in L/h")?))
}

/// Fails until you create the file, as a node might while a server is down.
async fn weigh(_: Ctx, _: Arc<Exposure>) -> Result<ExposureUpdate> {
    let bytes =
        std::fs::read("weight.txt").context("write the subject's weight in kg into weight.txt")?;
    // PowerShell's `>` writes UTF-16, which this call recognises.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    match text.trim().parse() {
        Ok(kg) if (1.0..=400.0).contains(&kg) => Ok(Exposure::update().weight_kg(kg)),
        _ => bail!("weight.txt must hold a weight in kg, such as 72.5"),
    }
}

/// After an intravenous dose, AUC = dose / CL.
async fn predict(_: Ctx, exposure: Arc<Exposure>) -> Result<ExposureUpdate> {
    let dose_mg = exposure.dose_mg_per_kg * exposure.weight_kg;
    Ok(Exposure::update().auc_mg_h_per_l(dose_mg / exposure.clearance_l_per_h))
}

#[derive(Route)]
enum SignOff {
    Signed,
    Refused,
}

async fn sign_off(ctx: Ctx, exposure: Arc<Exposure>) -> Result<(ExposureUpdate, SignOff)> {
    let reply = ctx.ask("sign", &Confirm::new(format!("{exposure} Sign this off?"))).await?;
    Ok((Exposure::update(), if reply.answer { SignOff::Signed } else { SignOff::Refused }))
}

pub fn graph(store: SharedStore) -> Result<Graph<Exposure>> {
    let mut g = Graph::builder("03_time_travel", ());
    let read = g.node("read", read);
    let weigh = g.node("weigh", weigh);
    let predict = g.node("predict", predict);
    let sign_off = g.node("sign_off", sign_off);

    g.edge(START, read);
    g.edge(read, weigh);
    g.edge(weigh, predict);
    g.edge(predict, sign_off);
    g.route(sign_off, |way| match way {
        SignOff::Signed => END,
        SignOff::Refused => REJECTED,
    });
    Ok(g.build(store)?)
}

impl fmt::Display for Exposure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { dose_mg_per_kg: dose, weight_kg: weight, .. } = self;
        match self.auc_mg_h_per_l.map(|auc| significant(auc, 4)) {
            Some(auc) => write!(f, "{dose} mg/kg at {weight} kg gives an AUC of {auc} mg·h/L."),
            None => write!(f, "There is no prediction for {dose} mg/kg yet."),
        }
    }
}
