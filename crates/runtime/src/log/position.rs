//! Where in its graph a thread stands, and the paths that name its tasks.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{Checkpoint, Event};
use crate::Name;

/// The place of a graph or subgraph after a checkpoint.
#[derive(Clone, Debug, Default)]
pub(crate) struct Position {
    /// The nodes of the round that has just ended.
    pub previous: Vec<Name>,
    pub next: Vec<Name>,
    pub arrived: Vec<(Name, Name)>,
    pub rejected: bool,
    /// How many rounds each node has been in, the next one included.
    visits: BTreeMap<Name, u32>,
}

impl Position {
    /// The place of the thread's own graph after these events.
    pub fn of<'a>(events: impl Iterator<Item = &'a Event>) -> Self {
        let mut position = Self::default();
        for event in events {
            if let Some(checkpoint) = event.as_checkpoint() {
                position.advance(checkpoint);
            } else if let Event::Migrated(migrated) = event {
                position.rename(&migrated.renamed);
            } else if let Event::Started(started) = event
                && let Some(origin) = &started.origin
            {
                position.next.clone_from(&origin.after);
            }
        }
        position
    }

    pub fn advance(&mut self, checkpoint: &Checkpoint) {
        std::mem::swap(&mut self.previous, &mut self.next);
        self.next.clone_from(&checkpoint.next);
        self.arrived.clone_from(&checkpoint.arrived);
        self.rejected = checkpoint.rejected;
        for node in &self.next {
            *self.visits.entry(node.clone()).or_default() += 1;
        }
    }

    pub fn visit(&self, node: &str) -> u32 {
        self.visits.get(node).copied().unwrap_or_default()
    }

    pub fn rename(&mut self, renamed: &[(String, String)]) {
        for (old, new) in renamed {
            let at_joins = self.arrived.iter_mut().flat_map(|(branch, join)| [branch, join]);
            for node in self.previous.iter_mut().chain(&mut self.next).chain(at_joins) {
                if node == old {
                    *node = new.clone().into();
                }
            }
            if let Some(visits) = self.visits.remove(old.as_str()) {
                self.visits.insert(new.clone().into(), visits);
            }
        }
    }
}

/// Spells a task's path. `%` and `/` in an item's key are escaped, so two tasks never share one.
pub(crate) fn task_path(scope: Option<&str>, node: &str, visit: u32, item: Option<&str>) -> String {
    let mut path = scope.map(|scope| format!("{scope}/")).unwrap_or_default();
    let _ = write!(path, "{node}#{visit}");
    if let Some(item) = item {
        let _ = write!(path, "[{}]", item.replace('%', "%25").replace('/', "%2F"));
    }
    path
}

/// A task's path after nodes were renamed.
pub(super) fn renamed_path(path: &str, renamed: &[(String, String)]) -> String {
    let rename = |segment: &str| {
        let (node, rest) = segment.split_once('#').unwrap_or((segment, ""));
        let node =
            renamed.iter().fold(node, |node, (old, new)| if node == old { new } else { node });
        format!("{node}#{rest}")
    };
    path.split('/').map(rename).collect::<Vec<_>>().join("/")
}
