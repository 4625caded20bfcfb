//! What stays as it is in a package whose source moves. It did so at the release before, too.

use crate::model::{Origin, Source};
use crate::read::Locator;
use crate::text::{Diagnostic, Location, Severity};

/// `None` for a version that is unknown.
pub fn version(
    locator: &Locator<'_>,
    package: &str,
    place: &Location,
    version: Option<&str>,
) -> Diagnostic {
    let message = match version {
        Some(version) => format!("its version, {version}, does not follow the tag"),
        None => "its version is unknown, and may not follow the tag".to_owned(),
    };
    locator
        .diagnostic(
            (Severity::Warning, "version-stays"),
            Some(package),
            place,
            &message,
        )
        .with_fix("change it if upstream's has changed".to_owned())
        .preexisting_if(true)
}

pub fn second_source(locator: &Locator<'_>, package: &str, source: &Source) -> Diagnostic {
    let what = match (&source.pin, &source.origin) {
        (Some(pin), _) => format!("the pin `{pin}`"),
        (_, Ok(Origin::GitHub { repo, rev, .. })) => format!("{repo} {}", rev.text),
        (_, Ok(Origin::Url(url))) => url.clone(),
        (_, Err(_)) => "one that is unknown".to_owned(),
    };
    let message = format!("its second source is not moved: {what}");
    locator
        .diagnostic(
            (Severity::Warning, "second-source-stays"),
            Some(package),
            &locator.source(package, source),
            &message,
        )
        .with_fix("move it if the new release asks for another".to_owned())
        .preexisting_if(true)
}
