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

/// Gathers the tests of modules.
macro_rules! modules {
    ($($module:ident),* $(,)?) => {
        pub fn all() -> Vec<crate::Test> {
            [$($module::all),*].into_iter().flat_map(|all| all()).collect()
        }
    };
}

mod cli;
mod docs;
mod faults;
mod flake;
mod oracle;

modules! { cli, docs, faults, flake, oracle }

fn main() {
    let may_skip = std::env::var_os("ROCM_SCOPE_NO_SKIPS").is_none_or(|value| value.is_empty());
    let mut arguments = Arguments::from_args();
    // Many tests spend their time waiting, as for a server that is silent.
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    arguments.test_threads.get_or_insert(cores + 2);
    // Looking for what a test needs starts programs, so the filter comes first.
    let filter = arguments.filter.as_deref().unwrap_or_default();
    let chosen = all().into_iter().filter(|test| test.name.contains(filter));
    let trials = chosen.map(|test| test.into_trial(may_skip));
    libtest_mimic::run(&arguments, trials.collect()).exit();
}
