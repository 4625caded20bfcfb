//! From a failed build to its cause, its fix, and the place in its recipe.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::log::LogScan;
use super::report::Explanation;
use super::signatures::{Match, Missing, Signatures};
use crate::model::Scope;
use crate::nix_cli::store::name_of;
use crate::port::preflight::{NixpkgsNames, attributes_for, stem};
use crate::read::references::NixFile;
use crate::text::{FileSpan, Location, SourceFile};

/// The code of every failure to evaluate.
pub const EVALUATION: &str = "evaluation";
/// Of an error of evaluation, which can quote a whole file.
const LINES_SHOWN: usize = 12;

pub struct Explainer<'e> {
    pub root: &'e Path,
    /// As far as it can be read without Nix.
    pub scope: &'e Scope,
    pub signatures: &'e Signatures,
    pub nixpkgs: Option<&'e PathBuf>,
    pub nixpkgs_names: OnceLock<NixpkgsNames>,
}

/// A build that has failed.
pub struct Evidence<'e> {
    /// The one whose log this is.
    pub derivation: &'e str,
    /// `None` if it never started.
    pub log: Option<&'e LogScan>,
    pub nix_error: &'e str,
}

impl Evidence<'_> {
    /// What Nix itself objects to comes after the log, so the log's errors then stopped nothing. The flag is whether the log has the cause.
    pub fn cause<'s>(&self, signatures: &'s Signatures) -> Option<(Match<'s>, bool)> {
        let in_log = || {
            signatures
                .find(&self.log?.message()?)
                .map(|found| (found, true))
        };
        signatures
            .find(self.nix_error)
            .map(|found| (found, false))
            .or_else(in_log)
    }
}

fn attributes_of_phase(phase: &str) -> &'static [&'static str] {
    match phase {
        "unpackPhase" => &["unpackPhase", "sourceRoot", "root", "src"],
        "patchPhase" => &["postPatch", "edits", "patches"],
        "configurePhase" => &[
            "configurePhase",
            "cmakeOptions",
            "cmakeFlags",
            "preConfigure",
        ],
        "buildPhase" => &["buildPhase", "preBuild"],
        "checkPhase" => &["checkPhase", "doCheck"],
        "installPhase" => &["installPhase", "postInstall"],
        "fixupPhase" => &["postFixup", "preFixup", "postInstall"],
        _ => &[],
    }
}

/// A recipe's binding of the first of `names` that it has, or else its name.
fn binding<'n>(recipe: &NixFile, names: impl IntoIterator<Item = &'n str>) -> Option<Location> {
    let bindings = || recipe.places.sets.iter().flat_map(|set| &set.bindings);
    // As in `cmakeOptions.BUILD_TEST`.
    let of_name = |name| bindings().find(|binding| binding.name.split('.').next() == Some(name));
    let found = names
        .into_iter()
        .chain(["pname", "name"])
        .find_map(of_name)?;
    Some(recipe.file.at(found.span.clone()))
}

/// The line of `file:line`, or of `file:line:column`.
fn line_at(position: &str) -> Option<Location> {
    let mut parts = position.split(':');
    let file = SourceFile::read(parts.next()?.as_ref()).ok()?;
    let line = parts.next()?.parse::<usize>().ok()?.checked_sub(1)?;
    let start: usize = file
        .text
        .split_inclusive('\n')
        .take(line)
        .map(str::len)
        .sum();
    let length = file.text[start..].lines().next().map_or(0, str::len);
    Some(file.at(start..start + length))
}

