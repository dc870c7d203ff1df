//! A thread's record: an append-only list of events, from which everything else is rebuilt.
//!
//! Nothing here needs the graph or its state type, so any tool can read any thread.

mod chain;
mod event;
pub(crate) mod memo;
pub(crate) mod position;

pub use chain::Sealed;
pub use event::{
    Answered, Asked, Checkpoint, Event, FORMAT, Migrated, NodeUpdate, Origin, Remembered, Started,
};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

use self::memo::Memo;
use crate::store::{Store, StoredLog};
use crate::{AskId, Change, Digest, Error, Op, Status, ThreadId, ValueError};

/// One event, with its time and its link in the chain.
#[derive(Clone, Debug, Serialize)]
pub struct Record {
    /// When it was stored.
    pub at: Timestamp,
    /// What happened.
    pub event: Event,
    /// The digest of the thread up to and including this event.
    pub digest: Digest,
}

/// A thread's events. Loading them checks the whole chain, so holding a `Log` means that it held.
#[derive(Clone, Debug)]
pub struct Log {
    thread: ThreadId,
    started: Started,
    records: Vec<Record>,
    /// What the store's index says. Only it knows whether a process is at work on the thread.
    listed_as: Status,
}

impl Log {
    /// Reads and verifies a thread.
    pub async fn load(store: &dyn Store, thread: ThreadId) -> Result<Self, Error> {
        let stored = store.read(thread).await?;
        Self::verify(stored.ok_or_else(|| Error::UnknownThread(thread.to_string()))?)
    }

    pub(crate) fn verify(stored: StoredLog) -> Result<Self, Error> {
        /// From here on, hashing beside decoding saves more than a second thread costs.
        const LONG: usize = 250;
        let (info, thread) = (&stored.info, stored.info.id);
        let tampered = |problem: String| Error::Tampered { thread, problem };
        let (chain, records) = if stored.events.len() < LONG {
            (chain::check(&stored), decode(&stored.events))
        } else {
            std::thread::scope(|scope| {
                let chain = scope.spawn(|| chain::check(&stored));
                let records = decode(&stored.events);
                (chain.join().expect("hashing does not panic"), records)
            })
        };
        chain.map_err(tampered)?;
        let records = records.map_err(|reason| Error::Incompatible { thread, reason })?;
        let Some(Record { event: Event::Started(started), .. }) = records.first() else {
            return Err(tampered("it has no start".into()));
        };
        if started.format > FORMAT {
            let reason = format!("it has format {}, from a newer program", started.format);
            return Err(Error::Incompatible { thread, reason });
        }
        Ok(Self { thread, started: (**started).clone(), records, listed_as: info.status })
    }

    /// The thread's id.
    pub fn thread(&self) -> ThreadId {
        self.thread
    }

    /// How the thread began.
    pub fn started(&self) -> &Started {
        &self.started
    }

    /// Every event, oldest first.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// The digest of the whole thread. Keep it elsewhere to catch a rewrite of the entire chain.
    pub fn digest(&self) -> Digest {
        self.last().digest
    }

    /// Where the thread stands. An ending counts only if the events themselves show it.
    pub fn status(&self) -> Status {
        match (&self.last().event, self.listed_as) {
            (Event::Finished { rejected: false }, _) => Status::Done,
            (Event::Finished { rejected: true }, _) => Status::Rejected,
            (Event::Cancelled { .. }, _) => Status::Cancelled,
            (_, Status::Running | Status::Queued | Status::Waiting) => self.listed_as,
            (Event::Failed { .. }, _) => Status::Failed,
            _ => Status::Interrupted,
        }
    }

    /// Why the thread failed, if that is the last thing that it did.
    pub fn failure(&self) -> Option<&str> {
        match &self.last().event {
            Event::Failed { error, .. } => Some(error),
            _ => None,
        }
    }

    /// The questions that wait for an answer.
    pub fn open_questions(&self) -> Vec<Asked> {
        Memo::of(self.events()).open_questions()
    }

    /// Why one of this thread's questions takes no answer, if it does not.
    pub fn why_closed(&self, ask: AskId) -> Option<Error> {
        self.records.iter().rev().find_map(|record| match &record.event {
            Event::Asked(asked) if asked.replaces == Some(ask) => {
                Some(Error::QuestionChanged { ask, replaced_by: asked.id })
            }
            Event::Answered(answered) if answered.ask == ask => {
                Some(Error::AlreadyAnswered { ask, by: answered.by.clone(), at: record.at })
            }
            Event::Cancelled { .. } => {
                let (thread, status) = (self.thread, Status::Cancelled);
                Some(Error::WrongStatus { thread, status, action: "answered" })
            }
            _ => None,
        })
    }

