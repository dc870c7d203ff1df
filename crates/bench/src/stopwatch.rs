//! Time and memory.

use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use serde::{Deserialize, Serialize};

/// What a workload cost.
#[derive(Default, Serialize, Deserialize)]
pub struct Measured {
    wall_s: f64,
    /// Of all threads.
    cpu_s: f64,
    /// The wall time of one operation.
    pub per_op_us: f64,
    /// Known on Linux only.
    peak_rss_mb: Option<f64>,
}

impl Measured {
    /// Replaces the wall time with one that was taken from outside.
    pub fn set_wall(&mut self, wall: Duration, operations: usize) {
        self.wall_s = wall.as_secs_f64();
        self.per_op_us = (self.wall_s * 1e9 / operations as f64).round() / 1e3;
    }
}

/// A measurement under way.
pub struct Stopwatch {
    wall: Instant,
    cpu: Duration,
}

impl Stopwatch {
    /// Counts from now.
    pub fn start() -> Self {
        Self { wall: Instant::now(), cpu: ProcessTime::now().as_duration() }
    }

    /// Counts all the CPU time that the process has used.
    pub fn since_process_start() -> Self {
        Self { cpu: Duration::ZERO, ..Self::start() }
    }

    /// Ends it, after this many operations.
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
