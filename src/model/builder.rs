//! The machine that a part must fit.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::text::units::MIB;

/// Bytes of one output, uncompressed.
pub const HYDRA_OUTPUT_LIMIT: u64 = u32::MAX as u64;
/// Bytes of one build's log. It is Hydra's default.
pub const HYDRA_LOG_LIMIT: u64 = 64 << 20;
/// Half of Hydra's default timeout, because most costs are estimates.
const USUAL_SECONDS: f64 = 5.0 * 3600.0;
/// Peaks vary between runs, and the compiler's driver needs memory too.
const HEADROOM_PERCENT: u64 = 10;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    #[default]
    HydraBig,
    HydraSmall,
    Local,
}

/// What the user changes of a preset.
#[derive(Default, PartialEq)]
pub struct Limits {
    pub cores: Option<u32>,
    pub memory: Option<u64>,
    pub time: Option<Duration>,
    pub output: Option<u64>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Builder {
    pub cores: u32,
    pub memory_mib: u64,
    pub max_seconds: f64,
    pub max_output_bytes: u64,
    /// Then there is no larger machine to ask for.
    #[serde(skip)]
    pub is_local: bool,
}

impl Builder {
    const BIG: Self = Self {
        cores: 24,
        memory_mib: 64 << 10,
        max_seconds: USUAL_SECONDS,
        max_output_bytes: HYDRA_OUTPUT_LIMIT,
        is_local: false,
    };
    /// 48 such slots share 256 GiB.
    pub const ORDINARY: Self = Self {
        cores: 2,
        memory_mib: (256 << 10) / 48,
        ..Self::BIG
    };

    pub fn new(preset: Preset, limits: &Limits) -> Result<Self> {
        let base = match preset {
            Preset::HydraBig => Self::BIG,
            Preset::HydraSmall => Self::ORDINARY,
            Preset::Local => Self {
                cores: std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32),
                memory_mib: limits
                    .memory
                    .or_else(|| machine_memory(Path::new("/")))
                    .context("cannot read this machine's memory; state it with --memory")?
                    / MIB,
                ..Self::BIG
            },
        };
        Ok(Self {
            cores: limits.cores.unwrap_or(base.cores),
            memory_mib: limits.memory.map_or(base.memory_mib, |bytes| bytes / MIB),
            max_seconds: limits
                .time
                .map_or(base.max_seconds, |time| time.as_secs_f64()),
            max_output_bytes: limits.output.unwrap_or(base.max_output_bytes),
            is_local: preset == Preset::Local,
        })
    }

    /// How many compiles of this peak may run at once. At least one.
    pub fn jobs_for(&self, peak_mib: u64) -> usize {
        (self.memory_mib / with_headroom(peak_mib)).clamp(1, self.cores.into()) as usize
    }

    pub fn budget_for(&self, jobs: usize, peak_mib: u64) -> u64 {
        (jobs as u64 * with_headroom(peak_mib)).min(self.memory_mib)
    }
}

fn with_headroom(mib: u64) -> u64 {
    (mib * (100 + HEADROOM_PERCENT)).div_ceil(100).max(1)
}

/// In bytes: the installed memory, or the lowest limit of this process's cgroups.
fn machine_memory(root: &Path) -> Option<u64> {
    let meminfo = fs::read_to_string(root.join("proc/meminfo")).ok()?;
    let kib: u64 = meminfo
        .split_once("MemTotal:")?
        .1
        .split_whitespace()
        .next()?
        .parse()
        .ok()?;
    let groups = fs::read_to_string(root.join("proc/self/cgroup")).unwrap_or_default();
    let limits = groups
        .lines()
        .filter_map(|line| line.split_once(":/"))
        .flat_map(|(_, group)| Path::new(group).ancestors())
        .flat_map(|group| {
            [
                ("sys/fs/cgroup", "memory.max"),
                ("sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            ]
            .map(|(top, file)| root.join(top).join(group).join(file))
        });
    limits
        .filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok())
        .chain([kib << 10])
        .min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_on_an_outer_cgroup_counts() {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
            fs::write(root.path().join(path), text).unwrap();
        };
        write("proc/meminfo", "MemTotal:  8 kB\n");
        assert_eq!(machine_memory(root.path()), Some(8192));
        write("proc/self/cgroup", "0::/outer/inner\n");
        write("sys/fs/cgroup/outer/inner/memory.max", "max\n");
        write("sys/fs/cgroup/outer/memory.max", "4096\n");
        assert_eq!(machine_memory(root.path()), Some(4096));
    }
}
