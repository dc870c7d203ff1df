//! A model function for nlmixr2 and rxode2.

use pk_schemas::{ParameterKind, ResidualKind};

use super::{Code, Remarks, factor, number};
use crate::LinearModel;
use crate::linear::{Effect, Value};

const INDENT: &str = "    ";

/// R code that defines the function `pk_model`, for `nlmixr2()` to fit or `rxSolve()` to simulate.
///
/// Its parameters are named as in `tcl` (on the log scale), `eta.cl`, `cl.WT`, `add.sd`, `prop.sd`
/// and `exp.sd`. The concentration is `cp`. Make a paper's model with [`LinearModel::for_nlmixr2`].
pub fn nlmixr2(model: &LinearModel, remarks: &Remarks) -> String {
    let mut code =
        Code { text: String::new(), model, remarks, comment_mark: '#', respell: str::to_owned };
    code.heading();
    code.line("pk_model <- function() {");
    code.line("  ini({");
    initial_values(&mut code, model);
    code.line("  })");
    code.line("  model({");
    for statement in parameters(model).chain(equations(model)) {
        code.line(format!("{INDENT}{statement}"));
    }
    code.line("  })");
    code.line("}");
    code.text
}

fn initial_values(code: &mut Code<'_>, model: &LinearModel) {
    let mut assign = |name: String, expression: String, value: &Value| {
        code.source(INDENT, &value.source);
        let expression = if value.fixed { format!("fix({expression})") } else { expression };
        code.line(format!("{INDENT}{name} <- {expression}"));
    };
    for typical in &model.typical {
        let logarithm = format!("log({})", number(typical.value.number));
        assign(format!("t{}", name(typical.kind)), logarithm, &typical.value);
    }
    for (on, effect) in model.effects() {
        assign(coefficient(on, effect), number(effect.coefficient.number), &effect.coefficient);
    }
    for block in &model.blocks {
        block.sources.iter().for_each(|source| code.source(INDENT, source));
        let etas: Vec<_> = block.on.iter().map(|&on| format!("eta.{}", name(on))).collect();
        let values: Vec<_> = block.rows.concat().into_iter().map(number).collect();
        code.line(match &values[..] {
            [variance] => format!("{INDENT}{} ~ {variance}", etas[0]),
            _ => format!("{INDENT}{} ~ c({})", etas.join(" + "), values.join(", ")),
        });
    }
    for term in &model.residual {
        code.source(INDENT, &term.source);
        code.line(format!("{INDENT}{} <- {}", error_names(term.kind).1, number(term.sd)));
    }
}

fn parameters(model: &LinearModel) -> impl Iterator<Item = String> {
    model.typical.iter().map(|typical| {
        let (kind, name) = (typical.kind, name(typical.kind));
        let eta = if model.varying().any(|on| on == kind) {
            format!(" + eta.{name}")
        } else {
            String::new()
        };
        let factors = typical
            .effects
            .iter()
            .map(|e| format!(" * {}", factor(e, &coefficient(kind, e), "^", "exp")));
        format!("{name} <- exp(t{name}{eta}){}", factors.collect::<String>())
    })
}

fn equations(model: &LinearModel) -> Vec<String> {
    let peripherals =
        &[("peripheral", "q", "vp"), ("peripheral2", "q2", "vp2")][..model.compartments - 1];
    let flow = |(amount, q, volume): &(&str, &str, &str)| {
        format!("{q} * (central / v - {amount} / {volume})")
    };
    let has = |kind| model.typical(kind).is_some();

    let mut lines = Vec::new();
    lines.extend(model.has_depot().then(|| "d/dt(depot) <- -ka * depot".to_owned()));
    // `f(depot)` would mean the same, but nlmixr2 5.0 can fit a random effect on it wrongly.
    let input = match (model.has_depot(), has(ParameterKind::F)) {
        (true, true) => "fdepot * ka * depot - ",
        (true, false) => "ka * depot - ",
        (false, _) => "-",
    };
    let outflows: String =
        peripherals.iter().map(|peripheral| format!(" - {}", flow(peripheral))).collect();
    lines.push(format!("d/dt(central) <- {input}cl * central / v{outflows}"));
    lines.extend(
        peripherals
            .iter()
            .map(|peripheral| format!("d/dt({}) <- {}", peripheral.0, flow(peripheral))),
    );
    lines.extend(has(ParameterKind::Tlag).then(|| "alag(depot) <- lagtime".to_owned()));

    lines.push("cp <- central / v".to_owned());
    let errors = model.residual.iter().map(|term| error_names(term.kind));
    let errors: Vec<_> = errors.map(|(function, sd)| format!("{function}({sd})")).collect();
    lines.extend((!errors.is_empty()).then(|| format!("cp ~ {}", errors.join(" + "))));
    lines
}

fn name(kind: ParameterKind) -> String {
    match kind {
        ParameterKind::Tlag => "lagtime".to_owned(),
        ParameterKind::F => "fdepot".to_owned(),
        kind => kind.symbol().to_lowercase(),
    }
}

fn coefficient(on: ParameterKind, effect: &Effect) -> String {
    format!("{}.{}", name(on), effect.column)
}

/// The error's function, and the name of its standard deviation.
fn error_names(kind: ResidualKind) -> (&'static str, &'static str) {
    match kind {
        ResidualKind::Proportional => ("prop", "prop.sd"),
        ResidualKind::Exponential => ("lnorm", "exp.sd"),
        ResidualKind::Additive | ResidualKind::Unclear => ("add", "add.sd"),
    }
}
