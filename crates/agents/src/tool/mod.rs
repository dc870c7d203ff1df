//! Typed tools.

mod approval;

pub(crate) use approval::edited;
pub use approval::{ToolApproval, ToolDecision};
use futures::FutureExt;
use futures::future::BoxFuture;
use pk_llm_provider::{ToolCall, ToolResult, ToolSpec};
use pk_runtime::prelude::*;
use pk_runtime::{Fatal, Json};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Agent, Privacy};

/// A function from arguments `A` to an output `O`, for nodes whose dependencies are `D`.
///
/// The model is shown the schema of `A`, doc comments included, so the two cannot drift apart.
pub struct Tool<A, O, D = Agent> {
    spec: ToolSpec,
    work: Box<dyn Fn(Ctx<D>, String, A) -> Work<O> + Send + Sync>,
    policy: Policy<A>,
    reveals_patient_data: Option<fn(&O) -> bool>,
}

/// The outer error fails the thread. The inner one is for the model.
type Work<O> = BoxFuture<'static, Result<Result<O, String>>>;

/// From a call's arguments to the question for a person, if it needs one.
type Policy<A> = Box<dyn Fn(&A) -> Option<String> + Send + Sync>;

/// What came of running a tool.
#[derive(Clone, Debug, PartialEq)]
pub enum Ran<A, O> {
    /// It ran.
    Done {
        /// What it gave, or why it could not.
        output: Result<O, String>,
        /// The arguments that a person put in place of the caller's, and why.
        edit: Option<(A, String)>,
    },
    /// A person denied it, for this reason.
    Denied(String),
}

impl<A, O, D> Tool<A, O, D>
where
    A: JsonSchema + Serialize + DeserializeOwned + Clone + Send + Sync + 'static,
    O: Serialize + DeserializeOwned + Send + 'static,
    D: Send + Sync + 'static,
{
    /// A tool that changes nothing outside, such as a calculator.
    ///
    /// Its output is recorded. So is its error, which goes back to the model unless it is [`Fatal`].
    pub fn new<Fut>(
        name: &str,
        description: &str,
        work: impl Fn(A) -> Fut + Send + Sync + 'static,
    ) -> Result<Self>
    where
        Fut: Future<Output = Result<O>> + Send + 'static,
    {
        let work = Arc::new(work);
        Self::from_work(name, description, move |ctx, call, arguments| {
            let work = work.clone();
            async move { ctx.step(&call, || async { for_the_model(work(arguments).await) }).await }
                .boxed()
        })
    }

    /// A tool that acts on the world. It records its own work with [`Ctx::effect`], under names
    /// that start with the call's name, which it is given.
    ///
    /// Its error fails the thread: a model that was told of it would try again, and might act twice.
    pub fn acting<Fut>(
        name: &str,
        description: &str,
        act: impl Fn(Ctx<D>, String, A) -> Fut + Send + Sync + 'static,
    ) -> Result<Self>
    where
        Fut: Future<Output = Result<O>> + Send + 'static,
    {
        Self::from_work(name, description, move |ctx, call, arguments| {
            act(ctx, call, arguments).map(|output| output.map(Ok)).boxed()
        })
    }

    /// Makes a call wait for a person whenever `question` returns one for its arguments. They can
    /// approve it, edit the arguments, or deny it. The graph must declare [`ToolApproval`].
    pub fn ask_first(
        self,
        question: impl Fn(&A) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        Self { policy: Box::new(question), ..self }
    }

    /// Says which outputs hold patient data. Such an output marks the agent's [`Privacy`], and so
    /// does any error of this tool, since it may quote the data.
    pub fn reveals_patient_data(self, when: fn(&O) -> bool) -> Self {
        Self { reveals_patient_data: Some(when), ..self }
    }

    /// Asks if the policy says so, and then runs. `call` names this call within the node's visit.
    pub async fn run(&self, ctx: &Ctx<D>, call: &str, arguments: A) -> Result<Ran<A, O>> {
        let mut edit = None;
        if let Some(prompt) = (self.policy)(&arguments) {
            let question = ToolApproval::new(self.spec.name(), prompt, &arguments)?;
            match question.ask::<A, D>(ctx, call).await? {
                Ok(changed) => edit = changed,
                Err(reason) => return Ok(Ran::Denied(reason)),
            }
        }
        let arguments = edit.as_ref().map_or(arguments, |(changed, _)| changed.clone());
        let output = (self.work)(ctx.clone(), call.to_owned(), arguments).await?;
        Ok(Ran::Done { output, edit })
    }

    fn from_work(
        name: &str,
        description: &str,
        work: impl Fn(Ctx<D>, String, A) -> Work<O> + Send + Sync + 'static,
    ) -> Result<Self> {
        let spec = ToolSpec::new::<A>(name, description)?;
        Ok(Self {
            spec,
            work: Box::new(work),
            policy: Box::new(|_| None),
            reveals_patient_data: None,
        })
    }
}

fn for_the_model<O: Serialize>(output: Result<O>) -> Result<Result<O, String>> {
    // An infinity cannot be recorded, and is the fault of the call and not of the thread.
    match output.and_then(|output| Ok(Json::encode(&output).map(|_| output)?)) {
        Err(error) if error.is::<Fatal>() => Err(error),
        output => Ok(output.map_err(|error| format!("{error:#}"))),
    }
}

/// A tool with its types erased, as an agent holds it.
pub(crate) trait AnyTool: Send + Sync {
    fn spec(&self) -> &ToolSpec;

    fn answer<'a>(
        &'a self,
        ctx: &'a Ctx<Agent>,
        name: String,
        call: &'a ToolCall,
    ) -> BoxFuture<'a, Result<(ToolResult, Privacy)>>;
}

impl<A, O> AnyTool for Tool<A, O>
where
    A: JsonSchema + Serialize + DeserializeOwned + Clone + Send + Sync + 'static,
    O: Serialize + DeserializeOwned + Send + 'static,
{
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn answer<'a>(
        &'a self,
        ctx: &'a Ctx<Agent>,
        name: String,
        call: &'a ToolCall,
    ) -> BoxFuture<'a, Result<(ToolResult, Privacy)>> {
        Box::pin(async move {
            // Checked first, so that no person is asked about a call that could not run.
            let arguments = match self.spec.parse_arguments(call) {
                Ok(arguments) => arguments,
                Err(problem) => return Ok(not_run(call, format!("Wrong arguments: {problem}"))),
            };
            let (output, edit) = match self.run(ctx, &name, arguments).await? {
                Ran::Done { output, edit } => (output, edit),
                Ran::Denied(reason) => {
                    return Ok(not_run(call, format!("A person denied this call: {reason}")));
                }
            };
            let is_marked =
                self.reveals_patient_data.is_some_and(|when| output.as_ref().map_or(true, when));
            let mut result = match output {
                Ok(output) => call.result(as_text(&serde_json::to_value(output)?)),
                Err(problem) => call.error(problem),
            };
            if let Some((arguments, reason)) = edit {
                let arguments = serde_json::to_string(&arguments)?;
                let note = format!("A person changed the arguments to {arguments} ({reason}).\n");
                result.content.insert_str(0, &note);
            }
            Ok((result, if is_marked { Privacy::patient_data() } else { Privacy::default() }))
        })
    }
}

/// The answer to a call that no tool saw.
pub(crate) fn not_run(call: &ToolCall, why: String) -> (ToolResult, Privacy) {
    (call.error(why), Privacy::default())
}

/// Text without its quotes, and 37 without a `.0`.
fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        value => value.to_string(),
    }
}
