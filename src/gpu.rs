//! GPU targets: their names, families, and numbers in ELF headers.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};

use crate::text::did_you_mean;

/// Each processor with its `EF_AMDGPU_MACH` value, as LLVM defines them.
const PROCESSORS: &[(&str, u8)] = &[
    ("gfx801", 0x28),
    ("gfx802", 0x29),
    ("gfx803", 0x2a),
    ("gfx805", 0x3c),
    ("gfx810", 0x2b),
    ("gfx900", 0x2c),
    ("gfx902", 0x2d),
    ("gfx904", 0x2e),
    ("gfx906", 0x2f),
    ("gfx908", 0x30),
    ("gfx909", 0x31),
    ("gfx90a", 0x3f),
    ("gfx90c", 0x32),
    ("gfx942", 0x4c),
    ("gfx950", 0x4f),
    ("gfx1010", 0x33),
    ("gfx1011", 0x34),
    ("gfx1012", 0x35),
    ("gfx1013", 0x42),
    ("gfx1030", 0x36),
    ("gfx1031", 0x37),
    ("gfx1032", 0x38),
    ("gfx1033", 0x39),
    ("gfx1034", 0x3e),
    ("gfx1035", 0x3d),
    ("gfx1036", 0x45),
    ("gfx1100", 0x41),
    ("gfx1101", 0x46),
    ("gfx1102", 0x47),
    ("gfx1103", 0x44),
    ("gfx1150", 0x43),
    ("gfx1151", 0x4a),
    ("gfx1152", 0x55),
    ("gfx1153", 0x58),
    ("gfx1200", 0x48),
    ("gfx1201", 0x4e),
    ("gfx1250", 0x49),
    ("gfx1251", 0x5a),
    ("gfx9-generic", 0x51),
    ("gfx11-generic", 0x54),
    ("gfx12-generic", 0x59),
    ("gfx9-4-generic", 0x5f),
    ("gfx10-1-generic", 0x52),
    ("gfx10-3-generic", 0x53),
];

/// The processors that run code built for a generic one.
const GENERIC: &[(&str, &str)] = &[
    ("gfx9-generic", "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c"),
    ("gfx9-4-generic", "gfx942 gfx950"),
    ("gfx10-1-generic", "gfx1010 gfx1011 gfx1012 gfx1013"),
    ("gfx10-3-generic", "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"),
    ("gfx11-generic", "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153"),
    ("gfx12-generic", "gfx1200 gfx1201"),
];

/// For commands that run without a scope.
const USUAL_FAMILIES: &[(&str, &str)] = &[
    ("gfx9", "gfx906 gfx908 gfx90a gfx942"),
    ("gfx10", "gfx1010 gfx1030"),
    ("gfx11", "gfx1100 gfx1101 gfx1102 gfx1150 gfx1151"),
    ("gfx12", "gfx1200 gfx1201"),
];

/// What a scope builds for.
#[derive(Default)]
pub struct Gpus {
    pub targets: Vec<String>,
    pub families: BTreeMap<String, Vec<String>>,
}

impl Gpus {
    fn usual() -> Self {
        let family =
            |(name, members): &(&str, &str)| ((*name).to_owned(), members.split(' ').map(str::to_owned).collect());
        Self { targets: Vec::new(), families: USUAL_FAMILIES.iter().map(family).collect() }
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
        write!(f, "{}{}", self.processor, self.xnack.map_or("", |on| if on { ":xnack+" } else { ":xnack-" }))
    }
}

impl Target {
    /// The last target that `text` names: a file name, a folder name or a bundle's entry.
    pub fn named_in(text: &str) -> Option<Self> {
        text.rmatch_indices("gfx").find_map(|(start, _)| {
            let rest = &text[start..];
            let generic = GENERIC.iter().map(|(name, _)| *name).find(|name| rest.starts_with(name));
            let plain = rest
                .split(|c: char| !c.is_ascii_alphanumeric())
                .next()
                .filter(|name| name.len() >= 6 && name[3..].bytes().all(|byte| byte.is_ascii_hexdigit()));
            let xnack = [("xnack+", true), ("xnack-", false)].into_iter().find(|(mode, _)| rest.contains(mode));
            Some(Self { processor: generic.or(plain)?.to_owned(), xnack: xnack.map(|(_, on)| on) })
        })
    }

    /// From the `e_flags` of a code object. A number that is newer than the table gives `None`.
    pub fn of_elf_flags(flags: u32) -> Option<Self> {
        let (processor, _) = PROCESSORS.iter().find(|(_, number)| u32::from(*number) == flags & 0xff)?;
        let xnack = match flags & 0x300 {
            0x300 => Some(true),
            0x200 => Some(false),
            _ => None,
        };
        Some(Self { processor: (*processor).to_owned(), xnack })
    }

    pub fn has_elf_number(&self) -> bool {
        PROCESSORS.iter().any(|(name, _)| *name == self.processor)
    }

    /// Whether code built for this target runs on `gpu`.
    pub fn runs_on(&self, gpu: &Self) -> bool {
        let covers = |(name, members): &(&str, &str)| {
            *name == self.processor && members.split(' ').any(|member| member == gpu.processor)
        };
        (self.processor == gpu.processor || GENERIC.iter().any(covers))
            && self.xnack.zip(gpu.xnack).is_none_or(|(a, b)| a == b)
    }
}

/// Reads a list as people write it. Families expand, and repeats count once.
pub fn parse_list(text: &str, scope: Option<&Gpus>) -> Result<Vec<Target>> {
    let usual = Gpus::usual();
    let Gpus { targets: in_scope, families } = scope.unwrap_or(&usual);
    let in_scope = in_scope.iter().map(String::as_str);
    let known: Vec<&str> =
        in_scope.chain(PROCESSORS.iter().map(|(name, _)| *name).filter(|name| !name.ends_with("generic"))).collect();

    let mut targets = Vec::new();
    let lower = text.to_lowercase();
    for word in lower.split(|c: char| c == ',' || c == ';' || c.is_whitespace()).filter(|word| !word.is_empty()) {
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
        let processors = match families.get(name) {
            Some(members) => members.iter().map(String::as_str).collect(),
            None if known.contains(&name) => vec![name],
            None => {
                let guess = if name.starts_with("gfx") { name.to_owned() } else { format!("gfx{name}") };
                let hint = did_you_mean(&guess, known.iter().copied().chain(families.keys().map(String::as_str)));
                bail!("`{word}` is no known GPU target or family{hint}");
            }
        };
        for target in processors.into_iter().map(|processor| Target { processor: processor.to_owned(), xnack }) {
            if !targets.contains(&target) {
                targets.push(target);
            }
        }
    }
    ensure!(!targets.is_empty(), "the list of GPU targets is empty");
    Ok(targets)
}