    /// How often this name, or nobody, has resumed the thread since it last got further or somebody
    /// else stepped in.
    pub fn fruitless_resumes(&self, name: Option<&str>) -> usize {
        let is_try = |event: &&Event| matches!(event, Event::Resumed { by } if by.as_ref().map(|by| &*by.name) == name);
        let is_setback = |event: &&Event| {
            matches!(
                event,
                Event::Failed { .. } | Event::Retried { .. } | Event::EffectIntended { .. }
            )
        };
        self.events().rev().filter(|event| !is_setback(event)).take_while(is_try).count()
    }

    /// The changes that rebuild the latest state, in order.
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        changes(&self.records)
    }

    /// The latest state as plain JSON, without the state's Rust type.
    pub fn state_json(&self) -> Result<Map<String, Value>, ValueError> {
        state_json(&self.records)
    }

    /// The thread's own checkpoints, from number 0, each with the count of events up to its end.
    pub fn checkpoints(&self) -> impl Iterator<Item = (usize, &Checkpoint)> {
        (1..).zip(self.events()).filter_map(|(end, event)| Some((end, event.as_checkpoint()?)))
    }

    /// The number of the checkpoint from which the thread asked its last question.
    pub fn checkpoint_of_last_question(&self) -> Option<u64> {
        let asked = self.records.iter().rposition(|at| matches!(at.event, Event::Asked(_)))?;
        (self.checkpoints().take_while(|&(end, _)| end <= asked).count() as u64).checked_sub(1)
    }

    pub(crate) fn events(&self) -> impl DoubleEndedIterator<Item = &Event> {
        self.records.iter().map(|record| &record.event)
    }

    fn last(&self) -> &Record {
        self.records.last().expect("a verified log has a start")
    }
}

fn decode(events: &[Sealed]) -> Result<Vec<Record>, String> {
    let record = |(sealed, number): (&Sealed, u64)| {
        let unreadable =
            |cause: String| format!("event {number} is from a newer program ({cause})");
        Ok(Record {
            at: Timestamp::from_microsecond(sealed.at)
                .map_err(|error| unreadable(error.to_string()))?,
            event: serde_json::from_str(&sealed.body)
                .map_err(|error| unreadable(error.to_string()))?,
            digest: sealed.digest,
        })
    };
    events.iter().zip(1..).map(record).collect()
}

impl Event {
    /// This event, if it is a checkpoint of the thread's own graph and not of a subgraph.
    pub fn as_checkpoint(&self) -> Option<&Checkpoint> {
        match self {
            Self::Checkpoint(checkpoint) if checkpoint.scope.is_none() => Some(checkpoint),
            _ => None,
        }
    }
}

impl Checkpoint {
    /// Every change, in the order in which it was applied.
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.updates.iter().flat_map(|update| &update.changes)
    }
}

/// The changes that rebuild the state after `records`. A migration replaces all before it.
pub(crate) fn changes(records: &[Record]) -> impl Iterator<Item = &Change> {
    let migration =
        records.iter().enumerate().rev().find_map(|(index, record)| match &record.event {
            Event::Migrated(migrated) => Some((index, migrated.state.as_slice())),
            _ => None,
        });
    let (from, base) = migration.unwrap_or((0, &[]));
    let checkpoints = records[from..].iter().filter_map(|record| record.event.as_checkpoint());
    base.iter().chain(checkpoints.flat_map(Checkpoint::changes))
}

pub(crate) fn state_json(records: &[Record]) -> Result<Map<String, Value>, ValueError> {
    let mut state = Map::new();
    for change in changes(records) {
        let field = state.entry(&*change.field).or_insert(Value::Null);
        match (change.op, field, change.decode()?) {
            (Op::Append, Value::Array(list), Value::Array(items)) => list.extend(items),
            (Op::Put, Value::Object(map), Value::Object(entries)) => map.extend(entries),
            (Op::Set, field, value) => *field = value,
            _ => return Err(ValueError::no_such_field(&change.field)),
        }
    }
    Ok(state)
}
