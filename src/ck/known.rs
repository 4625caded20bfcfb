//! The objects that composable_kernel is known to have, with their sizes in Debian's archive.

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
    pub kernels: Option<f64>,
    /// Of the host's part, and of the GPU code, in the order of [`ClangPass::ALL`].
    code_bytes: [Option<f64>; 3],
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
            Ok(KnownObject {
                target: row.text("target")?.to_owned(),
                file: row.text("object")?.to_owned(),
                copies: row.optional_number("copies")?.unwrap_or(1.0) as usize,
                only_for: row
                    .cell("only_for")
                    .unwrap_or("")
                    .split_whitespace()
                    .map(str::to_owned)
                    .collect(),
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
    pub fn find(&self, target: &str, object: &str) -> Option<&KnownObject> {
        let namesakes = self
            .by_file
            .get(file_name(object))?
            .iter()
            .map(|&index| &self.all[index]);
        namesakes.min_by_key(|known| known.target != target)
    }
}
