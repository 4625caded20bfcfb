//! The order in which CMake would run a project's calls: directories, included files, conditions, loops and functions.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::condition::{Condition, Operand};
use super::facts::CmakeFacts;
use super::syntax::{Call, ParsedFiles};
use super::variables::{CmakeValue, Variables};
use crate::model::build::HOLE;
use crate::replay::Files;
use crate::text::normalized;

/// Stand for the directories of a real build.
const SOURCE: &str = "/<source>";
const BUILD: &str = "/<build>";
const MOST_CALLS: usize = 2_000_000;
const DEEPEST: usize = 100;
/// Recursion mostly has no end that can be decided, and asks for nothing new after its first round.
const MOST_NESTED_CALLS: usize = 2;
/// A longer loop is walked once, with its variable unknown.
const LONGEST_LOOP: usize = 64;

/// What CMake and nixpkgs' hook set on x86_64 Linux.
const PLATFORM: [(&str, &str); 12] = [
    ("UNIX", "1"),
    ("LINUX", "1"),
    ("CMAKE_HOST_UNIX", "1"),
    ("CMAKE_HOST_WIN32", ""),
    ("CMAKE_CROSSCOMPILING", "FALSE"),
    ("CMAKE_SYSTEM_NAME", "Linux"),
    ("CMAKE_HOST_SYSTEM_NAME", "Linux"),
    ("CMAKE_SYSTEM_PROCESSOR", "x86_64"),
    ("CMAKE_MODULE_PATH", ""),
    ("CMAKE_BINARY_DIR", BUILD),
    ("CMAKE_CURRENT_BINARY_DIR", BUILD),
    ("BUILD_TESTING", "OFF"),
];

pub struct Configuration<'c> {
    pub files: &'c Files<'c>,
    /// The directory of the top `CMakeLists.txt`.
    pub root: &'c Path,
    pub options: &'c BTreeMap<&'c str, &'c str>,
    /// Whether the recipe brings the package of this name.
    pub has_package: &'c dyn Fn(&str) -> bool,
    /// Whether the build may have the environment variable of this name.
    pub may_be_in_environment: &'c dyn Fn(&str) -> bool,
    pub parsed: &'c ParsedFiles,
}

/// Calls of one file.
#[derive(Clone)]
struct Block {
    file: Rc<Path>,
    calls: Rc<[Call]>,
    range: Range<usize>,
}

#[derive(Clone)]
struct Function {
    parameters: Vec<String>,
    body: Block,
    is_macro: bool,
}

#[derive(PartialEq)]
enum Flow {
    Next,
    Return,
}

pub(super) struct Walk<'c> {
    pub configuration: &'c Configuration<'c>,
    pub variables: Variables,
    pub facts: CmakeFacts,
    /// Below the top of the source.
    pub directory: PathBuf,
    /// How many conditions that cannot be decided are around the call at hand.
    pub undecided: usize,
    functions: HashMap<String, Function>,
    /// The functions that have been entered and not left.
    running: Vec<String>,
    depth: usize,
    calls_made: usize,
}

pub fn configure<'c>(configuration: &'c Configuration<'c>) -> CmakeFacts {
    let mut walk = Walk {
        configuration,
        variables: Variables::default(),
        facts: CmakeFacts::default(),
        directory: PathBuf::new(),
        undecided: 0,
        functions: HashMap::new(),
        running: Vec::new(),
        depth: 0,
        calls_made: 0,
    };
    walk.variables.enter();
    for (name, value) in PLATFORM.into_iter().chain(
        configuration
            .options
            .iter()
            .map(|(name, value)| (*name, *value)),
    ) {
        walk.variables.set(name, CmakeValue::of(value));
    }
    walk.variables
        .set("CMAKE_SOURCE_DIR", absolute(configuration.root));
    walk.enter_directory(configuration.root);
    walk.facts
}

pub(super) fn absolute(path: &Path) -> CmakeValue {
    CmakeValue::of(normalized(&Path::new(SOURCE).join(path)).to_string_lossy())
}

impl Block {
    /// The indexes of the branches of the block that starts at `start`, and last that of its end.
    fn parts(&self, start: usize) -> Vec<usize> {
        let name = self.calls[start].name.as_str();
        let (mut parts, mut depth) = (vec![start], 0);
        for index in start + 1..self.range.end {
            let other = self.calls[index].name.as_str();
            let is_end = other.strip_prefix("end") == Some(name);
            if depth == 0 && (is_end || (name == "if" && matches!(other, "elseif" | "else"))) {
                parts.push(index);
                if is_end {
                    return parts;
                }
            }
            depth = depth + usize::from(other == name) - usize::from(is_end);
        }
        parts.push(self.range.end);
        parts
    }

