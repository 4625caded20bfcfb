//! From a scope's files to the model, be it this flake's scope or a nixpkgs-style one.

mod build;
mod gpu_scopes;
mod hashes;
mod inputs;
mod literals;
mod locator;
mod members;
pub mod mentions;
mod packages;
mod parts;
mod reader;
pub mod references;
mod source;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::model::Scope;
use crate::model::config::{self, CkSettings, Config, ReleaseSettings};
use crate::model::gpu::GpuScopes;
use crate::model::pins_file::{self, PinsFile, StoredPin};
use crate::nix::eval::{Unsaved, evaluate};
use crate::text::{Change, Fault, Faults, SourceFile};
pub use locator::{Locator, start_of_file};
use packages::Detail;

pub const ENTRY_FILE: &str = "default.nix";
const DEFAULT_DIRECTORY: &str = "pkgs/rocm";

/// A scope's directory, with the data files that it has.
pub struct Tree {
    /// Canonical.
    pub root: PathBuf,
    pub config: Option<Config>,
    pub pins: Option<PinsFile>,
    /// Texts that stand in place of files on disk.
    unsaved: Unsaved,
}

/// The canonical form of the directory that was named, or else of the nearest `pkgs/rocm` upward.
pub fn locate(named: Option<&Path>) -> Result<PathBuf> {
    let directory = match named {
        Some(directory) => directory.to_owned(),
        None => {
            let here = std::env::current_dir().context("cannot read the current directory")?;
            let nearest = here
                .ancestors()
                .map(|directory| directory.join(DEFAULT_DIRECTORY))
                .find(|directory| directory.is_dir());
            nearest.with_context(|| {
                format!(
                    "there is no {DEFAULT_DIRECTORY} in or above {}; name a scope with --scope DIR",
                    here.display()
                )
            })?
        }
    };
    let root = directory
        .canonicalize()
        .with_context(|| format!("cannot open the scope {}", directory.display()))?;
    if !root.is_dir() {
        bail!(
            "{} is not a directory; --scope names the directory that holds {ENTRY_FILE}",
            directory.display()
        );
    }
    Ok(root)
}

impl Tree {
    pub fn open(root: PathBuf) -> Result<Self> {
        let config = Config::read(&root)?;
        // A sources.json in a tree without scope.toml may be another tool's.
        let pins = if config.is_some() {
            PinsFile::read(&root)?
        } else {
            PinsFile::read_if_ours(&root)?
        };
        Ok(Self {
            root,
            config,
            pins,
            unsaved: Unsaved::new(),
        })
    }

