//! The objects to build: from `compile_commands.json`, from a CSV file, or guessed for ROCm 10.1.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::text::{Fault, SourceFile, read_rows};

/// Below the build directory. Objects are named from here on.
const INSTANCES: &str = "tensor_operation_instance/gpu/";
/// A command line takes several KiB, and there are thousands.
const MAX_FILE_MIB: u64 = 512;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Instances {
    /// The convolutions, which MIOpen needs
    Default,
    /// Every instance
    Full,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Object {
    pub target: String,
    pub name: String,
    /// The only GPUs that it is compiled for; all if empty.
    pub only_for: Vec<String>,
}

/// Sorted, without repeats.
#[derive(Clone)]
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

    /// Numbered stand-ins, since the real names exist only after cmake has run.
    pub fn bundled() -> Result<Self> {
        let file = SourceFile::new("<bundled>/targets.csv", include_str!("data/targets.csv"));
        let targets = read_rows(&file, &[], |row| {
            let (target, count) = (row.text("target")?, row.number("objects")? as usize);
            let only_for: Vec<String> = row
                .cell("only_for")
                .unwrap_or("")
                .split_whitespace()
                .map(str::to_owned)
                .collect();
            let object = |number| Object {
                only_for: only_for.clone(),
                ..Object::new(target, &format!("{target}#{number}"))
            };
            Ok((1..=count).map(object).collect::<Vec<_>>())
        })?;
        Ok(Self::new(targets.concat()))
    }

    fn new(mut objects: Vec<Object>) -> Self {
        objects.sort_unstable_by(|a, b| (&a.name, &a.target).cmp(&(&b.name, &b.target)));
        objects.dedup_by(|a, b| a.name == b.name);
        Self(objects)
    }

    pub fn keep(&mut self, instances: Instances) {
        // composable_kernel's own test for MIOPEN_REQ_LIBS_ONLY.
        self.0
            .retain(|object| instances == Instances::Full || object.target.contains("conv"));
    }
}

impl Object {
    fn new(target: &str, name: &str) -> Self {
        Self {
            target: target.to_owned(),
            name: name.to_owned(),
            only_for: Vec::new(),
        }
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
    /// Its `output`, or else the word after `-o`.
    fn output(&self) -> Option<String> {
        if self.output.is_some() {
            return self.output.clone();
        }
        let words = self
            .arguments
            .clone()
            .or_else(|| shlex::split(self.command.as_ref()?))?;
        words.into_iter().skip_while(|word| word != "-o").nth(1)
    }

    fn into_object(self, listed_in: &Path) -> Result<Object> {
        let path = self.output().unwrap_or_default();
        let Some((target, _)) = split_path(&path) else {
            bail!(
                "in {}, the command for {} names no object below CMakeFiles/<target>.dir",
                listed_in.display(),
                self.file
            )
        };
        Ok(Object::new(
            target,
            path.split_once(INSTANCES).map_or(&path, |(_, below)| below),
        ))
    }
}
