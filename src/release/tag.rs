//! A tag's spelling, and the version that it stands for.

use std::ops::Range;

use semver::{BuildMetadata, Prerelease, Version};

use crate::model::is_commit;

#[derive(Clone, Debug, PartialEq)]
pub struct Tag {
    pub text: String,
    /// `10.1` and `10.1.0` are one version.
    pub version: Version,
    number_start: usize,
    suffix_start: usize,
}

/// The length of the dotted numbers that `text` starts with.
fn numbers_length(text: &str) -> usize {
    let mut length = 0;
    for part in text.split('.') {
        let digits = part.bytes().take_while(u8::is_ascii_digit).count();
        if digits > 0 {
            length += usize::from(length > 0) + digits;
        }
        if digits == 0 || digits < part.len() {
            break;
        }
    }
    length
}

/// What a project puts after the numbers of all its releases.
#[derive(Clone, Default, PartialEq)]
pub enum UsualSuffix {
    #[default]
    None,
    /// As in `0.11.1b`.
    Letters(String),
    /// As in `3.0.3.a1525e7`.
    Commit,
}

/// `text` without an abbreviated commit at its end, if it has one.
fn before_commit(text: &str) -> Option<&str> {
    let (before, last) = text.rsplit_once(['.', '-', '+'])?;
    let is_hash = (7..=40).contains(&last.len())
        && last
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
        && !last.bytes().all(|byte| byte.is_ascii_digit());
    // As in `10.2.0a20261225`.
    let is_nightly = last.split_once('a').is_some_and(|(_, date)| {
        date.len() == 8 && date.starts_with("20") && date.bytes().all(|byte| byte.is_ascii_digit())
    });
    (is_hash && !is_nightly && before.contains('.')).then_some(before)
}

impl Tag {
    /// `None` for a commit, and for a name without at least two dotted numbers.
    pub fn parse(text: &str) -> Option<Self> {
        if is_commit(text) {
            return None;
        }
        let starts_number = |&start: &usize| {
            let after_separator = start == 0 || text[..start].ends_with(['-', '_', '/', 'v', 'V']);
            after_separator && text[start..start + numbers_length(&text[start..])].contains('.')
        };
        let number_start = text
            .char_indices()
            .map(|(index, _)| index)
            .find(starts_number)?;
        let number = &text[number_start..];
        // A commit may start with digits.
        let suffix_start = number_start + numbers_length(before_commit(number).unwrap_or(number));
        let numbers: Vec<u64> = text[number_start..suffix_start]
            .split('.')
            .map(|part| part.parse().ok())
            .collect::<Option<_>>()?;
        let mut version =
            Version::new(numbers[0], numbers[1], numbers.get(2).copied().unwrap_or(0));
        let significant = numbers
            .iter()
            .rposition(|number| *number != 0)
            .map_or(0, |index| index + 1);
        let extra: Vec<String> = numbers
            .iter()
            .take(significant)
            .skip(3)
            .map(u64::to_string)
            .collect();
        version.build = BuildMetadata::new(&extra.join(".")).ok()?;
        version.pre = prerelease(&text[suffix_start..])?;
        Some(Self {
            text: text.to_owned(),
            version,
            number_start,
            suffix_start,
        })
    }

    /// `therock` in `therock-10.1`.
    pub fn prefix(&self) -> &str {
        plain_prefix(&self.text[..self.number_start])
    }

    /// Whether the prefix is a name such as `rocm`, and not just `v` or nothing.
    pub fn has_named_prefix(&self) -> bool {
        self.prefix().len() > 1
    }

    /// What a package's `version` holds: `10.1` in `therock-10.1`.
    pub fn number(&self) -> &str {
        &self.text[self.number_start..]
    }

    pub fn suffix(&self) -> &str {
        &self.text[self.suffix_start..]
    }

    /// `None` if its suffix marks a pre-release.
    pub fn usual_suffix(&self) -> Option<UsualSuffix> {
        let numbers = &self.text[self.number_start..self.suffix_start];
        match self.suffix() {
            "" => Some(UsualSuffix::None),
            _ if before_commit(self.number()) == Some(numbers) => Some(UsualSuffix::Commit),
            letters if letters.bytes().all(|byte| byte.is_ascii_alphabetic()) => {
                Some(UsualSuffix::Letters(letters.to_owned()))
            }
            _ => None,
        }
    }

    pub fn prefix_range(&self) -> Range<usize> {
        0..self.number_start
    }

    pub fn number_range(&self) -> Range<usize> {
        self.number_start..self.text.len()
    }
}

/// As a commit's title has it: a tag's number, or the start of a commit.
pub fn version_of(rev: &str) -> String {
    match Tag::parse(rev) {
        Some(tag) => tag.number().to_owned(),
        None if is_commit(rev) => format!("{rev:.7}"),
        None => rev.to_owned(),
    }
}

