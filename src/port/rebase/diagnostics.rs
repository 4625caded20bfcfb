//! What `rebase` leaves to do, each with its place in the scope.

use super::{CarriedPatch, RebaseReport, RebaseStatus, UntriedPatch};
use crate::read::Locator;
use crate::text::{Diagnostic, Severity};

/// `None` for one that is done. `from` is the old release, if the user had to name it.
pub fn of_patch(
    patch: &CarriedPatch,
    from: Option<&str>,
    locator: &Locator<'_>,
) -> Option<Diagnostic> {
    let mut files = Vec::from_iter(
        patch
            .conflicts
            .iter()
            .map(|conflict| conflict.file.display().to_string()),
    );
    files.dedup();
    let (code, task, fix) = match (&patch.to_fix, patch.status) {
        (Some(task), RebaseStatus::Upstream) => {
            ("patch-upstream", format!("upstream has it; {task}"), None)
        }
        (Some(task), _) => ("patch-not-listed", task.clone(), None),
        (None, RebaseStatus::Conflict) if files.is_empty() => {
            ("patch-fails", patch.detail.clone(), None)
        }
        (None, RebaseStatus::Conflict) => {
            let from = from
                .map(|from| format!(" --from {from}"))
                .unwrap_or_default();
            (
                "patch-conflict",
                format!("it conflicts with upstream in {}", files.join(", ")),
                Some(format!(
                    "resolve it with `rocm-scope rebase {}{from} --work-tree DIR`",
                    patch.package
                )),
            )
        }
        _ => return None,
    };
    let (place, message) = (
        locator.patch(&patch.package, &patch.patch),
        format!("{}: {task}", patch.item),
    );
    Some(
        locator
            .diagnostic(
                (Severity::Error, code),
                Some(&patch.package),
                &place,
                &message,
            )
            .with_fix(fix),
    )
}

fn of_untried(untried: &UntriedPatch, locator: &Locator<'_>) -> Diagnostic {
    let UntriedPatch {
        package,
        item,
        reason,
        patch,
    } = untried;
    let place = match patch {
        Some(patch) => Some(locator.patch(package, patch)),
        None => locator.attribute(package, "patches"),
    };
    let place = place.unwrap_or_else(|| locator.recipe(package));
    locator.diagnostic(
        (Severity::Unchecked, "not-tried"),
        Some(package),
        &place,
        &format!("{item}: {reason}"),
    )
}

pub fn all(report: &RebaseReport, from: Option<&str>, locator: &Locator<'_>) -> Vec<Diagnostic> {
    let patches = report
        .results
        .iter()
        .filter_map(|patch| of_patch(patch, from, locator));
    patches
        .chain(
            report
                .unchecked
                .iter()
                .map(|untried| of_untried(untried, locator)),
        )
        .chain(report.errors.iter().map(|error| error.diagnostic(locator)))
        .collect()
}
