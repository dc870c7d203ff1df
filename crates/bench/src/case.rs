//! One case, and its stopwatch.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use cpu_time::ProcessTime;
use pk_runtime::{MemoryStore, SharedStore};
use pk_store::SqliteStore;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Workload {
    Loop,
    Chat,
    Paper,
    Fanout,
    Pause,
    Concurrent,
    Cold,
    Latest,
    History,
    Listing,
    Floor,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StoreKind {
    /// LangGraph can run without a checkpointer. We cannot, so this uses the memory store too.
    None,
    Memory,
    Sqlite,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub name: Workload,
    pub store: StoreKind,
    pub n: usize,
    pub db: PathBuf,
}

impl Case {
    pub fn open_store(&self) -> Result<SharedStore> {
        Ok(match self.store {
            StoreKind::None | StoreKind::Memory => MemoryStore::shared(),
            StoreKind::Sqlite => SqliteStore::open(&self.db)?.shared(),
        })
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Measured {
    wall_s: f64,
    /// Of all threads.
    cpu_s: f64,
    per_op_us: f64,
    /// Known on Linux only.
    peak_rss_mb: Option<f64>,
}

impl Measured {
    pub fn set_wall(&mut self, wall: Duration, operations: usize) {
        self.wall_s = wall.as_secs_f64();
        self.per_op_us = (self.wall_s * 1e9 / operations as f64).round() / 1e3;
    }
}

pub struct Stopwatch {
    wall: Instant,
    cpu: Duration,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { wall: Instant::now(), cpu: ProcessTime::now().as_duration() }
    }

    /// Counts all the CPU time that the process has used.
    pub fn since_process_start() -> Self {
        Self { cpu: Duration::ZERO, ..Self::start() }
    }

    pub fn stop(self, operations: usize) -> Measured {
        let wall = self.wall.elapsed();
        let cpu_s = (ProcessTime::now().as_duration() - self.cpu).as_secs_f64();
        let mut measured = Measured { cpu_s, peak_rss_mb: peak_rss_mb(), ..Measured::default() };
        measured.set_wall(wall, operations);
        measured
    }
}

fn peak_rss_mb() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes: f64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some((kilobytes / 102.4).round() / 10.0)
}
