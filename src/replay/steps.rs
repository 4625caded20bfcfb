//! Follows a build from unpacking to configuring, and checks each step against the source.

use std::path::{Path, PathBuf};

use super::patches::{Flags, try_patch};
use super::shell::{self, Command, Word};
use super::substitution::{Replacement, Substitution};
use super::{CheckedStep, Files, Judgement, Status, StepKind};
use crate::model::Known;
use crate::model::build::{Build, HOLE, Patch};
use crate::text::normalized;

const BEFORE_PATCHES: [&str; 2] = ["postUnpack", "prePatch"];
const AFTER_PATCHES: [&str; 3] = ["patchPhase", "postPatch", "preConfigure"];
/// These change no file's text, and make no file appear.
const HARMLESS: [&str; 14] = [
    ":",
    "[",
    "[[",
    "appendToVar",
    "cat",
    "chmod",
    "echo",
    "export",
    "grep",
    "local",
    "printf",
    "runHook",
    "set",
    "test",
];

pub type PatchBytes<'p> = &'p mut dyn FnMut(&Patch) -> Result<Vec<u8>, Judgement>;

pub struct Steps<'s> {
    package: &'s str,
    /// The error says why there is no source to look at.
    files: Result<Files<'s>, String>,
    cwd: Result<PathBuf, String>,
    pushed: Vec<Result<PathBuf, String>>,
    touched: Vec<Touched>,
    results: Vec<CheckedStep>,
}

/// A path that something which is not followed may have changed. The empty one stands for all.
struct Touched {
    path: PathBuf,
    by: String,
}

impl Touched {
    fn everything(by: &str) -> Self {
        Self {
            path: PathBuf::new(),
            by: by.to_owned(),
        }
    }

    /// Without a `path`, the judgement's own words tell which files it is about.
    fn may_explain(&self, path: Option<&Path>, judgement: &Judgement) -> bool {
        match path {
            Some(path) => path.starts_with(&self.path),
            None => self
                .path
                .file_name()
                .is_none_or(|name| judgement.detail.contains(&*name.to_string_lossy())),
        }
    }
}

/// The error says why the patches cannot be tried.
fn patch_flags(build: &Build) -> Result<Flags, String> {
    let flags = match &build.patch_flags {
        Ok(flags) => Flags::parse(flags)?,
        Err(fault) => return Err(format!("`patchFlags` is unknown: {}", fault.message)),
    };
    if !build.script("patchPhase").is_empty() {
        return Err("the recipe has its own patchPhase".to_owned());
    }
    Ok(flags)
}

fn shown(text: &str) -> String {
    text.replace(HOLE, "…")
}

impl<'s> Steps<'s> {
    /// `fetcher_script` names what changes the source before the build sees it.
    pub fn new(
        package: &'s str,
        files: Result<Files<'s>, String>,
        fetcher_script: Option<&str>,
    ) -> Self {
        let touched = Vec::from_iter(fetcher_script.map(Touched::everything));
        Self {
            package,
            files,
            cwd: Ok(PathBuf::new()),
            pushed: Vec::new(),
            touched,
            results: Vec::new(),
        }
    }

    pub fn follow(mut self, build: &Build, patch_bytes: PatchBytes<'_>) -> Vec<CheckedStep> {
        self.cwd = Err("it runs before the build enters its source".to_owned());
        self.script(build.script("postUnpack"));
        self.enter(build);
        self.script(build.script("prePatch"));
        let flags = patch_flags(build);
        for patch in &build.patches {
            self.patch(patch, &flags, patch_bytes);
        }
        for name in AFTER_PATCHES {
            self.script(build.script(name));
        }

        for (name, script) in &build.scripts {
            if BEFORE_PATCHES.contains(&name.as_str()) || AFTER_PATCHES.contains(&name.as_str()) {
                continue;
            }
            self.cwd = Err(format!(
                "it is in {name}, which works on what the build made"
            ));
            for command in shell::commands(script) {
                if command.name() == "substituteInPlace" {
                    self.command(&command);
                }
            }
        }
        self.results
    }

    fn report(&mut self, kind: StepKind, item: &str, file: Option<&str>, judgement: Judgement) {
        self.results.push(CheckedStep {
            package: self.package.to_owned(),
            kind,
            item: shown(item),
            file: file.map(shown),
            judgement,
            patch: None,
        });
    }

