//! Independent judges of the written models, on every structure: rxode2 and Pharmpy.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use pk_pharmacometrics::LinearModel;
use pk_pharmacometrics::simulation::{Administration, Scenario, simulate};
use pk_pharmacometrics::write::{NonmemData, Remarks, nlmixr2, nonmem};
use pk_schemas::{Estimation, ParameterKind, PkModel};
use serde_json::Value;

use crate::{AWKWARD_TEXT, entered};

struct Case {
    paper: PkModel,
    covariates: &'static [(&'static str, f64)],
    /// Worked out by hand. Omega is the lower triangle by rows, without its zeros.
    omega: &'static [f64],
    error_variances: &'static [f64],
    fixed: u64,
}

fn cases() -> Vec<Case> {
    let case = |settings, covariates, omega, error_variances, fixed| Case {
        paper: entered(settings),
        covariates,
        omega,
        error_variances,
        fixed,
    };
    let mut cases = vec![
        case("compartments=1; route=iv; CL=8.4 L/day; V=4800 mL", &[], &[], &[], 0),
        // Absorption and elimination have the same rate.
        case(
            "compartments=1; route=oral; CL/F=5 L/h; V/F=50 L; ka=0.1 1/h; F=65%; IIV.F=0.2 sd; residual.exponential=0.09 variance",
            &[],
            &[0.04],
            &[0.09],
            1,
        ),
        case(
            "compartments=2; route=iv; CL=2 mL/min/kg; V=0.6 L/kg; Q=0.3 L/h/kg; Vp=2.8 L/kg; cv=log_normal; IIV.CL=50 cv%; \
             residual.additive=300 ng/mL sd",
            &[("WT", 31.0)],
            &[0.223_143_551_3],
            &[0.09],
            4,
        ),
        case(
            "compartments=2; route=mixed; CL=5 L/h/70 kg; V=30 L/70 kg; Q=10 L/h/70 kg; Vp=60 L/70 kg; ka=1.2 1/h; tlag=25 min; F=0.8; \
             allometry=0.75 1 at 70; cv=approximate; IIV.CL=30%; IIV.V=20%; IIV.CL.V=0.5 correlation; IIV.ka=0.25 variance; \
             residual.proportional=20%; residual.additive=0.25 mg/L variance",
            &[("WT", 18.5)],
            &[0.09, 0.03, 0.04, 0.25],
            &[0.04, 0.25],
            4,
        ),
        case(
            "compartments=3; route=iv; CL=8.45 L/h; V=33 L; Q=0.04 L/h; Vp=18 L; Q2=9 L/h; Vp2=1.1 L; CL.eGFR=power -0.67 at 101.8; \
             V.age=linear 0.01 at 40; Q.T=exponential -0.2 at -1; CL.poor metaboliser=factor 0.6; IIV.Vp2=0.1 variance; residual.proportional=0.1 sd",
            &[("EGFR", 60.0), ("AGE", 71.0), ("COV_T", 2.0), ("COV_POOR_METABOLISER", 1.0)],
            &[0.1],
            &[0.01],
            0,
        ),
        case(
            "compartments=3; route=oral; CL=4 L/h/m2; V=6 L/m2; Q=12 L/h/m2; Vp=20 L/m2; Q2=1 L/h/m2; Vp2=70 L/m2; ka=0.3 1/h; tlag=0.4 h; F=40%; \
             IIV.CL=0.1 variance; IIV.V=0.2 variance; IIV.Q=0.3 variance; IIV.CL.V=-0.05 covariance; IIV.CL.Q=0.02 covariance; residual.proportional=0.04 variance",
            &[("BSA", 1.3)],
            &[0.1, -0.05, 0.2, 0.02, 0.3],
            &[0.04],
            6,
        ),
    ];
    let clearance = cases[4].paper.parameter_mut(ParameterKind::CL).unwrap();
    (clearance.estimation, clearance.evidence.quote) = (Estimation::Fixed, AWKWARD_TEXT.into());
    cases[4].fixed += 1;
    cases
}

impl Case {
    fn model(&self) -> LinearModel {
        LinearModel::new(&self.paper).unwrap()
    }

