//! What real Nix makes of a scope: which packages evaluate, and all that they fetch. Nothing is built.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::nix::{Nix, last_lines, run};
use super::scope_copy::ScopeCopy;
use crate::text::nix_string;

/// These differ with a fetch's name alone.
const LABELS: [&str; 4] = ["name", "out", "pname", "version"];

/// Each takes a run of Nix, and an error in a base package stops all of its dependents.
const MOST_NEW_ERRORS: usize = 5;

#[derive(Default)]
pub struct Instantiated {
    pub instances: Vec<Instance>,
    /// The packages that were left when there had been too many new errors.
    pub untried: Vec<String>,
}

#[derive(Serialize)]
struct Item<'n> {
    name: &'n str,
    /// The fetches in its passthru, apart from the package, so that an error in one does not hide the other.
    passthru: bool,
}

#[derive(Deserialize)]
pub struct Instance {
    /// Its attribute in the scope.
    pub path: Vec<String>,
    derivation: String,
}

/// A derivation whose result is fixed by a hash.
pub struct FixedOutput {
    pub derivation: String,
    pub name: String,
    /// As this version of Nix spells it.
    pub hash: String,
    pub arguments: Map<String, Value>,
}

impl FixedOutput {
    pub fn has_hash(&self, sri: &str) -> bool {
        let digest = sri.split_once('-').and_then(|(_, digest)| {
            base64::engine::general_purpose::STANDARD
                .decode(digest)
                .ok()
        });
        self.hash == sri || digest.is_some_and(|digest| hex::encode(digest) == self.hash)
    }

    /// The file's name and the revision, which are the same on every mirror.
    pub fn subject(&self) -> (Option<&str>, Option<&Value>) {
        (self.label().rsplit('/').next(), self.arguments.get("rev"))
    }

    /// Its address, or else its name.
    pub fn label(&self) -> &str {
        let addresses = self.arguments.get("urls").or(self.arguments.get("url"));
        let first = addresses.and_then(|addresses| addresses.get(0).unwrap_or(addresses).as_str());
        first
            .filter(|address| !address.is_empty())
            .unwrap_or(&self.name)
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Shown {
    /// From Nix 2.33 on.
    Wrapped {
        derivations: BTreeMap<String, Derivation>,
    },
    Plain(BTreeMap<String, Derivation>),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Derivation {
    name: String,
    outputs: BTreeMap<String, Output>,
    env: Map<String, Value>,
    #[serde(default)]
    structured_attrs: Map<String, Value>,
}

#[derive(Deserialize)]
struct Output {
    hash: Option<String>,
}

impl Derivation {
    fn fixed_output(mut self, path: &Path) -> Option<FixedOutput> {
        let hash = self.outputs.remove("out")?.hash?;
        let packed = self
            .env
            .remove("__json")
            .and_then(|text| serde_json::from_str::<Map<_, _>>(text.as_str()?).ok());
        let all = self
            .env
            .into_iter()
            .chain(self.structured_attrs)
            .chain(packed.unwrap_or_default());
        Some(FixedOutput {
            derivation: path.to_string_lossy().into_owned(),
            name: self.name,
            hash,
            arguments: all
                .filter(|(name, _)| !LABELS.contains(&name.as_str()))
                .collect(),
        })
    }
}

fn evaluate(expression: &str) -> Result<std::process::Output> {
    run(
        "nix-instantiate",
        &["--eval", "--read-write-mode", "--expr", expression],
    )
}

impl Nix {
    /// Those of `packages`, and of their members, that evaluate. The error is Nix's, if the scope as a whole does not.
    ///
    /// An error is new if its package is in `earlier`.
    pub fn instantiate(
        &self,
        scope_copy: &ScopeCopy,
        packages: &[&str],
        earlier: &[Instance],
    ) -> Result<Instantiated> {
        let scope = self.scope_in(&scope_copy.root())?;
        let mut items = Vec::from_iter(
            packages
                .iter()
                .flat_map(|name| [false, true].map(|passthru| Item { name, passthru })),
        );
        let (mut instances, mut new_errors) = (Vec::new(), 0);
        while items
            .first()
            .is_some_and(|next| next.passthru || new_errors < MOST_NEW_ERRORS)
        {
            let list = nix_string(&serde_json::to_string(&items)?);
            let program = include_str!("instantiate.nix");
            let output = evaluate(&format!(
                "let scope = {scope}; in builtins.seq scope (({program}) scope (builtins.fromJSON {list}))"
            ))?;
            let log = String::from_utf8_lossy(&output.stderr);
            for found in log
                .lines()
                .filter_map(|line| line.strip_prefix("trace: rocm-scope found "))
            {
                instances.extend(serde_json::from_str::<Vec<Instance>>(found)?);
            }
            let started = log
                .lines()
                .filter(|line| *line == "trace: rocm-scope start")
                .count();
            ensure!(
                started > 0,
                "{}",
                scope_copy.with_real_paths(&error_in(&log))
            );
            let last = items.drain(..started.min(items.len())).next_back();
            let has_failed = |item: Item<'_>| {
                !output.status.success()
                    && !item.passthru
                    && earlier.iter().any(|instance| instance.path == [item.name])
            };
            new_errors += usize::from(last.is_some_and(has_failed));
        }
        let untried = Vec::from_iter(
            items
                .iter()
                .filter(|item| !item.passthru)
                .map(|item| item.name.to_owned()),
        );
        Ok(Instantiated { instances, untried })
    }

    /// Why the attribute at `path` does not evaluate.
    pub fn error_of(&self, scope_copy: &ScopeCopy, path: &[String]) -> Result<String> {
        let names = Vec::from_iter(path.iter().map(|name| nix_string(name)));
        let output = evaluate(&format!(
            "{}.{}.drvPath",
            self.scope_in(&scope_copy.root())?,
            names.join(".")
        ))?;
        Ok(scope_copy.with_real_paths(&error_in(&String::from_utf8_lossy(&output.stderr))))
    }
}

/// The last error is the cause; those before it are its trace.
pub(super) fn error_in(log: &str) -> String {
    let cause = log.rsplit_once("error:").map_or(log, |(_, cause)| cause);
    Vec::from_iter(
        cause
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .take(2),
    )
    .join(" ")
}

/// All that these need, directly or not.
pub fn fixed_outputs(instances: &[Instance]) -> Result<Vec<FixedOutput>> {
    let Some(store) = instances
        .first()
        .and_then(|instance| Path::new(&instance.derivation).parent())
    else {
        return Ok(Vec::new());
    };
    let paths = Vec::from_iter(
        instances
            .iter()
            .map(|instance| format!("{}^*", instance.derivation)),
    );
    let mut arguments = vec![
        "--extra-experimental-features",
        "nix-command",
        "derivation",
        "show",
        "--recursive",
    ];
    arguments.extend(paths.iter().map(String::as_str));
    let output = run("nix", &arguments)?;
    ensure!(
        output.status.success(),
        "Nix cannot show the derivations:\n{}",
        last_lines(&String::from_utf8_lossy(&output.stderr))
    );
    let (Shown::Wrapped { derivations } | Shown::Plain(derivations)) =
        serde_json::from_slice(&output.stdout)
            .context("this version of Nix shows derivations in an unknown form")?;
    Ok(derivations
        .into_iter()
        .filter_map(|(path, derivation)| derivation.fixed_output(&store.join(path)))
        .collect())
}