/// As in a title of nixpkgs'. `from` is empty for a source that was not pinned.
pub fn version_step(from: &str, to: &str) -> String {
    match from {
        "" => format!("init at {}", version_of(to)),
        _ => format!("{} -> {}", version_of(from), version_of(to)),
    }
}

/// The prefixes as `Tag::prefix` gives them, however a user wrote them.
pub fn plain_prefixes(prefixes: &[String]) -> Vec<String> {
    prefixes
        .iter()
        .map(|prefix| plain_prefix(prefix).to_owned())
        .collect()
}

fn plain_prefix(prefix: &str) -> &str {
    prefix.strip_suffix('-').unwrap_or(prefix)
}

/// `rc2` becomes `rc.2`, so that it sorts before `rc10`.
fn prerelease(suffix: &str) -> Option<Prerelease> {
    let runs = suffix.as_bytes().chunk_by(|a, b| {
        (a.is_ascii_digit(), a.is_ascii_alphabetic())
            == (b.is_ascii_digit(), b.is_ascii_alphabetic())
    });
    let words = runs
        .filter(|run| run[0].is_ascii_alphanumeric())
        .map(String::from_utf8_lossy);
    let mut words: Vec<String> = words
        .map(|word| {
            word.parse::<u128>()
                .map_or_else(|_| word.to_string(), |number| number.to_string())
        })
        .collect();
    if words.is_empty() && !suffix.is_empty() {
        words.push("other".to_owned());
    }
    Prerelease::new(&words.join(".")).ok()
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::Tag;

    #[test]
    fn prefix_and_number_are_told_apart() {
        for (text, prefix, number) in [
            ("therock-10.1", "therock", "10.1"),
            ("v1.34.0", "v", "1.34.0"),
            ("0.11.1b", "", "0.11.1b"),
            ("3.0.3.a1525e7", "", "3.0.3.a1525e7"),
            ("esmi_pkg_ver-5.2.1.1", "esmi_pkg_ver", "5.2.1.1"),
            ("gfx-11-é-2.0", "gfx-11-é", "2.0"),
        ] {
            let tag = Tag::parse(text).unwrap();
            assert_eq!((tag.prefix(), tag.number()), (prefix, number));
        }
        for text in [
            "main",
            "v1",
            "",
            "x1.2",
            "1.99999999999999999999999",
            "7da43026e4f2ef7600433c38c820732f7a205d22",
        ] {
            assert_eq!(Tag::parse(text), None, "{text}");
        }
    }

    /// A tag with leading zeros and suffixes, and its numbers filled up to five.
    fn any_tag() -> impl Strategy<Value = (Tag, Vec<u64>)> {
        (
            "0?(0|1|9|10)(\\.0?(0|1|9|10)){1,4}",
            "(rc2|-rc10|a20261225|-\\+)?",
        )
            .prop_map(|(digits, suffix)| {
                let mut numbers: Vec<u64> = digits
                    .split('.')
                    .map(|number| number.parse().unwrap())
                    .collect();
                numbers.resize(5, 0);
                (
                    Tag::parse(&format!("rocm-{digits}{suffix}")).unwrap(),
                    numbers,
                )
            })
    }

    proptest! {
        #[test]
        fn the_order_is_total_and_follows_the_numbers(mut tags in vec(any_tag(), 25)) {
            tags.sort_by(|a, b| a.0.version.cmp(&b.0.version));
            for (index, (lower, lower_numbers)) in tags.iter().enumerate() {
                for (higher, higher_numbers) in &tags[index..] {
                    let order = lower.version.cmp(&higher.version);
                    let same_suffix = lower.suffix() == higher.suffix();
                    prop_assert!(order.is_le() && higher.version.cmp(&lower.version) == order.reverse());
                    prop_assert_eq!(order.is_eq(), same_suffix && lower_numbers == higher_numbers);
                    prop_assert!(lower_numbers[..3] <= higher_numbers[..3]);
                    prop_assert!(!same_suffix || lower_numbers <= higher_numbers);
                }
            }
        }
    }

    #[test]
    fn versions_sort_by_number() {
        let ascending = [
            "7.9.0",
            "7.10.0rc2",
            "7.10-rc10",
            "7.10",
            "7.14.1",
            "7.14.1.2",
            "7.14.1.10",
            "10.0",
            "10.1",
        ];
        let versions = ascending.map(|text| Tag::parse(text).unwrap().version);
        assert!(versions.windows(2).all(|pair| pair[0] < pair[1]));
        assert_eq!(
            Tag::parse("rocm-10.1.0").unwrap().version,
            Tag::parse("therock-10.1").unwrap().version
        );
    }
}
