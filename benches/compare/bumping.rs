//! `bump`, beside fetching and hashing both releases, and as the packages grow in number.

use crate::SCALES;
use crate::measure::{Run, measure};
use crate::monorepo::{Monorepo, OLD_TAG, REPO, Shape, TAG};
use crate::report::Report;
use crate::support::patched_tool::{change, lines};
use crate::support::{replace_in, write};
use crate::updating::clone_and_digest;

/// Each package has a patch, which has to be rebased for every fourth.
fn with_patches(shape: Shape) -> Monorepo {
    let monorepo = Monorepo::new(shape);
    let repo = monorepo.github.repo(REPO);
    for name in &monorepo.names {
        let attributes = format!(
            "  sourceRoot = \"source/projects/{name}\";\n  patches = [ ./fix.patch ];\n}})"
        );
        replace_in(monorepo.scope.recipe(name), "})", &attributes);
        write(
            monorepo.scope.dir.join(name).join("fix.patch"),
            change(&[(20, "ours")]),
        );
        repo.file(&format!("projects/{name}/a.txt"), lines(&[]));
    }
    repo.release(OLD_TAG);
    for name in monorepo.names.iter().step_by(4) {
        repo.file(&format!("projects/{name}/a.txt"), lines(&[(18, "theirs")]));
    }
    repo.release(TAG).git(&["repack", "-adq"]);
    monorepo
}

fn dry_run(monorepo: &Monorepo) -> Run {
    let arguments = ["--dry-run", "--commit", "--no-nix-check"];
    Run::with_empty_cache(
        monorepo
            .github
            .command("bump", &monorepo.scope.dir, &arguments),
    )
}

pub fn bump(report: &mut Report) {
    let monorepo = with_patches(Shape::SEPARATE);
    let mut both = || clone_and_digest(&monorepo, OLD_TAG) + clone_and_digest(&monorepo, TAG);
    let [ours, floor] = measure(5, [&mut dry_run(&monorepo), &mut both]);
    report.cost(
        &format!("`bump`, {}", monorepo.shape),
        ours,
        "a clone and SHA-256 of each release",
        floor,
    );

    let [mut few, mut many] = SCALES.map(|scale| {
        let monorepo = with_patches(Shape {
            projects: 64 * scale,
            files_each: 1,
            shared_files: 0,
        });
        (dry_run(&monorepo), monorepo)
    });
    report.growth("`bump`, 64 packages", measure(3, [&mut few.0, &mut many.0]));
}
