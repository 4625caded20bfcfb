//! Packages, programs and downloads that upstream newly asks for, and that the recipe does not bring.

use super::inputs::{attributes_for, stem};
use super::{Advice, Adviser, AutoFix, Step};
use crate::model::graph::Graph;
use crate::replay::cmake::{Need, NeedKind};

/// What `find_package` finds of these is a program.
const TOOLS: [&str; 9] = [
    "bison",
    "doxygen",
    "flex",
    "git",
    "perl",
    "pkg-config",
    "python3",
    "rocm-cmake",
    "swig",
];

/// A package that may bring what upstream asks for.
struct Provider {
    attribute: String,
    home: &'static str,
}

fn call(kind: NeedKind, name: &str, need: &Need) -> String {
    let options = [(need.is_quiet, " QUIET"), (need.is_required, " REQUIRED")];
    let options = String::from_iter(
        options
            .into_iter()
            .filter_map(|(is_given, word)| is_given.then_some(word)),
    );
    match kind {
        NeedKind::Package => format!("find_package({name}{options})"),
        NeedKind::PkgConfig => format!("pkg_check_modules({name}{options})"),
        NeedKind::Program => format!("find_program({name}{options})"),
        NeedKind::FetchContent => format!("FetchContent_Declare({name})"),
        NeedKind::ExternalProject => format!("ExternalProject_Add({name})"),
        NeedKind::Python => format!("Python's {name}"),
        NeedKind::Cget => format!("cget's {name}"),
    }
}

/// Of programs such as `python3.12-config` and `python3.13-config`, a project takes whichever it finds.
fn is_same(kind: NeedKind, a: &str, b: &str) -> bool {
    let plain = |name: &str| {
        stem(name).replace(
            |letter: char| kind == NeedKind::Program && letter.is_ascii_digit(),
            "",
        )
    };
    plain(a) == plain(b)
}

fn is_download(kind: NeedKind) -> bool {
    matches!(kind, NeedKind::FetchContent | NeedKind::ExternalProject)
}

impl Adviser<'_> {
    pub(super) fn new_needs(&self, step: &Step<'_>) -> Vec<Advice> {
        let mut remarks = Vec::new();
        for ((kind, name), need) in &step.new.facts.needs {
            // The same under another spelling, or by another call, was met at the old release.
            let was_needed = step.old.facts.needs.iter().any(|((old_kind, _), old)| {
                is_download(*old_kind) == is_download(*kind)
                    && old.is_required >= need.is_required
                    && old
                        .names
                        .iter()
                        .any(|old| need.names.iter().any(|new| is_same(*kind, old, new)))
            });
            // An input does not stop a download.
            if was_needed
                || (!is_download(*kind) && need.names.iter().any(|name| step.inputs.has(name)))
            {
                continue;
            }
            let condition = if need.is_conditional {
                ", under a condition"
            } else {
                ""
            };
            let effect = if is_download(*kind) {
                "a build cannot download it"
            } else {
                "the recipe does not have it"
            };
            let provider = self.provider(*kind, need);
            // The project does without it, and no package could be added for it.
            let is_dispensable = !need.is_required && (need.is_quiet || *kind == NeedKind::Program);
            if is_dispensable && provider.is_none() && self.nixpkgs().is_known() {
                continue;
            }
            let suggestion = provider.as_ref().map_or_else(String::new, |provider| {
                format!("; {} has `{}`", provider.home, provider.attribute)
            });
            let message = format!("new at {}{condition}, and {effect}{suggestion}", need.place);
            let is_for_cmake = matches!(
                kind,
                NeedKind::Package | NeedKind::PkgConfig | NeedKind::Program
            );
            let spoils_build = is_for_cmake && need.is_required && !need.is_conditional;
            let is_tool = |provider: &Provider| TOOLS.contains(&provider.attribute.as_str());
            let list = if *kind == NeedKind::Program || provider.as_ref().is_some_and(is_tool) {
                "nativeBuildInputs"
            } else {
                "buildInputs"
            };
            let certain =
                provider.filter(|provider| spoils_build && self.is_certain(provider, need, step));
            remarks.push(Advice {
                attribute: Some(list),
                spoils_build,
                fix: spoils_build.then(|| format!("add a package that has it to {list}")),
                repair: certain
                    .map(|Provider { attribute, .. }| AutoFix::AddInput { attribute, list }),
                ..Advice::new("new-dependency", call(*kind, name, need), message)
            });
        }
        remarks
    }

    fn provider(&self, kind: NeedKind, need: &Need) -> Option<Provider> {
        let in_scope = |name: &String| {
            let is_it = |attribute: &str| {
                let alike = self
                    .scope
                    .packages
                    .iter()
                    .filter(|package| stem(&package.name) == stem(attribute));
                alike.min_by_key(|package| !is_same_name(&package.name, attribute))
            };
            let package = attributes_for(name).into_iter().find_map(is_it)?;
            Some(Provider {
                attribute: package.name.clone(),
                home: "the scope",
            })
        };
        let in_nixpkgs = |name: &String| {
            let attribute = self.nixpkgs().attribute(name, kind == NeedKind::Python)?;
            Some(Provider {
                attribute,
                home: "nixpkgs",
            })
        };
        need.names
            .iter()
            .find_map(|name| in_scope(name).or_else(|| in_nixpkgs(name)))
    }

    /// A name that is only alike may be another project's, and a package that needs this one would make a cycle.
    fn is_certain(&self, provider: &Provider, need: &Need, step: &Step<'_>) -> bool {
        let mut names = need.names.iter().flat_map(|name| attributes_for(name));
        let closes_cycle = self
            .scope
            .owner_of(&provider.attribute)
            .is_some_and(|owner| {
                // A set such as `llvm` is no input.
                let is_set = self.scope.package(owner).is_some_and(|package| {
                    package.builds.iter().any(|build| build.member.is_some())
                });
                is_set
                    || Graph::of(self.scope)
                        .needs(owner)
                        .contains(&step.job.package.name.as_str())
            });
        names.any(|name| is_same_name(name, &provider.attribute)) && !closes_cycle
    }
}

/// As `SQLite3` and `sqlite`, or `nlohmann_json` and `nlohmann-json`.
fn is_same_name(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|name| name.to_lowercase().replace(['-', '_'], ""));
    a == b || a.strip_suffix('3') == Some(&b)
}
