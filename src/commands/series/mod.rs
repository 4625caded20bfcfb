//! A new major release as stacked branches: for each tier, a `fork` and a `bump` of its packages.
//!
//! All of it happens in a copy of the scope. The user's files, index and `HEAD` stay as they are.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;

use crate::commands::bump::{BumpReport, Bumper, Chore};
use crate::commands::fork::{self, OldSet, PACKAGE_LIST};
use crate::commands::update::foresight::foresee;
use crate::model::Scope;
use crate::read::Tree;
use crate::release::membership::AMDS_PREFIXES;
use crate::release::{Request, Tag};
use crate::upstream::branches::Branch;
use crate::upstream::commits::{CommitChain, PlannedCommit};
use crate::upstream::shadow::Shadow;
use crate::upstream::work_tree::WorkTree;

#[derive(Serialize)]
pub struct SeriesPart {
    pub number: usize,
    pub branch: String,
    /// `None` for a part that the base already has.
    pub commit: Option<String>,
    pub packages: Vec<String>,
    /// The titles, from the first commit to the last.
    pub commits: Vec<String>,
    pub copies: bool,
    #[serde(flatten)]
    pub report: BumpReport,
}

#[derive(Serialize)]
pub struct SeriesReport {
    pub release: String,
    /// The commit that the first part starts from.
    pub base: String,
    /// The new scope, from the top of the repository.
    pub folder: PathBuf,
    pub parts: Vec<SeriesPart>,
}

impl SeriesReport {
    pub fn branches(&self) -> Vec<Branch> {
        let branch = |part: &SeriesPart| {
            Some(Branch {
                name: part.branch.clone(),
                commit: part.commit.clone()?,
            })
        };
        self.parts.iter().filter_map(branch).collect()
    }
}

pub fn branch_folder(major: u64) -> String {
    format!("rocm{major}")
}

struct Stack<'s> {
    tree: &'s Tree,
    scope: &'s Scope,
    bumper: &'s Bumper<'s>,
    major: u64,
    /// For the whole set, with its release.
    request: Request,
    shadow: Shadow,
    ignored: Vec<PathBuf>,
    chain: CommitChain<'s>,
    /// nixpkgs' list of packages, until the new scope is in it.
    list: Option<PathBuf>,
}

/// Makes the commits, and moves no branch. Those of `earlier` are taken again where they are still right.
pub fn prepare(
    tree: &Tree,
    work_tree: &WorkTree,
    bumper: &Bumper<'_>,
    major: u64,
    mut request: Request,
    earlier: &[Branch],
) -> Result<SeriesReport> {
    let scope = fork::read_old_scope(tree)?;
    let tiers = OldSet::new(tree, &scope).tiers(&std::mem::take(&mut request.names))?;
    for name in request.hold.iter().chain(
        request
            .relocations
            .iter()
            .map(|relocation| &relocation.name),
    ) {
        scope.find_owner(name)?;
    }
    request.max_major.get_or_insert(major);
    if request.tag_prefixes.is_empty() {
        request.tag_prefixes = AMDS_PREFIXES.map(str::to_owned).to_vec();
    }
    let foresight = foresee(tree, bumper.upstream, &request)?;
    let release = foresight.release.context("the set has no release")?;
    ensure!(
        Tag::parse(&release).is_some_and(|tag| tag.version.major == major),
        "the set would go to {release}, which is no release of ROCm {major}; name one with --to TAG"
    );
    request.relocations.extend(foresight.relocations);
    request.to = Some(release.clone());

    let chain = work_tree.chain_on(
        "HEAD",
        &Vec::from_iter(earlier.iter().map(|branch| branch.commit.clone())),
    )?;
    let (base, list) = (
        chain.tip.clone(),
        Some(work_tree.top.join(PACKAGE_LIST)).filter(|list| list.is_file()),
    );
    let mut stack = Stack {
        tree,
        scope: &scope,
        bumper,
        major,
        request,
        shadow: Shadow::of(&tree.root)?,
        ignored: fork::ignored_files(tree)?,
        chain,
        list,
    };
    let mut parts: Vec<SeriesPart> = Vec::new();
    for (index, tier) in tiers.iter().enumerate() {
        let number = index + 1;
        bumper.upstream.progress.note(&format!(
            "part {number} of {}: {}",
            tiers.len(),
            tier.join(" ")
        ));
        let part = stack.add(number, tier);
        let mut part = part.map_err(|error| {
            anyhow!(
                "in part {number}: {}",
                stack.shadow.with_real_paths(&format!("{error:#}"))
            )
        })?;
        // `check` looks at the whole scope each time.
        let is_told = |chore: &Chore| {
            parts
                .iter()
                .flat_map(|earlier| &earlier.report.by_hand)
                .any(|told| {
                    (&told.package, &told.file, told.line)
                        == (&chore.package, &chore.file, chore.line)
                })
        };
        part.report.by_hand.retain(|chore| !is_told(chore));
        parts.push(part);
    }
    let folder = tree
        .root
        .strip_prefix(&work_tree.top)?
        .join(major.to_string());
    Ok(SeriesReport {
        release,
        base,
        folder,
        parts,
    })
}

