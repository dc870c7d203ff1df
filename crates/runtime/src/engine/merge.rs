//! Applying the updates of a round to the state.

use std::collections::BTreeMap;

use super::Stop;
use super::task::catch_panic;
use crate::log::NodeUpdate;
use crate::{Op, State};

/// Applies the updates in order, and leaves them as they are to be stored: what a custom reducer
/// worked out becomes a plain `Set`, so that no later version of it can change the past.
pub(super) fn apply<S: State>(state: &mut S, updates: &mut [NodeUpdate]) -> Result<(), Stop> {
    if updates.len() > 1 {
        refuse_two_writers(updates)?;
    }
    for change in updates.iter_mut().flat_map(|update| &mut update.changes) {
        if change.op == Op::Reduce {
            let field = &change.field;
            catch_panic(|| state.apply(change))
                .map_err(|panic| Stop::because(format!("the reducer of `{field}`: {panic}")))??;
            *change = state.snapshot_of(field)?;
        }
        state.apply(change)?;
    }
    Ok(())
}

fn refuse_two_writers(updates: &[NodeUpdate]) -> Result<(), Stop> {
    let mut writers = BTreeMap::new();
    for update in updates {
        for change in update.changes.iter().filter(|change| change.op == Op::Set) {
            if let Some(other) = writers.insert(&change.field, update) {
                let (first, second, field) = (other.writer(), update.writer(), &change.field);
                return Err(Stop::because(format!(
                    "`{first}` and `{second}` both set `{field}` in one round: give the field a \
                     reducer, or let only one of them write it"
                )));
            }
        }
    }
    Ok(())
}
