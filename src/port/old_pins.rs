//! Each package as it was before its pin last moved. Its patches of that time are against that release.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;

use super::jobs::Comparison;
use crate::git::work_tree::WorkTree;
use crate::model::build::Build;
use crate::model::{Origin, Package, Repo, Scope, Source};
use crate::nix_cli::scope_copy::ScopeCopy;
use crate::progress::Progress;
use crate::read::{ENTRY_FILE, Tree};
use crate::release::membership::packages_on_release;
use crate::text::Change;

pub struct OldPackage {
    pub source: Source,
    pub extra_sources: Vec<Source>,
    pub version: Option<String>,
    builds: Vec<Build>,
    /// `None` for the files on disk, whose pins this run moves.
    commit: Option<String>,
}

impl OldPackage {
    pub fn build_like(&self, build: &Build) -> Option<&Build> {
        self.builds.iter().find(|old| old.member == build.member)
    }
}

#[derive(Default)]
pub struct OldPins {
    formers: HashMap<String, OldPackage>,
    work_tree: Option<WorkTree>,
    /// That of the pin which moved first. `None` for the files on disk.
    oldest_commit: Option<String>,
}

/// A run that moves pins. `now` is then the scope that it is about to write.
#[derive(Clone, Copy)]
pub struct Start<'s> {
    pub tree: &'s Tree,
    pub scope: &'s Scope,
}

/// A package whose former pin is not found yet.
struct Sought<'s> {
    package: &'s Package,
    /// Whether to look past the last commit. One with a version of its own may have had that for years.
    is_in_history: bool,
}

fn pin_of(package: &Package) -> Option<(&Repo, &str)> {
    match package.known_source()?.origin.as_ref().ok()? {
        Origin::GitHub { repo, rev, .. } => Some((repo, &rev.text)),
        Origin::Url(_) => None,
    }
}

impl OldPins {
    pub fn find(
        tree: &Tree,
        now: &Scope,
        start: Option<Start<'_>>,
        comparison: &Comparison,
        progress: &dyn Progress,
    ) -> Self {
        let named = BTreeSet::from_iter(
            comparison
                .names
                .iter()
                .filter_map(|name| now.owner_of(name)),
        );
        let on_release = if named.is_empty() {
            packages_on_release(tree, now)
        } else {
            Vec::new()
        };
        let packages = now
            .without_aliases()
            .filter(|package| pin_of(package).is_some());
        let mut sought = Vec::from_iter(
            packages
                .filter(|package| named.is_empty() || named.contains(&package.name))
                .map(|package| Sought {
                    package,
                    is_in_history: !named.is_empty() || on_release.contains(&package.name.as_str()),
                }),
        );

        let mut found = Self::default();
        if let Some(start) = &start {
            found.take_from(start.scope, None, &mut sought);
        }
        let on_disk = start.map_or(tree, |start| start.tree);
        if let Some(work_tree) = WorkTree::around(&on_disk.root) {
            if let Err(error) = found.search(&work_tree, on_disk, sought) {
                progress.note(&format!("warning: git's history cannot be read; name the old release with --from: {error:#}"));
            }
            found.work_tree = Some(work_tree);
        }
        found
    }

    fn search(
        &mut self,
        work_tree: &WorkTree,
        on_disk: &Tree,
        mut sought: Vec<Sought<'_>>,
    ) -> Result<()> {
        let (mut changes, mut commit) = (Vec::new(), None::<String>);
        while !sought.is_empty()
            && let Some(step) = work_tree.step_back(&on_disk.root, commit.as_deref())?
        {
            // The evaluator would still find such a file on disk.
            let is_new = |file: &Path| {
                step.changes
                    .iter()
                    .any(|change| change.path == file && change.new.is_none())
            };
            if is_new(&on_disk.root.join(ENTRY_FILE)) {
                break;
            }
            let has_changes = !step.changes.is_empty();
            changes = Change::chain(changes, step.changes);
            // A commit that does not evaluate says nothing.
            if has_changes
                && let Ok(scope) = on_disk.after(&changes).and_then(|tree| tree.read_builds())
            {
                self.take_from(&scope, Some(&step.commit), &mut sought);
            }
            sought.retain(|sought| sought.is_in_history);
            commit = Some(step.commit);
        }
        Ok(())
    }

    /// Those that `scope` lacks or has at another pin are sought no longer.
    fn take_from(&mut self, scope: &Scope, commit: Option<&str>, sought: &mut Vec<Sought<'_>>) {
        sought.retain(|Sought { package, .. }| {
            let Some(earlier) = scope.package(&package.name) else {
                return false;
            };
            let Some(source) = earlier
                .known_source()
                .filter(|_| pin_of(earlier) != pin_of(package))
            else {
                return true;
            };
            let former = OldPackage {
                source: source.clone(),
                extra_sources: earlier.extra_sources.clone(),
                version: earlier.known_version().map(|version| version.text.clone()),
                builds: earlier.builds.clone(),
                commit: commit.map(str::to_owned),
            };
            self.oldest_commit.clone_from(&former.commit);
            self.formers.insert(package.name.clone(), former);
            false
        });
    }

    pub fn of(&self, package: &Package) -> Option<&OldPackage> {
        self.formers.get(&package.name)
    }

    pub fn is_unknown(&self) -> bool {
        self.formers.is_empty()
    }

    /// A copy of the scope at `root`, as it was before the first of these pins moved.
    pub fn old_scope(&self, root: &Path) -> Result<ScopeCopy> {
        let mut copy = ScopeCopy::of(root)?;
        if let Some((work_tree, commit)) = self.work_tree.as_ref().zip(self.oldest_commit.as_ref())
        {
            let mut changes = copy.copies_of(work_tree.changes_back_to(commit, root)?);
            changes.retain(|change| change.new.is_some() || change.path.exists());
            copy.write(&changes)?;
        }
        Ok(copy)
    }

    /// A file as it was then. `None` stands for the one on disk.
    pub fn file_of(&self, former: &OldPackage, path: &Path) -> Option<Vec<u8>> {
        self.work_tree
            .as_ref()?
            .file_at(former.commit.as_deref()?, path)
    }
}