impl Stack<'_> {
    /// Adds its files to the copy.
    fn copy_commit(&mut self, names: &[String]) -> Result<PlannedCommit> {
        let mut fork = fork::plan(
            &Tree::open(self.shadow.root())?,
            self.major,
            names,
            &self.ignored,
        )?;
        self.shadow.write(&fork.changes)?;
        (fork.folder, fork.changes) = (
            self.tree.root.join(self.major.to_string()),
            self.shadow.take_written(),
        );
        if let Some(list) = self.list.take() {
            fork.register(&list)?;
        }
        Ok(fork.commit())
    }

    fn request_for(&self, names: &[String]) -> Request {
        let is_here = |name: &String| {
            self.scope
                .owner_of(name)
                .is_some_and(|owner| names.contains(owner))
        };
        let held = Vec::from_iter(
            self.request
                .hold
                .iter()
                .filter_map(|name| self.scope.package(self.scope.owner_of(name)?)),
        );
        let is_held = |name: &String| {
            self.scope.package(name).is_some_and(|package| {
                held.iter()
                    .any(|held| held.name == *name || held.shares_source_with(package))
            })
        };
        let mut request = Request {
            names: names.to_vec(),
            hold: Vec::new(),
            ..self.request.clone()
        };
        request.names.retain(|name| !is_held(name));
        request
            .relocations
            .retain(|relocation| is_here(&relocation.name));
        request
    }

    fn add(&mut self, number: usize, tier: &[&str]) -> Result<SeriesPart> {
        let packages = Vec::from_iter(tier.iter().map(|name| (*name).to_owned()));
        let mut commits = vec![self.copy_commit(&packages)?];
        let copies = !commits[0].changes.is_empty();

        let tree = Tree::open(self.shadow.root().join(self.major.to_string()))?;
        let request = self.request_for(&packages);
        let report = if request.names.is_empty() {
            self.bumper.look_at(&tree)?
        } else {
            let bump = self.bumper.prepare(&tree, request)?;
            for commit in bump.commits {
                self.shadow.write(&commit.changes)?;
                commits.push(PlannedCommit {
                    changes: self.shadow.take_written(),
                    ..commit
                });
            }
            bump.report
        };
        commits.retain(|commit| !commit.changes.is_empty());
        commits
            .iter()
            .try_for_each(|commit| self.chain.add(commit))?;
        Ok(SeriesPart {
            number,
            branch: format!("{}/{number:02}", branch_folder(self.major)),
            commit: (!commits.is_empty()).then(|| self.chain.tip.clone()),
            packages,
            commits: commits.iter().map(PlannedCommit::title).collect(),
            copies,
            report,
        })
    }
}
