//! The packages that a project lists for pip or for cget.

use std::collections::BTreeSet;
use std::path::Path;

use super::Project;
use crate::replay::cmake::{Need, NeedKind};

/// Those of the top folder, and of each folder whose CMake code is reached.
pub(super) fn add_requirements(project: &mut Project<'_>) {
    let reached = project
        .facts
        .files
        .iter()
        .filter_map(|file| file.parent())
        .map(Path::to_owned);
    for folder in BTreeSet::from_iter(reached.chain([project.root.clone()])) {
        for (name, read) in [
            ("requirements.txt", lines as fn(&str) -> Vec<String>),
            ("pyproject.toml", declared),
        ] {
            let path = folder.join(name);
            let text = project
                .files
                .read(&path)
                .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
                .unwrap_or_default();
            if name == "requirements.txt" && is_of_cget(&text) {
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

/// Each line is `[NAME,][OWNER/]PROJECT[@VERSION] [OPTIONS]`.
fn add_cget_projects(project: &mut Project<'_>, path: &Path, text: &str) {
    for (index, line) in lines(text).iter().enumerate() {
        let first = line
            .split_whitespace()
            .next()
            .filter(|word| !word.starts_with('-'));
        let name = first.and_then(|word| word.split([',', '@']).next()?.rsplit('/').next());
        let need = Need {
            names: Vec::from_iter(name.map(str::to_owned)),
            is_required: false,
            is_quiet: false,
            is_conditional: false,
            place: format!("{}:{}", path.display(), index + 1),
        };
        project.facts.add_need(NeedKind::Cget, need);
    }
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