    fn between(&self, start: usize, end: usize) -> Self {
        Self {
            range: start + 1..end,
            ..self.clone()
        }
    }
}

impl Walk<'_> {
    /// The path of the repository that `text` names, as far as that is known.
    pub(super) fn in_source(&self, text: &str) -> Option<PathBuf> {
        if text.starts_with([HOLE, '$', '-']) {
            return None;
        }
        let whole = normalized(&Path::new(SOURCE).join(&self.directory).join(text));
        let known = whole
            .strip_prefix(SOURCE)
            .ok()?
            .iter()
            .take_while(|part| !part.to_string_lossy().contains([HOLE, '*']));
        Some(known.collect())
    }

    fn enter_directory(&mut self, directory: &Path) {
        let outer = std::mem::replace(&mut self.directory, directory.to_owned());
        self.variables.enter();
        self.variables
            .set("CMAKE_CURRENT_SOURCE_DIR", absolute(directory));
        self.run_file(&directory.join("CMakeLists.txt"));
        self.variables.leave();
        self.directory = outer;
    }

    fn run_file(&mut self, path: &Path) {
        let Some(code) = self.configuration.files.read(path) else {
            return;
        };
        self.facts.files.insert(path.to_owned());
        let calls = self.configuration.parsed.calls(code);
        let outer = self
            .variables
            .get("CMAKE_CURRENT_LIST_DIR")
            .unwrap_or_default();
        self.variables.set(
            "CMAKE_CURRENT_LIST_DIR",
            absolute(path.parent().unwrap_or(path)),
        );
        self.run(&Block {
            file: path.into(),
            range: 0..calls.len(),
            calls,
        });
        self.variables.set("CMAKE_CURRENT_LIST_DIR", outer);
    }

    fn run(&mut self, block: &Block) -> Flow {
        self.depth += 1;
        let (mut index, mut flow) = (block.range.start, Flow::Next);
        while index < block.range.end && flow == Flow::Next {
            self.calls_made += 1;
            self.facts.is_cut_short |= self.calls_made > MOST_CALLS;
            // A file may include itself.
            if self.facts.is_cut_short || self.depth > DEEPEST {
                break;
            }
            let call = &block.calls[index];
            if matches!(
                call.name.as_str(),
                "if" | "foreach" | "while" | "function" | "macro"
            ) {
                let parts = block.parts(index);
                flow = self.run_compound(block, &parts);
                index = parts[parts.len() - 1];
            } else {
                flow = self.run_call(call, &block.file);
            }
            index += 1;
        }
        self.depth -= 1;
        flow
    }

    fn run_undecided(&mut self, block: &Block) {
        let mark = self.variables.mark();
        self.undecided += 1;
        self.run(block);
        self.undecided -= 1;
        self.variables.doubt_since(mark);
    }

    fn run_compound(&mut self, block: &Block, parts: &[usize]) -> Flow {
        let (call, body) = (&block.calls[parts[0]], block.between(parts[0], parts[1]));
        let words = self.words(call);
        match (call.name.as_str(), words.as_slice()) {
            ("if", _) => return self.run_branches(block, parts),
            ("function" | "macro", [name, parameters @ ..]) => {
                let parameters = parameters
                    .iter()
                    .map(|parameter| parameter.text.clone())
                    .collect();
                self.functions.insert(
                    name.text.to_lowercase(),
                    Function {
                        parameters,
                        body,
                        is_macro: call.name == "macro",
                    },
                );
            }
            ("foreach", [variable, items @ ..]) => {
                for item in self.loop_items(items) {
                    self.variables.set(&variable.text, item);
                    self.run(&body);
                }
            }
            _ => self.run_undecided(&body),
        }
        Flow::Next
    }

    fn loop_items(&self, words: &[CmakeValue]) -> Vec<CmakeValue> {
        let items = match Vec::from_iter(words.iter().take(2).map(|word| word.text.as_str()))[..] {
            ["IN", "ITEMS"] => words[2..].to_vec(),
            ["IN", "LISTS"] => words[2..]
                .iter()
                .filter_map(|name| self.variables.get(&name.text))
                .flat_map(|list| items_of(&list))
                .collect(),
            ["IN" | "RANGE", ..] => vec![CmakeValue::unknown()],
            _ => words.to_vec(),
        };
        if items.len() > LONGEST_LOOP {
            vec![CmakeValue::unknown()]
        } else {
            items
        }
    }

    fn run_branches(&mut self, block: &Block, parts: &[usize]) -> Flow {
        let mut is_decided = true;
        for pair in parts.windows(2) {
            let (call, body) = (&block.calls[pair[0]], block.between(pair[0], pair[1]));
            match if call.name == "else" {
                Some(true)
            } else {
                self.truth(call)
            } {
                Some(false) => {}
                Some(true) if is_decided => return self.run(&body),
                truth => {
                    self.run_undecided(&body);
                    is_decided = false;
                    if truth.is_some() {
                        break;
                    }
                }
            }
        }
        Flow::Next
    }

    fn truth(&mut self, call: &Call) -> Option<bool> {
        let operands = call.arguments.iter().map(|argument| Operand {
            value: self.variables.expand(&argument.text),
            is_quoted: argument.is_quoted,
        });
        let files = self.configuration.files;
        let exists = |text: &str| {
            let path = self.in_source(text).filter(|_| text.starts_with(SOURCE))?;
            // What is outside the checkout would be there if the recipe took it.
            Some(files.exists(&path)).filter(|exists| *exists || files.cone().has_files_of(&path))
        };
        Condition {
            variables: &self.variables,
            exists: &exists,
            may_be_in_environment: self.configuration.may_be_in_environment,
        }
        .truth(&Vec::from_iter(operands))
    }

    fn words(&self, call: &Call) -> Vec<CmakeValue> {
        let mut words = Vec::new();
        for argument in &call.arguments {
            let value = self.variables.expand(&argument.text);
            if argument.is_quoted {
                words.push(value);
            } else {
                words.extend(items_of(&value));
            }
        }
        words
    }

    fn run_call(&mut self, call: &Call, file: &Path) -> Flow {
        let words = self.words(call);
        let place = || format!("{}:{}", file.display(), call.line);
        self.note_paths(&call.name, &words, &place);
        let first = words.first().map_or("", |word| word.text.as_str());
        match (call.name.as_str(), self.functions.get(&call.name)) {
            ("return", _) => return Flow::Return,
            ("add_subdirectory", _) => {
                if let Some(directory) = self.in_source(first).filter(|_| !first.contains(HOLE)) {
                    self.enter_directory(&directory);
                }
            }
            ("include", _) => {
                if let Some(file) = self.included(first) {
                    self.run_file(&file);
                }
            }
            ("find_package" | "find_program" | "option" | "set", _) | (_, None) => {
                self.note_command(&call.name, &words, &place)
            }
            (name, Some(_))
                if self
                    .running
                    .iter()
                    .filter(|running| *running == name)
                    .count()
                    >= MOST_NESTED_CALLS => {}
            (name, Some(function)) => {
                let function = function.clone();
                self.running.push(name.to_owned());
                let flow = self.call_function(&function, &words);
                self.running.pop();
                return flow;
            }
        }
        Flow::Next
    }

    fn included(&self, name: &str) -> Option<PathBuf> {
        let directories = self.variables.get("CMAKE_MODULE_PATH").unwrap_or_default();
        let modules = directories
            .text
            .split(';')
            .map(|directory| format!("{directory}/{name}.cmake"));
        let paths = modules
            .chain([name.to_owned()])
            .filter(|text| !text.contains(HOLE));
        paths
            .filter_map(|text| self.in_source(&text))
            .find(|path| self.configuration.files.read(path).is_some())
    }

    fn call_function(&mut self, function: &Function, words: &[CmakeValue]) -> Flow {
        if !function.is_macro {
            self.variables.enter();
        }
        for (index, word) in words.iter().enumerate() {
            self.variables.set(&format!("ARGV{index}"), word.clone());
        }
        for (name, word) in function.parameters.iter().zip(words) {
            self.variables.set(name, word.clone());
        }
        self.variables
            .set("ARGC", CmakeValue::of(words.len().to_string()));
        self.variables.set("ARGV", list_of(words));
        self.variables.set(
            "ARGN",
            list_of(words.get(function.parameters.len()..).unwrap_or_default()),
        );
        let flow = self.run(&function.body);
        if function.is_macro {
            return flow;
        }
        self.variables.leave();
        Flow::Next
    }
}

pub(super) fn items_of(list: &CmakeValue) -> Vec<CmakeValue> {
    let items = list.text.split(';').filter(|item| !item.is_empty());
    items
        .map(|item| CmakeValue {
            text: item.to_owned(),
            is_possible: list.is_possible,
        })
        .collect()
}

pub(super) fn list_of(items: &[CmakeValue]) -> CmakeValue {
    CmakeValue {
        text: Vec::from_iter(items.iter().map(|item| item.text.as_str())).join(";"),
        is_possible: items.iter().any(|item| item.is_possible),
    }
}