    fn enter(&mut self, build: &Build) {
        self.cwd = Ok(PathBuf::new());
        let root = match build.root() {
            Ok(root) if root.as_os_str().is_empty() => return,
            Ok(root) => root,
            Err(reason) => {
                self.report(
                    StepKind::SourceRoot,
                    "sourceRoot",
                    None,
                    Judgement::new(Status::Unchecked, &reason),
                );
                self.cwd = Err(reason);
                return;
            }
        };
        let word = Word {
            text: root.display().to_string(),
            ..Word::default()
        };
        let judgement = self.existence(&word, false);
        self.cwd = match judgement.status {
            Status::Fails => Err("its sourceRoot does not exist".to_owned()),
            _ => Ok(root),
        };
        self.report(StepKind::SourceRoot, &word.text, None, judgement);
    }

    /// The source and the current folder, or why a step cannot be checked.
    fn place(&mut self, is_conditional: bool) -> Result<(&mut Files<'s>, PathBuf), Judgement> {
        let unchecked = |reason: &String| Judgement::new(Status::Unchecked, reason);
        let place = (
            self.files.as_mut().map_err(|reason| unchecked(reason))?,
            self.cwd.as_ref().map_err(unchecked)?.clone(),
        );
        if is_conditional {
            Err(Judgement::new(
                Status::Unchecked,
                "it is in a condition, a loop or a function",
            ))
        } else {
            Ok(place)
        }
    }

    /// A failure is no proof where a command that is not followed may have changed `path`.
    fn doubted(&self, path: Option<&Path>, judgement: Judgement) -> Judgement {
        let path = path
            .zip(self.cwd.as_ref().ok())
            .map(|(path, cwd)| normalized(&cwd.join(path)));
        let culprit = self
            .touched
            .iter()
            .find(|touched| touched.may_explain(path.as_deref(), &judgement));
        match culprit.filter(|_| judgement.status == Status::Fails) {
            Some(Touched { by, .. }) => Judgement {
                status: Status::Unchecked,
                detail: format!("{}, but {by} may have changed that", judgement.detail),
                ..judgement
            },
            None => judgement,
        }
    }

    fn patch(
        &mut self,
        patch: &Known<Patch>,
        flags: &Result<Flags, String>,
        patch_bytes: PatchBytes<'_>,
    ) {
        let patch = match patch {
            Ok(patch) => patch,
            Err(fault) => {
                return self.report(
                    StepKind::Patch,
                    "patches",
                    None,
                    Judgement::new(Status::Unchecked, &fault.message),
                );
            }
        };
        let fetched = if let Patch::Remote(options) = patch {
            Some(&**options)
        } else {
            None
        };
        let tried = self.place(false).and_then(|(files, cwd)| {
            let flags = flags
                .as_ref()
                .map_err(|reason| Judgement::new(Status::Unchecked, reason))?;
            Ok(try_patch(files, &cwd, &patch_bytes(patch)?, fetched, flags))
        });
        let judgement = tried.map_or_else(
            |judgement| judgement,
            |judgement| self.doubted(None, judgement),
        );
        self.results.push(CheckedStep {
            package: self.package.to_owned(),
            kind: StepKind::Patch,
            item: patch.name(),
            file: None,
            judgement,
            patch: Some(patch.clone()),
        });
    }

    fn script(&mut self, script: &str) {
        shell::commands(script)
            .iter()
            .for_each(|command| self.command(command));
    }

    fn command(&mut self, command: &Command) {
        let (name, arguments) = (command.name(), command.arguments());
        command
            .written
            .iter()
            .for_each(|word| self.touch(word, "a redirection"));
        match name {
            "substituteInPlace" => self.substitute(arguments, command.is_conditional),
            "patchShebangs" => {
                for word in arguments.iter().filter(|word| !word.text.starts_with("--")) {
                    let judgement = self.existence(word, command.is_conditional);
                    self.report(StepKind::Shebangs, &word.text, None, judgement);
                }
            }
            "cd" => self.change_folder(command),
            "pushd" => {
                self.pushed.push(self.cwd.clone());
                self.change_folder(command);
            }
            "popd" => self.cwd = self.pushed.pop().unwrap_or_else(|| self.cwd.clone()),
            _ if HARMLESS.contains(&name) || name.contains('=') => {}
            _ if name.starts_with(HOLE) => self
                .touched
                .push(Touched::everything("code from outside the scope")),
            _ => arguments
                .iter()
                .filter(|word| !word.text.starts_with('-'))
                .for_each(|word| self.touch(word, &format!("`{name}`"))),
        }
    }

