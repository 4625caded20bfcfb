//! Generated files that are out of date.

use std::path::Path;

use super::{Code, Finding, Subject};
use crate::read::start_of_file;

pub fn find(subject: &Subject<'_>) -> Vec<Finding> {
    subject
        .stale_files
        .iter()
        .flatten()
        .map(|path| finding(path))
        .collect()
}

fn finding(path: &Path) -> Finding {
    Finding::new(
        Code::StaleFile,
        None,
        start_of_file(path),
        "this generated file is out of date",
        "run `rocm-scope generate`",
    )
}
