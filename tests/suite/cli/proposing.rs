//! `scripts/propose-update`, which the scheduled workflow runs. Only `gh` is a stand-in.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::support::repo::Repo;
use crate::support::scopes::small_set;
use crate::support::{Outcome, PROJECT, assert_has, copy, read, replace_in, temp, write};

tests! {
    [] => [a_new_release_is_proposed_once_with_what_it_breaks],
}

fn a_new_release_is_proposed_once_with_what_it_breaks() {
    let ((github, scope), work) = (small_set(&[]), temp());
    replace_in(
        scope.recipe("half"),
        "pname",
        "postPatch = \"substituteInPlace RELEASES --replace-fail gone x\"; pname",
    );
    let [origin, clone] = ["origin", "clone"].map(|name| Repo::at(work.path().join(name)));
    copy(&scope.dir, clone.0.join("pkgs/rocm"));
    clone
        .release("start")
        .git(&["remote", "add", "origin", origin.0.to_str().unwrap()]);
    clone.git(&["config", "user.name", "test"]);
    clone.git(&["config", "user.email", "test@example.invalid"]);

    let (gh, asked) = (work.path().join("bin/gh"), work.path().join("bin/gh.asked"));
    write(
        &gh,
        r#"#!/bin/sh
if [ "$2" = list ]; then [ ! -e "$0.asked" ] || echo 1; exit; fi
[ ! -e "$0.down" ] || exit 1
{ echo "$@"; cat "$6"; } >>"$0.asked"
"#,
    );
    std::fs::set_permissions(&gh, PermissionsExt::from_mode(0o755)).unwrap();
    std::os::unix::fs::symlink(
        env!("CARGO_BIN_EXE_rocm-scope"),
        gh.with_file_name("rocm-scope"),
    )
    .unwrap();
    let propose = || {
        let mut command = Command::new(Path::new(PROJECT).join("scripts/propose-update"));
        command
            .arg("--git-url")
            .arg(github.repos_directory())
            .current_dir(&clone.0)
            .env("XDG_CACHE_HOME", github.cache());
        let path = format!(
            "{}/bin:{}",
            work.path().display(),
            std::env::var("PATH").unwrap()
        );
        Outcome::of(
            command
                .env("PATH", path)
                .env("GIT_CONFIG_GLOBAL", "/dev/null"),
        )
    };
    propose().ok();
    assert!(!asked.exists());

    scope.publish(&github, "rocm-", &["rocm-7.3.0"]);
    write(clone.0.join("RELEASES"), "an unrelated edit");
    let outage = gh.with_extension("down");
    write(&outage, "");
    propose().exits(1);
    std::fs::remove_file(outage).unwrap();
    propose().ok();
    assert_eq!(
        clone.git(&["status", "--short", "--branch"]),
        "## main\n M RELEASES"
    );
    assert!(
        !origin
            .git(&["log", "--all", "--patch"])
            .contains("unrelated")
    );
    let request = read(&asked);
    assert_has(
        &request,
        &[
            "pr create --title",
            "rocmPackages: 7.2.3 -> 7.3.0",
            "--draft",
            "\n## Testing\n",
            "- [ ] `half/default.nix:4`: `half: replacing \"gone\" in RELEASES: RELEASES does not have this text",
        ],
    );
    assert_has(
        &origin.git(&["log", "--all", "--patch", "-1", "--topo-order"]),
        &["+  version = \"7.3.0\""],
    );

    propose().ok().prints(&["already proposed"]);
    assert_eq!(read(asked), request);
}