    /// A data set with one subject for each way of dosing, and our concentrations for it.
    fn data(&self, ways: &[Administration], doses: u32) -> (Vec<String>, String, Vec<f64>) {
        let usual = ["ID", "TIME", "AMT", "RATE", "EVID", "CMT", "DV"];
        let columns: Vec<_> = usual
            .into_iter()
            .chain(self.covariates.iter().map(|&(name, _)| name))
            .map(String::from)
            .collect();
        let values: String = self.covariates.iter().map(|(_, value)| format!(",{value}")).collect();
        let (mut csv, mut ours) = (columns.join(",") + "\n", Vec::new());
        let central = 1 + u8::from(self.model().has_depot());
        for (id, &way) in (1..).zip(ways) {
            let scenario = Scenario {
                dose: "100 mg".parse().ok(),
                administration: Some(way),
                repeat: Some((doses, 6.0)),
                until_h: Some(48.0),
                step_h: Some(0.75),
                covariates: self
                    .covariates
                    .iter()
                    .map(|&(name, value)| (name.to_owned(), value))
                    .collect(),
                population: None,
            };
            let simulation = simulate(&self.paper, &scenario).unwrap();
            let rate =
                if let Administration::Infusion { hours } = way { 100.0 / hours } else { 0.0 };
            let into = if way == Administration::Depot { 1 } else { central };
            for &time in &simulation.times {
                if time % 6.0 == 0.0 && time < 6.0 * f64::from(doses) {
                    writeln!(csv, "{id},{time},100,{rate},1,{into},0{values}").unwrap();
                }
                writeln!(csv, "{id},{time},0,0,0,{central},0{values}").unwrap();
            }
            ours.extend(simulation.typical);
        }
        (columns, csv, ours)
    }

    /// The model's usual way first. The second infusion outlasts the interval, so they overlap.
    fn ways(&self) -> Vec<Administration> {
        let intravenous = [
            Administration::Bolus,
            Administration::Infusion { hours: 0.5 },
            Administration::Infusion { hours: 10.0 },
        ];
        let is_apparent = self.paper.parameters[0].apparent;
        let absorbed = self.model().has_depot().then_some(Administration::Depot);
        absorbed.into_iter().chain(intravenous.into_iter().filter(|_| !is_apparent)).collect()
    }

    fn assert_agrees(&self, verdict: &Path, ours: &[f64]) -> Value {
        let theirs: Value = serde_json::from_slice(&fs::read(verdict).unwrap()).unwrap();
        let mut worst: f64 = 0.0;
        for (name, ours) in [
            ("concentrations", ours),
            ("omega", self.omega),
            ("error_variances", self.error_variances),
        ] {
            let theirs =
                theirs[name].as_array().unwrap().iter().map(|value| value.as_f64().unwrap());
            let theirs: Vec<_> = theirs.filter(|&value| name != "omega" || value != 0.0).collect();
            assert_eq!(theirs.len(), ours.len(), "{name} in {verdict:?}");
            for (ours, theirs) in ours.iter().zip(theirs) {
                assert!(
                    (ours - theirs).abs() <= 1e-6 * ours.abs(),
                    "{name} in {verdict:?}: {ours}, not {theirs}"
                );
                worst = worst.max((theirs / ours - 1.0).abs());
            }
        }
        assert_eq!(theirs["fixed"], self.fixed, "{verdict:?}");
        println!("{verdict:?}: the largest relative difference is {worst:.1e}");
        theirs
    }
}

fn remarks() -> Remarks {
    Remarks { heading: vec![AWKWARD_TEXT.into()], approval: AWKWARD_TEXT.into() }
}

fn judge(installer: &str, interpreter: &str, script: &str, folder: &Path) {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut command = Command::new(here.join("../../scripts").join(installer));
    let output = command
        .arg(interpreter)
        .arg(here.join("tests/judges").join(script))
        .arg(folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "needs R and rxode2; run by make test-real"]
fn real_judges_rxode2_solves_each_model_as_we_do() {
    let (folder, cases) = (tempfile::tempdir().unwrap(), cases());
    let file = |index: usize, ending: &str| folder.path().join(format!("{index}.{ending}"));
    let write = |(index, case): (usize, &Case)| {
        let (_, csv, ours) = case.data(&case.ways(), 4);
        fs::write(file(index, "csv"), csv).unwrap();
        fs::write(file(index, "R"), nlmixr2(&case.model(), &remarks())).unwrap();
        ours
    };
    let ours: Vec<_> = cases.iter().enumerate().map(write).collect();
    judge("with-r.sh", "Rscript", "solve.R", folder.path());
    for (index, case) in cases.iter().enumerate() {
        case.assert_agrees(&file(index, "json"), &ours[index]);
    }
}

#[test]
#[ignore = "needs Pharmpy; run by make test-real"]
fn real_judges_pharmpy_reads_each_control_stream_as_we_mean_it() {
    let (folder, cases) = (tempfile::tempdir().unwrap(), cases());
    let file = |index: usize, ending: &str| folder.path().join(format!("{index}.{ending}"));
    let write = |(index, case): (usize, &Case)| {
        let (columns, csv, ours) = case.data(&case.ways()[..1], 1);
        let data = NonmemData { file: format!("{index}.csv"), columns };
        fs::write(file(index, "csv"), csv).unwrap();
        fs::write(file(index, "mod"), nonmem(&case.model(), &data, &remarks())).unwrap();
        ours
    };
    let ours: Vec<_> = cases.iter().enumerate().map(write).collect();
    judge("with-pharmpy.sh", "python", "read.py", folder.path());
    for (index, case) in cases.iter().enumerate() {
        let theirs = case.assert_agrees(&file(index, "json"), &ours[index]);
        assert_eq!(theirs["undefined"], serde_json::json!([]), "model {index}");
    }
}
