//! GPU targets: their names, families, and numbers in ELF headers.

mod table;

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};

pub use table::TABLE;

use crate::text::did_you_mean;

/// What a scope builds for.
#[derive(Default)]
pub struct GpuScopes {
    /// The general scope's.
    pub targets: Vec<String>,
    /// Those that have a scope of their own.
    pub singles: Vec<String>,
    /// Likewise.
    pub families: BTreeMap<String, Vec<String>>,
}

impl GpuScopes {
    /// What `nix/scope.nix` makes of these settings: they add to the table's scopes, or replace them.
    pub fn with_table(
        targets: Vec<String>,
        families: impl Iterator<Item = (String, Vec<String>)>,
    ) -> Self {
        let others = TABLE.scope_gpus().filter(|gpu| !targets.contains(gpu));
        let singles = targets.iter().chain(others).cloned().collect();
        Self {
            targets,
            singles,
            families: TABLE.scope_families().into_iter().chain(families).collect(),
        }
    }

    /// Each per-GPU and per-family scope, with its targets.
    pub fn scopes(&self) -> impl Iterator<Item = (&String, &[String])> {
        let singles = self
            .singles
            .iter()
            .map(|name| (name, std::slice::from_ref(name)));
        singles.chain(
            self.families
                .iter()
                .map(|(name, members)| (name, members.as_slice())),
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    pub processor: String,
    /// `None` for code that runs in both modes, or a GPU in either.
    pub xnack: Option<bool>,
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{}{}",
            self.processor,
            self.xnack
                .map_or("", |on| if on { ":xnack+" } else { ":xnack-" })
        )
    }
}

impl Target {
    /// In either xnack mode.
    pub fn plain(processor: &str) -> Self {
        Self {
            processor: processor.to_owned(),
            xnack: None,
        }
    }

    /// The last target that `text` names: a file name, a directory name or a bundle's entry.
    pub fn named_in(text: &str) -> Option<Self> {
        text.rmatch_indices("gfx").find_map(|(start, _)| {
            let rest = &text[start..];
            let hyphenated = TABLE
                .processors()
                .map(|processor| processor.name.as_str())
                .find(|name| name.contains('-') && rest.starts_with(name));
            let plain = rest
                .split(|c: char| !c.is_ascii_alphanumeric())
                .next()
                .filter(|name| {
                    name.len() >= 6 && name[3..].bytes().all(|byte| byte.is_ascii_hexdigit())
                });
            let xnack = [("xnack+", true), ("xnack-", false)]
                .into_iter()
                .find(|(mode, _)| rest.contains(mode));
            Some(Self {
                processor: hyphenated.or(plain)?.to_owned(),
                xnack: xnack.map(|(_, on)| on),
            })
        })
    }

    /// From the `e_flags` of a code object. A number that is newer than the table gives `None`.
    pub fn of_elf_flags(flags: u32) -> Option<Self> {
        let processor = TABLE
            .processors()
            .find(|processor| processor.elf.map(u32::from) == Some(flags & 0xff))?;
        let xnack = match flags & 0x300 {
            0x300 => Some(true),
            0x200 => Some(false),
            _ => None,
        };
        Some(Self {
            processor: processor.name.clone(),
            xnack,
        })
    }

    pub fn has_elf_number(&self) -> bool {
        TABLE
            .processor(&self.processor)
            .is_some_and(|processor| processor.elf.is_some())
    }

    /// Whether code built for this target runs on `gpu`.
    pub fn runs_on(&self, gpu: &Self) -> bool {
        let generic = TABLE
            .processor(&gpu.processor)
            .and_then(|processor| processor.generic.as_ref());
        (self.processor == gpu.processor || generic == Some(&self.processor))
            && self.xnack.zip(gpu.xnack).is_none_or(|(a, b)| a == b)
    }
}

/// Whether a list may name a generic target, such as `gfx11-generic`.
#[derive(Clone, Copy, PartialEq)]
pub enum Generics {
    Allowed,
    Refused,
}

