//! A workflow, as the desk offers it.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use futures::FutureExt;
use futures::future::BoxFuture;
use pk_runtime::log::Log;
use pk_runtime::{Graph, Run, State, Workflow};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value;

type Build = Box<dyn Fn() -> Result<Arc<dyn Workflow>> + Send + Sync>;
type Prepare = Box<dyn Fn(Value) -> BoxFuture<'static, Result<Start>> + Send + Sync>;

/// A workflow whose threads the desk shows and advances, and perhaps starts.
pub struct Offer {
    pub(crate) name: String,
    pub(crate) about: String,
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
        Self {
            name: name.to_owned(),
            about: String::new(),
            input: None,
            on_cancel: |_| Ok(()),
            build: Box::new(build),
            for_reading: OnceLock::new(),
        }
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
    /// file, give it a field of the type [`StoredFile`](pk_runtime::StoredFile).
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
            async { prepared.context("the input does not fit its schema in /api/workflows")?.await }
                .boxed()
        };
        // With no references in it, the schema can stand inside the API's description.
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            (settings.inline_subschemas, settings.meta_schema) = (true, None);
        });
        let schema = settings.into_generator().into_root_schema_for::<I>();
        self.input = Some(Input { schema, prepare: Box::new(prepare) });
        self
    }

    /// Says in a few words what the workflow does, for the inbox and the API.
    pub fn about(self, words: &str) -> Self {
        Self { about: words.to_owned(), ..self }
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
