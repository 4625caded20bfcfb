//! Members whose source is on the set's release, but is no pin that can be moved.

use crate::model::{Origin, Package, Scope};
use crate::release::{MovePlan, Refusal, Tag};

/// Those of the `edited` scope that still name a tag which the set leaves.
pub fn refusals(plan: &MovePlan<'_>, edited: &Scope, held: &[String]) -> Vec<Refusal> {
    if plan
        .release
        .as_ref()
        .is_none_or(|release| release.from == release.to)
    {
        return Vec::new();
    }
    let tags = plan.moves.iter().filter_map(|step| step.pin.tag.as_ref());
    let old_tags = Vec::from_iter(tags.filter(|tag| tag.has_named_prefix()));
    let members = edited
        .without_aliases()
        .filter(|package| !held.contains(&package.name));
    members
        .filter_map(|package| refusal(package, edited, &old_tags))
        .collect()
}

fn refusal(package: &Package, scope: &Scope, old_tags: &[&Tag]) -> Option<Refusal> {
    let sites = scope.hashes.iter().filter(|site| {
        site.package.as_ref() == Some(&package.name) && site.source_is_no_pin() && site.is_of_src()
    });
    let (mut texts, why): (Vec<&String>, _) = match package
        .known_source()
        .map(|source| &source.origin)
    {
        Some(Ok(Origin::GitHub { .. })) => return None,
        Some(Ok(Origin::Url(url))) => (vec![url], "its address is none whose tags can be followed"),
        _ => (Vec::new(), "how it is fetched is unknown"),
    };
    texts.extend(sites.flat_map(|site| &site.texts));
    let tag = old_tags
        .iter()
        .find(|tag| texts.iter().any(|text| names_tag(text, &tag.text)))?;
    Some(Refusal {
        name: package.name.clone(),
        reason: format!("its source is on {}, but {why}; move it by hand", tag.text),
    })
}

/// `rocm-7.2` is not named by `rocm-7.2.3` or `rocm-7.20`.
fn names_tag(text: &str, tag: &str) -> bool {
    let goes_on = |rest: &str| {
        rest.strip_prefix('.')
            .unwrap_or(rest)
            .starts_with(|next: char| next.is_ascii_digit())
    };
    text.split(tag).skip(1).any(|rest| !goes_on(rest))
}

#[cfg(test)]
mod tests {
    use super::names_tag;

    #[test]
    fn a_longer_number_is_another_tag() {
        let texts = [
            "rocm-7.2",
            "a/rocm-7.2.tar.gz",
            "rocm-7.2.3",
            "rocm-7.20",
            "rocm-7",
        ];
        assert_eq!(
            texts.map(|text| names_tag(text, "rocm-7.2")),
            [true, true, false, false, false]
        );
    }
}