/// Each name that a list may use, with the processors that it stands for.
fn meanings(scope: Option<&GpuScopes>, generics: Generics) -> BTreeMap<String, Vec<String>> {
    let in_table = TABLE.processors().map(|processor| &processor.name);
    let allowed = in_table.filter(|name| generics == Generics::Allowed || !TABLE.is_generic(name));
    let processors = allowed.chain(scope.iter().flat_map(|gpus| &gpus.targets));
    let families = TABLE
        .families()
        .into_iter()
        .chain(scope.iter().flat_map(|gpus| gpus.families.clone()));
    processors
        .map(|name| (name.clone(), vec![name.clone()]))
        .chain(families)
        .collect()
}

/// Reads a list as people write it. Families expand, and repeats count once.
pub fn parse_list(
    text: &str,
    scope: Option<&GpuScopes>,
    generics: Generics,
) -> Result<Vec<Target>> {
    let meanings = meanings(scope, generics);
    let mut targets = Vec::new();
    let lower = text.to_lowercase();
    for word in lower
        .split(|c: char| c == ',' || c == ';' || c.is_whitespace())
        .filter(|word| !word.is_empty())
    {
        // File names spell the mode with a hyphen.
        let spelled = word.replace("-xnack", ":xnack");
        let mut parts = spelled.split(':');
        let (name, mut xnack) = (parts.next().unwrap_or(""), None);
        for feature in parts {
            match feature {
                "xnack+" | "xnack-" => xnack = Some(feature == "xnack+"),
                "sramecc+" | "sramecc-" => {}
                _ => bail!(
                    "`{word}` has the unknown feature `{feature}`; there are xnack+, xnack-, sramecc+ and sramecc-"
                ),
            }
        }
        let in_other_case = || {
            meanings
                .iter()
                .find(|(known, _)| known.eq_ignore_ascii_case(name))
        };
        let Some((_, processors)) = meanings.get_key_value(name).or_else(in_other_case) else {
            ensure!(
                !TABLE.is_generic(name),
                "`{word}` is a generic target, and this command needs the GPUs themselves"
            );
            let guess = if name.starts_with("gfx") {
                name.to_owned()
            } else {
                format!("gfx{name}")
            };
            let hint = did_you_mean(&guess, meanings.keys().map(String::as_str));
            bail!("`{word}` is no known GPU target or family{hint}");
        };
        for target in processors.iter().map(|processor| Target {
            processor: processor.clone(),
            xnack,
        }) {
            if !targets.contains(&target) {
                targets.push(target);
            }
        }
    }
    ensure!(!targets.is_empty(), "the list of GPU targets is empty");
    Ok(targets)
}

#[cfg(test)]
mod tests {
    use super::Target;

    fn named(text: &str) -> Target {
        Target::named_in(text).unwrap()
    }

    #[test]
    fn elf_numbers_are_llvms() {
        for (number, name) in [
            (0x2c, "gfx900"),
            (0x4a, "gfx1151"),
            (0x50, "gfx1310"),
            (0x57, "gfx1154"),
            (0x5b, "gfx12-5-generic"),
            (0x5c, "gfx1172"),
            (0x5d, "gfx1170"),
            (0x5e, "gfx1171"),
            (0x62, "gfx11-7-generic"),
            (0x63, "gfx13-generic"),
        ] {
            assert_eq!(Target::of_elf_flags(number), Some(named(name)));
        }
        assert_eq!(Target::of_elf_flags(0), None);
    }

    #[test]
    fn a_hyphen_may_be_part_of_a_name() {
        assert_eq!(
            named("Kernels.so-000-gfx1250-strict.hsaco").to_string(),
            "gfx1250-strict"
        );
        assert_eq!(
            named("Kernels.so-000-gfx90a-xnack-.hsaco").to_string(),
            "gfx90a:xnack-"
        );
    }

    #[test]
    fn generic_code_runs_on_its_own_generation() {
        assert!(named("gfx11-generic").runs_on(&named("gfx1154")));
        assert!(named("gfx11-7-generic").runs_on(&named("gfx1170")));
        assert!(!named("gfx11-generic").runs_on(&named("gfx1170")));
    }
}
