//! Follows a build from unpacking to configuring, and checks each step against the source.

use std::path::{Path, PathBuf};

use super::files::Files;
use super::patches::{Flags, try_patch};
use super::result::{Checked, Finding, Kind, Status};
use super::shell::{self, Command, Word};
use crate::scope::build::{Build, HOLE, Patch};
use crate::scope::model::Known;
use crate::syntax::places::normalized;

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

pub type PatchBytes<'p> = &'p dyn Fn(&Patch) -> Result<Vec<u8>, Finding>;

pub struct Steps<'s> {
    package: &'s str,
    /// The error says why there is no source to look at.
    files: Result<Files<'s>, String>,
    cwd: Result<PathBuf, String>,
    pushed: Vec<Result<PathBuf, String>>,
    /// Paths that commands which are not followed may have changed, each with that command.
    touched: Vec<(PathBuf, String)>,
    results: Vec<Checked>,
}

/// The folder that a build starts in, below the top of its source.
pub fn root_of(build: &Build) -> Result<PathBuf, String> {
    match &build.source_root {
        Ok(None) => Ok(PathBuf::new()),
        Ok(Some(root)) => {
            let below = root
                .text
                .trim_start_matches("./")
                .split_once('/')
                .map_or("", |(_, below)| below);
            if below.contains(HOLE) || root.text == "." {
                Err("its sourceRoot cannot be followed".to_owned())
            } else {
                Ok(normalized(Path::new(below)))
            }
        }
        Err(fault) => Err(format!("its sourceRoot is unknown: {}", fault.message)),
    }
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
        let touched = fetcher_script
            .map(|script| (PathBuf::new(), script.to_owned()))
            .into_iter()
            .collect();
        Self {
            package,
            files,
            cwd: Ok(PathBuf::new()),
            pushed: Vec::new(),
            touched,
            results: Vec::new(),
        }
    }

    pub fn follow(mut self, build: &Build, patch_bytes: PatchBytes<'_>) -> Vec<Checked> {
        let script = |name: &str| {
            build
                .scripts
                .iter()
                .find(|script| script.0 == name)
                .map_or("", |script| &script.1)
        };
        self.cwd = Err("it runs before the build enters its source".to_owned());
        self.script(script("postUnpack"));
        self.enter(build);
        self.script(script("prePatch"));
        let flags = build
            .patch_flags
            .as_ref()
            .map_err(|fault| format!("`patchFlags` is unknown: {}", fault.message))
            .and_then(|flags| Flags::parse(flags));
        let flags = flags.and_then(|flags| {
            if script("patchPhase").is_empty() {
                Ok(flags)
            } else {
                Err("the recipe has its own patchPhase".to_owned())
            }
        });
        build
            .patches
            .iter()
            .for_each(|patch| self.patch(patch, &flags, patch_bytes));
        AFTER_PATCHES
            .iter()
            .for_each(|name| self.script(script(name)));

        for (name, text) in build.scripts.iter().filter(|(name, _)| {
            !BEFORE_PATCHES.contains(&&**name) && !AFTER_PATCHES.contains(&&**name)
        }) {
            self.cwd = Err(format!(
                "it is in {name}, which works on what the build made"
            ));
            shell::commands(text)
                .iter()
                .filter(|command| {
                    command
                        .words
                        .first()
                        .is_some_and(|word| word.text == "substituteInPlace")
                })
                .for_each(|command| self.command(command));
        }
        self.results
    }

    fn report(&mut self, kind: Kind, item: &str, file: Option<&str>, finding: Finding) {
        self.results.push(Checked {
            package: self.package.to_owned(),
            kind,
            item: shown(item),
            file: file.map(shown),
            finding,
            patch: None,
        });
    }

    fn enter(&mut self, build: &Build) {
        self.cwd = Ok(PathBuf::new());
        let root = root_of(build);
        if root != Ok(PathBuf::new()) {
            let item = root.as_ref().map_or_else(
                |_| "sourceRoot".to_owned(),
                |root| root.display().to_string(),
            );
            let finding = root.clone().map_or_else(
                |reason| Finding::new(Status::Unchecked, reason),
                |root| {
                    self.existence(
                        &Word {
                            text: root.display().to_string(),
                            ..Word::default()
                        },
                        false,
                    )
                },
            );
            self.cwd = if finding.status == Status::Fails {
                Err("its sourceRoot does not exist".to_owned())
            } else {
                root
            };
            self.report(Kind::SourceRoot, &item, None, finding);
        }
    }

    /// The source and the current folder, or why a step cannot be checked.
    fn place(&mut self, is_conditional: bool) -> Result<(&mut Files<'s>, PathBuf), Finding> {
        let unchecked = |reason: &String| Finding::new(Status::Unchecked, reason);
        let place = (
            self.files.as_mut().map_err(|reason| unchecked(reason))?,
            self.cwd.as_ref().map_err(unchecked)?.clone(),
        );
        if is_conditional {
            Err(Finding::new(
                Status::Unchecked,
                "it is in a condition, a loop or a function",
            ))
        } else {
            Ok(place)
        }
    }

    /// A failure is no proof where a command that is not followed may have changed `path`.
    fn doubted(&self, path: Option<&Path>, finding: Finding) -> Finding {
        let path = path
            .zip(self.cwd.as_ref().ok())
            .map(|(path, cwd)| normalized(&cwd.join(path)));
        let culprit = self.touched.iter().find(|(touched, _)| {
            path.as_ref().map_or_else(
                || {
                    touched
                        .file_name()
                        .is_none_or(|name| finding.detail.contains(&*name.to_string_lossy()))
                },
                |path| path.starts_with(touched),
            )
        });
        match culprit.filter(|_| finding.status == Status::Fails) {
            Some((_, command)) => Finding {
                status: Status::Unchecked,
                detail: format!("{}, but {command} may have changed that", finding.detail),
                ..finding
            },
            None => finding,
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
                    Kind::Patch,
                    "patches",
                    None,
                    Finding::new(Status::Unchecked, &fault.message),
                );
            }
        };
        let fetched = if let Patch::Fetched(options) = patch {
            Some(&**options)
        } else {
            None
        };
        let tried = self.place(false).and_then(|(files, cwd)| {
            let flags = flags
                .as_ref()
                .map_err(|reason| Finding::new(Status::Unchecked, reason))?;
            Ok(try_patch(files, &cwd, &patch_bytes(patch)?, fetched, flags))
        });
        let finding = tried.map_or_else(|finding| finding, |finding| self.doubted(None, finding));
        self.results.push(Checked {
            package: self.package.to_owned(),
            kind: Kind::Patch,
            item: patch.name(),
            file: None,
            finding,
            patch: Some(patch.clone()),
        });
    }

    fn script(&mut self, script: &str) {
        shell::commands(script)
            .iter()
            .for_each(|command| self.command(command));
    }

    fn command(&mut self, command: &Command) {
        let (name, arguments) = command
            .words
            .split_first()
            .map_or((":", &[][..]), |(name, arguments)| (&name.text, arguments));
        command
            .written
            .iter()
            .for_each(|word| self.touch(word, "a redirection"));
        match name {
            "substituteInPlace" => self.substitute(arguments, command.is_conditional),
            "patchShebangs" => {
                for word in arguments.iter().filter(|word| !word.text.starts_with("--")) {
                    let finding = self.existence(word, command.is_conditional);
                    self.report(Kind::Shebangs, &word.text, None, finding);
                }
            }
            "cd" | "pushd" => {
                self.pushed
                    .extend((name == "pushd").then(|| self.cwd.clone()));
                let folder = arguments
                    .first()
                    .and_then(Word::known)
                    .filter(|folder| *folder != "-" && !command.is_conditional);
                self.cwd = self.cwd.clone().and_then(|cwd| {
                    Ok(cwd.join(
                        folder
                            .ok_or(format!("it comes after a `{name}` that cannot be followed"))?,
                    ))
                });
            }
            "popd" => self.cwd = self.pushed.pop().unwrap_or_else(|| self.cwd.clone()),
            _ if HARMLESS.contains(&name) || name.contains('=') => {}
            _ if name.starts_with(HOLE) => self
                .touched
                .push((PathBuf::new(), "code from outside the scope".to_owned())),
            _ => arguments
                .iter()
                .filter(|word| !word.text.starts_with('-'))
                .for_each(|word| self.touch(word, &format!("`{name}`"))),
        }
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
            self.touched.push((
                self.cwd
                    .as_ref()
                    .map_or_else(|_| PathBuf::new(), |cwd| normalized(&cwd.join(known))),
                command.to_owned(),
            ));
        }
    }

    fn paths(&mut self, word: &Word, is_conditional: bool) -> Result<Vec<PathBuf>, Finding> {
        let (files, cwd) = self.place(is_conditional)?;
        let name = word
            .known()
            .filter(|name| !name.starts_with('/'))
            .ok_or_else(|| {
                Finding::new(Status::Unchecked, "its path is known only during the build")
            })?;
        let found = if word.is_pattern {
            files.glob(&cwd, name)
        } else {
            Vec::from_iter(files.exists(&cwd.join(name)).then(|| name.into()))
        };
        if found.is_empty() {
            Err(self.doubted(
                Some(Path::new(name)),
                Finding::new(Status::Fails, format!("{name} does not exist")),
            ))
        } else {
            Ok(found)
        }
    }

    fn existence(&mut self, word: &Word, is_conditional: bool) -> Finding {
        self.paths(word, is_conditional)
            .err()
            .unwrap_or_else(|| Finding::new(Status::Applies, ""))
    }

    fn substitute(&mut self, arguments: &[Word], is_conditional: bool) {
        let (targets, mut options) = arguments.split_at(
            arguments
                .iter()
                .position(|word| word.text.starts_with("--"))
                .unwrap_or(arguments.len()),
        );
        while let [option, first, rest @ ..] = options {
            let (from, to, taken) = match (&*option.text, rest.first()) {
                ("--subst-var", _) => (format!("@{}@", first.text), HOLE.to_string(), 2),
                ("--subst-var-by", Some(value)) => {
                    (format!("@{}@", first.text), value.text.clone(), 3)
                }
                (name, Some(to)) if name.starts_with("--replace") => {
                    (first.text.clone(), to.text.clone(), 3)
                }
                _ => break,
            };
            for target in targets {
                match self.paths(target, is_conditional) {
                    Err(finding) => {
                        self.report(Kind::Replacement, &from, Some(&target.text), finding)
                    }
                    Ok(paths) => paths.iter().for_each(|path| {
                        let finding = self
                            .replace(path, &option.text, &from, &to)
                            .unwrap_or_else(|finding| finding);
                        self.report(
                            Kind::Replacement,
                            &from,
                            Some(&path.to_string_lossy()),
                            self.doubted(Some(path), finding),
                        );
                    }),
                }
            }
            options = &options[taken..];
        }
        if !options.is_empty() || targets.len() == arguments.len() {
            self.report(
                Kind::Replacement,
                "substituteInPlace",
                targets.first().map(|word| &*word.text),
                Finding::new(Status::Unchecked, "its arguments cannot be followed"),
            );
        }
    }

    fn replace(
        &mut self,
        path: &Path,
        option: &str,
        from: &str,
        to: &str,
    ) -> Result<Finding, Finding> {
        if from.contains(HOLE) {
            return Err(Finding::new(
                Status::Unchecked,
                "the text is known only during the build",
            ));
        }
        let (files, cwd) = self.place(false)?;
        let bytes = files.read(&cwd.join(path)).ok_or_else(|| {
            Finding::new(Status::Fails, format!("{} is not a file", path.display()))
        })?;
        let text = String::from_utf8_lossy(&bytes);
        if !from.is_empty() && text.contains(from) {
            files.write(&cwd.join(path), Some(text.replace(from, to).into_bytes()));
            return Ok(Finding::new(Status::Applies, ""));
        }
        let (status, effect) = match option {
            "--replace-fail" => (Status::Fails, ""),
            "--replace" | "--replace-warn" => (Status::Fails, ", of which the build only warns"),
            _ => (Status::Unchecked, ", which the recipe allows"),
        };
        Ok(Finding {
            excerpt: nearest_line(&text, from),
            ..Finding::new(
                status,
                format!("{} does not have this text{effect}", path.display()),
            )
        })
    }
}

