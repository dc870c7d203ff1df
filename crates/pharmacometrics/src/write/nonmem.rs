//! A NONMEM control stream.

use pk_schemas::{ParameterKind, ResidualKind, significant};

use super::{Code, Remarks, factor, number};
use crate::LinearModel;
use crate::linear::{Block, Shape, Value};

/// The ADVAN and TRANS for one to three compartments, without a depot and with one.
const SUBROUTINES: [[(u8, u8); 2]; 3] = [[(1, 2), (2, 2)], [(3, 4), (4, 4)], [(11, 4), (12, 4)]];
/// NONMEM allows zeros in a block only in a band, so an unreported covariance starts just off zero.
const NEARLY_ZERO: f64 = 1e-12;

/// The data set that a control stream reads. Both parts are written as code, unchanged.
#[derive(Debug, Clone)]
pub struct NonmemData {
    /// The file, for `$DATA`. Lines that start with a letter are skipped.
    pub file: String,
    /// Its columns in order, for `$INPUT`.
    pub columns: Vec<String>,
}

impl NonmemData {
    /// `data.csv`, with the usual columns and the model's covariates.
    pub fn usual(model: &LinearModel) -> Self {
        let usual = ["ID", "TIME", "AMT", "RATE", "EVID", "CMT", "DV"];
        let columns = usual.into_iter().chain(model.columns()).map(String::from).collect();
        Self { file: "data.csv".to_owned(), columns }
    }
}

/// A control stream that fits the model by FOCE-I and tables the result in `sdtab`. With no
/// residual error there can be no fit, so it simulates.
pub fn nonmem(model: &LinearModel, data: &NonmemData, remarks: &Remarks) -> String {
    let mut code = Code { text: String::new(), model, remarks, comment_mark: ';', respell: ascii };
    let (advan, trans) = SUBROUTINES[model.compartments - 1][usize::from(model.has_depot())];
    let way_in = if model.has_depot() { "first-order absorption" } else { "intravenous doses" };
    code.line(format!("$PROBLEM {}-compartment model with {way_in}", model.compartments));
    code.heading();
    code.line(format!("$INPUT {}", data.columns.join(" ")));
    code.line(format!("$DATA {} IGNORE=@", data.file));
    code.line(format!("$SUBROUTINES ADVAN{advan} TRANS{trans}"));
    parameters(&mut code, model);
    observation(&mut code, model);
    thetas(&mut code, model);
    random_effects(&mut code, model);
    code.line("");
    if model.residual.is_empty() {
        code.line("$SIMULATION (1) ONLYSIMULATION");
        code.line("$TABLE ID TIME IPRED NOPRINT ONEHEADER FILE=sdtab");
    } else {
        code.line("$ESTIMATION METHOD=1 INTERACTION MAXEVAL=9999 PRINT=5 NOABORT");
        code.line("$COVARIANCE");
        code.line("$TABLE ID TIME IPRED CWRES NOPRINT ONEHEADER FILE=sdtab");
    }
    code.text
}

fn parameters(code: &mut Code<'_>, model: &LinearModel) {
    code.line("\n$PK");
    // The coefficients of the covariates are numbered after the typical values.
    let mut coefficients = model.typical.len() + 1..;
    for (theta, typical) in (1..).zip(&model.typical) {
        let name = name(typical.kind, model);
        code.line(format!("TV{name} = THETA({theta})"));
        for (effect, theta) in typical.effects.iter().zip(&mut coefficients) {
            code.line(format!(
                "TV{name} = TV{name} * {}",
                factor(effect, &format!("THETA({theta})"), "**", "EXP")
            ));
        }
        code.line(match model.varying().position(|on| on == typical.kind) {
            Some(index) => format!("{name} = TV{name} * EXP(ETA({}))", index + 1),
            None if model.blocks.is_empty() && theta == 1 => {
                format!("{name} = TV{name} * EXP(ETA(1))")
            }
            None => format!("{name} = TV{name}"),
        });
    }
    code.line(format!("S{} = {}", central(model), name(ParameterKind::V, model)));
}