    /// One that has only these pins, and no file on disk.
    #[cfg(test)]
    pub fn of_pins(pins: &serde_json::Value) -> Self {
        let text = format!(r#"{{ "format": 1, "pins": {pins} }}"#);
        let pins = PinsFile::parse(SourceFile::new(pins_file::FILE_NAME, text)).unwrap();
        Self {
            root: PathBuf::new(),
            config: None,
            pins: Some(pins),
            unsaved: Unsaved::new(),
        }
    }

    /// The scope's attribute in nixpkgs, if `fork` has made it.
    pub fn fork_name(&self) -> Option<String> {
        references::major_of_fork(&self.root).map(|major| format!("rocmPackages_{major}"))
    }

    /// `rocmPackages_10`, for a fork and for a scope whose settings have a major version.
    pub fn set_name(&self) -> Option<String> {
        let major = || self.release_settings()?.max_major;
        self.fork_name()
            .or_else(|| Some(format!("rocmPackages_{}", major()?)))
    }

    /// The tree as it would be after `changes`.
    pub fn after(&self, changes: &[Change]) -> Result<Self> {
        let mut tree = Self::open(self.root.clone())?;
        let texts = changes.iter().filter_map(|change| {
            Some((
                change.path.clone(),
                String::from_utf8(change.new.clone()?).ok()?,
            ))
        });
        tree.unsaved = self.unsaved.clone().into_iter().chain(texts).collect();
        if let Some((path, text)) = tree
            .unsaved
            .get_key_value(&self.root.join(pins_file::FILE_NAME))
        {
            tree.pins = Some(PinsFile::parse(SourceFile::new(path, text))?);
        }
        Ok(tree)
    }

    /// With the edits that are not written yet.
    pub fn nix_file(&self, path: &Path) -> Result<references::NixFile> {
        references::NixFile::parse(match self.unsaved.get(path) {
            Some(text) => SourceFile::new(path, text),
            None => SourceFile::read(path)?,
        })
    }

    /// `inner` names a scope inside this one.
    fn read(&self, inner: Option<&str>, detail: Detail) -> Result<Scope> {
        let scope = evaluate(
            &self.root.join(ENTRY_FILE),
            &self.unsaved,
            |machine, outer| {
                let scope = match inner {
                    Some(name) => outer.and_then(|outer| machine.select(outer, name)),
                    None => outer,
                };
                packages::read(machine, scope, &self.root, detail)
            },
        )?;
        Ok(scope?)
    }

    /// Faults of single packages are collected in the result; a fault of the whole is an error.
    pub fn read_scope(&self) -> Result<Scope> {
        self.read(None, Detail::default())
    }

    /// Like `read_scope`, with each package's patches, scripts and arguments.
    pub fn read_builds(&self) -> Result<Scope> {
        self.read(
            None,
            Detail {
                builds: true,
                hashes: false,
            },
        )
    }

    /// Like `read_sound_scope`, with what `read_builds` adds.
    pub fn read_sound_builds(&self) -> Result<Scope> {
        let scope = self.read_builds()?;
        Faults::check(&scope.faults)?;
        Ok(scope)
    }

    /// Like `read_builds`, for a scope inside this one, such as `gfx1151`.
    pub fn read_inner_builds(&self, name: &str) -> Result<Scope> {
        self.read(
            Some(name),
            Detail {
                builds: true,
                hashes: false,
            },
        )
    }

    /// Like `read_builds`, with every hash in the scope's files.
    pub fn read_everything(&self) -> Result<Scope> {
        self.read(
            None,
            Detail {
                builds: true,
                hashes: true,
            },
        )
    }

    /// Like `read_sound_scope`, with every hash in the scope's files.
    pub fn read_sound_hashes(&self) -> Result<Scope> {
        let scope = self.read(
            None,
            Detail {
                builds: false,
                hashes: true,
            },
        )?;
        Faults::check(&scope.faults)?;
        Ok(scope)
    }

    /// What would make the files on disk read as this tree does.
    pub fn unsaved_changes(&self) -> Vec<Change> {
        let changes = self
            .unsaved
            .iter()
            .filter_map(|(path, text)| Change::between(path, None, text.clone()));
        changes.collect()
    }

    /// For commands that must not act on a partial picture.
    pub fn read_sound_scope(&self) -> Result<Scope> {
        let scope = self.read_scope()?;
        Faults::check(&scope.faults)?;
        Ok(scope)
    }

    /// From `scope.toml` and the GPU table, or else from the per-GPU scopes that the scope has.
    pub fn gpus(&self) -> Result<GpuScopes> {
        let Some(config) = &self.config else {
            return Ok(evaluate(
                &self.root.join(ENTRY_FILE),
                &Unsaved::new(),
                gpu_scopes::read,
            )??);
        };
        let plain = |names: &[config::SpannedText]| {
            names.iter().map(|name| name.get_ref().clone()).collect()
        };
        let gpus = &config.settings.gpus;
        let families = gpus
            .families
            .iter()
            .map(|(name, members)| (name.get_ref().clone(), plain(members)));
        Ok(GpuScopes::with_table(plain(&gpus.targets), families))
    }

    pub fn release_settings(&self) -> Option<&ReleaseSettings> {
        self.config.as_ref().map(|config| &config.settings.release)
    }

    pub fn stored_pin(&self, name: &str) -> Option<&StoredPin> {
        self.pins.as_ref()?.pins.get(name)
    }

    /// `[ck]`, with the file that it is in.
    pub fn ck_settings(&self) -> Option<(&Config, &CkSettings)> {
        self.config
            .as_ref()
            .and_then(|config| Some((config, config.settings.ck.as_ref()?)))
    }

    /// `clr/default.nix:12`.
    pub fn place(&self, fault: &Fault) -> String {
        format!(
            "{}:{}",
            self.relative(&fault.location.file.path).display(),
            fault.location.line()
        )
    }

    pub fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }
}
