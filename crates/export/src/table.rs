//! Many threads as one table, with a row for each value.

use anyhow::Result;
use pk_schemas::{Evidence, Origin, Parameter, PkModel, Spread};
use rust_xlsxwriter::{Format, Workbook};
use serde::Serialize;
use serde_json::{Value, json};

use crate::Source;
use pk_nodes::study::words::joined;

const COLUMNS: [&str; 34] = [
    "drug",
    "status",
    "part",
    "name",
    "value",
    "unit",
    "per",
    "apparent",
    "printed_value",
    "printed_unit",
    "scale",
    "form",
    "reference",
    "estimation",
    "rse_percent",
    "interval_low",
    "interval_high",
    "quote",
    "where",
    "edited_by",
    "model",
    "compartments",
    "route",
    "species",
    "not_represented",
    "simplified",
    "edits",
    "warnings",
    "file",
    "doi",
    "approved_by",
    "approved_at",
    "thread",
    "digest",
];
/// Excel's limit for one cell.
const LONGEST_CELL: usize = 32_767;

type Row = [Value; COLUMNS.len()];

pub(crate) fn csv(sources: &[Source]) -> Result<Vec<u8>> {
    let field = |cell: &Value| match cell {
        Value::Null => String::new(),
        // A spreadsheet would run such a text as a formula.
        Value::String(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
            format!("'{text}")
        }
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(COLUMNS)?;
    rows(sources).try_for_each(|row| writer.write_record(row.iter().map(field)))?;
    Ok(writer.into_inner()?)
}

pub(crate) fn xlsx(sources: &[Source]) -> Result<Vec<u8>> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_name("Values")?.set_freeze_panes(1, 0)?;
    sheet.write_row_with_format(0, 0, COLUMNS, &Format::new().set_bold())?;
    for (row, cells) in (1..).zip(rows(sources)) {
        for (column, cell) in (0..).zip(cells) {
            match cell {
                Value::String(text) => sheet.write_string(
                    row,
                    column,
                    &text[..text.floor_char_boundary(LONGEST_CELL)],
                )?,
                Value::Bool(truth) => sheet.write_boolean(row, column, truth)?,
                other => sheet.write(row, column, other.as_f64())?,
            };
        }
    }
    sheet.set_autofit_max_width(320).autofit();
    Ok(workbook.save_to_buffer()?)
}

pub(crate) fn json(sources: &[Source]) -> Result<Vec<u8>> {
    /// Keeps the order of the columns.
    struct Object(Row);
    impl Serialize for Object {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_map(COLUMNS.iter().zip(&self.0))
        }
    }
    Ok(serde_json::to_vec_pretty(&rows(sources).map(Object).collect::<Vec<_>>())?)
}

/// A paper with no model gets one row too, so that it is not taken for unread.
fn rows(sources: &[Source]) -> impl Iterator<Item = Row> {
    sources.iter().flat_map(|source| {
        let (shared, values) =
            (about_thread(source), source.model().map(values).unwrap_or_default());
        let values = if values.is_empty() { vec![json!({ "part": "none" })] } else { values };
        values.into_iter().map(move |value| {
            COLUMNS.map(|column| value.get(column).unwrap_or(&shared[column]).clone())
        })
    })
}

fn about_thread(source: &Source) -> Value {
    let (extraction, model) = (&source.draft.extraction, source.model().ok());
    let listed = |text: String| Some(text).filter(|text| !text.is_empty());
    json!({
        "drug": extraction.drug,
        "status": source.mark().unwrap_or("approved"),
        "model": model.map(|model| &model.label),
        "compartments": model.map(|model| model.compartments),
        "route": model.map(|model| model.route),
        "species": model.map(|model| &model.population.species),
        "not_represented": model.and_then(|model| listed(joined(model.unsupported.iter().map(|f| f.kind), "; "))),
        "simplified": model.and_then(|model| listed(joined(&model.simplifications, "; "))),
        "edits": listed(source.edits().join("; ")),
        "warnings": listed(joined(source.warnings(), " ")),
        "file": source.study.paper.name(),
        "doi": extraction.doi,
        "approved_by": source.approval().map(|decision| decision.by.to_string()),
        "approved_at": source.approved_at(),
        "thread": source.thread(),
        "digest": source.digest(),
    })
}

fn values(model: &PkModel) -> Vec<Value> {
    let spread = |part: &str, name: String, Spread { value, scale, unit }: &Spread, evidence| {
        cited(
            json!({ "part": part, "name": name, "printed_value": value, "printed_unit": unit, "scale": scale }),
            evidence,
        )
    };
    let mut rows: Vec<_> = model.parameters.iter().map(parameter).collect();
    rows.extend(model.half_life_h.map(
        |hours| json!({ "part": "derived", "name": "half_life", "value": hours, "unit": "h" }),
    ));
    rows.extend(
        model
            .variability
            .iter()
            .map(|v| spread(&v.level.to_string(), v.on.to_string(), &v.printed, &v.evidence)),
    );
    rows.extend(
        model
            .covariances
            .iter()
            .map(|c| spread("covariance", joined(c.between, " and "), &c.printed, &c.evidence)),
    );
    rows.extend(
        model
            .residual
            .iter()
            .map(|r| spread("residual", r.kind.to_string(), &r.printed, &r.evidence)),
    );
    rows.extend(model.covariates.iter().map(|effect| {
        let row = json!({
            "part": "covariate",
            "name": format!("{} on {}", effect.covariate, effect.on),
            "printed_value": effect.coefficient,
            "form": effect.form,
            "reference": effect.reference.as_ref().map(ToString::to_string),
            "estimation": effect.fixed.then_some("fixed"),
        });
        cited(row, &effect.evidence)
    }));
    rows.extend(model.reference_weight.iter().map(|weight| {
        cited(
            json!({ "part": "reference", "name": "weight", "value": weight.kg, "unit": "kg" }),
            &weight.evidence,
        )
    }));
    rows
}

fn parameter(parameter: &Parameter) -> Value {
    let interval = parameter.interval.as_ref();
    let row = json!({
        "part": "parameter",
        "name": parameter.name(),
        "value": parameter.value(),
        // With its basis, so that a value per kg cannot pass for a whole subject's.
        "unit": parameter.quantity.standard_unit().filter(|unit| !unit.is_empty()),
        "per": parameter.per().map(|basis| basis.to_string()),
        "apparent": parameter.apparent,
        "printed_value": parameter.printed().value,
        "printed_unit": parameter.printed().unit,
        "estimation": parameter.estimation,
        "rse_percent": parameter.rse_percent,
        "interval_low": interval.map(|interval| interval.low),
        "interval_high": interval.map(|interval| interval.high),
        "edited_by": if let Origin::Edit { by, .. } = &parameter.origin { Some(by) } else { None },
    });
    cited(row, &parameter.evidence)
}

fn cited(mut row: Value, evidence: &Evidence) -> Value {
    row["quote"] = json!(evidence.quote);
    row["where"] = json!(evidence.location());
    row
}
