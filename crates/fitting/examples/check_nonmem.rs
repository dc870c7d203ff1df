//! Checks the readers against real NONMEM files, from the test data of Pharmpy.
//!
//! ```sh
//! cargo run -p pk-fitting --example check_nonmem -- FOLDER
//! ```
//!
//! `pheno_real` is a clean run on `pheno.dta`. Every other file there is of a failure or a warning.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use pk_fitting::data::DataSet;
use pk_fitting::engine::nonmem;

const CLEAN_RUN: &str = "pheno_real";

fn main() -> Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).context("give the folder of the files")?);
    let data = DataSet::read(&folder.join("pheno.dta"))?;
    let summary = data.summary();
    println!("pheno.dta: {summary}\n");
    ensure!([summary.subjects, summary.doses, summary.observations] == [59, 589, 155]);

    let text = |name: &str| fs::read_to_string(folder.join(name)).context(name.to_owned());
    let (listing, iterations) =
        (text(&format!("{CLEAN_RUN}.lst"))?, text(&format!("{CLEAN_RUN}.ext"))?);
    let clean = nonmem::read(&listing, &iterations);
    println!("{clean}\n");
    ensure!(clean.converged && clean.warnings.is_empty());
    ensure!(clean.ofv.is_some_and(|ofv| (ofv - 586.276).abs() < 5e-4));
    ensure!([clean.estimates[0].value, clean.estimates[1].value] == [0.00469555, 0.984258]);

    for entry in folder.read_dir()? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        // Each faulty file is read beside the clean run's other file, so that it alone must show it.
        let fit = match name.rsplit_once('.') {
            Some((CLEAN_RUN, _)) => continue,
            Some((_, "lst")) => nonmem::read(&text(&name)?, &iterations),
            Some((_, "ext")) => nonmem::read(&listing, &text(&name)?),
            _ => continue,
        };
        println!("{name}: {} {}", fit.message, fit.warnings.join(" "));
        ensure!(!fit.converged, "{name} was read as a success");
    }
    Ok(())
}
