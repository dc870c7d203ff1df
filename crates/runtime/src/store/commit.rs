//! A write to a thread, and the rules for accepting it.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::{Status, StoreError};
use crate::ThreadId;
use crate::log::{Answered, Event, Started};

/// The right to advance a thread. Every write shows it, so a holder that was replaced while it
/// slept can write nothing more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lease(pub i64);

impl Lease {
    /// A lease that nobody has held.
    pub fn fresh() -> Self {
        Self(i64::from_le_bytes(crate::id::random_bytes()))
    }
}

/// On what ground a commit is made.
#[derive(Clone, Copy, Debug)]
pub enum Access {
    /// Creates the thread under this lease. The first event is [`Event::Started`].
    Create(Lease),
    /// Writes as the holder, and renews the lease.
    Hold(Lease),
    /// Writes from outside, as an answer does, and takes the lease if it is free.
    Claim(Lease),
    /// Cancels the thread, whoever holds it.
    Cancel,
}

/// Gives up the lease.
#[derive(Clone, Copy, Debug)]
pub struct Leave {
    /// The thread's status from now on.
    pub status: Status,
    /// Refuses the commit unless the thread had this many events before it. A holder uses it to
    /// avoid going to sleep on an answer that has just arrived.
    pub if_events: Option<u64>,
}

/// Events to add to one thread.
///
/// Besides [`ThreadRow::admit`], a store keeps its index of questions in step: `Asked` opens one
/// and closes the one that it replaces, `Answered` closes one or is refused with
/// [`StoreError::NotOpen`], and `Cancelled` closes all. `Remembered` replaces the entry with its
/// shelf and key in the index of memories.
///
/// It refuses a commit whose [`unique_key`](Self::unique_key) another thread has, with
/// [`StoreError::KeyTaken`]. It keeps each thread's [`starters`](Self::starters), which a fork
/// inherits, for [`admit_second_person`](super::reviewers::admit_second_person).
#[derive(Clone, Debug)]
pub struct Commit {
    /// The thread.
    pub thread: ThreadId,
    /// The writer's right to it.
    pub access: Access,
    /// The events, perhaps none.
    pub events: Vec<Event>,
    /// Whether the holder is done.
    pub leave: Option<Leave>,
}

impl Commit {
    /// The description of the thread, if this commit creates it.
    pub fn creates(&self) -> Option<&Started> {
        match (self.access, self.events.first()) {
            (Access::Create(_), Some(Event::Started(started))) => Some(started),
            _ => None,
        }
    }

    /// The key of the thread that it creates, if no other thread may have that key.
    pub fn unique_key(&self) -> Option<&str> {
        self.creates().filter(|started| started.request.is_some())?.key.as_deref()
    }

    /// The thread that it creates a fork of.
    pub fn forks(&self) -> Option<ThreadId> {
        Some(self.creates()?.origin.as_ref()?.thread)
    }

    /// The names of those who give the thread its input in this commit.
    pub fn starters(&self) -> impl Iterator<Item = &str> {
        self.events.iter().filter_map(|event| match event {
            Event::Started(started) => Some(started.by.as_ref()?.name.as_str()),
            Event::Continued { by } => Some(by.as_ref()?.name.as_str()),
            _ => None,
        })
    }

    /// The answers that it holds.
    pub fn answers(&self) -> impl Iterator<Item = &Answered> {
        self.events.iter().filter_map(|event| match event {
            Event::Answered(answered) => Some(&**answered),
            _ => None,
        })
    }
}

/// The proof that a commit was stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Receipt {
    /// How many events the thread now has.
    pub events: u64,
    /// Whether the writer now holds the lease.
    pub holds: bool,
}

/// The part of a thread that commits change. Times are microseconds since 1970.
#[derive(Clone, Copy, Debug)]
pub struct ThreadRow {
    /// The status that its last holder left it in, or `Running`.
    pub status: Status,
    /// How many events it has.
    pub events: u64,
    /// When the last of them was stored.
    pub updated: i64,
    /// The last lease given out, unless it was given back.
    pub lease: Option<Lease>,
    /// When others may take that lease over.
    pub lease_until: i64,
}

impl ThreadRow {
    /// The row after `commit`, from the row before it, or the reason to refuse the commit.
    pub fn admit(
        before: Option<Self>,
        commit: &Commit,
        now: i64,
        lease_time: Duration,
    ) -> Result<(Self, Receipt), StoreError> {
        let thread = commit.thread;
        let mut row = match (before, commit.creates()) {
            (Some(row), None) => row,
            (None, Some(_)) => Self {
                status: Status::Running,
                events: 0,
                updated: now,
                lease: None,
                lease_until: 0,
            },
            (Some(_), Some(_)) => return Err(StoreError::Exists(thread)),
            (None, None) => return Err(StoreError::Missing(thread)),
        };
        let granted = match commit.access {
            _ if row.status == Status::Cancelled => {
                return Err(StoreError::Ended(thread, row.status));
            }
            Access::Cancel if row.status.is_over() => {
                return Err(StoreError::Ended(thread, row.status));
            }
            Access::Cancel => {
                (row.status, row.lease) = (Status::Cancelled, None);
                None
            }
            Access::Hold(lease) if row.lease != Some(lease) => {
                return Err(StoreError::LeaseLost(thread));
            }
            Access::Claim(_) if row.is_held(now) => None,
            Access::Create(lease) | Access::Hold(lease) | Access::Claim(lease) => Some(lease),
        };
        match (granted, commit.leave) {
            (Some(_), Some(leave)) if leave.if_events.is_some_and(|seen| seen != row.events) => {
                return Err(StoreError::Behind(thread));
            }
            (Some(_), Some(leave)) => (row.status, row.lease) = (leave.status, None),
            (Some(lease), None) => {
                (row.status, row.lease) = (Status::Running, Some(lease));
                row.lease_until = now.saturating_add(micros(lease_time));
            }
            (None, _) => {}
        }
        if !commit.events.is_empty() {
            row.events += commit.events.len() as u64;
            row.updated = now;
        }
        Ok((
            row,
            Receipt { events: row.events, holds: granted.is_some() && commit.leave.is_none() },
        ))
    }

    /// The status to list: a running thread whose holder has gone silent is interrupted.
    pub fn status_at(&self, now: i64) -> Status {
        match self.status {
            Status::Running if !self.is_held(now) => Status::Interrupted,
            status => status,
        }
    }

    fn is_held(&self, now: i64) -> bool {
        self.lease.is_some() && now < self.lease_until
    }
}

/// The present time, in microseconds since 1970.
pub fn now_micros() -> i64 {
    micros(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default())
}

fn micros(duration: Duration) -> i64 {
    duration.as_micros().try_into().unwrap_or(i64::MAX)
}
