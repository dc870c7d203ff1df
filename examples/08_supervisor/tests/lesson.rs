//! The lesson, run as its README says. Every command is a new process.

#[allow(dead_code, reason = "the solution needs only the state")]
#[path = "../src/project.rs"]
mod project;
#[path = "../solution.rs"]
mod solution;

use pk_agents::Model;
use pk_runtime::prelude::*;
use pk_testing::{Printed, Program, Readme, field};
use project::Project;
use solution::Proof;

const LESSON: &str = env!("CARGO_BIN_EXE_08_supervisor");

fn open_questions(lesson: &Program) -> Vec<String> {
    lesson
        .run(&["inbox", "--json"])
        .lines()
        .iter()
        .map(|line| field(line, "ask").to_owned())
        .collect()
}

/// Approves until nothing is left to approve, and gives what the last approval printed.
fn approve_all(lesson: &Program) -> Printed {
    let approvals = std::iter::from_fn(|| open_questions(lesson).pop())
        .map(|ask| lesson.run(&["approve", &ask]));
    approvals.last().expect("a question")
}

#[test]
fn papers_are_reviewed_side_by_side_and_remembered() {
    let lesson = Program::new(LESSON);
    lesson.run(&["--scripted", "--no-fit"]);
    assert_eq!(open_questions(&lesson).len(), 3);
    let done = approve_all(&lesson);

    let again = lesson.run(&["--no-fit"]).stdout;
    assert_eq!((again.matches("From the library").count(), open_questions(&lesson).len()), (3, 0));
    assert!(!again.contains("Discussion"));
    Readme::of(env!("CARGO_MANIFEST_DIR"))
        .assert_output(&[done.stderr, done.stdout, again].concat());
}

#[test]
fn a_rejected_paper_gives_no_values() {
    let lesson = Program::new(LESSON);
    lesson.write("mine.md", include_str!("../../../data/sample_paper.md"));
    let waiting = lesson.json(&["mine.md", "--drug", "drugamab"]);
    let report = lesson.run(&["reject", field(&waiting, "ask"), "--reason", "Retracted"]).stdout;
    assert!(
        report.contains("Retracted") && report.contains("is done") && !report.contains("0.35"),
        "{report}"
    );
}

#[test]
fn the_largest_human_study_is_chosen_even_if_the_fit_must_wait_for_r() {
    let lesson = Program::new(LESSON);
    let waiting = lesson.json(&[]);
    let [first, second, last] = &open_questions(&lesson)[..] else { panic!("three papers") };
    lesson.run(&["approve", first]);
    lesson.run(&["approve", second]);
    let failed = lesson.fail(&["approve", last], "nlmixr2").stdout;
    assert!(failed.contains("sample_paper_patients.md (the fit starts from this)"), "{failed}");
    lesson.fail(&["resume", field(&waiting, "thread")], "nlmixr2");
    assert!(open_questions(&lesson).is_empty());
}

#[test]
#[ignore = "needs R, nlmixr2 and bubblewrap; run by make test-real"]
fn real_fits_run_inside_the_supervisor() {
    let lesson = Program::new(LESSON).with_components(&["with-r.sh", "with-sandbox.sh"]);
    let thread = lesson.json(&["--scripted"]);
    let report = approve_all(&lesson).stdout;
    assert!(report.contains(": converged") && report.contains("Discussion (draft 2"), "{report}");
    assert_eq!(
        lesson.json(&["show", field(&thread, "thread")])["privacy"]["holds_patient_data"],
        true
    );
}

#[test]
fn the_readme_draws_the_graph_and_quotes_its_code() {
    let readme = Readme::of(env!("CARGO_MANIFEST_DIR"));
    readme.assert_diagram(&Program::new(LESSON).run(&["graph"]).stdout);
    readme.assert_code();
}

#[tokio::test]
async fn the_solution_shows_the_discussion_and_sends_it_back() -> Result<()> {
    let mut g = Graph::builder("solution", Model::new(None));
    let proofreader = g.node("proofreader", solution::proofread);
    g.edge(START, proofreader);
    g.route(proofreader, |proof| match proof {
        Proof::Kept => END,
        Proof::SentBack => REJECTED,
    });
    let graph = g.build(MemoryStore::shared())?;

    for (keep, status) in [(true, Status::Done), (false, Status::Rejected)] {
        let project = Project { drafts: vec!["The sources agree.".into()], ..Project::default() };
        let ask = graph.invoke(project).await?.questions[0].id;
        let ended = graph.answer(ask, keep, Actor::unverified("learner")).await?;
        assert_eq!((ended.status, ended.state.objection.is_none()), (status, keep));
    }
    Ok(())
}
