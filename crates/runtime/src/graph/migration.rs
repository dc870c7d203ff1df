//! Carrying a stored thread over to a newer version of its graph.

use anyhow::{Context, Result};
use serde_json::{Map, Value};

pub(crate) type Migrate = Box<dyn Fn(&mut Migration) -> Result<()> + Send + Sync>;

/// A thread on its way from one version to the next.
/// See [`GraphBuilder::migrate`](crate::GraphBuilder::migrate).
#[derive(Debug)]
pub struct Migration {
    /// The state as JSON. A field that the new state adds may be left out, and gets its default.
    /// A field that it drops must be removed.
    pub state: Map<String, Value>,
    pub(crate) renamed: Vec<(String, String)>,
}

impl Migration {
    /// Moves a field's value to its new name.
    pub fn rename_field(&mut self, old: &str, new: &str) -> Result<()> {
        let value = self.state.remove(old).with_context(|| format!("there is no field `{old}`"))?;
        self.state.insert(new.to_owned(), value);
        Ok(())
    }

    /// Lets a node keep its steps, questions and effects under a new name, in subgraphs too.
    pub fn rename_node(&mut self, old: &str, new: &str) {
        self.renamed.push((old.to_owned(), new.to_owned()));
    }
}
