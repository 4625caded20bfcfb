//! Branches that the tool makes, and may make again. A ref under `MADE` vouches for each tip that has no hand commit.

use anyhow::{Result, ensure};

use super::work_tree::{WorkTree, git_command, output_of};

const MADE: &str = "refs/rocm-scope/made";
/// Has the commit that each branch was last stacked on.
const BASES: &str = "refs/rocm-scope/base";

pub struct Branch {
    pub name: String,
    pub commit: String,
    pub base: Option<String>,
    /// Whether it has a commit that the tool did not make. Then none of its commits is made anew.
    pub is_edited: bool,
}

impl WorkTree {
    fn refs_below(&self, directory: &str) -> Result<Vec<Branch>> {
        let listing = self.ask([
            "for-each-ref",
            "--format=%(objectname) %(refname)",
            directory,
        ])?;
        let refs = listing.lines().filter_map(|line| line.split_once(' '));
        Ok(refs
            .map(|(commit, name)| Branch {
                name: name.trim_start_matches("refs/heads/").to_owned(),
                commit: commit.to_owned(),
                base: None,
                is_edited: false,
            })
            .collect())
    }

    /// Their work trees have a detached `HEAD` meanwhile.
    fn branches_in_use_detached(&self) -> Result<Vec<String>> {
        let common = self.git_directory("--git-common-dir")?;
        let linked = common
            .join("worktrees")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let directories = linked.map(|entry| entry.path()).chain([common.clone()]);
        let files = directories.flat_map(|directory| {
            [
                "rebase-merge/head-name",
                "rebase-apply/head-name",
                "BISECT_START",
            ]
            .map(|file| directory.join(file))
        });
        let names = files.filter_map(|file| std::fs::read_to_string(file).ok());
        Ok(names
            .map(|name| name.trim_end().trim_start_matches("refs/heads/").to_owned())
            .collect())
    }

    /// Whether a branch or a tag that is not below `folder` has the commit. A detached `HEAD` keeps nothing.
    fn is_kept_outside(&self, directory: &str, commit: &str) -> Result<bool> {
        let kinds = ["refs/heads", "refs/remotes", "refs/tags"];
        let holders = self.ask(
            ["for-each-ref", "--format=%(refname)", "--contains", commit]
                .into_iter()
                .chain(kinds),
        )?;
        Ok(holders
            .lines()
            .any(|name| !name.starts_with(&format!("refs/heads/{directory}/"))))
    }

    /// The numbered branches `directory/01` and so on. It is an error if one may not be replaced.
    pub fn replaceable_branches(&self, directory: &str) -> Result<Vec<Branch>> {
        ensure!(
            self.commit_of(&format!("refs/heads/{directory}")).is_none(),
            "the branch {directory} is in the way of {directory}/01; rename it"
        );
        let mut branches = self.refs_below(&format!("refs/heads/{directory}/"))?;
        branches.retain(|branch| {
            branch.name[directory.len() + 1..]
                .bytes()
                .all(|byte| byte.is_ascii_digit())
        });
        let checkouts = self.ask(["worktree", "list", "--porcelain"])?;
        let being_rewritten = self.branches_in_use_detached()?;
        for Branch {
            name,
            commit,
            base,
            is_edited,
        } in &mut branches
        {
            ensure!(
                !being_rewritten.contains(name),
                "{name} is being rebased or bisected in a work tree; finish that first"
            );
            ensure!(
                !checkouts
                    .lines()
                    .any(|line| line == format!("branch refs/heads/{name}")),
                "{name} is checked out; switch to the branch that the series starts from"
            );
            let is_ours = self
                .commit_of(&format!("{MADE}/{directory}/{commit}"))
                .is_some();
            let is_merged = self.is_ancestor(commit, "HEAD");
            ensure!(
                is_ours || !is_merged || self.is_kept_outside(directory, commit)?,
                "nothing was written, because HEAD is on {name}, which has a commit that rocm-scope did not make ({commit:.12}); switch to the branch that the series starts from"
            );
            (*base, *is_edited) = (
                self.commit_of(&format!("{BASES}/{name}")),
                !is_ours && !is_merged,
            );
        }
        Ok(branches)
    }

    /// From `old` to `new`, unless one of them has moved meanwhile.
    pub fn replace_branches(&self, directory: &str, old: &[Branch], new: &[Branch]) -> Result<()> {
        let transaction = |lines: String| {
            output_of(
                &mut git_command(
                    &self.top,
                    ["update-ref", "-m", "rocm-scope series", "--stdin"],
                ),
                lines.as_bytes(),
            )
        };
        transaction(
            new.iter()
                .filter(|branch| !branch.is_edited)
                .map(|branch| format!("update {MADE}/{directory}/{0} {0}\n", branch.commit))
                .collect(),
        )?;

        let set = new.iter().map(|Branch { name, commit, .. }| {
            match old.iter().find(|earlier| earlier.name == *name) {
                Some(earlier) => format!("update refs/heads/{name} {commit} {}\n", earlier.commit),
                None => format!("create refs/heads/{name} {commit}\n"),
            }
        });
        let gone = old
            .iter()
            .filter(|earlier| new.iter().all(|branch| branch.name != earlier.name));
        let gone = gone.map(|Branch { name, commit, .. }| {
            format!("delete refs/heads/{name} {commit}\ndelete {BASES}/{name}\n")
        });
        let bases = new.iter().filter_map(|branch| {
            Some(format!(
                "update {BASES}/{} {}\n",
                branch.name,
                branch.base.as_ref()?
            ))
        });
        transaction(set.chain(gone).chain(bases).collect())?;

        let mut stale = self.refs_below(&format!("{MADE}/{directory}/"))?;
        stale.retain(|made| new.iter().all(|branch| branch.commit != made.commit));
        transaction(
            stale
                .iter()
                .map(|made| format!("delete {}\n", made.name))
                .collect(),
        )
        .map(drop)
    }
}
