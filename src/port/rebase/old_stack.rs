//! The build at the old release, followed up to each patch that is still as it was then.

use super::stack::{Base, Release};
use crate::port::jobs::Job;
use crate::replay::diff::have_same_diffs;
use crate::replay::{Action, Application, Files, PatchBytes, Replay, actions_of};
use crate::upstream::OpenSource;

pub struct OldStack<'s> {
    replay: Replay<'s>,
    actions: Vec<Action<'s>>,
    performed: usize,
    bytes: PatchBytes<'s>,
    /// What is done to this copy does not reach the later patches.
    aside: Option<Files<'s>>,
}

impl<'s> OldStack<'s> {
    /// Where the old recipe or one of its patches is not known, today's stands for it. `None` if the pin has not moved.
    pub fn of(job: &'s Job<'s>, source: &'s OpenSource<'_>, bytes: PatchBytes<'s>) -> Option<Self> {
        let build = job
            .former_build()
            .filter(|build| build.patches.iter().all(Result::is_ok))
            .unwrap_or(job.build);
        Some(Self {
            replay: Replay::new(build, Ok(job.moved_from()?.unpacked(source)), bytes),
            actions: actions_of(build),
            performed: 0,
            bytes,
            aside: None,
        })
    }

    fn next_patch(&self, is_it: impl Fn(&[u8]) -> bool) -> Option<usize> {
        (self.performed..self.actions.len()).find(|index| {
            let call = self.replay.patch_call(&self.actions[*index]);
            call.is_some_and(|(patch, _)| (self.bytes)(patch).is_ok_and(|bytes| is_it(&bytes)))
        })
    }

    fn perform_until(&mut self, end: usize) {
        for action in self.actions.get(self.performed..end).unwrap_or_default() {
            self.replay.perform(action, &[]);
        }
        self.performed = self.performed.max(end);
    }

    /// Which release the patch with these bytes is against, and the old source just before it. `at_new` is how the pin gets it.
    pub fn reach(&mut self, bytes: &[u8], at_new: &Application) -> (Base, Option<Release<'_, 's>>) {
        let Some(index) = self.next_patch(|old| have_same_diffs(old, bytes)) else {
            return (Base::Pin, self.with_stranger(at_new));
        };
        self.perform_until(index);
        self.performed += 1;
        let application = self
            .replay
            .patch_call(&self.actions[index])
            .and_then(|(_, application)| application.ok());
        let release = application.zip(self.replay.files.as_mut().ok());
        (
            Base::Old,
            release.map(|(application, files)| Release { files, application }),
        )
    }

    /// For a patch that the old recipe did not have in this form.
    fn with_stranger(&mut self, at_new: &Application) -> Option<Release<'_, 's>> {
        let entry = self
            .actions
            .iter()
            .position(|action| matches!(action, Action::EnterSource));
        self.perform_until(self.next_patch(|_| true).or(entry.map(|index| index + 1))?);
        let files = self.aside.insert(self.replay.files.clone().ok()?);
        Some(Release {
            files,
            application: at_new.clone(),
        })
    }
}
