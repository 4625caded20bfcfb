//! The manual says what is true.

use std::path::Path;

use crate::support::{Outcome, PROJECT, read, snapshot, tool, write};

tests! {
    [] => [every_link_leads_to_a_file, the_picture_is_current],
}

fn every_link_leads_to_a_file() {
    let project = Path::new(PROJECT);
    let pages = snapshot(&project.join("docs"))
        .into_keys()
        .map(|page| project.join("docs").join(page));
    for page in pages.chain([project.join("README.md")]) {
        for link in read(&page)
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
        {
            assert!(
                link.starts_with("https:") || page.with_file_name(link).exists(),
                "{link} in {}",
                page.display()
            );
        }
    }
}

pub fn assert_current(page: &str, text: &str) {
    let path = Path::new(PROJECT).join(page);
    if std::env::var_os("BLESS").is_some() {
        write(&path, text);
    }
    assert_eq!(read(path), text, "run `BLESS=1 scripts/test docs`");
}

fn the_picture_is_current() {
    let picture = Outcome::of(
        tool()
            .args(["graph", "--format", "mermaid"])
            .current_dir(PROJECT),
    )
    .ok()
    .stdout;
    let page = read(Path::new(PROJECT).join("docs/graph.md"));
    assert_current(
        "docs/graph.md",
        &format!(
            "{}```mermaid\n{picture}```\n",
            page.split_once("```mermaid").unwrap().0
        ),
    );
}
