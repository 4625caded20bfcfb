//! `cp` from another source, as in `cp -r ${hip-common}/* hip/`.

use std::path::{Path, PathBuf};

use super::file_moves::MOST_COPIED_BYTES;
use super::shell::Command;
use super::steps::{Replay, Stage};
use super::{Action, FileEntry, Files, actions_of};
use crate::model::build::{Build, tree_mark};

/// The other source stands there while the command runs.
const MOUNT_POINT: &str = ".second-source";

/// Each file with its bytes and its mode.
pub struct TreeFiles(Vec<(PathBuf, Vec<u8>, u32)>);

impl TreeFiles {
    /// `None` for a source that is too large to be held in memory.
    pub fn read(files: &Files<'_>) -> Option<Self> {
        let sizes = files.sizes_below(Path::new(""));
        let is_small = sizes.values().sum::<u64>() <= MOST_COPIED_BYTES;
        let read = |path: PathBuf| {
            files
                .entry(&path)
                .map(|entry| (path, entry.bytes.to_vec(), entry.mode))
        };
        is_small.then(|| Self(sizes.into_keys().filter_map(read).collect()))
    }
}

/// Of the build's `named_trees`.
fn index_in(command: &Command, build: &Build) -> Option<usize> {
    let is_named = |index: &usize| {
        command
            .arguments()
            .iter()
            .any(|word| word.text.starts_with(&tree_mark(*index)))
    };
    let is_plain_copy = command.name() == "cp" && !command.is_conditional;
    (0..build.named_trees.len())
        .find(is_named)
        .filter(|_| is_plain_copy)
}

/// Those of the build's `named_trees` that it copies into its source.
pub fn copied_trees(build: &Build) -> Vec<usize> {
    let actions = if build.named_trees.is_empty() {
        Vec::new()
    } else {
        actions_of(build)
    };
    let early = actions
        .iter()
        .take_while(|action| !matches!(action, Action::EnterLaterPhase(_)));
    early
        .filter_map(|action| match action {
            Action::Run(command, _) => index_in(command, build),
            _ => None,
        })
        .collect()
}

impl Replay<'_> {
    /// Runs the command if it does, and that source is at hand.
    pub(super) fn copies_second_source(&mut self, command: &Command) -> bool {
        let (directory, name) = match (self.stage, &self.cwd) {
            (Stage::AboveSource, _) => {
                (PathBuf::from(MOUNT_POINT), format!("source/{MOUNT_POINT}"))
            }
            (_, Ok(cwd)) => (cwd.join(MOUNT_POINT), MOUNT_POINT.to_owned()),
            (_, Err(_)) => return false,
        };
        let at_hand = index_in(command, self.build)
            .and_then(|index| Some((index, (*self.trees.get(index)?)?)));
        let (Some((index, tree)), Ok(files)) = (at_hand, &mut self.files) else {
            return false;
        };
        for (path, bytes, mode) in &tree.0 {
            files.put(
                &directory.join(path),
                FileEntry::new(bytes.clone(), Some(*mode)),
            );
        }
        let mut local = command.clone();
        for word in &mut local.words {
            if let Some(rest) = word.text.strip_prefix(&tree_mark(index)) {
                word.text = format!("{name}{rest}");
            }
        }
        for trial in self.trials_of(|this| this.run(&local)) {
            trial.file = trial.file.take().map(|file| file.replace(MOUNT_POINT, "…"));
            trial.judgement.detail = trial.judgement.detail.replace(MOUNT_POINT, "…");
        }
        if let Ok(files) = &mut self.files {
            files.remove(&directory);
        }
        true
    }
}