    fn change_folder(&mut self, command: &Command) {
        let Ok(cwd) = &self.cwd else { return };
        self.cwd = match command.arguments().first().and_then(Word::known) {
            Some(folder) if folder != "-" && !command.is_conditional => Ok(cwd.join(folder)),
            _ => Err(format!(
                "it comes after a `{}` that cannot be followed",
                command.name()
            )),
        };
    }

    fn touch(&mut self, word: &Word, command: &str) {
        // What starts with a store path is outside the source.
        let is_outside = word.text.starts_with(HOLE)
            && word.variable.as_deref().is_none_or(|name| name == "out");
        let known = word.text.find([HOLE, '*', '?']).map_or(&*word.text, |end| {
            word.text[..end]
                .rsplit_once('/')
                .map_or("", |(folder, _)| folder)
        });
        if !is_outside {
            let path = self
                .cwd
                .as_ref()
                .map_or_else(|_| PathBuf::new(), |cwd| normalized(&cwd.join(known)));
            self.touched.push(Touched {
                path,
                by: command.to_owned(),
            });
        }
    }

    fn paths(&mut self, word: &Word, is_conditional: bool) -> Result<Vec<PathBuf>, Judgement> {
        let (files, cwd) = self.place(is_conditional)?;
        let name = word
            .known()
            .filter(|name| !name.starts_with('/'))
            .ok_or_else(|| {
                Judgement::new(Status::Unchecked, "its path is known only during the build")
            })?;
        let found = if word.is_pattern {
            files.glob(&cwd, name)
        } else {
            Vec::from_iter(files.exists(&cwd.join(name)).then(|| name.into()))
        };
        if found.is_empty() {
            Err(self.doubted(
                Some(Path::new(name)),
                Judgement::new(Status::Fails, format!("{name} does not exist")),
            ))
        } else {
            Ok(found)
        }
    }

    fn existence(&mut self, word: &Word, is_conditional: bool) -> Judgement {
        self.paths(word, is_conditional)
            .err()
            .unwrap_or_else(|| Judgement::new(Status::Applies, ""))
    }

    fn substitute(&mut self, arguments: &[Word], is_conditional: bool) {
        let Substitution {
            files,
            replacements,
            is_understood,
        } = Substitution::parse(arguments);
        for replacement in &replacements {
            for word in files {
                self.replace_in_each(word, replacement, is_conditional);
            }
        }
        if !is_understood {
            let file = files.first().map(|word| word.text.as_str());
            let judgement = Judgement::new(Status::Unchecked, "its arguments cannot be followed");
            self.report(StepKind::Replacement, "substituteInPlace", file, judgement);
        }
    }

    fn replace_in_each(&mut self, word: &Word, replacement: &Replacement, is_conditional: bool) {
        let paths = match self.paths(word, is_conditional) {
            Ok(paths) => paths,
            Err(judgement) => {
                return self.report(
                    StepKind::Replacement,
                    &replacement.from,
                    Some(&word.text),
                    judgement,
                );
            }
        };
        for path in paths {
            let judgement = match self.replace(&path, replacement) {
                Ok(()) => Judgement::new(Status::Applies, ""),
                Err(judgement) => self.doubted(Some(&path), judgement),
            };
            self.report(
                StepKind::Replacement,
                &replacement.from,
                Some(&path.to_string_lossy()),
                judgement,
            );
        }
    }

    fn replace(&mut self, path: &Path, replacement: &Replacement) -> Result<(), Judgement> {
        let Replacement { from, to, .. } = replacement;
        if from.contains(HOLE) {
            return Err(Judgement::new(
                Status::Unchecked,
                "the text is known only during the build",
            ));
        }
        let (files, cwd) = self.place(false)?;
        let name = path.to_string_lossy();
        let Some(bytes) = files.read(&cwd.join(path)) else {
            return Err(Judgement::new(
                Status::Fails,
                format!("{name} is not a file"),
            ));
        };
        let text = String::from_utf8_lossy(&bytes);
        if from.is_empty() || !text.contains(from) {
            return Err(replacement.mismatch(&name, &text));
        }
        files.write(&cwd.join(path), Some(text.replace(from, to).into_bytes()));
        Ok(())
    }
}