/// The line that has most of the pairs of letters in the first line of `wanted`.
fn nearest_line(text: &str, wanted: &str) -> Option<String> {
    const LONGEST_SHOWN: usize = 300;
    let wanted = wanted.lines().find(|line| !line.trim().is_empty())?;
    let scored = text
        .lines()
        .enumerate()
        .map(|(index, line)| (strsim::sorensen_dice(line, wanted), index, line));
    let (_, index, line) = scored
        .filter(|(score, ..)| *score > 0.0)
        .min_by(|a, b| b.0.total_cmp(&a.0))?;
    Some(format!(
        "{}: {}",
        index + 1,
        line.trim().chars().take(LONGEST_SHOWN).collect::<String>()
    ))
}

pub fn are_alike(a: &Build, b: &Build) -> bool {
    let edits = |build: &Build| {
        Vec::from_iter(
            build
                .scripts
                .iter()
                .filter(|(name, _)| ["prePatch", "patchPhase", "postPatch"].contains(&&**name))
                .cloned(),
        )
    };
    let options = |build: &Build| build.settings.is_empty();
    root_of(a) == root_of(b)
        && a.patches == b.patches
        && edits(a) == edits(b)
        && options(a) == options(b)
}

/// The texts that a build puts into its source.
pub fn replacement_texts(build: &Build) -> Vec<String> {
    let commands = build
        .scripts
        .iter()
        .flat_map(|(_, script)| shell::commands(script));
    let texts = |command: Command| {
        Vec::from_iter(
            command
                .words
                .windows(3)
                .filter(|words| words[0].text.starts_with("--replace"))
                .map(|words| words[2].text.clone()),
        )
    };
    commands.flat_map(texts).collect()
}
