//! One real model: its cache, budget, endpoints and retries.

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use bytes::Bytes;
use pk_config::{ExposeSecret, ModelSettings, Price, Provider};
use serde::de::IgnoredAny;
use tokio::time::{Instant, timeout};

use crate::{
    AssistantTurn, ErrorKind, LlmError, Reply, Request, Usage,
    budget::{Bill, Ledger, Reservation},
    cache::CacheEntry,
    catalog::{self, Limits},
    endpoint::Endpoint,
    estimate_tokens, http,
    listener::Listener,
    message::RawTurn,
    wire::{Answer, Call, Tokens},
};

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// Asked to wait longer than this, we fail instead: the thread can be resumed.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const OLLAMAS_LEAST_CONTEXT: usize = 4096;

pub(crate) struct RemoteModel {
    pub id: String,
    pub settings: ModelSettings,
    pub limits: Limits,
    pub price: Option<Price>,
    endpoints: Vec<Arc<Endpoint>>,
    /// Takes turns among endpoints that are equally good.
    rotation: AtomicUsize,
    ledger: Arc<Ledger>,
    cache_folder: Option<PathBuf>,
}

impl RemoteModel {
    pub fn new(
        settings: ModelSettings,
        ledger: Arc<Ledger>,
        cache_folder: Option<PathBuf>,
    ) -> Self {
        let urls = &settings.connection.base_urls;
        Self {
            id: settings.id.to_string(),
            limits: Limits::of(&settings),
            price: catalog::price(&settings),
            endpoints: urls.iter().map(|url| Endpoint::shared(url, &settings)).collect(),
            rotation: AtomicUsize::new(0),
            settings,
            ledger,
            cache_folder,
        }
    }

    /// Answers from the cache or from a server.
    pub async fn answer(
        &self,
        request: &Request,
        temperature: Option<f64>,
        listener: &mut Listener<'_>,
    ) -> Result<Reply, LlmError> {
        let call = Call {
            model: &self.settings.id,
            request,
            temperature,
            max_output_tokens: request.max_output_tokens.unwrap_or(self.limits.max_output),
            context_window: self.limits.context_window,
            is_streamed: listener.is_listening(),
        };
        let body = call.encode();
        self.refuse_if_it_could_be_cut(&body)?;
        let cached = self
            .cache_folder
            .as_deref()
            .map(|folder| CacheEntry::new(folder, &self.settings, body.as_bytes()));
        if let Some(turn) = cached.as_ref().and_then(CacheEntry::read) {
            listener.hear(&turn.text);
            return Ok(Reply { model: self.id.clone(), turn, usage: Usage::default() });
        }
        let reply = self.call_with_retries(&call, body, listener).await?;
        // A cached answer that does not fit its schema would make every resumed run fail alike.
        let fits = || {
            request
                .output_schema
                .as_ref()
                .is_none_or(|schema| schema.parse::<IgnoredAny>(reply.text()).is_ok())
        };
        if let Some(entry) = cached.filter(|_| fits()) {
            entry.write(&reply.turn);
        }
        Ok(reply)
    }

    /// Ollama also speaks other providers' APIs, but there it answers from part of a long prompt.
    fn refuse_if_it_could_be_cut(&self, body: &str) -> Result<(), LlmError> {
        let ModelSettings { id, connection, .. } = &self.settings;
        let is_indirect = id.provider != Provider::Ollama && connection.is_at_ollamas_port();
        if !is_indirect || estimate_tokens(body) <= OLLAMAS_LEAST_CONTEXT {
            return Ok(());
        }
        let message = format!("{id}: through this API, Ollama would silently cut so long a prompt");
        let remedy = Some(format!("choose the model as ollama:{}", id.name));
        Err(LlmError { remedy, ..LlmError::new(ErrorKind::BadRequest, message) })
    }

