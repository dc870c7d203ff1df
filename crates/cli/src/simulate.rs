//! `pk-agent simulate`

use std::io::{BufWriter, Write, stdout};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use pk_export::{Axis, plot};
use pk_pharmacometrics::simulation::{
    Administration, Dose, Scenario, SimulationError, hours, simulate,
};
use pk_pharmacometrics::{SURFACE_AREA, WEIGHT};
use pk_terminal::output::has_ending;
use pk_terminal::{Options, Terminal, output, plain_number};
use serde_json::json;

use crate::export::{load, provenance};

#[derive(clap::Args)]
pub struct Arguments {
    /// The thread's id, or its first digits
    thread: String,
    /// Each dose, such as "100 mg" or "5 mg/kg"; a bare number is in mg [default: the paper's]
    #[arg(long, value_name = "AMOUNT")]
    dose: Option<Dose>,
    /// Give it as an intravenous bolus, even if the model has absorption
    #[arg(long, conflicts_with = "infusion")]
    bolus: bool,
    /// Infuse it over this time, such as "30 min"; a bare number is in hours
    #[arg(long, value_name = "TIME", value_parser = hours)]
    infusion: Option<f64>,
    /// The number of doses in all
    #[arg(long, value_name = "N", requires = "every")]
    doses: Option<u32>,
    /// The time between doses
    #[arg(long, value_name = "TIME", value_parser = hours, requires = "doses")]
    every: Option<f64>,
    /// The last time [default: about five half-lives after the last dose]
    #[arg(long, value_name = "TIME", value_parser = hours)]
    until: Option<f64>,
    /// The time between rows
    #[arg(long, value_name = "TIME", value_parser = hours)]
    step: Option<f64>,
    /// Body weight, which is needed if the model or the dose is per kg
    #[arg(long, value_name = "KG", value_parser = plain_number)]
    weight: Option<f64>,
    /// Body surface area, which is needed if the model or the dose is per m²
    #[arg(long, value_name = "M2", value_parser = plain_number)]
    bsa: Option<f64>,
    /// Another covariate, in the paper's unit [default: the paper's reference]
    #[arg(long, value_name = "NAME=VALUE", value_parser = covariate)]
    covariate: Vec<(String, f64)>,
    /// Draw this many subjects with the model's variability [default: the typical subject]
    #[arg(long, value_name = "N")]
    subjects: Option<usize>,
    /// The same seed draws the same subjects
    #[arg(long, value_name = "N", default_value_t = 1, requires = "subjects")]
    seed: u64,
    /// Write the CSV to this file instead of printing it
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Draw the curve in this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Plot concentration on a logarithmic axis
    #[arg(long, requires = "plot")]
    log: bool,
    /// Simulate a draft that nobody has approved, marked as one
    #[arg(long)]
    draft: bool,
}

fn covariate(text: &str) -> Result<(String, f64)> {
    let (name, value) = text.split_once('=').context("write it as NAME=VALUE, such as EGFR=60")?;
    Ok((name.trim().to_owned(), plain_number(value)?))
}

impl Arguments {
    fn scenario(&self) -> Scenario {
        let sizes = [(WEIGHT, self.weight), (SURFACE_AREA, self.bsa)];
        let sizes = sizes.into_iter().filter_map(|(column, size)| Some((column.to_owned(), size?)));
        let infusion = self.infusion.map(|hours| Administration::Infusion { hours });
        Scenario {
            dose: self.dose.clone(),
            administration: infusion.or(self.bolus.then_some(Administration::Bolus)),
            repeat: self.doses.zip(self.every),
            until_h: self.until,
            step_h: self.step,
            covariates: sizes.chain(self.covariate.iter().cloned()).collect(),
            population: self.subjects.map(|subjects| (subjects, self.seed)),
        }
    }
}

pub async fn run(arguments: Arguments, options: &Options) -> Result<()> {
    let Arguments { plot: image, out, .. } = &arguments;
    ensure!(
        image.iter().all(|path| has_ending(path, "svg")),
        "a plot is an SVG image, so its name must end in .svg"
    );
    ensure!(
        !out.iter().any(|path| has_ending(path, "svg") || has_ending(path, "xlsx")),
        "--out writes CSV, so name the file .csv. For an image, use --plot"
    );

    let terminal = Terminal::open_existing(&options.without_model()).await?;
    let source = load(&terminal, &arguments.thread, arguments.draft).await?;
    let simulation =
        simulate(source.model()?, &arguments.scenario()).map_err(|error| match &error {
            SimulationError::Model(refusal) => source.advise(refusal),
            SimulationError::NeedsSize(column) => anyhow!(
                "{error}: add {}",
                if column == WEIGHT { "--weight KG" } else { "--bsa M2" }
            ),
            SimulationError::Invalid(_) => error.into(),
        })?;

    let title = format!("{}: {}", source.title(), simulation.regimen);
    let caption = [simulation.notes.clone(), source.caveats(), source.provenance()].concat();
    let simplified = (!source.model()?.simplifications.is_empty()).then_some("SIMPLIFIED");
    let status = source.mark().or(simplified);
    if let Some(path) = &arguments.plot {
        let axis = if arguments.log { Axis::Logarithmic } else { Axis::Linear };
        output::file(path, |file| {
            file.write_all(plot(&simulation, &title, &caption, axis).as_bytes())
        })?;
    }
    if let Some(path) = &arguments.out {
        output::file(path, |file| simulation.write_csv(file, status))?;
    }
    if terminal.json {
        let mut line = provenance(&source);
        (line["regimen"], line["notes"], line["unit"]) =
            (json!(simulation.regimen), json!(simulation.notes), json!(simulation.unit));
        (line["times_h"], line["typical"]) = (json!(simulation.times), json!(simulation.typical));
        line["subjects"] = simulation.subjects().collect();
        return Ok(output::json(&line)?);
    }
    if arguments.out.is_none() && arguments.plot.is_none() {
        let mut out = BufWriter::new(stdout().lock());
        simulation.write_csv(&mut out, status)?;
        out.flush()?;
    }
    [title].into_iter().chain(caption).for_each(output::note);
    Ok(())
}