fn observation(code: &mut Code<'_>, model: &LinearModel) {
    let term = |(index, kind)| match kind {
        ResidualKind::Proportional => format!(" + IPRED * EPS({index})"),
        ResidualKind::Exponential => format!(" * EXP(EPS({index}))"),
        ResidualKind::Additive | ResidualKind::Unclear => format!(" + EPS({index})"),
    };
    let terms: String = (1..).zip(model.residual.iter().map(|term| term.kind)).map(term).collect();
    code.line("\n$ERROR\nIPRED = F");
    if model.residual.iter().any(|term| term.kind == ResidualKind::Exponential) {
        code.comment(
            "",
            "A fit treats this error as proportional. To fit it exactly, log-transform both sides.",
        );
    }
    code.line(format!("Y = IPRED{}", if terms.is_empty() { " + EPS(1)" } else { &terms }));
}

fn thetas(code: &mut Code<'_>, model: &LinearModel) {
    code.line("");
    let mut theta = |label: String, value: &Value, is_positive: bool| {
        code.source("", &value.source);
        let initial = number(value.number);
        // NONMEM cannot start an estimate from zero.
        code.line(match (value.fixed || value.number == 0.0, is_positive) {
            (true, _) => format!("$THETA {initial} FIX ; {label}"),
            (false, true) => format!("$THETA (0, {initial}) ; {label}"),
            (false, false) => format!("$THETA {initial} ; {label}"),
        });
    };
    for typical in &model.typical {
        theta(format!("POP_{}", name(typical.kind, model)), &typical.value, true);
    }
    for (on, effect) in model.effects() {
        let label = format!("{}_{}", name(on, model), effect.column);
        theta(label, &effect.coefficient, effect.shape == Shape::Factor);
    }
}

fn random_effects(code: &mut Code<'_>, model: &LinearModel) {
    code.line("");
    model.blocks.iter().for_each(|block| omega(code, block, model));
    if model.blocks.is_empty() {
        code.comment("", "Without an ETA, NONMEM would take all the data for one subject's.");
        code.line("$OMEGA 0 FIX ; IIV_CL");
    }
    code.line("");
    for term in &model.residual {
        code.source("", &term.source);
        let variance = number(significant(term.sd.powi(2), 10));
        code.line(format!("$SIGMA {variance} ; {}_VARIANCE", term.kind.to_string().to_uppercase()));
    }
    if model.residual.is_empty() {
        code.line("$SIGMA 0 FIX ; NO_ERROR");
    }
}

fn omega(code: &mut Code<'_>, block: &Block, model: &LinearModel) {
    block.sources.iter().for_each(|source| code.source("", source));
    let start = if let size @ 2.. = block.on.len() {
        code.line(format!("$OMEGA BLOCK({size})"));
        " "
    } else {
        "$OMEGA"
    };
    for (&on, row) in block.on.iter().zip(&block.rows) {
        let values: Vec<_> = row
            .iter()
            .map(|&value| number(if value == 0.0 { NEARLY_ZERO } else { value }))
            .collect();
        // One value to a line, so that a tool ties the label to the variance.
        for covariance in &values[..values.len() - 1] {
            code.line(format!("{start} {covariance}"));
        }
        code.line(format!("{start} {} ; IIV_{}", values[values.len() - 1], name(on, model)));
    }
}

fn central(model: &LinearModel) -> usize {
    1 + usize::from(model.has_depot())
}

/// PREDPP's name for a parameter. Most are numbered by their compartment, so a depot shifts them.
fn name(kind: ParameterKind, model: &LinearModel) -> String {
    use ParameterKind::*;
    let central = central(model);
    match (kind, model.compartments) {
        (CL | Ka, _) | (V, 1) | (Q, 2) => kind.symbol().to_uppercase(),
        (V, _) => format!("V{central}"),
        (Q, _) => format!("Q{}", central + 1),
        (Vp, _) => format!("V{}", central + 1),
        (Q2, _) => format!("Q{}", central + 2),
        (Vp2, _) => format!("V{}", central + 2),
        (Tlag, _) => "ALAG1".to_owned(),
        (F, _) => "F1".to_owned(),
    }
}

/// NM-TRAN reads ASCII, and takes a line that ends in `&` to go on in the next.
fn ascii(text: &str) -> String {
    let is_raised = |c: char| "⁰¹²³⁴⁵⁶⁷⁸⁹⁻".contains(c);
    let mut marked = String::new();
    for c in text.chars() {
        // 10⁶ must not become 106.
        if is_raised(c) && !marked.ends_with(is_raised) {
            marked.push('^');
        }
        marked.push(if c == 'μ' { 'u' } else { c });
    }
    deunicode::deunicode(&marked).replace('&', "and")
}
