//! A new major release as stacked branches: for each tier, a `fork` and a `bump` of its packages.
//!
//! All of it happens in a copy of the scope. The user's files, index and `HEAD` stay as they are.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;

use crate::commands::bump::Bumper;
use crate::git::branches::Branch;
use crate::git::chain::CommitChain;
use crate::git::commits::PlannedCommit;
use crate::git::work_tree::WorkTree;
use crate::model::Scope;
use crate::nix_cli::scope_copy::ScopeCopy;
use crate::port::bump::BumpReport;
use crate::port::fork::{self, OldSet, PACKAGE_LIST};
use crate::read::{ENTRY_FILE, Tree};
use crate::release::membership::AMDS_PREFIXES;
use crate::release::{Request, Tag};
use crate::text::count;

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
    /// Whether it has hand commits.
    pub edited: bool,
    #[serde(skip)]
    base: String,
    #[serde(flatten)]
    pub report: BumpReport,
}

#[derive(Serialize)]
pub struct SeriesReport {
    pub release: String,
    /// The commit that the first part starts from.
    pub base: String,
    /// The new scope, from the top of the repository.
    #[serde(rename = "folder")]
    pub directory: PathBuf,
    pub parts: Vec<SeriesPart>,
}

impl SeriesReport {
    pub fn branches(&self) -> Vec<Branch> {
        let branch = |part: &SeriesPart| {
            Some(Branch {
                name: part.branch.clone(),
                commit: part.commit.clone()?,
                base: Some(part.base.clone()),
                is_edited: part.edited,
            })
        };
        self.parts.iter().filter_map(branch).collect()
    }
}

pub fn branch_directory(major: u64) -> String {
    format!("rocm{major}")
}

struct Stack<'s> {
    tree: &'s Tree,
    scope: &'s Scope,
    bumper: &'s Bumper<'s>,
    work_tree: &'s WorkTree,
    earlier: &'s [Branch],
    major: u64,
    /// For the whole set, with its release.
    request: Request,
    scope_copy: ScopeCopy,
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
    let (release, relocations) = bumper.mover().destination(tree, &scope, &request)?;
    let release = release.context("the set has no release")?;
    ensure!(
        Tag::parse(&release).is_some_and(|tag| tag.version.major == major),
        "the set would go to {release}, which is no release of ROCm {major}; name one with --to TAG"
    );
    request.relocations.extend(relocations);
    request.to = Some(release.clone());

    let chain = work_tree.chain_on(
        "HEAD",
        &Vec::from_iter(earlier.iter().map(|branch| branch.commit.clone())),
    )?;
    let (base, list) = (
        chain.tip.clone(),
        Some(work_tree.top.join(PACKAGE_LIST)).filter(|list| list.is_file()),
    );
    let scope_copy = ScopeCopy::of(&tree.root)?;
    scope_copy.use_git_directory(&work_tree.top, chain.own_git_directory())?;
    let mut stack = Stack {
        tree,
        scope: &scope,
        bumper,
        work_tree,
        earlier,
        major,
        request,
        scope_copy,
        ignored: fork::ignored_files(tree)?,
        chain,
        list,
    };
    stack.refuse_early(&tiers)?;
    let (mut parts, mut told) = (Vec::new(), BTreeSet::new());
    for (tier, number) in tiers.iter().zip(1..) {
        bumper.upstream.progress.note(&format!(
            "part {number} of {}: {}",
            tiers.len(),
            tier.join(" ")
        ));
        let mut part = stack.add(number, tier).map_err(|error| {
            anyhow!(
                "in part {number}: {}",
                stack.scope_copy.with_real_paths(&format!("{error:#}"))
            )
        })?;
        // `check` looks at the whole scope each time.
        part.report.keep_items(|item| !told.contains(&item.id));
        told.extend(
            part.report
                .update
                .diagnostics
                .iter()
                .map(|item| item.id.clone()),
        );
        parts.push(part);
    }
    let directory = tree
        .root
        .strip_prefix(&work_tree.top)?
        .join(major.to_string());
    Ok(SeriesReport {
        release,
        base,
        directory,
        parts,
    })
}

impl<'s> Stack<'s> {
    fn branch_name(&self, number: usize) -> String {
        format!("{}/{number:02}", branch_directory(self.major))
    }

