//! Times the simulation of 10,000 subjects, and leaves the model in a file for `simulation_speed.R`,
//! which runs this program and then gives rxode2 the same work.

use std::time::Instant;

use pk_pharmacometrics::simulation::{Scenario, simulate};
use pk_pharmacometrics::write::{Remarks, nlmixr2};
use pk_pharmacometrics::{LinearModel, apply_review};
use pk_schemas::{Extraction, Review};

const MODEL: &str = "compartments=2; route=oral; CL=5 L/h; V=30 L; Q=10 L/h; Vp=60 L; ka=1.2 1/h; \
    apparent=yes; IIV.CL=0.3 sd; IIV.V=0.2 sd; IIV.ka=0.5 sd";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::env::args().nth(1).ok_or("name a file for the model")?;
    let set = MODEL.split(';').map(String::from).collect();
    let entry = Review::Edit { choose: None, set, reason: "A benchmark.".into() };
    let paper = apply_review(&Extraction::default(), &entry, "nobody")?.models.remove(0);
    std::fs::write(file, nlmixr2(&LinearModel::new(&paper)?, &Remarks::default()))?;

    let scenario = Scenario {
        dose: Some("100 mg".parse()?),
        repeat: Some((7, 24.0)),
        until_h: Some(168.0),
        step_h: Some(1.0),
        population: Some((10_000, 1)),
        ..Scenario::default()
    };
    for _ in 0..5 {
        let start = Instant::now();
        let simulation = simulate(&paper, &scenario)?;
        let seconds = start.elapsed().as_secs_f64();
        let mean = simulation.subjects().flatten().sum::<f64>() / (10_000.0 * 169.0);
        println!("{seconds} {mean}");
    }
    Ok(())
}
