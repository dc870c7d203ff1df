//! Retries, fallbacks, limits, the cache and the budget.

use std::time::{Duration, Instant};

use futures::future::join_all;
use pk_config::{
    Provider::{self, *},
    Role,
};
use pk_llm_provider::{
    ErrorKind, Gateway, LlmError, Message, Request, Usage,
    mock::{self, Act, BadStop, MockServer},
};
use serde_json::json;
use tempfile::TempDir;

use crate::support::*;

const FOR_EVER: Duration = Duration::from_secs(3600);

fn fine() -> Act {
    Act::text("Fine.")
}

fn busy(status: u16, header: &'static str, wait: &str) -> Act {
    Act::Http(status, vec![(header, wait.into())], "busy".into())
}

fn briefly_busy() -> Act {
    busy(503, "retry-after-ms", "1")
}

async fn always(provider: Provider, act: Act) -> MockServer {
    MockServer::from_fn(provider, move |_| act.clone()).await
}

#[tokio::test]
async fn passing_failures_are_retried_three_times() {
    for provider in Provider::ALL {
        let mock = MockServer::start(
            provider,
            [briefly_busy(), busy(429, "retry-after", "0.001"), fine()],
        )
        .await;
        assert_eq!(mock.llm().complete(&question()).await.unwrap().text(), "Fine.");

        let down = always(provider, briefly_busy()).await;
        let error = down.llm().complete(&question()).await.unwrap_err();
        assert!(error.is_retryable());
        assert_eq!(down.requests().len(), 4);
        assert_eq!(serde_json::from_value::<LlmError>(json!(error)).unwrap(), error);
    }
}

