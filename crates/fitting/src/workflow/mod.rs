//! The fitting agent: plan, approve, act, observe, and plan again.

mod plan;
mod prepare;
mod report;
mod review;
mod run;
mod state;

use pk_agents::{Disclosure, Model};
use pk_config::{Fitting, Role, Settings};
use pk_llm_provider::Gateway;
use pk_prompts::Prompts;
use pk_runtime::prelude::*;
pub use review::{ScriptDecision, ScriptReview, Terms};
pub use run::stop_jobs;
pub use state::{Analysis, Attempt, Plan, Task};

use self::plan::Next;
use self::review::Verdict;

/// What the nodes work with. Nothing is looked for on the machine until a thread runs.
#[derive(Clone, Debug)]
pub struct Deps {
    /// Writes the scripts. With none, the built-in planner does.
    pub model: Model,
    /// Its instructions.
    pub prompts: Prompts,
    /// The engines, the limits, and where runs are kept.
    pub settings: Fitting,
}

impl Deps {
    /// With the fitter's model, if the settings give it one.
    pub fn new(settings: &Settings, gateway: &Gateway, prompts: &Prompts) -> Result<Self> {
        let model = Model::new(gateway.model_for(Role::Fitter)?);
        Ok(Self { model, prompts: prompts.clone(), settings: settings.fitting() })
    }
}

/// The workflow of `pk-agent fit`, under the name that its threads are to have.
pub fn graph(name: &str, deps: Deps, store: SharedStore) -> Result<Graph<Analysis>> {
    let mut g = Graph::builder(name, deps);
    g.question::<ScriptReview>();
    g.question::<Disclosure>();
    let prepare = g.node("prepare", prepare::prepare);
    let planner = g.node("planner", plan::plan);
    let reviewer = g.node("reviewer", review::review);
    let runner = g.node("runner", run::run);
    let reporter = g.node("reporter", report::report);
    let give_up = g.node("give_up", report::give_up);

    g.edge(START, prepare);
    g.edge(prepare, planner);
    g.route(planner, |next| match next {
        Next::Script => reviewer.to(),
        Next::NotDone => planner.to(),
        Next::Done => reporter.to(),
        Next::Stuck => give_up.to(),
        Next::Withheld => REJECTED,
    });
    g.route(reviewer, |verdict| match verdict {
        Verdict::Approved => runner.to(),
        Verdict::Edited => reviewer.to(),
        Verdict::SentBack => planner.to(),
        Verdict::Rejected => REJECTED,
    });
    g.edge(runner, planner);
    g.edge(reporter, END);
    g.edge(give_up, END);
    Ok(g.build(store)?)
}

/// Work that would hold up other threads: reading a large file, or waiting for R to start.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}
