//! Whether a Tensile library directory has all that rocBLAS or hipBLASLt would load for a GPU.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use super::code_object;
use super::solutions::{self, Needs};
use crate::disk::entries_below;
use crate::model::gpu::Target;
use crate::threads::reader_pool;

/// The index of a library that was built without one for each GPU.
const SHARED_INDEX: &str = "TensileLibrary.dat";

/// A library directory, with each file that matters for some targets read once.
pub struct Library {
    /// By relative path.
    sizes: BTreeMap<PathBuf, u64>,
    /// By [`loaded_as`]. A code object that is sound needs nothing.
    read: BTreeMap<PathBuf, Result<Needs>>,
}

#[derive(Default)]
pub struct Audit {
    pub files: usize,
    pub bytes: u64,
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension()
        .is_some_and(|ending| endings.iter().any(|wanted| ending == *wanted))
}

/// The name that a file is asked for by. The loader takes `x.dat.zlib` for `x.dat`, also where both exist.
fn loaded_as(path: &Path) -> PathBuf {
    if has_ending(path, &[solutions::COMPRESSED]) {
        path.with_extension("")
    } else {
        path.to_owned()
    }
}

fn mode_suffix(xnack: Option<bool>) -> &'static str {
    xnack.map_or("", |on| if on { "-xnack+" } else { "-xnack-" })
}

/// The target that a file belongs to: that of its directory, else that of its name.
pub fn owner(relative: &Path) -> Option<Target> {
    relative
        .iter()
        .find_map(|part| Target::named_in(&part.to_string_lossy()))
}

/// The processors that have any file in `directory`.
pub fn targets_in(directory: &Path) -> Result<Vec<Target>> {
    let targets: BTreeSet<Target> = entries_below(directory)?
        .iter()
        .filter_map(|path| owner(path))
        .map(|target| Target {
            xnack: None,
            ..target
        })
        .collect();
    Ok(targets.into_iter().collect())
}

/// `None` for a file that holds nothing for `targets`.
fn needs_of(directory: &Path, path: &Path, targets: &[Target]) -> Option<Result<Needs>> {
    let belongs_to = owner(path);
    if belongs_to.as_ref().is_some_and(|owner| {
        targets
            .iter()
            .all(|target| target.processor != owner.processor)
    }) {
        return None;
    }
    if has_ending(&loaded_as(path), &["dat"]) {
        return Some(solutions::read(&directory.join(path)));
    }
    if !has_ending(path, &["co", "hsaco"]) {
        return None;
    }
    let named = Target::named_in(&path.file_name()?.to_string_lossy()).or(belongs_to)?;
    Some(code_object::check(&directory.join(path), &named).map(|()| Needs::default()))
}

impl Library {
    pub fn read(directory: &Path, targets: &[Target]) -> Result<Self> {
        // Through links, so that one which leads nowhere counts as missing.
        let size = |path: PathBuf| {
            directory
                .join(&path)
                .metadata()
                .ok()
                .filter(|file| !file.is_dir())
                .map(|file| (path, file.len()))
        };
        let sizes: BTreeMap<PathBuf, u64> = entries_below(directory)?
            .into_iter()
            .filter_map(size)
            .collect();
        let read_one =
            |path: &PathBuf| Some((loaded_as(path), needs_of(directory, path, targets)?));
        let read = reader_pool()?.install(|| {
            sizes
                .par_iter()
                .filter_map(|(path, _)| read_one(path))
                .collect()
        });
        Ok(Self { sizes, read })
    }

    pub fn bytes(&self) -> u64 {
        self.sizes.values().sum()
    }

