//! Builtins on strings. They cut and join pieces where they can, so that literals stay traceable.

use std::cmp::Ordering;
use std::ops::Range;

use regex_lite::{Captures, Regex};

use super::posix::respelled;
use super::{Builtin, builtin};
use crate::nix::eval::strings::Coercion;
use crate::nix::eval::{Lazy, Machine, Outcome, Text, Value};

pub static ALL: &[Builtin] = &[
    builtin("toString", 1, |m, a| {
        m.coerce(m.force(a[0]), Coercion::Loose).map(Value::Str)
    }),
    builtin("unsafeDiscardStringContext", 1, |m, a| {
        text(m, a[0]).map(Value::Str)
    }),
    builtin("stringLength", 1, |m, a| {
        Ok(Value::Int(m.flatten(text(m, a[0])?)?.len() as i64))
    }),
    builtin("substring", 3, substring),
    builtin("concatStringsSep", 2, concat_strings_sep),
    builtin("replaceStrings", 3, replace_strings),
    builtin("match", 2, regex_match),
    builtin("split", 2, regex_split),
    builtin("splitVersion", 1, split_version),
    builtin("compareVersions", 2, |m, a| {
        Ok(Value::Int(
            compare_versions(m.str(a[0])?, m.str(a[1])?) as i64
        ))
    }),
    builtin("baseNameOf", 1, |m, a| {
        let path = m.flatten(m.coerce(m.force(a[0]), Coercion::Path)?)?;
        m.new_str(
            path.trim_end_matches('/')
                .rsplit('/')
                .next()
                .unwrap_or(path),
        )
    }),
    builtin("dirOf", 1, |m, a| match m.force(a[0])? {
        Value::Path(path) => m.new_path(&format!("{path}/..")),
        _ => m.new_str(match m.flatten(text(m, a[0])?)?.rsplit_once('/') {
            Some(("", _)) => "/",
            Some((parent, _)) => parent,
            None => ".",
        }),
    }),
];

fn text<'a>(m: &Machine<'a>, lazy: Lazy<'a>) -> Outcome<'a, Text<'a>> {
    m.coerce(m.force(lazy), Coercion::Interpolation)
}

fn substring<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let start = usize::try_from(m.int(a[0])?)
        .map_err(|_| m.error("`substring` cannot start before the string"))?;
    let length = usize::try_from(m.int(a[1])?).unwrap_or(usize::MAX);
    let whole = text(m, a[2])?;
    m.flatten(whole)?;
    m.slice(whole, start..start.saturating_add(length))
}

fn concat_strings_sep<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let (separator, mut texts) = (m.text(a[0])?, Vec::new());
    for item in m.list(a[1])? {
        texts.extend([separator, text(m, item)?]);
    }
    m.join(texts.get(1..).unwrap_or_default()).map(Value::Str)
}

fn replace_strings<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let patterns = m
        .list(a[0])?
        .iter()
        .map(|pattern| m.str(pattern))
        .collect::<Outcome<'a, Vec<_>>>()?;
    let (replacements, whole) = (m.list(a[1])?, m.text(a[2])?);
    if patterns.len() != replacements.len() {
        return Err(m.error("`replaceStrings` needs two lists of one length"));
    }
    let flat = m.flatten(whole)?;
    m.spend(flat.len().saturating_mul(patterns.len()) / 16)?;
    let (mut texts, mut kept_from) = (Vec::new(), 0);
    for offset in flat
        .char_indices()
        .map(|(offset, _)| offset)
        .chain([flat.len()])
    {
        if offset >= kept_from
            && let Some(index) = patterns
                .iter()
                .position(|pattern| flat[offset..].starts_with(pattern))
        {
            texts.extend([
                m.as_text(m.slice(whole, kept_from..offset)?)?,
                m.text(replacements[index])?,
            ]);
            kept_from = offset + patterns[index].len();
        }
    }
    texts.push(m.as_text(m.slice(whole, kept_from..flat.len())?)?);
    m.join(&texts).map(Value::Str)
}

const ONLY_NIX: &str = "only real Nix can run this regular expression";

/// Nix's expressions are POSIX's. What our library reads in another way is respelled, or unknown.
fn from_posix<'a>(m: &Machine<'a>, pattern: Lazy<'a>) -> Outcome<'a, String> {
    respelled(m.str(pattern)?).ok_or_else(|| m.outside(ONLY_NIX))
}

