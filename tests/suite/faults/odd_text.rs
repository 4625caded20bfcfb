//! Tags and paths that look like code stay data in Nix, in the shell and in git's arguments.

use serde_json::json;

use crate::support::github::GitHub;
use crate::support::scopes::{Scope, in_monorepo, small_set};
use crate::support::{Outcome, assert_has, nix, read, replace_in, snapshot, temp};

tests! {
    [] => [a_path_that_git_would_misread_is_refused, an_odd_target_is_refused, a_tag_is_no_option_and_no_path, the_next_command_is_quoted],
    [Nix] => [an_odd_tag_is_written_as_nix_reads_it, odd_paths_are_fetched_and_written_as_they_are],
}

/// What Nix gives the fetcher of `name`.
fn fetcher_arguments(scope: &Scope, name: &str) -> serde_json::Value {
    nix::eval(&format!(
        "import {} {{ stdenv.mkDerivation = f: let x = f x; in x; fetchFromGitHub = a: a // {{ name = \"source\"; }}; }}",
        scope.recipe(name).display()
    ))
}

fn an_odd_tag_is_written_as_nix_reads_it() {
    let tag = "rocm-7.3.0-${x}\"''$y";
    for literal in [r#""7.2.3";"#, "''7.2.3'';"] {
        let (github, scope) = small_set(&[tag]);
        replace_in(scope.recipe("clr"), r#""7.2.3";"#, literal);
        github.update(&scope.dir, &["--to", tag]).ok();
        for name in ["clr", "half"] {
            assert_eq!(fetcher_arguments(&scope, name)["src"]["rev"], tag);
            assert_eq!(scope.source(name, "rev"), tag);
        }
    }
}

fn odd_paths_are_fetched_and_written_as_they_are() {
    for path in [
        "projects/a b",
        "-p",
        "projects/${x}''",
        "a/\"quoted\"",
        "projects/back\\slash",
    ] {
        let (github, scope) = (
            GitHub::start(),
            Scope::inline(&[("clr", in_monorepo("old", "clr"))]),
        );
        let repo = github.repo("ROCm/new");
        repo.file(&format!("{path}/wanted"), "x")
            .file("projects/other/x", "")
            .release("rocm-7.2.3");
        github
            .update(&scope.dir, &["clr", &format!("--move=clr=new:{path}")])
            .ok();
        let written = fetcher_arguments(&scope, "clr");
        assert_eq!(
            written["src"]["sparseCheckout"],
            json!([path]),
            "{}",
            read(scope.recipe("clr"))
        );
        assert_eq!(written["sourceRoot"], format!("source/{path}"));

        let expected = temp();
        for file in [&format!("{path}/wanted"), "RELEASES"] {
            crate::support::copy(repo.0.join(file), expected.path().join(file));
        }
        assert_eq!(
            written["src"]["hash"],
            nix::hash("path", expected.path()),
            "{path}"
        );
    }
}

fn a_path_that_git_would_misread_is_refused() {
    for path in ["\"quoted\"", "projects/st*r", "!not"] {
        let (github, scope) = small_set(&[]);
        github
            .repo("ROCm/systems")
            .file(&format!("{path}/wanted"), "x")
            .release("rocm-7.3.0");
        github
            .update(&scope.dir, &[&format!("--move=half=systems:{path}")])
            .fails(&["as a sparse path"]);
    }
}

fn a_tag_is_no_option_and_no_path() {
    let (github, scope) = small_set(&[]);
    let (before, marker) = (snapshot(&scope.dir), scope.top.path().join("marker"));
    for tag in [
        &format!("--upload-pack=touch {}-7.3", marker.display()),
        "../../rocm-7.3.0",
        "rocm-7.3.0 x",
        "-7.3",
    ] {
        for names in [&[][..], &["clr"], &["half"]] {
            github
                .update(&scope.dir, &[names, &[&format!("--to={tag}")]].concat())
                .fails(&["7.3"]);
        }
    }
    assert_eq!(snapshot(scope.top.path()).len(), before.len());
    assert_eq!(snapshot(&scope.dir), before);
    github.assert_only_tags_were_listed();
}

fn an_odd_target_is_refused() {
    for target in [
        "gfx1151\"",
        "gfx1151${x}",
        "gfx1151:''",
        "../gfx1151",
        "-gfx1151",
        "gfx90a:xnack+$(x)",
    ] {
        for command in [&["shards"][..], &["ck", "plan"]] {
            let mut tool = crate::support::tool();
            let outcome =
                Outcome::of(tool.args(command).arg(format!("--targets={target}"))).exits(2);
            assert_has(&outcome.stderr, &[&format!("error: `{target}`")]);
            assert_eq!(outcome.stdout, "", "{target}");
        }
    }
}

fn the_next_command_is_quoted() {
    let (github, scope) = small_set(&["rocm-7.3.0"]);
    let directory = scope.dir.with_file_name("it's $HOME");
    std::fs::rename(&scope.dir, &directory).unwrap();
    let message = github.update(&directory, &[]).ok().stderr;
    let words = shlex::split(message.rsplit_once("run: ").unwrap().1).unwrap();
    assert_eq!(
        words,
        [
            "rocm-scope",
            "preflight",
            "--scope",
            directory.to_str().unwrap()
        ]
    );
}
