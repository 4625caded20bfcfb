//! What a build does, in stdenv's order.

use super::shell::{self, Command};
use crate::model::build::{Build, Patch};
use crate::model::{Known, Traced};

const IN_THE_SOURCE: [&str; 4] = ["prePatch", "patchPhase", "postPatch", "preConfigure"];

pub enum Action<'b> {
    /// From `postUnpack` into the `sourceRoot`.
    EnterSource,
    /// A hook that runs once the build has begun to make files.
    EnterLaterPhase(&'b str),
    Apply(&'b Known<Patch>),
    /// With its script.
    Run(Command, &'b Traced),
}

pub fn actions_of(build: &Build) -> Vec<Action<'_>> {
    let commands = |name: &str| {
        build.scripts.get(name).into_iter().flat_map(|script| {
            let commands = shell::commands(&script.text).into_iter();
            commands.map(move |command| Action::Run(command, script))
        })
    };
    let mut actions = Vec::from_iter(commands("postUnpack"));
    actions.push(Action::EnterSource);
    for name in IN_THE_SOURCE {
        if name == "patchPhase" {
            actions.extend(build.patches.iter().map(Action::Apply));
        }
        actions.extend(commands(name));
    }
    for name in build.scripts.keys().map(String::as_str) {
        if name != "postUnpack" && !IN_THE_SOURCE.contains(&name) {
            actions.push(Action::EnterLaterPhase(name));
            actions.extend(commands(name));
        }
    }
    actions
}
