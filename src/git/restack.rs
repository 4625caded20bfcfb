//! Puts a branch that has been edited by hand on another base, as `git rebase` would.

use anyhow::{Context, Result, ensure};

use super::branches::Branch;
use super::chain::CommitChain;
use super::work_tree::git_in;

impl CommitChain<'_> {
    /// Adds the commits of `branch` that none of `below` has. One whose changes the tip has already is left out.
    pub fn restack(&mut self, branch: &Branch, below: &[&Branch]) -> Result<()> {
        let (
            work_tree,
            Branch {
                name,
                commit: top,
                base,
                ..
            },
        ) = (self.work_tree, branch);
        if work_tree.is_ancestor(&self.tip, top) {
            return self.reset(top.clone());
        }
        let excluded = below
            .iter()
            .map(|lower| lower.commit.as_str())
            .chain(base.as_deref());
        let listing = [
            "rev-list",
            "--reverse",
            "--topo-order",
            "--parents",
            top,
            "--not",
            "HEAD",
        ];
        for line in work_tree
            .ask(listing.into_iter().chain(excluded).chain(["--"]))?
            .lines()
        {
            let (commit, parents) = line.split_once(' ').unwrap_or((line, ""));
            let advice = format!(
                "rebase {name} on {:.12} yourself, and run this again",
                self.tip
            );
            ensure!(
                !parents.contains(' '),
                "{name} has the merge {commit:.12}, and its base has moved; {advice}"
            );
            self.pick(commit).with_context(|| {
                format!("the commit {commit:.12} of {name} conflicts with its new base; {advice}")
            })?;
        }
        Ok(())
    }

    fn pick(&mut self, commit: &str) -> Result<()> {
        let top = &self.work_tree.top;
        let patch = git_in(
            top,
            [
                "diff-tree",
                "--patch",
                "--binary",
                "--full-index",
                "--find-renames",
                "--no-commit-id",
                commit,
            ],
        )?;
        let before = self.git(["write-tree"], &[])?;
        if !patch.is_empty() {
            self.git(
                ["apply", "--cached", "--3way", "--whitespace=nowarn"],
                &patch,
            )?;
        }
        let tree = self.git(["write-tree"], &[])?;
        if tree == before && !patch.is_empty() {
            return Ok(());
        }
        let format = "--format=format:%an%x00%ae%x00%aD%x00%B";
        let shown =
            self.work_tree
                .ask(["log", "-1", "--no-show-signature", format, commit, "--"])?;
        let mut fields = shown.splitn(4, '\0');
        let author = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"]
            .map(|name| (name, fields.next().unwrap_or_default()));
        let tip = self.commit_tree(
            &tree,
            format!("{}\n", fields.next().unwrap_or_default()).as_bytes(),
            &author,
        )?;
        self.set_tip(tip)
    }

    /// Those of the commits after `base`, from the first to the last.
    pub fn titles_since(&self, base: &str) -> Result<Vec<String>> {
        let log = [
            "log",
            "--reverse",
            "--no-show-signature",
            "--format=%s",
            &self.tip,
            "--not",
            base,
            "--",
        ];
        Ok(self
            .work_tree
            .ask(log)?
            .lines()
            .map(str::to_owned)
            .collect())
    }
}
