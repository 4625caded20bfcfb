//! The packages that a project lists for pip or for cget.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{Advice, Project, Step};
use crate::replay::cmake::{Need, NeedKind};

const REQUIREMENTS: &str = "requirements.txt";

/// Those of the top directory, and of each directory whose CMake code is reached, but for the documentation's.
pub(super) fn add_requirements(project: &mut Project<'_>) {
    let reached = project
        .facts
        .files
        .iter()
        .filter_map(|file| file.parent())
        .filter(|directory| !directory.ends_with("doc") && !directory.ends_with("docs"))
        .map(Path::to_owned);
    for directory in BTreeSet::from_iter(reached.chain([project.root.clone()])) {
        for (name, read) in [
            (REQUIREMENTS, lines as fn(&str) -> Vec<String>),
            ("pyproject.toml", declared),
        ] {
            let path = directory.join(name);
            let text = project
                .files
                .read(&path)
                .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
                .unwrap_or_default();
            if name == REQUIREMENTS && is_of_cget(&text) {
                add_cget_projects(project, &path, &text);
                continue;
            }
            for requirement in read(&text) {
                let Some(name) = name_in(&requirement) else {
                    continue;
                };
                let line = text
                    .lines()
                    .position(|line| line.contains(requirement.trim()))
                    .unwrap_or(0)
                    + 1;
                let need = Need {
                    names: vec![name.to_owned()],
                    is_required: true,
                    is_quiet: false,
                    is_conditional: requirement.contains(';'),
                    place: format!("{}:{line}", path.display()),
                };
                project.facts.add_need(NeedKind::Python, need);
            }
        }
    }
}

fn lines(text: &str) -> Vec<String> {
    let lines = text.trim_start_matches('\u{feff}').lines();
    lines
        .filter_map(|line| line.split('#').next())
        .map(str::to_owned)
        .collect()
}

/// cget's lists of C++ projects have the same name as pip's.
fn is_of_cget(text: &str) -> bool {
    lines(text).iter().any(|line| {
        line.split_once('@')
            .is_some_and(|(project, _)| project.contains('/') && !project.contains(':'))
    })
}

/// The project and the version of a line, which is `[NAME,][OWNER/]PROJECT[@VERSION] [OPTIONS]`.
fn cget_entry(line: &str) -> Option<(&str, Option<&str>)> {
    let first = line
        .split_whitespace()
        .next()
        .filter(|word| !word.starts_with('-'))?;
    let name = first.split([',', '@']).next()?.rsplit('/').next()?;
    Some((name, first.split_once('@').map(|(_, version)| version)))
}

fn add_cget_projects(project: &mut Project<'_>, path: &Path, text: &str) {
    for (index, line) in lines(text).iter().enumerate() {
        let need = Need {
            names: Vec::from_iter(cget_entry(line).map(|(name, _)| name.to_owned())),
            is_required: false,
            is_quiet: false,
            is_conditional: false,
            place: format!("{}:{}", path.display(), index + 1),
        };
        project.facts.add_need(NeedKind::Cget, need);
    }
}

/// One item for all inputs of which upstream's cget list now names another version. Those in `told` have an item already.
pub(super) fn changed_versions(step: &Step<'_>, told: &[Advice]) -> Option<Advice> {
    let [old, new] = [&step.old, &step.new].map(|project| {
        let bytes = project.files.read(&project.root.join(REQUIREMENTS))?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
            .filter(|text| is_of_cget(text))
            .map(|text| lines(&text))
    });
    let (old, new) = old.zip(new)?;
    let old = BTreeMap::from_iter(old.iter().filter_map(|line| cget_entry(line)));
    let changed = Vec::from_iter(new.iter().filter_map(|line| {
        let (name, version) = cget_entry(line)?;
        let (from, to) = (*old.get(name)?)
            .zip(version)
            .filter(|(from, to)| from != to)?;
        let is_told = told
            .iter()
            .any(|advice| advice.item.ends_with(&format!("/{name}")));
        (step.inputs.has(name) && !is_told).then(|| format!("{name} {from:.12} -> {to:.12}"))
    }));
    (!changed.is_empty()).then(|| Advice {
        attribute: Some("buildInputs"),
        ..Advice::new(
            "input-version-changed",
            REQUIREMENTS,
            format!(
                "upstream now builds with other versions: {}",
                changed.join(", ")
            ),
        )
    })
}

fn declared(text: &str) -> Vec<String> {
    let table: toml::Table = text.parse().unwrap_or_default();
    let lists = [("build-system", "requires"), ("project", "dependencies")]
        .into_iter()
        .filter_map(|(section, key)| table.get(section)?.get(key)?.as_array());
    lists
        .flatten()
        .filter_map(|item| item.as_str().map(str::to_owned))
        .collect()
}

fn name_in(requirement: &str) -> Option<&str> {
    let requirement = requirement.trim();
    let end =
        requirement.find(|letter: char| !letter.is_ascii_alphanumeric() && !"-_.".contains(letter));
    let (name, rest) = requirement.split_at(end.unwrap_or(requirement.len()));
    let is_for_windows = rest.contains("==")
        && !rest.contains("!=")
        && (rest.contains("win32") || rest.contains("Windows"));
    (name.starts_with(char::is_alphanumeric)
        && !rest.starts_with([':', '+', '/'])
        && !is_for_windows)
        .then_some(name)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_packages_for_linux_are_named() {
        let text = "\u{feff}PyYAML>=6 # why\r\n-r other.txt\n\njoblib[x]; python_version > '3'\npywin32; sys_platform == 'win32'\ngit+https://x/y\n";
        let lines = super::lines(text);
        assert_eq!(
            Vec::from_iter(lines.iter().filter_map(|line| super::name_in(line))),
            ["PyYAML", "joblib"]
        );
        assert!(
            super::is_of_cget("sqlite3@3.43\nROCm/rocMLIR@abc -DX=1") && !super::is_of_cget(text)
        );
    }
}