    fn edited_branch(&self, number: usize) -> Option<&'s Branch> {
        let name = self.branch_name(number);
        self.earlier
            .iter()
            .find(|branch| branch.name == name && branch.is_edited)
    }

    /// With all that keeps a package which is not copied yet from moving.
    fn refuse_early(&self, tiers: &[Vec<&str>]) -> Result<()> {
        for branch in self.earlier.iter().filter(|branch| branch.is_edited) {
            ensure!(
                (1..=tiers.len()).any(|number| self.branch_name(number) == branch.name),
                "nothing was written, because {} has a commit that rocm-scope did not make, and the series now has {}; rename that branch",
                branch.name,
                count(tiers.len(), "part")
            );
        }
        let directory = self.tree.root.join(self.major.to_string());
        let copied = if directory.join(ENTRY_FILE).exists() {
            Tree::open(directory)?.read_scope()?
        } else {
            Scope::default()
        };
        let fresh = tiers
            .iter()
            .zip(1..)
            .filter(|(_, number)| self.edited_branch(*number).is_none());
        let names = fresh
            .flat_map(|(tier, _)| tier)
            .filter(|name| copied.package(name).is_none());
        let request = self.request_for(&Vec::from_iter(names.map(|name| (*name).to_owned())));
        if request.names.is_empty() {
            return Ok(());
        }
        self.bumper
            .mover()
            .refuse_early(self.tree, self.scope, request)
    }

    /// Takes all commits of the branch, into the copy too.
    fn restack(&mut self, branch: &Branch) -> Result<()> {
        let below = Vec::from_iter(self.earlier.iter().filter(|other| other.name < branch.name));
        let base = self.chain.tip.clone();
        self.chain.restack(branch, &below)?;
        let mut changes = self.work_tree.changes_between(&base, &self.chain.tip)?;
        self.list
            .take_if(|list| changes.iter().any(|change| change.path == *list));
        changes.retain(|change| change.path.starts_with(&self.tree.root));
        let mut changes = self.scope_copy.copies_of(changes);
        changes.retain(|change| change.new.is_some() || change.path.exists());
        self.scope_copy.write(&changes)?;
        self.scope_copy.take_written();
        Ok(())
    }

    /// Adds its files to the copy.
    fn copy_commit(&mut self, names: &[String]) -> Result<PlannedCommit> {
        let mut fork = fork::plan(
            &Tree::open(self.scope_copy.root())?,
            self.major,
            names,
            &self.ignored,
        )?;
        self.scope_copy.write(&fork.changes)?;
        (fork.directory, fork.changes) = (
            self.tree.root.join(self.major.to_string()),
            self.scope_copy.take_written(),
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
        let (base, edited) = (self.chain.tip.clone(), self.edited_branch(number));
        edited.map(|branch| self.restack(branch)).transpose()?;
        let copy = self.copy_commit(&packages)?;
        self.chain.add(&copy)?;
        let mut report = self.bump(&packages)?;
        report.update.moved.retain(|step| step.from != step.to);
        Ok(SeriesPart {
            number,
            branch: self.branch_name(number),
            commit: (self.chain.tip != base).then(|| self.chain.tip.clone()),
            packages,
            commits: self.chain.titles_since(&base)?,
            copies: !copy.changes.is_empty(),
            edited: edited.is_some(),
            base,
            report,
        })
    }

    fn bump(&mut self, packages: &[String]) -> Result<BumpReport> {
        let tree = Tree::open(self.scope_copy.root().join(self.major.to_string()))?;
        let mut request = self.request_for(packages);
        if request.names.is_empty() {
            return self.bumper.look_at(&tree);
        }
        if !request.relocations.is_empty() {
            // To follow a project again would undo hand edits of its source.
            let scope = tree.read_scope()?;
            request.relocations.retain(|relocation| {
                let source = scope
                    .package(&relocation.name)
                    .and_then(|package| package.known_source());
                !source
                    .and_then(|source| source.method())
                    .is_some_and(|method| method.sparse_checkout().contains(&relocation.path))
            });
        }
        let bump = self.bumper.prepare(&tree, request)?;
        for commit in bump.commits(&tree) {
            self.scope_copy.write(&commit.changes)?;
            self.chain.add(&PlannedCommit {
                changes: self.scope_copy.take_written(),
                ..commit
            })?;
        }
        Ok(bump.report)
    }
}
