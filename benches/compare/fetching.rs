//! `preflight` and `sdk fetch`, against servers on loopback.

use crate::measure::{Run, measure};
use crate::monorepo::{Monorepo, REPO, Shape, TAG};
use crate::report::Report;
use crate::support::sdk::{Entry, Setup, sdk_files, tarball, tarball_path};
use crate::support::{Outcome, read, replace_in, write};

fn cmake_calls(index: usize) -> String {
    format!(
        "option(O{index} \"\" ON)\nif(O{index})\n  find_package(P{index})\n  add_library(l{index} d0/f{index}.cpp)\nendif()\n"
    )
}

/// Each package has three patches, three replacements and a cmake option.
pub fn preflight(report: &mut Report) {
    let Monorepo {
        shape,
        github,
        scope,
        names,
    } = Monorepo::new(Shape::sharing(60, 1));
    let (repo, calls) = (
        github.repo(REPO),
        String::from_iter((0..100).map(cmake_calls)),
    );
    for (tag, more) in [("rocm-7.2.3", ""), (TAG, "find_package(New REQUIRED)\n")] {
        for name in &names {
            repo.file(
                &format!("projects/{name}/CMakeLists.txt"),
                format!("{calls}{more}"),
            );
        }
        repo.release(tag);
    }
    // The pins get their true hashes.
    let all = Vec::from_iter(
        names
            .iter()
            .map(String::as_str)
            .chain(["--to", "rocm-7.2.3"]),
    );
    github.update(&scope.dir, &all).ok();
    for name in &names {
        let mut steps = String::new();
        for index in 0..3 {
            let file = format!("d0/f{index}.cpp");
            let text = read(repo.0.join(format!("projects/{name}/{file}")));
            let line = text.lines().nth(500).unwrap();
            let patch = similar::TextDiff::from_lines(&text, text.replacen(line, "patched", 1));
            write(
                scope.dir.join(format!("{name}/{index}.patch")),
                patch
                    .unified_diff()
                    .header(&format!("a/{file}"), &format!("b/{file}"))
                    .to_string(),
            );
            steps += &format!("substituteInPlace {file} --replace-fail patched replaced\n");
        }
        let attributes = format!(
            "sourceRoot = \"source/projects/{name}\"; patches = [ ./0.patch ./1.patch ./2.patch ]; postPatch = ''{steps}''; cmakeFlags = [ \"-DX=1\" ];"
        );
        replace_in(scope.recipe(name), "pname", &format!("{attributes} pname"));
    }
    let command = || github.command("preflight", &scope.dir, &["--to", TAG]);
    Outcome::of(&mut command())
        .ok()
        .prints(&["420 applies", "p59: find_package(New REQUIRED)"]);
    let [empty, again] = measure(
        3,
        [
            &mut Run::with_empty_cache(command()),
            &mut Run::of(command()),
        ],
    );
    report.cache(&format!("`preflight`, {shape}"), empty, again);
}

pub fn sdk_fetch(report: &mut Report) {
    let (setup, library) = (Setup::new("10.1.0"), vec![1; 256 << 20]);
    let files = sdk_files("10.1.0")
        .into_iter()
        .chain([("lib/liblarge.so", &library[..])]);
    let archive = tarball(&Vec::from_iter(
        files.map(|(name, data)| Entry::File(name, data)),
    ));
    setup.pin("10.1.0", &[(&tarball_path("10.1.0"), archive)]);
    let command = || setup.command("sdk fetch");
    Outcome::of(&mut command()).ok();
    let [empty, again] = measure(
        3,
        [
            &mut Run::with_empty_cache(command()),
            &mut Run::of(command()),
        ],
    );
    report.cache("`sdk fetch`, 256 MiB", empty, again);
}