    async fn call_with_retries(
        &self,
        call: &Call<'_>,
        body: String,
        listener: &mut Listener<'_>,
    ) -> Result<Reply, LlmError> {
        let worst_case = self.priced(Tokens {
            input: estimate_tokens(&body) as u64,
            output: call.max_output_tokens.into(),
        });
        let body = Bytes::from(body);
        let attempts = self.settings.retries as usize + self.endpoints.len();
        let (mut usage, mut backoff, mut attempt) = (Usage::default(), FIRST_BACKOFF, 0);
        loop {
            attempt += 1;
            let reservation = self.ledger.reserve(worst_case).await;
            let mut reservation =
                reservation.map_err(|error| error.explained(&self.settings).after_using(usage))?;
            let endpoint = self.best_endpoint();
            let outcome =
                self.attempt(endpoint, call, body.clone(), listener, &mut reservation).await;
            usage += reservation.usage();
            let error = match outcome {
                Ok(turn) => return Ok(Reply { model: self.id.clone(), turn, usage }),
                Err(error) => error,
            };

            let wait = error.retry_after.unwrap_or(backoff.mul_f64(1.0 - fastrand::f64() / 4.0));
            let is_worth_waiting = error.is_retryable() && wait <= LONGEST_WAIT;
            // A second attempt would repeat text that the user has already seen.
            let will_retry = is_worth_waiting && attempt < attempts && !listener.has_heard();
            if will_retry || (is_worth_waiting && error.retry_after.is_some()) {
                endpoint.rest(wait);
            }
            if !will_retry {
                return Err(error.explained(&self.settings).after_using(usage));
            }
            // The provider's own words stay out of logs, since they may quote the prompt.
            tracing::warn!("{}: {:?}; trying again", self.id, error.kind);
            backoff = (backoff * 2).min(LONGEST_BACKOFF);
        }
    }

    fn best_endpoint(&self) -> &Endpoint {
        let (count, now) = (self.endpoints.len(), Instant::now());
        let first = self.rotation.fetch_add(1, Ordering::Relaxed) % count;
        let in_turn = self.endpoints.iter().cycle().skip(first).take(count);
        in_turn.min_by_key(|endpoint| endpoint.rank(now)).expect("a model has an endpoint")
    }

    async fn attempt(
        &self,
        endpoint: &Endpoint,
        call: &Call<'_>,
        body: Bytes,
        listener: &mut Listener<'_>,
        reservation: &mut Reservation<'_>,
    ) -> Result<AssistantTurn, LlmError> {
        let client = endpoint.client()?;
        let key = self.settings.connection.key.as_ref();
        let _slot = endpoint.admit().await;
        let exchange = async {
            reservation.bill = Bill::Unknown;
            let response = http::send(client, &endpoint.base_url, key, call, body).await;
            let response = response.inspect_err(|_| reservation.bill = Bill::Nothing)?;
            let answer = http::receive(response, call, listener).await?;
            if let Some(tokens) = answer.tokens {
                reservation.bill = Bill::Reported(self.priced(tokens));
            }
            self.accept(answer, call.request)
        };
        let outcome = timeout(self.settings.timeout, exchange).await.unwrap_or_else(|_| {
            let message =
                format!("no answer within {:?} (LLM_TIMEOUT_SECONDS)", self.settings.timeout);
            Err(LlmError::new(ErrorKind::Unavailable, message))
        });
        outcome.map_err(|error| error.made_safe(key.map(ExposeSecret::expose_secret)))
    }

    fn accept(&self, answer: Answer, request: &Request) -> Result<AssistantTurn, LlmError> {
        let Answer { outcome, text, tool_calls, raw, .. } = answer;
        outcome?;
        let raw = Some(RawTurn { model: self.id.clone(), items: raw });
        let mut turn = AssistantTurn { text, tool_calls, raw };
        if turn.spoken().is_none() && turn.tool_calls.is_empty() {
            return Err(LlmError::new(ErrorKind::InvalidOutput, "the answer is empty"));
        }
        turn.name_unnamed_calls(request);
        Ok(turn)
    }

    fn priced(&self, Tokens { input, output }: Tokens) -> Usage {
        let cost = |price: Price| (input as f64 * price.input + output as f64 * price.output) / 1e6;
        Usage { input_tokens: input, output_tokens: output, cost_usd: self.price.map(cost) }
    }
}
