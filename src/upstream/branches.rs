//! Branches that the tool makes, and may make again. A ref under `MADE` vouches for each tip.

use anyhow::{Result, ensure};

use super::work_tree::{WorkTree, git_command, output_of};

const MADE: &str = "refs/rocm-scope/made";

pub struct Branch {
    pub name: String,
    pub commit: String,
}

impl WorkTree {
    fn refs_below(&self, folder: &str) -> Result<Vec<Branch>> {
        let listing = self.ask(["for-each-ref", "--format=%(objectname) %(refname)", folder])?;
        let refs = listing.lines().filter_map(|line| line.split_once(' '));
        Ok(refs
            .map(|(commit, name)| Branch {
                name: name.trim_start_matches("refs/heads/").to_owned(),
                commit: commit.to_owned(),
            })
            .collect())
    }

    /// The numbered branches `folder/01` and so on. It is an error if one may not be replaced.
    pub fn replaceable_branches(&self, folder: &str) -> Result<Vec<Branch>> {
        ensure!(
            self.commit_of(&format!("refs/heads/{folder}")).is_none(),
            "the branch {folder} is in the way of {folder}/01; rename it"
        );
        let mut branches = self.refs_below(&format!("refs/heads/{folder}/"))?;
        branches.retain(|branch| {
            branch.name[folder.len() + 1..]
                .bytes()
                .all(|byte| byte.is_ascii_digit())
        });
        let checkouts = self.ask(["worktree", "list", "--porcelain"])?;
        for Branch { name, commit } in &branches {
            ensure!(
                !checkouts
                    .lines()
                    .any(|line| line == format!("branch refs/heads/{name}")),
                "{name} is checked out; switch to the branch that the series starts from"
            );
            ensure!(
                self.commit_of(&format!("{MADE}/{folder}/{commit}"))
                    .is_some()
                    || self.is_in_head(commit),
                "nothing was written, because {name} has a commit that rocm-scope did not make ({commit:.12}); rename that branch, and pick its commits again afterwards"
            );
        }
        Ok(branches)
    }

    /// From `old` to `new`, unless one of them has moved meanwhile.
    pub fn replace_branches(&self, folder: &str, old: &[Branch], new: &[Branch]) -> Result<()> {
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
                .map(|branch| format!("update {MADE}/{folder}/{0} {0}\n", branch.commit))
                .collect(),
        )?;

        let set = new.iter().map(|Branch { name, commit }| {
            match old.iter().find(|earlier| earlier.name == *name) {
                Some(earlier) => format!("update refs/heads/{name} {commit} {}\n", earlier.commit),
                None => format!("create refs/heads/{name} {commit}\n"),
            }
        });
        let gone = old
            .iter()
            .filter(|earlier| new.iter().all(|branch| branch.name != earlier.name));
        transaction(
            set.chain(
                gone.map(|earlier| {
                    format!("delete refs/heads/{} {}\n", earlier.name, earlier.commit)
                }),
            )
            .collect(),
        )?;

        let mut stale = self.refs_below(&format!("{MADE}/{folder}/"))?;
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
