//! The ways into a thread. Each checks its request, and writes nothing if it refuses.

use super::restore::{Purpose, Restored, checkpoint_end, restore};
use crate::id::random_bytes;
use crate::log::position::Position;
use crate::log::{Answered, Event, FORMAT, Log, Origin, Started};
use crate::store::{Access, Commit, Lease, StoreError};
use crate::{Actor, AskId, Change, Error, Graph, Json, State, Status, ThreadId, ValueError};

pub(crate) enum Request<S> {
    Start(S),
    Fork { thread: ThreadId, checkpoint: u64, change: Box<dyn FnOnce(&mut S) + Send> },
    Resume(ThreadId),
    Continue(ThreadId, Result<Vec<Change>, ValueError>),
    Answer(AskId, Result<Json, ValueError>, Actor),
}

#[derive(Default)]
pub(crate) struct Options {
    pub title: Option<String>,
    pub key: Option<String>,
    pub request: Option<crate::Digest>,
    pub by: Option<Actor>,
    /// Somebody hears of the run before it ends.
    pub is_streamed: bool,
}

#[allow(clippy::large_enum_variant, reason = "there is one for each run")]
pub(super) enum Opened<S> {
    /// A thread that is not in the store yet, with its input, and its place if it is a fork.
    New { thread: ThreadId, started: Box<Started>, input: Vec<Change>, place: Option<Position> },
    /// A stored thread whose lease is now ours.
    Held { log: Log, restored: Restored<S>, follows: Follows, is_current: bool },
    /// There is nothing for this process to run.
    Idle(ThreadId),
}

/// What follows the events in a held thread's log.
pub(super) enum Follows {
    Nothing,
    /// An answer, already stored.
    Answer(Event),
    Resume(Option<Actor>),
    Input(Vec<Change>, Option<Actor>),
}

pub(super) async fn open<S: State>(
    graph: &Graph<S>,
    request: Request<S>,
    options: Options,
    lease: Lease,
) -> Result<Opened<S>, Error> {
    let store = &*graph.store;
    match request {
        Request::Start(state) => new_thread(graph, &state, options, None),
        Request::Fork { thread, checkpoint, change } => {
            fork(graph, &Log::load(store, thread).await?, checkpoint, change, options)
        }
        Request::Resume(thread) => {
            let log = Log::load(store, thread).await?;
            let follows = match log.status() {
                Status::Done | Status::Rejected => return Ok(Opened::Idle(thread)),
                status @ Status::Cancelled => {
                    return Err(Error::WrongStatus { thread, status, action: "resumed" });
                }
                Status::Queued | Status::Waiting => Follows::Nothing,
                Status::Running | Status::Failed | Status::Interrupted => {
                    Follows::Resume(options.by)
                }
            };
            claim(graph, log, lease, false, |_| Ok(follows)).await
        }
        Request::Continue(thread, input) => {
            let log = Log::load(store, thread).await?;
            require_done(&log)?;
            claim(graph, log, lease, false, |_| Ok(Follows::Input(input?, options.by))).await
        }
        Request::Answer(ask, answer, by) => {
            let stored = store.read_by_ask(ask).await?;
            let log = Log::verify(stored.ok_or_else(|| Error::UnknownQuestion(ask.to_string()))?)?;
            // Without a stream, only the run's end acknowledges the answer, and a commit precedes it.
            let (thread, is_provisional) = (log.thread(), !options.is_streamed);
            let accept = |log: &Log| accept(graph, log, ask, answer, by);
            match claim(graph, log, lease, is_provisional, accept).await {
                Err(Error::Store(StoreError::NotOpen(_) | StoreError::Ended(..))) => {
                    Err(why_closed(&Log::load(store, thread).await?, ask))
                }
                // The answer is stored, and the holder will find it.
                Err(Error::Busy(_)) => Ok(Opened::Idle(thread)),
                opened => opened,
            }
        }
    }
}