impl Explainer<'_> {
    /// One that is assembled from parts is compiled by the recipe of its base.
    fn recipe_of(&self, package: &str, position: Option<&str>) -> Option<NixFile> {
        let top = package.split('.').next()?;
        let known = [&format!("{top}_base"), top]
            .into_iter()
            .find_map(|name| self.scope.package(self.scope.owner_of(name)?)?.file.clone());
        let declared =
            position.and_then(|position| Some(PathBuf::from(position.rsplit_once(':')?.0)));
        // A member of a set may have a file of its own.
        let of_member = declared
            .clone()
            .filter(|file| top != package && file.starts_with(self.root));
        NixFile::read(&of_member.or(known).or(declared)?).ok()
    }

    fn span(&self, place: Option<Location>) -> Option<FileSpan> {
        Some(FileSpan::new(self.root, &place?))
    }

    pub fn of_evaluation(&self, package: &str, error: &str) -> Explanation {
        let in_scope = error
            .lines()
            .filter_map(|line| line.trim().strip_prefix("at "))
            .find(|place| Path::new(place).starts_with(self.root));
        let recipe = || binding(&self.recipe_of(package, None)?, []);
        Explanation {
            cause: Some(EVALUATION.to_owned()),
            phase: Some(EVALUATION.to_owned()),
            excerpt: Some(Vec::from_iter(error.lines().take(LINES_SHOWN)).join("\n")),
            has_error_line: true,
            place: self.span(in_scope.and_then(line_at).or_else(recipe)),
            ..Explanation::default()
        }
    }

    pub fn of_build(
        &self,
        package: &str,
        position: Option<&str>,
        evidence: &Evidence<'_>,
    ) -> Explanation {
        let (cause, recipe) = (
            evidence.cause(self.signatures),
            self.recipe_of(package, position),
        );
        let phase = evidence.log.and_then(|log| log.phase.clone());
        let is_in_log = cause.as_ref().map_or(
            evidence.log.is_some_and(|log| log.message().is_some()),
            |(_, is_in_log)| *is_in_log,
        );
        let mut excerpt = evidence
            .log
            .filter(|_| is_in_log || cause.is_none())
            .map(LogScan::excerpt)
            .unwrap_or_default();
        excerpt.extend(evidence.nix_error.lines().filter(|_| !is_in_log));

        let (fix, mut attributes) = match &cause {
            Some((found, _)) => self.fix_for(found, recipe.as_ref()),
            None => (None, Vec::new()),
        };
        attributes.extend(attributes_of_phase(phase.as_deref().unwrap_or_default()));
        let patch = evidence
            .log
            .and_then(|log| log.patch.as_deref())
            .filter(|_| attributes.first() == Some(&"patches"));
        let place = recipe.and_then(|recipe| {
            let is_patch = |file: &Path| {
                file.file_name()
                    .zip(patch)
                    .is_some_and(|(file, patch)| file == name_of(patch))
            };
            let literal = recipe
                .places
                .paths
                .iter()
                .find(|path| is_patch(&path.target));
            literal
                .map(|path| recipe.file.at(path.span.clone()))
                .or_else(|| binding(&recipe, attributes))
        });
        Explanation {
            cause: cause
                .as_ref()
                .map(|(found, _)| found.signature.code.clone()),
            phase,
            excerpt: Some(excerpt.join("\n")),
            has_error_line: is_in_log || cause.is_some() || evidence.log.is_none(),
            fix,
            place: self.span(place),
            log_command: evidence
                .log
                .map(|_| format!("nix log {}", evidence.derivation)),
            failed_derivations: vec![evidence.derivation.to_owned()],
        }
    }

    /// With the attributes of the recipe at which it may go.
    fn fix_for<'s>(
        &self,
        found: &Match<'s>,
        recipe: Option<&NixFile>,
    ) -> (Option<String>, Vec<&'s str>) {
        let (signature, name) = (found.signature, found.name.as_deref().unwrap_or_default());
        let Some(kind) = signature.missing else {
            let fix = signature
                .fix
                .as_ref()
                .map(|fix| fix.replace("{name}", name));
            return (
                fix,
                signature.attributes.iter().map(String::as_str).collect(),
            );
        };
        let provider = self.provider_of(name, kind);
        let is_tool = provider.as_deref().is_some_and(|attribute| {
            ["gitMinimal", "perl", "pkg-config", "python3", "doxygen"].contains(&attribute)
        });
        let list = if is_tool || matches!(kind, Missing::Program | Missing::PythonModule) {
            "nativeBuildInputs"
        } else {
            "buildInputs"
        };
        let is_listed = |attribute: &str| {
            let listed = |recipe: &NixFile| {
                let value = &recipe
                    .places
                    .sets
                    .iter()
                    .find_map(|set| set.binding(list))?
                    .value;
                Some(recipe.places.list_items.iter().any(|item| {
                    value.contains(&item.start) && recipe.file.text[item.clone()] == *attribute
                }))
            };
            recipe.and_then(listed) == Some(true)
        };
        let fix = match provider {
            None if self
                .nixpkgs_names
                .get()
                .is_some_and(|names| !names.is_known()) =>
            {
                format!(
                    "No attribute of the scope is named like {name}, and nixpkgs' files could not be searched. Add the package that has it to `{list}`."
                )
            }
            None => format!(
                "No attribute of the scope or of nixpkgs is named like {name}. Find the package that has it, and add that to `{list}`."
            ),
            Some(attribute) if kind == Missing::PythonModule => {
                format!("Add `{attribute}` to the Python in `{list}`.")
            }
            Some(attribute) if is_listed(&attribute) && kind == Missing::Header => {
                format!(
                    "`{attribute}` is in `{list}` already. If it has {name}, pass its directory with -isystem, as `includes` does in this flake: ROCm's clang has no wrapper to do that."
                )
            }
            Some(attribute) if is_listed(&attribute) => {
                format!(
                    "`{attribute}` is in `{list}` already. See whether a condition leaves it out, and whether it has {name} in the version that is asked for."
                )
            }
            Some(attribute) if recipe.is_some_and(|recipe| recipe.formal(&attribute).is_some()) => {
                format!("Add `{attribute}` to `{list}`.")
            }
            Some(attribute) => {
                format!("Add `{attribute}` to the recipe's arguments and to `{list}`.")
            }
        };
        (Some(fix), vec![list, "buildInputs", "nativeBuildInputs"])
    }

    /// The attribute that has `name`: the scope's before nixpkgs'.
    fn provider_of(&self, name: &str, kind: Missing) -> Option<String> {
        // A header is named after its package by its directory, or else by its file.
        let bare = name
            .split(['/', '.'])
            .next()
            .filter(|_| kind == Missing::Header)
            .unwrap_or(name);
        let listed = [name, bare]
            .into_iter()
            .find_map(|name| self.signatures.providers.get(name));
        let nixpkgs = || {
            self.nixpkgs_names
                .get_or_init(|| NixpkgsNames::read(self.root, self.nixpkgs))
        };
        if kind == Missing::PythonModule {
            return nixpkgs().attribute(listed.map_or(name, String::as_str), true);
        }
        let in_scope = |wanted: &str| {
            self.scope
                .packages
                .iter()
                .find(|package| stem(&package.name) == stem(wanted))
        };
        let own = || {
            attributes_for(bare)
                .into_iter()
                .find_map(in_scope)
                .map(|package| package.name.clone())
        };
        listed
            .cloned()
            .or_else(own)
            .or_else(|| nixpkgs().attribute(bare, false))
    }
}
