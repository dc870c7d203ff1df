//! How a node is run: retries, limits and breakpoints.

use std::time::Duration;

use crate::Fatal;

/// The policies of one node, from [`GraphBuilder::settings`](crate::GraphBuilder::settings).
#[derive(Clone, Copy, Debug)]
pub struct NodeSettings {
    pub(crate) retry: Retry,
    pub(crate) timeout: Option<Duration>,
    pub(crate) concurrency: usize,
    pub(crate) max_visits: u32,
    pub(crate) pause_before: bool,
    pub(crate) pause_after: bool,
}

impl Default for NodeSettings {
    fn default() -> Self {
        Self {
            retry: Retry::attempts(1),
            timeout: None,
            concurrency: 16,
            max_visits: 100,
            pause_before: false,
            pause_after: false,
        }
    }
}

impl NodeSettings {
    /// Tries the node again when it fails. Its recorded steps are not redone. The default is one try.
    pub fn retry(&mut self, retry: Retry) -> &mut Self {
        self.retry = retry;
        self
    }

    /// Fails an attempt that takes longer than this. Waiting for a person does not count.
    pub fn timeout(&mut self, timeout: Duration) -> &mut Self {
        self.timeout = Some(timeout);
        self
    }

    /// How many items of a fan-out run at once. The default is 16.
    pub fn concurrency(&mut self, items: usize) -> &mut Self {
        self.concurrency = items;
        self
    }

    /// How often a cycle may come back to the node before the thread fails. The default is 100.
    /// The count starts again each time the thread is answered or resumed.
    pub fn max_visits(&mut self, visits: u32) -> &mut Self {
        self.max_visits = visits;
        self
    }

    /// Stops with a [`Breakpoint`](crate::Breakpoint) question before each visit.
    pub fn pause_before(&mut self) -> &mut Self {
        self.pause_before = true;
        self
    }

    /// Stops with a [`Breakpoint`](crate::Breakpoint) question once each visit's update is applied.
    pub fn pause_after(&mut self) -> &mut Self {
        self.pause_after = true;
        self
    }
}

/// When and how often to try a failed node again.
#[derive(Clone, Copy, Debug)]
pub struct Retry {
    attempts: u32,
    first_wait: Duration,
    when: fn(&anyhow::Error) -> bool,
}

impl Retry {
    const LONGEST_WAIT: Duration = Duration::from_secs(60);

    /// Up to this many tries in all, on any error but a [`Fatal`] one, half a second apart at first.
    pub fn attempts(attempts: u32) -> Self {
        Self { attempts, first_wait: Duration::from_millis(500), when: |_| true }
    }

    /// The wait before the second try. Each later wait doubles, up to a minute.
    pub fn first_wait(self, first_wait: Duration) -> Self {
        Self { first_wait, ..self }
    }

    /// Tries again only on the errors that this accepts.
    pub fn when(self, when: fn(&anyhow::Error) -> bool) -> Self {
        Self { when, ..self }
    }

    /// How long to wait after this many tries, or nothing to give up.
    pub(crate) fn wait_after(&self, tries: u32, error: &anyhow::Error) -> Option<Duration> {
        let again = tries < self.attempts && !error.is::<Fatal>() && (self.when)(error);
        let doubled = self.first_wait.saturating_mul(2u32.saturating_pow(tries - 1));
        again.then(|| doubled.min(Self::LONGEST_WAIT.max(self.first_wait)))
    }
}