fn new_thread<S: State>(
    graph: &Graph<S>,
    state: &S,
    Options { title, key, request, by, .. }: Options,
    fork: Option<(Origin, Position)>,
) -> Result<Opened<S>, Error> {
    let (origin, place) = fork.unzip();
    let started = Box::new(Started {
        format: FORMAT,
        workflow: graph.name().to_owned(),
        version: graph.plan.wiring.version,
        shape: graph.plan.shape.clone(),
        title: title.unwrap_or_default(),
        key,
        request,
        by,
        origin,
    });
    Ok(Opened::New { thread: ThreadId(random_bytes()), started, input: state.snapshot()?, place })
}

fn fork<S: State>(
    graph: &Graph<S>,
    log: &Log,
    checkpoint: u64,
    change: impl FnOnce(&mut S),
    mut options: Options,
) -> Result<Opened<S>, Error> {
    let end = checkpoint_end(log, checkpoint)?;
    let Restored { mut state, position, .. } = restore(&graph.plan, log, end, Purpose::Advance)?;
    change(&mut state);
    let later_effects = log.events().skip(end).filter_map(|event| match event {
        Event::EffectDone { name, result, .. } => Some((name.clone(), result.clone())),
        _ => None,
    });
    let (digest, later_effects) = (log.records()[end - 1].digest, later_effects.collect());
    let after = position.previous.clone();
    let origin = Origin { thread: log.thread(), checkpoint, after, digest, later_effects };
    // Whoever looks for the original by its key finds this newer word on the same matter.
    if options.key.is_none() && log.started().request.is_none() {
        options.key.clone_from(&log.started().key);
    }
    options.title.get_or_insert_with(|| log.started().title.clone());
    new_thread(graph, &state, options, Some((origin, position)))
}

/// Takes the lease, in one commit with the answer if there is one.
async fn claim<S: State>(
    graph: &Graph<S>,
    log: Log,
    lease: Lease,
    is_provisional: bool,
    follows: impl FnOnce(&Log) -> Result<Follows, Error>,
) -> Result<Opened<S>, Error> {
    let (thread, known) = (log.thread(), log.records().len());
    let restored = restore(&graph.plan, &log, known, Purpose::Advance)?;
    let follows = follows(&log)?;
    let events =
        if let Follows::Answer(event) = &follows { vec![event.clone()] } else { Vec::new() };
    let expected = (known + events.len()) as u64;
    let claim = Commit { thread, access: Access::Claim(lease), events, leave: None };
    let receipt = if is_provisional {
        graph.store.commit_provisionally(claim).await?
    } else {
        graph.store.commit(claim).await?
    };
    if !receipt.holds {
        return Err(Error::Busy(thread));
    }
    Ok(Opened::Held { log, restored, follows, is_current: receipt.events == expected })
}

fn accept<S: State>(
    graph: &Graph<S>,
    log: &Log,
    ask: AskId,
    answer: Result<Json, ValueError>,
    by: Actor,
) -> Result<Follows, Error> {
    let asked = log.open_questions().into_iter().find(|asked| asked.id == ask);
    let asked = asked.ok_or_else(|| why_closed(log, ask))?;
    let kind = graph.plan.questions.get(&*asked.kind).ok_or_else(|| Error::Incompatible {
        thread: log.thread(),
        reason: format!("the graph no longer declares questions of the kind `{}`", asked.kind),
    })?;
    let answer = answer.map_err(|error| Error::BadAnswer(error.to_string()))?;
    let answer = (kind.accept)(&asked.shown, &answer).map_err(Error::BadAnswer)?;
    Ok(Follows::Answer(Event::Answered(Box::new(Answered { ask, saw: asked.digest, answer, by }))))
}

pub(super) fn require_done(log: &Log) -> Result<(), Error> {
    match log.status() {
        Status::Done => Ok(()),
        status => {
            Err(Error::WrongStatus { thread: log.thread(), status, action: "given new input" })
        }
    }
}

fn why_closed(log: &Log, ask: AskId) -> Error {
    log.why_closed(ask).unwrap_or_else(|| Error::UnknownQuestion(ask.to_string()))
}
