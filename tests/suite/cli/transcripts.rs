//! Each directory `tests/cases/<command>/<case>` is a test. `docs/development.md` describes them.

mod changes;
mod workspace;

use std::path::{Path, PathBuf};

use snapbox::assert::Action;
use snapbox::data::DataFormat;
use snapbox::{Assert, Data};

use self::workspace::{Step, Workspace};
use crate::Test;
use crate::support::{PROJECT, read};

const TRANSCRIPT: &str = "transcript.txt";
/// Input that several cases share. It holds no cases.
const BASES: &str = "bases";
/// Starts each line that is recorded. A person writes the others.
const INDENT: &str = "  ";

pub fn all() -> Vec<Test> {
    let commands = directories_in(&root()).filter(|directory| !directory.ends_with(BASES));
    let tests = Vec::from_iter(
        commands
            .flat_map(|directory| directories_in(&directory))
            .map(test_of),
    );
    assert!(!tests.is_empty(), "{} has no cases", root().display());
    tests
}

fn root() -> PathBuf {
    Path::new(PROJECT).join("tests/cases")
}

fn directories_in(parent: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    walkdir::WalkDir::new(parent)
        .min_depth(1)
        .max_depth(1)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.is_dir())
}

fn test_of(case: PathBuf) -> Test {
    let path = case.strip_prefix(root()).unwrap().to_string_lossy();
    Test {
        name: format!("cases::{}", path.replace('/', "::")),
        needs: &[],
        run: Box::new(move || assert_replays(&case)),
    }
}

fn assert_replays(case: &Path) {
    let file = case.join(TRANSCRIPT);
    let actual = replay(case, &read(&file));
    let action = match std::env::var_os("BLESS") {
        Some(_) => Action::Overwrite,
        None => Action::Verify,
    };
    // Raw, so that `...` and `[..]` are no wildcards and a backslash is no slash.
    let expected = Data::read_from(&file, Some(DataFormat::Text)).raw();
    Assert::new().action(action).eq(actual, expected);
}

/// The transcript with what its commands do now.
fn replay(case: &Path, transcript: &str) -> String {
    let written = Vec::from_iter(transcript.lines().filter(|line| !line.starts_with(INDENT)));
    assert!(
        written.iter().any(|line| runs_the_tool(line)),
        "the transcript never runs rocm-scope"
    );
    let bases = written
        .iter()
        .filter_map(|line| line.strip_prefix("base: "))
        .map(|name| root().join(BASES).join(name));
    let workspace = Workspace::new(bases.chain([case.to_owned()]));

    let mut replayed = String::new();
    for line in written {
        replayed += &format!("{line}\n");
        if let Some(arguments) = line.strip_prefix("$ release ") {
            let (repo, tags) = arguments.split_once(' ').expect("a repository and tags");
            tags.split(' ').for_each(|tag| workspace.release(repo, tag));
        } else if let Some(command) = line.strip_prefix("$ ") {
            replayed += &record(&workspace.run(command));
        }
    }
    replayed
}

fn runs_the_tool(line: &str) -> bool {
    line.starts_with("$ ") && line.split(' ').any(|word| word == "rocm-scope")
}

fn record(step: &Step) -> String {
    [
        section("stderr", &settle_progress(&step.stderr)),
        section("stdout", &step.stdout),
        section("changes", &step.changes),
        format!("{INDENT}exit {}\n", step.code),
    ]
    .concat()
}

fn section(title: &str, text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let visible = text.replace('\r', "[CR]").replace('\u{feff}', "[BOM]");
    let mut section = format!("{INDENT}{title}\n");
    for line in visible.lines() {
        let gap = if line.is_empty() { "" } else { " " };
        section += &format!("{INDENT}|{gap}{line}\n");
    }
    if !text.ends_with('\n') {
        section += &format!("{INDENT}no newline at the end\n");
    }
    section
}

fn is_from_a_thread(line: &str) -> bool {
    let verbs = [
        "checking out ",
        "getting the files of ",
        "fetching ",
        "getting the archive of ",
        "hashing ",
    ];
    verbs.iter().any(|verb| line.starts_with(verb))
}

/// Threads announce their work in any order, and on a slow machine again as `TITLE: STATUS`.
fn settle_progress(stderr: &str) -> String {
    let is_status = |line: &str| {
        line.starts_with("listing tags: ") || is_from_a_thread(line) && line.contains(": ")
    };
    let mut lines = Vec::from_iter(stderr.split_inclusive('\n').filter(|line| !is_status(line)));
    lines
        .chunk_by_mut(|a, b| is_from_a_thread(a) && is_from_a_thread(b))
        .for_each(<[_]>::sort_unstable);
    lines.concat()
}
