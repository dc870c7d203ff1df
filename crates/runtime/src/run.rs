//! Running a thread, to its outcome or as a stream.

use std::future::{IntoFuture, poll_fn};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures::future::{BoxFuture, MaybeDone, maybe_done};
use futures::{FutureExt, Stream, TryFutureExt};
use tokio::sync::mpsc::{Receiver, Sender, channel};

use crate::engine::{self, Listeners, Options, Request};
use crate::log::{Asked, NodeUpdate};
use crate::{Actor, Error, Graph, Name, State, Status, ThreadId};

/// How many events a run may get ahead of its listener before it waits.
const STREAM_BUFFER: usize = 64;

/// Where a thread stands. A failure is an [`Error::Failed`] instead, so that `?` cannot miss it.
#[derive(Clone, Debug)]
pub struct Outcome<S> {
    /// The thread.
    pub thread: ThreadId,
    /// Usually `Done` or `Waiting`. After an answer it is `Running` if another process is at work
    /// on the thread, which will use that answer.
    pub status: Status,
    /// The state at its last checkpoint.
    pub state: S,
    /// What it waits for.
    pub questions: Vec<Asked>,
}

/// Something that happened while a thread ran.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum RunEvent {
    /// The run has begun on this thread, which is in the store.
    Opened { thread: ThreadId },
    /// A node is starting, as the task with this path.
    NodeStarted { node: Name, task: String },
    /// A node's update was stored. `scope` is the path of the subgraph that it belongs to, if any.
    Updated { scope: Option<String>, update: NodeUpdate },
    /// From [`Ctx::token`](crate::Ctx::token).
    Token { task: String, text: String },
    /// From [`Ctx::progress`](crate::Ctx::progress).
    Progress { task: String, message: String },
    /// An attempt failed, and there will be another.
    Retrying { task: String, error: String },
}

/// A request to advance a thread. Await it for the [`Outcome`], or turn it into a stream.
///
/// Dropping it half-way is safe: the thread keeps what it had recorded, and can be resumed.
#[must_use = "a run does nothing until it is awaited"]
pub struct Run<S> {
    start: Box<dyn FnOnce(Options, Listeners<S>) -> Running<S> + Send>,
    options: Options,
}

type Running<S> = BoxFuture<'static, Result<Outcome<S>, Error>>;

impl<S: State> Run<S> {
    pub(crate) fn new(graph: &Graph<S>, request: Request<S>) -> Self {
        let graph = graph.clone();
        let start = |options, listeners| engine::run(graph, request, options, listeners).boxed();
        Self { start: Box::new(start), options: Options::default() }
    }

    /// Runs as a stream of the state at each checkpoint. Each one costs a copy of the state.
    pub fn states(self) -> RunStream<Arc<S>, S> {
        let (states, items) = channel(1);
        RunStream { run: maybe_done(self.start(None, Some(states))), items }
    }
}

impl<S: 'static> Run<S> {
    /// Names the person who starts, forks, continues or resumes the thread, for its record.
    pub fn by(mut self, person: Actor) -> Self {
        self.options.by = Some(person);
        self
    }

    /// What lists call a new thread.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.options.title = Some(title.into());
        self
    }

    /// A key of your own by which a new thread can be [found](crate::store::ThreadFilter::key).
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.options.key = Some(key.into());
        self
    }

    /// Like [`key`](Self::key), but the store refuses the new thread if another has that key.
    /// `request` is kept, so that a repeated request can be told from a key that is used again.
    pub fn once(mut self, key: impl Into<String>, request: crate::Digest) -> Self {
        self.options.request = Some(request);
        self.key(key)
    }

    /// Runs as a stream of updates, model tokens and progress.
    pub fn stream(self) -> RunStream<RunEvent, S> {
        let (events, items) = channel(STREAM_BUFFER);
        RunStream { run: maybe_done(self.start(Some(events), None)), items }
    }

    /// The same run without its state's type, for code that handles any workflow.
    pub fn untyped(self) -> Run<()> {
        let Self { start, options } = self;
        let start = |options, Listeners { events, .. }| {
            let forget = |Outcome { thread, status, questions, .. }| Outcome {
                thread,
                status,
                state: (),
                questions,
            };
            start(options, Listeners { events, states: None }).map_ok(forget).boxed()
        };
        Run { start: Box::new(start), options }
    }

    fn start(self, events: Option<Sender<RunEvent>>, states: Option<Sender<Arc<S>>>) -> Running<S> {
        (self.start)(self.options, Listeners { events, states })
    }
}

impl<S: 'static> IntoFuture for Run<S> {
    type Output = Result<Outcome<S>, Error>;
    type IntoFuture = Running<S>;

    fn into_future(self) -> Running<S> {
        self.start(None, None)
    }
}

/// A run that yields items as it goes. It waits for a slow listener, and never drops an item.
#[must_use = "a stream does nothing until it is read"]
pub struct RunStream<T, S> {
    run: MaybeDone<Running<S>>,
    items: Receiver<T>,
}

impl<T, S> RunStream<T, S> {
    /// The next item, or nothing once the run has stopped. Then ask for the [`outcome`](Self::outcome).
    pub async fn next(&mut self) -> Option<T> {
        poll_fn(|cx| Pin::new(&mut *self).poll_next(cx)).await
    }

    /// Runs to the end, skipping any items that are left.
    pub async fn outcome(mut self) -> Result<Outcome<S>, Error> {
        self.items.close();
        (&mut self.run).await;
        Pin::new(&mut self.run).take_output().expect("the run has just ended")
    }
}

impl<T, S> Stream for RunStream<T, S> {
    type Item = T;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<T>> {
        if Pin::new(&mut self.run).poll(cx).is_ready() {
            // A leaked context could otherwise keep the channel open for ever.
            self.items.close();
        }
        self.items.poll_recv(cx)
    }
}
