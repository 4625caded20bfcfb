//! What single calls set, and what they ask of the build's surroundings.

use std::path::Path;

use super::condition::is_true;
use super::facts::{Need, NeedKind};
use super::variables::CmakeValue;
use super::walk::{Walk, absolute, items_of, list_of};
use crate::model::build::HOLE;
use crate::text::normalized;

type Place<'p> = &'p dyn Fn() -> String;

/// Calls that set none of the variables that they name.
const ONLY_READING: [&str; 7] = [
    "add_",
    "target_",
    "install",
    "message",
    "mark_as_advanced",
    "set_",
    "include_",
];

fn is_keyword(text: &str) -> bool {
    text.len() > 1
        && text
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}

fn after<'w>(texts: &'w [&'w str], keyword: &str) -> &'w [&'w str] {
    texts
        .iter()
        .position(|text| *text == keyword)
        .map_or(&[], |index| &texts[index + 1..])
}

impl Walk<'_> {
    pub(super) fn note_paths(&mut self, command: &str, words: &[CmakeValue], place: Place<'_>) {
        let cone = self.configuration.files.cone();
        // A variable counts where it is used.
        if cone.is_everything()
            || matches!(
                command,
                "set" | "list" | "get_filename_component" | "cmake_path" | "message" | "string"
            )
        {
            return;
        }
        for word in words.iter().filter(|word| word.text.contains('/')) {
            let text = word
                .text
                .trim_start_matches("$<BUILD_INTERFACE:")
                .trim_start_matches("-I")
                .trim_end_matches('>');
            let is_outside =
                |path: &Path| !cone.has_files_of(path) && !self.configuration.files.exists(path);
            if let Some(path) = self.in_source(text).filter(|path| is_outside(path)) {
                self.facts.outside.entry(path).or_insert_with(place);
            }
        }
    }

    pub(super) fn note_command(&mut self, command: &str, words: &[CmakeValue], place: Place<'_>) {
        let texts = Vec::from_iter(words.iter().map(|word| word.text.as_str()));
        match (command, texts.as_slice()) {
            ("set" | "unset", [name, ..]) => self.set(name, &words[1..]),
            ("option", [name, ..]) => {
                self.declare(name, words.get(2).cloned().unwrap_or(CmakeValue::of("OFF")))
            }
            ("cmake_dependent_option", [name, _, default, ..]) => self.declare(
                name,
                CmakeValue {
                    text: (*default).to_owned(),
                    is_possible: is_true(default),
                },
            ),
            ("project", [name, ..]) => {
                for variable in ["PROJECT_SOURCE_DIR", &format!("{name}_SOURCE_DIR")] {
                    self.variables.set(variable, absolute(&self.directory));
                }
                self.variables.set("PROJECT_NAME", words[0].clone());
            }
            ("list", [action @ ("APPEND" | "PREPEND" | "INSERT"), name, ..]) => {
                let mut items = items_of(&self.variables.get(name).unwrap_or_default());
                items.extend(
                    words
                        .iter()
                        .skip(2 + usize::from(*action == "INSERT"))
                        .cloned(),
                );
                self.variables.set(name, list_of(&items));
            }
            ("get_filename_component", [name, path, part, ..]) => self.set_path(name, path, part),
            ("cmake_path", ["GET", variable, "PARENT_PATH", name]) => {
                self.set_path(
                    name,
                    &self.variables.get(variable).unwrap_or_default().text,
                    "DIRECTORY",
                );
            }
            ("cmake_path", ["SET", name, .., path]) | ("file", ["REAL_PATH", path, name, ..]) => {
                self.set_path(name, path, "ABSOLUTE")
            }
            ("cmake_parse_arguments", _) => {
                let prefix = if texts.first() == Some(&"PARSE_ARGV") {
                    texts.get(2)
                } else {
                    texts.first()
                };
                self.variables.add_prefix(prefix.unwrap_or(&""));
            }
            ("find_package", [name, rest @ ..]) => {
                let others = after(rest, "NAMES")
                    .iter()
                    .take_while(|text| !is_keyword(text));
                self.need(
                    NeedKind::Package,
                    &Vec::from_iter([name].into_iter().chain(others).copied()),
                    rest,
                    place,
                );
                self.variables.add_prefix(name);
                if (self.configuration.has_package)(name) {
                    self.variables
                        .set(&format!("{name}_FOUND"), CmakeValue::of("TRUE"));
                }
            }
            ("pkg_check_modules" | "pkg_search_module", [prefix, rest @ ..]) => {
                let modules = rest
                    .iter()
                    .filter(|text| !is_keyword(text))
                    .filter_map(|text| text.split(['<', '>', '=', ' ']).next());
                let modules =
                    Vec::from_iter(modules.filter(|name| name.starts_with(char::is_alphabetic)));
                for names in modules.chunks(if command == "pkg_check_modules" {
                    1
                } else {
                    modules.len().max(1)
                }) {
                    self.need(NeedKind::PkgConfig, names, rest, place);
                }
                self.variables.add_prefix(prefix);
            }
            ("find_program", [variable, rest @ ..]) => {
                let listed = after(rest, "NAMES")
                    .iter()
                    .take_while(|text| !is_keyword(text));
                let names = if rest.contains(&"NAMES") {
                    Vec::from_iter(listed.copied())
                } else {
                    Vec::from_iter(rest.first().copied())
                };
                if !self.configuration.options.contains_key(variable) {
                    self.need(NeedKind::Program, &names, rest, place);
                    self.variables.set(variable, CmakeValue::unknown());
                }
            }
            ("fetchcontent_declare", [name, rest @ ..]) => {
                self.download(NeedKind::FetchContent, name, rest, place)
            }
            ("externalproject_add", [name, rest @ ..]) => {
                self.download(NeedKind::ExternalProject, name, rest, place)
            }
            _ => self.note_other(command, &texts, place),
        }
    }

    fn note_other(&mut self, command: &str, texts: &[&str], place: Place<'_>) {
        let is_run = matches!(command, "execute_process" | "add_custom_command")
            || (command == "add_custom_target" && texts.contains(&"ALL"));
        for pair in texts
            .windows(2)
            .filter(|pair| is_run && pair[0] == "COMMAND" && pair[1].contains('/'))
        {
            if let Some(program) = self.in_source(pair[1]) {
                self.facts.programs.entry(program).or_insert_with(place);
            }
        }
        if ONLY_READING.iter().any(|start| command.starts_with(start)) {
            return;
        }
        let is_name = |text: &&&str| {
            text.bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        for name in texts
            .iter()
            .filter(is_name)
            .filter(|name| !self.configuration.options.contains_key(**name))
        {
            // A path that is only read here is worth more than the truth that it might have changed.
            let known = self
                .variables
                .get(name)
                .filter(|value| value.text.contains('/'));
            self.variables.set(
                name,
                CmakeValue {
                    is_possible: true,
                    ..known.unwrap_or_else(CmakeValue::unknown)
                },
            );
        }
    }

    fn set(&mut self, name: &str, words: &[CmakeValue]) {
        let position = |keyword: &str| words.iter().position(|word| word.text == keyword);
        match (position("CACHE"), position("PARENT_SCOPE")) {
            (Some(end), _) if position("FORCE").or(position("INTERNAL")).is_some() => self
                .variables
                .set_in_cache(name, list_of(&words[..end]), true),
            (Some(end), _) => self.declare(name, list_of(&words[..end])),
            (_, Some(end)) => self.variables.set_in_parent(name, list_of(&words[..end])),
            _ => self.variables.set(name, list_of(words)),
        }
    }

    fn declare(&mut self, name: &str, default: CmakeValue) {
        self.facts.options.insert(name.to_owned());
        self.variables.set_in_cache(name, default, false);
    }

    fn set_path(&mut self, name: &str, text: &str, part: &str) {
        let path = self.in_source(text).filter(|_| !text.contains(HOLE));
        let value = match part {
            "ABSOLUTE" | "REALPATH" => path,
            "DIRECTORY" | "PATH" => path.map(|path| normalized(&path.join(".."))),
            _ => None,
        };
        self.variables.set(
            name,
            value.map_or_else(CmakeValue::unknown, |path| absolute(&path)),
        );
    }

    fn need(&mut self, kind: NeedKind, names: &[&str], options: &[&str], place: Place<'_>) {
        let names = names
            .iter()
            .filter(|name| !name.contains(HOLE))
            .map(|name| (*name).to_owned());
        self.facts.add_need(
            kind,
            Need {
                names: names.collect(),
                is_required: options.contains(&"REQUIRED"),
                is_quiet: options.contains(&"QUIET"),
                is_conditional: self.undecided > 0,
                place: place(),
            },
        );
    }

    fn download(&mut self, kind: NeedKind, name: &str, texts: &[&str], place: Place<'_>) {
        if let ([repository, ..], [revision, ..]) =
            (after(texts, "GIT_REPOSITORY"), after(texts, "GIT_TAG"))
        {
            self.facts
                .revisions
                .insert((*repository).to_owned(), ((*revision).to_owned(), place()));
        }
        let is_given = self
            .configuration
            .options
            .contains_key(format!("FETCHCONTENT_SOURCE_DIR_{}", name.to_uppercase()).as_str())
            || (texts.contains(&"FIND_PACKAGE_ARGS") && (self.configuration.has_package)(name));
        if !is_given
            && texts
                .iter()
                .any(|text| ["GIT_REPOSITORY", "URL"].contains(text))
        {
            self.need(kind, &[name], &["REQUIRED"], place);
        }
        self.variables.add_prefix(name);
    }
}
