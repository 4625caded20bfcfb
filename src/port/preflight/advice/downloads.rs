//! Second sources that are files, and whose digest upstream keeps in a small file of its own, as DVC does.

use std::path::PathBuf;

use super::{Advice, Adviser, Project, Step};
use crate::model::Origin;

const SHORTEST_DIGEST: usize = 24;
const LARGEST_POINTER_BYTES: u64 = 1024;

fn digest_in(url: &str) -> Option<&str> {
    let runs = url.split(|letter: char| !letter.is_ascii_hexdigit());
    runs.max_by_key(|run| run.len())
        .filter(|run| run.len() >= SHORTEST_DIGEST)
}

/// From the project's directory, with their texts.
fn small_files(project: &Project<'_>) -> Vec<(PathBuf, String)> {
    let sizes = project.files.sizes_below(&project.root).into_iter();
    let read = |(name, _): (PathBuf, u64)| {
        let bytes = project.files.read(&project.root.join(&name))?;
        Some((name, String::from_utf8_lossy(&bytes).into_owned()))
    };
    sizes
        .filter(|(_, size)| *size <= LARGEST_POINTER_BYTES)
        .filter_map(read)
        .collect()
}

impl Adviser<'_> {
    pub(super) fn changed_downloads(&self, step: &Step<'_>) -> Vec<Advice> {
        let (package, mut files, mut remarks) = (step.job.package, None, Vec::new());
        for source in &package.extra_sources {
            let Ok(Origin::Url(url)) = &source.origin else {
                continue;
            };
            let Some(digest) = digest_in(url) else {
                continue;
            };
            let [old, new] = files.get_or_insert_with(|| [&step.old, &step.new].map(small_files));
            let names_it = |(_, text): &&(PathBuf, String)| text.contains(digest);
            let (Some((name, _)), None) = (old.iter().find(names_it), new.iter().find(names_it))
            else {
                continue;
            };
            let now = new
                .iter()
                .find(|(other, _)| other == name)
                .and_then(|(_, text)| digest_in(text));
            let message = match now {
                Some(now) => format!(
                    "upstream has changed this download's digest in {} to {now}",
                    name.display()
                ),
                None => format!(
                    "{} no longer has a digest for this download",
                    name.display()
                ),
            };
            remarks.push(Advice {
                place: Some(self.locator().source(&package.name, source)),
                fix: Some("give it the new address and hash, or remove it".to_owned()),
                spoils_build: true,
                ..Advice::new(
                    "second-source-changed",
                    source.pin.as_ref().unwrap_or(url),
                    message,
                )
            });
        }
        remarks
    }
}
