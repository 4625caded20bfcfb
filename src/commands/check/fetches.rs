//! Everything that a scope's packages fetch, for the checks of hashes.

use super::subject::Subject;
use super::{Code, Finding};
use crate::model::build::Patch;
use crate::model::{HashSite, Origin, Package, Source, Traced};

pub struct HashedFetch<'s> {
    pub package: &'s Package,
    /// Set for a fetcher that we do not know. Only its own calls can be compared with each other.
    pub unknown_fetcher: Option<&'s str>,
    /// All that decides its bytes.
    pub key: String,
    pub shown: String,
    pub hash: &'s Traced,
}

impl<'s> HashedFetch<'s> {
    fn of_url(package: &'s Package, url: &str, hash: &'s Traced) -> Self {
        Self {
            package,
            unknown_fetcher: None,
            key: url.to_owned(),
            shown: url.to_owned(),
            hash,
        }
    }

    fn of_source(package: &'s Package, source: &'s Source) -> Option<Self> {
        let hash = source.known_hash()?;
        let (repo, rev, method) = match source.origin.as_ref().ok()? {
            Origin::Url(url) => return Some(Self::of_url(package, url, hash)),
            Origin::GitHub { repo, rev, method } => (repo, &rev.text, method),
        };
        let mut directories = method.cone().directories().to_vec();
        directories.sort();
        Some(Self {
            package,
            unknown_fetcher: None,
            key: format!(
                "{} {rev} {directories:?} {:?}",
                repo.to_string().to_lowercase(),
                method.asset()
            ),
            shown: format!("{repo} {rev} {}", method.parts().join(" "))
                .trim_end()
                .to_owned(),
            hash,
        })
    }

    fn of_site(subject: &'s Subject<'_>, site: &'s HashSite) -> Option<Self> {
        let package = subject.scope.package(site.package.as_ref()?)?;
        let known = site
            .source
            .as_ref()
            .and_then(|source| Self::of_source(package, source));
        known.or_else(|| {
            Some(Self {
                package,
                unknown_fetcher: Some(site.callee.as_deref().unwrap_or(&site.key)),
                key: site.inputs.to_string(),
                shown: site.name(),
                hash: &site.hash,
            })
        })
    }

    pub fn finding(&self, subject: &Subject<'_>, code: Code, message: String) -> Finding {
        let fix = format!(
            "pin it again; for a package's source, `rocm-scope update {} --to TAG` does",
            self.package.name
        );
        Finding::new(
            code,
            Some(self.package),
            subject.place_of(self.package, self.hash),
            message,
            fix,
        )
    }
}

/// One that several packages share counts once.
pub fn all<'s>(subject: &'s Subject<'_>) -> Vec<HashedFetch<'s>> {
    let mut fetches: Vec<HashedFetch<'s>> = Vec::new();
    for fetch in subject.packages().flat_map(of_package) {
        if !fetches
            .iter()
            .any(|seen| seen.key == fetch.key && seen.hash.text == fetch.hash.text)
        {
            fetches.push(fetch);
        }
    }

    for fetch in subject
        .scope
        .hashes
        .iter()
        .filter_map(|site| HashedFetch::of_site(subject, site))
    {
        let is_twin = |seen: &HashedFetch<'_>| {
            seen.hash == fetch.hash
                || (&seen.key, &seen.hash.text) == (&fetch.key, &fetch.hash.text)
        };
        if !fetches.iter().any(is_twin) {
            fetches.push(fetch);
        }
    }
    fetches
}

fn of_package(package: &Package) -> Vec<HashedFetch<'_>> {
    let mut fetches = Vec::from_iter(
        package
            .sources()
            .filter_map(|source| HashedFetch::of_source(package, source)),
    );
    for patch in package.builds.iter().flat_map(|build| &build.patches) {
        if let Ok(Patch::Remote(patch)) = patch
            && let Some(hash) = &patch.hash
        {
            fetches.push(HashedFetch::of_url(package, &patch.url.text, hash));
        }
    }
    fetches
}
