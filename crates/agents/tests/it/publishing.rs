use pk_agents::ToolApproval;
use pk_agents::publishing::{self, Ending, PostReview, Publication};
use pk_tools::mock::{HANDLE, MockServices, PASSWORD};
use tempfile::TempDir;

use super::*;

const ACCOUNT: &[(&str, &str)] = &[("BLUESKY_HANDLE", HANDLE), ("BLUESKY_APP_PASSWORD", PASSWORD)];
const LINK: &str = "https://europepmc.org/article/MED/90000001";

struct Desk {
    services: MockServices,
    model: ScriptedModel,
    store: SharedStore,
    folder: TempDir,
}

impl Desk {
    async fn new(drafts: &[&str]) -> Self {
        let model = ScriptedModel::new(drafts.iter().copied().map(Scripted::text));
        let (store, folder) = (MemoryStore::shared(), TempDir::new().unwrap());
        Self { services: MockServices::start().await, model, store, folder }
    }

    fn graph(&self, variables: &[(&str, &str)]) -> Graph<Publication> {
        let (model, settings) =
            (Model::new(Some(self.model.llm())), self.services.settings(variables));
        publishing::graph(model, &settings, &Default::default(), self.store.clone()).unwrap()
    }

    async fn start(&self, topic: &str) -> Result<Outcome<Publication>, Error> {
        self.graph(&[]).invoke(Publication::new(topic, self.folder.path()).unwrap()).await
    }

    async fn first_draft(&self) -> Outcome<Publication> {
        say(&self.graph(&[]), &self.start("drugamab").await.unwrap(), json!(1)).await.unwrap()
    }

    fn files(&self) -> usize {
        self.folder.path().read_dir().unwrap().count()
    }
}

#[tokio::test]
async fn only_a_post_that_fits_reaches_a_person_or_the_server() {
    let desk = Desk::new(&[&"µ".repeat(258), "CL was 0.53 L/h."]).await;
    let (graph, review) = (desk.graph(ACCOUNT), desk.first_draft().await);
    assert!(last_prompt(&desk.model).contains("301 characters"));
    let shown: PostReview = review.questions[0].shown.decode().unwrap();
    assert_eq!(shown.post.text(), format!("CL was 0.53 L/h. {LINK}"));
    assert!(shown.warning.unwrap().ends_with(": 0.53"));

    let too_long = || edit(&format!("text={}", "💊".repeat(301)));
    assert!(matches!(say(&graph, &review, too_long()).await, Err(Error::BadAnswer(_))));
    let last = say(&graph, &review, edit("text=CL = 0.35")).await.unwrap();
    let again = say(&graph, &last, too_long()).await.unwrap();
    let shown = again.questions[0].shown.decode::<ToolApproval>().unwrap().text().unwrap();
    assert!(shown.contains("301 characters") && shown.contains("CL = 0.35"), "{shown}");
    assert!(desk.services.posts().is_empty());

    let done = say(&graph, &again, edit("text=0.35")).await.unwrap();
    assert_eq!(desk.services.posts()[0]["text"], "0.35");
    assert_eq!(done.state.post.unwrap().text(), "0.35");
}

#[tokio::test]
async fn a_no_at_either_gate_posts_nothing() {
    let desk = Desk::new(&["One.", "Two."]).await;
    let graph = desk.graph(ACCOUNT);
    let first_gate = desk.first_draft().await;
    let second_gate = say(&graph, &desk.first_draft().await, approve()).await.unwrap();
    for gate in [first_gate, second_gate] {
        let ended = say(&graph, &gate, reject("Dull")).await.unwrap();
        assert_eq!(
            (ended.status, ended.state.ending),
            (Status::Rejected, Some(Ending::Rejected("Dull".into())))
        );
    }
    assert_eq!((desk.services.posts().len(), desk.files()), (0, 0));
}

#[tokio::test]
async fn a_yes_to_a_file_is_no_yes_to_bluesky() {
    let desk = Desk::new(&["One."]).await;
    let to_file = say(&desk.graph(&[]), &desk.first_draft().await, approve()).await.unwrap();
    let asked_again = say(&desk.graph(ACCOUNT), &to_file, approve()).await.unwrap();
    assert_eq!(
        (asked_again.status, desk.services.posts().len(), desk.files()),
        (Status::Waiting, 0, 0)
    );
}

#[tokio::test]
async fn a_thread_keeps_the_first_account_that_logs_in() {
    let desk = Desk::new(&["One."]).await;
    let mistyped = desk.graph(&[("BLUESKY_HANDLE", "dada.test"), ACCOUNT[1]]);
    let thread =
        failure(say(&mistyped, &desk.first_draft().await, approve()).await, "BLUESKY_HANDLE");
    let last = desk.graph(ACCOUNT).resume(thread).await.unwrap();

    failure(say(&desk.graph(&[]), &last, approve()).await, "posts as @ada.test");
    desk.graph(ACCOUNT).resume(thread).await.unwrap();
    assert_eq!((desk.services.posts().len(), desk.files()), (1, 0));
}

#[tokio::test]
async fn a_wrong_password_or_a_failed_send_is_mended_by_resuming() {
    let desk = Desk::new(&["One."]).await;
    let graph = desk.graph(ACCOUNT);
    let last = say(&graph, &desk.first_draft().await, approve()).await.unwrap();
    let mistyped = desk.graph(&[ACCOUNT[0], ("BLUESKY_APP_PASSWORD", "mistyped")]);
    let thread = failure(say(&mistyped, &last, approve()).await, "BLUESKY_APP_PASSWORD");

    desk.services.answer_next(200, json!({ "did": "did:plc:mock", "accessJwt": "stale" }));
    failure(graph.resume(thread).await, "Authentication Required");
    assert!(matches!(graph.resume(thread).await.unwrap().state.ending, Some(Ending::Posted(_))));
    assert_eq!(desk.services.posts().len(), 1);
}

#[tokio::test]
async fn sources_must_exist_and_a_failed_search_is_not_an_empty_one() {
    let desk = Desk::new(&[]).await;
    assert_eq!(desk.start("unheard-of").await.unwrap().state.ending, Some(Ending::NoSources));
    failure(desk.start(&"long ".repeat(400)).await, "refuses the query");

    let choice = desk.start("drugamab").await.unwrap();
    for number in [json!(0), json!(4), json!(-1), json!("one")] {
        assert!(matches!(say(&desk.graph(&[]), &choice, number).await, Err(Error::BadAnswer(_))));
    }
}
