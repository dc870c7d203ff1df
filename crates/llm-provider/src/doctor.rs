//! What `pk-agent doctor` says about models.

use std::time::Duration;

use futures::future::join_all;
use pk_config::{Connection, ModelId, ModelSettings, Role};
use serde::Serialize;

use crate::{ErrorKind, Gateway, Request, catalog, listener::Listener, remote::RemoteModel};

/// Long enough for a local server to load its model.
const PROBE_TIMEOUT: Duration = Duration::from_secs(60);
/// The least that OpenAI allows.
const PROBE_OUTPUT_TOKENS: u32 = 16;

/// One finding about the models that are set up.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Diagnosis {
    /// A role, a model or a setting.
    pub subject: String,
    /// Whether it needs attention.
    pub health: Health,
    /// What was found.
    pub finding: String,
    /// What to do about it, unless the finding says so itself.
    pub remedy: Option<String>,
}

/// How a [`Diagnosis`] came out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    /// It works.
    Good,
    /// It works, though perhaps not as the user expects.
    Warning,
    /// A command that needs it will fail.
    Broken,
}

impl Diagnosis {
    fn new(subject: impl ToString, health: Health, finding: impl Into<String>) -> Self {
        let subject = subject.to_string();
        // An error names its model, which is the subject already.
        let finding = finding.into().replacen(&format!("{subject}: "), "", 1);
        Self { subject, health, finding, remedy: None }
    }

    fn mended_by(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}

impl Gateway<'_> {
    /// Says which model each role has, and tries every endpoint of each.
    ///
    /// The trial is a real call of a few tokens, since nothing less proves the key, the credit and
    /// the model's name together. A provider that no role uses is never called.
    pub async fn diagnose(&self) -> Vec<Diagnosis> {
        let mut findings = Vec::new();
        let mut in_use = Vec::new();
        for role in Role::ALL {
            let ids = self.settings.models_for(role);
            findings.push(describe_role(role, &ids));
            for id in ids {
                let trial = (id, self.settings.temperature_for(role));
                if !in_use.contains(&trial) {
                    in_use.push(trial);
                }
            }
        }
        findings
            .extend(self.settings.hint().map(|hint| Diagnosis::new("keys", Health::Warning, hint)));
        let examined = in_use.iter().map(|(id, temperature)| self.examine(id, *temperature));
        for finding in join_all(examined).await.into_iter().flatten() {
            if !findings.contains(&finding) {
                findings.push(finding);
            }
        }
        findings
    }

    async fn examine(&self, id: &ModelId, temperature: Option<f64>) -> Vec<Diagnosis> {
        let model = match self.settings.model(id) {
            Ok(model) => model,
            Err(error) => return vec![Diagnosis::new(id, Health::Broken, error.to_string())],
        };
        let probes = model.connection.base_urls.iter().map(|url| {
            let connection =
                Connection { base_urls: vec![url.clone()], ..model.connection.clone() };
            let timeout = model.timeout.min(PROBE_TIMEOUT);
            self.probe(
                ModelSettings { connection, timeout, retries: 0, ..model.clone() },
                temperature,
            )
        });
        let mut findings = join_all(probes).await;
        if catalog::price(&model).is_none() {
            let tokens = self.settings.budget().tokens;
            let finding = format!(
                "its price is unknown, so a command may use {tokens} tokens, whatever they cost"
            );
            let remedy = format!(r#"set its price in pk-agent.toml, under [models."{id}"]"#);
            findings.push(Diagnosis::new(id, Health::Warning, finding).mended_by(remedy));
        }
        findings
    }

    async fn probe(&self, settings: ModelSettings, temperature: Option<f64>) -> Diagnosis {
        let model = RemoteModel::new(settings, self.ledger.clone(), None);
        let request =
            Request { max_output_tokens: Some(PROBE_OUTPUT_TOKENS), ..Request::new("Say OK.") };
        match model.answer(&request, temperature, &mut Listener::default()).await {
            // A model that thinks first runs out of tokens here, but it did answer.
            Err(error) if error.kind != ErrorKind::Truncated => Diagnosis {
                remedy: error.remedy,
                ..Diagnosis::new(&model.id, Health::Broken, error.message)
            },
            _ => {
                let Connection { base_urls, is_hosted, .. } = &model.settings.connection;
                let reach = if *is_hosted {
                    "hosted: prompts leave your machines"
                } else {
                    "on your own machines"
                };
                Diagnosis::new(
                    &model.id,
                    Health::Good,
                    format!("answers at {} ({reach})", base_urls[0]),
                )
            }
        }
    }
}

fn describe_role(role: Role, ids: &[ModelId]) -> Diagnosis {
    match (ids, role) {
        ([], Role::Agent) => Diagnosis::new(role, Health::Warning, "no model, so it cannot run")
            .mended_by("set LLM_MODEL in .env, such as ollama:qwen3:8b"),
        ([], _) => Diagnosis::new(role, Health::Good, "built-in, with no model"),
        _ => {
            let names: Vec<_> = ids.iter().map(ModelId::to_string).collect();
            Diagnosis::new(role, Health::Good, names.join(", then "))
        }
    }
}