#[tokio::test]
async fn lasting_failures_are_not_retried_and_say_what_to_do() {
    let spend_limit = json!({
        "error": {"message": "limit", "details": {"error_code": "enforced_spend_limit_reached"}},
    });
    let daily = json!({
        "error": {
            "message": "quota",
            "details": [{
                "violations": [{"quotaId": "RequestsPerDayPerProject"}],
            }, {"retryDelay": "1s"}],
        },
    });
    for (provider, act, kind, words) in [
        (
            OpenAi,
            Act::http(400, json!({"error": {"message": "bad role"}})),
            ErrorKind::BadRequest,
            "HTTP 400: bad role",
        ),
        (
            OpenAi,
            Act::http(429, json!({"error": {"code": "insufficient_quota"}})),
            ErrorKind::NoCredit,
            "add credit",
        ),
        (
            OpenAi,
            Act::http(400, json!({"error": {"code": "bio_policy"}})),
            ErrorKind::Refused,
            "biology filter",
        ),
        (OpenAi, busy(500, "x-should-retry", "false"), ErrorKind::ServerFault, "HTTP 500"),
        (OpenAi, busy(429, "retry-after", "3600"), ErrorKind::RateLimited, "in 3600 s"),
        (Anthropic, Act::http(429, spend_limit), ErrorKind::NoCredit, "add credit"),
        (Anthropic, fine().stopping(BadStop::Refusal), ErrorKind::Refused, "biology filter"),
        (Anthropic, Act::http(404, "no model"), ErrorKind::UnknownModel, "retired"),
        (Gemini, Act::http(429, daily), ErrorKind::NoCredit, "quota"),
        (Gemini, busy(307, "location", "/v1/interactions"), ErrorKind::BadRequest, "HTTP 307"),
        (
            Mistral,
            Act::http(422, json!({"message": [{"msg": "extra"}]})),
            ErrorKind::BadRequest,
            "extra",
        ),
        (
            Ollama,
            Act::http(404, json!({"error": "not found"})),
            ErrorKind::UnknownModel,
            "ollama pull qwen3:8b",
        ),
        (
            Ollama,
            Act::http(500, json!({"error": "out of memory"})),
            ErrorKind::ServerFault,
            "out of memory",
        ),
        (
            Bedrock,
            Act::http(403, json!({"message": "expired"})),
            ErrorKind::Unauthorized,
            "AWS_BEARER_TOKEN_BEDROCK",
        ),
    ] {
        let mock = MockServer::start(provider, [act, fine()]).await;
        let error = mock.llm().complete(&question()).await.unwrap_err();
        assert_eq!((error.kind, mock.requests().len()), (kind, 1), "{error}");
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[tokio::test]
async fn a_wait_in_the_body_is_obeyed() {
    let body = json!({"error": {"message": "slow down", "details": [{"retryDelay": "1.5s"}]}});
    let mock = MockServer::start(Gemini, [Act::http(429, body), fine()]).await;
    let start = Instant::now();
    mock.llm().complete(&question()).await.unwrap();
    assert!(start.elapsed() >= Duration::from_millis(1500));
}

#[tokio::test]
async fn an_error_holds_no_key_and_no_control_codes() {
    let mock = MockServer::start(
        OpenAi,
        [Act::http(401, format!("\x1b[2J{} {}", mock::KEY, "x".repeat(9999)))],
    )
    .await;
    let message = mock.llm().complete(&question()).await.unwrap_err().to_string();
    assert!(
        message.contains("[key]") && !message.contains('\x1b') && message.len() < 1000,
        "{message}"
    );
}

#[tokio::test]
async fn a_silent_server_times_out() {
    let mock = always(Anthropic, fine().after(FOR_EVER)).await;
    let settings = settings(&[&mock], [("LLM_TIMEOUT_SECONDS", "0.05"), ("LLM_RETRIES", "0")], "");
    let error = llm(&settings).complete(&question()).await.unwrap_err();
    assert!(error.is_retryable() && error.message.contains("LLM_TIMEOUT_SECONDS"), "{error}");
    assert_eq!(error.usage.cost_usd, None);
}

#[tokio::test]
async fn a_stream_starts_again_only_if_nothing_was_shown() {
    let cut = |act: Act| act.stopping(BadStop::Disconnect);
    let mock = MockServer::start(Anthropic, [cut(two_calls()), fine(), cut(fine()), fine()]).await;
    let fallback = always(Ollama, fine()).await;
    let llm = llm(&settings(&[&mock, &fallback], [("LLM_FALLBACKS", &*fallback.model())], ""));
    assert_eq!(ask(&llm, &question(), true).await.unwrap().turn.tool_calls, []);
    assert!(ask(&llm, &question(), true).await.unwrap_err().is_retryable());
    assert_eq!((mock.requests().len(), fallback.requests().len()), (3, 0));
}

#[tokio::test]
async fn a_fallback_stands_in_for_an_outage_and_not_for_a_refusal() {
    let acts = [briefly_busy(), fine().stopping(BadStop::Refusal), briefly_busy()];
    let first = MockServer::start(Anthropic, acts).await;
    let second = MockServer::start(Mistral, [fine(), Act::http(413, "too long")]).await;
    let llm = llm(&settings(
        &[&first, &second],
        [("LLM_FALLBACKS", &*second.model()), ("LLM_RETRIES", "0")],
        "",
    ));
    assert_eq!(llm.id(), first.model());
    assert_eq!(llm.complete(&question()).await.unwrap().model, second.model());
    assert_eq!(llm.complete(&question()).await.unwrap_err().kind, ErrorKind::Refused);

    let error = llm.complete(&question()).await.unwrap_err();
    assert!(
        error.is_retryable()
            && error.message.contains("HTTP 503")
            && error.message.contains("HTTP 413"),
        "{error}"
    );
}

#[test]
fn a_hosted_fallback_makes_a_local_model_hosted() {
    let local = [("LLM_MODEL", "ollama:a")];
    assert!(!llm(&settings(&[], local, "")).is_hosted());
    assert!(llm(&settings(&[], [local[0], ("LLM_FALLBACKS", "ollama:b-cloud")], "")).is_hosted());
    assert!(Gateway::new(&settings(&[], [], "")).model_for(Role::Extractor).unwrap().is_none());
}

#[tokio::test]
async fn endpoints_share_the_load_and_cover_for_each_other() {
    let (a, b) = (always(Ollama, fine()).await, always(Ollama, fine()).await);
    let resting = always(Ollama, busy(503, "retry-after", "100")).await;
    let hosts = [&resting, &a, &b].map(MockServer::base_url).join(",");
    let llm = llm(&settings(&[&a], [("OLLAMA_HOST", &*hosts), ("LLM_RETRIES", "0")], ""));
    for _ in 0..6 {
        llm.complete(&question()).await.unwrap();
    }
    let [resting, a, b] = [resting, a, b].map(|mock| mock.requests().len());
    assert!(resting == 1 && a >= 2 && b >= 2, "{resting} {a} {b}");
}

#[tokio::test]
async fn roles_share_a_models_rate_and_concurrency_limits() {
    let tenth = Duration::from_millis(100);
    for (limit, act) in
        [("requests_per_minute = 600", fine()), ("max_concurrent = 1", fine().after(tenth))]
    {
        let mock = always(OpenAi, act).await;
        let settings = settings(&[&mock], [], &format!("[models.'openai:*']\n{limit}"));
        let (gateway, start) = (Gateway::new(&settings), Instant::now());
        let call = async |role| {
            gateway.model_for(role).unwrap().unwrap().complete(&question()).await.unwrap()
        };
        join_all(Role::ALL.map(call)).await;
        assert!(start.elapsed() >= 2 * tenth, "{limit}");
    }
}

#[tokio::test]
async fn the_cache_is_opt_in_and_keeps_only_usable_answers() {
    let acts =
        [fine(), fine(), fine(), Act::text("no"), Act::text("no"), Act::text(json!({"value": 1}))];
    let mock = MockServer::start(Anthropic, acts).await;
    let uncached = mock.llm();
    for _ in 0..2 {
        uncached.complete(&question()).await.unwrap();
    }

    let folder = TempDir::new().unwrap();
    let cached =
        || llm(&settings(&[&mock], [("PK_AGENT_CACHE", folder.path().to_str().unwrap())], ""));
    let paid = cached().complete(&question()).await.unwrap();
    let free = cached().complete(&question()).await.unwrap();
    assert_eq!((free.turn, free.usage, mock.requests().len()), (paid.turn, Usage::default(), 3));

    cached().typed::<u8>(&question()).await.unwrap_err();
    for _ in 0..2 {
        assert_eq!(cached().typed::<u8>(&question()).await.unwrap().value, 1);
    }
}

#[tokio::test]
async fn cost_is_listed_free_given_or_unknown() {
    let priced = "[models.'*']\nprice = { input = 10, output = 50 }";
    for (provider, toml, shown) in [
        (Anthropic, "", "$0.0006"),
        (Ollama, "", "$0.0000"),
        (OpenAiCompatible, priced, "$0.0020"),
        (OpenAiCompatible, "", "cost unknown"),
    ] {
        let mock = always(provider, fine()).await;
        let reply = llm(&settings(&[&mock], [], toml)).complete(&question()).await.unwrap();
        assert_eq!(reply.usage.to_string(), format!("100 tokens in, 20 out, {shown}"));
    }
}

#[tokio::test]
async fn parallel_calls_stop_at_the_budget_and_a_new_command_goes_on() {
    // Each call costs 120 tokens, or $0.0006, and sets aside less than two calls' worth.
    for (provider, budget) in [
        (Anthropic, ("PK_AGENT_BUDGET_USD", "0.006")),
        (OpenAiCompatible, ("PK_AGENT_BUDGET_TOKENS", "1200")),
    ] {
        let mock = always(provider, fine()).await;
        let settings = settings(&[&mock], [budget, ("LLM_MAX_OUTPUT_TOKENS", "40")], "");
        let gateway = Gateway::new(&settings);
        let (model, request) = (gateway.model_for(Role::Agent).unwrap().unwrap(), question());
        let outcomes = join_all((0..50).map(|_| model.complete(&request))).await;

        let refused: Vec<_> = outcomes.into_iter().filter_map(Result::err).collect();
        assert!(refused.iter().all(|error| error.kind == ErrorKind::BudgetExhausted));
        assert!(refused[0].to_string().contains(budget.0));
        assert_eq!(
            (refused.len(), mock.requests().len(), gateway.spent().input_tokens),
            (41, 9, 900)
        );
        llm(&settings).complete(&request).await.unwrap();
    }
}

#[tokio::test]
async fn a_cancelled_call_is_charged_in_full() {
    let mock = always(Anthropic, fine().after(FOR_EVER)).await;
    let (llm, request) =
        (llm(&settings(&[&mock], [("PK_AGENT_BUDGET_USD", "0.6")], "")), question());
    assert!(tokio::time::timeout(Duration::from_millis(50), llm.complete(&request)).await.is_err());
    assert_eq!(llm.complete(&request).await.unwrap_err().kind, ErrorKind::BudgetExhausted);
}

#[tokio::test]
async fn a_malformed_conversation_is_never_sent() {
    let mock = MockServer::start(OpenAi, [two_calls()]).await;
    let turn = mock.llm().complete(&question()).await.unwrap().turn;
    let half_answered = Message::ToolResults(vec![turn.tool_calls[0].result("1")]);
    for request in [
        Request::default(),
        question().followed_by(turn.clone(), half_answered),
        question().followed_by(turn, Message::User("Well?".into())),
    ] {
        // Spawned, to prove that a call can move between threads.
        let llm = mock.llm();
        let outcome =
            tokio::spawn(async move { llm.stream(&request, |_| {}).await }).await.unwrap();
        assert_eq!(outcome.unwrap_err().kind, ErrorKind::BadRequest);
    }
    assert_eq!(mock.requests().len(), 1);
}

#[tokio::test]
async fn a_long_prompt_reaches_ollama_only_by_its_own_api() {
    let indirect = [
        ("LLM_MODEL", "openai_compatible:qwen3"),
        ("OPENAI_COMPATIBLE_BASE_URL", "http://127.0.0.1:11434/v1"),
        // Were the guard to fail, the call would still not be made.
        ("PK_AGENT_BUDGET_TOKENS", "0"),
    ];
    let paper = pk_llm_provider::Request::new("A long paper. ".repeat(2000));
    let refusal = llm(&settings(&[], indirect, "")).complete(&paper).await.unwrap_err();
    assert!(refusal.to_string().ends_with("choose the model as ollama:qwen3"), "{refusal}");
}