    /// Where a processor has a directory of its own, the library looks nowhere else.
    fn directory_of<'p>(&self, processor: &'p str) -> &'p Path {
        let has_directory = self.sizes.keys().any(|path| path.starts_with(processor));
        Path::new(if has_directory { processor } else { "" })
    }

    /// Each of hipBLASLt's further files is named for the GPU, or before ROCm 10 is one for all.
    pub fn check_for_hipblaslt(&self, target: &Target) -> Audit {
        let (mut audit, processor) = (self.check(target), &target.processor);
        let directory = self.directory_of(processor);
        let mut lack_of = |pattern: &str, purpose: &str| {
            let names =
                [&format!("_{processor}"), ""].map(|gpu| directory.join(pattern.replace('*', gpu)));
            match self
                .sizes
                .keys()
                .find(|path| names.contains(&loaded_as(path)))
            {
                None => Some(format!(
                    "{}, which {purpose}, is missing",
                    names[0].display()
                )),
                Some(path) => {
                    audit
                        .problems
                        .extend(self.fault_of(path).filter(|_| owner(path).is_none()));
                    None
                }
            }
        };
        let mapping = lack_of(
            "TensileLiteLibrary_lazy*_Mapping.dat",
            "finds a solution by its number",
        );
        // A build can leave these out, and products do not need them.
        let optional = [
            lack_of(
                "hipblasltExtOpLibrary*.dat",
                "lists softmax, layer norm and amax",
            ),
            lack_of("extop*.co", "holds softmax, layer norm and amax"),
            lack_of("hipblasltTransform*.hsaco", "transforms matrices"),
        ];
        audit.problems.extend(mapping);
        audit.warnings.extend(optional.into_iter().flatten());
        audit
    }

    pub fn check(&self, target: &Target) -> Audit {
        let processor = &target.processor;
        let own = |path: &Path| owner(path).is_some_and(|owner| owner.processor == *processor);
        let mut audit = Audit::default();
        for (path, size) in self.sizes.iter().filter(|(path, _)| own(path)) {
            audit.files += 1;
            audit.bytes += size;
            audit.problems.extend(self.fault_of(path));
        }
        let directory = self.directory_of(processor);
        let indexes = [
            format!("TensileLibrary_lazy_{processor}.dat"),
            format!("TensileLibrary_{processor}.dat"),
            SHARED_INDEX.to_owned(),
        ]
        .map(|name| directory.join(name));
        let Some((index, outcome)) = indexes
            .iter()
            .find_map(|index| self.read.get_key_value(index))
        else {
            audit.problems.push(format!(
                "the Tensile index {} is missing",
                indexes[0].display()
            ));
            return audit;
        };

        if index.ends_with(SHARED_INDEX) {
            audit
                .problems
                .extend(self.fault_of(index).filter(|_| !own(index)));
            let is_own_code = |path: &PathBuf| own(path) && has_ending(path, &["co", "hsaco"]);
            if !self.sizes.keys().any(is_own_code) {
                audit.problems.push(format!(
                    "there is no code object for it beside {}",
                    index.display()
                ));
                return audit;
            }
        }

        let helpers = directory.join(format!("Kernels.so-000-{processor}"));
        let has_helpers = |xnack: &Option<bool>| self.has(&helpers, mode_suffix(*xnack), "hsaco");
        let built_modes: Vec<Option<bool>> = [None, Some(true), Some(false)]
            .into_iter()
            .filter(has_helpers)
            .collect();
        if built_modes.is_empty() {
            audit.warnings.push(format!(
                "{}.hsaco, which holds Tensile's helper kernels, is missing",
                helpers.display()
            ));
        }
        let modes = if target.xnack.is_some() || built_modes.is_empty() {
            vec![target.xnack]
        } else {
            built_modes
        };

        let is_for_another = |name: &str| {
            index.ends_with(SHARED_INDEX)
                && Target::named_in(name).is_some_and(|named| named.processor != *processor)
        };
        let placeholders = outcome.iter().flat_map(|needs| &needs.placeholders);
        for name in placeholders.filter(|name| !is_for_another(name)) {
            let solutions = directory.join(format!("{name}.dat"));
            let missing = match self.read.get(&solutions) {
                None => vec![solutions],
                Some(Ok(needs)) => self.missing_code(directory, name, needs, processor, &modes),
                Some(Err(_)) => {
                    audit
                        .problems
                        .extend(self.fault_of(&solutions).filter(|_| !own(&solutions)));
                    continue;
                }
            };
            audit.problems.extend(missing.iter().map(|file| {
                format!(
                    "{} is missing, and {} needs it",
                    file.display(),
                    index.display()
                )
            }));
        }
        audit
    }

    fn fault_of(&self, path: &Path) -> Option<String> {
        self.read
            .get(&loaded_as(path))?
            .as_ref()
            .err()
            .map(|error| format!("{}: {error:#}", path.display()))
    }

    fn has(&self, stem: &Path, mode: &str, ending: &str) -> bool {
        self.sizes
            .contains_key(Path::new(&format!("{}{mode}.{ending}", stem.display())))
    }

    fn missing_code(
        &self,
        directory: &Path,
        name: &str,
        needs: &Needs,
        processor: &str,
        modes: &[Option<bool>],
    ) -> Vec<PathBuf> {
        // Before ROCm 10 the fallback solutions serve all targets, and only their code names one.
        let stem = directory.join(if Target::named_in(name).is_some() {
            name.to_owned()
        } else {
            format!("{name}_{processor}")
        });
        let found = |ending: &str, mode: Option<bool>| {
            let mut fitting = [None, Some(true), Some(false)]
                .into_iter()
                .filter(|built| built.is_none() || mode.is_none() || *built == mode);
            fitting.any(|built| self.has(&stem, mode_suffix(built), ending))
        };
        let mut missing = Vec::new();
        for &mode in modes {
            let says_nothing = !needs.source_kernels && !needs.assembly_kernels;
            if needs.assembly_kernels && !found("co", mode) {
                missing.push(format!("{}.co", stem.display()).into());
            }
            if !found("hsaco", mode) && (needs.source_kernels || says_nothing && !found("co", mode))
            {
                missing.push(format!("{}{}.hsaco", stem.display(), mode_suffix(mode)).into());
            }
        }
        missing.dedup();
        missing
    }
}
