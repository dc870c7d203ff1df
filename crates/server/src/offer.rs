//! A workflow, as the desk offers it.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use futures::FutureExt;
use futures::future::BoxFuture;
use pk_runtime::log::Log;
use pk_runtime::{Digest, Graph, Run, State, Store, Workflow};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// In bytes. A longer name keeps its end, which tells the format.
const LONGEST_NAME: usize = 200;

type Build = Box<dyn Fn() -> Result<Arc<dyn Workflow>> + Send + Sync>;
type Prepare = Box<dyn Fn(Value) -> BoxFuture<'static, Result<Start>> + Send + Sync>;

/// A workflow whose threads the desk shows and advances, and perhaps starts.
pub struct Offer {
    pub(crate) name: String,
    pub(crate) input: Option<Input>,
    pub(crate) on_cancel: fn(&Log) -> Result<()>,
    build: Build,
    for_reading: OnceLock<Arc<dyn Workflow>>,
}

/// What a new thread takes, and how it becomes a run.
pub(crate) struct Input {
    pub schema: Schema,
    pub prepare: Prepare,
}

/// A thread that is ready to start.
pub struct Start {
    pub(crate) run: Run<()>,
    pub(crate) key: Option<String>,
}

impl Offer {
    /// `build` is called for each job, so that each can have a budget of its own.
    pub fn new(
        name: &str,
        build: impl Fn() -> Result<Arc<dyn Workflow>> + Send + Sync + 'static,
    ) -> Self {
        let (name, build) = (name.to_owned(), Box::new(build));
        Self { name, input: None, on_cancel: |_| Ok(()), build, for_reading: OnceLock::new() }
    }

    /// One graph for every job, with a function from a request's input to the first state.
    pub fn graph<S: State, I: DeserializeOwned + JsonSchema>(
        graph: Graph<S>,
        first_state: impl Fn(I) -> S + Send + Sync + 'static,
    ) -> Self
    where
        Graph<S>: Workflow,
    {
        let shared = graph.clone();
        Self::new(graph.name(), move || Ok(Arc::new(shared.clone()))).starts(move |input| {
            std::future::ready(Ok(Start::new(graph.invoke(first_state(input)))))
        })
    }

    /// Lets requests start threads. An error of `prepare` refuses the input, and is shown.
    ///
    /// The input comes from the network, so it must never name a path or a URL to be opened. For a
    /// file, give it a field of the type [`StoredFile`].
    pub fn starts<I, Prepared>(
        mut self,
        prepare: impl Fn(I) -> Prepared + Send + Sync + 'static,
    ) -> Self
    where
        I: DeserializeOwned + JsonSchema,
        Prepared: Future<Output = Result<Start>> + Send + 'static,
    {
        let prepare = move |input| {
            let prepared = serde_json::from_value(input).map(&prepare);
            async { prepared.context("the input does not fit the workflow")?.await }.boxed()
        };
        // With no references in it, the schema can stand inside the API's description.
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            (settings.inline_subschemas, settings.meta_schema) = (true, None);
        });
        let schema = settings.into_generator().into_root_schema_for::<I>();
        self.input = Some(Input { schema, prepare: Box::new(prepare) });
        self
    }

    /// Calls `stop` after a thread is cancelled, to end what it has started outside this process.
    pub fn on_cancel(self, stop: fn(&Log) -> Result<()>) -> Self {
        Self { on_cancel: stop, ..self }
    }

    pub(crate) fn for_a_job(&self) -> Result<Arc<dyn Workflow>> {
        (self.build)()
    }

    /// Showing a thread runs no node, so one copy serves all readers.
    pub(crate) fn for_reading(&self) -> Result<Arc<dyn Workflow>> {
        if let Some(workflow) = self.for_reading.get() {
            return Ok(workflow.clone());
        }
        let built = self.for_a_job()?;
        Ok(self.for_reading.get_or_init(|| built).clone())
    }
}

impl Start {
    /// From `graph.invoke(state).title(…)`.
    pub fn new<S: 'static>(run: Run<S>) -> Self {
        Self { run: run.untyped(), key: None }
    }

    /// Gives the thread that already has this key, if there is one and it was not cancelled.
    pub fn unless_done_before(self, key: String) -> Self {
        Self { key: Some(key), ..self }
    }
}

/// A file in the store, as `POST /api/files` names it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("format" = "stored-file"))]
pub struct StoredFile {
    /// Its name, with no folder.
    #[serde(deserialize_with = "only_a_name")]
    pub file: String,
    /// The SHA-256 of its bytes.
    #[schemars(with = "String", pattern("^[0-9a-f]{64}$"))]
    pub sha256: Digest,
}

impl StoredFile {
    /// Its bytes, checked against their hash.
    pub async fn read(&self, store: &dyn Store) -> Result<Arc<[u8]>> {
        let Self { file, sha256 } = self;
        let bytes = store.file(*sha256).await?;
        let bytes =
            bytes.with_context(|| format!("{file} is not in the store: upload it first"))?;
        ensure!(Digest::of(&bytes) == *sha256, "the stored {file} is damaged or was altered");
        Ok(bytes)
    }

    /// Every file that a state or a question refers to, each once.
    pub(crate) fn all_in(value: &Value) -> Vec<Self> {
        let named = value["file"].as_str().zip(Digest::deserialize(&value["sha256"]).ok());
        let inner: Vec<&Value> = match (named, value) {
            (Some((path, sha256)), _) => return vec![Self { file: plain_name(path), sha256 }],
            (_, Value::Object(fields)) => fields.values().collect(),
            (_, Value::Array(items)) => items.iter().collect(),
            _ => Vec::new(),
        };
        let mut files = Vec::new();
        for file in inner.into_iter().flat_map(Self::all_in) {
            if !files.contains(&file) {
                files.push(file);
            }
        }
        files
    }
}

/// A path's last part, in a form that names no other place on any system.
pub(crate) fn plain_name(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
    let name = name.replace(|c: char| c.is_control() || c == ':', " ");
    let name = name.trim().trim_end_matches(['.', ' ']);
    let tail = &name[name.ceil_char_boundary(name.len().saturating_sub(LONGEST_NAME))..];
    if tail.is_empty() { "unnamed" } else { tail.trim_start() }.to_owned()
}

/// A workflow may save the file under its name, so a request must not get a path in.
fn only_a_name<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    let name = String::deserialize(from)?;
    if plain_name(&name) != name {
        return Err(serde::de::Error::custom("`file` must be a name that /api/files gave"));
    }
    Ok(name)
}
