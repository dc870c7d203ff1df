//! A study as `--json` prints it. `docs/extraction.md` describes the fields.

use pk_llm_provider::Usage;
use pk_runtime::Digest;
use pk_schemas::{Finding, PkModel};
use serde::{Serialize, Serializer};

use super::{Decision, Study};
use crate::Author;

#[derive(Serialize)]
struct Printed<'a> {
    file: &'a str,
    sha256: Digest,
    drug: Option<&'a str>,
    doi: Option<&'a str>,
    models: &'a [PkModel],
    findings: Vec<&'a Finding>,
    read_by: &'a [Author],
    decision: Option<&'a Decision>,
    report: Option<&'a str>,
    written_by: Option<&'a Author>,
    usage: Usage,
}

impl Serialize for Study {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (draft, report) = (self.draft.as_ref(), self.report.as_ref());
        let extraction = draft.map(|draft| &draft.extraction);
        let findings =
            [extraction.map(|found| &found.findings), report.map(|report| &report.findings)];
        Printed {
            file: &self.paper.file,
            sha256: self.paper.sha256,
            drug: extraction.and_then(|found| found.drug.as_deref()),
            doi: extraction.and_then(|found| found.doi.as_deref()),
            models: extraction.map_or(&[], |found| &found.models),
            findings: findings.into_iter().flatten().flatten().collect(),
            read_by: draft.map_or(&[], |draft| &draft.read_by),
            decision: self.decision.as_ref().filter(|_| !self.is_altered()),
            report: report.map(|report| report.text.as_str()),
            written_by: report.map(|report| &report.written_by),
            usage: self.usage,
        }
        .serialize(serializer)
    }
}
