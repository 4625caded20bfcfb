//! What a wheel's `METADATA` asks of other projects.

use pep440_rs::{Version, VersionSpecifiers};

#[derive(Default)]
pub struct Requirements(Vec<(String, VersionSpecifiers)>);

impl Requirements {
    pub fn parse(metadata: &str) -> Self {
        let lines = metadata.lines().take_while(|line| !line.is_empty());
        let requirements = lines.filter_map(|line| line.strip_prefix("Requires-Dist:"));
        // Those of an extra are for other GPUs.
        let plain = requirements.filter(|requirement| !requirement.contains("extra =="));
        Self(plain.filter_map(Self::parse_one).collect())
    }

    fn parse_one(requirement: &str) -> Option<(String, VersionSpecifiers)> {
        let requirement = requirement.split(';').next()?;
        let (name, specifiers) = requirement.split_at(requirement.find(['=', '<', '>', '~', '!'])?);
        let name = name.split(['[', '(']).next()?.trim().replace('_', "-");
        Some((name, specifiers.trim().trim_end_matches(')').parse().ok()?))
    }

    /// The requirement that this version of `project` does not meet.
    pub fn unmet_by(&self, project: &str, version: &Version) -> Option<&VersionSpecifiers> {
        // AMD's 0.29.0a0 is its build of 0.29.0.
        let release = Version::new(version.release());
        let own = self.0.iter().filter(|(name, _)| name == project);
        own.map(|(_, wanted)| wanted)
            .find(|wanted| !wanted.contains(version) && !wanted.contains(&release))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_requirement_for_another_version_is_unmet() {
        let is_met = |requirement| {
            Requirements::parse(&format!("Name: x\nRequires-Dist: {requirement}\n"))
                .unmet_by("torch", &"2.14.0+rocm10.1.0".parse().unwrap())
                .is_none()
        };
        let sound = [
            "torch==2.14.0",
            "torch (==2.14.0+rocm10.1.0)",
            "torch[device-all] == 2.14.*",
            "numpy==1",
            "torch>=2",
            "torch",
            "torch==1; extra == 'old'",
        ];
        assert_eq!(sound.map(is_met), [true; 7]);
        let unmet = [
            "torch==2.13.0",
            "torch==2.14.0+rocm10.0.0",
            "torch (>=2.15); os_name == 'posix'",
        ];
        assert_eq!(unmet.map(is_met), [false; 3]);
    }
}
