use pk_runtime::prelude::*;

#[derive(State, Clone, Default)]
struct Study {
    #[state(add)]
    notes: Vec<String>,
}

#[derive(Route)]
enum Fit {
    Done(f64),
}

fn main() {}
