//! The objects that composable_kernel is known to have, with their instances and their sizes in Debian's archive.

use std::collections::HashMap;

use anyhow::Result;

use super::cost::ClangPass;
use crate::text::{SourceFile, read_rows};

pub struct KnownObject {
    pub target: String,
    /// Without its directory.
    pub file: String,
    /// More than one where it stands for generated objects.
    pub copies: usize,
    /// How the names of the only GPUs that it is compiled for begin; for all if empty.
    pub only_for: Vec<String>,
    /// `None` where the source does not list them.
    pub instances: Option<ListedInstances>,
    pub kernels: Option<f64>,
    /// Of the host's part, and of the GPU code, in the order of [`ClangPass::ALL`].
    code_bytes: [Option<f64>; 3],
}

pub struct ListedInstances {
    pub count: f64,
    /// Those with tiles that a gfx11 can run. For it, the others compile to empty kernels.
    pub for_rdna: f64,
    /// The class template that most are instances of, and its pipeline's version. Either may be empty.
    pub operation: String,
    pub pipeline: String,
    /// The mean over their tiles.
    pub outputs_per_thread: Option<f64>,
}

pub struct KnownObjects {
    pub all: Vec<KnownObject>,
    by_file: HashMap<String, Vec<usize>>,
}

pub fn file_name(object: &str) -> &str {
    object.rsplit_once('/').map_or(object, |(_, name)| name)
}

impl KnownObject {
    pub fn code_bytes(&self, pass: ClangPass) -> Option<f64> {
        self.code_bytes[pass as usize]
    }
}

impl KnownObjects {
    pub fn bundled() -> Result<Self> {
        let file = SourceFile::new("<bundled>/objects.csv", include_str!("data/objects.csv"));
        let all = read_rows(&file, &[], |row| {
            let word = |column| row.cell(column).unwrap_or("");
            let instances = match row.optional_number("instances")? {
                Some(count) => Some(ListedInstances {
                    count,
                    for_rdna: row.number("rdna_instances")?,
                    operation: word("operation").to_owned(),
                    pipeline: word("pipeline").to_owned(),
                    outputs_per_thread: row.optional_number("outputs_per_thread")?,
                }),
                None => None,
            };
            Ok(KnownObject {
                target: row.text("target")?.to_owned(),
                file: row.text("object")?.to_owned(),
                copies: row.optional_number("copies")?.unwrap_or(1.0) as usize,
                only_for: word("only_for")
                    .split_whitespace()
                    .map(str::to_owned)
                    .collect(),
                instances,
                kernels: row.optional_number("kernels")?,
                code_bytes: [
                    row.optional_number("host_bytes")?,
                    row.optional_number("rdna_code_bytes")?,
                    row.optional_number("cdna_code_bytes")?,
                ],
            })
        })?;
        let mut by_file: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, object) in all.iter().enumerate() {
            by_file.entry(object.file.clone()).or_default().push(index);
        }
        Ok(Self { all, by_file })
    }

    /// By the file's name, since upstream renames its targets. The target decides among several.
    pub fn position(&self, target: &str, object: &str) -> Option<usize> {
        let namesakes = self.by_file.get(file_name(object))?.iter().copied();
        namesakes.min_by_key(|&index| self.all[index].target != target)
    }
}
