//! What a plan is made from: the options of `ck plan`, laid over `[ck]` in `scope.toml`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::workload::Workload;
use crate::model::builder::{Builder, Limits, Preset};
use crate::model::config::{CkSettings, Config, SpannedText};
use crate::text::units::{parse_size, parse_time};

/// What is left out takes its default.
#[derive(Default, PartialEq)]
pub struct PlanSettings {
    pub inventory: Option<PathBuf>,
    pub profiles: Vec<PathBuf>,
    pub preset: Option<Preset>,
    pub limits: Limits,
}

impl PlanSettings {
    pub fn of_scope(root: &Path, config: &Config, ck: &CkSettings) -> Result<Self> {
        let size = |text: &SpannedText| {
            parse_size(text.get_ref()).map_err(|message| config.fault(text, message))
        };
        let time = |text: &SpannedText| {
            parse_time(text.get_ref()).map_err(|message| config.fault(text, message))
        };
        Ok(Self {
            inventory: ck.inventory.as_ref().map(|path| root.join(path)),
            profiles: ck.profile.iter().map(|path| root.join(path)).collect(),
            preset: Some(ck.builder),
            limits: Limits {
                cores: ck.cores.map(Into::into),
                memory: ck.memory.as_ref().map(size).transpose()?,
                time: ck.max_time.as_ref().map(time).transpose()?,
                output: ck.max_output.as_ref().map(size).transpose()?,
            },
        })
    }

    /// These, and `below` for what they leave out.
    pub fn over(self, mut below: Self) -> Self {
        // Another preset is another machine, with cores and memory of its own.
        if self.preset.is_some() {
            below.limits = Limits {
                cores: None,
                memory: None,
                ..below.limits
            };
        }
        Self {
            inventory: self.inventory.or(below.inventory),
            profiles: if self.profiles.is_empty() {
                below.profiles
            } else {
                self.profiles
            },
            preset: self.preset.or(below.preset),
            limits: Limits {
                cores: self.limits.cores.or(below.limits.cores),
                memory: self.limits.memory.or(below.limits.memory),
                time: self.limits.time.or(below.limits.time),
                output: self.limits.output.or(below.limits.output),
            },
        }
    }

    pub fn read(&self) -> Result<Workload> {
        let builder = Builder::new(self.preset.unwrap_or_default(), &self.limits)?;
        Workload::read(builder, self.inventory.as_deref(), &self.profiles)
    }
}
