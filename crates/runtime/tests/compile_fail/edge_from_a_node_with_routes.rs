use pk_runtime::prelude::*;

#[derive(State, Clone, Default)]
struct Study {
    dose: f64,
}

#[derive(Route)]
enum Fit {
    Done,
    Again,
}

async fn fit(_: Ctx, _: Arc<Study>) -> Result<(StudyUpdate, Fit)> {
    Ok((Study::update(), Fit::Done))
}

fn main() {
    let mut g = Graph::builder("study", ());
    let fit = g.node("fit", fit);
    g.edge(fit, END);
}
