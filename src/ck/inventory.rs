//! The objects to build: from `compile_commands.json`, from a CSV file, or the known ones.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

use super::known::KnownObjects;
use crate::text::{Fault, SourceFile, read_rows};

/// Below the build directory. Objects are named from here on.
const INSTANCES: &str = "tensor_operation_instance/gpu/";
/// A command line takes several KiB, and there are thousands.
const MAX_FILE_MIB: u64 = 512;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Object {
    pub target: String,
    pub name: String,
    /// How the names of the only GPUs that it is compiled for begin; for all if empty.
    pub only_for: Vec<String>,
    /// Those of its command line, if it has one.
    pub listed_gpus: Vec<String>,
}

/// Sorted, without repeats.
pub struct Inventory(pub Vec<Object>);

#[derive(Deserialize)]
struct Command {
    file: String,
    output: Option<String>,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

/// The cmake target of an object's path, and the path below that target's directory.
pub fn split_path(path: &str) -> Option<(&str, &str)> {
    path.split_once("CMakeFiles/")?.1.split_once(".dir/")
}

impl Inventory {
    pub fn read(path: &Path) -> Result<Self> {
        let file = SourceFile::read_up_to(path, MAX_FILE_MIB)?;
        let objects = if file.text.trim_start().starts_with(['[', '{']) {
            from_commands(&file)?
        } else {
            read_rows(&file, &["target", "object"], |row| {
                Ok(Object::new(row.text("target")?, row.text("object")?))
            })?
        };
        ensure!(!objects.is_empty(), "{} lists no objects", path.display());
        Ok(Self::new(objects))
    }

    /// Generated objects get numbers, since their real names exist only after cmake has run.
    pub fn of_known(known: &KnownObjects) -> Self {
        let copies = known.all.iter().flat_map(|known| {
            (1..=known.copies).map(move |number| {
                let suffix = if known.copies > 1 {
                    format!("#{number}")
                } else {
                    String::new()
                };
                Object {
                    only_for: known.only_for.clone(),
                    ..Object::new(
                        &known.target,
                        &format!("{}/{}{suffix}", known.target, known.file),
                    )
                }
            })
        });
        Self::new(copies.collect())
    }

    fn new(mut objects: Vec<Object>) -> Self {
        objects.sort_unstable_by(|a, b| (&a.name, &a.target).cmp(&(&b.name, &b.target)));
        objects.dedup_by(|a, b| a.name == b.name);
        Self(objects)
    }
}

impl Object {
    pub fn unnumbered_name(&self) -> &str {
        let numbered = self
            .name
            .rsplit_once('#')
            .filter(|(_, number)| number.parse::<u32>().is_ok());
        numbered.map_or(&self.name, |(name, _)| name)
    }

    fn new(target: &str, name: &str) -> Self {
        Self {
            target: target.to_owned(),
            name: name.to_owned(),
            only_for: Vec::new(),
            listed_gpus: Vec::new(),
        }
    }

    pub fn is_compiled_for(&self, gpu: &str) -> bool {
        self.only_for.is_empty() || self.only_for.iter().any(|start| gpu.starts_with(start))
    }
}

fn from_commands(file: &Arc<SourceFile>) -> Result<Vec<Object>> {
    let commands: Vec<Command> =
        serde_json::from_str(&file.text).map_err(|error| Fault::from_json(file, &error))?;
    commands
        .into_iter()
        .map(|command| command.into_object(&file.path))
        .collect()
}

impl Command {
    fn into_object(self, listed_in: &Path) -> Result<Object> {
        let words = self
            .arguments
            .or_else(|| shlex::split(self.command.as_ref()?))
            .unwrap_or_default();
        let after_option = || {
            words
                .iter()
                .skip_while(|word| *word != "-o")
                .nth(1)
                .cloned()
        };
        let path = self.output.or_else(after_option).unwrap_or_default();
        let Some((target, _)) = split_path(&path) else {
            bail!(
                "in {}, the command for {} names no object below CMakeFiles/<target>.dir",
                listed_in.display(),
                self.file
            )
        };
        let gpus = words
            .iter()
            .filter_map(|word| word.strip_prefix("--offload-arch="));
        let listed_gpus: BTreeSet<&str> = gpus.flat_map(|list| list.split(',')).collect();
        Ok(Object {
            listed_gpus: listed_gpus.into_iter().map(str::to_owned).collect(),
            ..Object::new(
                target,
                path.split_once(INSTANCES).map_or(&path, |(_, below)| below),
            )
        })
    }
}
