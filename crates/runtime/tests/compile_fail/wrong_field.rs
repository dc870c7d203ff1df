use pk_runtime::prelude::*;

#[derive(State, Clone, Default)]
struct Study {
    dose: f64,
}

fn main() {
    let _ = Study::update().doze(10.0);
    let _ = Study::update().dose("10 mg");
}
