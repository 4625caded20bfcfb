//! `build`, with real Nix. `scripts/host-builds broken-builds` tries it on ROCm's own sources.

use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use crate::support::builds::{BuildableScope, recipe, result_of, statuses};
use crate::support::{Outcome, PROJECT, assert_has, nix, read, replace_in, tool, write};

tests! {
    [Nixpkgs] => [
        a_set_is_built_explained_and_then_fixed,
        an_error_of_evaluation_fails_one_package,
        a_patch_that_fails_is_found_before_anything_is_built,
        what_nix_objects_to_is_named_and_stops_nothing_else,
        a_lost_download_a_huge_library_and_a_timeout_are_named,
        an_interrupted_run_repeats_nothing,
        a_long_log_is_a_finding_and_an_unknown_error_is_not_guessed_at,
        wrong_input_is_named,
        this_flake_and_nixpkgs_set_evaluate,
    ],
}

const LACKS_HEADER: &str =
    r#"buildPhase = "echo '#include <zstd_absent/a.h>' >a.c; cc -c a.c || { seq 50; false; }";"#;

fn a_set_is_built_explained_and_then_fixed() {
    let set = BuildableScope::new(&[
        ("app", recipe("app", &["mid"], "")),
        (
            "alone",
            recipe("alone", &[], r#"buildPhase = "frobnicate";"#),
        ),
        ("base", recipe("base", &[], "")),
        ("mid", recipe("mid", &["base", "wide"], "")),
        ("wide", recipe("wide", &[], LACKS_HEADER)),
        ("zstd-absent", recipe("zstd-absent", &[], "")),
    ]);
    let first = set.build(&["--json"]).exits(1).json();
    assert_eq!(
        statuses(&first),
        [
            "wide failed",
            "alone failed",
            "app blocked",
            "mid blocked",
            "base built",
            "zstd-absent built"
        ]
    );
    let wide = result_of(&first, "wide");
    assert_eq!(
        json!([
            wide["cause"],
            wide["phase"],
            wide["blocks"],
            wide["place"]["file"],
            wide["place"]["line"]
        ]),
        json!(["missing-header", "buildPhase", 2, "wide/default.nix", 6])
    );
    assert_eq!(
        wide["fix"],
        "Add `zstd-absent` to the recipe's arguments and to `buildInputs`."
    );
    let excerpt = wide["excerpt"].as_str().unwrap();
    assert!(
        excerpt.contains("zstd_absent/a.h") && !excerpt.contains("49"),
        "{excerpt}"
    );
    assert_eq!(result_of(&first, "app")["blocked_by"], json!(["wide"]));
    assert_has(
        &result_of(&first, "alone")["fix"].to_string(),
        &["No attribute", "frobnicate"],
    );
    let base = result_of(&first, "base");
    assert!(
        base["seconds"].is_f64()
            && base["closure_bytes"] == base["output_bytes"]
            && base["log_bytes"].as_u64() > Some(0)
    );

    let command = Vec::from_iter(wide["log_command"].as_str().unwrap().split(' '));
    Outcome::of(nix::command(command[0]).args(&command[1..]))
        .ok()
        .prints(&["49"]);

    // A dependency is named although it was not asked for.
    let named = set.build(&["app"]).exits(1);
    named.prints(&[
        "wide failed in buildPhase: missing-header, and blocks 1 (as in the last run)",
        "at: wide/default.nix:6",
        "blocks: app",
    ]);

    replace_in(set.scope.recipe("wide"), LACKS_HEADER, "");
    replace_in(
        set.scope.recipe("zstd-absent"),
        "mkdir $out",
        "echo '``` @all'; false",
    );
    set.build(&["--markdown"]).exits(1).prints(&[
        "## Testing\n",
        "**3 built, 1 cached, 2 failed.**",
        "- Newly failing: `zstd-absent`.",
        "- Fixed since the last run: `wide`.",
        "````\n",
        "no line of the log looks like an error",
    ]);
    let runs = set.runs();
    let again = set.build(&["--json", "app", "base"]).ok().json();
    assert_eq!(
        (statuses(&again), set.runs()),
        (
            ["app cached", "base cached"].map(str::to_owned).into(),
            runs
        )
    );
    assert_eq!(result_of(&again, "base")["log_bytes"], base["log_bytes"]);
}

fn an_error_of_evaluation_fails_one_package() {
    let set = BuildableScope::new(&[
        ("aborts", recipe("aborts", &[], "a = misspelled;")),
        ("fine", recipe("fine", &[], "")),
        ("marked", recipe("marked", &[], "meta.broken = true;")),
        ("syntax", "{ stdenv }: {".to_owned()),
        ("throws", recipe("throws", &[], r#"a = throw "no hash";"#)),
        ("user", recipe("user", &["throws"], "")),
    ]);
    // With a new evaluator for each package.
    let report = set
        .build(&["--json", "--eval-memory", "1M"])
        .exits(1)
        .json();
    assert_eq!(
        statuses(&report),
        [
            "throws failed",
            "aborts failed",
            "syntax failed",
            "user blocked",
            "fine built"
        ]
    );
    let aborts = result_of(&report, "aborts");
    assert_eq!(
        json!([
            aborts["cause"],
            aborts["place"]["file"],
            aborts["place"]["line"]
        ]),
        json!(["evaluation", "aborts/default.nix", 9])
    );
    assert_has(
        &aborts["excerpt"].to_string(),
        &["undefined variable 'misspelled'"],
    );
    assert_eq!(result_of(&report, "throws")["excerpt"], "error: no hash");
    assert_eq!(report["skipped"][0]["package"], "marked");
    set.build(&["marked"]).exits(1).prints(&["broken"]);
}

fn a_patch_that_fails_is_found_before_anything_is_built() {
    let set = BuildableScope::new(&[
        ("slow", recipe("slow", &[], "")),
        (
            "patched",
            recipe(
                "patched",
                &["slow"],
                "patches = [\n    ./fits.patch\n    ./stale.patch\n  ];",
            ),
        ),
        (
            "edited",
            recipe(
                "edited",
                &["slow"],
                r#"postPatch = "substituteInPlace text --replace-fail gone x";"#,
            ),
        ),
        ("top", recipe("top", &["patched", "edited"], "")),
        // Only the real build has this program.
        (
            "tool",
            recipe(
                "tool",
                &[],
                r#"postInstall = "mkdir $out/bin; ln -s $(type -P true) $out/bin/helper";"#,
            ),
        ),
        (
            "helped",
            recipe("helped", &["tool"], r#"postPatch = "helper";"#),
        ),
    ]);
    for (name, from) in [("fits", "one"), ("stale", "three")] {
        write(
            set.scope.dir.join(format!("patched/{name}.patch")),
            format!("--- a/text\n+++ b/text\n@@ -1,2 +1,2 @@\n-{from}\n+{name}\n two\n"),
        );
    }
    let report = set.build(&["--json", "top"]).exits(1).json();
    assert_eq!(
        (statuses(&report), set.runs()),
        (
            ["edited failed", "patched failed", "top blocked"]
                .map(str::to_owned)
                .into(),
            vec![]
        )
    );
    let brief = |name| {
        let result = result_of(&report, name);
        json!([result["cause"], result["phase"], result["place"]["line"]])
    };
    assert_eq!(
        [brief("patched"), brief("edited")],
        [
            json!(["patch-fails", "patchPhase", 11]),
            json!(["edit-fails", "patchPhase", 9])
        ]
    );

    assert_eq!(
        statuses(
            &set.build(&["--json", "helped", "--until", "patches"])
                .ok()
                .json()
        ),
        ["helped not_built"]
    );
    assert_eq!(
        statuses(&set.build(&["--json", "helped"]).ok().json()),
        ["helped built"]
    );
}

fn what_nix_objects_to_is_named_and_stops_nothing_else() {
    let download = r#"data = stdenvNoCC.mkDerivation { name = "source"; buildCommand = "echo a >$out"; outputHash = "sha256-AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="; };"#;
    let set = BuildableScope::new(&[
        ("base", recipe("base", &[], "")),
        ("after", recipe("after", &["base"], "")),
        ("hashed", recipe("hashed", &[], download)),
        (
            "huge",
            recipe(
                "huge",
                &[],
                r#"requiredSystemFeatures = [ "no-such-machine" ];"#,
            ),
        ),
        (
            "refers",
            recipe(
                "refers",
                &["base"],
                r#"disallowedReferences = [ base ]; postInstall = "echo 'error: harmless'; echo ${base} >$out/a";"#,
            ),
        ),
    ]);
    let report = set.build(&["--json"]).exits(1).json();
    assert_eq!(
        statuses(&report),
        [
            "hashed failed",
            "huge failed",
            "refers failed",
            "after built",
            "base built"
        ]
    );
    assert_eq!(
        ["hashed", "huge", "refers"].map(|name| result_of(&report, name)["cause"].clone()),
        ["hash-mismatch", "no-machine", "forbidden-reference"]
    );

    // The user's options reach Nix.
    set.build(&[
        "huge",
        "--",
        "--option",
        "system-features",
        "no-such-machine",
    ])
    .ok();
    set.build(&["huge", "--", "--no-such-option"])
        .fails(&["--no-such-option"]);
}

fn a_lost_download_a_huge_library_and_a_timeout_are_named() {
    let download = r#"data = fetchWithCurl { url = "file:///absent/a.tar"; hash = "sha256-AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="; };"#;
    let link = r#"buildPhase = "echo 'static char a[3L<<30], b[3L<<30]; int main() { return *a + *b; }' >a.c; cc a.c";"#;
    let set = BuildableScope::new(&[
        ("huge", recipe("huge", &[], link)),
        (
            "lost",
            recipe("lost", &[], download).replacen("stdenvNoCC", "fetchWithCurl, stdenvNoCC", 1),
        ),
        (
            "silent",
            recipe("silent", &[], r#"buildPhase = "sleep 600";"#),
        ),
    ]);
    // This stage of nixpkgs has a fetchurl without curl.
    set.set_overlay("fetchWithCurl = final.callPackage ./pkgs/build-support/fetchurl { rewriteURL = url: url; hashedMirrors = [ ]; };");
    let cause = |arguments: &[&str]| {
        let report = set
            .build(&[&["--json"], arguments].concat())
            .exits(1)
            .json();
        result_of(&report, arguments[0])["cause"].clone()
    };
    assert_eq!(
        [
            cause(&["huge"]),
            cause(&["lost"]),
            cause(&["silent", "--", "--max-silent-time", "1"])
        ],
        ["library-too-large", "download-fails", "timeout"]
    );
}

fn an_interrupted_run_repeats_nothing() {
    let waits =
        r#"buildPhase = "echo $$ >${runs}.pid; until test -e ${runs}.go; do sleep 0.1; done";"#;
    let set = BuildableScope::new(&[
        ("first", recipe("first", &[], "")),
        ("second", recipe("second", &["first"], waits)),
    ]);
    let mut run = set.command(&[]).stderr(Stdio::null()).spawn().unwrap();
    let wait_until = |is_done: &dyn Fn() -> bool| {
        assert!((0..3000).any(|_| is_done() || {
            std::thread::sleep(Duration::from_millis(100));
            false
        }));
    };
    wait_until(&|| {
        set.beside("runs.pid")
            .metadata()
            .is_ok_and(|file| file.len() > 0)
    });
    run.kill().unwrap();
    run.wait().unwrap();
    // The build ends with the tool.
    let builder = format!("/proc/{}/cwd", read(set.beside("runs.pid")).trim());
    wait_until(&|| std::fs::read_link(&builder).is_err());

    write(set.beside("runs.go"), "");
    assert_eq!(
        statuses(&set.build(&["--json"]).ok().json()),
        ["second built", "first cached"]
    );
    assert_eq!(set.runs(), ["first", "second", "second"]);
}

fn a_long_log_is_a_finding_and_an_unknown_error_is_not_guessed_at() {
    let set = BuildableScope::new(&[
        (
            "loud",
            recipe(
                "loud",
                &[],
                r#"buildPhase = "head -c 70M /dev/zero | tr '\\0' a | fold -w 4000000";"#,
            ),
        ),
        (
            "odd",
            recipe(
                "odd",
                &[],
                r#"buildPhase = "echo 'a.c:1:1: error: the moon is full'; seq 50; false";"#,
            ),
        ),
    ]);
    let report = set
        .build(&[
            "--json",
            "loud",
            "--",
            "--option",
            "keep-build-log",
            "false",
        ])
        .exits(1)
        .json();
    assert_eq!(
        json!([statuses(&report), report["limits"][0]["code"]]),
        json!([["loud built"], "hydra-log-limit"])
    );

    set.build(&["odd"]).exits(1).prints(&[
        "  | a.c:1:1: error: the moon is full\n",
        "cause: no known cause matches",
    ]);
    let file = set.beside("mine.toml");
    let with_mine = || set.build(&["odd", "--signatures", file.to_str().unwrap()]);
    write(
        &file,
        "\u{feff}[[signature]]\r\ncode = \"moon\"\r\npattern = 'moon is (?<name>\\w+)'\r\nfix = \"Wait until it is not {name}.\"\r\n",
    );
    with_mine()
        .exits(1)
        .prints(&["buildPhase: moon", "fix: Wait until it is not full."]);
    replace_in(&file, "(?<name>", "(");
    with_mine().fails(&["mine.toml:3", "needs a group"]);
    replace_in(&file, "+)", "+");
    with_mine().fails(&["mine.toml:3", "unclosed group"]);
}

fn wrong_input_is_named() {
    let set = BuildableScope::new(&[("rocblas", recipe("rocblas", &[], ""))]);
    set.build(&["rocbals"])
        .fails(&["no package `rocbals`; did you mean `rocblas`?"]);
    set.build(&["callPackage"])
        .fails(&["`callPackage` is no package"]);
    set.build(&["--gpu", "gfx1151"]).fails(&["gfx1151"]);
    set.build(&["--dependents"])
        .fails(&["no list of dependents"]);
    set.build(&["--since", "main"])
        .fails(&["--since needs a git repository"]);
    set.repository();
    set.build(&["--since", "nope"])
        .fails(&["has no commit `nope`"]);
    write(set.scope.dir.join("default.nix"), "{ lib }: lib.nope");
    set.build(&[])
        .fails(&["Nix cannot evaluate", "attribute 'nope' missing"]);
    assert_eq!(set.runs(), [""; 0]);
}

fn this_flake_and_nixpkgs_set_evaluate() {
    let evaluated = |arguments: &[&str]| {
        let mut command = tool();
        nix::provide(&mut command)
            .env("XDG_CACHE_HOME", crate::support::temp().path())
            .env("NIXPKGS", nix::nixpkgs());
        Outcome::of(
            command
                .args(["build", "--json", "--until=evaluation", "--gpu=GFX1151"])
                .args(arguments)
                .current_dir(PROJECT),
        )
        .ok()
        .json()
    };
    let ours = evaluated(&["--dependents"]);
    let of_flake = nix::eval_flake(
        "with flake.legacyPackages.x86_64-linux; [ rocmPackages_10.gfx1151.rocblas.drvPath gfx1151.llama-cpp-from-source.drvPath ]",
    );
    assert_eq!(
        json!(["rocblas", "llama-cpp"].map(|name| &result_of(&ours, name)["derivation"])),
        of_flake
    );
    assert_has(&ours["skipped"].to_string(), &["rocblas_base", "mivisionx"]);

    let modules = crate::support::scopes::rocm_modules();
    let theirs = evaluated(&["rocblas", "--scope", modules.to_str().unwrap()]);
    let of_nixpkgs = nix::eval_flake("(import pkgs.path { }).rocmPackages.gfx1151.rocblas.drvPath");
    assert_eq!(result_of(&theirs, "rocblas")["derivation"], of_nixpkgs);
}
