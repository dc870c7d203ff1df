use pk_runtime::prelude::*;

#[derive(State, Clone, Default)]
struct Study {
    dose: f64,
}

async fn dose(_: Ctx, _: Arc<Study>) -> Result<Study> {
    Ok(Study { dose: 10.0 })
}

fn main() {
    let mut g = Graph::builder("study", ());
    let _ = g.node("dose", dose);
}
