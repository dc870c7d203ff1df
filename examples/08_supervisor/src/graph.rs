//! The wiring. The reader and the fitter are the workflows of `pk-agent extract` and `pk-agent fit`.

use pk_agents::{Disclosure, Model, Spending};
use pk_fitting::{Analysis, Task};
use pk_graph_builder::Resources;
use pk_nodes::study::{Paper, Study};
use pk_runtime::prelude::*;

use crate::project::{Project, ProjectUpdate, Source};
use crate::supervisor::{self, Assignment};
use crate::writing::{self, Critique};

pub fn graph(model: Model, resources: &Resources, store: SharedStore) -> Result<Graph<Project>> {
    let reading = resources.study()?;
    let fitting =
        pk_fitting::Deps::new(resources.settings, &resources.gateway, &resources.prompts)?;
    // `as_node` takes two functions: one into the specialist's state, and one back out of it.
    let reader = pk_graph_builder::extract(reading.clone(), store.clone())?
        .as_node(move |paper: Paper| Study::new(paper, &reading), from_reader);
    let fitter = pk_fitting::graph("fit", fitting.clone(), store.clone())?
        .as_node(move |project: Arc<Project>| to_fitter(&project, &fitting), from_fitter);

    let mut g = Graph::builder("08_supervisor", model);
    g.question::<Disclosure>();
    let librarian = g.node("librarian", supervisor::recall);
    let supervisor = g.node("supervisor", supervisor::assign);
    let readers = g.fan_out_subgraph("reader", Project::unread, reader);
    let fitter = g.subgraph("fitter", fitter);
    let writer = g.node("writer", writing::write);
    let critic = g.node("critic", writing::criticise);

    g.edge(START, librarian);
    g.edge(librarian, supervisor);
    g.route(supervisor, |assignment| match assignment {
        Assignment::Read => readers.to(),
        Assignment::Fit => fitter.to(),
        Assignment::Write => writer.to(),
        Assignment::Finish => END,
    });
    g.edge(readers, supervisor);
    g.edge(fitter, supervisor);
    g.edge(writer, critic);
    g.route(critic, |critique| match critique {
        Critique::Revise => writer.to(),
        Critique::Settled => supervisor.to(),
    });
    Ok(g.build(store)?)
}

fn from_reader(study: Study) -> ProjectUpdate {
    let approved = study.approved().map(|draft| &draft.extraction);
    let source = Source {
        file: study.paper.file.clone(),
        drug: approved.and_then(|extraction| extraction.drug.clone()),
        model: approved.and_then(|extraction| extraction.models.first().cloned()),
        ruling: study.decision.as_ref().map(ToString::to_string).unwrap_or_default(),
    };
    Project::update()
        .sources(study.paper.sha256, source)
        .usage(Spending { total: study.usage, ..Spending::default() })
}

fn to_fitter(project: &Project, deps: &pk_fitting::Deps) -> Analysis {
    let start_from = project.best.and_then(|paper| project.sources.get(&paper)?.model.clone());
    let task = Task { data: project.data.clone(), start_from, ..Task::default() };
    Analysis { privacy: project.privacy.clone(), ..Analysis::new(task, deps) }
}

/// The result derives from patient data, so its mark comes back with it.
fn from_fitter(analysis: Analysis) -> ProjectUpdate {
    let account = match analysis.report {
        Some(_) => analysis.to_string(),
        None => "There is no fit, because a person refused a step of it.".to_owned(),
    };
    Project::update().analysis(account).privacy(analysis.privacy).usage(analysis.usage)
}
