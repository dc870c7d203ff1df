//! From a document to a draft, by two independent readings.
//!
//! The built-in reader always reads. If a language model is configured it reads too, without
//! seeing that answer ([`excerpt`], [`answer`]). Code looks up each of its claims in the paper
//! ([`paper`], [`verify`]), and the two readings are then compared ([`reconcile`]).

mod answer;
mod cues;
mod examples;
mod excerpt;
mod paper;
mod reconcile;
mod site;
mod verify;

use pk_documents::Document;
use pk_llm_provider::{ErrorKind, Llm, LlmError, Message, Request, Usage, estimate_tokens};
use pk_pharmacometrics::derive_and_check;
use pk_prompts::{Prompt, Prompts};
use pk_schemas::{Extraction, Finding};
use serde::{Deserialize, Serialize};

use crate::Author;
use crate::author::bad_answer;
use crate::library::ApprovedModel;
use answer::Answer;
use excerpt::Excerpt;
use paper::Paper;
use reconcile::{Reading, reconcile};
use verify::{Verified, verify};

/// What was read from a paper, before anyone has reviewed it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    /// The models and the findings.
    pub extraction: Extraction,
    /// The built-in reader, then the language model if one was asked.
    pub read_by: Vec<Author>,
    /// What the language model used.
    pub usage: Usage,
}

/// Reads papers.
#[derive(Debug, Clone)]
pub struct Extractor {
    llm: Option<Llm>,
    prompt: Prompt,
    /// How earlier papers were read, to show the model.
    examples: String,
}

impl Extractor {
    /// With no model, the built-in reader reads alone.
    pub fn new(llm: Option<Llm>, prompts: &Prompts) -> Self {
        Self { llm, prompt: prompts.extractor.clone(), examples: String::new() }
    }

    /// Shows the language model how experts have approved other papers, the first few of `approved`.
    /// A hosted model is shown only published ones, since the others may be confidential.
    pub fn with_examples<'a>(&self, approved: impl IntoIterator<Item = &'a ApprovedModel>) -> Self {
        let is_hosted = self.llm.as_ref().is_some_and(Llm::is_hosted);
        let fit_to_show =
            approved.into_iter().filter(|example| !is_hosted || example.doi.is_some());
        Self { examples: examples::text(fit_to_show), ..self.clone() }
    }

    pub(crate) fn without_model(&self) -> Self {
        Self { llm: None, ..self.clone() }
    }

    /// The `provider:model` of the second reader, if there is one.
    pub fn model_id(&self) -> Option<&str> {
        self.llm.as_ref().map(Llm::id)
    }

    /// Names the model and the prompt, so that a rerun can skip a paper read with the same ones.
    pub fn settings_key(&self) -> String {
        match self.model_id() {
            Some(model) => format!("{model} {}", self.prompt.hash()),
            None => Author::built_in().name,
        }
    }

    /// Drafts the paper's models. `comments` are those of a reviewer who sent a draft back.
    ///
    /// # Errors
    /// The configured model cannot be reached. One that answers badly is a finding instead.
    pub async fn run(&self, document: &Document, comments: &[String]) -> Result<Draft, LlmError> {
        let mut draft = Draft {
            extraction: pk_reader::read(document),
            read_by: vec![Author::built_in()],
            usage: Usage::default(),
        };
        match &self.llm {
            Some(llm) => self.add_second_reading(llm, document, comments, &mut draft).await?,
            None if comments.is_empty() => {}
            None => draft.extraction.findings.push(Finding::warning(
                "The built-in reader cannot act on comments, so this draft is unchanged. \
                 Edit it, or set a language model.",
            )),
        }
        derive_and_check(&mut draft.extraction);
        draft.extraction.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        Ok(draft)
    }

    async fn add_second_reading(
        &self,
        llm: &Llm,
        document: &Document,
        comments: &[String],
        draft: &mut Draft,
    ) -> Result<(), LlmError> {
        let (instructions, task) = (self.prompt.text() + &self.examples, task(comments));
        // A fifth of the context is kept for sending the answer back.
        let room = (llm.context_tokens() / 5 * 4)
            .saturating_sub(estimate_tokens(&instructions) + estimate_tokens(&task));
        let excerpt = Excerpt::of(document, room).ok_or_else(|| {
            let why = format!("no part of the paper fits the context of {}", llm.id());
            LlmError::new(ErrorKind::PromptTooLong, why)
        })?;
        let request = Request::new(format!("{}\n\n{task}", excerpt.text)).system(instructions);
        let extraction = &mut draft.extraction;
        extraction.findings.extend(excerpt.finding(llm.id()));

        let (name, verified) = match ask(llm, request, document, &mut draft.usage).await {
            Ok(answered) => answered,
            Err(error) => {
                draft.usage += error.usage;
                let fault = bad_answer(&error).ok_or(error)?;
                draft.read_by.push(Author::model(llm.id(), &self.prompt));
                extraction.findings.push(Finding::warning(format!(
                    "{} gave no usable answer ({fault}), so the built-in reader read alone.",
                    llm.id()
                )));
                return Ok(());
            }
        };
        draft.read_by.push(Author::model(&name, &self.prompt));
        extraction.findings.extend(verified.findings(&name));

        let built_in = Reading {
            by: "the built-in reader",
            drug: extraction.drug.take(),
            models: std::mem::take(&mut extraction.models),
        };
        let second = Reading { by: &name, drug: verified.drug, models: verified.models };
        // Only the language model has seen the reviewer's comments, so after any it leads.
        match comments.is_empty() || second.models.is_empty() {
            true => reconcile(built_in, second, extraction),
            false => reconcile(second, built_in, extraction),
        }
        Ok(())
    }
}

fn task(comments: &[String]) -> String {
    let comments = comments.iter().map(|comment| {
        format!("\nThe reviewer sent an earlier draft back with this comment: {comment}")
    });
    comments.fold("Copy out this paper's PK models.".to_owned(), |task, comment| task + &comment)
}

/// Asks for a reading, and sends back once whatever is not in the paper. Returns who answered.
async fn ask(
    llm: &Llm,
    request: Request,
    document: &Document,
    usage: &mut Usage,
) -> Result<(String, Verified), LlmError> {
    let first = llm.typed::<Answer>(&request).await?;
    *usage += first.reply.usage;
    let paper = Paper::new(document);
    let verified = verify(first.value, &paper);
    let Some(complaint) = verified.complaint() else { return Ok((first.reply.model, verified)) };

    match llm
        .typed::<Answer>(&request.followed_by(first.reply.turn, Message::User(complaint)))
        .await
    {
        Ok(second) => {
            *usage += second.reply.usage;
            Ok((second.reply.model, verify(second.value, &paper)))
        }
        // What was found of the first answer still stands.
        Err(error) if bad_answer(&error).is_some() || error.kind == ErrorKind::PromptTooLong => {
            *usage += error.usage;
            Ok((first.reply.model, verified))
        }
        Err(error) => Err(error),
    }
}
