//! From a log to a typed state, refusing a graph that no longer fits it.

use anyhow::{Context, Result, bail, ensure};

use crate::graph::{Plan, Wiring};
use crate::log::position::Position;
use crate::log::{self, Event, Log, Migrated, Record};
use crate::{Change, Error, Migration, Op, State};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Only the state's fields must fit.
    Read,
    /// The nodes and edges must fit too.
    Advance,
}

pub(crate) struct Restored<S> {
    pub state: S,
    pub position: Position,
    /// The migration that this took, which is not in the log yet.
    pub migrated: Option<Migrated>,
}

/// The thread as it was after its first `events` events, in this graph's terms.
pub(crate) fn restore<S: State>(
    plan: &Plan<S>,
    log: &Log,
    events: usize,
    purpose: Purpose,
) -> Result<Restored<S>, Error> {
    rebuild(plan, log, &log.records()[..events], purpose).map_err(|reason| Error::Incompatible {
        thread: log.thread(),
        reason: format!("{reason:#}"),
    })
}

/// How many events lead up to and include a checkpoint.
pub(crate) fn checkpoint_end(log: &Log, wanted: u64) -> Result<usize, Error> {
    let mut last = 0;
    for (number, (end, _)) in (0..).zip(log.checkpoints()) {
        if number == wanted {
            return Ok(end);
        }
        last = number;
    }
    Err(Error::UnknownCheckpoint { thread: log.thread(), wanted, last })
}

fn rebuild<S: State>(
    plan: &Plan<S>,
    log: &Log,
    records: &[Record],
    purpose: Purpose,
) -> Result<Restored<S>> {
    let (started, wiring) = (log.started(), &plan.wiring);
    ensure!(
        started.workflow == wiring.name,
        "it belongs to `{}`, not `{}`",
        started.workflow,
        wiring.name
    );
    let events = || records.iter().map(|record| &record.event);
    let last_migration = events().rev().find_map(|event| match event {
        Event::Migrated(migrated) => Some((migrated.version, &migrated.shape)),
        _ => None,
    });
    let (version, shape) = last_migration.unwrap_or((started.version, &started.shape));
    ensure!(
        version <= wiring.version,
        "it is of version {version}, and the graph only {}",
        wiring.version
    );

    let mut restored =
        Restored { state: S::default(), position: Position::of(events()), migrated: None };
    if version == wiring.version {
        compare_shapes(shape, &plan.shape, purpose)?;
        log::changes(records)
            .try_for_each(|change| restored.state.apply(change))
            .context("its state no longer fits the state's type: raise the graph's version and add a migration")?;
    } else {
        migrate(plan, records, version, &mut restored)?;
    }
    if purpose == Purpose::Advance {
        let Position { next, arrived, .. } = &restored.position;
        let mut named = next.iter().chain(arrived.iter().flat_map(|(branch, join)| [branch, join]));
        if let Some(node) = named.find(|node| wiring.index_of(node).is_none()) {
            bail!("it stands at `{node}`, which is gone: call `rename_node` in the migration");
        }
    }
    Ok(restored)
}

fn compare_shapes(stored: &[String], present: &[String], purpose: Purpose) -> Result<()> {
    let only_in = |these: &[String], those: &[String], label: &str| -> Vec<String> {
        let matters =
            |line: &&String| purpose == Purpose::Advance || line.starts_with(Wiring::FIELD);
        let lines = these.iter().filter(matters).filter(|line| those.binary_search(line).is_err());
        lines.map(|line| format!("{label} `{line}`")).collect()
    };
    let differences =
        [only_in(stored, present, "removed"), only_in(present, stored, "added")].concat();
    ensure!(
        differences.is_empty(),
        "the graph has changed ({}): raise its version and add a migration",
        differences.join(", ")
    );
    Ok(())
}

fn migrate<S: State>(
    plan: &Plan<S>,
    records: &[Record],
    from: u32,
    restored: &mut Restored<S>,
) -> Result<()> {
    let version = plan.wiring.version;
    let mut migration = Migration { state: log::state_json(records)?, renamed: Vec::new() };
    for from in from..version {
        let migrate = plan.migrations.get(&from);
        let migrate =
            migrate.with_context(|| format!("there is no migration from version {from}"))?;
        migrate(&mut migration)
            .with_context(|| format!("the migration from version {from} failed"))?;
    }
    for (field, value) in migration.state {
        let change = Change::new(Op::Set, field, &value)?;
        restored
            .state
            .apply(&change)
            .context("the migrated state does not fit the state's type")?;
    }
    restored.position.rename(&migration.renamed);
    let (shape, state) = (plan.shape.clone(), restored.state.snapshot()?);
    restored.migrated = Some(Migrated { version, shape, state, renamed: migration.renamed });
    Ok(())
}
