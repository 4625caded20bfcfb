//! One file for each check.

mod cycle;
mod evaluation_error;
mod fixed_targets;
mod manifest;
mod missing_file;
mod off_release;
mod old_name;
mod outside_member;
mod placeholder_hash;
mod shared_hash;
mod short_version;
mod source_root;
mod stale_file;
mod two_releases;
mod unused_file;

use anyhow::Result;
use strum::{EnumIter, IntoStaticStr};

use super::Finding;
use super::subject::Subject;

/// The names are stable. docs/checks.md explains each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Code {
    Cycle,
    EvaluationError,
    FixedTargets,
    Manifest,
    MissingFile,
    OffRelease,
    OldName,
    OutsideMember,
    PlaceholderHash,
    SharedHash,
    ShortVersion,
    SourceRoot,
    StaleFile,
    TwoReleases,
    UnusedFile,
}

impl Code {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The others leave a scope that builds, and builds the right sources.
    pub fn spoils_build(self) -> bool {
        !matches!(
            self,
            Self::FixedTargets | Self::OldName | Self::OutsideMember | Self::UnusedFile
        )
    }

    pub(super) fn find(self, subject: &Subject<'_>) -> Result<Vec<Finding>> {
        Ok(match self {
            Self::Cycle => cycle::find(subject),
            Self::EvaluationError => evaluation_error::find(subject),
            Self::FixedTargets => fixed_targets::find(subject),
            Self::Manifest => manifest::find(subject)?,
            Self::MissingFile => missing_file::find(subject),
            Self::OffRelease => off_release::find(subject),
            Self::OldName => old_name::find(subject)?,
            Self::OutsideMember => outside_member::find(subject),
            Self::PlaceholderHash => placeholder_hash::find(subject),
            Self::SharedHash => shared_hash::find(subject),
            Self::ShortVersion => short_version::find(subject),
            Self::SourceRoot => source_root::find(subject),
            Self::StaleFile => stale_file::find(subject),
            Self::TwoReleases => two_releases::find(subject),
            Self::UnusedFile => unused_file::find(subject)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::Code;

    #[test]
    fn the_manual_explains_each_code_and_no_other() {
        let rows = include_str!("../../../../docs/checks.md")
            .lines()
            .filter_map(|line| line.strip_prefix("| `"));
        let mut explained = Vec::from_iter(rows.filter_map(|row| row.split('`').next()));
        explained.sort_unstable();
        assert_eq!(explained, Vec::from_iter(Code::iter().map(Code::name)));
    }
}