fn regex<'a>(m: &Machine<'a>, pattern: &str, subject: &str) -> Outcome<'a, Regex> {
    m.spend(100 + pattern.len().saturating_mul(subject.len()) / 4)?;
    Regex::new(&format!("(?s){pattern}")).map_err(|_| m.outside(ONLY_NIX))
}

fn groups<'a>(m: &Machine<'a>, whole: Text<'a>, captures: &Captures<'_>) -> Outcome<'a> {
    let group = |found: Option<regex_lite::Match<'_>>| {
        m.settled(found.map_or(Ok(Value::Null), |found| m.slice(whole, found.range())))
    };
    m.new_list(&captures.iter().skip(1).map(group).collect::<Vec<_>>())
}

fn regex_match<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let (whole, flat) = (m.text(a[1])?, m.str(a[1])?);
    let regex = regex(m, &format!("^(?:{})$", from_posix(m, a[0])?), flat)?;
    regex
        .captures(flat)
        .map_or(Ok(Value::Null), |captures| groups(m, whole, &captures))
}

fn regex_split<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let (whole, flat) = (m.text(a[1])?, m.str(a[1])?);
    let (mut parts, mut kept_from) = (Vec::new(), 0);
    let pattern = from_posix(m, a[0])?;
    for captures in regex(m, &pattern, flat)?.captures_iter(flat) {
        let found = captures.get(0).map_or(0..0, |found| found.range());
        if found.is_empty() {
            return Err(m.outside("only real Nix can split at an empty match"));
        }
        if has_longer_match(m, &pattern, &flat[found.start..], found.len())? {
            return Err(m.outside("only real Nix can choose among matches of several lengths"));
        }
        parts.extend([
            m.ready(m.slice(whole, kept_from..found.start)?),
            m.ready(groups(m, whole, &captures)?),
        ]);
        kept_from = found.end;
    }
    parts.push(m.ready(m.slice(whole, kept_from..flat.len())?));
    m.new_list(&parts)
}

/// Nix takes the longest match at a place, and our library the first that the pattern offers.
fn has_longer_match<'a>(
    m: &Machine<'a>,
    pattern: &str,
    subject: &str,
    length: usize,
) -> Outcome<'a, bool> {
    let has_choices = pattern
        .replace("\\\\", "")
        .replace("\\|", "")
        .replace("\\)", "")
        .contains(['|', ')']);
    if !has_choices {
        return Ok(false);
    }
    let whole = regex(m, &format!("^(?:{pattern})$"), subject)?;
    let mut longer = (length + 1..=subject.len()).filter_map(|end| subject.get(..end));
    Ok(longer.any(|start| whole.is_match(start)))
}

/// The runs of digits, and of other characters, between dots and dashes.
fn version_components(version: &str) -> impl Iterator<Item = Range<usize>> {
    let class = |byte: &u8| (byte.is_ascii_digit(), b".-".contains(byte));
    let runs = version
        .as_bytes()
        .chunk_by(move |a, b| class(a) == class(b))
        .scan(0, |offset, run| {
            *offset += run.len();
            Some(*offset - run.len()..*offset)
        });
    runs.filter(|run| !version[run.start..].starts_with(['.', '-']))
}

fn split_version<'a>(m: &Machine<'a>, a: &'a [Lazy<'a>]) -> Outcome<'a> {
    let whole = m.text(a[0])?;
    let components = version_components(m.str(a[0])?)
        .map(|range| m.slice(whole, range).map(|part| m.ready(part)));
    m.new_list(&components.collect::<Outcome<'a, Vec<_>>>()?)
}

fn compare_versions(left: &str, right: &str) -> Ordering {
    // `pre` sorts before everything, then words (a missing component is the empty word), then numbers.
    fn ranks(version: &str) -> Vec<(bool, Option<i32>, &str)> {
        let rank = |part| match str::parse(part) {
            Ok(number) => (true, Some(number), ""),
            Err(_) => (part != "pre", None, part),
        };
        version_components(version)
            .map(|range| rank(&version[range]))
            .collect()
    }
    let (mut left, mut right) = (ranks(left), ranks(right));
    let length = left.len().max(right.len());
    left.resize(length, (true, None, ""));
    right.resize(length, (true, None, ""));
    left.cmp(&right)
}
