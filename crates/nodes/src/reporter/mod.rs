//! The executive summary of an extraction.

mod facts;
mod guard;
mod template;

use pk_llm_provider::{Llm, LlmError, Message, Request, Usage};
use pk_prompts::{Prompt, Prompts};
use pk_schemas::{Extraction, Finding, Stage};
use serde::{Deserialize, Serialize};

use crate::Author;
use crate::author::bad_answer;
use facts::Facts;

/// A first try, and one more after being told what was wrong.
const ATTEMPTS: usize = 2;

/// A summary, and who wrote it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// Four or five plain sentences.
    pub text: String,
    /// Who wrote this text. It is `built-in` when a model's attempts were refused.
    pub written_by: Author,
    /// What the model used, refused attempts included.
    pub usage: Usage,
    /// Why a model's summary was not used, if it was not.
    pub findings: Vec<Finding>,
}

/// Writes the summary, from a template or with a language model.
#[derive(Debug, Clone)]
pub struct Reporter {
    llm: Option<Llm>,
    prompt: Prompt,
}

impl Reporter {
    /// With no model, the built-in template writes.
    pub fn new(llm: Option<Llm>, prompts: &Prompts) -> Self {
        Self { llm, prompt: prompts.reporter.clone() }
    }

    /// Summarises the first model of `extraction`.
    ///
    /// # Errors
    /// The configured model cannot be reached.
    pub async fn run(&self, extraction: &Extraction) -> Result<Report, LlmError> {
        let facts = Facts::of(extraction);
        let mut report = Report {
            text: template::write(extraction, facts.as_ref()),
            written_by: Author::built_in(),
            usage: Usage::default(),
            findings: Vec::new(),
        };
        // With no facts, a model could only invent.
        let (Some(llm), Some(facts)) = (&self.llm, facts) else { return Ok(report) };

        let mut request = Request::new(facts.for_prompt()).system(self.prompt.text());
        let mut fault = "";
        for _ in 0..ATTEMPTS {
            let reply = match llm.complete(&request).await {
                Ok(reply) => reply,
                Err(error) => {
                    report.usage += error.usage;
                    fault = bad_answer(&error).ok_or(error)?;
                    continue;
                }
            };
            report.usage += reply.usage;
            let text = reply.text().split_whitespace().collect::<Vec<_>>().join(" ");
            let Err(refusal) = guard::check(&text, &facts) else {
                let written_by = Author::model(&reply.model, &self.prompt);
                return Ok(Report { text, written_by, ..report });
            };
            fault = refusal.fault;
            let complaint =
                format!("That cannot be used: {fault} ({}). Write it again.", refusal.detail);
            request = request.followed_by(reply.turn, Message::User(complaint));
        }
        let message = format!(
            "The summary by {} was refused twice ({fault}), so the built-in template wrote it.",
            llm.id()
        );
        report.findings.push(Finding::info(message).at(Stage::Report));
        Ok(report)
    }
}
