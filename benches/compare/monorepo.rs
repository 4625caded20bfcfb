//! Generated monorepos, served from loopback.

use proptest::collection::vec;
use proptest::prelude::{Strategy, any};

use crate::support::github::GitHub;
use crate::support::scopes::{Scope, recipe};
use crate::support::seeded::samples;

pub const REPO: &str = "ROCm/mono";
pub const OLD_TAG: &str = "rocm-7.2.3";
pub const TAG: &str = "rocm-7.3.0";
const FILE_KIB: usize = 16;

#[derive(Clone, Copy)]
pub struct Shape {
    pub projects: usize,
    pub files_each: usize,
    /// In a directory that each package takes. As many are in one that none takes.
    pub shared_files: usize,
}

impl Shape {
    /// That of ROCm/rocm-systems in August 2025.
    pub const SEPARATE: Self = Self {
        projects: 12,
        files_each: 720,
        shared_files: 0,
    };

    pub fn sharing(projects: usize, scale: usize) -> Self {
        Self {
            projects,
            files_each: 40 * scale,
            shared_files: 400 * scale,
        }
    }

    pub fn directories_of(self, name: &str) -> Vec<String> {
        let shared = (self.shared_files > 0).then(|| "shared".to_owned());
        Vec::from_iter([format!("projects/{name}")].into_iter().chain(shared))
    }
}

impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mib = ((self.projects * self.files_each + 2 * self.shared_files) * FILE_KIB) >> 10;
        let shared = if self.shared_files > 0 {
            "a directory"
        } else {
            "nothing"
        };
        write!(
            f,
            "{} packages of {mib} MiB that share {shared}",
            self.projects
        )
    }
}

/// Text that compresses about as well as source code.
fn filler() -> impl Strategy<Value = String> {
    let line = any::<u16>().prop_map(|number| format!("value_{number:04x} = 1;\n"));
    vec(line, FILE_KIB << 6).prop_map(|lines| lines.concat())
}

pub struct Monorepo {
    pub shape: Shape,
    pub github: GitHub,
    pub scope: Scope,
    pub names: Vec<String>,
}

impl Monorepo {
    pub fn new(shape: Shape) -> Self {
        let (github, mut texts) = (GitHub::start(), samples(filler()));
        let names = Vec::from_iter((0..shape.projects).map(|index| format!("p{index}")));
        let repo = github.repo(REPO);
        let own = names
            .iter()
            .map(|name| (format!("projects/{name}"), shape.files_each));
        let others = ["shared", "unused"].map(|name| (name.to_owned(), shape.shared_files));
        for (directory, files) in own.chain(others).filter(|(_, files)| *files > 0) {
            for index in 0..files {
                let path = format!("{directory}/d{}/f{index}.cpp", index / 50);
                repo.file(&path, texts.next().unwrap());
            }
            repo.file(
                &format!("{directory}/CMakeLists.txt"),
                texts.next().unwrap(),
            );
        }
        repo.releases(&[OLD_TAG, TAG]).git(&["repack", "-adq"]);
        let recipe_of = |name| {
            let directories = shape.directories_of(name).join("\" \"");
            recipe(
                "mono",
                "7.2.3",
                &format!(r#"sparseCheckout = [ "{directories}" ];"#),
            )
        };
        let scope = Scope::inline(&Vec::from_iter(
            names.iter().map(|name| (name, recipe_of(name))),
        ));
        Self {
            shape,
            github,
            scope,
            names,
        }
    }
}
