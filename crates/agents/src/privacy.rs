//! Patient data leaves the user's machines only after a person has seen it and agreed.

use std::collections::BTreeSet;

use pk_runtime::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A field for a state: `#[state(reduce = Privacy::plus)] privacy: Privacy`.
///
/// The default holds no patient data. Once marked, a thread stays so: whatever a model writes
/// after reading such data may repeat it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Privacy {
    holds_patient_data: bool,
    /// The hosted models that a person has agreed to, each with its servers.
    agreed: BTreeSet<String>,
}

impl Privacy {
    /// The mark, for the update that brings patient data, or anything made from it, into a state.
    pub fn patient_data() -> Self {
        Self { holds_patient_data: true, ..Self::default() }
    }

    /// Whether the thread is marked.
    pub fn holds_patient_data(&self) -> bool {
        self.holds_patient_data
    }

    /// The reducer.
    pub fn plus(&self, mut more: Self) -> Self {
        more.holds_patient_data |= self.holds_patient_data;
        more.agreed.extend(self.agreed.iter().cloned());
        more
    }

    /// Returns once `text` may go to `recipient`, with any new agreement added.
    pub(crate) async fn allow<D>(
        mut self,
        ctx: &Ctx<D>,
        name: &str,
        recipient: Recipient,
        text: impl FnOnce() -> String,
    ) -> Result<Self> {
        if !self.holds_patient_data || self.agreed.contains(recipient.name()) {
            return Ok(self);
        }
        let question = Disclosure { recipient, text: text() };
        let reply = ctx.ask(&format!("{name} disclosure"), &question).await?;
        if let DisclosureDecision::Reject { reason } = reply.answer {
            bail!(Withheld { recipient: question.recipient.name().to_owned(), reason });
        }
        if let Recipient::Model(model) = question.recipient {
            self.agreed.insert(model);
        }
        Ok(self)
    }
}

/// Who would get the text.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recipient {
    /// A hosted model, with any hosted fallbacks. A yes holds for the rest of the thread.
    Model(String),
    /// A search service. A yes holds for one query.
    Search(String),
}

impl Recipient {
    fn name(&self) -> &str {
        let (Self::Model(name) | Self::Search(name)) = self;
        name
    }
}

/// May this be sent? A graph whose state can be marked must declare this question.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Disclosure {
    /// To whom.
    pub recipient: Recipient,
    /// What would be sent now.
    pub text: String,
}

/// The answer to a [`Disclosure`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "decision", rename_all = "snake_case")]
pub enum DisclosureDecision {
    /// Send it.
    Approve,
    /// Send nothing.
    Reject {
        /// Why, for the record.
        reason: String,
    },
}

impl Question for Disclosure {
    const KIND: &'static str = "disclosure";
    type Answer = DisclosureDecision;

    fn text(&self) -> Option<String> {
        let scope = match self.recipient {
            Recipient::Model(_) => "this and every later prompt of the thread",
            Recipient::Search(_) => "this one query",
        };
        Some(format!(
            "{}\n\nThis thread holds patient data, and {} is not on your own machines. \
             May it get the text above? A yes covers {scope}.",
            self.text,
            self.recipient.name()
        ))
    }
}

/// The error of a call that a person refused. Find it with `error.downcast_ref::<Withheld>()`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("nothing was sent to {recipient}, because a person refused: {reason}")]
pub struct Withheld {
    /// Who would have got the text.
    pub recipient: String,
    /// What the person said.
    pub reason: String,
}
