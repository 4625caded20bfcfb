//! Tests of the command line, against real git and real Nix.
//!
//! A test whose needs are not met is reported as ignored, with what it lacks; it never passes.
//! With `ROCM_SCOPE_NO_SKIPS` set, it fails.

mod support;

use libtest_mimic::{Arguments, Trial};
use support::needs::Need;

pub struct Test {
    name: String,
    needs: &'static [Need],
    run: Box<dyn FnOnce() + Send>,
}

impl Test {
    fn into_trial(self, may_skip: bool) -> Trial {
        let Self { name, needs, run } = self;
        match needs.iter().find(|need| !need.is_met()) {
            None => Trial::test(name, move || {
                run();
                Ok(())
            }),
            Some(need) => {
                let lacking = Trial::test(name, move || {
                    Err(format!("no {need:?}; see docs/development.md").into())
                });
                if may_skip {
                    lacking
                        .with_kind(format!("skipped: no {need:?}"))
                        .with_ignored_flag(true)
                } else {
                    lacking
                }
            }
        }
    }
}

/// Lists a module's tests, in groups by what they need.
macro_rules! tests {
    ($([$($need:ident),*] => [$($test:ident),* $(,)?]),* $(,)?) => {
        pub fn all() -> Vec<crate::Test> {
            let module = module_path!().trim_start_matches("suite::");
            let mut tests = Vec::new();
            $(
                let needs: &[crate::Need] = &[$(crate::Need::$need),*];
                $(tests.push(crate::Test { name: format!("{module}::{}", stringify!($test)), needs, run: Box::new($test) });)*
            )*
            tests
        }
    };
}

mod all_of_nixpkgs;
mod bad_input;
mod binaries_nix;
mod builders;
mod bump;
mod bump_edits;
mod check;
mod cherry_pick;
mod ck_nix;
mod ck_plan;
mod commit_tags;
mod compatibility;
mod differential;
mod docs;
mod docs_commands;
mod doctor;
mod downloads;
mod evaluator;
mod fake_gpu;
mod faults;
mod flake;
mod flake_bump;
mod fork;
mod generate;
mod gnu_patch;
mod gpu_programs;
mod gpus;
mod graph;
mod hashes;
mod host_builds;
mod kernel_packs;
mod kyojin;
mod libraries;
mod list;
mod llvm;
mod losses;
mod network;
mod nixos;
mod nixpkgs_recipes;
mod odd_files;
mod odd_text;
mod preflight;
mod proposing;
mod pytorch;
mod real_phases;
mod rebase;
mod recipes;
mod reruns;
mod retries;
mod sdk;
mod selftest;
mod series;
mod series_nixpkgs;
mod shards_files;
mod shards_nix;
mod surroundings;
mod syntax;
mod terminal;
mod transcripts;
mod two_releases;
mod update_binaries;
mod update_inline;
mod update_nix;
mod update_pins;
mod update_pytorch;
mod update_sdk;
mod whole_set;

fn main() {
    let modules = [
        all_of_nixpkgs::all,
        bad_input::all,
        binaries_nix::all,
        builders::all,
        bump::all,
        bump_edits::all,
        check::all,
        cherry_pick::all,
        ck_nix::all,
        ck_plan::all,
        commit_tags::all,
        compatibility::all,
        differential::all,
        docs::all,
        docs_commands::all,
        doctor::all,
        downloads::all,
        evaluator::all,
        fake_gpu::all,
        faults::all,
        flake::all,
        flake_bump::all,
        fork::all,
        generate::all,
        gnu_patch::all,
        gpu_programs::all,
        gpus::all,
        graph::all,
        hashes::all,
        host_builds::all,
        kernel_packs::all,
        kyojin::all,
        libraries::all,
        list::all,
        llvm::all,
        losses::all,
        network::all,
        nixos::all,
        nixpkgs_recipes::all,
        odd_files::all,
        odd_text::all,
        preflight::all,
        proposing::all,
        pytorch::all,
        real_phases::all,
        rebase::all,
        recipes::all,
        reruns::all,
        retries::all,
        sdk::all,
        selftest::all,
        series::all,
        series_nixpkgs::all,
        shards_files::all,
        shards_nix::all,
        surroundings::all,
        syntax::all,
        terminal::all,
        transcripts::all,
        two_releases::all,
        update_binaries::all,
        update_inline::all,
        update_nix::all,
        update_pins::all,
        update_pytorch::all,
        update_sdk::all,
        whole_set::all,
    ];
    let may_skip = std::env::var_os("ROCM_SCOPE_NO_SKIPS").is_none_or(|value| value.is_empty());
    let trials = modules
        .into_iter()
        .flat_map(|all| all())
        .map(|test| test.into_trial(may_skip));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
